//! `fmt` and `convert`.

use std::path::Path;
use std::sync::Arc;

use lindwurm_base::{Anchor, Name};
use lindwurm_driver::{Driver, NOT_WRITTEN_BACK, enclosing_game};
use lindwurm_player::terminal::{note, out};
use lindwurm_player::{Project, Recording, Stop};
use lindwurm_syntax::{Dialect, Readings};
use lindwurm_vfs::{Folder, MAX_TEXT_BYTES, Memory, Vfs};

use crate::arguments::Syntax;
use crate::project::{dialect_of, parse, read, write};

pub(crate) fn format(target: &Path, only_check: bool) -> Result<(), Stop> {
    if target.is_file() {
        let dialect = dialect_of(target).ok_or_else(|| not_markup(target))?;
        return format_file(target, dialect, read(target)?, only_check);
    }
    let folder = Folder::open(target)
        .map_err(|error| Stop::Machine(format!("`{}` cannot be opened: {error}", target.display())))?;
    let mut outcome = Ok(());
    for (file, dialect) in
        folder.list("").into_iter().filter_map(|file| dialect_of(Path::new(&file)).map(|dialect| (file, dialect)))
    {
        let bytes = folder
            .read(&file, MAX_TEXT_BYTES)
            .inspect_err(|error| note(&format!("error: `{file}` cannot be read: {error}")));
        match bytes
            .map_err(|_| Stop::Content(None))
            .and_then(|bytes| format_file(&target.join(&file), dialect, bytes, only_check))
        {
            Err(Stop::Content(_)) => outcome = Err(Stop::Content(None)),
            other => other?,
        }
    }
    outcome
}

fn format_file(path: &Path, dialect: Dialect, bytes: Vec<u8>, only_check: bool) -> Result<(), Stop> {
    let (file, document) = parse(path, dialect, bytes)?;
    match lindwurm_syntax::format(dialect, &file.text, &document) {
        Some(formatted) if formatted == *file.text => return Ok(()),
        Some(formatted) if !only_check => match file.encoding {
            Some(encoding) => return write(path, &encoding.encode(&formatted)),
            None => note(&format!("error: `{}` is left as it is: {NOT_WRITTEN_BACK}", path.display())),
        },
        Some(_) => note(&format!("`{}` is not formatted", path.display())),
        None => note(&format!("error: `{}` is left as it is: formatting would change what it means", path.display())),
    }
    Err(Stop::Content(None))
}

fn not_markup(path: &Path) -> Stop {
    Stop::Machine(format!("`{}` is not markup, which ends in .kdl, .xlml, .shader, .material or .gui", path.display()))
}

pub(crate) fn convert(path: &Path, to: Syntax) -> Result<(), Stop> {
    let bytes = read(path)?;
    let to = match to {
        Syntax::Kdl => Dialect::Kdl,
        Syntax::Xlml => Dialect::Xlml,
    };
    let (from, bytes) = match dialect_of(path) {
        Some(dialect) => (dialect, bytes),
        None if bytes.starts_with(b"lindwurm recording") => {
            let name = path.file_stem().map_or("recorded".into(), |stem| stem.to_string_lossy());
            let test = Recording::from_bytes(&bytes)
                .map_err(|error| error.to_string())
                .and_then(|recording| recording.to_test(&name));
            (
                Dialect::Kdl,
                test.map_err(|why| Stop::Content(Some(format!("`{}` cannot be converted: {why}", path.display()))))?
                    .into_bytes(),
            )
        }
        None => return Err(not_markup(path)),
    };
    let (file, document) = parse(path, from, bytes)?;
    if from == to {
        out(&file.text);
        return Ok(());
    }
    let converted = lindwurm_syntax::convert(from, &file.text, &document, &readings(path, &file.text)?);
    if let Some(error) = lindwurm_syntax::parse(to, &converted, Anchor::Nowhere).diagnostics.first() {
        return Err(Stop::Content(Some(format!(
            "`{}` has something that the other syntax cannot say: {}",
            path.display(),
            error.message
        ))));
    }
    out(&converted);
    Ok(())
}

/// What the file's values are, by its project if it has one, and else by itself and the native classes.
fn readings(path: &Path, text: &str) -> Result<Readings, Stop> {
    if let Some((root, real)) = enclosing_game(path).zip(dunce::canonicalize(path).ok()) {
        let project = Project::at(&root)?;
        if let Some(file) = project.mounts().inside(&real) {
            return Ok(project.compile().readings(Name::new(&file)));
        }
    }
    let file = format!("file.{}", lindwurm_vfs::path::extension(&path.to_string_lossy()));
    Ok(Driver::open(Arc::new(Memory::with([(file.as_str(), text)]))).readings(Name::new(&file)))
}

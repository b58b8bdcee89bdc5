//! Projects and files on disk, as the commands need them.

use std::path::Path;

use lindwurm_base::{Anchor, Name};
use lindwurm_driver::{Report, TextFile, holds_a_game, read_text};
use lindwurm_player::terminal::{note, show};
use lindwurm_player::{Identity, Stop};
use lindwurm_syntax::{Dialect, Document, Language};
use lindwurm_vfs::MAX_TEXT_BYTES;

use crate::TemplateFile;

/// A line of each template's markup begins so. Each new game gets another.
const SAVE_NAME: &str = "save_name ";

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Stop> {
    lindwurm_vfs::write_atomically(path, bytes)
        .map_err(|error| Stop::Machine(format!("`{}` cannot be written: {error}", path.display())))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Stop> {
    lindwurm_vfs::read_file(path, MAX_TEXT_BYTES).map_err(|error| match error.kind() {
        std::io::ErrorKind::FileTooLarge => {
            Stop::Content(Some(format!("`{}` is larger than the limit of 256 MB", path.display())))
        }
        _ => Stop::Machine(format!("`{}` cannot be read: {error}", path.display())),
    })
}

pub(crate) fn dialect_of(path: &Path) -> Option<Dialect> {
    match Language::of_extension(&lindwurm_vfs::path::extension(&path.to_string_lossy()))? {
        Language::Markup(dialect) => Some(dialect),
        Language::Script => None,
    }
}

/// Parses one markup file, and shows its errors if it has any.
pub(crate) fn parse(path: &Path, dialect: Dialect, bytes: Vec<u8>) -> Result<(TextFile, Document), Stop> {
    let name = Name::new(&path.to_string_lossy());
    let (file, problem) = read_text(name, Ok(bytes));
    let problem = problem.or_else(|| file.as_ref()?.encoding_problem(name, Default::default));
    let text = file.as_ref().map(|file| file.text.clone()).unwrap_or_default();
    let document = lindwurm_syntax::parse(dialect, &text, Anchor::File(name));
    show(&Report::all_in(name, &text, problem.iter().chain(&document.diagnostics)));
    let is_sound = document.diagnostics.is_empty() && problem.is_none_or(|problem| !problem.is_error());
    file.filter(|_| is_sound).map(|file| (file, document)).ok_or(Stop::Content(None))
}

pub(crate) fn new(folder: &Path, starter: &[TemplateFile]) -> Result<(), Stop> {
    let shown = folder.display();
    if holds_a_game(folder) {
        return Err(Stop::Machine(format!("`{shown}` holds a game already; give a new folder")));
    } else if let Some((file, _)) = starter.iter().find(|(file, _)| folder.join(file).symlink_metadata().is_ok()) {
        return Err(Stop::Machine(format!("`{shown}` has a file `{}` already; give a new folder", file.display())));
    }
    std::fs::create_dir_all(folder).map_err(|error| Stop::Machine(format!("`{shown}` cannot be made: {error}")))?;
    let name = dunce::canonicalize(folder).ok().and_then(|real| Some(real.file_name()?.to_string_lossy().into_owned()));
    let save_name = lindwurm_syntax::spell_kdl(&Identity::fresh_save_name(&name.unwrap_or_default()));
    for (file, bytes) in starter {
        let text = String::from_utf8_lossy(bytes);
        let own = text
            .lines()
            .filter_map(|line| line.split("//").next())
            .map(str::trim)
            .find(|line| line.starts_with(SAVE_NAME));
        let text =
            own.map_or_else(|| text.to_string(), |line| text.replacen(line, &format!("{SAVE_NAME}{save_name}"), 1));
        write(&folder.join(file), text.as_bytes())?;
    }
    note(&format!("made a game in `{shown}`; play it with `lindwurm run` there, and edit its files while it runs"));
    Ok(())
}

//! `pack` and `export`, and a pack's facts.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind};
use std::path::Path;

use lindwurm_base::words::counted;
use lindwurm_player::terminal::{note, out};
use lindwurm_player::{Project, Stop};
use lindwurm_vfs::{Mounts, Pack, Vfs, write_atomically_with, write_pack};

use crate::arguments::{Content, Ship};

pub(crate) fn pack(ship: &Ship, for_game: Option<&Path>) -> Result<(), Stop> {
    let Content { dir, mods } = &ship.content;
    let Some(game) = for_game else { return write(ship, None) };
    let all = [mods.paths.clone(), vec![dir.clone()]].concat();
    Project::require_sound(&Project::with_mods(game, &all)?.compile())?;
    let only_mod = Mounts::open(game, &all).map_err(Project::unmountable)?.into_last();
    deliver(&only_mod, &ship.output, None, |written| {
        Project::with_mods(game, &[mods.paths.clone(), vec![written.to_owned()]].concat())
    })
}

pub(crate) fn export(ship: &Ship) -> Result<(), Stop> {
    let player = std::env::current_exe().and_then(File::open);
    write(ship, Some(player.map_err(|error| Stop::Machine(format!("Lindwurm's own file cannot be read: {error}")))?))
}

fn write(ship: &Ship, player: Option<File>) -> Result<(), Stop> {
    let project = ship.content.project()?;
    let driver = project.compile();
    if player.is_none() && driver.diagnostics().any(|found| found.code == lindwurm_base::Code::NoGame) {
        return Err(Stop::Content(Some(
            "there is no Game in it; to pack a mod, name its game with `--for GAME`".into(),
        )));
    }
    Project::require_sound(&driver)?;
    if player.is_some() && !Project::has_own_saves(&driver) {
        note("warning: the Game has no `title` or `save_name`, so it shares its saves with every other that has none");
    }
    drop(driver);
    deliver(project.mounts(), &ship.output, player, Project::at)
}

/// Writes `player`, if there is one, and then the pack. What was written is compiled before it takes the output's name.
fn deliver(
    mounts: &Mounts,
    output: &Path,
    player: Option<File>,
    reopen: impl Fn(&Path) -> Result<Project, Stop>,
) -> Result<(), Stop> {
    let shown = output.display();
    if output.exists() && !output.is_file() {
        return Err(Stop::Machine(format!("`{shown}` is not a file; give `--output` the name of the file to write")));
    }
    let is_source = output.canonicalize().ok().and_then(|real| mounts.inside(&real)).is_some();
    if is_source && !Pack::is_at(output) {
        return Err(Stop::Machine(format!("`{shown}` is one of the game's own files; give another `--output`")));
    }
    let mut count = 0;
    let written = write_atomically_with(output, |file, draft| {
        if let Some(mut player) = player {
            io::copy(&mut player, file)?;
            make_executable(file)?;
        }
        count = write_pack(mounts, output, BufWriter::new(file))?;
        let why = match reopen(draft).map(|project| project.compile().reports()) {
            Ok(reports) => reports.iter().find(|report| report.is_error()).map(|report| report.brief()),
            Err(Stop::Content(why)) => Some(why.unwrap_or_default()),
            Err(Stop::Machine(why)) => Some(why),
        };
        why.map_or(Ok(()), |why| Err(io::Error::new(ErrorKind::InvalidData, format!("it would not open: {why}"))))
    });
    written.map_err(|error| {
        let message = format!("`{shown}` cannot be written: {error}");
        if error.kind() == ErrorKind::InvalidData { Stop::Content(Some(message)) } else { Stop::Machine(message) }
    })?;
    let megabytes = output.metadata().map_or(0, |found| found.len()) as f64 / f64::from(1 << 20);
    note(&format!("wrote `{shown}`: {}, {megabytes:.2} MB", counted(count, "file")));
    Ok(())
}

#[cfg(unix)]
fn make_executable(file: &File) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    // Whoever may read it may run it.
    let mode = file.metadata()?.permissions().mode();
    file.set_permissions(std::fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

#[cfg(not(unix))]
fn make_executable(_: &File) -> io::Result<()> {
    Ok(())
}

pub(crate) fn inspect(path: &Path) -> Result<(), Stop> {
    let pack = Pack::open(path)
        .map_err(|cause| Project::unmountable(lindwurm_vfs::MountError { path: path.into(), cause }))?;
    let mut facts = serde_json::json!({ "kind": "pack", "files": pack.list("").len() });
    if let Some(manifest) = pack.manifest {
        (facts["version"], facts["mods"]) = (manifest.version.into(), manifest.mods.into());
    }
    out(&format!("{facts}\n"));
    Ok(())
}

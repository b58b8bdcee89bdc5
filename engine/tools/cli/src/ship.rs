//! `pack` and `export`, and a pack's facts.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use lindwurm_base::words::{all_of, counted};
use lindwurm_driver::{Driver, OutputKind, Report};
use lindwurm_player::terminal::{note, out};
use lindwurm_player::{Project, Stop};
use lindwurm_vfs::{Mounts, Pack, Packed, Vfs, path, write_atomically_with, write_pack};

use crate::arguments::{Content, Ship};

/// The endings of programs' names, each with the system that it promises, as [`std::env::consts::OS`] calls it.
const PROGRAM_ENDINGS: [(&str, &[&str]); 7] = [
    ("windows", &["exe"]),
    ("linux", &["x86_64"]),
    ("a Windows script or installer", &["bat", "cmd", "com", "msi", "scr"]),
    ("a macOS bundle or installer", &["app", "dmg", "pkg"]),
    ("a Linux package", &["appimage", "deb", "rpm", "flatpak", "snap"]),
    ("a phone's app", &["apk", "aab", "ipa"]),
    ("a web page", &["html", "htm", "js", "wasm"]),
];

pub(crate) fn pack(ship: &Ship, for_game: Option<&Path>) -> Result<(), Stop> {
    let Content { dir, mods } = &ship.content;
    let Some(game) = for_game else { return write(ship, None) };
    let project = Project::with_mods(game, &[mods.paths.clone(), vec![dir.clone()]].concat())?;
    let driver = project.compile();
    Project::require_no_errors(&driver)?;
    let (below, only_mod) = project.mounts().split_last();
    deliver(driver, &only_mod, below, &ship.output, None)
}

pub(crate) fn export(ship: &Ship) -> Result<(), Stop> {
    check_program_name(&ship.output)?;
    let player = std::env::current_exe().and_then(File::open);
    write(ship, Some(player.map_err(|error| Stop::Machine(format!("Lindwurm's own file cannot be read: {error}")))?))
}

/// An export is for the system that this program is for, and its name must promise nothing else.
fn check_program_name(output: &Path) -> Result<(), Stop> {
    let (own, ending) = (std::env::consts::OS, path::extension(&output.to_string_lossy()));
    let promised =
        PROGRAM_ENDINGS.iter().find(|(_, endings)| endings.contains(&ending.as_str())).map(|(system, _)| *system);
    let titled = |system: &str| match system {
        "windows" => "a Windows program".to_owned(),
        "linux" => "a Linux program".to_owned(),
        "macos" => "a macOS program".to_owned(),
        other => other.to_owned(),
    };
    let why = match promised {
        Some(system) if system != own => {
            format!("would pass for {}, and this Lindwurm can only make {}", titled(system), titled(own))
        }
        None if cfg!(windows) => "would not start on Windows without the ending `.exe`".to_owned(),
        _ => return Ok(()),
    };
    Err(Stop::Machine(format!("`{}` {why}; give another `--output`", output.display())))
}

fn write(ship: &Ship, player: Option<File>) -> Result<(), Stop> {
    let project = ship.content.project()?;
    let driver = project.compile();
    if player.is_none() && driver.diagnostics().any(|found| found.code == lindwurm_base::Code::NoGame) {
        return Err(Stop::Content(Some(
            "there is no Game in it; to pack a mod, name its game with `--for GAME`".into(),
        )));
    }
    Project::require_no_errors(&driver)?;
    if player.is_some() && !lindwurm_player::Identity::of(driver.compiler().program()).is_chosen() {
        note("warning: the Game has no `title` or `save_name`, so it shares its saves with every other that has none");
    }
    deliver(driver, project.mounts(), Mounts::default(), &ship.output, player)
}

/// Writes `player`, if there is one, and then the pack. What was written is compiled, laid over `below`, before it takes
/// the output's name.
fn deliver(
    driver: Driver,
    mounts: &Mounts,
    mut below: Mounts,
    output: &Path,
    player: Option<File>,
) -> Result<(), Stop> {
    let shown = output.display();
    if output.exists() && !output.is_file() {
        return Err(Stop::Machine(format!("`{shown}` is not a file; give `--output` the name of the file to write")));
    }
    driver.check_output(output, OutputKind::Game).map_err(Stop::Machine)?;
    let (shipment, mut packed) = (driver.shipment(), Packed::default());
    drop(driver);
    let written = write_atomically_with(output, |file| {
        if let Some(mut player) = player {
            io::copy(&mut player, file)?;
            make_executable(file)?;
        }
        packed = write_pack(mounts, |file| shipment.includes(file), BufWriter::new(&mut *file))?;
        below.add_pack(Pack::of_file(file)?, shown.to_string(), None);
        match Driver::open(Arc::new(below)).reports().into_iter().find(Report::is_error) {
            Some(error) => Err(io::Error::new(ErrorKind::InvalidData, format!("it would not open: {}", error.brief()))),
            None => Ok(()),
        }
    });
    written.map_err(|error| {
        let message = format!("`{shown}` cannot be written: {error}");
        if error.kind() == ErrorKind::InvalidData { Stop::Content(Some(message)) } else { Stop::Machine(message) }
    })?;
    if !packed.left_out.is_empty() {
        note(&format!(
            "left out {} that no content names: {}; the Game's `extra_files` ships what it lists",
            counted(packed.left_out.len(), "file"),
            all_of(&packed.left_out)
        ));
    }
    let megabytes = output.metadata().map_or(0, |found| found.len()) as f64 / f64::from(1 << 20);
    note(&format!("wrote `{shown}`: {}, {megabytes:.2} MB", counted(packed.count, "file")));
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
        facts["version"] = manifest.version.into();
        facts["mods"] = manifest.mods.into();
    }
    out(&format!("{facts}\n"));
    Ok(())
}

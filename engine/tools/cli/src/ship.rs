//! `pack`, what `export` shares with it, and a pack's facts.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use lindwurm_base::words::{all_of, counted};
use lindwurm_driver::{Driver, OutputKind, Report};
use lindwurm_player::terminal::{note, out};
use lindwurm_player::{Project, Stop};
use lindwurm_vfs::{Mounts, Pack, Packed, Vfs, write_atomically_with, write_pack};

use crate::arguments::{Content, Ship};

pub(crate) fn pack(ship: &Ship, for_game: Option<&Path>) -> Result<(), Stop> {
    let Content { dir, mods } = &ship.content;
    let Some(game) = for_game else {
        let project = ship.content.project()?;
        return deliver(compile(&project)?, project.mounts(), Mounts::default(), &ship.output, None);
    };
    let project = Project::with_mods(game, &[mods.paths.clone(), vec![dir.clone()]].concat())?;
    let driver = project.compile();
    Project::require_no_errors(&driver)?;
    let (below, only_mod) = project.mounts().split_off(&dunce::canonicalize(dir).unwrap_or_else(|_| dir.clone()));
    deliver(driver, &only_mod, below, &ship.output, None)
}

/// Compiles a game that is to be shipped.
pub(crate) fn compile(project: &Project) -> Result<Driver, Stop> {
    let driver = project.compile();
    if driver.diagnostics().any(|found| found.code == lindwurm_base::Code::NoGame) {
        return Err(Stop::Content(Some(
            "there is no Game in it; to pack a mod, name its game with `--for GAME`".into(),
        )));
    }
    Project::require_no_errors(&driver).map(|()| driver)
}

pub(crate) fn cannot_write(output: &Path, error: &io::Error) -> Stop {
    let message = format!("`{}` cannot be written: {error}", output.display());
    if error.kind() == ErrorKind::InvalidData { Stop::Content(Some(message)) } else { Stop::Machine(message) }
}

/// Compiles a pack that has just been made, laid over `below`.
pub(crate) fn try_out(pack: Pack, mut below: Mounts, output: &Path) -> io::Result<()> {
    below.add_pack(pack, output.display().to_string(), None);
    match Driver::open(Arc::new(below)).reports().into_iter().find(Report::is_error) {
        Some(error) => Err(io::Error::new(ErrorKind::InvalidData, format!("it would not open: {}", error.brief()))),
        None => Ok(()),
    }
}

pub(crate) fn require_file(output: &Path) -> Result<(), Stop> {
    if output.exists() && !output.is_file() {
        return Err(Stop::Machine(format!(
            "`{}` is not a file; give `--output` the name of the file to write",
            output.display()
        )));
    }
    Ok(())
}

/// Writes `player`, if there is one, and then the pack. What was written is tried out before it takes the output's name.
pub(crate) fn deliver(
    driver: Driver,
    mounts: &Mounts,
    below: Mounts,
    output: &Path,
    player: Option<&[u8]>,
) -> Result<(), Stop> {
    require_file(output)?;
    let is_an_archive = output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"));
    if is_an_archive && output.exists() && !lindwurm_vfs::Manifest::ends_file(output) {
        return Err(Stop::Machine(format!(
            "`{}` is there already, and is no earlier pack; give another `--output`",
            output.display()
        )));
    }
    driver.check_output(output, OutputKind::Game).map_err(Stop::Machine)?;
    let (shipment, mut packed) = (driver.shipment(), Packed::default());
    drop(driver);
    let written = write_atomically_with(output, |file| {
        if let Some(player) = player {
            file.write_all(player)?;
            make_executable(file)?;
        }
        packed = write_pack(mounts, |file| shipment.includes(file), BufWriter::new(&mut *file))?;
        try_out(Pack::of_file(file)?, below, output)
    });
    written.map_err(|error| cannot_write(output, &error))?;
    tell(&packed, output, output.metadata().map_or(0, |found| found.len()));
    Ok(())
}

pub(crate) fn tell(packed: &Packed, output: &Path, bytes: u64) {
    if !packed.left_out.is_empty() {
        note(&format!(
            "left out {} that no content names: {}; the Game's `extra_files` ships what it lists",
            counted(packed.left_out.len(), "file"),
            all_of(&packed.left_out)
        ));
    }
    let megabytes = bytes as f64 / f64::from(1 << 20);
    note(&format!("wrote `{}`: {}, {megabytes:.2} MB", output.display(), counted(packed.count, "file")));
}

#[cfg(unix)]
pub(crate) fn make_executable(file: &File) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    // Whoever may read it may run it.
    let mode = file.metadata()?.permissions().mode();
    file.set_permissions(std::fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

#[cfg(not(unix))]
pub(crate) fn make_executable(_: &File) -> io::Result<()> {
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

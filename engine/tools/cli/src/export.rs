//! `export`.

use std::io::{self, Cursor, Write};
use std::path::Path;

use lindwurm_driver::Driver;
use lindwurm_export::{Details, File, PACK, app_bundle, web_site, windows_program, zip_of};
use lindwurm_player::terminal::note;
use lindwurm_player::{Identity, Project, Stop};
use lindwurm_vfs::{Manifest, Mounts, Pack, path, write_atomically, write_atomically_with, write_pack};

use crate::arguments::{Ship, Target};
use crate::players;
use crate::ship::{self, cannot_write};

/// What the ending of a name promises, and the target that keeps the promise if one does.
const PROMISES: [(&str, Option<Target>, &[&str]); 8] = [
    ("a Windows program", Some(Target::Windows), &["exe"]),
    ("a Linux program", Some(Target::Linux), &["x86_64"]),
    ("a macOS application", Some(Target::Macos), &["app"]),
    ("a Windows script or installer", None, &["bat", "cmd", "com", "msi", "scr"]),
    ("a macOS installer", None, &["dmg", "pkg"]),
    ("a Linux package", None, &["appimage", "deb", "rpm", "flatpak", "snap"]),
    ("a phone's app", None, &["apk", "aab", "ipa"]),
    ("a web page", None, &["html", "htm", "js", "wasm"]),
];

fn ending(output: &Path) -> String {
    path::extension(&output.file_name().unwrap_or_default().to_string_lossy())
}

fn check_name(output: &Path, target: Target) -> Result<(), Stop> {
    let ending = ending(output);
    let why = match PROMISES.iter().find(|(.., endings)| endings.contains(&ending.as_str())) {
        Some(&(what, Some(kept_by), _)) if kept_by != target => {
            format!("would pass for {what}; add `--target {}`, or give another `--output`", kept_by.word())
        }
        Some((what, None, _)) => format!(
            "would pass for {what}; give another `--output`, and for the web a folder or a `.zip` with `--target web`"
        ),
        None if target == Target::Linux && ending == "zip" => {
            "would pass for an archive; add `--target web` or `--target macos`, or give another `--output`".to_owned()
        }
        None if target == Target::Windows => {
            "would not start on Windows without the ending `.exe`; give another `--output`".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Stop::Machine(format!("`{}` {why}", output.display())))
}

pub(crate) fn export(ship: &Ship, target: Option<Target>) -> Result<(), Stop> {
    let (target, output) = (target.unwrap_or(Target::OWN), ship.output.as_path());
    check_name(output, target)?;
    let project = ship.content.project()?;
    let driver = ship::compile(&project)?;
    if !Identity::of(driver.compiler().program()).is_chosen() {
        note("warning: the Game has no `title` or `save_name`, so it shares its saves with every other that has none");
    }
    let details = driver.build().map(Details::of).unwrap_or_default();
    let player = match target {
        Target::Web => {
            let player = players::web()?;
            return deliver_files(&driver, &project, output, "", |pack| web_site(player, pack, &details));
        }
        Target::Macos if ["app", "zip"].contains(&ending(output).as_str()) => {
            let (player, bundle) = (players::desktop(target)?, output.with_extension("app"));
            let folder = bundle.file_name().unwrap_or_default().to_string_lossy();
            return deliver_files(&driver, &project, output, &folder, |pack| app_bundle(player, pack, &details));
        }
        Target::Windows => {
            windows_program(&players::desktop(target)?, &details).map_err(|why| cannot_write(output, &why))?
        }
        Target::Linux | Target::Macos => players::desktop(target)?,
    };
    ship::deliver(driver, project.mounts(), Mounts::default(), output, Some(&player))
}

/// Writes an export of several files as a folder, or as an archive that has them in `zipped_folder`.
fn deliver_files(
    driver: &Driver,
    project: &Project,
    output: &Path,
    zipped_folder: &str,
    make: impl FnOnce(Vec<u8>) -> io::Result<Vec<File>>,
) -> Result<(), Stop> {
    let failed = |error: io::Error| cannot_write(output, &error);
    let (shipment, mut pack) = (driver.shipment(), Cursor::new(Vec::new()));
    let packed = write_pack(project.mounts(), |file| shipment.includes(file), &mut pack).map_err(failed)?;
    Pack::of_bytes(pack.get_ref().clone().into())
        .and_then(|pack| ship::try_out(pack, Mounts::default(), output))
        .map_err(failed)?;
    let files = make(pack.into_inner()).map_err(failed)?;
    let pack_path = &files.iter().find(|file| path::file_name(&file.path) == PACK).map_or(PACK, |file| &file.path);
    let bytes = if ending(output) == "zip" {
        ship::require_file(output)?;
        let holds_pack =
            |earlier: Pack| lindwurm_vfs::Vfs::list(&earlier, "").contains(&path::join(zipped_folder, pack_path));
        if output.exists() && !Pack::open(output).is_ok_and(holds_pack) {
            return Err(Stop::Machine(format!(
                "`{}` is there already, and is no earlier export; give another `--output`",
                output.display()
            )));
        }
        let zip = zip_of(&files, zipped_folder).map_err(failed)?;
        write_atomically(output, &zip).map_err(failed)?;
        zip.len()
    } else {
        require_own_folder(output, pack_path, &files)?;
        files.iter().try_for_each(|file| write_into(output, file)).map_err(failed)?;
        files.iter().map(|file| file.bytes.len()).sum()
    };
    ship::tell(&packed, output, bytes as u64);
    Ok(())
}

/// Someone's own `index.html` must not be written over. Hidden files, such as git's, do not count.
fn require_own_folder(output: &Path, pack_path: &str, files: &[File]) -> Result<(), Stop> {
    let is_hidden = |entry: &std::fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_free = !output.exists() || output.read_dir().is_ok_and(|entries| entries.flatten().all(|it| is_hidden(&it)));
    let has_the_player = files
        .iter()
        .max_by_key(|file| (file.path != pack_path, file.bytes.len()))
        .is_some_and(|player| output.join(&player.path).is_file());
    if is_free || has_the_player && Manifest::ends_file(&output.join(pack_path)) {
        return Ok(());
    }
    Err(Stop::Machine(format!(
        "`{}` is there already, and is no earlier export; give `--output` a new or empty folder",
        output.display()
    )))
}

fn write_into(folder: &Path, file: &File) -> io::Result<()> {
    std::fs::create_dir_all(folder.join(path::folder(&file.path)))?;
    write_atomically_with(&folder.join(&file.path), |draft| {
        if file.is_program {
            ship::make_executable(draft)?;
        }
        draft.write_all(&file.bytes)
    })
}

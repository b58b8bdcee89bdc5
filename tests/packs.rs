//! Packs: reading ZIP and RAR, `pack` and `export`.

use std::io::{Cursor, Write};
use std::path::Path;
use std::process::Command;

use lindwurm_vfs::{Pack, Vfs};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::harness::{Project, finish, in_repository};

const GAME: &str = "Game { title \"Packed\"; start a }\nScene a { Entity e { Model { mesh \"art/a.obj\" } } }\n";
const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn zipped(method: CompressionMethod, files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(method);
    for (name, text) in files {
        match text.strip_prefix("-> ") {
            Some(target) => zip.add_symlink(name, target, options).unwrap(),
            None => zip.start_file(name, options).map(|()| zip.write_all(text.as_bytes()).unwrap()).unwrap(),
        }
    }
    zip.finish().unwrap().into_inner()
}

fn title(project: &Project, arguments: &[&str]) -> String {
    project.succeed(&[&["run", "--headless", "--print", "game.title"], arguments].concat())
}

fn game() -> Project {
    Project::with(&[("game.kdl", GAME), ("art/a.obj", TRIANGLE), (".git/config", "private")])
}

#[test]
fn a_game_runs_from_a_zip_however_it_was_zipped() {
    let project = Project::with(&[]);
    for (method, files) in [
        (CompressionMethod::Stored, [("game.kdl", GAME), ("art\\a.obj", TRIANGLE), ("README", "")]),
        (
            CompressionMethod::Deflated,
            [("Mÿ game/game.kdl", GAME), ("Mÿ game/art/a.obj", TRIANGLE), ("__MACOSX/._game.kdl", "\0")],
        ),
    ] {
        project.write("game.dat", zipped(method, &files));
        assert_eq!(title(&project, &["game.dat"]), "\"Packed\"\n");
    }
    assert_eq!(project.succeed(&["inspect", "game.dat"]), "{\"kind\":\"pack\",\"files\":2}\n");
}

#[test]
fn a_game_runs_from_every_kind_of_rar_and_every_version_of_pack() {
    let project = Project::with(&[]);
    let rars = in_repository("tests/packs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let packs: Vec<_> = rars.chain([in_repository("tests/fixtures/version-1.pack")]).collect();
    assert_eq!(packs.len(), 7);
    for pack in packs {
        assert_eq!(title(&project, &[pack.to_str().unwrap()]), "\"Packed\"\n", "{pack:?}");
    }
}

#[test]
fn a_stored_member_is_not_copied() {
    let project = Project::with(&[]);
    project.write("a.zip", zipped(CompressionMethod::Stored, &[("game.kdl", GAME)]));
    let rar = |name| in_repository("tests/packs").join(name);
    for file in [project.root.join("a.zip"), rar("2.9-stored.rar"), rar("5-stored.rar")] {
        let pack = Pack::open(&file).unwrap();
        let [first, second] = [(); 2].map(|()| pack.read_shared("game.kdl", 1 << 20).unwrap());
        assert!(first.starts_with(b"Game") && first.as_ptr() == second.as_ptr(), "{file:?}");
    }
}

#[test]
fn a_zipped_mod_lies_over_the_game() {
    let project = game();
    let zip = |name, files| project.write(name, zipped(CompressionMethod::Deflated, files));
    zip("../wrapped.zip", &[("my mod/a.kdl", "patch game { title Modded }")]);
    assert_eq!(title(&project, &["--mod", "../wrapped.zip"]), "\"Modded\"\n");
    zip("../art.zip", &[("art/a.obj", "f 1 2 3\n")]);
    assert!(project.run(&["check", "--mod", "../art.zip"]).err.contains("`art/a.obj` cannot be read"));
}

#[test]
fn a_bad_pack_is_refused_with_its_cause() {
    let project = Project::with(&[("../secret.kdl", GAME)]);
    let stored = |files: &[_]| zipped(CompressionMethod::Stored, files);
    let good = stored(&[("game.kdl", GAME), ("art/a.obj", TRIANGLE)]);
    let mut flipped = good.clone();
    flipped[60] ^= 1;
    let sized = |size: u32| {
        let mut bytes = zipped(CompressionMethod::Deflated, &[("game.kdl", GAME)]);
        let entry = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
        for at in [22, entry + 24] {
            bytes[at..at + 4].copy_from_slice(&size.to_le_bytes());
        }
        bytes
    };
    let mut newer = std::fs::read(in_repository("tests/fixtures/version-1.pack")).unwrap();
    for digit in newer.iter_mut().rev().skip(1).take(1) {
        *digit = b'9';
    }
    for (bytes, cause) in [
        (stored(&[("../game.kdl", GAME)]), "`../game.kdl` would lie outside"),
        (stored(&[("/tmp/game.kdl", GAME)]), "would lie outside"),
        (stored(&[("a\\..\\..\\game.kdl", GAME)]), "would lie outside"),
        (stored(&[("game.kdl", "-> ../secret.kdl")]), "it is a link"),
        (good[..good.len() / 2].to_vec(), "cut short"),
        (Vec::new(), "not a ZIP or RAR pack"),
        (flipped, "checksum"),
        (sized(10), "`game.kdl` cannot be read"),
        (sized(300 << 20), "larger than the limit"),
        (sized(3 << 30), "would expand past"),
        (newer, "format version 9"),
    ] {
        project.write("bad.zip", bytes);
        let outcome = project.run(&["check", "bad.zip"]);
        assert!(outcome.status == 1 && outcome.err.contains(cause), "{cause}: {}", outcome.err);
    }
}

#[test]
fn no_damage_to_a_pack_gives_other_bytes_or_a_panic() {
    let (project, mut dice) = (Project::with(&[]), fastrand::Rng::with_seed(6));
    let rars = in_repository("tests/packs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut packs: Vec<_> = rars.chain([in_repository("tests/fixtures/version-1.pack")]).collect();
    packs.sort();
    let read = |path: &Path| Pack::open(path).and_then(|pack| pack.read("game.kdl", 1 << 20));
    for pack in packs {
        let (bytes, intact) = (std::fs::read(&pack).unwrap(), read(&pack).unwrap());
        for _ in 0..60 {
            let mut damaged = bytes.clone();
            damaged[dice.usize(..bytes.len())] = dice.u8(..);
            damaged.truncate(if dice.bool() { bytes.len() } else { dice.usize(..bytes.len()) });
            project.write("damaged", damaged);
            assert!(read(&project.root.join("damaged")).ok().is_none_or(|found| found == intact), "{pack:?}");
        }
    }
}

#[test]
fn a_pack_depends_only_on_the_games_files() {
    let (first, second) = (game(), game());
    let old = std::time::SystemTime::UNIX_EPOCH;
    std::fs::File::options().write(true).open(second.root.join("game.kdl")).unwrap().set_modified(old).unwrap();
    first.succeed(&["pack", "--output", "../a.zip"]);
    // Earlier packs in the folder are left out.
    for name in ["old.zip", "b.zip", "b.zip"] {
        second.succeed(&["pack", "--output", name]);
    }
    assert_eq!(std::fs::read(first.outside("a.zip")).unwrap(), std::fs::read(second.root.join("b.zip")).unwrap());
    assert_eq!(first.succeed(&["inspect", "../a.zip"]), "{\"kind\":\"pack\",\"files\":2,\"version\":1,\"mods\":[]}\n");
    assert_eq!(title(&first, &["../a.zip"]), "\"Packed\"\n");
}

#[test]
fn mods_are_packed_with_their_game_or_alone() {
    let project = game();
    project.write("../new/a.kdl", "patch Game { title Modded }");
    project.succeed(&["pack", "--mod", "../new", "--output", "../both.zip"]);
    assert_eq!(title(&project, &["../both.zip"]), "\"Modded\"\n");
    project.succeed(&["pack", "../new", "--for", ".", "--output", "../new.zip"]);
    assert_eq!(title(&project, &["--mod", "../new.zip"]), "\"Modded\"\n");
}

#[test]
fn content_with_errors_is_not_shipped() {
    let project = game();
    assert_eq!(project.run(&["pack", "--output", "game.kdl"]).status, 2);
    project.write("art/a.obj", "f 1 2 3\n");
    project.write("../out", "the last good one");
    for command in ["pack", "export"] {
        assert_eq!(project.run(&[command, "--output", "../out"]).status, 1);
        assert_eq!(project.read("../out"), "the last good one");
    }
}

#[test]
fn an_export_runs_on_its_own_and_takes_mods() {
    let project = game();
    project.write("../new/a.kdl", "patch Game { title Modded }");
    project.succeed(&["export", "--output", "../shipped"]);
    std::fs::remove_dir_all(&project.root).unwrap();
    let title = |flags: &[&str]| {
        let mut command = Command::new(project.outside("shipped"));
        command.current_dir("/").args(["--headless", "--print", "game.title"]).args(flags);
        finish(command).out
    };
    assert_eq!([title(&[]), title(&["--mod", &project.outside("new")])], ["\"Packed\"\n", "\"Modded\"\n"]);
}

#[test]
fn only_what_the_game_needs_or_lists_is_shipped() {
    let project = game();
    project.edit("game.kdl", "start a", "start a; extra_files \"manual\"");
    for name in ["deploy.env", "art/a.blend", "art/LICENSE.txt", "CREDITS.md", "manual/en.txt"] {
        project.write(name, "text");
    }
    let said = project.run(&["pack", "--output", "../a.zip"]).err;
    assert!(said.contains("`deploy.env`") && said.contains("`art/a.blend`"), "{said}");
    let mut shipped = Pack::open(Path::new(&project.outside("a.zip"))).unwrap().list("");
    shipped.sort();
    assert_eq!(shipped, ["CREDITS.md", "art/LICENSE.txt", "art/a.obj", "game.kdl", "manual/en.txt"]);
    assert!(project.run(&["export", "--output", "../a.exe"]).err.contains("would pass for a Windows program"));
    assert!(!Path::new(&project.outside("a.exe")).exists());
}

//! What `export` writes for each target. Stand-ins take the place of the players, but where a test says otherwise.

use std::path::Path;
use std::process::Command;

use lindwurm_vfs::{Pack, Vfs};

use crate::harness::{Project, finish};

const GAME: &str = r#"Game { title "</title><b>Tom & Jerry"; version "1.2-beta"; icon badge; start a }
Texture badge { file "badge.png" }
Scene a"#;

pub(crate) fn game_with_icon() -> Project {
    let project = Project::with(&[("game.kdl", GAME)]);
    image::RgbaImage::from_pixel(16, 16, [200, 30, 30, 255].into()).save(project.root.join("badge.png")).unwrap();
    project
}

/// As [`Project::succeed`], with the players that `./x players` has built.
pub(crate) fn export_with_players(project: &Project, flags: &[&str]) {
    let mut command = project.command(&[&["export"], flags].concat());
    command.env_remove("LINDWURM_PLAYERS");
    let outcome = finish(command);
    assert_eq!(outcome.status, 0, "{}", outcome.err);
}

fn with_stand_ins() -> Project {
    let project = game_with_icon();
    for file in ["web/player.wasm", "web/player.js", "web/licences.txt", "macos/player"] {
        project.write(&format!("../players/{file}"), lindwurm_schema::STAMP);
    }
    project
}

#[test]
fn an_archive_is_written_over_only_if_it_is_an_earlier_export() {
    let project = with_stand_ins();
    project.succeed(&["pack", "--output", "../mine.zip"]);
    let export = |output| project.run(&["export", "--target", "web", "--output", output]).status;
    assert_eq!(["../site.zip", "../site.zip", "../mine.zip"].map(export), [0, 0, 2]);
}

#[test]
fn a_player_that_is_missing_or_stale_gets_one_sentence() {
    let project = game_with_icon();
    project.write("../players/web/player.wasm", "lindwurm 0.0.1 schema 0");
    for (target, output, flaw) in [("windows", "../a.exe", "is missing"), ("web", "../site", "is of another version")] {
        let outcome = project.run(&["export", "--target", target, "--output", output]);
        assert_eq!((outcome.status, outcome.err.lines().count()), (2, 1), "{}", outcome.err);
        assert!(
            outcome.err.contains(flaw) && outcome.err.contains(&format!("`./x players {target}`")),
            "{}",
            outcome.err
        );
        assert!(!project.root.join(output).exists());
    }
}

#[test]
fn a_web_export_keeps_the_title_as_text_and_other_files_as_they_are() {
    let project = with_stand_ins();
    project.succeed(&["export", "--target", "web", "--output", "../site"]);
    let page = project.read("../site/index.html");
    assert!(
        page.contains("<title>&lt;/title&gt;&lt;b&gt;Tom &amp; Jerry</title>") && page.contains("icon.png?v="),
        "{page}"
    );
    project.succeed(&["check", "../site/game.pack"]);

    project.write("../site/CNAME", "kept");
    project.edit("game.kdl", "1.2-beta", "1.3");
    project.succeed(&["export", "--target", "web", "--output", "../site"]);
    assert!(project.read("../site/index.html") != page && project.read("../site/CNAME") == "kept");

    project.write("../blog/index.html", "mine");
    for output in ["../blog", ".", "../blog/index.html"] {
        assert_eq!(project.run(&["export", "--target", "web", "--output", output]).status, 2, "{output}");
    }
    assert_eq!(project.read("../blog/index.html"), "mine");

    for _ in 0..2 {
        project.succeed(&["export", "--target", "web", "--output", "site.zip"]);
    }
    let files = Pack::open(&project.root.join("site.zip")).unwrap().list("");
    assert_eq!(
        files,
        ["game.pack", "index.html", "player-icon.png", "player-licences.txt", "player.js", "player.wasm"]
    );
}

#[test]
fn a_macos_export_is_a_bundle_whose_program_finds_its_game() {
    let project = with_stand_ins();
    project.succeed(&["export", "--target", "macos", "--output", "../Tom.app"]);
    let list = project.read("../Tom.app/Contents/Info.plist");
    assert!(["&lt;b&gt;Tom &amp; Jerry", "<string>1.2.0<", "icon.icns"].iter().all(|it| list.contains(it)), "{list}");
    assert!(std::fs::read(project.outside("Tom.app/Contents/Resources/icon.icns")).unwrap().starts_with(b"icns"));
    // Nothing is appended to the program, so it can be signed.
    assert_eq!(project.read("../Tom.app/Contents/MacOS/game"), lindwurm_schema::STAMP);

    let program = project.outside("Tom.app/Contents/MacOS/game");
    assert!(Command::new("cp").args([env!("CARGO_BIN_EXE_lindwurm"), &program]).status().unwrap().success());
    let mut command = Command::new(program);
    command.args(["--headless", "--print", "game.version"]);
    assert_eq!(finish(command).out, "\"1.2-beta\"\n");

    project.succeed(&["export", "--target", "macos", "--output", "../Tom.zip"]);
    let mut archive = zip::ZipArchive::new(std::fs::File::open(project.outside("Tom.zip")).unwrap()).unwrap();
    assert_eq!(archive.by_name("Tom.app/Contents/MacOS/game").unwrap().unix_mode().unwrap() & 0o777, 0o755);
}

#[test]
fn an_export_plays_with_a_signature_behind_it() {
    let project = game_with_icon();
    project.succeed(&["export", "--output", "../shipped"]);
    let append = "head -c 9000 /dev/zero | tr '\\0' P >> \"$0\" && exec \"$0\" --headless --print game.version";
    let mut command = Command::new("sh");
    command.args(["-c", append, &project.outside("shipped")]);
    assert_eq!(finish(command).out, "\"1.2-beta\"\n");
    project.succeed(&["check", "--since", "../shipped"]);
}

#[test]
#[ignore = "needs the players: `./x test --all` runs it"]
fn the_linux_player_has_no_tools_and_runs_on_an_old_distribution() {
    let project = game_with_icon();
    export_with_players(&project, &["--target", "linux", "--output", "../shipped"]);
    let shipped = project.outside("shipped");
    let mut command = Command::new(&shipped);
    command.args(["--headless", "--print", "game.version"]);
    assert_eq!(finish(command).out, "\"1.2-beta\"\n");

    let mut command = Command::new(&shipped);
    command.arg("--licences");
    let licences = finish(command).out;
    for part in ["- wgpu ", "- rapier3d ", "- lindwurm-runtime ", "Bitstream Vera", "Mozilla Public License"] {
        assert!(licences.contains(part), "{part}");
    }

    let headers = String::from_utf8(Command::new("objdump").args(["-p", &shipped]).output().unwrap().stdout).unwrap();
    let minor = |word: &str| word.strip_prefix("GLIBC_2.")?.split('.').next()?.parse::<u32>().ok();
    assert!(headers.split_whitespace().filter_map(minor).max().is_some_and(|newest| newest <= 28), "{headers}");
    assert!(!headers.contains("RPATH") && !headers.contains("RUNPATH"), "{headers}");
    let bytes = std::fs::read(Path::new(&shipped)).unwrap();
    for tool in ["textDocument/", "inspector: ", "edits will not be noticed"] {
        assert!(!bytes.windows(tool.len()).any(|part| part == tool.as_bytes()), "{tool}");
    }
}

#[test]
fn what_is_no_earlier_export_or_pack_is_left_alone() {
    let project = with_stand_ins();
    project.write("../photos.zip", "PK mine");
    project.write("index.html", "mine");
    project.succeed(&["pack", "-o", "game.pack"]);
    for command in [
        &["export", "--target", "web", "-o", "."][..],
        &["export", "-o", "../photos.zip"],
        &["pack", "-o", "../photos.zip"],
    ] {
        assert_eq!(project.run(command).status, 2, "{command:?}");
    }
    assert_eq!([project.read("index.html"), project.read("../photos.zip")], ["mine", "PK mine"]);
}

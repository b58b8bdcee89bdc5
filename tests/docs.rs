//! Every example in the docs is compiled, and its Tests are run.
//!
//! After a fenced block's language: `gives=CODE` is the diagnostic that it must give, `file=NAME` adds it to the next
//! example's project, `alone` keeps a Game from being added, `mod=NAME` or `library=NAME` puts it into a folder of that name beside the game,
//! `shipped` into the version that `check --since` compares with, and `saved=…` names an encoding.

use lindwurm_base::Code;
use lindwurm_driver::Driver;
use lindwurm_runtime::{Game, Setup};
use lindwurm_vfs::Encoding;

use crate::harness::{Project, compile, files_in, in_repository, pass_tests};

/// A file whose name starts with `../NAME/` is in a mod or a library.
fn compile_with_mods(files: &[(String, Vec<u8>)]) -> Driver {
    let mut mods: Vec<_> =
        files.iter().filter_map(|(name, _)| Some(name.strip_prefix("../")?.split_once('/')?.0)).collect();
    if mods.is_empty() {
        return compile(files.iter().map(|(name, bytes)| (&**name, bytes)));
    }
    mods.dedup();
    let is_library = |name: &&str| {
        files.iter().any(|(file, bytes)| *file == format!("../{name}/manifest.kdl") && bytes.starts_with(b"library"))
    };
    mods.retain(|name| !is_library(name));
    let project = Project::with(&[]);
    for (name, bytes) in files {
        project.write(name, bytes);
    }
    let mods: Vec<_> = mods.into_iter().map(|name| project.outside(name).into()).collect();
    lindwurm_player::Project::with_mods(&project.root, &mods).unwrap().compile()
}

/// Gives the codes that the page's examples show.
fn check_examples(page: &str, text: &str) -> Vec<String> {
    let (mut files, mut shown) = (Vec::<(String, Vec<u8>)>::new(), Vec::new());
    let mut shipped = None;
    for block in text.split("\n```").skip(1).step_by(2) {
        let (info, code) = block.split_once('\n').unwrap_or((block, ""));
        let (option, code) =
            (|name: &str| info.split(' ').find_map(|word| word.strip_prefix(name)), format!("{code}\n"));
        let bytes = match option("saved=") {
            Some("windows-1252") => code.chars().map(|letter| u8::try_from(letter).unwrap()).collect(),
            Some(_) => Encoding::Utf16Le.encode(&code).split_off(2),
            None => code.clone().into_bytes(),
        };
        let language = info.split(' ').next().unwrap();
        let folder = option("mod=").or(option("library=")).map_or(String::new(), |name| format!("../{name}/"));
        if let Some(name) = option("file=").filter(|_| option("shipped").is_some()) {
            shipped = Some(compile([(name, bytes)]));
        } else if let Some(name) = option("file=") {
            files.push((format!("{folder}{name}"), bytes));
        } else if ["kdl", "xlml", "wurm"].contains(&language) {
            files.push((format!("{folder}example.{language}"), bytes));
            if option("alone").is_none()
                && folder.is_empty()
                && !code.lines().any(|line| line.starts_with("Game") || line.starts_with("Object(\"Game\")"))
            {
                files.push(("game.kdl".to_owned(), b"Game { start example_scene }\nScene example_scene\n".to_vec()));
            }
            let (mut driver, what) = (compile_with_mods(&files), format!("{page}:\n{code}"));
            match option("gives=") {
                None => _ = pass_tests(&mut driver, &what),
                Some("run-time") => {
                    let mut game = Game::start(&driver.build().expect(&what).program, Setup::default());
                    game.tick();
                    assert!(!game.take_outbox().failures.is_empty(), "{what}");
                }
                Some(slug) => {
                    let mut reports = driver.reports();
                    if let Some(old) = shipped.take() {
                        let programs = [&old, &driver].map(|version| &version.build().expect(&what).program);
                        reports
                            .extend(driver.reports_of(lindwurm_driver::losses_since(programs[0], programs[1]).iter()));
                    }
                    assert!(reports.iter().any(|report| report.code.slug() == slug), "no {slug} in {what}");
                    assert!(
                        reports.iter().all(|report| report.code.slug() == slug || !report.is_error()),
                        "more than {slug} in {what}"
                    );
                }
            }
            shown.extend(option("gives=").map(str::to_owned));
            files.clear();
        }
    }
    shown
}

#[test]
fn the_manuals_examples_work() {
    let readme = ("README.md".to_owned(), std::fs::read_to_string(in_repository("README.md")).unwrap());
    for (page, text) in files_in("docs").into_iter().chain([readme]) {
        check_examples(&page, &text);
    }
}

#[test]
fn every_diagnostic_has_a_page_whose_example_gives_it() {
    let project = Project::with(&[]);
    for slug in Code::ALL.iter().map(|code| code.slug()) {
        let page = project.succeed(&["explain", slug]);
        assert!(
            check_examples(slug, &page).iter().any(|shown| shown == slug),
            "the page of {slug} has no example of it"
        );
    }
}

#[test]
fn the_reference_is_the_schemas() {
    let generated = Project::with(&[]).succeed(&["schema", "--format", "markdown"]);
    let is_current = std::fs::read_to_string(in_repository("docs/reference.md")).unwrap() == generated;
    assert!(is_current, "run `cargo run -- schema --format markdown > docs/reference.md`");
}

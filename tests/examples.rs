//! Every project under `content/` checks with no warning, is formatted, and passes its Tests.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::harness::{Project, in_repository};

fn projects(folder: &Path) -> Vec<PathBuf> {
    let is_mod = folder.to_str().is_some_and(|name| name.ends_with("_mod"));
    if is_mod || ["game.kdl", "game.xlml"].iter().any(|game| folder.join(game).exists()) {
        return vec![folder.to_owned()];
    }
    folder.read_dir().into_iter().flatten().flat_map(|entry| projects(&entry.unwrap().path())).collect()
}

/// The commands that must succeed. `NAME_mod` is a mod of `NAME`; it changes the rules, so only its own Tests count.
fn commands(folder: &str) -> Vec<Vec<String>> {
    let game = folder.strip_suffix("_mod").map_or(vec![folder], |game| vec![game, "--mod", folder]);
    let mut commands = vec![[&["check", "--deny-warnings"], &game[..]].concat(), vec!["fmt", folder, "--check"]];
    let own_tests = if game.len() > 1 {
        std::fs::read_to_string(Path::new(folder).join("tests.kdl")).unwrap()
    } else {
        "Test ".to_owned()
    };
    let played = own_tests.lines().filter(|line| !line.contains("abstract="));
    let names = played.filter_map(|line| line.strip_prefix("Test ")?.split(' ').next());
    commands.extend(names.map(|name| [&["test", "--filter", name], &game[..]].concat()));
    commands.iter().map(|words| words.iter().map(|&word| word.to_owned()).collect()).collect()
}

#[test]
fn every_project_is_clean_and_passes_its_tests() {
    let all = projects(&in_repository("content")).into_iter().flat_map(|folder| commands(folder.to_str().unwrap()));
    let (scratch, waiting, failures) = (Project::with(&[]), Mutex::new(all), Mutex::new(String::new()));
    let work = || {
        while let Some(command) = { waiting.lock().unwrap().next() } {
            let outcome = scratch.run(&command.iter().map(String::as_str).collect::<Vec<_>>());
            if outcome.status != 0 || command[0] == "test" && !outcome.out.contains("ok ") {
                *failures.lock().unwrap() += &format!("{}:\n{}{}\n", command.join(" "), outcome.out, outcome.err);
            }
        }
    };
    std::thread::scope(|scope| (0..2).for_each(|_| _ = scope.spawn(work)));
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{failures}");
}

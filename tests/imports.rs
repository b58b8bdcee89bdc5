//! Files of other programs as content.

mod levels;
mod scenes;
mod tables;
mod translations;

use lindwurm_driver::Driver;
use serde_json::Value;

use crate::harness::Project;

const GAME: &str = "Game { title \"Imports\"; start stage }\n";

fn printed(project: &Project, codes: &[&str]) -> Value {
    let arguments: Vec<_> =
        ["run", "--headless"].into_iter().chain(codes.iter().flat_map(|&code| ["--print", code])).collect();
    project.succeed(&arguments).lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

/// Every diagnostic, with its code, its place, its help and its labels.
fn said(driver: &Driver) -> Vec<String> {
    let line = |report: &lindwurm_driver::Report| {
        assert!(report.fix.is_empty() || report.location.file.is_some_and(|file| file.as_str().ends_with(".kdl")));
        let labels: String = report.labels.iter().map(|label| format!(" [{}]", label.text)).collect();
        format!("{} {}{labels}", report.code.slug(), report.brief())
    };
    driver.reports().iter().map(line).collect()
}

#[track_caller]
fn says_only(driver: &Driver, words: &[&str]) {
    let said = said(driver);
    assert!(said.len() == 1 && words.iter().all(|word| said[0].contains(word)), "{words:?} in {said:#?}");
}

/// Whatever is cut off or changed, the compiler answers.
fn survives_damage(markup: &str, file: &str, whole: &[u8]) {
    let mut random = fastrand::Rng::with_seed(22);
    let files = lindwurm_vfs::Memory::with([("game.kdl", markup.as_bytes()), (file, whole)]);
    let mut driver = Driver::open(std::sync::Arc::new(files.clone()));
    let mut refused = 0;
    for _ in 0..150 {
        let (mut bytes, at) = (whole.to_vec(), random.usize(..whole.len()));
        match random.u8(..3) {
            0 => bytes.truncate(at),
            1 => bytes[at] = whole[random.usize(..whole.len())],
            _ => _ = bytes.drain(at..whole.len().min(at + random.usize(1..9))),
        }
        lindwurm_vfs::Vfs::write(&files, file, &bytes).unwrap();
        driver.refresh(&[file]);
        refused += usize::from(!said(&driver).is_empty());
    }
    lindwurm_vfs::Vfs::write(&files, file, whole).unwrap();
    driver.refresh(&[file]);
    assert!(refused > 10 && !driver.has_errors(), "{refused} {:?}", said(&driver));
}

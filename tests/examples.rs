//! Every project under `content/` checks with no warning, and passes its Tests.

use std::path::{Path, PathBuf};

use crate::harness::{Project, in_repository};

fn projects(folder: &Path) -> Vec<PathBuf> {
    if ["game.kdl", "game.xlml"].iter().any(|game| folder.join(game).exists()) {
        return vec![folder.to_owned()];
    }
    folder.read_dir().into_iter().flatten().flat_map(|entry| projects(&entry.unwrap().path())).collect()
}

#[test]
fn every_project_is_clean_and_passes_its_tests() {
    let (scratch, mut failures) = (Project::with(&[]), String::new());
    for project in projects(&in_repository("content")) {
        let project = project.to_str().unwrap();
        let (checked, tested) = (scratch.run(&["check", project, "--deny-warnings"]), scratch.run(&["test", project]));
        let formatted = scratch.run(&["fmt", project, "--check"]);
        for outcome in [&checked, &tested, &formatted].into_iter().filter(|outcome| outcome.status != 0) {
            failures += &format!("{project}:\n{}{}\n", outcome.out, outcome.err);
        }
        assert!(tested.status != 0 || !tested.out.is_empty(), "{project} has no Test");
    }
    assert!(failures.is_empty(), "{failures}");
}

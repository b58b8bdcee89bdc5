//! Does all that `docs/tutorial.md` says, in order.

use std::process::Command;

use crate::harness::{Project, finish, in_repository};

/// One side of a diff: its lines without a mark, and those with this one.
fn side(diff: &str, mark: char) -> String {
    diff.lines().filter(|line| line.starts_with([' ', mark])).map(|line| format!("{}\n", &line[1..])).collect()
}

#[test]
fn every_step_of_the_tutorial_works() {
    let (mut project, mut said) = (Project::with(&[]), String::new());
    let page = std::fs::read_to_string(in_repository("docs/tutorial.md")).unwrap();
    for block in page.split("\n```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        let option = |name: &str| info.split(' ').find_map(|word| word.strip_prefix(name));
        match (info.split(' ').next().unwrap(), option("file=")) {
            ("kdl", Some(file)) => project.write(file, format!("{body}\n")),
            ("diff", Some(file)) => project.edit(file, &side(body, '-'), &side(body, '+')),
            ("text", None) => {
                for line in body.lines() {
                    assert!(said.contains(line.trim()), "`{line}` is not in {said}");
                }
            }
            ("sh", None) => {
                for line in body.lines() {
                    let headless = ["--headless", "--ticks", "30"];
                    let command = match line.split(' ').collect::<Vec<_>>()[..] {
                        ["cd", folder] => {
                            project.root.push(folder);
                            continue;
                        }
                        ["lindwurm", "run"] => project.command(&[&["run"][..], &headless].concat()),
                        ["lindwurm", ref arguments @ ..] => project.command(arguments),
                        _ => {
                            let mut export = Command::new(project.root.join(line));
                            export
                                .args(headless)
                                .args(["--print", "lives"])
                                .env("XDG_DATA_HOME", project.outside("data"));
                            export
                        }
                    };
                    let outcome = finish(command);
                    said = outcome.out + &outcome.err;
                    assert_eq!(outcome.status.to_string(), option("status=").unwrap_or("0"), "`{line}`: {said}");
                }
            }
            _ => panic!("the tutorial has a block `{info}` that nothing checks"),
        }
    }
    assert_eq!(said, "3\n");
    project.succeed(&["check", "--deny-warnings"]);
}

//! `debug`: a launch configuration as a `run` or a `test`.

use std::ffi::OsString;
use std::rc::Rc;

use clap::Parser;
use lindwurm_debugger::{Launch, Launcher};
use lindwurm_player::{Project, Stop, Supervisor, Tools};
use lindwurm_studio::TestRun;

use crate::arguments::{Command, Format};

pub(crate) struct Debuggee {
    project: Project,
    command: Command,
}

impl Launcher for Debuggee {
    fn of(launch: &Launch) -> Result<Self, Stop> {
        let mut words: Vec<OsString> =
            vec!["lindwurm".into(), if launch.test.is_some() { "test" } else { "run" }.into()];
        words.extend(Some(launch.program.clone().into_os_string()).filter(|program| !program.is_empty()));
        words.extend(launch.test.iter().map(|filter| format!("--filter={filter}").into()));
        words.extend(launch.args.iter().map(OsString::from));
        let command = Command::try_parse_from(words).map_err(|mistake| {
            let mistake = mistake.to_string();
            let first = mistake.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            Stop::Machine(format!("`args` are wrong: {first}"))
        })?;
        let project = match &command {
            Command::Run { content, run } if !run.console => run.project(content.project()?),
            Command::Test { content, bless: false, online: false, .. } => content.project()?,
            _ => {
                return Err(Stop::Machine(
                    "`--console`, `--bless` and `--online` cannot be used in the debugger".to_owned(),
                ));
            }
        };
        Ok(Self { project, command })
    }

    fn project(&self) -> &Project {
        &self.project
    }

    fn run(self, supervisor: Rc<dyn Supervisor>) -> Result<(), Stop> {
        let (Self { project, command }, supervisor) = (self, Some(supervisor));
        match command {
            Command::Run { run, .. } => {
                lindwurm_desktop::run(&project, *run, Tools { supervisor, ..lindwurm_studio::tools(&project) })
            }
            Command::Test { filter, graphics, .. } => {
                let run =
                    TestRun { filter: &filter.unwrap_or_default(), bless: None, online: None, graphics, supervisor };
                crate::test(&project, &run, Format::Text)
            }
            _ => Ok(()),
        }
    }
}

//! The `lindwurm` command line: a thin front to the driver and the player.
//!
//! This crate's Rust API is internal to Lindwurm.

mod arguments;
mod check;
#[cfg(feature = "tools")]
mod debug;
mod explain;
mod explore;
#[cfg(feature = "tools")]
mod export;
mod inspect;
mod markup;
mod origins;
#[cfg(feature = "tools")]
mod players;
mod project;
mod reference;
mod schema;
mod ship;
mod since;
mod tiled_types;

use lindwurm_player::OnlineCost;
use std::path::Path;
use std::process::ExitCode;

use lindwurm_base::words::{counted, printable};
use lindwurm_desktop::Run;
use lindwurm_player::terminal::{out, show};
use lindwurm_player::{Project, Stop, Tools};
use lindwurm_program::DependencyGraph;
use lindwurm_studio::TestResult;
use lindwurm_studio::TestRun;

use crate::arguments::{Command, Format, Graph};

pub use crate::arguments::Template;

/// One that `new` writes.
pub type TemplateFile = (&'static Path, &'static [u8]);

/// With a game behind it, this program is that game's player and nothing else.
pub fn main(files_of: fn(Template) -> Vec<TemplateFile>) -> ExitCode {
    match lindwurm_desktop::own_game() {
        Some(game) => lindwurm_desktop::play_export(&game),
        None => lindwurm_desktop::main(|| lindwurm_desktop::parse().map_or(Ok(()), |command| obey(command, files_of))),
    }
}

fn obey(command: Command, files_of: fn(Template) -> Vec<TemplateFile>) -> Result<(), Stop> {
    match command {
        Command::New { dir, template } => project::new(&dir, &files_of(template)),
        Command::Explore { content, scene, seed, ticks, reach } => {
            explore::explore(&content.project()?, &lindwurm_studio::Exploration { scene, seed, ticks, reach })
        }
        Command::Check(options) => check::check(&options),
        Command::Run { content, run: flags } => run(&flags.project(content.project()?), *flags),
        Command::Pack { ship, for_game } => ship::pack(&ship, for_game.as_deref()),
        #[cfg(feature = "tools")]
        Command::Lsp { .. } => match lindwurm_lsp::serve() {
            lindwurm_lsp::Ending::Orderly => Ok(()),
            lindwurm_lsp::Ending::Abrupt => Err(Stop::Content(None)),
        },
        #[cfg(feature = "tools")]
        Command::Debug => {
            lindwurm_debugger::serve::<debug::Debuggee>();
            Ok(())
        }
        #[cfg(feature = "tools")]
        Command::Export { ship, target } => export::export(&ship, target),
        Command::Relay { listen, certificate, key } => {
            let certificate = certificate
                .as_deref()
                .zip(key.as_deref())
                .map(|(chain, key)| lindwurm_transport::Certificate { chain, key });
            let mut relay = lindwurm_transport::Relay::listen(listen, certificate.as_ref())
                .map_err(|why| Stop::Machine(format!("no relay can listen on {listen}: {why}")))?;
            lindwurm_player::terminal::note(&format!("listening on {}", relay.address().unwrap_or(listen)));
            Err(Stop::Machine(relay.serve().to_string()))
        }
        Command::Test { content, filter, format, bless, graphics, online, delay, loss } => {
            let project = content.project()?;
            let run = TestRun {
                filter: &filter.unwrap_or_default(),
                bless: bless.then(|| project.root()),
                online: online.then(|| lindwurm_player::Conditions {
                    delay: std::time::Duration::from_millis(delay),
                    loss: f64::from(loss) / 100.0,
                }),
                graphics,
                supervisor: None,
            };
            test(&project, &run, format)
        }
        Command::Fmt { dir, check } => markup::format(&dir, check),
        Command::Convert { file, to } => markup::convert(&file, to),
        Command::Inspect { file } if lindwurm_vfs::Pack::is_at(&file) => ship::inspect(&file),
        Command::Inspect { file } => inspect::inspect(&file),
        Command::Schema { class, content, format } => schema::show(class.as_deref(), &content, format),
        Command::Explain { code } => explain::explain(code.as_deref()),
        Command::Texts { content } => {
            let driver = content.project()?.compile();
            Project::require_no_errors(&driver)?;
            out(&driver.build().map(|build| printable(&build.translation_template())).unwrap_or_default());
            Ok(())
        }
        Command::Graph { graph, quality, content } => {
            let driver = content.project()?.compile();
            Project::require_no_errors(&driver)?;
            if let Some(build) = driver.build() {
                match graph {
                    Graph::Scene => out(&DependencyGraph::dot(&build.program)),
                    Graph::Render => out(&quality.render_graph_as_dot(build)),
                }
            }
            Ok(())
        }
    }
}

fn run(project: &Project, run: Run) -> Result<(), Stop> {
    let tools = if run.headless && !run.console { Tools::default() } else { lindwurm_studio::tools(project) };
    lindwurm_desktop::run(project, run, tools)
}

fn test(project: &Project, run: &TestRun, format: Format) -> Result<(), Stop> {
    if run.bless.is_some() && !project.root().is_dir() {
        return Err(Stop::Machine("`--bless` cannot write into a pack; give the game's folder".to_owned()));
    }
    let mut driver = project.compile();
    Project::require_no_errors(&driver)?;
    let (mut passed, mut failed) = (0, 0);
    lindwurm_studio::run_tests(&mut driver, run, |TestResult { name, failure, online_cost }| {
        *if failure.is_none() { &mut passed } else { &mut failed } += 1;
        if format == Format::Json {
            let message = failure.as_ref().map(|failure| failure.brief());
            return out(&format!(
                "{}\n",
                serde_json::json!({ "test": name, "passed": failure.is_none(), "message": message.unwrap_or_default() })
            ));
        }
        let told = |it: OnlineCost| {
            format!(
                " (online: {:.1} kB/s sent, {:.1} received; {} ticks again cost {:.1})",
                it.sent / 1e3,
                it.received / 1e3,
                OnlineCost::TICKS,
                it.replay
            )
        };
        out(&format!(
            "{} {}{}\n",
            if failure.is_none() { "ok    " } else { "FAILED" },
            printable(&name),
            online_cost.map(told).unwrap_or_default()
        ));
        show(failure.as_slice());
    })?;
    let filter = run.filter;
    if passed + failed == 0 && !filter.is_empty() {
        return Err(Stop::Machine(format!("no Test has `{filter}` in its name")));
    } else if format == Format::Text {
        out(&format!("{}: {passed} passed, {failed} failed\n", counted(passed + failed, "test")));
    }
    if failed == 0 { Ok(()) } else { Err(Stop::Content(None)) }
}

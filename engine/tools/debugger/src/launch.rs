//! A debugging session from its first request to its last event.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::mpsc::Receiver;

use lindwurm_player::terminal::{note, redirect};
use lindwurm_player::{Project, Stop, Supervisor};
use serde::Deserialize;
use serde_json::json;

use crate::adapter::Adapter;
use crate::protocol::{self, Counting, Request, event};
use crate::sources::Sources;
use crate::supervisor::Shared;

/// A launch configuration.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Launch {
    /// The game's folder or pack.
    pub program: PathBuf,
    /// The flags of `run`, or of `test`.
    pub args: Vec<String>,
    /// Runs the Tests with this in their name, in place of the game.
    pub test: Option<String>,
    cwd: Option<PathBuf>,
    stop_on_entry: bool,
    no_debug: bool,
}

/// What a [`Launch`] asks for, read from its flags.
pub trait Launcher: Sized {
    fn of(launch: &Launch) -> Result<Self, Stop>;

    fn project(&self) -> &Project;

    fn run(self, supervisor: Rc<dyn Supervisor>) -> Result<(), Stop>;
}

fn reason(stop: Stop) -> String {
    match stop {
        Stop::Content(Some(why)) | Stop::Machine(why) => why,
        Stop::Content(None) => String::new(),
    }
}

/// Serves one client, until it leaves.
pub fn serve<L: Launcher>() {
    redirect(protocol::output);
    let requests = protocol::read_standard_input();
    let Some((launcher, launch, sources)) = await_launch::<L>(&requests) else { return };
    let mut adapter = Adapter::new(requests, sources);
    if launch.no_debug {
        adapter.never_stop();
    } else if launch.stop_on_entry {
        adapter.stop_on_entry();
    }
    event("initialized", json!({}));
    adapter.answer_until("configurationDone");
    let shared = Rc::new(Shared::new(adapter));
    let outcome = if shared.is_ending() { Ok(()) } else { launcher.run(shared.clone()) };
    let status = outcome.as_ref().map_or_else(Stop::exit_status, |()| 0);
    if let Some(why) = outcome.err().map(reason).filter(|why| !why.is_empty()) {
        note(&format!("error: {why}"));
    }
    event("exited", json!({ "exitCode": status }));
    event("terminated", json!({}));
    shared.await_disconnect();
}

fn await_launch<L: Launcher>(requests: &Receiver<Request>) -> Option<(L, Launch, Sources)> {
    let mut counting = Counting::default();
    for request in requests {
        match request.command.as_str() {
            "initialize" => {
                counting = request.arguments().unwrap_or_default();
                request.respond(Ok(capabilities()));
            }
            "launch" => match prepare(&request, counting) {
                Ok(prepared) => {
                    request.respond(Ok(json!({})));
                    return Some(prepared);
                }
                Err(why) => request.respond(Err(why)),
            },
            "attach" => request.respond(Err("a running game cannot be attached to; use `launch`".to_owned())),
            "disconnect" => {
                request.respond(Ok(json!({})));
                break;
            }
            _ => request.respond(Err("no game has been launched".to_owned())),
        }
    }
    None
}

fn prepare<L: Launcher>(request: &Request, counting: Counting) -> Result<(L, Launch, Sources), String> {
    let launch: Launch = request.arguments()?;
    if let Some(folder) = &launch.cwd {
        std::env::set_current_dir(folder).map_err(|why| format!("`{}` cannot be entered: {why}", folder.display()))?;
    }
    let launcher = L::of(&launch).map_err(reason)?;
    let driver = launcher.project().compile();
    if driver.has_errors() {
        Project::require_no_errors(&driver).map_err(reason)?;
    }
    let sources = Sources::new(launcher.project(), &launch.program, &driver, counting);
    Ok((launcher, launch, sources))
}

fn capabilities() -> serde_json::Value {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsConditionalBreakpoints": true,
        "supportsLogPoints": true,
        "supportsEvaluateForHovers": true,
        "supportsStepBack": true,
        "supportsTerminateRequest": true,
        "exceptionBreakpointFilters": [{ "filter": "errors", "label": "Run-time errors", "default": true }],
    })
}

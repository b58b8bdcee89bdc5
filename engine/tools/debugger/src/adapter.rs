//! Answers the client, and decides where the game stops.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use lindwurm_base::Place;
use lindwurm_driver::Driver;
use lindwurm_player::terminal::note;
use lindwurm_program::Value;
use lindwurm_runtime::debugging::{Halted, Stop};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::breakpoints::Breakpoints;
use crate::evaluate::{evaluate, log_string};
use crate::inspection::{GAME_THREAD, InFrame, Inspection, OfThread, threads};
use crate::protocol::{Answer, Request, event};
use crate::sources::{ClientSource, Sources};
use crate::stepping::Goal;

/// A moment at which a breakpoint stops the game: the tick, as its session counts them, and the hits before it there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub step: u64,
    pub hits: u64,
}

/// What only the session can do, between ticks.
pub(crate) enum Errand {
    /// To the start of this step.
    StepBack(u64),
    /// To the last breakpoint before this.
    ReverseContinue(Moment),
    /// A line of the debug console.
    Run(Request, String),
}

pub(crate) enum Mode {
    Running(Goal),
    Stopped,
    /// Nothing stops the game until the tick ends, where it has an errand.
    Finishing,
    /// The past is played again. The last hit `before` a moment is looked for, if one is given.
    InPast {
        before: Option<Moment>,
        found: Option<Moment>,
    },
    /// Runs up to a hit that was found in the past.
    Returning(Moment),
    /// The game was launched with no debugging.
    Free,
    Ending,
}

pub(crate) struct Adapter {
    requests: Receiver<Request>,
    sources: Sources,
    breakpoints: Breakpoints,
    stops_at_errors: bool,
    pub inspection: Inspection,
    pub mode: Mode,
    pub errand: Option<Errand>,
    /// The next hit's.
    pub now: Moment,
    /// That of the statement at which the game has stopped.
    stopped_at: Moment,
    has_disconnected: bool,
}

#[derive(Deserialize)]
struct Filters {
    filters: Vec<String>,
}

impl Adapter {
    pub fn new(requests: Receiver<Request>, sources: Sources) -> Self {
        Self {
            requests,
            sources,
            breakpoints: Breakpoints::default(),
            stops_at_errors: true,
            inspection: Inspection::default(),
            mode: Mode::Running(Goal::Nothing),
            errand: None,
            now: Moment::default(),
            stopped_at: Moment::default(),
            has_disconnected: false,
        }
    }

    pub fn never_stop(&mut self) {
        self.mode = Mode::Free;
    }

    pub fn stop_on_entry(&mut self) {
        self.mode = Mode::Running(Goal::Statement("entry"));
    }

    pub fn follow(&mut self, driver: &Driver) {
        let sources = driver.build_sources();
        let is_edited = !sources.has_the_text_of(&self.sources.build);
        self.sources.build = sources;
        if is_edited {
            self.breakpoints.settle_again(&mut self.sources);
        }
    }

    /// `None` if nothing has come in time. When the client has gone, the game ends.
    fn next_request(&mut self, patience: Duration) -> Option<Request> {
        let request = self.requests.recv_timeout(patience);
        if matches!(request, Err(RecvTimeoutError::Disconnected)) {
            (self.mode, self.has_disconnected) = (Mode::Ending, true);
        }
        request.ok()
    }

    /// While no game runs.
    pub fn answer_until(&mut self, command: &str) {
        while !self.has_disconnected
            && let Some(request) = self.next_request(Duration::MAX)
        {
            request.respond(self.answer_at_any_time(&request, None));
            if request.command == command {
                return;
            }
        }
    }

    /// Answers what has come, and if the game has stopped, what comes in `patience`. Ends early for an errand.
    pub fn serve(&mut self, halted: &mut Halted, patience: Duration) {
        while self.errand.is_none() && !self.has_disconnected {
            let is_stopped = matches!(self.mode, Mode::Stopped);
            let Some(request) = self.next_request(if is_stopped { patience } else { Duration::ZERO }) else { return };
            let is_in_console = |at: &InFrame| at.context == "repl" && halted.depth() == 0;
            if let Some(at) = request.arguments().ok().filter(|at| request.command == "evaluate" && is_in_console(at))
                && !matches!(self.inspection.frame(&at), Ok(Some(_)))
            {
                self.errand = Some(Errand::Run(request, at.expression));
                return;
            }
            let answer = self.inspection.answer(&request, halted, &mut self.sources);
            let answer = answer.or_else(|| self.go_on(&request, halted));
            request
                .respond(answer.unwrap_or_else(|| self.answer_at_any_time(&request, is_stopped.then_some(&*halted))));
            if is_stopped && !matches!(self.mode, Mode::Stopped) {
                self.inspection = Inspection::default();
                return;
            }
        }
    }

    fn answer_at_any_time(&mut self, request: &Request, stopped: Option<&Halted>) -> Answer {
        match request.command.as_str() {
            "threads" => return Ok(threads(stopped)),
            "setBreakpoints" => {
                return Ok(json!({ "breakpoints": self.breakpoints.set(request.arguments()?, &mut self.sources) }));
            }
            "source" => {
                let file = self.sources.file_of(&request.arguments::<ClientSource>()?);
                let text = file.and_then(|file| self.sources.build.text(file)).ok_or("the game has no such file")?;
                return Ok(json!({ "content": &*text }));
            }
            "setExceptionBreakpoints" => self.stops_at_errors = !request.arguments::<Filters>()?.filters.is_empty(),
            "pause" if matches!(self.mode, Mode::Running(_)) => self.mode = Mode::Running(Goal::TickEnd("pause")),
            "configurationDone" | "pause" => {}
            "terminate" => self.mode = Mode::Ending,
            "disconnect" => (self.mode, self.has_disconnected) = (Mode::Ending, true),
            other => return Err(format!("`{other}` cannot be done now")),
        }
        Ok(json!({}))
    }

    /// `None` if it is no request to go on.
    fn go_on(&mut self, request: &Request, halted: &Halted) -> Option<Answer> {
        let task = request.arguments::<OfThread>().ok().and_then(|thread| thread.task());
        let is_in_tick = halted.depth() > 0;
        let goal = match (request.command.as_str(), task) {
            _ if !matches!(self.mode, Mode::Stopped) => return None,
            ("continue", _) => Goal::Nothing,
            ("next" | "stepIn" | "stepOut", Some(task)) => Goal::in_task(halted, task),
            ("next", None) => Goal::over(halted),
            ("stepIn", None) => Goal::Statement("step"),
            ("stepOut", None) => Goal::out(halted),
            ("stepBack", _) => {
                return Some(Ok(
                    self.finish_for(Errand::StepBack(self.now.step.saturating_sub(u64::from(!is_in_tick))))
                ));
            }
            ("reverseContinue", _) => return Some(Ok(self.finish_for(Errand::ReverseContinue(self.stopped_at)))),
            _ => return None,
        };
        self.mode = Mode::Running(goal);
        Some(Ok(json!({ "allThreadsContinued": true })))
    }

    fn finish_for(&mut self, errand: Errand) -> Json {
        (self.mode, self.errand) = (Mode::Finishing, Some(errand));
        json!({})
    }

    /// `details` go into the event.
    pub fn stop(&mut self, reason: &str, mut details: Json, at: Moment) {
        (self.mode, self.stopped_at) = (Mode::Stopped, at);
        details["reason"] = reason.into();
        details["threadId"] = GAME_THREAD.into();
        details["allThreadsStopped"] = true.into();
        event("stopped", details);
    }

    /// The id of the breakpoint that stops the game at this statement. One whose condition fails does, and says why.
    fn hit(&mut self, halted: &mut Halted, statement: Place) -> Option<u64> {
        let breakpoint = self.breakpoints.at(statement)?;
        let condition = breakpoint.condition.as_deref().filter(|code| !code.trim().is_empty());
        let message = breakpoint.log_message.as_deref().filter(|text| !text.is_empty());
        if condition.is_none() && message.is_none() {
            return Some(breakpoint.id);
        }
        let is_now = matches!(self.mode, Mode::Running(_));
        // Code that is compiled now fits only the present content.
        if !is_now && !self.sources.build.is_of(halted.world().store.program()) {
            return None;
        }
        let frames = halted.stack();
        let mut value_of = |code: &str| evaluate(halted, frames.first(), code, &mut self.sources.build);
        let problem = match (condition.map_or(Ok(Value::Bool(true)), |code| Ok(value_of(code)?.0)), message) {
            (Ok(Value::Bool(false)), _) => return None,
            (Ok(Value::Bool(true)), None) => return Some(breakpoint.id),
            (Ok(Value::Bool(true)), Some(message)) => {
                if is_now {
                    let line = value_of(&log_string(message));
                    note(&line.map_or_else(
                        |why| format!("a log point fails: {why}"),
                        |(text, _)| text.as_str().unwrap_or("").to_owned(),
                    ));
                }
                return None;
            }
            (Ok(_), _) => "it is no bool".to_owned(),
            (Err(why), _) => why,
        };
        if is_now {
            note(&format!("a breakpoint's condition fails: {problem}"));
        }
        Some(breakpoint.id)
    }

    /// Before a statement, and at a run-time error.
    pub fn check(&mut self, halted: &mut Halted, stop: Stop) {
        let moment = self.now;
        match (stop, &self.mode) {
            (_, Mode::Stopped | Mode::Finishing | Mode::Free | Mode::Ending | Mode::InPast { before: None, .. }) => {
                return;
            }
            (Stop::Fault(fault), Mode::Running(_)) if self.stops_at_errors => {
                self.stop("exception", json!({ "description": "Run-time error", "text": fault.message() }), moment);
            }
            (Stop::Fault(_), _) => return,
            (Stop::Statement, _) => {
                let Some(statement) = halted.statement().filter(|place| !place.anchor.is_native()) else { return };
                let hit = self.hit(halted, statement);
                self.now.hits += u64::from(hit.is_some());
                match (&mut self.mode, hit) {
                    (Mode::InPast { before, found }, Some(_)) if Some(moment) < *before => *found = Some(moment),
                    (&mut Mode::Returning(wanted), Some(_)) if moment < wanted => {}
                    (Mode::Running(_) | Mode::Returning(_), Some(id)) => {
                        self.stop("breakpoint", json!({ "hitBreakpointIds": [id] }), moment);
                    }
                    (Mode::Running(goal), None) if let Some(reason) = goal.is_reached(halted) => {
                        self.stop(reason, json!({}), moment);
                    }
                    _ => {}
                }
            }
        }
        while matches!(self.mode, Mode::Stopped) {
            self.serve(halted, Duration::MAX);
        }
    }
}

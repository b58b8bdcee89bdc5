//! The adapter as the session's supervisor, with all that it does between ticks.

use std::cell::RefCell;
use std::time::Duration;

use lindwurm_driver::{Driver, SnippetKind};
use lindwurm_player::terminal::note;
use lindwurm_player::{Session, Supervisor};
use lindwurm_program::{Type, Value};
use lindwurm_runtime::debugging::{Debugger, Halted, Stop};
use serde_json::json;

use crate::adapter::{Adapter, Errand, Mode, Moment};
use crate::stepping::Goal;

/// It is not borrowed while the session runs code, as that calls back.
pub(crate) struct Shared {
    adapter: RefCell<Adapter>,
    /// The mode to go back to after a rewind that was not the adapter's own.
    interrupted: RefCell<Option<Mode>>,
}

impl Shared {
    pub fn new(adapter: Adapter) -> Self {
        Self { adapter: adapter.into(), interrupted: None.into() }
    }

    pub fn await_disconnect(&self) {
        self.adapter.borrow_mut().answer_until("disconnect");
    }

    fn replace_mode(&self, mode: Mode) -> Mode {
        std::mem::replace(&mut self.adapter.borrow_mut().mode, mode)
    }

    /// Plays the past again from one step up to another, and gives the last hit in it before a moment.
    fn replay(&self, session: &mut Session, from: u64, to: u64, before: Option<Moment>) -> Option<Moment> {
        self.replace_mode(Mode::InPast { before, found: None });
        match session.replay(from, to) {
            Ok(()) => session.wants_to_quit = false,
            Err(why) => note(&why),
        }
        if let Mode::InPast { found, .. } = self.replace_mode(Mode::Running(Goal::TickEnd("step"))) {
            found
        } else {
            None
        }
    }

    fn run(&self, session: &mut Session, errand: Errand) {
        match errand {
            Errand::StepBack(step) => _ = self.replay(session, step, step, None),
            Errand::ReverseContinue(before) => {
                let found = self.replay(session, 0, session.steps, Some(before));
                let step = found.map_or(0, |found| found.step);
                self.replay(session, step, step, None);
                if let Some(found) = found {
                    self.replace_mode(Mode::Returning(found));
                }
            }
            Errand::Run(request, code) => {
                let mode = self.replace_mode(Mode::Finishing);
                let is_expression = session.compile(&code, SnippetKind::Expression).is_ok();
                let outcome = if is_expression {
                    session.evaluate(&code)
                } else {
                    session.perform(&code).map(|()| (Value::None, Type::Unit))
                };
                self.replace_mode(mode);
                let inspection = &mut self.adapter.borrow_mut().inspection;
                request.respond(outcome.map(|(value, ty)| match ty {
                    Type::Unit => json!({ "result": "", "variablesReference": 0 }),
                    ty => inspection.result(value, ty, session.world()),
                }));
            }
        }
    }
}

impl Debugger for Shared {
    fn stop(&self, halted: &mut Halted, stop: Stop) {
        self.adapter.borrow_mut().check(halted, stop);
    }
}

impl Supervisor for Shared {
    fn follow(&self, driver: &Driver) {
        self.adapter.borrow_mut().follow(driver);
    }

    fn is_ending(&self) -> bool {
        matches!(self.adapter.borrow().mode, Mode::Ending)
    }

    fn note_step(&self, step: u64) {
        let mut adapter = self.adapter.borrow_mut();
        adapter.now = Moment { step, hits: 0 };
        if let Mode::Running(goal @ Goal::NextTickEnd) = &mut adapter.mode {
            *goal = Goal::TickEnd("step");
        }
    }

    fn note_rewinding(&self, is_rewinding: bool) {
        if is_rewinding && !matches!(self.adapter.borrow().mode, Mode::InPast { .. }) {
            self.interrupted.replace(Some(self.replace_mode(Mode::InPast { before: None, found: None })));
        } else if let Some(mode) = self.interrupted.take() {
            self.replace_mode(mode);
        }
    }

    fn allows_tick(&self, session: &mut Session, patience: Duration) -> bool {
        loop {
            let errand = self.adapter.borrow_mut().errand.take();
            if let Some(errand) = errand {
                self.run(session, errand);
            }
            let mut adapter = self.adapter.borrow_mut();
            let now = Moment { step: session.steps, hits: 0 };
            adapter.now = now;
            match adapter.mode {
                Mode::Running(Goal::TickEnd(reason)) => adapter.stop(reason, json!({}), now),
                // An edit since then has taken the hit away.
                Mode::Returning(hit) if hit.step < now.step => adapter.stop("step", json!({}), now),
                _ => {}
            }

            adapter.serve(&mut session.game.halted(), patience);
            session.wants_to_quit |= matches!(adapter.mode, Mode::Ending);
            let is_to_pause = matches!(adapter.mode, Mode::Running(Goal::TickEnd(_)));
            if adapter.errand.is_none() && !is_to_pause {
                return !matches!(adapter.mode, Mode::Stopped | Mode::Ending);
            }
        }
    }
}

//! Runs the code of the console, the inspector and Tests in the game.

use std::sync::Arc;

use lindwurm_base::native;
use lindwurm_driver::Whereabouts;
use lindwurm_driver::{Report, SnippetKind};
use lindwurm_program::code::Function;
use lindwurm_program::{Type, Value};

use super::Session;
use crate::recording::Entry;
use crate::terminal::note;

impl Session<'_> {
    /// Notes code that is about to run and may change the game.
    fn record_code(&mut self, code: &str, function: &Arc<Function>) -> Result<(), String> {
        if self.world().is_shared() && self.is_online() {
            return Err("code cannot change an online game from one machine".to_owned());
        }
        if let Some(trace) = &mut self.trace {
            let store = &self.game.world().store;
            trace.note_code(self.steps + 1, store.name(store.scene()), function);
        }
        self.note_code(function);
        self.record(Entry::Do(code.to_owned()));
        Ok(())
    }

    fn note_code(&mut self, function: &Arc<Function>) {
        let time = self.time_now();
        if let Some(history) = &mut self.history {
            history.note_code(time, function);
        }
    }

    pub(super) fn do_again(&mut self, code: &str) {
        // Code that is compiled now fits only the present content, and what did not compile in the past did nothing.
        let function = if self.is_muted() {
            self.code_of_then().ok_or_else(String::new)
        } else {
            self.compile(code, SnippetKind::Statements)
        };
        let done = function.and_then(|function| {
            self.note_code(&function);
            self.call(&function, code)
        });
        if let Some(why) = done.err().filter(|_| !self.is_muted()) {
            note(&format!("warning: `{code}` cannot be done again: {why}"));
        }
    }

    pub fn compile(&mut self, code: &str, kind: SnippetKind) -> Result<Arc<Function>, String> {
        let scene = self.game.world().store.name(self.game.world().store.scene()).unwrap_or(native!("Scene"));
        let briefly = |errors: Vec<Report>| errors.iter().map(Report::brief).collect::<Vec<_>>().join("; ");
        self.driver
            .snippet_in(&Whereabouts { file: self.code_file, ..Whereabouts::of_scene(scene) }, code, kind)
            .map_err(briefly)
    }

    /// Runs code as if it stood inside the current scene.
    pub fn run_code(&mut self, code: &str, kind: SnippetKind) -> Result<(Value, Type), String> {
        let function = self.compile(code, kind)?;
        self.call(&function, code).map(|value| (value, function.result.clone()))
    }

    pub fn call(&mut self, function: &Arc<Function>, code: &str) -> Result<Value, String> {
        let outcome = self.game.evaluate(function);
        self.deal_with_outbox();
        outcome.map_err(|failure| self.driver.report_on_build(&failure.diagnostic(), code).brief())
    }

    pub fn perform(&mut self, code: &str) -> Result<(), String> {
        let function = self.compile(code, SnippetKind::Statements)?;
        self.record_code(code, &function)?;
        self.call(&function, code).map(drop)
    }

    /// An expression that may change the game is recorded, or a rewind or a replay would go otherwise.
    pub fn evaluate(&mut self, code: &str) -> Result<(Value, Type), String> {
        let function = self.compile(code, SnippetKind::Expression)?;
        if lindwurm_driver::may_change_the_game(self.world().store.program(), &function) {
            self.record_code(code, &function)?;
        }
        Ok((self.call(&function, code)?, function.result.clone()))
    }
}

//! Chooses when a table's handlers are tried as one loop. That changes nothing but how long they take.

use lindwurm_base::Name;
use lindwurm_table_loop::{Obstacle, Round, TableLoop};
use lindwurm_vm::Cell;
use lindwurm_world::{Layout, Serial, TableId};
use rustc_hash::FxHashMap;
use web_time::Instant;

use crate::events::Pausing;
use crate::run::Run;

/// A loop that has met an obstacle is left alone for twice as long each time, up to so many rounds.
const LONGEST_REST: u32 = 64;
/// Looking at so many tables takes about as long as the loop saves for one object.
const TABLES_FOR_A_ROW: usize = 4;

/// Which tables' handlers are tried as one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Looping {
    Never,
    WhereItPays,
    /// For tests.
    Always,
}

struct Attempts {
    table_loop: TableLoop,
    obstacle: Option<Obstacle>,
    rest: u32,
    rest_left: u32,
}

/// By table and event. They are dropped with every change of the program.
#[derive(Default)]
pub(crate) struct TableLoops(FxHashMap<(TableId, Name), Attempts>);

impl Run<'_> {
    /// Says whether it has run an event's handlers for all the objects of a table.
    pub fn run_as_one_loop(
        &mut self,
        table: TableId,
        event: Name,
        fields: Cell,
        pausing: Pausing,
        born_before: Serial,
    ) -> bool {
        let (began, layout) =
            (self.world.timing.is_some().then(Instant::now), self.world.store.table(table).layout().clone());
        let heeds_pauses = pausing == Pausing::Heeded;
        let round = Round {
            fields: fields.words,
            born_before,
            heeds_pauses,
            tick: self.world.state.tick,
            budget: self.machine.budget,
        };
        let outcome = self.try_loop(table, &layout, event, round);
        if let Some((timing, began)) = self.world.timing.as_mut().zip(began) {
            for (number, handler) in layout.handlers.iter().filter(|handler| handler.event == event).enumerate() {
                timing.note_loop(handler.function.name, outcome);
                if number == 0 && outcome.is_ok() {
                    timing.add_call(handler.function.name, began.elapsed());
                }
            }
        }
        outcome.is_ok()
    }

    fn try_loop(&mut self, table: TableId, layout: &Layout, event: Name, round: Round) -> Result<(), Obstacle> {
        const FEWEST_ROWS: usize = 128;
        let (looping, rows) = (self.world.environment.looping, self.world.store.table(table).ids().len());
        if looping == Looping::Never || self.machine.is_supervised() || self.machine.is_busy() {
            return Err(Obstacle::Supervised);
        } else if looping == Looping::WhereItPays && rows < FEWEST_ROWS {
            return Err(Obstacle::FewObjects);
        } else if layout
            .handlers
            .iter()
            .any(|handler| handler.event == event && self.is_switched_off(&handler.function))
        {
            return Err(Obstacle::Fails);
        }
        let store = &mut self.world.store;
        let attempts = self.world.caches.table_loops.0.entry((table, event)).or_insert_with(|| Attempts {
            table_loop: TableLoop::new(store, table, event, round.fields.len()),
            obstacle: None,
            rest: 0,
            rest_left: 0,
        });
        if looping == Looping::WhereItPays {
            if attempts.table_loop.reads_other_tables() && rows * TABLES_FOR_A_ROW < store.table_count() {
                return Err(Obstacle::FewObjects);
            } else if let Some((obstacle, left)) = attempts.obstacle.zip(attempts.rest_left.checked_sub(1)) {
                attempts.rest_left = left;
                return Err(obstacle);
            }
        }
        let outcome = attempts.table_loop.run(store, round);
        attempts.obstacle = outcome.err();
        attempts.rest_left = attempts.rest;
        attempts.rest = if outcome.is_ok() { 0 } else { (2 * attempts.rest).clamp(1, LONGEST_REST) };
        self.machine.spend(outcome?);
        Ok(())
    }
}

//! What a game is told of its save slots. It comes from the host, and so is recorded as input is.

use lindwurm_base::native;
use lindwurm_program::Value;
use lindwurm_vm::{Cell, Ref};
use serde::{Deserialize, Serialize};

use crate::bindings::Errors;
use crate::events::Pausing;
use crate::{Game, World};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SlotNews {
    /// All that there are, the newest first.
    Listed(Vec<String>),
    Restored(String),
    SaveFailed(String),
    RestoreFailed(String),
}

impl World {
    fn saves_column(&self) -> Option<usize> {
        self.layout(self.game).column(native!("saves"))
    }

    /// As the game was last told.
    pub fn slots(&self) -> Vec<String> {
        let listed = self.saves_column().map_or(Value::None, |column| self.read(self.game, column));
        listed.items().iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    pub(super) fn set_slots(&mut self, slots: &[String]) {
        if let Some(column) = self.saves_column() {
            let listed = Value::List(slots.iter().map(|slot| Value::String(slot.as_str().into())).collect());
            self.write(self.game, column, listed, &mut Default::default());
        }
    }
}

impl Game {
    /// Takes effect at once, between two ticks.
    pub fn tell(&mut self, news: &SlotNews) {
        self.run(|run| {
            let (event, slot) = match news {
                SlotNews::Listed(slots) => {
                    run.world.set_slots(slots);
                    return run.evaluate_bindings(Errors::Report);
                }
                SlotNews::Restored(slot) => (native!("restored"), slot),
                SlotNews::SaveFailed(slot) => (native!("save_failed"), slot),
                SlotNews::RestoreFailed(slot) => (native!("restore_failed"), slot),
            };
            let fields = Cell { words: &[], refs: &[Ref::from_text(slot.as_str())] };
            run.broadcast(event, fields, Pausing::Ignored, run.world.next_serial);
            run.evaluate_bindings(Errors::Report);
        });
    }
}

//! What a game is told of its save slots. It comes from the host, and so is recorded as input is.

use lindwurm_base::native;
use lindwurm_program::Value;
use lindwurm_vm::{Cell, Ref};
use lindwurm_world::Store;
use serde::{Deserialize, Serialize};

use crate::Game;
use crate::bindings::Errors;
use crate::events::Pausing;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SlotNews {
    /// All that there are, the newest first.
    Listed(Vec<String>),
    Restored(String),
    SaveFailed(String),
    RestoreFailed(String),
}

fn saves_column(store: &Store) -> Option<usize> {
    store.layout(store.game()).column(native!("saves"))
}

pub(super) fn listed(store: &Store) -> Vec<String> {
    let listed = saves_column(store).map_or(Value::None, |column| store.read(store.game(), column));
    listed.items().iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

pub(super) fn set_listed(store: &mut Store, slots: &[String]) {
    if let Some(column) = saves_column(store) {
        store.write(
            store.game(),
            column,
            Value::List(slots.iter().map(|slot| Value::String(slot.as_str().into())).collect()),
        );
    }
}

impl Game {
    /// Takes effect at once, between two ticks.
    pub fn tell(&mut self, news: &SlotNews) {
        self.run(|run| {
            let (event, slot) = match news {
                SlotNews::Listed(slots) => {
                    set_listed(&mut run.world.store, slots);
                    run.evaluate_bindings(Errors::Report);
                    return;
                }
                SlotNews::Restored(slot) => (native!("restored"), slot),
                SlotNews::SaveFailed(slot) => (native!("save_failed"), slot),
                SlotNews::RestoreFailed(slot) => (native!("restore_failed"), slot),
            };
            let fields = Cell { words: &[], refs: &[Ref::from_text(slot.as_str())] };
            run.broadcast(event, fields, Pausing::Ignored);
            run.evaluate_bindings(Errors::Report);
        });
    }
}

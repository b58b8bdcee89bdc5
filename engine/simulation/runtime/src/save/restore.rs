//! Going on from a save.

use super::display::{self, display_settings};
use lindwurm_base::with_deep_stack;

use lindwurm_world::{Binder, Change, Store, Subject, Topic, Watch};

use super::{SaveError, homecoming, settings, snapshot};
use crate::bindings::Errors;
use crate::reload::Occasion;
use crate::run::Run;
use crate::{Game, World};

/// Lists the Game once a language has been chosen, even if that is the default.
pub(crate) fn watch_language(binder: &mut Binder) -> Topic {
    binder.topic(None, &[Watch(Change::Write("Game", &["language"]), Subject::Itself)])
}

/// Gives a restored world what is the player's and not the save's. Says whether that changed anything.
fn take_the_players_own(world: &mut World, present: &World, persisted: crate::Persisted) -> bool {
    let has_chosen_a_language =
        present.store.has_changes(present.environment.language) || is_shared_and_under_way(present);
    let all_of = |store: &Store| (settings::values(store), display_settings(store, has_chosen_a_language));
    let before = all_of(&world.store);
    settings::take_persisted(world, persisted);
    let store = &mut world.store;
    store.forget_changes(world.environment.language);
    display::write(store, display_settings(&present.store, has_chosen_a_language));
    before != all_of(store)
}

/// At tick 0 a save is the whole state, for a machine that joins. Later it is a slot, which one machine may have written.
fn is_shared_and_under_way(world: &World) -> bool {
    world.is_shared() && world.tick() > 0
}

impl Game {
    /// Goes on from a save, and gives what of it could not be kept.
    ///
    /// # Errors
    /// If it cannot be read. Nothing changes then.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<Vec<String>, SaveError> {
        let _span = tracing::info_span!("restore").entered();
        let (saved, is_same_content) = with_deep_stack(|| snapshot::read(bytes, &self.world))?;
        let unpersisted = settings::unpersisted_fields(&saved.store);
        let present = self.replace_world(saved);
        let first_new = self.world.store.next_serial();
        let occasion = if is_same_content { Occasion::Resume } else { Occasion::Restore };
        // The saved world has no `script_budget` of the present content yet, and nothing here runs code.
        let mut run = Run { world: &mut self.world, machine: &mut self.machine };
        let mut outcome = with_deep_stack(|| run.take_in(present.store.program(), occasion));
        let world = &mut self.world;
        if occasion == Occasion::Restore {
            with_deep_stack(|| homecoming::bring_back(world, &mut outcome, first_new));
        }
        world.features.physics.restore_shapes(&mut world.store);

        let mut persisted = present.persisted();
        settings::adopt_newly_persisted(&world.store, &unpersisted, &mut persisted, &mut outcome.lost);
        let settings_differ = take_the_players_own(world, &present, persisted);
        if is_shared_and_under_way(&present) {
            world.state.input = present.state.input;
        }
        world.outbox = present.outbox;
        world.state.requests = present.state.requests;
        world.state.reported = present.state.reported;
        (world.state.seats, world.state.is_shared, world.state.connection) =
            (present.state.seats, present.state.is_shared, present.state.connection);
        let lost = std::mem::take(&mut outcome.lost).into_vec();
        if occasion == Occasion::Restore {
            self.run(|run| run.settle(outcome));
        } else if settings_differ {
            self.run(|run| run.evaluate_bindings(Errors::Report));
        }
        Ok(lost)
    }
}

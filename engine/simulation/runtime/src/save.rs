//! Saves, persisted fields, and the hash of a state.
//!
//! A save holds every object by names, together with the content as it was authored then, without its code. Restoring
//! builds that world and takes the present content into it, as an edit is taken in, except that play wins
//! where both have changed a value.

mod display;
mod envelope;
mod homecoming;
mod persisted;
mod preferences;
mod restore;
mod set_aside;
mod settings;
mod slots;
mod snapshot;

use std::hash::{Hash, Hasher};

use lindwurm_base::StableHasher;
use lindwurm_base::native;
use lindwurm_program::{ItemKind, Program};
use lindwurm_vm::{Digester, ObjectId};
use lindwurm_world::Serial;

pub use self::envelope::{Format, SaveError, unpacks_within};
pub use self::persisted::Persisted;
pub use self::preferences::Preference;
pub(crate) use self::restore::watch_language;
pub(crate) use self::set_aside::{Origin, SetAside};
pub(crate) use self::settings::{reset_controls, settings_before_edit, take_persisted, take_settings_after_edit};
pub use self::slots::SlotNews;
pub use self::snapshot::{Capture, saved_content};
use crate::World;

/// How stored values name an object.
fn number_of(id: ObjectId) -> u64 {
    Serial::of(id).0
}

impl World {
    /// # Errors
    /// If it is too large for a save.
    pub fn to_save(&self) -> Result<Vec<u8>, SaveError> {
        self.capture().into_save()
    }

    pub fn capture(&self) -> Capture {
        Capture::of(self)
    }

    /// The stored settings, with what play has changed since they were taken in.
    pub fn persisted(&self) -> Persisted {
        settings::persisted(self)
    }

    /// The slots that hold a save, as the game was last told.
    pub fn slots(&self) -> Vec<String> {
        slots::listed(&self.store)
    }

    /// Equal for equal states, on every machine.
    pub fn hash(&self) -> u64 {
        let (store, state, mut hasher) = (&self.store, &self.state, StableHasher::default());
        (state.tick, store.next_serial(), Serial::of(store.scene()), state.prepared_scene.map(Serial::of))
            .hash(&mut hasher);
        for scene in self.suspended_scenes() {
            Serial::of(scene).hash(&mut hasher);
        }
        for pair in self.features.physics.all_touching().into_iter().flatten() {
            pair.hash(&mut hasher);
        }
        hasher.write(&postcard::to_stdvec(&(&state.random, &state.input)).unwrap_or_default());
        let mut digester = Digester::new(store, number_of);
        for id in store.ids() {
            let layout = store.layout(id);
            (
                Serial::of(id),
                layout.class.named.as_str(),
                store.life(id).unwrap_or_default(),
                Serial::of(store.parent(id)),
            )
                .hash(&mut hasher);
            // Which slots and mods there are is the machine's affair, and a save could not hold that of its own.
            let unhashed = [native!("saves"), native!("installed_mods")]
                .map(|key| Some(key).filter(|_| id == store.game()).and_then(|key| layout.column(key)));
            for (index, column) in
                layout.columns.iter().enumerate().filter(|&(index, _)| !unhashed.contains(&Some(index)))
            {
                digester.feed(&mut hasher, store.cell(id, index), &column.field.ty);
            }
        }
        state.tasks.digest(&mut hasher, &mut digester, state.tick);
        hasher.finish()
    }
}

/// Differs if anything that a game does or has differs, wherever it stands in its files. Code counts by its
/// source, so a change of the compiler leaves it alone.
pub fn content_hash(program: &Program) -> u64 {
    let mut hasher = StableHasher::default();
    for item in program.items().into_iter().filter(|item| !matches!(item.kind, ItemKind::Test(_))) {
        hasher.write(&postcard::to_stdvec(&(item.name, item.object(), &item.classes)).unwrap_or_default());
        if let ItemKind::Const(_, value) = &item.kind {
            hasher.write(&postcard::to_stdvec(value).unwrap_or_default());
        }
        for function in item.functions() {
            (function.name.as_str(), function.fingerprint).hash(&mut hasher);
        }
    }
    hasher.finish()
}

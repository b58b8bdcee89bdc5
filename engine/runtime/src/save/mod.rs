//! Saves, persisted fields, and the hash of a state.
//!
//! A save holds every object by names, together with the content as it was authored then, without its code. Restoring
//! builds that world and takes the present content into it, as an edit is taken in, except that play wins
//! where both have changed a value.

mod envelope;
mod persisted;
mod restore;
mod set_aside;
mod settings;
mod slots;
mod snapshot;

use std::hash::{Hash, Hasher};

use lindwurm_base::native;
use lindwurm_program::{ItemKind, Program};
use lindwurm_vm::{Digester, ObjectId};
use xxhash_rust::xxh3::Xxh3Default;

pub use self::envelope::{Format, SaveError};
pub use self::persisted::Persisted;
pub(crate) use self::set_aside::{Origin, SetAside};
pub use self::slots::SlotNews;
pub use self::snapshot::{Capture, saved_content};
use crate::World;
use crate::world::serial;

impl World {
    /// All objects that are not dead, in order of creation.
    fn ids(&self) -> Vec<ObjectId> {
        let mut ids: Vec<_> = self.table_of.values().flat_map(|&table| self.tables[table].objects()).collect();
        ids.sort_unstable_by_key(|id| id.0);
        ids
    }

    /// Equal for equal states, in every run of one build on one platform.
    pub fn hash(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        (self.tick, self.next_serial, serial(self.scene), self.prepared.map(serial)).hash(&mut hasher);
        self.physics.iter().flat_map(|physics| physics.digest()).for_each(|pair| pair.hash(&mut hasher));
        hasher.write(&postcard::to_stdvec(&(&self.random, &self.input)).unwrap_or_default());
        let mut digester = Digester::new(self, serial);
        for id in self.ids() {
            let (object, layout) = (self.object(id), self.layout(id));
            (serial(id), layout.class.named.as_str(), object.life, serial(object.parent)).hash(&mut hasher);
            // Which slots there are is the machine's affair, and a save could not hold that of its own.
            let slots = (id == self.game).then(|| layout.column(native!("saves"))).flatten();
            for (number, column) in layout.columns.iter().enumerate().filter(|&(number, _)| Some(number) != slots) {
                digester.feed(&mut hasher, self.cell(id, number), &column.field.ty);
            }
        }
        hasher.finish()
    }

    /// Differs if anything that a game does or has differs, wherever it stands in its files.
    pub fn content_hash(program: &Program) -> u64 {
        let mut hasher = Xxh3Default::new();
        for item in program.items().into_iter().filter(|item| !matches!(item.kind, ItemKind::Test(_))) {
            hasher.write(&postcard::to_stdvec(&(item.name, item.object(), &item.classes)).unwrap_or_default());
            for function in item.functions() {
                (function.name.as_str(), function.fingerprint, function.listing()).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

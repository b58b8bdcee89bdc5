//! What an inspector asks of the world.

use lindwurm_base::{Name, native};
use lindwurm_program::{Type, Value};
use lindwurm_vm::ObjectId;

use crate::World;

impl World {
    /// The object must not be dead.
    pub fn class_key(&self, id: ObjectId) -> Name {
        self.layout(id).class.key
    }

    pub fn field_by_key(&self, id: ObjectId, key: Name) -> Option<(&Type, Value)> {
        let column = self.layout(id).column(key)?;
        Some((&self.layout(id).columns[column].field.ty, self.read(id, column)))
    }

    pub fn is_field_bound(&self, id: ObjectId, key: Name) -> bool {
        self.layout(id).column(key).is_some_and(|column| self.is_bound(id, column))
    }

    /// The live ones that the project declares, by name.
    pub fn top_level_objects(&self) -> Vec<ObjectId> {
        let is_declared =
            |name: Name| !name.is_native() && self.program.item(name).is_some_and(|item| item.anchor.file().is_some());
        let mut all: Vec<_> =
            self.globals.iter().filter(|&(&name, &id)| is_declared(name) && self.is_live(id)).collect();
        all.sort_unstable_by_key(|(name, _)| name.as_str());
        all.into_iter().map(|(_, &id)| id).collect()
    }

    /// The top-level object or spawned class whose markup holds an object, and the slots that lead down to it.
    pub fn address_of(&self, id: ObjectId) -> Option<(Name, Vec<usize>)> {
        let object = self.find_ties(id)?;
        let Some(encloser) = self.find_ties(object.encloser) else {
            return Some((
                object.name.filter(|&name| self.global(name) == Some(id)).unwrap_or(self.class_key(id)),
                Vec::new(),
            ));
        };
        let slot = encloser.parts.iter().position(|&part| part == id).or_else(|| {
            let parts = self.blueprint_of(&self.program, object.encloser)?.parts();
            let is_pattern = |class| self.program.is_a(class, native!("RepeaterItem"));
            parts.iter().rposition(|slot| slot.blueprint.as_ref().is_some_and(|part| is_pattern(part.class.key)))
        })?;
        let (root, mut slots) = self.address_of(object.encloser)?;
        slots.push(slot);
        Some((root, slots))
    }
}

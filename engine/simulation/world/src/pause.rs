//! Which objects are paused. The nearest entity above that says `paused` or `runs_paused` decides, and else the scene.

use lindwurm_base::native;
use lindwurm_program::Value;
use lindwurm_vm::{ObjectId, Word};

use crate::{Layout, Role, Store};

#[derive(Clone, Default)]
pub(crate) struct Pauses {
    /// Some entity's own `paused` may be set. Until then, only the scene's counts.
    reach_entities: bool,
    generation: u32,
}

impl Pauses {
    pub fn note_change(&mut self) {
        self.generation = self.generation.wrapping_add(1);
    }

    pub fn note_layout(&mut self, layout: &Layout) {
        let paused = layout.column(native!("paused")).filter(|_| layout.role == Role::Entity);
        self.reach_entities |= paused.is_some_and(|column| layout.columns[column].authored == Value::Bool(true));
    }
}

impl Store {
    pub(crate) fn note_pause(&mut self, id: ObjectId) {
        self.pauses.note_change();
        self.pauses.reach_entities |= self.layout(id).role == Role::Entity;
    }

    /// After values have been written unwatched. A save's tables may have the column elsewhere than the schema.
    pub(crate) fn find_paused_entities(&mut self) {
        for table in self.tables.iter().filter(|table| table.layout.role == Role::Entity) {
            if let Some(column) = table.layout.column(native!("paused")) {
                self.pauses.reach_entities |= (0..table.ids.len()).any(|row| bool::read(table.cell(row, column)));
            }
        }
    }

    /// Changes whenever anything may have been paused or resumed, woken or made dormant.
    #[inline]
    pub fn pause_generation(&self) -> u32 {
        self.pauses.generation
    }

    /// If not, no object is paused.
    #[inline]
    pub fn may_be_paused(&self) -> bool {
        self.pauses.reach_entities || self.is_scene_paused()
    }

    #[inline]
    pub fn is_scene_paused(&self) -> bool {
        self.get(self.scene, self.rules.scene.paused)
    }

    #[inline]
    pub fn is_paused(&self, id: ObjectId) -> bool {
        self.may_be_paused() && self.is_below_a_pause(id)
    }

    fn is_below_a_pause(&self, id: ObjectId) -> bool {
        let entity = match self.layout(id).role {
            Role::Entity => id,
            Role::Component => self.parent(id),
            Role::Scene => return self.get(id, self.rules.scene.paused) && !self.get(id, self.rules.scene.runs_paused),
            Role::Game | Role::View | Role::Other => return false,
        };
        for above in self.entity_chain(entity) {
            if self.get(above, self.entity.runs_paused) {
                return false;
            }
            if self.get(above, self.entity.paused) {
                return true;
            }
        }
        self.is_scene_paused()
    }
}

//! Crouching, and the room to stand up again.

use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::contact;

use crate::description::{Stance, is_one_way};
use crate::simulation::rapier_pose;
use crate::{Filter, Physics};

impl Physics {
    /// Whether a Character at its full height would be clear of all that stops it. The filter must leave its entity out.
    pub fn has_room_to_stand(&mut self, store: &mut Store, character: ObjectId, filter: &Filter) -> bool {
        /// In metres. A floor or a wall that it only touches is not in the way.
        const GRAZE: f32 = 0.004;
        let entity = store.parent(character);
        let standing = self.context.describe_in(store, entity, Stance::Standing);
        let mut colliders = standing.colliders(store, &self.context, entity, rapier_pose(store.pose(entity)));
        let Some(own) = colliders.find(|own| !own.is_sensor()) else { return true };
        drop(colliders);
        let (around, mut has_room) = (own.compute_aabb(), true);
        self.search(
            store,
            filter,
            |bounds| bounds.intersects(&around),
            |_, other| {
                if !is_one_way(other) && own.collision_groups().test(other.collision_groups()) {
                    let met = contact(own.position(), own.shape(), other.position(), other.shape(), 0.0).ok().flatten();
                    // What is in its feet would be so in any stance.
                    has_room &= met.is_none_or(|met| met.dist > -GRAZE || met.normal1.y < -0.7);
                }
            },
        );
        has_room
    }

    /// Has each character crouch or rise as it wishes, if it can.
    pub(crate) fn change_stances(&mut self, store: &mut Store) {
        let columns = self.context.character;
        let differs =
            |&id: &ObjectId| store.get(id, columns.crouch) != store.get(id, columns.crouched) && !store.is_paused(id);
        for id in store.each(native!("Character")).filter(differs).collect::<Vec<_>>() {
            let (wish, filter) =
                (store.get(id, columns.crouch), Filter::new(store, store.parent(id), std::iter::empty(), false));
            if wish || self.has_room_to_stand(store, id, &filter) {
                store.set(id, columns.crouched, wish);
            }
        }
    }
}

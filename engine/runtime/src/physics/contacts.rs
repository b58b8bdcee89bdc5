//! `touch` and `untouch`. They come from comparing what touches now with what touched before, entity by entity, so a
//! body that is rebuilt, or that has several colliders, still gives one of each.

use std::collections::BTreeMap;

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_vm::{Cell, CellMut, ObjectId, Word};
use rapier3d::prelude::ColliderHandle;

use super::Physics;
use crate::game::Run;
use crate::world::serial;

/// Where two entities meet, and the normal from the older towards the newer.
type Meeting = (Vec3, Vec3);

impl Physics {
    fn meetings(&self) -> BTreeMap<(u64, u64), Meeting> {
        let (rapier, mut meetings) = (&self.rapier, BTreeMap::new());
        let mut add = |a: ColliderHandle, b: ColliderHandle, (point, normal): Meeting| {
            let owner = |collider| Some(rapier.bodies.get(rapier.colliders.get(collider)?.parent()?)?.user_data as u64);
            if let Some((a, b)) = owner(a).zip(owner(b)).filter(|(a, b)| a != b) {
                meetings.entry((a.min(b), a.max(b))).or_insert((point, if a < b { normal } else { -normal }));
            }
        };
        for pair in rapier.narrow_phase.contact_pairs().filter(|pair| pair.has_any_active_contact()) {
            if let Some((manifold, contact)) = pair.find_deepest_contact() {
                let on_first = manifold.subshape_pos1().map_or(contact.local_p1, |part| part * contact.local_p1);
                add(
                    pair.collider1,
                    pair.collider2,
                    (rapier.colliders[pair.collider1].position() * on_first, manifold.data.normal),
                );
            }
        }
        for (a, b, _) in rapier.narrow_phase.intersection_pairs().filter(|(.., intersects)| *intersects) {
            // An overlap has no point of contact; that of the one shape which is nearest to the other's centre serves.
            let (first, second) = (&rapier.colliders[a], &rapier.colliders[b]);
            let point = first.shape().project_point(first.position(), second.translation(), true).point;
            add(a, b, (point, (second.translation() - first.translation()).normalize_or(Vec3::Y)));
        }
        meetings
    }

    fn entities(&self, (a, b): (u64, u64)) -> Option<(ObjectId, ObjectId)> {
        Some((self.links.get(&a)?.entity, self.links.get(&b)?.entity))
    }
}

impl Run<'_> {
    pub(super) fn announce_contacts(&mut self) {
        let (meetings, before) = (self.world.physics.meetings(), self.world.physics.touching.clone());
        let dying: BTreeMap<_, _> = self.world.dying.iter().map(|&id| (serial(id), id)).collect();
        let by_serial = |run: &Self, key: u64| {
            let known = run.world.physics.links.get(&key).map(|link| link.entity).or(dying.get(&key).copied());
            known.or_else(|| run.world.objects.iter().map(|object| object.id).find(|&id| serial(id) == key))
        };
        for &pair in before.iter().filter(|pair| !meetings.contains_key(pair)) {
            // An entity that is dying, or has lost its collider, has no link to be found by.
            let entities = by_serial(self, pair.0).zip(by_serial(self, pair.1));
            self.world.physics.touching.remove(&pair);
            entities.into_iter().for_each(|(a, b)| self.untouch(a, b));
        }
        for (pair, (point, normal)) in meetings.into_iter().filter(|(pair, _)| !before.contains(pair)) {
            let Some((a, b)) =
                self.world.physics.entities(pair).filter(|&(a, b)| self.world.is_live(a) && self.world.is_live(b))
            else {
                continue;
            };
            self.world.physics.touching.insert(pair);
            // Both hear of it, even if the first despawns itself on hearing.
            for (id, other, normal) in [(a, b, -normal), (b, a, normal)] {
                let mut words = [other.0, 0, 0, 0, 0];
                point.write(CellMut { words: &mut words[1..], refs: &mut [] });
                normal.write(CellMut { words: &mut words[3..], refs: &mut [] });
                self.send_with_components(id, native!("touch"), Cell::words(&words));
            }
        }
    }

    fn untouch(&mut self, a: ObjectId, b: ObjectId) {
        self.send_with_components(a, native!("untouch"), Cell::words(&[b.0]));
        self.send_with_components(b, native!("untouch"), Cell::words(&[a.0]));
    }

    /// Ends contacts while both sides can still be read. That may despawn more.
    pub fn end_contacts_of_dying(&mut self) {
        loop {
            let (physics, world) = (&self.world.physics, &*self.world);
            let ends = |&pair: &(u64, u64)| {
                Some((pair, physics.entities(pair).filter(|&(a, b)| !world.is_live(a) || !world.is_live(b))?))
            };
            let ended: Vec<_> = physics.touching.iter().filter_map(ends).collect();
            if ended.is_empty() {
                return;
            }
            for (pair, (a, b)) in ended {
                self.world.physics.touching.remove(&pair);
                self.untouch(a, b);
            }
        }
    }
}

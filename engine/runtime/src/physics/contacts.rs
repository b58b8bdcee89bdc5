//! `touch` and `untouch`. Rapier says which pairs of entities may have changed, and each is then compared with how it
//! was. So a body that is rebuilt, or that has several colliders, still gives one of each.

use std::sync::Mutex;

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_vm::{Cell, CellMut, ObjectId, Word};
use rapier3d::prelude::{
    ColliderHandle, ColliderSet, CollisionEvent, ContactModificationContext, ContactPair, EventHandler, PhysicsHooks,
    RigidBodySet, SoftBodySet, SoftBodyTearEvent,
};

use super::Physics;
use super::shapes::is_one_way;
use crate::World;
use crate::game::Run;
use crate::world::serial;

/// Where two entities meet, and the normal from the first towards the second.
pub(super) type Meeting = (Vec3, Vec3);

struct Suspects(Mutex<Vec<(u64, u64)>>);

impl EventHandler for Suspects {
    fn handle_collision_event(
        &self,
        _: &RigidBodySet,
        all: &ColliderSet,
        event: CollisionEvent,
        _: Option<&ContactPair>,
    ) {
        if let (Some(a), Some(b), Ok(mut pairs)) =
            (all.get(event.collider1()), all.get(event.collider2()), self.0.lock())
        {
            pairs.push((a.user_data as u64, b.user_data as u64));
        }
    }

    fn handle_contact_force_event(&self, _: f32, _: &RigidBodySet, _: &ColliderSet, _: &ContactPair, _: f32) {}

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}

struct OneWay;

impl PhysicsHooks for OneWay {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        const LEEWAY: f32 = 0.6;
        let first = &context.colliders[context.collider1];
        let towards_second = if is_one_way(first) { Vec3::Y } else { Vec3::NEG_Y };
        context.update_as_oneway_platform(first.rotation().inverse() * towards_second, LEEWAY);
    }
}

impl Physics {
    pub(super) fn step(&mut self) {
        let suspects = Suspects(Mutex::new(std::mem::take(&mut self.scratch.suspects)));
        self.rapier.step_with_events(&OneWay, &suspects);
        self.scratch.suspects = suspects.0.into_inner().unwrap_or_default();
    }

    fn colliders_meet(&self, a: ColliderHandle, b: ColliderHandle) -> Option<Meeting> {
        let (narrow, colliders) = (&self.rapier.narrow_phase, &self.rapier.colliders);
        if narrow.intersection_pair(a, b) == Some(true) {
            // An overlap has no point of contact; that of the one shape which is nearest to the other's centre serves.
            let (first, second) = (colliders.get(a)?, colliders.get(b)?);
            let point = first.shape().project_point(first.position(), second.translation(), true).point;
            return Some((point, (second.translation() - first.translation()).normalize_or(Vec3::Y)));
        }
        let pair = narrow.contact_pair(a, b).filter(|pair| pair.has_any_active_contact())?;
        let (manifold, contact) = pair.find_deepest_contact()?;
        let on_first = manifold.subshape_pos1().map_or(contact.local_p1, |part| part * contact.local_p1);
        let normal = if pair.collider1 == a { manifold.data.normal } else { -manifold.data.normal };
        Some((colliders.get(pair.collider1)?.position() * on_first, normal))
    }

    fn meeting(&self, (a, b): (u64, u64)) -> Option<Meeting> {
        let (first, second) = (self.links.get(&a)?, self.links.get(&b)?);
        let solids = first.colliders.iter().flat_map(|&a| second.colliders.iter().map(move |&b| (a, b)));
        // A character keeps a gap to what it walks on, and to what it jumps through it is no contact at all.
        let walks = first.walker.is_walking || second.walker.is_walking;
        let counts = |&(a, b): &(ColliderHandle, ColliderHandle)| {
            !walks || [a, b].iter().any(|&one| self.rapier.colliders.get(one).is_some_and(|one| one.is_sensor()))
        };
        let brushing = || first.walker.brushes(b).or(second.walker.brushes(a).map(|(point, normal)| (point, -normal)));
        brushing().or_else(|| solids.filter(counts).find_map(|(a, b)| self.colliders_meet(a, b)))
    }

    fn entity(&self, key: u64) -> Option<ObjectId> {
        let departed = || self.scratch.departed.iter().copied().find(|&id| serial(id) == key);
        self.links.get(&key).map(|link| link.entity).or_else(departed)
    }

    fn part(&mut self, (a, b): (u64, u64)) -> bool {
        self.touching.remove(&(b, a));
        self.touching.remove(&(a, b))
    }
}

impl World {
    pub(super) fn touching(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.physics.iter().flat_map(move |physics| {
            let pairs = physics.touching.range((serial(id), 0)..=(serial(id), u64::MAX));
            pairs.filter_map(|&(_, other)| physics.entity(other))
        })
    }
}

impl Run<'_> {
    pub(super) fn announce_contacts(&mut self) {
        let mut suspects = self.world.with_physics(|_, physics| std::mem::take(&mut physics.scratch.suspects));
        suspects.iter_mut().for_each(|(a, b)| (*a, *b) = (*a.min(b), *a.max(b)));
        suspects.sort_unstable();
        suspects.dedup();
        // All that has ended is told before anything that begins.
        suspects.retain(|&pair| {
            let Some(physics) = &mut self.world.physics else { return false };
            if !physics.touching.contains(&pair) {
                return pair.0 != pair.1;
            }
            if physics.meeting(pair).is_none() && physics.part(pair) {
                physics.entity(pair.0).zip(physics.entity(pair.1)).into_iter().for_each(|(a, b)| self.untouch(a, b));
            }
            false
        });
        suspects.drain(..).for_each(|pair| _ = self.touch(pair));
        self.world.with_physics(|_, physics| physics.scratch.suspects = suspects);
    }

    fn touch(&mut self, pair: (u64, u64)) -> Option<()> {
        let physics = self.world.physics.as_ref()?;
        let ((point, normal), a, b) = (physics.meeting(pair)?, physics.entity(pair.0)?, physics.entity(pair.1)?);
        (self.world.is_live(a) && self.world.is_live(b)).then_some(())?;
        self.world.physics.as_mut()?.touching.extend([pair, (pair.1, pair.0)]);
        // Both hear of it, even if the first despawns itself on hearing.
        for (id, other, normal) in [(a, b, -normal), (b, a, normal)] {
            let mut words = [other.0, 0, 0, 0, 0];
            point.write(CellMut { words: &mut words[1..], refs: &mut [] });
            normal.write(CellMut { words: &mut words[3..], refs: &mut [] });
            self.send_with_components(id, native!("touch"), Cell::words(&words));
        }
        Some(())
    }

    fn untouch(&mut self, a: ObjectId, b: ObjectId) {
        self.send_with_components(a, native!("untouch"), Cell::words(&[b.0]));
        self.send_with_components(b, native!("untouch"), Cell::words(&[a.0]));
    }

    /// Ends contacts while both sides can still be read. That may despawn more.
    pub fn end_contacts_of_dying(&mut self) {
        let mut next = 0;
        while let Some(&id) = self.world.dying.get(next) {
            next += 1;
            loop {
                let Some(other) = self.world.touching(id).next() else { break };
                self.world.with_physics(|_, physics| physics.part((serial(id), serial(other))));
                self.untouch(id.min(other), id.max(other));
            }
        }
    }
}

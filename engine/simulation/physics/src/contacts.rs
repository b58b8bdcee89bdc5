//! `touch` and `untouch`. Rapier says which pairs of entities may have changed, and each is then compared with how it
//! was. So a body that is rebuilt, or that has several colliders, still gives one of each.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use glam::Vec3;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Serial, Store};
use rapier3d::prelude::{
    ColliderHandle, ColliderSet, CollisionEvent, ContactPair, EventHandler, RigidBodySet, SoftBodySet,
    SoftBodyTearEvent,
};
use serde::{Deserialize, Serialize};

use crate::Physics;
use crate::hooks::Hooks;
use crate::simulation::{Simulation, serial_in};

/// Two entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pair(pub(crate) Serial, pub(crate) Serial);

impl Pair {
    /// The pairs whose first is this one.
    pub(crate) fn all_of(entity: Serial) -> RangeInclusive<Self> {
        Self(entity, Serial::NONE)..=Self(entity, Serial::MAX)
    }

    fn reversed(self) -> Self {
        Self(self.1, self.0)
    }
}

/// Where two entities meet, and the normal from the first towards the second.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Meeting {
    pub point: Vec3,
    pub normal: Vec3,
}

/// A contact that begins. The normal goes from the first, which is the older, towards the second.
pub struct Contact {
    pub first: ObjectId,
    pub second: ObjectId,
    pub point: Vec3,
    pub normal: Vec3,
}

/// What has become of a pair in a step.
#[derive(Debug, PartialEq)]
pub enum PairState {
    /// They did not touch before, and [may now](Physics::begin_contact).
    Apart,
    /// They touched, and do no more.
    Parted(ObjectId, ObjectId),
    Unchanged,
}

struct ChangedPairs(Mutex<Vec<Pair>>);

impl EventHandler for ChangedPairs {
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
            pairs.push(Pair(serial_in(a.user_data), serial_in(b.user_data)));
        }
    }

    fn handle_contact_force_event(&self, _: f32, _: &RigidBodySet, _: &ColliderSet, _: &ContactPair, _: f32) {}

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}

impl Simulation {
    pub fn solve(&mut self) {
        let changed = ChangedPairs(Mutex::new(std::mem::take(&mut self.scratch.changed_pairs)));
        self.rapier.step_with_events(&Hooks { scenery: &self.scenery, parts: Default::default() }, &changed);
        self.scratch.changed_pairs = changed.0.into_inner().unwrap_or_default();
    }

    fn colliders_meet(&self, a: ColliderHandle, b: ColliderHandle) -> Option<Meeting> {
        let (narrow, colliders) = (&self.rapier.narrow_phase, &self.rapier.colliders);
        if narrow.intersection_pair(a, b) == Some(true) {
            // An overlap has no point of contact; that of the one shape which is nearest to the other's centre serves.
            let (first, second) = (colliders.get(a)?, colliders.get(b)?);
            let point = first.shape().project_point(first.position(), second.translation(), true).point;
            return Some(Meeting { point, normal: (second.translation() - first.translation()).normalize_or(Vec3::Y) });
        }
        let pair = narrow.contact_pair(a, b).filter(|pair| pair.has_any_active_contact())?;
        let (manifold, contact) = pair.find_deepest_contact()?;
        let on_first = manifold.subshape_pos1().map_or(contact.local_p1, |part| part * contact.local_p1);
        let normal = if pair.collider1 == a { manifold.data.normal } else { -manifold.data.normal };
        Some(Meeting { point: colliders.get(pair.collider1)?.position() * on_first, normal })
    }

    fn meeting(&self, Pair(a, b): Pair) -> Option<Meeting> {
        let (first, second) = (self.links.get(&a)?, self.links.get(&b)?);
        let reversed = |meeting: Meeting| Meeting { normal: -meeting.normal, ..meeting };
        if let Some(meeting) = first.character.meeting_with(b).or(second.character.meeting_with(a).map(reversed)) {
            return Some(meeting);
        }
        let hidden = |pair| self.hidden_touches.get(&pair).copied();
        if let Some(meeting) = hidden(Pair(a, b)).or(hidden(Pair(b, a)).map(reversed)) {
            return Some(meeting);
        }
        // A character keeps a gap to what it walks on, and what it jumps through is no contact at all. So rapier's
        // word on one counts only for sensors.
        let has_a_character = first.character.has_walked || second.character.has_walked;
        let is_sensor = |collider| self.rapier.colliders.get(collider).is_some_and(|it| it.is_sensor());
        let pairs = first.colliders.iter().flat_map(|&a| second.colliders.iter().map(move |&b| (a, b)));
        pairs
            .filter(|&(a, b)| !has_a_character || is_sensor(a) || is_sensor(b))
            .find_map(|(a, b)| self.colliders_meet(a, b))
    }

    fn entity(&self, serial: Serial) -> Option<ObjectId> {
        let departed = || self.scratch.departed.iter().copied().find(|&id| Serial::of(id) == serial);
        self.links.get(&serial).map(|link| link.entity).or_else(departed)
    }

    fn separate(&mut self, pair: Pair) {
        self.touching.remove(&pair);
        self.touching.remove(&pair.reversed());
    }
}

impl Physics {
    /// The entities that one touches, by age. Some may be dying.
    pub fn touching(&self, entity: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.simulation.iter().flat_map(move |simulation| {
            let pairs = simulation.touching.range(Pair::all_of(Serial::of(entity)));
            pairs.filter_map(|pair| simulation.entity(pair.1))
        })
    }

    /// Each pair that touches, both ways round. A state's hash needs no more of physics than this and the fields.
    pub fn all_touching(&self) -> Option<&BTreeSet<Pair>> {
        self.simulation.as_ref().map(|simulation| &simulation.touching)
    }

    /// The pairs that may have begun or ceased to touch in the last step, in order of age.
    pub fn take_changed_pairs(&mut self) -> Vec<Pair> {
        let Some(simulation) = &mut self.simulation else { return Vec::new() };
        let mut pairs = std::mem::take(&mut simulation.scratch.changed_pairs);
        for pair in &mut pairs {
            *pair = pair.reversed().min(*pair);
        }
        pairs.retain(|pair| pair.0 != pair.1);
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// Takes that list back, so that the next step need not allocate another.
    pub fn recycle(&mut self, mut pairs: Vec<Pair>) {
        if let Some(simulation) = &mut self.simulation {
            pairs.clear();
            simulation.scratch.changed_pairs = pairs;
        }
    }

    /// Ends a pair's contact if it is over.
    pub fn review(&mut self, pair: Pair) -> PairState {
        let Some(simulation) = &mut self.simulation else { return PairState::Unchanged };
        if !simulation.touching.contains(&pair) {
            return PairState::Apart;
        }
        if simulation.meeting(pair).is_some() {
            return PairState::Unchanged;
        }
        simulation.separate(pair);
        let entities = simulation.entity(pair.0).zip(simulation.entity(pair.1));
        entities.map_or(PairState::Unchanged, |(first, second)| PairState::Parted(first, second))
    }

    /// Notes that a pair touches, if it does and both are live.
    pub fn begin_contact(&mut self, store: &Store, pair: Pair) -> Option<Contact> {
        let simulation = self.simulation.as_mut()?;
        let Meeting { point, normal } = simulation.meeting(pair)?;
        let first = simulation.entity(pair.0).filter(|&entity| store.is_live(entity))?;
        let second = simulation.entity(pair.1).filter(|&entity| store.is_live(entity))?;
        simulation.touching.extend([pair, pair.reversed()]);
        Some(Contact { first, second, point, normal })
    }

    /// Ends the contact of an entity with the oldest that it touches, and gives that one.
    pub fn end_a_contact(&mut self, entity: ObjectId) -> Option<ObjectId> {
        let other = self.touching(entity).next()?;
        self.simulation.as_mut()?.separate(Pair(Serial::of(entity), Serial::of(other)));
        Some(other)
    }
}

//! The fields that physics watches, and what a change of each means for an entity's body.

use lindwurm_vm::ObjectId;
use lindwurm_world::{Binder, Change, Store, Subject, Tag, Topic, Watch};
use serde::{Deserialize, Serialize};

/// How much of what physics knows about an entity may be out of date. Each includes those before it.
/// Saves hold the names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Staleness {
    Pushed,
    Paused,
    Moved,
    Remade,
}

const PUSHES: &[Watch] = &[Watch(Change::Write("Body", &["velocity", "spin"]), Subject::Parent)];
const PAUSES: &[Watch] = &[Watch(Change::Pause, Subject::Itself)];
const MOVES: &[Watch] = &[Watch(Change::Move, Subject::Itself)];
/// What gives an entity other colliders.
pub const REMAKES: &[Watch] = &[
    Watch(Change::Life("Body"), Subject::Parent),
    Watch(Change::WriteExcept("Body", &["velocity", "spin"]), Subject::Parent),
    Watch(Change::Life("Collider"), Subject::Parent),
    Watch(Change::WriteExcept("Collider", &[]), Subject::Parent),
    Watch(Change::Life("Character"), Subject::Parent),
    Watch(Change::Write("Character", &["crouched", "crouch_height"]), Subject::Parent),
    Watch(Change::Life("Model"), Subject::Parent),
    Watch(Change::Write("Model", &["mesh"]), Subject::Parent),
    Watch(Change::Life("Terrain"), Subject::Itself),
    Watch(Change::WriteExcept("Terrain", &[]), Subject::Itself),
    Watch(Change::Life("TileChunk"), Subject::Itself),
    Watch(Change::WriteExcept("TileChunk", &[]), Subject::Itself),
    Watch(Change::Life("Outline"), Subject::Parent),
    Watch(Change::WriteExcept("Outline", &[]), Subject::Parent),
    Watch(Change::Life("CollisionLayer"), Subject::Scene),
    Watch(Change::WriteExcept("CollisionLayer", &[]), Subject::Scene),
];
/// Joints are few, so any change has all of them looked at.
const JOINTS: &[Watch] = &[
    Watch(Change::Life("Joint"), Subject::Scene),
    Watch(Change::WriteExcept("Joint", &[]), Subject::Scene),
    Watch(Change::WriteExcept("AxisJoint", &[]), Subject::Scene),
    Watch(Change::WriteExcept("BallJoint", &[]), Subject::Scene),
    Watch(Change::WriteExcept("RopeJoint", &[]), Subject::Scene),
    Watch(Change::WriteExcept("SpringJoint", &[]), Subject::Scene),
];

#[derive(Clone, Copy)]
pub(crate) struct Topics {
    /// On the entities that have a part in physics.
    pub body: Tag,
    /// Since the last step, in the order of [`Staleness`].
    pub stale: [(Staleness, Topic); 4],
    /// Moved or remade since the last query.
    pub unseen: Topic,
    pub joints: Topic,
}

impl Topics {
    pub fn bind(binder: &mut Binder) -> Self {
        let body = binder.tag(&[
            ("Body", Subject::Parent),
            ("Collider", Subject::Parent),
            ("Character", Subject::Parent),
            ("Terrain", Subject::Itself),
            ("TileChunk", Subject::Itself),
        ]);
        let watches = [
            (Staleness::Pushed, PUSHES),
            (Staleness::Paused, PAUSES),
            (Staleness::Moved, MOVES),
            (Staleness::Remade, REMAKES),
        ];
        Self {
            body,
            stale: watches.map(|(staleness, watches)| (staleness, binder.topic(Some(body), watches))),
            unseen: binder.topic(Some(body), &[MOVES, REMAKES].concat()),
            joints: binder.topic(None, JOINTS),
        }
    }

    pub fn of(&self, staleness: Staleness) -> Topic {
        self.stale[staleness as usize].1
    }

    pub fn note(&self, store: &mut Store, entity: ObjectId, staleness: Staleness) {
        store.note(self.of(staleness), entity);
        if staleness >= Staleness::Moved {
            store.note(self.unseen, entity);
        }
    }

    pub fn has_changes(&self, store: &Store) -> bool {
        self.stale.iter().any(|&(_, topic)| store.has_changes(topic))
    }

    pub fn forget_dead(&self, store: &mut Store) {
        for (_, topic) in self.stale {
            store.forget_changes_of_dead(topic);
        }
        store.forget_changes_of_dead(self.unseen);
    }

    /// Adds an entity, and those below it that the change reaches, as far as they have a part in physics.
    pub fn gather(&self, store: &Store, id: ObjectId, staleness: Staleness, bodies: &mut Vec<(ObjectId, Staleness)>) {
        if !store.exists(id) {
            bodies.push((id, Staleness::Remade));
            return;
        }
        if store.has_tag(id, self.body) {
            bodies.push((id, staleness));
        }
        if staleness > Staleness::Pushed && store.has_tag_below(id, self.body) {
            for child in store.all_children(id) {
                self.gather(store, child, staleness, bodies);
            }
        }
    }
}

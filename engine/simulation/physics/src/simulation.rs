//! What physics remembers from tick to tick, and the order of a step.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};

use glam::{Quat, Vec3, Vec4};
use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Pose, Serial, Store};
use rapier3d::prelude::{PhysicsWorld, Pose as RapierPose, RigidBodyHandle};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::bodies::BodyLink;
use crate::character::Obstacle;
use crate::contacts::Meeting;
use crate::forces::ForceField;
use crate::joints::JointLink;
use crate::queries::RecentColliders;
use crate::seams::Scenery;
use crate::{Context, Pair, Staleness, StepOutcome};

/// In seconds.
pub(crate) const DT: f64 = 1.0 / TICKS_PER_SECOND as f64;
pub(crate) const TICK: f32 = DT as f32;
/// Beyond this many metres, or metres a second, the solver's numbers overflow.
pub(crate) const FARTHEST: f32 = 1e7;
/// In metres a second: rapier's limit for bodies, and ours for characters.
pub(crate) const FASTEST: f32 = 400.0;

/// Entities are known by their serial numbers, which are also the user data of their bodies and colliders.
/// Saves hold the fields in this order; see [`STORED_LAYOUT`](crate::STORED_LAYOUT).
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Simulation {
    pub rapier: Rapier,
    pub links: FxHashMap<Serial, BodyLink>,
    pub joints: BTreeMap<Serial, JointLink>,
    /// Each pair that touches, both ways round.
    pub touching: BTreeSet<Pair>,
    /// The touches of sensors in the last step that rapier does not know of.
    pub hidden_touches: BTreeMap<Pair, Meeting>,
    /// The entities with a sensor of triangles.
    pub hollow_sensors: BTreeSet<Serial>,
    pub steps: u64,
    #[serde(skip)]
    pub scenery: Scenery,
    /// A body has come or gone, so its joints must be looked at.
    #[serde(skip)]
    pub joints_are_stale: bool,
    #[serde(skip)]
    pub recent: RecentColliders,
    #[serde(skip)]
    pub scratch: Scratch,
}

impl Simulation {
    pub fn new() -> Box<Self> {
        Box::new(Self { joints_are_stale: true, ..Self::default() })
    }

    /// By the user data of a body or a collider.
    pub fn link_of(&self, user_data: u128) -> Option<&BodyLink> {
        self.links.get(&serial_in(user_data))
    }
}

pub(crate) fn serial_in(user_data: u128) -> Serial {
    Serial(user_data as u64)
}

pub(crate) fn user_data_of(entity: ObjectId) -> u128 {
    Serial::of(entity).0.into()
}

/// Lists that one step fills and empties. They are kept for their memory.
#[derive(Clone, Default)]
pub(crate) struct Scratch {
    pub stale: Vec<(ObjectId, Staleness)>,
    pub bodies: Vec<RigidBodyHandle>,
    /// The `fast` bodies that scripts have touched, which rapier may not count as awake yet.
    pub fast: Vec<RigidBodyHandle>,
    /// The dynamic bodies that a kinematic one is up against, each with where it was.
    pub pressed: Vec<(RigidBodyHandle, Vec3)>,
    /// The entities that physics has moved, and that have bodies below them.
    pub holders: Vec<ObjectId>,
    pub characters: Vec<ObjectId>,
    pub obstacles: Vec<Obstacle>,
    /// The bodies that have gone a long way, each with that way.
    pub passages: Vec<(RigidBodyHandle, Vec3)>,
    pub found_touches: Vec<(Pair, Meeting)>,
    pub force_fields: Vec<ForceField>,
    /// The dynamic bodies that have had no step yet, and so are not in rapier's tree.
    pub unstepped: Vec<RigidBodyHandle>,
    /// The pairs that may have begun or ceased to touch.
    pub changed_pairs: Vec<Pair>,
    /// The entities that have lost their links, for `untouch` to find.
    pub departed: Vec<ObjectId>,
}

/// Rapier's world, which has no `Clone` of its own.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Rapier(PhysicsWorld);

impl Deref for Rapier {
    type Target = PhysicsWorld;

    fn deref(&self) -> &PhysicsWorld {
        &self.0
    }
}

impl DerefMut for Rapier {
    fn deref_mut(&mut self) -> &mut PhysicsWorld {
        &mut self.0
    }
}

impl Clone for Rapier {
    fn clone(&self) -> Self {
        Self(PhysicsWorld {
            gravity: self.gravity,
            integration_parameters: self.integration_parameters,
            islands: self.islands.clone(),
            broad_phase: self.broad_phase.clone(),
            narrow_phase: self.narrow_phase.clone(),
            bodies: self.bodies.clone(),
            colliders: self.colliders.clone(),
            impulse_joints: self.impulse_joints.clone(),
            ..PhysicsWorld::default()
        })
    }
}

pub(crate) fn rapier_pose(pose: Pose) -> RapierPose {
    let rotation = Vec4::from(pose.rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
    RapierPose::from_parts(within_reach(pose.position), rotation)
}

/// The nearest point that the solver can take.
pub(crate) fn within_reach(point: Vec3) -> Vec3 {
    if point.is_nan() { Vec3::ZERO } else { point.clamp(Vec3::splat(-FARTHEST), Vec3::splat(FARTHEST)) }
}

/// One tick's work.
pub(crate) struct Step<'a> {
    pub store: &'a mut Store,
    pub context: &'a Context,
    pub simulation: &'a mut Simulation,
    pub outcome: StepOutcome,
}

impl Step<'_> {
    pub fn run(mut self) -> StepOutcome {
        let gravity = self.store.get(self.store.game(), self.context.game.gravity).clamp_length_max(FARTHEST);
        if self.simulation.rapier.gravity != gravity {
            self.simulation.rapier.gravity = gravity;
            self.simulation.rapier.wake_up_all(true);
        }
        self.simulation.steps += 1;
        self.update_bodies();
        self.update_joints();
        self.move_posts();
        self.apply_force_fields();
        // Bodies that fall asleep in this step are not among the active ones after it, and must still be read back.
        self.simulation.scratch.bodies.clear();
        self.simulation.scratch.bodies.extend(self.simulation.rapier.islands.active_bodies());
        self.simulation.bring_fast_bodies_together();
        self.simulation.note_joint_velocities();
        self.simulation.note_pressed_bodies();
        self.simulation.solve();
        self.simulation.hold_pressed_bodies_back();
        // Characters come after the solver, so that they move with what they stand on.
        self.move_characters();
        self.read_bodies();
        self.free_from_holders();
        self.simulation.find_hidden_touches();
        self.find_broken_joints();
        self.outcome.fallen.sort_unstable();
        self.outcome
    }

    /// Lists an entity as fallen if it is below the scene's `despawn_below`.
    pub fn check_fall(&mut self, link: &BodyLink) {
        let floor = self.store.get(self.store.scene(), self.context.scene.despawn_below);
        if floor.is_some_and(|floor| link.pose.position.y < floor) {
            self.outcome.fallen.push(link.entity);
        }
    }
}

//! Physics. Fields are the truth: each tick rapier is brought into line with those that were written to, stepped, and
//! read back. So scripts, edits and saves all move bodies in the one way, and no other module names rapier.

mod bodies;
mod character;
mod contacts;
mod forces;
mod joints;
mod outlines;
mod queries;
mod shapes;
mod stored;

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_vm::ObjectId;
use rapier3d::prelude::{PhysicsWorld, Pose as RapierPose, RigidBodyHandle};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::bodies::Link;
pub use self::outlines::Outline;
pub(crate) use self::shapes::ShapeCache;
use crate::World;
use crate::game::Run;
use crate::space::Pose;
use crate::watch::Stir;

/// Names the layout of [`Physics`] as saves hold it. It changes with rapier's version; a save with another has its
/// physics rebuilt from its fields.
pub(crate) const ENGINE: &str = "rapier3d 0.36, links 3";
/// Beyond this many metres, or metres a second, the solver's numbers overflow.
const FARTHEST: f32 = 1e7;

pub(crate) const NATIVES: [crate::natives::Table; 2] = [forces::NATIVES, queries::NATIVES];

#[derive(Clone, Copy)]
pub(crate) struct PhysicsColumns {
    collider: shapes::ColliderColumns,
    body: shapes::BodyColumns,
    layer: shapes::LayerColumns,
    model: shapes::ModelColumns,
    character: character::CharacterColumns,
    field: forces::FieldColumns,
    joints: joints::Columns,
}

impl PhysicsColumns {
    pub fn bind(program: &Program) -> Self {
        Self {
            collider: shapes::ColliderColumns::bind(program),
            body: shapes::BodyColumns::bind(program),
            layer: shapes::LayerColumns::bind(program),
            model: shapes::ModelColumns::bind(program),
            character: character::CharacterColumns::bind(program),
            field: forces::FieldColumns::bind(program),
            joints: joints::Columns::bind(program),
        }
    }
}

/// Entities are known by their serial numbers, which are also the user data of their bodies and colliders.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Physics {
    rapier: Rapier,
    links: FxHashMap<u64, Link>,
    joints: BTreeMap<u64, joints::Link>,
    /// Each pair that touches, both ways round.
    touching: BTreeSet<(u64, u64)>,
    #[serde(skip)]
    fresh: queries::Fresh,
    #[serde(skip)]
    scratch: Scratch,
}

impl Physics {
    /// About how much memory a copy takes. Shapes are shared.
    pub fn bytes(&self) -> usize {
        const OF_AN_ENTITY: usize = 2048;
        self.links.len() * OF_AN_ENTITY
    }
}

/// Lists that one step fills and empties. They are kept for their memory.
#[derive(Clone, Default)]
struct Scratch {
    stirred: Vec<(ObjectId, Stir)>,
    bodies: Vec<RigidBodyHandle>,
    /// The entities that physics has moved, and that have bodies below them.
    holders: Vec<ObjectId>,
    characters: Vec<ObjectId>,
    fields: Vec<forces::Field>,
    /// The pairs that may have begun or ceased to touch.
    suspects: Vec<(u64, u64)>,
    /// The entities that have lost their links, for `untouch` to find.
    departed: Vec<ObjectId>,
    fallen: Vec<ObjectId>,
    snapped: Vec<ObjectId>,
}

#[derive(Default, Serialize, Deserialize)]
struct Rapier(PhysicsWorld);

impl std::ops::Deref for Rapier {
    type Target = PhysicsWorld;

    fn deref(&self) -> &PhysicsWorld {
        &self.0
    }
}

impl std::ops::DerefMut for Rapier {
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

impl Physics {
    /// Gives restored bodies their objects' new ids.
    pub fn relink(&mut self, world: &World, ids: &FxHashMap<u64, ObjectId>) {
        for (&serial, link) in &mut self.links {
            link.entity = ids.get(&serial).copied().unwrap_or(crate::world::id_of(serial, 0));
            link.component = world.find(link.entity).and_then(|_| world.component(link.entity, native!("Body")));
        }
        for (serial, link) in &mut self.joints {
            link.joint = ids.get(serial).copied().unwrap_or_default();
        }
    }

    /// What a state's hash needs beyond the fields.
    pub fn digest(&self) -> &BTreeSet<(u64, u64)> {
        &self.touching
    }
}

fn rapier_pose(pose: Pose) -> RapierPose {
    RapierPose::from_parts(
        within_reach(pose.position),
        glam::Vec4::from(pose.rotation).try_normalize().map(glam::Quat::from_vec4).unwrap_or_default(),
    )
}

fn within_reach(point: Vec3) -> Vec3 {
    if point.is_nan() { Vec3::ZERO } else { point.clamp(Vec3::splat(-FARTHEST), Vec3::splat(FARTHEST)) }
}

impl World {
    /// Lends out the physics, which is made when it is first needed.
    fn with_physics<T>(&mut self, work: impl FnOnce(&mut Self, &mut Physics) -> T) -> T {
        let mut physics = self.physics.take().unwrap_or_default();
        let result = work(self, &mut physics);
        self.physics = Some(physics);
        result
    }

    /// Has the bodies that are made from meshes and height maps looked at again.
    pub(crate) fn assets_changed(&mut self) {
        let links = self.physics.iter().flat_map(|physics| physics.links.values());
        let users: Vec<_> = links.filter(|link| link.makeup.needs_assets()).map(|link| link.entity).collect();
        users.into_iter().for_each(|entity| self.stir(entity, Stir::Remade));
    }

    fn physics_runs(&self) -> bool {
        let has_work = !self.watch.stirred.is_empty() || self.physics.as_ref().is_some_and(|all| !all.links.is_empty());
        let is_exempt = |class| self.each(class).any(|mover| !self.is_paused(mover));
        has_work
            && (!self.get(self.scene, self.columns.scene.paused)
                || is_exempt(native!("Body"))
                || is_exempt(native!("Character")))
    }

    fn step(&mut self, physics: &mut Physics) {
        let gravity = self.get(self.game, self.columns.game.gravity).clamp_length_max(FARTHEST);
        if std::mem::replace(&mut physics.rapier.gravity, gravity) != gravity {
            physics.rapier.wake_up_all(true);
        }
        self.match_bodies(physics);
        self.match_joints(physics);
        self.apply_fields(physics);
        // Those that fall asleep in this step are not among the active ones after it.
        physics.scratch.bodies.clear();
        physics.scratch.bodies.extend(physics.rapier.islands.active_bodies());
        physics.brace_joints();
        physics.step();
        self.move_characters(physics);
        self.read_bodies(physics);
        self.free_from_holders(physics);
        self.strain_joints(physics);
    }
}

impl Run<'_> {
    pub fn step_physics(&mut self) {
        if !self.world.physics_runs() {
            return;
        }
        let (mut fallen, snapped) = self.world.with_physics(|world, physics| {
            world.step(physics);
            (std::mem::take(&mut physics.scratch.fallen), std::mem::take(&mut physics.scratch.snapped))
        });
        self.announce_contacts();
        snapped.into_iter().for_each(|joint| self.snap(joint));
        fallen.sort_unstable();
        for entity in fallen {
            if self.world.is_live(entity) {
                self.call_method(entity, native!("despawn"), |run| run.world.despawn(entity));
            }
        }
    }
}

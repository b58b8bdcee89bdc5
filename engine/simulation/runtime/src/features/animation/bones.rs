//! What the game itself needs to know of a pose: the entities that follow bones, and the ground under feet.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec4};
use lindwurm_assets::rig::Adjustment;
use lindwurm_assets::{Mesh, Pose};
use lindwurm_base::{name, native};
use lindwurm_physics::Filter;
use lindwurm_program::Value;
use lindwurm_vm::{Fault, ObjectId, Outcome, Text};
use lindwurm_world::{Motion, Store, columns};

use super::{Animation, AnimationError, posture_of};
use crate::World;

columns! {
    pub(super) struct AttachmentColumns for BoneAttachment { bone: Text }
    pub(super) struct NodeColumns for AnimatedNode { node: i64 }
}

/// The share of the way to a new foothold that a foot goes in one tick.
const FOOT_EASE: f32 = 0.35;

/// The rig that was last posed. Those that follow one rig mostly come one after another.
#[derive(Clone, Default)]
pub(super) struct Posed {
    holder: ObjectId,
    mesh: Option<Arc<Mesh>>,
    pose: Pose,
    /// That of the last AnimatedNode.
    joint: usize,
    /// The other joints are left to scripts.
    moved: Vec<bool>,
}

impl Animation {
    /// The nearest entity above one whose Animator has a `rig`, and that Mesh.
    pub fn rig_holder(&self, store: &Store, entity: ObjectId) -> Option<(ObjectId, ObjectId)> {
        store.entity_chain(entity).skip(1).find_map(|above| Some((above, self.clips.rig_of(store, above)?)))
    }
}

impl Posed {
    /// Due whenever fields may have changed.
    pub fn forget(&mut self) {
        self.holder = ObjectId::NONE;
        self.mesh = None;
    }

    fn take(&mut self, world: &World, holder: ObjectId) {
        if std::mem::replace(&mut self.holder, holder) == holder {
            return;
        }
        self.mesh = world.features.animation.clips.mesh_of(&world.store, &*world.environment.assets, holder);
        let Some((mesh, rig)) = self.mesh.as_ref().and_then(|mesh| Some((mesh, mesh.rig()?))) else { return };
        let posture = posture_of(world, holder, mesh, &Motion::default()).unwrap_or_default();
        rig.take(&posture, &mut self.pose);
        rig.moved_by(&posture, &mut self.moved);
        let is_idle = |animator| world.features.animation.clock.is_idle(&world.store, animator);
        if posture.layers.is_empty()
            && posture.adjustments.is_empty()
            && world.store.component(holder, native!("Animator")).is_none_or(is_idle)
        {
            self.moved.fill(false);
        }
    }

    /// In the mesh's space.
    fn bone(&mut self, world: &World, holder: ObjectId, name: &str) -> Result<Affine3A, AnimationError> {
        self.take(world, holder);
        let joint = self.mesh.as_ref().and_then(|mesh| mesh.rig()?.joint(name));
        let missing = || AnimationError::no_bone(world.store.describe(holder), name, self.mesh.as_deref());
        Ok(self.pose.joint(joint.ok_or_else(missing)?))
    }

    pub fn follow_node(&mut self, world: &mut World, id: ObjectId) -> Option<()> {
        let (entity, node) = (world.store.parent(id), world.store.get(id, world.features.animation.node.node));
        self.take(world, world.features.animation.rig_holder(&world.store, entity)?.0);
        let joints = &self.mesh.as_ref()?.rig()?.joints;
        let mut from_last = (self.joint.min(joints.len())..joints.len()).chain(0..joints.len());
        self.joint = from_last.find(|&joint| joints[joint].node as i64 == node)?;
        let placed = self
            .pose
            .placement(self.joint)
            .filter(|it| self.moved[self.joint] && it.position.is_finite() && it.scale.is_finite())?;
        let (columns, store) = (world.store.entity_columns(), &mut world.store);
        store.set(entity, columns.position, placed.position);
        store.set(entity, columns.rotation, placed.rotation);
        store.set(entity, columns.scale, placed.scale);
        Some(())
    }

    pub fn attach_to_bone(&mut self, world: &mut World, id: ObjectId) -> Result<(), AnimationError> {
        let (entity, name) = (world.store.parent(id), world.store.text(id, world.features.animation.attachment.bone));
        let (_, rotation, position) =
            self.bone(world, world.store.parent(entity), name)?.to_scale_rotation_translation();
        if position.is_finite() && rotation.is_finite() {
            world.store.set(entity, world.store.entity_columns().position, position);
            world.store.set(entity, world.store.entity_columns().rotation, rotation.normalize());
        }
        Ok(())
    }

    /// Looks for the ground under each foot of a FootIk, where the clips alone have that.
    pub fn find_footholds(&mut self, world: &mut World, id: ObjectId) -> Option<()> {
        let (entity, columns) = (world.store.parent(id), world.features.animation.posture.foot);
        let mesh = world.features.animation.clips.mesh_of(&world.store, &*world.environment.assets, entity)?;
        let mut posture = posture_of(world, entity, &mesh, &Motion::default())?;
        posture.adjustments.retain(|adjustment| matches!(adjustment, Adjustment::Pin { .. }));
        self.forget();
        mesh.rig()?.take(&posture, &mut self.pose);

        let (store, physics) = (&mut world.store, &mut world.features.physics);
        let (to_scene, reach) = (store.matrix(entity), store.get(id, columns.reach));
        let walker = store.entity_chain(entity).find_map(|above| store.component(above, native!("Character")));
        let is_in_the_air =
            walker.is_some_and(|walker| !store.get(walker, world.features.animation.character.grounded));
        let filter = Filter::for_camera(store, entity, std::iter::empty());
        let (feet, before, level) = (store.get(id, columns.feet), store.get(id, columns.footholds), Vec4::Y);
        let mut foothold = |(index, foot): (usize, Text)| {
            let ankle = to_scene * self.pose.joint(mesh.rig()?.joint(foot.as_str())?);
            let from = Vec3::from(ankle.translation).with_y(to_scene.translation.y + reach);
            let hit = physics.cast(store, None, (from, Vec3::NEG_Y), 2.0 * reach, &filter);
            let ground = hit.filter(|hit| !is_in_the_air && hit.distance > 0.0 && hit.normal.y > 0.5);
            let found = ground.map_or(level, |hit| hit.normal.extend(reach - hit.distance));
            Some(before.get(index).unwrap_or(found).lerp(found, FOOT_EASE))
        };
        let footholds = feet.iter().enumerate().map(|foot| foothold(foot).unwrap_or(level)).collect();
        store.set(id, columns.footholds, footholds);
        Some(())
    }
}

/// Where a bone of an Animator's mesh is in the scene.
pub(super) fn in_scene(world: &World, animator: ObjectId, name: &str) -> Outcome<(Vec3, Quat)> {
    let entity = world.store.parent(animator);
    let bone = Posed::default().bone(world, entity, name).map_err(|why| Fault::new(why.to_string()))?;
    let (_, rotation, position) = (world.store.matrix(entity) * bone).to_scale_rotation_translation();
    Ok((position, rotation.normalize()))
}

/// A list of `LimbPlan`s, each after the one that it hangs on.
pub(super) fn plan_limbs(world: &World, ragdoll: ObjectId) -> Outcome<Value> {
    let (entity, mut posed, mut limbs) = (world.store.parent(ragdoll), Posed::default(), Vec::new());
    for (name, radius) in world.store.get(ragdoll, world.features.animation.posture.ragdoll.bones).iter() {
        posed.bone(world, entity, name.as_str()).map_err(|why| Fault::new(why.to_string()))?;
        limbs.extend(
            posed
                .mesh
                .as_ref()
                .and_then(|mesh| mesh.rig()?.joint(name.as_str()))
                .map(|joint| (joint, radius.max(0.001))),
        );
    }
    limbs.sort_by_key(|&(joint, _)| joint);
    let Some(rig) = posed.mesh.as_ref().and_then(|mesh| mesh.rig()) else { return Ok(Value::List([].into())) };
    let limb_above =
        |joint: usize| rig.chain(joint).skip(1).find_map(|above| limbs.iter().position(|limb| limb.0 == above));
    let plan = |(index, &(joint, radius)): (usize, &(usize, f32))| {
        let (_, rotation, position) = posed.pose.joint(joint).to_scale_rotation_translation();
        // It reaches to the first limb that hangs on it, or else to its first child. With neither it goes on as bones do.
        let next = limbs.iter().map(|limb| limb.0).find(|&other| limb_above(other) == Some(index));
        let next = next.or_else(|| rig.joints.iter().position(|child| child.parent == Some(joint)));
        let way = next.map_or(rotation * Vec3::Y * 2.0 * radius, |next| {
            Vec3::from(posed.pose.joint(next).translation) - position
        });
        let along = Quat::from_rotation_arc(Vec3::Y, way.normalize_or(Vec3::Y));
        let members = [
            (name!("bone"), Value::String(rig.joints[joint].name.as_str().into())),
            (name!("above"), Value::Int(limb_above(joint).map_or(-1, |above| above as i64))),
            (name!("position"), Value::Vector(position.extend(0.0).to_array())),
            (name!("rotation"), Value::Vector(along.to_array())),
            (name!("turn"), Value::Vector((along.conjugate() * rotation).normalize().to_array())),
            (name!("length"), Value::Float(way.length().into())),
            (name!("radius"), Value::Float(radius.into())),
        ];
        Value::Struct(members.into())
    };
    Ok(Value::List(limbs.iter().enumerate().map(plan).collect()))
}

/// The bones of every mesh that has an Animator, as lines in the scene.
pub fn skeleton_lines(world: &World) -> Vec<[Vec3; 2]> {
    let (mut posed, mut lines) = (Posed::default(), Vec::new());
    for entity in world.store.each(native!("Animator")).map(|animator| world.store.parent(animator)) {
        posed.take(world, entity);
        let (joints, to_scene) =
            (posed.mesh.iter().filter_map(|mesh| mesh.rig()).flat_map(|rig| &rig.joints), world.store.matrix(entity));
        let bones = joints.enumerate().filter_map(|(index, joint)| Some([joint.parent?, index]));
        lines.extend(bones.map(|ends| ends.map(|end| Vec3::from((to_scene * posed.pose.joint(end)).translation))));
    }
    lines
}

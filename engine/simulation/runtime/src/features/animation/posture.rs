//! Gathers what an entity's components ask of its rig.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec4, Vec4Swizzles};
use lindwurm_assets::rig::{Adjustment, Goal, Layer, Moments};
use lindwurm_assets::{Mesh, Posture, Rig};
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_vm::{List, ObjectId, Text, TextMap};
use lindwurm_world::{Motion, Store, columns};

use super::clips::components;
use crate::World;

columns! {
    struct LayerColumns for AnimationLayer { bones: List<Text>, except_bones: List<Text>, weight: f32, additive: bool }
    struct MorphColumns for MorphWeight { morph: Text, weight: f32 }
    struct TargetColumns for BoneTarget { bone: Text, target: ObjectId, point: Option<Vec3>, weight: f32 }
    struct LookColumns for BoneLookAt { facing: Vec3, max_angle: f32 }
    struct ReachColumns for TwoBoneIk { pole: Option<Vec3> }
    pub(super) struct FootColumns for FootIk { feet: List<Text>, hips: Text, reach: f32, weight: f32, footholds: List<Vec4> }
    pub(super) struct RagdollColumns for Ragdoll { bones: TextMap<f32>, weight: f32, limbs: List<ObjectId> }
    struct LimbColumns for RagdollLimb { bone: Text, turn: Quat }
}

#[derive(Clone, Copy)]
pub(super) struct Columns {
    layer: LayerColumns,
    morph: MorphColumns,
    target: TargetColumns,
    look: LookColumns,
    reach: ReachColumns,
    pub foot: FootColumns,
    pub ragdoll: RagdollColumns,
    limb: LimbColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        Self {
            layer: LayerColumns::bind(program),
            morph: MorphColumns::bind(program),
            target: TargetColumns::bind(program),
            look: LookColumns::bind(program),
            reach: ReachColumns::bind(program),
            foot: FootColumns::bind(program),
            ragdoll: RagdollColumns::bind(program),
            limb: LimbColumns::bind(program),
        }
    }
}

/// What an entity does with a rigged mesh, as the picture has it. `None` if nothing of it moves that mesh.
pub fn posture_of(world: &World, entity: ObjectId, mesh: &Arc<Mesh>, motion: &Motion) -> Option<Posture> {
    let (store, animation) = (&world.store, &world.features.animation);
    let mut gathering =
        Gathering { store, motion, entity, rig: mesh.rig()?, columns: &animation.posture, posture: Posture::default() };
    let (all, lag) = (components(store, entity, native!("Component")), motion.lag_of(store, entity));
    let of_class = |class| all.iter().copied().filter(move |&id| store.is_a(id, class));
    for id in of_class(native!("MorphWeight")) {
        gathering.morph(id);
    }
    let Some(animator) = of_class(native!("Animator")).next() else {
        return Some(gathering.posture).filter(|posture| !posture.morph_weights.is_empty());
    };
    let repertoire = animation.clips.repertoire(store, &*world.environment.assets, animator, Some(mesh));
    gathering.posture.moments = animation.clock.moments(store, animator, &repertoire, lag);
    for id in of_class(native!("AnimationLayer")) {
        gathering.layer(id, animation.layer_clock.moments(store, id, &repertoire, lag));
    }
    let root = Some(store.text(animator, animation.clips.animator.root_bone)).filter(|name| !name.is_empty());
    gathering
        .posture
        .adjustments
        .extend(root.and_then(|name| gathering.rig.joint(name)).map(|joint| Adjustment::Pin { joint }));
    // The hips come first, since they move what the others start from.
    for id in of_class(native!("FootIk")) {
        gathering.feet(id);
    }
    for id in of_class(native!("BoneTarget")) {
        gathering.target(id);
    }
    for id in of_class(native!("Ragdoll")) {
        gathering.ragdoll(id);
    }
    Some(Posture { clips: repertoire.of_rig, ..gathering.posture })
}

struct Gathering<'a> {
    store: &'a Store,
    motion: &'a Motion,
    entity: ObjectId,
    rig: &'a Rig,
    columns: &'a Columns,
    posture: Posture,
}

fn share(weight: f32) -> Option<f32> {
    (weight > 0.0).then_some(weight.min(1.0))
}

impl Gathering<'_> {
    fn to_mesh(&self) -> Affine3A {
        self.motion.matrix(self.store, self.entity).inverse()
    }

    fn morph(&mut self, id: ObjectId) {
        let (name, weight) =
            (self.store.text(id, self.columns.morph.morph), self.store.get(id, self.columns.morph.weight));
        let named = self.rig.morph_names.iter().enumerate().filter(|(_, own)| *own == name && weight.is_finite());
        self.posture.morph_weights.extend(named.map(|(index, _)| (index, weight)));
    }

    fn layer(&mut self, id: ObjectId, mut moments: Moments) {
        let (store, columns) = (self.store, self.columns.layer);
        let Some(weight) = share(store.get(id, columns.weight)).filter(|_| !moments.is_empty()) else { return };
        for (_, own) in &mut moments {
            *own *= weight;
        }
        let [roots, except] = [columns.bones, columns.except_bones]
            .map(|column| store.items(id, column).filter_map(|name| self.rig.joint(name.as_str())).collect());
        self.posture.layers.push(Layer { moments, roots, except, is_additive: store.get(id, columns.additive) });
    }

    fn target(&mut self, id: ObjectId) -> Option<()> {
        let (store, columns) = (self.store, self.columns);
        let (joint, weight) =
            (self.rig.joint(store.text(id, columns.target.bone))?, share(store.get(id, columns.target.weight))?);
        let (target, point) = (store.get(id, columns.target.target), store.get(id, columns.target.point));
        let in_scene = if store.is_live(target) {
            self.motion.pose(store, target).position + point.unwrap_or_default()
        } else {
            point?
        };
        let target = Some(self.to_mesh().transform_point3(in_scene)).filter(|target| target.is_finite())?;
        let adjustment = if store.is_a(id, native!("BoneLookAt")) {
            let (forward, limit) =
                (store.get(id, columns.look.facing), store.get(id, columns.look.max_angle).to_radians());
            Adjustment::Aim { joint, target, forward, limit, weight }
        } else {
            let pole = store.is_a(id, native!("TwoBoneIk")).then(|| store.get(id, columns.reach.pole))?;
            Adjustment::Reach { joint, goal: Goal::At(target), pole, tilt: Quat::IDENTITY, weight }
        };
        self.posture.adjustments.push(adjustment);
        Some(())
    }

    fn feet(&mut self, id: ObjectId) -> Option<()> {
        let (store, columns) = (self.store, self.columns.foot);
        let (hips, weight) = (self.rig.joint(store.text(id, columns.hips))?, share(store.get(id, columns.weight))?);
        let (footholds, to_mesh) = (store.items(id, columns.footholds), self.to_mesh());
        let (lowest, up) =
            (footholds.clone().map(|hold| hold.w).reduce(f32::min)?.min(0.0), to_mesh.transform_vector3(Vec3::Y));
        self.posture.adjustments.push(Adjustment::Shift { joint: hips, by: up * lowest * weight });
        for (foot, hold) in store.items(id, columns.feet).zip(footholds) {
            let tilt =
                Quat::from_rotation_arc(up.try_normalize()?, to_mesh.transform_vector3(hold.xyz()).try_normalize()?);
            let (joint, goal) = (self.rig.joint(foot.as_str())?, Goal::Shifted(up * (hold.w - lowest)));
            self.posture.adjustments.push(Adjustment::Reach { joint, goal, pole: None, tilt, weight });
        }
        Some(())
    }

    fn ragdoll(&mut self, id: ObjectId) -> Option<()> {
        let (store, columns) = (self.store, self.columns);
        let weight = share(store.get(id, columns.ragdoll.weight))?;
        for limb in store.items(id, columns.ragdoll.limbs).filter(|&limb| store.is_live(limb)) {
            let (_, rotation, position) =
                (self.to_mesh() * self.motion.matrix(store, limb)).to_scale_rotation_translation();
            let (joint, rotation) =
                (self.rig.joint(store.text(limb, columns.limb.bone))?, rotation * store.get(limb, columns.limb.turn));
            self.posture.adjustments.push(Adjustment::Put { joint, position, rotation, weight });
        }
        Some(())
    }
}

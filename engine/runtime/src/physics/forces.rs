//! Impulses, forces and force fields.

use glam::{Quat, Vec3};
use lindwurm_base::native;
use lindwurm_vm::{Fault, Host, NativeFrame, ObjectId, Outcome, Word};
use rapier3d::prelude::{Aabb, MassProperties, Pose as RapierPose, QueryFilter};

use super::shapes::{Makeup, Mover};
use super::{FARTHEST, Physics, rapier_pose};
use crate::game::{DT, Run};
use crate::natives::Table;
use crate::{World, columns};

columns! {
    pub(super) struct FieldColumns for ForceField {
        radius: Option<f32>, size: Option<Vec3>, acceleration: Vec3, attraction: f32, wind: Vec3, drag: f32, fades: bool, enabled: bool,
    }
}

pub(super) const NATIVES: Table = &[
    ("Body.apply_impulse", |run, frame| push(run, frame, 1.0)),
    ("Body.apply_force", |run, frame| push(run, frame, DT as f32)),
    ("Body.apply_torque", |run, frame| {
        let (id, torque) = (run.receiver(frame)?, run.argument::<Vec3>(frame, 1));
        run.world.twist(id, |_| torque * DT as f32)
    }),
];

fn push(run: &mut Run, frame: &NativeFrame, seconds: f32) -> Outcome {
    let (id, columns) = (run.receiver(frame)?, run.world.columns.physics.body);
    let (impulse, at) = (run.argument::<Vec3>(frame, 1) * seconds, run.argument::<Option<Vec3>>(frame, 2));
    run.world.add_to(id, columns.velocity, impulse / run.world.get(id, columns.mass).max(1e-6))?;
    at.into_iter().try_for_each(|at| run.world.twist(id, |center| (at - center).cross(impulse)))
}

#[derive(Clone, Copy)]
enum Region {
    Everywhere,
    Sphere(f32),
    /// Half of its size.
    Box(Vec3),
}

/// A ForceField as it stands in this tick.
#[derive(Clone, Copy)]
pub(super) struct Field {
    center: Vec3,
    rotation: Quat,
    region: Region,
    acceleration: Vec3,
    attraction: f32,
    wind: Vec3,
    drag: f32,
    fades: bool,
}

impl Field {
    /// What it adds to a velocity in one tick.
    pub fn change(&self, at: Vec3, velocity: Vec3, mass: f32) -> Vec3 {
        let outward = match self.region {
            Region::Everywhere => 0.0,
            Region::Sphere(radius) => at.distance(self.center) / radius,
            Region::Box(half) => (self.rotation.inverse() * (at - self.center) / half).abs().max_element(),
        };
        let strength = if self.fades { (1.0 - outward).max(0.0) } else { f32::from(outward <= 1.0) };
        let pulled = self.acceleration + (self.center - at).normalize_or_zero() * self.attraction;
        let dragged = (self.wind - velocity) * (1.0 - (-self.drag * DT as f32 / mass).exp());
        Some((pulled * DT as f32 + dragged) * strength).filter(|change| change.is_finite()).unwrap_or_default()
    }
}

impl World {
    fn add_to(&mut self, id: ObjectId, column: crate::Column<Vec3>, change: Vec3) -> Outcome {
        let sum = self.get(id, column) + change;
        if !sum.is_finite() {
            return Err(Fault::new("a force cannot be NaN or infinite"));
        }
        sum.write(self.field_mut(id, column.0)?);
        Ok(())
    }

    /// `impulse` is the angular one, given the centre of mass.
    fn twist(&mut self, body: ObjectId, impulse: impl FnOnce(Vec3) -> Vec3) -> Outcome {
        let (entity, pose) = (self.parent(body), self.pose(self.parent(body)));
        let makeup = Makeup::of(self, entity, pose.scale);
        if makeup.mover != Mover::Dynamic || makeup.is_empty() {
            return Ok(());
        }
        let share =
            |collider: rapier3d::prelude::Collider| collider.mass_properties().transform_by(collider.position());
        let mass: MassProperties = makeup.colliders(self, entity, RapierPose::IDENTITY).map(share).sum();
        let axes = pose.rotation * mass.principal_inertia_local_frame;
        let turned =
            axes * (mass.inv_principal_inertia * (axes.inverse() * impulse(mass.world_com(&rapier_pose(pose)))));
        self.add_to(body, self.columns.physics.body.spin, turned.map(f32::to_degrees))
    }

    fn force_field(&self, id: ObjectId) -> Field {
        let (columns, pose) = (self.columns.physics.field, self.pose(id));
        let region = match (self.get(id, columns.radius), self.get(id, columns.size)) {
            (Some(radius), _) => Region::Sphere(super::shapes::sane(radius * pose.scale.abs().max_element())),
            (None, Some(size)) => Region::Box((size * pose.scale).map(super::shapes::sane) / 2.0),
            (None, None) => Region::Everywhere,
        };
        Field {
            center: super::within_reach(pose.position),
            rotation: pose.rotation,
            region,
            acceleration: pose.rotation * self.get(id, columns.acceleration),
            attraction: self.get(id, columns.attraction),
            wind: pose.rotation * self.get(id, columns.wind),
            drag: self.get(id, columns.drag).max(0.0),
            fades: self.get(id, columns.fades),
        }
    }

    pub(super) fn apply_fields(&self, physics: &mut Physics) {
        let (scratch, rapier) = (&mut physics.scratch, &mut *physics.rapier);
        let acts = |&id: &ObjectId| self.get(id, self.columns.physics.field.enabled) && !self.is_paused(id);
        scratch.fields.clear();
        scratch.fields.extend(self.each(native!("ForceField")).filter(acts).map(|id| self.force_field(id)));
        for field in &scratch.fields {
            let reach = match field.region {
                Region::Everywhere => None,
                Region::Sphere(radius) => Some(radius),
                Region::Box(half) => Some(half.length()),
            };
            scratch.bodies.clear();
            if let Some(reach) = reach {
                let around = Aabb::from_half_extents(field.center, Vec3::splat(reach));
                let scene = rapier.query_pipeline_with_filter(QueryFilter::only_dynamic());
                scratch.bodies.extend(scene.intersect_aabb_conservative(around).filter_map(|(_, near)| near.parent()));
                scratch.bodies.sort_unstable_by_key(|body| body.into_raw_parts());
                scratch.bodies.dedup();
            } else {
                scratch.bodies.extend(rapier.bodies.iter().filter(|(_, body)| body.is_dynamic()).map(|(body, _)| body));
            }
            for &handle in &scratch.bodies {
                let body = &rapier.bodies[handle];
                let change = field.change(body.translation(), body.linvel(), body.mass().max(1e-6));
                let free =
                    physics.links.get(&(body.user_data as u64)).map_or(Vec3::ONE, |link| link.makeup.freedom().0);
                if change * free != Vec3::ZERO {
                    let velocity = (body.linvel() + change * free).clamp_length_max(FARTHEST);
                    rapier.bodies[handle].set_linvel(velocity, true);
                }
            }
        }
    }
}

//! Impulses, forces and force fields.

use glam::{Quat, Vec3};
use lindwurm_base::native;
use lindwurm_vm::{Fault, ObjectId, Outcome, Word};
use lindwurm_world::{Column, Store, columns};
use rapier3d::prelude::{Aabb, Collider, MassProperties, Pose as RapierPose, QueryFilter};

use crate::Physics;
use crate::description::BodyType;
use crate::shapes::sane_length;
use crate::simulation::{FARTHEST, Simulation, Step, TICK, rapier_pose, serial_in, within_reach};

columns! {
    pub(crate) struct ForceFieldColumns for ForceField {
        radius: Option<f32>, size: Option<Vec3>, acceleration: Vec3, attraction: f32, wind: Vec3, drag: f32, fades: bool,
        enabled: bool,
    }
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
pub(crate) struct ForceField {
    center: Vec3,
    rotation: Quat,
    region: Region,
    acceleration: Vec3,
    attraction: f32,
    wind: Vec3,
    drag: f32,
    fades: bool,
}

impl ForceField {
    /// What it adds to a velocity in one tick.
    pub fn velocity_change(&self, at: Vec3, velocity: Vec3, mass: f32) -> Vec3 {
        let outward = match self.region {
            Region::Everywhere => 0.0,
            Region::Sphere(radius) => at.distance(self.center) / radius,
            Region::Box(half) => (self.rotation.inverse() * (at - self.center) / half).abs().max_element(),
        };
        let strength = if self.fades { (1.0 - outward).max(0.0) } else { f32::from(outward <= 1.0) };
        let pulled = self.acceleration + (self.center - at).normalize_or_zero() * self.attraction;
        let dragged = (self.wind - velocity) * (1.0 - lindwurm_base::math::exp(-self.drag * TICK / mass));
        let change = (pulled * TICK + dragged) * strength;
        if change.is_finite() { change } else { Vec3::ZERO }
    }
}

fn add_to(store: &mut Store, body: ObjectId, column: Column<Vec3>, change: Vec3) -> Outcome {
    let sum = store.get(body, column) + change;
    if !sum.is_finite() {
        return Err(Fault::new("a force cannot be NaN or infinite"));
    }
    sum.write(store.assign(body, column.index())?);
    Ok(())
}

/// These change a Body's `velocity` and `spin` as an assignment would, and fail as one would.
impl Physics {
    /// `at` is a point in the scene, or else the impulse acts on the centre of mass.
    pub fn apply_impulse(&self, store: &mut Store, body: ObjectId, impulse: Vec3, at: Option<Vec3>) -> Outcome {
        let mass = store.get(body, self.context.body.mass).max(1e-6);
        add_to(store, body, self.context.body.velocity, impulse / mass)?;
        match at {
            Some(at) => self.twist(store, body, |center| (at - center).cross(impulse)),
            None => Ok(()),
        }
    }

    pub fn apply_angular_impulse(&self, store: &mut Store, body: ObjectId, impulse: Vec3) -> Outcome {
        self.twist(store, body, |_| impulse)
    }

    /// `impulse` gives the angular one from the centre of mass.
    fn twist(&self, store: &mut Store, body: ObjectId, impulse: impl FnOnce(Vec3) -> Vec3) -> Outcome {
        let entity = store.parent(body);
        let pose = store.pose(entity);
        let description = self.context.describe(store, entity);
        if description.body_type != BodyType::Dynamic || description.is_empty() {
            return Ok(());
        }
        let share = |collider: Collider| collider.mass_properties().transform_by(collider.position());
        let mass: MassProperties =
            description.colliders(store, &self.context, entity, RapierPose::IDENTITY).map(share).sum();
        let axes = pose.rotation * mass.principal_inertia_local_frame;
        let turned =
            axes * (mass.inv_principal_inertia * (axes.inverse() * impulse(mass.world_com(&rapier_pose(pose)))));
        add_to(store, body, self.context.body.spin, turned.map(f32::to_degrees))
    }
}

impl Step<'_> {
    fn force_field(&self, id: ObjectId) -> ForceField {
        let (columns, pose) = (self.context.force_field, self.store.pose(id));
        let region = match (self.store.get(id, columns.radius), self.store.get(id, columns.size)) {
            (Some(radius), _) => Region::Sphere(sane_length(radius * pose.scale.abs().max_element())),
            (None, Some(size)) => Region::Box((size * pose.scale).map(sane_length) / 2.0),
            (None, None) => Region::Everywhere,
        };
        ForceField {
            center: within_reach(pose.position),
            rotation: pose.rotation,
            region,
            acceleration: pose.rotation * self.store.get(id, columns.acceleration),
            attraction: self.store.get(id, columns.attraction),
            wind: pose.rotation * self.store.get(id, columns.wind),
            drag: self.store.get(id, columns.drag).max(0.0),
            fades: self.store.get(id, columns.fades),
        }
    }

    pub fn apply_force_fields(&mut self) {
        self.simulation.scratch.force_fields.clear();
        for id in self.store.each(native!("ForceField")) {
            if self.store.get(id, self.context.force_field.enabled) && !self.store.is_paused(id) {
                let field = self.force_field(id);
                self.simulation.scratch.force_fields.push(field);
            }
        }
        let Simulation { rapier, links, scratch, .. } = &mut *self.simulation;
        scratch.unstepped.clear();
        if scratch.force_fields.iter().any(|field| !matches!(field.region, Region::Everywhere)) {
            scratch.bodies.clear();
            scratch.bodies.extend(rapier.islands.active_bodies());
            scratch.bodies.sort_unstable_by_key(|body| body.into_raw_parts());
            let is_stepped = |body: &_| {
                scratch
                    .bodies
                    .binary_search_by_key(&rapier3d::prelude::RigidBodyHandle::into_raw_parts(*body), |it| {
                        it.into_raw_parts()
                    })
                    .is_ok()
            };
            let awake =
                rapier.bodies.iter().filter(|(_, body)| body.is_dynamic() && body.is_enabled() && !body.is_sleeping());
            scratch.unstepped.extend(awake.map(|(body, _)| body).filter(|body| !is_stepped(body)));
        }
        for field in &scratch.force_fields {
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
                scratch.bodies.extend(&scratch.unstepped);
                scratch.bodies.sort_unstable_by_key(|body| body.into_raw_parts());
                scratch.bodies.dedup();
            } else {
                scratch.bodies.extend(rapier.bodies.iter().filter(|(_, body)| body.is_dynamic()).map(|(body, _)| body));
            }
            for &handle in &scratch.bodies {
                let body = &rapier.bodies[handle];
                let change = field.velocity_change(body.translation(), body.linvel(), body.mass().max(1e-6));
                let free = links.get(&serial_in(body.user_data)).map_or(Vec3::ONE, |link| link.description.free_axes());
                if change * free != Vec3::ZERO {
                    let velocity = (body.linvel() + change * free).clamp_length_max(FARTHEST);
                    rapier.bodies[handle].set_linvel(velocity, true);
                }
            }
        }
    }
}

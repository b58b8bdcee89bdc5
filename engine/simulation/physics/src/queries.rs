//! Rays, moving shapes and overlaps.
//!
//! A query changes nothing in rapier, or asking would alter the game. What has been made or moved since the last step
//! is kept in a second, small tree, and counts in place of what rapier has of it.

use std::cell::Cell;
use std::ops::Range;

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Serial, Store};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::parry::query::{RayCast, ShapeCastOptions, cast_shapes, intersection_test};
use rapier3d::prelude::{Aabb, Ball, Collider, Pose, Ray, Shape};
use rustc_hash::FxHashMap;

use crate::description::{BodyDescription, is_underside, layer_bit};
use crate::shapes::{cuboid, sane_length};
use crate::simulation::{FARTHEST, Simulation, rapier_pose, serial_in, within_reach};
use crate::{Context, Physics, Staleness};

/// What testing one simple collider counts as against a script's budget, and what taking in one that has moved does.
const TURNS_OF_A_TEST: usize = 30;
const TURNS_OF_A_RENEWAL: usize = 200;

#[derive(Clone, Copy)]
pub enum QueryShape {
    Sphere { radius: f32 },
    Box { size: Vec3 },
}

impl QueryShape {
    fn with_rapier_shape<T>(self, work: impl FnOnce(&dyn Shape) -> T) -> T {
        match self {
            Self::Sphere { radius } => work(&Ball::new(sane_length(radius))),
            Self::Box { size } => work(&cuboid(size)),
        }
    }
}

/// Which colliders a query sees. It also counts the work that queries with it have taken.
pub struct Filter {
    ignored: ObjectId,
    layers: u32,
    sees_sensors: bool,
    sees_characters: bool,
    turns: Cell<usize>,
}

impl Filter {
    /// Leaves out an entity with all below it. No `layers` means all.
    pub fn new(store: &Store, ignored: ObjectId, layers: impl Iterator<Item = ObjectId>, sees_sensors: bool) -> Self {
        let layers = layers.map(|layer| layer_bit(store, layer)).reduce(|all, bit| all | bit).unwrap_or(u32::MAX);
        Self { ignored, layers, sees_sensors, sees_characters: true, turns: Cell::new(0) }
    }

    /// What a camera keeps clear of: all that is solid but characters, and the layers that it `ignores`.
    pub fn for_camera(store: &Store, subject: ObjectId, ignores: impl Iterator<Item = ObjectId>) -> Self {
        let layers = ignores.fold(u32::MAX, |seen, layer| seen & !layer_bit(store, layer));
        Self { ignored: subject, layers, sees_sensors: false, sees_characters: false, turns: Cell::new(0) }
    }

    /// In loop turns of a script.
    pub fn work(&self) -> usize {
        self.turns.get()
    }

    fn spend(&self, turns: usize) {
        self.turns.update(|spent| spent + turns);
    }

    fn sees(&self, store: &Store, entity: ObjectId, collider: &Collider) -> bool {
        (self.sees_sensors || !collider.is_sensor())
            && collider.collision_groups().memberships.bits() & self.layers != 0
            && !is_underside(collider)
            && store.is_live(entity)
            && (self.sees_characters
                || store.entity_chain(entity).all(|above| store.component(above, native!("Character")).is_none()))
            && (self.ignored == ObjectId::NONE || store.entity_chain(entity).all(|above| above != self.ignored))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub entity: ObjectId,
    pub point: Vec3,
    pub normal: Vec3,
    pub distance: f32,
}

/// The colliders of the entities that were made or moved since the last step.
#[derive(Clone, Default)]
pub(crate) struct RecentColliders {
    tree: Bvh,
    /// By their leaves in the tree.
    colliders: Vec<(ObjectId, Collider)>,
    leaves: FxHashMap<Serial, Range<u32>>,
}

impl RecentColliders {
    pub fn clear(&mut self) {
        if !self.leaves.is_empty() {
            for leaf in self.leaves.drain().flat_map(|(_, leaves)| leaves) {
                self.tree.remove(leaf);
            }
            self.colliders.clear();
        }
    }

    fn renew(&mut self, store: &Store, context: &Context, entity: ObjectId) {
        let old = self.leaves.remove(&Serial::of(entity)).unwrap_or_default();
        let pose = store.pose(entity);
        let description =
            if store.is_live(entity) { context.describe(store, entity) } else { BodyDescription::default() };
        // An entity that is moved and looked for again and again keeps its leaves.
        let first = if description.collider_count() <= old.len() { old.start } else { self.colliders.len() as u32 };
        for leaf in old {
            self.tree.remove(leaf);
        }
        let mut next = first;
        for collider in description.colliders(store, context, entity, rapier_pose(pose)) {
            self.tree.insert(collider.compute_aabb(), next);
            match self.colliders.get_mut(next as usize) {
                Some(place) => *place = (entity, collider),
                None => self.colliders.push((entity, collider)),
            }
            next += 1;
        }
        self.leaves.insert(Serial::of(entity), first..next);
    }
}

impl Physics {
    /// The first collider that a ray, or a shape that moves along it, meets. Of two that are equally near, the older.
    pub fn cast(
        &mut self,
        store: &mut Store,
        shape: Option<QueryShape>,
        (from, direction): (Vec3, Vec3),
        reach: f32,
        filter: &Filter,
    ) -> Option<Hit> {
        let direction = within_reach(direction).try_normalize().filter(|_| reach >= 0.0)?;
        let (ray, reach) = (Ray::new(within_reach(from), direction), reach.min(FARTHEST));
        match shape {
            Some(shape) => shape.with_rapier_shape(|shape| self.nearest_hit(store, Some(shape), &ray, reach, filter)),
            None => self.nearest_hit(store, None, &ray, reach, filter),
        }
    }

    fn nearest_hit(
        &mut self,
        store: &mut Store,
        shape: Option<&dyn Shape>,
        ray: &Ray,
        reach: f32,
        filter: &Filter,
    ) -> Option<Hit> {
        let reach = Cell::new(reach);
        let girth = shape.map_or(Vec3::ZERO, |shape| shape.compute_local_aabb().half_extents()) + 1e-3;
        let is_on_the_way =
            |bounds: &Aabb| Aabb::new(bounds.mins - girth, bounds.maxs + girth).intersects_local_ray(ray, reach.get());
        let mut nearest: Option<Hit> = None;
        self.search(store, filter, is_on_the_way, |entity, collider| {
            if let Some(hit) = hit_on(entity, collider, shape, ray, reach.get())
                && nearest.is_none_or(|known| (hit.distance, entity) < (known.distance, known.entity))
            {
                nearest = Some(hit);
                reach.set(hit.distance);
            }
        });
        nearest
    }

    /// The entities that a shape overlaps, by age.
    pub fn overlap(&mut self, store: &mut Store, shape: QueryShape, center: Vec3, filter: &Filter) -> Vec<ObjectId> {
        let (pose, mut found) = (Pose::from_translation(within_reach(center)), Vec::new());
        shape.with_rapier_shape(|shape| {
            let around = shape.compute_aabb(&pose);
            let test = |entity, other: &Collider| {
                if intersection_test(&pose, shape, other.position(), other.shape()).is_ok_and(|test| test.intersecting)
                    || crate::sensors::encloses(other, pose.translation)
                {
                    found.push(entity);
                }
            };
            self.search(store, filter, |bounds| bounds.intersects(&around), test);
        });
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Visits the colliders whose boxes pass a test, in no particular order.
    pub(crate) fn search(
        &mut self,
        store: &mut Store,
        filter: &Filter,
        passes: impl Fn(&Aabb) -> bool,
        mut visit: impl FnMut(ObjectId, &Collider),
    ) {
        let (context, simulation) = (&self.context, self.simulation.get_or_insert_with(Simulation::new));
        while let Some(id) = store.take_changed(context.topics.unseen) {
            if store.exists(id) {
                context.topics.gather(store, id, Staleness::Moved, &mut simulation.scratch.stale);
            }
        }
        filter.spend(TURNS_OF_A_TEST + TURNS_OF_A_RENEWAL * simulation.scratch.stale.len());
        for (entity, _) in simulation.scratch.stale.drain(..) {
            simulation.recent.renew(store, context, entity);
        }
        let passes = |bounds: &Aabb| {
            filter.spend(1);
            passes(bounds)
        };
        let (scene, recent) = (simulation.rapier.query_pipeline(), &simulation.recent);
        let settled = scene.bvh.leaves(|node| passes(&node.aabb())).filter_map(|leaf| {
            let (collider, _) = scene.colliders.get_unknown_gen(leaf)?;
            let serial = Some(serial_in(collider.user_data)).filter(|serial| !recent.leaves.contains_key(serial))?;
            Some((simulation.links.get(&serial)?.entity, collider))
        });
        let moved = recent.tree.leaves(|node| passes(&node.aabb())).map(|leaf| &recent.colliders[leaf as usize]);
        for (entity, collider) in settled.chain(moved.map(|(entity, collider)| (*entity, collider))) {
            if filter.sees(store, entity, collider) {
                let shape = collider.shape();
                let is_composite = shape.as_composite_shape().is_some() || shape.as_heightfield().is_some();
                filter.spend(if is_composite { 20 * TURNS_OF_A_TEST } else { TURNS_OF_A_TEST });
                visit(entity, collider);
            }
        }
    }
}

fn hit_on(entity: ObjectId, collider: &Collider, shape: Option<&dyn Shape>, ray: &Ray, reach: f32) -> Option<Hit> {
    let place = collider.position();
    let (distance, point, normal) = if let Some(shape) = shape {
        let (start, options) = (Pose::from_translation(ray.origin), ShapeCastOptions::with_max_time_of_impact(reach));
        let hit = cast_shapes(place, Vec3::ZERO, collider.shape(), &start, ray.dir, shape, options).ok()??;
        (hit.time_of_impact, place * hit.witness1, place.rotation * hit.normal1)
    } else {
        let hit = collider.shape().cast_ray_and_get_normal(place, ray, reach, true)?;
        (hit.time_of_impact, ray.point_at(hit.time_of_impact), hit.normal)
    };
    let point = if point.is_finite() { point } else { ray.origin };
    Some(Hit { entity, point, normal: normal.normalize_or(-ray.dir), distance })
}

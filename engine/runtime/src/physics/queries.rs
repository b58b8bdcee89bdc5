//! Rays, moving shapes and overlaps.
//!
//! A query changes nothing in rapier, or asking would alter the game. What has been made or moved since the last step
//! is kept in a second, small tree, and counts in place of what rapier has of it.

use std::cell::Cell;
use std::ops::Range;

use glam::Vec3;
use lindwurm_base::name;
use lindwurm_program::{Reference, Value};
use lindwurm_vm::{Fault, NativeFrame, ObjectId, Outcome, Ref, Work};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::parry::query::{RayCast, ShapeCastOptions, cast_shapes, intersection_test};
use rapier3d::prelude::{Aabb, Ball, Collider, Pose, Ray, RigidBodySet, Shape};
use rustc_hash::FxHashMap;

use super::shapes::{Makeup, cuboid, sane};
use super::{FARTHEST, Physics, rapier_pose};
use crate::World;
use crate::game::Run;
use crate::natives::{Table, object_list};
use crate::watch::Stir;
use crate::world::serial;

pub(super) const NATIVES: Table = &[
    ("raycast(vec3,vec3,float,Entity?,list<CollisionLayer>,bool)", |run, frame| cast(run, frame, None)),
    ("sphere_cast(vec3,float,vec3,float,Entity?,list<CollisionLayer>,bool)", |run, frame| {
        let ball = Ball::new(sane(run.argument(frame, 1)));
        cast(run, frame, Some(&ball))
    }),
    ("box_cast(vec3,vec3,vec3,float,Entity?,list<CollisionLayer>,bool)", |run, frame| {
        let shape = cuboid(run.argument(frame, 1));
        cast(run, frame, Some(&shape))
    }),
    ("overlap_sphere(vec3,float,Entity?,list<CollisionLayer>,bool)", |run, frame| {
        let ball = Ball::new(sane(run.argument(frame, 1)));
        overlap(run, frame, &ball)
    }),
    ("overlap_box(vec3,vec3,Entity?,list<CollisionLayer>,bool)", |run, frame| {
        let shape = cuboid(run.argument(frame, 1));
        overlap(run, frame, &shape)
    }),
    ("touching(Entity)", |run, frame| {
        let (id, world) = (run.receiver(frame)?, &*run.world);
        let others = world.touching(id).filter(|&other| world.is_live(other));
        run.machine.arguments(frame).give(object_list(others.collect()))
    }),
];

/// What testing one simple collider counts as against the budget, and what taking in one that has moved does.
const TURNS_OF_A_TEST: usize = 30;
const TURNS_OF_A_RENEWAL: usize = 200;

#[derive(Clone, Default)]
pub(super) struct Fresh {
    tree: Bvh,
    /// By their leaves in the tree.
    colliders: Vec<(ObjectId, Collider)>,
    leaves: FxHashMap<u64, Range<u32>>,
    pub no_bodies: RigidBodySet,
}

impl Fresh {
    pub fn clear(&mut self) {
        if !self.leaves.is_empty() {
            self.leaves.drain().flat_map(|(_, leaves)| leaves).for_each(|leaf| self.tree.remove(leaf));
            self.colliders.clear();
        }
    }

    fn renew(&mut self, world: &World, entity: ObjectId) {
        let (old, pose) = (self.leaves.remove(&serial(entity)).unwrap_or_default(), world.pose(entity));
        let makeup = if world.is_live(entity) { Makeup::of(world, entity, pose.scale) } else { Makeup::default() };
        // An entity that is moved and looked for again and again keeps its places.
        let first =
            if makeup.places(Pose::IDENTITY).count() <= old.len() { old.start } else { self.colliders.len() as u32 };
        old.for_each(|leaf| self.tree.remove(leaf));
        let mut next = first;
        for collider in makeup.colliders(world, entity, rapier_pose(pose)) {
            self.tree.insert(collider.compute_aabb(), next);
            match self.colliders.get_mut(next as usize) {
                Some(place) => *place = (entity, collider),
                None => self.colliders.push((entity, collider)),
            }
            next += 1;
        }
        self.leaves.insert(serial(entity), first..next);
    }
}

struct Filter {
    ignored: ObjectId,
    layers: u32,
    sensors: bool,
}

impl Filter {
    /// From the last three arguments, of which `first` is the first.
    fn read(run: &mut Run, frame: &NativeFrame, first: usize) -> Self {
        let layers: Ref = run.argument(frame, first + 1);
        let bits =
            layers.list().map_or(&[][..], |list| &list.words).iter().map(|&layer| run.world.layer_bit(ObjectId(layer)));
        let layers = bits.reduce(|all, bit| all | bit).unwrap_or(u32::MAX);
        Self { ignored: run.argument(frame, first), layers, sensors: run.argument(frame, first + 2) }
    }
}

impl World {
    /// Gives the number of entities that it had to look at again.
    fn catch_up(&mut self, physics: &mut Physics) -> usize {
        while let Some(id) = self.watch.unseen.pop() {
            if self.find(id).is_some() {
                self.object_mut(id).marks.unseen = false;
                self.gather_bodies(id, Stir::Moved, &mut physics.scratch.stirred);
            }
        }
        let count = physics.scratch.stirred.len();
        physics.scratch.stirred.drain(..).for_each(|(entity, _)| physics.fresh.renew(self, entity));
        count
    }

    /// Visits the colliders whose boxes pass a test, in no particular order.
    fn search(
        &mut self,
        frame: &NativeFrame,
        filter: &Filter,
        passes: impl Fn(&Aabb) -> bool,
        mut visit: impl FnMut(ObjectId, &Collider),
    ) {
        self.with_physics(|world, physics| {
            frame.spend(Work::Turns(TURNS_OF_A_TEST + TURNS_OF_A_RENEWAL * world.catch_up(physics)));
            let passes = |bounds: &Aabb| {
                frame.spend(Work::Turns(1));
                passes(bounds)
            };
            let (scene, fresh) = (physics.rapier.query_pipeline(), &physics.fresh);
            let settled = scene.bvh.leaves(|node| passes(&node.aabb())).filter_map(|leaf| {
                let (collider, _) = scene.colliders.get_unknown_gen(leaf)?;
                let key = Some(collider.user_data as u64).filter(|key| !fresh.leaves.contains_key(key))?;
                Some((physics.links.get(&key)?.entity, collider))
            });
            let recent = fresh.tree.leaves(|node| passes(&node.aabb())).map(|leaf| &fresh.colliders[leaf as usize]);
            for (entity, collider) in settled.chain(recent.map(|(entity, collider)| (*entity, collider))) {
                let counts = (filter.sensors || !collider.is_sensor())
                    && collider.collision_groups().memberships.bits() & filter.layers != 0
                    && world.is_live(entity)
                    && (filter.ignored == ObjectId::NONE
                        || world.entity_chain(entity).all(|above| above != filter.ignored));
                if counts {
                    let is_composite =
                        collider.shape().as_composite_shape().is_some() || collider.shape().as_heightfield().is_some();
                    frame.spend(Work::Turns(if is_composite { 20 * TURNS_OF_A_TEST } else { TURNS_OF_A_TEST }));
                    visit(entity, collider);
                }
            }
        });
    }
}

fn point(run: &mut Run, frame: &NativeFrame, index: usize) -> Outcome<Vec3> {
    let point = Some(run.argument::<Vec3>(frame, index)).filter(|point| point.is_finite());
    point.map(super::within_reach).ok_or_else(|| Fault::new("a point or direction cannot be NaN or infinite"))
}

fn cast(run: &mut Run, frame: &NativeFrame, shape: Option<&dyn Shape>) -> Outcome {
    let next = 1 + usize::from(shape.is_some());
    let (from, direction) = (point(run, frame, 0)?, point(run, frame, next)?.try_normalize());
    let (reach, filter) = (run.argument::<f32>(frame, next + 1), Filter::read(run, frame, next + 2));
    let Some(direction) = direction.filter(|_| reach >= 0.0) else {
        return run.machine.arguments(frame).give_value(&Value::None);
    };
    let (ray, reach, mut nearest) = (Ray::new(from, direction), Cell::new(reach.min(FARTHEST)), None);
    let girth = shape.map_or(Vec3::ZERO, |shape| shape.compute_local_aabb().half_extents()) + 1e-3;
    let passes =
        |bounds: &Aabb| Aabb::new(bounds.mins - girth, bounds.maxs + girth).intersects_local_ray(&ray, reach.get());
    run.world.search(frame, &filter, passes, |entity, other| {
        let (place, start) = (other.position(), Pose::from_translation(from));
        let hit = match shape {
            None => other
                .shape()
                .cast_ray_and_get_normal(place, &ray, reach.get(), true)
                .map(|hit| (hit.time_of_impact, ray.point_at(hit.time_of_impact), hit.normal)),
            Some(shape) => {
                let options = ShapeCastOptions::with_max_time_of_impact(reach.get());
                let hit =
                    cast_shapes(place, Vec3::ZERO, other.shape(), &start, direction, shape, options).ok().flatten();
                hit.map(|hit| (hit.time_of_impact, place * hit.witness1, place.rotation * hit.normal1))
            }
        };
        // Of two that are equally near, the older.
        if let Some((distance, at, normal)) = hit
            && nearest.is_none_or(|(known, older, _, _)| (distance, entity) < (known, older))
        {
            nearest = Some((distance, entity, if at.is_finite() { at } else { from }, normal.normalize_or(-direction)));
            reach.set(distance);
        }
    });
    let hit = nearest.map_or(Value::None, |(distance, entity, at, normal)| {
        let vector = |of: Vec3| Value::Vector(of.extend(0.0).to_array());
        Value::Struct(
            [
                (name!("entity"), Value::Object(Reference::Live(entity.0))),
                (name!("point"), vector(at)),
                (name!("normal"), vector(normal)),
                (name!("distance"), Value::Float(distance.into())),
            ]
            .into(),
        )
    });
    run.machine.arguments(frame).give_value(&hit)
}

fn overlap(run: &mut Run, frame: &NativeFrame, shape: &dyn Shape) -> Outcome {
    let (pose, filter, mut found) =
        (Pose::from_translation(point(run, frame, 0)?), Filter::read(run, frame, 2), Vec::new());
    let around = shape.compute_aabb(&pose);
    run.world.search(
        frame,
        &filter,
        |bounds| bounds.intersects(&around),
        |entity, other| {
            if intersection_test(&pose, shape, other.position(), other.shape()).is_ok_and(|test| test.intersecting) {
                found.push(entity);
            }
        },
    );
    found.sort_unstable();
    found.dedup();
    run.machine.arguments(frame).give(object_list(found))
}

//! Physics as scripts meet it: its events, forces and queries. The rest is in [`lindwurm_physics`].

use std::rc::Rc;

use glam::{Vec3, Vec3Swizzles};
use lindwurm_assets::NoAssets;
use lindwurm_base::{name, native};
use lindwurm_physics::{Contact, Filter, Hit, PairState, QueryShape};
pub use lindwurm_physics::{Heightfield, Outline, Physics};
use lindwurm_program::{Reference, Value};
use lindwurm_vm::{Cell, Fault, List, NativeFrame, ObjectId, Outcome, Work, schema_struct};
use lindwurm_world::Binder;

use crate::World;
use crate::feature::{Declaration, Feature};
use crate::native::{AnyValue, Existing, Native, native_fn};
use crate::run::Run;
use crate::tick::{DT, Phase};

schema_struct! { struct Touch { other: ObjectId, point: Vec3, normal: Vec3 } }

impl Feature for Physics {
    const DECLARATION: Declaration = Declaration {
        natives: NATIVES,
        phases: &[(Phase::Physics, step)],
        before_removal: Some(end_contacts_and_joints),
        scene_left: Some(|world| world.features.physics.clear(&mut world.store)),
        assets_changed: Some(|world| {
            world.features.physics.set_assets(&mut world.store, world.environment.assets.clone());
        }),
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        Physics::bind(binder, Rc::new(NoAssets))
    }

    fn bytes(&self) -> usize {
        Physics::bytes(self)
    }
}

const NATIVES: &[Native] = &[
    native_fn!("Body.apply_impulse", |run, _, this: Existing, impulse: Vec3, at: Option<Vec3>| {
        run.world.features.physics.apply_impulse(&mut run.world.store, this, impulse, at)?;
    }),
    native_fn!("Body.apply_force", |run, _, this: Existing, force: Vec3, at: Option<Vec3>| {
        run.world.features.physics.apply_impulse(&mut run.world.store, this, force * DT as f32, at)?;
    }),
    native_fn!("Body.apply_torque", |run, _, this: Existing, torque: Vec3| {
        run.world.features.physics.apply_angular_impulse(&mut run.world.store, this, torque * DT as f32)?;
    }),
    native_fn!("raycast(vec3,vec3,float,Entity?,list<CollisionLayer>,bool)", |run,
                                                                              frame,
                                                                              from: Vec3,
                                                                              direction: Vec3,
                                                                              reach: f32,
                                                                              ignore: ObjectId,
                                                                              layers: List<ObjectId>,
                                                                              sensors: bool|
     -> AnyValue {
        let filter = Filter::new(&run.world.store, ignore, layers.iter(), sensors);
        cast(run.world, frame, None, (from, direction), reach, &filter)?
    }),
    native_fn!("sphere_cast(vec3,float,vec3,float,Entity?,list<CollisionLayer>,bool)", |run,
                                                                                        frame,
                                                                                        from: Vec3,
                                                                                        radius: f32,
                                                                                        direction: Vec3,
                                                                                        reach: f32,
                                                                                        ignore: ObjectId,
                                                                                        layers: List<ObjectId>,
                                                                                        sensors: bool|
     -> AnyValue {
        let filter = Filter::new(&run.world.store, ignore, layers.iter(), sensors);
        cast(run.world, frame, Some(QueryShape::Sphere { radius }), (from, direction), reach, &filter)?
    }),
    native_fn!("box_cast(vec3,vec3,vec3,float,Entity?,list<CollisionLayer>,bool)", |run,
                                                                                    frame,
                                                                                    from: Vec3,
                                                                                    size: Vec3,
                                                                                    direction: Vec3,
                                                                                    reach: f32,
                                                                                    ignore: ObjectId,
                                                                                    layers: List<ObjectId>,
                                                                                    sensors: bool|
     -> AnyValue {
        let filter = Filter::new(&run.world.store, ignore, layers.iter(), sensors);
        cast(run.world, frame, Some(QueryShape::Box { size }), (from, direction), reach, &filter)?
    }),
    native_fn!("overlap_sphere(vec3,float,Entity?,list<CollisionLayer>,bool)", |run,
                                                                                frame,
                                                                                center: Vec3,
                                                                                radius: f32,
                                                                                ignore: ObjectId,
                                                                                layers: List<ObjectId>,
                                                                                sensors: bool|
     -> List<ObjectId> {
        let filter = Filter::new(&run.world.store, ignore, layers.iter(), sensors);
        overlap(run.world, frame, QueryShape::Sphere { radius }, center, &filter)?
    }),
    native_fn!("overlap_box(vec3,vec3,Entity?,list<CollisionLayer>,bool)", |run,
                                                                            frame,
                                                                            center: Vec3,
                                                                            size: Vec3,
                                                                            ignore: ObjectId,
                                                                            layers: List<ObjectId>,
                                                                            sensors: bool|
     -> List<ObjectId> {
        let filter = Filter::new(&run.world.store, ignore, layers.iter(), sensors);
        overlap(run.world, frame, QueryShape::Box { size }, center, &filter)?
    }),
    native_fn!("Character.has_room_to_stand", |run, frame, this: Existing| -> bool {
        let filter = Filter::new(&run.world.store, run.world.store.parent(this), std::iter::empty(), false);
        let has_room = run.world.features.physics.has_room_to_stand(&mut run.world.store, this, &filter);
        frame.spend(Work::Turns(filter.work()));
        has_room
    }),
    native_fn!("camera_cast(vec3,float,vec3,Entity?,list<CollisionLayer>)", |run,
                                                                             frame,
                                                                             from: Vec3,
                                                                             radius: f32,
                                                                             to: Vec3,
                                                                             subject: ObjectId,
                                                                             ignores: List<ObjectId>|
     -> AnyValue {
        let filter = Filter::for_camera(&run.world.store, subject, ignores.iter());
        let way = if to == from { Vec3::Y } else { to - from };
        cast(run.world, frame, Some(QueryShape::Sphere { radius }), (from, way), from.distance(to), &filter)?
    }),
    native_fn!("touching(Entity)", |run, _, entity: Existing| -> List<ObjectId> {
        run.world.features.physics.touching(entity).filter(|&other| run.world.store.is_live(other)).collect()
    }),
    native_fn!("Terrain.height_at", |run, frame, this: Existing, point: Vec3| -> f32 {
        surface(run.world, frame, this, point).0
    }),
    native_fn!("Terrain.normal_at", |run, frame, this: Existing, point: Vec3| -> Vec3 {
        surface(run.world, frame, this, point).1
    }),
];

fn check_finite(points: &[Vec3]) -> Outcome {
    if !points.iter().all(|point| point.is_finite()) {
        return Err(Fault::new("a point or direction cannot be NaN or infinite"));
    }
    Ok(())
}

/// Gives a `RayHit?`.
fn cast(
    world: &mut World,
    frame: &NativeFrame,
    shape: Option<QueryShape>,
    ray: (Vec3, Vec3),
    reach: f32,
    filter: &Filter,
) -> Outcome<AnyValue> {
    check_finite(&[ray.0, ray.1])?;
    let hit = world.features.physics.cast(&mut world.store, shape, ray, reach, filter);
    frame.spend(Work::Turns(filter.work()));
    let Some(Hit { entity, point, normal, distance }) = hit else { return Ok(AnyValue(Value::None)) };
    let vector = |of: Vec3| Value::Vector(of.extend(0.0).to_array());
    let members = [
        (name!("entity"), Value::Object(Reference::Live(entity.0))),
        (name!("point"), vector(point)),
        (name!("normal"), vector(normal)),
        (name!("distance"), Value::Float(distance.into())),
    ];
    Ok(AnyValue(Value::Struct(members.into())))
}

fn overlap(
    world: &mut World,
    frame: &NativeFrame,
    shape: QueryShape,
    center: Vec3,
    filter: &Filter,
) -> Outcome<List<ObjectId>> {
    check_finite(&[center])?;
    let found = world.features.physics.overlap(&mut world.store, shape, center, filter);
    frame.spend(Work::Turns(filter.work()));
    Ok(found.into_iter().collect())
}

/// The height and the normal of a Terrain, in the scene, under or over a point.
fn surface(world: &World, frame: &NativeFrame, terrain: ObjectId, point: Vec3) -> (f32, Vec3) {
    const TURNS_OF_A_HEIGHT: usize = 50;
    frame.spend(Work::Turns(TURNS_OF_A_HEIGHT));
    let pose = world.store.pose(terrain);
    let local = pose.rotation.inverse() * (point - pose.position);
    let (height, normal) = world.features.physics.heightfield(&world.store, terrain).surface(local.xz());
    (pose.position.y + (pose.rotation * local.with_y(height)).y, pose.rotation * normal)
}

fn step(run: &mut Run) {
    let Some(outcome) = run.world.features.physics.step(&mut run.world.store) else { return };
    for id in outcome.reread {
        run.world.check_minimums(id);
    }
    announce_contacts(run);
    for (character, crusher) in outcome.crushed {
        if run.world.store.is_live(character) {
            run.send_with_components(character, native!("crushed"), Cell::words(&[crusher.0]));
        }
    }
    for joint in outcome.broken {
        run.send_with_components(run.world.store.parent(joint), native!("joint_broken"), Cell::words(&[joint.0]));
        run.world.store.despawn(joint);
    }
    for entity in outcome.fallen {
        if run.world.store.is_live(entity) {
            run.call_despawn(entity);
        }
    }
}

/// All contacts that have ended are told before any that begins.
fn announce_contacts(run: &mut Run) {
    let mut pairs = run.world.features.physics.take_changed_pairs();
    let mut known = std::mem::take(&mut run.world.state.resumed_contacts);
    pairs.retain(|&pair| {
        let state = run.world.features.physics.review(pair);
        if let PairState::Parted(first, second) = state {
            untouch(run, first, second);
        }
        state == PairState::Apart
    });
    for &pair in &pairs {
        let Some(Contact { first, second, point, normal }) =
            run.world.features.physics.begin_contact(&run.world.store, pair)
        else {
            continue;
        };
        if let Ok(at) = known.binary_search(&[first.min(second), first.max(second)]) {
            known.remove(at);
            continue;
        }
        // Both hear of it, even if the first despawns itself on hearing.
        for (id, other, normal) in [(first, second, -normal), (second, first, normal)] {
            run.send_fields(id, native!("touch"), Touch { other, point, normal });
        }
    }
    for [first, second] in known {
        untouch(run, first, second);
    }
    run.world.features.physics.recycle(pairs);
}

fn untouch(run: &mut Run, first: ObjectId, second: ObjectId) {
    run.send_with_components(first, native!("untouch"), Cell::words(&[second.0]));
    run.send_with_components(second, native!("untouch"), Cell::words(&[first.0]));
}

/// Ends the contacts of the dying while both sides can still be read. That may despawn more.
fn end_contacts_and_joints(run: &mut Run) {
    let mut next = 0;
    while let Some(&id) = run.world.store.dying().get(next) {
        next += 1;
        while let Some(other) = run.world.features.physics.end_a_contact(id) {
            untouch(run, id.min(other), id.max(other));
        }
    }
    run.world.features.physics.despawn_loose_joints(&mut run.world.store);
}

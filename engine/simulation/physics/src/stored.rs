//! Physics as a save holds it: without the triangles and heights of what stands still, which the content has.

mod first_release;

use std::collections::BTreeMap;

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Serial, Store};
use rapier3d::prelude::{Collider, ColliderHandle, PhysicsWorld, Pose, ShapeType, SharedShape};

use crate::bodies::BodyLink;
use crate::seams::Scenery;
use crate::simulation::Simulation;
use crate::{Context, Physics, Staleness};

/// Names the layout of the bytes of [`StoredPhysics`]. It must change with rapier's version, and with the order or the
/// types of the simulation's fields. A save with another has its physics rebuilt from its objects.
pub const STORED_LAYOUT: &str = "rapier3d 0.36, links 4";

/// No collider has this shape, but one whose own has been left out.
const LEFT_OUT: ShapeType = ShapeType::Segment;

/// A copy of the simulation, which any thread can encode.
pub struct StoredPhysics(Option<Box<Simulation>>);

impl StoredPhysics {
    /// # Errors
    /// If rapier has something that cannot be encoded.
    pub fn to_bytes(&self) -> postcard::Result<Vec<u8>> {
        postcard::to_stdvec(&self.0)
    }
}

/// The changes that the next step has to take in.
pub struct Pending {
    pub bodies: Vec<(Serial, Staleness)>,
    pub joints: bool,
}

/// A collider that has no body, without the marks by which rapier would take it for changed and forget its contacts.
fn settled(collider: Collider) -> Collider {
    let mut scratch = PhysicsWorld::default();
    let handle = scratch.colliders.insert(collider);
    scratch.detect_collisions(&(), &());
    scratch.colliders[handle].clone()
}

fn is_up_to_date(link: &BodyLink, store: &Store, context: &Context) -> bool {
    store.is_live(link.entity) && context.describe(store, link.entity) == link.description
}

impl Physics {
    pub fn to_stored(&self, store: &Store) -> StoredPhysics {
        let Some(mut simulation) = self.simulation.clone() else { return StoredPhysics(None) };
        let colliders = &mut simulation.rapier.colliders;
        let is_large = |&handle: &ColliderHandle| {
            let large = [ShapeType::TriMesh, ShapeType::HeightField, ShapeType::ConvexPolyhedron];
            colliders.get(handle).is_some_and(|collider| large.contains(&collider.shape().shape_type()))
        };
        let links = simulation.links.values().filter(|link| link.host.is_none() && link.description.needs_assets());
        let links = links.filter(|link| is_up_to_date(link, store, &self.context));
        let large: Vec<_> = links.flat_map(|link| &link.colliders).copied().filter(is_large).collect();
        // Putting shapes back wipes rapier's list of changes, so that must be empty.
        if !large.is_empty() && colliders.clone().take_modified().is_empty() {
            for handle in large {
                colliders[handle].set_shape(SharedShape::segment(Vec3::ZERO, Vec3::Y));
            }
        }
        StoredPhysics(Some(simulation))
    }

    pub fn pending(&self, store: &Store) -> Pending {
        let mut bodies = BTreeMap::new();
        for (staleness, topic) in self.context.topics.stale {
            for id in store.changed(topic) {
                bodies.insert(Serial::of(id), if store.exists(id) { staleness } else { Staleness::Remade });
            }
        }
        let joints_are_stale = self.simulation.as_ref().is_some_and(|simulation| simulation.joints_are_stale);
        Pending {
            bodies: bodies.into_iter().collect(),
            joints: joints_are_stale || store.has_changes(self.context.topics.joints),
        }
    }

    /// Takes over the shapes that another game's physics has made.
    pub fn share_shapes(&mut self, other: &Self) {
        self.context.shapes = other.context.shapes.clone();
    }

    /// Goes on from a save whose objects are in the store. `id_of` gives a dead id for a serial number that none has.
    /// If the bytes cannot be read, every body is made anew, since filling the store has listed them all as changed.
    pub fn restore(
        &mut self,
        store: &mut Store,
        (layout, bytes): (&str, &[u8]),
        pending: Pending,
        id_of: impl Fn(Serial) -> ObjectId,
    ) {
        if layout != STORED_LAYOUT {
            let touching = (layout == first_release::LAYOUT).then(|| first_release::touching(bytes)).flatten();
            self.simulation = touching.map(|touching| Box::new(Simulation { touching, ..*Simulation::new() }));
            return;
        }
        let Ok(stored) = postcard::from_bytes::<Option<Box<Simulation>>>(bytes) else { return };
        self.simulation = stored;
        if let Some(simulation) = &mut self.simulation {
            for (&serial, link) in &mut simulation.links {
                link.entity = id_of(serial);
                link.component =
                    store.exists(link.entity).then(|| store.component(link.entity, native!("Body"))).flatten();
            }
            for (&serial, link) in &mut simulation.joints {
                link.joint = id_of(serial);
            }
            simulation.joints_are_stale = pending.joints;
        }
        let topics = &self.context.topics;
        for topic in topics.stale.map(|(_, topic)| topic).into_iter().chain([topics.unseen, topics.joints]) {
            store.forget_changes(topic);
        }
        for (serial, staleness) in pending.bodies {
            let id = id_of(serial);
            if store.exists(id) {
                topics.note(store, id, staleness);
            } else {
                store.note_dead(topics.of(Staleness::Remade), id);
            }
        }
    }

    /// Puts back the shapes that a save left out, once the store has the present content. A body whose mesh or heights
    /// have been edited since is made anew.
    pub fn restore_shapes(&mut self, store: &mut Store) {
        let Some(simulation) = &mut self.simulation else { return };
        let (context, colliders) = (&self.context, &mut simulation.rapier.colliders);
        let mut lacked_any = false;
        for link in simulation.links.values_mut().filter(|link| link.description.needs_assets()) {
            let is_left_out = |handle| colliders.get(handle).is_some_and(|it| it.shape().shape_type() == LEFT_OUT);
            let left_out: Vec<bool> = link.colliders.iter().copied().map(is_left_out).collect();
            lacked_any |= left_out.contains(&true);
            if !is_up_to_date(link, store, context) {
                if left_out.contains(&true) {
                    // Or the stand-ins would be kept, if the colliders turn out to be the same.
                    link.description.forget_colliders();
                }
                context.topics.note(store, link.entity, Staleness::Remade);
                continue;
            }
            let made = link.description.colliders(store, context, link.entity, Pose::IDENTITY);
            for ((&handle, made), is_left_out) in link.colliders.iter().zip(made).zip(left_out) {
                if is_left_out {
                    let mut stored = colliders[handle].clone();
                    stored.set_shape(made.shared_shape().clone());
                    colliders[handle] = settled(stored);
                }
            }
        }
        if lacked_any {
            colliders.take_modified();
        }
        simulation.scenery = Scenery::of(colliders);
    }
}

//! Physics as a save holds it: without the triangles and heights of what stands still, which the content has.

use glam::Vec3;
use rapier3d::prelude::{Collider, ColliderHandle, PhysicsWorld, Pose, ShapeType, SharedShape};

use super::Physics;
use super::bodies::Link;
use super::shapes::Makeup;
use crate::World;
use crate::watch::Stir;

/// No collider has this shape, but one whose own has been left out.
const LEFT_OUT: ShapeType = ShapeType::Segment;

/// A collider that has no body, without the marks by which rapier would take it for changed and forget its contacts.
fn settled(collider: Collider) -> Collider {
    let mut scratch = PhysicsWorld::default();
    let handle = scratch.colliders.insert(collider);
    scratch.detect_collisions(&(), &());
    scratch.colliders[handle].clone()
}

impl World {
    fn would_make_again(&self, link: &Link) -> bool {
        self.is_live(link.entity) && Makeup::of(self, link.entity, link.makeup.scale) == link.makeup
    }

    pub(crate) fn physics_to_store(&self) -> Option<Box<Physics>> {
        let mut physics = self.physics.clone()?;
        let colliders = &mut physics.rapier.0.colliders;
        let is_large = |&&handle: &&ColliderHandle| {
            let large = [ShapeType::TriMesh, ShapeType::HeightField, ShapeType::ConvexPolyhedron];
            colliders.get(handle).is_some_and(|collider| large.contains(&collider.shape().shape_type()))
        };
        let links = physics.links.values().filter(|link| link.host.is_none() && link.makeup.needs_assets());
        let links = links.filter(|link| self.would_make_again(link));
        let large: Vec<_> = links.flat_map(|link| &link.colliders).filter(is_large).copied().collect();
        // Putting shapes back wipes rapier's list of changes, so that must be empty.
        if !large.is_empty() && colliders.clone().take_modified().is_empty() {
            large.into_iter().for_each(|handle| colliders[handle].set_shape(SharedShape::segment(Vec3::ZERO, Vec3::Y)));
        }
        Some(physics)
    }

    /// Puts back the shapes that a save left out. One whose mesh or heights have been edited since is made anew.
    pub(crate) fn complete_physics(&mut self) {
        let Some(mut physics) = self.physics.take() else { return };
        let colliders = &mut physics.rapier.0.colliders;
        let (mut outdated, mut lacked_any) = (Vec::new(), false);
        for link in physics.links.values().filter(|link| link.makeup.needs_assets()) {
            let is_same = self.would_make_again(link);
            outdated.extend((!is_same).then_some(link.entity));
            let mut made = link.makeup.colliders(self, link.entity, Pose::IDENTITY);
            for &handle in &link.colliders {
                let stored = colliders.get(handle).filter(|stored| stored.shape().shape_type() == LEFT_OUT).cloned();
                lacked_any |= stored.is_some();
                if let Some((made, mut stored)) = is_same.then(|| made.next()).flatten().zip(stored) {
                    stored.set_shape(made.shared_shape().clone());
                    colliders[handle] = settled(stored);
                }
            }
        }
        if lacked_any {
            colliders.take_modified();
        }
        self.physics = Some(physics);
        outdated.sort_unstable();
        outdated.into_iter().for_each(|entity| self.stir(entity, Stir::Remade));
    }
}

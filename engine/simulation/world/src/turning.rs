//! The arithmetic of `rotate` and `look_at`. Each gives `None` for a rotation that would not be finite.

use glam::{Quat, Vec3};
use lindwurm_vm::{is_small_turn, small_turn, turn};

#[inline(always)]
pub fn turned(rotation: Quat, axis: Vec3, degrees: f32) -> Option<Quat> {
    // The last turn's rounding is taken out, and not this one's, so that this need not wait for the product.
    Some(turn(axis, Some(degrees).filter(|degrees| degrees.is_finite())?) * unit(rotation)?)
}

/// [`turned`] with no branch, and whether that is right, as it mostly is.
#[inline(always)]
pub fn turned_a_little(rotation: Quat, axis: Vec3, degrees: f32) -> (Quat, bool) {
    let (unit, is_near) = nearer_to_unit(rotation);
    (small_turn(axis, degrees) * unit, is_near & is_small_turn(axis, degrees) & degrees.is_finite())
}

/// What an entity's own rotation must be for it to face so in the scene.
pub fn facing_within(parent: crate::Pose, facing: Quat) -> Option<Quat> {
    let (turned, mirror) = (parent.rotation.conjugate() * facing, parent.scale.signum());
    unit(Quat::from_vec4((turned.xyz() * mirror * mirror.element_product()).extend(turned.w)))
}

/// A step of Newton's method, and whether the length was so near to 1 that this is as exact as the root.
#[inline(always)]
fn nearer_to_unit(rotation: Quat) -> (Quat, bool) {
    let excess = rotation.length_squared() - 1.0;
    (rotation * (1.0 - excess / 2.0), excess.abs() < 1e-4)
}

#[inline(always)]
fn unit(rotation: Quat) -> Option<Quat> {
    match nearer_to_unit(rotation) {
        (unit, true) => Some(unit),
        (_, false) => rotation.is_finite().then(|| rotation.normalize()),
    }
}

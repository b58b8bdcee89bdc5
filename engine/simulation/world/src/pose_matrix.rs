//! A pose as a matrix. Each lane is worked out by itself, so vector instructions give the same bits everywhere.

use glam::{Affine3A, Quat, Vec3};
use glam_simd::{BVec3A, Vec3A, Vec3Swizzles};

/// As glam's `from_scale_rotation_translation`, but four lanes at a time.
#[inline(always)]
pub(crate) fn matrix_of(position: Vec3, rotation: Quat, scale: Vec3) -> Affine3A {
    let (q, w) = (Vec3A::from_vec4(rotation.to_array().into()), rotation.w);
    let (twice, scale) = (q + q, Vec3A::from(scale.to_array()));
    let squares = q * twice;
    let diagonal = 1.0 - (squares.yzx() + squares.zxy());
    let (products, turns) = (q * twice.yzx(), twice.zxy() * w);
    let (below, above) = ((products + turns).zxy(), products - turns);
    let column = |a: Vec3A, b: Vec3A, c: Vec3A| Vec3A::select(X, a, Vec3A::select(Y, b, c));

    let lanes = |column: Vec3A| column.to_array().into();
    Affine3A::from_cols(
        lanes(column(diagonal, below, above) * scale.xxx()),
        lanes(column(above, diagonal, below) * scale.yyy()),
        lanes(column(below, above, diagonal) * scale.zzz()),
        position.into(),
    )
}

const X: BVec3A = BVec3A::new(true, false, false);
const Y: BVec3A = BVec3A::new(false, true, false);

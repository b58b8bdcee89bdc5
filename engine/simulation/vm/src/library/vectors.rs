//! Every vector has four lanes, the unused ones zero, so one function serves `vec2`, `vec3` and `vec4`.

use std::f32::consts::{FRAC_PI_4, PI};

use glam::{IVec4, Quat, Vec2, Vec3, Vec4};
use lindwurm_base::math;
use lindwurm_program::{rotation_from_degrees, rotation_to_degrees};

use super::PlainTable;
use crate::operations::{floor_divide, floor_remainder};
use crate::plain::function as plain;
use crate::{Fault, Outcome};

pub(super) const PLAIN: PlainTable = &[
    ("vec2(float)", plain!(|both: f32| Vec2::splat(both))),
    ("vec2(float,float)", plain!(|x: f32, y: f32| Vec2::new(x, y))),
    ("vec2(ivec2)", plain!(|whole: IVec4| whole.as_vec4())),
    ("vec3(float)", plain!(|all: f32| Vec3::splat(all))),
    ("vec3(float,float,float)", plain!(|x: f32, y: f32, z: f32| Vec3::new(x, y, z))),
    ("vec3(vec2,float)", plain!(|xy: Vec2, z: f32| xy.extend(z))),
    ("vec3(ivec3)", plain!(|whole: IVec4| whole.as_vec4())),
    ("vec4(float)", plain!(|all: f32| Vec4::splat(all))),
    ("vec4(float,float,float,float)", plain!(|x: f32, y: f32, z: f32, w: f32| Vec4::new(x, y, z, w))),
    ("vec4(vec3,float)", plain!(|xyz: Vec3, w: f32| xyz.extend(w))),
    ("ivec2(int,int)", plain!(try |x: i64, y: i64| integers([x, y, 0, 0]))),
    ("ivec2(int)", plain!(try |all: i64| integers([all, all, 0, 0]))),
    ("ivec3(int)", plain!(try |all: i64| integers([all, all, all, 0]))),
    ("ivec2(vec2)", plain!(try |point: Vec4| floored(point))),
    ("ivec3(int,int,int)", plain!(try |x: i64, y: i64, z: i64| integers([x, y, z, 0]))),
    ("ivec3(vec3)", plain!(try |point: Vec4| floored(point))),
    ("color(float,float,float,float)", plain!(|r: f32, g: f32, b: f32, a: f32| Vec4::new(r, g, b, a))),
    (
        "hsv(float,float,float,float)",
        plain!(|hue: f32, saturation: f32, value: f32, a: f32| hsv(hue, saturation, value).extend(a)),
    ),
    ("with_alpha(color,float)", plain!(|of: Vec4, a: f32| of.with_w(a))),
    (
        "quat(float,float,float)",
        plain!(|pitch: f32, yaw: f32, roll: f32| rotation_from_degrees(Vec3::new(pitch, yaw, roll))),
    ),
    ("quat(vec3,float)", plain!(|axis: Vec3, degrees: f32| turn(axis, degrees))),
    ("look_rotation(vec3,vec3)", plain!(|forward: Vec3, up: Vec3| looking(forward, up).unwrap_or(Quat::IDENTITY))),
    ("euler(quat)", plain!(|of: Quat| rotation_to_degrees(of))),
    ("inverse(quat)", plain!(|of: Quat| of.conjugate())),
    ("angle_between(quat,quat)", plain!(|a: Quat, b: Quat| a.angle_between(b).to_degrees())),
    ("lerp(quat,quat,float)", plain!(|from: Quat, to: Quat, share: f32| from.slerp(to, share))),
    (
        "move_toward(quat,quat,float)",
        plain!(|from: Quat, to: Quat, step: f32| from.rotate_towards(to, step.to_radians())),
    ),
    ("operator_multiply(quat,quat)", plain!(|a: Quat, b: Quat| (a * b).normalize())),
    ("operator_multiply(quat,vec3)", plain!(|a: Quat, b: Vec3| a * b)),
    ("operator_multiply(Vec,Vec)", plain!(|a: Vec4, b: Vec4| a * b)),
    ("operator_multiply(Vec,float)", plain!(masked |a: Vec4, b: f32| a * b)),
    ("operator_multiply(float,Vec)", plain!(masked |a: f32, b: Vec4| a * b)),
    ("operator_divide(Vec,Vec)", plain!(masked |a: Vec4, b: Vec4| a / b)),
    ("operator_divide(Vec,float)", plain!(masked |a: Vec4, b: f32| a / b)),
    ("operator_negate(Vec)", plain!(|a: Vec4| Vec4::ZERO - a)),
    ("operator_add(color,color)", plain!(|a: Vec4, b: Vec4| (a + b).with_w(a.w.max(b.w)))),
    ("operator_multiply(color,color)", plain!(|a: Vec4, b: Vec4| a * b)),
    ("operator_multiply(color,float)", plain!(|a: Vec4, b: f32| (a * b).with_w(a.w))),
    ("operator_add(IVec,IVec)", plain!(try |a: IVec4, b: IVec4| each(a, b, i64::checked_add))),
    ("operator_subtract(IVec,IVec)", plain!(try |a: IVec4, b: IVec4| each(a, b, i64::checked_sub))),
    ("operator_multiply(IVec,IVec)", plain!(try |a: IVec4, b: IVec4| each(a, b, i64::checked_mul))),
    ("operator_multiply(IVec,int)", plain!(try |a: IVec4, b: i64| each(a, a, |lane, _| lane.checked_mul(b)))),
    ("operator_multiply(int,IVec)", plain!(try |a: i64, b: IVec4| each(b, b, |lane, _| lane.checked_mul(a)))),
    ("operator_floor_divide(IVec,int)", plain!(try |a: IVec4, b: i64| divided(a, b, floor_divide))),
    ("operator_remainder(IVec,int)", plain!(try |a: IVec4, b: i64| divided(a, b, floor_remainder))),
    ("operator_negate(IVec)", plain!(try |a: IVec4| each(IVec4::ZERO, a, i64::checked_sub))),
    ("abs(IVec)", plain!(try |x: IVec4| each(x, x, |lane, _| lane.checked_abs()))),
    ("sign(IVec)", plain!(|x: IVec4| x.signum())),
    ("min(IVec,IVec)", plain!(|a: IVec4, b: IVec4| a.min(b))),
    ("max(IVec,IVec)", plain!(|a: IVec4, b: IVec4| a.max(b))),
    ("clamp(IVec,IVec,IVec)", plain!(|x: IVec4, low: IVec4, high: IVec4| x.min(high).max(low))),
    ("distance(IVec,IVec)", plain!(|a: IVec4, b: IVec4| a.as_dvec4().distance(b.as_dvec4()))),
    ("operator_remainder(ivec2,ivec2)", plain!(try |a: IVec4, b: IVec4| wrapped(a, b.with_z(1)))),
    ("operator_remainder(ivec3,ivec3)", plain!(try |a: IVec4, b: IVec4| wrapped(a, b))),
    ("length(IVec)", plain!(|of: IVec4| of.as_dvec4().length())),
    ("manhattan(IVec)", plain!(|of: IVec4| of.as_i64vec4().abs().element_sum())),
    ("length(Vec)", plain!(|of: Vec4| of.length())),
    ("length_squared(Vec)", plain!(|of: Vec4| of.length_squared())),
    ("normalized(Vec)", plain!(|of: Vec4| of.normalize_or_zero())),
    (
        "limit_length(Vec,float)",
        plain!(|of: Vec4, most: f32| if of.length() > most { of.normalize_or_zero() * most.max(0.0) } else { of }),
    ),
    ("distance(Vec,Vec)", plain!(|a: Vec4, b: Vec4| a.distance(b))),
    ("dot(Vec,Vec)", plain!(|a: Vec4, b: Vec4| a.dot(b))),
    ("cross(vec3,vec3)", plain!(|a: Vec3, b: Vec3| a.cross(b))),
    ("reflect(Vec,Vec)", plain!(|of: Vec4, normal: Vec4| of.reflect(normal.normalize_or_zero()))),
    (
        "project_onto(Vec,Vec)",
        plain!(|of: Vec4, direction: Vec4| direction.normalize_or_zero() * of.dot(direction.normalize_or_zero())),
    ),
    ("angle_between(Vec,Vec)", plain!(|a: Vec4, b: Vec4| angle(a, b))),
    ("angle(vec2)", plain!(|of: Vec2| of.to_angle().to_degrees())),
    ("rotated(vec2,float)", plain!(|of: Vec2, degrees: f32| Vec2::from_angle(degrees.to_radians()).rotate(of))),
    ("abs(Vec)", plain!(|x: Vec4| x.abs())),
    ("floor(Vec)", plain!(|x: Vec4| x.floor())),
    ("round(Vec)", plain!(|x: Vec4| x.round())),
    ("min(Vec,Vec)", plain!(|a: Vec4, b: Vec4| a.min(b))),
    ("max(Vec,Vec)", plain!(|a: Vec4, b: Vec4| a.max(b))),
    ("clamp(Vec,Vec,Vec)", plain!(|x: Vec4, low: Vec4, high: Vec4| x.min(high).max(low))),
    ("lerp(Vec,Vec,float)", plain!(masked |from: Vec4, to: Vec4, share: f32| from.lerp(to, share))),
    ("lerp(color,color,float)", plain!(|from: Vec4, to: Vec4, share: f32| from.lerp(to, share))),
    ("move_toward(Vec,Vec,float)", plain!(|from: Vec4, to: Vec4, step: f32| from.move_towards(to, step.max(0.0)))),
];

pub(crate) fn lane(value: i64) -> Outcome<i32> {
    i32::try_from(value)
        .map_err(|_| Fault::new(format!("{value} does not fit an integer vector, whose parts have 32 bits")))
}

fn integers([x, y, z, w]: [i64; 4]) -> Outcome<IVec4> {
    Ok(IVec4::new(lane(x)?, lane(y)?, lane(z)?, lane(w)?))
}

fn floored(v: Vec4) -> Outcome<IVec4> {
    integers(v.floor().to_array().map(|lane| if lane.is_nan() { i64::MAX } else { lane as i64 }))
}

fn each(a: IVec4, b: IVec4, combine: impl Fn(i64, i64) -> Option<i64>) -> Outcome<IVec4> {
    integers([0, 1, 2, 3].map(|lane| combine(a[lane].into(), b[lane].into()).unwrap_or(i64::MAX)))
}

fn divided(v: IVec4, by: i64, divide: fn(i64, i64) -> Outcome<i64>) -> Outcome<IVec4> {
    integers([divide(v.x.into(), by)?, divide(v.y.into(), by)?, divide(v.z.into(), by)?, 0])
}

fn wrapped(v: IVec4, by: IVec4) -> Outcome<IVec4> {
    let part = |lane: usize| floor_remainder(v[lane].into(), by[lane].into());
    integers([part(0)?, part(1)?, part(2)?, 0])
}

fn angle(a: Vec4, b: Vec4) -> f32 {
    math::acos(a.normalize_or_zero().dot(b.normalize_or_zero()).clamp(-1.0, 1.0)).to_degrees()
}

/// A turn about an axis of any length.
#[inline(always)]
pub fn turn(axis: Vec3, degrees: f32) -> Quat {
    if is_small_turn(axis, degrees) { small_turn(axis, degrees) } else { any_turn(axis, degrees) }
}

/// Most axes have the length 1 already, and most turns are small.
#[inline(always)]
pub fn is_small_turn(axis: Vec3, degrees: f32) -> bool {
    let is_large = (degrees * (PI / 360.0)).abs() > FRAC_PI_4 / 2.0;
    (axis.length_squared() == 1.0) & !is_large
}

/// [`turn`], if it [`is_small_turn`].
#[inline(always)]
pub fn small_turn(axis: Vec3, degrees: f32) -> Quat {
    let half = degrees * (PI / 360.0);
    // The series of the sine over its angle in three lanes, and of the cosine in the fourth. Up to a turn of 45
    // degrees, the terms that are left out are smaller than a float's rounding.
    let terms = [(-1.0 / 5040.0, -1.0 / 720.0), (1.0 / 120.0, 1.0 / 24.0), (-1.0 / 6.0, -0.5), (1.0, 1.0)];
    let terms = terms.map(|(sine, cosine)| Vec4::new(sine, sine, sine, cosine));
    let series = terms[1..].iter().fold(terms[0], |sum, &term| sum * (half * half) + term);
    Quat::from_vec4((axis * half).extend(1.0) * series)
}

#[inline(never)]
fn any_turn(axis: Vec3, degrees: f32) -> Quat {
    axis.try_normalize().map_or(Quat::IDENTITY, |axis| Quat::from_axis_angle(axis, degrees.to_radians()))
}

/// The rotation whose forward, −Z, is `forward`.
pub fn looking(forward: Vec3, up: Vec3) -> Option<Quat> {
    let back = -forward.try_normalize()?;
    let right = up.cross(back).try_normalize().or_else(|| Vec3::NEG_Z.cross(back).try_normalize()).unwrap_or(Vec3::X);
    Some(Quat::from_mat3(&glam::Mat3::from_cols(right, back.cross(right), back)).normalize())
}

fn hsv(hue: f32, saturation: f32, value: f32) -> Vec3 {
    Vec3::new(5.0, 3.0, 1.0).map(|offset| {
        let sixth = (offset + hue / 60.0).rem_euclid(6.0);
        value - value * saturation * sixth.min(4.0 - sixth).clamp(0.0, 1.0)
    })
}

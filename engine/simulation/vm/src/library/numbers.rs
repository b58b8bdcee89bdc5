use fastnoise_lite::{FastNoiseLite, NoiseType};
use glam::{Vec2, Vec3};
use lindwurm_base::Name;
use lindwurm_base::math;
use lindwurm_program::{Type, Value};

use super::easing::ease;
use super::{PlainTable, Table};
use crate::arguments::Work;
use crate::plain::function as plain;
use crate::{Arguments, Fault, Objects, Outcome, values};

pub(super) const PLAIN: PlainTable = &[
    ("int(int)", plain!(|x: i64| x)),
    ("int(float)", plain!(try |x: f64| whole(x.trunc()))),
    ("int(bool)", plain!(|x: bool| i64::from(x))),
    ("float(float)", plain!(|x: f64| x)),
    ("abs(int)", plain!(try |x: i64| x.checked_abs().ok_or_else(Fault::overflow))),
    ("abs(float)", plain!(|x: f64| x.abs())),
    ("sign(int)", plain!(|x: i64| x.signum())),
    ("sign(float)", plain!(|x: f64| if x == 0.0 { 0.0 } else { x.signum() })),
    ("min(int,int)", plain!(|a: i64, b: i64| a.min(b))),
    ("min(float,float)", plain!(|a: f64, b: f64| math::min(a, b))),
    ("max(int,int)", plain!(|a: i64, b: i64| a.max(b))),
    ("max(float,float)", plain!(|a: f64, b: f64| math::max(a, b))),
    ("clamp(int,int,int)", plain!(|x: i64, low: i64, high: i64| x.min(high).max(low))),
    ("clamp(float,float,float)", plain!(|x: f64, low: f64, high: f64| math::max(math::min(x, high), low))),
    ("floor(float)", plain!(try |x: f64| whole(x.floor()))),
    ("ceil(float)", plain!(try |x: f64| whole(x.ceil()))),
    ("round(float)", plain!(try |x: f64| whole(x.round()))),
    ("fract(float)", plain!(|x: f64| remainder(x, 1.0))),
    ("sqrt(float)", plain!(|x: f64| x.sqrt())),
    ("pow(int,int)", plain!(try |base: i64, exponent: i64| power(base, exponent))),
    ("pow(float,float)", plain!(|base: f64, exponent: f64| math::pow(base, exponent))),
    ("exp(float)", plain!(|x: f64| math::exp(x))),
    ("log(float)", plain!(|x: f64| math::ln(x))),
    ("log2(float)", plain!(|x: f64| math::log2(x))),
    ("log10(float)", plain!(|x: f64| math::log10(x))),
    ("sin(float)", plain!(|degrees: f64| sine(degrees))),
    ("cos(float)", plain!(|degrees: f64| sine(degrees + 90.0))),
    ("tan(float)", plain!(|degrees: f64| math::tan(degrees.to_radians()))),
    ("asin(float)", plain!(|x: f64| math::asin(x).to_degrees())),
    ("acos(float)", plain!(|x: f64| math::acos(x).to_degrees())),
    ("atan(float)", plain!(|x: f64| math::atan(x).to_degrees())),
    ("atan2(float,float)", plain!(|y: f64, x: f64| math::atan2(y, x).to_degrees())),
    ("radians(float)", plain!(|degrees: f64| degrees.to_radians())),
    ("degrees(float)", plain!(|radians: f64| radians.to_degrees())),
    ("is_finite(float)", plain!(|x: f64| x.is_finite())),
    ("count_ones(int)", plain!(|x: i64| i64::from(x.count_ones()))),
    ("trailing_zeros(int)", plain!(|x: i64| i64::from(x.trailing_zeros()))),
    ("wrapping_add(int,int)", plain!(|a: i64, b: i64| a.wrapping_add(b))),
    ("wrapping_mul(int,int)", plain!(|a: i64, b: i64| a.wrapping_mul(b))),
    ("lerp(float,float,float)", plain!(|from: f64, to: f64, share: f64| from + (to - from) * share)),
    ("inverse_lerp(float,float,float)", plain!(|from: f64, to: f64, x: f64| share(from, to, x))),
    ("smoothstep(float,float,float)", plain!(|from: f64, to: f64, x: f64| smooth(share(from, to, x).clamp(0.0, 1.0)))),
    ("move_toward(float,float,float)", plain!(|from: f64, to: f64, step: f64| toward(from, to, step))),
    ("angle_difference(float,float)", plain!(|from: f64, to: f64| (to - from + 180.0).rem_euclid(360.0) - 180.0)),
    (
        "ease(Easing,float)",
        plain!(|curve: Option<Name>, share: f32| ease(curve.map_or("", Name::as_str), share.clamp(0.0, 1.0))),
    ),
    ("noise(float,int)", plain!(|at: f32, seed: i64| noise(seed).get_noise_2d(near(at), 0.37))),
    ("noise(vec2,int)", plain!(|at: Vec2, seed: i64| noise(seed).get_noise_2d(near(at.x), near(at.y)))),
    ("noise(vec3,int)", plain!(|at: Vec3, seed: i64| noise(seed).get_noise_3d(near(at.x), near(at.y), near(at.z)))),
    ("operator_floor_divide(float,float)", plain!(try |a: f64, b: f64| divisor(b).map(|b| (a / b).floor()))),
    ("operator_remainder(float,float)", plain!(try |a: f64, b: f64| divisor(b).map(|b| remainder(a, b)))),
];

pub(super) const ALL: Table = &[
    ("#equal", equal),
    ("#require_finite", |a, _| if values::is_finite(a.cell(0), a.ty(0)) { Ok(()) } else { Err(Fault::not_finite()) }),
    ("#compare", |a, objects| {
        a.spend(Work::Items(values::weight(a.cell(0), a.ty(0)).min(values::weight(a.cell(1), a.ty(0)))));
        a.give(values::compare(a.cell(0), a.cell(1), a.ty(0), objects) as i64)
    }),
    ("fail(string)", |a, _| Err(Fault::new(a.text(0)))),
    ("assert(bool,string)", |a, _| if a.get(0) { Ok(()) } else { Err(Fault::new(a.text(1))) }),
    ("name(Enum)", |a, _| a.give(a.get::<Option<Name>>(0).map_or("", Name::as_str).to_owned())),
    ("index(Enum)", |a, _| a.give(rank(a.ty(0), a.get(0)).0 as i64)),
    ("next(Enum)", |a, _| a.give(neighbour(a.ty(0), a.get(0), 1))),
    ("previous(Enum)", |a, _| a.give(neighbour(a.ty(0), a.get(0), -1))),
    ("#class_name", |a, _| a.give(a.get::<Option<Name>>(0).map_or("", Name::bare).to_owned())),
    ("#parse_word", |a, _| {
        let words = rank(a.result_type().without_optional(), None).1;
        a.give_value(
            &words.iter().find(|word| word.as_str() == a.text(0)).map_or(Value::None, |&word| Value::Word(word)),
        )
    }),
];

fn whole(x: f64) -> Outcome<i64> {
    if x >= i64::MIN as f64 && x < -(i64::MIN as f64) {
        Ok(x as i64)
    } else {
        Err(Fault::new(format!("{x} does not fit an int")))
    }
}

fn divisor(x: f64) -> Outcome<f64> {
    if x == 0.0 { Err(Fault::new("division by zero")) } else { Ok(x) }
}

/// Has the divisor's sign, and is smaller.
fn remainder(a: f64, b: f64) -> f64 {
    let times = (a / b).floor();
    let quick = a - b * times;
    if times.abs() < 1e9 && (0.0..1.0).contains(&(quick / b)) {
        return quick;
    }
    // Rounding has put it out of range, or has taken most of its digits.
    let exact = a.rem_euclid(b.abs());
    let rest = if b < 0.0 { exact + b } else { exact };
    if rest == b { 0.0 } else { rest }
}

/// Comparing lists of different lengths for equality takes no time.
fn equal(arguments: &mut Arguments, objects: &dyn Objects) -> Outcome {
    let (a, b, ty) = (arguments.cell(0), arguments.cell(1), arguments.ty(0));
    if !a.refs.is_empty() && a.refs.iter().zip(b.refs).all(|(a, b)| a.list_len() == b.list_len()) {
        arguments.spend(Work::Items(values::weight(a, ty).min(values::weight(b, ty))));
    }
    arguments.give(values::equal(a, b, ty, objects))
}

fn power(base: i64, exponent: i64) -> Outcome<i64> {
    if exponent < 0 {
        return Err(Fault::new("an int to a negative power is no int; make the base a float"));
    }
    u32::try_from(exponent).ok().and_then(|exponent| base.checked_pow(exponent)).ok_or_else(Fault::overflow)
}

/// Exact at every quarter turn.
fn sine(degrees: f64) -> f64 {
    let turn = degrees.rem_euclid(360.0);
    if turn == 180.0 { 0.0 } else { math::sin(turn.to_radians()) }
}

fn share(a: f64, b: f64, x: f64) -> f64 {
    if a == b { f64::from(x >= b) } else { (x - a) / (b - a) }
}

fn smooth(t: f64) -> f64 {
    t * t * (3.0 - 2.0 * t)
}

fn toward(from: f64, to: f64, step: f64) -> f64 {
    if (to - from).abs() <= step { to } else { from + step * (to - from).signum() }
}

fn noise(seed: i64) -> FastNoiseLite {
    let mut noise = FastNoiseLite::with_seed(seed as i32);
    noise.set_noise_type(Some(NoiseType::OpenSimplex2));
    noise.set_frequency(Some(1.0));
    noise
}

/// The noise lattice is counted in 32 bits.
fn near(coordinate: f32) -> f32 {
    if coordinate.is_finite() { coordinate % 1e7 } else { 0.0 }
}

fn rank(ty: &Type, word: Option<Name>) -> (usize, &[Name]) {
    let words = if let Type::Enum(shape) = ty { &shape.words[..] } else { &[] };
    (words.iter().position(|&known| Some(known) == word).unwrap_or(0), words)
}

fn neighbour(ty: &Type, word: Option<Name>, step: isize) -> Option<Name> {
    let (at, words) = rank(ty, word);
    words.get((at as isize + step).checked_rem_euclid(words.len() as isize)? as usize).copied()
}

//! Calls of natives. The commonest of the library's are written out here, and a test compares each with its own.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use lindwurm_program::code::{NativeCall, Reg};
use lindwurm_program::{Size, Type};

use super::emitter::Emitter;
use super::{calls, lists, vectors};
use crate::graph::{Body, Callee};

/// Takes the first argument's register and the result's. It may go to the slow block before it has written.
type Inline = fn(&mut Emitter, Reg, Reg, usize);

pub(super) fn call(e: &mut Emitter, call: &NativeCall, body: Body, frame: Size) {
    let lanes = if let Type::Vector(vector) = call.result { vector.lanes().len() } else { 4 };
    let inline = match body {
        Body::Plain(_) => of_numbers(call.key.as_str()).or_else(|| of_vectors(call.key.as_str())),
        Body::Library => of_library(call),
        Body::Leaf(_) | Body::Host => None,
    };
    match (inline, body) {
        (Some(inline), _) => {
            let left = if matches!(body, Body::Library) { lists::afford_library_call(e) } else { e.afford(1) };
            inline(e, frame.words, frame.words + call.parameters.iter().map(|ty| ty.size().words).sum::<u16>(), lanes);
            e.set_fuel(left);
        }
        (None, Body::Plain(function)) => {
            let more = [e.int((function as *const ()).expose_provenance() as i64), e.int(lanes as i64)];
            calls::call_with_registers(e, e.helpers.call_plain, frame, &more);
        }
        (None, Body::Leaf(leaf)) => calls::call(e, Callee::Leaf(leaf), frame),
        (None, Body::Library | Body::Host) => e.step(),
    }
}

/// An [`Inline`] that reads one word for each parameter, and gives one.
macro_rules! of_words {
    ($read:ident, |$e:ident, $($name:ident),*| $body:expr) => {
        |$e, from, to, _| {
            let mut registers = from..;
            $(let $name = $e.$read(registers.next().unwrap_or(from));)*
            let result = $body;
            $e.write(to, result);
        }
    };
}

/// `math::min` with `LessThan`, and `math::max` with `GreaterThan`.
fn extreme(e: &mut Emitter, test: FloatCC, a: Value, b: Value) -> Value {
    let (is_beyond, is_nan) = (e.ins().fcmp(test, b, a), e.ins().fcmp(FloatCC::Unordered, a, a));
    let chosen = e.ins().select(is_beyond, b, a);
    e.ins().select(is_nan, b, chosen)
}

/// A float that is whole already, as an int.
fn whole(e: &mut Emitter, float: Value) -> Value {
    let (size, limit, slow) = (e.ins().fabs(float), e.ins().f64const(-(i64::MIN as f64)), e.slow());
    let fits = e.ins().fcmp(FloatCC::LessThan, size, limit);
    e.require(fits, slow);
    e.ins().fcvt_to_sint_sat(I64, float)
}

fn of_numbers(key: &str) -> Option<Inline> {
    Some(match key {
        "int(int)" | "int(bool)" | "float(float)" => of_words!(read, |e, x| x),
        "int(float)" => of_words!(read_float, |e, x| whole(e, x)),
        "floor(float)" => of_words!(read_float, |e, x| {
            let floor = e.ins().floor(x);
            whole(e, floor)
        }),
        "ceil(float)" => of_words!(read_float, |e, x| {
            let ceiling = e.ins().ceil(x);
            whole(e, ceiling)
        }),
        "abs(int)" => of_words!(read_int, |e, x| {
            let (is_least, slow) = (e.compare(IntCC::Equal, x, i64::MIN), e.slow());
            e.forbid(is_least, slow);
            e.ins().iabs(x)
        }),
        "sign(int)" => of_words!(read_int, |e, x| {
            let (least, most) = (e.int(-1), e.int(1));
            let low = e.ins().smin(x, most);
            e.ins().smax(low, least)
        }),
        "min(int,int)" => of_words!(read_int, |e, a, b| e.ins().smin(a, b)),
        "max(int,int)" => of_words!(read_int, |e, a, b| e.ins().smax(a, b)),
        "clamp(int,int,int)" => of_words!(read_int, |e, x, low, high| {
            let below = e.ins().smin(x, high);
            e.ins().smax(below, low)
        }),
        "wrapping_add(int,int)" => of_words!(read_int, |e, a, b| e.ins().iadd(a, b)),
        "wrapping_mul(int,int)" => of_words!(read_int, |e, a, b| e.ins().imul(a, b)),
        "count_ones(int)" => of_words!(read_int, |e, x| e.ins().popcnt(x)),
        "trailing_zeros(int)" => of_words!(read_int, |e, x| e.ins().ctz(x)),
        "abs(float)" => of_words!(read_float, |e, x| e.ins().fabs(x)),
        "sqrt(float)" => of_words!(read_float, |e, x| e.ins().sqrt(x)),
        "min(float,float)" => of_words!(read_float, |e, a, b| extreme(e, FloatCC::LessThan, a, b)),
        "max(float,float)" => of_words!(read_float, |e, a, b| extreme(e, FloatCC::GreaterThan, a, b)),
        "clamp(float,float,float)" => of_words!(read_float, |e, x, low, high| {
            let below = extreme(e, FloatCC::LessThan, x, high);
            extreme(e, FloatCC::GreaterThan, below, low)
        }),
        "lerp(float,float,float)" => of_words!(read_float, |e, from, to, share| {
            let way = e.ins().fsub(to, from);
            let gone = e.ins().fmul(way, share);
            e.ins().fadd(from, gone)
        }),
        _ => return None,
    })
}

fn multiply(e: &mut Emitter, a: Value, b: Value) -> Value {
    e.ins().fmul(a, b)
}

fn scale(
    e: &mut Emitter,
    (vector, by): (Reg, Reg),
    to: Reg,
    lanes: usize,
    combine: fn(&mut Emitter, Value, Value) -> Value,
) {
    let (vector, by) = (vectors::read(e, vector), vectors::narrow(e, by));
    let by = vectors::splat(e, by);
    let result = vectors::each(e, vector, by, combine);
    let result = vectors::masked(e, result, lanes);
    vectors::write(e, to, result);
}

fn write_int_lanes(e: &mut Emitter, to: Reg, lanes: [Value; 4]) {
    let slow = e.slow();
    let halves = [0, 2].map(|first| vectors::int_half(e, [lanes[first], lanes[first + 1]], slow));
    for (register, half) in (to..).zip(halves) {
        e.write(register, half);
    }
}

fn combine_int_lanes(e: &mut Emitter, from: Reg, to: Reg, combine: fn(&mut Emitter, Value, Value) -> Value) {
    let lanes = [0, 1, 2, 3].map(|lane| {
        let [a, b] = [from, from + 2].map(|vector| vectors::int_lane(e, vector, lane));
        combine(e, a, b)
    });
    write_int_lanes(e, to, lanes);
}

fn of_vectors(key: &str) -> Option<Inline> {
    Some(match key {
        "vec2(float,float)"
        | "vec3(float,float,float)"
        | "vec4(float,float,float,float)"
        | "color(float,float,float,float)" => |e, from, to, _| {
            let lanes: Vec<_> = (from..to).map(|register| vectors::narrow(e, register)).collect();
            let result = vectors::of_lanes(e, &lanes);
            vectors::write(e, to, result);
        },
        "ivec2(int,int)" | "ivec3(int,int,int)" => |e, from, to, _| {
            let lanes = [0, 1, 2, 3].map(|lane| if from + lane < to { e.read_int(from + lane) } else { e.int(0) });
            write_int_lanes(e, to, lanes);
        },
        "operator_add(IVec,IVec)" => |e, from, to, _| combine_int_lanes(e, from, to, |e, a, b| e.ins().iadd(a, b)),
        "operator_subtract(IVec,IVec)" => |e, from, to, _| combine_int_lanes(e, from, to, |e, a, b| e.ins().isub(a, b)),
        "operator_multiply(Vec,Vec)" => |e, from, to, _| {
            let (a, b) = (vectors::read(e, from), vectors::read(e, from + 2));
            let result = vectors::each(e, a, b, multiply);
            vectors::write(e, to, result);
        },
        "operator_multiply(Vec,float)" => |e, from, to, lanes| scale(e, (from, from + 2), to, lanes, multiply),
        "operator_multiply(float,Vec)" => |e, from, to, lanes| scale(e, (from + 1, from), to, lanes, multiply),
        "operator_divide(Vec,float)" => {
            |e, from, to, lanes| scale(e, (from, from + 2), to, lanes, |e, a, b| e.ins().fdiv(a, b))
        }
        "operator_negate(Vec)" => |e, from, to, _| {
            let (zero, of) = (vectors::of_lanes(e, &[]), vectors::read(e, from));
            let result = vectors::each(e, zero, of, |e, a, b| e.ins().fsub(a, b));
            vectors::write(e, to, result);
        },
        "dot(Vec,Vec)" | "length_squared(Vec)" => |e, from, to, _| {
            let (a, b) = (vectors::read(e, from), vectors::read(e, to - 2));
            let dot = vectors::dot(e, a, b);
            vectors::write_wide(e, to, dot);
        },
        "length(Vec)" => |e, from, to, _| {
            let of = vectors::read(e, from);
            let length = vectors::length(e, of);
            vectors::write_wide(e, to, length);
        },
        "distance(Vec,Vec)" => |e, from, to, _| {
            let (a, b) = (vectors::read(e, from), vectors::read(e, from + 2));
            let between = vectors::each(e, a, b, |e, a, b| e.ins().fsub(a, b));
            let length = vectors::length(e, between);
            vectors::write_wide(e, to, length);
        },
        "normalized(Vec)" => |e, from, to, _| {
            let (of, slow) = (vectors::read(e, from), e.slow());
            let (length, [zero, one, infinity]) =
                (vectors::length(e, of), [0.0, 1.0, f32::INFINITY].map(|number| e.ins().f32const(number)));
            let inverse = e.ins().fdiv(one, length);
            for (less, more) in [(zero, inverse), (inverse, infinity)] {
                let holds = e.ins().fcmp(FloatCC::LessThan, less, more);
                e.require(holds, slow);
            }
            let by = vectors::splat(e, inverse);
            let result = vectors::each(e, of, by, multiply);
            vectors::write(e, to, result);
        },
        "cross(vec3,vec3)" => |e, from, to, _| {
            let [a, b] =
                [from, from + 2].map(|vector| vectors::read(e, vector)).map(|vector| vectors::lanes(e, vector));
            let lanes = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| {
                let (first, second) = (multiply(e, a[i], b[j]), multiply(e, b[i], a[j]));
                e.ins().fsub(first, second)
            });
            let result = vectors::of_lanes(e, &lanes);
            vectors::write(e, to, result);
        },
        _ => return None,
    })
}

fn of_library(call: &NativeCall) -> Option<Inline> {
    Some(match (call.key.as_str(), call.parameters.first()?) {
        ("#equal", Type::Vector(vector)) if vector.is_integer() => {
            of_words!(read_int, |e, a_low, a_high, b_low, b_high| {
                let [low, high] = [(a_low, b_low), (a_high, b_high)].map(|(a, b)| e.ins().icmp(IntCC::Equal, a, b));
                let both = e.ins().band(low, high);
                e.ins().uextend(I64, both)
            })
        }
        (key @ ("len(list)" | "is_empty(list)"), _) => {
            fn length(e: &mut Emitter) -> Value {
                let lindwurm_program::code::Op::CallNative { frame, .. } = e.node.op else {
                    unreachable!("it is a call")
                };
                lists::length(e, frame.refs)
            }
            if key == "len(list)" {
                |e, _, to, _| {
                    let length = length(e);
                    e.write(to, length);
                }
            } else {
                |e, _, to, _| {
                    let length = length(e);
                    let is_empty = e.compare(IntCC::Equal, length, 0);
                    let is_empty = e.ins().uextend(I64, is_empty);
                    e.write(to, is_empty);
                }
            }
        }
        _ => return None,
    })
}

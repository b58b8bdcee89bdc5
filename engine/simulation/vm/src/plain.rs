//! Native functions whose values hold no strings, lists or maps. They find their arguments at offsets that are known
//! when the engine is built, so a call costs little more than an op.

use glam::{BVec4, IVec2, IVec4, Quat, Vec2, Vec3, Vec4};
use lindwurm_base::Name;

use crate::{Cell, CellMut, Declared, ObjectId, Outcome, Word};

/// The arguments of a call, and then the room for its result.
pub type Registers = [u64; 16];

/// Also gets the number of lanes that its result has, if that is a vector.
pub type PlainFunction = fn(&mut Registers, u8) -> Outcome;

/// A value of so many words, and no references.
pub trait Plain: Word {
    const WORDS: usize = Self::SIZE.words as usize;

    /// Reads an argument, and moves on to the next.
    #[inline(always)]
    fn take(registers: &Registers, next: &mut usize) -> Self {
        let at = std::mem::replace(next, *next + Self::WORDS);
        Self::read(Cell::words(&registers[at..]))
    }

    #[inline(always)]
    fn put(self, registers: &mut Registers, at: usize) -> Outcome {
        self.write(CellMut { words: &mut registers[at..], refs: &mut [] });
        Ok(())
    }
}

macro_rules! plain_types {
    ($($ty:ty),*) => {$(impl Plain for $ty {})*};
}

plain_types!((), bool, i64, f32, f64, ObjectId, Option<Name>, Vec2, Vec3, Vec4, Quat, IVec2, IVec4);

/// A library function of plain values, with its parameters as Rust declares them.
#[derive(Clone, Copy)]
pub(crate) struct PlainNative {
    pub call: PlainFunction,
    pub call_lanes: crate::lanes::LanesFunction,
    pub parameters: &'static [Declared],
}

/// Reads the named arguments from some [`Registers`], and writes the result, which is an [`Outcome`].
#[macro_export]
macro_rules! with_arguments {
    ($registers:ident, ($($name:ident: $ty:ty),*), $result:expr) => {{
        let next = &mut 0;
        $(let $name: $ty = $crate::Plain::take($registers, next);)*
        $crate::Plain::put($result?, $registers, *next)
    }};
}

/// A library function from a closure. `try` marks one that gives an [`Outcome`], and `masked` one that could put
/// something other than zero into a vector's unused lanes.
macro_rules! plain {
    (|$($name:ident: $ty:ty),*| $body:expr) => { plain!(try |$($name: $ty),*| Outcome::Ok($body)) };
    (try |$($name:ident: $ty:ty),*| $body:expr) => {
        plain!(_used, |$($name: $ty),*| $body)
    };
    (masked |$($name:ident: $ty:ty),*| $body:expr) => {
        plain!(used, |$($name: $ty),*| Outcome::Ok($crate::plain::masked($body, used)))
    };
    ($used:ident, |$($name:ident: $ty:ty),*| $body:expr) => {
        $crate::plain::PlainNative {
            call: |registers, $used| $crate::with_arguments!(registers, ($($name: $ty),*), $body),
            call_lanes: |registers, active, $used| {
                let parameters = 0 $(+ <$ty as $crate::Plain>::WORDS)*;
                $crate::lanes::call(registers, parameters, active, |arguments, lane| {
                    let next = &mut 0;
                    $(let $name: $ty = $crate::plain::take_lane(arguments, lane, next);)*
                    $body
                })
            },
            parameters: &[$($crate::declared!($name: $ty)),*],
        }
    };
}

pub(crate) use plain as function;

#[inline]
pub(crate) fn masked(value: Vec4, lanes: u8) -> Vec4 {
    Vec4::select(BVec4::new(true, true, lanes > 2, lanes > 3), value, Vec4::ZERO)
}

/// As [`Plain::take`], for one lane.
#[inline(always)]
pub(crate) fn take_lane<T: Plain>(arguments: &[crate::lanes::Lanes], lane: usize, next: &mut usize) -> T {
    crate::lanes::read(&arguments[std::mem::replace(next, *next + T::WORDS)..], lane)
}

//! Registers that hold a word for each of several objects, so that one op is a short loop, which vector instructions do.

use crate::{Outcome, Plain, Registers};

pub const LANES: usize = Mask::BITS as usize;
pub type Lanes = [u64; LANES];
/// A bit for each lane.
pub type Mask = u64;

/// A [`PlainFunction`](crate::linked::PlainFunction) for some lanes. It says whether all went well.
pub type LanesFunction = fn(&mut [Lanes], Mask, u8) -> bool;

pub fn lanes_in(mask: Mask) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// The lanes for which something holds.
#[inline(always)]
pub fn mask_of(mut holds: impl FnMut(usize) -> bool) -> Mask {
    let mut answers = [0_u8; LANES];
    for (lane, answer) in answers.iter_mut().enumerate() {
        *answer = holds(lane).into();
    }
    // The product has the lowest bit of each byte in its highest byte.
    let bits = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    answers.as_chunks().0.iter().rev().fold(0, |mask, bytes| mask << 8 | bits(bytes))
}

/// One lane's value in some registers.
#[inline(always)]
pub fn read<T: Plain>(registers: &[Lanes], lane: usize) -> T {
    let mut words = Registers::default();
    for (word, register) in words.iter_mut().zip(&registers[..T::WORDS]) {
        *word = register[lane];
    }
    T::take(&words, &mut 0)
}

#[inline(always)]
pub fn write<T: Plain>(registers: &mut [Lanes], lane: usize, value: T) {
    let mut words = Registers::default();
    value.write(crate::CellMut { words: &mut words, refs: &mut [] });
    for (register, word) in registers[..T::WORDS].iter_mut().zip(words) {
        register[lane] = word;
    }
}

/// Calls a function of so many words for each active lane, and writes its result after those.
#[inline(always)]
pub fn call<T: Plain>(
    registers: &mut [Lanes],
    parameters: usize,
    active: Mask,
    function: impl Fn(&[Lanes], usize) -> Outcome<T>,
) -> bool {
    let (arguments, results) = registers.split_at_mut(parameters);
    let results = &mut results[..T::WORDS];
    let mut one = |lane| function(arguments, lane).map(|result| write(results, lane, result)).is_ok();
    if active == Mask::MAX { (0..LANES).all(one) } else { all_of(active, &mut one) }
}

#[inline(never)]
fn all_of(active: Mask, one: &mut dyn FnMut(usize) -> bool) -> bool {
    lanes_in(active).all(one)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_has_the_lanes_that_it_was_made_of() {
        let mut random = fastrand::Rng::with_seed(1);
        for mask in [0, 1, Mask::MAX, 1 << 63].into_iter().chain((0..100).map(|_| random.u64(..))) {
            assert_eq!(mask_of(|lane| mask >> lane & 1 == 1), mask);
            assert_eq!(lanes_in(mask).map(|lane| 1 << lane).sum::<Mask>(), mask);
        }
    }
}

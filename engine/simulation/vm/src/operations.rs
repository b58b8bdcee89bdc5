//! The work of single instructions.

use std::sync::Arc;

use glam::Vec4;
use lindwurm_base::Name;
use lindwurm_program::Site;
use lindwurm_program::Size;
use lindwurm_program::code::Reg;

use crate::heap::copy;
use crate::heap::{Flat, Ref, check_bulk, check_held};
use crate::map::Key;
use crate::{Cell, CellMut, Fault, Host, ObjectId, Outcome, Word};

#[inline]
pub fn floor_divide(a: i64, b: i64) -> Outcome<i64> {
    let quotient = a.checked_div(nonzero(b)?).ok_or_else(Fault::overflow)?;
    Ok(quotient - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

#[inline]
pub fn floor_remainder(a: i64, b: i64) -> Outcome<i64> {
    let remainder = a.wrapping_rem(nonzero(b)?);
    Ok(if remainder != 0 && (remainder < 0) != (b < 0) { remainder + b } else { remainder })
}

fn nonzero(divisor: i64) -> Outcome<i64> {
    if divisor == 0 { Err(Fault::new("division by zero")) } else { Ok(divisor) }
}

pub(crate) fn shift(by: i64) -> Outcome<u32> {
    if (0..64).contains(&by) {
        Ok(by as u32)
    } else {
        Err(Fault::new(format!("a shift is by 0 to 63 bits, not by {by}")))
    }
}

#[inline]
pub(crate) fn span(start: u16, count: u16) -> std::ops::Range<usize> {
    usize::from(start)..usize::from(start) + usize::from(count)
}

#[inline]
pub(crate) fn read(words: &[u64], vector: Reg) -> Vec4 {
    Vec4::read(Cell::words(&words[vector.into()..]))
}

#[inline]
pub(crate) fn set_vector(words: &mut [u64], to: Reg, compute: impl FnOnce(&[u64]) -> Vec4) {
    compute(words).write(CellMut { words: &mut words[to.into()..], refs: &mut [] });
}

/// An object can outlive its holder. Then what lay beyond that is lost to it, but for the scene.
#[inline]
pub fn encloser(host: &impl Host, object: ObjectId, class: Option<Name>) -> ObjectId {
    let outermost =
        || Some(host.outermost()).filter(|&it| it != ObjectId::NONE && class.is_some_and(|class| host.is_a(it, class)));
    host.encloser(object).ok().or_else(outermost).unwrap_or_default()
}

#[inline(never)]
pub(crate) fn find(frame: CellMut, to: Size, map: Reg, key: Reg, key_words: u8, stride: Size, flagged: bool) {
    let key = match key_words {
        0 => Key::text(&frame.refs[usize::from(key)]),
        _ => Key::of(Cell::words(&frame.words[span(key, key_words.into())])),
    };
    let map = frame.refs[usize::from(map)].clone();
    let found = map.map().and_then(|map| Some(map.values.cell(map.find(&key)?, stride)));
    let mut to = frame.at(to);
    if flagged {
        to.words[0] = found.is_some().into();
        to = to.at(Size::WORD);
    }
    match found {
        Some(value) if stride.refs == 0 => copy(&mut to.words[..value.words.len()], value.words),
        Some(value) => to.set(value),
        None => to.clear(stride),
    }
}

#[inline(never)]
pub(crate) fn push(frame: CellMut, list: Reg, from: Size, size: Size) -> Outcome {
    let mut taken = std::mem::take(&mut frame.refs[usize::from(list)]);
    let outcome = taken.change_list(1, size, |flat| {
        flat.words.extend_from_slice(&frame.words[span(from.words, size.words)]);
        flat.refs.extend(frame.refs[span(from.refs, size.refs)].iter_mut().map(std::mem::take));
        flat.len += 1;
    });
    frame.refs[usize::from(list)] = taken;
    outcome
}

/// Makes a function value of the variables at the start of `from`.
#[inline(never)]
pub(crate) fn close(site: &Arc<Site>, from: CellMut, size: Size) -> Outcome<Ref> {
    let refs: Vec<Ref> = from.refs[..size.refs.into()].iter_mut().map(std::mem::take).collect();
    check_held()?;
    check_bulk(&refs)?;
    Ok(Ref::from_closure(site.clone(), Flat { len: 1, words: from.words[..size.words.into()].to_vec(), refs }))
}

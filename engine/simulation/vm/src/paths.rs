//! The ops that reach into fields, lists and maps, and the one that builds strings.

use std::sync::Arc;

use lindwurm_program::code::{Format, FormatPiece, Path, PathStep, Reg, Slot};
use lindwurm_program::{Size, Type};
use smallvec::SmallVec;

use crate::arguments::{ALLOCATION, TURNS_OF_A_CALL, Work};
use crate::heap::{check_length, copy};
use crate::link::{Native, NativeBody};
use crate::map::Key;
use crate::{Arguments, Cell, CellMut, Fault, Host, ObjectId, Objects, Outcome, Ref, text, values};

/// A path and the column of its field.
type Linked = (Arc<Path>, usize);

#[inline]
fn view<'a>(frame: &'a CellMut) -> Cell<'a> {
    Cell { words: frame.words, refs: frame.refs }
}

#[inline(always)]
fn key(step: &PathStep, frame: Cell) -> Key {
    match &step.key_type {
        None => Key::Plain([frame.words[usize::from(step.key.words)], 0]),
        Some(Type::String) => Key::text(&frame.refs[usize::from(step.key.refs)]),
        Some(ty) => Key::of(frame.at(step.key).first(ty.size())),
    }
}

fn keys(path: &Path, frame: Cell) -> SmallVec<[Key; 2]> {
    // Collecting into a SmallVec is several times as slow.
    let mut keys = SmallVec::new();
    for step in &*path.steps {
        keys.push(key(step, frame));
    }
    keys
}

/// The last step and those before it, of a path through lists to plain words, which is the usual kind.
#[inline]
fn through_lists(path: &Path) -> Option<(&PathStep, &[PathStep])> {
    path.steps.split_last().filter(|_| path.size.refs == 0 && path.steps.iter().all(|step| step.key_type.is_none()))
}

#[inline]
fn within(index: u64, length: usize) -> Outcome<usize> {
    if index < length as u64 { Ok(index as usize) } else { Err(Fault::bad_index(index as i64, length)) }
}

#[inline]
fn list_index(key: &Key, length: usize) -> Outcome<usize> {
    within(key.cell(Size::WORD).words[0], length)
}

struct Unnamed;

impl Objects for Unnamed {
    fn is_alive(&self, _: ObjectId) -> bool {
        true
    }

    fn describe(&self, _: ObjectId) -> String {
        "for this object".to_owned()
    }
}

#[cold]
fn missing_key(step: &PathStep, key: &Key) -> Fault {
    let shown = step
        .key_type
        .as_ref()
        .map(|ty| text::named(&values::read(key.cell(ty.size()), ty, &Unnamed), &Unnamed).shown(ty));
    Fault::new(format!("this map has no key {}; `.get(key)` gives `none` for a missing one", shown.unwrap_or_default()))
}

fn follow<'a>(mut cell: Cell<'a>, path: &Path, keys: &[Key]) -> Outcome<Cell<'a>> {
    for (step, key) in path.steps.iter().zip(keys) {
        let holder = &cell.refs[usize::from(step.through)];
        let found = match step.key_type {
            None => holder.list().zip(Some(list_index(key, holder.list_len())?)),
            Some(_) => holder.map().and_then(|map| Some((&map.values, map.find(key)?))),
        };
        let (items, index) = found.ok_or_else(|| missing_key(step, key))?;
        cell = items.cell(index, step.stride);
    }
    Ok(cell.at(path.offset).first(path.size))
}

#[inline(always)]
fn follow_mut<'a>(mut cell: CellMut<'a>, path: &Path, keys: &[Key], may_add: bool) -> Outcome<CellMut<'a>> {
    for (number, (step, key)) in path.steps.iter().zip(keys).enumerate() {
        let holder = &mut cell.refs[usize::from(step.through)];
        cell = if step.key_type.is_none() {
            let index = list_index(key, holder.list_len())?;
            holder.items_mut().cell_mut(index, step.stride)
        } else {
            let map = holder.map_mut();
            let index = if may_add && number + 1 == keys.len() && path.is_item {
                map.find_or_add(key, step.stride)?
            } else {
                map.find(key).ok_or_else(|| missing_key(step, key))?
            };
            map.values.cell_mut(index, step.stride)
        };
    }
    Ok(cell.at(path.offset))
}

fn root_mut<'a>((path, column): &Linked, frame: &'a mut CellMut, host: &'a mut impl Host) -> Outcome<CellMut<'a>> {
    match path.field {
        Some((object, _)) => host.field_mut(ObjectId(frame.words[usize::from(object)]), *column),
        None => Ok(frame.again()),
    }
}

/// A value on its way between the frame and a path that may start in that frame.
struct Carried(SmallVec<[u64; 8]>, SmallVec<[Ref; 2]>);

impl Carried {
    fn take(cell: CellMut, size: Size) -> Self {
        let refs = cell.refs[..size.refs.into()].iter_mut().map(std::mem::take).collect();
        Self(SmallVec::from_slice(&cell.words[..size.words.into()]), refs)
    }

    fn put(self, cell: CellMut) {
        cell.words[..self.0.len()].copy_from_slice(&self.0);
        for (to, value) in cell.refs.iter_mut().zip(self.1) {
            *to = value;
        }
    }
}

#[inline(never)]
pub(crate) fn load((path, column): &Linked, frame: CellMut, to: Slot, host: &mut impl Host) -> Outcome {
    if let Some((step, outer)) = through_lists(path) {
        let index = frame.words[usize::from(step.key.words)];
        let (mut list, words) = match path.field {
            Some((object, _)) => (host.field(ObjectId(frame.words[usize::from(object)]), *column)?.refs, frame.words),
            None => (&*frame.refs, frame.words),
        };
        for step in outer {
            let holder = &list[usize::from(step.through)];
            let at = within(words[usize::from(step.key.words)], holder.list_len())?;
            list = holder.list().map_or(&[], |items| items.cell(at, step.stride).refs);
        }
        let (list, count) = (&list[usize::from(step.through)], usize::from(path.size.words));
        let first = within(index, list.list_len())? * usize::from(step.stride.words) + usize::from(path.offset.words);
        copy(&mut words[usize::from(to.words)..][..count], &list.words()[first..][..count]);
        return Ok(());
    }
    let keys = keys(path, view(&frame));
    let root = match path.field {
        Some((object, _)) => host.field(ObjectId(frame.words[usize::from(object)]), *column)?,
        None => view(&frame),
    };
    let found = follow(root, path, &keys)?;
    Carried(SmallVec::from_slice(found.words), found.refs.iter().cloned().collect()).put(frame.at(to));
    Ok(())
}

#[inline(never)]
pub(crate) fn store(linked: &Linked, mut frame: CellMut, from: Slot, host: &mut impl Host) -> Outcome {
    if let ([step], 0) = (&linked.0.steps[..], linked.0.size.refs) {
        let (path, key) = (&*linked.0, key(step, view(&frame)));
        let (words, refs, count) = (&*frame.words, frame.refs, usize::from(path.size.words));
        let root = match path.field {
            Some((object, _)) => host.field_mut(ObjectId(words[usize::from(object)]), linked.1)?,
            None => CellMut { words: &mut [], refs },
        };
        let place = follow_mut(root, path, std::slice::from_ref(&key), true)?;
        copy(&mut place.words[..count], &words[usize::from(from.words)..][..count]);
        return Ok(());
    }
    if through_lists(&linked.0).is_some() {
        let (path, words, refs) = (&*linked.0, &*frame.words, frame.refs);
        let mut place = match path.field {
            Some((object, _)) => host.field_mut(ObjectId(words[usize::from(object)]), linked.1)?,
            None => CellMut { words: &mut [], refs },
        };
        for step in &*path.steps {
            let holder = &mut place.refs[usize::from(step.through)];
            let at = within(words[usize::from(step.key.words)], holder.list_len())?;
            place = holder.items_mut().cell_mut(at, step.stride);
        }
        let count = usize::from(path.size.words);
        copy(&mut place.at(path.offset).words[..count], &words[usize::from(from.words)..][..count]);
        return Ok(());
    }
    let (path, keys) = (&linked.0, keys(&linked.0, view(&frame)));
    let value = Carried::take(frame.again().at(from), path.size);
    value.put(follow_mut(root_mut(linked, &mut frame, host)?, path, &keys, true)?);
    Ok(())
}

/// It cannot fail, since what has been released must reach its call. Storing there afterwards fails in its stead.
#[inline(never)]
pub(crate) fn release(linked: &Linked, mut frame: CellMut, host: &mut impl Host) {
    let (path, keys) = (&linked.0, keys(&linked.0, view(&frame)));
    if let Ok(place) = root_mut(linked, &mut frame, host).and_then(|root| follow_mut(root, path, &keys, false)) {
        place.refs[..path.size.refs.into()].fill(Ref::default());
    }
}

/// Lends the string, list or map at a path to a library function, so that it is changed without a copy. Gives the
/// turns that it took.
#[inline(never)]
pub(crate) fn modify(
    linked: &Linked,
    native: &Native,
    mut frame: CellMut,
    at: Slot,
    host: &mut impl Host,
) -> Outcome<u64> {
    let NativeBody::Library(function) = native.body else { return Err(Fault::unlinked(native.call.key)) };
    let (path, keys) = (&linked.0, keys(&linked.0, view(&frame)));
    Carried::take(follow_mut(root_mut(linked, &mut frame, host)?, path, &keys, false)?, path.size)
        .put(frame.again().at(at));
    let turns = TURNS_OF_A_CALL.into();
    let outcome = function(&mut Arguments::new(native, frame.again().at(at), &turns), host).map(|()| turns.get());
    let lent = Carried::take(frame.again().at(at), path.size);
    lent.put(follow_mut(root_mut(linked, &mut frame, host)?, path, &keys, false)?);
    outcome
}

/// Gives the turns that it took.
#[inline(never)]
pub(crate) fn format(
    pieces: &[FormatPiece],
    frame: CellMut,
    to: Reg,
    out: &mut String,
    host: &impl Host,
) -> Outcome<u64> {
    const LONGEST_COPIED: usize = 256;
    out.clear();
    let mut turns = 0;
    for piece in pieces {
        match piece {
            FormatPiece::Text(text) => out.push_str(text),
            FormatPiece::Value(slot, Type::Int, format) if *format == Format::default() => {
                turns += 1;
                out.push_str(itoa::Buffer::new().format(frame.words[usize::from(slot.words)] as i64));
            }
            FormatPiece::Value(slot, Type::String, format) if *format == Format::default() => {
                out.push_str(frame.refs[usize::from(slot.refs)].text());
            }
            FormatPiece::Value(slot, ty, format) => {
                let cell = view(&frame).at(*slot);
                turns += text::work_of_showing(cell, ty)?.turns();
                text::append(out, cell, ty, *format, host);
            }
        }
        check_length(out.len(), Size::WORD)?;
    }
    let turns = ALLOCATION.turns() + turns + Work::Copied(out.len()).turns();
    frame.refs[usize::from(to)] =
        if out.len() <= LONGEST_COPIED { Ref::from_text(out.as_str()) } else { Ref::from_text(std::mem::take(out)) };
    Ok(turns)
}

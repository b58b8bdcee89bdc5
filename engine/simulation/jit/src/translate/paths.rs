//! Values in nested lists, and in lists that fields hold.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, Value};
use lindwurm_program::Size;
use lindwurm_program::code::{Op, Path, PathStep};

use super::emitter::{Emitter, Region};
use super::lists::{LIST_REFS, LIST_WORDS, element, require_below, require_list};
use super::{fields, references};
use crate::offsets::LIST_LEN;

/// The interpreter moves larger values.
pub(super) const MOST_WORDS: u16 = 24;
const MOST_REFS: u16 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

/// An item of a list, or a row of a column.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub holder: Value,
    /// Where the holder has its `Vec` of each bank.
    pub words: i32,
    pub refs: i32,
    /// Below 2³² if a stride is above one, so that its multiples cannot overflow.
    pub index: Value,
}

impl Cell {
    /// Of its share of one bank, in which each has `stride` words.
    pub fn address(self, e: &mut Emitter, bank: i32, stride: u16, otherwise: Block) -> Value {
        assert!(stride > 0, "what has no words has no address");
        let length = e.header(self.holder, bank + e.vec.len);
        let last = if stride == 1 {
            self.index
        } else {
            let first = e.times(self.index, stride.into());
            e.add(first, i64::from(stride) - 1)
        };
        require_below(e, last, length, otherwise);
        let data = e.header(self.holder, bank + e.vec.data);
        element(e, data, self.index, 8 * i64::from(stride))
    }
}

/// What a read finds amiss is an error. A write may only have to copy something first.
fn otherwise(e: &mut Emitter) -> Block {
    if matches!(e.node.op, Op::Load { .. }) { e.fault() } else { e.slow() }
}

pub(super) fn is_quick(path: &Path) -> bool {
    path.steps.iter().all(|step| step.key_type.is_none())
        && path.size.words <= MOST_WORDS
        && path.size.refs <= MOST_REFS
        && path.size != Size::ZERO
}

/// The first step of a path through lists in lists that begins in the frame.
pub(super) fn first_of_several(path: &Path) -> Option<&PathStep> {
    path.steps.first().filter(|_| path.field.is_none() && path.steps.len() > 1 && is_quick(path))
}

/// The last cell on the way, with its size. `None` if the value lies in the frame.
fn follow(e: &mut Emitter, path: &Path, column: usize, access: Access) -> Option<(Cell, Size)> {
    let mut reached = path.field.map(|(object, _)| (fields::cell_of(e, object, column, access), e.node.field));
    let mut steps = &path.steps[..];
    let mut found = None;
    if let Some(first) = first_of_several(path).filter(|_| matches!(e.node.op, Op::Load { .. })) {
        assert!(steps[1].through < first.stride.refs, "a path stays within its values");
        let item = super::lists::item(e, first.through, first.key.words, (LIST_REFS, first.stride.refs), access);
        found = Some(e.load(I64, Region::References, item, 8 * i32::from(steps[1].through)));
        steps = &steps[1..];
    }
    for step in steps {
        let (list, slow) = (found.take().unwrap_or_else(|| reference_in(e, reached, step.through)), otherwise(e));
        require_list(e, list, access, slow);
        let index = e.read_int(step.key.words);
        // Otherwise the length of its one bank is the list's.
        if step.stride.words + step.stride.refs != 1 {
            let length = e.header(list, LIST_LEN);
            require_below(e, index, length, slow);
        }
        reached = Some((Cell { holder: list, words: LIST_WORDS, refs: LIST_REFS, index }, step.stride));
    }
    reached
}

fn reference_in(e: &mut Emitter, reached: Option<(Cell, Size)>, offset: u16) -> Value {
    let Some((cell, size)) = reached else { return references::read(e, offset) };
    assert!(offset < size.refs, "a path stays within its values");
    let slow = otherwise(e);
    let refs = cell.address(e, cell.refs, size.refs, slow);
    e.load(I64, Region::References, refs, 8 * i32::from(offset))
}

fn words_in(e: &mut Emitter, reached: Option<(Cell, Size)>, path: &Path) -> Value {
    let ((cell, size), slow) = (reached.expect("what lies in the frame is copied"), otherwise(e));
    assert!(path.offset.words + path.size.words <= size.words, "a path stays within its values");
    cell.address(e, cell.words, size.words, slow)
}

/// The list that a path leads to, which is not counted as held once more.
pub(super) fn reference_at(e: &mut Emitter, path: &Path, column: usize, access: Access) -> Value {
    let reached = follow(e, path, column, access);
    reference_in(e, reached, path.offset.refs)
}

pub(super) fn load(e: &mut Emitter, to: Size, path: &Path, column: usize) {
    let reached = follow(e, path, column, Access::Read);
    let found: Vec<_> = (0..path.size.refs).map(|one| reference_in(e, reached, path.offset.refs + one)).collect();
    if path.size.words > 0 {
        let words = words_in(e, reached, path);
        e.load_words(to.words, path.size.words, words, path.offset.words);
    }
    // What is dropped to make room may be what holds these.
    for &reference in &found {
        references::retain(e, reference);
    }
    for (register, reference) in (to.refs..).zip(found) {
        references::put(e, register, reference);
    }
}

/// Plain words.
pub(super) fn store(e: &mut Emitter, from: Size, path: &Path, column: usize) {
    let reached = follow(e, path, column, Access::Write);
    let words = words_in(e, reached, path);
    e.store_words(from.words, path.size.words, words, path.offset.words);
}

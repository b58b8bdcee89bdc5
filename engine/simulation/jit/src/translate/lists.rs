//! Lists' items and lengths.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::{FunctionBuilder, Variable};
use lindwurm_program::code::{NativeCall, Op, Path, Reg};
use lindwurm_program::{Size, Type};
use lindwurm_vm::linked::{HeapOffsets, MAX_LENGTH};

use super::emitter::{Emitter, Region};
use super::paths::{self, Access};
use super::references;
use crate::graph::{Detail, Graph};
use crate::offsets::{LIST_LEN, STRONG_COUNT, WEAK_COUNT, in_heap};

pub(super) const LIST_WORDS: i32 = in_heap(HeapOffsets::LIST_WORDS);
pub(super) const LIST_REFS: i32 = in_heap(HeapOffsets::LIST_REFS);

/// What is known of the list in a register, so that an item costs one comparison. Its lengths are zero until an index
/// has been looked into, and again after any op that may change that register.
#[derive(Clone, Copy)]
pub(super) struct View {
    /// From the outermost frame's start.
    list: Reg,
    /// Of the bank that `data` is.
    stride: u16,
    bank: i32,
    data: Variable,
    readable: Variable,
    /// Zero while it may be shared.
    writable: Variable,
}

impl View {
    pub fn all(graph: &Graph, builder: &mut FunctionBuilder) -> Vec<Self> {
        let (mut views, zero) = (Vec::<Self>::new(), builder.ins().iconst(I64, 0));
        for node in &graph.nodes {
            let (list, bank, stride) = match (node.op, &node.detail) {
                (Op::GetItem { list, stride, .. } | Op::SetItem { list, stride, .. }, _) => (list, LIST_WORDS, stride),
                (Op::Load { .. }, Detail::Path(path, _)) if let Some(step) = paths::first_of_several(path) => {
                    (step.through, LIST_REFS, step.stride.refs)
                }
                _ => continue,
            };
            let list = graph.frames[node.frame].base.refs + list;
            if views.iter().all(|view| (view.list, view.bank, view.stride) != (list, bank, stride)) {
                let [data, readable, writable] = [(); 3].map(|()| builder.declare_var(I64));
                for variable in [data, readable, writable] {
                    builder.def_var(variable, zero);
                }
                views.push(Self { list, stride, bank, data, readable, writable });
            }
        }
        views
    }
}

/// An item whose index has been checked. Its registers count from the outermost frame's start.
#[derive(Clone, Copy)]
pub(super) struct Item {
    list: Reg,
    index: Reg,
    bank: i32,
    access: Access,
    address: Value,
}

/// After each op.
pub(super) fn forget_items(e: &mut Emitter) {
    let writes = &e.operands().writes;
    e.items.retain(|item| writes.iter().all(|&(written, _)| written != item.index));
}

fn forget(e: &mut Emitter, variables: &[Variable]) {
    let zero = e.int(0);
    for &variable in variables {
        e.builder.def_var(variable, zero);
    }
}

/// Before each op.
pub(super) fn forget_views(e: &mut Emitter) {
    for view in e.views.clone() {
        if e.operands().changed_refs.iter().any(|changed| changed.contains(&view.list)) {
            e.items.retain(|item| item.list != view.list);
            forget(e, &[view.data, view.readable, view.writable]);
        } else if matches!(e.node.op, Op::CloneRef { from, .. } if e.base().refs + from == view.list) {
            forget(e, &[view.writable]);
            e.items.retain(|item| item.list != view.list);
        }
    }
}

/// Goes on if a reference is a list, and for writing, one that nothing else holds.
pub(super) fn require_list(e: &mut Emitter, list: Value, access: Access, otherwise: Block) {
    e.require(list, otherwise);
    let kind = e.load(I8, Region::Headers, list, in_heap(HeapOffsets::KIND));
    let is_a_list = e.compare(IntCC::Equal, kind, HeapOffsets::LIST_KIND.into());
    e.require(is_a_list, otherwise);
    if access == Access::Write {
        let [strong, weak] = [STRONG_COUNT, WEAK_COUNT].map(|count| e.load(I64, Region::Counts, list, count));
        // The strong holders together count as one weak one.
        let holders = e.ins().iadd(strong, weak);
        let is_alone = e.compare(IntCC::Equal, holders, 2);
        e.require(is_alone, otherwise);
    }
}

pub(super) fn require_below(e: &mut Emitter, index: Value, length: Value, otherwise: Block) {
    let is_within = e.ins().icmp(IntCC::UnsignedLessThan, index, length);
    e.require(is_within, otherwise);
}

/// Gives a list's length, after checking that a bank of it has so many items of this stride.
fn checked_length(e: &mut Emitter, list: Value, (bank, stride): (i32, u16), otherwise: Block) -> Value {
    let (length, words) = (e.header(list, LIST_LEN), e.header(list, bank + e.vec.len));
    let expected = e.times(length, stride.into());
    let agrees = e.ins().icmp(IntCC::Equal, words, expected);
    e.require(agrees, otherwise);
    length
}

pub(super) fn element(e: &mut Emitter, data: Value, index: Value, bytes: i64) -> Value {
    let offset = e.times(index, bytes);
    e.ins().iadd(data, offset)
}

/// The address of an item in one bank.
pub(super) fn item(e: &mut Emitter, list: Reg, index: Reg, (bank, stride): (i32, u16), access: Access) -> Value {
    let key = (e.base().refs + list, e.base().words + index, bank);
    let serves =
        |item: &&Item| (item.list, item.index, item.bank) == key && (access == Access::Read || item.access == access);
    if let Some(item) = e.items.iter().find(serves) {
        return item.address;
    }
    let view = *e
        .views
        .iter()
        .find(|view| (view.list, view.bank, view.stride) == (key.0, bank, stride))
        .expect("each such op has a view");
    let (index, known) =
        (e.read_int(index), e.builder.use_var(if access == Access::Write { view.writable } else { view.readable }));
    let is_within = e.ins().icmp(IntCC::UnsignedLessThan, index, known);
    e.unless(is_within, |e| renew(e, view, list, index, access));
    let data = e.builder.use_var(view.data);
    let address = element(e, data, index, 8 * i64::from(stride));
    if access == Access::Write {
        e.items.retain(|item| item.list != key.0);
    }
    e.items.push(Item { list: key.0, index: key.1, bank, access, address });
    address
}

/// Looks into a list for an index that its view does not cover.
fn renew(e: &mut Emitter, view: View, list: Reg, index: Value, access: Access) {
    let fault = e.fault();
    if access == Access::Write {
        let (reference, shared, alone) = (references::read(e, list), e.cold_block(), e.cold_block());
        require_list(e, reference, access, shared);
        e.jump(alone);
        // The interpreter copies the list and writes the item, which is then written once more.
        e.switch_to(shared);
        e.step();
        for other in e.views.clone().into_iter().filter(|other| other.list == view.list) {
            forget(e, &[other.data, other.readable, other.writable]);
        }
        e.jump(alone);
        e.switch_to(alone);
    }
    let list = references::read(e, list);
    require_list(e, list, access, fault);
    let length = checked_length(e, list, (view.bank, view.stride), fault);
    require_below(e, index, length, fault);
    let data = e.header(list, view.bank + e.vec.data);
    e.builder.def_var(view.data, data);
    e.builder.def_var(view.readable, length);
    if access == Access::Write {
        e.builder.def_var(view.writable, length);
    }
}

pub(super) fn length(e: &mut Emitter, list: Reg) -> Value {
    let (list, length, done) = (references::read(e, list), e.builder.declare_var(I64), e.builder.create_block());
    forget(e, &[length]);
    require_list(e, list, Access::Read, done);
    let found = e.header(list, LIST_LEN);
    e.builder.def_var(length, found);
    e.jump(done);
    e.switch_to(done);
    e.builder.use_var(length)
}

fn set_length(e: &mut Emitter, list: Value, length: Value, stride: u16) {
    let words = e.times(length, stride.into());
    e.store(Region::Headers, length, list, LIST_LEN);
    e.store(Region::Headers, words, list, LIST_WORDS + e.vec.len);
}

/// An item of plain words, if there is room for it.
pub(super) fn push(e: &mut Emitter, list: Value, from: Reg, stride: u16) {
    let slow = e.slow();
    require_list(e, list, Access::Write, slow);
    let length = checked_length(e, list, (LIST_WORDS, stride), slow);
    let longer = e.add(length, 1);
    let (words, capacity) = (e.times(longer, stride.into()), e.header(list, LIST_WORDS + e.vec.capacity));
    let fits = e.ins().icmp(IntCC::UnsignedLessThanOrEqual, words, capacity);
    e.require(fits, slow);
    let is_allowed = e.compare(IntCC::UnsignedLessThanOrEqual, words, MAX_LENGTH as i64);
    e.require(is_allowed, slow);
    let data = e.header(list, LIST_WORDS + e.vec.data);
    let item = element(e, data, length, 8 * i64::from(stride));
    e.store_words(from, stride, item, 0);
    set_length(e, list, longer, stride);
}

/// Goes on if there is fuel for a library call that takes one turn, and gives what is then left.
pub(super) fn afford_library_call(e: &mut Emitter) -> Value {
    let (fuel, slow) = (e.fuel(), e.slow());
    e.require(fuel, slow);
    e.add(fuel, -1)
}

/// Gives an item as an optional.
fn give_item(e: &mut Emitter, to: Reg, call: &NativeCall, item: Value, stride: u16) {
    let has_flag = call.result.size().words > stride;
    if has_flag {
        e.write_bits(to, 1);
    }
    e.load_words(to + u16::from(has_flag), stride, item, 0);
}

/// `push`, `pop` and `swap` on a list of plain words. The interpreter does the rest.
pub(super) fn modify(e: &mut Emitter, path: &Path, column: usize, call: &NativeCall, frame: Size) {
    let key = call.key.as_str();
    let stride = match &call.parameters[0] {
        Type::List(item) if item.size().refs == 0 && (1..=paths::MOST_WORDS).contains(&item.size().words) => {
            item.size().words
        }
        _ => return e.step(),
    };
    if !matches!(key, "push(list,T)" | "pop(list)" | "swap(list,int,int)") || !paths::is_quick(path) {
        return e.step();
    }
    let (left, slow) = (afford_library_call(e), e.slow());
    let list = paths::reference_at(e, path, column, Access::Write);
    if key == "push(list,T)" {
        push(e, list, frame.words, stride);
        return e.set_fuel(left);
    }
    require_list(e, list, Access::Write, slow);
    let (length, data) = (checked_length(e, list, (LIST_WORDS, stride), slow), e.header(list, LIST_WORDS + e.vec.data));
    let item_at = |e: &mut Emitter, index| {
        require_below(e, index, length, slow);
        element(e, data, index, 8 * i64::from(stride))
    };
    if key == "pop(list)" {
        let last = e.add(length, -1);
        let item = item_at(e, last);
        give_item(e, frame.words, call, item, stride);
        set_length(e, list, last, stride);
    } else {
        let [a, b] = [0, 1].map(|argument| e.read_int(frame.words + argument)).map(|index| item_at(e, index));
        for offset in (0..i32::from(stride)).map(|word| 8 * word) {
            let [of_a, of_b] = [a, b].map(|item| e.load(I64, Region::Values, item, offset));
            e.store(Region::Values, of_b, a, offset);
            e.store(Region::Values, of_a, b, offset);
        }
    }
    e.set_fuel(left);
}

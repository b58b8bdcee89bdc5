//! The state of a translation, and what all ops share: registers, memory, fuel and the ways back to the interpreter.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{AbiParam, AliasRegionData, Block, InstBuilder, MemFlagsData, Signature, Type, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder, Variable};
use lindwurm_program::Size;
use lindwurm_program::code::Reg;
use rustc_hash::FxHashMap;

use super::lists::{Item, View};
use crate::context::{DEPARTED, Shared};
use crate::graph::{Body, Detail, Graph, Node, NodeIndex};
use crate::helpers::Helpers;
use crate::liveness::Liveness;
use crate::offsets::VecOffsets;
use crate::operands::{Class, Operands};

/// Of a compiled function.
pub(super) const PARAMETERS: usize = 5;

/// Memory that never overlaps, so that a write to one kind leaves what was read of another valid.
#[derive(Clone, Copy)]
pub(super) enum Region {
    /// The frames' words, the trail and the context.
    Stack,
    /// References, wherever they lie.
    References,
    /// The words of lists and fields.
    Values,
    /// The counts of references.
    Counts,
    /// The lengths and addresses of lists and tables, and what the store knows of an object.
    Headers,
    /// Whether an object or a column has been modified.
    Marks,
}

pub(super) struct Emitter<'a> {
    pub builder: FunctionBuilder<'a>,
    pub graph: &'a Graph,
    pub helpers: &'a Helpers,
    pub vec: VecOffsets,
    pub context: Value,
    pub fuel: Variable,
    pub views: Vec<View>,
    /// Those that every way to the present op has found already.
    pub items: Vec<Item>,
    /// Whether every way from the last op to its next goes through all of its code.
    pub is_straight: bool,
    pub node: &'a Node,
    liveness: &'a Liveness,
    index: NodeIndex,
    words: Value,
    refs: Value,
    trail: Value,
    blocks: Vec<Option<Block>>,
    variables: FxHashMap<(Reg, Class), Variable>,
    /// The present op's, if it has needed them.
    fault: Option<Block>,
    slow: Option<Block>,
    is_filled: bool,
}

pub(super) fn signature(convention: CallConv, parameters: usize) -> Signature {
    Signature { params: vec![AbiParam::new(I64); parameters], returns: vec![AbiParam::new(I64)], call_conv: convention }
}

fn type_of(class: Class) -> Type {
    if class == Class::Float { F64 } else { I64 }
}

impl<'a> Emitter<'a> {
    /// Checks once that there is room for all the calls in it, and loads what is needed from the frame.
    pub fn begin(
        mut builder: FunctionBuilder<'a>,
        graph: &'a Graph,
        liveness: &'a Liveness,
        helpers: &'a Helpers,
        vec: VecOffsets,
    ) -> Self {
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let &[context, words, refs, trail, given_fuel] = builder.block_params(entry) else {
            unreachable!("it has `PARAMETERS`")
        };
        let fuel = builder.declare_var(I64);
        builder.def_var(fuel, given_fuel);
        let views = View::all(graph, &mut builder);
        let (index, blocks, variables) = (graph.entry, vec![None; graph.nodes.len()], FxHashMap::default());
        let node = &graph.nodes[index];
        let mut e = Self {
            builder,
            graph,
            helpers,
            vec,
            context,
            fuel,
            views,
            node,
            liveness,
            index,
            words,
            refs,
            trail,
            blocks,
            variables,
            items: Vec::new(),
            is_straight: false,
            fault: None,
            slow: None,
            is_filled: false,
        };
        let depth = graph.frames.iter().map(|frame| frame.depth).max().unwrap_or(0) + 1;
        let (deepest, end) = (e.add(trail, 4 * i64::from(depth)), e.load_shared(offset_of!(Shared, trail_end)));
        let has_room = e.ins().icmp(IntCC::UnsignedLessThanOrEqual, deepest, end);
        e.unless(has_room, |e| e.depart_before());
        for &register in liveness.live_at(index) {
            let class = liveness.class_at(index, register);
            let (value, variable) =
                (e.load(type_of(class), Region::Stack, words, 8 * i32::from(register)), e.variable(register, class));
            e.builder.def_var(variable, value);
        }
        e.jump_to(index);
        e
    }

    pub fn ins(&mut self) -> FuncInstBuilder<'_, 'a> {
        self.builder.ins()
    }

    pub fn operands(&self) -> &'a Operands {
        &self.liveness.operands[self.index]
    }

    /// Of the present op's frame, from the outermost one's start.
    pub fn base(&self) -> Size {
        self.graph.frames[self.node.frame].base
    }

    // Blocks.

    pub fn block_of(&mut self, node: NodeIndex) -> Block {
        *self.blocks[node].get_or_insert_with(|| self.builder.create_block())
    }

    pub fn switch_to(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.is_filled = false;
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// As cold as the present one.
    fn following_block(&mut self) -> Block {
        let is_cold = self.builder.current_block().is_some_and(|block| self.builder.func.layout.is_cold(block));
        if is_cold { self.cold_block() } else { self.builder.create_block() }
    }

    pub fn enter(&mut self, index: NodeIndex) {
        (self.index, self.node) = (index, &self.graph.nodes[index]);
        let block = self.block_of(index);
        self.switch_to(block);
    }

    pub fn jump(&mut self, block: Block) {
        if !std::mem::replace(&mut self.is_filled, true) {
            self.ins().jump(block, &[]);
        }
    }

    pub fn jump_to(&mut self, node: NodeIndex) {
        let block = self.block_of(node);
        self.jump(block);
    }

    pub fn jump_to_next(&mut self) {
        if let Some(next) = self.node.next.filter(|_| !self.is_filled) {
            self.jump_to(next);
        }
    }

    pub fn give(&mut self, fuel: Value) {
        self.ins().return_(&[fuel]);
        self.is_filled = true;
    }

    /// Goes on if a value is not zero, and else to a block.
    pub fn require(&mut self, holds: Value, otherwise: Block) {
        let then = self.following_block();
        self.ins().brif(holds, then, &[], otherwise, &[]);
        self.switch_to(then);
    }

    /// Goes on if a value is zero, and else to a block.
    pub fn forbid(&mut self, holds: Value, then: Block) {
        let otherwise = self.following_block();
        self.ins().brif(holds, then, &[], otherwise, &[]);
        self.switch_to(otherwise);
    }

    /// Emits what is seldom done, which then goes on as usual unless it has left.
    pub fn unless(&mut self, holds: Value, seldom: impl FnOnce(&mut Self)) {
        let (usual, cold) = (self.following_block(), self.cold_block());
        self.ins().brif(holds, usual, &[], cold, &[]);
        self.switch_to(cold);
        seldom(self);
        self.jump(usual);
        self.switch_to(usual);
    }

    /// Where an op goes that is sure to fail, before it has written anything. The interpreter does it again.
    pub fn fault(&mut self) -> Block {
        self.fault = self.fault.or_else(|| Some(self.cold_block()));
        self.fault.expect("it was just made")
    }

    /// Where an op goes that the interpreter must do this time, before it has written anything.
    pub fn slow(&mut self) -> Block {
        self.slow = self.slow.or_else(|| Some(self.cold_block()));
        self.slow.expect("it was just made")
    }

    /// Ends the present op.
    pub fn go_on(&mut self) {
        self.is_straight = self.slow.is_none() && !matches!(self.node.detail, Detail::Call(..) | Detail::Virtual(..));
        self.jump_to_next();
        if let Some(slow) = self.slow.take() {
            self.switch_to(slow);
            self.step();
            self.jump_to_next();
        }
        if let Some(fault) = self.fault.take() {
            self.switch_to(fault);
            self.spill_operands();
            self.depart_before();
        }
    }

    // Memory.

    pub fn int(&mut self, value: i64) -> Value {
        self.ins().iconst(I64, value)
    }

    pub fn add(&mut self, value: Value, constant: i64) -> Value {
        let constant = self.int(constant);
        self.ins().iadd(value, constant)
    }

    pub fn times(&mut self, value: Value, constant: i64) -> Value {
        let constant = self.int(constant);
        self.ins().imul(value, constant)
    }

    pub fn compare(&mut self, test: IntCC, value: Value, constant: i64) -> Value {
        let ty = self.builder.func.dfg.value_type(value);
        let constant = self.ins().iconst(ty, constant);
        self.ins().icmp(test, value, constant)
    }

    fn flags(&mut self, region: Region) -> MemFlagsData {
        let region = self
            .builder
            .func
            .dfg
            .alias_regions
            .insert(AliasRegionData { user_id: region as u32, description: "".into() });
        MemFlagsData::trusted().with_alias_region(Some(region))
    }

    pub fn load(&mut self, ty: Type, region: Region, address: Value, offset: i32) -> Value {
        let flags = self.flags(region);
        self.ins().load(ty, flags, address, offset)
    }

    pub fn store(&mut self, region: Region, value: Value, address: Value, offset: i32) {
        let flags = self.flags(region);
        self.ins().store(flags, value, address, offset);
    }

    pub fn header(&mut self, address: Value, offset: i32) -> Value {
        self.load(I64, Region::Headers, address, offset)
    }

    pub fn load_shared(&mut self, offset: usize) -> Value {
        self.load(I64, Region::Stack, self.context, offset as i32)
    }

    /// Of a slot of the present op's frame, in both banks.
    pub fn address_of(&mut self, slot: Size) -> (Value, Value) {
        let slot = self.base() + slot;
        (self.add(self.words, 8 * i64::from(slot.words)), self.add(self.refs, 8 * i64::from(slot.refs)))
    }

    pub fn call(&mut self, code: Value, arguments: &[Value]) -> Value {
        let signature = signature(self.builder.func.signature.call_conv, arguments.len());
        let signature = self.builder.import_signature(signature);
        let call = self.ins().call_indirect(signature, code, arguments);
        self.builder.inst_results(call)[0]
    }

    pub fn call_helper(&mut self, helper: usize, arguments: &[Value]) -> Value {
        let code = self.int(helper as i64);
        self.call(code, arguments)
    }

    // Registers, which count from the present op's frame.

    fn variable(&mut self, register: Reg, class: Class) -> Variable {
        *self.variables.entry((register, class)).or_insert_with(|| self.builder.declare_var(type_of(class)))
    }

    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.func.dfg.value_type(value) == ty {
            return value;
        }
        self.ins().bitcast(ty, MemFlagsData::new().with_endianness(cranelift_codegen::ir::Endianness::Little), value)
    }

    fn held(&mut self, outermost: Reg) -> Value {
        let variable = self.variable(outermost, self.liveness.class_at(self.index, outermost));
        self.builder.use_var(variable)
    }

    pub fn read(&mut self, register: Reg) -> Value {
        self.held(self.base().words + register)
    }

    pub fn read_int(&mut self, register: Reg) -> Value {
        let value = self.read(register);
        self.cast(value, I64)
    }

    pub fn read_float(&mut self, register: Reg) -> Value {
        let value = self.read(register);
        self.cast(value, F64)
    }

    /// `value` is asked for only if the register is read later, and is told the type that is wanted.
    fn write_with(&mut self, outermost: Reg, value: impl FnOnce(&mut Self, Type) -> Value) {
        debug_assert!(
            self.operands().writes.iter().any(|&(own, _)| own == outermost),
            "an op writes only its operands"
        );
        if let Some(class) = self.liveness.class_after(self.node, outermost) {
            let value = value(self, type_of(class));
            let (value, variable) = (self.cast(value, type_of(class)), self.variable(outermost, class));
            self.builder.def_var(variable, value);
        }
    }

    pub fn write(&mut self, register: Reg, value: Value) {
        self.write_with(self.base().words + register, |_, _| value);
    }

    pub fn write_bits(&mut self, register: Reg, bits: u64) {
        let constant =
            |e: &mut Self, ty| if ty == F64 { e.ins().f64const(f64::from_bits(bits)) } else { e.int(bits as i64) };
        self.write_with(self.base().words + register, constant);
    }

    pub fn copy(&mut self, to: Reg, from: Reg, count: u16) {
        let values: Vec<_> = (from..from + count).map(|register| self.read(register)).collect();
        for (register, value) in (to..).zip(values) {
            self.write(register, value);
        }
    }

    /// `offset` counts words.
    pub fn load_words(&mut self, to: Reg, count: u16, address: Value, offset: u16) {
        for word in 0..count {
            self.write_with(self.base().words + to + word, |e, ty| {
                e.load(ty, Region::Values, address, 8 * i32::from(offset + word))
            });
        }
    }

    pub fn store_words(&mut self, from: Reg, count: u16, address: Value, offset: u16) {
        for word in 0..count {
            let value = self.read(from + word);
            self.store(Region::Values, value, address, 8 * i32::from(offset + word));
        }
    }

    // Between the processor's registers and the frame.

    fn spill(&mut self, words: Value, registers: impl Iterator<Item = Reg>) {
        for register in registers {
            let value = self.held(register);
            self.store(Region::Stack, value, words, 8 * i32::from(register));
        }
    }

    pub fn spill_operands(&mut self) {
        self.spill(self.words, self.operands().reads.iter().map(|&(register, _)| register));
    }

    pub fn spill_all(&mut self) {
        self.spill(self.words, self.liveness.live_at(self.index).iter().copied());
    }

    /// After a call that has not come back: what the interpreter needs once that has. The words from `end` on are the
    /// callee's, and can only seem to be needed, as after a `fail`.
    pub fn spill_what_outlasts(&mut self, end: Reg) {
        let shift = self.load_shared(offset_of!(Shared, shift));
        let (words, writes) = (self.builder.ins().iadd(self.words, shift), &self.operands().writes);
        let later = self.node.next.into_iter().flat_map(|next| self.liveness.live_at(next)).copied();
        self.spill(
            words,
            later.filter(|&register| register < end && writes.iter().all(|&(written, _)| written != register)),
        );
    }

    pub fn reload_results(&mut self) {
        for &(register, _) in &self.operands().writes {
            self.write_with(register, |e, ty| e.load(ty, Region::Stack, e.words, 8 * i32::from(register)));
        }
    }

    // The ways back.

    pub fn fuel(&mut self) -> Value {
        self.builder.use_var(self.fuel)
    }

    pub fn set_fuel(&mut self, fuel: Value) {
        self.builder.def_var(self.fuel, fuel);
    }

    /// Gives the fuel that is left after so many turns, without setting it.
    pub fn afford(&mut self, turns: u64) -> Value {
        let (fuel, fault) = (self.fuel(), self.fault());
        let left = self.add(fuel, -(turns as i64));
        let is_over = self.compare(IntCC::SignedLessThan, left, 0);
        self.forbid(is_over, fault);
        left
    }

    /// Notes the inlined calls that the present op is in, and gives its frame's depth in the trail.
    pub fn write_trail(&mut self) -> Value {
        for frame in self.graph.frames_from(self.node.frame) {
            if let Some((_, address)) = frame.caller {
                let address = self.ins().iconst(I32, i64::from(address));
                self.store(Region::Stack, address, self.trail, 4 * (frame.depth as i32 - 1));
            }
        }
        self.add(self.trail, 4 * i64::from(self.graph.frames[self.node.frame].depth))
    }

    pub fn give_departure(&mut self) {
        let departed = self.int(DEPARTED);
        self.give(departed);
    }

    /// The fuel must have been noted.
    pub fn depart_to(&mut self, address: u32) {
        let (trail, address) = (self.write_trail(), self.int(address.into()));
        self.store(Region::Stack, trail, self.context, offset_of!(Shared, trail) as i32);
        self.store(Region::Stack, address, self.context, offset_of!(Shared, address) as i32);
        self.give_departure();
    }

    pub fn note_fuel(&mut self, fuel: Value) {
        self.store(Region::Stack, fuel, self.context, offset_of!(Shared, fuel) as i32);
    }

    pub fn depart_before(&mut self) {
        let fuel = self.fuel();
        self.note_fuel(fuel);
        self.depart_to(self.node.address);
    }

    /// Has the interpreter do the present op.
    pub fn step(&mut self) {
        self.spill_operands();
        let may_run_code = matches!(self.node.detail, Detail::Native(_, Body::Host, _) | Detail::Virtual(..));
        let trail = if may_run_code { self.write_trail() } else { self.trail };
        let (address, (words, refs), fuel) =
            (self.int(self.node.address.into()), self.address_of(Size::ZERO), self.fuel());
        let left = self.call_helper(self.helpers.step, &[self.context, address, words, refs, trail, fuel]);
        let goes_on = self.compare(IntCC::NotEqual, left, DEPARTED);
        self.unless(goes_on, |e| {
            if may_run_code {
                e.spill_what_outlasts(Reg::MAX);
            }
            e.depart_to(e.node.address + 1);
        });
        self.set_fuel(left);
        self.reload_results();
    }
}

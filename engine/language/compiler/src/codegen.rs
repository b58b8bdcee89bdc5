//! From typed code to register code.
//!
//! Registers are handed out like a stack. Whatever is released has its references dropped at once, because a dead
//! register that still held a list would make the next write to that list copy it.

mod branches;
mod calls;
mod places;
mod values;
mod variables;

use std::sync::Arc;

use lindwurm_base::{Anchor, Name, Span};
use lindwurm_program::code::{Effects, Function, Loan, Op, Reg, Slot, Symbol, SymbolIndex, Target};
use lindwurm_program::{CodeId, FunctionType, Site, Variable};
use lindwurm_program::{Size, Type};

use self::variables::Variables;
use crate::typed::LocalId;
use crate::typed::{Kind, Typed};

/// Leaves room below the end of a bank for one more value of any size.
const MOST_REGISTERS: u16 = 60_000;

pub(crate) struct Source {
    pub name: Name,
    pub anchor: Anchor,
    pub fingerprint: u64,
    pub code: CodeId,
    pub is_async: bool,
    pub locals: Vec<Variable>,
    pub parameters: Vec<LocalId>,
    /// The locals that a lambda takes from the code around it.
    pub captures: Vec<LocalId>,
    pub result: Type,
    pub effects: Effects,
}

/// Jumps whose target is not known yet.
type Jumps = Vec<usize>;

struct Loop {
    breaks: Jumps,
    continues: Jumps,
    /// The registers in use around it.
    base: Size,
    start: u32,
    /// How many values are held around it.
    held: usize,
}

struct Generator {
    ops: Vec<Op>,
    spans: Vec<Span>,
    symbols: Vec<Symbol>,
    /// Each local's slot and size.
    locals: Vec<(Slot, Size)>,
    top: Size,
    frame: Size,
    result: Slot,
    /// Where the locals start, after the parameters and the result.
    body: Size,
    loops: Vec<Loop>,
    variables: Variables,
    statements: Vec<(Target, Span)>,
    loans: Vec<Loan>,
}

/// The function, and whether it fits its registers.
pub(crate) fn generate(source: Source, body: &Typed) -> (Function, bool) {
    let locals = source.locals.iter().map(|local| (Slot::ZERO, local.ty.size())).collect();
    let (zero, none) = (Size::ZERO, Vec::new);
    let mut generator = Generator {
        ops: none(),
        spans: Vec::new(),
        symbols: Vec::new(),
        locals,
        top: zero,
        frame: zero,
        result: zero,
        body: zero,
        loops: Vec::new(),
        variables: Variables::new(source.locals, source.is_async),
        statements: Vec::new(),
        loans: Vec::new(),
    };
    let take = |generator: &mut Generator, locals: &[LocalId]| -> Vec<Variable> {
        let given = |&local: &LocalId| {
            let slot = generator.declare(local);
            generator.variables.hold_given(local, slot)
        };
        locals.iter().map(given).collect()
    };
    let parameters = take(&mut generator, &source.parameters).into_iter().map(|parameter| parameter.ty).collect();
    generator.result = generator.reserve(source.result.size());
    generator.body = generator.top;
    let captures = take(&mut generator, &source.captures);
    generator.effect(body);
    generator.drop_refs(generator.body.refs, generator.top.refs, body.span.at_end());
    generator.emit(Op::Return {}, body.span.at_end());
    let Generator { ops, spans, symbols, frame, result: size_of_parameters, variables, mut statements, loans, .. } =
        generator;
    let Source { name, anchor, fingerprint, result, effects, code, is_async, .. } = source;
    let ty = FunctionType { parameters, result: result.clone(), is_async }.into();
    let entry = Arc::new(Site { code, ty, wait: None, variables: captures });
    let (waits, locals) = variables.finish(&entry, ops.len() as u32);
    if statements.is_empty() {
        statements.push((Target(0), body.span));
    }
    let function = Function {
        name,
        anchor,
        fingerprint,
        parameters: size_of_parameters,
        result,
        frame,
        ops,
        spans,
        symbols,
        effects,
        entry,
        waits,
        loans,
        statements,
        locals,
        inner: Vec::new(),
    };
    (function, frame.words.max(frame.refs) < MOST_REGISTERS)
}

impl Generator {
    fn emit(&mut self, op: Op, span: Span) -> usize {
        self.ops.push(op);
        self.spans.push(span);
        self.ops.len() - 1
    }

    fn symbol(&mut self, symbol: Symbol) -> SymbolIndex {
        self.symbols.push(symbol);
        SymbolIndex(self.symbols.len() as u32 - 1)
    }

    fn here(&self) -> Target {
        Target(self.ops.len() as u32)
    }

    fn land(&mut self, jumps: Jumps) {
        let here = self.here();
        for jump in jumps {
            if let Some(target) = self.ops[jump].target_mut() {
                *target = here;
            }
        }
    }

    fn reserve(&mut self, size: Size) -> Slot {
        let slot = Slot { words: self.top.words.min(MOST_REGISTERS), refs: self.top.refs.min(MOST_REGISTERS) };
        self.top = slot + size;
        self.frame = Size { words: self.frame.words.max(self.top.words), refs: self.frame.refs.max(self.top.refs) };
        slot
    }

    fn declare(&mut self, local: usize) -> Slot {
        self.locals[local].0 = self.reserve(self.locals[local].1);
        self.locals[local].0
    }

    fn local(&mut self, local: LocalId) -> Slot {
        self.variables.note_use(local, self.here());
        self.locals[local].0
    }

    /// Its registers are cleared, since a task may keep them before they are given a value.
    fn declare_empty(&mut self, local: LocalId, slot: Slot, span: Span) {
        let ty = self.variables.type_of(local).clone();
        if self.variables.may_wait {
            for to in slot.words..slot.words + ty.size().words {
                self.emit(Op::Constant { to, bits: 0 }, span);
            }
        }
        self.variables.hold(slot, &ty);
    }

    fn drop_refs(&mut self, from: Reg, to: Reg, span: Span) {
        if to > from {
            self.emit(Op::DropRefs { from, count: to - from }, span);
        }
    }

    /// Runs `generate`, and then releases the registers that it took.
    fn scoped<T>(&mut self, span: Span, generate: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, held) = (self.top, self.variables.count());
        let result = generate(self);
        self.variables.release(held, self.here());
        self.drop_refs(mark.refs, self.top.refs, span);
        self.top = mark;
        result
    }

    /// Evaluates something for what it does. A `Let` keeps its registers, for the block around it to release.
    fn effect(&mut self, typed: &Typed) {
        let span = typed.span;
        if let Kind::Let { local, value } = &typed.kind {
            let slot = self.declare(*local);
            match value {
                Some(value) => self.evaluate(value, slot),
                None => self.declare_empty(*local, slot, span),
            }
            self.variables.name_last(*local, value.as_deref(), self.here());
            return;
        } else if matches!(typed.kind, Kind::Statement) {
            self.statements.push((self.here(), span));
            return;
        }
        self.scoped(span, |generator| match &typed.kind {
            Kind::Block(statements) => {
                for statement in statements {
                    generator.effect(statement);
                }
            }
            Kind::If { branches, otherwise } => generator.choose(branches, otherwise.as_deref(), None),
            Kind::Assign { place, value } => generator.assign(place, value),
            Kind::Push { list, value } => {
                let (from, size) = (generator.owned(value), value.ty.size());
                let list = generator.local(*list).refs;
                generator.emit(Op::Push { list, from, size }, span);
            }
            Kind::While { condition, body } => generator.while_loop(condition, body, span),
            Kind::For { counter, from, to, body } => generator.for_loop(*counter, from, to, body, span),
            Kind::Break | Kind::Continue => generator.leave_turn(matches!(typed.kind, Kind::Break), span),
            Kind::Return(value) => {
                if let Some(value) = value {
                    generator.evaluate(value, generator.result);
                }
                generator.drop_refs(generator.body.refs, generator.top.refs, span);
                generator.emit(Op::Return {}, span);
            }
            _ => _ = generator.operand(typed),
        });
    }
}

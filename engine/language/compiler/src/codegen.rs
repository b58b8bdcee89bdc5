//! From typed code to register code.
//!
//! Registers are handed out like a stack. Whatever is released has its references dropped at once, because a dead
//! register that still held a list would make the next write to that list copy it.

mod branches;
mod calls;
mod places;
mod values;

use lindwurm_base::{Anchor, Name, Span};
use lindwurm_program::code::{Effects, Function, Op, Reg, Slot, Symbol, SymbolIndex, Target};
use lindwurm_program::{Size, Type};

use crate::typed::{Kind, Typed};

/// Leaves room below the end of a bank for one more value of any size.
const MOST_REGISTERS: u16 = 60_000;

pub(crate) struct Source {
    pub name: Name,
    pub anchor: Anchor,
    pub fingerprint: u64,
    pub locals: Vec<Type>,
    /// How many of the locals are parameters.
    pub parameters: usize,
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
}

/// The function, and whether it fits its registers.
pub(crate) fn generate(source: Source, body: &Typed) -> (Function, bool) {
    let locals = source.locals.iter().map(|ty| (Slot::ZERO, ty.size())).collect();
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
    };
    for parameter in 0..source.parameters {
        generator.declare(parameter);
    }
    generator.result = generator.reserve(source.result.size());
    generator.body = generator.top;
    generator.effect(body);
    generator.emit(Op::Return {}, body.span.at_end());
    let Generator { ops, spans, symbols, frame, result: parameters, .. } = generator;
    let Source { name, anchor, fingerprint, result, effects, .. } = source;
    (
        Function { name, anchor, fingerprint, parameters, result, frame, ops, spans, symbols, effects },
        frame.words.max(frame.refs) < MOST_REGISTERS,
    )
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

    fn drop_refs(&mut self, from: Reg, to: Reg, span: Span) {
        if to > from {
            self.emit(Op::DropRefs { from, count: to - from }, span);
        }
    }

    /// Runs `generate`, and then releases the registers that it took.
    fn scoped<T>(&mut self, span: Span, generate: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.top;
        let result = generate(self);
        self.drop_refs(mark.refs, self.top.refs, span);
        self.top = mark;
        result
    }

    /// Evaluates something for what it does. A `Let` keeps its registers, for the block around it to release.
    fn effect(&mut self, typed: &Typed) {
        let span = typed.span;
        if let Kind::Let { local, value } = &typed.kind {
            let slot = self.declare(*local);
            if let Some(value) = value {
                self.evaluate(value, slot);
            }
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
                generator.emit(Op::Push { list: generator.locals[*list].0.refs, from, size }, span);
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

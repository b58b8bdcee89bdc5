//! Conditions, `if` and loops. A comparison and its branch are one op.

use lindwurm_base::Span;
use lindwurm_program::code::{Op, Reg, Slot, Target};
use lindwurm_program::{Size, Type, Value};
use lindwurm_syntax::script::ast::Binary;

use super::{Generator, Jumps, Loop};
use crate::typed::{Kind, LocalId, Typed};

impl Generator {
    /// Jumps when the condition equals `when`, and otherwise goes on.
    fn branch(&mut self, condition: &Typed, when: bool) -> Jumps {
        let (span, target) = (condition.span, Target::UNKNOWN);
        match &condition.kind {
            Kind::Literal(Value::Bool(value)) if *value == when => return vec![self.emit(Op::Jump { target }, span)],
            Kind::Literal(Value::Bool(_)) => return Vec::new(),
            Kind::Not(inner) => return self.branch(inner, !when),
            Kind::And(left, right) | Kind::Or(left, right) => {
                let decides = matches!(condition.kind, Kind::Or(..));
                let (early, mut jumps) = (self.branch(left, decides), self.branch(right, when));
                if decides == when {
                    jumps.extend(early);
                } else {
                    self.land(early);
                }
                return jumps;
            }
            _ => {}
        }
        // The operands are plain words, which outlast their release; their temporaries are dropped before the jump.
        let op = self.scoped(span, |generator| match &condition.kind {
            Kind::Compare(operator, left, right) => generator.comparison(*operator, left, right, when),
            Kind::Is(object, class) => Op::JumpIs {
                object: generator.word(object),
                class: *class,
                optional: object.ty.is_optional(),
                when,
                target,
            },
            Kind::Unwrap { local, optional } => {
                let (from, (to, size), content) =
                    (generator.operand(optional), generator.locals[*local], optional.ty.without_optional());
                generator.copy(to, if content.has_niche() { from } else { from + Size::WORD }, size, span);
                match content {
                    Type::Object(_) => Op::JumpAlive { object: from.words, when, target },
                    _ => Op::JumpSet { a: from.words, when, target },
                }
            }
            _ => Op::JumpSet { a: generator.word(condition), when, target },
        });
        vec![self.emit(op, span)]
    }

    fn comparison(&mut self, operator: Binary, left: &Typed, right: &Typed, when: bool) -> Op {
        use Binary::*;
        let (a, target) = (self.word(left), Target::UNKNOWN);
        match (operator, &right.kind) {
            (Equal, &Kind::Literal(Value::Int(k))) => return Op::JumpSameK { a, k, when, target },
            (Less | GreaterOrEqual, &Kind::Literal(Value::Int(k))) => {
                return Op::JumpLessIntK { a, k, when: when == (operator == Less), target };
            }
            (LessOrEqual | Greater, &Kind::Literal(Value::Int(k))) if k < i64::MAX => {
                return Op::JumpLessIntK { a, k: k + 1, when: when == (operator == LessOrEqual), target };
            }
            _ => {}
        }
        let b = self.word(right);
        let (a, b) = if matches!(operator, Greater | GreaterOrEqual) { (b, a) } else { (a, b) };
        match (left.ty == Type::Float, operator) {
            (true, Equal) => Op::JumpEqualFloat { a, b, when, target },
            (true, Less | Greater) => Op::JumpLessFloat { a, b, when, target },
            (true, _) => Op::JumpAtMostFloat { a, b, when, target },
            (false, Equal) => Op::JumpSame { a, b, when, target },
            (false, Less | Greater) => Op::JumpLessInt { a, b, when, target },
            (false, _) => Op::JumpLessInt { a: b, b: a, when: !when, target },
        }
    }

    /// A condition as a value.
    pub fn truth(&mut self, condition: &Typed, to: Reg) {
        self.emit(Op::Constant { to, bits: 0 }, condition.span);
        let fails = self.branch(condition, false);
        self.emit(Op::Constant { to, bits: 1 }, condition.span);
        self.land(fails);
    }

    pub fn choose(&mut self, branches: &[(Typed, Typed)], otherwise: Option<&Typed>, to: Option<Slot>) {
        let body = |generator: &mut Self, body: &Typed| match to {
            Some(to) => generator.scoped(body.span, |generator| generator.evaluate(body, to)),
            None => generator.effect(body),
        };
        let mut done = Jumps::new();
        for (number, (condition, then)) in branches.iter().enumerate() {
            let next = self.branch(condition, false);
            body(self, then);
            if then.ty != Type::Never && (otherwise.is_some() || number + 1 < branches.len()) {
                done.push(self.emit(Op::Jump { target: Target::UNKNOWN }, then.span));
            }
            self.land(next);
        }
        if let Some(otherwise) = otherwise {
            body(self, otherwise);
        }
        self.land(done);
    }

    /// Generates a loop's turn and then `again`, the op that goes back.
    fn turn(&mut self, again: Op, span: Span, generate: impl FnOnce(&mut Self) -> Jumps) {
        self.loops.push(Loop {
            breaks: Jumps::new(),
            continues: Jumps::new(),
            base: self.top,
            start: self.here().0,
            held: self.variables.count(),
        });
        let exits = generate(self);
        let Some(Loop { breaks, continues, .. }) = self.loops.pop() else { return };
        self.land(continues);
        self.emit(again, span);
        self.land(breaks);
        self.land(exits);
    }

    pub fn while_loop(&mut self, condition: &Typed, body: &Typed, span: Span) {
        self.turn(Op::Loop { target: self.here() }, span, |generator| {
            let exits = generator.branch(condition, false);
            generator.effect(body);
            exits
        });
    }

    pub fn for_loop(&mut self, counter: LocalId, from: &Typed, to: &Typed, body: &Typed, span: Span) {
        let (local, counter, end) = (counter, self.declare(counter), self.reserve(Size::WORD));
        self.evaluate(from, counter);
        self.variables.name_last(local, None, self.here());
        self.evaluate(to, end);
        self.variables.name_last(local + 1, None, self.here());
        let (counter, end) = (counter.words, end.words);
        let empty = self.emit(Op::JumpLessInt { a: counter, b: end, when: false, target: Target::UNKNOWN }, span);
        self.turn(Op::LoopBelow { counter, end, target: self.here() }, span, |generator| {
            generator.effect(body);
            for own in [local, local + 1] {
                generator.local(own);
            }
            vec![empty]
        });
    }

    pub fn leave_turn(&mut self, breaks: bool, span: Span) {
        self.drop_refs(self.loops.last().map_or(self.top.refs, |innermost| innermost.base.refs), self.top.refs, span);
        let jump = self.emit(Op::Jump { target: Target::UNKNOWN }, span);
        if let Some(innermost) = self.loops.last_mut() {
            if breaks { &mut innermost.breaks } else { &mut innermost.continues }.push(jump);
        }
    }
}

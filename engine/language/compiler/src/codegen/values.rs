//! Expressions.

use lindwurm_base::{Span, name};
use lindwurm_program::code::{FormatPiece, NativeCall, Op, Reg, Slot, Symbol};
use lindwurm_program::{Size, Type, Value};
use lindwurm_syntax::script::ast::Binary;

use super::Generator;
use crate::typed::{Kind, Piece, Typed};

impl Generator {
    /// Where a value can be read: a local in its own registers, anything else in new ones.
    pub fn operand(&mut self, typed: &Typed) -> Slot {
        match &typed.kind {
            Kind::Local(local) => self.local(*local),
            Kind::CallValue { function, arguments } => self.call_value(function, arguments, typed, None),
            Kind::Await(call, waiting) => match &call.kind {
                Kind::Call { target, arguments } => self.call(target, arguments, call, Some(waiting)),
                Kind::CallValue { function, arguments } => self.call_value(function, arguments, call, Some(waiting)),
                _ => self.operand(call),
            },
            Kind::Member { of, offset } if matches!(of.kind, Kind::Local(_)) => self.operand(of) + *offset,
            Kind::Call { target, arguments } => self.call(target, arguments, typed, None),
            Kind::Modify { native, place, arguments } => self.modify(native, place, arguments, typed.span),
            Kind::Field { object, field } if field.computed => self.computed(field, object, None, typed.span),
            Kind::Finite(value) => {
                // Whoever asks for it takes it to be a new value, and moves its references out.
                let slot = self.owned(value);
                self.require_finite(slot, &typed.ty, typed.span);
                slot
            }
            _ => {
                let slot = self.reserve(typed.ty.size());
                self.evaluate(typed, slot);
                slot
            }
        }
    }

    pub fn require_finite(&mut self, slot: Slot, ty: &Type, span: Span) {
        if matches!(ty, Type::Float | Type::Vector(_)) {
            self.emit(Op::RequireFinite { from: slot.words, vector: *ty != Type::Float }, span);
            return;
        }
        let call = NativeCall { key: name!("#require_finite"), parameters: vec![ty.clone()], result: Type::Unit };
        self.scoped(span, |generator| {
            let (frame, symbol) = (generator.reserve(ty.size()), generator.symbol(Symbol::Native(call.into())));
            generator.copy(frame, slot, ty.size(), span);
            generator.emit(Op::CallNative { symbol, frame }, span);
        });
    }

    pub fn word(&mut self, typed: &Typed) -> Reg {
        self.operand(typed).words
    }

    /// A value whose references may be moved out.
    pub fn owned(&mut self, typed: &Typed) -> Slot {
        if typed.ty.size().refs == 0 {
            return self.operand(typed);
        }
        let slot = self.reserve(typed.ty.size());
        self.evaluate(typed, slot);
        slot
    }

    pub fn copy_words(&mut self, to: Reg, from: Reg, count: u16, span: Span) {
        match count {
            _ if to == from => {}
            0 => {}
            1 => _ = self.emit(Op::Copy { to, from }, span),
            _ => _ = self.emit(Op::CopyWords { to, from, count }, span),
        }
    }

    pub fn copy(&mut self, to: Slot, from: Slot, size: Size, span: Span) {
        self.copy_words(to.words, from.words, size.words, span);
        for one in 0..size.refs {
            self.emit(Op::CloneRef { to: to.refs + one, from: from.refs + one }, span);
        }
    }

    pub fn transfer(&mut self, to: Slot, from: Slot, size: Size, span: Span) {
        self.copy_words(to.words, from.words, size.words, span);
        for one in 0..size.refs {
            self.emit(Op::MoveRef { to: to.refs + one, from: from.refs + one }, span);
        }
    }

    /// Puts a value into registers that it does not itself read.
    pub fn evaluate(&mut self, typed: &Typed, to: Slot) {
        let (span, size) = (typed.span, typed.ty.size());
        self.scoped(span, |generator| match &typed.kind {
            Kind::Literal(value) => generator.literal(value, &typed.ty, to, span),
            Kind::Global(name) => _ = generator.emit(Op::Global { to: to.words, name: *name }, span),
            Kind::Local(local) => {
                let from = generator.local(*local);
                generator.copy(to, from, size, span);
            }
            Kind::Swizzle { of, lanes } => generator.swizzle(of, lanes, to.words, span),
            Kind::Unboxed(list) => {
                generator.evaluate(
                    &Typed::native(name!("first(list)"), vec![Typed::clone(list)], typed.ty.clone(), span),
                    to,
                );
            }
            Kind::Closure { site, variables } => generator.closure(site, variables, to.refs, span),
            Kind::Field { field, .. } if field.computed => generator.evaluate_elsewhere(typed, to),
            Kind::Call { .. } | Kind::CallValue { .. } | Kind::Await(..) | Kind::Modify { .. } | Kind::Finite(_) => {
                generator.evaluate_elsewhere(typed, to);
            }
            Kind::Field { .. } | Kind::Member { .. } | Kind::Element { .. } => {
                let place = generator.place(typed);
                generator.load(&place, to, span);
            }
            Kind::Part { object, index } => {
                generator.unary(object, span, |object| Op::Part { to: to.words, object: object.words, index: *index });
            }
            Kind::Encloser(object) => {
                let class = if let Type::Object(class) = typed.ty { Some(class) } else { None };
                generator.unary(object, span, |object| Op::Encloser { to: to.words, object: object.words, class });
            }
            Kind::Lane { of, lane } => generator.unary(of, span, |of| Op::Lane {
                to: to.words,
                vector: of.words,
                lane: *lane,
                integer: typed.ty == Type::Int,
            }),
            Kind::Length(list) => generator.unary(list, span, |list| Op::Length { to: to.words, list: list.refs }),
            Kind::IntToFloat(int) => generator.unary(int, span, |int| Op::IntToFloat { to: to.words, from: int.words }),
            Kind::Struct(fields) => {
                fields.iter().fold(to, |slot, field| {
                    generator.evaluate(field, slot);
                    slot + field.ty.size()
                });
            }
            Kind::Present(content) => {
                generator.evaluate(content, to + Size::WORD);
                generator.emit(Op::Constant { to: to.words, bits: 1 }, span);
            }
            Kind::Format(pieces) => generator.format(pieces, to, span),
            Kind::Arithmetic(operator, left, right) => generator.arithmetic(*operator, left, right, to.words, typed),
            Kind::Compare(..) | Kind::Not(_) | Kind::And(..) | Kind::Or(..) | Kind::Is(..) | Kind::Unwrap { .. } => {
                generator.truth(typed, to.words);
            }
            Kind::Block(statements)
                if size != Size::ZERO
                    && let Some((last, others)) = statements.split_last() =>
            {
                for statement in others {
                    generator.effect(statement);
                }
                generator.evaluate(last, to);
            }
            Kind::If { branches, otherwise } if size != Size::ZERO => {
                generator.choose(branches, otherwise.as_deref(), Some(to));
            }
            _ => generator.effect(typed),
        });
        self.variables.hold(to, &typed.ty);
    }

    fn swizzle(&mut self, of: &Typed, lanes: &[u8], to: Reg, span: Span) {
        let (vector, one) = (self.word(of), self.reserve(Size::WORD).words);
        let integer = matches!(of.ty, Type::Vector(vector) if vector.is_integer());
        for to in [to, to + 1] {
            self.emit(Op::Constant { to, bits: 0 }, span);
        }
        for (&lane, own) in lanes.iter().zip(0..) {
            self.emit(Op::Lane { to: one, vector, lane, integer }, span);
            self.emit(Op::SetLane { vector: to, from: one, lane: own, integer }, span);
        }
    }

    fn evaluate_elsewhere(&mut self, typed: &Typed, to: Slot) {
        let from = self.operand(typed);
        self.transfer(to, from, typed.ty.size(), typed.span);
    }

    fn unary(&mut self, operand: &Typed, span: Span, op: impl FnOnce(Slot) -> Op) {
        let operand = self.operand(operand);
        self.emit(op(operand), span);
    }

    fn literal(&mut self, value: &Value, ty: &Type, to: Slot, span: Span) {
        let is_empty = matches!(ty, Type::String | Type::List(_) | Type::Map(_)) && ty.zero().as_ref() == Some(value);
        match value {
            Value::Word(name) | Value::Class(name) => _ = self.emit(Op::Name { to: to.words, name: *name }, span),
            _ if is_empty => self.drop_refs(to.refs, to.refs + 1, span),
            Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Vector(_) | Value::IVector(_)
                if ty.size().words <= 3 && ty.size().refs == 0 =>
            {
                let words = lindwurm_vm::values::flatten(ty, value, &mut lindwurm_vm::values::live).words;
                for (bits, to) in words.into_iter().zip(to.words..) {
                    self.emit(Op::Constant { to, bits }, span);
                }
            }
            _ => {
                let symbol = self.symbol(Symbol::Literal(value.clone(), ty.clone()));
                self.emit(Op::Literal { to, symbol }, span);
            }
        }
    }

    fn format(&mut self, pieces: &[Piece], to: Slot, span: Span) {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => FormatPiece::Text(text.clone()),
            Piece::Value(value, format) => FormatPiece::Value(self.operand(value), value.ty.clone(), *format),
        };
        let pieces = pieces.iter().map(piece).collect();
        let symbol = self.symbol(Symbol::Format(pieces));
        self.emit(Op::Format { to: to.refs, symbol }, span);
    }

    fn arithmetic(&mut self, operator: Binary, left: &Typed, right: &Typed, to: Reg, whole: &Typed) {
        use Binary::*;
        let commutes = matches!(operator, Add | Multiply) && matches!(left.kind, Kind::Literal(_));
        let (left, right) = if commutes { (right, left) } else { (left, right) };
        let a = self.word(left);
        let with_constant = match (operator, &right.kind) {
            (Add, &Kind::Literal(Value::Int(k))) => Some(Op::AddIntK { to, a, k }),
            (Subtract, &Kind::Literal(Value::Int(k))) => k.checked_neg().map(|k| Op::AddIntK { to, a, k }),
            (Multiply, &Kind::Literal(Value::Int(k))) => Some(Op::MulIntK { to, a, k }),
            (FloorDivide, &Kind::Literal(Value::Int(k @ 1..))) => Some(Op::DivIntK { to, a, k }),
            (Remainder, &Kind::Literal(Value::Int(k @ 1..))) => Some(Op::RemIntK { to, a, k }),
            (BitXor, &Kind::Literal(Value::Int(k))) => Some(Op::XorK { to, a, k: k as u64 }),
            (Add, &Kind::Literal(Value::Float(k))) => Some(Op::AddFloatK { to, a, k }),
            (Subtract, &Kind::Literal(Value::Float(k))) => Some(Op::AddFloatK { to, a, k: -k }),
            (Multiply, &Kind::Literal(Value::Float(k))) => Some(Op::MulFloatK { to, a, k }),
            (Divide, &Kind::Literal(Value::Float(k))) => Some(Op::DivFloatK { to, a, k }),
            _ => None,
        };
        let op = with_constant.unwrap_or_else(|| {
            let b = self.word(right);
            match (&whole.ty, operator) {
                (Type::Int, Add) => Op::AddInt { to, a, b },
                (Type::Int, Subtract) => Op::SubInt { to, a, b },
                (Type::Int, Multiply) => Op::MulInt { to, a, b },
                (Type::Int, FloorDivide) => Op::DivInt { to, a, b },
                (Type::Int, Remainder) => Op::RemInt { to, a, b },
                (Type::Int, BitAnd) => Op::And { to, a, b },
                (Type::Int, BitOr) => Op::Or { to, a, b },
                (Type::Int, BitXor) => Op::Xor { to, a, b },
                (Type::Int, ShiftLeft) => Op::ShiftLeft { to, a, b },
                (Type::Int, _) => Op::ShiftRight { to, a, b },
                (Type::Float, Add) => Op::AddFloat { to, a, b },
                (Type::Float, Subtract) => Op::SubFloat { to, a, b },
                (Type::Float, Multiply) => Op::MulFloat { to, a, b },
                (Type::Float, _) => Op::DivFloat { to, a, b },
                (_, Add) => Op::AddVector { to, a, b },
                _ => Op::SubVector { to, a, b },
            }
        });
        self.emit(op, whole.span);
    }
}

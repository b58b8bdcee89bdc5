//! Calls. The caller lays out the arguments and then room for the result, and drops the arguments afterwards.

use std::sync::Arc;

use lindwurm_base::{Name, Span, name};
use lindwurm_program::Site;
use lindwurm_program::code::Reg;
use lindwurm_program::code::Target;
use lindwurm_program::code::{Loan, NativeCall, Op, Slot, Symbol};
use lindwurm_program::{Size, Type};

use super::Generator;
use super::places::is_in_frame;
use crate::interface::FieldSignature;
use crate::typed::{Argument, Typed};
use crate::typed::{LocalId, Waiting};

impl Generator {
    /// Gives where the result lies.
    pub fn call(&mut self, target: &Symbol, arguments: &[Argument], whole: &Typed, waiting: Option<&Waiting>) -> Slot {
        let span = whole.span;
        if let (Symbol::Native(native), [map, key]) = (target, arguments)
            && native.key == name!("get(map,K)")
            && let Type::Map(pair) = &map.value.ty
            && !matches!(pair.0, Type::Struct(_))
        {
            return self.find(&map.value, &key.value, pair.1.size(), whole);
        }
        let lent: Vec<_> =
            arguments.iter().map(|argument| argument.inout.then(|| self.place(&argument.value))).collect();
        for argument in arguments.iter().filter(|argument| argument.inout) {
            self.variables.note_change(&argument.value);
        }
        let (frame, held) = (self.top, self.variables.count());
        let slots: Vec<Slot> = arguments.iter().map(|argument| self.reserve(argument.value.ty.size())).collect();
        for (argument, &slot) in arguments.iter().zip(&slots).filter(|(argument, _)| !argument.inout) {
            self.evaluate(&argument.value, slot);
        }
        // A local is moved in and out, so the callee changes it without a copy. That comes last, as other arguments
        // may read it.
        let lent: Vec<_> = lent.into_iter().zip(slots.clone()).filter_map(|(path, slot)| Some((path?, slot))).collect();
        for (path, slot) in lent.iter().filter(|(path, _)| !is_in_frame(path)) {
            self.load(path, *slot, span);
        }
        let (result, symbol) = (self.reserve(whole.ty.size()), self.symbol(target.clone()));
        for (path, _) in &lent {
            if !is_in_frame(path) && path.size.refs > 0 && !matches!(target, Symbol::Native(_)) {
                let path = self.path_symbol(path);
                self.emit(Op::Release { path, callee: symbol }, span);
            }
        }
        for (path, slot) in lent.iter().filter(|(path, _)| is_in_frame(path)) {
            self.transfer(*slot, path.offset, path.size, span);
        }
        let call = self.here().0;
        self.before_call(held, result, whole, waiting);
        self.emit(
            match target {
                Symbol::Native(_) => Op::CallNative { symbol, frame },
                Symbol::Virtual { .. } => Op::CallVirtual { symbol, frame },
                _ => Op::Call { symbol, frame },
            },
            span,
        );
        for (Argument { value, inout }, &slot) in arguments.iter().zip(&slots) {
            if *inout && value.must_stay_finite() {
                self.require_finite(slot, &value.ty, value.span);
            }
        }
        for (path, slot) in lent {
            let ops = call..self.here().0;
            self.store(&path, slot, span);
            if path.size.refs > 0 {
                self.loans.push(Loan { ops, slot, path: path.into() });
            }
        }
        self.drop_refs(frame.refs, result.refs, span);
        self.variables.hold(result, &whole.ty);
        result
    }

    /// The arguments are the callee's from here on. `held` values were there before them.
    fn before_call(&mut self, held: usize, result: Slot, whole: &Typed, waiting: Option<&Waiting>) {
        self.variables.release(held, self.here());
        if let Some(waiting) = waiting {
            let loops: Vec<_> = self.loops.iter().map(|around| (around.start, around.held)).collect();
            let statement = self.statements.last().map_or(Target(0), |&(first, _)| first);
            self.variables.wait_at((statement, self.here()), waiting, (result, &whole.ty), &loops);
        }
    }

    pub fn call_value(
        &mut self,
        function: &Typed,
        arguments: &[Argument],
        whole: &Typed,
        waiting: Option<&Waiting>,
    ) -> Slot {
        let held = self.variables.count();
        let (function, frame) = (self.owned(function).refs, self.top);
        for argument in arguments {
            let slot = self.reserve(argument.value.ty.size());
            self.evaluate(&argument.value, slot);
        }
        let result = self.reserve(whole.ty.size());
        self.before_call(held, result, whole, waiting);
        self.emit(
            Op::CallValue { function, frame, parameters: result.words - frame.words, result: whole.ty.size().words },
            whole.span,
        );
        self.drop_refs(function, result.refs, whole.span);
        self.variables.hold(result, &whole.ty);
        result
    }

    pub fn closure(&mut self, site: &Arc<Site>, variables: &[LocalId], to: Reg, span: Span) {
        let from = self.top;
        for &local in variables {
            let (own, size) = (self.local(local), self.locals[local].1);
            let slot = self.reserve(size);
            self.copy(slot, own, size, span);
        }
        let symbol = self.symbol(Symbol::Site(site.clone()));
        self.emit(Op::Close { to, symbol, from }, span);
    }

    fn find(&mut self, map: &Typed, key: &Typed, stride: Size, whole: &Typed) -> Slot {
        let (to, flagged) = (self.reserve(whole.ty.size()), whole.ty.size() != stride);
        self.scoped(whole.span, |generator| {
            let (map, slot, key_words) =
                (generator.operand(map).refs, generator.operand(key), key.ty.size().words as u8);
            let key = if key_words == 0 { slot.refs } else { slot.words };
            generator.emit(Op::Find { to, map, key, key_words, stride, flagged }, whole.span);
        });
        self.variables.hold(to, &whole.ty);
        to
    }

    pub fn modify(&mut self, native: &Arc<NativeCall>, place: &Typed, arguments: &[Typed], span: Span) -> Slot {
        self.variables.note_change(place);
        let path = self.place(place);
        let frame = self.reserve(place.ty.size());
        for argument in arguments {
            let slot = self.reserve(argument.ty.size());
            self.evaluate(argument, slot);
        }
        let (result, path, symbol) =
            (self.reserve(native.result.size()), self.path_symbol(&path), self.symbol(Symbol::Native(native.clone())));
        self.emit(Op::Modify { symbol, path, frame }, span);
        self.variables.hold(result, &native.result);
        self.drop_refs(frame.refs, result.refs, span);
        result
    }

    /// Reads a computed field, or with a value, writes it.
    pub fn computed(&mut self, field: &FieldSignature, object: &Typed, value: Option<&Typed>, span: Span) -> Slot {
        let key = Name::new(&format!("{}.{}{}", field.owner, field.key, if value.is_some() { "=" } else { "" }));
        let result = if value.is_some() { Type::Unit } else { field.ty.clone() };
        self.operand(&Typed::native(key, std::iter::once(object).chain(value).cloned().collect(), result, span))
    }
}

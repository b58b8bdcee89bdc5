//! Reading and writing values where they lie: in registers, fields, lists and maps.

use std::sync::Arc;

use lindwurm_base::Span;
use lindwurm_program::code::{Op, Path, PathStep, Slot, Symbol, SymbolIndex};
use lindwurm_program::{Size, Type};

use super::Generator;
use crate::typed::{Kind, Typed};

/// Up to this many words of a list's item are moved one op each, which beats following a path.
const FEW_WORDS: u16 = 4;

pub(super) fn is_in_frame(path: &Path) -> bool {
    path.field.is_none() && path.steps.is_empty()
}

impl Generator {
    /// Evaluates the object and the keys that lead to a value.
    pub fn place(&mut self, typed: &Typed) -> Path {
        let size = typed.ty.size();
        match &typed.kind {
            Kind::Field { object, field } if !field.computed => {
                let symbol = self.symbol(Symbol::Field { class: field.owner, field: field.key, size: field.ty.size() });
                let field = Some((self.word(object), symbol));
                Path { field, steps: Vec::new(), offset: Size::ZERO, size, is_item: false }
            }
            Kind::Member { of, offset } => {
                let outer = self.place(of);
                Path { offset: outer.offset + *offset, size, is_item: false, ..outer }
            }
            Kind::Element { of, key } => {
                let mut outer = self.place(of);
                let key_type = if let Type::Map(pair) = &of.ty { Some(pair.0.clone()) } else { None };
                outer.steps.push(PathStep {
                    through: outer.offset.refs,
                    key: self.operand(key),
                    key_type,
                    stride: size,
                });
                Path { offset: Size::ZERO, size, is_item: true, ..outer }
            }
            _ => Path { field: None, steps: Vec::new(), offset: self.operand(typed), size, is_item: false },
        }
    }

    pub fn path_symbol(&mut self, path: &Path) -> SymbolIndex {
        self.symbol(Symbol::Path(Arc::new(path.clone())))
    }

    pub fn load(&mut self, path: &Path, to: Slot, span: Span) {
        let (offset, count, is_plain) = (path.offset.words, path.size.words, path.size.refs == 0);
        match (path.field, &path.steps[..]) {
            (None, []) => self.copy(to, path.offset, path.size, span),
            (Some((object, symbol)), []) if is_plain => {
                _ = self.emit(Op::GetField { to: to.words, object, symbol, offset, count }, span);
            }
            (None, [PathStep { through, key, key_type: None, stride }])
                if is_plain && (1..=FEW_WORDS).contains(&count) =>
            {
                for word in 0..count {
                    self.emit(
                        Op::GetItem {
                            to: to.words + word,
                            list: *through,
                            index: key.words,
                            stride: stride.words,
                            offset: offset + word,
                        },
                        span,
                    );
                }
            }
            _ => {
                let path = self.path_symbol(path);
                self.emit(Op::Load { to, path }, span);
            }
        }
    }

    /// Moves a value to a place.
    pub fn store(&mut self, path: &Path, from: Slot, span: Span) {
        let (offset, count, is_plain) = (path.offset.words, path.size.words, path.size.refs == 0);
        match (path.field, &path.steps[..]) {
            (None, []) => self.transfer(path.offset, from, path.size, span),
            (Some((object, symbol)), []) if is_plain => {
                _ = self.emit(Op::SetField { from: from.words, object, symbol, offset, count }, span);
            }
            (None, [PathStep { through, key, key_type: None, stride }])
                if is_plain && (1..=FEW_WORDS).contains(&count) =>
            {
                for word in 0..count {
                    self.emit(
                        Op::SetItem {
                            from: from.words + word,
                            list: *through,
                            index: key.words,
                            stride: stride.words,
                            offset: offset + word,
                        },
                        span,
                    );
                }
            }
            _ => {
                let path = self.path_symbol(path);
                self.emit(Op::Store { from, path }, span);
            }
        }
    }

    pub fn assign(&mut self, place: &Typed, value: &Typed) {
        let span = place.span;
        self.variables.note_change(place);
        match &place.kind {
            Kind::Field { object, field } if field.computed => _ = self.computed(field, object, Some(value), span),
            Kind::Lane { of, lane } => {
                let (vector, from) = (self.word(of), self.word(value));
                self.emit(Op::SetLane { vector, from, lane: *lane, integer: place.ty == Type::Int }, span);
            }
            _ => {
                let path = self.place(place);
                // These write their result with their last op, so they may read the place that they fill.
                let writes_last =
                    matches!(value.kind, Kind::Arithmetic(..) | Kind::Literal(_) | Kind::Call { .. } | Kind::Length(_));
                if is_in_frame(&path) && writes_last {
                    return self.evaluate(value, path.offset);
                }
                let from = self.owned(value);
                self.store(&path, from, span);
            }
        }
    }
}

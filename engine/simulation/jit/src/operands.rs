//! The registers that each op reads and writes.

use std::ops::Range;

use lindwurm_program::Size;
use lindwurm_program::code::{Op, Path, Reg};

use crate::graph::{Callee, Detail, Exchange, FRAME_ROOM, Graph, Node};

/// Where a word is best kept. Each half of a float vector counts as a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Int,
    Float,
}

/// Registers count from the outermost frame's start. A class is `None` if the op only moves the word.
#[derive(Default)]
pub(crate) struct Operands {
    base: Size,
    pub reads: Vec<(Reg, Option<Class>)>,
    pub writes: Vec<(Reg, Option<Class>)>,
    /// Each word that is written with the one that it is a copy of.
    pub copies: Vec<(Reg, Reg)>,
    /// The references that may be replaced, or whose lists may change their length or their place.
    pub changed_refs: Vec<Range<Reg>>,
}

const INT: Option<Class> = Some(Class::Int);
const FLOAT: Option<Class> = Some(Class::Float);

impl Operands {
    fn read(&mut self, from: Reg, count: u16, class: Option<Class>) -> &mut Self {
        self.reads.extend((0..count).map(|word| (self.base.words + from + word, class)));
        self
    }

    fn write(&mut self, to: Reg, count: u16, class: Option<Class>) -> &mut Self {
        self.writes.extend((0..count).map(|word| (self.base.words + to + word, class)));
        self
    }

    fn change(&mut self, from: Reg, count: u16) -> &mut Self {
        self.changed_refs.push(self.base.refs + from..self.base.refs + from + count);
        self
    }

    fn compute(&mut self, to: Reg, operands: &[Reg], class: Option<Class>) -> &mut Self {
        for &operand in operands {
            self.read(operand, 1, class);
        }
        self.write(to, 1, class)
    }

    fn copy(&mut self, to: Reg, from: Reg, count: u16) -> &mut Self {
        self.copies.extend((0..count).map(|word| (self.base.words + to + word, self.base.words + from + word)));
        self.read(from, count, None).write(to, count, None)
    }

    /// Parameters may be `inout`.
    fn call(&mut self, frame: Size, Exchange { parameters, result }: Exchange) -> &mut Self {
        self.read(frame.words, parameters, None)
            .write(frame.words, parameters + result, None)
            .change(frame.refs, FRAME_ROOM.refs)
    }

    fn follow(&mut self, path: &Path) -> &mut Self {
        if let Some((object, _)) = path.field {
            self.read(object, 1, INT);
        }
        for step in &path.steps {
            match &step.key_type {
                None => self.read(step.key.words, 1, INT),
                Some(ty) => self.read(step.key.words, ty.size().words, None),
            };
        }
        self
    }

    fn change_at(&mut self, path: &Path) -> &mut Self {
        match (path.field, path.steps.first()) {
            (Some(_), _) => self,
            (None, Some(step)) => self.change(step.through, 1),
            (None, None) => {
                let (offset, size) = (path.offset, path.size);
                self.read(offset.words, size.words, None)
                    .write(offset.words, size.words, None)
                    .change(offset.refs, size.refs)
            }
        }
    }

    pub fn of(graph: &Graph, node: &Node) -> Self {
        let mut own = Self { base: graph.frames[node.frame].base, ..Self::default() };
        own.reads.extend(graph.frames_from(node.frame).flat_map(|frame| &frame.kept).map(|&word| (word, None)));
        for &(slot, size) in &node.kept {
            own.read(slot.words, size.words, None);
        }
        own.add(node);
        own
    }

    fn add(&mut self, node: &Node) -> &mut Self {
        use Op::*;
        match (node.op, &node.detail) {
            (Constant { to, .. } | Name { to, .. } | Global { to, .. }, _) => self.write(to, 1, None),
            (Literal { to, .. }, Detail::Literal(words, refs)) => {
                self.write(to.words, words.len() as u16, None).change(to.refs, refs.len() as u16)
            }
            (Copy { to, from }, _) => self.copy(to, from, 1),
            (CopyWords { to, from, count }, _) => self.copy(to, from, count),
            (CloneRef { to, .. }, _) => self.change(to, 1),
            (MoveRef { to, from }, _) => self.change(to, 1).change(from, 1),
            (DropRefs { from, count }, _) => self.change(from, count),
            (
                AddInt { to, a, b }
                | SubInt { to, a, b }
                | MulInt { to, a, b }
                | DivInt { to, a, b }
                | RemInt { to, a, b }
                | And { to, a, b }
                | Or { to, a, b }
                | Xor { to, a, b }
                | ShiftLeft { to, a, b }
                | ShiftRight { to, a, b },
                _,
            ) => self.compute(to, &[a, b], INT),
            (
                AddIntK { to, a, .. }
                | MulIntK { to, a, .. }
                | DivIntK { to, a, .. }
                | RemIntK { to, a, .. }
                | XorK { to, a, .. }
                | Part { to, object: a, .. }
                | Encloser { to, object: a, .. },
                _,
            ) => self.compute(to, &[a], INT),
            (IntToFloat { to, from }, _) => self.read(from, 1, INT).write(to, 1, FLOAT),
            (AddFloat { to, a, b } | SubFloat { to, a, b } | MulFloat { to, a, b } | DivFloat { to, a, b }, _) => {
                self.compute(to, &[a, b], FLOAT)
            }
            (AddFloatK { to, a, .. } | MulFloatK { to, a, .. } | DivFloatK { to, a, .. }, _) => {
                self.compute(to, &[a], FLOAT)
            }
            (AddVector { to, a, b } | SubVector { to, a, b }, _) => {
                self.read(a, 2, FLOAT).read(b, 2, FLOAT).write(to, 2, FLOAT)
            }
            (Lane { to, vector, lane, integer }, _) => {
                self.compute(to, &[vector + u16::from(lane & 3) / 2], if integer { INT } else { FLOAT })
            }
            (SetLane { vector, from, lane, integer }, _) => {
                let half = vector + u16::from(lane & 3) / 2;
                self.compute(half, &[half, from], if integer { INT } else { FLOAT })
            }
            (RequireFinite { from, vector }, _) => self.read(from, 1 + u16::from(vector), FLOAT),
            (Jump { .. } | Loop { .. } | Return {}, _) => self,
            (LoopBelow { counter, end, .. }, _) => self.compute(counter, &[counter, end], INT),
            (
                JumpSet { a, .. }
                | JumpSameK { a, .. }
                | JumpLessIntK { a, .. }
                | JumpAlive { object: a, .. }
                | JumpIs { object: a, .. },
                _,
            ) => self.read(a, 1, INT),
            (JumpSame { a, b, .. } | JumpLessInt { a, b, .. }, _) => self.read(a, 1, INT).read(b, 1, INT),
            (JumpEqualFloat { a, b, .. } | JumpLessFloat { a, b, .. } | JumpAtMostFloat { a, b, .. }, _) => {
                self.read(a, 1, FLOAT).read(b, 1, FLOAT)
            }
            (Call { .. }, Detail::Call(Callee::Inlined { .. }, _)) => self,
            (CallNative { frame, .. }, Detail::Native(call, _, exchange)) => {
                let mut next = frame.words;
                for ty in &call.parameters {
                    self.read(next, ty.size().words, class_of(ty));
                    next += ty.size().words;
                }
                // Only a host's native takes plain words `inout`.
                if matches!(node.detail, Detail::Native(_, crate::graph::Body::Host, _)) {
                    self.write(frame.words, exchange.parameters, None);
                }
                self.write(next, exchange.result, class_of(&call.result)).change(frame.refs, FRAME_ROOM.refs)
            }
            (
                Call { frame, .. } | CallVirtual { frame, .. },
                &Detail::Call(_, exchange) | &Detail::Virtual(_, exchange),
            ) => self.call(frame, exchange),
            (CallValue { frame, parameters, result, .. }, _) => self.call(frame, Exchange { parameters, result }),
            (Modify { frame, .. }, Detail::Modify(path, _, _, exchange)) => {
                let lent = path.size.words;
                self.follow(path).change_at(path).change(frame.refs, FRAME_ROOM.refs);
                self.read(frame.words + lent, exchange.parameters - lent, None).write(
                    frame.words + exchange.parameters,
                    exchange.result,
                    None,
                )
            }
            (GetField { to, object, count, .. }, _) => self.read(object, 1, INT).write(to, count, None),
            (SetField { from, object, count, .. }, _) => self.read(object, 1, INT).read(from, count, None),
            (Length { to, .. }, _) => self.write(to, 1, INT),
            (GetItem { to, index, .. }, _) => self.read(index, 1, INT).write(to, 1, None),
            (SetItem { from, index, .. }, _) => self.read(index, 1, INT).read(from, 1, None),
            (Push { list, from, size }, _) => {
                self.read(from.words, size.words, None).change(list, 1).change(from.refs, size.refs)
            }
            (Find { to, key, key_words, stride, flagged, .. }, _) => self
                .read(key, key_words.into(), None)
                .write(to.words, stride.words + u16::from(flagged), None)
                .change(to.refs, stride.refs),
            (Load { to, .. }, Detail::Path(path, _)) => {
                self.follow(path).write(to.words, path.size.words, None).change(to.refs, path.size.refs)
            }
            (Store { from, .. }, Detail::Path(path, _)) => self
                .follow(path)
                .change_at(path)
                .read(from.words, path.size.words, None)
                .change(from.refs, path.size.refs),
            (Release { .. }, Detail::Path(path, _)) => self.follow(path).change_at(path),
            (Format { to, .. } | Close { to, .. }, Detail::Values(values)) => {
                for &(slot, size) in values {
                    self.read(slot.words, size.words, None).change(slot.refs, size.refs);
                }
                self.change(to, 1)
            }
            (
                Literal { .. }
                | Call { .. }
                | CallVirtual { .. }
                | CallNative { .. }
                | Modify { .. }
                | Load { .. }
                | Store { .. }
                | Release { .. }
                | Format { .. }
                | Close { .. },
                _,
            ) => unreachable!("these ops have their details"),
        }
    }
}

fn class_of(ty: &lindwurm_program::Type) -> Option<Class> {
    use lindwurm_program::Type;
    match ty {
        Type::Float => FLOAT,
        Type::Vector(vector) if !vector.is_integer() => FLOAT,
        Type::Int | Type::Bool | Type::Vector(_) => INT,
        _ => None,
    }
}

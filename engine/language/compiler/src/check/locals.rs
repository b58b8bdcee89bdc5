//! Local variables, and the warnings about those that are not read.

use lindwurm_base::{Code, Name, Span};
use lindwurm_program::Type;
use lindwurm_program::Variable;
use lindwurm_syntax::script::ast::Ident;
use rustc_hash::FxHashMap;

use super::Checker;
use crate::context::Context;
use crate::typed::{Kind, LocalId, Typed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// With the span of its `let`.
    Fixed(Span),
    Variable,
    Parameter,
    Inout,
    LoopItem,
    /// Bound by `if let` or `|item|`.
    Bound,
}

pub(super) struct Local {
    pub name: Option<Ident>,
    /// What a waiting task knows it by, if it has no name.
    label: Name,
    pub ty: Type,
    pub role: Role,
    pub usage: Usage,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// By the count of all reads.
    last_read: Option<usize>,
    unread_write: Option<Span>,
}

#[derive(Default)]
pub(super) struct Locals {
    pub all: Vec<Local>,
    /// Those in scope, each with the one that it shadows.
    visible: Vec<(LocalId, Option<LocalId>)>,
    by_name: FxHashMap<Name, LocalId>,
    /// Those with a write that is not read yet.
    written: Vec<LocalId>,
    reads: usize,
    /// How many writes there have been. An operand that was read before one must be copied.
    pub writes: usize,
    /// How many `await`s there have been.
    pub waits: usize,
    /// The locals below this belong to the code around the lambda that is being checked.
    pub first_own: LocalId,
    /// Those of them that it has read.
    pub captured: Vec<LocalId>,
}

impl Locals {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn variables(&self) -> Vec<Variable> {
        let variable =
            |local: &Local| Variable { name: local.name.map_or(local.label, |it| it.name), ty: local.ty.clone() };
        self.all.iter().map(variable).collect()
    }

    pub fn hidden(&mut self, ty: Type) -> LocalId {
        self.labelled(lindwurm_base::name!("#"), ty)
    }

    pub fn labelled(&mut self, label: Name, ty: Type) -> LocalId {
        self.all.push(Local { name: None, label, ty, role: Role::Parameter, usage: Usage::default() });
        self.all.len() - 1
    }

    /// The counter of a `for`, which is followed by the local for its end. `what` tells the loop from others around it.
    pub fn counter(&mut self, what: &str) -> LocalId {
        let [counter, _] =
            ["index", "end"].map(|own| self.labelled(Name::new(&format!("#{own} of {what}")), Type::Int));
        counter
    }

    pub fn reveal(&mut self, id: LocalId, name: Name) {
        self.all[id].name.get_or_insert(Ident { name, span: Span::default() });
        self.visible.push((id, self.by_name.insert(name, id)));
    }

    pub fn declare(&mut self, name: Ident, ty: Type, role: Role) -> LocalId {
        self.all.push(Local { name: Some(name), label: name.name, ty, role, usage: Usage::default() });
        self.reveal(self.all.len() - 1, name.name);
        self.all.len() - 1
    }

    /// The new type must lie in registers as the old one does.
    pub fn narrow(&mut self, id: LocalId, ty: Type) {
        self.all[id].ty = ty;
    }

    pub fn find(&self, name: Name) -> Option<LocalId> {
        self.by_name.get(&name).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.by_name.keys().map(|name| name.as_str())
    }

    /// The innermost first.
    pub fn in_scope(&self) -> Vec<(Name, Type)> {
        self.visible
            .iter()
            .rev()
            .filter_map(|&(id, _)| Some((self.all[id].name?.name, self.all[id].ty.clone())))
            .collect()
    }

    pub fn read(&mut self, id: LocalId, span: Span) -> Typed {
        self.reads += 1;
        if id < self.first_own && !self.captured.contains(&id) {
            self.captured.push(id);
        }
        self.all[id].usage = Usage { last_read: Some(self.reads), unread_write: None };
        Kind::Local(id).of(self.all[id].ty.clone(), span)
    }

    pub fn write(&mut self, id: LocalId, span: Span) {
        self.writes += 1;
        if self.all[id].usage.unread_write.is_none() {
            self.all[id].usage.unread_write = Some(span);
            self.written.push(id);
        }
    }

    pub fn open_scope(&self) -> usize {
        self.visible.len()
    }

    pub fn enter_loop(&self) -> (usize, usize) {
        (self.reads, self.written.len())
    }

    /// A read anywhere in a loop may see a write from the turn before.
    pub fn leave_loop(&mut self, (reads, written): (usize, usize)) {
        for &id in &self.written[written..] {
            let usage = &mut self.all[id].usage;
            usage.unread_write = usage.unread_write.filter(|_| usage.last_read.is_none_or(|read| read <= reads));
        }
    }
}

impl Checker<'_, '_> {
    pub(super) fn close_scope(&mut self, opened: usize) {
        for (id, shadowed) in self.locals.visible.split_off(opened).into_iter().rev() {
            if let Some(name) = self.locals.all[id].name.filter(|name| name.span != Span::default()) {
                Context::declared(self.mention_local(id, name.span));
            }
            let Local { name: Some(name), role, usage, ty, .. } = &self.locals.all[id] else { continue };
            match shadowed {
                Some(shadowed) => self.locals.by_name.insert(name.name, shadowed),
                None => self.locals.by_name.remove(&name.name),
            };
            if name.name.as_str().starts_with('_') || !matches!(role, Role::Fixed(_) | Role::Variable) {
                continue;
            }
            if let Some(write) = usage.unread_write {
                let warning = self.cx.report(
                    Code::LostWrite,
                    write,
                    format!("what is written to `{}` here is never read", name.name),
                );
                if matches!(ty, Type::List(_) | Type::Map(_) | Type::Struct(_) | Type::Vector(_)) {
                    warning.help(format!(
                        "`{}` is a copy, so changing it changes nothing else; change the original, or assign it back",
                        name.name
                    ));
                }
            } else if usage.last_read.is_none() {
                self.cx
                    .report(Code::Unused, name.span, format!("`{}` is never read", name.name))
                    .help(format!("remove it, or call it `_{}`", name.name));
            }
        }
    }

    /// Evaluates a value once, among `statements`, and gives an expression that can be repeated.
    pub(super) fn hold(&mut self, value: Typed, statements: &mut Vec<Typed>) -> Typed {
        let is_steady = match value.kind {
            Kind::Local(id) => !matches!(self.locals.all[id].role, Role::Variable | Role::Inout),
            Kind::Literal(_) | Kind::Global(_) => true,
            _ => false,
        };
        if is_steady { value } else { self.temporary(value, statements).1 }
    }

    pub(super) fn temporary(&mut self, value: Typed, statements: &mut Vec<Typed>) -> (LocalId, Typed) {
        let (local, span) = (self.locals.hidden(value.ty.clone()), value.span);
        statements.push(Kind::Let { local, value: Some(value.into()) }.of(Type::Unit, span));
        (local, self.locals.read(local, span))
    }

    /// Guards a value on its way into another, if such values could nest without end.
    pub(super) fn bounded(&mut self, value: Typed) -> Typed {
        if !value.ty.is_bottomless() || matches!(value.kind, Kind::Literal(_)) {
            return value;
        }
        let (span, mut statements) = (value.span, Vec::new());
        let (_, held) = self.temporary(value, &mut statements);
        statements.push(Typed::native(lindwurm_base::name!("#check_bulk"), vec![held.clone()], Type::Unit, span));
        Typed::after(statements, held)
    }

    /// The test that an optional has a value, and that value once the test has passed.
    pub(super) fn unwrap(&mut self, optional: Typed, statements: &mut Vec<Typed>) -> (Typed, Typed) {
        let (local, span) = (self.locals.hidden(optional.ty.without_optional().clone()), optional.span);
        statements.push(Kind::Let { local, value: None }.of(Type::Unit, span));
        (Kind::Unwrap { local, optional: optional.into() }.of(Type::Bool, span), self.locals.read(local, span))
    }
}

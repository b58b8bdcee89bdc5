//! What the checker tells an editor of locals and calls.

use std::sync::Arc;

use lindwurm_base::{Anchor, Name, Span};
use lindwurm_program::{Parameter, Signature, Type};
use lindwurm_syntax::script::ast::ExprKind;

use super::Checker;
use super::calls::Call;
use crate::editor::{CallNote, Mention, Sort, Symbol, Wanted};
use crate::interface::{Access, Member, interface};
use crate::typed::LocalId;

impl Checker<'_, '_> {
    pub(super) fn mention_local(&mut self, id: LocalId, span: Span) -> Option<&mut Mention> {
        let (Anchor::Item(item), local) = (self.cx.anchor, &self.locals.all[id]) else { return None };
        let name = local.name.filter(|name| !name.name.as_str().contains('#'))?;
        let (sort, owner) = match self.parameters_of {
            Some((sort, owner, count)) if id < count => (sort, owner),
            _ => (Sort::Local(name.span.start), item.name),
        };
        self.cx.mention_within(span, sort, owner, name.name, Some(&local.ty))
    }

    pub(super) fn want_name(&mut self, name: Name, expected: Option<&Type>) {
        self.cx.want(name.as_str(), || Wanted::Name {
            scope: self.scope.to_vec(),
            locals: self.locals.in_scope(),
            expected: expected.cloned(),
        });
    }

    /// `label` gives the symbol of a parameter.
    pub(super) fn note_call(
        &mut self,
        call: Call,
        callee: Symbol,
        (signatures, receivers): (&[&Arc<Signature>], usize),
        label: impl Fn(Name) -> Symbol,
    ) {
        let Some(notes) = &mut self.cx.notes else { return };
        let arguments =
            call.arguments.iter().map(|argument| (argument.name.map(|name| name.name), argument.value.span));
        notes.calls.push(CallNote {
            callee,
            span: Span { start: call.name.span.end, end: call.span.end },
            signatures: signatures.iter().map(|&signature| signature.clone()).collect(),
            receivers,
            arguments: arguments.collect(),
        });
        let parameters = || signatures.iter().flat_map(|signature| signature.parameters.iter().skip(receivers));
        for argument in call.arguments {
            let bare = if let ExprKind::Name(name) = argument.value.kind { Some(name) } else { None };
            // Labels are seldom written for the library's functions, which have many forms.
            if let Some(written) = argument.name.map(|name| name.name).or(bare.filter(|_| signatures.len() == 1)) {
                let is_free = |parameter: &&Parameter| {
                    call.arguments.iter().all(|other| other.name.is_none_or(|name| name.name != parameter.name))
                };
                let labels =
                    parameters().filter(is_free).map(|parameter| (label(parameter.name), parameter.ty.clone()));
                self.cx.want(written.as_str(), || Wanted::Labels(labels.collect()));
            }
            if let Some((name, parameter)) =
                argument.name.and_then(|name| Some((name, parameters().find(|own| own.name == name.name)?)))
                && let Some(mention) = self.cx.mention(name.span, |_| Some(label(name.name)))
            {
                mention.ty = Some(parameter.ty.clone());
            }
        }
    }

    /// `spawn` takes the fields of its class as if they were parameters.
    pub(super) fn note_spawn(&mut self, call: Call, class: Name) {
        if self.cx.notes.is_none() {
            return;
        }
        let settable = |(&key, member): (&Name, &Member)| match member {
            Member::Field(field) if field.key == key && field.access == Access::Free => Some(field.clone()),
            _ => None,
        };
        let fields: Vec<_> = interface(self.cx.db, class).members.iter().rev().filter_map(settable).collect();
        let parameter = |name: &str, ty| Parameter { name: Name::new(name), ty, inout: false, default: None };
        let parameters = std::iter::once(parameter("class", Type::Class(class)));
        let parameters = parameters.chain(fields.iter().map(|field| parameter(field.key.bare(), field.ty.clone())));
        let signature = Arc::new(Signature::plain(parameters.collect(), Type::Object(class)));
        let callee = Symbol::alone(Sort::Function, lindwurm_base::native!("spawn"));
        self.note_call(call, callee, (&[&signature], 0), |name| {
            let field = fields.iter().find(|field| field.key.bare() == name.as_str());
            field.map_or(Symbol::within(Sort::Parameter, callee.name, name), |field| {
                Symbol::within(Sort::Field, field.owner, field.key)
            })
        });
    }
}

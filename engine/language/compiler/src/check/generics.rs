//! A generic function is checked once as it is written, and again for each set of types that it is called with.

use lindwurm_base::{Code, Name, Span};
use lindwurm_program::code::{Function, Symbol};
use lindwurm_program::{Relation, Signature, Type, keys};
use lindwurm_syntax::script::ast;
use std::sync::Arc;

use super::Checker;
use crate::context::Context;
use crate::definitions::Generic;
use crate::outline::{declaration, real_class};
use crate::structs::within_limit;

const DEEPEST: usize = 32;
const MOST_INSTANCES: usize = 2048;

/// `class` is that of a method.
pub(super) fn instance(
    checker: &mut Checker,
    (class, name): (Option<Name>, Name),
    generic: &Generic,
    signature: &Signature,
    types: &[Type],
    span: Span,
) -> Symbol {
    let (db, placeholder) = (checker.cx.db, Symbol::Function(name));
    // Inside generic code as it is written, which never runs.
    if types.iter().any(|ty| ty.mentions(&mut |ty| matches!(ty, Type::Parameter(_)))) {
        return placeholder;
    }
    let (own_class, code) = (class.map(|class| real_class(db, class)), &mut checker.cx.code);
    let mut role = format!("{name}<{}>", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "));
    // Two types can be spelt alike, as a game's class and the engine's that it hides are.
    while let Some((id, known, is_broken)) =
        code.instances.iter().find(|(id, ..)| id.class == own_class && id.role.as_str() == role)
    {
        if known.iter().zip(types).all(|(a, b)| a.is_called_like(b)) {
            checker.incomplete |= *is_broken;
            return Symbol::Instance(id.clone());
        }
        role.push('\'');
    }
    let is_endless = code.depth == DEEPEST || code.instances.len() >= MOST_INSTANCES;
    if is_endless
        || types.iter().any(|ty| within_limit(&mut Context::new(db, generic.anchor), span, ty.clone()) == Type::Error)
    {
        let help = "a generic function that calls itself must do so with the types that it has";
        checker.error(Code::TooLarge, span, format!("`{name}` is needed for ever more types"), help);
        return placeholder;
    }
    let (role, at) = (Name::new(&role), checker.cx.code.instances.len());
    let id = checker.cx.code.identify(own_class, role, false, None);
    checker.cx.code.instances.push((id.clone(), types.to_vec(), false));

    let mut cx = Context::new(db, generic.anchor);
    std::mem::swap(&mut cx.code, &mut checker.cx.code);
    cx.code.depth += 1;
    let function = check(&mut cx, (class, name, role), generic, &signature.instance(types), types);
    cx.code.depth -= 1;
    std::mem::swap(&mut cx.code, &mut checker.cx.code);
    checker.cx.code.functions.extend(function);
    checker.cx.share_lookups(&cx);
    for used in cx.take_uses() {
        checker.cx.depend_unmentioned(used.item, Relation::Refers, span);
    }
    let first_error = cx.diagnostics.into_iter().find(|found| found.is_error());
    if first_error.is_some() || cx.tainted {
        checker.cx.code.instances[at].2 = true;
        checker.broken(span);
    }
    if let Some(error) = first_error {
        // What is wrong with it for all types is reported where it is declared.
        let mut written = Context::new(db, generic.anchor);
        check(&mut written, (class, name, name), generic, signature, &signature.generics);
        let follows = written.error_count() > 0 && error.code != Code::TooLarge;
        let message = format!("`{role}` cannot be made: {}", error.message);
        let message = if error.code == Code::TooLarge { error.message.clone() } else { message };
        checker.cx.report_unless(follows, error.code, span, message).label(error.place, "needed here").help =
            error.help;
    }
    Symbol::Instance(id)
}

fn check(
    cx: &mut Context,
    (class, name, role): (Option<Name>, Name, Name),
    generic: &Generic,
    signature: &Signature,
    types: &[Type],
) -> Option<Arc<Function>> {
    let ast::ItemKind::Function(function @ ast::Function { body: ast::Body::Script(body), .. }) = &generic.item.kind
    else {
        return None;
    };
    let db = cx.db;
    let mut scope: Vec<_> = std::iter::successors(class, |&inner| declaration(db, inner)?.outer).collect();
    scope.reverse();
    let title = class.map_or(name, |class| Name::new(&format!("{}.{name}", keys::title(class))));
    Some(Checker::new(cx, &scope).function(title, role, signature, types, (&generic.item, function, body)))
}

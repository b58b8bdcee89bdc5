//! `await` and `start`. All waiting comes down to a few natives, which take the calls below them off the stack.

use lindwurm_base::words::one_of;
use lindwurm_base::{Code, Name, Span, name, native};
use lindwurm_program::{FunctionType, Relation, StructKind, StructType, Type, Value};
use lindwurm_syntax::script::ast::{Expr, ExprKind, Ident, Lambda};

use super::calls::Call;
use super::{Checker, describe, lambdas};
use crate::definitions::{receivers, type_of_item};
use crate::editor::Wanted;
use crate::files::Kind as ItemKind;
use crate::outline::{is_a, named_class};
use crate::typed::{Kind, Typed, Waiting};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Permission {
    /// A handler that has not waited so far.
    Given,
    Used,
    /// With the span of its `fn`.
    NotAsync(Span),
    Lambda(Span),
    OnExit,
    Snippet,
    Never,
}

/// Whether a task ends with the one that starts it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parentage {
    Own,
    Child,
}

pub(super) fn is_awaited(checker: &Checker, call: Span) -> bool {
    checker.awaited.as_ref().is_some_and(|(span, _)| *span == call)
}

fn refuse(checker: &mut Checker, span: Span) -> Typed {
    let (message, help) = match checker.waits {
        Permission::NotAsync(_) => ("this function cannot wait", "write `async fn`, and `await` its calls"),
        Permission::Lambda(_) => {
            ("this lambda cannot wait", "write `async |…|`, and give it a type such as `async fn(int)`")
        }
        Permission::OnExit => {
            ("`on exit` cannot wait, since its state ends with it", "wait in the next state's `on enter`")
        }
        Permission::Snippet => ("this line cannot wait", "write `start` in place of `await`, and let the game go on"),
        _ => (
            "only handlers, timers and `async fn`s can wait",
            "wait in a handler, and keep what comes of it in a field",
        ),
    };
    let error = checker.cx.report(Code::CannotWait, span, message).help(help);
    if let Permission::NotAsync(keyword) = checker.waits {
        error.edit(keyword.at_start(), "async ");
    }
    checker.broken(span)
}

pub(super) fn wait_for(checker: &mut Checker, awaited: &Expr, text: u64, expected: Option<&Type>, span: Span) -> Typed {
    waiting_for(checker, awaited, (text, false), expected, span)
}

fn waiting_for(
    checker: &mut Checker,
    awaited: &Expr,
    (text, is_tail): (u64, bool),
    expected: Option<&Type>,
    span: Span,
) -> Typed {
    if !matches!(checker.waits, Permission::Given | Permission::Used) {
        return refuse(checker, span);
    }
    checker.waits = Permission::Used;
    checker.locals.waits += 1;
    checker.note_change(|| "waits".to_owned(), span);
    let waiting = Waiting { surroundings: checker.surroundings(text), callee: name!("#"), seconds: None, is_tail };
    let outer = checker.awaited.replace((awaited.span, waiting));
    let typed = event(checker, awaited).unwrap_or_else(|| {
        let value = checker.infer(awaited, expected);
        if is_awaited(checker, awaited.span) {
            by_type(checker, Typed { span: awaited.span, ..value }, awaited)
        } else {
            value
        }
    });
    checker.awaited = outer;
    typed
}

/// A call of something that waits, if it has its `await`.
pub(super) fn awaited(checker: &mut Checker, call: Typed, callee: Name) -> Typed {
    let (ty, span) = (call.ty.clone(), call.span);
    let Some((_, waiting)) = checker.awaited.take_if(|(own, _)| *own == span) else {
        let can_wait = matches!(checker.waits, Permission::Given | Permission::Used | Permission::NotAsync(_));
        let error =
            checker.cx.report(Code::CannotWait, span, format!("`{callee}` takes time, and nothing here waits for it"));
        error.help(if can_wait {
            "write `await` before it, or `start` to go on meanwhile"
        } else {
            "write `start` before it"
        });
        return checker.broken(span);
    };
    let seconds = match &call.kind {
        Kind::Call { arguments, .. }
            if callee == native!("wait")
                && let Kind::Literal(seconds) = &arguments[0].value.kind =>
        {
            seconds.as_float()
        }
        _ => None,
    };
    let is_tail = waiting.is_tail;
    Kind::Await(call.into(), Waiting { callee, seconds, is_tail, ..waiting }.into()).of(ty, span)
}

/// One of the calls that an `await` is spelt out in.
fn primitive(waiting: &Waiting, key: Name, arguments: Vec<Typed>, result: Type, span: Span) -> Typed {
    let call = Typed::native(key, arguments, result.clone(), span);
    Kind::Await(call.into(), Waiting { callee: key, is_tail: false, ..waiting.clone() }.into()).of(result, span)
}

/// `await died`, or `await door.touch`. It gives the event's fields.
fn event(checker: &mut Checker, awaited: &Expr) -> Option<Typed> {
    let (db, span) = (checker.cx.db, awaited.span);
    let (of, written) = match &awaited.kind {
        ExprKind::Member { of, name, safe: false } => (Some(&**of), *name),
        _ => (None, awaited.as_ident()?),
    };
    checker.cx.want(written.name.as_str(), || Wanted::Awaited);
    let mut found =
        [checker.cx.peek(written.name), checker.cx.peek(Name::native(written.name.as_str()))].into_iter().flatten();
    let event = found.find(|found| found.kind == ItemKind::Event)?.name();
    let is_awaitable =
        |ty: &Type| matches!(ty.without_optional(), Type::Object(_)) || task_result(ty.without_optional()).is_some();
    let holds_one = |checker: &mut Checker, class| matches!(&checker.cx.member(class, written.name).own, Some(crate::interface::Member::Field(field)) if is_awaitable(&field.ty));
    let is_hidden = checker.locals.find(written.name).is_some_and(|id| is_awaitable(&checker.locals.all[id].ty))
        || checker.scope.iter().any(|&class| holds_one(checker, class));
    // Any object may have a handler for `click`, and only these can be clicked.
    let clickable = [native!("Entity"), native!("Component"), native!("View")];
    let receivers = if event == native!("click") { &clickable[..] } else { receivers(db, event) };
    let object = match of {
        None if is_hidden => return None,
        None if checker.scope.is_empty() || receivers.is_empty() => None,
        None => Some(checker.object_at(0, span)),
        Some(of) => Some(checker.present_value(of, None)),
    };
    match object.as_ref().map(|object| (object, object.ty.clone())) {
        Some((object, Type::Object(class))) if of.is_some() && holds_one(checker, class) => {
            let value = checker.member_of(object.clone(), written, span);
            return Some(by_type(checker, value, awaited));
        }
        Some((_, Type::Error)) => return Some(checker.broken(span)),
        Some(_) if receivers.is_empty() => {
            return Some(checker.error(
                Code::Misplaced,
                span,
                format!("`{event}` goes to all objects"),
                format!("write `await {event}`"),
            ));
        }
        Some((_, Type::Object(class))) if receivers.iter().any(|&receiver| is_a(db, class, receiver)) => {}
        None if receivers.is_empty() => {}
        other => {
            let whom = other.map_or("this function".to_owned(), |(_, ty)| match ty {
                Type::Object(class) => format!("a `{}`", named_class(db, class)),
                ty => format!("a `{ty}`"),
            });
            let help = format!("it goes to {}; name one, as in `await thing.{event}`", one_of(receivers));
            return Some(checker.error(Code::Misplaced, span, format!("{whom} is never sent `{event}`"), help));
        }
    }
    if [native!("start"), native!("enter"), native!("exit"), native!("reload")].contains(&event) {
        return Some(checker.error(
            Code::CannotWait,
            span,
            format!("`{event}` cannot be awaited"),
            format!("write a handler: `on {event}`"),
        ));
    }
    checker.cx.depend(event, Relation::Refers, written.span);
    checker.effects.awaited.push(event);
    let result = match type_of_item(db, event) {
        Type::Struct(shape) if shape.fields().is_empty() => Type::Unit,
        ty => ty.clone(),
    };
    let object = object.unwrap_or_else(|| Typed::zero(Type::Object(native!("Object")).optional(), span));
    let name = Kind::Literal(Value::Class(event)).of(Type::Class(event), span);
    let (_, waiting) = checker.awaited.take()?;
    let call = Typed::native(name!("#listen"), vec![name, object], result.clone(), span);
    Some(Kind::Await(call.into(), Waiting { callee: event, ..waiting }.into()).of(result, span))
}

fn task_result(ty: &Type) -> Option<&Type> {
    Some(&ty.as_kind(StructKind::Task)?.arguments[0])
}

fn task_type(result: Type) -> Type {
    StructType::task(result).into()
}

/// A task, a tween or an animation.
fn by_type(checker: &mut Checker, value: Typed, written: &Expr) -> Typed {
    let (db, span, mut statements) = (checker.cx.db, value.span, Vec::new());
    let function = match value.ty.without_optional() {
        Type::Error => return value,
        // A command is waited for if it takes time.
        _ if super::texts::is_in_dialogue(checker) && !matches!(value.ty, Type::Object(_)) => return value,
        _ if value.ty.is_optional() => {
            let (present, content) = checker.unwrap(value, &mut statements);
            let waited = by_type(checker, content, written);
            let ty = waited.ty.clone();
            return Typed::after(
                statements,
                Typed::choice(present, waited, (ty != Type::Unit).then(|| Typed::zero(ty.clone(), span)), ty),
            );
        }
        &Type::Object(class) if is_a(db, class, native!("Playback")) => native!("operator_await_playback"),
        &Type::Object(class) if is_a(db, class, native!("Animator")) => native!("operator_await_clip"),
        &Type::Object(class) if is_a(db, class, native!("AnimationLayer")) => native!("operator_await_layer"),
        ty if let Some((result, (_, waiting))) = task_result(ty).cloned().zip(checker.awaited.clone()) => {
            let task = checker.hold(value, &mut statements);
            statements.push(primitive(&waiting, name!("#join"), vec![task.clone()], Type::Unit, span));
            return Typed::after(statements, result_of(task, result));
        }
        _ => {
            let help = match written.kind {
                ExprKind::Call { ref callee, .. }
                    if callee.as_ident().is_some_and(|it| it.name.as_str() == "push_scene") =>
                {
                    "call it without `await`, and then write `await scene_resumed`"
                }
                ExprKind::Call { .. } => "it is no `async fn`; remove the `await`",
                _ if value.ty == Type::Bool => "write `await until(…)`",
                _ if matches!(value.ty, Type::Int | Type::Float) => "write `await wait(seconds)`",
                _ => {
                    "`await` takes a call of an `async fn`, an event, a task, a tween, an Animator or an AnimationLayer"
                }
            };
            return checker.error(
                Code::CannotWait,
                span,
                format!("{} is nothing to wait for", describe(written)),
                help,
            );
        }
    };
    let name = Ident { name: function, span: Span::default() };
    checker.function_call(function, Some(value), Call { name, arguments: &[], expected: None, span })
}

fn result_of(task: Typed, result: Type) -> Typed {
    let span = task.span;
    if result == Type::Unit {
        super::nothing(span)
    } else {
        Typed::native(name!("result(task)"), vec![task], result.optional(), span)
    }
}

pub(super) fn start(checker: &mut Checker, work: &Expr, text: u64, parentage: Parentage, span: Span) -> Typed {
    if let Some(refused) = checker.needs_the_game("`start`", span) {
        return refused;
    }
    let lambda = Lambda { parameters: Vec::new(), body: work.clone(), is_async: true, fingerprint: text };
    let ty = FunctionType { parameters: Vec::new(), result: lambdas::UNKNOWN_RESULT, is_async: true };
    let function = lambdas::closure(checker, &lambda, ty, span, |checker| {
        if matches!(work.kind, ExprKind::Block(_)) {
            return lambdas::body(checker, work);
        }
        let value = waiting_for(checker, work, (text, parentage == Parentage::Own), None, work.span);
        // A call through `?.` gives an optional, which is not what the callee gives.
        let value = if matches!(last_of(&value).kind, Kind::Await(..)) { value } else { without_tails(value) };
        checker.result = if value.ty == Type::Never { Type::Unit } else { value.ty.clone() };
        if checker.result == Type::Unit { value } else { Kind::Return(Some(value.into())).of(Type::Never, span) }
    });
    let Type::Function(ty) = &function.ty else { return function };
    checker.note_change(|| "starts a task".to_owned(), span);
    let starter = if checker.scope.is_empty() {
        Typed::zero(Type::Object(native!("Object")).optional(), span)
    } else {
        checker.object_at(0, span)
    };
    let (key, ty) = (
        if parentage == Parentage::Own { name!("#begin") } else { name!("#begin_child") },
        task_type(ty.result.clone()),
    );
    Typed::native(key, vec![function, starter], ty, span)
}

fn last_of(value: &Typed) -> &Typed {
    if let Kind::Block(statements) = &value.kind
        && let Some(last) = statements.last()
    {
        last_of(last)
    } else {
        value
    }
}

fn without_tails(mut value: Typed) -> Typed {
    fn clear(value: &mut Typed) {
        match &mut value.kind {
            Kind::Await(_, waiting) => waiting.is_tail = false,
            Kind::Block(statements) => statements.iter_mut().for_each(clear),
            Kind::Present(content) => clear(content),
            Kind::If { branches, .. } => branches.iter_mut().for_each(|(_, body)| clear(body)),
            _ => {}
        }
    }
    clear(&mut value);
    value
}

/// `until`, `first_of` and `all_of`, whose arguments are not evaluated as those of a call are.
pub(super) fn special_form(checker: &mut Checker, function: Name, call: Call) -> Option<Typed> {
    [native!("until"), native!("first_of"), native!("all_of")].contains(&function).then_some(())?;
    let span = call.span;
    if !is_awaited(checker, span) {
        return Some(awaited(checker, super::nothing(span), function));
    }
    let is_until = function == native!("until");
    if call.arguments.is_empty()
        || is_until && call.arguments.len() > 1
        || call.arguments.iter().any(|it| it.name.is_some() || it.inout)
    {
        let example = if is_until { "door.open" } else { "wait(3), button.click" };
        checker.awaited = None;
        return Some(checker.error(
            Code::BadCall,
            span,
            format!("`{function}` is not called like this"),
            format!("write it as in `await {function}({example})`"),
        ));
    }
    let (_, waiting) = checker.awaited.take()?;
    if is_until && matches!(call.arguments[0].value.kind, ExprKind::Lambda(_)) {
        return Some(checker.error(
            Code::BadCall,
            call.arguments[0].value.span,
            "`until` takes the condition itself".into(),
            "remove the `||`",
        ));
    } else if let [only] = call.arguments
        && matches!(&only.value.kind, ExprKind::List(items) if items.iter().any(|item| matches!(item.kind, ExprKind::Call { .. })))
    {
        return Some(checker.error(
            Code::BadCall,
            only.value.span,
            format!("`{function}` takes its calls one by one"),
            "remove the `[` and `]`",
        ));
    } else if is_until {
        let entered = checker.locals.enter_loop();
        let condition = checker.condition_value(&call.arguments[0].value).not().into();
        checker.locals.leave_loop(entered);
        let body = primitive(&waiting, name!("#next_tick"), Vec::new(), Type::Unit, span).into();
        return Some(Kind::While { condition, body }.of(Type::Unit, span));
    }
    let (any_task, mut statements) = (task_type(Type::Unit), Vec::new());
    let (tasks, list) = match call.arguments {
        [only] => (Vec::new(), checker.expect(&only.value, &Type::list(any_task.clone()))),
        several => {
            let (list, made) = checker.temporary(Typed::zero(Type::list(any_task), span), &mut statements);
            let child = |(argument, number): (&lindwurm_syntax::script::ast::Argument, u64)| {
                let work = if let ExprKind::Await(inner, _) = &argument.value.kind { inner } else { &argument.value };
                let task =
                    start(checker, work, waiting.surroundings.text.wrapping_add(number), Parentage::Child, work.span);
                let task = checker.temporary(task, &mut statements).1;
                statements.push(Kind::Push { list, value: task.clone().into() }.of(Type::Unit, span));
                task
            };
            (several.iter().zip(1..).map(child).collect(), made)
        }
    };
    if function == native!("first_of") {
        return Some(Typed::after(statements, primitive(&waiting, name!("#join_first"), vec![list], Type::Int, span)));
    }
    statements.push(primitive(&waiting, name!("#join_all"), vec![list], Type::Unit, span));
    let results = all_results(checker, tasks, &waiting, &mut statements);
    Some(Typed::after(statements, results.unwrap_or_else(|| super::nothing(span))))
}

/// What those of some ended tasks have given that give anything. If one has given nothing, this code ends as it did.
fn all_results(
    checker: &mut Checker,
    tasks: Vec<Typed>,
    waiting: &Waiting,
    statements: &mut Vec<Typed>,
) -> Option<Typed> {
    let mut results = Vec::new();
    for task in tasks {
        let (span, Some(ty)) = (task.span, task_result(&task.ty).filter(|ty| **ty != Type::Unit).cloned()) else {
            continue;
        };
        let result = result_of(task, ty.clone());
        if ty.is_optional() {
            results.push(result);
            continue;
        }
        let (present, content) = checker.unwrap(result, statements);
        let give_up = primitive(waiting, name!("#abandon"), Vec::new(), Type::Unit, span);
        statements.push(Typed::choice(present.not(), give_up, None, Type::Unit));
        results.push(content);
    }
    let span = results.first()?.span;
    if results.len() == 1 {
        return results.pop();
    }
    let ty = StructType::tuple(results.iter().map(|result| result.ty.clone()).collect());
    Some(Kind::Struct(results).of(ty.into(), span))
}

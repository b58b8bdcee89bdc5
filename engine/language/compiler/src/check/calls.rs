//! Calls: finding what is called, and making the call. A call looks only at what can be called.

use std::sync::Arc;

use lindwurm_base::{Code, Name, Span, name};
use lindwurm_program::code::{Access, NativeCall, Symbol};
use lindwurm_program::{Relation, Signature, StructType, Type, Value, Vector};
use lindwurm_syntax::script::ast::{self, Expr, ExprKind, Ident};

use super::arguments::{Matched, Supplied, takes_first};
use super::assignment::finite;
use super::choices::{self, Arguments};
use super::literals::literal_values;
use super::members::Qualifier;
use super::names::{Reach, Stop};
use super::{Checker, describe};
use super::{generics, lambdas, texts, waiting};
use crate::definitions::{Overload, overloads, type_of_item};
use crate::editor::{self, Sort, Wanted};
use crate::files::Kind as ItemKind;
use crate::index::definition;
use crate::interface::{Member, MethodSignature, interface, member, overridden_key};
use crate::outline::{lineage, named_class, real_class};
use crate::typed::{Argument, Kind, Typed};

/// A call as written.
#[derive(Clone, Copy)]
pub(super) struct Call<'e> {
    pub name: Ident,
    pub arguments: &'e [ast::Argument],
    pub expected: Option<&'e Type>,
    pub span: Span,
}

impl Checker<'_, '_> {
    pub(super) fn call(
        &mut self,
        callee: &Expr,
        arguments: &[ast::Argument],
        expected: Option<&Type>,
        span: Span,
    ) -> Typed {
        let call = |name| Call { name, arguments, expected, span };
        match &callee.kind {
            &ExprKind::Name(name) => self.call_by_name(call(Ident { name, span: callee.span }), Reach::Everywhere),
            ExprKind::Member { of, name, safe } => match self.qualifier(of) {
                Some(Qualifier::Namespace(reach)) => self.call_by_name(call(*name), reach),
                Some(Qualifier::Enum(ty)) => self.enum_function(ty, call(*name)),
                Some(Qualifier::Super) => self.super_call(call(*name)),
                None => self.reach_into(of, *safe, |checker, receiver| checker.call_on(receiver, call(*name))),
            },
            ExprKind::Broken => self.broken(span),
            &ExprKind::Word(word) => match expected {
                Some(ty) => choices::construct(
                    self,
                    ty.without_optional(),
                    call(choices::word_at(word, callee.span)),
                    Arguments::Written,
                ),
                None => {
                    self.word(word, None, callee.span);
                    self.abandon(call(choices::word_at(word, callee.span)))
                }
            },
            _ => {
                let name = Ident { name: Name::new(describe(callee).trim_matches('`')), span: callee.span };
                let function = self.value(callee, None);
                lambdas::call_value(self, function, call(name))
            }
        }
    }

    /// Gives up on a call, but still finds the mistakes in its arguments.
    pub(super) fn abandon(&mut self, call: Call) -> Typed {
        for argument in call.arguments.iter().filter(|argument| !matches!(argument.value.kind, ExprKind::Lambda(..))) {
            self.infer(&argument.value, Some(&Type::Error));
        }
        self.broken(call.span)
    }

    fn call_by_name(&mut self, call: Call, reach: Reach) -> Typed {
        let (db, name) = (self.cx.db, call.name.name);
        self.want_name(name, None);
        if let Some(Member::Struct(ty)) = self.earlier_member(name) {
            return self.construct(&ty, call);
        }
        if let Some(local) = self
            .locals
            .find(name)
            .filter(|&id| reach == Reach::Everywhere && lambdas::is_callable(&self.locals.all[id].ty))
        {
            self.mention_local(local, call.name.span);
            let function = self.locals.read(local, call.name.span);
            return lambdas::call_value(self, function, call);
        }
        // A game's own `wait` or `until` that does not wait is not what an `await` means.
        let must_wait = waiting::is_awaited(self, call.span)
            && overloads(db, Name::native(name.as_str())).iter().any(|it| it.signature.is_async);
        let is_passed_over = |signature: Option<&Arc<Signature>>| must_wait && signature.is_some_and(|it| !it.is_async);
        // Dialogue stands in no object, and may call the Game's own methods.
        if reach == Reach::Everywhere
            && texts::is_in_dialogue(self)
            && let Some(game) = self.find_value(name!("game"), reach, Span::default())
            && let Type::Object(class) = game.ty
            && let Some(method) = &self.cx.member(class, name).own_method
        {
            return self.method_call(Typed { span: call.name.span, ..game }, method, None, call);
        }
        for stop in self.stops(name, reach) {
            match stop {
                Stop::Object { up, native } => {
                    let found = self.cx.member(self.class_at(up), name);
                    if let Some(method) = if native { &found.native_method } else { &found.own_method }
                        && !is_passed_over(method.signature.as_ref())
                    {
                        let object = self.object_at(up, call.name.span);
                        return self.method_call(object, method, None, call);
                    }
                    if let Some(Member::Struct(ty)) = found.own.as_ref().filter(|_| !native) {
                        return self.construct(ty, call);
                    }
                    if let Some(Member::Field(field)) = found.own.as_ref().filter(|_| !native)
                        && lambdas::is_callable(&field.ty)
                    {
                        let function = self.name(name, None, call.name.span);
                        return lambdas::call_value(self, function, call);
                    }
                }
                Stop::Item(item)
                    if is_passed_over(overloads(db, item.name()).first().map(|first| &first.signature)) => {}
                Stop::Item(item) if matches!(item.kind, ItemKind::Function | ItemKind::Struct | ItemKind::Broken) => {
                    self.cx.depend(item.name(), Relation::Refers, call.name.span);
                    return match item.kind {
                        ItemKind::Function if item.name() == lindwurm_base::native!("spawn") => self.spawn(call),
                        ItemKind::Function => self.function_call(item.name(), None, call),
                        ItemKind::Struct => self.construct(type_of_item(db, item.name()), call),
                        _ => self.abandon(call),
                    };
                }
                Stop::Item(_) => {}
            }
        }
        let mut known =
            self.cx.known_names(name.as_str(), |kind| matches!(kind, ItemKind::Function | ItemKind::Struct));
        known.extend(self.scope.iter().flat_map(|&class| interface(db, class).methods.keys().map(|key| key.bare())));
        let elsewhere = self.cx.elsewhere(name);
        let is_awaited = super::waiting::is_awaited(self, call.span);
        let (follows, other) = (self.scope_is_open(name), self.cx.peek(name).map(|found| found.kind));
        let error =
            self.cx.report_unless(follows, Code::UnknownName, call.name.span, format!("there is no function `{name}`"));
        error.note = elsewhere;
        match other {
            _ if let Some(meant) = habit(name.as_str()) => _ = error.rewrite(meant),
            None if matches!(name.as_str(), "sleep" | "delay") => _ = error.help("write `await wait(seconds)`"),
            None if let Some(help) = advice(name.as_str()) => _ = error.help(help),
            Some(ItemKind::Event) if is_awaited => {
                _ = error.help(format!("`{name}` is an event; write `await {name}`, which gives its fields"));
            }
            None if name.as_str() == "set" => {
                _ = error.help("a set is written `{1, 2}`, and `.to_set()` makes one of a list");
            }
            None if name.as_str() == "Some" => _ = error.help("a value serves as an optional as it is"),
            Some(ItemKind::Class) => _ = error.help(format!("`{name}` is a class; write `spawn({name})`")),
            Some(ItemKind::Event) => _ = error.help(format!("`{name}` is an event; write `emit {name}(…)`")),
            _ => _ = error.suggest(name.as_str(), known),
        }
        self.abandon(call)
    }

    /// `receiver.name(…)`: a method, or else a function whose first argument is the receiver.
    fn call_on(&mut self, receiver: Typed, call: Call) -> Typed {
        let (db, name) = (self.cx.db, call.name.name);
        let mut known = Vec::new();
        self.cx.want(name.as_str(), || Wanted::Reach(receiver.ty.clone()));
        if let Type::Struct(shape) = &receiver.ty
            && shape.members().iter().any(|field| field.name == name && lambdas::is_callable(&field.ty))
        {
            let function = self.member_of(receiver, call.name, call.name.span);
            return lambdas::call_value(self, function, call);
        }
        if let Type::Object(class) = receiver.ty {
            if let Some(refused) = self.needs_the_game("a method", call.span) {
                return refused;
            }
            match self.cx.member(class, name) {
                found if let Some(method) = found.method() => return self.method_call(receiver, method, None, call),
                found if matches!(&found.own, Some(Member::Field(field)) if lambdas::is_callable(&field.ty)) => {
                    let function = self.member_of(receiver, call.name, call.name.span);
                    return lambdas::call_value(self, function, call);
                }
                found if found.is_open => return self.abandon(call),
                _ => known.extend(interface(db, class).methods.keys().map(|key| key.bare())),
            }
        }
        let accepts = |function: Name| {
            overloads(db, function).iter().any(|overload| takes_first(db, &overload.signature, &receiver.ty))
        };
        let own = self.cx.viewpoint.find_own(db, name).filter(|_| self.constant.is_none());
        // A library's functions of its own types are found from wherever those are used.
        let home = match &receiver.ty {
            Type::Struct(shape) => Some(shape.name),
            Type::Enum(shape) => Some(shape.name),
            &Type::Object(class) => Some(named_class(db, class)),
            _ => None,
        };
        let home =
            home.and_then(|ty| Some(Name::new(ty.as_str().split_once("::")?.0))).filter(|_| self.constant.is_none());
        let beside_type = home.and_then(|home| definition(db, lindwurm_program::keys::qualified(home, name.as_str())));
        let functions = own.into_iter().chain(beside_type).chain(definition(db, Name::native(name.as_str())));
        let mut functions = functions.filter(|found| found.kind == ItemKind::Function).map(|found| found.name());
        if receiver.ty.is_broken() {
            return self.abandon(call);
        } else if let Some(function) = functions.find(|&function| accepts(function)) {
            self.cx.depend(function, Relation::Refers, call.name.span);
            return self.function_call(function, Some(receiver), call);
        }
        let library = self.cx.known_names(name.as_str(), |kind| kind == ItemKind::Function);
        known.extend(library.into_iter().filter(|&function| accepts(Name::native(function))));
        let shown = if let Type::Object(class) = receiver.ty {
            named_class(db, class).to_string()
        } else {
            receiver.ty.to_string()
        };
        let is_own_function = definition(db, name).is_some_and(|found| found.kind == ItemKind::Function);
        let error = self.cx.report(Code::UnknownName, call.name.span, format!("`{shown}` has no method `{name}`"));
        match habit(name.as_str()).filter(|meant| known.contains(meant)) {
            Some(meant) => _ = error.rewrite(meant),
            None if let Some(meant) = match name.as_str() {
                "add" => Some("insert"),
                "stop" | "abort" | "kill" => Some("cancel"),
                _ => None,
            }
            .filter(|meant| known.contains(meant)) =>
            {
                _ = error.rewrite(meant);
            }
            None if matches!(name.as_str(), "is_done" | "is_finished") && known.contains(&"is_running") => {
                _ = error.help("write `not task.is_running()`");
            }
            None if is_own_function => _ = error.help(format!("the function `{name}` takes something else first")),
            None if name.as_str() == "sort" => _ = error.help("its items have no order; write `.sort_by(|item| …)`"),
            None => _ = error.suggest(name.as_str(), known),
        }
        self.abandon(call)
    }

    fn super_call(&mut self, call: Call) -> Typed {
        let db = self.cx.db;
        // In a patch, what the class had before that patch comes first.
        let (class, layer, name) = (self.class_at(0), self.cx.layer_at(call.span), call.name.name);
        let keys = (0..layer).rev().map(|earlier| overridden_key(name, earlier));
        let mut earlier =
            [name].into_iter().chain(keys).filter(|_| layer > 0).filter_map(|key| member(db, class, key).method());
        if let Some(method) = earlier.find(|method| method.owner == class && method.layer < layer) {
            let object = self.object_at(0, call.name.span);
            return self.method_call(object, method, Some(class), call);
        }
        let Some(base) = lineage(db, class).base() else { return self.abandon(call) };
        let found = member(db, base, call.name.name);
        let Some(method) = found.method() else {
            let message = format!("`{}` has no method `{}`", named_class(db, base), call.name.name);
            self.cx.report_unless(found.is_open, Code::UnknownName, call.name.span, message);
            return self.abandon(call);
        };
        let object = self.object_at(0, call.name.span);
        self.method_call(object, method, Some(real_class(db, base)), call)
    }

    /// With `exact`, the method as that class has it, whatever the object's own.
    fn method_call(&mut self, object: Typed, method: &MethodSignature, exact: Option<Name>, call: Call) -> Typed {
        let (Some(signature), &Type::Object(class)) = (&method.signature, &object.ty) else {
            return self.abandon(call);
        };
        if let Some(callee) = self
            .cx
            .mention(call.name.span, |db| Some(editor::Symbol::of_method(db, method)))
            .map(|mention| mention.symbol)
        {
            let owner = editor::Symbol::callee(method.owner, callee.name);
            self.note_call(call, callee, (&[signature], 0), |name| {
                editor::Symbol::within(Sort::Parameter, owner, name)
            });
        }
        let Some(Matched { mut arguments, result, before, types, .. }) =
            self.match_call(&[signature], Supplied::written(call.arguments), call)
        else {
            return self.broken(call.span);
        };
        let access = Access {
            class: Some(exact.unwrap_or(real_class(self.cx.db, class))),
            member: method.key,
            fixed: self.is_fixed(&object),
        };
        self.effects.calls.push((access, call.span));
        if let Some(first) = arguments.first() {
            super::assumptions::called(self, &object, method.key, &first.value);
        }
        let result = if method.key == lindwurm_base::native!("item") {
            repeated_class(self.cx.db, class).unwrap_or(result)
        } else {
            result
        };
        let mut first = Vec::new();
        let object = if before.is_empty() { object } else { self.hold(object, &mut first) };
        first.extend(before);
        arguments.insert(0, Argument { value: object, inout: false });
        let target = match exact {
            _ if let Some(generic) = &method.generic => {
                generics::instance(self, (Some(method.owner), method.key), generic, signature, &types, call.span)
            }
            Some(class) => Symbol::Exact { class, method: method.key },
            None => Symbol::Virtual { method: method.key, native: native_call(method.key, &arguments, &result) },
        };
        let made = Kind::Call { target, arguments }.of(result, call.span);
        Typed::after(first, if signature.is_async { waiting::awaited(self, made, method.key) } else { made })
    }

    pub(super) fn function_call(&mut self, function: Name, receiver: Option<Typed>, call: Call) -> Typed {
        if !function.is_native()
            && let Some(refused) = self.needs_the_game("the game's own functions", call.span)
        {
            return refused;
        }
        if let ([only], None, true) = (call.arguments, &receiver, function == lindwurm_base::native!("color"))
            && let ExprKind::String(segments) = &only.value.kind
        {
            return self.written_color(segments, call.span);
        }
        if function == lindwurm_base::native!("rich") && receiver.is_some() {
            let help = "write `rich(…)` around the text, so that the values in it stay plain";
            return self.error(Code::BadTag, call.span, "`rich` cannot be called as a method".into(), help);
        }
        let guarded = (function == lindwurm_base::native!("rich")).then(|| texts::guarded(self, call.arguments));
        let call = Call { arguments: guarded.as_deref().unwrap_or(call.arguments), ..call };
        let all = overloads(self.cx.db, function);
        let signatures: Vec<_> = all.iter().map(|overload| &overload.signature).collect();
        let (callee, receivers) = (editor::Symbol::alone(Sort::Function, function), usize::from(receiver.is_some()));
        self.note_call(call, callee, (&signatures, receivers), |name| {
            editor::Symbol::within(Sort::Parameter, function, name)
        });
        if receivers == 0
            && let Some(special) = waiting::special_form(self, function, call)
        {
            return special;
        }
        let supplied = receiver.map(Supplied::Checked).into_iter().chain(Supplied::written(call.arguments)).collect();
        match self.match_call(&signatures, supplied, call) {
            Some(matched) => self.apply(function, &all[matched.chosen], matched, call.span),
            None => self.broken(call.span),
        }
    }

    /// A library function applied to values that are checked already, if one of its signatures fits them.
    pub(super) fn library_call(&mut self, function: &str, values: Vec<Typed>, span: Span) -> Option<Typed> {
        let (function, errors) = (Name::native(function), self.cx.diagnostics.len());
        let all = overloads(self.cx.db, function);
        let signatures: Vec<_> = all.iter().map(|overload| &overload.signature).collect();
        let call = Call { name: Ident { name: function, span }, arguments: &[], expected: None, span };
        let matched = self.match_call(&signatures, values.into_iter().map(Supplied::Checked).collect(), call);
        self.cx.diagnostics.truncate(errors);
        matched.map(|matched| self.apply(function, &all[matched.chosen], matched, span))
    }

    fn apply(&mut self, function: Name, overload: &Overload, matched: Matched, span: Span) -> Typed {
        let Matched { mut arguments, result, before, types, first_type, .. } = matched;
        let Some((key, pure)) = overload.native else {
            self.effects.calls.push((Access { class: None, member: function, fixed: true }, span));
            let target = match &overload.generic {
                Some(generic) => generics::instance(self, (None, function), generic, &overload.signature, &types, span),
                None => Symbol::Function(function),
            };
            let made = Kind::Call { target, arguments }.of(result, span);
            return Typed::after(
                before,
                if overload.signature.is_async { waiting::awaited(self, made, function) } else { made },
            );
        };
        let in_library = lindwurm_vm::is_library_function(key);
        if !in_library
            && let Some(refused) = self.needs_the_game(&format!("`{function}`, which needs the running game"), span)
        {
            return refused;
        }
        if !pure {
            self.note_change(|| format!("calls `{function}`"), span);
        }
        if key == name!("to_set(list)") && !crate::structs::has_good_keys(self.cx, &result, span) {
            return self.broken(span);
        }
        if let (true, Some(Typed { ty: Type::Class(class), span, .. })) =
            (key == name!("nearby(class,vec3,float)"), arguments.first().map(|first| &first.value))
            && !crate::outline::is_a(self.cx.db, *class, lindwurm_base::native!("Entity"))
        {
            let message = format!("a `{class}` is no entity, so it has no place");
            return self.error(Code::TypeMismatch, *span, message, "give `Entity`, or a class that extends it");
        }
        let native = native_call(key, &arguments, &result);
        if overload.signature.is_async {
            let made = Kind::Call { target: Symbol::Native(native), arguments }.of(result, span);
            return Typed::after(before, waiting::awaited(self, made, function));
        } else if function == lindwurm_base::native!("alive") {
            super::assumptions::guarded(self, &arguments[0].value);
        } else if function == lindwurm_base::native!("tween") {
            super::assumptions::tweened(self, first_type, &arguments[1].value);
        }
        let kind = if let Some(folded) = folded_vector(function, &arguments, &result) {
            Kind::Literal(folded)
        } else if key == name!("len(list)") {
            Kind::Length(arguments.remove(0).value.into())
        } else if in_library && arguments.first().is_some_and(|first| first.inout) {
            let mut guarded =
                |argument: Argument| if argument.inout { argument.value } else { self.bounded(argument.value) };
            let mut values = arguments.into_iter().map(&mut guarded);
            match (values.next(), values.collect::<Vec<_>>()) {
                (Some(Typed { kind: Kind::Local(list), .. }), mut rest) if key == name!("push(list,T)") => {
                    Kind::Push { list, value: rest.remove(0).into() }
                }
                (place, mut arguments) => {
                    if place.as_ref().is_some_and(Typed::must_stay_finite) {
                        arguments = arguments.into_iter().map(finite).collect();
                    }
                    Kind::Modify { native, place: place.unwrap_or(Typed::broken(span)).into(), arguments }
                }
            }
        } else {
            Kind::Call { target: Symbol::Native(native), arguments }
        };
        Typed::after(before, kind.of(result, span))
    }

    /// The values of a struct's fields, from a call that gives them.
    pub(super) fn struct_fields(&mut self, shape: &Arc<StructType>, call: Call) -> Typed {
        let signature = choices::constructor(shape, Type::Struct(shape.clone()));
        if self.cx.notes.is_some() {
            let label = |name| editor::Symbol::within(Sort::Member, shape.name, name);
            self.note_call(call, editor::Symbol::of_struct(shape), (&[&signature], 0), label);
        }
        let Some(matched) = self.match_call(&[&signature], Supplied::written(call.arguments), call) else {
            return self.broken(call.span);
        };
        let Type::Struct(made) = &matched.result else { return self.broken(call.span) };
        let value = self.bounded(choices::assemble(made, matched.arguments, call.span));
        Typed::after(matched.before, value)
    }

    fn construct(&mut self, ty: &Type, call: Call) -> Typed {
        let shape = match ty {
            Type::Struct(shape) if shape.words().is_none() => shape,
            Type::Error => return self.abandon(call),
            _ => {
                self.error(
                    Code::BadCall,
                    call.name.span,
                    format!("`{ty}` is an enum"),
                    format!("name one of its words: `{}.word`", call.name.name),
                );
                return self.abandon(call);
            }
        };
        self.cx.mention(call.name.span, |_| Some(editor::Symbol::of_struct(shape)));
        self.struct_fields(shape, call)
    }

    /// `Team.values()` and `Team.parse(text)`.
    fn enum_function(&mut self, ty: Type, call: Call) -> Typed {
        let Type::Enum(shape) = &ty else { return choices::construct(self, &ty, call, Arguments::Written) };
        match (call.name.name.as_str(), call.arguments) {
            ("values", []) => Kind::Literal(Value::List(shape.words.iter().map(|&word| Value::Word(word)).collect()))
                .of(Type::list(ty), call.span),
            ("parse", [text]) => Typed::native(
                name!("#parse_word"),
                vec![self.expect(&text.value, &Type::String)],
                ty.optional(),
                call.span,
            ),
            _ => self.error(
                Code::BadCall,
                call.span,
                format!("`{ty}` has no such function"),
                "an enum has `values()` and `parse(text)`",
            ),
        }
    }
}

/// The class of a Repeater's copies.
fn repeated_class(db: &dyn crate::db::Db, repeater: Name) -> Option<Type> {
    let mut classes = crate::interface::traits(db, repeater).parts.iter().flatten().filter_map(|part| part.class);
    classes.rfind(|&class| crate::outline::is_a(db, class, lindwurm_base::native!("RepeaterItem"))).map(Type::Object)
}

fn native_call(key: Name, arguments: &[Argument], result: &Type) -> Arc<NativeCall> {
    Arc::new(NativeCall {
        key,
        parameters: arguments.iter().map(|argument| argument.value.ty.clone()).collect(),
        result: result.clone(),
    })
}

/// `vec3(0, 1, 0)` as a literal.
fn folded_vector(function: Name, arguments: &[Argument], result: &Type) -> Option<Value> {
    let Type::Vector(vector @ (Vector::Vec2 | Vector::Vec3 | Vector::Vec4 | Vector::Color)) = result else {
        return None;
    };
    let is_literal = |argument: &Argument| matches!(argument.value.kind, Kind::Literal(Value::Float(_)));
    (function.bare() == vector.word() && arguments.len() == vector.lanes().len() && arguments.iter().all(is_literal))
        .then_some(())?;
    let values = literal_values(&arguments.iter().map(|argument| argument.value.clone()).collect::<Vec<_>>())?;
    Some(Value::Vector([0, 1, 2, 3].map(|lane| values.get(lane).and_then(Value::as_float).unwrap_or(0.0) as f32)))
}

/// What other languages have, and this one does otherwise.
fn advice(name: &str) -> Option<&'static str> {
    Some(match name {
        "race" | "select" | "when_any" => "write `await first_of(a, b)`",
        "gather" | "when_all" => "write `await all_of(a, b)`",
        "next_frame" | "next_tick" => "`await wait(0)` goes on in the next tick",
        "change_scene" | "load_scene" => "write `load(scene)`, or `push_scene(scene)` to come back later",
        _ => return None,
    })
}

/// What other languages call things.
fn habit(name: &str) -> Option<&'static str> {
    Some(match name {
        "append" | "add" | "push_back" => "push",
        "size" | "length" => "len",
        "has" | "includes" | "contains_key" | "has_key" => "contains",
        "str" | "to_string" | "toString" => "string",
        "normalize" => "normalized",
        "magnitude" => "length",
        "strip" => "trim",
        "to_uppercase" => "upper",
        "to_lowercase" => "lower",
        "println" | "printf" => "print",
        "rand" => "random",
        "randint" => "random_int",
        "Vector2" | "Vec2" => "vec2",
        "Vector3" | "Vec3" => "vec3",
        "Color" | "rgb" => "color",
        "destroy" | "queue_free" => "despawn",
        _ => return None,
    })
}

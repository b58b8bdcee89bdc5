//! Enums, structs, constants, events and signatures.

use std::collections::VecDeque;
use std::sync::Arc;

use lindwurm_base::words::{fold, is_identifier, shortened, snake_case};
use lindwurm_base::{Anchor, Code, Name, Span};
use lindwurm_program::StructKind;
use lindwurm_program::{EnumType, Parameter, Signature, StructField, StructType, Type, Value};
use lindwurm_syntax::Node;
use lindwurm_syntax::script::ast::{self, Expr, ExprKind, ItemKind, Segment, TypeExpr};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::constant::evaluate;
use crate::context::Context;
use crate::db::{Db, query};
use crate::editor::{Sort, Wanted};
use crate::files::{Kind, Source};
use crate::former::{check_free, former_words};
use crate::index::Definition;
use crate::index::{definition, definitions};
use crate::interface::{FieldDeclaration, Members};
use crate::keyword::Keyword;
use crate::lower::Values;
use crate::structs::{default_of, read_declared_type, with_generics, within_limit};
use crate::types::resolve_type;

const LONGEST_CHAIN: usize = 64;
const MOST_REACHED: usize = 4096;

/// Runs a pass over an item for its result alone. Its diagnostics come when the item is compiled.
fn quietly<T>(db: &dyn Db, name: Name, pass: impl FnOnce(&mut Context, &Source) -> Option<T>) -> Option<T> {
    let found = definition(db, name)?;
    pass(&mut Context::new(db, Anchor::Item(found.id)), found.source(db)?)
}

query! {
    /// An enum's or struct's type; an event's fields, as a struct.
    pub(crate) fn type_of_item(db, name) -> Type {
        quietly(db, name, |cx, source| read_type(cx, name, source)).unwrap_or(Type::Error)
    }
}

query! {
    pub(crate) fn constant(db, name) -> (Type, Value) {
        quietly(db, name, |cx, source| read_constant(cx, name, source)).unwrap_or((Type::Error, Value::None))
    }
}

/// One of a function's signatures.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Overload {
    pub signature: Arc<Signature>,
    /// The key by which a native function is bound, and whether it is pure.
    pub native: Option<(Name, bool)>,
    pub generic: Option<Arc<Generic>>,
}

/// The source of a generic function, which is checked again for the types of each call.
#[derive(Debug, PartialEq)]
pub(crate) struct Generic {
    pub anchor: Anchor,
    pub item: ast::Item,
}

impl Generic {
    pub fn of(anchor: Anchor, item: &ast::Item) -> Option<Arc<Self>> {
        let is_generic = matches!(&item.kind, ItemKind::Function(function) if !function.generics.is_empty());
        is_generic.then(|| Arc::new(Self { anchor, item: item.clone() }))
    }
}

query! {
    pub(crate) fn overloads(db, name) -> Vec<Overload> {
        let all = definitions(db, name).iter().take(if name.is_native() { usize::MAX } else { 1 });
        all.filter_map(|found| {
            let Some(Source::Script(item)) = found.source(db) else { return None };
            let ItemKind::Function(function) = &item.kind else { return None };
            Some(read_overload(&mut Context::new(db, Anchor::Item(found.id)), name, item, function))
        })
        .collect()
    }
}

pub(crate) fn read_overload(cx: &mut Context, name: Name, item: &ast::Item, function: &ast::Function) -> Overload {
    let signature = read_signature(cx, function, &[]);
    let head = |parameter: &Parameter| match &parameter.ty {
        Type::List(item) if matches!(**item, Type::Variable(_)) => "list".to_owned(),
        Type::Map(_) => "map".to_owned(),
        Type::Each(_) => "each".to_owned(),
        Type::Struct(shape) if !shape.arguments.is_empty() => shape.name.as_str().trim_start_matches('#').to_owned(),
        Type::Class(_) => "class".to_owned(),
        other => other.to_string(),
    };
    let key = || Name::new(&format!("{name}({})", signature.parameters.iter().map(head).collect::<Vec<_>>().join(",")));
    let native = if let ast::Body::Native { pure } = function.body { Some((key(), pure)) } else { None };
    Overload { signature: Arc::new(signature), native, generic: Generic::of(cx.anchor, item) }
}

pub(crate) fn read_type(cx: &mut Context, name: Name, source: &Source) -> Option<Type> {
    match source {
        Source::Markup(tree) if tree.root().is("enum") => read_enum(cx, name, tree.root()),
        Source::Markup(tree) => read_event(cx, name, tree.root()),
        Source::Script(item) => {
            is_well_founded(cx, name, item.name.span).then(|| read_declared_type(cx, name, item, &[]))
        }
    }
}

pub(crate) fn read_constant(cx: &mut Context, name: Name, source: &Source) -> Option<(Type, Value)> {
    let Source::Script(item) = source else { return None };
    let ItemKind::Const { ty, value } = &item.kind else { return None };
    if !is_well_founded(cx, name, item.name.span) {
        return None;
    }
    let ty = ty.as_ref().map(|ty| resolve_type(cx, ty, &[]));
    evaluate(cx, value, ty.as_ref(), &[])
}

/// The words stand on its line, or in its block. A word that has a `was=` must stand in the block, if not only there.
fn read_enum(cx: &mut Context, name: Name, node: Node) -> Option<Type> {
    let keyword = Keyword::read_open(cx, node, &["name", "values"], &["was", "doc"])?;
    if let Some(given) = keyword.get("was") {
        cx.report(Code::NoEffect, given.span(), "an enum needs no former name: its values are kept by their words")
            .help("to rename a word, add a block, as in `enum Item rope elixir { elixir was=potion }`");
    }
    let listed = match keyword.get("values") {
        None if !keyword.others.is_empty() => {
            keyword.others.iter().map(|word| word.name()).filter(|word| cx.layer_at(word.span()) == 0).collect()
        }
        _ => keyword.need(cx, "values", "enum Team red blue")?.arguments.clone(),
    };
    let (mut words, mut seen) = (Vec::new(), FxHashSet::default());
    for value in listed {
        let word = cx.word(value);
        if !is_identifier(&format!("_{word}")) {
            cx.report(Code::BadName, value.span(), format!("`{word}` cannot be an enum's value"))
                .help("use letters, digits and `_`, and no commas");
            return None;
        } else if seen.insert(fold(word.as_str())) {
            Context::declared(cx.mention_within(value.span(), Sort::Word, name, word, None));
            words.push(word);
        } else {
            cx.report(Code::DuplicateName, value.span(), format!("`{name}` has the value `{word}` twice"));
        }
    }
    let mut shape = EnumType { name, words, former_words: Vec::new(), patched: 0 };
    let added: Vec<_> =
        keyword.others.iter().map(|word| word.name()).filter(|word| cx.layer_at(word.span()) > 0).collect();
    for written in added {
        let word = cx.word(written);
        if !is_identifier(&format!("_{word}")) {
            cx.report(Code::BadName, written.span(), format!("`{word}` cannot be an enum's value"))
                .help("use letters, digits and `_`");
        } else if seen.insert(fold(word.as_str())) {
            Context::declared(cx.mention_within(written.span(), Sort::Word, name, word, None));
            shape.words.push(word);
            shape.patched += 1;
        }
    }
    for &child in &keyword.others {
        read_renamed_word(cx, &mut shape, child, keyword.get("values").is_none());
    }
    Some(Type::Enum(shape.into()))
}

fn read_renamed_word(cx: &mut Context, shape: &mut EnumType, node: Node, is_declared_here: bool) {
    let (written, word) = (node.name(), Name::new(&snake_case(node.name().text())));
    if !shape.words.contains(&word) {
        let message = format!("`{}` has no word `{}`", shape.name, shortened(written.text()));
        let error = cx.report(Code::BadKeyword, written.span(), message);
        if !error.suggest(written.text(), shape.words.iter().map(|word| word.as_str()).chain(["doc"])) {
            error.help("list it with the others; the block only gives words their `was=`");
        }
        return;
    }
    if !is_declared_here {
        cx.mention_within(written.span(), Sort::Word, shape.name, word, None);
    }
    if let Some(extra) = node.arguments().next().or(node.children().find(|child| !child.is("was")).map(Node::name)) {
        cx.report(Code::BadKeyword, extra.span(), "an enum's word takes only `was=`")
            .help("give each word a line of its own");
    }
    for (former, span) in former_words(cx, node) {
        let other_formers = shape.former_words.iter().map(|&(former, _)| former);
        if check_free(cx, former, span, shape.words.iter().copied().chain(other_formers)) {
            shape.former_words.push((former, word));
        }
    }
}

fn read_event(cx: &mut Context, name: Name, node: Node) -> Option<Type> {
    let named: &[_] = if cx.in_schema { &["doc", "to"] } else { &["doc", "was"] };
    let (mut fields, errors) = (Vec::<StructField>::new(), cx.error_count());
    for child in Keyword::read_open(cx, node, &["name"], named)?.others {
        cx.want(child.name().text(), || Wanted::Keywords(vec!["field".to_owned()]));
        if !child.is("field") {
            cx.report(Code::Misplaced, child.name().span(), "an event holds only `field`s");
        } else if let Some(field) = FieldDeclaration::read(cx, child, &[], &["default", "doc"]) {
            if fields.iter().any(|known| known.name == field.name) {
                cx.report(Code::DuplicateName, field.span, format!("`{name}` has the field `{}` twice", field.name));
            }
            let default = field
                .keyword
                .get("default")
                .and_then(|given| Values::top_level(cx).read(given, &field.ty, field.name.as_str()));
            Context::declared(cx.mention_within(field.span, Sort::Member, name, field.name, Some(&field.ty)));
            fields.push(StructField { default, ..StructField::new(field.name, field.ty) });
        }
    }
    (cx.error_count() == errors).then(|| {
        within_limit(cx, node.name().span(), StructType::new(name, StructKind::Named, Vec::new(), fields).into())
    })
}

query! {
    /// The classes that the engine sends one of its events to; none for an event that any object may handle.
    pub(crate) fn receivers(db, event) -> Vec<Name> {
        quietly(db, event, |_, source| {
            let Source::Markup(tree) = source else { return None };
            let classes = crate::keyword::children_called(tree.root(), "to").flat_map(Node::arguments);
            Some(classes.map(|class| Name::native(class.text())).collect())
        })
        .unwrap_or_default()
    }
}

pub(crate) fn read_parameters(cx: &mut Context, written: &[ast::Parameter], scope: &[&Members]) -> Vec<Parameter> {
    let mut seen = FxHashSet::default();
    let read = |parameter: &ast::Parameter| {
        if !seen.insert(parameter.name.name) {
            cx.report(Code::DuplicateName, parameter.name.span, format!("`{}` is declared twice", parameter.name.name));
        }
        let ty = resolve_type(cx, &parameter.ty, scope);
        let default = parameter.default.as_ref().map(|value| {
            if parameter.inout {
                cx.report(Code::BadCall, value.span, "an `inout` parameter cannot have a default");
            }
            default_of(cx, value, &ty, scope).unwrap_or(Value::None)
        });
        Parameter { name: parameter.name.name, ty, inout: parameter.inout, default }
    };
    written.iter().map(read).collect()
}

pub(crate) fn read_signature(cx: &mut Context, function: &ast::Function, scope: &[&Members]) -> Signature {
    with_generics(cx, &function.generics, |cx, generics| {
        let result = function.result.as_ref().map_or(Type::Unit, |result| resolve_type(cx, result, scope));
        for lent in function.parameters.iter().filter(|parameter| parameter.inout && function.is_async) {
            cx.report(Code::CannotWait, lent.name.span, "an `async fn` cannot have an `inout` parameter")
                .help("other code runs while it waits; give the new value as its result, or keep it in a field");
        }
        Signature {
            parameters: read_parameters(cx, &function.parameters, scope),
            result,
            is_async: function.is_async,
            generics,
        }
    })
}

/// How a struct, enum or constant depends on another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Dependence {
    /// It is the type of a field. Such dependences may go round in a cycle.
    Type,
    Value,
}

query! {
    /// The structs and constants that a struct or constant is defined by.
    fn mentions(db, name) -> Vec<(Name, Dependence)> {
        let Some(found) = definition(db, name) else { return Vec::new() };
        let Some(Source::Script(item)) = found.source(db) else { return Vec::new() };
        let (mut types, mut values) = (Vec::new(), Vec::new());
        let fields: Vec<_> = match &item.kind {
            ItemKind::Const { ty, value } => {
                values.extend(ty.iter().flat_map(TypeExpr::names).map(|name| name.name));
                names_in(value, &mut values);
                Vec::new()
            }
            ItemKind::Struct { fields, .. } => fields.iter().collect(),
            ItemKind::Enum { cases, .. } => cases.iter().flat_map(|case| &case.fields).collect(),
            _ => Vec::new(),
        };
        for field in fields {
            types.extend(field.ty.names().into_iter().map(|name| (name.name, Dependence::Type)));
            if let Some(value) = &field.default {
                names_in(value, &mut values);
            }
        }
        let cx = Context::new(db, Anchor::Item(found.id));
        let all = types.into_iter().chain(values.into_iter().map(|name| (name, Dependence::Value)));
        let found = all.filter_map(|(name, how)| Some((cx.peek(name)?, how)));
        let is_definition = |(found, _): &(Definition, _)| matches!(found.kind, Kind::Struct | Kind::Enum | Kind::Const);
        found.filter(is_definition).map(|(found, how)| (found.name(), how)).collect()
    }
}

/// All that a struct, enum or constant is defined through.
fn reached_from(db: &dyn Db, start: Name) -> FxHashSet<Name> {
    let (mut seen, mut waiting) = (FxHashSet::default(), vec![start]);
    while let Some(name) = waiting.pop().filter(|_| seen.len() <= MOST_REACHED) {
        waiting.extend(mentions(db, name).iter().map(|&(next, _)| next).filter(|&next| seen.insert(next)));
    }
    seen
}

query! {
    /// The structs and enums that one holds and that hold it; itself too, if there are any.
    pub(crate) fn ring_of(db, name) -> FxHashSet<Name> {
        let mut reached = reached_from(db, name);
        let holds_itself = reached.contains(&name);
        reached.retain(|&other| holds_itself && reached_from(db, other).contains(&name));
        reached
    }
}

/// `if` and `match` are refused in constants unread, so they mention nothing.
fn names_in(expr: &Expr, names: &mut Vec<Name>) {
    let inner: Vec<&Expr> = match &expr.kind {
        ExprKind::Name(name) => return names.push(*name),
        ExprKind::Member { of, name, .. } if of.kind == ExprKind::Name(Name::new("project")) => {
            return names.push(name.name);
        }
        ExprKind::String(segments) => {
            segments.iter().filter_map(|s| if let Segment::Value(value, _) = s { Some(value) } else { None }).collect()
        }
        ExprKind::List(items) | ExprKind::Set(items) | ExprKind::Tuple(items) => items.iter().collect(),
        ExprKind::Lambda(lambda) => vec![&lambda.body],
        ExprKind::Within { parts, .. } => parts.iter().collect(),
        ExprKind::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
        ExprKind::Call { callee, arguments } => {
            arguments.iter().map(|argument| &argument.value).chain([&**callee]).collect()
        }
        ExprKind::Index { of: a, index: b } | ExprKind::Binary(_, a, b) => vec![a, b],
        ExprKind::Member { of, .. } | ExprKind::Unary(_, of) | ExprKind::Is(of, _) | ExprKind::As(of, _) => vec![of],
        _ => Vec::new(),
    };
    for inner in inner {
        names_in(inner, names);
    }
}

/// Whether a struct or constant can be worked out: no value that it needs leads back to it, and it does not lead on and on.
fn is_well_founded(cx: &mut Context, start: Name, span: Span) -> bool {
    let (mut came_from, mut waiting) = (FxHashMap::default(), VecDeque::from([((start, Dependence::Type), 0)]));
    while let Some((here @ (name, so_far), distance)) = waiting.pop_front() {
        if distance > LONGEST_CHAIN || came_from.len() > MOST_REACHED {
            let message = format!("`{start}` is defined through too many other constants and structs");
            cx.report(Code::TooLarge, span, message)
                .help(format!("the limits are {MOST_REACHED} in all, and {LONGEST_CHAIN} in a row"));
            return false;
        }
        for &(next, how) in mentions(cx.db, name) {
            let next = (next, if so_far == Dependence::Value { so_far } else { how });
            if next == (start, Dependence::Value) {
                let way = std::iter::successors(Some(here), |step| came_from.get(step).copied());
                let mut cycle: Vec<_> = way.map(|(name, _)| name).collect();
                cycle.reverse();
                report_cycle(cx, Code::DefinitionCycle, span, &cycle, "is defined by")
                    .help("break the cycle; a struct may hold itself, but no constant or default may need itself");
                return false;
            } else if next.0 != start {
                came_from.entry(next).or_insert_with(|| {
                    waiting.push_back((next, distance + 1));
                    here
                });
            }
        }
    }
    true
}

/// Reports a cycle of items, whole, and only at the one whose name comes first. `cycle` starts with this item.
pub(crate) fn report_cycle<'c>(
    cx: &'c mut Context,
    code: Code,
    span: Span,
    cycle: &[Name],
    verb: &str,
) -> &'c mut lindwurm_base::Diagnostic {
    let chain: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|name| format!("`{name}`")).collect();
    let message = format!("`{}` {verb} itself, in a cycle: {}", cycle[0], chain.join(" → "));
    let places: Vec<_> = cycle.iter().skip(1).filter_map(|&name| Some(definition(cx.db, name)?.place(cx.db))).collect();
    let error = cx.report_unless(cycle.iter().min() != cycle.first(), code, span, message);
    for (number, place) in places.into_iter().enumerate() {
        error.label(place, format!("{} {verb} {}", chain[number + 1], chain[number + 2]));
    }
    error.note(format!("{} {verb} {}", chain[0], chain[1]))
}

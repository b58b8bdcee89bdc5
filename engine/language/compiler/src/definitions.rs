//! Enums, structs, constants, events and signatures.

use std::collections::VecDeque;
use std::sync::Arc;

use lindwurm_base::words::{fold, is_identifier, shortened, snake_case};
use lindwurm_base::{Anchor, Code, Name, Span};
use lindwurm_program::migration::FormerNames;
use lindwurm_program::{EnumType, Parameter, Signature, StructField, StructType, Type, Value};
use lindwurm_syntax::Node;
use lindwurm_syntax::script::ast::{self, Expr, ExprKind, ItemKind, Segment, TypeExpr};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::constant::evaluate;
use crate::context::Context;
use crate::db::{Db, query};
use crate::editor::{Sort, Wanted};
use crate::files::{Kind, Source, is_native_file};
use crate::former::{check_free, former_words};
use crate::index::{definition, definitions, resolve};
use crate::interface::{FieldDeclaration, Members};
use crate::keyword::Keyword;
use crate::lower::Values;
use crate::types::resolve_type;

/// How many types a struct may be made of, counting those in its fields' structs. It bounds both a value's size in
/// registers and the cost of comparing two types.
const MOST_STRUCT_PARTS: usize = 1024;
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
}

query! {
    pub(crate) fn overloads(db, name) -> Vec<Overload> {
        let all = definitions(db, name).iter().take(if name.is_native() { usize::MAX } else { 1 });
        all.filter_map(|found| {
            let Some(Source::Script(item)) = found.source(db) else { return None };
            let ItemKind::Function(function) = &item.kind else { return None };
            Some(read_overload(&mut Context::new(db, Anchor::Item(found.id)), name, function))
        })
        .collect()
    }
}

pub(crate) fn read_overload(cx: &mut Context, name: Name, function: &ast::Function) -> Overload {
    let signature = read_signature(cx, function, &[]);
    let head = |parameter: &Parameter| match &parameter.ty {
        Type::List(item) if matches!(**item, Type::Variable(_)) => "list".to_owned(),
        Type::Map(_) => "map".to_owned(),
        Type::Each(_) => "each".to_owned(),
        Type::Class(_) => "class".to_owned(),
        other => other.to_string(),
    };
    let key = || Name::new(&format!("{name}({})", signature.parameters.iter().map(head).collect::<Vec<_>>().join(",")));
    let native = if let ast::Body::Native { pure } = function.body { Some((key(), pure)) } else { None };
    Overload { signature: Arc::new(signature), native }
}

pub(crate) fn read_type(cx: &mut Context, name: Name, source: &Source) -> Option<Type> {
    match source {
        Source::Markup(tree) if tree.root().is("enum") => read_enum(cx, name, tree.root()),
        Source::Markup(tree) => read_event(cx, name, tree.root()),
        Source::Script(item) => match &item.kind {
            ItemKind::Struct(fields) if is_well_founded(cx, name, item.name.span) => {
                Some(read_struct(cx, name, item.name.span, fields, &[]))
            }
            _ => None,
        },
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
        None if !keyword.others.is_empty() => keyword.others.iter().map(|word| word.name()).collect(),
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
    let mut shape = EnumType { name, words, former_words: Vec::new() };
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
    let named: &[_] = if cx.in_schema { &["doc", "to"] } else { &["doc"] };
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
            fields.push(StructField { name: field.name, ty: field.ty, default, was: FormerNames::default() });
        }
    }
    (cx.error_count() == errors).then(|| within_limit(cx, node.name().span(), StructType { name, fields }))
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

fn read_parameters(cx: &mut Context, written: &[ast::Parameter], scope: &[&Members]) -> Vec<Parameter> {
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
            evaluate(cx, value, Some(&ty), scope).map_or(Value::None, |(_, value)| value)
        });
        Parameter { name: parameter.name.name, ty, inout: parameter.inout, default }
    };
    written.iter().map(read).collect()
}

pub(crate) fn read_signature(cx: &mut Context, function: &ast::Function, scope: &[&Members]) -> Signature {
    let result = function.result.as_ref().map_or(Type::Unit, |result| resolve_type(cx, result, scope));
    Signature { parameters: read_parameters(cx, &function.parameters, scope), result }
}

pub(crate) fn read_struct(
    cx: &mut Context,
    name: Name,
    span: Span,
    fields: &[ast::Parameter],
    scope: &[&Members],
) -> Type {
    let mut in_use: Vec<Name> = fields.iter().map(|field| field.name.name).collect();
    let (written, mut fields) = (fields, Vec::new());
    for (written, Parameter { name: member, ty, default, .. }) in
        written.iter().zip(read_parameters(cx, written, scope))
    {
        Context::declared(cx.mention_within(written.name.span, Sort::Member, name, member, Some(&ty)));
        let first_former = in_use.len();
        for former in &written.was {
            if check_free(cx, former.name, former.span, in_use.iter().copied()) {
                in_use.push(former.name);
            }
        }
        fields.push(StructField { name: member, ty, default, was: in_use[first_former..].iter().copied().collect() });
    }
    within_limit(cx, span, StructType { name, fields })
}

fn within_limit(cx: &mut Context, span: Span, shape: StructType) -> Type {
    let (name, ty, mut parts) = (shape.name, Type::Struct(Arc::new(shape)), 0);
    if !ty.any(&mut |_| {
        parts += 1;
        parts > MOST_STRUCT_PARTS
    }) {
        return ty;
    }
    cx.report(
        Code::TooLarge,
        span,
        format!("`{name}` has more than {MOST_STRUCT_PARTS} fields, counting those of the structs in it"),
    );
    Type::Error
}

query! {
    /// The structs and constants that a struct or constant is defined by.
    fn mentions(db, name) -> Vec<Name> {
        let Some((found, Source::Script(item))) = definition(db, name).and_then(|found| Some((found, found.source(db)?))) else { return Vec::new() };
        let mut names = Vec::new();
        match &item.kind {
            ItemKind::Const { ty, value } => {
                if let Some(ty) = ty { names_in_type(ty, &mut names); }
                names_in(value, &mut names);
            }
            ItemKind::Struct(fields) => { for field in fields {
                names_in_type(&field.ty, &mut names);
                if let Some(value) = &field.default { names_in(value, &mut names); }
            } }
            _ => {}
        }
        let found = names.into_iter().filter_map(|name| resolve(db, name, is_native_file(found.id.file)));
        found.filter(|found| matches!(found.kind, Kind::Struct | Kind::Const)).map(|found| found.name()).collect()
    }
}

fn names_in_type(ty: &TypeExpr, names: &mut Vec<Name>) {
    names.push(ty.name.name);
    for argument in &ty.arguments {
        names_in_type(argument, names);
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
        ExprKind::List(items) => items.iter().collect(),
        ExprKind::Within { parts, .. } => parts.iter().collect(),
        ExprKind::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
        ExprKind::Call { callee, arguments } => {
            arguments.iter().map(|argument| &argument.value).chain([&**callee]).collect()
        }
        ExprKind::Index { of: a, index: b } | ExprKind::Binary(_, a, b) => vec![a, b],
        ExprKind::Member { of, .. }
        | ExprKind::Unary(_, of)
        | ExprKind::Is(of, _)
        | ExprKind::As(of, _)
        | ExprKind::Each(_, of) => vec![of],
        _ => Vec::new(),
    };
    for inner in inner {
        names_in(inner, names);
    }
}

/// Whether a struct or constant can be worked out: it does not lead back to itself, or on and on.
fn is_well_founded(cx: &mut Context, start: Name, span: Span) -> bool {
    let (mut came_from, mut waiting) = (FxHashMap::default(), VecDeque::from([(start, 0)]));
    while let Some((name, distance)) = waiting.pop_front() {
        if distance > LONGEST_CHAIN || came_from.len() > MOST_REACHED {
            let message = format!("`{start}` is defined through too many other constants and structs");
            cx.report(Code::TooLarge, span, message)
                .help(format!("the limits are {MOST_REACHED} in all, and {LONGEST_CHAIN} in a row"));
            return false;
        }
        for &next in mentions(cx.db, name) {
            if next == start {
                let mut cycle: Vec<_> =
                    std::iter::successors(Some(name), |name| came_from.get(name).copied()).collect();
                cycle.reverse();
                report_cycle(cx, Code::DefinitionCycle, span, &cycle, "is defined by").help(
                    "break the cycle; a struct cannot hold itself even in a list, so a tree holds indexes or objects",
                );
                return false;
            }
            came_from.entry(next).or_insert_with(|| {
                waiting.push_back((next, distance + 1));
                name
            });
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

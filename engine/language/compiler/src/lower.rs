//! From an item's syntax to its compiled form.

mod behaviour;
mod bindings;
mod cells;
mod class;
mod compounds;
mod imported;
mod object;
mod records;
mod references;
mod reuse;
mod scalars;
mod settings;
mod states;
mod test;
mod values;

use std::sync::Arc;

use lindwurm_base::{Code, ItemId, Name};
use lindwurm_program::migration::FormerNames;
use lindwurm_program::{Callee, Class, Item, ItemKind, Type, keys};
use lindwurm_syntax::script::ast;
use lindwurm_syntax::{Node, Reading};

pub(crate) use self::bindings::Target;
pub(crate) use self::records::Records;
pub(crate) use self::reuse::LoweredParts;
pub(crate) use self::scalars::{hex_color, read_bool, read_float};
pub(crate) use self::values::Values;
use crate::check::Checker;
use crate::context::Context;
use crate::definitions::{read_constant, read_overload, read_type, receivers};
use crate::files::{Kind, Source};
use crate::index::{Definition, definition, definitions};
use crate::keyword::{self, children_called};
use crate::replace::{advice, whereabouts};

/// The state of lowering one item.
struct Lowering<'c, 'db> {
    cx: &'c mut Context<'db>,
    item: Name,
    /// The static classes of the object being lowered and of those that enclose it, outermost first.
    scope: Vec<Name>,
    classes: Vec<Arc<Class>>,
    objects: (u64, u32),
    sets: indexmap::IndexSet<Name, rustc_hash::FxBuildHasher>,
    has_reused: bool,
}

/// `None` for an item that is broken beyond use, or that repeats a name.
pub(crate) fn lower(cx: &mut Context, id: ItemId, source: &Source) -> Option<Item> {
    let found = *definitions(cx.db, id.name).iter().find(|found| found.id == id)?;
    if let (Kind::Patch, Source::Markup(tree)) = (found.kind, source) {
        crate::patch::check(cx, found, tree.root());
        return None;
    } else if let (Kind::Records, Source::Markup(tree)) = (found.kind, source) {
        imported::check_records(cx, tree.root());
        return None;
    } else if found.kind == Kind::Broken || !is_first_of_its_name(cx, found, source) {
        return None;
    }
    if let Some(mention) = cx.mention_item(source.name_span(), id.name) {
        // An unnamed object has only its class to show.
        mention.declares = true;
        mention.is_implied = keys::is_tagged(id.name);
    }
    let mut lowering = Lowering::new(cx, id.name);
    let (kind, doc) = match source {
        Source::Markup(tree) => (lowering.markup(found.kind, source, tree.root()), doc_of(lowering.cx, tree.root())),
        Source::Script(item) => (lowering.script(source, item), item.doc.clone()),
    };
    let was = match source {
        Source::Markup(tree) if found.kind == Kind::Event => {
            Some(crate::former::former_names(lowering.cx, tree.root()))
        }
        Source::Script(item) if found.kind == Kind::Function => Some(crate::former::of_function(item)),
        _ => None,
    };
    let was = was.map(|was| with_plain_name(lowering.cx, id.name, &was)).unwrap_or_default();
    lowering.cx.report_overridden();
    let Lowering { cx, classes, objects, sets, .. } = lowering;
    Some(Item {
        name: id.name,
        anchor: cx.anchor,
        span: source.name_span(),
        doc,
        kind: kind?,
        was,
        classes,
        inner: std::mem::take(&mut cx.code.functions),
        uses: cx.take_uses(),
        files: std::mem::take(&mut cx.files),
        sets: sets.into_iter().collect(),
        objects,
        broken: cx.tainted || cx.error_count() > 0,
    })
}

fn is_first_of_its_name(cx: &mut Context, found: Definition, source: &Source) -> bool {
    let title = keys::title(found.name());
    let Some(first) = definition(cx.db, found.name()).filter(|first| first.id != found.id) else {
        if !cx.in_schema && found.kind != Kind::Test {
            warn_if_hiding(cx, found, source);
        }
        return true;
    };
    if !cx.in_schema || found.kind != Kind::Function {
        let (place, follows) = (first.place(cx.db), first.kind == Kind::Broken);
        let [(_, path), (_, own_path)] =
            [first, found].map(|it| whereabouts(it.id.file, it.file.origin(cx.db).as_ref()));
        cx.report_unless(
            follows,
            Code::DuplicateName,
            source.name_span(),
            format!("the name `{title}` is declared twice"),
        )
        .label(place, format!("`{title}` is {} here", first.kind.noun()))
        .help(match first.kind {
            _ if first.layer < found.layer && path == own_path => {
                format!("both are in a file called `{path}`; {}", advice(path))
            }
            Kind::Class | Kind::Object if first.layer < found.layer => {
                format!("to change it, write `patch {title} {{ … }}`; else rename this one")
            }
            _ => "all of a project's files share one namespace; rename one of the two".to_owned(),
        });
    }
    false
}

fn warn_if_hiding(cx: &mut Context, found: Definition, source: &Source) {
    let Some(hidden) = definition(cx.db, Name::native(keys::unqualified(found.name()))) else { return };
    // A call looks only at what can be called, and a pass of the pipeline is there to be replaced.
    let is_callable = |kind| matches!(kind, Kind::Function | Kind::Struct);
    let replaces = hidden.kind == Kind::Object && hidden.id.file.as_str().ends_with("/pipeline.kdl");
    // These are still found: after `await`, or after a dot on a set, queue or task.
    let is_out_of_the_way = |overload: &crate::definitions::Overload| {
        let first = overload.signature.parameters.first().map(|first| &first.ty);
        overload.signature.is_async || matches!(first, Some(Type::Struct(shape)) if !shape.arguments.is_empty())
    };
    let is_still_found = hidden.kind == Kind::Function
        && crate::definitions::overloads(cx.db, hidden.name()).iter().all(is_out_of_the_way);
    if is_callable(hidden.kind) == is_callable(found.kind) && !replaces && !is_still_found {
        let name = keys::unqualified(found.name());
        cx.report(Code::HiddenName, source.name_span(), format!("`{name}` hides {} of the engine", hidden.kind.noun()))
            .help(format!("rename it, or reach the engine's as `builtin.{name}`"));
    }
}

/// Saves from before something was moved into a library, or before its mod had a manifest, know it without its namespace.
fn with_plain_name(cx: &Context, item: Name, was: &FormerNames) -> FormerNames {
    let Some((namespace, plain)) = item.as_str().split_once("::") else { return was.clone() };
    let (namespace, is_free) = (Name::new(namespace), |name: &Name| definition(cx.db, *name).is_none());
    let within = |former: Name| {
        if former.as_str().contains("::") { former } else { keys::qualified(namespace, former.as_str()) }
    };
    was.iter().map(within).chain(std::iter::once(Name::new(plain)).chain(was.iter()).filter(is_free)).collect()
}

fn doc_of(cx: &mut Context, node: Node) -> String {
    let written = children_called(node, "doc").flat_map(Node::arguments).next();
    written.inspect(|doc| cx.read_as(*doc, Reading::Text)).map_or(String::new(), |doc| doc.text().to_owned())
}

impl<'c, 'db> Lowering<'c, 'db> {
    fn new(cx: &'c mut Context<'db>, item: Name) -> Self {
        Self {
            cx,
            item,
            scope: Vec::new(),
            classes: Vec::new(),
            objects: (0, 0),
            sets: Default::default(),
            has_reused: false,
        }
    }

    fn markup(&mut self, kind: Kind, source: &Source, root: Node) -> Option<ItemKind> {
        if let Some(name) = keyword::name_of(root).filter(|_| !root.is_object()) {
            self.cx.check_name(name);
        }
        match kind {
            Kind::Class => self.named_class(root).map(|()| ItemKind::Class),
            Kind::Object => self.top_level_object(root).map(ItemKind::Object),
            Kind::Test => self.test(root).map(ItemKind::Test),
            _ => match read_type(self.cx, self.item, source)? {
                Type::Enum(shape) => Some(ItemKind::Enum(shape)),
                Type::Struct(shape) => Some(ItemKind::Event(shape, receivers(self.cx.db, self.item).clone())),
                _ => None,
            },
        }
    }

    fn script(&mut self, source: &Source, item: &ast::Item) -> Option<ItemKind> {
        match &item.kind {
            ast::ItemKind::Const { .. } => {
                read_constant(self.cx, self.item, source).map(|(ty, value)| ItemKind::Const(ty, value))
            }
            ast::ItemKind::Function(_) if self.cx.in_schema => {
                let all = definitions(self.cx.db, self.item).iter().filter_map(|found| found.source(self.cx.db));
                let all: Vec<_> = all
                    .filter_map(|source| if let Source::Script(item) = source { Some(item) } else { None })
                    .collect();
                all.into_iter().map(|item| self.function(item)).collect::<Option<_>>().map(ItemKind::Function)
            }
            ast::ItemKind::Function(_) => Some(ItemKind::Function(vec![self.function(item)?])),
            _ => match read_type(self.cx, self.item, source)? {
                Type::Struct(shape) => Some(ItemKind::Struct(shape)),
                Type::Enum(shape) => Some(ItemKind::Enum(shape)),
                _ => None,
            },
        }
    }

    fn function(&mut self, item: &ast::Item) -> Option<(Arc<lindwurm_program::Signature>, Callee, String)> {
        let ast::ItemKind::Function(function) = &item.kind else { return None };
        if let Some(span) = function.overrides {
            self.cx.report(Code::BadOverride, span, "only a method of a class can `override`");
        }
        let overload = read_overload(self.cx, self.item, item, function);
        let key = overload.native.map_or(self.item, |(key, _)| key);
        let callee = self.callee((self.item, self.item), key, &overload.signature, item)?;
        Some((overload.signature, callee, item.doc.clone()))
    }

    /// A function's or method's code, or the key by which the engine supplies it.
    fn callee(
        &mut self,
        (name, role): (Name, Name),
        key: Name,
        signature: &lindwurm_program::Signature,
        item: &ast::Item,
    ) -> Option<Callee> {
        let ast::ItemKind::Function(function) = &item.kind else { return None };
        match &function.body {
            &ast::Body::Native { pure } if self.cx.in_schema => Some(Callee::Native { key, pure }),
            ast::Body::Native { .. } => {
                self.cx
                    .report(Code::Misplaced, item.name.span, "only the engine has `native` functions")
                    .help("give it a body");
                None
            }
            ast::Body::Script(body) => {
                let checker = Checker::new(self.cx, &self.scope);
                Some(Callee::Script(checker.function(
                    name,
                    role,
                    signature,
                    &signature.generics,
                    (item, function, body),
                )))
            }
        }
    }
}

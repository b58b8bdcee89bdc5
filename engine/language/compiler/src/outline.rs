//! Which classes there are and what each extends: found without looking into any class, so that cycles are known
//! before a query could recurse into them.
//!
//! Besides named classes there are nested ones. An object that declares fields or code has an unnamed subclass of its
//! own. One that only adds parts has a *view*: a class for the checker alone, through which its parts are reached.

use std::borrow::Cow;
use std::sync::Arc;

use lindwurm_base::words::{camel_case, plain_name, snake_case};
use lindwurm_base::{Anchor, MAX_NESTING, Name, native};
use lindwurm_program::{Type, keys};
use lindwurm_syntax::Scalar;
use lindwurm_syntax::{Node, Tree};
use rustc_hash::FxHashMap;

use crate::db::{Db, NameKey, query};
use crate::files::{Kind, Source};
use crate::index::{Definition, definition};
use crate::interface::{Member, PartSignature, member};
use crate::keyword::{self, IN_CLASS};
use crate::reuse::LARGE_NODE;
use crate::viewpoint::Viewpoint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nature {
    Named,
    Unnamed,
    View,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Declaration {
    pub anchor: Anchor,
    tree: Arc<Tree>,
    node: u32,
    pub nature: Nature,
    /// The class whose part it is.
    pub outer: Option<Name>,
    /// What [`objects_in`] gives, if the node is large.
    objects: Option<Arc<[Inner]>>,
}

impl Declaration {
    pub fn node(&self) -> Node<'_> {
        self.tree.node(self.node)
    }
}

/// The class that an object has of its own, if any.
pub(crate) fn nature_of(object: Node) -> Option<Nature> {
    let mut nature = None;
    for child in object.children() {
        if child.is_object() {
            nature = Some(Nature::View);
        } else if keyword::which(child, &IN_CLASS).is_some() {
            return Some(Nature::Unnamed);
        }
    }
    nature
}

/// The index of an object's node, with the key of its nested class if it has one.
pub(crate) type Inner = (u32, Option<(Name, Nature)>);

/// The objects directly inside `node`, which declares the class `outer`.
pub(crate) fn objects_in<'db>(db: &'db dyn Db, node: Node, outer: Name) -> Cow<'db, [Inner]> {
    let declared = (node.size() > LARGE_NODE).then(|| declaration(db, outer)).flatten();
    let known =
        declared.filter(|declared| declared.node == node.index()).and_then(|declared| declared.objects.as_deref());
    let mut objects = known.map_or_else(|| find_objects(node, outer).collect(), Cow::Borrowed);
    if let Some(device) = own_device(db, node, outer) {
        objects.to_mut().retain(|&(object, _)| object != device.index());
    }
    objects
}

/// A level's light or camera is a part of its node, unless the class that its author gave it is one already.
pub(crate) fn own_device<'t>(db: &dyn Db, node: Node<'t>, class: Name) -> Option<Node<'t>> {
    node.object_class().filter(|written| node.is_object() && written.is_typed())?;
    let is_it = |part: &Node| {
        let kind = match part.object_class().map(|written| written.text()) {
            Some("builtin.PointLight" | "builtin.SpotLight" | "builtin.DirectionalLight") => native!("Light"),
            Some("builtin.Camera") => native!("Camera"),
            _ => return false,
        };
        part.object_name().is_none() && lineage(db, class).classes.contains(&kind)
    };
    node.children().filter(|child| child.is_object()).find(is_it)
}

fn find_objects(node: Node<'_>, outer: Name) -> impl Iterator<Item = Inner> {
    let mut numbers = FxHashMap::<&str, u32>::default();
    node.children().filter(|child| child.is_object()).map(move |object| {
        let nested = nature_of(object).map(|nature| {
            let name = object.object_name();
            let stem = name.or(object.object_class()).map_or("", |stem| stem.text());
            let number = numbers.entry(stem).or_default();
            *number += 1;
            (keys::nested_object(outer, stem, (name.is_none() || *number > 1).then_some(*number)), nature)
        });
        (object.index(), nested)
    })
}

/// Every class that an item declares.
pub(crate) fn outline(db: &dyn Db, item: Name) -> &FxHashMap<Name, Declaration> {
    outline_of(db, NameKey::new(db, item))
}

#[salsa::tracked(lru = 16_777_216)]
fn outline_of<'db>(db: &'db dyn Db, key: NameKey<'db>) -> FxHashMap<Name, Declaration> {
    let item = key.name(db);
    let mut all = FxHashMap::default();
    let Some(found) = definition(db, item).filter(|found| found.name() == item) else { return all };
    let Some(Source::Markup(tree)) = found.source(db) else { return all };
    let own = match found.kind {
        Kind::Class => Some((item, Nature::Named)),
        Kind::Object => nature_of(tree.root()).map(|nature| (keys::nested(item, ""), nature)),
        _ => None,
    };
    let mut waiting: Vec<_> = own.map(|own| (tree.root(), own, None)).into_iter().collect();
    while let Some((node, (key, nature), outer)) = waiting.pop() {
        let objects = (node.size() > LARGE_NODE).then(|| find_objects(node, key).collect::<Arc<[_]>>());
        let with_outer = |(object, nested): Inner| Some((tree.node(object), nested?, Some(key)));
        match &objects {
            Some(objects) => {
                all.reserve(objects.len());
                waiting.extend(objects.iter().copied().filter_map(with_outer));
            }
            None => waiting.extend(find_objects(node, key).filter_map(with_outer)),
        }
        all.insert(
            key,
            Declaration {
                anchor: Anchor::Item(found.id),
                tree: tree.clone(),
                node: node.index(),
                nature,
                outer,
                objects,
            },
        );
    }
    all
}

pub(crate) fn keep_at_most(db: &mut dyn Db, memos: usize) {
    outline_of::set_lru_capacity(db, memos);
}

pub(crate) fn declaration(db: &dyn Db, class: Name) -> Option<&Declaration> {
    outline(db, keys::item_of(class)).get(&class)
}

fn class_called(db: &dyn Db, written: Scalar, anchor: Anchor) -> Option<Name> {
    let found = Viewpoint::at(db, anchor, written.span()).find(db, Name::new(written.text()));
    found.filter(|found| found.kind == Kind::Class).map(Definition::name)
}

/// The class that a level's author means. One of the engine's counts only if it can stand in a level, since its name may
/// have been chosen by chance.
pub(crate) fn typed_class(db: &dyn Db, written: Scalar, anchor: Anchor) -> Option<Name> {
    let viewpoint = Viewpoint::at(db, anchor, written.span());
    let can_stand = |class| {
        lineage(db, class).classes.contains(&native!("Entity")) && !crate::interface::traits(db, class).is_abstract
    };
    let find = |name: &str| {
        viewpoint.find(db, Name::new(name)).filter(|found| found.kind == Kind::Class).map(Definition::name)
    };
    let spellings = [written.text(), &camel_case(&plain_name(written.text()))];
    let named = spellings.into_iter().filter_map(find).find(|&class| !class.is_native() || can_stand(class));
    // A level need not be exported again when a class is renamed.
    named.or_else(|| spellings.into_iter().find_map(|former| *crate::index::class_once_called(db, Name::new(former))))
}

/// What an object's first line says, in the light of what its holder inherits.
pub(crate) struct Head {
    pub name: Option<Name>,
    /// The class as written, if there is one of that name.
    pub written: Option<Name>,
    /// The inherited part of the same name, which this object adds to.
    pub refines: Option<PartSignature>,
}

impl Head {
    /// `inherited` is the base of the class that holds the object, and `removed` what that class drops from it.
    pub fn of(db: &dyn Db, anchor: Anchor, object: Node, inherited: Option<Name>, removed: &[Name]) -> Self {
        Self::of_class(db, Self::class_of(db, anchor, object), object, with_parts(db, inherited), removed)
    }

    pub fn class_of(db: &dyn Db, anchor: Anchor, object: Node) -> Option<Name> {
        let class = object.object_class()?;
        if class.is_typed() {
            return typed_class(db, class, anchor).or(Some(native!("Entity")));
        }
        class_called(db, class, anchor)
    }

    /// As [`Self::of`], given what [`Self::class_of`] and [`with_parts`] say.
    pub fn of_class(db: &dyn Db, written: Option<Name>, object: Node, base: Option<Name>, removed: &[Name]) -> Self {
        let component = || written.filter(|&class| lineage(db, class).classes.contains(&native!("Component")));
        let name = object
            .object_name()
            .map(|name| Name::new(name.text()))
            .or_else(|| Some(Name::new(&snake_case(keys::unqualified(component()?)))));
        let refines = base.zip(name.filter(|name| !removed.contains(name))).and_then(|(base, name)| {
            match &member(db, base, name).own {
                Some(Member::Part(part)) => Some(*part),
                _ => None,
            }
        });
        Self { name, written, refines }
    }

    /// The class that the object is, or that its nested class extends.
    pub fn base(&self) -> Option<Name> {
        self.refines.map_or(self.written, |part| part.class)
    }
}

/// A base without parts need not be asked about each name.
pub(crate) fn with_parts(db: &dyn Db, base: Option<Name>) -> Option<Name> {
    base.filter(|&base| !crate::interface::traits(db, base).parts.is_empty())
}

pub(crate) fn removed_by(node: Node) -> Vec<Name> {
    keyword::children_called(node, "remove").filter_map(keyword::name_of).map(|name| Name::new(name.text())).collect()
}

query! {
    /// The base as written, if it exists; it may lead into a cycle.
    pub(crate) fn base_of(db, class) -> Option<Name> {
        let declared = declaration(db, class)?;
        let node = declared.node();
        if declared.nature == Nature::Named && crate::imports::scene_file(node).is_some() {
            return definition(db, crate::imports::class_in_file(class)).map(Definition::name);
        } else if declared.nature == Nature::Named {
            let written = keyword::children_called(node, "extends").next()?.arguments().next()?;
            return class_called(db, written, declared.anchor);
        }
        let inherited = declared.outer.and_then(|outer| lineage(db, outer).base());
        let removed = declared.outer.map_or(&[][..], |outer| removals(db, outer));
        Head::of(db, declared.anchor, node, inherited, removed).base()
    }
}

query! {
    fn removals(db, class) -> Vec<Name> {
        declaration(db, class).map_or(Vec::new(), |declared| removed_by(declared.node()))
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Lineage {
    /// The class and then its bases. With a cycle or too many bases, it is only the class.
    pub classes: Vec<Name>,
    pub flaw: Option<Flaw>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Flaw {
    /// It does not reach `Object`, for a reason that is reported elsewhere.
    Rootless,
    Cycle(Vec<Name>),
    TooDeep,
}

impl Lineage {
    pub fn base(&self) -> Option<Name> {
        self.classes.get(1).copied()
    }
}

query! {
    pub(crate) fn lineage(db, class) -> Lineage {
        let alone = |flaw| Lineage { classes: vec![class], flaw: Some(flaw) };
        let mut classes = vec![class];
        while let Some(base) = classes.last().and_then(|&last| *base_of(db, last)) {
            if base == class {
                return alone(Flaw::Cycle(classes));
            } else if classes.contains(&base) {
                return alone(Flaw::Rootless);
            } else if classes.len() > MAX_NESTING {
                return alone(Flaw::TooDeep);
            }
            classes.push(base);
        }
        let flaw = (classes.last() != Some(&native!("Object"))).then_some(Flaw::Rootless);
        Lineage { classes, flaw }
    }
}

/// Whether the class's objects are parts of something, and so end with their scene.
pub(crate) fn is_in_scene(db: &dyn Db, class: Name) -> bool {
    let classes = &lineage(db, class).classes;
    [native!("Entity"), native!("Component"), native!("View")].iter().any(|base| classes.contains(base))
}

/// Whether a field of `owner` would be left with nothing to hold when a scene ends.
pub(crate) fn outlives_its_object(db: &dyn Db, owner: Name, ty: &Type) -> bool {
    matches!(ty, Type::Object(class) if is_in_scene(db, *class))
        && lineage(db, owner).classes.contains(&native!("Game"))
}

/// An object whose entities are not always there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keeper {
    Chunk,
    Templates,
}

impl Keeper {
    /// What `holder` is to its part of this class, if the part is an entity.
    pub fn of(db: &dyn Db, holder: Name, part: Option<Name>) -> Option<Self> {
        let is = |class: Name, base: Name| lineage(db, class).classes.contains(&base);
        let keepers = [(native!("Chunk"), Self::Chunk), (native!("TemplateHolder"), Self::Templates)];
        let (_, keeper) = keepers.into_iter().find(|&(class, _)| is(holder, class))?;
        is(part?, native!("Entity")).then_some(keeper)
    }

    /// The message and the help for naming such a part.
    pub fn complaint(self, db: &dyn Db, name: Name, class: Option<Name>) -> (String, String) {
        let class = class.map_or(name, |class| named_class(db, class));
        match self {
            Self::Chunk => (
                format!("`{name}` is in a chunk, which may be unloaded"),
                format!("move it out of the chunk, or look for it with `first({class})`, which gives `none` meanwhile"),
            ),
            Self::Templates => (
                format!("`{name}` is a template, not an object"),
                "its holder's `copies()` gives what has been made from it".to_owned(),
            ),
        }
    }
}

/// A broken class is taken to be whatever it is asked to be.
pub(crate) fn is_a(db: &dyn Db, class: Name, base: Name) -> bool {
    class == base || {
        let lineage = lineage(db, class);
        lineage.flaw.is_some() || lineage.classes.contains(&base)
    }
}

query! {
    fn nature(db, class) -> Option<Nature> {
        declaration(db, class).map(|declared| declared.nature)
    }
}

/// The class that an object of this static class has in the running game.
pub(crate) fn real_class(db: &dyn Db, class: Name) -> Name {
    if !keys::is_nested(class) {
        return class;
    }
    lineage(db, class).classes.iter().copied().find(|&key| *nature(db, key) != Some(Nature::View)).unwrap_or(class)
}

pub(crate) fn named_class(db: &dyn Db, class: Name) -> Name {
    lineage(db, class).classes.iter().copied().find(|&key| !keys::is_nested(key)).unwrap_or(class)
}

query! {
    /// The static class of a top-level object.
    pub(crate) fn class_of_object(db, item) -> Option<Name> {
        let found = definition(db, item)?;
        let Some(Source::Markup(tree)) = found.source(db) else { return None };
        match nature_of(tree.root()) {
            Some(_) => Some(keys::nested(found.name(), "")),
            None => class_called(db, tree.root().object_class()?, Anchor::Item(found.id)),
        }
    }
}

//! What a class shows to other code: its members, without values, bodies or spans.

mod build;
mod field;

use std::sync::Arc;

use indexmap::IndexMap;
use lindwurm_base::words::{same_word, snake_case};
use lindwurm_base::{Name, Place};
use lindwurm_program::{Signature, Type, Value, keys};
use lindwurm_syntax::script;
use rustc_hash::FxBuildHasher;

pub(crate) use self::build::build_again;
pub(crate) use self::field::FieldDeclaration;
use crate::context::Context;
use crate::db::{Db, NameKey, PairKey, query};
use crate::keyword;
use crate::outline::declaration;

/// By key, so a native member and the content member that hides it are both there.
pub(crate) type Members = IndexMap<Name, Member, FxBuildHasher>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Interface {
    pub members: Members,
    pub methods: IndexMap<Name, MethodSignature, FxBuildHasher>,
    pub states: Vec<Name>,
    /// Each former name of a state, with its present one.
    pub former_states: Vec<(Name, Name)>,
    /// The states that have `steps`.
    pub stepped: Vec<Name>,
    pub named_handlers: Vec<Name>,
    pub traits: Traits,
    /// There is nothing to report of the names of its own parts.
    pub has_sound_parts: bool,
}

/// What it takes to make an object of a class.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Traits {
    pub is_abstract: bool,
    /// An error hides some of its members, so that one is unknown is no news.
    pub is_open: bool,
    /// The required fields that it gives no value, each with the class that declares it.
    pub unset: Vec<(Name, Name)>,
    /// The classes that its parts may have.
    pub holds: Vec<Name>,
    pub requires: Vec<Name>,
    /// By slot; `None` where one was removed.
    pub parts: Vec<Option<PartSignature>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Member {
    Field(Arc<FieldSignature>),
    Part(PartSignature),
    /// A part of a part of an imported scene, by the names that lead to it.
    Inner(Arc<[Name]>),
    Const(Type, Value),
    Struct(Type),
    /// A legacy field that is accepted and does nothing.
    Inert,
    Broken,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldSignature {
    pub key: Name,
    /// The class that declares it.
    pub owner: Name,
    pub ty: Type,
    pub access: Access,
    pub computed: bool,
    pub range: (Option<f64>, Option<f64>),
}

impl FieldSignature {
    /// Whether its type has no zero.
    pub fn needs_a_value(&self) -> bool {
        self.access != Access::ReadOnly && self.ty.zero().is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Free,
    /// Only the engine sets it.
    ReadOnly,
    /// Markup sets it, and scripts cannot.
    Authored,
    /// This class binds it.
    Bound(Name),
    /// This class binds a member or lane of it, so markup may still give the others.
    PartlyBound(Name),
    /// Assigning it is a `goto`.
    State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PartSignature {
    pub name: Option<Name>,
    pub index: u32,
    /// `None` if it is broken.
    pub class: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MethodSignature {
    pub key: Name,
    pub owner: Name,
    /// Which of its owner's patches declares it, if not 0.
    pub layer: usize,
    /// `None` if it is broken.
    pub signature: Option<Arc<Signature>>,
    pub generic: Option<Arc<crate::definitions::Generic>>,
}

/// The key of a method once a patch has overridden it. Only `super` reaches it there.
pub(crate) fn overridden_key(method: Name, layer: usize) -> Name {
    keys::tagged(method.bare(), layer)
}

/// All that one name may mean in a class.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Found {
    pub own: Option<Member>,
    pub native: Option<Member>,
    pub own_method: Option<MethodSignature>,
    pub native_method: Option<MethodSignature>,
    pub is_open: bool,
}

impl Found {
    pub fn value(&self) -> Option<&Member> {
        self.own.as_ref().or(self.native.as_ref())
    }

    pub fn method(&self) -> Option<&MethodSignature> {
        self.own_method.as_ref().or(self.native_method.as_ref())
    }
}

pub(crate) fn interface(db: &dyn Db, class: Name) -> &Arc<Interface> {
    interface_of(db, NameKey::new(db, class))
}

#[salsa::tracked(lru = 16_777_216)]
fn interface_of<'db>(db: &'db dyn Db, key: NameKey<'db>) -> Arc<Interface> {
    let class = key.name(db);
    match declaration(db, class) {
        Some(declared) => build::build(&mut Context::new(db, declared.anchor), class, declared).interface,
        None => Interface { traits: Traits { is_open: true, ..Traits::default() }, ..Interface::default() }.into(),
    }
}

query! {
    pub(crate) fn traits(db, class) -> Traits {
        interface(db, class).traits.clone()
    }
}

pub(crate) fn keep_at_most(db: &mut dyn Db, memos: usize) {
    interface_of::set_lru_capacity(db, memos);
}

/// One member, so that what uses it is untouched by changes to the others.
pub(crate) fn member(db: &dyn Db, class: Name, name: Name) -> &Found {
    #[salsa::tracked]
    fn member<'db>(db: &'db dyn Db, key: PairKey<'db>) -> Found {
        let (interface, name) = (interface(db, key.first(db)), key.second(db));
        let native = Name::native(name.as_str());
        Found {
            own: interface.members.get(&name).cloned(),
            native: interface.members.get(&native).cloned(),
            own_method: interface.methods.get(&name).cloned(),
            native_method: interface.methods.get(&native).cloned(),
            is_open: interface.traits.is_open,
        }
    }
    member(db, PairKey::new(db, class, name))
}

impl Interface {
    /// The member that markup means by `written`, whatever its letter case, `-` or `_`.
    pub fn loosely(&self, written: &str) -> Option<Name> {
        let exact = [Name::new(written), Name::new(&snake_case(written))]
            .into_iter()
            .find(|key| self.members.contains_key(key));
        let alike = |native: bool| {
            self.members.keys().copied().find(|key| key.is_native() == native && same_word(key.bare(), written))
        };
        exact.or_else(|| alike(false)).or_else(|| alike(true))
    }
}

impl<'db> Context<'db> {
    /// The member that a name in markup means.
    pub fn markup_member(&mut self, class: Name, written: &str) -> Option<&'db Member> {
        if let Some(found) = self.member(class, Name::new(written)).value() {
            return Some(found);
        }
        let canonical = self.member(class, Name::new(&snake_case(written))).value();
        canonical.or_else(|| self.member(class, interface(self.db, class).loosely(written)?).own.as_ref())
    }
}

impl Context<'_> {
    /// The parts on the way to a [`Member::Inner`]. `None` if one is broken or removed.
    pub fn parts_along(&mut self, mut class: Name, path: &[Name]) -> Option<Vec<PartSignature>> {
        let step = |&name: &Name| {
            let Some(Member::Part(part)) = self.member(class, name).own else { return None };
            class = part.class?;
            Some(part)
        };
        let parts: Option<_> = path.iter().map(step).collect();
        self.tainted |= parts.is_none();
        parts
    }
}

/// Where content declares a member of a class, by the keyword given. Only diagnostics may ask.
pub(crate) fn member_place(db: &dyn Db, owner: Name, keyword: &'static str, name: Name) -> Option<Place> {
    let declared = declaration(db, owner).filter(|_| !owner.is_native())?;
    let span = keyword::children_called(declared.node(), keyword).find_map(|node| {
        if keyword == "script" {
            let items = script::parse_items(&keyword::code_of(node)?.code(), declared.anchor, &mut Vec::new());
            return items.iter().find(|item| item.name.name.as_str() == name.bare()).map(|item| item.name.span);
        }
        keyword::name_of(node).filter(|written| same_word(written.text(), name.bare())).map(|written| written.span())
    });
    Some(declared.anchor.at(span?))
}

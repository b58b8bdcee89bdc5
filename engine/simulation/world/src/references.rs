//! What the references in a [`Value`] mean in a store.

use std::cell::OnceCell;

use lindwurm_base::Name;
use lindwurm_program::migration::{Converter, Referents, Renames};
use lindwurm_program::{Reference, Type, Value};
use lindwurm_vm::{ObjectId, values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Serial, Store};

/// Finds the objects that markup names.
#[derive(Default)]
pub struct Resolver {
    /// Each holder's named parts. A holder that is not in here is looked up in the store.
    pub parts: FxHashMap<ObjectId, FxHashMap<Name, ObjectId>>,
    /// These count before the store's.
    pub globals: FxHashMap<Name, ObjectId>,
}

impl Resolver {
    /// `from` is the object that has the value. Gives [`ObjectId::NONE`] for what is dead or not there.
    pub fn object(&mut self, store: &Store, from: ObjectId, reference: &Reference) -> ObjectId {
        let found = match reference {
            Reference::Part { up, path } => {
                let outer = (0..*up).try_fold(from, |inner, _| store.exists(inner).then(|| store.encloser(inner)));
                outer.and_then(|outer| path.iter().try_fold(outer, |holder, &name| self.part(store, holder, name)))
            }
            Reference::Global(name) => self.globals.get(name).copied().or_else(|| store.global(*name)),
            Reference::Live(number) => Some(ObjectId(*number)),
        };
        found.unwrap_or_default()
    }

    fn part(&mut self, store: &Store, holder: ObjectId, name: Name) -> Option<ObjectId> {
        let named_parts = || {
            let parts = store.part_slots(holder).iter();
            parts.filter_map(|&part| Some((store.name(part)?, part))).collect()
        };
        self.parts.entry(holder).or_insert_with(named_parts).get(&name).copied().filter(|&part| store.exists(part))
    }

    /// An authored value as it would be read from the object's field.
    pub fn value(&mut self, store: &Store, from: ObjectId, value: Value, ty: &Type) -> Value {
        if !ty.holds_objects() {
            return value;
        }
        let flat = values::flatten(ty, &value, &mut |reference| self.object(store, from, reference));
        values::read(flat.whole(), ty, store)
    }
}

/// How a value's [`Reference::Live`] is to be read.
#[derive(Clone, Copy)]
pub enum Numbering<'a> {
    /// As an [`ObjectId`]. A dead object still fits its field, and these, which are about to be removed, do not.
    Ids { leaving: Option<&'a FxHashSet<ObjectId>> },
    /// As a serial number, of which only these fit.
    Serials(&'a FxHashMap<Serial, ObjectId>),
}

/// Follows classes and top-level objects through their renamings. Objects come out as [`ObjectId`]s.
pub struct InStore<'a> {
    store: &'a Store,
    numbering: Numbering<'a>,
    renames: OnceCell<Renames>,
}

impl Referents for InStore<'_> {
    fn program(&self) -> &lindwurm_program::Program {
        &self.store.program
    }

    fn renames(&self) -> &Renames {
        self.renames.get_or_init(|| Renames::of(&self.store.program))
    }

    fn top_level_name(&self, object: &Reference) -> Option<Name> {
        match (object, self.numbering) {
            (&Reference::Global(name), _) => Some(name),
            (&Reference::Live(id), Numbering::Ids { .. }) => {
                self.store.name(ObjectId(id)).filter(|_| self.store.parent(ObjectId(id)) == ObjectId::NONE)
            }
            _ => None,
        }
    }

    fn class_of(&self, object: &Reference) -> Option<Name> {
        let Reference::Live(id) = self.object(object, lindwurm_base::native!("Object"))? else { return None };
        self.store.exists(ObjectId(id)).then(|| self.store.layout(ObjectId(id)).class.key)
    }

    fn class(&self, class: Name, base: Name) -> Option<Name> {
        let program = &self.store.program;
        let class = if program.class(class).is_some() { class } else { *self.renames().classes.get(&class)? };
        program.is_a(class, base).then_some(class)
    }

    fn object(&self, object: &Reference, class: Name) -> Option<Reference> {
        let store = self.store;
        let id = match (object, self.numbering) {
            (Reference::Global(name), _) => {
                store.global(*name).or_else(|| store.global(*self.renames().objects.get(name)?))?
            }
            (&Reference::Live(number), Numbering::Ids { .. }) if !store.exists(ObjectId(number)) => {
                return Some(object.clone());
            }
            (&Reference::Live(number), Numbering::Ids { leaving }) => {
                Some(ObjectId(number)).filter(|id| leaving.is_none_or(|leaving| !leaving.contains(id)))?
            }
            (&Reference::Live(number), Numbering::Serials(ids)) => *ids.get(&Serial(number))?,
            (Reference::Part { .. }, _) => return None,
        };
        store.is_a(id, class).then_some(Reference::Live(id.0))
    }
}

impl Store {
    pub fn converter<'a>(&'a self, numbering: Numbering<'a>) -> Converter<InStore<'a>> {
        Converter::new(InStore { store: self, numbering, renames: OnceCell::new() })
    }

    /// The value as one of this type, if all of it can be.
    pub fn fit(&self, value: &Value, ty: &Type) -> Option<Value> {
        self.converter(Numbering::Ids { leaving: None }).convert(value, None, ty).whole()
    }

    /// A field's value in a form that outlives this store: top-level objects by name, and others by serial number.
    pub fn portable(&self, value: &Value, ty: &Type) -> Value {
        if !ty.holds_objects() {
            return value.clone();
        }
        value.map_objects(&mut |reference| {
            let id = values::live(reference);
            let name = self.find(id).filter(|object| object.parent == ObjectId::NONE).and_then(|_| self.name(id));
            Value::Object(name.map_or(Reference::Live(Serial::of(id).0), Reference::Global))
        })
    }
}

//! What the references in a [`Value`] mean in a world.

use std::cell::OnceCell;

use lindwurm_base::Name;
use lindwurm_program::migration::{Converter, Referents, Renames};
use lindwurm_program::{Reference, Type, Value};
use lindwurm_vm::{ObjectId, values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::World;
use crate::lifecycle::authored;
use crate::world::serial;

/// Finds the objects that markup names.
#[derive(Default)]
pub(crate) struct Resolver {
    /// Each holder's named parts. A holder that is not in here is looked up in the world.
    pub parts: FxHashMap<ObjectId, FxHashMap<Name, ObjectId>>,
    /// These count before the world's.
    pub globals: FxHashMap<Name, ObjectId>,
}

impl Resolver {
    /// `from` is the object that has the value. Gives [`ObjectId::NONE`] for what is dead or not there.
    pub fn object(&mut self, world: &World, from: ObjectId, reference: &Reference) -> ObjectId {
        let found = match reference {
            Reference::Part { up, path } => {
                let outer = (0..*up).try_fold(from, |inner, _| Some(world.find_ties(inner)?.encloser));
                outer.and_then(|outer| path.iter().try_fold(outer, |holder, &name| self.part(world, holder, name)))
            }
            Reference::Global(name) => self.globals.get(name).copied().or_else(|| world.global(*name)),
            Reference::Live(number) => Some(ObjectId(*number)),
        };
        found.unwrap_or_default()
    }

    fn part(&mut self, world: &World, holder: ObjectId, name: Name) -> Option<ObjectId> {
        let named_parts = || {
            let parts = world.find_ties(holder).into_iter().flat_map(|holder| &holder.parts);
            parts.filter_map(|&part| Some((world.name(part)?, part))).collect()
        };
        self.parts
            .entry(holder)
            .or_insert_with(named_parts)
            .get(&name)
            .copied()
            .filter(|&part| world.find(part).is_some())
    }

    /// An authored value as it would be read from the object's field.
    pub fn value(&mut self, world: &World, from: ObjectId, value: Value, ty: &Type) -> Value {
        if !ty.holds_objects() {
            return value;
        }
        let flat = values::flatten(ty, &value, &mut |reference| self.object(world, from, reference));
        values::read(flat.whole(), ty, world)
    }
}

/// How a value's [`Reference::Live`] is to be read.
#[derive(Clone, Copy)]
pub(crate) enum Numbering<'a> {
    /// As an [`ObjectId`]. A dead object still fits its field, and these, which are about to be removed, do not.
    Ids { leaving: Option<&'a FxHashSet<ObjectId>> },
    /// As a serial number, of which only these fit.
    Serials(&'a FxHashMap<u64, ObjectId>),
}

/// Follows classes and top-level objects through their renamings. Objects come out as [`ObjectId`]s.
pub(crate) struct InWorld<'a> {
    world: &'a World,
    numbering: Numbering<'a>,
    renames: OnceCell<Renames>,
}

impl InWorld<'_> {
    fn renames(&self) -> &Renames {
        self.renames.get_or_init(|| Renames::of(&self.world.program))
    }
}

impl Referents for InWorld<'_> {
    fn class(&self, class: Name, base: Name) -> Option<Name> {
        let program = &self.world.program;
        let class = if program.class(class).is_some() { class } else { *self.renames().classes.get(&class)? };
        program.is_a(class, base).then_some(class)
    }

    fn object(&self, object: &Reference, class: Name) -> Option<Reference> {
        let world = self.world;
        let id = match (object, self.numbering) {
            (Reference::Global(name), _) => {
                world.global(*name).or_else(|| world.global(*self.renames().objects.get(name)?))?
            }
            (&Reference::Live(number), Numbering::Ids { .. }) if world.find(ObjectId(number)).is_none() => {
                return Some(object.clone());
            }
            (&Reference::Live(number), Numbering::Ids { leaving }) => {
                Some(ObjectId(number)).filter(|id| leaving.is_none_or(|leaving| !leaving.contains(id)))?
            }
            (Reference::Live(number), Numbering::Serials(ids)) => *ids.get(number)?,
            (Reference::Part { .. }, _) => return None,
        };
        world.is_a(id, class).then_some(Reference::Live(id.0))
    }
}

impl World {
    pub(crate) fn converter<'a>(&'a self, numbering: Numbering<'a>) -> Converter<InWorld<'a>> {
        Converter::new(InWorld { world: self, numbering, renames: OnceCell::new() })
    }

    /// What a field would hold if play had left it alone.
    pub(crate) fn authored_value(&self, id: ObjectId, column: usize) -> Value {
        let layout = self.layout(id);
        let value =
            self.blueprint_of(&self.program, id).map_or(Value::None, |object| authored(&object, layout, column));
        Resolver::default().value(self, id, value, &layout.columns[column].field.ty)
    }

    /// The value as one of this type, if all of it can be.
    pub(crate) fn fit(&self, value: &Value, ty: &Type) -> Option<Value> {
        self.converter(Numbering::Ids { leaving: None }).convert(value, None, ty).whole()
    }

    /// A field's value in a form that outlives this world: top-level objects by name, and others by serial number.
    pub(crate) fn portable(&self, value: &Value, ty: &Type) -> Value {
        if !ty.holds_objects() {
            return value.clone();
        }
        value.map_objects(&mut |reference| {
            let id = values::live(reference);
            let name = self.find(id).filter(|object| object.parent == ObjectId::NONE).and_then(|_| self.name(id));
            Value::Object(name.map_or(Reference::Live(serial(id)), Reference::Global))
        })
    }
}

//! Objects as they are authored, for code to read at compile time. Each is expanded only as far as it is looked at.

use lindwurm_base::{Name, name};
use lindwurm_program::{Blueprint, Program, Reference, keys};
use lindwurm_vm::{Cell, CellMut, Fault, Flat, Host, Machine, NativeFrame, ObjectId, Objects, Outcome, values};
use rustc_hash::FxHashMap;

struct Object<'p> {
    blueprint: Blueprint<'p>,
    encloser: ObjectId,
    parts: Option<Vec<ObjectId>>,
}

pub(crate) struct Authored<'p> {
    pub program: &'p Program,
    objects: Vec<Object<'p>>,
    globals: FxHashMap<Name, ObjectId>,
    classes: FxHashMap<Name, usize>,
    /// The field that was read last.
    field: Flat,
}

impl<'p> Authored<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            objects: Vec::new(),
            globals: FxHashMap::default(),
            classes: FxHashMap::default(),
            field: Flat::default(),
        }
    }

    pub fn add(&mut self, blueprint: Blueprint<'p>, encloser: ObjectId) -> ObjectId {
        let next = self.classes.len();
        self.classes.entry(blueprint.class.key).or_insert(next);
        self.objects.push(Object { blueprint, encloser, parts: None });
        ObjectId(self.objects.len() as u64)
    }

    /// Frees what was expanded since the last top-level object that linked code may hold.
    pub fn forget_parts(&mut self) {
        self.objects.truncate(self.globals.values().map(|global| global.0 as usize).max().unwrap_or(0));
        for object in &mut self.objects {
            object.parts = None;
        }
    }

    fn get(&self, object: ObjectId) -> Outcome<&Object<'p>> {
        self.objects
            .get((object.0 as usize).wrapping_sub(1))
            .ok_or_else(|| Fault::new("it reads an object that exists only while the game runs"))
    }

    pub fn blueprint(&self, object: ObjectId) -> Option<&Blueprint<'p>> {
        self.get(object).ok().map(|object| &object.blueprint)
    }

    pub fn parts(&mut self, holder: ObjectId) -> &[ObjectId] {
        let Ok(object) = self.get(holder) else { return &[] };
        if object.parts.is_none() {
            let slots = object.blueprint.parts();
            let parts = slots
                .into_iter()
                .map(|slot| slot.blueprint.map_or(ObjectId::NONE, |part| self.add(part, holder)))
                .collect();
            self.objects[holder.0 as usize - 1].parts = Some(parts);
        }
        self.objects[holder.0 as usize - 1].parts.as_deref().unwrap_or_default()
    }

    fn name_of(&self, object: ObjectId) -> Option<Name> {
        self.blueprint(object)?.sites.first()?.name
    }

    fn resolve(&mut self, from: ObjectId, reference: &Reference) -> Option<ObjectId> {
        let Reference::Part { up, path } = reference else {
            return if let Reference::Global(name) = reference { self.global(*name).ok() } else { None };
        };
        let outer = (0..*up).try_fold(from, |inner, _| self.encloser(inner).ok())?;
        path.iter().try_fold(outer, |holder, &name| {
            self.parts(holder).to_vec().into_iter().find(|&part| self.name_of(part) == Some(name))
        })
    }
}

impl Objects for Authored<'_> {
    fn is_alive(&self, object: ObjectId) -> bool {
        self.get(object).is_ok()
    }

    fn describe(&self, object: ObjectId) -> String {
        self.name_of(object)
            .or(self.blueprint(object).map(|blueprint| blueprint.class.named))
            .map_or("", keys::title)
            .to_owned()
    }
}

impl Host for Authored<'_> {
    fn program(&self) -> &Program {
        self.program
    }

    fn global(&mut self, name: Name) -> Outcome<ObjectId> {
        if let Some(&known) = self.globals.get(&name) {
            return Ok(known);
        }
        let object = self.add(self.program.object(name).ok_or_else(Fault::dead_object)?, ObjectId::NONE);
        self.globals.insert(name, object);
        Ok(object)
    }

    fn class_of(&self, object: ObjectId) -> Outcome<(usize, Name)> {
        let class = self.get(object)?.blueprint.class.key;
        Ok((self.classes[&class], class))
    }

    fn is_a(&self, object: ObjectId, class: Name) -> bool {
        self.blueprint(object).is_some_and(|blueprint| self.program.is_a(blueprint.class.key, class))
    }

    fn field(&mut self, object: ObjectId, column: usize) -> Outcome<Cell<'_>> {
        let blueprint = &self.get(object)?.blueprint;
        let field = self.program.columns(blueprint.class.key).nth(column).ok_or_else(Fault::dead_object)?;
        let value = blueprint.value_of(field);
        self.field =
            values::flatten(&field.ty, &value, &mut |reference| self.resolve(object, reference).unwrap_or_default());
        Ok(self.field.whole())
    }

    fn field_mut(&mut self, _: ObjectId, _: usize) -> Outcome<CellMut<'_>> {
        Err(Fault::new("it changes a field"))
    }

    fn part(&mut self, object: ObjectId, index: usize) -> Outcome<ObjectId> {
        self.parts(object).get(index).copied().ok_or_else(Fault::dead_object)
    }

    fn encloser(&self, object: ObjectId) -> Outcome<ObjectId> {
        Ok(self.get(object)?.encloser)
    }

    fn native(&self, key: Name) -> Option<usize> {
        [name!("Component.owner"), name!("Object.class_name")].iter().position(|known| *known == key)
    }

    fn call_native(&mut self, native: usize, machine: &mut Machine, frame: &NativeFrame) -> Outcome {
        let mut arguments = machine.arguments(frame);
        let object = self.get(arguments.get(0))?;
        if native == 0 {
            arguments.give(object.encloser)
        } else {
            arguments.give(object.blueprint.class.named.to_string())
        }
    }
}

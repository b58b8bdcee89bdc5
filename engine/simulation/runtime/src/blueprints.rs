//! Finding the markup that a running object was made from.

use lindwurm_program::{Blueprint, PartSlot, Program, Value};
use lindwurm_vm::ObjectId;
use lindwurm_world::{Resolver, authored};
use rustc_hash::FxHashMap;

use crate::World;
use crate::feature::class_hook;

/// The part in one of a blueprint's slots. A scene may have very many, which are then not all looked at.
pub(crate) fn part_in_slot<'p>(holder: &Blueprint<'p>, slot: usize) -> Option<Blueprint<'p>> {
    let mut layers = holder.layers().filter(|layer| !(layer.parts.is_empty() && layer.removed.is_empty()));
    match (layers.next()?, layers.next()) {
        (only, None) => Blueprint::of_part(holder.program, only.parts.get(slot)?),
        (_, Some(_)) => holder.parts().into_iter().nth(slot)?.blueprint,
    }
}

impl World {
    /// All that is authored about an object, if it stands in some markup or is a copy of what does; else its class's.
    pub(crate) fn blueprint_of<'p>(&self, program: &'p Program, id: ObjectId) -> Option<Blueprint<'p>> {
        if self.store.parent(id) == ObjectId::NONE {
            return program.object(self.store.name(id)?);
        }
        let as_part = || {
            let holder = Some(self.store.encloser(id)).filter(|&holder| self.store.exists(holder))?;
            let outer = self.blueprint_of(program, holder)?;
            part_in_slot(&outer, self.slot_in_encloser(id, &outer)?)
        };
        as_part().or_else(|| Blueprint::of_class(program, self.store.layout(id).class.key))
    }

    /// The slot of an object, or of its template, in `holder`, which is its encloser's blueprint.
    pub(crate) fn slot_in_encloser(&self, id: ObjectId, holder: &Blueprint) -> Option<usize> {
        let encloser = self.store.encloser(id);
        let parts = self.store.part_slots(encloser);
        // Parts are in order of age, unless an edit or a chunk has made some later.
        let own = parts.binary_search(&id).ok().or_else(|| parts.iter().position(|&part| part == id));
        own.or_else(|| class_hook(self.store.layout(encloser), |hooks| hooks.template_of)?(self, encloser, holder, id))
    }
}

/// Finds what fields would hold if play had left them alone. It lists each holder's parts once, however many are asked of.
pub(crate) struct AuthoredValues<'w> {
    world: &'w World,
    holders: FxHashMap<ObjectId, Option<(Blueprint<'w>, Vec<PartSlot<'w>>)>>,
    resolver: Resolver,
}

impl<'w> AuthoredValues<'w> {
    pub fn new(world: &'w World) -> Self {
        Self { world, holders: FxHashMap::default(), resolver: Resolver::default() }
    }

    pub fn get(&mut self, id: ObjectId, column: usize) -> Value {
        let store = &self.world.store;
        let blueprint = self.as_part(id).or_else(|| self.world.blueprint_of(store.program(), id));
        let value = blueprint.map_or(Value::None, |blueprint| authored(&blueprint, store.layout(id), column));
        self.resolver.value(store, id, value, store.field_type(id, column))
    }

    fn as_part(&mut self, id: ObjectId) -> Option<Blueprint<'w>> {
        let store = &self.world.store;
        let holder = Some(store.encloser(id)).filter(|&holder| store.exists(holder))?;
        if !self.holders.contains_key(&holder) {
            let blueprint = self.as_part(holder).or_else(|| self.world.blueprint_of(store.program(), holder));
            self.holders.insert(holder, blueprint.map(|blueprint| (blueprint.clone(), blueprint.parts())));
        }
        let (blueprint, parts) = self.holders[&holder].as_ref()?;
        parts.get(self.world.slot_in_encloser(id, blueprint)?)?.blueprint.clone()
    }
}

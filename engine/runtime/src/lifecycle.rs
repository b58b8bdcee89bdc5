//! Making objects from their blueprints, and removing them.

use std::rc::Rc;

use lindwurm_base::Name;
use lindwurm_program::{Blueprint, Reference, Value};
use lindwurm_vm::{ObjectId, values};

use crate::World;
use crate::layout::{Layout, Role};
use crate::references::Resolver;
use crate::table::Table;
use crate::watch::Concern;
use crate::world::{Life, Object, Ties, id_of, slot};

/// Objects in the making. Values that name objects wait here until all of them exist.
#[derive(Default)]
pub(crate) struct Batch {
    pub created: Vec<ObjectId>,
    links: Vec<(ObjectId, usize, Value)>,
    levels: Vec<ObjectId>,
    is_dormant: bool,
}

impl Batch {
    /// Its objects wait to be woken, and are not among the `created`.
    pub fn dormant() -> Self {
        Self { is_dormant: true, ..Self::default() }
    }

    pub fn has_links(&self) -> bool {
        !self.links.is_empty()
    }
}

impl World {
    /// The class must be in the program.
    pub(crate) fn table_for(&mut self, class: Name) -> Option<usize> {
        if let Some(&table) = self.table_of.get(&class) {
            return Some(table);
        }
        let table = Table::new(Rc::new(Layout::of(&self.program, class)?));
        self.watch.pauses_entities |= table.layout.begins_paused();
        let number = self.free_tables.pop().unwrap_or(self.tables.len());
        if number < self.tables.len() {
            self.tables[number] = table
        } else {
            self.tables.push(table)
        }
        self.table_of.insert(class, number);
        self.tables_changed();
        Some(number)
    }

    /// Adds a row, and the object that has it.
    pub(crate) fn allocate(&mut self, table: usize, serial: u64, life: Life) -> ObjectId {
        let slot = self.free_slots.pop().map_or(self.objects.len(), |free| free as usize);
        let id = id_of(serial, slot);
        let object =
            Object { id, table: table as u32, row: self.tables[table].push(id) as u32, life, ..Object::default() };
        if slot < self.objects.len() {
            self.objects[slot] = object
        } else {
            self.objects.push(object);
            self.ties.push(Ties::default());
        }
        self.tables[table].live += usize::from(life == Life::Alive);
        id
    }

    /// Makes an object and its parts. A scene is made dormant, without its parts.
    pub(crate) fn create(
        &mut self,
        blueprint: &Blueprint,
        parent: ObjectId,
        encloser: ObjectId,
        batch: &mut Batch,
    ) -> ObjectId {
        let Some(table) = self.table_for(blueprint.class.key) else { return ObjectId::NONE };
        let is_scene = self.tables[table].layout.role == Role::Scene;
        let waits =
            is_scene || batch.is_dormant || self.find(parent).is_some_and(|parent| parent.life == Life::Dormant);
        let id = self.allocate(table, self.next_serial, if waits { Life::Dormant } else { Life::Alive });
        self.next_serial += 1;
        let ties = self.ties_mut(id);
        (ties.name, ties.encloser) = (blueprint.sites.first().and_then(|site| site.name), encloser);
        self.attach(id, parent);
        self.author(id, blueprint, false, batch);
        if !is_scene {
            batch.created.extend((!waits).then_some(id));
            batch.levels.extend((self.layout(id).concern == Concern::Level).then_some(id));
            self.create_parts(id, blueprint, batch);
        }
        id
    }

    pub(crate) fn create_parts(&mut self, id: ObjectId, blueprint: &Blueprint, batch: &mut Batch) {
        if self.layout(id).has_parts || blueprint.sites.iter().any(|site| !site.template.parts.is_empty()) {
            let parts = blueprint.parts().into_iter().map(|slot| match slot.blueprint {
                Some(part) if !self.is_deferred(id, &part) => self.create(&part, id, id, batch),
                _ => ObjectId::NONE,
            });
            self.ties_mut(id).parts = parts.collect();
        }
    }

    /// Gives an object its authored values. A new row has its class's already, unless this is `anew`.
    pub(crate) fn author(&mut self, id: ObjectId, blueprint: &Blueprint, anew: bool, batch: &mut Batch) {
        let layout = self.layout(id).clone();
        for (number, column) in layout.columns.iter().enumerate() {
            let is_set = blueprint.own_settings().any(|setting| setting.field == column.field.key);
            if is_set || anew || column.holds_objects && column.authored != Value::None {
                self.write(id, number, authored(blueprint, &layout, number), batch);
            }
        }
    }

    pub(crate) fn write(&mut self, id: ObjectId, column: usize, value: Value, batch: &mut Batch) {
        self.note(id, self.layout(id).columns[column].concern);
        let object = &self.objects[slot(id)];
        let table = &mut self.tables[object.table as usize];
        let layout = &table.layout.columns[column];
        let mut is_pending = false;
        let mut resolve = |reference: &Reference| {
            let known = if let Reference::Global(name) = reference { self.globals.get(name).copied() } else { None };
            is_pending |= known.is_none() && !matches!(reference, Reference::Live(_));
            known.unwrap_or(values::live(reference))
        };
        values::write(
            table.columns[column].cell_mut(object.row as usize, layout.size),
            &layout.field.ty,
            &value,
            &mut resolve,
        );
        if is_pending {
            batch.links.push((id, column, value));
        }
    }

    /// Writes the values that were waiting, lays out new levels, and gives the objects that were made.
    pub(crate) fn finish(&mut self, mut batch: Batch) -> Vec<ObjectId> {
        let mut resolver = Resolver::default();
        for (id, column, value) in batch.links {
            if self.find(id).is_none() {
                continue;
            }
            let ty = &self.layout(id).columns[column].field.ty;
            let flat = values::flatten(ty, &value, &mut |reference| resolver.object(self, id, reference));
            self.unwatched(id, column).set(flat.whole());
        }
        for level in batch.levels {
            let mut pieces = Batch::default();
            self.lay_out(level, &mut pieces);
            batch.created.extend(self.finish(pieces));
        }
        batch.created
    }

    pub(crate) fn attach(&mut self, id: ObjectId, parent: ObjectId) {
        self.hang(id, parent);
        self.note_arrival(id);
    }

    fn hang(&mut self, id: ObjectId, parent: ObjectId) {
        let (child, old) = (slot(id) as u32, self.ties(id));
        let (previous, next, old_parent) = (old.previous_sibling, old.next_sibling, self.parent(id));
        if previous != 0 {
            self.ties[previous as usize].next_sibling = next;
        } else if self.find(old_parent).is_some() {
            self.ties_mut(old_parent).first_child = next;
        }
        self.ties[next as usize].previous_sibling = previous;
        let first =
            if parent == ObjectId::NONE { 0 } else { std::mem::replace(&mut self.ties_mut(parent).first_child, child) };
        self.ties[first as usize].previous_sibling = child;
        self.object_mut(id).parent = parent;
        let ties = self.ties_mut(id);
        (ties.previous_sibling, ties.next_sibling) = (0, first);
    }

    pub(crate) fn set_life(&mut self, id: ObjectId, life: Life) {
        let object = &mut self.objects[slot(id)];
        let table = &mut self.tables[object.table as usize];
        table.live = table.live + usize::from(life == Life::Alive) - usize::from(object.life == Life::Alive);
        object.life = life;
        let concern = table.layout.concern;
        if concern != Concern::Level {
            self.note(id, concern);
        }
    }

    /// Marks an object and all below it as dying.
    pub(crate) fn despawn(&mut self, id: ObjectId) {
        let Some(parent) = self.find(id).filter(|object| object.life != Life::Dying).map(|object| object.parent) else {
            return;
        };
        self.object_mut(parent).changed = true;
        let mut next = self.dying.len();
        self.set_life(id, Life::Dying);
        self.dying.push(id);
        while let Some(&id) = self.dying.get(next) {
            next += 1;
            let mut child = self.ties(id).first_child;
            while child != 0 {
                let Object { id, life, .. } = self.objects[child as usize];
                if life != Life::Dying {
                    self.set_life(id, Life::Dying);
                    self.dying.push(id);
                }
                child = self.ties(id).next_sibling;
            }
        }
    }

    /// Makes the dying dead.
    pub(crate) fn reap(&mut self) {
        let mut dying = std::mem::take(&mut self.dying);
        dying.iter().for_each(|&id| self.hang(id, ObjectId::NONE));
        let mut thinned = smallvec::SmallVec::<[(u32, usize); 8]>::new();
        for id in dying.drain(..) {
            let Object { table, row, .. } =
                std::mem::replace(self.object_mut(id), Object { id: ObjectId(u64::MAX), ..Object::default() });
            *self.ties_mut(id) = Ties::default();
            self.tables[table as usize].vacate(row as usize);
            self.free_slots.push(slot(id) as u32);
            match thinned.iter_mut().rfind(|(known, _)| *known == table) {
                Some((_, vacated)) => *vacated += 1,
                None => thinned.push((table, 1)),
            }
        }
        self.dying = dying;
        for (table, vacated) in thinned {
            let moved = |id, row: usize| self.objects[slot(id)].row = row as u32;
            self.tables[table as usize].close_gaps(64 + 8 * vacated, moved);
        }
    }

    /// Closes a table's gaps and puts its rows in order.
    pub(crate) fn tidy(&mut self, table: usize) {
        let ids = &self.tables[table].ids;
        let mut rows: Vec<usize> = (0..ids.len()).filter(|&row| ids[row] != ObjectId::NONE).collect();
        if !rows.is_sorted_by_key(|&row| self.age(ids[row])) {
            rows.sort_by_key(|&row| self.age(ids[row]));
        } else if self.tables[table].gaps == 0 {
            return;
        }
        self.tables[table].rearrange(&rows);
        for (row, &id) in self.tables[table].ids.iter().enumerate() {
            self.objects[slot(id)].row = row as u32;
        }
    }
}

/// What an object's markup and class give one of its columns.
pub(crate) fn authored(blueprint: &Blueprint, layout: &Layout, column: usize) -> Value {
    let column = &layout.columns[column];
    let mut value = column.authored.clone();
    for setting in blueprint.own_settings().filter(|setting| setting.field == column.field.key) {
        value.set_member(&setting.members, &setting.value);
    }
    value
}

//! Making objects from their blueprints.

use std::rc::Rc;

use lindwurm_base::{MAX_OBJECTS, Name, native};
use lindwurm_program::{Blueprint, Reference, Value};
use lindwurm_vm::{Fault, ObjectId, Outcome, values};

use crate::store::{Links, Object};
use crate::{ClassFlags, Layout, Life, Resolver, Role, Serial, Store, Table, TableId};

/// Objects in the making. Values that name objects wait here until all of them exist; see [`Store::link`].
#[derive(Default)]
pub struct Batch {
    /// The live objects, in order of creation.
    pub created: Vec<ObjectId>,
    pending: Vec<(ObjectId, usize, Value)>,
    builders: Vec<ObjectId>,
    is_dormant: bool,
}

impl Batch {
    /// Its objects wait to be woken, and are not among the `created`.
    pub fn dormant() -> Self {
        Self { is_dormant: true, ..Self::default() }
    }

    pub fn has_pending_references(&self) -> bool {
        !self.pending.is_empty()
    }

    /// The objects that [build children](ClassFlags::BUILDS_CHILDREN), which is yet to be done.
    pub fn take_builders(&mut self) -> Vec<ObjectId> {
        std::mem::take(&mut self.builders)
    }
}

impl Store {
    /// The table of a class, which is made if there is none. `None` if the program has no such class.
    pub fn ensure_table(&mut self, class: Name) -> Option<TableId> {
        if let Some(table) = self.table_of_class(class) {
            return Some(table);
        }
        let layout = Layout::of(&self.program, class, &self.rules)?;
        self.pauses.note_layout(&layout);
        let table = Table::new(Rc::new(layout));
        let id = if let Some(free) = self.free_tables.pop() {
            self.tables[free.index()] = table;
            free
        } else {
            self.tables.push(table);
            TableId(self.tables.len() as u32 - 1)
        };
        self.table_of_class.insert(class, id);
        self.note_tables_changed();
        Some(id)
    }

    /// Adds a row with the class's own values, and the object that has it.
    pub(crate) fn allocate(&mut self, table: TableId, serial: Serial, life: Life) -> ObjectId {
        let slot = if let Some(free) = self.free_slots.pop() {
            free as usize
        } else {
            self.objects.push(Object::vacant());
            self.links.push(Links::default());
            self.objects.len() - 1
        };
        let id = serial.in_slot(slot);
        let rows = &mut self.tables[table.index()];
        self.objects[slot] = Object { id, table, row: rows.push(id) as u32, life, ..Object::default() };
        rows.live += usize::from(life == Life::Alive);
        id
    }

    /// # Errors
    /// If there are as many objects as a world holds.
    pub fn check_room(&self) -> Outcome {
        if self.object_count() >= MAX_OBJECTS {
            return Err(Fault::new(format!("a world holds at most {MAX_OBJECTS} objects")));
        }
        Ok(())
    }

    /// Checks that one more object of a class can go below `parent`.
    ///
    /// # Errors
    /// If the parent holds no such objects, or there is no room.
    pub fn check_place(&mut self, class: Name, parent: ObjectId) -> Outcome {
        let role = self.ensure_table(class).map(|table| self.table(table).layout.role);
        let fits = match self.layout(parent).role {
            Role::Entity => matches!(role, Some(Role::Entity | Role::Component | Role::View)),
            Role::Scene => matches!(role, Some(Role::Entity | Role::View)) && parent == self.scene,
            Role::Game | Role::View => role == Some(Role::View),
            Role::Component | Role::Other => false,
        };
        if !fits {
            return Err(Fault::new(format!("`{}` cannot hold a `{class}`", self.describe(parent))));
        }
        self.check_room()?;
        self.check_depth(parent, 0)
    }

    /// Makes an object and its parts. A scene is made dormant, without its parts.
    pub fn create(
        &mut self,
        blueprint: &Blueprint,
        parent: ObjectId,
        encloser: ObjectId,
        batch: &mut Batch,
    ) -> ObjectId {
        let Some(table) = self.ensure_table(blueprint.class.key) else { return ObjectId::NONE };
        let is_scene = self.table(table).layout.role == Role::Scene;
        let is_dormant = is_scene || batch.is_dormant || self.life(parent) == Some(Life::Dormant);
        let id = self.allocate(table, self.next_serial, if is_dormant { Life::Dormant } else { Life::Alive });
        self.next_serial.0 += 1;
        let links = self.links_mut(id);
        links.name = blueprint.sites.first().and_then(|site| site.name);
        links.encloser = encloser;
        self.attach(id, parent);
        self.write_own_values(id, blueprint, batch);
        if is_scene {
            return id;
        }
        if !is_dormant {
            batch.created.push(id);
        }
        if self.layout(id).flags.contains(ClassFlags::BUILDS_CHILDREN) {
            batch.builders.push(id);
        }
        self.create_parts(id, blueprint, batch);
        id
    }

    /// Makes a top-level object, which goes by `name` from now on.
    pub fn create_global(&mut self, name: Name, blueprint: &Blueprint, batch: &mut Batch) {
        let id = self.create(blueprint, ObjectId::NONE, ObjectId::NONE, batch);
        self.set_global(name, id);
    }

    pub fn create_parts(&mut self, id: ObjectId, blueprint: &Blueprint, batch: &mut Batch) {
        if !self.layout(id).has_parts && blueprint.sites.iter().all(|site| site.template.parts.is_empty()) {
            return;
        }
        let slots = blueprint.parts();
        let mut parts = Vec::with_capacity(slots.len());
        for slot in slots {
            let part = slot.blueprint.filter(|part| !self.is_deferred(id, part));
            parts.push(part.map_or(ObjectId::NONE, |part| self.create(&part, id, id, batch)));
        }
        self.set_part_slots(id, parts);
    }

    /// Whether a part is not made along with its holder. Its slot is then empty until it is.
    pub fn is_deferred(&self, holder: ObjectId, part: &Blueprint) -> bool {
        let layout = self.layout(holder);
        if layout.role == Role::Scene {
            return self.object(holder).life == Life::Dormant;
        }
        layout.flags.contains(ClassFlags::DEFERS_ENTITIES) && part.program.is_a(part.class.key, native!("Entity"))
    }

    /// A new row has its class's values already, but for the objects that they name.
    fn write_own_values(&mut self, id: ObjectId, blueprint: &Blueprint, batch: &mut Batch) {
        let layout = self.layout(id).clone();
        for (index, column) in layout.columns.iter().enumerate() {
            let is_set = blueprint.own_settings().any(|setting| setting.field == column.field.key);
            if is_set || column.holds_objects && column.authored != Value::None {
                self.write_in_batch(id, index, authored(blueprint, &layout, index), batch);
            }
        }
    }

    /// Gives every field its authored value again.
    pub fn reset_fields(&mut self, id: ObjectId, blueprint: &Blueprint, batch: &mut Batch) {
        let layout = self.layout(id).clone();
        for index in 0..layout.columns.len() {
            self.write_in_batch(id, index, authored(blueprint, &layout, index), batch);
        }
    }

    /// Writes a value whose objects all exist. Watchers are told, and the object does not count as modified.
    pub fn write(&mut self, id: ObjectId, column: usize, value: Value) {
        let mut batch = Batch::default();
        self.write_in_batch(id, column, value, &mut batch);
        self.link(&mut batch);
    }

    /// As [`Self::write`], for a value that may name objects which the batch has yet to make.
    pub fn write_in_batch(&mut self, id: ObjectId, column: usize, value: Value, batch: &mut Batch) {
        self.note_write(id, column);
        let object = self.object(id);
        let (table, row) = (object.table, object.row as usize);
        let table = &mut self.tables[table.index()];
        let layout = &table.layout.columns[column];
        let mut is_pending = false;
        let mut resolve = |reference: &Reference| {
            let found = match reference {
                Reference::Live(number) => Some(ObjectId(*number)),
                Reference::Global(name) => self.globals.get(name).copied(),
                Reference::Part { .. } => None,
            };
            is_pending |= found.is_none();
            found.unwrap_or_default()
        };
        values::write(table.columns[column].cell_mut(row, layout.size), &layout.field.ty, &value, &mut resolve);
        if is_pending {
            batch.pending.push((id, column, value));
        }
    }

    /// Writes the values that were waiting for the rest of their batch.
    pub fn link(&mut self, batch: &mut Batch) {
        let mut resolver = Resolver::default();
        for (id, column, value) in batch.pending.drain(..) {
            if self.exists(id) {
                let ty = self.field_type(id, column);
                let flat = values::flatten(ty, &value, &mut |reference| resolver.object(self, id, reference));
                self.cell_unwatched(id, column).set(flat.whole());
            }
        }
    }

    /// Whether it was made before the other parts that its values may name.
    pub fn is_unlinked(&self, id: ObjectId) -> bool {
        self.exists(id) && self.links(id).is_unlinked
    }

    pub fn set_unlinked(&mut self, id: ObjectId, is_unlinked: bool) {
        self.links_mut(id).is_unlinked = is_unlinked;
    }
}

/// What an object's markup and class give one of its columns.
pub fn authored(blueprint: &Blueprint, layout: &Layout, column: usize) -> Value {
    let column = &layout.columns[column];
    let mut value = column.authored.clone();
    value.apply(blueprint.own_settings().filter(|setting| setting.field == column.field.key));
    value
}

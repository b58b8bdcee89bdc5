//! What only an edit or a restore does to a store. Between these calls it need not fit its program.

use std::rc::Rc;

use lindwurm_base::Name;
use lindwurm_program::Program;
use lindwurm_vm::{Flat, ObjectId};

use crate::{ColumnSet, Layout, Life, Serial, Store, Table, TableId, slot_of};

/// How a saved object hung together with the others.
pub struct SavedLinks {
    pub name: Option<Name>,
    pub parent: ObjectId,
    pub encloser: ObjectId,
    pub parts: Vec<ObjectId>,
    pub given: ColumnSet,
}

impl Store {
    /// Gives the one before. Tables keep their layouts until [`Self::renew_layout`].
    pub fn replace_program(&mut self, program: Program) -> Program {
        self.edition = std::rc::Rc::default();
        std::mem::replace(&mut self.program, program)
    }

    pub fn set_global(&mut self, name: Name, id: ObjectId) {
        self.globals.insert(name, id);
        if self.program.game == Some(name) {
            self.game = id;
        }
    }

    pub fn remove_global(&mut self, name: Name) -> Option<ObjectId> {
        self.globals.remove(&name)
    }

    /// Gives a table its class's layout under the present program, and says whether it could. If the columns differ, the
    /// table is retired instead: the class gets a new one, to which its objects must be moved.
    pub fn renew_layout(&mut self, table: TableId) -> bool {
        let old = self.table(table).layout.clone();
        let Some(new) =
            Layout::of(&self.program, old.class.key, &self.rules).filter(|new| new.has_the_columns_of(&old))
        else {
            self.table_of_class.remove(&old.class.key);
            return false;
        };
        self.pauses.note_layout(&new);
        self.tables[table.index()].layout = Rc::new(new);
        true
    }

    /// Frees a retired table, once all its objects are moved or removed.
    pub fn free_table(&mut self, table: TableId) {
        debug_assert!(self.table(table).objects().next().is_none(), "the table is not empty");
        self.tables[table.index()] = Table::new(self.table(table).layout.clone());
        self.free_tables.push(table);
    }

    /// Moves an object to another table. `sources` pairs new columns with the old ones that they continue. Values come
    /// along where `is_copied` holds for the new column, and the others are the new class's own.
    pub fn move_row(
        &mut self,
        id: ObjectId,
        to: TableId,
        sources: impl Iterator<Item = (usize, usize)>,
        is_copied: impl Fn(usize) -> bool,
    ) {
        let object = self.object(id);
        let (from, old_row, live) = (object.table, object.row as usize, usize::from(object.life == Life::Alive));
        let row = self.tables[to.index()].push(id);
        let (mut given, mut carried) = (ColumnSet::default(), Flat::default());
        for (column, source) in sources {
            if is_copied(column) {
                carried.resize(0, Default::default());
                carried.push(self.table(from).cell(old_row, source));
                self.tables[to.index()].cell_mut(row, column).set(carried.whole());
            }
            if self.given(id).contains(source) {
                given.insert(column);
            }
        }
        self.tables[from.index()].vacate(old_row);
        self.tables[from.index()].live -= live;
        self.tables[to.index()].live += live;
        let object = self.object_mut(id);
        object.table = to;
        object.row = row as u32;
        self.set_given(id, given);
        self.note_arrival(id);
    }

    /// Closes a table's gaps, and puts its rows in order of creation.
    pub fn sort_rows(&mut self, table: TableId) {
        let ids = &self.table(table).ids;
        let mut rows: Vec<usize> = (0..ids.len()).filter(|&row| ids[row] != ObjectId::NONE).collect();
        if !rows.is_sorted_by_key(|&row| self.creation_order(ids[row])) {
            rows.sort_by_key(|&row| self.creation_order(ids[row]));
        } else if rows.len() == ids.len() {
            return;
        }
        let table = &mut self.tables[table.index()];
        table.rearrange(&rows);
        for (row, &id) in table.ids.iter().enumerate() {
            self.objects[slot_of(id)].row = row as u32;
        }
    }

    /// Adds an object of a save, with its class's values and no links. Serial numbers must come in order.
    pub fn insert_saved(&mut self, table: TableId, serial: Serial, life: Life) -> ObjectId {
        debug_assert!(serial >= self.next_serial);
        self.next_serial = Serial(serial.0 + 1);
        let id = self.allocate(table, serial, life);
        if life == Life::Dying {
            self.dying.push(id);
        }
        id
    }

    /// Once all objects of a save are inserted.
    pub fn link_saved(&mut self, id: ObjectId, saved: SavedLinks) {
        let links = self.links_mut(id);
        links.name = saved.name;
        links.encloser = saved.encloser;
        links.parts = saved.parts.into();
        self.set_given(id, saved.given);
        self.attach(id, saved.parent);
        if let Some(name) = saved.name.filter(|_| saved.parent == ObjectId::NONE) {
            self.set_global(name, id);
        }
    }

    /// Once all objects of a save have their links and values.
    pub fn finish_restoring(&mut self, next_serial: Serial) {
        debug_assert!(next_serial >= self.next_serial);
        self.next_serial = next_serial;
        for table in self.all_tables().collect::<Vec<_>>() {
            self.sort_rows(table);
        }
        self.find_paused_entities();
    }
}

//! The store itself, and how objects are found in it.

use std::cell::RefCell;
use std::rc::Rc;

use lindwurm_base::Name;
use lindwurm_program::{Program, keys};
use lindwurm_vm::{DeepCopier, Fault, ObjectId, Objects, Outcome};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::changes::ChangeLists;
use crate::pause::Pauses;
use crate::rules::Topics;
use crate::stamped::Paged;
use crate::{ColumnSet, EntityColumns, Layout, Role, Rules, Serial, Table, TableId, slot_of};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Life {
    #[default]
    Alive,
    /// It can be named and read, and takes no part in the game: a scene that is not loaded, or what waits in one.
    Dormant,
    /// It is despawned, and can be read until the tick ends.
    Dying,
}

/// What every tick and frame reads of an object. Two of them fit a cache line.
#[derive(Clone, Copy, Default)]
pub(crate) struct Object {
    pub id: ObjectId,
    pub parent: ObjectId,
    pub table: TableId,
    pub row: u32,
    pub life: Life,
    pub is_started: bool,
    pub is_modified: bool,
    pub tags: u8,
    pub tags_below: u8,
    /// The topics that list it.
    pub listed: Topics,
}

const _: () = assert!(size_of::<Object>() == 32);

impl Object {
    /// What a free slot holds. No id matches it.
    pub fn vacant() -> Self {
        Self { id: ObjectId(u64::MAX), ..Self::default() }
    }
}

/// What is seldom read of an object.
#[derive(Default)]
pub(crate) struct Links {
    pub encloser: ObjectId,
    pub parts: Box<[ObjectId]>,
    pub given: ColumnSet,
    pub name: Option<Name>,
    /// These three are slots, and zero is none.
    pub first_child: u32,
    pub next_sibling: u32,
    pub previous_sibling: u32,
    pub is_unlinked: bool,
}

impl Clone for Links {
    fn clone(&self) -> Self {
        Self { parts: self.parts.clone(), given: self.given.clone(), ..*self }
    }

    fn clone_from(&mut self, other: &Self) {
        let (mut parts, mut given) = (std::mem::take(&mut self.parts), std::mem::take(&mut self.given));
        if parts != other.parts {
            parts.clone_from(&other.parts);
        }
        if given != other.given {
            given.clone_from(&other.given);
        }
        *self = Self { parts, given, ..*other };
    }
}

/// A set of tables that is looked for often.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Selection {
    /// Of a class and its subclasses.
    Class(Name),
    /// Of the classes with a handler for an event.
    Handling(Name),
    WithClocks,
    WithGotos,
}

/// All objects of a game. A method that takes an object's id panics or misreads if that is dead, unless it says what it
/// does then, or gives an `Option` or a `bool` that starts with `is_`.
#[derive(Clone)]
pub struct Store {
    pub(crate) program: Program,
    pub(crate) rules: Rc<Rules>,
    /// A copy of the rules' own, since it is read in inner loops.
    pub(crate) entity: EntityColumns,
    /// By slot. Slot zero is never used.
    pub(crate) objects: Vec<Object>,
    pub(crate) links: Paged<Links>,
    pub(crate) free_slots: Vec<u32>,
    pub(crate) tables: Vec<Table>,
    pub(crate) table_of_class: FxHashMap<Name, TableId>,
    pub(crate) free_tables: Vec<TableId>,
    pub(crate) globals: FxHashMap<Name, ObjectId>,
    pub(crate) game: ObjectId,
    pub(crate) scene: ObjectId,
    pub(crate) next_serial: Serial,
    pub(crate) dying: Vec<ObjectId>,
    pub(crate) changes: ChangeLists,
    pub(crate) pauses: Pauses,
    selections: RefCell<FxHashMap<Selection, Rc<[TableId]>>>,
    table_generation: u64,
    /// Copies share it for as long as none has taken in another program.
    pub(crate) edition: Rc<()>,
}

impl Store {
    pub fn new(program: Program, rules: Rc<Rules>) -> Self {
        let mut links = Paged::default();
        links.push(Links::default());
        Self {
            program,
            entity: rules.entity,
            rules,
            objects: vec![Object::vacant()],
            links,
            free_slots: Vec::new(),
            tables: Vec::new(),
            table_of_class: FxHashMap::default(),
            free_tables: Vec::new(),
            globals: FxHashMap::default(),
            game: ObjectId::NONE,
            scene: ObjectId::NONE,
            next_serial: Serial(1),
            dying: Vec::new(),
            changes: ChangeLists::default(),
            pauses: Pauses::default(),
            selections: RefCell::default(),
            table_generation: 0,
            edition: Rc::default(),
        }
    }

    /// A copy that shares no string, list or map with this one.
    pub fn deep_copy(&self, copier: &mut DeepCopier) -> Self {
        let mut copy = self.clone();
        copy.tables.iter_mut().for_each(|table| table.detach_values(copier));
        copy
    }

    /// As [`Self::deep_copy`], into the memory that this one has.
    pub fn copy_from(&mut self, other: &Self, copier: &mut DeepCopier) {
        let Self {
            program,
            rules,
            entity,
            objects,
            links,
            free_slots,
            tables,
            table_of_class,
            free_tables,
            globals,
            game,
            scene,
            next_serial,
            dying,
            changes,
            pauses,
            selections,
            table_generation,
            edition,
        } = other;
        if !Rc::ptr_eq(&self.edition, edition) {
            (self.program, self.edition) = (program.clone(), edition.clone());
        }
        (self.rules, self.entity, self.game, self.scene) = (rules.clone(), *entity, *game, *scene);
        (self.next_serial, self.table_generation) = (*next_serial, *table_generation);
        self.objects.clone_from(objects);
        self.links.follow(links);
        self.free_slots.clone_from(free_slots);
        self.tables.truncate(tables.len());
        self.tables.extend(tables[self.tables.len()..].iter().map(|table| Table::new(table.layout.clone())));
        self.tables.iter_mut().zip(tables).for_each(|(own, theirs)| own.copy_from(theirs, copier));
        self.table_of_class.clone_from(table_of_class);
        self.free_tables.clone_from(free_tables);
        self.globals.clone_from(globals);
        self.dying.clone_from(dying);
        self.changes.clone_from(changes);
        self.pauses.clone_from(pauses);
        self.selections.clone_from(selections);
    }

    /// Whether another differs only as this one could come to by play, so that code that is linked to this fits that.
    pub fn could_become(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.edition, &other.edition)
            && self.globals == other.globals
            && self.free_tables == other.free_tables
            && self.tables.len() <= other.tables.len()
            && self
                .tables
                .iter()
                .zip(&other.tables)
                .all(|(own, theirs)| own.layout.class.key == theirs.layout.class.key)
    }

    /// About how much memory it takes, beside its strings, lists and maps.
    pub fn bytes(&self) -> usize {
        let columns = self.tables.iter().flat_map(|table| &table.columns);
        columns.map(|column| size_of_val(&column.words[..]) + size_of_val(&column.refs[..])).sum::<usize>()
            + self.objects.len() * (size_of::<Object>() + size_of::<Links>())
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    #[inline]
    pub fn entity_columns(&self) -> EntityColumns {
        self.entity
    }

    #[inline]
    pub fn game(&self) -> ObjectId {
        self.game
    }

    /// The scene that runs.
    #[inline]
    pub fn scene(&self) -> ObjectId {
        self.scene
    }

    pub fn set_scene(&mut self, scene: ObjectId) {
        self.scene = scene;
    }

    pub fn global(&self, name: Name) -> Option<ObjectId> {
        self.globals.get(&name).copied()
    }

    /// The top-level objects, in no particular order.
    pub fn globals(&self) -> impl Iterator<Item = (Name, ObjectId)> {
        self.globals.iter().map(|(&name, &id)| (name, id))
    }

    /// What the next object will get.
    #[inline]
    pub fn next_serial(&self) -> Serial {
        self.next_serial
    }

    pub fn table_count(&self) -> usize {
        self.tables.len()
    }

    pub fn object_count(&self) -> usize {
        self.objects.len() - self.free_slots.len() - 1
    }

    /// A dead id if the slot is free.
    pub fn object_in_slot(&self, slot: usize) -> ObjectId {
        self.objects[slot].id
    }

    #[inline]
    pub(crate) fn find(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(slot_of(id)).filter(|object| object.id == id)
    }

    #[inline]
    pub(crate) fn object(&self, id: ObjectId) -> &Object {
        debug_assert!(self.exists(id), "the object is dead");
        &self.objects[slot_of(id)]
    }

    #[inline]
    pub(crate) fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        debug_assert!(self.exists(id), "the object is dead");
        &mut self.objects[slot_of(id)]
    }

    #[inline]
    pub(crate) fn links(&self, id: ObjectId) -> &Links {
        debug_assert!(self.exists(id), "the object is dead");
        &self.links[slot_of(id)]
    }

    pub(crate) fn links_mut(&mut self, id: ObjectId) -> &mut Links {
        debug_assert!(self.exists(id), "the object is dead");
        &mut self.links[slot_of(id)]
    }

    /// Whether it is alive, dormant or dying, and not dead.
    #[inline]
    pub fn exists(&self, id: ObjectId) -> bool {
        self.find(id).is_some()
    }

    /// # Errors
    /// The run-time error for using a dead object.
    #[inline]
    pub fn check_exists(&self, id: ObjectId) -> Outcome {
        if self.exists(id) { Ok(()) } else { Err(Fault::dead_object()) }
    }

    /// `None` once it is dead.
    #[inline]
    pub fn life(&self, id: ObjectId) -> Option<Life> {
        self.find(id).map(|object| object.life)
    }

    /// Whether it takes part in the game: it is not dormant, dying or dead.
    #[inline]
    pub fn is_live(&self, id: ObjectId) -> bool {
        self.life(id) == Some(Life::Alive)
    }

    /// Whether its `start` has run and its initial state is entered.
    #[inline]
    pub fn has_started(&self, id: ObjectId) -> bool {
        self.object(id).is_started
    }

    pub fn set_started(&mut self, id: ObjectId, is_started: bool) {
        self.object_mut(id).is_started = is_started;
    }

    /// Whether the game has done something to it, so that making it again from its markup would not give the same.
    pub fn is_modified(&self, id: ObjectId) -> bool {
        self.find(id).is_some_and(|object| object.is_modified)
    }

    #[inline]
    pub fn set_modified(&mut self, id: ObjectId, is_modified: bool) {
        self.object_mut(id).is_modified = is_modified;
    }

    pub fn name(&self, id: ObjectId) -> Option<Name> {
        self.find(id).and_then(|_| self.links(id).name)
    }

    pub fn set_name(&mut self, id: ObjectId, name: Option<Name>) {
        self.links_mut(id).name = name;
    }

    /// Its name, or its class's if it has none. It may be dead.
    pub fn describe(&self, id: ObjectId) -> String {
        if !self.exists(id) {
            return "a dead object".to_owned();
        }
        keys::title(self.links(id).name.unwrap_or(self.layout(id).class.named)).to_owned()
    }

    #[inline]
    pub fn table_of(&self, id: ObjectId) -> TableId {
        self.object(id).table
    }

    #[inline]
    pub fn table(&self, table: TableId) -> &Table {
        &self.tables[table.index()]
    }

    /// `None` until an object of just this class has been made.
    pub fn table_of_class(&self, class: Name) -> Option<TableId> {
        self.table_of_class.get(&class).copied()
    }

    /// In no particular order.
    pub fn all_tables(&self) -> impl Iterator<Item = TableId> {
        self.table_of_class.values().copied()
    }

    #[inline]
    pub fn layout(&self, id: ObjectId) -> &Rc<Layout> {
        &self.table(self.table_of(id)).layout
    }

    #[inline]
    pub fn role(&self, id: ObjectId) -> Option<Role> {
        self.find(id).map(|object| self.table(object.table).layout.role)
    }

    pub fn is_a(&self, id: ObjectId, class: Name) -> bool {
        self.exists(id) && self.layout(id).is_a(class)
    }

    /// The tables of a selection, in the order of their turns.
    pub fn select(&self, selection: Selection) -> Rc<[TableId]> {
        let is_selected = |layout: &Layout| match selection {
            Selection::Class(class) => layout.is_a(class),
            Selection::Handling(event) => layout.handles(event),
            Selection::WithClocks => !(layout.timers.is_empty() && layout.sequences.is_empty()),
            Selection::WithGotos => !layout.gotos.is_empty(),
        };
        let find = || {
            let mut tables: Vec<_> =
                self.all_tables().filter(|&table| is_selected(&self.table(table).layout)).collect();
            tables.sort_by_cached_key(|&table| self.table(table).layout.turn());
            tables.into()
        };
        self.selections.borrow_mut().entry(selection).or_insert_with(find).clone()
    }

    /// Changes whenever a table comes or goes, or its class gets other handlers or bindings. Caches go by it.
    pub fn table_generation(&self) -> u64 {
        self.table_generation
    }

    pub fn note_tables_changed(&mut self) {
        self.selections.get_mut().clear();
        self.table_generation += 1;
    }

    /// The tables of a class and of its subclasses that have live objects.
    pub fn live_tables(&self, class: Name) -> impl Iterator<Item = &Table> {
        let tables = self.select(Selection::Class(class));
        (0..tables.len()).map(move |index| self.table(tables[index])).filter(|table| table.live > 0)
    }

    /// How many live objects a class and its subclasses have.
    pub fn count(&self, class: Name) -> usize {
        self.live_tables(class).map(|table| table.live).sum()
    }

    /// The oldest live object of a class and its subclasses.
    pub fn first(&self, class: Name) -> Option<ObjectId> {
        let first_of = |table: &Table| {
            let row = (table.first_live.get()..table.ids.len()).find(|&row| self.is_live(table.ids[row]))?;
            table.first_live.set(row);
            Some(table.ids[row])
        };
        self.live_tables(class).filter_map(first_of).min_by_key(|&id| self.creation_order(id))
    }

    /// How many rows a look at every object of a class goes through.
    pub fn row_count(&self, class: Name) -> usize {
        self.select(Selection::Class(class)).iter().map(|&table| 1 + self.table(table).ids.len()).sum()
    }

    /// The live objects of a class and its subclasses, class by class.
    pub fn each(&self, class: Name) -> impl Iterator<Item = ObjectId> {
        self.live_tables(class).flat_map(Table::objects).filter(|&id| self.is_live(id))
    }

    /// The live objects of a class and its subclasses, by [`Self::creation_order`].
    pub fn all(&self, class: Name) -> Vec<ObjectId> {
        let mut all: Vec<_> = self.each(class).collect();
        all.sort_by_key(|&id| self.creation_order(id));
        all
    }

    /// All objects that are not dead, by their serial numbers.
    pub fn ids(&self) -> Vec<ObjectId> {
        let mut ids: Vec<_> = self.all_tables().flat_map(|table| self.table(table).objects()).collect();
        ids.sort_unstable();
        ids
    }

    /// A key that sorts objects by age. Top-level objects go by name, since an edit may add one at any time.
    pub fn creation_order(&self, id: ObjectId) -> (Option<Name>, Serial) {
        if self.parent(id) == ObjectId::NONE { (self.links(id).name, Serial::NONE) } else { (None, Serial::of(id)) }
    }
}

impl Objects for Store {
    #[inline]
    fn is_alive(&self, id: ObjectId) -> bool {
        self.life(id).is_some_and(|life| life != Life::Dying)
    }

    fn describe(&self, id: ObjectId) -> String {
        Store::describe(self, id)
    }
}

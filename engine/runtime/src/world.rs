use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use lindwurm_assets::{Bitmap, Mesh};
use lindwurm_base::{Name, Place};
use lindwurm_program::{Program, Type, Value};
use lindwurm_vm::{Cell, CellMut, Flat, ObjectId, Objects, Word, values};
use rand_pcg::Pcg32;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::bindings::BindingPlan;
use crate::column_set::ColumnSet;
use crate::columns::{Column, Columns};
use crate::events::Emitted;
use crate::input::InputState;
use crate::layout::{Layout, Role};
use crate::physics::{Physics, ShapeCache};
use crate::save::SetAside;
use crate::table::Table;
use crate::watch::{Concern, Marks, Watch};
use crate::{Outbox, Persisted, Request};

/// An id is the object's number in order of creation, above the number of its slot. So ids sort by age, a stale one
/// never matches its slot's next tenant, and the half that saves and hashes use does not depend on which slot was free.
const SLOT_BITS: u32 = 24;

pub(crate) fn id_of(serial: u64, slot: usize) -> ObjectId {
    ObjectId(serial << SLOT_BITS | slot as u64)
}

pub(crate) fn serial(id: ObjectId) -> u64 {
    id.0 >> SLOT_BITS
}

#[inline]
pub(crate) fn slot(id: ObjectId) -> usize {
    (id.0 & ((1 << SLOT_BITS) - 1)) as usize
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Life {
    #[default]
    Alive,
    /// A scene that is not loaded, or what waits in one or in a chunk. It can be named and read, and takes no part in the game.
    Dormant,
    Dying,
}

/// What every tick and frame reads of an object. Two of them fit a cache line.
#[derive(Clone, Default)]
pub(crate) struct Object {
    /// In a free slot, one that no object can have.
    pub id: ObjectId,
    /// What it moves and dies with.
    pub parent: ObjectId,
    pub table: u32,
    pub row: u32,
    pub life: Life,
    /// Its `start` has run and its initial state is entered.
    pub started: bool,
    /// The game has done something to it, so making it again from its markup would not give the same.
    pub changed: bool,
    pub marks: Marks,
}

const _: () = assert!(size_of::<Object>() == 32);

/// The rest of what is known of an object.
#[derive(Clone, Default)]
pub(crate) struct Ties {
    /// The object whose markup holds it; none for one that is top-level or spawned.
    pub encloser: ObjectId,
    /// By [slot](lindwurm_program::PartSlot). One that was despawned keeps its id, and so stays despawned.
    pub parts: Box<[ObjectId]>,
    /// The columns that `spawn` gave a value, which then no edit of a default reaches.
    pub given: ColumnSet,
    pub name: Option<Name>,
    /// The slots of its first child and of its neighbours among its parent's; zero is none.
    pub first_child: u32,
    pub next_sibling: u32,
    pub previous_sibling: u32,
    /// It was made before the other parts that its values may name.
    pub unlinked: bool,
}

/// Gives the triangles of a top-level Mesh object, for colliders.
pub type Meshes = Rc<dyn Fn(Name) -> Option<Arc<Mesh>>>;

/// Gives the picture of a top-level Texture, for height maps.
pub type Bitmaps = Rc<dyn Fn(Name) -> Option<Arc<Bitmap>>>;

/// A set of tables that is looked for often.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Selection {
    Class(Name),
    Handling(Name),
    WithClocks,
    WithGotos,
}

/// The whole state of a game.
#[derive(Clone)]
pub struct World {
    pub(crate) program: Program,
    pub(crate) columns: Columns,
    pub(crate) meshes: Option<Meshes>,
    pub(crate) bitmaps: Option<Bitmaps>,
    pub(crate) shapes: ShapeCache,
    pub(crate) curves: crate::animation::Curves,
    pub(crate) tweens: crate::animation::TweenIndex,
    /// Slot zero is never used.
    pub(crate) objects: Vec<Object>,
    pub(crate) ties: Vec<Ties>,
    pub(crate) free_slots: Vec<u32>,
    pub(crate) tables: Vec<Table>,
    pub(crate) table_of: FxHashMap<Name, usize>,
    pub(crate) free_tables: Vec<usize>,
    pub(crate) globals: FxHashMap<Name, ObjectId>,
    pub(crate) game: ObjectId,
    pub(crate) scene: ObjectId,
    pub(crate) tick: u64,
    pub(crate) next_serial: u64,
    pub(crate) random: Pcg32,
    pub(crate) input: InputState,
    pub(crate) physics: Option<Box<Physics>>,
    pub(crate) watch: Watch,
    pub(crate) streaming: crate::places::Streaming,
    /// The scene that `prepare` was last given, until it is loaded.
    pub(crate) prepared: Option<ObjectId>,
    pub(crate) timing: Option<crate::Timing>,
    /// A Test's own `script_budget`.
    pub(crate) budget: Option<u64>,
    /// Handlers that overran their budget, by name and fingerprint.
    pub(crate) switched_off: Vec<(Name, u64)>,
    pub(crate) next_scene: Option<ObjectId>,
    pub(crate) dying: Vec<ObjectId>,
    /// The objects whose `on exit` is running.
    pub(crate) leaving: Vec<ObjectId>,
    /// Created and not started; the first may be taking the values that `spawn` gives it.
    pub(crate) unstarted: Vec<ObjectId>,
    pub(crate) emitted: VecDeque<Emitted>,
    /// How many events led to the one being delivered; `None` between deliveries.
    pub(crate) chain: Option<u32>,
    pub(crate) failed_at: FxHashSet<Place>,
    /// The errors that the engine has found by itself.
    pub(crate) complaints: FxHashSet<String>,
    pub(crate) outbox: Outbox,
    pub(crate) requests: VecDeque<Request>,
    /// The player's settings as they were last taken in.
    pub(crate) persisted: Rc<Persisted>,
    pub(crate) set_aside: Rc<SetAside>,
    /// Carries a binding's value, so that none is allocated for.
    pub(crate) scratch: Flat,
    /// Kept for its memory, too.
    pub(crate) rig_pose: lindwurm_assets::Pose,
    pub(crate) selections: RefCell<FxHashMap<Selection, Rc<[usize]>>>,
    pub(crate) binding_plan: Option<Rc<BindingPlan>>,
}

impl World {
    pub(crate) fn empty(program: Program, columns: Columns, seed: u64) -> Self {
        Self {
            program,
            columns,
            meshes: None,
            bitmaps: None,
            shapes: ShapeCache::default(),
            curves: Default::default(),
            tweens: Default::default(),
            objects: vec![Object { id: ObjectId(u64::MAX), ..Object::default() }],
            ties: vec![Ties::default()],
            free_slots: Vec::new(),
            tables: Vec::new(),
            table_of: FxHashMap::default(),
            free_tables: Vec::new(),
            globals: FxHashMap::default(),
            game: ObjectId::NONE,
            scene: ObjectId::NONE,
            tick: 0,
            next_serial: 1,
            random: rand_pcg::rand_core::SeedableRng::seed_from_u64(seed),
            input: InputState::default(),
            physics: None,
            watch: Watch::default(),
            streaming: Default::default(),
            prepared: None,
            timing: None,
            budget: None,
            switched_off: Vec::new(),
            next_scene: None,
            dying: Vec::new(),
            leaving: Vec::new(),
            unstarted: Vec::new(),
            emitted: VecDeque::new(),
            chain: None,
            failed_at: FxHashSet::default(),
            complaints: FxHashSet::default(),
            outbox: Outbox::default(),
            requests: VecDeque::new(),
            persisted: Rc::default(),
            set_aside: Rc::default(),
            scratch: Flat::default(),
            rig_pose: Default::default(),
            selections: RefCell::default(),
            binding_plan: None,
        }
    }

    /// `None` once it is dead.
    #[inline]
    pub(crate) fn find(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(slot(id)).filter(|object| object.id == id)
    }

    /// The object must not be dead.
    #[inline]
    pub(crate) fn object(&self, id: ObjectId) -> &Object {
        &self.objects[slot(id)]
    }

    pub(crate) fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[slot(id)]
    }

    /// The object must not be dead.
    #[inline]
    pub(crate) fn ties(&self, id: ObjectId) -> &Ties {
        &self.ties[slot(id)]
    }

    pub(crate) fn ties_mut(&mut self, id: ObjectId) -> &mut Ties {
        &mut self.ties[slot(id)]
    }

    #[inline]
    pub(crate) fn find_ties(&self, id: ObjectId) -> Option<&Ties> {
        self.find(id).map(|_| self.ties(id))
    }

    #[inline]
    pub(crate) fn layout(&self, id: ObjectId) -> &Rc<Layout> {
        &self.tables[self.object(id).table as usize].layout
    }

    #[inline(always)]
    pub(crate) fn cell(&self, id: ObjectId, column: usize) -> Cell<'_> {
        let object = self.object(id);
        self.tables[object.table as usize].cell(object.row as usize, column)
    }

    #[inline]
    pub(crate) fn cell_mut(&mut self, id: ObjectId, column: usize) -> CellMut<'_> {
        let object = &mut self.objects[slot(id)];
        object.changed = true;
        let concern = self.tables[object.table as usize].layout.columns[column].concern;
        if concern != Concern::None {
            self.note(id, concern);
        }
        self.unwatched(id, column)
    }

    /// Whether it takes part in the game: not dormant, dying or dead.
    #[inline]
    pub fn is_live(&self, id: ObjectId) -> bool {
        self.find(id).is_some_and(|object| object.life == Life::Alive)
    }

    pub(crate) fn role(&self, id: ObjectId) -> Option<Role> {
        self.find(id).map(|_| self.layout(id).role)
    }

    /// The object must be of the column's class, and not dead.
    #[inline(always)]
    pub fn get<T: Word>(&self, id: ObjectId, column: Column<T>) -> T {
        T::read(self.cell(id, column.0))
    }

    pub(crate) fn set<T: Word>(&mut self, id: ObjectId, column: Column<T>, value: T) {
        value.write(self.cell_mut(id, column.0));
    }

    /// The place of an enum field's value among its enum's.
    pub fn word_index(&self, id: ObjectId, column: Column<Option<Name>>) -> usize {
        let Type::Enum(shape) = &self.layout(id).columns[column.0].field.ty else { return 0 };
        let word = self.get(id, column);
        shape.words.iter().position(|&known| Some(known) == word).unwrap_or(0)
    }

    /// Its name, or its class's if it has none.
    pub fn describe(&self, id: ObjectId) -> String {
        self.find(id)
            .map_or("a dead object", |_| {
                lindwurm_program::Class::title(self.ties(id).name.unwrap_or(self.layout(id).class.named))
            })
            .to_owned()
    }

    pub fn value(&self, id: ObjectId, column: Column<Value>) -> Value {
        self.read(id, column.0)
    }

    pub(crate) fn read(&self, id: ObjectId, column: usize) -> Value {
        values::read(self.cell(id, column), &self.layout(id).columns[column].field.ty, self)
    }

    /// Every stored field with its type and value.
    pub fn fields(&self, id: ObjectId) -> impl Iterator<Item = (Name, &Type, Value)> {
        self.fields_after(id, 0)
    }

    /// The same without the first so many.
    pub fn fields_after(&self, id: ObjectId, count: usize) -> impl Iterator<Item = (Name, &Type, Value)> {
        self.layout(id)
            .columns
            .iter()
            .enumerate()
            .skip(count)
            .map(move |(number, column)| (column.field.key, &column.field.ty, self.read(id, number)))
    }

    /// The tables of a selection, in the order of their turns.
    pub(crate) fn select(&self, selection: Selection) -> Rc<[usize]> {
        let is_selected = |layout: &Layout| match selection {
            Selection::Class(class) => layout.is_a(class),
            Selection::Handling(event) => layout.handlers.iter().any(|handler| handler.event == event),
            Selection::WithClocks => !(layout.timers.is_empty() && layout.sequences.is_empty()),
            Selection::WithGotos => !layout.gotos.is_empty(),
        };
        let find = || {
            let mut tables: Vec<_> =
                self.table_of.values().copied().filter(|&table| is_selected(&self.tables[table].layout)).collect();
            tables.sort_by_cached_key(|&table| self.tables[table].layout.turn());
            tables.into()
        };
        self.selections.borrow_mut().entry(selection).or_insert_with(find).clone()
    }

    pub(crate) fn tables_changed(&mut self) {
        self.selections.get_mut().clear();
        self.binding_plan = None;
        self.tweens.clear();
    }

    /// How many rows a look at every object of a class goes through.
    pub(crate) fn rows_of(&self, class: Name) -> usize {
        self.select(Selection::Class(class)).iter().map(|&table| 1 + self.tables[table].ids.len()).sum()
    }

    /// The live objects of a class and its subclasses, class by class.
    pub fn each(&self, class: Name) -> impl Iterator<Item = ObjectId> {
        let tables = self.select(Selection::Class(class));
        (0..tables.len()).flat_map(move |at| self.tables[tables[at]].objects()).filter(|&id| self.is_live(id))
    }

    /// The same in order of creation, and top-level objects by name.
    pub fn all(&self, class: Name) -> Vec<ObjectId> {
        let mut all: Vec<_> = self.each(class).collect();
        all.sort_by_key(|&id| self.age(id));
        all
    }

    pub(crate) fn age(&self, id: ObjectId) -> (Option<Name>, u64) {
        let object = self.object(id);
        if object.parent == ObjectId::NONE { (self.ties(id).name, 0) } else { (None, serial(id)) }
    }

    /// What it moves and dies with; for an entity at the root, the scene.
    #[inline]
    pub fn parent(&self, id: ObjectId) -> ObjectId {
        self.object(id).parent
    }

    /// In no particular order, dying ones too.
    pub(crate) fn raw_children(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        let at = |slot: u32| (slot != 0).then_some(slot as usize);
        std::iter::successors(at(self.ties(id).first_child), move |&child| at(self.ties[child].next_sibling))
            .map(|child| self.objects[child].id)
    }

    /// Its live parts, as they stand in the markup.
    pub fn parts(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.ties(id).parts.iter().copied().filter(|&part| self.is_live(part))
    }

    /// Its live children: its own parts as they stand in the markup, and then others in order of creation.
    pub fn children(&self, id: ObjectId) -> Vec<ObjectId> {
        let own = self.parts(id).filter(|&part| self.parent(part) == id);
        let mut others: Vec<_> =
            self.raw_children(id).filter(|&child| self.is_live(child) && self.ties(child).encloser != id).collect();
        others.sort_unstable_by_key(|child| child.0);
        own.chain(others).collect()
    }

    pub fn is_a(&self, id: ObjectId, class: Name) -> bool {
        self.find(id).is_some() && self.layout(id).is_a(class)
    }

    pub fn name(&self, id: ObjectId) -> Option<Name> {
        self.find_ties(id)?.name
    }

    pub fn global(&self, name: Name) -> Option<ObjectId> {
        self.globals.get(&name).copied()
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn game(&self) -> ObjectId {
        self.game
    }

    pub fn scene(&self) -> ObjectId {
        self.scene
    }

    pub fn tick(&self) -> u64 {
        self.tick
    }

    pub fn object_count(&self) -> usize {
        self.objects.len() - self.free_slots.len() - 1
    }
}

impl Objects for World {
    #[inline]
    fn is_alive(&self, id: ObjectId) -> bool {
        self.find(id).is_some_and(|object| object.life != Life::Dying)
    }

    fn describe(&self, id: ObjectId) -> String {
        World::describe(self, id)
    }
}

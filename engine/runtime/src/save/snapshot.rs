//! A world as a save holds it. Objects are named by their serial numbers, and zero is none.

use std::sync::Arc;

use lindwurm_base::{MAX_NESTING, MAX_OBJECTS, Name, with_deep_stack};
use lindwurm_program::{Class, Item, ItemKind, Part, Program, Value};
use lindwurm_vm::ObjectId;
use lindwurm_vm::stored::{Packer, Stored, Unpacker};
use rand_pcg::Pcg32;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::envelope::{Format, unencodable};
use super::{SaveError, SetAside};
use crate::column_set::ColumnSet;
use crate::input::InputState;
use crate::watch::Stir;
use crate::world::{Life, id_of, serial};
use crate::{World, physics};

/// Version 3 adds what has a `default` here and in the classes, and the shared and plain lists of [`Stored`].
const FORMAT: Format = Format { kind: "save", versions: 2..=3, is_packed: true };

#[derive(Serialize, Deserialize)]
struct Snapshot {
    content_hash: u64,
    content: Vec<SavedItem>,
    game: Option<Name>,
    scene: u64,
    next_scene: u64,
    tick: u64,
    next_serial: u64,
    random: Pcg32,
    input: InputState,
    switched_off: Vec<(Name, u64)>,
    objects: Vec<SavedObject>,
    physics_engine: String,
    #[serde(with = "serde_bytes")]
    physics: Vec<u8>,
    /// What physics has yet to take in.
    stirred: Vec<(u64, Stir)>,
    joints_stirred: bool,
    prepared: u64,
    /// The strings, lists and maps that several places hold.
    #[serde(default)]
    shared: Vec<Stored>,
    #[serde(default)]
    set_aside: SetAside,
}

/// The part of a [`Snapshot`] that tells what it was made under.
#[derive(Deserialize)]
struct Content {
    content: Vec<SavedItem>,
    game: Option<Name>,
}

impl Content {
    fn into_program(self) -> Program {
        let mut program = Program::default();
        for SavedItem { name, object, classes } in self.content {
            let kind = object.map_or(ItemKind::Class, ItemKind::Object);
            program.set(name, Some(Arc::new(Item { classes, ..Item::bare(name, kind) })));
        }
        program.game = self.game;
        program
    }
}

/// The classes and top-level objects that a save was made under, without code.
pub fn saved_content(save: &[u8]) -> Result<Program, SaveError> {
    FORMAT.unseal(save).map(Content::into_program)
}

#[derive(Serialize, Deserialize)]
struct SavedItem {
    name: Name,
    object: Option<Part>,
    classes: Vec<Arc<Class>>,
}

#[derive(Serialize, Deserialize)]
struct SavedObject {
    serial: u64,
    class: Name,
    name: Option<Name>,
    life: Life,
    parent: u64,
    encloser: u64,
    parts: Vec<u64>,
    /// A bit for each of the first 64 columns that `spawn` gave a value, and then for each further 64.
    given: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    given_beyond: Vec<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unchanged: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unstarted: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unlinked: bool,
    /// In the order of the saved class's columns, which name them.
    values: Vec<Stored>,
}

/// A world as it was at one moment. Taking it is quick, and any thread can make a save of it.
pub struct Capture {
    /// Still without its content and its physics.
    snapshot: Snapshot,
    program: Program,
    /// The items that the world's objects are made from directly.
    in_use: Vec<Name>,
    physics: Option<Box<physics::Physics>>,
}

impl Capture {
    pub fn into_save(self) -> Result<Vec<u8>, SaveError> {
        let Self { snapshot, program, in_use, physics } = self;
        let needed = program.graph.makings(in_use.into_iter().collect());
        let saved = |item: &Arc<Item>| SavedItem {
            name: item.name,
            object: item.object().cloned(),
            classes: item.classes.clone(),
        };
        with_deep_stack(|| {
            let snapshot = Snapshot {
                content_hash: World::content_hash(&program),
                content: program.items().into_iter().filter(|item| needed.contains(&item.name)).map(saved).collect(),
                physics: postcard::to_stdvec(&physics).map_err(unencodable)?,
                ..snapshot
            };
            FORMAT.seal(&snapshot)
        })
    }
}

impl World {
    pub fn to_save(&self) -> Result<Vec<u8>, SaveError> {
        self.capture().into_save()
    }

    pub fn capture(&self) -> Capture {
        let classes = self.table_of.values().map(|&table| self.tables[table].layout.class.item);
        let in_use = classes.chain(self.globals.keys().copied()).collect();
        let mut packer = Packer::new(self, serial);
        let saved = |id: ObjectId| {
            let (object, ties, layout) = (self.object(id), self.ties(id), self.layout(id));
            SavedObject {
                serial: serial(id),
                class: layout.class.key,
                name: ties.name,
                life: object.life,
                parent: serial(object.parent),
                encloser: serial(ties.encloser),
                parts: ties.parts.iter().map(|&part| serial(part)).collect(),
                given: ties.given.words().first().copied().unwrap_or(0),
                given_beyond: ties.given.words().iter().skip(1).copied().collect(),
                unchanged: !object.changed,
                unstarted: !object.started && object.life == Life::Dormant,
                unlinked: ties.unlinked,
                values: layout
                    .columns
                    .iter()
                    .enumerate()
                    .map(|(at, column)| packer.pack(self.cell(id, at), &column.field.ty))
                    .collect(),
            }
        };
        let snapshot = Snapshot {
            content_hash: 0,
            content: Vec::new(),
            game: self.program.game,
            scene: serial(self.scene),
            next_scene: self.next_scene.map_or(0, serial),
            tick: self.tick,
            next_serial: self.next_serial,
            random: self.random.clone(),
            input: self.input.clone(),
            switched_off: self.switched_off.clone(),
            objects: self.ids().into_iter().map(saved).collect(),
            physics_engine: physics::ENGINE.to_owned(),
            physics: Vec::new(),
            stirred: self
                .watch
                .stirred
                .iter()
                .map(|&id| (serial(id), self.find(id).map_or(Stir::Remade, |object| object.marks.stir)))
                .collect(),
            joints_stirred: self.watch.joints,
            prepared: self.prepared.map_or(0, serial),
            shared: packer.into_shared(),
            set_aside: self.still_set_aside(),
        };
        Capture { snapshot, program: self.program.clone(), in_use, physics: self.physics_to_store() }
    }

    /// The saved world, under the saved content, and whether that is the same as `present`'s.
    pub(crate) fn from_save(bytes: &[u8], present: &Self) -> Result<(Self, bool), SaveError> {
        let snapshot: Snapshot = FORMAT.unseal(bytes)?;
        let program = Content { content: snapshot.content, game: snapshot.game }.into_program();
        let mut world = Self::empty(program, present.columns, 0);
        (world.meshes, world.bitmaps, world.budget) = (present.meshes.clone(), present.bitmaps.clone(), present.budget);
        world.shapes = present.shapes.clone();
        (world.tick, world.next_serial, world.random) = (snapshot.tick, snapshot.next_serial, snapshot.random);
        (world.input, world.switched_off) = (snapshot.input, snapshot.switched_off);
        let ids = world
            .fill(&snapshot.objects, &snapshot.shared)
            .filter(|_| snapshot.set_aside.is_well_formed())
            .ok_or_else(|| SaveError::Damaged("its objects do not fit together".to_owned()))?;
        (world.scene, world.next_scene) =
            (ids.get(&snapshot.scene).copied().unwrap_or_default(), ids.get(&snapshot.next_scene).copied());
        world.set_aside = snapshot.set_aside.into();
        world.prepared = ids.get(&snapshot.prepared).copied();
        // Otherwise every body is still stirred from being filled in, and so is made anew.
        if snapshot.physics_engine == physics::ENGINE
            && let Ok(mut physics) = postcard::from_bytes::<Option<Box<physics::Physics>>>(&snapshot.physics)
        {
            physics.iter_mut().for_each(|physics| physics.relink(&world, &ids));
            world.physics = physics;
            let id = |serial| ids.get(&serial).copied().unwrap_or(id_of(serial, 0));
            world.resume_watch(
                snapshot.stirred.into_iter().map(|(serial, stir)| (id(serial), stir)),
                snapshot.joints_stirred,
            );
        }
        Ok((world, snapshot.content_hash == Self::content_hash(&present.program)))
    }

    fn fill(&mut self, objects: &[SavedObject], shared: &[Stored]) -> Option<FxHashMap<u64, ObjectId>> {
        let is_ordered = objects.is_sorted_by(|a, b| a.serial < b.serial) && objects.last()?.serial < self.next_serial;
        (is_ordered && objects.len() <= 2 * MAX_OBJECTS).then_some(())?;
        let mut ids = FxHashMap::default();
        for saved in objects {
            let table =
                self.table_for(saved.class).filter(|&table| self.tables[table].columns.len() == saved.values.len())?;
            ids.insert(saved.serial, self.allocate(table, saved.serial, saved.life));
        }
        // A dead object keeps its serial number, in the slot that is never used.
        let id = |serial: u64| ids.get(&serial).copied().unwrap_or(id_of(serial, 0));
        let mut unpacker = Unpacker::new(shared, &id);
        for saved in objects {
            let own = id(saved.serial);
            let object = self.object_mut(own);
            (object.started, object.changed) = (!saved.unstarted, !saved.unchanged);
            let ties = self.ties_mut(own);
            (ties.name, ties.encloser) = (saved.name, id(saved.encloser));
            ties.given = ColumnSet::from_words(std::iter::once(saved.given).chain(saved.given_beyond.iter().copied()));
            ties.unlinked = saved.unlinked;
            ties.parts = saved.parts.iter().map(|&part| id(part)).collect();
            self.attach(own, ids.get(&saved.parent).copied().unwrap_or_default());
            self.globals.extend(saved.name.filter(|_| saved.parent == 0).map(|name| (name, own)));
            self.dying.extend((saved.life == Life::Dying).then_some(own));
            let layout = self.layout(own).clone();
            for (number, (value, column)) in saved.values.iter().zip(&layout.columns).enumerate() {
                unpacker.unpack(self.unwatched(own, number), &column.field.ty, value).ok()?;
                self.watch.pauses_entities |=
                    matches!(value, Stored::Bool(true)) && layout.pauses_an_entity(column, &Value::Bool(true));
            }
        }
        (0..self.tables.len()).for_each(|table| self.tidy(table));
        let is_rooted = |&id: &ObjectId| {
            std::iter::successors(self.find(id), |inner| self.find(inner.parent)).nth(4 * MAX_NESTING).is_none()
        };
        ids.values().all(is_rooted).then_some(ids)
    }
}

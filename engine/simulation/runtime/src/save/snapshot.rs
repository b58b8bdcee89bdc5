//! A world as a save holds it. Objects are named by their serial numbers, and zero is none.

use std::sync::Arc;

use lindwurm_base::{MAX_NESTING, MAX_OBJECTS, Name, with_deep_stack};
use lindwurm_physics::{Pending, STORED_LAYOUT, Staleness, StoredPhysics};
use lindwurm_program::{Class, Item, ItemKind, Part, Program};
use lindwurm_vm::ObjectId;
use lindwurm_vm::stored::{Packer, Stored, Unpacker};
use lindwurm_world::{ColumnSet, Life, Role, SavedLinks, Serial, Store};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::envelope::{Format, unencodable};
use super::{SaveError, SetAside, content_hash, number_of};
use crate::World;
use crate::input::InputState;
use crate::random::Random;
use crate::run::HandlerId;
use crate::scenes::{Suspended, Transition};
use crate::tasks::{SavedTasks, Tasks};

/// Version 3 adds what has a `default` here and in the classes, and the shared and plain lists of [`Stored`].
const FORMAT: Format = Format { kind: "save", versions: 2..=3, is_packed: true };

#[derive(Serialize, Deserialize)]
struct Snapshot {
    content_hash: u64,
    content: Vec<SavedItem>,
    game: Option<Name>,
    scene: Serial,
    next_scene: Serial,
    tick: u64,
    next_serial: Serial,
    random: Random,
    input: InputState,
    switched_off: Vec<HandlerId>,
    objects: Vec<SavedObject>,
    physics_engine: String,
    #[serde(with = "serde_bytes")]
    physics: Vec<u8>,
    /// The changes that physics has yet to take in.
    stirred: Vec<(Serial, Staleness)>,
    joints_stirred: bool,
    prepared: Serial,
    /// The strings, lists and maps that several places hold.
    #[serde(default)]
    shared: Vec<Stored>,
    #[serde(default)]
    set_aside: SetAside,
    #[serde(default)]
    tasks: SavedTasks,
    #[serde(default)]
    transition: Transition,
    /// Each with the pairs that touched in it.
    #[serde(default)]
    suspended: Vec<(Serial, Vec<[Serial; 2]>)>,
    #[serde(default)]
    resumed_contacts: Vec<[Serial; 2]>,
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
    serial: Serial,
    class: Name,
    name: Option<Name>,
    life: Life,
    parent: Serial,
    encloser: Serial,
    parts: Vec<Serial>,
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
    physics: StoredPhysics,
}

impl SavedObject {
    fn of(store: &Store, id: ObjectId, packer: &mut Packer) -> Self {
        let (layout, life) = (store.layout(id), store.life(id).unwrap_or_default());
        let (&given, given_beyond) = store.given(id).words().split_first().unwrap_or((&0, &[]));
        let pack = |(index, column): (usize, &lindwurm_world::ColumnLayout)| {
            packer.pack(store.cell(id, index), &column.field.ty)
        };
        Self {
            serial: Serial::of(id),
            class: layout.class.key,
            name: store.name(id),
            life,
            parent: Serial::of(store.parent(id)),
            encloser: Serial::of(store.encloser(id)),
            parts: store.part_slots(id).iter().copied().map(Serial::of).collect(),
            given,
            given_beyond: given_beyond.to_vec(),
            unchanged: !store.is_modified(id),
            unstarted: !store.has_started(id) && life == Life::Dormant,
            unlinked: store.is_unlinked(id),
            values: layout.columns.iter().enumerate().map(pack).collect(),
        }
    }
}

impl Capture {
    pub(super) fn of(world: &World) -> Self {
        let _span = tracing::info_span!("capture").entered();
        let (store, state, physics) = (&world.store, &world.state, &world.features.physics);
        let classes = store.all_tables().map(|table| store.table(table).layout().class.item);
        let in_use = classes.chain(store.globals().map(|(name, _)| name)).collect();
        let (mut packer, pending) = (Packer::new(store, number_of), physics.pending(store));
        let serials = |pairs: &[[ObjectId; 2]]| pairs.iter().map(|pair| pair.map(Serial::of)).collect();
        let snapshot = Snapshot {
            content_hash: 0,
            content: Vec::new(),
            game: store.program().game,
            scene: Serial::of(store.scene()),
            next_scene: state.next_scene.map_or(Serial::NONE, |(scene, _)| Serial::of(scene)),
            transition: state.next_scene.map(|(_, transition)| transition).unwrap_or_default(),
            suspended: state.suspended.iter().map(|it| (Serial::of(it.scene), serials(&it.contacts))).collect(),
            resumed_contacts: serials(&state.resumed_contacts),
            tick: state.tick,
            next_serial: store.next_serial(),
            random: state.random.clone(),
            input: state.input.clone(),
            switched_off: state.switched_off.clone(),
            objects: store.ids().into_iter().map(|id| SavedObject::of(store, id, &mut packer)).collect(),
            physics_engine: STORED_LAYOUT.to_owned(),
            physics: Vec::new(),
            stirred: pending.bodies,
            joints_stirred: pending.joints,
            prepared: state.prepared_scene.map_or(Serial::NONE, Serial::of),
            tasks: state.tasks.to_saved(&mut packer, state.tick),
            shared: packer.into_shared(),
            set_aside: state.set_aside.still_needed(store),
        };
        Self { snapshot, program: store.program().clone(), in_use, physics: physics.to_stored(store) }
    }

    /// # Errors
    /// If it is too large for a save.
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
                content_hash: content_hash(&program),
                content: program.items().into_iter().filter(|item| needed.contains(&item.name)).map(saved).collect(),
                physics: physics.to_bytes().map_err(unencodable)?,
                ..snapshot
            };
            FORMAT.seal(&snapshot)
        })
    }
}

/// The saved world, under the saved content, and whether that is the same as `present`'s.
pub(super) fn read(bytes: &[u8], present: &World) -> Result<(World, bool), SaveError> {
    let snapshot: Snapshot = FORMAT.unseal(bytes)?;
    let content = Content { content: snapshot.content, game: snapshot.game }.into_program();
    let environment = &present.environment;
    let mut world = World::new(content, present.store.program(), environment.assets.clone(), environment.budget);
    let (store, state) = (&mut world.store, &mut world.state);
    // Half of each range is left for the game to go on in.
    let has_room = snapshot.next_serial.0 < Serial::MAX.0 / 2 && snapshot.tick < i64::MAX as u64 / 2;
    let damaged = || SaveError::Damaged("its objects do not fit together".to_owned());
    if !has_room || !snapshot.set_aside.is_well_formed() {
        return Err(damaged());
    }
    let ids = fill(store, &snapshot.objects, &snapshot.shared, snapshot.next_serial).ok_or_else(damaged)?;
    let id_of = |serial: Serial| ids.get(&serial).copied().unwrap_or(serial.dead_id());
    let id_of_number = |number| id_of(Serial(number));
    let mut unpacker = Unpacker::new(&snapshot.shared, &id_of_number);
    state.tasks = Tasks::from_saved(snapshot.tasks, &mut unpacker, id_of, snapshot.tick).ok_or_else(damaged)?;
    let scene_of = |serial| ids.get(&serial).copied().filter(|&id| store.role(id) == Some(Role::Scene));
    let scene = scene_of(snapshot.scene).filter(|&scene| store.is_live(scene)).ok_or_else(damaged)?;
    if store.role(store.game()) != Some(Role::Game) || !store.is_live(store.game()) {
        return Err(damaged());
    }
    state.next_scene = scene_of(snapshot.next_scene).map(|next| (next, snapshot.transition));
    let pairs = |pairs: &[[Serial; 2]]| pairs.iter().map(|pair| pair.map(id_of)).collect();
    let suspended = |(own, contacts): &(_, Vec<_>)| {
        Some(Suspended { scene: scene_of(*own).filter(|&own| own != scene)?, contacts: pairs(contacts) })
    };
    state.suspended = snapshot.suspended.iter().filter_map(suspended).collect();
    state.resumed_contacts = pairs(&snapshot.resumed_contacts);
    state.prepared_scene = scene_of(snapshot.prepared);
    state.tick = snapshot.tick;
    state.random = snapshot.random;
    state.input = snapshot.input;
    state.switched_off = snapshot.switched_off;
    state.set_aside = snapshot.set_aside.into();
    store.set_scene(scene);
    world.features.physics.share_shapes(&present.features.physics);
    let pending = Pending { bodies: snapshot.stirred, joints: snapshot.joints_stirred };
    world.features.physics.restore(store, (&snapshot.physics_engine, &snapshot.physics), pending, id_of);
    Ok((world, snapshot.content_hash == content_hash(present.store.program())))
}

/// `None` if the objects do not fit the store's classes, or each other.
fn fill(
    store: &mut Store,
    objects: &[SavedObject],
    shared: &[Stored],
    next_serial: Serial,
) -> Option<FxHashMap<Serial, ObjectId>> {
    let is_ordered = objects.is_sorted_by(|a, b| a.serial < b.serial);
    if !is_ordered
        || objects.first()?.serial == Serial::NONE
        || objects.last()?.serial >= next_serial
        || objects.len() > 2 * MAX_OBJECTS
    {
        return None;
    }
    let mut ids = FxHashMap::default();
    for saved in objects {
        let table = store
            .ensure_table(saved.class)
            .filter(|&table| store.table(table).layout().columns.len() == saved.values.len())?;
        ids.insert(saved.serial, store.insert_saved(table, saved.serial, saved.life));
    }
    // A dead object keeps its serial number.
    let id_of = |serial: Serial| ids.get(&serial).copied().unwrap_or(serial.dead_id());
    let id_of_number = |number| id_of(Serial(number));
    let mut unpacker = Unpacker::new(shared, &id_of_number);
    for saved in objects {
        let id = id_of(saved.serial);
        let links = SavedLinks {
            name: saved.name,
            parent: ids.get(&saved.parent).copied().unwrap_or(ObjectId::NONE),
            encloser: id_of(saved.encloser),
            parts: saved.parts.iter().copied().map(id_of).collect(),
            given: ColumnSet::from_words(std::iter::once(saved.given).chain(saved.given_beyond.iter().copied())),
        };
        let is_in_a_ring = store.ancestors(links.parent).take(4 * MAX_NESTING).any(|above| above == id);
        if is_in_a_ring || store.ancestors(links.parent).nth(4 * MAX_NESTING).is_some() {
            return None;
        }
        store.link_saved(id, links);
        store.set_started(id, !saved.unstarted);
        store.set_modified(id, !saved.unchanged);
        store.set_unlinked(id, saved.unlinked);
        let layout = store.layout(id).clone();
        for (index, (value, column)) in saved.values.iter().zip(&layout.columns).enumerate() {
            unpacker.unpack(store.cell_unwatched(id, index), &column.field.ty, value).ok()?;
        }
    }
    store.finish_restoring(next_serial);
    let is_rooted = |&id: &ObjectId| {
        store.ancestors(id).nth(4 * MAX_NESTING).is_none() && store.enclosers(id).nth(4 * MAX_NESTING).is_none()
    };
    ids.values().all(is_rooted).then_some(ids)
}

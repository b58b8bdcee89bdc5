//! What a restore found no place for, such as all that belongs to a mod which is absent. Later saves carry it along,
//! and a later restore puts it back once the content has a place for it again.

use std::collections::VecDeque;

use lindwurm_base::{Name, native};
use lindwurm_program::{Blueprint, PartSlot, Reference, Storage, Value};
use lindwurm_vm::{ObjectId, Objects};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::World;
use crate::lifecycle::Batch;
use crate::references::Numbering;
use crate::world::serial;

/// Objects go by their serial numbers, and values are [portable](World::portable).
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SetAside {
    objects: Vec<AbsentObject>,
    fields: Vec<AbsentValue>,
    /// What `fields` point into, so that a value which many objects share is stored once.
    values: Vec<Value>,
    /// The shared ones among those, by their addresses.
    #[serde(skip)]
    shared: FxHashMap<usize, usize>,
}

#[derive(Clone, Serialize, Deserialize)]
struct AbsentObject {
    serial: u64,
    origin: Origin,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Progress {
    Unstarted,
    Started,
    Despawned,
}

/// Where an object comes from.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Origin {
    TopLevel(Name),
    Part { holder: u64, fingerprint: u64 },
    Spawned { class: Name, parent: u64 },
}

/// What play had made of a field.
#[derive(Clone, Serialize, Deserialize)]
struct AbsentValue {
    object: u64,
    field: Name,
    value: usize,
    /// What the field was given instead, if it is there.
    stand_in: Option<usize>,
}

/// Of a part's name, or of all that is said of one that has none. It is the same in every run.
fn fingerprint(slot: &PartSlot) -> Option<u64> {
    let part = slot.blueprint.as_ref()?;
    let templates: Vec<_> = part.sites.iter().filter(|_| slot.name.is_none()).map(|site| &site.template).collect();
    postcard::to_stdvec(&(slot.name.unwrap_or(part.class.named), templates)).ok().map(|bytes| xxh3_64(&bytes))
}

impl Origin {
    pub fn part(holder: ObjectId, slot: &PartSlot) -> Option<Self> {
        Some(Self::Part { holder: serial(holder), fingerprint: fingerprint(slot)? })
    }

    /// `None` for what a TileMap, a Spawner or a Repeater has made, since that makes its own again.
    pub fn spawned(world: &World, id: ObjectId) -> Option<Self> {
        let parent = world.parent(id);
        let is_made = world.is_a(parent, native!("TileMap")) || world.ties(id).encloser != ObjectId::NONE;
        (!is_made).then(|| Self::Spawned { class: world.layout(id).class.key, parent: serial(parent) })
    }

    /// The object without which it cannot come back.
    fn owner(self) -> Option<u64> {
        match self {
            Self::TopLevel(_) => None,
            Self::Part { holder: owner, .. } | Self::Spawned { parent: owner, .. } => Some(owner),
        }
    }
}

impl SetAside {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.fields.is_empty()
    }

    pub fn is_well_formed(&self) -> bool {
        self.fields
            .iter()
            .flat_map(|field| field.stand_in.into_iter().chain([field.value]))
            .all(|at| at < self.values.len())
    }

    pub fn add_object(&mut self, world: &World, id: ObjectId, origin: Origin) {
        let progress = if world.object(id).started { Progress::Started } else { Progress::Unstarted };
        self.objects.push(AbsentObject { serial: serial(id), origin, progress });
    }

    pub fn add_despawned(&mut self, id: ObjectId, origin: Origin) {
        self.objects.push(AbsentObject { serial: serial(id), origin, progress: Progress::Despawned });
    }

    pub fn add_value(&mut self, id: ObjectId, field: Name, value: Value, stand_in: Option<Value>) {
        self.add(serial(id), field, value, stand_in);
    }

    fn add(&mut self, object: u64, field: Name, value: Value, stand_in: Option<Value>) {
        let (value, stand_in) = (self.index_of(value), stand_in.map(|value| self.index_of(value)));
        self.fields.push(AbsentValue { object, field, value, stand_in });
    }

    fn index_of(&mut self, value: Value) -> usize {
        let next = self.values.len();
        let index = value.shared_address().map_or(next, |address| *self.shared.entry(address).or_insert(next));
        if index == next {
            self.values.push(value);
        }
        index
    }

    /// A scene that is loaded or left has none of what it had. All that hung on that goes with the next save.
    pub fn forget_scene(&mut self, scene: ObjectId) {
        self.objects.retain(|object| object.origin.owner() != Some(serial(scene)));
        self.fields.retain(|field| field.object != serial(scene));
    }
}

/// Offers each object until a whole round takes none, since one may be listed before its owner. Gives the rest.
fn offer_all(objects: &[AbsentObject], mut takes: impl FnMut(&AbsentObject) -> bool) -> Vec<AbsentObject> {
    let mut left = objects.to_vec();
    loop {
        let before = left.len();
        left.retain(|object| !takes(object));
        if left.len() == before {
            return left;
        }
    }
}

/// The world's objects by serial number, and the parts that are free to stand for absent ones.
struct Homecoming {
    ids: FxHashMap<u64, ObjectId>,
    /// From this serial number on, objects were made by the restore and have no state of their own.
    first_new: u64,
    /// By holder, and then by fingerprint.
    new_parts: FxHashMap<ObjectId, FxHashMap<u64, VecDeque<ObjectId>>>,
    batch: Batch,
}

impl World {
    fn by_serial(&self) -> FxHashMap<u64, ObjectId> {
        self.ids().into_iter().filter(|&id| self.is_alive(id)).map(|id| (serial(id), id)).collect()
    }

    /// What a save must carry along: without what has lost its owner, and with what play has done to the stand-ins.
    pub(super) fn still_set_aside(&self) -> SetAside {
        let (mut kept, aside) = (SetAside::default(), &*self.set_aside);
        if aside.is_empty() {
            return kept;
        }
        let (ids, mut absent) = (self.by_serial(), FxHashSet::default());
        offer_all(&aside.objects, |object| {
            let has_owner =
                object.origin.owner().is_none_or(|owner| ids.contains_key(&owner) || absent.contains(&owner));
            if has_owner {
                absent.insert(object.serial);
                kept.objects.push(object.clone());
            }
            has_owner
        });
        let mut converter = self.converter(Numbering::Serials(&ids));
        // Held twice, a value counts as shared.
        let values = aside.values.clone();
        for field in &aside.fields {
            let (value, id) = (&values[field.value], ids.get(&field.object).copied());
            let Some((id, column)) = id.and_then(|id| Some((id, self.layout(id).column(field.field)?))) else {
                if id.is_some() || absent.contains(&field.object) {
                    kept.add(field.object, field.field, value.clone(), None);
                }
                continue;
            };
            let ty = &self.layout(id).columns[column].field.ty;
            let now = self.portable(&self.read(id, column), ty);
            if let Some(stand_in) = field.stand_in.map(|at| &values[at]).filter(|&stand_in| *stand_in == now) {
                kept.add(field.object, field.field, value.clone(), Some(stand_in.clone()));
            } else if let whole = converter.with_leftovers(&now, value, ty)
                && whole != now
            {
                kept.add(field.object, field.field, whole, Some(now));
            }
        }
        kept
    }

    /// After a restore has taken in other content. `newer` is what that has just set aside, and `created` what it has
    /// made and is to start.
    pub(crate) fn bring_back(&mut self, newer: SetAside, first_new: u64, created: &mut Vec<ObjectId>) {
        let earlier = std::mem::take(&mut self.set_aside);
        if earlier.is_empty() {
            self.set_aside = newer.into();
            return;
        }
        let mut home =
            Homecoming { ids: self.by_serial(), first_new, new_parts: FxHashMap::default(), batch: Batch::default() };
        let mut left = SetAside {
            objects: offer_all(&earlier.objects, |object| self.bring_back_object(object, &mut home)),
            ..SetAside::default()
        };
        created.extend(self.finish(home.batch));
        created.retain(|&id| self.is_live(id) && !self.object(id).started);
        let ids = home.ids;
        let renumbered = |number: u64| ids.get(&number).map_or(number, |&id| serial(id));
        for object in &mut left.objects {
            if let Origin::Part { holder: owner, .. } | Origin::Spawned { parent: owner, .. } = &mut object.origin {
                *owner = renumbered(*owner);
            }
        }
        for field in &earlier.fields {
            let (value, id) = (&earlier.values[field.value], ids.get(&field.object).copied());
            let stand_in = match id.map(|id| self.bring_back_value(id, field.field, value, &ids)) {
                Some(Return::Whole) => continue,
                Some(Return::Partly(stand_in)) => Some(stand_in),
                Some(Return::NoPlace) | None => None,
            };
            left.add(renumbered(field.object), field.field, with_numbers(value, renumbered), stand_in);
        }
        // Of two entries for one field, the earlier has more of it.
        let known: FxHashSet<_> = earlier.fields.iter().map(|field| (field.object, field.field)).collect();
        let values = newer.values.clone();
        for field in newer.fields.iter().filter(|field| !known.contains(&(field.object, field.field))) {
            left.add(
                field.object,
                field.field,
                values[field.value].clone(),
                field.stand_in.map(|at| values[at].clone()),
            );
        }
        left.objects.extend(newer.objects);
        self.set_aside = left.into();
    }

    fn bring_back_object(&mut self, absent: &AbsentObject, home: &mut Homecoming) -> bool {
        let Some(id) = self.stand_in_for(absent.origin, home) else { return false };
        match absent.progress {
            Progress::Despawned => self.despawn(id),
            Progress::Started => self.object_mut(id).started = true,
            Progress::Unstarted => {}
        }
        home.ids.insert(absent.serial, id);
        true
    }

    fn stand_in_for(&mut self, origin: Origin, home: &mut Homecoming) -> Option<ObjectId> {
        let (program, first_new) = (self.program.clone(), home.first_new);
        match origin {
            Origin::TopLevel(name) => self.global(name).filter(|&id| serial(id) >= first_new),
            Origin::Part { holder, fingerprint: wanted } => {
                let holder = *home.ids.get(&holder)?;
                let new_parts = home.new_parts.entry(holder).or_insert_with(|| {
                    let slots = self.blueprint_of(&program, holder).map(|holder| holder.parts()).unwrap_or_default();
                    let mut parts = FxHashMap::<_, VecDeque<_>>::default();
                    for (slot, &part) in slots.iter().zip(&self.ties(holder).parts) {
                        if let Some(fingerprint) = fingerprint(slot).filter(|_| serial(part) >= first_new) {
                            parts.entry(fingerprint).or_default().push_back(part);
                        }
                    }
                    parts
                });
                new_parts.get_mut(&wanted)?.pop_front().filter(|&part| self.find(part).is_some())
            }
            Origin::Spawned { class, parent } => {
                let blueprint = Blueprint::of_class(&program, class).filter(|it| !it.class.is_abstract)?;
                let parent = *home.ids.get(&parent)?;
                self.check_place(class, parent).ok()?;
                let id = self.create(&blueprint, parent, ObjectId::NONE, &mut home.batch);
                self.object_mut(id).changed = true;
                Some(id)
            }
        }
    }

    fn bring_back_value(&mut self, id: ObjectId, field: Name, value: &Value, ids: &FxHashMap<u64, ObjectId>) -> Return {
        let layout = self.layout(id).clone();
        // A `was=` that comes a version late still finds the value, unless play has given the field another.
        let renamed = || layout.columns.iter().position(|column| column.field.was.contains(field));
        let is_as_authored = |&column: &usize| self.read(id, column) == self.authored_value(id, column);
        let Some(column) = layout.column(field).or_else(|| renamed().filter(is_as_authored)) else {
            return Return::NoPlace;
        };
        let (field, is_state) = (&layout.columns[column].field, layout.state == Some(column));
        // The engine has worked these out anew for the new object.
        if field.read_only || self.is_bound(id, column) {
            return Return::Whole;
        }
        let (fitting, is_whole) = if is_state {
            let is_known = matches!(value, Value::Word(state) if layout.class.states.contains(state));
            (is_known.then(|| value.clone()), is_known)
        } else {
            let from = Some(&field.ty).filter(|_| field.storage != Storage::Column);
            let conversion = self.converter(Numbering::Serials(ids)).convert(value, from, &field.ty);
            (conversion.value, conversion.dropped.is_empty())
        };
        if let Some(fitting) = fitting {
            self.write(id, column, fitting, &mut Batch::default());
            self.object_mut(id).changed = true;
        }
        if is_whole { Return::Whole } else { Return::Partly(self.portable(&self.read(id, column), &field.ty)) }
    }
}

/// How much of a value has found its field again.
enum Return {
    Whole,
    /// The field holds this now.
    Partly(Value),
    NoPlace,
}

/// An object that has come back has another serial number.
fn with_numbers(value: &Value, renumbered: impl Fn(u64) -> u64) -> Value {
    let mut differs = false;
    value.visit_objects(&mut |reference| {
        differs |= matches!(*reference, Reference::Live(number) if renumbered(number) != number)
    });
    if !differs {
        return value.clone();
    }
    value.map_objects(&mut |reference| match *reference {
        Reference::Live(number) => Value::Object(Reference::Live(renumbered(number))),
        _ => Value::Object(reference.clone()),
    })
}

//! What a restore found no place for, such as all that belongs to a mod which is absent. Later saves carry it along,
//! and a later restore [puts it back](super::homecoming) once the content has a place for it again.

use lindwurm_base::Name;
use lindwurm_program::{Blueprint, Value};
use lindwurm_vm::{ObjectId, Objects};
use lindwurm_world::{ClassFlags, Numbering, Serial, Store};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Objects go by their serial numbers, and values are [portable](Store::portable).
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SetAside {
    pub(super) objects: Vec<AbsentObject>,
    pub(super) fields: Vec<AbsentValue>,
    /// What `fields` point into, so that a value which many objects share is stored once.
    pub(super) values: Vec<Value>,
    /// The shared ones among those, by their addresses.
    #[serde(skip)]
    shared: FxHashMap<usize, usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AbsentObject {
    pub serial: Serial,
    pub origin: Origin,
    pub progress: Progress,
    /// Play may have given it another than its origin tells.
    pub parent: Serial,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Progress {
    Unstarted,
    Started,
    Despawned,
}

/// Where an object comes from.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Origin {
    TopLevel(Name),
    Part {
        holder: Serial,
        class: Name,
        identity: PartIdentity,
    },
    /// See [`BuiltChild`](crate::feature::BuiltChild).
    Built {
        holder: Serial,
        key: u64,
    },
    Spawned {
        class: Name,
        parent: Serial,
    },
}

/// What tells a part from its siblings in every run.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum PartIdentity {
    Name(Name),
    /// A hash of all that is said of one that has no name.
    Markup(u64),
}

/// What play had made of a field.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AbsentValue {
    pub object: Serial,
    pub field: Name,
    pub value: usize,
    /// What the field was given instead, if it is there.
    pub stand_in: Option<usize>,
}

impl PartIdentity {
    pub fn of(part: &Blueprint) -> Option<Self> {
        if let Some(name) = part.sites.first()?.name {
            return Some(Self::Name(name));
        }
        let templates: Vec<_> = part.sites.iter().map(|site| &site.template).collect();
        postcard::to_stdvec(&templates).ok().map(|bytes| Self::Markup(xxh3_64(&bytes)))
    }
}

impl Origin {
    pub fn part(holder: ObjectId, part: &Blueprint) -> Option<Self> {
        Some(Self::Part { holder: Serial::of(holder), class: part.class.named, identity: PartIdentity::of(part)? })
    }

    pub fn built(holder: ObjectId, key: u64) -> Self {
        Self::Built { holder: Serial::of(holder), key }
    }

    /// `None` for a copy of a template, and for what its parent has built, since those are made again.
    pub fn spawned(store: &Store, id: ObjectId) -> Option<Self> {
        let parent = store.parent(id);
        let is_made =
            store.layout(parent).flags.contains(ClassFlags::BUILDS_CHILDREN) || store.encloser(id) != ObjectId::NONE;
        (!is_made).then(|| Self::Spawned { class: store.layout(id).class.key, parent: Serial::of(parent) })
    }

    /// The object without which it cannot come back.
    pub(super) fn owner_mut(&mut self) -> Option<&mut Serial> {
        match self {
            Self::TopLevel(_) => None,
            Self::Part { holder: owner, .. }
            | Self::Built { holder: owner, .. }
            | Self::Spawned { parent: owner, .. } => Some(owner),
        }
    }

    fn owner(mut self) -> Option<Serial> {
        self.owner_mut().copied()
    }
}

/// The objects that are alive or dormant.
pub(super) fn by_serial(store: &Store) -> FxHashMap<Serial, ObjectId> {
    store.ids().into_iter().filter(|&id| store.is_alive(id)).map(|id| (Serial::of(id), id)).collect()
}

/// Offers each object until a whole round takes none, since one may be listed before its owner. Gives the rest.
pub(super) fn offer_all(objects: &[AbsentObject], mut takes: impl FnMut(&AbsentObject) -> bool) -> Vec<AbsentObject> {
    let mut left = objects.to_vec();
    loop {
        let before = left.len();
        left.retain(|object| !takes(object));
        if left.len() == before {
            return left;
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

    pub fn add_object(&mut self, store: &Store, id: ObjectId, origin: Origin) {
        let progress = if store.has_started(id) { Progress::Started } else { Progress::Unstarted };
        self.objects.push(AbsentObject {
            serial: Serial::of(id),
            origin,
            progress,
            parent: Serial::of(store.parent(id)),
        });
    }

    pub fn add_despawned(&mut self, id: ObjectId, origin: Origin) {
        self.objects.push(AbsentObject {
            serial: Serial::of(id),
            origin,
            progress: Progress::Despawned,
            parent: Serial::NONE,
        });
    }

    pub fn add_value(&mut self, id: ObjectId, field: Name, value: Value, stand_in: Option<Value>) {
        self.add(Serial::of(id), field, value, stand_in);
    }

    pub(super) fn add(&mut self, object: Serial, field: Name, value: Value, stand_in: Option<Value>) {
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
        self.objects.retain(|object| object.origin.owner() != Some(Serial::of(scene)));
        self.fields.retain(|field| field.object != Serial::of(scene));
    }

    /// What a save must carry along: without what has lost its owner, and with what play has done to the stand-ins.
    pub(super) fn still_needed(&self, store: &Store) -> Self {
        let mut kept = Self::default();
        if self.is_empty() {
            return kept;
        }
        let (ids, mut absent) = (by_serial(store), FxHashSet::default());
        offer_all(&self.objects, |object| {
            let has_owner =
                object.origin.owner().is_none_or(|owner| ids.contains_key(&owner) || absent.contains(&owner));
            if has_owner {
                absent.insert(object.serial);
                kept.objects.push(object.clone());
            }
            has_owner
        });
        let mut converter = store.converter(Numbering::Serials(&ids));
        // Held twice, a value counts as shared.
        let values = self.values.clone();
        for field in &self.fields {
            let (value, id) = (&values[field.value], ids.get(&field.object).copied());
            let place = id.and_then(|id| Some((id, store.layout(id).column(field.field)?)));
            let Some((id, column)) = place.filter(|&(id, column)| !store.is_bound(id, column)) else {
                if id.is_some() || absent.contains(&field.object) {
                    kept.add(field.object, field.field, value.clone(), None);
                }
                continue;
            };
            let ty = store.field_type(id, column);
            let now = store.portable(&store.read(id, column), ty);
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
}

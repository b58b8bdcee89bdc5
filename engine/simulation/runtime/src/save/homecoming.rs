//! Putting back what was [set aside](super::set_aside), once a restore has taken in content with a place for it.

use std::collections::VecDeque;

use lindwurm_base::Name;
use lindwurm_program::migration::Renames;
use lindwurm_program::{Blueprint, Class, Program, Reference, Storage, Type, Value, keys};
use lindwurm_vm::{ObjectId, Objects, values};
use lindwurm_world::{Batch, Numbering, Role, Serial};
use rustc_hash::{FxHashMap, FxHashSet};

use super::set_aside::{AbsentObject, Origin, PartIdentity, Progress, SetAside, by_serial, offer_all};
use crate::World;
use crate::blueprints::AuthoredValues;
use crate::feature::class_hook;
use crate::reload::{Losses, Outcome};

struct Homecoming<'a> {
    world: &'a mut World,
    program: &'a Program,
    renames: Renames,
    /// The world's objects, and those that have come back, by the serial numbers that they were set aside under.
    ids: FxHashMap<Serial, ObjectId>,
    /// From this serial number on, objects were made by the restore and have no state of their own.
    first_new: Serial,
    free_slots: FxHashMap<ObjectId, FreeSlots<'a>>,
    /// By holder and key: the built children that are new.
    free_children: FxHashMap<ObjectId, FxHashMap<u64, VecDeque<ObjectId>>>,
    batch: Batch,
}

/// The slots of one holder whose parts are new or not made yet, and so can stand for absent ones.
#[derive(Default)]
struct FreeSlots<'a> {
    parts: FxHashMap<usize, Blueprint<'a>>,
    /// A named part is here under its former names too, and with no class.
    by_identity: FxHashMap<(Option<Name>, PartIdentity), VecDeque<usize>>,
}

/// `outcome` has what the restore has just set aside, and what it has made and is to start.
pub(super) fn bring_back(world: &mut World, outcome: &mut Outcome, first_new: Serial) {
    let (earlier, newer) = (std::mem::take(&mut world.state.set_aside), std::mem::take(&mut outcome.set_aside));
    if earlier.is_empty() {
        world.state.set_aside = newer.into();
        return;
    }
    let program = world.store.program().clone();
    let mut home = Homecoming {
        ids: by_serial(&world.store),
        world,
        program: &program,
        renames: Renames::of(&program),
        first_new,
        free_slots: FxHashMap::default(),
        free_children: FxHashMap::default(),
        batch: Batch::default(),
    };
    let mut left = SetAside::default();
    left.objects = offer_all(&earlier.objects, |object| home.take_object(object));
    home.list_unrecognised(&left.objects, &mut outcome.lost);
    home.restore_parents(&earlier.objects);
    outcome.created.extend(home.world.finish(std::mem::take(&mut home.batch)));
    outcome.created.retain(|&id| home.world.store.is_live(id) && !home.world.store.has_started(id));
    for object in &mut left.objects {
        for serial in object.origin.owner_mut().into_iter().chain([&mut object.parent]) {
            *serial = home.renumbered(*serial);
        }
    }
    home.take_values(&earlier, &mut left);
    // Of two entries for one field, the earlier has more of it.
    let known: FxHashSet<_> = earlier.fields.iter().map(|field| (field.object, field.field)).collect();
    let values = newer.values.clone();
    for field in newer.fields.iter().filter(|field| !known.contains(&(field.object, field.field))) {
        left.add(field.object, field.field, values[field.value].clone(), field.stand_in.map(|at| values[at].clone()));
    }
    left.objects.extend(newer.objects);
    drop(home);
    world.state.set_aside = left.into();
}

impl<'a> Homecoming<'a> {
    /// An object that has come back has another serial number.
    fn renumbered(&self, serial: Serial) -> Serial {
        self.ids.get(&serial).map_or(serial, |&id| Serial::of(id))
    }

    fn present_class(&self, class: Name) -> Name {
        self.renames.classes.get(&class).copied().filter(|_| self.program.class(class).is_none()).unwrap_or(class)
    }

    fn take_object(&mut self, absent: &AbsentObject) -> bool {
        let Some(id) = self.stand_in_for(absent.origin) else { return false };
        let store = &mut self.world.store;
        match absent.progress {
            Progress::Despawned => store.despawn(id),
            Progress::Started => store.set_started(id, true),
            Progress::Unstarted => {}
        }
        // Or its chunk would take it for spare.
        store.set_modified(id, true);
        if absent.serial != Serial::NONE {
            self.ids.insert(absent.serial, id);
        }
        true
    }

    fn stand_in_for(&mut self, origin: Origin) -> Option<ObjectId> {
        let is_new = |id: &ObjectId| Serial::of(*id) >= self.first_new;
        match origin {
            Origin::TopLevel(name) => {
                let store = &self.world.store;
                store.global(name).or_else(|| store.global(*self.renames.objects.get(&name)?)).filter(is_new)
            }
            Origin::Part { holder, class, identity } => {
                self.take_slot(*self.ids.get(&holder)?, self.present_class(class), identity)
            }
            Origin::Built { holder, key } => {
                let (holder, world) = (*self.ids.get(&holder)?, &*self.world);
                let built_children = class_hook(world.store.layout(holder), |hooks| hooks.built_children)?;
                let free = self.free_children.entry(holder).or_insert_with(|| {
                    let mut free = FxHashMap::<_, VecDeque<_>>::default();
                    for (key, child) in built_children(world, holder).into_iter().filter(|(_, child)| is_new(child)) {
                        free.entry(key).or_default().push_back(child);
                    }
                    free
                });
                free.get_mut(&key)?.pop_front().filter(|&child| world.store.exists(child))
            }
            Origin::Spawned { class, parent } => {
                let (class, parent) = (self.present_class(class), *self.ids.get(&parent)?);
                let blueprint = Blueprint::of_class(self.program, class)?;
                self.world.store.check_place(class, parent).ok()?;
                Some(self.world.store.create(&blueprint, parent, ObjectId::NONE, &mut self.batch))
            }
        }
    }

    fn find_free_slots(&self, holder: ObjectId) -> FreeSlots<'a> {
        let (store, mut free) = (&self.world.store, FreeSlots::default());
        let Some(blueprint) = self.world.blueprint_of(self.program, holder) else { return free };
        let holds_templates = class_hook(store.layout(holder), |hooks| hooks.copies).is_some();
        for (slot, (part, &id)) in blueprint.parts().into_iter().zip(store.part_slots(holder)).enumerate() {
            let is_free = if id == ObjectId::NONE { !holds_templates } else { Serial::of(id) >= self.first_new };
            let Some(part) = part.blueprint.filter(|_| is_free) else { continue };
            let Some(identity) = PartIdentity::of(&part) else { continue };
            let class = matches!(identity, PartIdentity::Markup(_)).then_some(part.class.named);
            for identity in std::iter::once(identity).chain(part.sites[0].was.iter().map(PartIdentity::Name)) {
                free.by_identity.entry((class, identity)).or_default().push_back(slot);
            }
            free.parts.insert(slot, part);
        }
        free
    }

    /// A part that its holder has deferred is made now, dormant.
    fn take_slot(&mut self, holder: ObjectId, class: Name, identity: PartIdentity) -> Option<ObjectId> {
        if !self.free_slots.contains_key(&holder) {
            self.free_slots.insert(holder, self.find_free_slots(holder));
        }
        let free = self.free_slots.get_mut(&holder)?;
        let class = matches!(identity, PartIdentity::Markup(_)).then_some(class);
        let slot = free.by_identity.get_mut(&(class, identity))?.pop_front()?;
        let blueprint = free.parts.remove(&slot)?;
        match self.world.store.part_slots(holder)[slot] {
            ObjectId::NONE => Some(self.world.stage_part(holder, slot, &blueprint)),
            part => self.world.store.exists(part).then_some(part),
        }
    }

    /// Tells of the absent parts whose holder has got a new part of their class, which may be the same one, edited.
    fn list_unrecognised(&self, left: &[AbsentObject], lost: &mut Losses) {
        let new_classes: FxHashSet<_> = (self.free_slots.iter())
            .flat_map(|(&holder, free)| free.parts.iter().map(move |(&slot, part)| (holder, slot, part.class.named)))
            .filter(|&(holder, slot, _)| self.world.store.part_slots(holder)[slot] != ObjectId::NONE)
            .map(|(holder, _, class)| (holder, class))
            .collect();
        for object in left {
            if let Origin::Part { holder, class, identity } = object.origin
                && let Some(&holder) = self.ids.get(&holder)
                && new_classes.contains(&(holder, self.present_class(class)))
            {
                let title = keys::title(if let PartIdentity::Name(name) = identity { name } else { class });
                let holder = self.world.store.describe(holder);
                lost.add(format!("`{title}` of `{holder}`, which was set aside: no object is like it now"));
            }
        }
    }

    /// Puts the entities that have come back below the parents that play had given them.
    fn restore_parents(&mut self, objects: &[AbsentObject]) {
        let store = &mut self.world.store;
        for object in objects {
            if let Some((&id, &parent)) = self.ids.get(&object.serial).zip(self.ids.get(&object.parent))
                && store.parent(id) != parent
                && store.role(id) == Some(Role::Entity)
                && store.life(id) == store.life(parent)
                && store.is_alive(id)
                && store.ancestors(parent).all(|above| above != id)
                && store.check_place(store.layout(id).class.key, parent).is_ok()
            {
                store.attach(id, parent);
            }
        }
    }

    /// The column that a value which was set aside can go into.
    fn column_for(&self, id: ObjectId, field: Name, authored: &mut AuthoredValues) -> Option<usize> {
        let (store, layout) = (&self.world.store, self.world.store.layout(id));
        // A `was=` that comes a version late still finds the value, unless play has given the field another.
        let renamed = || layout.columns.iter().position(|column| column.field.was.contains(field));
        let is_as_authored = |&column: &usize| store.read(id, column) == authored.get(id, column);
        layout.column(field).or_else(|| renamed().filter(is_as_authored)).filter(|&column| !store.is_bound(id, column))
    }

    /// Writes the values that have a field again, and adds to `left` what is not whole yet.
    fn take_values(&mut self, earlier: &SetAside, left: &mut SetAside) {
        // Held twice, a value counts as shared, and is converted once.
        let values = earlier.values.clone();
        let mut converter = self.world.store.converter(Numbering::Serials(&self.ids));
        let (mut writes, mut authored) = (Vec::new(), AuthoredValues::new(self.world));
        for absent in &earlier.fields {
            let (value, id) = (&values[absent.value], self.ids.get(&absent.object).copied());
            let Some((id, column)) = id.and_then(|id| Some((id, self.column_for(id, absent.field, &mut authored)?)))
            else {
                left.add(self.renumbered(absent.object), absent.field, self.with_new_numbers(value), None);
                continue;
            };
            let layout = self.world.store.layout(id);
            let field = &layout.columns[column].field;
            // The engine has worked its own fields out anew, but for those that count something.
            if field.read_only && !matches!(field.ty, Type::Int) {
                continue;
            }
            let (fitting, is_whole) = if layout.state == Some(column) {
                let state = present_state(&layout.class, value);
                (state.map(Value::Word), state.is_some())
            } else {
                let from = Some(&field.ty).filter(|_| field.storage != Storage::Column);
                let conversion = converter.convert(value, from, &field.ty);
                (conversion.value, conversion.dropped.is_empty())
            };
            // A played value that equals the authored one must stay known as played.
            let looks_unplayed = absent.stand_in.is_some() && fitting == Some(authored.get(id, column));
            writes.push((id, column, fitting, (!is_whole || looks_unplayed).then_some(absent)));
        }
        drop((converter, authored));
        let mut writer = values::Writer::default();
        for (id, column, fitting, unfinished) in writes {
            let store = &mut self.world.store;
            let ty = store.field_type(id, column).clone();
            if let Some(fitting) = &fitting {
                writer.write(store.cell_mut(id, column), &ty, fitting, &mut values::live);
            }
            if let Some(absent) = unfinished {
                let stand_in = store.portable(&store.read(id, column), &ty);
                left.add(Serial::of(id), absent.field, self.with_new_numbers(&values[absent.value]), Some(stand_in));
            }
        }
    }

    fn with_new_numbers(&self, value: &Value) -> Value {
        let renumbered = |reference: &Reference| match *reference {
            Reference::Live(number) => Reference::Live(self.renumbered(Serial(number)).0),
            Reference::Global(_) | Reference::Part { .. } => reference.clone(),
        };
        let mut differs = false;
        value.visit_objects(&mut |reference| differs |= renumbered(reference) != *reference);
        if differs { value.map_objects(&mut |reference| Value::Object(renumbered(reference))) } else { value.clone() }
    }
}

fn present_state(class: &Class, value: &Value) -> Option<Name> {
    let &Value::Word(state) = value else { return None };
    let renamed = || class.former_states.iter().find(|(former, _)| *former == state).map(|&(_, present)| present);
    class.states.contains(&state).then_some(state).or_else(renamed)
}

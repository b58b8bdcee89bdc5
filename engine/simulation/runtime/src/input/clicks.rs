//! How input names an object.

use lindwurm_base::{Name, native};
use lindwurm_program::PartSlot;
use lindwurm_vm::ObjectId;
use lindwurm_world::Role;
use serde::{Deserialize, Serialize};

use crate::World;

/// An object, by names as far as it has them, so that a recording outlives edits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClickTarget {
    /// From the scene, through named parts.
    Path(Vec<Name>),
    /// An index into `all(class)`.
    Nth { class: Name, index: usize },
}

impl ClickTarget {
    /// `None` unless the object is live or has a path.
    pub fn of(world: &World, id: ObjectId) -> Option<Self> {
        let store = &world.store;
        let names = store.enclosers(id).take_while(|&outer| outer != store.scene()).map(|outer| store.name(outer));
        let path = names.collect::<Option<Vec<_>>>().map(|path| Self::Path(path.into_iter().rev().collect()));
        // A copy of a named template has names, which lead to no object.
        if let Some(path) = path.filter(|path| path.find(world) == Some(id)) {
            return Some(path);
        }
        let class = store.exists(id).then(|| store.layout(id).class.named)?;
        Some(Self::Nth { class, index: store.all(class).iter().position(|&other| other == id)? })
    }

    pub(crate) fn find(&self, world: &World) -> Option<ObjectId> {
        match self {
            Self::Path(path) => {
                path.iter().try_fold(world.store.scene(), |holder, &name| part_called(world, holder, name))
            }
            Self::Nth { class, index } => world.store.all(*class).get(*index).copied(),
        }
    }

    /// The script that gives the object, in the current scene.
    pub fn as_code(&self) -> String {
        match self {
            Self::Path(path) => path.iter().map(Name::to_string).collect::<Vec<_>>().join("."),
            Self::Nth { class, index } => format!("all({class})[{index}]"),
        }
    }
}

/// The part that has or had a name.
fn part_called(world: &World, holder: ObjectId, name: Name) -> Option<ObjectId> {
    let (store, parts) = (&world.store, world.store.part_slots(holder));
    if let Some(&part) = parts.iter().find(|&&part| store.name(part) == Some(name)) {
        return Some(part);
    }
    let had_it =
        |slot: &PartSlot| slot.blueprint.iter().flat_map(|part| &part.sites).any(|site| site.was.contains(name));
    let slot = world.blueprint_of(store.program(), holder)?.parts().iter().position(had_it)?;
    parts.get(slot).copied().filter(|&part| store.exists(part))
}

/// Whether a click on the object would run any code.
pub fn answers_clicks(world: &World, id: ObjectId) -> bool {
    let (store, handles) = (&world.store, |id| world.hears(id, native!("click")));
    let method = store.program().method(store.layout(id).class.key, native!("click"));
    method.is_some_and(|method| method.callee.script().is_some())
        || handles(id)
        || store.all_children(id).any(|child| store.role(child) == Some(Role::Component) && handles(child))
}

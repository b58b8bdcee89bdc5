//! Moving the player's own values between copies of a game, and telling where two copies differ.

use lindwurm_base::{Name, native};
use lindwurm_program::Value;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Serial, Store};
use serde::{Deserialize, Serialize};

use super::settings;
use crate::{Game, World};

/// A field of a top-level object, with its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preference {
    object: Name,
    field: Name,
    value: Value,
}

impl Preference {
    /// A game's own `persist` fields tell how far its player has come. The engine's are how the machine is set up.
    pub fn is_progress(&self) -> bool {
        !self.field.is_native()
    }
}

fn preference(store: &Store, id: ObjectId, column: usize) -> Option<Preference> {
    let value = store.portable(&store.read(id, column), store.field_type(id, column));
    Some(Preference { object: store.name(id)?, field: store.layout(id).columns[column].field.key, value })
}

impl World {
    /// The persisted fields, keys, volumes, language and windows.
    pub fn preferences(&self) -> Vec<Preference> {
        let store = &self.store;
        let of_windows =
            store.each(native!("Window")).flat_map(|id| [(id, native!("size")), (id, native!("fullscreen"))]);
        let shown = of_windows
            .chain([(store.game(), native!("language"))])
            .filter_map(|(id, field)| Some((id, store.layout(id).column(field)?)));
        let all = settings::places(store).into_iter().chain(shown).filter(|&(id, column)| !store.is_bound(id, column));
        all.filter_map(|(id, column)| preference(store, id, column))
            .filter(|it| it.field != native!("enabled_mods"))
            .collect()
    }

    /// The first object or field in which another copy differs, for people.
    pub fn first_difference(&self, other: &Self) -> String {
        let (ours, theirs) = (&self.store, &other.store);
        let (own_ids, other_ids) = (ours.ids(), theirs.ids());
        for (&id, &twin) in own_ids.iter().zip(&other_ids) {
            if (Serial::of(id), ours.layout(id).class.key) != (Serial::of(twin), theirs.layout(twin).class.key) {
                return format!("here is `{}`, and there `{}`", ours.describe(id), theirs.describe(twin));
            }
            for (column, layout) in
                ours.layout(id).columns.iter().enumerate().filter(|(_, it)| it.field.key != native!("installed_mods"))
            {
                let [here, there] = [(ours, id), (theirs, twin)].map(|(store, id)| {
                    store.portable(&store.read(id, column), &layout.field.ty).shown(&layout.field.ty)
                });
                if here != there {
                    return format!(
                        "`{}.{}` is {here:.200} here, and {there:.200} there",
                        ours.describe(id),
                        layout.field.key.bare()
                    );
                }
            }
        }
        if own_ids.len() == other_ids.len() {
            "no field differs, but the random numbers, input, contacts or waiting code do".to_owned()
        } else {
            format!("here are {} objects, and there {}", own_ids.len(), other_ids.len())
        }
    }
}

impl Game {
    /// What has no place here, or does not fit it, is passed over.
    pub fn take_preferences<'a>(&mut self, preferences: impl IntoIterator<Item = &'a Preference>) {
        let store = &mut self.world.store;
        for wanted in preferences {
            if let Some(id) = store.global(wanted.object)
                && let Some(column) = store.layout(id).column(wanted.field)
                && preference(store, id, column).as_ref() != Some(wanted)
                && let Some(value) = store.fit(&wanted.value, store.field_type(id, column))
            {
                store.write(id, column, value);
                store.set_modified(id, true);
            }
        }
    }

    /// Has it show what another copy knows of this machine's keyboard and screen.
    pub fn take_devices(&mut self, from: &World) {
        let (own, theirs) = (&mut self.world.state.input.devices, &from.state.input.devices);
        own.uses_touch = theirs.uses_touch;
        own.key_labels.clone_from(&theirs.key_labels);
    }
}

//! The language and the windows' shapes, which are the player's and no part of a save or of an online game.

use lindwurm_base::{Name, native};
use lindwurm_program::Value;
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;

use crate::Game;
use crate::bindings::Errors;
use crate::run::Run;

/// A field of a top-level object, with its value.
#[derive(PartialEq)]
pub(super) struct DisplaySetting {
    object: Name,
    field: Name,
    value: Value,
}

/// How the player has the windows, and the language if `with_language`.
pub(super) fn display_settings(store: &Store, with_language: bool) -> Vec<DisplaySetting> {
    let setting = |(id, field): (ObjectId, Name)| {
        let column = store.layout(id).column(field).filter(|&column| !store.is_bound(id, column))?;
        Some(DisplaySetting {
            object: store.name(id)?,
            field,
            value: store.portable(&store.read(id, column), store.field_type(id, column)),
        })
    };
    let of_windows = store.each(native!("Window")).flat_map(|id| [(id, native!("size")), (id, native!("fullscreen"))]);
    of_windows.chain(with_language.then(|| (store.game(), native!("language")))).filter_map(setting).collect()
}

pub(super) fn write(store: &mut Store, settings: Vec<DisplaySetting>) {
    for DisplaySetting { object, field, value } in settings {
        if let Some(id) = store.global(object)
            && let Some(column) = store.layout(id).column(field)
        {
            store.write(id, column, value);
        }
    }
}

impl Game {
    /// Runs the game's own code. In the confirmed copy of an online game, what that does to these settings is undone.
    pub(crate) fn play(&mut self, work: impl FnOnce(&mut Run)) {
        let before = self.world.is_confirmed_copy().then(|| display_settings(&self.world.store, true));
        self.run(work);
        if let Some(before) = before.filter(|before| *before != display_settings(&self.world.store, true)) {
            write(&mut self.world.store, before);
            self.run(|run| run.evaluate_bindings(Errors::Report));
        }
    }
}

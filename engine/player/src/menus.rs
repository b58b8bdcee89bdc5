//! Hands the window's events and the gamepads to the game's views.

mod clipboard;
mod keys;
pub(crate) mod pointer;

use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_runtime::Input;
use lindwurm_vm::ObjectId;
use lindwurm_world::columns;
use winit::event::{Ime, WindowEvent};
use winit::keyboard::ModifiersState;

pub(crate) use self::keys::{let_go, meaning_of_word, note_stick, repeat_held, take_pad_button};
pub use self::keys::{meaning, typed, unclaimed_key};

pub use self::pointer::notches;
use crate::Session;

columns! { struct GameColumns for Game { capture_pointer: bool } }

pub struct Menus {
    columns: GameColumns,
    keys: keys::Keys,
    mouse: pointer::Mouse,
    /// Only a game in a window has one.
    pub(crate) clipboard: Option<Box<dyn crate::Clipboard>>,
}

impl Menus {
    pub(crate) fn new(program: &Program) -> Self {
        let columns = GameColumns::bind(program);
        Self { columns, keys: keys::Keys::default(), mouse: pointer::Mouse::default(), clipboard: None }
    }

    pub fn modifiers(&self) -> ModifiersState {
        self.keys.modifiers
    }
}

/// Whether the game has `capture_pointer` set, and no menu or tool needs the pointer.
pub(crate) fn captures_pointer(session: &Session) -> bool {
    let (store, views) = (&session.world().store, session.world().views());
    store.get(store.game(), session.menus.columns.capture_pointer)
        && !session.overlay.needs_pointer
        && !views.focus_of(session.player(1)).is_some_and(|id| views.is_in_menu(id))
}

/// The TextInput that is being typed into.
pub(crate) fn text_field(session: &Session) -> Option<ObjectId> {
    let world = session.world();
    let takes_text = |&id: &ObjectId| world.store.is_a(id, native!("TextInput")) && !world.listens_here();
    world.views().focus_of(world.own_player()).filter(takes_text)
}

/// Says whether a view took the event, which then does not reach the world.
pub(crate) fn take_event(session: &mut Session, event: &WindowEvent) -> bool {
    match event {
        WindowEvent::KeyboardInput { .. } | WindowEvent::ModifiersChanged(_) => keys::take_event(session, event),
        WindowEvent::Ime(event) => {
            session.presenter.views.composing =
                if let Ime::Preedit(text, _) = event { text.clone() } else { String::new() };
            if let (Ime::Commit(text), Some(field)) = (event, text_field(session)) {
                give(session, Some(Input::View(clipboard::typed(session.world(), field, text))));
            }
            true
        }
        _ => pointer::take_event(session, event),
    }
}

pub(crate) fn give(session: &mut Session, input: Option<Input>) {
    if let Some(input) = input.filter(|_| !session.is_replaying()) {
        session.give(input);
    }
}

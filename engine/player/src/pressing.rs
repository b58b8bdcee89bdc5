//! Actions as Tests and the console give them. One whose keys the views would take goes to the views, as a player's does.

use glam::Vec2;
use lindwurm_base::{Name, native};
use lindwurm_runtime::{Input, ViewInput};
use winit::event::MouseButton;

use crate::devices::bindings_of;
use crate::menus::{meaning_of_word, pointer};
use crate::session::Session;

fn mouse_button(words: &[String]) -> Option<MouseButton> {
    let buttons =
        [("mouse_left", MouseButton::Left), ("mouse_right", MouseButton::Right), ("mouse_middle", MouseButton::Middle)];
    buttons.into_iter().find(|(name, _)| words.iter().any(|word| word == name)).map(|(_, button)| button)
}

/// The button of an Action, if the pointer has been put somewhere among views.
fn button_among_views(session: &Session, words: &[String]) -> Option<MouseButton> {
    let world = session.world();
    mouse_button(words)
        .filter(|_| world.input().coming_pointer() != Vec2::ZERO && world.store.row_count(native!("View")) > 0)
}

pub fn hold(session: &mut Session, action: Name, player: u8) {
    let words = bindings_of(session.world(), action, player);
    if let Some(button) = button_among_views(session, &words) {
        let pixel = session.pixel();
        if pointer::with_stand_in(session, pixel, |session| pointer::press(session, button)) {
            return;
        }
    }
    let tree = session.world().views();
    let taken = |word: &String| meaning_of_word(word).filter(|&key| tree.menus_take(key, player, false));
    match words.iter().map(taken).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[key, ..]) => session.give(Input::View(ViewInput::Navigate { key, player })),
        _ => session.give(Input::Hold { action, player }),
    }
}

pub fn release(session: &mut Session, action: Name, player: u8) {
    if let Some(button) = button_among_views(session, &bindings_of(session.world(), action, player)) {
        let pixel = session.pixel();
        pointer::with_stand_in(session, pixel, |session| pointer::release(session, button));
    }
    session.give(Input::Release { action, player });
}

pub fn press(session: &mut Session, action: Name, player: u8) {
    hold(session, action, player);
    release(session, action, player);
}

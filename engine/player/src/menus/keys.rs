//! What keys and gamepads do to views.

use std::collections::BTreeMap;
use std::time::Duration;

use lindwurm_base::native;
use lindwurm_program::Value;
use lindwurm_runtime::{ClickTarget, Input, World};
use lindwurm_runtime::{MenuKey, ViewInput};
use web_time::Instant;
use winit::event::{KeyEvent, WindowEvent};
use winit::keyboard::{Key, KeyCode, ModifiersState, NamedKey, PhysicalKey};

use super::give;
use crate::devices::key_word;
use crate::session::Session;

const FIRST_REPEAT: Duration = Duration::from_millis(380);
const NEXT_REPEAT: Duration = Duration::from_millis(90);
const SCROLL_STEP: f32 = 40.0;
/// A stick counts as a direction from the first tilt on, until it is back within the second.
const STICK_EDGES: (f32, f32) = (0.6, 0.4);

#[derive(Default)]
pub(super) struct Keys {
    pub modifiers: ModifiersState,
    /// By player and button or stick: what it means while it is held, and when that is next repeated.
    held: BTreeMap<(u8, String), (MenuKey, Instant)>,
}

/// Whether none of the game's Actions and Axes has a key, or a gamepad's button or stick, of this name.
fn is_free(world: &World, word: &str, is_pad: bool) -> bool {
    let names = |value: &Value| value.items().iter().chain([value]).any(|item| item.as_str() == Some(word));
    let controls = world.store.each(native!("Action")).chain(world.store.each(native!("Axis")));
    !controls
        .flat_map(|id| world.store.fields(id))
        .any(|(_, ty, value)| ty.to_string().contains("Pad") == is_pad && names(&value))
}

/// The key, if the engine may use it. A game's own binding wins, and so does an Action that waits for its new key, unless
/// Control is held by a maker.
pub fn unclaimed_key(session: &Session, event: &KeyEvent, is_maker: bool) -> Option<KeyCode> {
    let (world, PhysicalKey::Code(code)) = (session.world(), event.physical_key) else { return None };
    let is_forced = session.menus.keys.modifiers.control_key() && is_maker;
    (is_forced || !world.listens_here() && is_free(world, &key_word(code), false)).then_some(code)
}

/// Says whether the menus took the key.
fn offer(session: &mut Session, key: MenuKey, player: u8, is_free: bool) -> bool {
    let player = session.player(player);
    let (views, world) = (&mut session.presenter.views, session.game.world());
    // The game may open a menu on this key, whose focus must then be seen.
    views.mouse.was_last_used &= key != MenuKey::Back;
    if world.listens_here() || !world.views().menus_take(key, player, is_free) {
        return false;
    }
    views.keys_were_used = true;
    views.mouse.was_last_used = false;
    // A view that scrolls and has the focus itself is read to its end before the focus moves on.
    let way = [(MenuKey::Up, -SCROLL_STEP), (MenuKey::Down, SCROLL_STEP)].into_iter().find(|&(known, _)| known == key);
    let reading = way.zip(world.views().focus_of(player)).zip(views.ui.as_mut());
    if !reading.is_some_and(|(((_, by), id), ui)| ui.scroll_by(id.0, by)) {
        let input = by_sight(session, key, player).unwrap_or(ViewInput::Navigate { key, player });
        give(session, Some(Input::View(input)));
    }
    true
}

/// What a key does where that depends on the picture: in a mirrored layout, and among lines that have wrapped.
fn by_sight(session: &Session, key: MenuKey, player: u8) -> Option<ViewInput> {
    let (views, world) = (&session.presenter.views, session.world());
    let id = world.views().drag_source().or(world.views().focus_of(player))?;
    let is_text = world.store.is_a(id, native!("TextInput"));
    let key = match key {
        MenuKey::Up | MenuKey::Down if is_text && !world.input().has_view_input() => {
            let (caret, _) = world.views().selection_of(id);
            let byte = views.ui.as_ref()?.regions().of(id.0)?.byte_beyond(caret, key == MenuKey::Down)?;
            let at = views.characters_before(world, id, byte);
            return Some(ViewInput::Caret { view: ClickTarget::of(world, id)?, at, selects: false });
        }
        MenuKey::Left => MenuKey::Right,
        MenuKey::Right => MenuKey::Left,
        MenuKey::SelectLeft => MenuKey::SelectRight,
        MenuKey::SelectRight => MenuKey::SelectLeft,
        _ => return None,
    };
    let of_text = is_text.then(|| lindwurm_ui::runs_leftwards(&views.plain_text(world, id))).flatten();
    of_text.unwrap_or_else(|| views.is_mirrored(world, id)).then_some(ViewInput::Navigate { key, player })
}

/// What a `KeyCode` or a `PadButton` means to a menu.
pub(crate) fn meaning_of_word(word: &str) -> Option<MenuKey> {
    Some(match word {
        "up" => MenuKey::Up,
        "down" => MenuKey::Down,
        "left" => MenuKey::Left,
        "right" => MenuKey::Right,
        "south" | "enter" | "space" => MenuKey::Accept,
        "east" | "escape" => MenuKey::Back,
        "west" | "backspace" => MenuKey::Backspace,
        "left_bumper" | "page_up" => MenuKey::PreviousPage,
        "right_bumper" | "page_down" => MenuKey::NextPage,
        "tab" => MenuKey::Next,
        "home" => MenuKey::Home,
        "end" => MenuKey::End,
        "delete" => MenuKey::Delete,
        _ => return None,
    })
}

/// Ctrl with plus, minus or 0, unless the game has a use for that key.
fn text_scale(world: &World, event: &KeyEvent, modifiers: ModifiersState) -> Option<ViewInput> {
    const STEP: f32 = 0.125;
    let scale = match shortcut(event, modifiers)? {
        '+' | '=' => world.views().text_scale() + STEP,
        '-' => world.views().text_scale() - STEP,
        '0' => 1.0,
        _ => return None,
    };
    let is_free = matches!(event.physical_key, PhysicalKey::Code(code) if is_free(world, &key_word(code), false));
    is_free.then_some(ViewInput::TextScale { percent: ((scale / STEP).round() * STEP * 100.0) as u16 })
}

pub fn meaning(event: &KeyEvent, modifiers: ModifiersState, is_typing: bool) -> Option<MenuKey> {
    let shift = modifiers.shift_key();
    Some(match event.logical_key.as_ref() {
        Key::Named(NamedKey::ArrowUp) => MenuKey::Up,
        Key::Named(NamedKey::ArrowDown) => MenuKey::Down,
        Key::Named(NamedKey::ArrowLeft) if shift && is_typing => MenuKey::SelectLeft,
        Key::Named(NamedKey::ArrowRight) if shift && is_typing => MenuKey::SelectRight,
        Key::Named(NamedKey::ArrowLeft) => MenuKey::Left,
        Key::Named(NamedKey::ArrowRight) => MenuKey::Right,
        Key::Named(NamedKey::Enter) => MenuKey::Accept,
        Key::Named(NamedKey::Space) if !is_typing => MenuKey::Accept,
        Key::Named(NamedKey::Escape) => MenuKey::Back,
        Key::Named(NamedKey::Tab) if shift => MenuKey::Previous,
        Key::Named(NamedKey::Tab) => MenuKey::Next,
        Key::Named(NamedKey::PageDown) => MenuKey::NextPage,
        Key::Named(NamedKey::PageUp) => MenuKey::PreviousPage,
        Key::Named(NamedKey::Home) => MenuKey::Home,
        Key::Named(NamedKey::End) => MenuKey::End,
        Key::Named(NamedKey::Backspace) => MenuKey::Backspace,
        Key::Named(NamedKey::Delete) => MenuKey::Delete,
        _ if shortcut(event, modifiers) == Some('a') => MenuKey::SelectAll,
        _ => return None,
    })
}

/// Control with Alt is AltGr on Windows, which types.
fn is_shortcut(modifiers: ModifiersState) -> bool {
    modifiers.control_key() && !modifiers.alt_key() || modifiers.super_key()
}

/// The letter of a shortcut. In a layout that has no Latin letters, it is the one that a US keyboard has there.
fn shortcut(event: &KeyEvent, modifiers: ModifiersState) -> Option<char> {
    let (Key::Character(typed), PhysicalKey::Code(code)) = (event.logical_key.as_ref(), event.physical_key) else {
        return None;
    };
    let letter = if typed.is_ascii() { typed.to_ascii_lowercase() } else { key_word(code) };
    letter.parse().ok().filter(|_| is_shortcut(modifiers))
}

pub fn typed(event: &KeyEvent, modifiers: ModifiersState) -> Option<&str> {
    event.text.as_deref().filter(|text| !is_shortcut(modifiers) && !text.contains(char::is_control))
}

pub(super) fn take_event(session: &mut Session, event: &WindowEvent) -> bool {
    let keys = &mut session.menus.keys;
    let (event, modifiers) = match event {
        WindowEvent::KeyboardInput { event, is_synthetic: false, .. } if event.state.is_pressed() => {
            (event, keys.modifiers)
        }
        // Keys that are down as the window gets the keyboard are told as presses, which a menu must hide too.
        WindowEvent::KeyboardInput { event, is_synthetic: true, .. } => {
            return event.state.is_pressed() && session.world().views().focus_of(session.player(1)).is_some();
        }
        WindowEvent::ModifiersChanged(modifiers) => {
            keys.modifiers = modifiers.state();
            return false;
        }
        _ => return false,
    };
    if let Some(input) = text_scale(session.world(), event, modifiers) {
        give(session, Some(Input::View(input)));
        return true;
    }
    let field = super::text_field(session);
    let is_typing = field.is_some();
    if let Some((field, letter)) = field.zip(shortcut(event, modifiers))
        && super::clipboard::take_shortcut(session, field, letter)
    {
        return true;
    }
    let world = session.world();
    match (meaning(event, modifiers, is_typing), typed(event, modifiers)) {
        // A key that is held when a menu opens must not go on to choose from it.
        (Some(MenuKey::Accept | MenuKey::Back), _) if event.repeat => false,
        (Some(key), _) => {
            let is_free = if let PhysicalKey::Code(code) = event.physical_key {
                is_free(world, &key_word(code), false)
            } else {
                true
            };
            offer(session, key, 1, is_free)
        }
        (None, Some(text)) if is_typing || world.input().has_view_input() && !world.listens_here() => {
            give(session, Some(Input::View(ViewInput::Text(text.to_owned()))));
            is_typing
        }
        _ => false,
    }
}

fn hold(session: &mut Session, player: u8, word: &str, key: MenuKey) -> bool {
    let is_taken = offer(session, key, player, is_free(session.world(), word, true));
    if is_taken && !matches!(key, MenuKey::Accept | MenuKey::Back) {
        session.menus.keys.held.insert((player, word.to_owned()), (key, Instant::now() + FIRST_REPEAT));
    }
    is_taken
}

/// Says whether a view took the button, which then does not reach the world. `word` is a `PadButton`.
pub(crate) fn take_pad_button(session: &mut Session, player: u8, word: &str, is_down: bool) -> bool {
    session.menus.keys.held.remove(&(player, word.to_owned()));
    session.presenter.views.mouse.was_last_used = false;
    meaning_of_word(word).is_some_and(|key| is_down && hold(session, player, word, key))
}

/// The left stick works menus as the directions do. `word` is a `PadStick`.
pub(crate) fn note_stick(session: &mut Session, player: u8, word: &str, value: f32) {
    let key = match (word, value > 0.0) {
        ("left_x", true) => MenuKey::Right,
        ("left_x", false) => MenuKey::Left,
        ("left_y", true) => MenuKey::Up,
        ("left_y", false) => MenuKey::Down,
        _ => return,
    };
    let (held, stick) = (&mut session.menus.keys.held, (player, word.to_owned()));
    if value.abs() < STICK_EDGES.1 {
        held.remove(&stick);
    } else if value.abs() > STICK_EDGES.0 && held.get(&stick).is_none_or(|(before, _)| *before != key) {
        hold(session, player, word, key);
    }
}

/// For a gamepad that is pulled out while it holds a direction.
pub(crate) fn let_go(session: &mut Session, player: u8) {
    session.menus.keys.held.retain(|(whose, _), _| *whose != player);
}

/// Repeats what gamepads hold.
pub(crate) fn repeat_held(session: &mut Session) {
    let (now, mut held) = (Instant::now(), std::mem::take(&mut session.menus.keys.held));
    held.retain(|&(player, _), (key, due)| {
        let is_due = *due <= now;
        *due = if is_due { now + NEXT_REPEAT } else { *due };
        !is_due || offer(session, *key, player, false)
    });
    session.menus.keys.held = held;
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAME: &str = "Game { start a }\nAction jump { button south }\nAxis walk { stick left_x }
        Scene a { Button hud; Dialog menu { Button one; Slider two } }";

    #[test]
    fn a_gamepad_works_an_open_menu_and_otherwise_the_game() {
        let mut driver =
            lindwurm_driver::Driver::open(std::sync::Arc::new(lindwurm_vfs::Memory::with([("game.kdl", GAME)])));
        let session = &mut Session::isolated(&mut driver, None, 0, None, None).unwrap();
        let holds = |session: &mut Session, code| {
            session.step();
            assert_eq!(session.evaluate_to_json(code).unwrap(), true, "{code}");
        };
        assert!(!take_pad_button(session, 1, "south", true));
        note_stick(session, 1, "left_x", 1.0);
        note_stick(session, 1, "left_x", 0.0);
        holds(session, "not hud.focused");

        session.perform("menu.open()").unwrap();
        assert!(take_pad_button(session, 2, "down", true) && !take_pad_button(session, 2, "down", false));
        for tilt in [0.7, 0.9, 0.5, 0.8, 0.1, 0.8] {
            note_stick(session, 1, "left_x", tilt);
        }
        holds(session, "menu.two.value == 0.1");
        for (_, due) in session.menus.keys.held.values_mut() {
            *due = Instant::now();
        }
        repeat_held(session);
        holds(session, "menu.two.value == 0.15");
        let_go(session, 1);
        assert!(session.menus.keys.held.is_empty());
        assert!(take_pad_button(session, 1, "east", true));
        holds(session, "not menu.visible");
    }
}

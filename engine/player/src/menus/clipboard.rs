//! Copying from a TextInput and pasting into it. Only the player's own keys reach the clipboard, and no script does.

use lindwurm_runtime::{Input, World};
use lindwurm_runtime::{MenuKey, ViewInput};
use lindwurm_vm::ObjectId;

use super::give;
use crate::session::Session;

/// The most that a TextInput holds.
const LONGEST_PASTE: usize = 16_384;

/// As much of a text as a TextInput could take.
pub(super) fn typed(world: &World, field: ObjectId, text: &str) -> ViewInput {
    let text = if world.views().has_lines(field) { text } else { text.lines().next().unwrap_or("") };
    ViewInput::Text(text.chars().take(LONGEST_PASTE).collect())
}

/// Says whether the letter, with Control or Command, is one of the clipboard's.
pub(super) fn take_shortcut(session: &mut Session, field: ObjectId, letter: char) -> bool {
    let (views, world) = (&session.presenter.views, session.game.world());
    let input = match letter {
        'v' => {
            let text = session.menus.clipboard.as_mut().and_then(|clipboard| clipboard.text());
            text.map(|text| typed(world, field, &text))
        }
        'c' | 'x' => {
            let selected = views.copyable_text(world, field);
            let clipboard = session.menus.clipboard.as_mut();
            let is_copied = selected.zip(clipboard).is_some_and(|(text, clipboard)| clipboard.set_text(text));
            (is_copied && letter == 'x').then_some(ViewInput::Navigate { key: MenuKey::Delete, player: 1 })
        }
        _ => return false,
    };
    give(session, input.map(Input::View));
    true
}

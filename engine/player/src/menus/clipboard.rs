//! Copying from a TextInput and pasting into it. Only the player's own keys reach the clipboard, and no script does.

use lindwurm_runtime::Input;
use lindwurm_runtime::{MenuKey, ViewInput};
use lindwurm_vm::ObjectId;

use super::give;
use crate::session::Session;

/// The most that a TextInput holds.
const LONGEST_PASTE: usize = 16_384;

/// Opened when first needed, and then kept: on X11, what was copied lasts only as long as this.
#[derive(Default)]
pub(super) struct Clipboard(Option<arboard::Clipboard>);

impl Clipboard {
    fn open(&mut self) -> Option<&mut arboard::Clipboard> {
        self.0 = self.0.take().or_else(|| arboard::Clipboard::new().ok());
        self.0.as_mut()
    }
}

/// Says whether the letter, with Control or Command, is one of the clipboard's.
pub(super) fn take_shortcut(session: &mut Session, field: ObjectId, letter: &str) -> bool {
    let (views, world) = (&session.presenter.views, session.game.world());
    let input = match letter {
        "v" => {
            let text = session.menus.clipboard.open().and_then(|clipboard| clipboard.get_text().ok());
            text.map(|text| ViewInput::Text(text.lines().next().unwrap_or("").chars().take(LONGEST_PASTE).collect()))
        }
        "c" | "x" => {
            let selected = views.copyable_text(world, field);
            let copied = selected.and_then(|text| session.menus.clipboard.open()?.set_text(text).ok());
            copied.filter(|()| letter == "x").map(|()| ViewInput::Navigate { key: MenuKey::Delete, player: 1 })
        }
        _ => return false,
    };
    give(session, input.map(Input::View));
    true
}

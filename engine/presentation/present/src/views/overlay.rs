//! The views that are the engine's and not the game's.

use glam::vec2;
use lindwurm_ui::{Layout, Look, Role, Typeface, View};

use super::theme::{Theme, Tone};

/// The first of the ids that no object has.
pub const FIRST_ENGINE_VIEW: u64 = 0xFFFF << 48;
pub(super) const TOOLTIP: u64 = FIRST_ENGINE_VIEW + 1;
pub(super) const DRAG_PREVIEW: u64 = FIRST_ENGINE_VIEW + 2;
/// A tooltip with more characters than this wraps.
const LONGEST_TIP: usize = 44;

pub fn is_engine_view(id: u64) -> bool {
    id >= FIRST_ENGINE_VIEW
}

/// Makes one of the game's views something that is only seen, under an id of the engine's.
pub(super) fn make_inert(view: &mut View, id: u64) {
    view.id = id;
    view.role = Role::Passive;
    view.place.transition = 0.0;
    view.look.focus = None;
    for child in &mut view.children {
        make_inert(child, id);
    }
}

pub(super) fn tooltip(text: String, typeface: Typeface, theme: &Theme) -> View {
    let width = if lindwurm_base::rich::plain(&text).chars().count() > LONGEST_TIP { 400.0 } else { 0.0 };
    let mut view = View {
        layout: Layout { size: vec2(width, 0.0), padding: vec2(12.0, 7.0), ..Layout::default() },
        look: Look {
            color: theme.color(Tone::Surface).with_w(1.0),
            background: theme.color(Tone::Text),
            corner_radius: 7.0 * theme.roundness,
            elevation: 4.0 * theme.depth,
            ..Look::default()
        },
        ..View::label(TOOLTIP, text, typeface.font, 18.0)
    };
    view.text.typeface = typeface;
    view
}

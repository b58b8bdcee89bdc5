//! The views that are the engine's and not the game's.

use glam::{Vec4, vec2};
use lindwurm_driver::{Report, Style};
use lindwurm_ui::{Anchor, Font, Layout, Look, Place, View};

use super::theme::{Theme, Tone};

/// The first of the ids that no object has.
pub(super) const FIRST_ID: u64 = 0xFFFF << 48;
const ERRORS: u64 = FIRST_ID;
const TOOLTIP: u64 = FIRST_ID + 1;
/// A tooltip with more characters than this wraps.
const LONGEST_TIP: usize = 44;

pub(super) fn is_the_engines(id: u64) -> bool {
    id >= FIRST_ID
}

/// The first errors, to stand over the picture.
pub(super) fn errors(errors: &[Report]) -> Option<View> {
    const MOST_SHOWN: usize = 2;
    let mut text: String = errors.iter().take(MOST_SHOWN).map(|error| error.render(Style::Plain)).collect();
    if errors.len() > MOST_SHOWN {
        text += &format!("and {} more, in the terminal", errors.len() - MOST_SHOWN);
    }
    let label = View::label(ERRORS, text.trim_end().replace('\t', "    "), Font::Mono, 18.0);
    (!errors.is_empty()).then(|| View {
        layout: Layout { padding: vec2(18.0, 12.0), ..Layout::default() },
        place: Place { anchor: Anchor::Bottom.fraction(), offset: vec2(0.0, 16.0), ..Place::default() },
        look: Look { background: Vec4::new(0.3, 0.03, 0.05, 1.0), corner_radius: 10.0, ..label.look.clone() },
        ..label
    })
}

pub(super) fn tooltip(text: String, font: Font, theme: &Theme) -> View {
    let width = if text.chars().count() > LONGEST_TIP { 400.0 } else { 0.0 };
    View {
        layout: Layout { size: vec2(width, 0.0), padding: vec2(12.0, 7.0), ..Layout::default() },
        look: Look {
            color: theme.color(Tone::Surface).with_w(1.0),
            background: theme.color(Tone::Text),
            corner_radius: 7.0 * theme.roundness,
            elevation: 4.0 * theme.depth,
            ..Look::default()
        },
        ..View::label(TOOLTIP, text, font, 18.0)
    }
}

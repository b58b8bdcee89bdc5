//! What stands in front of the game: errors, and what a maker's tool shows.

use glam::{Vec4, vec2};
use lindwurm_driver::{Report, Style};
use lindwurm_frame::Line;
use lindwurm_present::FIRST_ENGINE_VIEW;
use lindwurm_ui::{Anchor, Font, Layout, Look, Place, View};
use rustc_hash::FxHashMap;
use winit::event::WindowEvent;

use crate::Session;

/// A tool that lives in the game's window.
pub trait WindowTool {
    /// It is asked before the game is. Says whether it took the event.
    fn take_event(&mut self, session: &mut Session, event: &WindowEvent) -> bool;

    /// Brings the session's [`Overlay`] up to date, after a frame's ticks.
    fn refresh(&mut self, session: &mut Session);
}

/// What a [`WindowTool`] shows, and asks of the window.
#[derive(Default)]
pub struct Overlay {
    pub views: Vec<View>,
    /// What the console's `views` calls some of them, by their ids.
    pub names: FxHashMap<u64, String>,
    pub lines: Vec<Line>,
    pub wireframe: bool,
    pub measures_passes: bool,
    /// No tick runs by the clock.
    pub holds_time: bool,
    /// The game's `capture_pointer` must wait.
    pub needs_pointer: bool,
    /// The mouse's motion and wheel do not reach the game.
    pub holds_mouse: bool,
    /// In place of those that draw into the game's window.
    pub camera: Option<lindwurm_frame::Camera>,
}

/// The first errors, to stand over the picture.
pub(crate) fn error_view(errors: &[Report]) -> Option<View> {
    const MOST_SHOWN: usize = 2;
    if errors.is_empty() {
        return None;
    }
    let mut text: String = errors.iter().take(MOST_SHOWN).map(|error| error.render(Style::Plain)).collect();
    if errors.len() > MOST_SHOWN {
        text += &format!("and {} more, in the terminal", errors.len() - MOST_SHOWN);
    }
    let label = View::label(FIRST_ENGINE_VIEW, text.trim_end().replace('\t', "    "), Font::Mono, 18.0);
    Some(View {
        layout: Layout { padding: vec2(18.0, 12.0), ..Layout::default() },
        place: Place { anchor: Anchor::Bottom.fraction(), offset: vec2(0.0, 16.0), ..Place::default() },
        look: Look { background: Vec4::new(0.3, 0.03, 0.05, 1.0), corner_radius: 10.0, ..label.look.clone() },
        ..label
    })
}

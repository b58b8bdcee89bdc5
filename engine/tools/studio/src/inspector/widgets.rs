//! The few kinds of view that the inspector is made of.

use std::hash::BuildHasher;

use glam::{Vec2, Vec4, vec2, vec4};
use lindwurm_ui::{Anchor, Direction, Font, Layout, Look, Place, Role, View};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Command;
use lindwurm_present::FIRST_ENGINE_VIEW;

pub(super) const TEXT: Vec4 = vec4(0.9, 0.92, 0.96, 1.0);
pub(super) const MUTED: Vec4 = vec4(0.55, 0.6, 0.7, 1.0);
pub(super) const CHANGED: Vec4 = vec4(1.0, 0.82, 0.4, 1.0);
pub(super) const ERROR: Vec4 = vec4(1.0, 0.48, 0.48, 1.0);
pub(super) const ACCENT: Vec4 = vec4(0.22, 0.38, 0.82, 1.0);
pub(super) const CONTROL: Vec4 = vec4(0.2, 0.23, 0.32, 1.0);
const SURFACE: Vec4 = vec4(0.06, 0.07, 0.1, 1.0);
/// What views that nothing looks for are known by.
const PLAIN: u64 = FIRST_ENGINE_VIEW + 2;
pub(super) const ROW_HEIGHT: f32 = 21.0;

/// The views that can be clicked, each with a name that stays the same from frame to frame.
#[derive(Default)]
pub(super) struct Buttons(FxHashMap<u64, (String, Command)>);

impl Buttons {
    pub fn command(&self, id: u64) -> Option<Command> {
        self.0.get(&id).map(|&(_, command)| command)
    }

    pub fn names(&self) -> impl Iterator<Item = (u64, &str)> {
        self.0.iter().map(|(&id, (name, _))| (id, name.as_str()))
    }

    pub fn add(&mut self, name: String, command: Command, view: View) -> View {
        let mut id = FIRST_ENGINE_VIEW | 1 << 47 | FxBuildHasher.hash_one(&name) >> 18;
        while self.0.contains_key(&id) {
            id += 1;
        }
        self.0.insert(id, (name, command));
        View { id, role: Role::Button, look: Look { corner_radius: 4.0, border_color: CONTROL, ..view.look }, ..view }
    }

    pub fn switch(&mut self, name: &str, command: Command, is_on: bool) -> View {
        let mut view = label(name, TEXT, 0.0);
        view.layout.padding = vec2(9.0, 3.0);
        view.look.background = if is_on { ACCENT } else { CONTROL };
        self.add(name.to_owned(), command, view)
    }
}

/// One line, cut off at its width unless that is zero.
pub(super) fn label(text: impl Into<String>, color: Vec4, width: f32) -> View {
    let mut view = View::label(PLAIN, text, Font::Mono, 15.0);
    view.text.one_line = true;
    view.look.color = color;
    view.layout.size.x = width;
    view
}

pub(super) fn row(children: Vec<View>) -> View {
    let layout = Layout { direction: Direction::Row, gap: 6.0, size: vec2(0.0, ROW_HEIGHT), ..Layout::default() };
    View { id: PLAIN, layout, children, ..View::default() }
}

pub(super) fn panel(id: u64, anchor: Anchor, offset: Vec2, width: f32, children: Vec<View>) -> View {
    View {
        id,
        role: Role::Backing,
        layout: Layout { size: vec2(width, 0.0), padding: vec2(14.0, 8.0), ..Layout::default() },
        // Roots keep further from the edge than the inspector can afford to.
        place: Place {
            anchor: anchor.fraction(),
            offset: offset - Vec2::select(anchor.fraction().cmpeq(Vec2::splat(0.5)), Vec2::ZERO, Vec2::splat(12.0)),
            ..Place::default()
        },
        look: Look {
            color: TEXT,
            background: SURFACE,
            border: 1.0,
            border_color: CONTROL,
            corner_radius: 8.0,
            ..Look::default()
        },
        children,
        ..View::default()
    }
}

//! Describes the world's views to the interface, and errors over them.

use glam::{Vec2, Vec4};
use lindwurm_base::{Name, native};
use lindwurm_driver::{Report, Style};
use lindwurm_program::Program;
use lindwurm_runtime::{ObjectId, World, columns};
use lindwurm_ui::{Align, Anchor, Direction, Font, View, ViewKind};

use crate::fields::variant;

columns! {
    struct ViewColumns for View {
        visible: bool, text: String, anchor: Option<Name>, offset: Vec2, size: Vec2, font: Option<Name>, font_size: f32,
        align: Option<Name>, color: Vec4, background: Vec4, padding: Vec2, corner_radius: f32,
    }
    struct PanelColumns for Panel { direction: Option<Name>, gap: f32 }
}

pub(super) struct Describer(ViewColumns, PanelColumns);

impl Describer {
    pub fn new(program: &Program) -> Self {
        Self(ViewColumns::bind(program), PanelColumns::bind(program))
    }

    /// The nearest object at or above this one that is no view, unless a view on the way is hidden.
    pub fn holder_if_visible(&self, world: &World, mut id: ObjectId) -> Option<ObjectId> {
        while world.is_a(id, native!("View")) {
            id = world.get(id, self.0.visible).then(|| world.parent(id))?;
        }
        Some(id)
    }

    /// `None` if it is hidden.
    pub fn describe(&self, world: &World, id: ObjectId) -> Option<View> {
        let (columns, is_panel) = (self.0, world.is_a(id, native!("Panel")));
        let kind = match () {
            () if is_panel => ViewKind::Panel,
            () if world.is_a(id, native!("Button")) => ViewKind::Button,
            () => ViewKind::Label,
        };
        world.get(id, columns.visible).then(|| View {
            id: id.0,
            kind,
            text: world.get(id, columns.text),
            anchor: variant(world, id, columns.anchor, Anchor::ALL),
            offset: world.get(id, columns.offset),
            size: world.get(id, columns.size),
            font: variant(world, id, columns.font, Font::ALL),
            font_size: world.get(id, columns.font_size),
            align: variant(world, id, columns.align, Align::ALL),
            color: world.get(id, columns.color),
            background: world.get(id, columns.background),
            padding: world.get(id, columns.padding),
            corner_radius: world.get(id, columns.corner_radius),
            gap: if is_panel { world.get(id, self.1.gap) } else { 0.0 },
            direction: if is_panel { variant(world, id, self.1.direction, Direction::ALL) } else { Direction::Column },
            children: world.children(id).into_iter().filter_map(|child| self.describe(world, child)).collect(),
        })
    }
}

/// The first errors, to stand over the picture.
pub(super) fn overlay(errors: &[Report]) -> Option<View> {
    const MOST_SHOWN: usize = 2;
    let mut text: String = errors.iter().take(MOST_SHOWN).map(|error| error.render(Style::Plain)).collect();
    if errors.len() > MOST_SHOWN {
        text += &format!("and {} more, in the terminal", errors.len() - MOST_SHOWN);
    }
    (!errors.is_empty()).then(|| View {
        anchor: Anchor::Bottom,
        offset: Vec2::new(0.0, 16.0),
        font: Font::Mono,
        font_size: 18.0,
        background: Vec4::new(0.3, 0.03, 0.05, 1.0),
        padding: Vec2::new(18.0, 12.0),
        ..View::new(ViewKind::Label, ObjectId::NONE.0, text.trim_end().replace('\t', "    "))
    })
}

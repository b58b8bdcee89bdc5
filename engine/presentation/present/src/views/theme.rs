//! A Theme's fields, read once for all the views that it is for.

use glam::Vec4;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Store, columns};

columns! {
    pub(super) struct ThemeColumns for Theme {
        surface_color: Vec4, control_color: Vec4, well_color: Vec4, accent_color: Vec4, on_accent_color: Vec4,
        text_color: Vec4, muted_color: Vec4, line_color: Vec4, focus_color: Vec4, shade_color: Vec4, font: ObjectId,
        bold_font: ObjectId, scale: f32, roundness: f32, depth: f32,
    }
}

lindwurm_base::schema_enum! { pub(super) enum Tone { Clear, Surface, Control, Well, Accent, OnAccent, Text, Muted } }

#[derive(Clone, Copy)]
pub(super) struct Theme {
    tones: [Vec4; 8],
    pub line: Vec4,
    pub focus: Vec4,
    pub shade: Vec4,
    pub font: ObjectId,
    pub bold_font: ObjectId,
    pub scale: f32,
    pub roundness: f32,
    pub depth: f32,
}

impl Theme {
    pub fn of(store: &Store, id: ObjectId, columns: &ThemeColumns) -> Self {
        let color = |column| store.get::<Vec4>(id, column);
        Self {
            tones: [
                Vec4::ZERO,
                color(columns.surface_color),
                color(columns.control_color),
                color(columns.well_color),
                color(columns.accent_color),
                color(columns.on_accent_color),
                color(columns.text_color),
                color(columns.muted_color),
            ],
            line: color(columns.line_color),
            focus: color(columns.focus_color),
            shade: color(columns.shade_color),
            font: store.get(id, columns.font),
            bold_font: store.get(id, columns.bold_font),
            scale: store.get(id, columns.scale).clamp(0.25, 4.0),
            roundness: store.get(id, columns.roundness),
            depth: store.get(id, columns.depth),
        }
    }

    pub fn color(&self, tone: Tone) -> Vec4 {
        self.tones[tone as usize]
    }

    /// The theme's line suits its quiet tones; any other background gets a rim of its own colour.
    pub fn line_around(&self, tone: Tone, background: Option<Vec4>) -> Vec4 {
        let own = background.or((tone == Tone::Accent).then(|| self.color(tone)));
        own.map_or(self.line, |own| own.lerp(Vec4::ONE, 0.18).with_w(own.w))
    }
}

//! A Theme's fields, read once for all the views that it is for.

use glam::Vec4;
use lindwurm_runtime::{ObjectId, World, columns};

columns! {
    pub(super) struct ThemeColumns for Theme {
        surface_color: Vec4, control_color: Vec4, well_color: Vec4, accent_color: Vec4, on_accent_color: Vec4,
        text_color: Vec4, muted_color: Vec4, line_color: Vec4, focus_color: Vec4, shade_color: Vec4, font: ObjectId,
        bold_font: ObjectId, scale: f32, roundness: f32, depth: f32,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Clear,
    Surface,
    Control,
    Well,
    Accent,
    OnAccent,
    Text,
    Muted,
}

impl Tone {
    /// In the order of the schema's enum.
    pub const ALL: &[Self] =
        &[Self::Clear, Self::Surface, Self::Control, Self::Well, Self::Accent, Self::OnAccent, Self::Text, Self::Muted];

    pub fn named(word: &str) -> Option<Self> {
        let words = ["clear", "surface", "control", "well", "accent", "on_accent", "text", "muted"];
        Some(Self::ALL[words.iter().position(|&known| known == word)?])
    }
}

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
    pub fn of(world: &World, id: ObjectId, columns: &ThemeColumns) -> Self {
        let color = |column| world.get::<Vec4>(id, column);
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
            font: world.get(id, columns.font),
            bold_font: world.get(id, columns.bold_font),
            scale: world.get(id, columns.scale).clamp(0.25, 4.0),
            roundness: world.get(id, columns.roundness),
            depth: world.get(id, columns.depth),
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

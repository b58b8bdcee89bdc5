//! Paints a view's text: its selection, glyphs, icons and rules.

use cosmic_text::CacheKey;
use glam::{Vec2, Vec3, Vec4, Vec4Swizzles, vec2};
use lindwurm_base::rich::Ink;
use lindwurm_frame::{Fill, Quad};

use super::{Painting, Surroundings, grown, rect};
use crate::paragraph::{MAX_FONT_PIXELS, Placed};
use crate::raster::Stroke;
use crate::regions::Spot;
use crate::text::{Cluster, Lines, caret_at};
use crate::{Look, Role, Selection, View, pictures};

fn color_of(ink: Option<Ink>, look: &Look) -> Vec4 {
    match ink {
        Some(Ink::Color(color)) => Vec4::from(color.map(f32::from)) / 255.0,
        Some(Ink::Accent) => look.accent,
        Some(Ink::Muted) => look.muted,
        None => look.color,
    }
}

impl Painting<'_> {
    pub(super) fn text(
        &mut self,
        view: &View,
        lines: &Lines,
        mut corner: Vec2,
        region: usize,
        mut around: Surroundings,
    ) {
        if view.text.one_line || view.text.edited_lines.is_some() {
            around = around.within(grown(rect(corner, lines.size), around.scale.line(2.0)));
        }
        if let Some(selection) = view.look.selection {
            let caret = caret_at(&lines.clusters, selection.caret);
            corner -= caret - caret.clamp(Vec2::ZERO, (lines.size - Vec2::Y * lines.line_height).max(Vec2::ZERO));
            self.selection(selection, lines, corner, around);
            let caret = rect(corner + caret, vec2(around.scale.line(2.0), lines.line_height));
            self.quads.push(around.quad(caret, view.look.color.xyz().extend(1.0)));
        }
        if view.role == Role::Field {
            let moved = |at: &Cluster| Cluster {
                from: at.from + corner.x,
                to: at.to + corner.x,
                top: at.top + corner.y,
                ..at.clone()
            };
            self.regions[region].clusters = lines.clusters.iter().map(moved).collect();
        }
        let moved = |rect: Vec4| rect + Vec4::from((corner, Vec2::ZERO));
        let is_shown = |glyph: &&Placed| {
            let (pen, reach) = (around.turn.apply(corner + glyph.pen), 2.0 * glyph.font_pixels() * around.turn.zoom());
            view.look.revealed.is_none_or(|revealed| glyph.character < revealed)
                && pen.cmpgt(around.clip.xy() - reach).all()
                && pen.cmplt(around.clip.zw() + reach).all()
        };
        let shown = lines.glyphs.iter().filter(is_shown).map(|glyph| (glyph, &lines.styles[glyph.style]));
        // Text with nothing behind it gets an outline, so that it can be read over any scene.
        let is_outlined = !around.backed || view.look.outlined;
        for (glyph, style) in shown.clone().filter(|(_, style)| is_outlined && style.icon.is_none()) {
            let color = around.faded(color_of(style.ink, &view.look));
            let rim = if color.truncate().max_element() > 0.4 { Vec3::ZERO } else { Vec3::ONE };
            self.glyph(glyph, corner, true, rim.extend(0.9 * color.w.powi(2)), around);
        }
        for (glyph, style) in shown {
            let color = color_of(style.ink, &view.look);
            self.quads.extend(glyph.rules(style).map(|rule| around.quad(moved(rule), color)));
            if style.icon.is_none() {
                self.glyph(glyph, corner, false, around.faded(color), around);
            } else if let Some((_, icon)) = view.look.icons.iter().find(|(name, _)| Some(name) == style.icon.as_ref()) {
                pictures::paint(icon, around.quad(moved(glyph.icon_box()), icon.tint), around.scale, self.quads);
            }
            if (style.link.is_some() || style.tip.is_some()) && around.opacity > 0.0 {
                let spot = Spot { rect: moved(glyph.cell), link: style.link.clone(), tip: style.tip.clone() };
                self.regions[region].spots.push(spot);
            }
        }
    }

    fn selection(&mut self, selection: Selection, lines: &Lines, corner: Vec2, around: Surroundings) {
        let chosen = selection.caret.min(selection.other_end)..selection.caret.max(selection.other_end);
        for cluster in lines.clusters.iter().filter(|cluster| chosen.contains(&cluster.bytes.start)) {
            let (from, to) = (cluster.from.round(), cluster.to.round());
            let cell = rect(corner + vec2(from.min(to), cluster.top), vec2((to - from).abs(), lines.line_height));
            self.quads.push(around.quad(cell, selection.color));
        }
    }

    fn glyph(&mut self, placed: &Placed, corner: Vec2, is_outline: bool, color: Vec4, around: Surroundings) {
        // Enlarged text is drawn from larger pictures, in few enough steps for the atlas.
        let steps = (around.turn.zoom().log2() * 2.0 - 0.05).ceil().max(0.0);
        let pixels = (placed.font_pixels() * (steps / 2.0).exp2()).min(MAX_FONT_PIXELS);
        let (key, shrinking) =
            (CacheKey { font_size_bits: pixels.to_bits(), ..placed.key }, placed.font_pixels() / pixels);
        let stroke = Stroke { is_thickened: placed.is_thickened, is_outline };
        if let Some(glyph) = self.atlas.glyph(key, stroke, &mut self.fonts.system) {
            let whole = rect(corner + placed.pen + glyph.bearing * shrinking, glyph.size * shrinking);
            let fill = Fill::Glyph { in_atlas: rect(glyph.in_atlas, glyph.size), has_colors: glyph.has_colors };
            self.quads.push(Quad { fill, color, ..around.quad(whole, color) });
        }
    }
}

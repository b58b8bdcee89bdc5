//! What is particular to pictures, text inputs and lists.

use glam::{Vec2, Vec4, Vec4Swizzles, vec2};
use lindwurm_base::native;
use lindwurm_base::rich::{self, Tag};
use lindwurm_ui::{Fit, Picture, Selection, View};
use lindwurm_vm::ObjectId;

use super::{DOT, Describer, ImageFit, PictureSource};
use crate::fields::icon_called;
use crate::views::theme::{Theme, Tone};

/// The room that a List's rows leave for its bar.
const BAR_WIDTH: f32 = 8.0;

impl Describer<'_> {
    pub(super) fn picture(&mut self, id: ObjectId, view: &mut View) {
        let (world, columns, index) = (self.world, self.columns, self.sources.len() as u32);
        let mut picture = Picture {
            index,
            region: Vec4::new(0.0, 0.0, 1.0, 1.0),
            size: Vec2::ONE,
            fit: Fit::Stretch,
            tint: Vec4::ONE,
        };
        if world.store.is_a(id, native!("Preview")) {
            self.sources.push(PictureSource::Preview(id));
            view.look.picture = Some(picture);
            return;
        }
        let (is_image, tint) = (world.store.is_a(id, native!("Image")), self.vector(id, columns.view.color));
        let texture = world.store.get(id, columns.view.texture);
        let map = self.scenery.map(&world.store, self.assets, texture);
        self.ingredients.textures.extend(world.store.is_live(texture).then(|| (texture, map.clone())));
        let Some(map) = map else {
            view.look.background = tint.filter(|_| is_image).unwrap_or(view.look.background);
            return;
        };
        picture.size = map.bitmap.size().truncate().as_vec2();
        if is_image {
            picture.region = world.store.get(id, columns.image.region);
            picture.tint = tint.unwrap_or(Vec4::ONE);
            picture.fit = match world.store.word(id, columns.image.fit) {
                ImageFit::Contain => Fit::Contain,
                ImageFit::Cover => Fit::Cover,
                ImageFit::Stretch => Fit::Stretch,
            };
            picture.size *= picture.region.zw().abs();
            // A side that is not given follows from the picture's shape.
            let (size, own) = (view.layout.size, picture.size.max(Vec2::splat(1e-3)));
            let zoom = if size == Vec2::ZERO { 1.0 } else { (size / own).max_element() };
            view.layout.size =
                Vec2::select(size.cmpgt(Vec2::ZERO) | view.layout.share.cmpgt(Vec2::ZERO), size, own * zoom);
        }
        if let edge @ 0.001.. = world.store.get(id, columns.view.texture_edge) {
            picture.fit = Fit::Slice(edge);
        }
        self.sources.push(PictureSource::Still(map));
        view.look.picture = Some(picture);
    }

    /// Gives a view what its text's tags name.
    pub(super) fn name_icons(&mut self, view: &mut View, theme: &Theme) {
        view.look.accent = theme.color(Tone::Accent);
        view.look.muted = theme.color(Tone::Muted);
        for (tag, _) in rich::runs(&view.text.content) {
            let Some(Tag::Icon(name)) = tag else { continue };
            let Some(texture) = icon_called(&self.world.store, name) else { continue };
            if view.look.icons.iter().any(|(known, _)| known == name) {
                continue;
            }
            let map = self.scenery.map(&self.world.store, self.assets, texture);
            self.ingredients.textures.push((texture, map.clone()));
            let Some(map) = map else { continue };
            let (index, size) = (self.sources.len() as u32, map.bitmap.size().truncate().as_vec2());
            let region = Vec4::new(0.0, 0.0, 1.0, 1.0);
            view.look
                .icons
                .push((name.to_owned(), Picture { index, region, size, fit: Fit::Contain, tint: Vec4::ONE }));
            self.sources.push(PictureSource::Still(map));
        }
    }

    pub(super) fn text_input(&self, id: ObjectId, view: &mut View, theme: &Theme) {
        let (world, columns) = (self.world, self.columns);
        let (mut text, (mut caret, mut other_end)) =
            (world.store.get(id, columns.view.text), world.views().selection_of(id));
        if view.look.focus.is_some() && !self.composing.is_empty() {
            other_end = caret;
            text.insert_str(caret, self.composing);
            caret += self.composing.len();
        }
        view.text.content = if text.is_empty() {
            view.look.color = theme.color(Tone::Muted);
            self.wording.translated(world.store.get(id, columns.input.placeholder))
        } else if world.store.get(id, columns.input.secret) {
            [caret, other_end] = [caret, other_end].map(|byte| text[..byte].chars().count() * DOT.len());
            DOT.repeat(text.chars().count())
        } else {
            text
        };
        let lines = world.store.get(id, columns.input.lines).clamp(1, 100) as u16;
        view.text.one_line = lines == 1;
        view.text.edited_lines = Some(lines);
        if view.look.focus.is_some() {
            let accent = theme.color(Tone::Accent);
            view.look.selection = Some(Selection { caret, other_end, color: accent.with_w(0.55) });
            view.look.border_color = accent;
        }
    }

    /// Gives it the height of its rows, however few it has.
    pub(super) fn list(&self, id: ObjectId, view: &mut View) {
        let (world, columns, layout) = (self.world, self.columns.list, &mut view.layout);
        let (rows, height) =
            (world.store.get(id, columns.visible_rows).clamp(1, 1000) as f32, world.store.get(id, columns.row_height));
        layout.size.y = layout.size.y.max(rows * (height + layout.gap) - layout.gap + 2.0 * layout.padding.y);
        let count = world.views().item_count(id) as f32;
        if count > rows {
            view.look.bar = Some(vec2(world.store.get(id, columns.scroll) as f32, rows) / count);
            layout.padding.x += BAR_WIDTH;
        }
        for row in view.children.iter_mut().filter(|row| world.store.is_a(ObjectId(row.id), native!("RepeaterItem"))) {
            row.layout.size.y = height;
            row.place.offset.x -= if count > rows { BAR_WIDTH / 2.0 } else { 0.0 };
        }
    }
}

//! Colour glyphs that are made of layers and gradients: a font's COLR table, in both versions.

use glam::{IVec2, ivec2, vec2};
use skrifa::color::{Brush, ColorPainter, ColorStop, CompositeMode, Extend};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::raw::types::BoundingBox;
use skrifa::{FontRef, GlyphId, MetadataProvider};
use tiny_skia::{
    BlendMode, Color, FillRule, GradientStop, LinearGradient, Mask, Paint, Path, PathBuilder, Pixmap, PixmapPaint,
    Point, RadialGradient, Rect, Shader, SpreadMode, SweepGradient, Transform,
};

use crate::raster::Raster;

const LONGEST_SIDE: f32 = 1024.0;

struct Pen(PathBuilder);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

/// None of its stacks is ever empty.
struct Painter<'f> {
    font: FontRef<'f>,
    palette: Vec<Color>,
    transforms: Vec<Transform>,
    clips: Vec<Mask>,
    layers: Vec<Pixmap>,
    /// It has used a colour other than the text's own.
    has_colors: bool,
}

fn pop<T>(stack: &mut Vec<T>) -> Option<T> {
    if stack.len() > 1 { stack.pop() } else { None }
}

impl Painter<'_> {
    fn transform(&self) -> Transform {
        self.transforms[self.transforms.len() - 1]
    }

    fn push_clip(&mut self, path: Option<Path>) {
        let mut clip = self.clips[self.clips.len() - 1].clone();
        match path {
            Some(path) => clip.intersect_path(&path, FillRule::Winding, true, self.transform()),
            None => clip.clear(),
        }
        self.clips.push(clip);
    }

    fn color(&mut self, index: u16, alpha: f32) -> Color {
        let own = self.palette.get(usize::from(index)).copied();
        self.has_colors |= own.is_some();
        let mut color = own.unwrap_or(Color::WHITE);
        color.apply_opacity(alpha);
        color
    }

    fn shader(&mut self, brush: &Brush) -> Option<Shader<'static>> {
        let (transform, point) = (self.transform(), |at: skrifa::raw::types::Point<f32>| Point::from_xy(at.x, at.y));
        let mut stops = |stops: &[ColorStop]| {
            stops
                .iter()
                .map(|stop| GradientStop::new(stop.offset, self.color(stop.palette_index, stop.alpha)))
                .collect()
        };
        let spread = |extend| match extend {
            Extend::Repeat => SpreadMode::Repeat,
            Extend::Reflect => SpreadMode::Reflect,
            _ => SpreadMode::Pad,
        };
        match *brush {
            Brush::Solid { palette_index, alpha } => Some(Shader::SolidColor(self.color(palette_index, alpha))),
            Brush::LinearGradient { p0, p1, color_stops, extend } => {
                LinearGradient::new(point(p0), point(p1), stops(color_stops), spread(extend), transform)
            }
            Brush::RadialGradient { c0, r0, c1, r1, color_stops, extend } => {
                let [r0, r1] = [r0, r1].map(|radius| radius.max(0.0));
                RadialGradient::new(point(c0), r0, point(c1), r1, stops(color_stops), spread(extend), transform)
            }
            Brush::SweepGradient { c0, start_angle, end_angle, color_stops, extend } => {
                // Its angles go clockwise.
                let mirrored = transform.pre_translate(c0.x, c0.y).pre_scale(1.0, -1.0);
                SweepGradient::new(Point::zero(), start_angle, end_angle, stops(color_stops), spread(extend), mirrored)
            }
        }
    }
}

impl ColorPainter for Painter<'_> {
    fn push_transform(&mut self, by: skrifa::color::Transform) {
        self.transforms
            .push(self.transform().pre_concat(Transform::from_row(by.xx, by.yx, by.xy, by.yy, by.dx, by.dy)));
    }

    fn pop_transform(&mut self) {
        pop(&mut self.transforms);
    }

    fn push_clip_glyph(&mut self, glyph: GlyphId) {
        let mut pen = Pen(PathBuilder::new());
        let outline = self.font.outline_glyphs().get(glyph);
        let drawn = outline.and_then(|outline| outline.draw(Size::unscaled(), &mut pen).ok());
        self.push_clip(drawn.and(pen.0.finish()));
    }

    fn push_clip_box(&mut self, edges: BoundingBox<f32>) {
        self.push_clip(Rect::from_ltrb(edges.x_min, edges.y_min, edges.x_max, edges.y_max).map(PathBuilder::from_rect));
    }

    fn pop_clip(&mut self) {
        pop(&mut self.clips);
    }

    fn fill(&mut self, brush: Brush) {
        let whole = Rect::from_xywh(0.0, 0.0, self.layers[0].width() as f32, self.layers[0].height() as f32);
        if let (Some(shader), Some(whole), Some(layer)) = (self.shader(&brush), whole, self.layers.last_mut()) {
            layer.fill_rect(whole, &Paint { shader, ..Paint::default() }, Transform::identity(), self.clips.last());
        }
    }

    fn push_layer(&mut self, _: CompositeMode) {
        self.layers.extend(Pixmap::new(self.layers[0].width(), self.layers[0].height()));
    }

    fn pop_layer_with_mode(&mut self, mode: CompositeMode) {
        if let (Some(top), Some(below)) = (pop(&mut self.layers), self.layers.last_mut()) {
            let paint = PixmapPaint { blend_mode: blend_mode(mode), ..PixmapPaint::default() };
            below.draw_pixmap(0, 0, top.as_ref(), &paint, Transform::identity(), None);
        }
    }
}

fn blend_mode(mode: CompositeMode) -> BlendMode {
    use BlendMode::*;
    // In the order of the table's numbers.
    #[rustfmt::skip]
    const MODES: [BlendMode; 28] = [
        Clear, Source, Destination, SourceOver, DestinationOver, SourceIn, DestinationIn, SourceOut, DestinationOut,
        SourceAtop, DestinationAtop, Xor, Plus, Screen, Overlay, Darken, Lighten, ColorDodge, ColorBurn, HardLight,
        SoftLight, Difference, Exclusion, Multiply, Hue, Saturation, Color, Luminosity,
    ];
    MODES.get(mode as usize).copied().unwrap_or(SourceOver)
}

/// None unless the glyph has layers that show something. `offset` is the pen's place within its pixel.
pub(crate) fn painted(file: &[u8], glyph: u16, pixels: f32, offset: f32) -> Option<Raster> {
    let font = FontRef::from_index(file, 0).ok()?;
    let (layered, size, location) = (font.color_glyphs().get(glyph.into())?, Size::new(pixels), LocationRef::default());
    let metrics = font.metrics(size, location);
    let edges = layered.bounding_box(location, size).or(metrics.bounds)?;
    let corner = vec2(edges.x_min, -edges.y_max).floor() - 1.0;
    let sides = (vec2(edges.x_max, -edges.y_min).ceil() + 1.0 - corner).min(glam::Vec2::splat(LONGEST_SIDE)).as_uvec2();
    let (scale, mut open) = (pixels / f32::from(metrics.units_per_em), Mask::new(sides.x, sides.y)?);
    open.invert();
    let palettes = font.color_palettes();
    let palette = palettes.get(0).map_or(Vec::new(), |palette| {
        palette.colors().iter().map(|it| Color::from_rgba8(it.red, it.green, it.blue, it.alpha)).collect()
    });
    let mut painter = Painter {
        font: font.clone(),
        palette,
        transforms: vec![Transform::from_row(scale, 0.0, 0.0, -scale, offset - corner.x, -corner.y)],
        clips: vec![open],
        layers: vec![Pixmap::new(sides.x, sides.y)?],
        has_colors: false,
    };
    layered.paint(location, &mut painter).ok()?;

    // The font's bounds are those of all its glyphs.
    let picture = &painter.layers[0];
    let places =
        |first: IVec2, end: IVec2| (first.y..end.y).flat_map(move |y| (first.x..end.x).map(move |x| ivec2(x, y)));
    let at = |place: IVec2| picture.pixels()[(place.y * sides.x as i32 + place.x) as usize].demultiply();
    let covered = places(IVec2::ZERO, sides.as_ivec2()).filter(|&place| at(place).alpha() > 0);
    let (first, end) = covered.map(|place| (place, place + 1)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    Some(Raster {
        pixels: places(first, end).map(at).map(|it| [it.red(), it.green(), it.blue(), it.alpha()]).collect(),
        size: end - first,
        bearing: corner.as_ivec2().saturating_add(first),
        has_colors: painter.has_colors,
    })
}

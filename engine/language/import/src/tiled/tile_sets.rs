//! A map's tile sets, and the outlines of shapes.

use glam::{Vec2, Vec4};
use lindwurm_base::{Code, Span, math};
use lindwurm_syntax::{Sketch, Word};
use rustc_hash::FxHashMap;

use super::element::Element;
use crate::Reader;
use crate::bundle::seen_from;
use crate::parts::{listed, set};

const CORNERS_OF_AN_ELLIPSE: usize = 16;

pub(super) struct TileSet {
    /// The number of its first tile in the map.
    pub first: u32,
    /// Of the file that describes it.
    pub path: String,
    /// Of the map.
    map: &'static str,
    pub element: Element,
    /// Where in the element each tile is that has more than a place in the grid.
    places: FxHashMap<u32, usize>,
}

/// Where a tile's pixels are.
pub(super) struct Cutout {
    pub picture: Word,
    pub corner: Vec2,
    pub size: Vec2,
}

/// From an object's own corner, in pixels. `None` for a point.
pub(super) fn outline(object: &Element) -> Option<Vec<Vec2>> {
    let size = object.pair(["width", "height"], 0.0);
    let point = |text: &str| text.split_once(',').and_then(|(x, y)| Some(Vec2::new(x.parse().ok()?, y.parse().ok()?)));
    if let Some(line) = object.child("polygon").or(object.child("polyline")) {
        Some(line.get("points").split_whitespace().filter_map(point).filter(|point| point.is_finite()).collect())
    } else if object.child("ellipse").is_some() {
        let around = |step| turned(Vec2::X, 360.0 * step as f32 / CORNERS_OF_AN_ELLIPSE as f32);
        Some((0..CORNERS_OF_AN_ELLIPSE).map(|step| (around(step) + 1.0) * size / 2.0).collect())
    } else {
        (size != Vec2::ZERO).then(|| vec![Vec2::ZERO, size.with_y(0.0), size, size.with_x(0.0)])
    }
}

/// Clockwise, where Y points down.
pub(super) fn turned(point: Vec2, degrees: f32) -> Vec2 {
    let (sin, cos) = math::sin_cos(degrees.to_radians());
    Vec2::new(cos, sin).rotate(point)
}

impl TileSet {
    /// `from` is the file in which the element stands.
    pub fn read(reader: &mut Reader, from: &str, element: &Element) -> Option<Self> {
        let first = element.whole("firstgid");
        let (path, element) = match element.attribute("source") {
            Some((written, span)) => {
                let file = reader.linked(from, written, span)?;
                (file.path, reader.element(file.text, file.start, &["tileset"])?)
            }
            None => (from, element.clone()),
        };
        let tiles = element.children.iter().enumerate().filter(|(_, child)| child.tag == "tile");
        let places = tiles.map(|(at, tile)| (tile.whole("id"), at)).collect();
        Some(Self { first, path: path.to_owned(), map: reader.path(), element, places })
    }

    pub fn tile(&self, number: u32) -> Option<&Element> {
        self.places.get(&number).map(|&at| &self.element.children[at])
    }

    /// Whether it has a tile of this number, as far as it says.
    pub fn has(&self, number: u32) -> bool {
        self.places.contains_key(&number)
            || self.element.get("tilecount").parse().ok().is_none_or(|count| number < count)
    }

    pub fn offset(&self) -> Vec2 {
        self.element.child("tileoffset").map_or(Vec2::ZERO, |offset| offset.pair(["x", "y"], 0.0))
    }

    pub fn cutout(&self, number: u32) -> Option<Cutout> {
        if let Some((tile, image)) = self.tile(number).and_then(|tile| Some((tile, tile.child("image")?))) {
            let size = Some(tile.pair(["width", "height"], 0.0)).filter(|size| *size != Vec2::ZERO);
            let size = size.unwrap_or(image.pair(["width", "height"], 0.0));
            return Some(Cutout {
                picture: picture(self.map, &self.path, image)?,
                corner: tile.pair(["x", "y"], 0.0),
                size,
            });
        }
        let (image, size) = (self.element.child("image")?, self.element.pair(["tilewidth", "tileheight"], 1.0));
        let [margin, spacing] = ["margin", "spacing"].map(|name| self.element.number(name, 0.0));
        let fitting = (image.number("width", 0.0) - margin + spacing) / (size.x + spacing);
        let columns = (self.element.number("columns", fitting) as u32).max(1);
        let corner = margin + Vec2::new((number % columns) as f32, (number / columns) as f32) * (size + spacing);
        Some(Cutout { picture: picture(self.map, &self.path, image)?, corner, size })
    }

    /// As a `TileSet` of this name.
    pub fn sketch(&self, reader: &mut Reader, name: &str) -> Sketch {
        let (own, span) = (&self.element, self.element.span);
        let mut nodes = vec![
            set("first", [self.first.max(1)], span),
            set("tile_size", ["tilewidth", "tileheight"].map(|name| own.whole(name).max(1)), span),
            set("margin", [own.whole("margin")], span),
            set("spacing", [own.whole("spacing")], span),
            set("offset", self.offset().to_array(), span),
            set("fills_cell", [own.get("tilerendersize") == "grid"], span),
        ];
        if let Some(image) = own.child("image") {
            warn_of_image(reader, image);
            nodes.extend(
                picture(self.map, &self.path, image)
                    .map(|path| Sketch::new(Word::made("builtin.texture", path.span), [path])),
            );
        }
        let [mut cutouts, mut frames, mut shapes, mut properties] =
            ["cutouts", "frames", "shapes", "properties"].map(|field| set(field, [0; 0], span));
        for (number, tile) in own
            .all("tile")
            .map(|tile| (tile.whole("id"), tile))
            .filter(|&(number, tile)| self.tile(number).is_some_and(|it| std::ptr::eq(it, tile)))
        {
            let span = tile.span;
            if let Some(Cutout { picture, corner, size }) =
                self.cutout(number).filter(|_| tile.child("image").is_some())
            {
                let members = [
                    Sketch::new(Word::made("texture", span), [picture]),
                    Sketch::made("region", Vec4::from((corner, size)).to_array(), span),
                ];
                cutouts.children.push(Sketch::made("-", [number], span).with(members));
            }
            let steps = tile.all("animation").flat_map(|animation| animation.all("frame"));
            frames.children.extend(listed(
                steps.map(|step| {
                    [
                        number.to_string(),
                        step.whole("tileid").to_string(),
                        (step.number("duration", 0.0) / 1000.0).to_string(),
                    ]
                }),
                span,
            ));
            let outlines = outlines_of(tile, span);
            shapes
                .children
                .extend((!outlines.is_empty()).then(|| Sketch::made(&number.to_string(), [0; 0], span).with(outlines)));
            let class = tile.attribute("class").or(tile.attribute("type")).map(|(class, _)| ("class", class));
            let texts = tile
                .properties()
                .map(|it| (it.get("name"), it.attribute("value").map_or(&*it.text, |(value, _)| value)));
            let texts: std::collections::BTreeMap<_, _> = class.into_iter().chain(texts).collect();
            let entries: Vec<_> = texts.into_iter().map(|(name, value)| Sketch::made(name, [value], span)).collect();
            properties
                .children
                .extend((!entries.is_empty()).then(|| Sketch::made(&number.to_string(), [0; 0], span).with(entries)));
        }
        Sketch::object(Word::made("builtin.TileSet", span), Some(Word::made(name, span)))
            .with(nodes)
            .with([cutouts, frames, shapes, properties])
    }
}

fn outlines_of(tile: &Element, span: Span) -> Vec<Sketch> {
    let sketch = |points: Vec<Vec2>| {
        Sketch::made("-", [0; 0], span).with(listed(points.into_iter().map(|point| point.to_array()), span))
    };
    collision_shapes(tile).into_iter().map(sketch).collect()
}

/// In pixels from the tile's top left.
pub(super) fn collision_shapes(tile: &Element) -> Vec<Vec<Vec2>> {
    let placed = |object: &Element| {
        let place = |point| object.pair(["x", "y"], 0.0) + turned(point, object.number("rotation", 0.0));
        let mut points: Vec<_> = outline(object)?.into_iter().map(place).collect();
        // An open line is closed by going back along itself.
        if object.child("polyline").is_some() {
            points.extend(points.clone().into_iter().skip(1).rev().skip(1));
        }
        Some(points)
    };
    tile.all("objectgroup").flat_map(|group| group.all("object")).filter_map(placed).collect()
}

pub(super) fn picture(map: &str, file: &str, image: &Element) -> Option<Word> {
    image
        .attribute("source")
        .filter(|(path, _)| !path.is_empty())
        .map(|(path, span)| Word::made(seen_from(map, file, path), span))
}

pub(super) fn warn_of_image(reader: &mut Reader, image: &Element) {
    if let Some((_, span)) = image.attribute("trans") {
        reader
            .report(Code::IncompleteAsset, span, "a transparent colour is not followed")
            .help("give the picture an alpha channel");
    } else if image.child("data").is_some() {
        reader
            .report(Code::IncompleteAsset, image.span, "a picture within a map is left out")
            .help("save it as a file of its own");
    }
}

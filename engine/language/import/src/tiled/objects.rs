//! A map's objects, and the properties of anything in it.

use glam::{Vec2, Vec4};
use lindwurm_base::words::fold;
use lindwurm_base::{Code, Span};
use lindwurm_syntax::{Notation, Sketch, Word};
use rustc_hash::FxHashSet;

use super::element::Element;
use super::tile_sets::{Cutout, TileSet, outline, turned};
use super::{FLIPS, Map, color};
use crate::bundle::seen_from;
use crate::parts::{Part, component, listed, reference, set};

const FLIPPED_X: u32 = 1 << 31;
const FLIPPED_Y: u32 = 1 << 30;

/// A template's object, the tile set that its tile is from, and the length of its file.
pub(super) type Template = (Element, Option<TileSet>, usize);

pub(super) fn class_of(element: &Element) -> Option<Word> {
    // In JSON a layer's `type` says which kind of layer it is.
    let as_type = || element.attribute("type").filter(|_| matches!(&*element.tag, "object" | "tile"));
    let (class, span) = element.attribute("class").or_else(as_type).filter(|(class, _)| !class.is_empty())?;
    Some(Word::typed(class, span, Notation::Exact))
}

pub(super) fn is_solid(element: &Element) -> Option<bool> {
    element
        .properties()
        .find(|property| property.get("name") == "collider")
        .map(|property| !matches!(property.get("value"), "false" | "0"))
}

impl Map<'_, '_> {
    /// Of several with one name, the first counts.
    pub fn properties<'e>(&mut self, properties: impl Iterator<Item = &'e Element>) -> Vec<Sketch> {
        let (mut settings, mut seen) = (Vec::new(), FxHashSet::from_iter([fold("collider")]));
        for property in properties {
            let (name, span) = property.attribute("name").unwrap_or(("", property.span));
            if seen.insert(fold(name)) {
                settings.extend(self.reader.property(name, span).and_then(|name| self.setting(name, property)));
            }
        }
        settings
    }

    /// Tiled writes an empty value for one that is not set.
    fn setting(&mut self, name: Word, property: &Element) -> Option<Sketch> {
        let (value, span) = property.attribute("value").unwrap_or((&property.text, property.span));
        let word = match property.get("type") {
            kind if kind == "class" || property.child("properties").is_some() => {
                let members = self.properties(property.properties());
                return (!members.is_empty()).then(|| Sketch::new(name, []).with(members));
            }
            "list" => {
                let items = property.all("item").filter_map(|item| self.setting(Word::made("-", item.span), item));
                return Some(Sketch::new(name, []).with(items));
            }
            "color" => {
                return color(value)
                    .map(|color| Sketch::new(name, color.to_array().map(|part| Word::made(part, span))));
            }
            "object" => reference(Some(value).filter(|&id| id != "0")?, span),
            "file" => Word::made(
                seen_from(
                    self.reader.path(),
                    self.reader.piece_path(span),
                    Some(value).filter(|path| !path.is_empty())?,
                ),
                span,
            ),
            _ => Word::typed(value, span, Notation::Point),
        };
        Some(Sketch::new(name, [word]))
    }

    fn template(&mut self, object: &Element) -> Option<std::rc::Rc<Template>> {
        let (written, span) = object.attribute("template")?;
        let read = |reader: &mut crate::Reader| {
            let file = reader.linked(reader.path(), written, span)?;
            let template = reader.element(file.text, file.start, &["template"])?;
            let tiles = template.child("tileset").and_then(|tiles| TileSet::read(reader, file.path, tiles));
            Some(std::rc::Rc::new((template.child("object")?.clone(), tiles, file.text.len())))
        };
        let template = self.templates.entry(written.to_owned()).or_insert_with(|| read(self.reader)).clone()?;
        self.reader.count_repeated(template.2, span).map(|()| template)
    }

    /// `order` is its place in the order of drawing.
    pub fn object(&mut self, own: &Element, in_solid_layer: bool, (tint, order): (Vec4, usize)) -> Part {
        let (template, sets, mut object) = (self.template(own), self.tile_sets.clone(), own.clone());
        // What an object says itself comes first, and so counts.
        if let Some((template, ..)) = template.as_deref() {
            object.attributes.extend(template.attributes.iter().filter(|(name, ..)| name != "id").cloned());
            object.children.extend(template.children.iter().cloned());
            object
                .attributes
                .retain(|(name, value, _)| !value.is_empty() || !["name", "type", "class"].contains(&name.as_str()));
        }
        let (gid, span, id) =
            (object.whole("gid"), own.attribute("name").map_or(own.span, |name| name.1), own.get("id"));
        let sets = match template.as_deref().filter(|_| own.attribute("gid").is_none()) {
            Some((_, tiles, _)) => tiles.as_slice(),
            None => &sets[..],
        };
        let tiles = sets
            .iter()
            .rfind(|tiles| gid != 0 && tiles.first <= gid & !FLIPS)
            .map(|tiles| (tiles, (gid & !FLIPS) - tiles.first));
        let tile = tiles.and_then(|(tiles, number)| tiles.tile(number));
        let class = class_of(&object).or_else(|| class_of(tile?));
        let name = match object.get("name") {
            "" => format!("{} {id}", class.as_ref().map_or("object", |class| &class.text)),
            name => name.to_owned(),
        };
        let mut part = Part::new("Entity", &name, (id.to_owned(), id.to_owned()), span);
        let has_a_class = class.is_some();
        part.class = class.unwrap_or(part.class);
        part.properties = self.properties(object.properties().chain(tile.into_iter().flat_map(Element::properties)));
        part.made.extend(matches!(object.get("visible"), "0" | "false").then(|| set("visible", [false], span)));
        let asked = is_solid(&object).or_else(|| is_solid(tile?));
        // A class says for itself what it collides with.
        let shapes = tile
            .filter(|_| asked.unwrap_or(in_solid_layer || !has_a_class))
            .map(super::tile_sets::collision_shapes)
            .unwrap_or_default();
        let is_solid = asked.unwrap_or(in_solid_layer);
        let (centre, nodes) = match tiles.and_then(|(tiles, number)| Some((tiles, tiles.cutout(number)?))) {
            Some((tiles, cutout)) => self.picture(&object, (tiles, cutout), (tint, order), (is_solid, shapes), span),
            None => {
                if gid != 0 {
                    self.reader.report(
                        Code::IncompleteAsset,
                        span,
                        format!("its tile {} is in no tile set", gid & !FLIPS),
                    );
                }
                self.shape(&object, is_solid, span)
            }
        };
        let degrees = object.number("rotation", 0.0);
        let position = self.in_metres(self.projected(object.pair(["x", "y"], 0.0)) + turned(centre, degrees));
        part.made.push(set("position", position.extend(0.0).to_array(), span));
        part.made.extend((degrees != 0.0).then(|| set("rotation", [0.0, 0.0, -degrees], span)));
        part.made.extend(nodes);
        part
    }

    /// An object that shows a tile. Gives its centre, in pixels from its own point.
    fn picture(
        &self,
        object: &Element,
        (tiles, cutout): (&TileSet, Cutout),
        (tint, order): (Vec4, usize),
        (is_solid, shapes): (bool, Vec<Vec<Vec2>>),
        span: Span,
    ) -> (Vec2, Vec<Sketch>) {
        let size =
            Some(object.pair(["width", "height"], 0.0)).filter(|size| *size != Vec2::ZERO).unwrap_or(cutout.size).abs();
        let alignment = match tiles.element.get("objectalignment") {
            "" | "unspecified" if self.is_isometric => "bottom",
            "" | "unspecified" => "bottomleft",
            given => given,
        };
        let towards = |low, high| f32::from(alignment.contains(low)) - f32::from(alignment.contains(high));
        let centre = Vec2::new(towards("left", "right"), towards("top", "bottom")) * size / 2.0;
        let (gid, metres) = (object.whole("gid"), size / self.tile.x);
        let sprite = component("Sprite", span).with([
            Sketch::new(Word::made("builtin.texture", span), [cutout.picture]),
            set("region", Vec4::from((cutout.corner, cutout.size)).to_array(), span),
            set("size", metres.to_array(), span),
            set("flip_x", [gid & FLIPPED_X != 0], span),
            set("flip_y", [gid & FLIPPED_Y != 0], span),
            set("tint", tint.with_w(tint.w * object.number("opacity", 1.0)).to_array(), span),
            set("order", [order], span),
        ]);
        let collider = || {
            component("Collider", span).with([set("size", metres.max(Vec2::splat(0.002)).extend(1.0).to_array(), span)])
        };
        let flips = Vec2::from([FLIPPED_X, FLIPPED_Y].map(|flag| if gid & flag == 0 { 1.0 } else { -1.0 }));
        let shaped = |points: &Vec<Vec2>| {
            let placed = points
                .iter()
                .map(|&point| self.in_metres((point / cutout.size.max(Vec2::ONE) - 0.5) * size * flips).to_array());
            let outline = component("Outline", span).with([set("points", [0; 0], span).with(listed(placed, span))]);
            component("Entity", span)
                .with([outline, component("Collider", span).with([set("shape", ["outline"], span)])])
        };
        (
            centre + tiles.offset() * size / cutout.size.max(Vec2::ONE),
            [sprite]
                .into_iter()
                .chain((is_solid && shapes.is_empty()).then(collider))
                .chain(shapes.iter().map(shaped))
                .collect(),
        )
    }

    /// A point, a rectangle, an ellipse, a line or a text. Gives its centre, in pixels from its own point.
    fn shape(&self, object: &Element, is_solid: bool, span: Span) -> (Vec2, Vec<Sketch>) {
        let size = object.pair(["width", "height"], 0.0);
        if let Some(text) = object.child("text") {
            let pixels = text.number("pixelsize", 16.0) * 1.2;
            let (align, share) = [("center", 0.5), ("right", 1.0)]
                .into_iter()
                .find(|(own, _)| *own == text.get("halign"))
                .unwrap_or(("left", 0.0));
            let wraps = matches!(text.get("wrap"), "1" | "true");
            let settings = [
                set("text", [&text.text], span),
                set("size", [pixels / self.tile.x], span),
                set("color", color(text.get("color")).unwrap_or(Vec4::W).to_array(), span),
                set("text_align", [align], span),
                set("width", [if wraps { size.x / self.tile.x } else { 0.0 }], span),
            ];
            return (Vec2::new(size.x * share, size.y / 2.0), vec![component("Text", span).with(settings)]);
        }
        let Some(points) = outline(object) else { return (Vec2::ZERO, Vec::new()) };
        let is_a_line = object.child("polygon").or(object.child("polyline")).is_some();
        let centre = if is_a_line { Vec2::ZERO } else { self.projected(size / 2.0) };
        if !is_a_line && !self.is_isometric && (object.child("ellipse").is_none() || !is_solid) {
            let scale = set("scale", (size / self.tile.x).max(Vec2::splat(0.002)).extend(1.0).to_array(), span);
            return (centre, [scale].into_iter().chain(is_solid.then(|| component("Collider", span))).collect());
        }
        let points =
            listed(points.into_iter().map(|point| self.in_metres(self.projected(point) - centre).to_array()), span);
        let outline = component("Outline", span).with([
            set("points", [0; 0], span).with(points),
            set("closed", [object.child("polyline").is_none()], span),
        ]);
        (
            centre,
            [outline]
                .into_iter()
                .chain(is_solid.then(|| component("Collider", span).with([set("shape", ["outline"], span)])))
                .collect(),
        )
    }
}

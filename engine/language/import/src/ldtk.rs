//! A project of LDtk's as a class, whose parts are its levels. A cell of its default grid is a metre wide.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2, Vec4};
use lindwurm_base::{Code, Span};
use lindwurm_syntax::{Sketch, Word};

use crate::Reader;
use crate::bundle::seen_from;
use crate::json::Json;
use crate::parts::{self, LAYER_GAP, MOST_CELLS, Part, component, listed, parallax, reference, set};

/// Between the levels of a world that are only listed in a row or a column, in pixels.
const GAP: f32 = 48.0;
/// What a further TileLayer counts as, however few tiles it has.
const CELLS_OF_A_SHEET: usize = 2000;

struct Project<'r, 't, 'j> {
    reader: &'r mut Reader<'t>,
    root: Json<'j>,
    class: &'r str,
    pixels_per_meter: f32,
    /// By their `uid`s.
    tile_sets: BTreeMap<usize, Sketch>,
    cells: usize,
}

fn number(json: Json, name: &str) -> f32 {
    json.get(name).number().filter(|number| number.is_finite()).unwrap_or(0.0)
}

fn pair(json: Json, names: [&str; 2]) -> Vec2 {
    names.map(|name| number(json, name)).into()
}

fn vector(json: Json) -> Vec2 {
    json.numbers().map_or(Vec2::ZERO, Vec2::from)
}

fn with_uid<'j>(all: Json<'j>, uid: Json) -> Json<'j> {
    all.items().find(|item| uid.exists() && item.get("uid").index() == uid.index()).unwrap_or(Json::NONE)
}

fn worlds(root: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    [root].into_iter().chain(root.get("worlds").items())
}

/// A part for a level, a layer or an entity.
fn part(class: &str, json: Json, name: &str, suffix: Option<&str>) -> Part {
    let (name, id) = (json.get(name), json.get("iid").text().unwrap_or(""));
    let suffix = suffix.unwrap_or(id.split('-').next().unwrap_or(id)).to_owned();
    Part::new(class, name.text().unwrap_or(""), (id.to_owned(), suffix), name.span())
}

impl Reader<'_> {
    pub(crate) fn ldtk_links(&mut self) -> Vec<String> {
        let Some(root) = self.json() else { return Vec::new() };
        let levels = worlds(root.root())
            .flat_map(|world| world.get("levels").items())
            .filter(|level| !level.get("layerInstances").exists());
        levels.filter_map(|level| Some(level.get("externalRelPath").text()?.to_owned())).collect()
    }

    pub(crate) fn ldtk(&mut self, name: &str, mut class: Sketch) -> Option<Vec<Sketch>> {
        let file = self.json()?;
        let root = file.root();
        if !root.get("defs").is_object() {
            self.report(Code::BadAsset, Span::default(), "this is not a project of LDtk's");
            return None;
        }
        let pixels_per_meter = number(root, "defaultGridSize").max(1.0);
        let mut project =
            Project { reader: self, root, class: name, pixels_per_meter, tile_sets: BTreeMap::new(), cells: 0 };
        let mut parts = project.levels(root)?;
        for (number, world) in root.get("worlds").items().enumerate() {
            let mut own = part("Entity", world, "identifier", None);
            own.made.push(set("visible", [number == 0], own.class.span));
            own.parts = project.levels(world)?;
            parts.push(own);
        }
        let tile_sets = project.tile_sets;
        parts::finish(parts, &mut class, self.keywords);
        Some(tile_sets.into_values().chain([class]).collect())
    }
}

impl Project<'_, '_, '_> {
    fn in_metres(&self, pixels: Vec2) -> Vec2 {
        Vec2::new(pixels.x, 0.0 - pixels.y) / self.pixels_per_meter
    }

    fn picture(&self, path: Json) -> Option<Sketch> {
        let path = Word::made(seen_from(self.reader.path(), self.reader.path(), path.text()?), path.span());
        Some(Sketch::new(Word::made("builtin.texture", path.span), [path]))
    }

    fn levels(&mut self, world: Json) -> Option<Vec<Part>> {
        let (mut parts, mut next) = (Vec::new(), Vec2::ZERO);
        for level in world.get("levels").items() {
            let (size, path) = (pair(level, ["pxWid", "pxHei"]) + GAP, level.get("externalRelPath"));
            let (corner, step) = match world.get("worldLayout").text() {
                Some("LinearHorizontal") => (next, size.with_y(0.0)),
                Some("LinearVertical") => (next, size.with_x(0.0)),
                _ => (pair(level, ["worldX", "worldY"]), Vec2::ZERO),
            };
            next += step;
            let own_file = match path.text().filter(|_| !level.get("layerInstances").exists()) {
                Some(written) => {
                    let file = self.reader.linked(self.reader.path(), written, path.span())?;
                    Some(self.reader.json_in(file.text, file.start)?)
                }
                None => None,
            };
            parts.push(self.level(own_file.as_ref().map_or(level, |file| file.root()), corner)?);
        }
        Some(parts)
    }

    fn level(&mut self, level: Json, corner: Vec2) -> Option<Part> {
        let mut own = part("Entity", level, "identifier", None);
        let span = own.class.span;
        own.made.push(set("position", self.in_metres(corner).extend(number(level, "worldDepth")).to_array(), span));
        own.properties = self.fields(level);
        // A level has no class of its own, so a field may name one.
        if let Some(at) = own.properties.iter().position(|field| field.name.text.eq_ignore_ascii_case("class")) {
            own.class = own.properties.remove(at).arguments.pop().unwrap_or(own.class);
        }
        // The first layer is in front. What the game adds stands at 0, among the hindmost entities.
        let layers: Vec<_> = level.get("layerInstances").items().rev().collect();
        let ground =
            layers.iter().position(|layer| layer.get("__type").text() == Some("Entities")).unwrap_or(layers.len());
        let depth = |number: f32| (number - ground as f32) * 2.0 * LAYER_GAP;
        if let Some(texture) = self.picture(level.get("bgRelPath")).filter(|_| level.get("__bgPos").exists()) {
            let (place, mut back) =
                (level.get("__bgPos"), Part::new("Entity", "background", (String::new(), own.name.clone()), span));
            let region = place.get("cropRect").numbers().unwrap_or([0.0; 4]);
            let size = Vec2::new(region[2], region[3]) * vector(place.get("scale")) / self.pixels_per_meter;
            let sprite =
                [texture, set("region", region, span), set("size", size.to_array(), span), set("pivot", [0, 1], span)];
            back.made.push(set(
                "position",
                self.in_metres(vector(place.get("topLeftPx"))).extend(depth(-1.0)).to_array(),
                span,
            ));
            back.made.push(component("Sprite", span).with(sprite));
            own.parts.push(back);
        }
        for (number, layer) in layers.into_iter().enumerate() {
            own.parts.push(self.layer(layer, level, depth(number as f32))?);
        }
        Some(own)
    }

    fn layer(&mut self, layer: Json, level: Json, depth: f32) -> Option<Part> {
        let level_name = level.get("identifier").text();
        let (mut own, cell) =
            (part("TileLayer", layer, "__identifier", level_name), number(layer, "__gridSize").max(1.0));
        let (span, size) = (own.class.span, pair(layer, ["__cWid", "__cHei"]).as_ivec2().max(IVec2::ONE));
        let offset = self.in_metres(pair(layer, ["__pxTotalOffsetX", "__pxTotalOffsetY"]));
        own.made.push(set("position", offset.extend(depth).to_array(), span));
        own.made.extend((layer.get("visible").flag() == Some(false)).then(|| set("visible", [false], span)));
        let definition = with_uid(self.root.get("defs").get("layers"), layer.get("layerDefUid"));
        let centre = self.in_metres(pair(level, ["pxWid", "pxHei"]) / 2.0);
        own.made.extend(parallax(1.0 - pair(definition, ["parallaxFactorX", "parallaxFactorY"]), centre, span));
        if layer.get("__type").text() == Some("Entities") {
            own.class.text = "builtin.Entity".to_owned();
            own.parts = layer.get("entityInstances").items().map(|entity| self.entity(entity)).collect();
            return Some(own);
        }
        let grid = [
            set("cell_size", [cell / self.pixels_per_meter], span),
            set("pixels_per_meter", [self.pixels_per_meter], span),
        ];
        own.made.extend(grid.clone());
        let mut sheets = self.sheets(layer, cell, size)?.into_iter().enumerate().peekable();
        if layer.get("__type").text() == Some("IntGrid") {
            let values: Option<Vec<_>> = layer.get("intGridCsv").items().map(Json::index).collect();
            let count = size.as_i64vec2().element_product();
            let Some(values) = values.filter(|values| values.len() as i64 == count) else {
                self.reader.report(Code::BadAsset, span, format!("this int grid should have {count} whole numbers"));
                return None;
            };
            self.count_cells(values.len(), span)?;
            own.made.push(set("rows", [0; 0], span).with(listed(values.chunks(size.x as usize), span)));
        } else if let Some((_, (_, settings))) = sheets.next_if(|(_, (offset, _))| *offset == Vec2::ZERO) {
            own.made.extend(settings);
        }
        for (number, (offset, settings)) in sheets {
            let name =
                if number == 0 { format!("{} tiles", own.name) } else { format!("{} tiles {}", own.name, number + 1) };
            let mut sheet = Part::new("TileLayer", &name, (String::new(), own.suffix.clone()), span);
            let above = (number as f32 / 1000.0).min(LAYER_GAP * 1.9);
            sheet.made = [set("position", self.in_metres(offset).extend(above).to_array(), span)]
                .into_iter()
                .chain(grid.clone())
                .chain(settings)
                .collect();
            own.parts.push(sheet);
        }
        Some(own)
    }

    fn count_cells(&mut self, cells: usize, span: Span) -> Option<()> {
        self.cells = self.cells.saturating_add(cells);
        if self.cells > MOST_CELLS {
            self.reader.report(Code::TooLarge, span, format!("a project's layers may have {MOST_CELLS} cells in all"));
        }
        (self.cells <= MOST_CELLS).then_some(())
    }

    /// LDtk stacks tiles in a cell, shifts them off the grid and fades them. They are sorted into as few whole layers as
    /// keep their order; each is its offset and its settings.
    fn sheets(&mut self, layer: Json, cell: f32, size: IVec2) -> Option<Vec<(Vec2, Vec<Sketch>)>> {
        type Tiles = BTreeMap<[i32; 2], usize>;
        let (mut sheets, mut top) = (Vec::<(Vec2, f32, Tiles)>::new(), BTreeMap::new());
        let span = layer.get("__identifier").span();
        for tile in layer.get("autoLayerTiles").items().chain(layer.get("gridTiles").items()) {
            let (at, alpha) = (vector(tile.get("px")), tile.get("a").number().unwrap_or(1.0));
            let own = (at / cell).round().as_ivec2().clamp(IVec2::NEG_ONE, size);
            let (offset, lowest) = (at - own.as_vec2() * cell, top.get(&own.to_array()).map_or(0, |below| below + 1));
            let number = (lowest..sheets.len())
                .find(|&at| (sheets[at].0, sheets[at].1) == (offset, alpha))
                .unwrap_or(sheets.len());
            if number == sheets.len() {
                sheets.push((offset, alpha, Tiles::new()));
                self.count_cells(CELLS_OF_A_SHEET, span)?;
            }
            let flips = tile.get("f").index().unwrap_or(0);
            top.insert(own.to_array(), number);
            sheets[number].2.insert(
                [own.y, own.x],
                tile.get("t").index().unwrap_or(0) % (1 << 28) + 1 + ((flips & 1) << 31) + ((flips & 2) << 29),
            );
        }
        for (.., cells) in &sheets {
            let widths: BTreeMap<_, _> = cells.keys().map(|&[y, x]| (y, x)).collect();
            let rows = widths.keys().last().map_or(0, |&last| (i64::from(last) + 2) * 8);
            self.count_cells(
                widths.values().fold(rows, |sum, &x| sum + i64::from(x) + 2).min(i32::MAX.into()) as usize,
                span,
            )?;
        }
        let tiles = (!sheets.is_empty()).then(|| self.tile_set(layer.get("__tilesetDefUid"), span)).flatten();
        let sheet = |(offset, alpha, cells): (Vec2, f32, Tiles)| {
            let origin = cells.keys().fold(IVec2::ZERO, |least, &[y, x]| least.min(IVec2::new(x, y)));
            let mut rows: Vec<Vec<usize>> = Vec::new();
            for ([y, x], tile) in cells {
                rows.resize((y - origin.y) as usize + 1, Vec::new());
                rows[(y - origin.y) as usize].resize((x - origin.x) as usize, 0);
                rows[(y - origin.y) as usize].push(tile);
            }
            let tint = Vec4::ONE.with_w(alpha * layer.get("__opacity").number().unwrap_or(1.0));
            let rows = set("rows", [0; 0], span).with(listed(rows, span));
            (
                offset,
                vec![
                    set("tile_sets", &tiles, span),
                    rows,
                    set("origin", origin.to_array(), span),
                    set("tint", tint.to_array(), span),
                ],
            )
        };
        Some(sheets.into_iter().map(sheet).collect())
    }

    /// The setting of a tile set's picture. LDtk's own icons have no file.
    fn atlas(&mut self, uid: Json, span: Span) -> Option<Sketch> {
        let texture = self.picture(with_uid(self.root.get("defs").get("tilesets"), uid).get("relPath"));
        if texture.is_none() {
            self.reader.report(Code::IncompleteAsset, span, "its tile set has no picture file, so it is not drawn");
        }
        texture
    }

    fn tile_set(&mut self, uid: Json, span: Span) -> Option<String> {
        let (texture, own) = (self.atlas(uid, span)?, with_uid(self.root.get("defs").get("tilesets"), uid));
        let (name, span) = (format!("{}#tiles{}", self.class, uid.index()?), own.get("identifier").span());
        self.tile_sets.entry(uid.index()?).or_insert_with(|| {
            let mut properties = BTreeMap::<usize, Vec<Sketch>>::new();
            for (tile, data) in
                own.get("customData").items().filter_map(|it| it.get("tileId").index().zip(it.get("data").text()))
            {
                properties.entry(tile).or_default().push(Sketch::made("data", [data], span));
            }
            for tag in own.get("enumTags").items() {
                for tile in tag.get("tileIds").items().filter_map(Json::index) {
                    properties
                        .entry(tile)
                        .or_default()
                        .extend(tag.get("enumValueId").text().map(|tag| Sketch::made(tag, [true], span)));
                }
            }
            let properties =
                properties.into_iter().map(|(tile, all)| Sketch::made(&tile.to_string(), [0; 0], span).with(all));
            let sizes =
                [("tile_size", "tileGridSize"), ("margin", "padding"), ("spacing", "spacing"), ("columns", "__cWid")]
                    .map(|(field, name)| set(field, [number(own, name)], span));
            let object = Sketch::object(Word::made("builtin.TileSet", span), Some(Word::made(&name, span)));
            object.with([texture, set("properties", [0; 0], span).with(properties)]).with(sizes)
        });
        Some(name)
    }

    fn entity(&mut self, entity: Json) -> Part {
        let mut own = part("Entity", entity, "__identifier", None);
        let (span, size) = (own.class.span, pair(entity, ["width", "height"]));
        own.class = entity.get("__identifier").word().unwrap_or(own.class);
        let centre = vector(entity.get("px")) + (0.5 - vector(entity.get("__pivot"))) * size;
        own.made.push(set("position", self.in_metres(centre).extend(0.0).to_array(), span));
        let (definition, metres) =
            (with_uid(self.root.get("defs").get("entities"), entity.get("defUid")), size / self.pixels_per_meter);
        let stretches = ["resizableX", "resizableY"].iter().any(|name| definition.get(name).flag() == Some(true));
        own.made.extend(stretches.then(|| set("scale", metres.extend(1.0).to_array(), span)));
        let tile = entity.get("__tile");
        // One with an icon of LDtk's own is drawn only in the editor.
        if let Some(texture) =
            self.picture(with_uid(self.root.get("defs").get("tilesets"), tile.get("tilesetUid")).get("relPath"))
        {
            let (region, pixels) =
                (["x", "y", "w", "h"].map(|name| number(tile, name)), pair(tile, ["w", "h"]).max(Vec2::ONE));
            let shown = match definition.get("tileRenderMode").text() {
                Some("FitInside") => pixels * (size / pixels).min_element(),
                Some("FullSizeCropped" | "FullSizeUncropped") => pixels,
                _ => size,
            };
            let shown = shown / if stretches { size.max(Vec2::ONE) } else { Vec2::splat(self.pixels_per_meter) };
            own.made.push(component("Sprite", span).with([
                texture,
                set("region", region, span),
                set("size", shown.to_array(), span),
            ]));
        }
        own.properties = self.fields(entity);
        own
    }

    fn fields(&mut self, holder: Json) -> Vec<Sketch> {
        let mut settings = Vec::new();
        for field in holder.get("fieldInstances").items().filter(|field| field.get("__value").exists()) {
            let (name, value) = (field.get("__identifier"), field.get("__value"));
            let Some(name) = self.reader.property(name.text().unwrap_or(""), name.span()) else { continue };
            let is_a_path = field.get("__type").text().is_some_and(|kind| kind.contains("FilePath"));
            let words = |value: Json| -> Vec<Word> {
                let numbers =
                    |names: &[&str]| names.iter().map(|name| Word::made(number(value, name), value.span())).collect();
                match value.get("entityIid").text() {
                    Some(id) => vec![reference(id, value.span())],
                    None if value.get("cx").exists() => numbers(&["cx", "cy"]),
                    None if value.is_array() => Vec::new(),
                    None if value.is_object() => numbers(&["x", "y", "w", "h"]),
                    None if is_a_path => {
                        vec![Word::made(
                            seen_from(self.reader.path(), self.reader.path(), value.text().unwrap_or("")),
                            value.span(),
                        )]
                    }
                    None => value.word().into_iter().collect(),
                }
            };
            let items = value.items().map(|item| {
                let none = Word { form: lindwurm_syntax::Form::Bare, ..Word::made("null", item.span()) };
                Sketch::new(Word::made("-", item.span()), if item.exists() { words(item) } else { vec![none] })
            });
            settings.push(Sketch::new(name, words(value)).with(items));
        }
        settings
    }
}

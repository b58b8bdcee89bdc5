//! A map of Tiled's as a class. A cell is a metre wide, and the map's top left corner is the origin.

mod cells;
mod element;
mod objects;
mod tile_sets;

use std::rc::Rc;

use glam::{Vec2, Vec4};
use lindwurm_base::Code;
use lindwurm_syntax::{Sketch, Word};
use rustc_hash::FxHashMap;

use self::element::Element;
use self::objects::{Template, class_of, is_solid};
use self::tile_sets::{TileSet, picture, warn_of_image};
use crate::parts::{self, LAYER_GAP, MOST_CELLS, Part, component, listed, parallax, set};
use crate::{Reader, bundle};

/// The bits of a tile's number that flip and turn it.
const FLIPS: u32 = 0xf << 28;
/// A layer's objects lie a millimetre apart, up to so many.
const MOST_ORDERS: usize = 200;
const CELLS_OF_A_ROW: usize = 32;

struct Map<'r, 't> {
    reader: &'r mut Reader<'t>,
    root: &'r Element,
    /// A cell's size in pixels.
    tile: Vec2,
    is_isometric: bool,
    tile_sets: Rc<[TileSet]>,
    set_names: Vec<String>,
    templates: FxHashMap<String, Option<Rc<Template>>>,
    /// Of the next layer.
    depth: f32,
    cells: usize,
}

/// `#rrggbb` or `#aarrggbb`.
fn color(text: &str) -> Option<Vec4> {
    let digits = text.trim_start_matches('#');
    let [alpha, red, green, blue] =
        u32::from_str_radix(digits, 16).ok()?.to_be_bytes().map(|part| f32::from(part) / 255.0);
    Some(Vec4::new(red, green, blue, if digits.len() > 6 { alpha } else { 1.0 }))
}

/// The layers that are no groups, from the back to the front.
fn leaves(holder: &Element) -> Vec<&Element> {
    let within = holder.children.iter().flat_map(|layer| match &*layer.tag {
        "group" => leaves(layer),
        "layer" | "objectgroup" | "imagelayer" => vec![layer],
        _ => Vec::new(),
    });
    within.collect()
}

/// How far it is from a layer to the next.
fn thickness(layer: &Element) -> f32 {
    LAYER_GAP + layer.all("object").count().min(MOST_ORDERS) as f32 / 1000.0
}

impl Reader<'_> {
    pub(crate) fn tiled_links(&mut self) -> Vec<String> {
        let mut links = Vec::new();
        if let Some(root) = self.element(self.text, 0, &["map", "template", "tileset"]) {
            root.links(&mut links);
        }
        links
    }

    pub(crate) fn tiled(&mut self, name: &str, mut class: Sketch) -> Option<Vec<Sketch>> {
        let root = self.element(bundle::main(self.text), 0, &["map"])?;
        if !["orthogonal", "isometric", "staggered", "hexagonal"].contains(&root.get("orientation")) {
            let span = root.attribute("orientation").map_or(root.span, |(_, span)| span);
            self.report(Code::BadAsset, span, "a map is orthogonal, isometric, staggered or hexagonal");
            return None;
        }
        let path = self.path();
        let tile_sets: Rc<[_]> =
            root.all("tileset").map(|tiles| TileSet::read(self, path, tiles)).collect::<Option<_>>()?;
        let set_names: Vec<_> = (0..tile_sets.len()).map(|number| format!("{name}#tiles{number}")).collect();
        let has_tiles = leaves(&root).iter().any(|layer| layer.tag == "layer");
        let mut items: Vec<_> = tile_sets
            .iter()
            .zip(&set_names)
            .filter(|_| has_tiles)
            .map(|(tiles, name)| tiles.sketch(self, name))
            .collect();
        // What the game adds stands at 0, among the first objects that are in front of some tiles.
        let (layers, mut is_over_tiles) = (leaves(&root), !has_tiles);
        let behind = layers.iter().take_while(|layer| {
            is_over_tiles |= layer.tag == "layer";
            layer.tag != "objectgroup" || !is_over_tiles || layer.pair(["parallaxx", "parallaxy"], 1.0) != Vec2::ONE
        });
        let mut map = Map {
            depth: -behind.map(|layer| thickness(layer)).sum::<f32>(),
            tile: root.pair(["tilewidth", "tileheight"], 1.0).max(Vec2::ONE),
            is_isometric: root.get("orientation") == "isometric",
            templates: FxHashMap::default(),
            cells: 0,
            reader: self,
            root: &root,
            tile_sets,
            set_names,
        };
        class.children.extend(map.properties(root.properties()));
        let layers = map.layers(&root, Vec4::ONE, Vec2::ONE)?;
        parts::finish(layers, &mut class, self.keywords);
        items.push(class);
        Some(items)
    }
}

impl Map<'_, '_> {
    fn in_metres(&self, pixels: Vec2) -> Vec2 {
        Vec2::new(pixels.x, 0.0 - pixels.y) / self.tile.x
    }

    /// On an isometric map an object's place is measured along the grid, in units of a cell's height.
    fn projected(&self, point: Vec2) -> Vec2 {
        if self.is_isometric {
            Vec2::new(point.x - point.y, point.x + point.y) / self.tile.y * self.tile / 2.0
        } else {
            point
        }
    }

    /// `tint` and `factor` are those of the groups around them.
    fn layers(&mut self, holder: &Element, tint: Vec4, factor: Vec2) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        for layer in holder
            .children
            .iter()
            .filter(|child| ["layer", "objectgroup", "imagelayer", "group"].contains(&&*child.tag))
        {
            let (name, span) =
                layer.attribute("name").filter(|(name, _)| !name.is_empty()).unwrap_or(("layer", layer.span));
            let id = layer.attribute("id").map_or(String::new(), |(id, _)| format!("layer{id}"));
            let mut part = Part::new("Entity", name, (id, format!("layer {}", layer.get("id"))), span);
            let tint = tint
                * color(layer.get("tintcolor")).unwrap_or(Vec4::ONE)
                * Vec4::ONE.with_w(layer.number("opacity", 1.0));
            let (factor, is_a_group) = (factor * layer.pair(["parallaxx", "parallaxy"], 1.0), layer.tag == "group");
            let offset = self.in_metres(layer.pair(["offsetx", "offsety"], 0.0));
            part.made.push(set("position", offset.extend(if is_a_group { 0.0 } else { self.depth }).to_array(), span));
            part.made.extend(matches!(layer.get("visible"), "0" | "false").then(|| set("visible", [false], span)));
            part.properties = self.properties(layer.properties());
            if !is_a_group {
                self.depth += thickness(layer);
                part.made.extend(parallax(
                    factor,
                    self.in_metres(self.root.pair(["parallaxoriginx", "parallaxoriginy"], 0.0)),
                    span,
                ));
            }
            match (&*layer.tag, class_of(layer)) {
                ("layer", None) => {
                    part.class = Word::made("builtin.TileLayer", span);
                    part.made.extend(self.tiles(layer, tint)?);
                }
                // Its class need not be a TileLayer, so that is a part of it.
                ("layer", Some(_)) => {
                    let mut tiles =
                        Part::new("TileLayer", &format!("{name} tiles"), (String::new(), part.suffix.clone()), span);
                    tiles.made = self.tiles(layer, tint)?;
                    part.parts.push(tiles);
                }
                ("objectgroup", _) => part.parts = self.objects(layer, tint),
                ("imagelayer", _) => part.made.extend(self.image(layer, tint)),
                _ => part.parts = self.layers(layer, tint, factor)?,
            }
            part.class = class_of(layer).unwrap_or(part.class);
            parts.push(part);
        }
        Some(parts)
    }

    fn tiles(&mut self, layer: &Element, tint: Vec4) -> Option<Vec<Sketch>> {
        let (root, span) = (self.root, layer.child("data").unwrap_or(layer).span);
        let within_limit =
            cells::rows(layer, matches!(root.get("infinite"), "1" | "true")).and_then(|(origin, rows)| {
                // Empty cells and rows take less, but not nothing.
                let span = rows.len() * rows.first().map_or(0, Vec::len);
                self.cells += rows.iter().map(|row| row.len().max(CELLS_OF_A_ROW)).sum::<usize>().max(span / 8);
                (self.cells <= MOST_CELLS)
                    .then_some((origin, rows))
                    .ok_or(format!("a map may have {MOST_CELLS} tiles in all"))
            });
        let (origin, rows) = within_limit
            .map_err(|why| self.reader.report(Code::BadAsset, span, format!("this layer cannot be read: {why}")))
            .ok()?;
        let is_known = |tile: &u32| {
            let after = self.tile_sets.partition_point(|tiles| tiles.first <= *tile);
            *tile == 0 || self.tile_sets[..after].last().is_some_and(|tiles| tiles.has(tile - tiles.first))
        };
        let used: std::collections::BTreeSet<_> =
            rows.iter().flat_map(|row| row.chunk_by(u32::eq)).map(|run| run[0] & !FLIPS).collect();
        if let Some(tile) = used.iter().find(|tile| !is_known(tile)) {
            self.reader.report(Code::IncompleteAsset, span, format!("its tile {tile} is in no tile set"));
        }
        let grid = match (root.get("orientation"), root.get("staggeraxis")) {
            ("orthogonal", _) => "square",
            ("isometric", _) => "isometric",
            (_, "x") => "staggered_columns",
            _ => "staggered_rows",
        };
        let side = if root.get("orientation") == "hexagonal" { root.number("hexsidelength", 0.0) } else { 0.0 };
        Some(vec![
            set("tile_sets", &self.set_names, span),
            set("rows", [0; 0], span).with(listed(rows, span)),
            set("origin", origin.to_array(), span),
            set("grid", [grid], span),
            set("cell_size", (self.tile / self.tile.x).to_array(), span),
            set("hexagon_side", [side.max(0.0) / self.tile.x], span),
            set("staggers_even", [root.get("staggerindex") == "even"], span),
            set("pixels_per_meter", [self.tile.x], span),
            set("tint", tint.to_array(), span),
            set("all_solid", [is_solid(layer).unwrap_or(false)], span),
        ])
    }

    fn objects(&mut self, layer: &Element, tint: Vec4) -> Vec<Part> {
        let objects: Vec<_> = layer.all("object").collect();
        let mut by_depth: Vec<_> = (0..objects.len()).collect();
        if layer.get("draworder") != "index" {
            by_depth.sort_by(|&a, &b| {
                let [a, b] = [a, b].map(|at| self.projected(objects[at].pair(["x", "y"], 0.0)).y);
                a.total_cmp(&b)
            });
        }
        let mut orders = vec![0; objects.len()];
        for (rank, at) in by_depth.into_iter().enumerate() {
            orders[at] = rank * objects.len().min(MOST_ORDERS) / objects.len();
        }
        let is_solid = is_solid(layer).unwrap_or(false);
        objects.into_iter().zip(orders).map(|(object, order)| self.object(object, is_solid, (tint, order))).collect()
    }

    fn image(&mut self, layer: &Element, tint: Vec4) -> Option<Sketch> {
        const COPIES: u8 = 64;
        let image = layer.child("image")?;
        warn_of_image(self.reader, image);
        let (path, span) = (picture(self.reader.path(), self.reader.path(), image)?, image.span);
        let repeats = ["repeatx", "repeaty"].map(|name| matches!(layer.get(name), "1" | "true"));
        Some(component("Sprite", span).with([
            Sketch::new(Word::made("builtin.texture", span), [path]),
            set("pixels_per_meter", [self.tile.x], span),
            set("copies", repeats.map(|repeats| if repeats { COPIES } else { 1 }), span),
            set("pivot", [if repeats[0] { 0.5 } else { 0.0 }, if repeats[1] { 0.5 } else { 1.0 }], span),
            set("tint", tint.to_array(), span),
        ]))
    }
}

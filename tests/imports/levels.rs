use serde_json::{Value, json};

use super::{GAME, printed, says_only, survives_damage};
use crate::assets::samples::png;
use crate::harness::{Project, compile};

const CLASSES: &str = "enum Metal iron gold\n\
    class Chest extends=Entity { field coins int default=5; field opened bool; field key Entity?; field metal Metal; field glow color }\n";
const TILES: &str = r#"<tileset tilewidth="16" tileheight="16" columns="2">
 <image source="../tiles.png" width="32" height="16"/>
 <tile id="1" type="Slope">
  <objectgroup><object id="1" x="0" y="16"><polygon points="0,0 16,0 16,-16"/></object></objectgroup>
 </tile>
</tileset>"#;
const CHEST: &str = r#"<template><object type="Chest" width="32" height="16">
 <properties><property name="metal" value="Gold"/><property name="coins" type="int" value="1"/></properties>
</object></template>"#;
const TMX: &str = r##"<map orientation="orthogonal" width="4" height="2" tilewidth="16" tileheight="16">
 <tileset firstgid="1" source="sets/tiles.tsx"/>
 <layer id="1" name="Ground" width="4" height="2">
  <properties><property name="collider" type="bool" value="true"/></properties>
  <data encoding="csv">0,0,2147483650,0,
1,1,1,0</data>
 </layer>
 <group id="2" name="Props" offsetx="16">
  <objectgroup id="3" name="Things">
   <object id="1" name="Big Chest" template="sets/chest.tx" x="0" y="16">
    <properties>
     <property name="coins" type="int" value="40"/>
     <property name="key" type="object" value="3"/>
     <property name="glow" type="color" value="#ffff0000"/>
    </properties>
   </object>
   <object id="2" name="Key" x="8" y="8"><point/></object>
   <object id="3" name="Key" x="24" y="8"><point/></object>
  </objectgroup>
 </group>
</map>"##;

fn markup(file: &str) -> String {
    format!("{GAME}{CLASSES}class Town from=\"{file}\"\nScene stage {{ Town town }}\n")
}

fn files(file: &str, map: &str) -> Vec<(String, Vec<u8>)> {
    let texts = [("game.kdl", &*markup(file)), (file, map), ("sets/tiles.tsx", TILES), ("sets/chest.tx", CHEST)];
    texts
        .map(|(name, text)| (name.to_owned(), text.into()))
        .into_iter()
        .chain([("tiles.png".to_owned(), png([9; 4]))])
        .collect()
}

fn project(file: &str, map: &str) -> Project {
    let project = Project::with(&[]);
    for (name, bytes) in files(file, map) {
        project.write(&name, bytes);
    }
    project
}

fn tmj() -> Value {
    let property = |name, kind, value: Value| json!({"name": name, "type": kind, "value": value});
    let key = |id, x| json!({"id": id, "name": "Key", "type": "", "x": x, "y": 8, "point": true});
    let properties = [
        property("coins", "int", json!(40)),
        property("key", "object", json!(3)),
        property("glow", "color", json!("#ffff0000")),
    ];
    let chest =
        json!({"id": 1, "name": "Big Chest", "template": "sets/chest.tx", "x": 0, "y": 16, "properties": properties});
    let chunk = |y, data: [u32; 4]| json!({"x": 0, "y": y, "width": 4, "height": 1, "data": data});
    json!({
        "type": "map", "orientation": "orthogonal", "tilewidth": 16, "tileheight": 16, "infinite": true,
        "tilesets": [{"firstgid": 1, "source": "sets/tiles.tsx"}],
        "layers": [
            {"type": "tilelayer", "id": 1, "name": "Ground", "chunks": [chunk(0, [0, 0, 2 | 1 << 31, 0]), chunk(1, [1, 1, 1, 0])], "properties": [property("collider", "bool", json!(true))]},
            {"type": "group", "id": 2, "name": "Props", "offsetx": 16, "layers": [{"type": "objectgroup", "id": 3, "name": "Things", "objects": [chest, key(2, 8), key(3, 24)]}]},
        ],
    })
}

/// In hundredths, how high the ground is at each of some places.
const HEIGHTS: &str =
    "[0.5, 2.25, 3.5].map(|x| round(100 * (raycast(vec3(x, 5, 0), vec3(0, -1, 0), 20)?.point.y ?? 9)))";

#[test]
fn a_map_reads_the_same_as_xml_and_as_json() {
    for (file, map) in [("town.tmx", TMX), ("town.tmj", &tmj().to_string())] {
        let project = project(file, map);
        assert_eq!(project.succeed(&["check", "--format", "json"]), "");
        let asked = [
            "'{town.big_chest.coins} {town.big_chest.metal} {town.big_chest.glow == color(1, 0, 0)}'",
            "town.big_chest.key == town.props.things.key_3",
            "[town.big_chest.world_position, town.big_chest.scale]",
            "town.ground.tile_property(ivec2(2, 0), 'class')",
            HEIGHTS,
        ];
        assert_eq!(
            printed(&project, &asked),
            json!(["40 gold true", true, [[2.0, -1.5, 0.0], [2.0, 1.0, 1.0]], "Slope", [-100, -25, 900]])
        );
    }
}

#[test]
fn a_saved_map_follows_its_ids_and_its_tile_sets() {
    let project = project("town.tmx", TMX);
    let mut game = project.console(&[]);
    game.send("do town.big_chest.opened = true; town.key_3.visible = false");
    project.edit("town.tmx", "Big Chest", "Hoard");
    game.await_true("first(Chest)?.opened == true and town.things.children().len() == 3");
    project.edit("town.tmx", "<object id=\"2\" name=\"Key\" x=\"8\" y=\"8\"><point/></object>", "");
    game.await_true("town.things.children().len() == 2");
    assert_eq!(game.eval("town.hoard.opened and not town.key.visible and town.hoard.key == town.key"), true);
    project.edit("sets/chest.tx", "Gold", "Iron");
    game.await_true("town.hoard.metal == .iron");
    project.edit("town.tmx", "1,1,1,0", "0,1,1,1");
    game.await_true(&format!("{HEIGHTS} == [900, -25, -100]"));
    project.succeed(&["pack", "--output", "../town.zip"]);
    project.succeed(&["check", "../town.zip"]);
}

#[test]
fn a_mistake_is_told_in_the_file_that_has_it() {
    for (file, old, new, words) in [
        ("town.tmx", "\"coins\"", "\"coin\"", ["unknown-field town.tmx:12:", "`coins`"]),
        ("sets/chest.tx", "Gold", "Glod", ["bad-value sets/chest.tx:2:", "`gold`"]),
        ("sets/tiles.tsx", "../tiles.png", "tils.png", ["missing-file sets/tiles.tsx:2:", "tiles.png"]),
        ("sets/tiles.tsx", "</tile>", "</tle>", ["syntax sets/tiles.tsx:5:", "not XML"]),
        ("town.tmx", "<point/>", &format!("{}{}", "<a>".repeat(9999), "</a>".repeat(9999)), ["town.tmx", "64 deep"]),
        ("town.tmx", "1,1,1,0", "1,1,1", ["bad-asset town.tmx:5:", "should have 8 tiles"]),
        ("town.tmx", "sets/tiles.tsx", "../tiles.tsx", ["outside-project town.tmx:2:", "copy"]),
        (
            "town.tmx",
            "width=\"4\" height=\"2\">",
            "width=\"99999\" height=\"99999\">",
            ["bad-asset town.tmx", "may span"],
        ),
    ] {
        let files = files("town.tmx", TMX);
        let edited = |name: &str, bytes: &Vec<u8>| {
            if name == file { String::from_utf8_lossy(bytes).replacen(old, new, 1).into() } else { bytes.clone() }
        };
        says_only(&compile(files.iter().map(|(name, bytes)| (&**name, edited(name, bytes)))), &words);
    }
}

fn ldtk() -> Value {
    let field = |name, kind, value: Value| json!({"__identifier": name, "__type": kind, "__value": value});
    let entity = |name, id, fields: Value| json!({"__identifier": name, "iid": id, "px": [24, 16], "__pivot": [0.5, 1], "width": 16, "height": 16, "fieldInstances": fields});
    let fields = json!([
        field("coins", "Int", json!(40)),
        field("key", "EntityRef", json!({"entityIid": "b-1"})),
        field("glow", "Color", Value::Null)
    ]);
    let tile = |number, flips| json!({"px": [0, 16], "t": number, "f": flips});
    let layers = json!([
        {"__identifier": "Things", "__type": "Entities", "iid": "c", "entityInstances": [entity("Chest", "a-1", fields), entity("Chest", "b-1", json!([]))]},
        {"__identifier": "Walls", "__type": "IntGrid", "iid": "d", "__cWid": 2, "__cHei": 2, "__gridSize": 16, "__tilesetDefUid": 7, "intGridCsv": [0, 0, 3, 1], "autoLayerTiles": [tile(0, 0), tile(1, 1)]},
    ]);
    json!({
        "defaultGridSize": 16, "worldLayout": "Free",
        "defs": {"tilesets": [{"uid": 7, "identifier": "Stone", "relPath": "tiles.png", "tileGridSize": 16}]},
        "levels": [{"identifier": "Cellar", "iid": "e", "worldX": 160, "worldY": 0, "layerInstances": layers}],
    })
}

#[test]
fn an_ldtk_world_has_its_levels_grids_and_references() {
    let (whole, mut apart) = (ldtk(), ldtk());
    apart["levels"][0] = json!({"worldX": 160, "externalRelPath": "town/cellar.ldtkl", "layerInstances": null});
    for world in [&whole, &apart] {
        let project = project("town.ldtk", &world.to_string());
        project.write("town/cellar.ldtkl", whole["levels"][0].to_string());
        project.edit("game.kdl", "Town town", "Town town { walls.solid 3 }");
        let asked = [
            "town.chest_a.key == town.cellar.things.chest_b and town.chest_a.coins == 40",
            "town.chest_a.world_position",
            "[town.walls, town.walls_tiles, town.walls_tiles_2].map(|layer| layer.tile_at(ivec2(0, 1)))",
            "[10.5, 11.5].map(|x| raycast(vec3(x, 5, 0), vec3(0, -1, 0), 20) != none)",
        ];
        assert_eq!(printed(&project, &asked), json!([true, [11.5, -0.5, 0.0], [3, 1, 2], [true, false]]));
    }
}

#[test]
fn tiled_is_told_of_the_classes() {
    let types: Value =
        serde_json::from_str(&project("town.tmx", TMX).succeed(&["schema", "--format", "tiled"])).unwrap();
    let called = |name| types.as_array().unwrap().iter().find(|own| own["name"] == name).unwrap();
    assert_eq!(called("Metal")["values"], json!(["iron", "gold"]));
    assert_eq!(called("Chest")["members"][0], json!({"type": "int", "value": 5, "name": "coins"}));
    assert_eq!(
        (&called("Chest")["members"][2]["type"], &called("Chest")["members"][3]["propertyType"]),
        (&json!("object"), &json!("Metal"))
    );
}

/// Three frames of 2 by 2 pixels that last 0.1, 0.2 and 0.1 seconds, a tag that goes there and back, and a slice.
fn aseprite() -> Vec<u8> {
    let words = |words: &[u16]| -> Vec<u8> { words.iter().flat_map(|word| word.to_le_bytes()).collect() };
    let chunk = |kind, parts: &[&[u8]]| [words(&[parts.concat().len() as u16 + 6, 0, kind]), parts.concat()].concat();
    let layer = chunk(0x2004, &[&words(&[1, 0, 0, 0, 0, 0, 255, 0, 3]), b"ink"]);
    let tag = chunk(0x2018, &[&words(&[1, 0, 0, 0, 0, 0, 2]), &[2], &[0; 12], &words(&[4]), b"Sway"]);
    let slice = chunk(0x2022, &[&words(&[1, 0, 0, 0, 0, 0, 4]), b"Hand", &words(&[0, 0, 1, 0, 0, 0, 1, 0, 1, 0])]);
    let frame = |number: u8, time, others: &[&[u8]]| {
        let cel =
            chunk(0x2005, &[&words(&[0, 0, 0]), &[255], &[0; 9], &words(&[2, 2]), &[number, 0, 0, 255].repeat(4)]);
        let (content, count) = ([others.concat(), cel].concat(), others.len() as u16 + 1);
        [words(&[content.len() as u16 + 16, 0, 0xf1fa, count, time, 0, count, 0]), content].concat()
    };
    let frames = [frame(10, 100, &[&layer, &tag, &slice]), frame(20, 200, &[]), frame(30, 100, &[])].concat();
    let mut header = words(&[frames.len() as u16 + 128, 0, 0xa5e0, 3, 2, 2, 32, 1]);
    header.resize(128, 0);
    [header, frames].concat()
}

#[test]
fn an_aseprite_file_has_timed_frames_tags_and_slices() {
    let sheet = lindwurm_decode::decode_bitmap(&aseprite()).unwrap().to_image().unwrap();
    assert_eq!([0, 2, 4].map(|y| sheet.at(1, y)[0]), [10, 20, 30]);
    let project = Project::with(&[("game.kdl", &markup("bush.aseprite"))]);
    project.write("bush.aseprite", aseprite());
    let mut game = project.console(&[]);
    let frames = [3, 6, 6, 6, 6, 6, 6].map(|ticks| {
        game.send(&format!("step {ticks}"));
        game.eval("town.sprite.frame")
    });
    assert_eq!(json!(frames), json!([0, 1, 1, 2, 1, 1, 0]));
    assert_eq!(game.eval("town.hand.region == vec4(1, 0, 1, 1) and town.animator.clip == 'Sway'"), true);
}

#[test]
fn damage_is_survived() {
    let alone = TMX
        .replace("<tileset firstgid=\"1\" source=\"sets/tiles.tsx\"/>", "")
        .replace("template=\"sets/chest.tx\"", "type=\"Chest\"");
    survives_damage(&markup("town.tmx"), "town.tmx", alone.as_bytes());
    survives_damage(&markup("town.ldtk"), "town.ldtk", ldtk().to_string().replace("\"tiles.png\"", "null").as_bytes());
    survives_damage(&markup("bush.aseprite"), "bush.aseprite", &aseprite());
}

#[test]
fn a_tile_object_collides_by_its_tiles_shapes_and_a_missing_class_is_told_once() {
    let map = r#"<map orientation="orthogonal" width="4" height="1" tilewidth="16" tileheight="16">
        <tileset firstgid="1" source="sets/tiles.tsx"/>
        <objectgroup id="1" name="Things">
         <object id="1" name="ramp" gid="2" x="0" y="16" width="16" height="16"/>
         <object id="2" type="Ghost" x="40" y="0"/><object id="3" type="Ghost" x="50" y="0"/>
        </objectgroup></map>"#;
    let markup = format!("{GAME}class Level from=\"level.tmx\"\nScene stage {{ Level level }}");
    let project = Project::with(&[
        ("game.kdl", &markup),
        ("level.tmx", map),
        ("sets/tiles.tsx", &TILES.replace(" type=\"Slope\"", "")),
    ]);
    project.write("tiles.png", png([255; 4]));
    let drop = |x| {
        format!("round(100 * (raycast(level.things.ramp.position + vec3({x}, 2, 0), vec3(0, -1, 0))?.distance ?? 0))")
    };
    assert_eq!(printed(&project, &[&drop(-0.25), &drop(0.25)]), json!([225, 175]));
    assert_eq!(project.run(&["check"]).err.matches("no class `Ghost`").count(), 1);
}

#[test]
fn a_chest_keeps_its_state_when_two_maps_become_one() {
    let map = |objects: &str| {
        format!(
            r#"<map orientation="orthogonal" width="1" height="1" tilewidth="16" tileheight="16"><objectgroup id="1" name="Things">{objects}</objectgroup></map>"#
        )
    };
    let (rock, chest) = (r#"<object id="1" name="rock"/>"#, r#"<object id="2" name="chest" type="Chest"/>"#);
    let markup = format!("{GAME}{CLASSES}class West from=\"west.tmx\"\nScene stage {{ West west }}");
    let two = markup.replace("West west", "West west; East east") + "\nclass East from=\"east.tmx\"";
    let project = Project::with(&[("game.kdl", &two), ("west.tmx", &map(rock)), ("east.tmx", &map(chest))]);
    let mut game = project.console(&[]);
    game.send("do east.things.chest.opened = true");
    game.send("save ../old.save");
    drop(game);
    project.write("game.kdl", markup);
    project.write("west.tmx", map(&[rock, chest].concat()));
    let mut game = project.console(&[]);
    game.send("restore ../old.save");
    assert_eq!(game.eval("west.things.chest.opened"), true);
}

#[test]
fn a_level_finds_a_renamed_class() {
    let map = r#"<map orientation="orthogonal" width="1" height="1" tilewidth="16" tileheight="16">
        <objectgroup id="1" name="Things"><object id="1" type="shade"/></objectgroup></map>"#;
    let markup =
        format!("{GAME}class Wraith extends=Entity was=Shade\nclass Level from=\"level.tmx\"\nScene stage {{ Level }}");
    let project = Project::with(&[("game.kdl", &markup), ("level.tmx", map)]);
    assert_eq!(printed(&project, &["count(Wraith)"]), json!([1]));
    project.succeed(&["check", "--deny-warnings"]);
}

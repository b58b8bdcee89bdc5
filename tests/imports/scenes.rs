use serde_json::{Value, json};

use super::{GAME, printed, said, says_only, survives_damage};
use crate::assets::samples::{floats, glb};
use crate::harness::{Project, compile};

const CLASSES: &str = "class Chest extends=Entity { field gold int; field opened bool; field key Entity? }\n";

/// A hall with a floor, a chest on a turning table, a lamp and a camera.
fn keep(change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let buffer = floats(&[-9.0, 0.0, 9.0, 9.0, 0.0, 9.0, 0.0, 0.0, -9.0, 0.0, 1.0, 0.0, 1.0, 0.0, 6.0, 1.0, 0.0]);
    let accessor = |start, count, kind| json!({"bufferView": 0, "byteOffset": start, "componentType": 5126, "count": count, "type": kind});
    let mut document = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 5, 6]}, {}],
        "nodes": [
            {"name": "Great Hall", "children": [1, 2], "translation": [0, 0, -10]},
            {"name": "Floor-col", "mesh": 0},
            {"name": "Table", "children": [3, 4], "translation": [0, 1, 0]},
            {"name": "Chest.001", "mesh": 0, "scale": [0.1, 0.1, 0.1], "extras": {"class": "Chest", "gold": 40.0, "key": {"name": "Brass Key", "type": "Object"}}},
            {"name": "Brass Key", "mesh": 0, "rotation": [0, 0.6, 0, 0.8]},
            {"name": "Lamp", "extensions": {"KHR_lights_punctual": {"light": 0}}},
            {"name": "Eye", "camera": 0},
        ],
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "spot", "range": 8, "spot": {"outerConeAngle": 0.5}}]}},
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1.0, "znear": 0.5}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "animations": [{"name": "Slide", "samplers": [{"input": 1, "output": 2}], "channels": [{"sampler": 0, "target": {"node": 2, "path": "translation"}}]}],
        "accessors": [accessor(0, 3, "VEC3"), accessor(36, 2, "SCALAR"), accessor(44, 2, "VEC3")],
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}],
        "buffers": [{"byteLength": buffer.len()}],
    });
    change(&mut document);
    glb(document, &buffer)
}

fn markup(refinements: &str) -> String {
    format!("{GAME}{CLASSES}class Keep from=\"keep.glb\" {{\n{refinements}\n}}\nScene stage {{ Keep keep }}\n")
}

fn project(refinements: &str) -> Project {
    let project = Project::with(&[("game.kdl", &markup(refinements))]);
    project.write("keep.glb", keep(|_| {}));
    project
}

#[test]
fn nodes_are_parts_with_their_classes_lights_and_colliders() {
    let project = project("");
    assert_eq!(project.succeed(&["check", "--format", "json"]), "");
    let asked = [
        "keep.chest_001 == keep.great_hall.table.chest_001 and keep.chest_001.key == keep.brass_key",
        "keep.chest_001.gold",
        "keep.chest_001.world_position",
        "[round(keep.brass_key.rotation.euler().y), round(keep.lamp.angle), round(keep.lamp.range), round(keep.eye.fov)]",
        "keep.chest_001.model.mesh == keep.floor_col.model.mesh",
        "raycast(vec3(0, 5, -10), vec3(0, -1, 0), 20)?.entity == keep.floor_col",
    ];
    assert_eq!(printed(&project, &asked), json!([true, 40, [0.0, 1.0, -10.0], [74, 57, 8, 57], true, true]));
}

#[test]
fn a_deep_node_is_set_bound_named_and_removed() {
    let refined = "field prize Chest default=chest_001\nchest_001.gold 5\nbind floor_col.visible \"not chest_001.opened\"\n\
        Entity great_hall { Entity table { Entity candle } }";
    let project = project(refined);
    project.write("more.kdl", "class Ruin extends=Keep { remove brass_key; remove lamp; chest_001.key #null }");
    let mut game = project.console(&[]);
    game.send("do keep.prize.opened = true");
    game.send("step 1");
    assert_eq!(game.eval("'{keep.prize.gold} {keep.floor_col.visible} {keep.table.candle.visible}'"), "5 false true");
    game.send("do spawn(Ruin)");
    assert_eq!(game.eval("[count(Chest), count(Light), count(Model)]"), json!([2, 1, 5]));
}

#[test]
fn a_clip_moves_the_nodes() {
    let project = project("Animator { clip Slide }");
    let mut game = project.console(&[]);
    game.send("step 30");
    assert_eq!(game.eval("round(keep.chest_001.world_position.x * 10)"), 30);
}

#[test]
fn a_saved_scene_keeps_the_state_of_the_game() {
    let project = project("");
    let mut game = project.console(&[]);
    game.send("do keep.chest_001.opened = true");
    let save = |bytes: &[u8]| {
        project.write(".saving", bytes);
        std::fs::rename(project.root.join(".saving"), project.root.join("keep.glb")).unwrap();
    };
    save(&keep(|_| {})[..300]);
    game.await_error();
    save(&keep(|document| {
        document["nodes"][3]["extras"]["gold"] = json!(75);
        document["nodes"].as_array_mut().unwrap().push(json!({"name": "Annex", "mesh": 0}));
        document["scenes"][0]["nodes"] = json!([7, 0, 5, 6]);
    }));
    game.await_true("keep.chest_001.gold == 75");
    assert_eq!(game.eval("keep.chest_001.opened and keep.annex.visible"), true);
}

#[test]
fn properties_are_checked_and_a_fresh_file_always_shows() {
    let with = |node: usize, extras: Value| {
        compile([
            ("game.kdl", (markup("") + "Scene _other { Chest }").into_bytes()),
            ("keep.glb", keep(|document| document["nodes"][node]["extras"] = extras)),
        ])
    };
    says_only(&with(3, json!({"class": "chest", "glod": 1})), &["unknown-field keep.glb", "did you mean `gold`"]);
    says_only(&with(3, json!({"class": "Chest", "gold": 1.5})), &["bad-value keep.glb"]);
    says_only(&with(3, json!({"class": "Chest", "key": "Brass Kye"})), &["unknown-name keep.glb"]);
    says_only(&with(4, json!({"collider": "convx"})), &["did you mean `convex`"]);
    for (extras, code) in [
        (json!({"class": "Chets", "gold": 1}), "missing-class"),
        (json!({"class": "Button", "text": "go"}), "missing-class"),
        (json!({"add_on": {"version": 3}, "_private": 1}), "no-effect"),
    ] {
        let driver = with(4, extras);
        says_only(&driver, &[code, "keep.glb"]);
        assert!(driver.build().is_some());
    }
    let wrong = |refinements| compile([("game.kdl", markup(refinements).into_bytes()), ("keep.glb", keep(|_| {}))]);
    says_only(&wrong("brass_kye.visible #false"), &["game.kdl:4:1", "`brass_key`"]);
    says_only(&wrong("Entity brass_key { Collider }"), &["Entity great_hall { Entity table { Entity brass_key {"]);
    says_only(&wrong("Animator { clip Slid }"), &["bad-animation", "`Slide`"]);
    let missing = said(&compile([("game.kdl", markup("lamp.range 3") + "Scene _other { Chest }")]));
    assert!(missing.len() == 1 && missing[0].starts_with("missing-file game.kdl:3:"), "{missing:?}");
}

#[test]
fn damage_is_survived() {
    survives_damage(&markup(""), "keep.glb", &keep(|_| {}));
}

#[test]
fn nodes_of_one_name_keep_their_state_when_another_comes_before_them() {
    let project = project("");
    let with_pots = |shelves: &[&str]| {
        keep(|document| {
            for shelf in shelves {
                let nodes = document["nodes"].as_array_mut().unwrap();
                let pot = nodes.len();
                nodes.extend([
                    json!({"name": "Pot", "extras": {"class": "Chest"}}),
                    json!({"name": shelf, "children": [pot]}),
                ]);
                document["scenes"][0]["nodes"].as_array_mut().unwrap().push(json!(pot + 1));
            }
        })
    };
    project.write("keep.glb", with_pots(&["High"]));
    let mut game = project.console(&[]);
    game.send("do for it in all(Chest) { it.opened = it.parent == keep.high }");
    project.write("keep.glb", with_pots(&["Low", "High"]));
    game.await_true("count(Chest) == 3");
    assert_eq!(game.eval("all(Chest).filter(|it| it.opened).map(|it| it.parent == keep.high)"), json!([true]));
}

#[test]
fn a_clip_leaves_alone_the_nodes_that_only_other_clips_move() {
    let project = project("Animator { clip Slide }");
    let with_a_second_clip = |document: &mut Value| {
        let mut other = document["animations"][0].clone();
        other["name"] = json!("Lift");
        other["channels"][0]["target"]["node"] = json!(6);
        document["animations"].as_array_mut().unwrap().push(other);
    };
    project.write("keep.glb", keep(with_a_second_clip));
    let mut game = project.console(&[]);
    game.send("do keep.eye.position.x = 7");
    game.send("step 2");
    assert_eq!(game.eval("keep.eye.position.x == 7"), true);
}

#[test]
fn equal_names_follow_their_parents_in_any_order() {
    for children in [[1, 2], [2, 1]] {
        let project = project("");
        project.write(
            "keep.glb",
            keep(|document| {
                document["nodes"][0]["children"] = json!(children);
                document["nodes"][1] = json!({"name": "Shelf", "children": [4]});
                document["nodes"][2]["children"] = json!([3]);
                document["nodes"][3] = json!({"name": "Pot", "translation": [3, 0, 0]});
                document["nodes"][4] = json!({"name": "Pot", "translation": [4, 0, 0]});
            }),
        );
        assert_eq!(printed(&project, &["keep.table_pot.position.x", "keep.shelf_pot.position.x"]), json!([3.0, 4.0]));
    }
}

#[test]
fn a_class_that_is_a_light_is_its_nodes_light() {
    let project = project("");
    project.write("more.kdl", "class Torch extends=SpotLight\nclass Sconce extends=Entity");
    for (class, own) in [("Torch", true), ("Sconce", false)] {
        project.write("keep.glb", keep(|document| document["nodes"][5]["extras"] = json!({"class": class})));
        let asked = ["count(Light)", "first(SpotLight)?.range", "first(Torch) != none"];
        assert_eq!(printed(&project, &asked), json!([1, 8.0, own]));
    }
}

#[test]
fn a_skinned_mesh_stays_below_the_node_that_holds_its_skeleton() {
    let mut file = std::fs::read(crate::harness::in_repository("content/examples/skeletons/walker.glb")).unwrap();
    let buffer = file.split_off(20 + u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize);
    let mut document: Value = serde_json::from_slice(&file[20..]).unwrap();
    let (tops, nodes) = (document["scenes"][0]["nodes"].clone(), document["nodes"].as_array_mut().unwrap());
    nodes.push(json!({"name": "Guard", "translation": [5, 0, 0], "scale": [2, 2, 2], "children": tops}));
    document["scenes"][0]["nodes"] = json!([nodes.len() - 1]);
    let project = project("");
    project.write("keep.glb", glb(document, &buffer[8..]));
    let asked = ["keep.figure.parent == keep.guard", "keep.figure.world_position", "keep.figure.scale.x"];
    assert_eq!(printed(&project, &asked), json!([true, [0.0, 0.0, 0.0], 0.5]));
}

#[test]
fn a_large_scene_may_have_its_properties_in_any_order() {
    let plain = (0..600).map(|n| format!(r#"{{"name": "n{n}", "translation": [1, 2, 3]}},"#)).collect::<String>();
    let special = r#"{"name": "t", "extras": {"class": "Trigger"}}, {"translation": [4, 0, 0], "name": "z"}"#;
    let scene = format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{plain}{special}]}}"#);
    let project = Project::with(&[
        ("game.kdl", "Game { start s }; Scene s { A a }; class A from=\"a.gltf\""),
        ("a.gltf", &scene),
    ]);
    assert_eq!(project.succeed(&["run", "--headless", "--print", "count(Trigger) + a.z.position.x"]), "5.0\n");
}

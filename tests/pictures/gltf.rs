//! What a glTF material says of its maps.

use serde_json::{Value, json};

use super::{BLUE, GREEN, Picture, RED, paint, stage};
use crate::assets::samples::{floats, glb};

/// A square that fills the picture's height. Its first coordinates run from 0 to 2 across it, and its second from 1 to 0.
/// Its picture is red on the left and green on the right, and its corners are half seen.
fn square(material: Value, sampler: Value) -> Picture {
    square_among("Square", 1.0, material, sampler)
}

/// `objects` place it, and its node has this scale.
fn square_among(objects: &str, scale: f32, material: Value, sampler: Value) -> Picture {
    let corners = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
    let buffer = floats(
        corners
            .map(|[x, y]: [f32; 2]| [x, y, 0.0, x + 1.0, 0.5, (1.0 - x) / 2.0, 0.5, 1.0, 1.0, 1.0, 0.5])
            .as_flattened(),
    );
    let accessor =
        |start, kind| json!({"bufferView": 0, "byteOffset": start, "componentType": 5126, "count": 4, "type": kind});
    let attributes = json!({"POSITION": 0, "TEXCOORD_0": 1, "TEXCOORD_1": 2, "COLOR_0": 3});
    let document = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0, "scale": [scale, scale, scale]}],
        "meshes": [{"primitives": [{"attributes": attributes, "mode": 5, "material": 0}]}],
        "materials": [material],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [sampler],
        "images": [{"uri": "halves.png"}],
        "accessors": [accessor(0, "VEC3"), accessor(12, "VEC2"), accessor(20, "VEC2"), accessor(28, "VEC4")],
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len(), "byteStride": 44}],
        "buffers": [{"byteLength": buffer.len()}],
    });
    let camera = "Camera { position 0 0 5; projection orthographic; height 1.5 }\nPostEffects { bloom 0 }\nambient 0";
    let project = stage("class Square from=\"square.glb\"", &format!("{camera}\n{objects}"));
    let text = project.read("game.kdl").replace("ambient 0.1\n", "");
    project.write("game.kdl", text);
    project.write("square.glb", glb(document, &buffer));
    paint(&project, "halves.png", (16, 16), |x, _| if x < 8 { [255, 0, 0, 255] } else { [0, 255, 0, 255] });
    Picture::of(&project)
}

#[track_caller]
fn has_quarters(picture: &Picture, colors: [[u8; 3]; 4]) {
    picture.shows(&[0, 1, 2, 3].map(|quarter| (0.125 + quarter as f32 / 4.0, 0.5, colors[quarter])));
}

#[test]
fn each_map_has_its_own_wrapping_coordinates_and_transform() {
    let unlit = json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "emissiveFactor": [0, 0, 1], "extensions": {"KHR_materials_unlit": {}}});
    has_quarters(&square(unlit.clone(), json!({})), [RED, GREEN, RED, GREEN]);
    has_quarters(&square(unlit.clone(), json!({"wrapS": 33648})), [RED, GREEN, GREEN, RED]);
    has_quarters(&square(unlit, json!({"wrapS": 33071})), [RED, GREEN, GREEN, GREEN]);
    let glowing = |texture: Value| {
        let black = json!({"baseColorTexture": {"index": 0}, "baseColorFactor": [0, 0, 0, 1]});
        square(
            json!({"pbrMetallicRoughness": black, "emissiveTexture": texture, "emissiveFactor": [1, 1, 1]}),
            json!({}),
        )
    };
    has_quarters(&glowing(json!({"index": 0, "texCoord": 1})), [GREEN, GREEN, RED, RED]);
    has_quarters(
        &glowing(json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [0.5, 1]}}})),
        [RED, RED, GREEN, GREEN],
    );
}

#[test]
fn the_alpha_of_vertices_and_glass_let_the_background_through() {
    let red = json!({"baseColorFactor": [1, 0, 0, 1]});
    let blended = json!({"pbrMetallicRoughness": red, "alphaMode": "BLEND", "extensions": {"KHR_materials_unlit": {}}});
    let [red, _, blue] = square(blended, json!({})).at(0.5, 0.5);
    assert!(red > 150 && blue > 150, "{red} {blue}");
    let glass = square(json!({"pbrMetallicRoughness": {"metallicFactor": 0}, "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}), json!({}))
        .at(0.5, 0.5);
    assert!(glass[2].abs_diff(BLUE[2]) < 40, "{glass:?}");
}

#[test]
fn maps_say_where_there_is_glass_and_how_thick_it_is() {
    let glass = |transmission: Value, volume: Value| {
        let extensions = json!({"KHR_materials_transmission": transmission, "KHR_materials_volume": volume});
        let picture = square(
            json!({"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0}, "extensions": extensions}),
            json!({}),
        );
        [0.125, 0.375].map(|x| picture.at(x, 0.5)[2] > 200)
    };
    let halves = json!({"index": 0});
    assert_eq!(glass(json!({"transmissionFactor": 1, "transmissionTexture": halves}), json!({})), [true, false]);
    let murky = |texture| json!({"thicknessFactor": 0.01, "thicknessTexture": texture, "attenuationDistance": 0.01, "attenuationColor": [1, 1, 0.01]});
    assert_eq!(glass(json!({"transmissionFactor": 1}), murky(halves)), [true, false]);
    assert_eq!(glass(json!({"transmissionFactor": 1}), murky(json!({"index": 0, "texCoord": 1}))), [false, false]);
}

#[test]
fn maps_say_where_a_clear_coat_shines() {
    // It is black, and has no highlight of its own.
    let shines = |coat: Value| {
        let black = json!({"baseColorFactor": [0, 0, 0, 1]});
        let material = json!({"pbrMetallicRoughness": black, "extensions": {"KHR_materials_clearcoat": coat}});
        let picture =
            square_among("Square; DirectionalLight { rotation 0 0 0; shadows #false }", 1.0, material, json!({}));
        [0.125, 0.375].map(|x| picture.at(x, 0.5)[0] > 150)
    };
    let with = |name: &str, roughness: f32| json!({"clearcoatFactor": 1, "clearcoatRoughnessFactor": roughness, name: {"index": 0}});
    assert_eq!(shines(with("extras", 0.2)), [true, true]);
    assert_eq!(shines(with("clearcoatTexture", 0.2)), [true, false]);
    assert_eq!(shines(with("clearcoatRoughnessTexture", 1.0)), [true, false]);
    assert_eq!(shines(with("clearcoatNormalTexture", 0.2)), [false, false]);
}

#[test]
fn larger_glass_absorbs_more() {
    let blue = |objects, scale| {
        let volume = json!({"thicknessFactor": 0.01, "attenuationDistance": 0.01, "attenuationColor": [1, 1, 0.5]});
        let extensions =
            json!({"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_volume": volume});
        let glass =
            json!({"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0}, "extensions": extensions});
        square_among(objects, scale, glass, json!({})).light(0.5, 0.5).z
    };
    let whole_file = "Entity { Model { mesh \"square.glb\" } }";
    for (objects, scale, left) in
        [("Square", 1.0, 0.5), ("Square", 2.0, 0.25), (whole_file, 2.0, 0.25), ("Square { scale 2 }", 1.0, 0.25)]
    {
        let seen = blue(objects, scale);
        assert!((seen - left).abs() < 0.06, "{objects} {scale}: {seen}");
    }
}

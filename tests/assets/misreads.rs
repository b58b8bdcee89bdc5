//! What files say in their less usual corners.

use glam::Vec3;
use lindwurm_assets::{Response, Texels};
use lindwurm_decode::{Cache, Clip, Imported, decode_bitmap, import_mesh};
use serde_json::{Value, json};

use super::samples::{floats, glb, png, wav};
use crate::harness::{compile, errors};

fn import(name: &str, bytes: Vec<u8>, others: &[(&str, Vec<u8>)]) -> Imported {
    let mut find = |name: &str| others.iter().find(|(own, _)| *own == name).map(|(_, bytes)| Ok(bytes.clone().into()));
    import_mesh(name, &bytes.into(), &mut find, &Cache::default()).unwrap()
}

/// Accessor 0 is a triangle; 1 and 2 are the joints 0 and 1, and 3 and 4 weights of none and all; 5 is two times.
fn triangle(change: impl FnOnce(&mut Value)) -> Imported {
    let rows = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|[x, y]| [x, y, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]);
    let buffer = floats(rows.as_flattened());
    let accessor = |start, count, kind| json!({"bufferView": 0, "byteOffset": start, "componentType": 5126, "count": count, "type": kind});
    let fours = [12, 28, 12, 28].map(|start| accessor(start, 3, "VEC4"));
    let mut document = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{}],
        "accessors": [accessor(0, 3, "VEC3"), fours[0], fours[1], fours[2], fours[3], accessor(0, 2, "SCALAR")],
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len(), "byteStride": 44}],
        "buffers": [{"byteLength": buffer.len()}],
    });
    change(&mut document);
    import("a.glb", glb(document, &buffer), &[])
}

#[test]
fn gltf_has_copies_a_fifth_joint_and_clips_of_one_name() {
    let copied = triangle(|it| {
        it["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    });
    assert_eq!((copied.mesh.triangles().len(), copied.mesh.bounds().max), (3, Vec3::new(2.0, 2.0, 0.0)));
    let skinned = triangle(|it| {
        it["nodes"] = json!([{"mesh": 0, "skin": 0}, {}, {"translation": [3, 0, 0]}]);
        it["skins"] = json!([{"joints": [1, 2]}]);
        it["meshes"][0]["primitives"][0]["attributes"] =
            json!({"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 3, "JOINTS_1": 2, "WEIGHTS_1": 4});
    });
    assert_eq!(skinned.mesh.bounds().min.x, 3.0);
    let only_clips = triangle(|it| {
        let clip = json!({"name": "Go", "samplers": [{"input": 5, "output": 0}], "channels": [{"sampler": 0, "target": {"node": 0, "path": "scale"}}]});
        (it["nodes"], it["animations"]) = (json!([{}]), json!([clip, clip]));
    });
    assert_eq!(
        only_clips.mesh.rig().unwrap().clips().iter().map(|clip| &*clip.name).collect::<Vec<_>>(),
        ["Go", "Go_1"]
    );
}

#[test]
fn a_glossy_metal_is_a_metal_and_what_is_left_out_is_named() {
    let Imported { mesh, warnings } = triangle(|it| {
        let gold = json!({"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.7, 0.3], "glossinessFactor": 0.75});
        it["materials"][0]["extensions"] = json!({"KHR_materials_pbrSpecularGlossiness": gold});
        (it["extensionsUsed"], it["extensionsRequired"]) =
            (json!(["KHR_materials_sheen"]), json!(["KHR_materials_sheen"]));
    });
    let material = mesh.submeshes()[0].material.clone().unwrap();
    assert!(
        matches!(material.response, Response::Pbr { metallic: 0.99.., roughness: 0.25 })
            && material.diffuse_color.x > 0.99
    );
    assert!(warnings.len() == 1 && warnings[0].contains("KHR_materials_sheen"), "{warnings:?}");
}

#[test]
fn compressed_gltf_is_the_same_mesh() {
    for bytes in [&include_bytes!("wedge-draco.glb")[..], include_bytes!("wedge-meshopt.glb")] {
        let Imported { mesh, warnings } = import("wedge.glb", bytes.to_vec(), &[]);
        assert!(
            mesh.triangles().len() == 4 && mesh.bounds().max.abs_diff_eq(Vec3::new(1.0, 2.0, 3.0), 0.01),
            "{:?}",
            mesh.bounds()
        );
        assert_eq!(warnings, [""; 0]);
    }
}

#[test]
fn an_mtl_has_a_mask_and_a_bump_strength() {
    let obj = b"mtllib a.mtl\nusemtl leaf\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3".to_vec();
    let mtl = b"newmtl leaf\nmap_Kd red.png\nmap_d grey.png\nbump -bm 0.25 grey.png".to_vec();
    let mesh = import(
        "a.obj",
        obj,
        &[("a.mtl", mtl), ("red.png", png([255, 0, 0, 255])), ("grey.png", png([90, 90, 90, 255]))],
    )
    .mesh;
    let material = mesh.submeshes()[0].material.clone().unwrap();
    assert!(
        matches!(material.diffuse_map.as_ref().unwrap().bitmap.texels(), Texels::Bytes(texels) if texels[0] == [255, 0, 0, 90])
    );
    assert_eq!(material.bumpiness, 0.25);
}

#[test]
fn a_picture_is_turned_upright_and_keeps_fine_heights() {
    let encoded = |image: image::DynamicImage, format| {
        let mut file = std::io::Cursor::new(Vec::new());
        image.write_to(&mut file, format).unwrap();
        file.into_inner()
    };
    let mut jpeg = encoded(image::RgbImage::new(16, 8).into(), image::ImageFormat::Jpeg);
    jpeg.splice(2..2, *b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0");
    assert_eq!(decode_bitmap(&jpeg).unwrap().size().to_array(), [8, 16, 1]);
    let heights = encoded(image::ImageBuffer::from_pixel(1, 1, image::Luma([300u16])).into(), image::ImageFormat::Png);
    assert_eq!(decode_bitmap(&heights).unwrap().red(0), 300.0 / 65535.0);
    let webp = encoded(image::RgbImage::from_pixel(1, 1, image::Rgb([51, 0, 0])).into(), image::ImageFormat::WebP);
    assert_eq!(decode_bitmap(&webp).unwrap().red(0), 0.2);
}

#[test]
fn a_chain_of_oggs_plays_on_and_surround_keeps_its_sides() {
    let link = include_bytes!("tone.ogg");
    let [one, two] = [1, 2].map(|links| Clip::decode(&link.repeat(links)).unwrap().seconds());
    assert!((two - 2.0 * one).abs() < 0.01, "{one} {two}");
    let back_left = Clip::decode(&wav(3, 6, 32, &floats(&[0.0, 0.0, 0.0, 0.0, 0.5, 0.0]))).unwrap().data().frames[0];
    assert!(back_left.left > 0.2 && back_left.right == 0.0);
}

#[test]
fn a_name_with_an_accent_is_found_however_it_is_composed() {
    let markup = "Game { start s }\nScene s { Entity { Sprite { texture \"caf\u{e9}.png\" } } }";
    let driver = compile([("game.kdl", markup.as_bytes().to_vec()), ("cafe\u{301}.png", png([0; 4]))]);
    assert!(driver.reports().is_empty(), "{:?}", errors(&driver));
}

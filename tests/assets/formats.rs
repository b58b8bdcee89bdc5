//! What each format is read as.

use glam::{UVec3, Vec3, vec3, vec4};
use lindwurm_assets::{Bitmap, Layout, Mesh, Moment, Pose, Shape, Texels};
use lindwurm_base::SchemaEnum;
use lindwurm_decode::{Cache, Clip, Imported, decode_bitmap, decode_font, import_mesh};
use serde_json::json;

use super::samples::{self, floats};
use crate::harness::Project;

pub fn import(name: &str, bytes: &[u8]) -> Result<Imported, String> {
    let mut neighbours = |path: &str| {
        Some(Ok(match path.to_lowercase().as_str() {
            "hut.mtl" => samples::MTL.into(),
            "old tiles.png" => samples::png([9, 8, 7, 255]).into(),
            "flag.bin" => samples::gltf().1.into(),
            _ => return None,
        }))
    };
    import_mesh(name, &bytes.to_vec().into(), &mut neighbours, &Cache::default()).map_err(|why| why.0)
}

fn mesh(bytes: impl AsRef<[u8]>) -> Mesh {
    let imported = import("", bytes.as_ref()).unwrap();
    assert_eq!(imported.warnings, [""; 0]);
    imported.mesh
}

/// Each triangle's area, as a vector out of its front.
fn faces(mesh: &Mesh) -> impl Iterator<Item = Vec3> {
    mesh.triangles().iter().map(|triangle| {
        let [a, b, c] = triangle.map(|index| mesh.vertices()[index as usize].position);
        (b - a).cross(c - a) / 2.0
    })
}

pub fn pose(mesh: &Mesh, moments: &[(Moment, f32)]) -> Pose {
    let mut pose = Pose::default();
    mesh.rig().unwrap().pose(moments, &mut pose);
    pose
}

fn posed(mesh: &Mesh, moments: &[(Moment, f32)]) -> Vec<Vec3> {
    let mut vertices = Vec::new();
    mesh.pose(&pose(mesh, moments), &mut vertices);
    vertices.iter().map(|vertex| vertex.position).collect()
}

#[test]
fn an_obj_has_its_concave_faces_colours_and_materials() {
    let hut = mesh(samples::OBJ);
    assert_eq!(faces(&hut).map(Vec3::length).sum::<f32>(), 3.5);
    assert!(hut.vertices().iter().all(|vertex| vertex.normal.abs_diff_eq(Vec3::Z, 1e-5)));
    let [wall, roof] = hut.submeshes() else { panic!("{:?}", hut.submeshes()) };
    assert_eq!((&*wall.name, &wall.triangles, &roof.triangles), ("wall", &(0..4), &(4..5)));
    assert_eq!(wall.material.as_ref().unwrap().diffuse_color, vec4(1.0, 0.5, 0.0, 0.5));
    assert!(!roof.material.as_ref().unwrap().diffuse_map.as_ref().unwrap().repeats);
    let corner = hut.vertices()[hut.triangles()[4][0] as usize];
    assert_eq!((corner.color, corner.tangent), ([255, 0, 0, 255], [1.0, 0.0, 0.0, 1.0]));
}

#[test]
fn text_meshes_are_read_however_they_were_saved() {
    for text in [samples::OBJ, samples::STL, samples::ASE] {
        let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in
            [text.replace('\n', "\r\n").into(), text.replace('\n', "\r").into(), format!("\u{feff}{text}").into(), wide]
        {
            assert_eq!(mesh(bytes), mesh(text));
        }
    }
    assert_eq!(mesh(samples::binary_stl()).bounds().max, vec3(1.0, 3.0, 0.0));
}

#[test]
fn missing_normals_are_smooth_across_slight_bends_only() {
    let ridge = |height: f32, smoothing: &str| {
        let points = format!("v 0 {height} 0\nv 0 {height} 1\nv 1 0 0\nv -1 0 0\n");
        mesh(format!("{points}{smoothing}\nf 1 2 3\nf 2 1 4\n")).vertices().len()
    };
    assert_eq!([ridge(0.1, ""), ridge(1.0, ""), ridge(1.0, "s 1"), ridge(0.1, "s off")], [4, 6, 4, 6]);
}

#[test]
fn the_built_in_shapes_tangents_follow_their_pictures() {
    for mesh in Shape::ALL.iter().map(|shape| shape.mesh()) {
        for triangle in mesh.triangles() {
            let [a, b, _] = triangle.map(|index| mesh.vertices()[index as usize]);
            let right = Vec3::from_slice(&a.tangent);
            let (up, step) = (a.normal.cross(right) * a.tangent[3], b.uv - a.uv);
            assert!(right.is_normalized() && (right * step.x - up * step.y).dot(b.position - a.position) > 0.0);
        }
    }
}

#[test]
fn an_ase_stands_upright_with_its_submaterials() {
    let sail = mesh(samples::ASE);
    assert_eq!((sail.bounds().min, sail.bounds().max), (vec3(0.0, 0.0, -1.0), vec3(2.0, 3.0, -1.0)));
    let materials: Vec<_> = sail.submeshes().iter().map(|submesh| submesh.material.as_ref().unwrap()).collect();
    assert_eq!((&*materials[0].name, materials[0].diffuse_color), ("red", vec4(1.0, 0.0, 0.0, 1.0)));
    assert!(materials[1].diffuse_map.is_some());
    assert_eq!(sail.vertices().last().unwrap().uv.to_array(), [1.5, 0.0]);
}

#[test]
fn an_md3_has_frames_and_tags() {
    let lift = mesh(samples::md3(1));
    assert_eq!(faces(&lift).collect::<Vec<_>>(), [Vec3::Y / 2.0]);
    assert!(lift.vertices()[0].normal.abs_diff_eq(Vec3::Y, 1e-5) && lift.submeshes()[0].material.is_some());
    let (rig, moment) = (lift.rig().unwrap(), [(Moment::Frames { from: 0, to: 7, share: 0.25 }, 1.0)]);
    assert_eq!((rig.frames(), posed(&lift, &moment)[1]), (2, vec3(0.0, 0.5, -1.0)));
    assert_eq!(
        pose(&lift, &moment).joint(rig.joint("tag_hat").unwrap()),
        glam::Affine3A::from_translation(Vec3::Y / 2.0)
    );
    assert!(!mesh(samples::md3(0)).has_surface());
}

#[test]
fn a_gltf_is_skinned_morphed_and_cross_faded() {
    let (document, buffer) = samples::gltf();
    let flag = mesh(document.to_string());
    assert_eq!(flag, mesh(samples::glb(document, &buffer)));
    assert_eq!((flag.bounds().min, flag.vertices()[0].tangent), (Vec3::Y * 5.0, [1.0, 0.0, 0.0, 1.0]));
    let color = flag.submeshes()[0].material.as_ref().unwrap().diffuse_color;
    assert!(color.abs_diff_eq(vec4(0.5, 1.0, 0.0, 1.0), 1e-3));
    let at = |name, seconds| Moment::Clip { clip: flag.rig().unwrap().clip(name).unwrap(), seconds };
    assert_eq!(posed(&flag, &[(at("bend", 0.25), 1.0)])[2], vec3(0.5, 6.0, 0.0));
    let blended = posed(&flag, &[(at("bend", 9.0), 3.0), (at("swell", 1.0), 1.0)]);
    assert_eq!(blended, [vec3(0.0, 5.0, 0.25), vec3(1.0, 5.0, 0.0), vec3(1.5, 6.0, 0.0)]);
}

#[test]
fn a_mirrored_gltf_node_still_faces_outwards() {
    let (mut document, _) = samples::gltf();
    document["nodes"][0] = json!({ "mesh": 0, "scale": [-2, 1, 1] });
    document["skins"] = json!([]);
    document["animations"] = json!([]);
    let flag = mesh(document.to_string());
    assert_eq!((faces(&flag).next(), flag.vertices()[0].normal), (Some(Vec3::Z), Vec3::Z));
}

#[test]
fn damaged_meshes_say_what_is_wrong() {
    let gltf = |path: &str, value| {
        let (mut document, _) = samples::gltf();
        document["extensionsRequired"] = json!([]);
        *document.pointer_mut(path).unwrap() = value;
        document.to_string().into_bytes()
    };
    let cases = [
        ("a.obj", "v 0 0 0\nf 1 1 9\n".into(), "line 2: a face names vertex 9"),
        ("a.obj", "v 0 zero 0\n".into(), "`zero` is not a number"),
        ("a.obj", "v nan 0 0\nf 1 1 1\n".into(), "not a finite number"),
        ("a.obj", "v 0 0 0\n".into(), "no triangles"),
        ("a.stl", [vec![0; 80], vec![0xff; 54]].concat(), "promises 4294967295"),
        ("a.stl", samples::STL[..60].into(), "line 5"),
        ("a.ase", samples::ASE[..samples::ASE.len() - 4].into(), "cut short"),
        ("a.md3", samples::md3(1)[..690].into(), "surface 1: the file is cut short"),
        ("a.gltf", gltf("/extensionsRequired", json!(["EXT_unheard_of"])), "EXT_unheard_of"),
        ("a.gltf", gltf("/accessors/0/count", json!(9_000_000)), "do not fit"),
        ("a.gltf", gltf("/nodes/1/children/0", json!(1)), "inside itself"),
        ("a.gltf", gltf("/buffers/0/uri", json!("gone.bin")), "`gone.bin`, which is missing"),
        ("a.gltf", gltf("/skins/0/joints", json!([1])), "a joint that its skin does not have"),
    ];
    for (name, bytes, cause) in cases {
        let why = import(name, &bytes).map(drop).unwrap_err();
        assert!(why.contains(cause), "{why}");
    }
}

fn bytes_of(bitmap: &Bitmap) -> &[[u8; 4]] {
    if let Texels::Bytes(texels) = bitmap.texels() { texels } else { panic!("it holds light") }
}

#[test]
fn dds_is_flat_cube_or_volume() {
    let cube = decode_bitmap(&samples::dds_cube()).unwrap();
    assert_eq!((cube.layout(), &bytes_of(&cube)[79..81]), (Layout::Cube, &[[0, 0, 255, 255], [255, 0, 0, 255]][..]));
    let volume =
        decode_bitmap(&samples::dds([1, 1, 2], 1, 0x20_0000, [0x2_0000, 0, 8, 0xff, 0, 0, 0], &[7, 9])).unwrap();
    assert_eq!((volume.layout(), bytes_of(&volume)), (Layout::Volume, &[[7, 7, 7, 255], [9, 9, 9, 255]][..]));
    let packed = samples::dds([1, 1, 0], 1, 0, [0x40, 0, 16, 0xf800, 0x7e0, 0x1f, 0], &[0xe0, 0x07]);
    assert_eq!(bytes_of(&decode_bitmap(&packed).unwrap()), [[0, 255, 0, 255]]);
    let blocks = [[10, 0, 0, 0, 0, 0, 0, 0], [20, 0, 0, 0, 0, 0, 0, 0]].concat();
    let uneven = decode_bitmap(&samples::dds([5, 2, 0], 1, 0, samples::compressed(b"ATI1"), &blocks)).unwrap();
    assert_eq!(bytes_of(&uneven).iter().map(|pixel| pixel[0]).collect::<Vec<_>>(), [10, 10, 10, 10, 20].repeat(2));
    let light = samples::dds([1, 1, 0], 1, 0, [4, 116, 0, 0, 0, 0, 0], &floats(&[9.0, f32::NAN, 0.5, 1.0]));
    assert!(*decode_bitmap(&light).unwrap().texels() == Texels::Light(vec![[9.0, 0.0, 0.5]]));
    assert!(decode_bitmap(&samples::dds([8192, 8192, 0], 1, 0, samples::compressed(b"DXT5"), &[0; 16])).is_err());
}

#[test]
fn every_kind_of_compressed_block_is_expanded() {
    let decoded = |code: &[u8; 4], bytes: &[u8]| {
        decode_bitmap(&samples::dds([1, 1, 0], 1, 0, samples::compressed(code), bytes)).unwrap()
    };
    let green = [0xe0, 0x07, 0, 0, 0, 0, 0, 0];
    let level = |value: u8| [value, 0, 0, 0, 0, 0, 0, 0];
    assert_eq!(bytes_of(&decoded(b"DXT3", &[level(0x08), green].concat())), [[0, 255, 0, 0x88]]);
    assert_eq!(bytes_of(&decoded(b"DXT5", &[level(99), green].concat())), [[0, 255, 0, 99]]);
    assert_eq!(bytes_of(&decoded(b"ATI2", &[level(204), level(128)].concat())), [[204, 128, 229, 255]]);
    let extended = |format: u32, block: u128| {
        decoded(b"DX10", &[[format, 3, 0, 1, 0].map(u32::to_le_bytes).as_flattened(), &block.to_le_bytes()].concat())
    };
    // Mode 6 has seven bits for each channel of each end, and then the ends' lowest bits.
    let bc7 = extended(98, 1 << 6 | 100 << 7 | 50 << 21 | 25 << 35 | 127 << 49 | 1 << 63);
    assert_eq!(bytes_of(&bc7), [[201, 101, 51, 255]]);
    // Mode 11 has ten bits for each channel, of which 495 stands for 1.
    assert!(*extended(95, 3 | 495 << 5 | 495 << 25).texels() == Texels::Light(vec![[1.0, 0.0, 1.0]]));
}

#[test]
fn radiance_keeps_its_brightness_and_a_cut_jpeg_is_refused() {
    let light = decode_bitmap(b"#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n\x80\x40\0\x84\x80\x40\0\x84").unwrap();
    assert!(*light.texels() == Texels::Light(vec![[8.0, 4.0, 0.0]; 2]));
    assert_eq!(light.to_cube().size(), UVec3::new(1, 1, 6));
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_fn(64, 64, |x, y| [(x * y) as u8; 3].into())
        .write_to(&mut jpeg, image::ImageFormat::Jpeg)
        .unwrap();
    assert!(
        decode_bitmap(jpeg.get_ref()).is_ok() && decode_bitmap(&jpeg.get_ref()[..jpeg.get_ref().len() - 99]).is_err()
    );
}

#[test]
fn sounds_of_every_form_have_their_level_and_a_cut_one_is_refused() {
    let halves: [(u16, &[u8]); 6] = [
        (1, &[192]),
        (1, &[0, 64]),
        (1, &[0, 0, 64]),
        (1, &[0, 0, 0, 64]),
        (3, &0.5_f32.to_le_bytes()),
        (3, &0.5_f64.to_le_bytes()),
    ];
    let wavs = halves.map(|(tag, half)| samples::wav(tag, 2, 8 * half.len() as u16, &half.repeat(8000)));
    for file in wavs.iter().map(Vec::as_slice).chain(samples::TONES) {
        let clip = Clip::decode(file).unwrap();
        let peak = clip.data().frames.iter().map(|frame| frame.right).fold(0.0, f32::max);
        assert!((clip.seconds() - 0.5).abs() < 0.002 && (peak - 0.5).abs() < 0.04, "{} s, {peak}", clip.seconds());
        assert!(Clip::decode(&file[..file.len() / 2]).is_err());
    }
    let mut piped = wavs[1].clone();
    piped[4..8].fill(0xff);
    piped[40..44].fill(0xff);
    assert_eq!(Clip::decode(&piped).unwrap().seconds(), 0.5);
}

#[test]
fn an_ogg_with_a_damaged_page_is_refused() {
    let whole = samples::TONES[0];
    for at in (0..whole.len()).step_by(61) {
        let mut damaged = whole.to_vec();
        damaged[at] ^= 0x55;
        assert!(Clip::decode(&damaged).is_err(), "byte {at}");
    }
}

#[test]
fn a_font_is_checked() {
    let font = dejavu::sans::regular();
    assert_eq!(decode_font(font).unwrap().family, "DejaVu Sans");
    assert!(decode_font(&font[..font.len() / 2]).is_err());
    assert_eq!(decode_font(samples::BLOCK_FONT).unwrap().family, "Block");
}

#[test]
fn inspect_goes_by_content() {
    let project = Project::with(&[]);
    let facts = |bytes: &[u8], fields: &[&str]| {
        project.write("misnamed.png", bytes);
        let facts: serde_json::Value = serde_json::from_str(&project.succeed(&["inspect", "misnamed.png"])).unwrap();
        fields.iter().map(|&field| facts[field].clone()).collect::<serde_json::Value>()
    };
    assert_eq!(facts(&samples::md3(1), &["triangles", "frames", "joints"]), json!([1, 2, ["tag_hat"]]));
    assert_eq!(facts(&samples::dds_cube(), &["width", "depth", "faces"]), json!([4, 1, 6]));
    assert_eq!(facts(samples::TONES[1], &["seconds", "channels", "rate"]), json!([0.5, 1, 22050]));
}

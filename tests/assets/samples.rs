//! Small files of every format.

use serde_json::{Value, json};

pub fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn words(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()).collect()
}

fn name(text: &str) -> Vec<u8> {
    text.bytes().chain([0; 64]).take(64).collect()
}

pub fn png(pixel: [u8; 4]) -> Vec<u8> {
    lindwurm_decode::encode_png(&lindwurm_assets::Image::filled(2, 2, pixel)).unwrap()
}

/// An L, which is concave, and a triangle with another material.
pub const OBJ: &str = "mtllib hut.mtl\nv 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nvt 0 0\nvt 1 0\nvt 0 1\n\
    usemtl wall\nf 1 2 3 4 \\\n 5 6\nusemtl roof\ns 1\nv 0 0 1 1 0 0\nv 1 0 1\nv 0 1 1\nf -3/1 -2/2 -1/3\n";
pub const MTL: &str = "newmtl wall\nKd 1 0.5 0\nd 0.5\nnewmtl roof\nmap_Kd -s 1 1 1 -clamp on C:\\art\\Old Tiles.png\n";

pub const STL: &str =
    "solid fin\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n";

pub fn binary_stl() -> Vec<u8> {
    let facet = floats(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 3.0, 0.0]);
    [name("solid, though it is binary"), vec![b' '; 16], words(&[1]), facet, vec![0; 2]].concat()
}

/// Two faces, 3 high, with a submaterial each.
pub const ASE: &str = r#"*3DSMAX_ASCIIEXPORT 200
*MATERIAL_LIST { *MATERIAL 0 { *MATERIAL_NAME "both {"
  *SUBMATERIAL 0 { *MATERIAL_NAME "red" *MATERIAL_DIFFUSE 1,0 0,0 0,0 }
  *SUBMATERIAL 1 { *MATERIAL_NAME "tiled" *MAP_DIFFUSE { *BITMAP "D:\maps\old tiles.tga" *UVW_U_TILING 2 } } } }
*GROUP "all" { *GEOMOBJECT { *NODE_NAME "sail" *MESH { *MESH_NUMFACES 2
  *MESH_VERTEX_LIST { *MESH_VERTEX 0 0 1 0 *MESH_VERTEX 1 2 1 0 *MESH_VERTEX 2 0 1 3 }
  *MESH_FACE_LIST {
    *MESH_FACE 0: A: 0 B: 1 C: 2 AB: 1 BC: 1 CA: 0 *MESH_SMOOTHING 1,2 *MESH_MTLID 0
    *MESH_FACE 1: A:0 B:2 C:1 *MESH_SMOOTHING *MESH_MTLID 3 }
  *MESH_TVERTLIST { *MESH_TVERT 0 1 1 0 } *MESH_TFACELIST { *MESH_TFACE 1 0 0 0 } }
  *MATERIAL_REF 0 } }
"#;

/// A triangle and a tag that both rise by 2 from the first frame to the second.
pub fn md3(surfaces: usize) -> Vec<u8> {
    let tag = |up| [name("tag_hat"), floats(&[0.0, 0.0, up, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0])].concat();
    let frame = |up: i16| [0, 0, up, 0, 0, 64, up, 0, 64, 0, up, 0].into_iter().flat_map(i16::to_le_bytes).collect();
    let parts: [Vec<u8>; 15] = [
        b"IDP3\x0f\0\0\0".into(),
        name("lift"),
        words(&[0, 2, 1, surfaces, 0, 108, 220, 444, 704]),
        vec![0; 112],
        tag(0.0),
        tag(2.0),
        b"IDP3".into(),
        name("deck"),
        words(&[0, 2, 1, 3, 1, 108, 120, 188, 212, 260]),
        words(&[0, 1, 2]),
        name("models/old tiles"),
        words(&[0]),
        floats(&[0.0, 0.0, 0.0, 1.0, 1.0, 0.0]),
        frame(0),
        frame(128),
    ];
    parts.concat()
}

/// A triangle whose top follows the joint `tip`, which the clip `bend` moves by 2 along X in a second. The clip `swell`
/// moves its first corner by 1 along Z.
pub fn gltf() -> (Value, Vec<u8>) {
    let arrays = [
        ("VEC3", 3, floats(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0])),
        ("VEC4", 3, vec![0, 9, 9, 9, 0, 0, 0, 0, 1, 0, 0, 0]),
        ("VEC4", 3, floats(&[1.0, 0.0, 0.0, 0.0].repeat(3))),
        ("SCALAR", 2, floats(&[0.0, 1.0])),
        ("VEC3", 2, floats(&[0.0, 0.0, 0.0, 2.0, 0.0, 0.0])),
        ("VEC3", 3, floats(&[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])),
        ("VEC2", 3, floats(&[0.0, 1.0, 1.0, 1.0, 0.0, 0.0])),
    ];
    let (mut buffer, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (shape, count, bytes)) in arrays.into_iter().enumerate() {
        views.push(json!({ "buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len() }));
        let kind = if index == 1 { 5121 } else { 5126 };
        accessors.push(json!({ "bufferView": index, "componentType": kind, "count": count, "type": shape }));
        buffer.extend(bytes);
    }
    let clip = |name, node, path, output| {
        let channel = json!({ "sampler": 0, "target": { "node": node, "path": path } });
        json!({ "name": name, "channels": [channel], "samplers": [{ "input": 3, "output": output }] })
    };
    let attributes = json!({ "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2, "TEXCOORD_0": 6 });
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "mesh": 0, "skin": 0 }, { "children": [2], "translation": [0, 5, 0] }, { "name": "tip" }],
        "skins": [{ "joints": [1, 2] }],
        "meshes": [{ "primitives": [{ "attributes": attributes, "material": 0, "targets": [{ "POSITION": 5 }] }] }],
        "materials": [{
            "name": "cloth",
            "pbrMetallicRoughness": { "baseColorFactor": [0.214, 1, 0, 1] },
            "normalTexture": { "index": 0 },
        }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "old%20tiles.png" }],
        "animations": [clip("bend", 2, "translation", 4), clip("swell", 0, "weights", 3)],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{ "uri": "flag.bin", "byteLength": buffer.len() }],
    });
    (document, buffer)
}

pub fn glb(mut document: Value, buffer: &[u8]) -> Vec<u8> {
    document["buffers"] = json!([{ "byteLength": buffer.len() }]);
    let text = document.to_string();
    let text = format!("{text:0$}", text.len().next_multiple_of(4));
    let head = words(&[2, 28 + text.len() + buffer.len(), text.len()]);
    [b"glTF", &head[..], b"JSON", text.as_bytes(), &words(&[buffer.len()]), b"BIN\0", buffer].concat()
}

/// `format` is the header's flags, code, bits and four masks.
pub fn dds(
    [width, height, depth]: [usize; 3],
    levels: usize,
    caps: usize,
    format: [usize; 7],
    pixels: &[u8],
) -> Vec<u8> {
    let header =
        [&[124, 0x2_1007, height, width, 0, depth, levels][..], &[0; 11], &[32], &format, &[0x1000, caps, 0, 0, 0]];
    [b"DDS ", &words(&header.concat())[..], pixels].concat()
}

pub fn compressed(code: &[u8; 4]) -> [usize; 7] {
    [4, u32::from_le_bytes(*code) as usize, 0, 0, 0, 0, 0]
}

/// A cube map of 4 by 4 with three levels. Its last face is red, and the others blue.
pub fn dds_cube() -> Vec<u8> {
    let block = |color: u16| [&color.to_le_bytes()[..], &[0; 6]].concat();
    dds([4, 4, 0], 3, 0xfe00, compressed(b"DXT1"), &[block(0x001f).repeat(15), block(0xf800).repeat(3)].concat())
}

/// At 8,000 samples a second. `tag` is 1 for integers and 3 for floats.
pub fn wav(tag: u16, channels: u16, bits: u16, samples: &[u8]) -> Vec<u8> {
    let block = channels * bits / 8;
    let format = [tag, channels, 8000, 0, 8000_u16.wrapping_mul(block), 0, block, bits].map(u16::to_le_bytes).concat();
    [
        b"RIFF",
        &words(&[36 + samples.len()])[..],
        b"WAVEfmt \x10\0\0\0",
        &format,
        b"data",
        &words(&[samples.len()]),
        samples,
    ]
    .concat()
}

/// Half a second at 440 Hz and half the full level.
pub const TONES: [&[u8]; 3] = [include_bytes!("tone.ogg"), include_bytes!("tone.flac"), include_bytes!("tone.mp3")];

/// An OpenType font with CFF outlines, whose one letter, A, is a full square.
pub const BLOCK_FONT: &[u8] = include_bytes!("block.otf");

/// The same letter with no outline of its own, and in COLR version 1 a gradient from red at its left to green.
pub const LAYERED_FONT: &[u8] = include_bytes!("layered.ttf");

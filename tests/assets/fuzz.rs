//! Damages good files at random. `LINDWURM_FUZZ=0..20000` tries those seeds.

use lindwurm_assets::Moment;
use lindwurm_decode::{Clip, DECODER_FAILED, decode_bitmap};

use super::formats::import;
use super::samples;

const WORDS: [&str; 10] = ["0", "-1", "7", "4294967295", "1e39", "nan", "{", "}", "/", "\\\n"];

fn damaged(original: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        let end = (at + random.usize(1..40)).min(bytes.len());
        let digit = bytes[at..].iter().position(u8::is_ascii_digit).map_or(at, |offset| at + offset);
        match random.u8(..8) {
            0 => bytes[at] = random.u8(..),
            1 => bytes.truncate(at + 1),
            2 => drop(bytes.splice(at..at, original[random.usize(..original.len())..].iter().take(end - at).copied())),
            3 | 4 => {
                let word = random.choice([0, 1, 2, 255, 0x7fff_ffff, 0x7fc0_0000, u32::MAX]).unwrap();
                for (byte, new) in bytes[at & !3..].iter_mut().zip(word.to_le_bytes()) {
                    *byte = new;
                }
            }
            5 => drop(bytes.splice(digit..=digit, random.choice(WORDS).unwrap().bytes())),
            _ => bytes[digit] = random.u8(b'0'..=b'9'),
        }
    }
    bytes
}

/// A panic that was caught is a failure too.
fn fuzz(originals: &[Vec<u8>], read: impl Fn(usize, &[u8]) -> Result<(), String>) {
    let chosen = std::env::var("LINDWURM_FUZZ").ok();
    let (first, end) = chosen.as_ref().and_then(|seeds| seeds.split_once("..")).unwrap_or(("0", "300"));
    let mut survivors = 0;
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        for (number, original) in originals.iter().enumerate() {
            let outcome = read(number, &damaged(original, &mut fastrand::Rng::with_seed(seed)));
            assert!(!outcome.as_ref().is_err_and(|why| why == DECODER_FAILED), "seed {seed} of file {number}");
            survivors += usize::from(outcome.is_ok());
        }
    }
    assert!(survivors > 0);
}

#[test]
fn damaged_meshes_are_refused_or_sound() {
    let (document, buffer) = samples::gltf();
    let (names, gltf) = (["a.obj", "a.stl", "a.stl", "a.ase", "a.md3", "a.gltf", "a.glb"], document.to_string());
    let originals = [
        samples::OBJ.into(),
        samples::STL.into(),
        samples::binary_stl(),
        samples::ASE.into(),
        samples::md3(1),
        gltf.into(),
        samples::glb(document, &buffer),
    ];
    fuzz(&originals, |number, bytes| {
        let mesh = import(names[number], bytes)?.mesh;
        assert_eq!(
            mesh.submeshes().iter().map(|submesh| submesh.triangles.len()).sum::<usize>(),
            mesh.triangles().len()
        );
        assert!(mesh.vertices().iter().all(|vertex| vertex.tangent.iter().all(|part| part.is_finite())));
        if let Some(rig) = mesh.rig() {
            let mut posed = Vec::new();
            let mut pose = Default::default();
            rig.pose(&[0, 1].map(|clip| (Moment::Clip { clip, seconds: 0.03 }, 1.0)), &mut pose);
            mesh.pose(&pose, &mut posed);
            assert_eq!(posed.len(), mesh.vertices().len());
        }
        Ok(())
    });
}

#[test]
fn damaged_material_libraries_do_no_harm() {
    fuzz(&[samples::MTL.into()], |_, bytes| {
        let mut library = |path: &str| (path == "hut.mtl").then(|| Ok(bytes.to_vec().into()));
        let imported = lindwurm_decode::import_mesh("", &samples::OBJ.into(), &mut library, &Default::default());
        assert_eq!(imported.unwrap().mesh.triangles().len(), 5);
        Ok(())
    });
}

#[test]
fn damaged_dds_and_wav_files_are_refused_or_sound() {
    let newer = |format: u8| {
        let more = [[format, 0, 0, 0, 3].as_slice(), &[0; 15], &[0x55; 64]].concat();
        samples::dds([5, 5, 0], 1, 0, samples::compressed(b"DX10"), &more)
    };
    let volume = samples::dds([2, 2, 2], 1, 0x20_0000, [0x41, 0, 16, 0xf00, 0xf0, 0xf, 0xf000], &[0x5a; 16]);
    fuzz(&[samples::dds_cube(), volume, newer(84), newer(95), newer(98)], |_, bytes| {
        decode_bitmap(bytes).map(|bitmap| drop(bitmap.to_cube())).map_err(|why| why.0)
    });
    fuzz(&[samples::wav(1, 2, 16, &[3; 40])], |_, bytes| Clip::decode(bytes).map(drop).map_err(|why| why.0));
}

//! Writes a pack: a plain ZIP archive that depends only on its files' paths and bytes.

use std::io::{self, Seek, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, System, ZipWriter};

use super::Manifest;
use crate::libraries::{Library, folder_in_pack, folder_of};
use crate::{Mounts, path};

/// These are compressed already, or are best used where they lie.
const STORED: [&str; 12] = ["png", "jpg", "jpeg", "dds", "ogg", "oga", "mp3", "flac", "glb", "bin", "ttf", "otf"];
const ALIGNMENT: u16 = 16;
const LARGEST_MEMBER: u64 = 1 << 31;

/// What became of a project's files.
#[derive(Default)]
pub struct Packed {
    pub count: usize,
    /// Each with its mod's name before it, if it is in one.
    pub left_out: Vec<String>,
}

/// Writes the `wanted` files of every mount from `out`'s position on. Earlier packs and exports in a mounted folder are
/// passed over.
pub fn write_pack(mounts: &Mounts, wanted: impl Fn(&str) -> bool, out: impl Write + Seek) -> io::Result<Packed> {
    let options = SimpleFileOptions::DEFAULT.system(System::Unix).unix_permissions(0o644);
    let (mut zip, mut packed) = (ZipWriter::new(out), Packed::default());
    let (libraries, sole) = (mounts.libraries(), mounts.sole_library());
    // Each with its folder in the pack, and the folder under which the game sees its files.
    let layers = mounts.layers().iter().enumerate().skip(sole.into_iter().len());
    let layers = layers.map(|(layer, mount)| {
        (mount, if layer == 0 { String::new() } else { Manifest::folder_of_mod(layer) }, String::new())
    });
    let libraries = libraries.all.iter().map(|Library { mount, .. }| {
        let is_sole = sole.is_some_and(|sole| sole.mount.name == mount.name);
        (mount, if is_sole { String::new() } else { folder_in_pack(&mount.name) }, folder_of(&mount.name))
    });
    for (mount, folder, seen_under) in layers.chain(libraries) {
        for file in mounts.files_of(mount, "") {
            if mount.on_disk(&file).is_some_and(|on_disk| Manifest::ends_file(&on_disk)) {
                continue;
            } else if !wanted(&path::join(&seen_under, &file)) {
                packed.left_out.push(path::join(if folder.is_empty() { "" } else { &mount.name }, &file));
                continue;
            }
            let unfit = |why: &dyn std::fmt::Display| super::damaged(format!("`{file}` cannot be packed: {why}"));
            if path::resolve("", &file).as_ref() != Some(&file) {
                return Err(unfit(&"Windows would take its name for a path; rename it"));
            }
            let bytes = mount.files.read_shared(&file, LARGEST_MEMBER).map_err(|why| unfit(&why))?;
            let options = if STORED.contains(&path::extension(&file).as_str()) {
                options.compression_method(CompressionMethod::Stored).with_alignment(ALIGNMENT)
            } else {
                options.compression_method(CompressionMethod::Deflated)
            };
            zip.start_file(path::join(&folder, &file), options)?;
            zip.write_all(&bytes)?;
            packed.count += 1;
        }
    }
    zip.set_comment(Manifest::new(mounts.layers()[1..].iter().map(|mount| mount.name.clone()).collect()).to_comment())?;
    zip.finish()?.flush()?;
    Ok(packed)
}

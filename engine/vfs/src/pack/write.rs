//! Writes a pack: a plain ZIP archive that depends only on its files' paths and bytes.

use std::io::{self, Seek, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, System, ZipWriter};

use super::Manifest;
use crate::{Mounts, path};

/// These are compressed already, or are best used where they lie.
const STORED: [&str; 12] = ["png", "jpg", "jpeg", "dds", "ogg", "oga", "mp3", "flac", "glb", "bin", "ttf", "otf"];
const ALIGNMENT: u16 = 16;
const LARGEST_MEMBER: u64 = 1 << 31;

/// Writes every file of every mount from `out`'s position on, and gives how many there were. It leaves out
/// `destination`, and other packs and exports that lie in a mounted folder.
pub fn write_pack(mounts: &Mounts, destination: &Path, out: impl Write + Seek) -> io::Result<usize> {
    let options = SimpleFileOptions::DEFAULT.system(System::Unix).unix_permissions(0o644);
    let (mut zip, mut count, destination) = (ZipWriter::new(out), 0, destination.canonicalize().ok());
    for (layer, mount) in mounts.layers().iter().enumerate() {
        let folder = if layer == 0 { String::new() } else { Manifest::folder_of_mod(layer) };
        for file in mount.list("") {
            let is_output = |on_disk| Some(&on_disk) == destination.as_ref() || Manifest::ends_file(&on_disk);
            if mount.on_disk(&file).is_some_and(is_output) {
                continue;
            }
            let unfit = |why: &dyn std::fmt::Display| super::damaged(format!("`{file}` cannot be packed: {why}"));
            if path::resolve("", &file).as_ref() != Some(&file) {
                return Err(unfit(&"Windows would take its name for a path; rename it"));
            }
            let bytes = mount.files.read_shared(&file, LARGEST_MEMBER).map_err(|why| unfit(&why))?;
            let options = match STORED.contains(&path::extension(&file).as_str()) {
                true => options.compression_method(CompressionMethod::Stored).with_alignment(ALIGNMENT),
                false => options.compression_method(CompressionMethod::Deflated),
            };
            zip.start_file(path::join(&folder, &file), options)?;
            zip.write_all(&bytes)?;
            count += 1;
        }
    }
    zip.set_comment(Manifest::new(mounts.layers()[1..].iter().map(|mount| mount.name.clone()).collect()).to_comment())?;
    zip.finish()?.flush()?;
    Ok(count)
}

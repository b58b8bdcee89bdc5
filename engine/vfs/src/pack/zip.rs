use std::io::{self, Cursor, Read};
use std::sync::Arc;

use bytes::Bytes;
use zip::{CompressionMethod, ZipArchive};

use super::{A_LINK, Content, Decompress, ENCRYPTED, Listing, MOST_MEMBERS, Member, damaged, slice};

pub(super) fn list(map: &Bytes) -> io::Result<Listing> {
    let mut archive = ZipArchive::new(Cursor::new(map.clone())).map_err(|why| {
        if map.starts_with(b"PK") {
            damaged(format!("it is damaged or cut short ({why})"))
        } else {
            damaged("it is not a ZIP or RAR pack")
        }
    })?;
    if archive.len() > MOST_MEMBERS {
        return Err(damaged(format!("it has more than {MOST_MEMBERS} members")));
    }
    let mut members = Vec::new();
    for number in 0..archive.len() {
        let file = archive.by_index_raw(number).map_err(damaged)?;
        // Many archivers write UTF-8 without saying so.
        let name = match str::from_utf8(file.name_raw()) {
            Ok(name) => name.to_owned(),
            Err(_) => file.name().map_err(damaged)?.into_owned(),
        };
        let content = match (file.compression(), file.data_start()) {
            _ if name.ends_with(['/', '\\']) => continue,
            _ if file.is_symlink() => A_LINK,
            _ if file.encrypted() => ENCRYPTED,
            (CompressionMethod::Stored, Some(start)) => {
                Content::Stored(slice(map, start, file.compressed_size())?, file.crc32())
            }
            (CompressionMethod::Stored | CompressionMethod::Deflated, _) => Content::Compressed(number),
            _ => Content::Refused("it is compressed in a way that is not read; make the pack with Deflate"),
        };
        members.push((name, Member { size: file.size(), content }));
    }
    Ok(Listing { members, archive: Arc::new(archive) })
}

impl Decompress for ZipArchive<Cursor<Bytes>> {
    fn decompress(&self, number: usize, size: u64) -> io::Result<Bytes> {
        // A clone shares the directory, so threads can read side by side.
        let (mut archive, mut bytes) = (self.clone(), Vec::new());
        archive.by_index(number).map_err(damaged)?.take(size + 1).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }
}

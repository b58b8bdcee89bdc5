use std::cell::RefCell;
use std::io::{self, Cursor, Write};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rars::filename::LegacyNameEncoding;
use rars::{Archive, ArchiveMemberRef, ArchiveReadOptions, ArchiveReader, ExtractionDecision};

use super::{A_LINK, Content, Decompress, ENCRYPTED, FREE_EXPANSION, Listing, MOST_MEMBERS, Member, damaged, slice};

/// A solid archive is one stream, so it is unpacked whole and kept in memory.
const MOST_SOLID_BYTES: u64 = 2 << 30;

struct Rar {
    archive: Archive,
    /// The size of all members, if the archive is solid.
    solid_size: Option<u64>,
    unpacked: OnceLock<Result<Vec<Bytes>, String>>,
}

fn options() -> ArchiveReadOptions<'static> {
    let options = ArchiveReadOptions::new().with_max_header_count(MOST_MEMBERS as u64);
    options.with_max_reader_workspace_bytes(FREE_EXPANSION)
}

pub(super) fn list(map: &Bytes) -> io::Result<Listing> {
    let archive = ArchiveReader::read_reader_with_options(Cursor::new(map.clone()), options());
    let archive = archive.map_err(|why| match why.to_string() {
        // The reader is built without its cipher, and says that in a programmer's terms.
        why if why.contains("encryption") => damaged("it is encrypted; make the pack without a password"),
        why => damaged(why),
    })?;
    let (mut members, mut is_solid) = (Vec::new(), false);
    for (number, member) in archive.member_refs().enumerate() {
        let meta = member.to_owned().meta;
        is_solid |= member.is_solid();
        let (stored, is_unix) = match member {
            ArchiveMemberRef::Rar15To40(file) => (Some((file.packed_range.start, file.file_crc)), file.host_os == 3),
            ArchiveMemberRef::Rar50Plus(file) => {
                (file.data_crc32.map(|sum| (file.block.data_range.start, sum)), file.host_os == 1)
            }
            _ => (None, false),
        };
        let content = match stored.filter(|_| meta.is_stored) {
            _ if meta.is_split_before || meta.is_split_after => {
                return Err(damaged("it is one volume of several; make the pack as one file"));
            }
            _ if meta.is_directory => continue,
            _ if meta.is_redirection || is_unix && meta.file_attr & 0o170_000 == 0o120_000 => A_LINK,
            _ if meta.is_encrypted => ENCRYPTED,
            Some((start, sum)) => Content::Stored(slice(map, start as u64, meta.packed_size)?, sum),
            None => Content::Compressed(number),
        };
        let name = match String::from_utf8(meta.name) {
            Ok(name) => name,
            Err(_) => {
                String::from_utf8_lossy(&member.decoded_name(Some(LegacyNameEncoding::Cp437)).map_err(damaged)?).into()
            }
        };
        members.push((name, Member { size: meta.unpacked_size, content }));
    }
    let solid_size = is_solid.then(|| members.iter().fold(0u64, |sum, (_, member)| sum.saturating_add(member.size)));
    if solid_size.is_some_and(|size| size > MOST_SOLID_BYTES) {
        return Err(damaged(format!("it is solid, and would expand past {} MB", MOST_SOLID_BYTES >> 20)));
    }
    Ok(Listing { members, archive: Arc::new(Rar { archive, solid_size, unpacked: OnceLock::new() }) })
}

#[derive(Clone, Default)]
struct Sink(Rc<RefCell<Vec<u8>>>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Rar {
    fn unpack_all(&self, size: u64) -> Result<Vec<Bytes>, String> {
        let mut sinks = Vec::new();
        let outcome = self.archive.extract_with_control(options().with_max_total_output_bytes(size + 1), |member| {
            let sink = sinks.push_mut(Sink::default()).clone();
            let has_data = !member.meta.is_directory && !member.meta.is_redirection;
            Ok(if has_data { ExtractionDecision::Extract(Box::new(sink)) } else { ExtractionDecision::Skip })
        });
        outcome.map_err(|why| why.to_string())?;
        Ok(sinks.into_iter().map(|sink| sink.0.take().into()).collect())
    }
}

impl Decompress for Rar {
    fn decompress(&self, number: usize, size: u64) -> io::Result<Bytes> {
        let bytes = match self.solid_size {
            Some(all) => {
                self.unpacked.get_or_init(|| self.unpack_all(all)).as_ref().map_err(damaged)?.get(number).cloned()
            }
            None => {
                let options = options().with_max_member_output_bytes(size + 1);
                self.archive.read_member_at_with_options(number, options).map_err(damaged)?.map(Bytes::from)
            }
        };
        bytes.ok_or_else(|| damaged("it has no data"))
    }
}

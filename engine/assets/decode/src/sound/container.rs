//! Tells a sound file that is sloppy from one that is cut short, which its decoder does not.

use bytes::Bytes;
use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use crate::Result;
use crate::binary::Reader;
use lindwurm_assets::refuse;

const EXTENSIBLE: u16 = 0xfffe;

pub(super) fn has_signature(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..]
            | [b'I', b'D', b'3', ..]
            | [0xff, 0xe2..=0xff, ..]
    ) || matches!(bytes.first_chunk(), Some(b"OggS" | b"fLaC"))
}

/// The file, in a form that the decoder takes.
pub(super) fn checked(bytes: Bytes) -> Result<Bytes> {
    match bytes.first_chunk() {
        Some(b"RIFF") => plain_wav(&bytes),
        Some(b"OggS") => whole_pages(&bytes).map(|()| bytes),
        _ => Ok(bytes),
    }
}

/// Whether the file states its length. That of an MP3 without a Xing header is guessed from its size.
pub(super) fn states_length(bytes: &[u8]) -> bool {
    let tag = match bytes {
        [b'I', b'D', b'3', _, _, _, size @ ..] => {
            10 + size.iter().take(4).fold(0, |sum, &byte| sum << 7 | usize::from(byte))
        }
        _ => 0,
    };
    let start = bytes.get(tag..).unwrap_or_default();
    start.array_windows().take(64).any(|word| matches!(word, b"Xing" | b"Info" | b"fLaC" | b"RIFF"))
}

/// The decoder passes over a damaged page without a word.
fn whole_pages(bytes: &[u8]) -> Result<()> {
    const LAST_PAGE: u8 = 4;
    let (mut file, mut has_ended) = (Reader(bytes), false);
    while file.0.starts_with(b"OggS") {
        let (start, header) = (bytes.len() - file.0.len(), file.take(27)?);
        let lengths = file.take(header[26].into())?;
        let content = file.take(lengths.iter().map(|&length| usize::from(length)).sum())?;
        let mut checksum = Crc32::new(0);
        for part in &[&header[..22], &[0; 4], &header[26..], lengths, content] {
            checksum.process_buf_bytes(part);
        }
        if checksum.crc().to_le_bytes() != header[22..26] {
            refuse!("it is damaged: the page at byte {start} does not match its checksum");
        }
        has_ended = header[5] & LAST_PAGE != 0;
    }
    // A tag may follow the last page.
    if !has_ended && !file.0.is_empty() && !file.0.starts_with(b"TAG") {
        refuse!("it is damaged: no page begins at byte {}", bytes.len() - file.0.len());
    }
    Ok(())
}

/// Its samples under a header with nothing else in it, and every derived number right.
fn plain_wav(bytes: &[u8]) -> Result<Bytes> {
    let (mut file, mut format, mut samples) = (Reader(bytes).at(12)?, None, None);
    while (format.is_none() || samples.is_none()) && file.0.len() >= 8 {
        let (name, mut length) = (file.array()?, file.size()?);
        // What a program writes to a pipe cannot be given its length afterwards.
        let is_unknown = matches!(length, 0 | 0x7fff_f000..=0x8000_0000 | 0xffff_ff00..);
        if &name == b"data" && (is_unknown || length.saturating_sub(file.0.len()) <= 8 && length > file.0.len()) {
            length = file.0.len();
        }
        let Ok(content) = file.take(length) else {
            refuse!(
                "it is cut short: its `{}` should have {length} bytes, and has {}",
                name.escape_ascii(),
                file.0.len()
            );
        };
        // Not every writer pads a chunk of odd length.
        file.take(usize::from(length % 2 == 1 && file.0.first() == Some(&0)))?;
        match &name {
            b"fmt " => format = Some(Reader(content)),
            b"data" => samples = Some(content),
            _ => {}
        }
    }
    let Some((mut format, samples)) = format.zip(samples) else { refuse!("it is not a whole WAV file") };
    let (mut tag, channels, rate) = (format.u16()?, format.u16()?, format.u32()?);
    let (_, block, mut bits) = (format.u32()?, format.u16()?, format.u16()?);
    if tag == EXTENSIBLE {
        tag = format.at(8)?.u16()?;
    }
    if !(1..=8).contains(&channels) || bits > 64 {
        refuse!("it claims {channels} channels of {bits} bits");
    }
    bits = if bits == 24 && block == 4 * channels { 32 } else { bits.next_multiple_of(8) };
    if !matches!((tag, bits), (1, 8 | 16 | 24 | 32) | (3, 32 | 64) | (6 | 7, 8)) {
        refuse!("its WAV encoding ({tag}, with {bits} bits) is not supported; save it as PCM");
    }
    let block = channels * bits / 8;
    let samples = &samples[..samples.len() - samples.len() % usize::from(block)];
    let (length, bytes_a_second) = (samples.len() as u32, rate.saturating_mul(block.into()));
    let parts: [&[u8]; 13] = [
        b"RIFF",
        &(length + 38).to_le_bytes(),
        b"WAVEfmt \x12\0\0\0",
        &tag.to_le_bytes(),
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &bytes_a_second.to_le_bytes(),
        &block.to_le_bytes(),
        &bits.to_le_bytes(),
        b"\0\0",
        b"data",
        &length.to_le_bytes(),
        samples,
    ];
    Ok(parts.concat().into())
}

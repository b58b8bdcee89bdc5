//! What is asked of an Aseprite file before it is parsed, as content and as a picture alike.

const HEADER_BYTES: usize = 128;
const FRAME_HEADER_BYTES: usize = 16;
const LAYER_CHUNK: &[u8] = &[0x04, 0x20];
/// The parser makes room for a cel in each layer of each frame.
const MOST_CELS: usize = 1 << 20;

/// Takes a frame or a chunk, which begins with its length.
fn take_block<'b>(bytes: &mut &'b [u8], least: usize) -> Option<&'b [u8]> {
    let length = u32::from_le_bytes(*bytes.first_chunk()?) as usize;
    bytes.split_off(..length).filter(|_| length >= least)
}

pub fn check(bytes: &[u8]) -> Result<(), String> {
    let damaged = || "it is not a whole Aseprite file".to_owned();
    let (header, mut rest) = bytes.split_at_checked(HEADER_BYTES).ok_or_else(damaged)?;
    let (frames, mut layers) = (usize::from(u16::from_le_bytes([header[6], header[7]])), 0);
    for _ in 0..frames {
        let mut chunks = &take_block(&mut rest, FRAME_HEADER_BYTES).ok_or_else(damaged)?[FRAME_HEADER_BYTES..];
        while let Some(chunk) = take_block(&mut chunks, 6) {
            layers += usize::from(&chunk[4..6] == LAYER_CHUNK);
        }
    }
    if frames.saturating_mul(layers) > MOST_CELS {
        return Err(format!("its frames times its layers may be {MOST_CELS} at most"));
    }
    Ok(())
}

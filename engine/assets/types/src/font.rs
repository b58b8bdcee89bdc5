/// The bytes of a TrueType or OpenType font that has been found readable.
pub struct Font {
    pub bytes: Vec<u8>,
    pub family: String,
    pub glyphs: u16,
}

impl AsRef<[u8]> for Font {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

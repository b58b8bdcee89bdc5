use crate::{AssetError, guarded};

/// The bytes of a TrueType or OpenType font that has been found readable.
pub struct Font {
    bytes: Vec<u8>,
    pub family: String,
    pub glyphs: u16,
}

impl Font {
    pub fn has_signature(bytes: &[u8]) -> bool {
        matches!(bytes.first_chunk(), Some(b"\0\x01\0\0" | b"OTTO" | b"true" | b"ttcf"))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, AssetError> {
        if bytes.starts_with(b"wOF") {
            return Err(AssetError::new("it is a web font (WOFF); use the TTF or OTF file of the same font"));
        }
        guarded(|| {
            let face = ttf_parser::Face::parse(bytes, 0)
                .map_err(|error| AssetError(format!("not a readable TTF or OTF font: {error}")))?;
            let ends_outside = |table: ttf_parser::TableRecord| {
                u64::from(table.offset) + u64::from(table.length) > (bytes.len() as u64).next_multiple_of(4)
            };
            if face.raw_face().table_records.into_iter().any(ends_outside) {
                return Err(AssetError::new("the font is cut short"));
            }
            if face.tables().cmap.is_none_or(|map| map.subtables.is_empty()) {
                return Err(AssetError::new("the font does not say which glyph is which character"));
            }
            let mut families = face.names().into_iter().filter(|name| name.name_id == ttf_parser::name_id::FAMILY);
            let family = families.find_map(|name| name.to_string()).unwrap_or_default();
            Ok(Self { bytes: bytes.to_vec(), family, glyphs: face.number_of_glyphs() })
        })
    }
}

impl AsRef<[u8]> for Font {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

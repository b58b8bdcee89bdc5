//! TrueType and OpenType.

use lindwurm_assets::{AssetError, Font};

use crate::{Result, guarded};

pub fn is_font(bytes: &[u8]) -> bool {
    matches!(bytes.first_chunk(), Some(b"\0\x01\0\0" | b"OTTO" | b"true" | b"ttcf"))
}

pub fn decode_font(bytes: &[u8]) -> Result<Font> {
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
        Ok(Font { bytes: bytes.to_vec(), family, glyphs: face.number_of_glyphs() })
    })
}

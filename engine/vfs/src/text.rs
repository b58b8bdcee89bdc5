use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub const MAX_TEXT_BYTES: u64 = 256 << 20;

/// How a text file was saved, so that it can be written back the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
    Windows1252,
}

impl Encoding {
    /// The text of a file without its BOM, or why it is not text.
    pub fn decode(bytes: Vec<u8>) -> Result<(String, Self), &'static str> {
        let (text, encoding) = match encoding_rs::Encoding::for_bom(&bytes) {
            Some((marked, skip)) => {
                let encoding = [(UTF_8, Self::Utf8WithBom), (UTF_16LE, Self::Utf16Le), (UTF_16BE, Self::Utf16Be)]
                    .into_iter()
                    .find_map(|(known, encoding)| (known == marked).then_some(encoding));
                let text = marked.decode_without_bom_handling_and_without_replacement(&bytes[skip..]);
                let damaged = "its bytes are not in the encoding that its byte order mark names";
                text.map(String::from).zip(encoding).ok_or(damaged)?
            }
            None => match String::from_utf8(bytes) {
                Ok(text) => (text, Self::Utf8),
                Err(error) => {
                    (WINDOWS_1252.decode_without_bom_handling(error.as_bytes()).0.into_owned(), Self::Windows1252)
                }
            },
        };
        if text.contains('\0') {
            return Err("it holds zero bytes, so it is not text, or is UTF-16 without a byte order mark");
        }
        Ok((text, encoding))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = || std::iter::once(0xfeff).chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => format!("\u{feff}{text}").into(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
            Self::Windows1252 => match WINDOWS_1252.encode(text) {
                (bytes, _, false) => bytes.into_owned(),
                _ => text.into(),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding::{self, *};

    #[test]
    fn every_encoding_goes_there_and_back() {
        for encoding in [Utf8, Utf8WithBom, Utf16Le, Utf16Be, Windows1252] {
            assert_eq!(Encoding::decode(encoding.encode("café €")), Ok(("café €".into(), encoding)));
        }
        assert!(Encoding::decode(b"G\0a\0".to_vec()).is_err());
    }
}

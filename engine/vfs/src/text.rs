use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

pub const MAX_TEXT_BYTES: u64 = 256 << 20;

/// How a text file was saved, so that it can be written back the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// UTF-8, or what a byte order mark says. If some bytes are not that, U+FFFD stands for them and there is no
    /// encoding: writing the text back would destroy them.
    pub fn decode(bytes: &[u8]) -> (std::borrow::Cow<'_, str>, Option<Self>) {
        let (text, used, has_bad_bytes) = UTF_8.decode(bytes);
        let encoding = if used == UTF_16LE {
            Self::Utf16Le
        } else if used == UTF_16BE {
            Self::Utf16Be
        } else if bytes.starts_with("\u{feff}".as_bytes()) {
            Self::Utf8WithBom
        } else {
            Self::Utf8
        };
        (text, (!has_bad_bytes).then_some(encoding))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = || std::iter::once(0xfeff).chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => format!("\u{feff}{text}").into(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding;

    #[test]
    fn every_encoding_goes_there_and_back_and_no_other_is_guessed() {
        for encoding in [Encoding::Utf8, Encoding::Utf8WithBom, Encoding::Utf16Le, Encoding::Utf16Be] {
            assert_eq!(Encoding::decode(&encoding.encode("café €")), ("café €".into(), Some(encoding)));
        }
        assert_eq!(Encoding::decode(b"caf\xe9"), ("caf\u{fffd}".into(), None));
    }
}

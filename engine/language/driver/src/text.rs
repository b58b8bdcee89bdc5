//! Reads text files, and says where one is not UTF-8.

use std::io::ErrorKind;
use std::sync::Arc;

use lindwurm_base::{Anchor, Code, Diagnostic, Name, Span};
use lindwurm_syntax::{Language, Lexeme, Reading, Readings, Text, markup_lexemes, script};
use lindwurm_vfs::{Encoding, path};

#[derive(Clone, Debug)]
pub struct TextFile {
    pub text: Arc<str>,
    /// `None` if some of its bytes could not be read. Then it must not be written back.
    pub encoding: Option<Encoding>,
}

pub const NOT_WRITTEN_BACK: &str = "some of it is not UTF-8, and would be lost; save it as UTF-8 first";

/// The text, or else an error.
pub fn read_text(file: Name, bytes: std::io::Result<Vec<u8>>) -> (Option<TextFile>, Option<Diagnostic>) {
    let unreadable = |code, why: &dyn std::fmt::Display| {
        let message = format!("`{file}` cannot be read: {why}");
        (None, Some(Diagnostic::new(code, Anchor::File(file).at(Span::default()), message)))
    };
    let (text, encoding) = match &bytes {
        Ok(bytes) => Encoding::decode(bytes),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => return unreadable(Code::TooLarge, error),
        Err(error) => return unreadable(Code::UnreadableFile, error),
    };
    if text.contains('\0') {
        let why = "it holds zero bytes, so it is not text, or is UTF-16 without a byte order mark";
        return unreadable(Code::UnreadableFile, &why);
    }
    (Some(TextFile { text: text.into(), encoding }), None)
}

impl TextFile {
    /// An error if bytes that could not be read stand outside comments, and else a warning. `readings` says which of
    /// markup's strings are code, and so can have comments of their own.
    pub fn encoding_problem(&self, file: Name, readings: impl FnOnce() -> Readings) -> Option<Diagnostic> {
        if self.encoding.is_some() {
            return None;
        }
        let mut comments = comments(Language::of_extension(&path::extension(file.as_str()))?, &self.text, &readings());
        comments.sort_unstable_by_key(|span| span.start);
        let mut comments = comments.into_iter().peekable();
        let mut bad =
            self.text.match_indices(char::REPLACEMENT_CHARACTER).map(|(at, mark)| Span::new(at, at + mark.len()));
        let first = bad.clone().next()?;
        let outside = bad.find(|bad| {
            while comments.next_if(|comment| comment.end <= bad.start).is_some() {}
            comments.peek().is_none_or(|comment| comment.start > bad.start)
        });
        let (code, span, message) = match outside {
            Some(span) => {
                (Code::UnreadableFile, span, "these bytes are not UTF-8, so it is not known which letters they are")
            }
            None => (Code::Encoding, first, "this comment is not UTF-8"),
        };
        let mut problem = Diagnostic::new(code, Anchor::File(file).at(span), message);
        problem.help("open the file in the encoding that it was written in, and save it as UTF-8");
        Some(problem)
    }
}

fn comments(language: Language, text: &str, readings: &Readings) -> Vec<Span> {
    let mut lexemes = Vec::new();
    match language {
        Language::Script => lexemes = script::lexemes(&Text::plain(text)),
        Language::Markup(dialect) => {
            let document = lindwurm_syntax::parse(dialect, text, Anchor::Nowhere);
            lexemes.extend(markup_lexemes(dialect, text, &document));
            for item in &document.items {
                let root = item.tree.root();
                for value in root.descendants().flat_map(|node| node.arguments()) {
                    if root.is("script") || readings.get(&(item.offset + value.span().start)) == Some(&Reading::Code) {
                        let inside = script::lexemes(&value.code()).into_iter();
                        lexemes.extend(inside.map(|(span, lexeme)| (span.moved(item.offset), lexeme)));
                    }
                }
            }
        }
    }
    lexemes.into_iter().filter(|(_, lexeme)| *lexeme == Lexeme::Comment).map(|(span, _)| span).collect()
}

#[cfg(test)]
mod tests {
    use lindwurm_vfs::Memory;

    use super::*;
    use crate::Driver;

    /// `?` stands for a word in Shift JIS.
    fn open(file: &str, text: &str) -> Driver {
        let bytes = text.split('?').map(str::as_bytes).collect::<Vec<_>>().join(&b"\x93\xfa\x96\x7b\x8c\xea"[..]);
        Driver::open(Arc::new(Memory::with([("game.kdl", b"Game { start s }".to_vec()), (file, bytes)])))
    }

    #[test]
    fn bad_bytes_are_a_warning_in_a_comment_and_an_error_elsewhere() {
        for (file, text, code) in [
            ("s.kdl", "Scene s // ?", Code::Encoding),
            ("s.kdl", "Scene s { on tick \"print(1) /* ? */\" }", Code::Encoding),
            ("s.xlml", "Object(\"Scene\") { Id s } ; ?", Code::Encoding),
            ("s.kdl", "/* ? */ Scene s { Label { text \"// \u{e9}?\" } }", Code::UnreadableFile),
            ("s.kdl", "Scene s { Entity door? }", Code::UnreadableFile),
            ("s.wurm", "const A = '?' // ?", Code::UnreadableFile),
        ] {
            assert_eq!(
                open(file, text).reports().iter().map(|report| report.code).collect::<Vec<_>>(),
                [code],
                "{text}"
            );
        }
    }

    #[test]
    fn a_file_with_bad_bytes_is_not_written_back() {
        let refusal = open("s.kdl", "Scene s // ?").write_text(Name::new("s.kdl"), "Scene s").unwrap_err();
        assert_eq!(refusal.to_string(), NOT_WRITTEN_BACK);
    }
}

//! ASE's syntax: `*KEYWORD arguments`, perhaps followed by a block in braces.

use glam::Vec3;

use crate::Result;
use crate::import::text::{number, quoted, split_word, vector};
use lindwurm_assets::{AssetError, refuse};

#[derive(Clone, Copy)]
pub(super) struct Statement<'a> {
    pub keyword: &'a str,
    arguments: &'a str,
    /// A block follows.
    pub opens: bool,
}

impl<'a> Statement<'a> {
    /// Without the labels of a face's corners.
    pub fn words(self) -> impl Iterator<Item = &'a str> {
        let is_label = |word: &&str| word.is_empty() || matches!(*word, "A" | "B" | "C");
        let has_decimal_commas = self.keyword != "MESH_SMOOTHING";
        let parts = move |c: char| c.is_ascii_whitespace() || c == ':' || c == ',' && !has_decimal_commas;
        self.arguments.split(parts).filter(move |word| !is_label(word))
    }

    pub fn text(self) -> &'a str {
        self.arguments.trim_matches('"')
    }

    pub fn number(self, at: usize) -> Result<f32> {
        number(self.words().nth(at)).map_err(|why| why.within(self.shown()))
    }

    pub fn vector(self, at: usize) -> Result<Vec3> {
        vector(&mut self.words().skip(at)).map_err(|why| why.within(self.shown()))
    }

    pub fn index(self, at: usize) -> Result<usize> {
        let index = self.words().nth(at).and_then(|word| word.parse().ok());
        index.ok_or_else(|| AssetError::new("a whole number is missing").within(self.shown()))
    }

    fn shown(self) -> String {
        quoted(&format!("*{} {}", self.keyword, self.arguments).replace(['\t', '\r', '\n'], " "))
    }
}

pub(super) struct Statements<'a> {
    rest: &'a str,
    depth: usize,
}

/// Takes a statement. If it does not read the block that follows, it is given that block's statements too.
type Visitor<'v, 'a> = &'v mut dyn FnMut(&mut Statements<'a>, Statement<'a>) -> Result<()>;

impl<'a> Statements<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, depth: 0 }
    }

    /// As if the block that `text` ends had just been opened.
    pub fn inside(text: &'a str) -> Self {
        Self { rest: text, depth: 1 }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    /// Up to the next `*` or brace outside quotes. A quote ends with its line.
    fn until_mark(&mut self) -> &'a str {
        let mut is_quoted = false;
        let is_mark = |byte: u8| {
            is_quoted = (is_quoted ^ (byte == b'"')) && byte != b'\n';
            !is_quoted && matches!(byte, b'*' | b'{' | b'}')
        };
        let passed;
        (passed, self.rest) = self.rest.split_at(self.rest.bytes().position(is_mark).unwrap_or(self.rest.len()));
        passed
    }

    /// Visits all that is left of the present block, inner blocks too.
    pub fn each(&mut self, visit: Visitor<'_, 'a>) -> Result<()> {
        let own_depth = self.depth;
        loop {
            self.until_mark();
            let Some(mark) = self.rest.bytes().next() else {
                if self.depth > 0 {
                    refuse!("the file is cut short: a block is never closed");
                }
                return Ok(());
            };
            self.rest = &self.rest[1..];
            match mark {
                b'{' => self.depth += 1,
                b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {
                    let (keyword, arguments) = split_word(self.until_mark().trim_ascii());
                    let opens = self.rest.starts_with('{');
                    if opens {
                        self.rest = &self.rest[1..];
                        self.depth += 1;
                    }
                    visit(self, Statement { keyword, arguments, opens })?;
                }
            }
            if self.depth < own_depth {
                return Ok(());
            }
        }
    }

    pub fn skip(&mut self, statement: Statement) -> Result<()> {
        if statement.opens { self.each(&mut |_, _| Ok(())) } else { Ok(()) }
    }
}

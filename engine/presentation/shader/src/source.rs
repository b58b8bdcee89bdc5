//! Expands `#include` lines, and remembers which file each byte came from.

use lindwurm_base::Span;

use crate::{Flaw, Resolver, ShaderError};

const MAX_BYTES: usize = 1 << 20;
const MAX_INCLUDES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Includes {
    Once,
    Repeated,
}

#[derive(Default)]
pub(crate) struct Source {
    pub text: String,
    pub files: Vec<String>,
    lines: Vec<Line>,
    include_count: usize,
}

struct Line {
    start: usize,
    file: usize,
    in_file: Span,
}

impl Source {
    pub fn expand(path: &str, text: &str, includes: Includes, resolve: &mut Resolver<'_>) -> Result<Self, ShaderError> {
        let mut source = Self::default();
        source.append(path, text, includes, &mut Vec::new(), resolve)?;
        Ok(source)
    }

    fn append(
        &mut self,
        path: &str,
        text: &str,
        includes: Includes,
        open: &mut Vec<usize>,
        resolve: &mut Resolver<'_>,
    ) -> Result<(), ShaderError> {
        let file = self.find(path).unwrap_or_else(|| {
            self.files.push(path.to_owned());
            self.files.len() - 1
        });
        open.push(file);
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            let in_file = Span::new(offset, offset + line.trim_end().len());
            offset += line.len();
            let fail = |message| ShaderError { file: path.to_owned(), span: in_file, message };
            if self.text.len() + line.len() > MAX_BYTES {
                return Err(fail("a program may have 1 MB of text at most".to_owned()));
            }
            let Some(written) = included_path(line) else {
                self.lines.push(Line { start: self.text.len(), file, in_file });
                self.text.push_str(line);
                if !line.ends_with('\n') {
                    self.text.push('\n');
                }
                continue;
            };
            self.include_count += 1;
            if self.include_count > MAX_INCLUDES {
                return Err(fail(format!("a program may have {MAX_INCLUDES} includes at most")));
            }
            let (found, text) = resolve(path, written).map_err(fail)?;
            match self.find(&found) {
                Some(_) if includes == Includes::Once => {}
                Some(known) if open.contains(&known) => return Err(fail(format!("`{found}` includes itself"))),
                _ => self.append(&found, &text, includes, open, resolve)?,
            }
        }
        open.pop();
        Ok(())
    }

    fn find(&self, path: &str) -> Option<usize> {
        self.files.iter().position(|file| file == path)
    }

    /// Whether a word stands in a file that is not the engine's.
    pub fn own_code_has(&self, word: &str) -> bool {
        let line_at = |at: usize| self.lines[..self.lines.partition_point(|line| line.start <= at)].last();
        let mut lines = self.text.match_indices(word).filter_map(|(at, _)| line_at(at));
        lines.any(|line| !self.files[line.file].starts_with("builtin/"))
    }

    /// Places a flaw in the file that it came from, marking no more than its first line.
    pub fn error(&self, Flaw { at, message }: Flaw) -> ShaderError {
        let placed = at.and_then(|at| {
            let line = self.lines[..self.lines.partition_point(|line| line.start <= at.start)].last()?;
            let moved = |offset: usize| (line.in_file.start + (offset - line.start) as u32).min(line.in_file.end);
            Some((line.file, Span { start: moved(at.start), end: moved(at.end.max(at.start)) }))
        });
        let (file, span) = placed.unwrap_or_default();
        ShaderError { file: self.files[file].clone(), span, message }
    }
}

fn included_path(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim();
    match rest.strip_prefix(['"', '<']) {
        Some(quoted) => quoted.split(['"', '>']).next(),
        None => rest.split("//").next().map(str::trim_end),
    }
}

//! Editing a TextInput's line. The caret moves by graphemes, so that a letter and its accents stay together.

use std::ops::Range;

use lindwurm_base::native;
use lindwurm_vm::{Cell, ObjectId};
use unicode_segmentation::UnicodeSegmentation;

use super::ViewTree;
use crate::MenuKey;
use crate::run::Run;

/// What a gamepad's bumpers turn a letter through.
const WHEEL: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ abcdefghijklmnopqrstuvwxyz0123456789-_.";

/// A text with its selection, in bytes.
#[derive(Default)]
pub struct Line {
    pub text: String,
    pub caret: usize,
    pub other_end: usize,
    /// It may have line breaks.
    pub has_lines: bool,
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self { caret: text.len(), other_end: text.len(), text, has_lines: false }
    }
}

impl Line {
    fn selection(&self) -> Range<usize> {
        self.caret.min(self.other_end)..self.caret.max(self.other_end)
    }

    fn before(&self) -> usize {
        self.caret - self.text[..self.caret].graphemes(true).next_back().map_or(0, str::len)
    }

    fn after(&self) -> usize {
        self.caret + self.text[self.caret..].graphemes(true).next().map_or(0, str::len)
    }

    fn go_to(&mut self, byte: usize) {
        self.caret = byte;
        self.other_end = byte;
    }

    /// The bytes between the line breaks around one.
    fn line_around(&self, byte: usize) -> Range<usize> {
        let start = self.text[..byte].rfind('\n').map_or(0, |at| at + 1);
        start..self.text[byte..].find('\n').map_or(self.text.len(), |length| byte + length)
    }

    /// Goes to the line that has a byte, as far along it as the caret is along its own.
    fn go_to_line(&mut self, byte: usize) {
        let along = self.text[self.line_around(self.caret).start..self.caret].graphemes(true).count();
        let line = self.line_around(byte);
        self.go_to(line.start + self.text[line].graphemes(true).take(along).map(str::len).sum::<usize>());
    }

    /// Puts as much of `new` in place of the selection as there is room for.
    pub fn replace(&mut self, new: &str, most: usize) {
        let old = self.selection();
        let room = most.saturating_sub(self.text.chars().count() - self.text[old.clone()].chars().count());
        let new: String = new.chars().filter(|&c| !c.is_control() || c == '\n' && self.has_lines).take(room).collect();
        self.text.replace_range(old.clone(), &new);
        self.go_to(old.start + new.len());
    }

    /// Turns the letter after the caret to its neighbour, or begins one at the end.
    fn turn_letter(&mut self, onward: bool, most: usize) {
        let (start, end) = (self.caret, self.after());
        let at = WHEEL.find(&self.text[start..end]).filter(|_| start < end);
        let next = at.map_or(0, |at| (at + if onward { 1 } else { WHEEL.len() - 1 }) % WHEEL.len());
        self.other_end = end;
        self.replace(&WHEEL[next..=next], most);
        self.go_to(start);
    }

    /// Says whether the key is one that edits.
    pub fn take(&mut self, key: MenuKey, most: usize) -> bool {
        let (selection, end) = (self.selection(), self.text.len());
        let line = self.line_around(self.caret);
        match key {
            MenuKey::Left => self.go_to(if selection.is_empty() { self.before() } else { selection.start }),
            MenuKey::Right => self.go_to(if selection.is_empty() { self.after() } else { selection.end }),
            MenuKey::Home => self.go_to(line.start),
            MenuKey::End => self.go_to(line.end),
            MenuKey::Up if self.has_lines && line.start > 0 => self.go_to_line(line.start - 1),
            MenuKey::Down if self.has_lines && line.end < end => self.go_to_line(line.end + 1),
            MenuKey::Up if self.has_lines && self.caret > 0 => self.go_to(0),
            MenuKey::Down if self.has_lines && self.caret < end => self.go_to(end),
            MenuKey::Accept if self.has_lines => self.replace("\n", most),
            MenuKey::SelectLeft => self.caret = self.before(),
            MenuKey::SelectRight => self.caret = self.after(),
            MenuKey::SelectAll => (self.other_end, self.caret) = (0, end),
            MenuKey::Backspace | MenuKey::Delete => {
                if selection.is_empty() {
                    self.other_end = if key == MenuKey::Delete { self.after() } else { self.before() };
                }
                self.replace("", most);
            }
            MenuKey::NextPage | MenuKey::PreviousPage => self.turn_letter(key == MenuKey::NextPage, most),
            MenuKey::Up | MenuKey::Down | MenuKey::Accept | MenuKey::Back | MenuKey::Next | MenuKey::Previous => {
                return false;
            }
        }
        true
    }
}

impl ViewTree<'_> {
    fn line_of(&self, id: ObjectId) -> Line {
        let (columns, text) = (self.columns.input, self.store.get(id, self.columns.view.text));
        let byte = |column| {
            let last = text.char_indices().rev().take(self.store.get::<i64>(id, column).max(0) as usize).last();
            last.map_or(text.len(), |(byte, _)| byte)
        };
        Line { caret: byte(columns.caret), other_end: byte(columns.selection_end), text, has_lines: self.has_lines(id) }
    }

    /// Whether a TextInput shows several lines.
    pub fn has_lines(&self, id: ObjectId) -> bool {
        self.store.get(id, self.columns.input.lines) > 1
    }

    /// The bytes of a TextInput's text at which the caret and the selection's other end stand.
    pub fn selection_of(&self, id: ObjectId) -> (usize, usize) {
        let line = self.line_of(id);
        (line.caret, line.other_end)
    }
}

fn change_line<T>(run: &mut Run, id: ObjectId, change: impl FnOnce(&mut Line, usize) -> T) -> T {
    let (columns, text) = (run.world.features.views.input, run.world.features.views.view.text);
    let mut line = run.world.views().line_of(id);
    let outcome = change(&mut line, run.world.store.get(id, columns.max_length).max(0) as usize);
    for (column, byte) in [(columns.caret, line.caret), (columns.selection_end, line.other_end)] {
        run.world.store.set(id, column, line.text[byte..].chars().count() as i64);
    }
    if line.text != run.world.store.get(id, text) {
        run.world.store.set(id, text, line.text);
        run.send(id, native!("change"), Cell::default());
    }
    outcome
}

/// Says whether it took the key.
pub(super) fn take_key(run: &mut Run, id: ObjectId, key: MenuKey) -> bool {
    if key == MenuKey::Accept && !run.world.views().has_lines(id) {
        run.send(id, native!("submit"), Cell::default());
        return true;
    }
    // At the text's ends, left and right go on to the views beside it.
    change_line(run, id, |line, most| {
        let before = (line.caret, line.other_end);
        line.take(key, most) && !(key.moves() && before == (line.caret, line.other_end))
    })
}

pub(super) fn type_in(run: &mut Run, id: ObjectId, text: &str) {
    change_line(run, id, |line, most| line.replace(text, most));
}

pub(super) fn place_caret(run: &mut Run, id: ObjectId, characters: usize, selects: bool) {
    change_line(run, id, |line, _| {
        line.caret = line.text.char_indices().nth(characters).map_or(line.text.len(), |(byte, _)| byte);
        line.other_end = if selects { line.other_end } else { line.caret };
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backspace_takes_a_letter_with_its_accent() {
        let mut line = Line::from("ae\u{301}".to_owned());
        assert!(line.take(MenuKey::Backspace, 10));
        assert_eq!((line.text.as_str(), line.caret), ("a", 1));
    }
}

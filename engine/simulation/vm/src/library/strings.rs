//! Positions in strings count characters, not bytes.

use lindwurm_base::rich;
use lindwurm_program::{Size, Value};

use super::Table;
use super::collections::clamped;
use crate::arguments::Work;
use crate::heap::check_length;
use crate::{Arguments, Fault, Flat, Outcome, Ref};

pub(super) const ALL: Table = &[
    ("string(T)", |a, objects| a.give_text(a.shown(0, objects)?)),
    ("len(string)", |a, _| a.give(length(a) as i64)),
    ("is_empty(string)", |a, _| a.give(a.text(0).is_empty())),
    ("contains(string,string)", |a, _| a.give(a.whole_text(0, Work::Copied).contains(a.text(1)))),
    ("starts_with(string,string)", |a, _| a.give(a.text(0).starts_with(a.whole_text(1, Work::Copied)))),
    ("ends_with(string,string)", |a, _| a.give(a.text(0).ends_with(a.whole_text(1, Work::Copied)))),
    ("index_of(string,string)", |a, _| {
        let found = a.whole_text(0, Work::Copied).find(a.text(1)).map(|at| a.text(0)[..at].chars().count());
        a.give_value(&found.map_or(Value::None, |at| Value::Int(at as i64)))
    }),
    ("count(string,string)", |a, _| a.give(a.whole_text(0, Work::Read).matches(a.text(1)).count() as i64)),
    ("upper(string)", |a, _| a.give(a.whole_text(0, Work::Read).to_uppercase())),
    ("rich(string)", |a, _| a.give(rich::marked(a.whole_text(0, Work::Read)))),
    ("plain_text(string)", |a, _| a.give(rich::plain(a.whole_text(0, Work::Read)))),
    ("escape_tags(string)", |a, _| a.give(rich::escaped(a.whole_text(0, Work::Read)))),
    ("lower(string)", |a, _| a.give(a.whole_text(0, Work::Read).to_lowercase())),
    ("trim(string)", |a, _| a.give_text(a.whole_text(0, Work::Copied).trim().to_owned())),
    ("reversed(string)", |a, _| a.give(a.whole_text(0, Work::Read).chars().rev().collect::<String>())),
    ("replace(string,string,string)", |a, _| {
        let growth = a.text(0).matches(a.text(1)).count().saturating_mul(a.text(2).len());
        check_length(a.text(0).len().saturating_add(growth), Size::WORD)?;
        a.give_text(a.whole_text(0, Work::Read).replace(a.text(1), a.text(2)))
    }),
    ("repeat_text(string,int)", |a, _| {
        let times = a.get::<i64>(1).max(0) as usize;
        check_length(a.text(0).len().saturating_mul(times), Size::WORD)?;
        a.give_text(a.text(0).repeat(times))
    }),
    ("slice(string,int,int)", |a, _| {
        let range = clamped(a.get(1), a.get(2), length(a));
        a.give_text(a.text(0)[offset(a, range.start)..offset(a, range.end)].to_owned())
    }),
    ("split(string)", |a, _| pieces(a, |text| text.split_whitespace().collect())),
    ("split(string,string)", |a, _| match a.get::<Ref>(1).text() {
        "" => Err(Fault::new("the separator is empty; `.chars()` gives the characters")),
        // Looking for one character is several times as quick.
        separator if let Ok(letter) = separator.parse::<char>() => pieces(a, |text| text.split([letter]).collect()),
        separator => pieces(a, |text| text.split(separator).collect()),
    }),
    ("lines(string)", |a, _| pieces(a, |text| text.lines().collect())),
    ("chars(string)", |a, _| pieces(a, |text| text.matches(|_| true).collect())),
    ("char_code(string)", |a, _| a.give(a.text(0).chars().next().map_or(0, |letter| letter as i64))),
    ("char(int)", |a, _| {
        let letter = u32::try_from(a.get::<i64>(0)).ok().and_then(char::from_u32);
        a.give(letter.ok_or_else(|| Fault::new("no character has this code"))?.to_string())
    }),
    ("is_digit(string)", |a, _| every(a, |letter| letter.is_ascii_digit())),
    ("is_letter(string)", |a, _| every(a, char::is_alphabetic)),
    ("to_int(string)", |a, _| {
        a.give_value(&a.whole_text(0, Work::Read).trim().parse().map_or(Value::None, Value::Int))
    }),
    ("to_float(string)", |a, _| {
        let parsed = a.whole_text(0, Work::Read).trim().parse().ok().filter(|value: &f64| value.is_finite());
        a.give_value(&parsed.map_or(Value::None, Value::Float))
    }),
    ("operator_add(string,string)", |a, _| {
        check_length(a.text(0).len() + a.text(1).len(), Size::WORD)?;
        a.give_text([a.text(0), a.text(1)].concat())
    }),
    ("push(string,string)", |a, _| {
        check_length(a.text(0).len() + a.text(1).len(), Size::WORD)?;
        let mut text = a.take_receiver();
        text.text_mut().push_str(a.text(1));
        a.put_back(text);
        Ok(())
    }),
    ("#character", |a, _| {
        let index: i64 = a.get(1);
        let found = usize::try_from(index).ok().and_then(|index| a.text(0)[offset(a, index)..].chars().next());
        let outside = || Fault::new(format!("index {index} is outside this string, whose length is {}", length(a)));
        a.give(found.ok_or_else(outside)?.to_string())
    }),
];

fn length(arguments: &Arguments) -> usize {
    if arguments.cell(0).refs[0].is_ascii() {
        arguments.text(0).len()
    } else {
        arguments.whole_text(0, Work::Copied).chars().count()
    }
}

/// The byte at which a character starts, or the end.
fn offset(arguments: &Arguments, index: usize) -> usize {
    let text = arguments.text(0);
    if arguments.cell(0).refs[0].is_ascii() {
        return index.min(text.len());
    }
    arguments.spend(Work::Copied(index.min(text.len())));
    let mut rest = text.chars();
    if index > 0 {
        rest.nth(index - 1);
    }
    text.len() - rest.as_str().len()
}

fn pieces(arguments: &mut Arguments, cut: impl Fn(&str) -> smallvec::SmallVec<[&str; 16]>) -> Outcome {
    // Each piece takes about a dozen words on the heap.
    let pieces = cut(arguments.whole_text(0, Work::Read));
    check_length(pieces.len(), Size { words: 12, refs: 1 })?;
    let refs: Vec<Ref> = pieces.into_iter().map(Ref::from_text).collect();
    arguments.give_list(Flat { len: refs.len(), words: Vec::new(), refs })
}

fn every(arguments: &mut Arguments, test: fn(char) -> bool) -> Outcome {
    let text = arguments.whole_text(0, Work::Read);
    arguments.give(!text.is_empty() && text.chars().all(test))
}

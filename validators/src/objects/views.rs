//! Views against the game's fonts and translations.

mod gather;
mod glyphs;
mod translations;

use std::collections::{BTreeMap, BTreeSet};

use lindwurm_base::words::{all_of, shortened};
use lindwurm_base::{Code, Diagnostic, Name, Place, native};
use lindwurm_program::{Blueprint, Value};

use super::Site;
use crate::Content;
use gather::{Gathered, Meaning, Written};
use glyphs::Glyphs;

pub(super) const ALL: &[super::Check] = &[
    ("View", coords),
    ("LegacyConsole", console),
    ("Repeater", pattern),
    ("RepeaterItem", stray),
    ("Dialog", closable),
];

fn coords(site: &mut Site) {
    const WORDS: [&str; 4] = ["GUI_CENTERED", "GUI_CENTERED", "GUI_TITLE_WIDTH", "GUI_TITLE_HEIGHT"];
    let Some(given) = site.object.own_settings().find(|setting| setting.field == native!("coords")) else { return };
    let coords = given.value.items();
    if coords.len() != WORDS.len() {
        site.report(Code::BadValue, &["coords"], "`coords` takes four values: x, y, width and height");
        return;
    }
    for (at, (value, word)) in coords.iter().filter_map(Value::as_str).zip(WORDS).enumerate() {
        if value != word && !value.parse().is_ok_and(f32::is_finite) {
            let message = format!("expected a number or `{word}`, not `{}`", shortened(value));
            site.report(Code::BadValue, &["coords", &at.to_string()], message);
        }
    }
}

fn console(site: &mut Site) {
    site.report(Code::NoEffect, &[], "Linderdaum's console shows nothing here")
        .help("remove it; the engine's own console opens with F1");
}

fn closable(site: &mut Site) {
    let mut bindings = site.program.ancestry(site.object.class.key).flat_map(|class| &class.behaviour.bindings);
    let visible = bindings.find(|binding| binding.parts.is_empty() && binding.field == native!("visible"));
    if visible.is_some_and(|binding| !binding.two_way) {
        site.report(Code::NotAssignable, &["bind"], "a Dialog closes itself, so its `visible` cannot be bound")
            .help("write `link visible`, or use a Panel with `modal #true`, which stays until the game hides it");
    }
}

fn stray(site: &mut Site) {
    if site.holders.last().is_some_and(|holder| !site.program.is_a(holder.class.key, native!("Repeater"))) {
        site.report(Code::Misplaced, &[], "nothing repeats this view").help("put it directly in a Repeater or a List");
    }
}

fn pattern(site: &mut Site) {
    let is_pattern = |part: &Blueprint| site.program.is_a(part.class.key, native!("RepeaterItem"));
    let patterns = site.object.parts().into_iter().filter_map(|slot| slot.blueprint).filter(is_pattern).count();
    // A List's own pattern gives way to another.
    let most = 1 + usize::from(site.program.is_a(site.object.class.key, native!("List")));
    if patterns == 0 {
        site.report(Code::MissingValue, &[], "this Repeater has nothing to repeat")
            .help("put a `RepeaterItem { … }` in it");
    } else if patterns > most {
        site.report(Code::Misplaced, &[], "a Repeater repeats one view, and this has several")
            .help("put them all in one");
    }
}

/// Texts depend on every Language and Font, though they name none, so they are checked apart from single objects.
#[derive(Default)]
pub(super) struct Texts {
    /// Of each item that has any.
    gathered: BTreeMap<Name, Gathered>,
    glyphs: Glyphs,
    diagnostics: Vec<Diagnostic>,
}

/// A Language's name and place, and its texts by key.
type Language = (Name, Place, BTreeMap<String, String>);

/// Of a text with plural forms, the first.
fn texts_of(program: &lindwurm_program::Program, language: Name) -> BTreeMap<String, String> {
    let entry = |(key, text): &(Value, Value)| {
        Some((key.as_str()?.to_owned(), text.items().first().unwrap_or(text).as_str()?.to_owned()))
    };
    let entries = |field| match program.object(language).map(|object| object.value(field)) {
        Some(Value::Map(entries)) => entries.iter().filter_map(entry).collect(),
        _ => Vec::new(),
    };
    [native!("plurals"), native!("texts")].into_iter().flat_map(entries).collect()
}

fn original_language(program: &lindwurm_program::Program) -> Option<Name> {
    program.object(program.game?)?.value(native!("language")).as_global()
}

/// A text that translators are to translate.
#[derive(Default)]
pub struct Wanted {
    pub is_plural: bool,
    /// In the Game's language, or else in the first that has it.
    pub text: String,
}

/// By key, all that a Language has a text for, or that a view or code asks for.
pub fn texts_to_translate(program: &lindwurm_program::Program) -> BTreeMap<String, Wanted> {
    let (mut wanted, mut languages) = (BTreeMap::<String, Wanted>::new(), Vec::new());
    for item in program.unordered_items().filter(|item| !item.name.is_native()) {
        let found = Gathered::of(program, item);
        languages.extend(found.language.map(|_| item.name));
        for (key, text, _) in
            found.lines.iter().filter(|(key, text, _)| key != text || text.contains(char::is_alphabetic))
        {
            wanted.entry(key.to_string()).or_default().text =
                if key == text { String::new() } else { text.to_string() };
        }
        for written in found.texts.iter().filter(|written| !matches!(written.meaning, Meaning::Shown | Meaning::Tagged))
        {
            wanted.entry(written.text.to_string()).or_default().is_plural |= written.meaning == Meaning::Plural;
        }
    }
    let own = original_language(program);
    languages.sort_by_key(|&language| (Some(language) != own, language.as_str()));
    for &language in languages.iter().rev() {
        for (key, text) in texts_of(program, language) {
            wanted.entry(key).or_default().text = text;
        }
        if let Some(Value::Map(plurals)) = program.object(language).map(|object| object.value(native!("plurals"))) {
            for key in plurals.iter().filter_map(|(key, _)| key.as_str()) {
                wanted.entry(key.to_owned()).or_default().is_plural = true;
            }
        }
    }
    wanted
}

impl Texts {
    pub fn update(&mut self, content: Content, changed: &[Name]) {
        let (program, mut differs) = (content.program, false);
        for &name in changed.iter().filter(|name| !name.is_native()) {
            let new = program.item(name).map(|item| Gathered::of(program, item)).filter(|found| !found.is_empty());
            differs |= new.is_some() | self.gathered.remove(&name).is_some();
            differs |= program.game == Some(name);
            self.gathered.extend(new.map(|new| (name, new)));
        }
        let fonts = self.gathered.values().flat_map(|found| &found.fonts).filter_map(|&path| content.assets.font(path));
        if self.glyphs.renew(fonts.collect()) || differs {
            self.diagnostics.clear();
            self.judge(content);
        }
    }

    pub fn diagnostics(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.diagnostics.iter()
    }

    fn languages(&self, content: Content) -> Vec<Language> {
        let language = |(&name, found): (&Name, &Gathered)| {
            let place = found.language?;
            Some((name, place, texts_of(content.program, name)))
        };
        self.gathered.iter().filter_map(language).collect()
    }

    fn judge(&mut self, content: Content) {
        let languages = self.languages(content);
        let keys: BTreeSet<&str> = languages.iter().flat_map(|(.., texts)| texts.keys()).map(String::as_str).collect();
        let original = original_language(content.program);
        let lines: Vec<_> = self.gathered.values().flat_map(|found| &found.lines).collect();
        let reference = languages.iter().find(|(name, ..)| Some(*name) == original).or(languages.first());
        // With no texts of its own, the Game's language is what the keys are written in.
        let shows_keys = reference.is_some_and(|(name, _, texts)| Some(*name) == original && texts.is_empty());
        let line_texts: BTreeMap<&str, &str> = lines.iter().map(|(key, text, _)| (&**key, &**text)).collect();
        let written = || self.gathered.values().flat_map(|found| &found.texts);
        let keys_with =
            |meaning| written().filter(move |it| it.meaning == meaning).map(|it| &*it.text).collect::<BTreeSet<_>>();
        let (tagged, counted) = (keys_with(Meaning::TaggedKey), keys_with(Meaning::Plural));
        for (_, text, place) in &lines {
            self.diagnostics.extend(self.glyphs.check(text, || *place));
            self.diagnostics.extend(translations::unknown_icon(content.program, text, || *place));
        }
        for (name, place, texts) in &languages {
            let is_reference = reference.is_some_and(|(own, ..)| own == name);
            let of_lines = line_texts
                .iter()
                .filter(|(_, text)| !is_reference && text.contains(char::is_alphabetic))
                .map(|(key, _)| key);
            let of_others = keys.iter().filter(|&key| !(line_texts.contains_key(key) || is_reference && shows_keys));
            let lacking: Vec<_> =
                of_others.chain(of_lines).filter(|&&key| !texts.contains_key(key)).map(|key| shortened(key)).collect();
            if !lacking.is_empty() {
                let message = format!("`{name}` has no text for {}", all_of(lacking));
                self.diagnostics
                    .push_mut(Diagnostic::new(
                        Code::MissingTranslation,
                        (content.place_within)(*place, &["texts"]),
                        message,
                    ))
                    .help("add it; until then another language's text is shown");
            }
            for (key, text) in texts {
                let place = || (content.place_within)(*place, &["texts", key, "0"]);
                let of_reference = reference.and_then(|(.., texts)| texts.get(key)).map(String::as_str);
                let source = line_texts.get(&**key).copied().or(of_reference).or(shows_keys.then_some(key));
                let wrong = source
                    .and_then(|source| translations::wrong_placeholder(key, source, text, counted.contains(&**key)));
                self.diagnostics.extend(
                    wrong.map(|why| Diagnostic::new(Code::WrongPlaceholder, place(), format!("in `{name}`, {why}"))),
                );
                if let Some(source) = line_texts.get(&**key) {
                    self.diagnostics.extend(translations::foreign_tag(source, text, place));
                } else if tagged.contains(&**key) || source.is_some_and(translations::has_tags) {
                    self.diagnostics.extend(translations::bad_tag(content.program, text, place));
                }
            }
            for (key, text) in texts {
                self.diagnostics
                    .extend(self.glyphs.check(text, || (content.place_within)(*place, &["texts", key, "0"])));
            }
        }
        for Written { text, meaning, place, path } in self.gathered.values().flat_map(|found| &found.texts) {
            let place = || match path {
                Some((field, index)) => (content.place_within)(*place, &[field.bare(), &index.to_string()]),
                None => *place,
            };
            if *meaning == Meaning::Tagged {
                self.diagnostics.extend(translations::bad_tag(content.program, text, place));
            }
            if matches!(meaning, Meaning::Shown | Meaning::Tagged) {
                self.diagnostics.extend(self.glyphs.check(text, place));
            } else if !(keys.contains(&**text) || shows_keys && languages.len() == 1) {
                let message = format!("no Language has a text for `{}`", shortened(text));
                let warning = self.diagnostics.push_mut(Diagnostic::new(Code::MissingTranslation, place(), message));
                match lindwurm_base::words::nearest(text, keys.iter().copied()) {
                    Some(guess) => warning.help(format!("did you mean `{}`?", guess.word)),
                    None => warning.help("add it to the `texts` of each Language; a view's text that is to begin with `@` is written `@@`"),
                };
            }
        }
    }
}

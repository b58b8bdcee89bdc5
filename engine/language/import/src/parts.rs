//! The layers and objects of a 2D level, which are named once all of them are known.

use glam::Vec2;
use lindwurm_base::Span;
use lindwurm_base::words::{plain_name, same_word};
use lindwurm_syntax::{Sketch, Word};
use rustc_hash::FxHashMap;

use crate::names::PartNames;

/// A value that starts with this is a part's id, and is replaced by its name.
const REFERENCE: char = '\0';
/// Layers lie so many metres apart, at least.
pub(crate) const LAYER_GAP: f32 = 0.01;
pub(crate) const MOST_CELLS: usize = 1 << 24;

pub(crate) fn component(class: &str, span: Span) -> Sketch {
    Sketch::object(Word::made(format!("builtin.{class}"), span), None)
}

/// Sets one of the engine's fields.
pub(crate) fn set(field: &str, values: impl IntoIterator<Item = impl ToString>, span: Span) -> Sketch {
    Sketch::made(&format!("builtin.{field}"), values, span)
}

/// A list of lists or of vectors.
pub(crate) fn listed<T: ToString>(
    items: impl IntoIterator<Item = impl IntoIterator<Item = T>>,
    span: Span,
) -> Vec<Sketch> {
    items.into_iter().map(|item| Sketch::made("-", item, span)).collect()
}

pub(crate) fn reference(id: &str, span: Span) -> Word {
    Word::made(format!("{REFERENCE}{id}"), span)
}

/// `factor` is how much of the camera's movement it shows; `origin` is where the camera is when it is in its place.
pub(crate) fn parallax(factor: Vec2, origin: Vec2, span: Span) -> Option<Sketch> {
    let settings = [set("factor", factor.to_array(), span), set("origin", origin.to_array(), span)];
    (factor != Vec2::ONE).then(|| component("Parallax", span).with(settings))
}

pub(crate) struct Part {
    pub class: Word,
    pub name: String,
    /// What its file knows it by, whatever it is called.
    pub id: String,
    /// What tells it from others of its name.
    pub suffix: String,
    /// What its reader has worked out.
    pub made: Vec<Sketch>,
    /// What its author has typed, which wins.
    pub properties: Vec<Sketch>,
    pub parts: Vec<Part>,
}

impl Part {
    pub fn new(class: &str, name: &str, (id, suffix): (String, String), span: Span) -> Self {
        let class = Word::made(format!("builtin.{class}"), span);
        Self { class, name: name.to_owned(), id, suffix, made: Vec::new(), properties: Vec::new(), parts: Vec::new() }
    }

    fn each<'p>(&'p self, all: &mut Vec<&'p Self>) {
        all.push(self);
        for part in &self.parts {
            part.each(all);
        }
    }
}

/// Where several have one name, all get their suffix, so that none takes another's name when that one is deleted. `was`
/// lets a save follow a part that gets or loses its suffix.
pub(crate) fn finish(parts: Vec<Part>, class: &mut Sketch, keywords: &[&str]) {
    let mut all = Vec::new();
    for part in &parts {
        part.each(&mut all);
    }
    let mut namesakes = FxHashMap::<String, Vec<&str>>::default();
    for part in &all {
        namesakes.entry(plain_name(&part.name)).or_default().push(&part.suffix);
    }
    let oldest: FxHashMap<_, _> =
        namesakes.iter().map(|(name, all)| (name, (all.len(), all.iter().min_by_key(|it| (it.len(), **it))))).collect();
    let spellings = all.iter().map(|part| {
        let plain = plain_name(&part.name);
        let (suffixed, (count, oldest)) = (plain_name(&format!("{plain} {}", part.suffix)), oldest[&plain]);
        if count == 1 { (plain, Some(suffixed)) } else { (suffixed, (oldest == Some(&&*part.suffix)).then_some(plain)) }
    });
    let (wanted, formers): (Vec<_>, Vec<_>) = spellings.unzip();
    let names = PartNames::new(keywords).of(wanted.iter().map(String::as_str));
    let by_id: FxHashMap<_, _> = all.iter().map(|part| part.id.clone()).zip(names.iter().cloned()).collect();
    let mut names = names.into_iter().zip(formers);
    class.children.extend(parts.into_iter().map(|part| sketch(part, &mut names)));
    resolve(class, &by_id);
}

fn sketch(part: Part, names: &mut impl Iterator<Item = (String, Option<String>)>) -> Sketch {
    let Part { class, id, mut made, properties, parts, .. } = part;
    let ((name, former), span) = (names.next().unwrap_or_default(), class.span);
    made.retain(|own| {
        own.name
            .text
            .strip_prefix("builtin.")
            .is_none_or(|field| properties.iter().all(|it| !same_word(&it.name.text, field)))
    });
    let was = Sketch::made("was", (!id.is_empty()).then(|| format!("#{id}")).into_iter().chain(former), span);
    let parts: Vec<_> = parts.into_iter().map(|part| sketch(part, names)).collect();
    Sketch::object(class, Some(Word::made(name, span))).with([was]).with(made).with(properties).with(parts)
}

fn resolve(node: &mut Sketch, names: &FxHashMap<String, String>) {
    for word in &mut node.arguments {
        if let Some(id) = word.text.strip_prefix(REFERENCE) {
            word.text = names.get(id).cloned().unwrap_or_else(|| format!("deleted_{id}"));
        }
    }
    for child in &mut node.children {
        resolve(child, names);
    }
}

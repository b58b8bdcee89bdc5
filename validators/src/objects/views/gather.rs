//! Finds the texts that an item gives to views and signs, and the keys that its code translates.

use std::sync::Arc;

use lindwurm_base::{Name, Place, Span, native};
use lindwurm_program::code::{Function, Op, Symbol};
use lindwurm_program::{Item, ItemKind, Part, Program, Template, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Shown,
    Key,
    /// The key of a text that depends on a count.
    Plural,
    /// A text with tags.
    Tagged,
    /// The key of one.
    TaggedKey,
}

pub(super) struct Written {
    pub text: Arc<str>,
    pub meaning: Meaning,
    /// Of the object that has it, or in code of the text itself.
    pub place: Place,
    /// The field, and which of its values.
    pub path: Option<(Name, usize)>,
}

#[derive(Default)]
pub(super) struct Gathered {
    pub texts: Vec<Written>,
    /// The keys and the texts of lines of dialogue.
    pub lines: Vec<(Arc<str>, Arc<str>, Place)>,
    pub fonts: Vec<Name>,
    /// Where the item stands, if it is a Language.
    pub language: Option<Place>,
}

impl Gathered {
    pub fn of(program: &Program, item: &Item) -> Self {
        let fonts = item.files.iter().filter(|used| used.reader == native!("Font")).map(|used| used.path);
        let mut found = Self { fonts: fonts.collect(), ..Self::default() };
        match (&item.kind, program.class(item.name)) {
            (ItemKind::Object(part), _) => {
                found.language = program.is_a(part.class, native!("Language")).then(|| item.anchor.at(part.span));
                found.part(program, item, part);
            }
            (ItemKind::Class, Some(class)) => found.template(program, item, (class.key, class.span), &class.template),
            _ => {}
        }
        for function in item.functions() {
            found.code(function);
        }
        found
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.lines.is_empty() && self.fonts.is_empty() && self.language.is_none()
    }

    fn part(&mut self, program: &Program, item: &Item, part: &Part) {
        self.template(program, item, (part.class, part.span), &part.template);
    }

    fn template(&mut self, program: &Program, item: &Item, (class, span): (Name, Span), template: &Template) {
        let fields = [
            native!("text"),
            native!("rich_text"),
            native!("tooltip"),
            native!("placeholder"),
            native!("options"),
            native!("items"),
        ];
        let settings = template.settings.iter().filter(|setting| fields.contains(&setting.field));
        let is_sign = program.is_a(class, native!("Text"));
        for setting in settings.filter(|_| is_sign || program.is_a(class, native!("View"))) {
            let is_typed = is_sign || setting.field == native!("text") && program.is_a(class, native!("TextInput"));
            for (index, value) in setting.value.items().iter().chain([&setting.value]).enumerate() {
                let Value::String(text) = value else { continue };
                let (text, meaning) =
                    match text.strip_prefix('@').filter(|key| !is_typed && !key.is_empty() && !key.starts_with('@')) {
                        Some(key) if setting.field == native!("rich_text") => (key.into(), Meaning::TaggedKey),
                        Some(key) => (key.into(), Meaning::Key),
                        None if setting.field == native!("rich_text") => (text.clone(), Meaning::Tagged),
                        None if text.is_ascii() => continue,
                        None => (text.clone(), Meaning::Shown),
                    };
                self.texts.push(Written {
                    text,
                    meaning,
                    place: item.anchor.at(span),
                    path: Some((setting.field, index)),
                });
            }
        }
        for part in &template.parts {
            self.part(program, item, part);
        }
    }

    /// The texts that are written out as arguments of `tr` and its kin.
    fn code(&mut self, function: &Function) {
        let mut literals = rustc_hash::FxHashMap::<_, (Arc<str>, Span)>::default();
        for (op, span) in function.ops.iter().zip(&function.spans) {
            let (symbol, frame) = match *op {
                Op::Literal { to, symbol }
                    if let Symbol::Literal(Value::String(text), _) = &function.symbols[symbol.index()] =>
                {
                    literals.insert(to.refs, (text.clone(), *span));
                    continue;
                }
                Op::Call { symbol, frame } => (symbol, frame),
                _ => continue,
            };
            let argument = |number| {
                let (text, own) = literals
                    .get(&(frame.refs + number))
                    .filter(|(_, own)| span.range().contains(&own.range().start))?;
                Some((text.clone(), function.anchor.at(*own)))
            };
            let meaning = match function.symbols[symbol.index()] {
                Symbol::Function(name) if name == native!("dialogue_line") => {
                    self.lines.extend(argument(0).zip(argument(1)).map(|((key, _), (text, place))| (key, text, place)));
                    continue;
                }
                Symbol::Function(name) if name == native!("tr") => Meaning::Key,
                Symbol::Function(name) if name == native!("tr_count") => Meaning::Plural,
                _ => continue,
            };
            self.texts.extend(argument(0).map(|(text, place)| Written { text, meaning, place, path: None }));
        }
    }
}

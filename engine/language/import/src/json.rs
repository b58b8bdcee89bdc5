//! JSON whose values know their places.

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use lindwurm_base::{Code, MAX_NESTING, Span};
use lindwurm_syntax::{Notation, Sketch, Word};

use crate::Reader;

/// A value, or the lack of one, so that a path can be followed without a check at each step.
#[derive(Clone, Copy)]
pub(crate) struct Json<'j>(Option<&'j Value<'j>>, u32);

/// A parsed file, and where its text begins.
pub(crate) struct JsonFile<'t>(Value<'t>, u32);

impl JsonFile<'_> {
    pub fn root(&self) -> Json<'_> {
        Json(Some(&self.0), self.1)
    }
}

fn span_of(value: &impl Ranged) -> Span {
    Span::new(value.start(), value.end())
}

impl<'j> Json<'j> {
    pub const NONE: Self = Self(None, 0);

    pub fn exists(self) -> bool {
        !matches!(self.0, None | Some(Value::NullKeyword(_)))
    }

    pub fn span(self) -> Span {
        self.0.map(span_of).unwrap_or_default().moved(self.1)
    }

    pub fn is_object(self) -> bool {
        matches!(self.0, Some(Value::Object(_)))
    }

    pub fn is_array(self) -> bool {
        matches!(self.0, Some(Value::Array(_)))
    }

    /// Each name with its span, and its value.
    pub fn members(self) -> impl Iterator<Item = (&'j str, Span, Self)> {
        let all: &[ObjectProp] = if let Some(Value::Object(object)) = self.0 { &object.properties } else { &[] };
        all.iter().map(move |member| {
            (member.name.as_str(), span_of(&member.name).moved(self.1), Self(Some(&member.value), self.1))
        })
    }

    pub fn get(self, name: &str) -> Self {
        self.members().find(|(own, ..)| *own == name).map_or(Self::NONE, |(.., value)| value)
    }

    fn elements(self) -> &'j [Value<'j>] {
        if let Some(Value::Array(array)) = self.0 { &array.elements } else { &[] }
    }

    pub fn items(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        self.elements().iter().map(move |item| Self(Some(item), self.1))
    }

    /// The item whose number `index` is.
    pub fn at(self, index: Self) -> Self {
        Self(index.index().and_then(|index| self.elements().get(index)), self.1)
    }

    pub fn text(self) -> Option<&'j str> {
        if let Some(Value::StringLit(string)) = self.0 { Some(&string.value) } else { None }
    }

    pub fn flag(self) -> Option<bool> {
        if let Some(Value::BooleanLit(flag)) = self.0 { Some(flag.value) } else { None }
    }

    fn parsed<T: std::str::FromStr>(self) -> Option<T> {
        if let Some(Value::NumberLit(number)) = self.0 { number.value.parse().ok() } else { None }
    }

    pub fn number(self) -> Option<f32> {
        self.parsed()
    }

    pub fn index(self) -> Option<usize> {
        self.parsed()
    }

    pub fn numbers<const N: usize>(self) -> Option<[f32; N]> {
        self.items().map(Self::number).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// A string, a number or a truth value.
    pub fn word(self) -> Option<Word> {
        let text = match self.0? {
            Value::StringLit(string) => &*string.value,
            Value::NumberLit(number) => number.value,
            Value::BooleanLit(flag) => ["false", "true"][usize::from(flag.value)],
            _ => return None,
        };
        Some(Word::typed(text, self.span(), Notation::Exact))
    }

    /// The node that gives this value to something. There is none for `null`.
    pub fn setting(self, name: Word) -> Option<Sketch> {
        self.exists().then(|| self.node(name, 0))
    }

    fn node(self, name: Word, depth: usize) -> Sketch {
        if depth > MAX_NESTING {
            return Sketch::new(name, []);
        } else if !self.exists() {
            return Sketch::new(name, [Word { form: lindwurm_syntax::Form::Bare, ..Word::made("null", self.span()) }]);
        } else if let Some(words) =
            self.items().map(Self::word).collect::<Option<Vec<_>>>().filter(|_| !self.is_object())
        {
            return Sketch::new(name, words.into_iter().chain(self.word()));
        }
        let items = self.items().map(|item| item.node(Word::made("-", item.span()), depth + 1));
        let members =
            self.members().map(|(key, span, value)| value.node(Word::typed(key, span, Notation::Exact), depth + 1));
        Sketch::new(name, []).with(items.chain(members))
    }
}

impl<'t> Reader<'t> {
    pub(crate) fn json(&mut self) -> Option<JsonFile<'t>> {
        self.json_in(crate::bundle::main(self.text), 0)
    }

    /// `start` is where the text begins in the reader's own.
    pub(crate) fn json_in(&mut self, text: &'t str, start: u32) -> Option<JsonFile<'t>> {
        let options = jsonc_parser::ParseOptions {
            allow_missing_commas: false,
            allow_hexadecimal_numbers: false,
            allow_non_finite_numbers: false,
            ..Default::default()
        };
        let (span, why) = match jsonc_parser::parse_to_ast(text, &Default::default(), &options) {
            Ok(jsonc_parser::ParseResult { value: Some(value), .. }) => return Some(JsonFile(value, start)),
            Ok(_) => (Span::default(), "it is empty".to_owned()),
            Err(error) => (Span::new(error.range().start, error.range().end), error.kind().to_string().to_lowercase()),
        };
        self.report(Code::Syntax, span.moved(start), format!("this is not JSON: {why}"));
        None
    }
}

//! Trees for files that are not markup, such as tables and levels. They read as XLML does: each value takes its type
//! from its field.

use lindwurm_base::{Anchor, Span};

use crate::builder::Builder;
use crate::tree::Shape;
use crate::{Dialect, Form, Notation, TopLevel};

/// A name or a value, and the part of its file that it stands for.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub span: Span,
    pub form: Form,
}

impl Word {
    /// One that its reader has made up or worked out.
    pub fn made(text: impl ToString, span: Span) -> Self {
        Self { text: text.to_string(), span, form: Form::Made }
    }

    /// One that somebody has typed.
    pub fn typed(text: impl ToString, span: Span, notation: Notation) -> Self {
        Self { text: text.to_string(), span, form: Form::Typed(notation) }
    }
}

#[derive(Clone, Debug)]
pub struct Sketch {
    pub name: Word,
    pub arguments: Vec<Word>,
    pub children: Vec<Sketch>,
}

impl Sketch {
    pub fn new(name: Word, arguments: impl IntoIterator<Item = Word>) -> Self {
        Self { name, arguments: arguments.into_iter().collect(), children: Vec::new() }
    }

    /// A node of which every word is made up.
    pub fn made(name: &str, arguments: impl IntoIterator<Item = impl ToString>, span: Span) -> Self {
        Self::new(Word::made(name, span), arguments.into_iter().map(|argument| Word::made(argument, span)))
    }

    pub fn object(class: Word, name: Option<Word>) -> Self {
        Self::new(Word::made("Object", class.span), [class].into_iter().chain(name))
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// Its spans count from the start of the file, since a value and its name may stand far apart.
    pub fn into_item(mut self) -> Option<TopLevel> {
        let mut builder = Builder::new(Dialect::Xlml, Anchor::Nowhere);
        self.name.span = Span::default();
        self.build(&mut builder);
        builder.finish_item();
        builder.finish().items.pop()
    }

    /// Gives the end of the last of its words.
    fn build(&self, builder: &mut Builder) -> u32 {
        let words = [&self.name].into_iter().chain(&self.arguments);
        let scalars: Vec<_> = words.map(|word| builder.scalar(&word.text, word.span, word.form)).collect();
        let node = builder.open(scalars[0], &scalars[1..], false);
        let ends = self.children.iter().map(|child| child.build(builder));
        let end = ends.chain(scalars.iter().map(|scalar| scalar.span.end)).max().unwrap_or(0);
        builder.close(node, if self.children.is_empty() { Shape::Plain } else { Shape::Block }, end as usize);
        end
    }
}

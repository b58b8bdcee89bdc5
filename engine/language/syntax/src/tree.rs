use lindwurm_base::Span;
use lindwurm_base::words::same_word;
use std::ops::Range;

use crate::{Dialect, Notation, Number, Text};

/// One top-level node and all below it, in flat arrays.
#[derive(Debug, PartialEq, Eq)]
pub struct Tree {
    /// In pre-order.
    pub(crate) nodes: Box<[NodeData]>,
    pub(crate) arguments: Box<[ScalarData]>,
    /// The text of every name and value, with escapes and indentation resolved.
    pub(crate) pool: Box<str>,
    /// Pairs of offsets, in the pool and in the source, wherever a string's text and its source part ways.
    pub(crate) origins: Box<[(u32, u32)]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeData {
    pub name: ScalarData,
    pub first_argument: u32,
    pub argument_count: u32,
    /// This node and its descendants.
    pub size: u32,
    pub end: u32,
    pub shape: Shape,
    pub broken: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Plain,
    Block,
    /// KDL's `key=value`, which means the same as a child.
    Property,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScalarData {
    pub span: Span,
    /// Within the pool.
    pub text: Span,
    pub form: Form,
    pub dialect: Dialect,
}

/// How a name or value is written. XLML has only the first two: its values take their type from the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    Quoted,
    Number,
    Bool,
    Null,
    /// In a cell or a property of a file that is not markup.
    Typed(Notation),
    /// Made up by the reader of such a file.
    Made,
}

impl Form {
    fn number(self) -> u32 {
        match self {
            Self::Bare => 0,
            Self::Quoted => 1,
            Self::Number => 2,
            Self::Bool => 3,
            Self::Null => 4,
            Self::Made => 5,
            Self::Typed(notation) => 6 + notation as u32,
        }
    }
}

impl Tree {
    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    #[inline]
    pub fn node(&self, index: u32) -> Node<'_> {
        Node { tree: self, index }
    }

    /// What some nodes that follow each other have of the arguments, the pool and the origins.
    pub(crate) fn holdings(&self, nodes: Range<usize>) -> (Range<usize>, Range<usize>, Range<usize>) {
        let [first, end] = [nodes.start, nodes.end].map(|index| match self.nodes.get(index) {
            Some(node) => (node.first_argument as usize, node.name.text.start as usize),
            None => (self.arguments.len(), self.pool.len()),
        });
        let [first_origin, end_origin] =
            [first.1, end.1].map(|text| self.origins.partition_point(|&(at, _)| (at as usize) < text));
        (first.0..end.0, first.1..end.1, first_origin..end_origin)
    }

    /// Whether two trees differ at most in their layout.
    pub(crate) fn says_the_same(&self, other: &Self) -> bool {
        let nodes = |tree: &Self| -> Vec<_> {
            tree.nodes.iter().map(|node| (node.name.text, node.argument_count, node.size, node.shape)).collect()
        };
        let values = |tree: &Self| -> Vec<_> { tree.arguments.iter().map(|value| (value.text, value.form)).collect() };
        self.pool == other.pool && nodes(self) == nodes(other) && values(self) == values(other)
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    index: u32,
}

impl<'t> Node<'t> {
    #[inline]
    pub(crate) fn data(self) -> &'t NodeData {
        &self.tree.nodes[self.index as usize]
    }

    pub fn index(self) -> u32 {
        self.index
    }

    #[inline]
    pub fn in_same_tree(self, index: u32) -> Self {
        self.tree.node(index)
    }

    /// How many nodes it is, with all below it.
    #[inline]
    pub fn size(self) -> usize {
        self.data().size as usize
    }

    pub(crate) fn end_index(self) -> usize {
        self.index as usize + self.size()
    }

    /// A hash of all that it says and of how that is laid out, wherever it stands. `scratch` is only for its memory.
    pub fn fingerprint(self, scratch: &mut Vec<u8>) -> u128 {
        let (tree, nodes) = (self.tree, self.index as usize..self.end_index());
        let ((arguments, pool, origins), start) = (tree.holdings(nodes.clone()), self.span().start);
        // In a tree of another program's file, what a node holds may stand before its name.
        let scalar = |own: &ScalarData| {
            [
                own.span.start.wrapping_sub(start),
                own.span.end.wrapping_sub(start),
                own.text.end - pool.start as u32,
                own.form.number(),
            ]
        };
        scratch.clear();
        let mut add = |numbers: [u32; 4]| scratch.extend_from_slice(numbers.map(u32::to_le_bytes).as_flattened());
        add([nodes.len(), arguments.len(), origins.len(), self.dialect() as usize].map(|number| number as u32));
        for node in &tree.nodes[nodes] {
            add(scalar(&node.name));
            add([
                node.argument_count,
                node.size,
                node.end.wrapping_sub(start),
                node.shape as u32 * 2 + u32::from(node.broken),
            ]);
        }
        tree.arguments[arguments].iter().map(scalar).for_each(&mut add);
        for &(at, source) in &tree.origins[origins] {
            add([at - pool.start as u32, source.wrapping_sub(start), 0, 0]);
        }
        scratch.extend_from_slice(tree.pool[pool].as_bytes());
        xxhash_rust::xxh3::xxh3_128(scratch)
    }

    #[inline]
    pub fn dialect(self) -> Dialect {
        self.data().name.dialect
    }

    #[inline]
    pub fn name(self) -> Scalar<'t> {
        Scalar { tree: self.tree, data: self.data().name }
    }

    /// Whether the node's name is this word, whatever its letter case, `-` or `_`.
    #[inline]
    pub fn is(self, word: &str) -> bool {
        same_word(self.name().text(), word)
    }

    #[inline]
    pub fn span(self) -> Span {
        Span { start: self.data().name.span.start, end: self.data().end }
    }

    /// The name and the arguments.
    pub fn head_span(self) -> Span {
        self.arguments().fold(self.name().span(), |span, argument| span.to(argument.span()))
    }

    #[inline]
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Scalar<'t>> + Clone {
        let NodeData { first_argument, argument_count, .. } = *self.data();
        let all = &self.tree.arguments[first_argument as usize..][..argument_count as usize];
        all.iter().map(move |&data| Scalar { tree: self.tree, data })
    }

    /// Properties and then children.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Node<'t>> + Clone {
        let end = self.index + self.data().size;
        let within = move |index: u32| (index < end).then(|| self.tree.node(index));
        std::iter::successors(within(self.index + 1), move |child| within(child.index + child.data().size))
    }

    /// This node and all below it.
    pub fn descendants(self) -> impl Iterator<Item = Node<'t>> {
        (self.index..self.index + self.data().size).map(|index| self.tree.node(index))
    }

    /// The innermost node, from this one down, whose name or arguments are at an offset.
    pub fn at(self, offset: u32) -> Option<Node<'t>> {
        self.descendants().filter(|node| node.head_span().range().contains(&(offset as usize))).last()
    }

    #[inline]
    pub fn has_children(self) -> bool {
        self.data().size > 1
    }

    #[inline]
    pub fn is_property(self) -> bool {
        self.data().shape == Shape::Property
    }

    pub fn has_block(self) -> bool {
        self.data().shape == Shape::Block
    }

    /// A syntax error was reported on this node's own line, so its values are not what was meant.
    #[inline]
    pub fn is_broken(self) -> bool {
        self.data().broken
    }

    /// Whether this declares an object: `Coin big` or `Object("Coin") { ID big }`.
    pub fn is_object(self) -> bool {
        match self.dialect() {
            Dialect::Kdl => {
                let name = self.name().text();
                if !name.bytes().any(|byte| matches!(byte, b'.' | b':')) {
                    return !self.is_property() && name.starts_with(char::is_uppercase);
                }
                let name = if name.starts_with('b') { name.strip_prefix("builtin.").unwrap_or(name) } else { name };
                let name = name.split_once("::").map_or(name, |(_, own)| own);
                !self.is_property() && name.starts_with(char::is_uppercase) && !name.contains('.')
            }
            Dialect::Xlml => self.is("object"),
        }
    }

    /// The class of the object that this declares.
    pub fn object_class(self) -> Option<Scalar<'t>> {
        match self.dialect() {
            Dialect::Kdl => Some(self.name()),
            Dialect::Xlml => self.arguments().next(),
        }
    }

    /// The name of the object that this declares.
    pub fn object_name(self) -> Option<Scalar<'t>> {
        let beside_class = self.arguments().nth(usize::from(self.dialect() == Dialect::Xlml));
        beside_class.or_else(|| self.children().find(|child| child.is("id") && !child.is_object())?.arguments().next())
    }
}

#[derive(Clone, Copy)]
pub struct Scalar<'t> {
    tree: &'t Tree,
    pub(crate) data: ScalarData,
}

impl<'t> Scalar<'t> {
    /// A string's content; a number as written; `true`, `false` or `null`.
    #[inline]
    pub fn text(self) -> &'t str {
        &self.tree.pool[self.data.text.range()]
    }

    #[inline]
    pub fn span(self) -> Span {
        self.data.span
    }

    #[inline]
    pub fn form(self) -> Form {
        self.data.form
    }

    #[inline]
    pub fn dialect(self) -> Dialect {
        self.data.dialect
    }

    pub fn as_number(self) -> Option<Number> {
        match (self.data.dialect, self.data.form) {
            (Dialect::Kdl, Form::Number) => Number::from_kdl(self.text()),
            (Dialect::Kdl, _) => None,
            (_, Form::Typed(notation)) => notation.number(self.text()),
            (Dialect::Xlml, _) => Number::from_xlml(self.text()),
        }
    }

    pub fn is_typed(self) -> bool {
        matches!(self.data.form, Form::Typed(_))
    }

    /// A stretch of its text as a value of its own. `part` must be a slice of [`Self::text`].
    pub fn narrowed_to(self, part: &str) -> Self {
        let start = self.data.text.start as usize + (part.as_ptr().addr() - self.text().as_ptr().addr());
        Self { data: ScalarData { text: Span::new(start, start + part.len()), ..self.data }, ..self }
    }

    pub fn as_bool(self) -> Option<bool> {
        // Spreadsheets write their truth values in their own language.
        const SPELLINGS: [[&str; 8]; 2] = [
            ["false", "no", "0", "falsch", "faux", "falso", "onwaar", "ложь"],
            ["true", "yes", "1", "wahr", "vrai", "verdadero", "waar", "истина"],
        ];
        if self.is_typed() {
            let text = self.text().to_lowercase();
            return [false, true].into_iter().find(|&value| SPELLINGS[usize::from(value)].contains(&text.as_str()));
        }
        let may_be = self.data.form == Form::Bool || self.data.dialect == Dialect::Xlml;
        [false, true].into_iter().find(|value| may_be && self.text().eq_ignore_ascii_case(&value.to_string()))
    }

    pub fn is_null(self) -> bool {
        match (self.data.dialect, self.data.form) {
            (Dialect::Xlml, Form::Bare) => ["null", "#null"].iter().any(|null| self.text().eq_ignore_ascii_case(null)),
            (_, form) => form == Form::Null,
        }
    }

    pub(crate) fn origins(self) -> impl Iterator<Item = (u32, u32)> {
        let text = self.data.text;
        let first = self.tree.origins.partition_point(|&(at, _)| at < text.start);
        let within = self.tree.origins[first..].iter().take_while(move |&&(at, _)| at < text.end);
        within.map(move |&(at, source)| (at - text.start, source))
    }

    /// Its span without its quotes.
    pub fn text_span(self) -> Span {
        if self.form() == Form::Quoted { self.code().whole_span() } else { self.span() }
    }

    /// The text as code, knowing where each of its bytes was written.
    pub fn code(self) -> Text {
        let mut origins: Vec<_> = self.origins().collect();
        if origins.is_empty() {
            origins.push((0, self.data.span.start));
        }
        Text::mapped(self.text().to_owned(), origins)
    }
}

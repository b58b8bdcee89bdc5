use std::sync::Arc;

use lindwurm_base::{Anchor, Code, Diagnostic, Span};

use crate::text::Cooked;
use crate::tree::{NodeData, ScalarData, Shape};
use crate::{Dialect, Document, Form, TopLevel, Tree};

/// Past this many errors a file is not markup at all, and reading on would only cost time.
const MOST_ERRORS: usize = 200;

/// Gathers a parser's nodes into one tree for each top-level node.
pub(crate) struct Builder {
    dialect: Dialect,
    anchor: Anchor,
    nodes: Vec<NodeData>,
    arguments: Vec<ScalarData>,
    pool: String,
    origins: Vec<(u32, u32)>,
    pub document: Document,
    gave_up: bool,
}

/// A point to go back to, for what `/-` switches off.
pub(crate) struct Mark([usize; 4]);

impl Builder {
    pub fn new(dialect: Dialect, anchor: Anchor) -> Self {
        Self {
            dialect,
            anchor,
            nodes: Vec::new(),
            arguments: Vec::new(),
            pool: String::new(),
            origins: Vec::new(),
            document: Document::default(),
            gave_up: false,
        }
    }

    pub fn report(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        let all = &mut self.document.diagnostics;
        all.push(Diagnostic::new(code, self.anchor.at(span), message));
        let last = all.len() - 1;
        &mut all[last]
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.report(Code::Syntax, span, message)
    }

    pub fn error_count(&self) -> usize {
        self.document.diagnostics.len()
    }

    /// Reports an error after which nothing can be read.
    pub fn give_up(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.gave_up = true;
        self.report(code, span, message)
    }

    pub fn has_given_up(&self) -> bool {
        self.gave_up || self.error_count() >= MOST_ERRORS
    }

    pub fn scalar(&mut self, text: &str, span: Span, form: Form) -> ScalarData {
        let start = self.pool.len();
        self.pool.push_str(text);
        ScalarData { span, text: Span::new(start, self.pool.len()), form, dialect: self.dialect }
    }

    pub fn string(&mut self, cooked: &Cooked, span: Span) -> ScalarData {
        let start = self.pool.len() as u32;
        self.origins.extend(cooked.origins.iter().map(|&(at, source)| (start + at, source)));
        self.scalar(&cooked.text, span, Form::Quoted)
    }

    /// Starts a node. What is added until it is closed belongs to it.
    pub fn open(&mut self, name: ScalarData, arguments: &[ScalarData], broken: bool) -> usize {
        self.nodes.push(NodeData {
            name,
            first_argument: self.arguments.len() as u32,
            argument_count: arguments.len() as u32,
            size: 1,
            end: name.span.end,
            shape: Shape::Plain,
            broken,
        });
        self.arguments.extend_from_slice(arguments);
        self.nodes.len() - 1
    }

    pub fn close(&mut self, node: usize, shape: Shape, end: usize) {
        let size = (self.nodes.len() - node) as u32;
        let node = &mut self.nodes[node];
        node.size = size;
        node.shape = shape;
        node.end = end as u32;
    }

    pub fn property(&mut self, key: ScalarData, value: ScalarData, broken: bool) {
        let node = self.open(key, &[value], broken);
        self.close(node, Shape::Property, value.span.end as usize);
    }

    pub fn mark(&self) -> Mark {
        Mark([self.nodes.len(), self.arguments.len(), self.pool.len(), self.origins.len()])
    }

    pub fn roll_back(&mut self, Mark([nodes, arguments, pool, origins]): Mark) {
        self.nodes.truncate(nodes);
        self.arguments.truncate(arguments);
        self.pool.truncate(pool);
        self.origins.truncate(origins);
    }

    /// Ends a top-level node.
    pub fn finish_item(&mut self) {
        if let Some(offset) = self.nodes.first().map(|root| root.name.span.start) {
            let moved = |scalar: &ScalarData| ScalarData { span: scalar.span.relative_to(offset), ..*scalar };
            let node =
                |node: &NodeData| NodeData { name: moved(&node.name), end: node.end.saturating_sub(offset), ..*node };
            let tree = Tree {
                nodes: self.nodes.iter().map(node).collect(),
                arguments: self.arguments.iter().map(moved).collect(),
                pool: self.pool.as_str().into(),
                origins: self.origins.iter().map(|&(at, source)| (at, source.saturating_sub(offset))).collect(),
            };
            self.document.items.push(TopLevel { offset, tree: Arc::new(tree) });
        }
        self.roll_back(Mark([0; 4]));
    }

    pub fn finish(mut self) -> Document {
        self.document.garbled |= self.has_given_up();
        self.document
    }
}

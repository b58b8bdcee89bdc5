//! Makes one tree of nodes from several, which may be in different files and dialects.

use lindwurm_base::Span;

use crate::tree::{NodeData, ScalarData};
use crate::{Node, Scalar, Tree};

/// A node with children that can be rearranged.
pub struct Graft<'t> {
    pub node: Node<'t>,
    /// Added to the spans of the node's own line, so that those from different trees stay apart.
    pub shift: u32,
    pub children: Vec<Graft<'t>>,
}

impl<'t> Graft<'t> {
    pub fn of(node: Node<'t>, shift: u32) -> Self {
        Self { node, shift, children: node.children().map(|child| Self::of(child, shift)).collect() }
    }

    pub fn to_tree(&self) -> Tree {
        let mut copy = Copy::default();
        copy.node(self);
        Tree {
            nodes: copy.nodes.into(),
            arguments: copy.arguments.into(),
            pool: copy.pool.into(),
            origins: copy.origins.into(),
        }
    }
}

#[derive(Default)]
struct Copy {
    nodes: Vec<NodeData>,
    arguments: Vec<ScalarData>,
    pool: String,
    origins: Vec<(u32, u32)>,
}

impl Copy {
    fn scalar(&mut self, scalar: Scalar, shift: u32) -> ScalarData {
        let start = self.pool.len();
        self.pool.push_str(scalar.text());
        self.origins.extend(scalar.origins().map(|(at, source)| (start as u32 + at, source + shift)));
        ScalarData { span: scalar.span().moved(shift), text: Span::new(start, self.pool.len()), ..scalar.data }
    }

    fn node(&mut self, Graft { node, shift, children }: &Graft) {
        let (index, first_argument) = (self.nodes.len(), self.arguments.len() as u32);
        let name = self.scalar(node.name(), *shift);
        for argument in node.arguments() {
            let argument = self.scalar(argument, *shift);
            self.arguments.push(argument);
        }
        self.nodes.push(NodeData { name, first_argument, end: node.span().end + shift, ..*node.data() });
        for child in children {
            self.node(child);
        }
        self.nodes[index].size = (self.nodes.len() - index) as u32;
    }
}

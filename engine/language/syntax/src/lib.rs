//! Text to trees: KDL, XLML and script. Every parser recovers from errors, and none knows what a class is.
//!
//! This crate's Rust API is internal to Lindwurm.

mod blocks;
mod builder;
mod convert;
mod edit;
mod format;
mod graft;
mod kdl;
mod lexemes;
mod notation;
mod number;
mod pieces;
mod reparse;
pub mod script;
mod sketch;
mod text;
mod tree;
mod xlml;

use std::sync::Arc;

use lindwurm_base::{Anchor, Diagnostic, Span};

pub use convert::{Reading, Readings, convert};
pub use edit::{Literal, add_setting, replace_value};
pub use format::format;
pub use graft::Graft;
pub use kdl::spell as spell_kdl;
pub use lexemes::{Lexeme, markup_lexemes};
pub use notation::Notation;
pub use number::Number;
pub use reparse::Parsed;
pub use sketch::{Sketch, Word};
pub use text::Text;
pub use tree::{Form, Node, Scalar, Tree};
pub use xlml::spell as spell_xlml;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Kdl,
    Xlml,
}

/// The language of a content file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Markup(Dialect),
    Script,
}

impl Language {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "kdl" => Some(Self::Markup(Dialect::Kdl)),
            "xlml" | "shader" | "material" | "gui" => Some(Self::Markup(Dialect::Xlml)),
            "wurm" => Some(Self::Script),
            _ => None,
        }
    }
}

/// A parsed markup file.
#[derive(Debug, Default, PartialEq)]
pub struct Document {
    pub items: Vec<TopLevel>,
    pub diagnostics: Vec<Diagnostic>,
    /// The errors leave it unclear what belongs to what, so the trees must not be judged further.
    pub garbled: bool,
    /// What `/-` has switched off.
    slashdashed: Vec<Span>,
    is_kdl_1: bool,
}

/// A top-level node. Its tree's spans count from `offset`, so the tree stays equal when it only moves.
#[derive(Clone, Debug, PartialEq)]
pub struct TopLevel {
    pub offset: u32,
    pub tree: Arc<Tree>,
}

/// Parses markup. Diagnostics count from the start of the text, which is at `anchor`.
pub fn parse(dialect: Dialect, source: &str, anchor: Anchor) -> Document {
    match dialect {
        Dialect::Kdl => kdl::parse(source, anchor),
        Dialect::Xlml => blocks::parse(source, dialect, anchor, xlml::read),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(dialect: Dialect, source: &str) -> (Vec<String>, usize) {
        let document = parse(dialect, source, Anchor::Nowhere);
        let nodes = document.items.iter().flat_map(|item| item.tree.root().descendants());
        (nodes.map(|node| node.name().text().to_owned()).collect(), document.diagnostics.len())
    }

    #[test]
    fn parsing_goes_on_after_a_broken_line() {
        let (names, errors) = names(Dialect::Kdl, "Scene s {\n    fog 1 ]\n    ambient 1\n}\nGame");
        assert!(errors == 1 && names.ends_with(&["ambient".to_owned(), "Game".to_owned()]), "{names:?}");
    }

    #[test]
    fn a_tree_stays_equal_when_it_only_moves() {
        let last = |source| parse(Dialect::Kdl, source, Anchor::Nowhere).items.pop().unwrap();
        let (first, moved) = (last("Scene s { fog 1 2 }"), last("Game\nScene s { fog 1 2 }"));
        assert_eq!((first.tree, moved.offset), (moved.tree, 5));
    }

    #[test]
    fn formatting_twice_changes_nothing_more() {
        let formatted =
            |source: &str| format(Dialect::Kdl, source, &parse(Dialect::Kdl, source, Anchor::Nowhere)).unwrap();
        let once = formatted("Scene s {\nfog   1 2 // far\n}");
        assert!(once.contains("\n    fog") && formatted(&once) == once, "{once}");
    }
}

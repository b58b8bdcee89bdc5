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
mod number;
mod pieces;
pub mod script;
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
pub use number::Number;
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
#[derive(Debug, PartialEq)]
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

//! What a player does to views, with the pointer's place already resolved.

use lindwurm_base::{SchemaEnum, schema_enum};
use serde::{Deserialize, Serialize};

use crate::{ClickTarget, Input};

schema_enum! {
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum MenuKey {
        Up, Down, Left, Right, Accept, Back, Next, Previous, NextPage, PreviousPage, Home, End, Backspace, Delete,
        SelectLeft, SelectRight, SelectAll,
    }
}

schema_enum! {
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum PointerButton { Left, Right, Middle }
}

impl MenuKey {
    /// Whether it moves the focus, unless a view takes it.
    pub fn moves(self) -> bool {
        matches!(self, Self::Up | Self::Down | Self::Left | Self::Right | Self::Next | Self::Previous)
    }

    pub(crate) fn is_vertical(self) -> bool {
        matches!(self, Self::Up | Self::Down)
    }

    pub(crate) fn goes_back(self) -> bool {
        matches!(self, Self::Up | Self::Left | Self::Previous)
    }

    pub(crate) fn is_for_text(self) -> bool {
        matches!(self, Self::Backspace | Self::Delete | Self::SelectLeft | Self::SelectRight | Self::SelectAll)
    }
}

/// What a player does to a view, other than a click.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ViewInput {
    Navigate { key: MenuKey, player: u8 },
    Text(String),
    Slide { view: ClickTarget, parts: u16 },
    Scroll { view: ClickTarget, rows: i64 },
    Focus(Option<ClickTarget>),
    Caret { view: ClickTarget, at: usize, selects: bool },
    Hover(Option<ClickTarget>),
    Pointer { view: ClickTarget, button: PointerButton, is_down: bool },
    Link { view: ClickTarget, target: String },
    Drag(ClickTarget),
    Drop(Option<ClickTarget>),
    TextScale { percent: u16 },
}

impl ViewInput {
    pub fn slide(view: ClickTarget, share: f64) -> Self {
        Self::Slide { view, parts: (share.clamp(0.0, 1.0) / Input::share(1)).round() as u16 }
    }

    /// The script that does the same in a Test's `do`.
    pub fn as_code(&self) -> String {
        let named = ClickTarget::as_code;
        let optional = |view: &Option<ClickTarget>| view.as_ref().map_or("none".to_owned(), named);
        match self {
            Self::Navigate { key, player } => format!("simulate_navigate(.{}, {player})", key.word()),
            Self::Text(text) => format!("simulate_text({})", string_literal(text)),
            Self::Slide { view, parts } => format!("simulate_slide({}, {})", named(view), Input::share(*parts)),
            Self::Scroll { view, rows } => format!("simulate_scroll({}, {rows})", named(view)),
            Self::Focus(view) => format!("simulate_focus({})", optional(view)),
            Self::Hover(view) => format!("simulate_hover({})", optional(view)),
            Self::Pointer { view, button, is_down } => {
                format!("simulate_pointer({}, .{}, {is_down})", named(view), button.word())
            }
            Self::Link { view, target } => format!("simulate_link({}, {})", named(view), string_literal(target)),
            Self::Drag(view) => format!("simulate_drag({})", named(view)),
            Self::Drop(view) => format!("simulate_drop({})", optional(view)),
            Self::TextScale { percent } => format!("simulate_text_scale({})", f64::from(*percent) / 100.0),
            Self::Caret { view, at, selects } => format!("simulate_caret({}, {at}, {selects})", named(view)),
        }
    }
}

/// The script that gives a text.
pub fn string_literal(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\t', "\\t");
    format!("'{}'", escaped.replace('{', "{{").replace('}', "}}").replace(char::is_control, ""))
}

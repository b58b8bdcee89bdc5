//! What a player does to views, with the pointer's place already resolved.

use lindwurm_base::{Name, native};
use lindwurm_vm::ObjectId;
use serde::{Deserialize, Serialize};

use crate::game::Run;
use crate::{ClickTarget, Input, World};

macro_rules! menu_keys {
    ($($key:ident $word:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum MenuKey { $($key),* }

        impl MenuKey {
            pub(super) const ALL: &[Self] = &[$(Self::$key),*];

            /// As the schema's enum has it.
            pub(super) fn word(self) -> &'static str {
                match self { $(Self::$key => $word),* }
            }
        }
    };
}

menu_keys! {
    Up "up" Down "down" Left "left" Right "right" Accept "accept" Back "back" Next "next" Previous "previous"
    NextPage "next_page" PreviousPage "previous_page" Home "home" End "end" Backspace "backspace" Delete "delete"
    SelectLeft "select_left" SelectRight "select_right" SelectAll "select_all"
}

impl MenuKey {
    /// Whether it moves the focus, unless a view takes it.
    pub fn moves(self) -> bool {
        matches!(self, Self::Up | Self::Down | Self::Left | Self::Right | Self::Next | Self::Previous)
    }

    pub(super) fn is_vertical(self) -> bool {
        matches!(self, Self::Up | Self::Down)
    }

    pub(super) fn goes_back(self) -> bool {
        matches!(self, Self::Up | Self::Left | Self::Previous)
    }

    pub(super) fn is_for_text(self) -> bool {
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
}

impl ViewInput {
    pub fn slide(view: ClickTarget, share: f64) -> Self {
        Self::Slide { view, parts: (share.clamp(0.0, 1.0) / Input::share(1)).round() as u16 }
    }

    /// The script that does the same in a Test's `do`.
    pub fn as_code(&self) -> String {
        let named = ClickTarget::as_code;
        match self {
            Self::Navigate { key, player } => format!("simulate_navigate(.{}, {player})", key.word()),
            Self::Text(text) => format!("simulate_text({})", string_literal(text)),
            Self::Slide { view, parts } => format!("simulate_slide({}, {})", named(view), Input::share(*parts)),
            Self::Scroll { view, rows } => format!("simulate_scroll({}, {rows})", named(view)),
            Self::Focus(view) => format!("simulate_focus({})", view.as_ref().map_or("none".to_owned(), named)),
            Self::Caret { view, at, selects } => format!("simulate_caret({}, {at}, {selects})", named(view)),
        }
    }
}

impl ClickTarget {
    /// The script that gives the object, in the current scene.
    pub fn as_code(&self) -> String {
        match self {
            Self::Path(path) => path.iter().map(Name::to_string).collect::<Vec<_>>().join("."),
            Self::Nth { class, index } => format!("all({class})[{index}]"),
        }
    }
}

/// The script that gives a text.
pub fn string_literal(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\t', "\\t");
    format!("'{}'", escaped.replace('{', "{{").replace('}', "}}").replace(char::is_control, ""))
}

impl World {
    /// Whether the focus may be elsewhere by the time that further input arrives.
    pub fn has_view_input(&self) -> bool {
        self.input.queue.iter().any(|input| matches!(input, Input::View(_) | Input::Click(_)))
    }

    /// Where a Test or a recording has put the pointer, in 0..1.
    pub fn given_pointer(&self) -> Option<glam::Vec2> {
        (self.input.pointer != [0, 0]).then(|| self.input.pointer.map(|parts| Input::share(parts) as f32).into())
    }

    fn usable(&self, view: &ClickTarget, class: Name) -> Option<ObjectId> {
        self.clicked(view).filter(|&id| self.is_a(id, class) && self.can_use_view(id))
    }
}

impl Run<'_> {
    pub fn take_view_input(&mut self, input: &ViewInput) {
        // What came just before may have moved the focus, or changed what is shown.
        self.evaluate_view_bindings(crate::bindings::Errors::PassOver);
        self.settle_focus();
        match input {
            ViewInput::Navigate { key, player } => self.navigate(*key, *player),
            ViewInput::Text(text) => {
                let field = self.world.focus_of(1).filter(|&id| self.world.is_a(id, native!("TextInput")));
                field.into_iter().for_each(|id| self.type_in(id, text));
            }
            ViewInput::Slide { view, parts } => {
                if let Some(id) = self.world.usable(view, native!("View")) {
                    self.ask_view(id, native!("slide"), Input::share(*parts).min(1.0).to_bits(), |_| ());
                }
            }
            ViewInput::Scroll { view, rows } => {
                if let Some(id) = self.world.usable(view, native!("List")) {
                    let scroll = self.world.columns.views.list.scroll;
                    self.world.set(id, scroll, self.world.get(id, scroll).saturating_add(*rows));
                }
            }
            ViewInput::Focus(view) => {
                let id = view.as_ref().and_then(|view| self.world.usable(view, native!("View")));
                self.world.ask_for_focus(id.filter(|&id| self.world.is_focusable(id)));
            }
            ViewInput::Caret { view, at, selects } => {
                if let Some(id) = self.world.usable(view, native!("TextInput")) {
                    self.place_caret(id, *at, *selects);
                }
            }
        }
    }
}

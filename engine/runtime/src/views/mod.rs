//! What views do in the simulation: the focus, editing text, and repeating. Nothing here knows a size or a pixel, so
//! menus work alike in any window and with none.

mod digest;
mod editing;
mod focus;
mod input;
mod inspecting;
mod natives;
mod navigation;
mod preview;
mod repeating;
mod tree;

use lindwurm_base::Name;
use lindwurm_program::Program;
use lindwurm_vm::{ObjectId, Ref};

pub use editing::Line;
pub use input::{MenuKey, ViewInput, string_literal};
pub(crate) use natives::NATIVES;
pub(crate) use repeating::pattern_of;

use crate::bindings::Errors;
use crate::columns;
use crate::game::Run;

/// How often lists in lists, and what depends on the focus, are followed up within a tick.
const MOST_ROUNDS: usize = 8;

columns! {
    pub(crate) struct TreeColumns for View {
        visible: bool, enabled: bool, text: String, direction: Option<Name>, columns: i64, order: i64, theme: ObjectId,
        focusable: bool, is_menu: bool, modal: bool, for_player: i64, focused: bool, focus_order: i64,
    }
    pub(crate) struct InputColumns for TextInput { max_length: i64, caret: i64, selection_end: i64 }
    pub(crate) struct RepeaterColumns for Repeater { count: i64 }
    pub(crate) struct RepeatedColumns for RepeaterItem { index: i64 }
    pub(crate) struct ListColumns for List { items: Ref, selected: i64, visible_rows: i64, scroll: i64, revealed: i64 }
    pub(crate) struct EntityColumns for Entity { visible: bool }
    pub(crate) struct GameColumns for Game { theme: ObjectId }
}

#[derive(Clone, Copy)]
pub(crate) struct ViewColumns {
    view: TreeColumns,
    input: InputColumns,
    repeater: RepeaterColumns,
    repeated: RepeatedColumns,
    list: ListColumns,
    entity: EntityColumns,
    game: GameColumns,
}

impl ViewColumns {
    pub fn bind(program: &Program) -> Self {
        Self {
            view: TreeColumns::bind(program),
            input: InputColumns::bind(program),
            repeater: RepeaterColumns::bind(program),
            repeated: RepeatedColumns::bind(program),
            list: ListColumns::bind(program),
            entity: EntityColumns::bind(program),
            game: GameColumns::bind(program),
        }
    }
}

impl Run<'_> {
    /// In each tick, after input and its events.
    pub fn steer_views(&mut self) {
        self.settle_focus();
    }

    /// After every pass over the bindings.
    pub fn update_views(&mut self) {
        for _ in 0..MOST_ROUNDS {
            if !(self.repeat_views() | self.settle_focus()) {
                break;
            }
            self.evaluate_view_bindings(Errors::Report);
        }
    }

    fn evaluate_view_bindings(&mut self, errors: Errors) {
        let mut views = self.world.all(lindwurm_base::native!("View"));
        views.retain(|&id| self.world.object(id).started);
        let bindings = self.bindings_of(&views);
        self.evaluate_each(&bindings, errors);
    }
}

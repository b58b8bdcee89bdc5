//! What views do in the simulation: the focus, editing text, and repeating. Nothing here knows a size or a pixel, so
//! menus work alike in any window and with none.

mod dialogue;
mod digest;
mod dragging;
mod editing;
mod focus;
mod natives;
mod navigation;
mod pointing;
mod repeating;
mod tree;

use lindwurm_base::{native, schema_enum};
use lindwurm_vm::{Enum, List, ObjectId, Text};
use lindwurm_world::{Binder, Store, columns};

pub use self::editing::Line;
pub use self::tree::ViewTree;
use crate::bindings::Errors;
use crate::feature::{ClassHooks, Declaration, Feature};
use crate::run::Run;
use crate::tick::Phase;
use crate::{ClickTarget, Input, ViewInput, World};

/// How often lists in lists, and what depends on the focus, are followed up within a tick.
const MOST_ROUNDS: usize = 8;

schema_enum! { enum Direction { Column, Row } }

columns! {
    struct ViewColumns for View {
        visible: bool, enabled: bool, text: String, direction: Enum<Direction>, columns: i64, order: i64, theme: ObjectId,
        focusable: bool, is_menu: bool, modal: bool, for_player: i64, focused: bool, focus_order: i64,
        hovered: bool, pressed: bool, payload: ObjectId, dragged: ObjectId, dragged_by_keys: bool, takes_drag: bool,
        drag_over: bool,
    }
    struct InputColumns for TextInput { max_length: i64, lines: i64, caret: i64, selection_end: i64 }
    struct RepeaterColumns for Repeater { count: i64 }
    struct ItemColumns for RepeaterItem { index: i64 }
    struct ListColumns for List { items: List<Text>, selected: i64, visible_rows: i64, scroll: i64, revealed: i64 }
    struct GameColumns for Game { theme: ObjectId, text_scale: f64 }
}

#[derive(Clone)]
pub struct Views {
    view: ViewColumns,
    input: InputColumns,
    repeater: RepeaterColumns,
    item: ItemColumns,
    list: ListColumns,
    game: GameColumns,
}

impl Feature for Views {
    const DECLARATION: Declaration = Declaration {
        natives: natives::NATIVES,
        phases: &[(Phase::Input, |run| _ = focus::settle(run))],
        classes: &[ClassHooks {
            copies: Some(repeating::copies_with_slot),
            template_of: Some(|_, _, repeater, _| repeating::pattern_of(repeater).map(|(slot, _)| slot)),
            reload: Some(repeating::reload_copies),
            ..ClassHooks::of("Repeater")
        }],
        take_input: Some(take_input),
        after_bindings: Some(|run, _| update(run)),
        excuses_bindings: Some(repeating::is_in_spare_row),
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        let program = binder.program();
        Self {
            view: ViewColumns::bind(program),
            input: InputColumns::bind(program),
            repeater: RepeaterColumns::bind(program),
            item: ItemColumns::bind(program),
            list: ListColumns::bind(program),
            game: GameColumns::bind(program),
        }
    }
}

impl Views {
    fn tree<'a>(&'a self, store: &'a Store) -> ViewTree<'a> {
        ViewTree { store, columns: self, tasks: None }
    }
}

impl World {
    /// Online, no player can work another's views.
    pub(crate) fn is_open_to_the_giver(&self, id: ObjectId) -> bool {
        self.acting_player().is_none_or(|giver| [0, giver.into()].contains(&self.views().player_of(id)))
    }

    pub fn views(&self) -> ViewTree<'_> {
        ViewTree { tasks: Some(&self.state.tasks), ..self.features.views.tree(&self.store) }
    }
}

fn update(run: &mut Run) {
    dragging::end_if_lost(run);
    for _ in 0..MOST_ROUNDS {
        let rows_changed = repeating::update(run);
        let focus_moved = focus::settle(run);
        if !rows_changed && !focus_moved {
            break;
        }
        evaluate_view_bindings(run, Errors::Report);
    }
}

fn evaluate_view_bindings(run: &mut Run, errors: Errors) {
    let mut views = run.world.store.all(native!("View"));
    views.retain(|&id| run.world.store.has_started(id));
    let bindings = run.bindings_of(&views);
    run.evaluate_each(&bindings, errors);
}

fn take_input(run: &mut Run, input: &Input) {
    let Input::View(input) = input else { return };
    // What came just before may have moved the focus, or changed what is shown.
    evaluate_view_bindings(run, Errors::Ignore);
    focus::settle(run);
    let world = &mut *run.world;
    let usable = |view: &ClickTarget, class| {
        view.find(world)
            .filter(|&id| world.store.is_a(id, class) && world.views().can_use(id) && world.is_open_to_the_giver(id))
    };
    match input {
        ViewInput::Navigate { key, player } => navigation::navigate(run, *key, *player),
        ViewInput::Text(text) => {
            if let Some(id) = world
                .views()
                .focus_of(world.acting_player().unwrap_or(1))
                .filter(|&id| world.store.is_a(id, native!("TextInput")))
            {
                editing::type_in(run, id, text);
            }
        }
        ViewInput::Slide { view, parts } => {
            if let Some(id) = usable(view, native!("View")) {
                navigation::ask_view(run, id, native!("slide"), Input::share(*parts).min(1.0).to_bits(), |_| ());
            }
        }
        ViewInput::Scroll { view, rows } => {
            if let Some(id) = usable(view, native!("List")) {
                let scroll = world.features.views.list.scroll;
                world.store.set(id, scroll, world.store.get(id, scroll).saturating_add(*rows));
            }
        }
        ViewInput::Focus(view) => {
            let id = view.as_ref().and_then(|view| usable(view, native!("View")));
            focus::request(world, id.filter(|&id| world.views().is_focusable(id)));
        }
        ViewInput::Hover(view) => {
            let id = view.as_ref().and_then(|view| view.find(world));
            pointing::hover(run, id.unwrap_or(ObjectId::NONE));
        }
        ViewInput::Pointer { view, button, is_down } => {
            // A button that went down is heard to come up, whatever has become of its view.
            let id = if *is_down {
                usable(view, native!("View"))
            } else {
                view.find(world).filter(|&id| world.is_open_to_the_giver(id))
            };
            pointing::set_button(run, id.unwrap_or(ObjectId::NONE), *button, *is_down);
        }
        ViewInput::Link { view, target } => {
            if let Some(id) = usable(view, native!("View")) {
                pointing::follow_link(run, id, target);
            }
        }
        ViewInput::Drag(view) => {
            if let Some(id) = usable(view, native!("View")) {
                dragging::begin(run, id, dragging::By::Pointer);
            }
        }
        ViewInput::Drop(view) => {
            let id = view.as_ref().and_then(|view| view.find(world));
            if id.into_iter().chain(world.views().drag_source()).all(|id| world.is_open_to_the_giver(id)) {
                dragging::end(run, id.unwrap_or(ObjectId::NONE));
            }
        }
        ViewInput::TextScale { percent } => {
            let scale = (f64::from(*percent) / 100.0).clamp(0.5, 3.0);
            world.store.set(world.store.game(), world.features.views.game.text_scale, scale);
        }
        ViewInput::Caret { view, at, selects } => {
            if let Some(id) = usable(view, native!("TextInput")) {
                editing::place_caret(run, id, *at, *selects);
            }
        }
    }
}

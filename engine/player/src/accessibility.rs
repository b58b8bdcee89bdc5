//! The views as a screen reader is told of them, and what it may do to them.

use accesskit::{Action, ActionRequest, Live, Node, NodeId, Rect, Role, Toggled, TreeId, TreeInfo, TreeUpdate};
use lindwurm_base::native;
use lindwurm_runtime::input::answers_clicks;
use lindwurm_runtime::{ClickTarget, Input, MenuKey, ViewInput};
use lindwurm_vm::ObjectId;
use lindwurm_world::columns;
use rustc_hash::FxHashMap;

use crate::menus::give;
use crate::session::Session;

const WINDOW: NodeId = NodeId(0);

columns! {
    struct GameColumns for Game { title: String }
    struct ViewColumns for View { tooltip: String }
    struct CheckColumns for CheckBox { checked: bool }
    struct SliderColumns for Slider { value: f64, min: f64, max: f64 }
    struct BarColumns for ProgressBar { value: f64, max: f64 }
    struct InputColumns for TextInput { secret: bool, placeholder: String }
    struct ListColumns for List { selected: i64 }
    struct ItemColumns for RepeaterItem { index: i64 }
}

pub(crate) struct Accessibility {
    game: GameColumns,
    view: ViewColumns,
    check: CheckColumns,
    slider: SliderColumns,
    bar: BarColumns,
    input: InputColumns,
    list: ListColumns,
    item: ItemColumns,
}

impl Accessibility {
    pub fn new(program: &lindwurm_program::Program) -> Self {
        Self {
            game: GameColumns::bind(program),
            view: ViewColumns::bind(program),
            check: CheckColumns::bind(program),
            slider: SliderColumns::bind(program),
            bar: BarColumns::bind(program),
            input: InputColumns::bind(program),
            list: ListColumns::bind(program),
            item: ItemColumns::bind(program),
        }
    }

    fn role(&self, session: &Session, id: ObjectId, text: &str) -> Role {
        let (world, tree) = (session.world(), session.world().views());
        let by_class = [
            (native!("RadioButton"), Role::RadioButton),
            (native!("CheckBox"), Role::CheckBox),
            (native!("Slider"), Role::Slider),
            (native!("ProgressBar"), Role::ProgressIndicator),
            (native!("Picker"), Role::SpinButton),
            (native!("TextInput"), Role::TextInput),
            (native!("List"), Role::ListBox),
            (native!("ListItem"), Role::ListBoxOption),
            (native!("Image"), Role::Image),
        ];
        match by_class.into_iter().find(|&(class, _)| world.store.is_a(id, class)).map(|(_, role)| role) {
            Some(Role::TextInput) if world.store.get(id, self.input.secret) => Role::PasswordInput,
            Some(Role::TextInput) if tree.has_lines(id) => Role::MultilineTextInput,
            Some(role) => role,
            None if tree.is_modal(id) => Role::Dialog,
            None if tree.is_focusable(id) || answers_clicks(world, id) => Role::Button,
            None if text.is_empty() => Role::GenericContainer,
            None if tree.views_in(id).is_empty() => Role::Label,
            None => Role::Group,
        }
    }

    fn node(&self, session: &Session, id: ObjectId) -> Node {
        let (world, views) = (session.world(), &session.presenter.views);
        let (store, text) = (&world.store, views.plain_text(world, id));
        let mut node = Node::new(self.role(session, id, &text));
        let said = |column| lindwurm_base::rich::plain(&views.translated(store.get(id, column)));
        match node.role() {
            Role::Label => node.set_value(text),
            Role::PasswordInput => node.set_label(said(self.input.placeholder)),
            Role::TextInput | Role::MultilineTextInput => {
                node.set_label(said(self.input.placeholder));
                node.set_value(text);
            }
            Role::GenericContainer | Role::Group | Role::Dialog | Role::ListBox => node.set_label(text),
            _ => node.set_label(words_in(session, id)),
        }
        match node.role() {
            Role::CheckBox | Role::RadioButton => node.set_toggled(Toggled::from(store.get(id, self.check.checked))),
            Role::Slider => {
                set_range(&mut node, [self.slider.value, self.slider.min, self.slider.max].map(|it| store.get(id, it)));
            }
            Role::ProgressIndicator => {
                set_range(&mut node, [store.get(id, self.bar.value), 0.0, store.get(id, self.bar.max)]);
            }
            Role::ListBoxOption => node.set_selected(self.is_selected(session, id)),
            _ => {}
        }
        let tooltip = said(self.view.tooltip);
        if !tooltip.is_empty() {
            node.set_description(tooltip);
        }
        if store.is_a(id, native!("Typewriter")) {
            node.set_live(Live::Polite);
        }
        let can = [
            (Action::Click, answers_clicks(world, id)),
            (Action::Focus, world.views().is_focusable(id)),
            (Action::Increment, matches!(node.role(), Role::Slider | Role::SpinButton)),
            (Action::Decrement, matches!(node.role(), Role::Slider | Role::SpinButton)),
        ];
        for (action, _) in can.into_iter().filter(|&(_, can)| can) {
            node.add_action(action);
        }
        if !world.views().is_enabled(id) {
            node.set_disabled();
        }
        node
    }

    fn is_selected(&self, session: &Session, row: ObjectId) -> bool {
        let store = &session.world().store;
        let list = store.parent(row);
        store.is_a(row, native!("RepeaterItem"))
            && store.is_a(list, native!("List"))
            && store.get(row, self.item.index) == store.get(list, self.list.selected)
    }

    /// The views as they were last drawn.
    pub fn tree(&self, session: &Session) -> TreeUpdate {
        let (world, tree) = (session.world(), session.world().views());
        let mut window = Node::new(Role::Window);
        window.set_label(world.store.get(world.store.game(), self.game.title));
        let (mut nodes, mut places) = (vec![(WINDOW, window)], FxHashMap::<ObjectId, usize>::default());
        for region in session.presenter.views.ui.iter().flat_map(|ui| ui.regions().all()) {
            let id = ObjectId(region.id);
            if !world.store.is_live(id) || !world.store.is_a(id, native!("View")) || places.contains_key(&id) {
                continue;
            }
            let (mut node, [left, top, right, bottom]) =
                (self.node(session, id), region.bounds().to_array().map(f64::from));
            node.set_bounds(Rect::new(left, top, right, bottom));
            let holder = places.get(&world.store.parent(id)).filter(|_| !tree.is_modal(id));
            nodes[holder.copied().unwrap_or(0)].1.push_child(NodeId(id.0));
            places.insert(id, nodes.len());
            nodes.push((NodeId(id.0), node));
        }
        // What the keys work on is the target of a drag, or the chosen row of a list.
        let focus = tree.drag_target().or(tree.focus_of(world.own_player()));
        let row = focus.and_then(|list| tree.views_in(list).into_iter().find(|&row| self.is_selected(session, row)));
        let focus = row.or(focus).filter(|id| places.contains_key(id)).map_or(WINDOW, |id| NodeId(id.0));
        TreeUpdate { nodes, tree: Some(TreeInfo::new(WINDOW)), tree_id: TreeId::ROOT, focus }
    }
}

fn set_range(node: &mut Node, [value, least, most]: [f64; 3]) {
    node.set_numeric_value(value);
    node.set_min_numeric_value(least);
    node.set_max_numeric_value(most);
}

/// What a view and those in it say, without marks such as ticks and arrows.
fn words_in(session: &Session, id: ObjectId) -> String {
    let (world, tree) = (session.world(), session.world().views());
    let (own, mut waiting) = (session.presenter.views.plain_text(world, id), tree.views_in(id));
    let mut words = vec![own.clone()];
    waiting.reverse();
    while let Some(inner) = waiting.pop() {
        // A field speaks for itself, and its text may be secret.
        if tree.is_shown(inner) && !tree.stands_apart(inner) && !world.store.is_a(inner, native!("TextInput")) {
            let text = session.presenter.views.plain_text(world, inner);
            words.extend(Some(text).filter(|text| *text != own && text.contains(char::is_alphanumeric)));
            waiting.extend(tree.views_in(inner).into_iter().rev());
        }
    }
    words.retain(|text| !text.is_empty());
    words.join(", ")
}

pub(crate) fn obey(session: &mut Session, request: &ActionRequest) {
    let (world, id) = (session.world(), ObjectId(request.target_node.0));
    let is_usable = world.store.is_a(id, native!("View")) && world.views().can_use(id);
    let Some(view) = is_usable.then(|| ClickTarget::of(world, id)).flatten() else { return };
    let focus = Input::View(ViewInput::Focus(Some(view.clone())));
    let key = |key| Input::View(ViewInput::Navigate { key, player: 1 });
    let inputs = match request.action {
        Action::Click => vec![Input::Click(view)],
        Action::Focus => vec![focus],
        Action::Increment => vec![focus, key(MenuKey::Right)],
        Action::Decrement => vec![focus, key(MenuKey::Left)],
        _ => Vec::new(),
    };
    for input in inputs {
        give(session, Some(input));
    }
}

//! Which views the pointer is on and has pressed.

use lindwurm_base::{Name, SchemaEnum, native};
use lindwurm_vm::{Cell, ObjectId, Ref};
use lindwurm_world::{Column, Store};

use super::{ViewTree, dragging};
use crate::World;
use crate::input::PointerButton;
use crate::run::Run;

impl ViewTree<'_> {
    /// The innermost view that the pointer is on.
    pub fn hovered(&self) -> Option<ObjectId> {
        let hovered = self.store.each(native!("View")).filter(|&id| self.store.get(id, self.columns.view.hovered));
        hovered.max_by_key(|&id| self.chain(id).count())
    }
}

impl World {
    /// Whether a view does anything with the pointer, a click apart, so that it must not reach what is behind.
    pub fn takes_pointer(&self, id: ObjectId) -> bool {
        self.views().has_payload(id)
            || [native!("pointer_down"), native!("pointer_up")].iter().any(|&event| self.hears(id, event))
    }

    fn nearest_hearing(&self, from: ObjectId, event: Name) -> Option<ObjectId> {
        self.views().chain(from).find(|&id| self.hears(id, event))
    }
}

/// Makes a flag true of these views alone. Gives those that have lost it, and those that have got it.
pub(super) fn flag_only(store: &mut Store, flag: Column<bool>, views: &[ObjectId]) -> [Vec<ObjectId>; 2] {
    let lost: Vec<_> = store.each(native!("View")).filter(|id| store.get(*id, flag) && !views.contains(id)).collect();
    let got: Vec<_> = views.iter().copied().filter(|&id| !store.get(id, flag)).collect();
    for &id in lost.iter().chain(&got) {
        store.set(id, flag, !store.get(id, flag));
    }
    [lost, got]
}

pub(super) fn hover(run: &mut Run, id: ObjectId) {
    let chain: Vec<_> = run.world.views().chain(id).collect();
    let [left, entered] = flag_only(&mut run.world.store, run.world.features.views.view.hovered, &chain);
    dragging::follow_pointer(run.world, id);
    for view in left {
        run.send(view, native!("pointer_leave"), Cell::default());
    }
    for view in entered.into_iter().rev() {
        run.send(view, native!("pointer_enter"), Cell::default());
    }
}

pub(super) fn set_button(run: &mut Run, id: ObjectId, button: PointerButton, is_down: bool) {
    if button == PointerButton::Left {
        let chain: Vec<_> = run.world.views().chain(id).filter(|_| is_down).collect();
        flag_only(&mut run.world.store, run.world.features.views.view.pressed, &chain);
    }
    let event = if is_down { native!("pointer_down") } else { native!("pointer_up") };
    if let Some(view) = run.world.nearest_hearing(id, event) {
        run.send(view, event, Cell::words(&[button.word().to_word()]));
    }
}

pub(super) fn follow_link(run: &mut Run, id: ObjectId, target: &str) {
    if let Some(view) = run.world.nearest_hearing(id, native!("link_click")) {
        run.send(view, native!("link_click"), Cell { words: &[], refs: &[Ref::from_text(target)] });
    }
}

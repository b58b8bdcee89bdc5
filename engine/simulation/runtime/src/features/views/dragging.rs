//! Drag and drop. With keys, the dragged view goes from one target to the next.

use lindwurm_base::native;
use lindwurm_program::Handler;
use lindwurm_vm::{Cell, ObjectId, Word};

use super::ViewTree;
use super::navigation::ask_view;
use super::pointing::flag_only;
use crate::events::state_of;
use crate::run::Run;
use crate::{MenuKey, World};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum By {
    Pointer,
    Keys,
}

impl ViewTree<'_> {
    pub fn has_payload(&self, id: ObjectId) -> bool {
        self.store.is_live(self.store.get(id, self.columns.view.payload))
    }

    /// The view that is being dragged.
    pub fn drag_source(&self) -> Option<ObjectId> {
        self.store.each(native!("View")).find(|&id| self.store.get(id, self.columns.view.dragged) != ObjectId::NONE)
    }

    pub fn is_dragged_by_keys(&self, id: ObjectId) -> bool {
        self.store.get(id, self.columns.view.dragged_by_keys)
    }

    /// The view that would get the drop.
    pub fn drag_target(&self) -> Option<ObjectId> {
        self.store.each(native!("View")).find(|&id| self.store.get(id, self.columns.view.drag_over))
    }

    /// The view at or around one that takes the drag.
    fn target_around(&self, id: ObjectId) -> Option<ObjectId> {
        self.chain(id).find(|&view| self.store.get(view, self.columns.view.takes_drag))
    }
}

fn takes(run: &mut Run, id: ObjectId, payload: ObjectId) -> bool {
    let store = &run.world.store;
    let fits = |handler: &Handler| {
        handler.event == native!("drag_drop")
            && handler.state.is_none_or(|state| Some(state) == state_of(store, id, store.layout(id)))
            && handler.narrows_to.is_none_or(|class| store.is_a(payload, class))
    };
    let is_awaited = || !run.world.state.tasks.listeners(native!("drag_drop"), id).is_empty();
    store.is_live(id)
        && store.is_live(payload)
        && (store.layout(id).handlers.iter().any(fits) || is_awaited())
        && ask_view(run, id, native!("can_drop"), payload.0, bool::read) == Some(true)
}

/// Says whether the view is now being dragged. Keys pick up only what can be dropped somewhere.
pub(super) fn begin(run: &mut Run, source: ObjectId, by: By) -> bool {
    end(run, ObjectId::NONE);
    let columns = run.world.features.views.view;
    if !run.world.store.is_live(source) || !run.world.views().has_payload(source) {
        return false;
    }
    let (payload, mut targets) = (run.world.store.get(source, columns.payload), run.world.views().within_reach());
    let (tree, dragger) = (run.world.views(), run.world.views().player_of(source));
    targets.retain(|&id| dragger == 0 || [0, dragger].contains(&tree.player_of(id)));
    // One slot among others is where the keys count from.
    let is_a_slot = takes(run, source, payload);
    targets.retain(|&id| id != source && takes(run, id, payload));
    targets.retain(|&id| run.world.store.is_live(id));
    if by == By::Keys && targets.is_empty() || !run.world.store.is_live(source) {
        return false;
    }
    let store = &mut run.world.store;
    store.set(source, columns.dragged, payload);
    store.set(source, columns.dragged_by_keys, by == By::Keys);
    flag_only(store, columns.takes_drag, &targets);
    if by == By::Keys && !is_a_slot {
        flag_only(store, columns.drag_over, &targets[..1]);
    }
    follow_pointer(run.world, run.world.views().hovered().unwrap_or(ObjectId::NONE));
    run.send(source, native!("drag_start"), Cell::default());
    true
}

pub(super) fn follow_pointer(world: &mut World, hovered: ObjectId) {
    let tree = world.views();
    if tree.drag_source().is_some_and(|source| !tree.is_dragged_by_keys(source)) {
        let target = tree.target_around(hovered);
        flag_only(&mut world.store, world.features.views.view.drag_over, target.as_slice());
    }
}

/// Drops what is being dragged on the target at or around a view, or else puts it back.
pub(super) fn end(run: &mut Run, over: ObjectId) {
    let (tree, columns) = (run.world.views(), run.world.features.views.view);
    let (source, target) = (tree.drag_source(), tree.target_around(over).filter(|&id| tree.can_use(id)));
    for flag in [columns.takes_drag, columns.drag_over, columns.dragged_by_keys] {
        flag_only(&mut run.world.store, flag, &[]);
    }
    let Some(source) = source else { return };
    let payload = run.world.store.get(source, columns.dragged);
    run.world.store.set(source, columns.dragged, ObjectId::NONE);
    let target = target.filter(|&id| takes(run, id, payload));
    if let Some(target) = target {
        run.send(target, native!("drag_drop"), Cell::words(&[payload.0, source.0]));
    }
    run.send(source, native!("drag_end"), Cell::words(&[target.is_some().into()]));
}

/// Ends a drag whose view is gone or out of reach, or has come to stand for something else.
pub(super) fn end_if_lost(run: &mut Run) {
    let (tree, store, columns) = (run.world.views(), &run.world.store, run.world.features.views.view);
    let is_lost = match tree.drag_source() {
        Some(source) => {
            !tree.can_use(source)
                || !tree.has_payload(source)
                || store.get(source, columns.payload) != store.get(source, columns.dragged)
        }
        None => store.each(native!("View")).any(|id| store.get(id, columns.takes_drag)),
    };
    if is_lost {
        end(run, ObjectId::NONE);
    }
}

/// Says whether the key picked something up, or worked what is being dragged.
pub(super) fn take_key(run: &mut Run, key: MenuKey, player: u8) -> bool {
    let (tree, columns) = (run.world.views(), run.world.features.views.view);
    let Some(source) = tree.drag_source() else {
        let focus = tree.focus_of(player).filter(|&id| key == MenuKey::Accept && tree.has_payload(id));
        return focus.is_some_and(|id| begin(run, id, By::Keys));
    };
    if ![0, player.into()].contains(&tree.player_of(source)) {
        return false;
    }
    let target = tree.drag_target().unwrap_or(ObjectId::NONE);
    match key {
        MenuKey::Back => end(run, ObjectId::NONE),
        _ if !tree.is_dragged_by_keys(source) => {}
        MenuKey::Accept => end(run, target),
        _ if key.moves() => {
            let (from, payload) = (tree.drag_target().unwrap_or(source), tree.store.get(source, columns.dragged));
            let is_a_slot = takes(run, source, payload);
            let tree = run.world.views();
            let mut places = tree.within_reach();
            places.retain(|&id| tree.store.get(id, columns.takes_drag) || id == source && is_a_slot);
            let next = tree.neighbour_among(from, key, &places).or(places.first().copied()).filter(|&id| id != source);
            flag_only(&mut run.world.store, columns.drag_over, next.as_slice());
        }
        _ => {}
    }
    true
}

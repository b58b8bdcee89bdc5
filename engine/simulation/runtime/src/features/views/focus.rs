//! Who has the focus. Each focusable view remembers when it last had it, and the latest that can be reached has it
//! now; so closing a dialog or turning back a page returns it to where it was.

use std::collections::BTreeMap;

use lindwurm_base::native;
use lindwurm_vm::{Cell, ObjectId};
use lindwurm_world::Store;

use super::{ViewTree, Views};
use crate::World;
use crate::run::Run;

impl ViewTree<'_> {
    pub fn is_focusable(&self, id: ObjectId) -> bool {
        self.store.get(id, self.columns.view.focusable) || self.has_payload(id)
    }

    /// The view that a player's keys go to.
    pub fn focus_of(&self, player: u8) -> Option<ObjectId> {
        let focused = || self.store.each(native!("View")).filter(|&id| self.store.get(id, self.columns.view.focused));
        [player.into(), 0].into_iter().find_map(|whose| focused().find(|&id| self.player_of(id) == whose))
    }

    /// The focusable views that can be reached, as they are written.
    pub(super) fn focus_ring(&self) -> Vec<ObjectId> {
        let mut ring = self.within_reach();
        ring.retain(|&id| self.is_focusable(id));
        ring
    }
}

fn make_latest(store: &mut Store, views: &Views, id: ObjectId) {
    let order = views.view.focus_order;
    let others = store.each(native!("View")).filter(|&other| other != id);
    let latest = others.map(|other| store.get(other, order)).max().unwrap_or(0);
    if store.get(id, order) <= latest {
        store.set(id, order, latest + 1);
    }
}

/// Asks that a view, or none, have the focus. A view that is in no menu does not get it back once it has lost it.
pub(super) fn request(world: &mut World, wanted: Option<ObjectId>) {
    let (store, views) = (&mut world.store, &world.features.views);
    let order = views.view.focus_order;
    let loses_it =
        |&id: &ObjectId| store.get(id, order) != 0 && !views.tree(store).is_in_menu(id) && Some(id) != wanted;
    for id in store.each(native!("View")).filter(loses_it).collect::<Vec<_>>() {
        store.set(id, order, 0);
    }
    if let Some(id) = wanted {
        make_latest(store, views, id);
    }
}

/// For each player who has views of their own, and for anyone: the view that is to have the focus.
fn choose(store: &mut Store, views: &Views, candidates: &[ObjectId]) -> BTreeMap<i64, ObjectId> {
    let (tree, order) = (views.tree(store), views.view.focus_order);
    let modals = tree.modals();
    let can_have_it = |&id: &ObjectId| tree.is_focusable(id) && tree.is_within_reach(id, &modals);
    let mut reachable: Vec<_> = candidates.iter().copied().filter(can_have_it).collect();
    reachable.sort_by_key(|&id| store.get(id, order));
    let remembered = reachable.iter().filter(|&&id| store.get(id, order) > 0);
    let mut chosen: BTreeMap<_, _> = remembered.map(|&id| (tree.player_of(id), id)).collect();
    if reachable.iter().any(|&id| !chosen.contains_key(&tree.player_of(id)) && tree.is_in_menu(id)) {
        for id in tree.focus_ring() {
            let tree = views.tree(store);
            if tree.is_in_menu(id) && *chosen.entry(tree.player_of(id)).or_insert(id) == id {
                make_latest(store, views, id);
            }
        }
    }
    chosen
}

/// Gives the focus to the views that are to have it, and says whether it moved.
pub(super) fn settle(run: &mut Run) -> bool {
    let (store, views) = (&mut run.world.store, &run.world.features.views);
    let columns = views.view;
    let matters = |&id: &ObjectId| {
        views.tree(store).is_focusable(id) || [columns.modal, columns.focused].iter().any(|&it| store.get(id, it))
    };
    let mut candidates: Vec<_> = store.each(native!("View")).filter(matters).collect();
    if candidates.is_empty() || !store.has_started(store.scene()) {
        return false;
    }
    candidates.sort_unstable();
    // A modal view's `focus_order` tells when it was opened.
    for &id in &candidates {
        if !store.get(id, columns.modal) {
            continue;
        }
        if !views.tree(store).is_shown(id) {
            store.set(id, columns.focus_order, 0);
        } else if store.get(id, columns.focus_order) == 0 {
            make_latest(store, views, id);
        }
    }
    let chosen = choose(store, views, &candidates);
    let is_chosen = |id| chosen.values().any(|&focus| focus == id);
    candidates.retain(|&id| store.get(id, columns.focused) != is_chosen(id));
    for &id in &candidates {
        store.set(id, columns.focused, is_chosen(id));
    }
    for &id in candidates.iter().filter(|&&id| is_chosen(id)) {
        run.send(id, native!("focus"), Cell::default());
    }
    !candidates.is_empty()
}

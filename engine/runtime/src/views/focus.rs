//! Who has the focus. Each focusable view remembers when it last had it, and the latest that can be reached has it
//! now; so closing a dialog or turning back a page returns it to where it was.

use std::collections::BTreeMap;

use lindwurm_base::native;
use lindwurm_vm::{Cell, ObjectId};

use crate::World;
use crate::game::Run;

impl World {
    pub fn is_focusable(&self, id: ObjectId) -> bool {
        self.get(id, self.columns.views.view.focusable)
    }

    /// The view that a player's keys go to.
    pub fn focus_of(&self, player: u8) -> Option<ObjectId> {
        let focused = || self.each(native!("View")).filter(|&id| self.get(id, self.columns.views.view.focused));
        [player.into(), 0].into_iter().find_map(|whose| focused().find(|&id| self.player_of(id) == whose))
    }

    /// The focusable views that can be reached, as they are written.
    pub(super) fn focus_ring(&self) -> Vec<ObjectId> {
        let (modals, mut ring, mut waiting) = (self.modals(), Vec::new(), self.view_roots());
        waiting.reverse();
        while let Some(id) = waiting.pop() {
            ring.extend((self.is_focusable(id) && self.is_within_reach(id, &modals)).then_some(id));
            waiting.extend(self.views_in(id).into_iter().rev().filter(|&inner| !self.is_modal(inner)));
        }
        ring
    }

    fn make_latest(&mut self, id: ObjectId) {
        let order = self.columns.views.view.focus_order;
        let others = self.each(native!("View")).filter(|&other| other != id).map(|other| self.get(other, order));
        let latest = others.max().unwrap_or(0);
        if self.get(id, order) <= latest {
            self.set(id, order, latest + 1);
        }
    }

    /// Asks for the focus. A view that is in no menu does not get it back once it has lost it.
    pub(super) fn ask_for_focus(&mut self, id: Option<ObjectId>) {
        let order = self.columns.views.view.focus_order;
        let is_loose = |&view: &ObjectId| self.get(view, order) != 0 && !self.is_in_menu(view) && Some(view) != id;
        for view in self.each(native!("View")).filter(is_loose).collect::<Vec<_>>() {
            self.set(view, order, 0);
        }
        id.into_iter().for_each(|id| self.make_latest(id));
    }

    /// For each player who has views of their own, and for anyone: the view that is to have the focus.
    fn choose_focus(&mut self, focusable: &[ObjectId]) -> BTreeMap<i64, ObjectId> {
        let (order, modals) = (self.columns.views.view.focus_order, self.modals());
        let mut reachable: Vec<_> = focusable.iter().copied().filter(|&id| self.is_within_reach(id, &modals)).collect();
        reachable.sort_by_key(|&id| self.get(id, order));
        let remembered = reachable.iter().filter(|&&id| self.get(id, order) > 0);
        let mut chosen: BTreeMap<_, _> = remembered.map(|&id| (self.player_of(id), id)).collect();
        if reachable.iter().any(|&id| !chosen.contains_key(&self.player_of(id)) && self.is_in_menu(id)) {
            for id in self.focus_ring() {
                if self.is_in_menu(id) && *chosen.entry(self.player_of(id)).or_insert(id) == id {
                    self.make_latest(id);
                }
            }
        }
        chosen
    }
}

impl Run<'_> {
    /// Says whether the focus moved.
    pub(super) fn settle_focus(&mut self) -> bool {
        let (columns, world) = (self.world.columns.views.view, &mut *self.world);
        let matters = |&id: &ObjectId| world.is_focusable(id) || world.is_modal(id) || world.get(id, columns.focused);
        let mut views: Vec<_> = world.each(native!("View")).filter(matters).collect();
        if views.is_empty() || !world.object(world.scene).started {
            return false;
        }
        views.sort_unstable_by_key(|id| id.0);
        for &modal in &views {
            match (world.is_modal(modal), world.is_view_shown(modal)) {
                (true, false) => world.set(modal, columns.focus_order, 0),
                (true, true) if world.get(modal, columns.focus_order) == 0 => world.make_latest(modal),
                _ => {}
            }
        }
        let focusable: Vec<_> = views.iter().copied().filter(|&id| world.is_focusable(id)).collect();
        let chosen = world.choose_focus(&focusable);
        let is_chosen = |id| chosen.values().any(|&focus| focus == id);
        views.retain(|&id| world.get(id, columns.focused) != is_chosen(id));
        views.iter().for_each(|&id| world.set(id, columns.focused, is_chosen(id)));
        for &id in views.iter().filter(|&&id| is_chosen(id)) {
            self.send(id, native!("focus"), Cell::default());
        }
        !views.is_empty()
    }
}

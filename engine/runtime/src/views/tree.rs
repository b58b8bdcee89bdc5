//! Which views are in which, and which can be seen and used.

use lindwurm_base::native;
use lindwurm_vm::ObjectId;

use crate::World;
use crate::layout::Role;

impl World {
    /// A view and those around it, from the inside out.
    pub fn view_chain(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        let view = |id| (self.role(id) == Some(Role::View)).then_some(id);
        std::iter::successors(view(id), move |&inner| view(self.parent(inner)))
    }

    /// The views in a view: its parts as they are written, and then the others by age.
    pub fn views_in(&self, id: ObjectId) -> Vec<ObjectId> {
        let mut views = self.children(id);
        if self.is_a(id, native!("Repeater")) {
            views.extend(self.copies_in(id));
        }
        views
    }

    /// The nearest object at or above this one that is no view.
    pub fn view_owner(&self, id: ObjectId) -> ObjectId {
        self.view_chain(id).last().map_or(id, |outermost| self.parent(outermost))
    }

    pub fn is_view_shown(&self, id: ObjectId) -> bool {
        let columns = &self.columns.views;
        self.is_live(id)
            && self.view_chain(id).all(|view| self.get(view, columns.view.visible))
            && self.entity_chain(self.view_owner(id)).all(|entity| self.get(entity, columns.entity.visible))
    }

    pub fn is_view_enabled(&self, id: ObjectId) -> bool {
        self.view_chain(id).all(|view| self.get(view, self.columns.views.view.enabled))
    }

    pub fn is_modal(&self, id: ObjectId) -> bool {
        self.get(id, self.columns.views.view.modal)
    }

    /// The shown views that are placed by themselves, back to front: those in no view, and the modal ones.
    pub fn view_roots(&self) -> Vec<ObjectId> {
        let columns = self.columns.views.view;
        let is_root = |id| self.is_modal(id) || self.role(self.parent(id)) != Some(Role::View);
        let mut roots: Vec<_> =
            self.each(native!("View")).filter(|&id| is_root(id) && self.is_view_shown(id)).collect();
        let opened = |id| if self.is_modal(id) { self.get(id, columns.focus_order) } else { 0 };
        roots.sort_by_key(|&id| (self.get(id, columns.order), self.is_modal(id), opened(id), id.0));
        roots
    }

    /// Whose a view is; 0 is anyone's.
    pub(super) fn player_of(&self, id: ObjectId) -> i64 {
        let players = self.view_chain(id).map(|view| self.get(view, self.columns.views.view.for_player));
        players.into_iter().find(|&player| player != 0).unwrap_or(0)
    }

    /// The shown modal views, back to front.
    pub(super) fn modals(&self) -> Vec<ObjectId> {
        let columns = self.columns.views.view;
        let mut modals: Vec<_> =
            self.each(native!("View")).filter(|&id| self.is_modal(id) && self.is_view_shown(id)).collect();
        modals.sort_by_key(|&id| (self.get(id, columns.order), self.get(id, columns.focus_order), id.0));
        modals
    }

    /// The modal view that a player is held in.
    pub(super) fn modal_for(&self, modals: &[ObjectId], player: i64) -> Option<ObjectId> {
        modals.iter().copied().rfind(|&modal| [0, player].contains(&self.player_of(modal)))
    }

    pub(super) fn is_within_reach(&self, id: ObjectId, modals: &[ObjectId]) -> bool {
        self.is_view_shown(id)
            && self.is_view_enabled(id)
            && self
                .modal_for(modals, self.player_of(id))
                .is_none_or(|modal| self.view_chain(id).any(|view| view == modal))
    }

    /// Whether a player could use the view: it is shown, enabled, and behind no modal one.
    pub fn can_use_view(&self, id: ObjectId) -> bool {
        self.is_within_reach(id, &self.modals())
    }

    /// Why a view that is shown cannot be used, as the rest of a sentence about it.
    pub fn hindrance(&self, id: ObjectId) -> Option<String> {
        if !self.is_a(id, native!("View")) || !self.is_view_shown(id) || self.can_use_view(id) {
            return None;
        }
        Some(match self.modal_for(&self.modals(), self.player_of(id)).filter(|_| self.is_view_enabled(id)) {
            Some(modal) => format!("is behind the modal view `{}`", self.describe(modal)),
            None => "is disabled".to_owned(),
        })
    }

    pub fn is_in_menu(&self, id: ObjectId) -> bool {
        self.view_chain(id).any(|view| self.get(view, self.columns.views.view.is_menu) || self.is_modal(view))
    }

    pub fn theme_of(&self, id: ObjectId) -> ObjectId {
        let columns = &self.columns.views;
        let own = self.view_chain(id).map(|view| self.get(view, columns.view.theme));
        let mut themes = own.chain([self.get(self.game, columns.game.theme)]).chain(self.global(native!("dark_theme")));
        themes.find(|&theme| self.is_live(theme)).unwrap_or_default()
    }
}

//! Which views are in which, and which can be seen and used.

use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Role, Store};

use super::Views;

/// A world's views, to be read.
#[derive(Clone, Copy)]
pub struct ViewTree<'a> {
    pub(super) store: &'a Store,
    pub(super) columns: &'a Views,
    pub(super) tasks: Option<&'a crate::tasks::Tasks>,
}

impl<'a> ViewTree<'a> {
    /// A view and those around it, from the inside out.
    pub fn chain(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> + use<'a> {
        self.store.chain_of(id, Role::View)
    }

    /// The views in a view: its parts as they are written, and then the others by age.
    pub fn views_in(&self, id: ObjectId) -> Vec<ObjectId> {
        let mut views = self.store.children(id);
        if self.store.is_a(id, native!("Repeater")) {
            views.extend(self.copies_in(id));
        }
        views
    }

    /// The nearest object at or above this one that is no view.
    pub fn owner(&self, id: ObjectId) -> ObjectId {
        self.chain(id).last().map_or(id, |outermost| self.store.parent(outermost))
    }

    pub fn is_shown(&self, id: ObjectId) -> bool {
        let columns = self.columns;
        self.store.is_live(id)
            && self.chain(id).all(|view| self.store.get(view, columns.view.visible))
            && self
                .store
                .entity_chain(self.owner(id))
                .all(|entity| self.store.get(entity, self.store.entity_columns().visible))
    }

    pub fn is_enabled(&self, id: ObjectId) -> bool {
        self.chain(id).all(|view| self.store.get(view, self.columns.view.enabled))
    }

    pub fn is_modal(&self, id: ObjectId) -> bool {
        self.store.get(id, self.columns.view.modal)
    }

    /// Whether it is a Tooltip or a DragPreview, which are only looked at.
    fn is_passing(&self, id: ObjectId) -> bool {
        self.store.is_a(id, native!("Tooltip")) || self.store.is_a(id, native!("DragPreview"))
    }

    /// Whether it takes no place in its holder.
    pub fn stands_apart(&self, id: ObjectId) -> bool {
        self.is_modal(id) || self.is_passing(id)
    }

    /// The views that a player could use, as they are written.
    pub(super) fn within_reach(&self) -> Vec<ObjectId> {
        let (modals, mut found, mut waiting) = (self.modals(), Vec::new(), self.roots());
        waiting.reverse();
        while let Some(id) = waiting.pop() {
            if self.is_within_reach(id, &modals) {
                found.push(id);
            }
            waiting.extend(self.views_in(id).into_iter().rev().filter(|&inner| !self.stands_apart(inner)));
        }
        found
    }

    /// The Language that the Game is written with.
    pub fn original_language(&self) -> ObjectId {
        let program = self.store.program();
        let name = program.game.and_then(|game| program.object(game)?.value(native!("language")).as_global());
        name.and_then(|name| self.store.global(name)).unwrap_or(ObjectId::NONE)
    }

    pub fn text_scale(&self) -> f32 {
        self.store.get(self.store.game(), self.columns.game.text_scale).clamp(0.5, 3.0) as f32
    }

    /// The shown views that are placed by themselves, back to front: those in no view, and the modal ones.
    pub fn roots(&self) -> Vec<ObjectId> {
        let columns = self.columns.view;
        let is_root = |id| self.is_modal(id) || self.store.role(self.store.parent(id)) != Some(Role::View);
        let mut roots: Vec<_> =
            self.store.each(native!("View")).filter(|&id| is_root(id) && self.is_shown(id)).collect();
        let opened = |id| if self.is_modal(id) { self.store.get(id, columns.focus_order) } else { 0 };
        roots.sort_by_key(|&id| (self.store.get(id, columns.order), self.is_modal(id), opened(id), id.0));
        roots
    }

    /// Whose a view is; 0 is anyone's.
    pub(super) fn player_of(&self, id: ObjectId) -> i64 {
        let mut players = self.chain(id).map(|view| self.store.get(view, self.columns.view.for_player));
        players.find(|&player| player != 0).unwrap_or(0)
    }

    /// The shown modal views, back to front.
    pub(super) fn modals(&self) -> Vec<ObjectId> {
        let columns = self.columns.view;
        let mut modals: Vec<_> =
            self.store.each(native!("View")).filter(|&id| self.is_modal(id) && self.is_shown(id)).collect();
        modals.sort_by_key(|&id| (self.store.get(id, columns.order), self.store.get(id, columns.focus_order), id.0));
        modals
    }

    /// The modal view that a player is held in.
    pub(super) fn modal_for(&self, modals: &[ObjectId], player: i64) -> Option<ObjectId> {
        modals.iter().copied().rfind(|&modal| [0, player].contains(&self.player_of(modal)))
    }

    pub(super) fn is_within_reach(&self, id: ObjectId, modals: &[ObjectId]) -> bool {
        self.is_shown(id)
            && self.is_enabled(id)
            && !self.chain(id).any(|view| self.is_passing(view))
            && self.modal_for(modals, self.player_of(id)).is_none_or(|modal| self.chain(id).any(|view| view == modal))
    }

    /// Whether a player could use the view: it is shown, enabled, and behind no modal one.
    pub fn can_use(&self, id: ObjectId) -> bool {
        self.is_within_reach(id, &self.modals())
    }

    /// Why a view that is shown cannot be used, as the rest of a sentence about it.
    pub fn hindrance(&self, id: ObjectId) -> Option<String> {
        if !self.store.is_a(id, native!("View")) || !self.is_shown(id) || self.can_use(id) {
            return None;
        }
        Some(match self.modal_for(&self.modals(), self.player_of(id)).filter(|_| self.is_enabled(id)) {
            Some(modal) => format!("is behind the modal view `{}`", self.store.describe(modal)),
            None => "is disabled".to_owned(),
        })
    }

    pub fn is_in_menu(&self, id: ObjectId) -> bool {
        self.chain(id).any(|view| self.store.get(view, self.columns.view.is_menu) || self.is_modal(view))
    }

    pub fn theme_of(&self, id: ObjectId) -> ObjectId {
        let columns = self.columns;
        let own = self.chain(id).map(|view| self.store.get(view, columns.view.theme));
        let mut themes = own
            .chain([self.store.get(self.store.game(), columns.game.theme)])
            .chain(self.store.global(native!("dark_theme")));
        themes.find(|&theme| self.store.is_live(theme)).unwrap_or_default()
    }
}

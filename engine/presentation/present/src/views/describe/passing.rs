//! What is shown only for a while: tooltips, and the view that is being dragged.

use glam::Vec2;
use lindwurm_base::{Name, native};
use lindwurm_ui::{Place, Root};
use lindwurm_vm::ObjectId;

use super::Describer;
use crate::views::overlay::{self, DRAG_PREVIEW, TOOLTIP, make_inert};

impl Describer<'_> {
    fn shown_part(&self, id: ObjectId, class: Name) -> Option<ObjectId> {
        let store = &self.world.store;
        store
            .all_children(id)
            .find(|&part| store.is_live(part) && store.is_a(part, class) && store.get(part, self.columns.view.visible))
    }

    pub fn has_tooltip(&self, id: ObjectId) -> bool {
        !self.world.store.get(id, self.columns.view.tooltip).is_empty()
            || self.shown_part(id, native!("Tooltip")).is_some()
    }

    /// `tip` is that of the piece of its text that the pointer is on.
    pub fn tooltip(&mut self, id: ObjectId, tip: Option<String>, screen: Vec2) -> Root {
        if let Some(own) = self.shown_part(id, native!("Tooltip")).filter(|_| tip.is_none()) {
            let mut root = self.root(own, true, screen);
            make_inert(&mut root.view, TOOLTIP);
            return root;
        }
        let (store, theme) = (&self.world.store, self.theme_of(id));
        let text = self.wording.translated(tip.unwrap_or_else(|| store.get(id, self.columns.view.tooltip)));
        let mut view = overlay::tooltip(text, self.wording.typeface(store, ObjectId::NONE, &theme), &theme);
        view.text.magnification = self.world.views().text_scale();
        self.name_icons(&mut view, &theme);
        let root = Root::new(view, screen);
        Root { scale: root.scale * theme.scale, ..root }
    }

    /// Its DragPreview, or else a copy of it with the pixels that it has.
    pub fn drag_preview(&mut self, id: ObjectId, size: Vec2, screen: Vec2) -> Root {
        let own = self.shown_part(id, native!("DragPreview"));
        let mut root = self.root(own.unwrap_or(id), true, screen);
        make_inert(&mut root.view, DRAG_PREVIEW);
        if own.is_none() {
            root.view.layout.size = size / root.scale;
            root.view.layout.share = Vec2::ZERO;
            root.view.place = Place::default();
            root.view.look.transparency = 0.08;
        }
        root
    }
}

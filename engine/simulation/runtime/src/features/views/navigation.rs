//! What a menu key does. The focus moves by how views are nested in rows, columns and grids.

use lindwurm_base::{Name, SchemaEnum, native};
use lindwurm_vm::{Cell, ObjectId, Word};

use super::{Direction, ViewTree, dragging, editing, focus};
use crate::MenuKey;
use crate::run::Run;

impl ViewTree<'_> {
    /// The views that a key is offered to: from one outwards, as far as a modal one.
    fn offered_from(&self, id: ObjectId) -> Vec<ObjectId> {
        let mut chain: Vec<_> = self.chain(id).collect();
        chain.truncate(chain.iter().position(|&view| self.is_modal(view)).map_or(chain.len(), |modal| modal + 1));
        chain
    }

    fn dismissed_by(&self, player: u8) -> Option<ObjectId> {
        let from = self.focus_of(player).or_else(|| self.modal_for(&self.modals(), player.into()))?;
        let is_awaited = |id| self.tasks.is_some_and(|tasks| !tasks.listeners(native!("dismiss"), id).is_empty());
        self.offered_from(from)
            .into_iter()
            .find(|&id| self.store.layout(id).handles(native!("dismiss")) || is_awaited(id))
    }

    /// The views that a player can move the focus among.
    fn ring_for(&self, player: u8) -> Vec<ObjectId> {
        let whose = self.focus_of(player).map(|focus| self.player_of(focus));
        let mut ring = self.focus_ring();
        ring.retain(|&id| whose.map_or([0, player.into()], |whose| [whose; 2]).contains(&self.player_of(id)));
        ring
    }

    /// Whether a key would do anything in a menu, and so should not reach the game. With no focus, only a key that
    /// `is_free` of the game's Actions begins to move it.
    pub fn menus_take(&self, key: MenuKey, player: u8, is_free: bool) -> bool {
        let drags = self.drag_source().is_some_and(|source| [0, player.into()].contains(&self.player_of(source)));
        match (key, self.focus_of(player)) {
            _ if drags && (key.moves() || matches!(key, MenuKey::Accept | MenuKey::Back)) => true,
            (MenuKey::Back, focus) => {
                self.dismissed_by(player).is_some() || focus.is_some_and(|id| !self.is_in_menu(id))
            }
            (_, Some(focus)) => !key.is_for_text() || self.store.is_a(focus, native!("TextInput")),
            (_, None) => is_free && key.moves() && !self.ring_for(player).is_empty(),
        }
    }

    /// By how many places a key goes among a view's children, if it goes among them at all.
    fn places_by(&self, holder: ObjectId, key: MenuKey) -> Option<usize> {
        let (columns, is_vertical) = (self.columns.view, key.is_vertical());
        match self.store.get(holder, columns.columns) {
            count @ 1.. => Some(if is_vertical { count as usize } else { 1 }),
            _ => (is_vertical == (self.store.word(holder, columns.direction) == Direction::Column)).then_some(1),
        }
    }

    /// Where the focus lands when a key takes it into a view.
    fn entered(&self, id: ObjectId, key: MenuKey, ring: &[ObjectId]) -> Option<ObjectId> {
        if ring.contains(&id) {
            return Some(id);
        }
        let mut inner = self.views_in(id);
        if key.goes_back() && self.places_by(id, key).is_some() {
            inner.reverse();
        }
        inner.into_iter().find_map(|view| self.entered(view, key, ring))
    }

    fn neighbour_within(&self, holder: ObjectId, from: ObjectId, key: MenuKey, ring: &[ObjectId]) -> Option<ObjectId> {
        let (stride, columns) = (self.places_by(holder, key)?, self.store.get(holder, self.columns.view.columns));
        let mut views = self.views_in(holder);
        views.retain(|&view| self.store.get(view, self.columns.view.visible) && !self.stands_apart(view));
        let at = views.iter().position(|&view| view == from)?;
        let stays_in_line =
            |to: &usize| columns <= 0 || key.is_vertical() || to / columns as usize == at / columns as usize;
        let onward = |&place: &usize| if key.goes_back() { place.checked_sub(stride) } else { Some(place + stride) };
        let places = std::iter::successors(Some(at), onward).skip(1).take_while(|&to| to < views.len());
        places.take_while(stays_in_line).find_map(|to| self.entered(views[to], key, ring))
    }

    /// The view beside one in the layout, or else the next or the previous of all, so that each can be reached.
    pub(super) fn neighbour_among(&self, from: ObjectId, key: MenuKey, all: &[ObjectId]) -> Option<ObjectId> {
        let in_turn = if key.goes_back() { MenuKey::Previous } else { MenuKey::Next };
        self.neighbour(from, key, all).filter(|&found| found != from).or_else(|| self.neighbour(from, in_turn, all))
    }

    fn neighbour(&self, from: ObjectId, key: MenuKey, ring: &[ObjectId]) -> Option<ObjectId> {
        let around = |views: &[ObjectId], from| -> Option<Vec<ObjectId>> {
            let at = views.iter().position(|&view| view == from)?;
            let mut others: Vec<_> = views[at + 1..].iter().chain(&views[..at]).copied().collect();
            if key.goes_back() {
                others.reverse();
            }
            Some(others)
        };
        if matches!(key, MenuKey::Next | MenuKey::Previous) {
            return around(ring, from)?.first().copied();
        }
        let chain = self.offered_from(from);
        chain.windows(2).find_map(|pair| self.neighbour_within(pair[1], pair[0], key, ring)).or_else(|| {
            // Past a menu's end come the other menus, and then, going up or down, its other end.
            let root = *chain.last()?;
            let roots = around(&self.roots(), root)?.into_iter().chain(key.is_vertical().then_some(root));
            roots.into_iter().find_map(|root| self.entered(root, key, ring))
        })
    }
}

/// Calls a method that is written in script, with one argument of one word.
pub(super) fn ask_view<T>(
    run: &mut Run,
    id: ObjectId,
    method: Name,
    word: u64,
    read: impl FnOnce(Cell) -> T,
) -> Option<T> {
    if !run.world.store.is_live(id) {
        return None;
    }
    run.call(&run.script_method(id, method)?, id, Cell::words(&[word]), read)
}

pub(super) fn navigate(run: &mut Run, key: MenuKey, player: u8) {
    if dragging::take_key(run, key, player) {
        return;
    }
    let focused = run.world.views().focus_of(player);
    if let Some(id) = focused {
        if run.world.store.is_a(id, native!("TextInput")) && editing::take_key(run, id, key) {
            return;
        }
        for view in run.world.views().offered_from(id) {
            if ask_view(run, view, native!("navigate"), key.word().to_word(), bool::read) == Some(true) {
                return;
            }
        }
    }
    if let Some(id) = focused.filter(|&id| {
        key == MenuKey::Accept && run.world.store.is_live(id) && crate::input::answers_clicks(run.world, id)
    }) {
        return run.click(id);
    }
    let tree = run.world.views();
    if key == MenuKey::Back {
        match tree.dismissed_by(player) {
            Some(view) => run.send(view, native!("dismiss"), Cell::default()),
            None => focus::request(run.world, None),
        }
    } else if key.moves() {
        let ring = tree.ring_for(player);
        let next = match focused.filter(|&id| tree.store.is_live(id)) {
            Some(from) => tree.neighbour(from, key, &ring),
            None => ring.first().copied(),
        };
        if next.is_some() {
            focus::request(run.world, next);
        }
    }
}

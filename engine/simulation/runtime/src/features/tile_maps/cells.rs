//! Finds the cell that an entity was made for, without a look at all the pieces.

use glam::IVec2;
use lindwurm_vm::{List, ObjectId, Objects, Ref};
use lindwurm_world::Store;
use rustc_hash::FxHashMap;

use super::Piece;

/// By map, with the list of pieces that it was made from. Laying a map out gives it a new list.
#[derive(Default)]
pub(crate) struct CellIndex(FxHashMap<ObjectId, (Ref, FxHashMap<ObjectId, IVec2>)>);

impl CellIndex {
    pub(super) fn of(&mut self, store: &Store, map: ObjectId, pieces: List<Piece>, entity: ObjectId) -> Option<IVec2> {
        if !self.0.get(&map).is_some_and(|(known, _)| known.is_same(&pieces.0)) {
            if self.0.len() == self.0.capacity() {
                self.0.retain(|&map, _| store.exists(map));
            }
            let cells = pieces.iter().map(|piece| (piece.entity, piece.cell)).collect();
            self.0.insert(map, (pieces.0, cells));
        }
        self.0[&map].1.get(&entity).copied().filter(|_| store.is_alive(entity))
    }
}

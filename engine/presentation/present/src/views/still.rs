//! The last interface, kept for as long as nothing that it was made from changes. Such a frame allocates nothing.

use std::sync::Arc;

use glam::Affine3A;
use lindwurm_asset_store::Assets;
use lindwurm_frame::{Camera, Frame, Interface, Map, Picture};
use lindwurm_program::Program;
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;

use crate::scenery::Scenery;

/// What an interface was made from, besides the views' own fields.
#[derive(Default)]
pub(super) struct Ingredients {
    /// Each entity that a view follows, and where it was.
    pub followed: Vec<(ObjectId, Affine3A)>,
    /// Each Texture that a view names, and its picture.
    pub textures: Vec<(ObjectId, Option<Map>)>,
}

#[derive(Default)]
pub(super) struct Still {
    /// Of the views, the pointer and the picture's size. `None` if the interface cannot be kept.
    digest: Option<u64>,
    program: Program,
    cameras: Vec<Camera>,
    ingredients: Ingredients,
    interface: Interface,
}

fn copy(from: &Interface, to: &mut Interface) {
    to.size = from.size;
    to.atlas = from.atlas.clone();
    to.quads.clone_from(&from.quads);
    to.pictures.clone_from(&from.pictures);
}

impl Still {
    /// Also lets go of the atlas, which can then be added to in place.
    pub fn forget(&mut self) {
        self.digest = None;
        self.interface.atlas = None;
    }

    pub fn keep(&mut self, digest: u64, store: &Store, frame: &Frame, ingredients: Ingredients) {
        if frame.interface.pictures.iter().all(|picture| matches!(picture, Picture::Still(_))) {
            self.digest = Some(digest);
            self.program = store.program().clone();
            self.ingredients = ingredients;
            self.cameras.clone_from(&frame.cameras);
            copy(&frame.interface, &mut self.interface);
        }
    }

    /// Puts the kept interface in the frame if it is still right, and says whether it was.
    pub fn show(&self, digest: u64, (store, assets): (&Store, &Assets), scenery: &Scenery, frame: &mut Frame) -> bool {
        let Ingredients { followed, textures } = &self.ingredients;
        let identity = |map: &Map| (Arc::as_ptr(&map.bitmap), map.crisp, map.repeats);
        let is_same = |(texture, map): &(ObjectId, Option<Map>)| {
            scenery.map(store, assets, *texture).as_ref().map(identity) == map.as_ref().map(identity)
        };
        let holds = self.digest == Some(digest)
            && store.program().differences(&self.program).is_empty()
            && self.cameras.iter().map(|camera| camera.viewport).eq(frame.cameras.iter().map(|camera| camera.viewport))
            && (followed.is_empty() || self.cameras == frame.cameras)
            && followed
                .iter()
                .all(|&(entity, matrix)| store.is_live(entity) && scenery.motion.matrix(store, entity) == matrix)
            && textures.iter().all(is_same);
        if holds {
            copy(&self.interface, &mut frame.interface);
        }
        holds
    }
}

//! The assets that the simulation reads.

use std::sync::Arc;

use lindwurm_base::Name;

use crate::{Bitmap, Mesh};

/// Gives assets by the names of their top-level objects. It may wait for a decoder, so that no result depends on timing.
pub trait AssetSource {
    fn mesh(&self, mesh: Name) -> Option<Arc<Mesh>>;

    fn bitmap(&self, texture: Name) -> Option<Arc<Bitmap>>;
}

/// For a game that runs without its assets.
pub struct NoAssets;

impl AssetSource for NoAssets {
    fn mesh(&self, _: Name) -> Option<Arc<Mesh>> {
        None
    }

    fn bitmap(&self, _: Name) -> Option<Arc<Bitmap>> {
        None
    }
}

//! The pictures of Canvases.

use std::sync::Arc;

use glam::{IVec2, IVec4, UVec2, Vec4, Vec4Swizzles};
use lindwurm_assets::{Bitmap, Image};
use lindwurm_base::{limit_reached, native};
use lindwurm_program::Program;
use lindwurm_vm::{List, ObjectId};
use lindwurm_world::{Store, columns};
use rustc_hash::FxHashMap;

const MOST_PIXELS: u32 = 1 << 25;

columns! {
    struct CanvasColumns for Canvas { blank: Vec4, pixels: List<i64> }
    struct TextureColumns for Texture { size: IVec4 }
}

/// A picture, with the fields that it was made from.
struct Painting {
    size: UVec2,
    blank: Vec4,
    pixels: Vec<u64>,
    bitmap: Arc<Bitmap>,
}

pub(super) struct Painted {
    columns: (CanvasColumns, TextureColumns),
    all: FxHashMap<ObjectId, Painting>,
}

impl Painted {
    pub fn new(program: &Program) -> Self {
        Self { columns: (CanvasColumns::bind(program), TextureColumns::bind(program)), all: FxHashMap::default() }
    }

    pub fn get(&self, id: ObjectId) -> Option<&Arc<Bitmap>> {
        self.all.get(&id).map(|painting| &painting.bitmap)
    }

    pub fn renew(&mut self, store: &Store) {
        let (columns, texture) = self.columns;
        self.all.retain(|&id, _| store.is_live(id));
        let mut left = MOST_PIXELS;
        for id in store.each(native!("Canvas")) {
            let mut size = store.get(id, texture.size).xy().clamp(IVec2::ONE, IVec2::splat(2048)).as_uvec2();
            if size.element_product() > left {
                limit_reached!("all Canvases together show {MOST_PIXELS} pixels; the others are blank");
                size = UVec2::ONE;
            }
            left = left.saturating_sub(size.element_product());
            let (blank, pixels) = (store.get(id, columns.blank), store.words(id, columns.pixels));
            let pixels = if pixels.len() == size.element_product() as usize { pixels } else { &[] };
            if self.all.get(&id).is_some_and(|old| (old.size, old.blank, &old.pixels[..]) == (size, blank, pixels)) {
                continue;
            }
            let mut image = Image::filled(size.x, size.y, blank.to_array().map(|part| (part * 255.0).round() as u8));
            for (pixel, &bits) in image.pixels_mut().iter_mut().zip(pixels) {
                *pixel = (bits as u32).to_be_bytes();
            }
            self.all.insert(id, Painting { size, blank, pixels: pixels.to_vec(), bitmap: Arc::new(image.into()) });
        }
    }
}

//! Sprites' pictures, packed into a few large ones.

use std::sync::{Arc, Weak};

use etagere::{AtlasAllocator, size2};
use glam::{UVec2, uvec2};
use lindwurm_assets::{Bitmap, Image, Layout, Opacity, Texels};
use rustc_hash::FxHashMap;

/// Every device has textures of this size.
const PAGE_SIDE: i32 = 2048;
const LARGEST_PACKED: u32 = 1000;
const GAP: i32 = 2;
/// Beyond so many pixels, pictures that are not in the frame give up their places.
const MOST_KEPT_PIXELS: u32 = 3 << 20;

struct Entry {
    /// Keeps the address from being given to another picture.
    bitmap: Weak<Bitmap>,
    opacity: Opacity,
    /// Its page, and its corner there.
    place: Option<(usize, UVec2)>,
}

#[derive(Default)]
pub(super) struct Atlas {
    /// By address.
    entries: FxHashMap<usize, Entry>,
    pages: Vec<Arc<Bitmap>>,
}

fn address(bitmap: &Arc<Bitmap>) -> usize {
    Arc::as_ptr(bitmap).addr()
}

/// Each picture's page and corner.
fn arranged(bitmaps: &[Arc<Bitmap>], side: i32) -> Option<Vec<(usize, UVec2)>> {
    let mut pages = vec![AtlasAllocator::new(size2(side, side))];
    let place = |bitmap: &Arc<Bitmap>| {
        let size = size2(bitmap.size().x as i32 + GAP, bitmap.size().y as i32 + GAP);
        let mut found = pages.iter_mut().enumerate().find_map(|(page, space)| Some((page, space.allocate(size)?)));
        if found.is_none() && side == PAGE_SIDE {
            found = Some((pages.len(), pages.push_mut(AtlasAllocator::new(size2(side, side))).allocate(size)?));
        }
        found.map(|(page, slot)| (page, uvec2(slot.rectangle.min.x as u32, slot.rectangle.min.y as u32)))
    };
    bitmaps.iter().map(place).collect()
}

impl Atlas {
    /// None for a picture that cannot be packed.
    pub fn opacity_if_small(&mut self, bitmap: &Arc<Bitmap>) -> Option<Opacity> {
        let fits = bitmap.layout() == Layout::Flat
            && bitmap.size().max_element() <= LARGEST_PACKED
            && matches!(bitmap.texels(), Texels::Bytes(_));
        let entry = || Entry { bitmap: Arc::downgrade(bitmap), opacity: bitmap.opacity(), place: None };
        fits.then(|| self.entries.entry(address(bitmap)).or_insert_with(entry).opacity)
    }

    pub fn find(&self, bitmap: &Arc<Bitmap>) -> Option<(Arc<Bitmap>, UVec2)> {
        let (page, corner) = self.entries.get(&address(bitmap))?.place?;
        Some((self.pages[page].clone(), corner))
    }

    pub fn forget_dropped(&mut self) {
        self.entries.retain(|_, entry| entry.bitmap.strong_count() > 0);
        if self.entries.values().all(|entry| entry.place.is_none()) {
            self.pages.clear();
        }
    }

    /// Packs anew if any of these is missing. Earlier ones stay, so that this happens less and less.
    pub fn take_in<'a>(&mut self, wanted: impl Iterator<Item = &'a Arc<Bitmap>> + Clone) {
        if wanted.clone().all(|bitmap| self.find(bitmap).is_some()) {
            return;
        }
        let mut all: Vec<_> =
            self.entries.values_mut().filter_map(|it| it.place.take().and(it.bitmap.upgrade())).collect();
        if all.iter().map(|bitmap| u64::from(bitmap.size().element_product())).sum::<u64>() > MOST_KEPT_PIXELS.into() {
            all.clear();
        }
        all.extend(wanted.cloned());
        let mut seen = rustc_hash::FxHashSet::default();
        all.retain(|bitmap| seen.insert(address(bitmap)));
        all.sort_by_key(|bitmap| std::cmp::Reverse(bitmap.size().y));
        let sides = [256, 512, 1024, PAGE_SIDE].into_iter();
        let Some((side, places)) = sides.filter_map(|side| Some((side as u32, arranged(&all, side)?))).next() else {
            return;
        };
        let count = places.iter().map(|(page, _)| page + 1).max().unwrap_or(0);
        let mut pages = vec![Image::filled(side, side, [0; 4]); count];
        for (bitmap, (page, corner)) in all.iter().zip(places) {
            let Texels::Bytes(texels) = bitmap.texels() else { continue };
            let rows = pages[page].pixels_mut().chunks_mut(side as usize).skip(corner.y as usize);
            for (row, own) in rows.zip(texels.chunks(bitmap.size().x as usize)) {
                row[corner.x as usize..][..own.len()].copy_from_slice(own);
            }
            self.entries.entry(address(bitmap)).and_modify(|entry| entry.place = Some((page, corner)));
        }
        self.pages = pages.into_iter().map(|page| Arc::new(page.into())).collect();
    }
}

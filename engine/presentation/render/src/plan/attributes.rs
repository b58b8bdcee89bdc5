//! The attributes of a frame's instances. They are written over the last frame's, and only the pages that differ go
//! to the device, so what stands still is not uploaded again.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::Vec4;
use lindwurm_base::{SHARE, on_all_cores};
use rayon::prelude::*;

/// In attributes. It is a row of the data's texture too.
const PAGE: usize = crate::textures::LIST_WIDTH;

/// Into the attributes, and how many instances that is.
type Pushed = (Range<usize>, u32);

#[derive(Default)]
pub(crate) struct Attributes {
    /// Whole pages.
    all: Vec<Vec4>,
    used: usize,
    /// By page: the device has something else.
    stale: Vec<AtomicBool>,
}

#[inline(always)]
fn write<const N: usize>(place: &mut [Vec4; N], attributes: [Vec4; N], first: usize, stale: &[AtomicBool]) {
    let differing = place.iter().zip(attributes).map(|(old, new)| old.cmpne(new)).reduce(|a, b| a | b);
    if differing.is_some_and(|lanes| lanes.any()) {
        *place = attributes;
        for flag in [first, first + N - 1].map(|at| &stale[at / PAGE]) {
            // Threads share these lines of cache, which only writing makes costly.
            if !flag.load(Ordering::Relaxed) {
                flag.store(true, Ordering::Relaxed);
            }
        }
    }
}

impl Attributes {
    pub fn begin_frame(&mut self) {
        self.used = 0;
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// What the device needs for this frame's.
    pub fn bytes(&self) -> usize {
        self.used.next_multiple_of(PAGE) * size_of::<Vec4>()
    }

    /// Gives each run of this frame's pages that the device lacks, with its offset in bytes.
    pub fn hand_over(&mut self, lacks_all: bool, mut upload: impl FnMut(u64, &[u8])) {
        if lacks_all {
            self.stale.fill_with(|| true.into());
        }
        let (mut first, pages) = (0, &self.stale[..self.used.div_ceil(PAGE)]);
        for run in pages.chunk_by(|a, b| a.load(Ordering::Relaxed) == b.load(Ordering::Relaxed)) {
            if run[0].load(Ordering::Relaxed) {
                upload(
                    (first * size_of::<Vec4>()) as u64,
                    bytemuck::cast_slice(&self.all[first..][..run.len() * PAGE]),
                );
            }
            first += run.len() * PAGE;
        }
        self.stale[..first / PAGE].fill_with(|| false.into());
    }

    #[inline]
    fn take(&mut self, count: usize) -> Range<usize> {
        self.used += count;
        if self.all.len() < self.used {
            self.all.resize(self.used.next_multiple_of(PAGE), Vec4::ZERO);
            self.stale.resize_with(self.all.len() / PAGE, || true.into());
        }
        self.used - count..self.used
    }

    pub fn push<const N: usize>(&mut self, instances: impl Iterator<Item = [Vec4; N]>) -> Pushed {
        let first = self.used;
        for attributes in instances {
            let room = self.take(N);
            write(&mut self.all[room.clone()].as_chunks_mut().0[0], attributes, room.start, &self.stale);
        }
        (first..self.used, ((self.used - first) / N) as u32)
    }

    pub fn push_all<T: Sync, const N: usize>(
        &mut self,
        things: &[T],
        attributes: impl Fn(&T) -> [Vec4; N] + Sync,
    ) -> Pushed {
        let (room, stale) = (self.take(things.len() * N), &self.stale);
        let places = self.all[room.clone()].as_chunks_mut().0;
        let shares = things.par_chunks(SHARE).zip(places.par_chunks_mut(SHARE)).enumerate().with_min_len(2);
        let fill = |(share, (things, places)): (usize, (&[T], &mut [[Vec4; N]]))| {
            for (number, (thing, place)) in (share * SHARE..).zip(things.iter().zip(places)) {
                write(place, attributes(thing), room.start + number * N, stale);
            }
        };
        on_all_cores(things.len(), || shares.for_each(fill));
        (room, things.len() as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_device_gets_what_has_changed_and_little_else() {
        let (mut attributes, mut device) = (Attributes::default(), vec![0; 1 << 22]);
        let mut frame = |things: &[f32]| {
            attributes.begin_frame();
            attributes.push([[Vec4::ONE; 2]].into_iter());
            let (room, _) = attributes.push_all(things, |&thing| [Vec4::splat(thing); 5]);
            let mut uploaded = 0;
            attributes.hand_over(false, |offset, bytes| {
                device[offset as usize..][..bytes.len()].copy_from_slice(bytes);
                uploaded += bytes.len() / size_of::<Vec4>() / PAGE;
            });
            let wanted: &[u8] = bytemuck::cast_slice(&attributes.all[..room.end]);
            assert!(device.starts_with(wanted) && attributes.all[room.end - 1].x == things[things.len() - 1]);
            uploaded
        };
        let mut things: Vec<_> = (0..20_000).map(|number| number as f32).collect();
        assert_eq!([frame(&things), frame(&things), frame(&things[..9])], [98, 0, 0]);
        // The first of these lies across two pages.
        things[204] = -1.0;
        things[19_999] = -1.0;
        assert_eq!(frame(&things), 3);
    }
}

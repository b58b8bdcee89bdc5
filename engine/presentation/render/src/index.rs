//! A spatial index of spheres, which finds those in a view without testing each.
//!
//! The spheres are sorted along a Z-order curve and bounded in runs, and the runs in runs again. Each frame only the
//! bounds are renewed; the order is, when things have moved so far that the bounds have grown by half.

use glam_simd::{Mat4, Vec3A, Vec4};
use lindwurm_base::SHARE;
use rayon::prelude::*;

const RUN: usize = 32;
const MOST_GROWTH: f32 = 1.5;

/// A sphere that no view holds.
pub(crate) const NOWHERE: Vec4 = Vec4::new(0.0, 0.0, 0.0, f32::NEG_INFINITY);

/// Six planes that face inwards, as the rows of two matrices.
pub(crate) struct Frustum([Mat4; 2]);

impl Frustum {
    pub fn new(view_projection: glam::Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| Vec4::from(view_projection.row(row).to_array()));
        let planes = |planes: [Vec4; 4]| {
            let [a, b, c, d] = planes.map(|plane| plane / plane.truncate().length());
            Mat4::from_cols(a, b, c, d).transpose()
        };
        Self([planes([w + x, w - x, w + y, w - y]), planes([z, w - z, z, z])])
    }

    /// How far inside the sphere's centre is.
    fn depth_of(&self, sphere: Vec4) -> f32 {
        (self.0[0] * sphere.with_w(1.0)).min(self.0[1] * sphere.with_w(1.0)).min_element()
    }

    pub fn touches(&self, sphere: Vec4) -> bool {
        self.depth_of(sphere) >= -sphere.w
    }
}

#[derive(Default)]
pub(crate) struct Index {
    order: Vec<u32>,
    runs: Vec<Vec4>,
    runs_of_runs: Vec<Vec4>,
    /// The sum of the runs' radii after the last sorting.
    tight: f32,
}

fn extent(spheres: impl Iterator<Item = Vec4>) -> (Vec3A, Vec3A) {
    spheres.fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), |(low, high), sphere| {
        let center = Vec3A::from_vec4(sphere);
        (low.min(center - sphere.w), high.max(center + sphere.w))
    })
}

fn around(spheres: impl Iterator<Item = Vec4>) -> Vec4 {
    let (low, high) = extent(spheres);
    if low.x <= high.x { ((low + high) / 2.0).extend(low.distance(high) / 2.0) } else { NOWHERE }
}

/// Puts two zeros between each two of ten bits.
fn spread(bits: u32) -> u32 {
    let masks = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
    masks.into_iter().fold(bits.min(1023), |bits, (shift, mask)| (bits | bits << shift) & mask)
}

impl Index {
    pub fn update(&mut self, spheres: &[Vec4]) {
        if self.order.len() > spheres.len() {
            self.order.retain(|&member| (member as usize) < spheres.len());
        }
        self.order.extend(self.order.len() as u32..spheres.len() as u32);
        if self.bound(spheres) > self.tight * MOST_GROWTH {
            let (low, high) = extent(spheres.iter().filter(|sphere| sphere.w >= 0.0).map(|sphere| sphere.with_w(0.0)));
            let scale = 1024.0 / (high - low).max_element();
            self.order.sort_by_cached_key(|&member| {
                let cell = ((Vec3A::from_vec4(spheres[member as usize]) - low) * scale).as_uvec3();
                spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2
            });
            self.tight = self.bound(spheres);
        }
    }

    fn bound(&mut self, spheres: &[Vec4]) -> f32 {
        self.runs.clear();
        let runs = self.order.par_chunks(RUN).with_min_len(SHARE / RUN + 1);
        self.runs.par_extend(runs.map(|run| around(run.iter().map(|&member| spheres[member as usize]))));
        self.runs_of_runs.clear();
        self.runs_of_runs.extend(self.runs.chunks(RUN).map(|runs| around(runs.iter().copied())));
        let looseness = self.runs.iter().map(|run| run.w.max(0.0)).sum();
        self.tight = self.tight.min(looseness);
        looseness
    }

    /// Calls `found` for each sphere that touches the frustum, and perhaps for some that are [`NOWHERE`].
    pub fn find(&self, spheres: &[Vec4], frustum: &Frustum, mut found: impl FnMut(u32)) {
        let outer = self.runs_of_runs.iter().zip(self.runs.chunks(RUN).zip(self.order.chunks(RUN * RUN)));
        for (_, (runs, members)) in outer.filter(|(bound, _)| frustum.touches(**bound)) {
            for (run, members) in runs.iter().zip(members.chunks(RUN)) {
                let depth = frustum.depth_of(*run);
                let members = members.iter().copied().take_while(|_| depth >= -run.w);
                members
                    .filter(|&member| depth >= run.w || frustum.touches(spheres[member as usize]))
                    .for_each(&mut found);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_testing_each_finds_as_things_move_come_and_go() {
        let (mut index, frustum) = (Index::default(), Frustum::new(lindwurm_frame::Camera::default().lens(1.5)));
        for (round, count) in [3000_u32, 3100, 0, 70, 2500, 2500].into_iter().enumerate() {
            let scatter = |n: u32, salt: u32| (n.wrapping_mul(salt * 2 + 2_654_435_761) >> 8) as f32 % 400.0 - 200.0;
            let sphere = |n: u32| {
                Vec4::new(scatter(n, 1), scatter(n, 7777 + round as u32), scatter(n, 9_876_543), (n % 5) as f32)
            };
            let spheres: Vec<_> = (0..count).map(sphere).collect();
            index.update(&spheres);
            let mut found = Vec::new();
            index.find(&spheres, &frustum, |member| found.push(member));
            found.sort_unstable();
            assert_eq!(found, (0..count).filter(|&n| frustum.touches(spheres[n as usize])).collect::<Vec<_>>());
            assert!(count < 1000 || !found.is_empty() && found.len() < spheres.len() / 2);
        }
    }
}

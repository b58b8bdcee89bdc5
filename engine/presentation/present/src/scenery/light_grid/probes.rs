//! A grid of light probes, laid out as `engine_grid_light` in `indirect.wgsl` reads it.
//!
//! After the corner with the spacing, and the counts, each probe has the light on the six faces of a cube; the nearest
//! wall along each of the six axes; and one more for each of the eight cells around it.

use glam::{BVec3, UVec3, Vec3, Vec4};
use parry3d::bounding_volume::Aabb;

use super::tracer::Tracer;

pub(super) const HEADER: usize = 2;
pub(super) const PROBE: usize = 20;
const MOST_PROBES: f32 = 16_384.0;
const AXES: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
/// In place of a wall.
const OPEN: Vec4 = Vec4::W;
const SHUT: Vec4 = Vec4::NEG_W;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lattice {
    corner: Vec3,
    spacing: f32,
    counts: UVec3,
}

fn corner_of_a_cell(number: usize) -> BVec3 {
    BVec3::new(number & 1 != 0, number & 2 != 0, number & 4 != 0)
}

impl Lattice {
    pub fn around(bounds: Aabb, spacing: f32) -> Option<Self> {
        let mut spacing = spacing.max(0.05);
        let size = Some(bounds.extents()).filter(|size| size.is_finite() && spacing.is_finite())?;
        let counts = |spacing: f32| (size / spacing).ceil().max(Vec3::ONE) + 2.0;
        while counts(spacing).element_product() > MOST_PROBES {
            spacing *= 1.05;
        }
        // A little askew, since floors and walls tend to lie on round numbers.
        let corner =
            bounds.center() - (counts(spacing) - 1.0) * spacing / 2.0 + Vec3::new(0.031, 0.11, 0.043) * spacing;
        Some(Self { corner, spacing, counts: counts(spacing).as_uvec3() })
    }

    pub fn len(self) -> usize {
        self.counts.element_product() as usize
    }

    /// With no light in it.
    pub fn dark(self) -> Vec<Vec4> {
        let mut all = vec![Vec4::ZERO; HEADER + PROBE * self.len()];
        all[..HEADER].copy_from_slice(&[self.corner.extend(self.spacing), self.counts.as_vec3().extend(0.0)]);
        all
    }

    /// The light that has bounced towards a surface, and in `w` how much of the sky that sees.
    fn light_at(self, grid: &[Vec4], point: Vec3, normal: Vec3) -> Vec4 {
        let (place, last) = ((point - self.corner) / self.spacing + normal * 0.2, self.counts.as_vec3() - 1.0);
        if place.distance(place.clamp(Vec3::ZERO, last)) > 0.75 {
            return Vec4::W;
        }
        let cell = place.floor().clamp(Vec3::ZERO, last - 1.0);
        let (within, mut sum, mut total) = ((place - cell).clamp(Vec3::ZERO, Vec3::ONE), Vec4::ZERO, 0.0);
        for (number, is_far) in (0..8).map(|number| (number, corner_of_a_cell(number))) {
            let own = cell + Vec3::from(is_far);
            let [x, y, z] = own.as_uvec3().to_array();
            let probe = &grid[HEADER + PROBE * ((z * self.counts.y + y) * self.counts.x + x) as usize..][..PROBE];
            let walls =
                [0, 1, 2].map(|axis| 6 + 2 * axis + usize::from(is_far.test(axis))).into_iter().chain([12 + number]);
            let open: f32 =
                walls.map(|wall| (probe[wall].dot((place - own).extend(1.0)) * 8.0 + 0.2).clamp(0.0, 1.0)).product();
            let weight = (Vec3::select(is_far, within, 1.0 - within) + 0.01).element_product() * (open + 1e-9);
            sum += (0..3)
                .map(|axis| probe[2 * axis + usize::from(normal[axis] < 0.0)] * normal[axis] * normal[axis])
                .sum::<Vec4>()
                * weight;
            total += weight;
        }
        sum / total
    }

    /// Works out one probe. What its rays meet is lit by the lights, and by the grid as it was `before`.
    pub fn trace(self, tracer: &Tracer, before: &[Vec4], rays: &[Vec3], number: usize, probe: &mut [Vec4]) {
        let (number, UVec3 { x: across, y: up, .. }) = (number as u32, self.counts);
        let origin = self.corner
            + UVec3::new(number % across, number / across % up, number / across / up).as_vec3() * self.spacing;
        let (mut faces, mut weights, mut backs) = ([Vec4::ZERO; 6], [1e-6; 6], 0);
        for &direction in rays {
            let light = match tracer.cast(origin, direction, f32::MAX) {
                None => Vec4::W,
                Some(hit) if hit.is_back => {
                    backs += 1;
                    Vec4::ZERO
                }
                Some(hit) => {
                    let point = origin + direction * hit.distance;
                    let around = self.light_at(before, point, hit.normal);
                    ((tracer.direct_light(point, hit.normal) + around.truncate() + tracer.sky * around.w) * hit.color
                        + hit.glow)
                        .extend(0.0)
                }
            };
            for axis in 0..3 {
                let (face, weight) = (2 * axis + usize::from(direction[axis] < 0.0), direction[axis].abs());
                faces[face] += light * weight;
                weights[face] += weight;
            }
        }
        let is_buried = 4 * backs > rays.len();
        let wall = |towards: Vec3| match tracer.cast(origin, towards * self.spacing, 1.0) {
            _ if is_buried => SHUT,
            Some(hit) => hit.normal.extend(-hit.normal.dot(towards) * hit.distance),
            None => OPEN,
        };
        let along_axes = AXES.map(wall);
        // Of the walls towards a cell's other corners, the one that hides most of those that no other wall does.
        let across = |cell: usize| {
            let (is_far, signs) =
                (corner_of_a_cell(cell), Vec3::select(corner_of_a_cell(cell), Vec3::NEG_ONE, Vec3::ONE));
            let corners = [7, 3, 5, 6].map(|corner| Vec3::from(corner_of_a_cell(corner)) * signs);
            let is_open = |corner: &&Vec3| {
                (0..3).all(|axis| along_axes[2 * axis + usize::from(is_far.test(axis))].dot(corner.extend(1.0)) > 0.0)
            };
            let hidden = |wall: &Vec4| {
                corners.iter().filter(is_open).filter(|corner| wall.dot(corner.extend(1.0)) < 0.0).count()
            };
            corners
                .into_iter()
                .map(wall)
                .chain([if is_buried { SHUT } else { OPEN }])
                .max_by_key(hidden)
                .unwrap_or(OPEN)
        };
        let all = faces
            .into_iter()
            .zip(weights)
            .map(|(sum, weight)| sum / weight)
            .chain(along_axes)
            .chain((0..8).map(across));
        probe.iter_mut().zip(all).for_each(|(place, value)| *place = value);
    }
}

/// So many directions, spread evenly along a Fibonacci spiral.
pub(super) fn directions(count: usize) -> Vec<Vec3> {
    let direction = |number: usize| {
        let (height, (sine, cosine)) =
            (1.0 - (2 * number + 1) as f32 / count as f32, (number as f32 * 2.399_963).sin_cos());
        let radius = (1.0 - height * height).sqrt();
        Vec3::new(cosine * radius, height, sine * radius)
    };
    (0..count).map(direction).collect()
}

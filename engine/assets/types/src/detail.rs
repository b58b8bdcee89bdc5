//! Levels of detail: fewer triangles over the same vertices, for a mesh that is far away.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::Mesh;

/// A smaller mesh gains less than a further draw call costs.
const FEWEST_TRIANGLES: usize = 256;
/// Up to so many, simplifying takes no longer than a frame.
const QUICK_TRIANGLES: usize = 5000;
/// Of each level, as a share of the mesh's longest side.
const ERRORS: [f32; Mesh::MOST_LEVELS] = [0.002, 0.008, 0.032];

#[derive(Clone, Debug)]
pub struct DetailLevel {
    /// About how far it strays from the mesh, in the mesh's units.
    pub error: f32,
    pub triangles: Vec<[u32; 3]>,
    /// Into those, for each submesh.
    pub submeshes: Vec<Range<u32>>,
}

/// They follow from the mesh, so a copy starts without them, and they make no two meshes differ.
#[derive(Debug, Default)]
pub(crate) struct Levels {
    made: OnceLock<Vec<DetailLevel>>,
    is_asked_for: AtomicBool,
}

impl Clone for Levels {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Levels {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Mesh {
    pub const MOST_LEVELS: usize = 3;

    /// Ever coarser ones. The first call takes long for a large mesh.
    pub fn levels(&self) -> &[DetailLevel] {
        self.levels.made.get_or_init(|| self.simplified())
    }

    /// The same without waiting: none while a worker makes them.
    pub fn levels_at_hand(self: &Arc<Self>) -> &[DetailLevel] {
        if self.triangles().len() <= QUICK_TRIANGLES || !lindwurm_base::HAS_THREADS {
            return self.levels();
        }
        if !self.levels.is_asked_for.swap(true, Ordering::Relaxed) {
            let mesh = self.clone();
            rayon::spawn(move || _ = mesh.levels());
        }
        self.levels.made.get().map_or(&[], Vec::as_slice)
    }

    fn simplified(&self) -> Vec<DetailLevel> {
        let mut levels = Vec::<DetailLevel>::new();
        for share in ERRORS {
            let before = levels.last().map_or(self.triangles(), |level| &level.triangles);
            if before.len() < FEWEST_TRIANGLES {
                break;
            }
            let mut level = DetailLevel {
                error: share * self.bounds().size().max_element(),
                triangles: Vec::new(),
                submeshes: Vec::new(),
            };
            for (index, submesh) in self.submeshes().iter().enumerate() {
                let range = levels.last().map_or(&submesh.triangles, |level| &level.submeshes[index]);
                let first = level.triangles.len() as u32;
                level.triangles.extend(self.simplify(&before[range.start as usize..range.end as usize], level.error));
                level.submeshes.push(first..level.triangles.len() as u32);
            }
            if !level.triangles.is_empty() && 4 * level.triangles.len() < 3 * before.len() {
                levels.push(level);
            }
        }
        levels
    }

    /// The simplifier's work grows with the vertices that it is given, so it gets only those that are used.
    fn simplify(&self, triangles: &[[u32; 3]], error: f32) -> Vec<[u32; 3]> {
        let mut used = triangles.as_flattened().to_vec();
        used.sort_unstable();
        used.dedup();
        let points = used.iter().map(|&index| self.vertices()[index as usize].position);
        let Some((min, max)) = points.clone().map(|at| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            return Vec::new();
        };
        let positions: Vec<[f32; 3]> = points.map(Into::into).collect();
        let indices: Vec<_> =
            triangles.as_flattened().iter().map(|index| used.partition_point(|other| other < index) as u32).collect();
        let mut kept = vec![0; indices.len()];
        let share = (error / (max - min).max_element()).min(0.25);
        let count = meshopt_rs::simplify::simplify(&mut kept, &indices, &positions, 0, share);
        kept[..count]
            .as_chunks()
            .0
            .iter()
            .map(|triangle: &[u32; 3]| triangle.map(|index| used[index as usize]))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::Shape;

    #[test]
    fn a_sphere_gets_coarser_and_stays_round() {
        let sphere = Shape::Sphere.mesh();
        let coarsest = sphere.levels().last().unwrap();
        assert!(coarsest.triangles.len() < sphere.triangles().len() / 2);
        for triangle in &coarsest.triangles {
            let middle: glam::Vec3 =
                triangle.iter().map(|&corner| sphere.vertices()[corner as usize].position / 3.0).sum();
            assert!(0.5 - middle.length() < 2.5 * coarsest.error, "{middle}");
        }
        assert!(Shape::Cube.mesh().levels().is_empty());
    }
}

//! From a pose to vertices. `posing.wgsl` does on the GPU what [`Rig::deform`] does here, and reads the same palette.
//!
//! A palette is the sphere around the posed mesh; how many morphs count, and where they are listed; three rows for each
//! bone; and then each of those morphs, or frames, with its weight.

use std::collections::HashMap;

use glam::{Affine3A, Mat4, Vec3, Vec4, Vec4Swizzles};

use super::{Influence, Pose, Rig};
use crate::{Bounds, Vertex};

const HEADER: usize = 2;

fn sphere_around(min: Vec3, max: Vec3) -> Vec4 {
    min.midpoint(max).extend(min.distance(max) / 2.0)
}

impl Rig {
    /// Keeps one of the bones that are equal, drops those that move nothing, and works out the [`spheres`](Self::spheres).
    pub(crate) fn prepare_bones(&mut self) {
        let (all, mut known, mut boxes) = (std::mem::take(&mut self.bones), HashMap::new(), Vec::new());
        let mut renumbered = vec![None; all.len()];
        let mut drifts = vec![0.0; self.unposed.len()];
        for morph in &self.morphs {
            for (drift, [offset, _]) in drifts.iter_mut().skip(morph.vertices.start).zip(&morph.offsets) {
                *drift += offset.length();
            }
        }
        for ((influence, vertex), drift) in self.influences.iter_mut().zip(&self.unposed).zip(drifts) {
            for (bone, weight) in influence.bones.iter_mut().zip(influence.weights) {
                if weight <= 0.0 {
                    *bone = 0;
                    continue;
                }
                let (joint, matrix) = all[*bone as usize];
                let add = || {
                    self.bones.push((joint, matrix));
                    boxes.push((Vec3::MAX, Vec3::MIN));
                    boxes.len() as u32 - 1
                };
                let find = || *known.entry((joint, matrix.to_cols_array().map(f32::to_bits))).or_insert_with(add);
                *bone = *renumbered[*bone as usize].get_or_insert_with(find);
                let (min, max) = &mut boxes[*bone as usize];
                *min = min.min(vertex.position - drift);
                *max = max.max(vertex.position + drift);
            }
        }
        self.spheres = boxes.into_iter().map(|(min, max)| sphere_around(min, max)).collect();
        if self.bones.is_empty() {
            let framed =
                self.frames.iter().flat_map(|frame| &frame.vertices).map(|[position, _]| (*position, *position));
            self.spheres
                .extend(framed.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).map(|(min, max)| sphere_around(min, max)));
        }
    }

    fn active_morphs(&self, pose: &Pose) -> impl Iterator<Item = (usize, f32)> {
        let weights =
            self.morphs.iter().map(|morph| pose.local.morph_weights.get(morph.weight).copied().unwrap_or(0.0));
        weights.enumerate().filter(|(_, weight)| *weight != 0.0).chain(pose.frames.iter().copied())
    }

    /// Adds the palette of a pose. `bounds` are those of the mesh at rest.
    pub fn write_palette(&self, pose: &Pose, bounds: Bounds, palettes: &mut Vec<Vec4>) {
        let (first, mut min, mut max) = (palettes.len(), Vec3::MAX, Vec3::MIN);
        palettes.extend([Vec4::ZERO; HEADER]);
        for (index, &(joint, inverse_bind)) in self.bones.iter().enumerate() {
            let bone = pose.joint(joint) * inverse_bind;
            let rows = Mat4::from(bone).transpose();
            palettes.extend([rows.x_axis, rows.y_axis, rows.z_axis]);
            let sphere = self.spheres.get(index).copied().unwrap_or_default();
            let lengths = [rows.x_axis, rows.y_axis, rows.z_axis].map(|row| row.xyz().length());
            let (center, reach) = (bone.transform_point3(sphere.xyz()), Vec3::from(lengths) * sphere.w);
            min = min.min(center - reach);
            max = max.max(center + reach);
        }
        let listed = palettes.len();
        palettes.extend(self.active_morphs(pose).map(|(morph, weight)| Vec4::new(morph as f32, weight, 0.0, 0.0)));
        palettes[first] = match self.spheres.first() {
            _ if !self.bones.is_empty() => sphere_around(min, max),
            Some(&of_all_frames) => of_all_frames,
            None => sphere_around(bounds.min, bounds.max),
        };
        palettes[first + 1] = Vec4::new((palettes.len() - listed) as f32, (listed - first) as f32, 0.0, 0.0);
    }

    /// The vertices that a palette is applied to. `rest` are the mesh's own.
    pub fn unposed_or<'a>(&'a self, rest: &'a [Vertex]) -> &'a [Vertex] {
        if self.unposed.is_empty() { rest } else { &self.unposed }
    }

    /// Adds the vertices in the pose of the palette that `palette` begins with.
    pub fn deform(&self, palette: &[Vec4], rest: &[Vertex], posed: &mut Vec<Vertex>) {
        let first = posed.len();
        posed.extend_from_slice(self.unposed_or(rest));
        let vertices = &mut posed[first..];
        for active in &palette[palette[1].y as usize..][..palette[1].x as usize] {
            let (index, weight) = (active.x as usize, active.y);
            for (vertex, [position, normal]) in
                vertices.iter_mut().skip(self.morph_range(index).start).zip(self.offsets(index, rest))
            {
                vertex.position += position * weight;
                vertex.normal += normal * weight;
            }
        }
        for (index, vertex) in vertices.iter_mut().enumerate() {
            let Some(influence) = self.influences.get(index) else {
                *vertex = vertex.facing(vertex.normal.normalize_or(Vec3::Y));
                continue;
            };
            let mut rows = [Vec4::ZERO; 3];
            for (&bone, &weight) in influence.bones.iter().zip(&influence.weights).filter(|(_, weight)| **weight > 0.0)
            {
                for (sum, row) in rows.iter_mut().zip(&palette[HEADER + 3 * bone as usize..]) {
                    *sum += *row * weight;
                }
            }
            *vertex = vertex
                .transformed(&Affine3A::from_mat4(Mat4::from_cols(rows[0], rows[1], rows[2], Vec4::W).transpose()));
        }
    }

    fn morph_range(&self, index: usize) -> std::ops::Range<usize> {
        self.frames.get(index).map_or_else(|| self.morphs[index].vertices.clone(), |frame| 0..frame.vertices.len())
    }

    /// A frame is a morph that takes the vertices all the way from where they rest.
    fn offsets(&self, index: usize, rest: &[Vertex]) -> impl Iterator<Item = [Vec3; 2]> {
        let of_frame = self.frames.get(index).into_iter().flat_map(|frame| &frame.vertices).zip(rest);
        let of_frame = of_frame.map(|([position, normal], rest)| [*position - rest.position, *normal - rest.normal]);
        of_frame.chain(self.morphs.get(index).into_iter().flat_map(|morph| morph.offsets.iter().copied()))
    }

    /// What a GPU needs beside the vertices, unless that is more than `most`: how many of these a vertex's influence takes,
    /// and where those begin; for each morph, where its offsets begin and its range of vertices; the influences; the offsets.
    pub fn texels(&self, rest: &[Vertex], most: usize) -> Option<Vec<Vec4>> {
        let morphs = 0..self.frames.len().max(self.morphs.len());
        let has_many = |influence: &Influence| influence.weights[4..].iter().any(|&weight| weight > 0.0);
        let sets = if self.influences.iter().any(has_many) { 2 } else { usize::from(!self.influences.is_empty()) };
        let mut texels = vec![Vec4::new(2.0 * sets as f32, 1.0 + morphs.len() as f32, 0.0, 0.0)];
        let mut next = 1 + morphs.len() + 2 * sets * self.influences.len();
        for range in morphs.clone().map(|morph| self.morph_range(morph)) {
            texels.push(Vec4::new(next as f32, range.start as f32, range.end as f32, 0.0));
            next += 2 * range.len();
        }
        if next > most {
            return None;
        }
        for influence in &self.influences {
            let bones = influence.bones.map(|bone| bone as f32);
            texels.extend(
                (0..sets).flat_map(|set| [&bones, &influence.weights].map(|all| Vec4::from_slice(&all[4 * set..]))),
            );
        }
        texels.extend(morphs.flat_map(|morph| self.offsets(morph, rest)).flatten().map(|offset| offset.extend(0.0)));
        Some(texels)
    }
}

//! Gathers loose triangles, gives normals to those that lack them, and joins equal corners into vertices.

use std::collections::HashMap;
use std::ops::Range;

use glam::{Vec2, Vec3};
use lindwurm_base::math;

use crate::{Mesh, Result, Vertex, refuse};

/// Where more faces than this meet, comparing each with each would take too long.
const CROWD: usize = 300;
/// How many of a point's vertices are tried before a corner gets one of its own.
const WELD_TRIES: usize = 16;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Corner {
    pub point: u32,
    pub uv: Vec2,
    /// Zero if it is to be worked out.
    pub normal: Vec3,
    pub color: [u8; 4],
}

impl Corner {
    pub fn at(point: u32) -> Self {
        Self { point, uv: Vec2::ZERO, normal: Vec3::ZERO, color: [u8::MAX; 4] }
    }
}

/// Two faces are shaded as one surface if they share a group and meet at a small enough angle.
#[derive(Clone, Copy)]
pub struct Smoothing {
    groups: u32,
    least_cosine: f32,
}

impl Smoothing {
    /// For files that do not say.
    pub fn usual() -> Self {
        Self::up_to(35.0)
    }

    pub fn up_to(degrees: f32) -> Self {
        Self { groups: u32::from(degrees > 0.0), least_cosine: math::cos(degrees.to_radians()) }
    }

    pub fn groups(groups: u32) -> Self {
        Self { groups, least_cosine: -0.99 }
    }
}

struct Face {
    corners: [Corner; 3],
    smoothing: Smoothing,
    run: u32,
}

/// The triangles of one name and material.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub name: String,
    pub material: String,
    pub triangles: Range<u32>,
}

pub struct Welded {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    pub runs: Vec<Run>,
}

#[derive(Default)]
pub struct Soup {
    pub points: Vec<Vec3>,
    faces: Vec<Face>,
    runs: HashMap<(String, String), u32>,
    run: Option<u32>,
}

impl Soup {
    /// The faces that follow have this name and material.
    pub fn begin(&mut self, name: &str, material: &str) {
        let next = self.runs.len() as u32;
        self.run = Some(*self.runs.entry((name.to_owned(), material.to_owned())).or_insert(next));
    }

    pub fn add_point(&mut self, point: Vec3) -> u32 {
        self.points.push(point);
        self.points.len() as u32 - 1
    }

    /// The corners' points must exist.
    pub fn triangle(&mut self, corners: [Corner; 3], smoothing: Smoothing) -> Result<()> {
        Mesh::within_limits(self.faces.len() + 1, self.points.len())?;
        if self.run.is_none() {
            self.begin("", "");
        }
        self.faces.push(Face { corners, smoothing, run: self.run.unwrap_or(0) });
        Ok(())
    }

    /// It may be concave, and always gives two triangles fewer than it has corners.
    pub fn polygon(&mut self, corners: &[Corner], smoothing: Smoothing) -> Result<()> {
        let expected = corners.len().saturating_sub(2);
        let Some(cut) = self.cut_if_concave(corners) else {
            return (0..expected)
                .try_for_each(|at| self.triangle([0, at + 1, at + 2].map(|at| corners[at]), smoothing));
        };
        let padded = cut.into_iter().chain(std::iter::repeat([0; 3])).take(expected);
        padded.into_iter().try_for_each(|triangle| self.triangle(triangle.map(|at| corners[at]), smoothing))
    }

    fn cut_if_concave(&self, corners: &[Corner]) -> Option<Vec<[usize; 3]>> {
        if !(4..=crate::generate::MAX_POINTS).contains(&corners.len()) {
            return None;
        }
        let at = |index: usize| self.points[corners[index % corners.len()].point as usize];
        let turn = |index: usize| (at(index) - at(0)).cross(at(index + 1) - at(0));
        let normal = (1..corners.len()).map(turn).sum::<Vec3>().try_normalize()?;
        if (1..corners.len() - 1).all(|index| turn(index).dot(normal) >= 0.0) {
            return None;
        }
        let right = normal.any_orthonormal_vector();
        let flat = (0..corners.len()).map(|index| Vec2::new(at(index).dot(right), at(index).dot(normal.cross(right))));
        ear_cut(&flat.collect::<Vec<_>>(), &[])
    }

    /// Fills in the normals that are zero, each weighed by the angles at its point.
    fn find_normals(&mut self) {
        let corners = |face: &Face| face.corners.map(|corner| self.points[corner.point as usize]);
        let normal = |[a, b, c]: [Vec3; 3]| (b - a).normalize_or_zero().cross((c - a).normalize_or_zero());
        let flat: Vec<Vec3> = self.faces.iter().map(|face| normal(corners(face)).normalize_or_zero()).collect();
        let (mut first, mut next) = (vec![NONE; self.points.len()], vec![NONE; 3 * self.faces.len()]);
        for (index, corner) in self.faces.iter().flat_map(|face| &face.corners).enumerate() {
            next[index] = std::mem::replace(&mut first[corner.point as usize], index as u32);
        }
        let mut around = Vec::new();
        for first in first {
            around.clear();
            let mut index = first;
            while index != NONE {
                let (face, slot) = (index as usize / 3, index as usize % 3);
                let points = corners(&self.faces[face]);
                let edge = |step: usize| (points[(slot + step) % 3] - points[slot]).normalize_or_zero();
                let weighed = flat[face] * math::acos(edge(1).dot(edge(2)).clamp(-1.0, 1.0));
                around.push((face, slot, weighed, self.faces[face].smoothing.groups));
                index = next[index as usize];
            }
            for &(face, slot, ..) in &around {
                let Face { corners, smoothing, .. } = &mut self.faces[face];
                if corners[slot].normal != Vec3::ZERO {
                    continue;
                }
                let joined = around.iter().take(if around.len() > CROWD { 0 } else { CROWD }).filter(|other| {
                    other.3 & smoothing.groups != 0 && flat[other.0].dot(flat[face]) >= smoothing.least_cosine
                });
                let sum: Vec3 = joined.map(|other| other.2).sum();
                corners[slot].normal = sum.try_normalize().unwrap_or(flat[face].normalize_or(Vec3::Y));
            }
        }
    }

    pub fn weld(mut self) -> Result<Welded> {
        if self.faces.is_empty() {
            refuse!("it has no triangles");
        }
        if self.faces.iter().flat_map(|face| &face.corners).any(|corner| corner.normal == Vec3::ZERO) {
            self.find_normals();
        }
        self.faces.sort_by_key(|face| face.run);
        let (mut vertices, mut triangles) = (Vec::<Vertex>::new(), Vec::with_capacity(self.faces.len()));
        let (mut latest, mut earlier) = (vec![NONE; self.points.len()], Vec::new());
        for face in &self.faces {
            triangles.push(face.corners.map(|Corner { point, uv, normal, color }| {
                let mut known = latest[point as usize];
                for _ in 0..WELD_TRIES {
                    let Some(vertex) = vertices.get(known as usize) else { break };
                    if vertex.uv == uv && vertex.color == color && vertex.normal.distance_squared(normal) < 1e-8 {
                        return known;
                    }
                    known = earlier[known as usize];
                }
                earlier.push(std::mem::replace(&mut latest[point as usize], vertices.len() as u32));
                vertices.push(Vertex { color, ..Vertex::new(self.points[point as usize], normal, uv) });
                vertices.len() as u32 - 1
            }));
        }
        Mesh::within_limits(triangles.len(), vertices.len())?;
        crate::vertex::average_tangents(&mut vertices, &triangles);
        let start = |run: u32| self.faces.partition_point(|face| face.run < run) as u32;
        let run = |((name, material), run)| Run { name, material, triangles: start(run)..start(run + 1) };
        let mut runs: Vec<_> = self.runs.into_iter().map(run).filter(|run| !run.triangles.is_empty()).collect();
        runs.sort_unstable_by_key(|run| run.triangles.start);
        Ok(Welded { vertices, triangles, runs })
    }
}

/// The counter-clockwise triangles that fill an outline. `holes` are the indices at which inner outlines begin.
pub fn ear_cut(points: &[Vec2], holes: &[usize]) -> Option<Vec<[usize; 3]>> {
    let numbers: Vec<f64> = points.iter().flat_map(|point| [point.x, point.y]).map(f64::from).collect();
    let indices = numbers.iter().all(|number| number.is_finite()).then(|| earcutr::earcut(&numbers, holes, 2))?.ok()?;
    let turned = |&[a, b, c]: &[usize; 3]| {
        if (points[b] - points[a]).perp_dot(points[c] - points[a]) < 0.0 { [a, c, b] } else { [a, b, c] }
    };
    Some(indices.as_chunks().0.iter().map(turned).collect()).filter(|triangles: &Vec<_>| !triangles.is_empty())
}

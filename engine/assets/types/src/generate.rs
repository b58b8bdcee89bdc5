//! Meshes made from a few numbers.

mod extrusion;
mod lathe;
mod outline;
mod union;

use glam::{Vec2, Vec3};
use lindwurm_base::math;

pub use self::extrusion::Extrusion;
pub use self::lathe::Lathe;
pub use self::union::{Piece, union};
use crate::soup::{Soup, Welded};
use crate::{AssetError, Mesh, Vertex};

/// Of one outline, with its holes, after rounding.
pub const MAX_POINTS: usize = 4096;

/// Why some numbers make no mesh.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// The field to blame, and perhaps the item of it.
    pub field: &'static str,
    pub item: Option<usize>,
    pub message: String,
}

impl Flaw {
    pub fn new(field: &'static str, item: Option<usize>, message: impl Into<String>) -> Self {
        Self { field, item, message: message.into() }
    }
}

fn finish(fill: impl FnOnce(&mut Soup) -> Result<(), AssetError>) -> Result<Mesh, Flaw> {
    let mut soup = Soup::default();
    let welded = fill(&mut soup).and_then(|()| soup.weld());
    let mesh = welded.and_then(|Welded { vertices, triangles, .. }| Mesh::new(vertices, triangles));
    mesh.map_err(|why| Flaw::new("outline", None, why.0))
}

#[derive(Clone, Debug, PartialEq)]
pub struct RoundedBox {
    pub size: Vec3,
    pub radius: f32,
}

impl RoundedBox {
    /// For each half of a rounded edge.
    const STEPS: u32 = 3;

    pub fn mesh(&self) -> Result<Mesh, Flaw> {
        if self.size.min_element() <= 0.0 || !self.size.is_finite() {
            return Err(Flaw::new("size", None, "a box must be more than 0 across each way"));
        }
        let half = self.size / 2.0;
        let radius = self.radius.max(0.0).min(half.min_element());
        let inner = half - radius;
        // Each stop is a side of the face, and the slope of the normal there.
        let steps = if radius > 0.0 { Self::STEPS } else { 0 };
        let slopes = (0..=steps).map(|step| math::tan(step as f32 / Self::STEPS as f32 * std::f32::consts::FRAC_PI_4));
        let stops: Vec<_> =
            slopes.clone().rev().map(|slope| (-1.0, slope)).chain(slopes.map(|slope| (1.0, slope))).collect();
        let sides = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(|normal| (normal, Vec3::Y));
        let (mut vertices, mut triangles, count) = (Vec::new(), Vec::new(), stops.len() as u32);
        for (out, up) in sides.into_iter().chain([(Vec3::Y, Vec3::NEG_Z), (Vec3::NEG_Y, Vec3::Z)]) {
            let (first, right) = (vertices.len() as u32, up.cross(out));
            for (&(y, y_slope), &(x, x_slope)) in
                stops.iter().flat_map(|row| stops.iter().map(move |column| (row, column)))
            {
                let normal = (out + right * x * x_slope + up * y * y_slope).normalize();
                let position = (out + right * x + up * y) * inner + normal * radius;
                let share = position / self.size;
                vertices.push(Vertex::new(position, normal, Vec2::new(0.5 + share.dot(right), 0.5 - share.dot(up))));
            }
            for below in (0..count - 1).flat_map(|row| (0..count - 1).map(move |column| first + row * count + column)) {
                triangles.extend([[below, below + 1, below + count + 1], [below, below + count + 1, below + count]]);
            }
        }
        Mesh::new(vertices, triangles).map_err(|why| Flaw::new("size", None, why.0))
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;
    use std::sync::Arc;

    use glam::{Affine3A, Vec4, vec2};

    use super::*;
    use crate::Shape;

    /// It is right only for a closed mesh whose faces look outwards. The normals must agree with them.
    fn volume(mesh: &Mesh) -> f32 {
        let of_triangle = |triangle: &[u32; 3]| {
            let corners = triangle.map(|index| mesh.vertices()[index as usize]);
            let [a, b, c] = corners.map(|vertex| vertex.position + Vec3::splat(0.3));
            assert!(corners.iter().all(|vertex| (b - a).cross(c - a).dot(vertex.normal) >= -1e-7));
            a.dot(b.cross(c)) / 6.0
        };
        mesh.triangles().iter().map(of_triangle).sum()
    }

    fn assert_volume(mesh: Result<Mesh, Flaw>, expected: f32) {
        let found = volume(&mesh.unwrap());
        assert!((found / expected - 1.0).abs() < 0.03, "{found} is not {expected}");
    }

    fn square(side: f32) -> Vec<Vec2> {
        [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)].map(|(x, y)| vec2(x, y) * side).into()
    }

    #[test]
    fn boxes_have_their_volume() {
        assert_volume(RoundedBox { size: Vec3::new(1.0, 2.0, 3.0), radius: 0.0 }.mesh(), 6.0);
        let rounded = 1.8_f32 * 1.8 * 1.8 + 6.0 * 1.8 * 1.8 * 0.1 + 3.0 * PI * 0.01 * 1.8;
        assert_volume(RoundedBox { size: Vec3::splat(2.0), radius: 0.1 }.mesh(), rounded);
    }

    #[test]
    fn a_lathe_is_solid_whichever_way_its_outline_runs() {
        let lathe = |outline: Vec<Vec2>| Lathe { outline, segments: 64, rounding: 0, smooth_angle: 35.0 }.mesh();
        assert_volume(lathe(vec![vec2(1.0, 0.0), vec2(1.0, 2.0)]), 2.0 * PI);
        assert_volume(lathe(vec![vec2(0.0, 3.0), vec2(1.0, 0.0)]), PI);
        let ring: Vec<_> = square(1.0).into_iter().cycle().take(5).map(|point| point + vec2(2.0, 0.0)).collect();
        assert_volume(lathe(ring), 4.0 * PI);
        assert_eq!(lathe(vec![vec2(1.0, 0.0), vec2(-1.0, 1.0)]).unwrap_err().item, Some(1));
    }

    #[test]
    fn an_extrusion_keeps_its_holes_and_refuses_a_tangle() {
        let plain = Extrusion {
            outline: square(2.0),
            holes: vec![square(1.0)],
            depth: 0.5,
            bevel: 0.0,
            taper: 1.0,
            rounding: 0,
            smooth_angle: 35.0,
        };
        assert_volume(plain.mesh(), 1.5);
        assert_volume(Extrusion { outline: square(2.0).into_iter().rev().collect(), ..plain.clone() }.mesh(), 1.5);
        assert_volume(Extrusion { bevel: 0.1, ..plain.clone() }.mesh(), 1.5 - 12.0 * 0.01);
        assert_volume(Extrusion { taper: 0.0, holes: Vec::new(), ..plain.clone() }.mesh(), 2.0 / 3.0);
        let tangle = [0, 2, 1, 3].map(|at| square(2.0)[at]).into();
        assert!(Extrusion { outline: tangle, ..plain.clone() }.mesh().unwrap_err().message.contains("crosses"));
        assert!(Extrusion { holes: vec![square(3.0)], ..plain }.mesh().unwrap_err().message.contains("outside"));
    }

    #[test]
    fn a_union_places_colours_and_mirrors_its_pieces() {
        let piece = Piece {
            transform: Affine3A::from_translation(Vec3::X * 2.0),
            color: Vec4::new(1.0, 0.0, 0.0, 1.0),
            mirror: true,
            ring: 3,
            part: String::new(),
        };
        let mesh = union(&[(Arc::new(Shape::Cube.mesh()), &piece)]).unwrap();
        assert!(mesh.vertices().iter().all(|vertex| vertex.color == [255, 0, 0, 255]));
        assert_eq!(mesh.submeshes().len(), 1);
        assert_volume(Ok(mesh), 6.0);
    }
}

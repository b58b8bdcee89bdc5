use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};

use super::Flaw;
use crate::{Mesh, Submesh, Vertex};

/// How one mesh stands in a union.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub transform: Affine3A,
    /// Multiplies its vertices' colours.
    pub color: Vec4,
    /// A mirror image stands on the other side of X.
    pub mirror: bool,
    /// So many stand evenly about Y.
    pub ring: u32,
    /// Unless it is empty, the name of its submeshes.
    pub part: String,
}

impl Piece {
    fn placements(&self) -> impl Iterator<Item = Affine3A> {
        let sides = [1.0, -1.0].into_iter().take(1 + usize::from(self.mirror));
        sides.flat_map(move |side| {
            let turn = |step: u32| Affine3A::from_rotation_y(TAU * step as f32 / self.ring as f32);
            (0..self.ring)
                .map(move |step| Affine3A::from_scale(Vec3::new(side, 1.0, 1.0)) * turn(step) * self.transform)
        })
    }

    fn tinted(&self, vertex: Vertex) -> Vertex {
        let color = Vec4::from(vertex.color.map(f32::from)) * self.color + 0.5;
        Vertex { color: color.to_array().map(|part| part as u8), ..vertex }
    }
}

/// The pieces as one mesh. They are not cut where they overlap.
pub fn union(pieces: &[(Arc<Mesh>, &Piece)]) -> Result<Mesh, Flaw> {
    let flaw = |why: crate::AssetError| Flaw::new("pieces", None, why.0);
    let total = |count: fn(&Mesh) -> usize| {
        let of_piece = |(mesh, piece): &(Arc<Mesh>, &Piece)| {
            (count(mesh) << u8::from(piece.mirror)).saturating_mul(piece.ring as usize)
        };
        pieces.iter().map(of_piece).fold(0, usize::saturating_add)
    };
    Mesh::within_limits(total(|mesh| mesh.triangles().len()), total(|mesh| mesh.vertices().len())).map_err(flaw)?;
    let (mut vertices, mut triangles, mut submeshes) = (Vec::new(), Vec::new(), Vec::new());
    for (mesh, piece) in pieces {
        for placement in piece.placements() {
            let (first, start) = (vertices.len() as u32, triangles.len() as u32);
            vertices.extend(mesh.vertices().iter().map(|vertex| piece.tinted(vertex.transformed(&placement))));
            let is_mirrored = placement.matrix3.determinant() < 0.0;
            let turned =
                |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|index| first + index);
            triangles.extend(mesh.triangles().iter().map(turned));
            submeshes.extend(mesh.submeshes().iter().map(|submesh| Submesh {
                name: if piece.part.is_empty() { &submesh.name } else { &piece.part }.clone(),
                triangles: start + submesh.triangles.start..start + submesh.triangles.end,
                material: submesh.material.clone(),
            }));
        }
    }
    Mesh::from_parts(vertices, triangles, submeshes, None).map_err(flaw)
}

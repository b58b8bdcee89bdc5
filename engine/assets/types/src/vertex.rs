//! Vertices, and the tangents that files seldom bring.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat3A, Vec2, Vec3};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// Counted from the image's top left.
    pub uv: Vec2,
    /// Points to the image's right. `normal × tangent`, times the last number, points to its top.
    pub tangent: [f32; 4],
    /// sRGB, with alpha.
    pub color: [u8; 4],
    /// For the maps that lie on the mesh in another way than its colours do.
    pub second_uv: Vec2,
}

impl Vertex {
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2) -> Self {
        Self { position, normal, uv, tangent: [1.0, 0.0, 0.0, 1.0], color: [u8::MAX; 4], second_uv: Vec2::ZERO }
    }

    pub fn is_finite(&self) -> bool {
        self.position.is_finite() && self.normal.is_finite() && self.uv.is_finite()
    }

    fn along(&self) -> Vec3 {
        Vec3::from_slice(&self.tangent)
    }

    /// With this unit normal, and its tangent brought square to that.
    pub fn facing(self, normal: Vec3) -> Self {
        let along = self.along().reject_from_normalized(normal).try_normalize();
        let tangent = along.unwrap_or_else(|| normal.any_orthonormal_vector()).extend(self.tangent[3]).to_array();
        Self { normal, tangent, ..self }
    }

    pub fn transformed(self, transform: &Affine3A) -> Self {
        // Normals follow the cofactors, which exist even where a scale is zero.
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
        let (cofactors, side) = (Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)), x.dot(y.cross(z)).signum());
        let tangent = (transform.matrix3 * self.along()).extend(self.tangent[3] * side).to_array();
        let moved = Self { position: transform.transform_point3(self.position), tangent, ..self };
        moved.facing((cofactors * self.normal * side).normalize_or(Vec3::Y))
    }
}

/// Gives each vertex the mean tangent of its triangles.
pub fn average_tangents(vertices: &mut [Vertex], triangles: &[[u32; 3]]) {
    let mut sums = vec![[Vec3::ZERO; 2]; vertices.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| &vertices[index as usize]);
        let (ab, ac, ab_uv, ac_uv) = (b.position - a.position, c.position - a.position, b.uv - a.uv, c.uv - a.uv);
        let side = ab_uv.perp_dot(ac_uv);
        if side != 0.0 {
            let right = ((ab * ac_uv.y - ac * ab_uv.y) * side.signum()).normalize_or_zero();
            let up = ((ab * ac_uv.x - ac * ab_uv.x) * side.signum()).normalize_or_zero();
            for sum in triangle {
                sums[*sum as usize][0] += right;
                sums[*sum as usize][1] += up;
            }
        }
    }
    for (vertex, [right, up]) in vertices.iter_mut().zip(sums) {
        let side = if vertex.normal.cross(right).dot(up) < 0.0 { -1.0 } else { 1.0 };
        vertex.tangent = right.extend(side).to_array();
        *vertex = vertex.facing(vertex.normal.normalize_or(Vec3::Y));
    }
}

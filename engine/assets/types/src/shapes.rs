use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2};
use lindwurm_base::math;
use lindwurm_base::schema_enum;

use crate::{Mesh, Vertex};

schema_enum! {
    /// The built-in meshes: centred on the origin and 1 m across. The capsule is 2 m tall.
    pub enum Shape { Cube, Sphere, Plane, Quad, Cylinder, Capsule, Cone, Sheet }
}

const SEGMENTS: u32 = 24;
const RINGS: u32 = 14;

impl Shape {
    pub fn mesh(self) -> Mesh {
        let mut builder = Builder::default();
        let on_ball = |ring: u32, lift: f32| {
            let normal = Vec2::from_angle(PI * (0.5 - ring as f32 / RINGS as f32)).max(vec2(0.0, -1.0));
            (normal / 2.0 + vec2(0.0, lift), normal)
        };
        let bottom = [(vec2(0.5, -0.5), -Vec2::Y), (vec2(0.0, -0.5), -Vec2::Y)];
        match self {
            Self::Cube => {
                for normal in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
                    builder.square(normal, Vec3::Y, 0.5);
                }
                builder.square(Vec3::Y, Vec3::NEG_Z, 0.5);
                builder.square(Vec3::NEG_Y, Vec3::Z, 0.5);
            }
            Self::Plane => builder.square(Vec3::Y, Vec3::NEG_Z, 0.0),
            Self::Quad => builder.square(Vec3::Z, Vec3::Y, 0.0),
            Self::Sheet => builder.sheet(),
            Self::Sphere => builder.lathe((0..=RINGS).map(|ring| on_ball(ring, 0.0))),
            Self::Capsule => {
                let upper = (0..=RINGS / 2).map(|ring| on_ball(ring, 0.5));
                builder.lathe(upper.chain((RINGS / 2..=RINGS).map(|ring| on_ball(ring, -0.5))));
            }
            Self::Cylinder => {
                builder.lathe([(vec2(0.0, 0.5), Vec2::Y), (vec2(0.5, 0.5), Vec2::Y)]);
                builder.lathe([(vec2(0.5, 0.5), Vec2::X), (vec2(0.5, -0.5), Vec2::X)]);
                builder.lathe(bottom);
            }
            Self::Cone => {
                // Extra rings keep the shading smooth towards the tip.
                let normal = vec2(2.0, 1.0).normalize();
                builder.lathe([0.0, 0.1, 0.35, 1.0].map(|down| (vec2(down / 2.0, 0.5 - down), normal)));
                builder.lathe(bottom);
            }
        }
        Mesh::trusted(builder.vertices, builder.triangles)
    }
}

impl Mesh {
    /// A [`Shape::Quad`] whose corners are quarters of an ellipse with these radii, of at most a half.
    pub fn rounded_quad(radii: Vec2) -> Self {
        const STEPS: u32 = 16;
        let vertex = |at: Vec2| Vertex::new(at.extend(0.0), Vec3::Z, vec2(0.5 + at.x, 0.5 - at.y));
        let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
        let rim = (0..).zip(corners).flat_map(|(quarter, corner): (u32, _)| {
            let around = move |step: u32| Vec2::from_angle((quarter * STEPS + step) as f32 / STEPS as f32 * PI / 2.0);
            (0..=STEPS).map(move |step| corner * (0.5 - radii) + around(step) * radii)
        });
        let vertices: Vec<_> = std::iter::once(Vec2::ZERO).chain(rim).map(vertex).collect();
        let count = vertices.len() as u32 - 1;
        Self::trusted(vertices, (0..count).map(|at| [0, 1 + at, 1 + (at + 1) % count]).collect())
    }
}

#[derive(Default)]
struct Builder {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
}

impl Builder {
    fn square(&mut self, normal: Vec3, up: Vec3, distance: f32) {
        let (first, right) = (self.vertices.len() as u32, up.cross(normal));
        for uv in [vec2(0.0, 0.0), vec2(0.0, 1.0), vec2(1.0, 1.0), vec2(1.0, 0.0)] {
            let position = normal * distance + right * (uv.x - 0.5) + up * (0.5 - uv.y);
            self.vertices.push(Vertex::new(position, normal, uv));
        }
        self.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }

    fn sheet(&mut self) {
        let grid = |count: u32| (0..count).flat_map(move |row| (0..count).map(move |column| (column, row)));
        for (column, row) in grid(SEGMENTS + 1) {
            let uv = vec2(column as f32, row as f32) / SEGMENTS as f32;
            self.vertices.push(Vertex::new(Vec3::new(uv.x - 0.5, 0.5 - uv.y, 0.0), Vec3::Z, uv));
        }
        for (column, row) in grid(SEGMENTS) {
            let above = row * (SEGMENTS + 1) + column;
            let below = above + SEGMENTS + 1;
            self.triangles.extend([[above, below, below + 1], [above, below + 1, above + 1]]);
        }
    }

    /// Turns an outline around Y. Each point is (radius, height) with its normal, from the top down.
    fn lathe(&mut self, outline: impl IntoIterator<Item = (Vec2, Vec2)>) {
        let outline: Vec<_> = outline.into_iter().collect();
        let (top, bottom) = (outline[0].0.y, outline[outline.len() - 1].0.y);
        let first = self.vertices.len() as u32;
        for &(point, normal) in &outline {
            for segment in 0..=SEGMENTS {
                let u = segment as f32 / SEGMENTS as f32;
                let (sin, cos) = math::sin_cos(u * TAU);
                let turned = |flat: Vec2| Vec3::new(-sin * flat.x, flat.y, -cos * flat.x);
                let position = turned(point);
                let is_lid = top == bottom;
                let uv =
                    if is_lid { vec2(position.x, position.z) + 0.5 } else { vec2(u, (top - point.y) / (top - bottom)) };
                self.vertices.push(Vertex::new(position, turned(normal), uv));
            }
        }
        let has_width = |ring: usize| outline[ring].0.x > 1e-5;
        for ring in 0..outline.len() - 1 {
            for segment in 0..SEGMENTS {
                let above = first + ring as u32 * (SEGMENTS + 1) + segment;
                let below = above + SEGMENTS + 1;
                self.triangles.extend(has_width(ring + 1).then_some([above, below, below + 1]));
                self.triangles.extend(has_width(ring).then_some([above, below + 1, above + 1]));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_are_a_metre_across_and_face_outwards() {
        for &shape in <Shape as lindwurm_base::SchemaEnum>::ALL {
            let mesh = shape.mesh();
            assert!((mesh.bounds().size().x - 1.0).abs() < 1e-4 && mesh.bounds().center().length() < 1e-4, "{shape:?}");
            for triangle in mesh.triangles() {
                let [a, b, c] = triangle.map(|index| mesh.vertices()[index as usize]);
                assert!((b.position - a.position).cross(c.position - a.position).dot(a.normal) > 0.0, "{shape:?}");
            }
        }
    }
}

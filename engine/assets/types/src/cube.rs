//! Folds flat pictures into cube maps. The picture's proportions say how it is laid out.

use std::f32::consts::{PI, TAU};

use glam::{UVec2, UVec3, Vec2, Vec3, Vec4, uvec2, vec2, vec3};
use lindwurm_base::math;

use crate::{Bitmap, Layout, Texels};

const MAX_SIDE: u32 = 2048;

#[derive(Clone, Copy)]
enum Net {
    /// The column and row of each face. In an upright cross the last hangs upside down.
    Cells {
        cells: [(u32, u32); 6],
        last_is_turned: bool,
    },
    Panorama,
    EveryFace,
}

impl Net {
    /// With the side of a face.
    fn of(size: UVec2) -> (Self, u32) {
        let cells = |cells, last_is_turned| Self::Cells { cells, last_is_turned };
        let is = |columns: u32, rows: u32| size.x.is_multiple_of(columns) && size.x / columns * rows == size.y;
        if is(4, 3) {
            (cells([(2, 1), (0, 1), (1, 0), (1, 2), (1, 1), (3, 1)], false), size.x / 4)
        } else if is(3, 4) {
            (cells([(2, 1), (0, 1), (1, 0), (1, 2), (1, 1), (1, 3)], true), size.x / 3)
        } else if is(6, 1) {
            (cells([0, 1, 2, 3, 4, 5].map(|column| (column, 0)), false), size.y)
        } else if is(1, 6) {
            (cells([0, 1, 2, 3, 4, 5].map(|row| (0, row)), false), size.x)
        } else if size.x * 2 >= size.y * 3 {
            (Self::Panorama, size.x.div_ceil(4).min(MAX_SIDE))
        } else {
            (Self::EveryFace, size.min_element().min(MAX_SIDE))
        }
    }

    /// Where in the picture, in pixels, a face's pixel is found.
    fn source(self, size: UVec2, side: u32, face: usize, pixel: UVec2) -> Vec2 {
        let share = (pixel.as_vec2() + 0.5) / side as f32;
        match self {
            Self::Cells { cells, last_is_turned } => {
                let pixel = if last_is_turned && face == 5 { side - 1 - pixel } else { pixel };
                (UVec2::from(cells[face]) * side + pixel).as_vec2()
            }
            Self::EveryFace => (share * size.as_vec2() - 0.5).max(Vec2::ZERO),
            Self::Panorama => {
                let towards = direction(face, share * 2.0 - 1.0).normalize();
                vec2(math::atan2(towards.x, towards.z) / TAU + 0.5, math::acos(towards.y) / PI) * size.as_vec2() - 0.5
            }
        }
    }
}

/// Through a point of a face, given from -1 to 1.
fn direction(face: usize, Vec2 { x: right, y: down }: Vec2) -> Vec3 {
    match face {
        0 => vec3(1.0, -down, -right),
        1 => vec3(-1.0, -down, right),
        2 => vec3(right, 1.0, down),
        3 => vec3(right, -1.0, -down),
        4 => vec3(right, -down, 1.0),
        _ => vec3(-right, -down, -1.0),
    }
}

/// Blends the four pixels around a point. Columns wrap round, as a panorama's do.
fn sample(size: UVec2, point: Vec2, texel: impl Fn(usize) -> Vec4) -> Vec4 {
    let (corner, share) = (point.floor().as_ivec2(), point - point.floor());
    let at = |right: i32, down: i32| {
        let (x, y) = ((corner.x + right).rem_euclid(size.x as i32), (corner.y + down).clamp(0, size.y as i32 - 1));
        texel(y as usize * size.x as usize + x as usize)
    };
    if share == Vec2::ZERO {
        at(0, 0)
    } else {
        at(0, 0).lerp(at(1, 0), share.x).lerp(at(0, 1).lerp(at(1, 1), share.x), share.y)
    }
}

impl Bitmap {
    /// For each texel of a cube map, the direction in which it lies.
    pub fn cube_directions(side: u32) -> impl Iterator<Item = Vec3> {
        let place = move |index: u32| (uvec2(index % side, index / side).as_vec2() + 0.5) / side as f32 * 2.0 - 1.0;
        (0..6).flat_map(move |face| (0..side * side).map(move |index| direction(face, place(index))))
    }

    /// The cube map that a flat picture stands for: a cross (4:3 or 3:4), a strip (6:1 or 1:6), a panorama (3:2 or
    /// wider), or else the same picture on every face. The middle of a cross or a panorama becomes the face +Z.
    pub fn to_cube(&self) -> Self {
        if self.layout() == Layout::Cube {
            return self.clone();
        }
        let size = self.size().truncate();
        let (net, side) = Net::of(size);
        let pixels = move |face| (0..side * side).map(move |index| (face, uvec2(index % side, index / side)));
        let points = (0..6).flat_map(pixels).map(|(face, pixel)| net.source(size, side, face, pixel));
        let texels = match self.texels() {
            Texels::Bytes(texels) => {
                let blended = points.map(|point| sample(size, point, |at| texels[at].map(f32::from).into()));
                Texels::Bytes(blended.map(|color| color.to_array().map(|part| (part + 0.5) as u8)).collect())
            }
            Texels::Light(texels) => {
                let blended = points.map(|point| sample(size, point, |at| Vec3::from(texels[at]).extend(1.0)));
                Texels::Light(blended.map(|light| light.truncate().into()).collect())
            }
        };
        Self::trusted(Layout::Cube, UVec3::new(side, side, 6), texels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The middle of each face, as the column and row of the picture that it came from.
    fn middles(width: u32, height: u32) -> Vec<[u8; 2]> {
        let texels = (0..width * height).map(|at| [(at % width) as u8, (at / width) as u8, 0, 255]).collect();
        let cube = Bitmap::new(Layout::Flat, UVec3::new(width, height, 1), Texels::Bytes(texels)).unwrap().to_cube();
        let (Texels::Bytes(texels), side) = (cube.texels(), cube.size().x as usize) else { unreachable!() };
        texels.chunks(side * side).map(|face| [face[face.len() / 2][0], face[face.len() / 2][1]]).collect()
    }

    #[test]
    fn each_layout_gives_its_faces() {
        assert_eq!(middles(4, 3), [[2, 1], [0, 1], [1, 0], [1, 2], [1, 1], [3, 1]]);
        assert_eq!(middles(9, 12)[4..], [[4, 4], [4, 10]]);
        assert_eq!(middles(6, 1)[3], [3, 0]);
        assert_eq!(middles(1, 6)[3], [0, 3]);
        assert_eq!(middles(3, 3), [[1, 1]; 6]);
        let panorama = middles(100, 50);
        assert_eq!([panorama[0][0], panorama[1][0], panorama[4][0]].map(|column| column.div_ceil(5)), [15, 5, 10]);
        assert_eq!([panorama[2][1], panorama[3][1]], [0, 49]);
    }
}

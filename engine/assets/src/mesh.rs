use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use crate::{AssetError, MeshMaterial};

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
}

impl Vertex {
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2) -> Self {
        Self { position, normal, uv, tangent: [1.0, 0.0, 0.0, 1.0], color: [u8::MAX; 4] }
    }
}

/// A run of triangles that share a material.
#[derive(Clone, Debug, PartialEq)]
pub struct Submesh {
    /// What a Model calls it, to give it another material.
    pub name: String,
    pub triangles: Range<u32>,
    pub material: Option<Arc<MeshMaterial>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub fn center(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(self) -> Vec3 {
        self.max - self.min
    }
}

/// At least one triangle, counter-clockwise from the front, with every index in range and every number finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    submeshes: Vec<Submesh>,
    bounds: Bounds,
}

impl Mesh {
    pub const MAX_FILE_BYTES: usize = 256 << 20;

    /// Reads a Wavefront OBJ file.
    pub fn decode(bytes: &[u8]) -> Result<Self, AssetError> {
        if bytes.len() > Self::MAX_FILE_BYTES {
            return Err(AssetError(format!("a mesh file may have {} MB at most", Self::MAX_FILE_BYTES >> 20)));
        }
        crate::guarded(|| crate::obj::decode(bytes))
    }

    pub fn new(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Result<Self, AssetError> {
        if triangles.is_empty() {
            return Err(AssetError::new("the mesh has no triangles"));
        }
        if triangles.as_flattened().iter().any(|&index| index as usize >= vertices.len()) {
            return Err(AssetError::new("a face names a vertex that does not exist"));
        }
        if !vertices.iter().all(|v| v.position.is_finite() && v.normal.is_finite() && v.uv.is_finite()) {
            return Err(AssetError::new("a vertex has a coordinate that is not a finite number"));
        }
        Ok(Self::trusted(vertices, triangles))
    }

    pub(crate) fn trusted(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Self {
        let positions = || vertices.iter().map(|vertex| vertex.position);
        let bounds =
            Bounds { min: positions().fold(Vec3::MAX, Vec3::min), max: positions().fold(Vec3::MIN, Vec3::max) };
        let submeshes = vec![Submesh { name: String::new(), triangles: 0..triangles.len() as u32, material: None }];
        Self { vertices, triangles, submeshes, bounds }
    }

    /// At least one; together they hold every triangle.
    pub fn submeshes(&self) -> &[Submesh] {
        &self.submeshes
    }

    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    pub fn positions(&self) -> impl ExactSizeIterator<Item = Vec3> {
        self.vertices.iter().map(|vertex| vertex.position)
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }
}

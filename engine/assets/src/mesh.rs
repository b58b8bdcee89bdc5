use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use crate::{AssetError, MeshMaterial, Pose, Rig, Vertex};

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
    rig: Option<Box<Rig>>,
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
        if !vertices.iter().all(Vertex::is_finite) {
            return Err(AssetError::new("a vertex has a coordinate that is not a finite number"));
        }
        Ok(Self::trusted(vertices, triangles))
    }

    pub(crate) fn trusted(mut vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Self {
        crate::vertex::average_tangents(&mut vertices, &triangles);
        let positions = || vertices.iter().map(|vertex| vertex.position);
        let bounds =
            Bounds { min: positions().fold(Vec3::MAX, Vec3::min), max: positions().fold(Vec3::MIN, Vec3::max) };
        let submeshes = vec![Submesh { name: String::new(), triangles: 0..triangles.len() as u32, material: None }];
        Self { vertices, triangles, submeshes, bounds, rig: None }
    }

    pub fn rig(&self) -> Option<&Rig> {
        self.rig.as_deref()
    }

    /// Fills `posed` with its vertices in a pose of its rig.
    pub fn pose(&self, pose: &Pose, posed: &mut Vec<Vertex>) {
        match &self.rig {
            Some(rig) => rig.deform(pose, &self.vertices, posed),
            None => posed.clone_from(&self.vertices),
        }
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

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::detail::Levels;
use crate::{MeshMaterial, Pose, Result, Rig, Vertex, refuse};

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
    has_surface: bool,
    pub(crate) levels: Levels,
}

impl Mesh {
    pub const MAX_TRIANGLES: usize = 5_000_000;
    pub const MAX_VERTICES: usize = 10_000_000;

    /// Works out the vertices' tangents.
    pub fn new(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        Self::check(&vertices, &triangles)?;
        Ok(Self::trusted(vertices, triangles))
    }

    pub fn within_limits(triangles: usize, vertices: usize) -> Result<()> {
        if triangles > Self::MAX_TRIANGLES || vertices > Self::MAX_VERTICES {
            let [triangles, vertices] = [Self::MAX_TRIANGLES, Self::MAX_VERTICES].map(|most| most / 1_000_000);
            refuse!("a mesh may have {triangles} million triangles and {vertices} million vertices at most");
        }
        Ok(())
    }

    fn check(vertices: &[Vertex], triangles: &[[u32; 3]]) -> Result<()> {
        let Some(&highest) = triangles.as_flattened().iter().max() else { refuse!("it has no triangles") };
        if highest as usize >= vertices.len() {
            refuse!("a face names vertex {highest}, and there are {}", vertices.len());
        }
        if !vertices.iter().all(Vertex::is_finite) {
            refuse!("a vertex has a coordinate that is not a finite number");
        }
        Ok(())
    }

    pub(crate) fn trusted(mut vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Self {
        crate::vertex::average_tangents(&mut vertices, &triangles);
        let whole = Submesh { name: String::new(), triangles: 0..triangles.len() as u32, material: None };
        Self::assembled(vertices, triangles, vec![whole], None)
    }

    /// The vertices have their tangents. Submeshes of one name and material are joined.
    pub fn from_parts(
        vertices: Vec<Vertex>,
        mut triangles: Vec<[u32; 3]>,
        submeshes: Vec<Submesh>,
        rig: Option<Rig>,
    ) -> Result<Self> {
        Self::check(&vertices, &triangles)?;
        let submeshes = joined(submeshes, &mut triangles);
        Ok(Self::assembled(vertices, triangles, submeshes, rig))
    }

    /// It only holds other models, as a weapon's hand does in Quake.
    pub fn of_joints_alone(mut rig: Rig) -> Result<Self> {
        for frame in &mut rig.frames {
            frame.vertices = vec![[Vec3::ZERO, Vec3::Y]];
        }
        let point = Self::new(vec![Vertex::new(Vec3::ZERO, Vec3::Y, Vec2::ZERO)], vec![[0; 3]])?;
        Ok(Self { rig: Some(rig.into()), has_surface: false, ..point })
    }

    fn assembled(
        vertices: Vec<Vertex>,
        triangles: Vec<[u32; 3]>,
        submeshes: Vec<Submesh>,
        mut rig: Option<Rig>,
    ) -> Self {
        if let Some(rig) = &mut rig {
            rig.prepare_bones();
        }
        let grow = |Bounds { min, max }, vertex: &Vertex| Bounds {
            min: min.min(vertex.position),
            max: max.max(vertex.position),
        };
        let bounds = vertices.iter().fold(Bounds { min: Vec3::MAX, max: Vec3::MIN }, grow);
        Self {
            vertices,
            triangles,
            submeshes,
            bounds,
            rig: rig.map(Box::new),
            has_surface: true,
            levels: Levels::default(),
        }
    }

    /// Only its names: those of its submeshes, joints and clips, and how many frames it has. Its one triangle is a point.
    pub fn skeleton(&self) -> Self {
        let bare = |submesh: &Submesh| Submesh { name: submesh.name.clone(), triangles: 0..1, material: None };
        Self {
            vertices: vec![Vertex::new(Vec3::ZERO, Vec3::Y, Vec2::ZERO)],
            triangles: vec![[0; 3]],
            submeshes: self.submeshes.iter().map(bare).collect(),
            bounds: self.bounds,
            rig: self.rig.as_ref().map(|rig| rig.skeleton().into()),
            has_surface: false,
            levels: Levels::default(),
        }
    }

    /// If not, it has only joints, and its one triangle is a point.
    pub fn has_surface(&self) -> bool {
        self.has_surface
    }

    pub fn rig(&self) -> Option<&Rig> {
        self.rig.as_deref()
    }

    pub fn with_rig(self, rig: Rig) -> Self {
        Self::assembled(self.vertices, self.triangles, self.submeshes, Some(rig))
    }

    /// Fills `posed` with its vertices in a pose of its rig.
    pub fn pose(&self, pose: &Pose, posed: &mut Vec<Vertex>) {
        match self.rig.as_ref().filter(|rig| rig.moves_vertices()) {
            Some(rig) => {
                let mut palette = Vec::new();
                rig.write_palette(pose, self.bounds, &mut palette);
                posed.clear();
                rig.deform(&palette, &self.vertices, posed);
            }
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

    /// Roughly how much memory some meshes take, which may share pictures.
    pub fn bytes_of<'a>(meshes: impl Iterator<Item = &'a Self> + Clone) -> usize {
        let submeshes = meshes.clone().flat_map(|mesh| &mesh.submeshes);
        let materials = submeshes.filter_map(|submesh| submesh.material.as_deref());
        let pictures: HashMap<_, _> =
            materials.flat_map(MeshMaterial::maps).map(|map| (Arc::as_ptr(&map.bitmap), map.bitmap.bytes())).collect();
        let own = |mesh: &Self| size_of_val(&mesh.vertices[..]) + size_of_val(&mesh.triangles[..]);
        meshes.map(own).sum::<usize>() + pictures.values().sum::<usize>()
    }

    /// Roughly how much memory it takes, with its pictures.
    pub fn bytes(&self) -> usize {
        Self::bytes_of([self].into_iter())
    }
}

/// Each submesh is a draw call.
fn joined(submeshes: Vec<Submesh>, triangles: &mut Vec<[u32; 3]>) -> Vec<Submesh> {
    let (mut groups, mut group_of) = (Vec::<Vec<&Submesh>>::new(), HashMap::new());
    for submesh in &submeshes {
        let group =
            *group_of.entry((&submesh.name, submesh.material.as_ref().map(Arc::as_ptr))).or_insert(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(submesh);
    }
    if groups.len() == submeshes.len() {
        return submeshes;
    }
    let scattered = std::mem::take(triangles);
    let gather = |group: Vec<&Submesh>| {
        let start = triangles.len() as u32;
        for Submesh { triangles: run, .. } in &group {
            triangles.extend(&scattered[run.start as usize..run.end as usize]);
        }
        Submesh { triangles: start..triangles.len() as u32, ..group[0].clone() }
    };
    groups.into_iter().map(gather).collect()
}

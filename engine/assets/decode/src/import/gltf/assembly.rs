//! Puts the meshes of some of a file's nodes together as one.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Mat4};
use lindwurm_assets::rig::{Influence, Morph};
use lindwurm_assets::{Mesh, MeshMaterial, Pose, Rig, Submesh, Vertex, refuse};
use lindwurm_base::math;

use super::document::Document;
use super::nodes::{Nodes, Shown};
use super::primitives::Primitive;
use super::{materials, primitives};
use crate::Result;
use crate::import::linked::Linked;

/// Of the joints, bones and morph offsets of all that is made from one file.
const MOST_RIG_PARTS: usize = 20_000_000;
/// A bone of this joint stays where it is.
const NO_JOINT: usize = usize::MAX;

/// What the vertices are relative to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Space {
    Scene,
    Node,
}

/// Reads each of a file's meshes and materials once, and holds all that is made of them to one mesh's limits.
pub(super) struct Assembler<'a, 'l> {
    document: &'a Document,
    nodes: &'a Nodes<'a>,
    linked: &'a mut Linked<'l>,
    meshes: HashMap<usize, Rc<[Primitive]>>,
    /// By their index, and whether the vertices have alpha.
    materials: HashMap<(usize, bool), Arc<MeshMaterial>>,
    triangles: usize,
    vertices: usize,
    rig_parts: usize,
}

#[derive(Default)]
struct Assembly {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    submeshes: Vec<Submesh>,
}

impl<'a, 'l> Assembler<'a, 'l> {
    pub fn new(document: &'a Document, nodes: &'a Nodes<'a>, linked: &'a mut Linked<'l>) -> Self {
        Self {
            document,
            nodes,
            linked,
            meshes: HashMap::new(),
            materials: HashMap::new(),
            triangles: 0,
            vertices: 0,
            rig_parts: 0,
        }
    }

    fn primitives(&mut self, shown: &Shown) -> Result<Rc<[Primitive]>> {
        if let Some(known) = self.meshes.get(&shown.mesh.value()) {
            return Ok(known.clone());
        }
        let read = primitives::read(self.document, self.document.get(shown.mesh, "mesh")?, self.linked);
        let read: Rc<[_]> = read.map_err(|why| why.within(format!("mesh {}", shown.mesh)))?.into();
        self.meshes.insert(shown.mesh.value(), read.clone());
        Ok(read)
    }

    fn material(&mut self, primitive: &Primitive) -> Result<Option<Arc<MeshMaterial>>> {
        let Some(index) = primitive.material else { return Ok(None) };
        let has_vertex_alpha = primitive.vertices.iter().any(|vertex| vertex.color[3] < u8::MAX);
        if !self.materials.contains_key(&(index.value(), has_vertex_alpha)) {
            let read = MeshMaterial { has_vertex_alpha, ..materials::read(self.document, index, self.linked)? };
            self.materials.insert((index.value(), has_vertex_alpha), read.into());
        }
        Ok(self.materials.get(&(index.value(), has_vertex_alpha)).cloned())
    }

    /// `None` if they have no triangles. Only what `moves` can be posed.
    pub fn mesh(&mut self, nodes: &[&Shown], space: Space, moves: bool) -> Result<Option<Mesh>> {
        // All is counted first, so that too much is refused before it is made.
        let mut planned = Vec::new();
        for &shown in nodes {
            let (primitives, copies) =
                (self.primitives(shown)?, shown.copies(self.document)?.unwrap_or(vec![Affine3A::IDENTITY]));
            for primitive in primitives.iter() {
                self.triangles = self.triangles.saturating_add(primitive.triangles.len().saturating_mul(copies.len()));
                self.vertices = self.vertices.saturating_add(primitive.vertices.len().saturating_mul(copies.len()));
            }
            Mesh::within_limits(self.triangles, self.vertices)?;
            planned.push((shown, primitives, copies));
        }
        let has_joints = moves || space == Space::Scene && self.nodes.rig.joints.len() > 1;
        let (mut assembly, mut rig) = (Assembly::default(), has_joints.then(|| self.nodes.rig.clone()));
        self.rig_parts += rig.as_ref().map_or(0, |rig| rig.joints.len() + rig.rest_weights.len());
        for (shown, primitives, copies) in planned {
            let mesh_name = self.document.get(shown.mesh, "mesh")?.name.as_deref().or(shown.node.name.as_deref());
            let (joint, transform) =
                if space == Space::Scene { (shown.joint, shown.transform) } else { (NO_JOINT, Affine3A::IDENTITY) };
            for copy in copies {
                if let Some(rig) = rig.as_mut().filter(|_| moves) {
                    self.tie(rig, shown, (joint, copy), &primitives)?;
                }
                for primitive in primitives.iter() {
                    let is_mirrored = (transform * copy).matrix3.determinant() < 0.0 && shown.node.skin.is_none();
                    assembly.add(primitive, (transform * copy, is_mirrored), self.material(primitive)?, mesh_name);
                }
            }
        }
        let Assembly { mut vertices, triangles, submeshes } = assembly;
        if let Some(rig) = rig.as_ref().filter(|_| moves) {
            let mut rest = Pose::default();
            rig.pose(&[], &mut rest);
            let mut palette = Vec::new();
            rig.write_palette(
                &rest,
                lindwurm_assets::Bounds { min: glam::Vec3::ZERO, max: glam::Vec3::ZERO },
                &mut palette,
            );
            vertices.clear();
            rig.deform(&palette, &[], &mut vertices);
        }
        (!triangles.is_empty()).then(|| Mesh::from_parts(vertices, triangles, submeshes, rig)).transpose()
    }

    /// Ties a node's vertices to its skin, or else to the bone that is given.
    fn tie(
        &mut self,
        rig: &mut Rig,
        shown: &Shown,
        own_bone: (usize, Affine3A),
        primitives: &[Primitive],
    ) -> Result<()> {
        let own = rig.bones.len() as u32;
        rig.bones.push(own_bone);
        if let Some(skin) = shown.node.skin {
            let skin = self.document.get(skin, "skin")?;
            let matrices = skin.inverse_bind_matrices.map(|index| self.document.floats::<16>(index)).transpose()?;
            for (at, bone) in skin.joints.iter().enumerate() {
                let Some(&joint) = self.nodes.joint_of.get(&bone.value()) else {
                    refuse!("a skin names node {bone}, which is missing")
                };
                let matrix = matrices.as_ref().and_then(|matrices| matrices.get(at)).map(Mat4::from_cols_array);
                rig.bones.push((joint, Affine3A::from_mat4(matrix.unwrap_or_default())));
            }
        }
        let bones = rig.bones.len() as u32 - own - 1;
        for primitive in primitives {
            self.rig_parts += bones as usize + primitive.morphs.len() * primitive.vertices.len();
            if self.rig_parts > MOST_RIG_PARTS {
                refuse!("its skins and morph targets are too large");
            }
            let vertices = rig.unposed.len()..rig.unposed.len() + primitive.vertices.len();
            rig.unposed.extend(&primitive.vertices);
            for (weight, offsets) in (shown.first_weight..).zip(&primitive.morphs) {
                rig.morphs.push(Morph { vertices: vertices.clone(), weight, offsets: offsets.clone() });
            }
            for at in 0..vertices.len() {
                let given =
                    primitive.influences.get(at).filter(|given| bones > 0 && given.weights != [0.0; Influence::MOST]);
                rig.influences.push(match given {
                    Some(given) if given.bones.iter().any(|&bone| bone >= bones) => {
                        refuse!("a vertex names a joint that its skin does not have")
                    }
                    Some(given) => Influence { bones: given.bones.map(|bone| own + 1 + bone), ..*given },
                    None => Influence::of_one(own),
                });
            }
        }
        Ok(())
    }
}

impl Assembly {
    fn add(
        &mut self,
        primitive: &Primitive,
        (transform, is_mirrored): (Affine3A, bool),
        material: Option<Arc<MeshMaterial>>,
        mesh: Option<&str>,
    ) {
        let (first, start) = (self.vertices.len() as u32, self.triangles.len() as u32);
        self.vertices.extend(primitive.vertices.iter().map(|vertex| vertex.transformed(&transform)));
        let turned = |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|index| first + index);
        self.triangles.extend(primitive.triangles.iter().map(turned));
        let of_material = material.as_ref().map(|material| material.name.as_str()).filter(|name| !name.is_empty());
        let name = of_material.or(mesh).unwrap_or("").to_owned();
        let scale = math::pow(transform.matrix3.determinant().abs(), 1.0 / 3.0);
        let material = material.map(|material| {
            if material.finish.glass_thickness > 0.0 && scale != 1.0 && scale.is_finite() {
                Arc::new(MeshMaterial { finish: material.finish.scaled(scale), ..(*material).clone() })
            } else {
                material
            }
        });
        self.submeshes.push(Submesh { name, triangles: start..self.triangles.len() as u32, material });
    }
}

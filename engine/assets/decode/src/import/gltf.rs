//! glTF 2, as JSON or GLB. One scene becomes one mesh; if it has skins or animations, its nodes become joints.

mod animations;
mod document;
mod materials;
mod primitives;

use std::collections::HashMap;
use std::sync::Arc;

use ::gltf::json::{self, Index};
use bytes::Bytes;
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};

use self::document::Document;
use self::primitives::Primitive;
use super::linked::Linked;
use crate::Result;
use lindwurm_assets::rig::{Influence, Joint, Morph, Placement};
use lindwurm_assets::{Mesh, MeshMaterial, Rig, Submesh, Vertex, refuse};

/// Of the bones and morph offsets of all nodes together.
const MOST_RIG_PARTS: usize = 20_000_000;

/// A node of the scene. Its place in the list is its joint's number.
struct Placed<'a> {
    node: &'a json::Node,
    transform: Affine3A,
}

#[derive(Default)]
struct Assembly {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    submeshes: Vec<Submesh>,
    rig: Rig,
    /// By the node's index in the file.
    joint_of: HashMap<usize, usize>,
    /// Where each joint's morph weights begin, and how many it has.
    weights_of: HashMap<usize, (usize, usize)>,
    rig_parts: usize,
}

pub(super) fn read(bytes: &Bytes, linked: &mut Linked) -> Result<Mesh> {
    let document = Document::open(bytes, linked)?;
    let mut assembly = Assembly::default();
    let nodes = assembly.walk(&document)?;
    let shown: Vec<_> =
        nodes.iter().enumerate().filter_map(|(joint, placed)| Some((joint, placed.node.mesh?))).collect();

    let (mut meshes, mut triangles, mut vertices) = (HashMap::new(), 0, 0);
    for (_, mesh) in &shown {
        if let std::collections::hash_map::Entry::Vacant(entry) = meshes.entry(mesh.value()) {
            let read = primitives::read(&document, document.get(*mesh, "mesh")?, linked);
            entry.insert(read.map_err(|why| why.within(format!("mesh {mesh}")))?);
        }
        for primitive in &meshes[&mesh.value()] {
            triangles += primitive.triangles.len();
            vertices += primitive.vertices.len();
        }
        Mesh::within_limits(triangles, vertices)?;
    }

    let has_morphs = meshes.values().flatten().any(|primitive| !primitive.morphs.is_empty());
    let moves = has_morphs || !document.root.animations.is_empty() || !document.root.skins.is_empty();
    let mut materials: HashMap<usize, Arc<MeshMaterial>> = HashMap::new();
    for (joint, mesh) in shown {
        let (placed, primitives) = (&nodes[joint], &meshes[&mesh.value()]);
        let mesh = document.get(mesh, "mesh")?;
        if moves {
            assembly.rig_node(&document, joint, placed.node, mesh, primitives)?;
        }
        for primitive in primitives {
            if let Some(index) = primitive.material.filter(|index| !materials.contains_key(&index.value())) {
                materials.insert(index.value(), Arc::new(materials::read(&document, index, linked)?));
            }
            let material = primitive.material.map(|index| materials[&index.value()].clone());
            assembly.add(placed, primitive, material, mesh.name.as_deref());
        }
    }

    let clips = animations::read(&document, &assembly.joint_of, &assembly.weights_of)?;
    let Assembly { mut vertices, triangles, submeshes, mut rig, .. } = assembly;
    rig.clips = clips;
    if moves {
        let mut rest = lindwurm_assets::Pose::default();
        rig.pose(&[], &mut rest);
        rig.deform(&rest, &[], &mut vertices);
    }
    Mesh::from_parts(vertices, triangles, submeshes, (moves || rig.joints.len() > 1).then_some(rig))
}

fn rest_of(node: &json::Node) -> (Placement, Affine3A) {
    if let Some(matrix) = node.matrix {
        let transform = Affine3A::from_mat4(Mat4::from_cols_array(&matrix));
        let (scale, rotation, position) = transform.to_scale_rotation_translation();
        let rotation = if rotation.is_finite() { rotation } else { Quat::IDENTITY };
        return (Placement { position, rotation, scale }, transform);
    }
    let rotation = Quat::from_vec4(node.rotation.map_or(Vec4::W, |turn| Vec4::from(turn.0).normalize_or(Vec4::W)));
    let (position, scale) = (node.translation.map_or(Vec3::ZERO, Vec3::from), node.scale.map_or(Vec3::ONE, Vec3::from));
    (Placement { position, rotation, scale }, Affine3A::from_scale_rotation_translation(scale, rotation, position))
}

impl Assembly {
    /// The scene's nodes, each after its parent, and then those outside it, which a skin may need.
    fn walk<'a>(&mut self, document: &'a Document) -> Result<Vec<Placed<'a>>> {
        static UNSHOWN: std::sync::LazyLock<json::Node> = std::sync::LazyLock::new(json::Node::default);
        let root = &document.root;
        let children = root.nodes.iter().flat_map(|node| node.children.iter().flatten());
        let children: std::collections::HashSet<_> = children.map(Index::value).collect();
        let tops = (0..root.nodes.len()).filter(|node| !children.contains(node)).map(|node| Index::new(node as u32));
        let scene = match root.scene {
            Some(scene) => Some(document.get(scene, "scene")?),
            None => root.scenes.first(),
        };
        let shown: Vec<_> = scene.map_or_else(|| tops.clone().collect(), |scene| scene.nodes.clone());
        let others = tops.filter(|_| !root.skins.is_empty()).map(|node| (node, None, false));
        let mut waiting: Vec<_> = others.chain(shown.into_iter().rev().map(|node| (node, None, true))).collect();
        let mut placed: Vec<Placed> = Vec::new();
        while let Some((index, parent, is_shown)) = waiting.pop() {
            let node = document.get(index, "node")?;
            match self.joint_of.contains_key(&index.value()) {
                true if !is_shown || parent.is_none() => continue,
                true => refuse!("node {index} is inside itself, or has two parents"),
                false => self.joint_of.insert(index.value(), placed.len()),
            };
            let (rest, local) = rest_of(node);
            waiting.extend(node.children.iter().flatten().rev().map(|&child| (child, Some(placed.len()), is_shown)));
            self.rig.joints.push(Joint { name: node.name.clone().unwrap_or_default(), parent, rest });
            let transform = parent.map_or(local, |parent| placed[parent].transform * local);
            placed.push(Placed { node: if is_shown { node } else { &UNSHOWN }, transform });
        }
        Ok(placed)
    }

    /// Ties a node's vertices to its skin, or else to the node itself.
    fn rig_node(
        &mut self,
        document: &Document,
        joint: usize,
        node: &json::Node,
        mesh: &json::Mesh,
        primitives: &[Primitive],
    ) -> Result<()> {
        let own = self.rig.bones.len() as u32;
        self.rig.bones.push((joint, Affine3A::IDENTITY));
        if let Some(skin) = node.skin {
            let skin = document.get(skin, "skin")?;
            let matrices = skin.inverse_bind_matrices.map(|index| document.floats::<16>(index)).transpose()?;
            for (at, bone) in skin.joints.iter().enumerate() {
                let Some(&joint) = self.joint_of.get(&bone.value()) else {
                    refuse!("a skin names node {bone}, which is missing")
                };
                let matrix = matrices.as_ref().and_then(|matrices| matrices.get(at)).map(Mat4::from_cols_array);
                self.rig.bones.push((joint, Affine3A::from_mat4(matrix.unwrap_or_default())));
            }
        }
        let bones = self.rig.bones.len() as u32 - own - 1;
        let morphs = primitives.iter().map(|primitive| primitive.morphs.len()).max().unwrap_or(0);
        let (first_weight, weights) = (self.rig.rest_weights.len(), node.weights.as_ref().or(mesh.weights.as_ref()));
        self.weights_of.insert(joint, (first_weight, morphs));
        self.rig.rest_weights.extend(weights.into_iter().flatten().copied().chain(std::iter::repeat(0.0)).take(morphs));
        for primitive in primitives {
            self.rig_parts += bones as usize + primitive.morphs.len() * primitive.vertices.len();
            if self.rig_parts > MOST_RIG_PARTS {
                refuse!("its skins and morph targets are too large");
            }
            let vertices = self.rig.unposed.len()..self.rig.unposed.len() + primitive.vertices.len();
            self.rig.unposed.extend(&primitive.vertices);
            for (weight, offsets) in (first_weight..).zip(&primitive.morphs) {
                self.rig.morphs.push(Morph { vertices: vertices.clone(), weight, offsets: offsets.clone() });
            }
            for at in 0..vertices.len() {
                let given = primitive.influences.get(at).filter(|given| bones > 0 && given.weights != [0.0; 4]);
                self.rig.influences.push(match given {
                    Some(given) if given.bones.iter().any(|&bone| bone >= bones) => {
                        refuse!("a vertex names a joint that its skin does not have")
                    }
                    Some(given) => Influence { bones: given.bones.map(|bone| own + 1 + bone), ..*given },
                    None => Influence { bones: [own; 4], weights: [1.0, 0.0, 0.0, 0.0] },
                });
            }
        }
        Ok(())
    }

    fn add(&mut self, placed: &Placed, primitive: &Primitive, material: Option<Arc<MeshMaterial>>, mesh: Option<&str>) {
        let (first, start) = (self.vertices.len() as u32, self.triangles.len() as u32);
        self.vertices.extend(primitive.vertices.iter().map(|vertex| vertex.transformed(&placed.transform)));
        let is_mirrored = placed.transform.matrix3.determinant() < 0.0 && placed.node.skin.is_none();
        let turned = |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|index| first + index);
        self.triangles.extend(primitive.triangles.iter().map(turned));
        let of_material = material.as_ref().map(|material| material.name.as_str()).filter(|name| !name.is_empty());
        let name = of_material.or(mesh).or(placed.node.name.as_deref()).unwrap_or("").to_owned();
        self.submeshes.push(Submesh { name, triangles: start..self.triangles.len() as u32, material });
    }
}

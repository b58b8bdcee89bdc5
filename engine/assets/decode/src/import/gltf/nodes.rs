//! The nodes of the scene that a glTF file shows, as joints.

use std::collections::{HashMap, HashSet};

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use gltf::json::{self, Index};
use lindwurm_assets::rig::{Joint, Placement};
use lindwurm_assets::{Rig, refuse};

use super::document::Document;
use super::{animations, extensions};
use crate::Result;

/// A node of the scene that has a mesh.
pub(super) struct Shown<'a> {
    pub node: &'a json::Node,
    /// In the file.
    pub index: usize,
    pub mesh: Index<json::Mesh>,
    pub joint: usize,
    pub transform: Affine3A,
    /// Where its morph weights begin among the rig's.
    pub first_weight: usize,
    /// It is hidden, or something above it is.
    pub is_hidden: bool,
}

pub(super) struct Nodes<'a> {
    pub shown: Vec<Shown<'a>>,
    /// With its joints, clips and morph weights, and nothing of any mesh.
    pub rig: Rig,
    /// By the node's index in the file.
    pub joint_of: HashMap<usize, usize>,
}

fn unit(rotation: [f32; 4]) -> Quat {
    Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W))
}

fn rest_of(node: &json::Node) -> (Placement, Affine3A) {
    if let Some(matrix) = node.matrix {
        let transform = Affine3A::from_mat4(Mat4::from_cols_array(&matrix));
        let (scale, rotation, position) = transform.to_scale_rotation_translation();
        let rotation = if rotation.is_finite() { rotation } else { Quat::IDENTITY };
        return (Placement { position, rotation, scale }, transform);
    }
    let rotation = node.rotation.map_or(Quat::IDENTITY, |turn| unit(turn.0));
    let (position, scale) = (node.translation.map_or(Vec3::ZERO, Vec3::from), node.scale.map_or(Vec3::ONE, Vec3::from));
    (Placement { position, rotation, scale }, Affine3A::from_scale_rotation_translation(scale, rotation, position))
}

impl<'a> Nodes<'a> {
    /// The joints are the scene's nodes, each after its parent, and then those outside it, which a skin may need.
    pub fn of(document: &'a Document) -> Result<Self> {
        let root = &document.root;
        let children: HashSet<_> =
            root.nodes.iter().flat_map(|node| node.children.iter().flatten()).map(Index::value).collect();
        let tops = (0..root.nodes.len()).filter(|node| !children.contains(node)).map(|node| Index::new(node as u32));
        let scene = match root.scene {
            Some(scene) => Some(document.get(scene, "scene")?),
            None => root.scenes.first(),
        };
        let in_scene: Vec<_> = scene.map_or_else(|| tops.clone().collect(), |scene| scene.nodes.clone());
        let others = tops.filter(|_| !root.skins.is_empty()).map(|node| (node, None, false));
        let mut waiting: Vec<_> = others.chain(in_scene.into_iter().rev().map(|node| (node, None, true))).collect();
        let mut nodes = Self { shown: Vec::new(), rig: Rig::default(), joint_of: HashMap::new() };
        let (mut above, mut weights_of) = (Vec::<(Affine3A, bool)>::new(), HashMap::new());
        let mut morph_names = Vec::new();
        while let Some((index, parent, is_in_scene)) = waiting.pop() {
            let (node, joint) = (document.get(index, "node")?, above.len());
            match nodes.joint_of.contains_key(&index.value()) {
                true if !is_in_scene || parent.is_none() => continue,
                true => refuse!("node {index} is inside itself, or has two parents"),
                false => nodes.joint_of.insert(index.value(), joint),
            };
            let (rest, local) = rest_of(node);
            waiting.extend(node.children.iter().flatten().rev().map(|&child| (child, Some(joint), is_in_scene)));
            nodes.rig.joints.push(Joint {
                name: node.name.clone().unwrap_or_default(),
                node: index.value(),
                parent,
                rest,
            });
            let (transform, is_hidden) =
                parent.map_or((local, false), |parent| (above[parent].0 * local, above[parent].1));
            let is_hidden = is_hidden
                || document.json["nodes"][index.value()]["extensions"]["KHR_node_visibility"]["visible"] == false;
            above.push((transform, is_hidden));

            let Some(mesh) = node.mesh.filter(|_| is_in_scene) else { continue };
            let (source, first_weight) = (document.get(mesh, "mesh")?, nodes.rig.rest_weights.len());
            let morphs = source
                .primitives
                .iter()
                .filter_map(|primitive| Some(primitive.targets.as_ref()?.len()))
                .max()
                .unwrap_or(0);
            document.spend(morphs + source.primitives.len())?;
            let weights = node.weights.as_ref().or(source.weights.as_ref()).into_iter().flatten().copied();
            nodes.rig.rest_weights.extend(weights.chain(std::iter::repeat(0.0)).take(morphs));
            weights_of.insert(joint, (first_weight, morphs));
            let names = &document.json["meshes"][mesh.value()]["extras"]["targetNames"];
            morph_names.extend(
                (0..morphs).map(|morph| names[morph].as_str().map_or_else(|| morph.to_string(), str::to_owned)),
            );
            nodes.shown.push(Shown { node, index: index.value(), mesh, joint, transform, first_weight, is_hidden });
        }
        nodes.rig.morph_names = morph_names.into();
        nodes.rig.clips = animations::read(document, &nodes.joint_of, &weights_of)?.into();
        Ok(nodes)
    }
}

impl Shown<'_> {
    /// Where its copies stand within it, if it says so.
    pub fn copies(&self, document: &Document) -> Result<Option<Vec<Affine3A>>> {
        let attributes = &document.json["nodes"][self.index]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
        let accessor = |name| extensions::index(&attributes[name]).map(|index| Index::new(index as u32));
        let vectors = |name| accessor(name).map_or(Ok(Vec::new()), |index| document.floats::<3>(index));
        let (positions, scales) = (vectors("TRANSLATION")?, vectors("SCALE")?);
        let rotations = accessor("ROTATION").map_or(Ok(Vec::new()), |index| document.floats::<4>(index))?;
        let copy = |at: usize| {
            let (scale, position) = (
                scales.get(at).map_or(Vec3::ONE, |&it| it.into()),
                positions.get(at).map_or(Vec3::ZERO, |&it| it.into()),
            );
            Affine3A::from_scale_rotation_translation(
                scale,
                rotations.get(at).map_or(Quat::IDENTITY, |&it| unit(it)),
                position,
            )
        };
        let count = positions.len().max(rotations.len()).max(scales.len());
        Ok((count > 0).then(|| (0..count).map(copy).collect()))
    }
}

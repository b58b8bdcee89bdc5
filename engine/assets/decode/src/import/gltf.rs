//! glTF 2, as JSON or GLB: one scene as one mesh, or as the pieces that a class from the file is made of.

mod animations;
mod assembly;
mod compression;
mod document;
mod extensions;
mod finish;
mod glossy;
mod materials;
mod nodes;
mod placements;
mod primitives;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use lindwurm_assets::{Mesh, refuse};

use self::assembly::{Assembler, Space};
use self::document::Document;
use self::nodes::{Nodes, Shown};
use super::linked::Linked;
use crate::Result;

/// The schema's `GltfMesh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Piece {
    /// The joints and clips, with no surface.
    Rig,
    /// A mesh as all the nodes that only place it have it.
    Mesh(usize),
    /// The mesh of a node that skins, morphs or copies it.
    Node(usize),
}

pub type Pieces = BTreeMap<Piece, Arc<Mesh>>;

/// If the file has skins or animations, its nodes become joints.
pub(super) fn read(bytes: &Bytes, linked: &mut Linked) -> Result<Mesh> {
    let document = Document::open(bytes, linked)?;
    let nodes = Nodes::of(&document)?;
    let moves = !nodes.rig.rest_weights.is_empty() || !nodes.rig.clips.is_empty() || !document.root.skins.is_empty();
    let shown: Vec<_> = nodes.shown.iter().filter(|shown| !shown.is_hidden).collect();
    let mesh = Assembler::new(&document, &nodes, linked).mesh(&shown, Space::Scene, moves)?;
    match mesh {
        Some(mesh) => Ok(mesh),
        None if nodes.rig.clips.is_empty() => refuse!("it has no triangles"),
        None => Mesh::of_joints_alone(nodes.rig),
    }
}

pub(super) fn read_pieces(bytes: &Bytes, linked: &mut Linked) -> Result<Pieces> {
    let document = Document::open(bytes, linked)?;
    let nodes = Nodes::of(&document)?;
    let mut pieces = Pieces::from([(Piece::Rig, Mesh::of_joints_alone(nodes.rig.clone())?.into())]);
    let (mut assembler, mut tried) = (Assembler::new(&document, &nodes, linked), BTreeSet::new());
    for shown @ &Shown { node, index, mesh, .. } in &nodes.shown {
        let has_morphs =
            document.get(mesh, "mesh")?.primitives.iter().any(|it| it.targets.iter().flatten().next().is_some());
        let moves = node.skin.is_some() || has_morphs;
        let has_copies = !document.json["nodes"][index]["extensions"]["EXT_mesh_gpu_instancing"].is_null();
        let piece = if moves || has_copies { Piece::Node(index) } else { Piece::Mesh(mesh.value()) };
        if tried.insert(piece) {
            pieces.extend(assembler.mesh(&[shown], Space::Node, moves)?.map(|mesh| (piece, mesh.into())));
        }
    }
    Ok(pieces)
}

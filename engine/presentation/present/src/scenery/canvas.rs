//! Adds things to a frame, each model and material once.

use std::sync::Arc;

use glam::{Affine3A, Vec4};
use lindwurm_asset_store::Assets;
use lindwurm_assets::Mesh;
use lindwurm_frame::{Frame, Instance, Material, PassState, Swarm};
use lindwurm_runtime::World;
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;
use rustc_hash::FxHashMap;

use super::Scenery;
use super::flat::FlatKey;
use super::models::ModelKey;

pub(super) struct Canvas<'a> {
    pub frame: &'a mut Frame,
    pub world: &'a World,
    pub store: &'a Store,
    pub assets: &'a Assets,
    pub scenery: &'a mut Scenery,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MaterialKey {
    Object(ObjectId),
    /// Of a mesh file, by its address.
    Imported(usize),
}

/// What the frame has already, with its numbers there.
#[derive(Default)]
pub(super) struct Added {
    materials: FxHashMap<MaterialKey, u32>,
    pub meshes: FxHashMap<ObjectId, Option<Arc<Mesh>>>,
    pub models: FxHashMap<ModelKey, Option<u32>>,
    /// With the address of the bitmap.
    pub flat: FxHashMap<(FlatKey, usize), u32>,
    /// By the mesh's address and the material.
    made: FxHashMap<(usize, ObjectId), u32>,
}

impl Added {
    pub fn clear(&mut self) {
        self.materials.clear();
        self.meshes.clear();
        self.models.clear();
        self.flat.clear();

        self.made.clear();
    }
}

impl Canvas<'_> {
    /// Whether no entity at or above the object is hidden.
    pub fn is_visible(&self, id: ObjectId) -> bool {
        self.scenery.is_visible(self.store, id)
    }

    /// Draws a mesh for an entity. The renderer knows a mesh by its `Arc`, so keep that from frame to frame.
    pub fn model(&mut self, entity: ObjectId, mesh: &Arc<Mesh>, material: ObjectId, matrix: Affine3A, tint: Vec4) {
        let key = (Arc::as_ptr(mesh).addr(), material);
        let model = self.scenery.added.made.get(&key).copied().unwrap_or_else(|| self.add_model(mesh, |_| material));
        self.scenery.added.made.insert(key, model);
        self.frame.instances.push(Instance::new(entity.0, model, matrix, tint));
    }

    /// Draws the frame's particles from the `first` on with one call; with no Texture each is a soft disc.
    pub fn swarm(&mut self, texture: ObjectId, glows: bool, first: usize) {
        let (first, map) = (first as u32, self.scenery.map(self.store, self.assets, texture));
        self.frame.swarms.push(Swarm { particles: first..self.frame.particles.len() as u32, map, glows });
    }

    pub(super) fn add_material(&mut self, material: Material) -> u32 {
        self.frame.materials.push(material);
        self.frame.materials.len() as u32 - 1
    }

    /// `chosen` gives the Material for a submesh's name; where that is none, the mesh's own counts.
    pub(super) fn add_model(&mut self, mesh: &Arc<Mesh>, chosen: impl Fn(&str) -> ObjectId) -> u32 {
        for submesh in mesh.submeshes() {
            let id = chosen(&submesh.name);
            let imported = submesh.material.as_ref().filter(|_| !self.store.is_live(id));
            let key = imported
                .map_or(MaterialKey::Object(id), |material| MaterialKey::Imported(Arc::as_ptr(material).addr()));
            let number = self.scenery.added.materials.get(&key).copied().unwrap_or_else(|| {
                let material = match imported {
                    Some(own) => Material {
                        passes: self.plain_pass(PassState { culls: !own.two_sided, ..PassState::default() }, 0),
                        ..Material::from(&**own)
                    },
                    None => self.material(id),
                };
                let number = self.add_material(material);
                self.scenery.added.materials.insert(key, number);
                number
            });
            self.frame.submesh_materials.push(number);
        }
        self.frame.add_model(mesh.clone())
    }
}

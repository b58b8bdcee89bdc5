//! Adds things to a frame, each mesh and material once.

use std::sync::Arc;

use glam::{Affine3A, Vec4};
use lindwurm_assets::{Map, Mesh};
use lindwurm_driver::Assets;
use lindwurm_frame::{Frame, Instance, Particle, Swarm};
use lindwurm_runtime::{ObjectId, World};

use super::{Scenery, added};

pub(crate) struct Canvas<'a> {
    pub frame: &'a mut Frame,
    pub world: &'a World,
    pub assets: &'a Assets,
    pub(super) scenery: &'a mut Scenery,
}

#[allow(dead_code)]
impl Canvas<'_> {
    /// Whether no entity at or above the object is hidden.
    pub fn is_visible(&self, id: ObjectId) -> bool {
        self.scenery.is_visible(self.world, id)
    }

    /// Draws a mesh for an entity. The renderer knows a mesh by its `Arc`, so keep that from frame to frame.
    pub fn model(&mut self, entity: ObjectId, mesh: &Arc<Mesh>, material: ObjectId, world: Affine3A, tint: Vec4) {
        let material = added(&mut self.frame.materials, self.scenery.material(self.world, self.assets, material));
        self.frame.instances.push(Instance {
            world,
            tint,
            mesh: added(&mut self.frame.meshes, mesh.clone()),
            material,
        });
        self.scenery.owners.push(entity);
    }

    /// Draws particles with one call; with no Texture each is a soft disc.
    pub fn swarm(&mut self, texture: ObjectId, glows: bool, particles: impl IntoIterator<Item = Particle>) {
        let (first, map) = (self.frame.particles.len() as u32, self.scenery.map(self.world, self.assets, texture));
        self.frame.particles.extend(particles);
        self.frame.swarms.push(Swarm { particles: first..self.frame.particles.len() as u32, map, glows });
    }
}

impl Scenery {
    #[allow(dead_code)]
    pub fn camera(&self, world: &World, id: ObjectId) -> lindwurm_frame::Camera {
        let (fov, viewport) = (world.get(id, self.camera.fov), world.get(id, self.camera.viewport));
        lindwurm_frame::Camera { world: world.matrix(id), fov, viewport, ..Default::default() }
    }
    /// A Texture's picture, with how it is sampled.
    pub fn map(&self, world: &World, assets: &Assets, texture: ObjectId) -> Option<Map> {
        let file = world.is_live(texture).then(|| crate::fields::file_of(world, texture, self.texture.file))??;
        Some(Map { bitmap: assets.bitmap(file)?, crisp: false, repeats: true })
    }
}

//! The scene's Models.

use std::hash::BuildHasher;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use lindwurm_assets::Mesh;
use lindwurm_base::native;
use lindwurm_frame::Instance;
use lindwurm_program::Value;
use lindwurm_runtime::{ObjectId, columns};

use super::Canvas;
use super::inputs::{entries, object};
use crate::worlds::Worlds;

columns! {
    pub(super) struct ModelColumns for Model {
        mesh: ObjectId, material: ObjectId, materials: Value, tint: Vec4, cast_shadow: bool, receive_shadow: bool,
        distances: Vec2, layer: i64, }

}

/// All in which two Models must agree to be drawn together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ModelKey {
    mesh: ObjectId,
    material: ObjectId,
    /// A hash of its `materials`.
    by_submesh: u64,
    casts_shadow: bool,
    receives_shadow: bool,
    distances: [u32; 2],
    layer: u8,
}

impl Canvas<'_> {
    pub(super) fn models(&mut self, worlds: &mut Worlds) {
        let (world, columns) = (self.world, self.scenery.model);
        // Neighbours are mostly alike, which spares looking them up.
        let mut last: Option<(ModelKey, Option<u32>)> = None;
        world.each_placed(native!("Model"), |id, owner, matrix| {
            let chosen = self.collection(id, columns.materials);
            let key = ModelKey {
                mesh: world.get(id, columns.mesh),
                material: world.get(id, columns.material),
                by_submesh: if let Value::None = chosen { 0 } else { rustc_hash::FxBuildHasher.hash_one(&chosen) },
                casts_shadow: world.get(id, columns.cast_shadow),
                receives_shadow: world.get(id, columns.receive_shadow),
                distances: world.get(id, columns.distances).to_array().map(f32::to_bits),
                layer: world.get(id, columns.layer).clamp(0, 31) as u8,
            };
            let model = match &last {
                Some((known, model)) if *known == key => *model,
                _ => last.insert((key, self.shared_model(key, &chosen))).1,
            };
            let Some(mut model) = model else { return };
            let (first, frame) = (self.frame.posed.len(), &mut *self.frame);
            let (shared, posed) = (&frame.models[model as usize], &mut frame.posed);
            if worlds.pose(world, self.assets, id, &shared.mesh, posed)
                && posed.len() - first == shared.mesh.vertices().len()
            {
                let own = lindwurm_frame::Model { posed: Some(first..posed.len()), ..shared.clone() };
                model = frame.models.len() as u32;
                frame.models.push(own);
            }
            self.add_instance(owner, Instance::new(model, matrix, world.get(id, columns.tint)));
        });
    }

    fn mesh(&mut self, id: ObjectId) -> Option<Arc<Mesh>> {
        let find = || self.assets.mesh(self.world.program(), self.world.name(id)?);
        self.scenery.added.meshes.entry(id).or_insert_with(find).clone()
    }

    fn shared_model(&mut self, key: ModelKey, by_submesh: &Value) -> Option<u32> {
        if let Some(&known) = self.scenery.added.models.get(&key) {
            return known;
        }
        let chosen = |name: &str| {
            entries(by_submesh)
                .find(|(known, _)| known.as_str() == Some(name))
                .map_or(key.material, |found| object(&found.1))
        };
        let number = self.mesh(key.mesh).map(|mesh| self.add_model(&mesh, chosen));
        if let Some(model) = number.map(|number| &mut self.frame.models[number as usize]) {
            let [near, far] = key.distances.map(f32::from_bits);
            (model.casts_shadow, model.receives_shadow, model.layer) =
                (key.casts_shadow, key.receives_shadow, key.layer);
            model.distances = Vec2::new(near, if far > 0.0 { far } else { f32::INFINITY });
        }
        self.scenery.added.models.insert(key, number);
        number
    }
}

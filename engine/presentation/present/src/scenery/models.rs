//! The scene's Models.

use lindwurm_assets::Rig;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::{Affine3A, Vec2, Vec4};
use lindwurm_assets::Mesh;
use lindwurm_base::native;
use lindwurm_base::{SHARE, on_all_cores};
use lindwurm_frame::Instance;
use lindwurm_program::Value;
use lindwurm_vm::ObjectId;
use lindwurm_world::{MatrixReader, ParentCache, Table, columns};
use rayon::prelude::*;

use super::Canvas;
use super::inputs::{entries, object};

columns! {
    pub(super) struct ModelColumns for Model {
        mesh: ObjectId, material: ObjectId, materials: Value, tint: Vec4, cast_shadow: bool, receive_shadow: bool,
        distances: Vec2, layer: i64,
    }
}

/// So many rows are compared column by column, which is much quicker than row by row.
const BLOCK: usize = 128;

/// In place of the number of a frame's model.
const UNSHOWN: u32 = u32::MAX;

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
    pub(super) fn models(&mut self, matrices: &MatrixReader) {
        let mut models = std::mem::take(&mut self.scenery.models_by_row);
        for rows in self.store.live_tables(native!("Model")) {
            models.clear();
            self.find_models(rows, matrices, &mut models);
            self.place_models(rows, matrices, &models);
        }
        self.scenery.models_by_row = models;
        self.scenery.posing.finish(self.frame);
    }

    /// Lists each row's model in the frame. A row that is like the one before it shares its model, shown or not.
    fn find_models(&mut self, rows: &Table, matrices: &MatrixReader, models: &mut Vec<u32>) {
        let (columns, mut above) = (self.scenery.model, ParentCache::default());
        let (mesh, material) = (rows.values(columns.mesh), rows.values(columns.material));
        let (casts, receives) = (rows.values(columns.cast_shadow), rows.values(columns.receive_shadow));
        let (distances, layer) = (rows.values(columns.distances), rows.values(columns.layer));
        let by_submesh = rows.refs(columns.materials.shared());
        let key_of = |row| ModelKey {
            mesh: mesh.at(row),
            material: material.at(row),
            by_submesh: 0,
            casts_shadow: casts.at(row),
            receives_shadow: receives.at(row),
            distances: distances.at(row).to_array().map(f32::to_bits),
            layer: layer.at(row).clamp(0, 31) as u8,
        };
        let are_alike = |block: &std::ops::Range<usize>| {
            [&mesh, &material].iter().all(|column| column.are_alike(block))
                && [&casts, &receives].iter().all(|column| column.are_alike(block))
                && distances.are_alike(block)
                && layer.are_alike(block)
                && by_submesh[block.clone()].iter().all(|own| own.is_same(&by_submesh[block.start]))
        };
        let mut last = None;
        while let row = models.len()
            && let Some(&id) = rows.ids().get(row)
        {
            let key = key_of(row);
            let model = match last {
                Some((known, first, model)) if known == key && by_submesh[row].is_same(&by_submesh[first]) => {
                    let block = row..rows.ids().len().min(row + BLOCK);
                    if row % BLOCK == 0 && are_alike(&block) {
                        models.resize(block.end - 1, model);
                    }
                    model
                }
                // What does not show must not have its mesh fetched.
                _ if matrices.entity_of(id, &mut above).is_none() => UNSHOWN,
                _ => match self.shared_model(id, key) {
                    Some(model) if self.frame.models[model as usize].mesh.rig().is_some_and(Rig::moves_vertices) => {
                        self.posed_model(id, key.mesh, model)
                    }
                    model => last.insert((key, row, model.unwrap_or(UNSHOWN))).2,
                },
            };
            models.push(model);
        }
    }

    fn place_models(&mut self, rows: &Table, matrices: &MatrixReader, models: &[u32]) {
        let (ids, tints, hides_some) = (rows.ids(), rows.values(self.scenery.model.tint), AtomicBool::new(false));
        let instance = |above: &mut ParentCache, row: usize| match matrices.entity_of(ids[row], above) {
            Some((entity, matrix)) if models[row] != UNSHOWN => {
                Instance::new(entity.0, models[row], matrix, tints.at(row))
            }
            _ => {
                hides_some.store(true, Ordering::Relaxed);
                Instance::new(0, UNSHOWN, Affine3A::ZERO, Vec4::ZERO)
            }
        };
        let (first, instances) = (self.frame.instances.len(), &mut self.frame.instances);
        let placed = (0..ids.len()).into_par_iter().with_min_len(SHARE).map_init(ParentCache::default, instance);
        on_all_cores(ids.len(), || instances.par_extend(placed));
        if hides_some.into_inner() {
            instances.extract_if(first.., |instance| instance.model == UNSHOWN).for_each(drop);
        }
    }

    pub(super) fn mesh(&mut self, id: ObjectId) -> Option<Arc<Mesh>> {
        let find = || self.assets.mesh(self.store.program(), self.store.name(id)?);
        self.scenery.added.meshes.entry(id).or_insert_with(find).clone()
    }

    fn shared_model(&mut self, id: ObjectId, mut key: ModelKey) -> Option<u32> {
        let by_submesh = self.collection(id, self.scenery.model.materials);
        if by_submesh != Value::None {
            key.by_submesh = rustc_hash::FxBuildHasher.hash_one(&by_submesh);
        }
        if let Some(&known) = self.scenery.added.models.get(&key) {
            return known;
        }
        let chosen = |name: &str| {
            entries(&by_submesh)
                .find(|(known, _)| known.as_str() == Some(name))
                .map_or(key.material, |found| object(&found.1))
        };
        let number = self.mesh(key.mesh).map(|mesh| self.add_model(&mesh, chosen));
        if let Some(model) = number.map(|number| &mut self.frame.models[number as usize]) {
            let [near, far] = key.distances.map(f32::from_bits);
            model.casts_shadow = key.casts_shadow;
            model.receives_shadow = key.receives_shadow;
            model.layer = key.layer;
            model.may_be_simplified = true;
            model.distances = Vec2::new(near, if far > 0.0 { far } else { f32::INFINITY });
        }
        self.scenery.added.models.insert(key, number);
        number
    }
}

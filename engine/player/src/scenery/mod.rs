//! Describes the world as a frame.

mod canvas;
mod flat;
mod inputs;
mod materials;
mod models;
mod pick;
mod setting;
mod signs;

use std::sync::Arc;

use lindwurm_assets::{Bitmap, Map};
use lindwurm_base::native;
use lindwurm_driver::Assets;
use lindwurm_frame::Frame;
use lindwurm_program::{Program, Value};
use lindwurm_runtime::{ObjectId, Placer, World, columns};
use rustc_hash::FxHashMap;

use crate::fields::file_of;
use crate::worlds::Worlds;
pub(crate) use canvas::Canvas;

columns! {
    struct EntityColumns for Entity { visible: bool }
    struct TextureColumns for Texture { file: Value, crisp: bool, repeats: bool, data: bool, size: glam::IVec4 }
}

pub(crate) struct Scenery {
    entity: EntityColumns,
    texture: TextureColumns,
    setting: setting::Columns,
    material: materials::Columns,
    model: models::ModelColumns,
    flat: flat::Columns,

    added: canvas::Added,
    collections: inputs::Collections,
    /// These are kept for their memory.
    placer: Placer<'static>,
    models_by_row: Vec<u32>,
    sorted: Vec<ObjectId>,
    /// For each Texture that a camera draws into, the bitmap that stands for the drawing.
    stand_ins: FxHashMap<ObjectId, Arc<Bitmap>>,
    signs: signs::Signs,
    rounded: flat::Rounded,
    /// Lent out while a frame is filled.
    worlds: Option<Worlds>,
}

impl Scenery {
    pub fn new(program: &Program) -> Self {
        Self {
            entity: EntityColumns::bind(program),
            texture: TextureColumns::bind(program),
            setting: setting::Columns::bind(program),
            material: materials::Columns::bind(program),
            model: models::ModelColumns::bind(program),
            flat: flat::Columns::bind(program),
            placer: Placer::default(),
            models_by_row: Vec::new(),
            added: canvas::Added::default(),
            collections: inputs::Collections::default(),
            sorted: Vec::new(),
            stand_ins: FxHashMap::default(),
            signs: signs::Signs::new(program),
            rounded: flat::Rounded::default(),
            worlds: Some(Worlds::new(program)),
        }
    }

    /// Whether no entity at or above the object is hidden.
    pub fn is_visible(&self, world: &World, id: ObjectId) -> bool {
        world.entity_chain(id).all(|entity| world.get(entity, self.entity.visible))
    }

    /// A Texture's picture, with how it is sampled.
    pub fn map(&self, world: &World, assets: &Assets, texture: ObjectId) -> Option<Map> {
        let columns = Some(self.texture).filter(|_| world.is_a(texture, native!("Texture")))?;
        let bitmap =
            self.stand_ins.get(&texture).cloned().or_else(|| assets.bitmap(file_of(world, texture, columns.file)?))?;
        Some(Map { bitmap, crisp: world.get(texture, columns.crisp), repeats: world.get(texture, columns.repeats) })
    }

    /// The frame must be empty.
    pub fn fill(&mut self, frame: &mut Frame, world: &World, assets: &Assets) {
        let Some(mut worlds) = self.worlds.take() else { return };
        let placer = Placer::new(world, std::mem::take(&mut self.placer));
        self.added.clear();
        let mut canvas = Canvas { frame, world, assets, scenery: self };
        canvas.setting();
        canvas.models(&placer, &mut worlds);
        canvas.flat_things(&placer);
        worlds.draw(&mut canvas);
        (self.worlds, self.placer) = (Some(worlds), placer.spent());
        self.collections.forget_unused();
    }
}

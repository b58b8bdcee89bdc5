//! Describes the world as a frame.

mod atlas;
mod canvas;
mod decals;
mod flat;
mod flat_shadows;
mod inputs;
mod light_grid;
mod materials;
mod models;
mod painted;
mod particles;
mod pick;
mod posing;
mod setting;
mod shapes;
mod signs;
mod sprites;
mod terrain;
mod tiles;

use std::rc::Rc;
use std::sync::Arc;

use lindwurm_asset_store::Assets;
use lindwurm_assets::{Bitmap, Map};
use lindwurm_base::native;
use lindwurm_frame::Frame;
use lindwurm_program::Program;
use lindwurm_runtime::World;
use lindwurm_vm::{ObjectId, Text};
use lindwurm_world::{MatrixReader, Motion, Store, columns};
use rustc_hash::FxHashMap;

use crate::fields::file_of;
use canvas::Canvas;
pub(crate) use pick::pick;

columns! {
    struct EntityColumns for Entity { visible: bool }
    struct TextureColumns for Texture { file: Option<Text>, crisp: bool, repeats: bool, data: bool, size: glam::IVec4 }
}

pub(crate) struct Scenery {
    pub motion: Rc<Motion>,
    /// No work is put off to later frames.
    pub is_exact: bool,
    pub sight: lindwurm_runtime::features::online::OwnSight,
    pub free_camera: Option<lindwurm_frame::Camera>,
    entity: EntityColumns,
    texture: TextureColumns,
    setting: setting::Columns,
    material: materials::Columns,
    model: models::ModelColumns,
    flat: flat::Columns,

    added: canvas::Added,
    collections: inputs::Collections,
    /// These are kept for their memory.
    models_by_row: Vec<u32>,
    sorted: Vec<ObjectId>,
    /// For each Texture that a camera draws into, the bitmap that stands for the drawing.
    stand_ins: FxHashMap<ObjectId, Arc<Bitmap>>,
    painted: painted::Painted,
    sprites: sprites::Sprites,
    flat_shadows: flat_shadows::FlatShadows,
    signs: signs::Signs,
    rounded: flat::Rounded,
    posing: posing::Posing,
    shapes: shapes::Shapes,
    decals: decals::Decals,
    light_grid: light_grid::LightGrid,
    emitters: particles::Emitters,
    terrain: terrain::TerrainColumns,
    terrains: terrain::Terrains,
    tiles: tiles::Tiles,
}

impl Scenery {
    pub fn new(program: &Program) -> Self {
        Self {
            motion: Rc::default(),
            entity: EntityColumns::bind(program),
            texture: TextureColumns::bind(program),
            setting: setting::Columns::bind(program),
            material: materials::Columns::bind(program),
            model: models::ModelColumns::bind(program),
            flat: flat::Columns::bind(program),
            models_by_row: Vec::new(),
            added: canvas::Added::default(),
            collections: inputs::Collections::default(),
            sorted: Vec::new(),
            stand_ins: FxHashMap::default(),
            painted: painted::Painted::new(program),
            sprites: sprites::Sprites::new(program),
            flat_shadows: flat_shadows::FlatShadows::new(program),
            signs: signs::Signs::new(program),
            rounded: flat::Rounded::default(),
            posing: posing::Posing::default(),
            shapes: shapes::Shapes::default(),
            decals: decals::Decals::new(program),
            light_grid: light_grid::LightGrid::new(program),
            is_exact: false,
            sight: Default::default(),
            free_camera: None,
            emitters: particles::Emitters::new(program),
            terrain: terrain::TerrainColumns::bind(program),
            terrains: terrain::Terrains::default(),
            tiles: tiles::Tiles::new(program),
        }
    }

    /// Whether no entity at or above the object is hidden.
    pub fn is_visible(&self, store: &Store, id: ObjectId) -> bool {
        store.entity_chain(id).all(|entity| store.get(entity, self.entity.visible))
    }

    /// The picture of a Texture that a camera or code draws in.
    fn made(&self, texture: ObjectId) -> Option<&Arc<Bitmap>> {
        self.stand_ins.get(&texture).or_else(|| self.painted.get(texture))
    }

    /// A Texture's picture, with how it is sampled.
    pub fn map(&self, store: &Store, assets: &Assets, texture: ObjectId) -> Option<Map> {
        let columns = Some(self.texture).filter(|_| store.is_a(texture, native!("Texture")))?;
        let bitmap = self.made(texture).cloned().or_else(|| assets.bitmap(file_of(store, texture, columns.file)?))?;
        Some(Map { bitmap, crisp: store.get(texture, columns.crisp), repeats: store.get(texture, columns.repeats) })
    }

    /// The frame must be empty.
    pub fn fill(&mut self, frame: &mut Frame, world: &World, assets: &Assets) {
        let motion = self.motion.clone();
        let matrices = MatrixReader::new(&world.store, &motion);
        self.added.clear();
        self.sight = world.own_sight();
        self.painted.renew(&world.store);
        let mut canvas = Canvas { frame, world, store: &world.store, assets, scenery: self };
        canvas.setting();
        canvas.flat_shadows(&matrices);
        canvas.models(&matrices);
        canvas.flat_things(&matrices);
        // These depend on where the cameras are.
        canvas.tile_layers();
        canvas.terrains();
        canvas.light_grid();
        canvas.decals(&matrices);
        canvas.particles();
        self.shapes.forget_unused();
        self.collections.forget_unused();
    }
}

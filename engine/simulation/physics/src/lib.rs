//! Physics over a [`Store`]. Fields are the truth: each tick rapier is brought into line with those that were written
//! to, stepped, and read back. So scripts, edits and saves all move bodies in the one way. It runs no code, and tells
//! its caller what has happened instead.
//!
//! This crate's Rust API is internal to Lindwurm.

mod bodies;
mod changes;
mod character;
mod contacts;
mod description;
mod fast;
mod forces;
mod hooks;
mod joints;
mod outlines;
mod pressed;
mod queries;
mod seams;
mod sensors;
mod shapes;
mod simulation;
mod solids;
mod stored;
mod terrain;
#[cfg(test)]
mod tests;
mod walls;

use std::rc::Rc;

use glam::Vec3;
use lindwurm_assets::AssetSource;
use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Binder, Store, columns};

use self::changes::Topics;
pub use self::changes::{REMAKES, Staleness};
pub use self::contacts::{Contact, Pair, PairState};
pub use self::outlines::Outline;
pub use self::queries::{Filter, Hit, QueryShape};
use self::shapes::ShapeCache;
use self::simulation::{Simulation, Step};
pub use self::stored::{Pending, STORED_LAYOUT, StoredPhysics};
pub use self::terrain::Heightfield;

columns! {
    struct GameColumns for Game { gravity: Vec3 }
    struct SceneColumns for Scene { despawn_below: Option<f32> }
}

/// A game's physics. A copy goes on just as the original would.
#[derive(Clone)]
pub struct Physics {
    context: Context,
    /// Made when it is first needed, and dropped with the scene.
    simulation: Option<Box<Simulation>>,
}

/// What physics needs in order to read a store. It is no part of the game's state.
#[derive(Clone)]
struct Context {
    game: GameColumns,
    scene: SceneColumns,
    collider: description::ColliderColumns,
    body: description::BodyColumns,
    layer: description::LayerColumns,
    model: description::ModelColumns,
    character: character::CharacterColumns,
    force_field: forces::ForceFieldColumns,
    joints: joints::Columns,
    terrain: terrain::TerrainColumns,
    walls: walls::Columns,
    topics: Topics,
    shapes: ShapeCache,
    assets: Rc<dyn AssetSource>,
}

/// What a step leaves to its caller, beside [contacts](Physics::take_changed_pairs).
#[derive(Clone, Default)]
pub struct StepOutcome {
    /// The objects that bodies were made anew from. Their fields may hold nonsense, with which physics makes do.
    pub reread: Vec<ObjectId>,
    /// The joints that have borne more than their `break_force`.
    pub broken: Vec<ObjectId>,
    /// The characters that have begun to be crushed, each with what is in it.
    pub crushed: Vec<(ObjectId, ObjectId)>,
    /// The entities that are below the scene's `despawn_below`.
    pub fallen: Vec<ObjectId>,
}

impl Physics {
    pub fn bind(binder: &mut Binder, assets: Rc<dyn AssetSource>) -> Self {
        let program = binder.program();
        let context = Context {
            game: GameColumns::bind(program),
            scene: SceneColumns::bind(program),
            collider: description::ColliderColumns::bind(program),
            body: description::BodyColumns::bind(program),
            layer: description::LayerColumns::bind(program),
            model: description::ModelColumns::bind(program),
            character: character::CharacterColumns::bind(program),
            force_field: forces::ForceFieldColumns::bind(program),
            joints: joints::Columns::bind(program),
            terrain: terrain::TerrainColumns::bind(program),
            walls: walls::Columns::bind(program),
            topics: Topics::bind(binder),
            shapes: ShapeCache::default(),
            assets,
        };
        Self { context, simulation: None }
    }

    /// Has the bodies that are made from meshes and height maps looked at again.
    pub fn set_assets(&mut self, store: &mut Store, assets: Rc<dyn AssetSource>) {
        self.context.assets = assets;
        for link in self.simulation.iter().flat_map(|simulation| simulation.links.values()) {
            if link.description.needs_assets() {
                self.context.topics.note(store, link.entity, Staleness::Remade);
            }
        }
    }

    /// Begins afresh, once the objects of a scene that is left are removed.
    pub fn clear(&mut self, store: &mut Store) {
        self.simulation = None;
        self.context.topics.forget_dead(store);
    }

    /// About how much memory a copy takes. Shapes are shared.
    pub fn bytes(&self) -> usize {
        const OF_AN_ENTITY: usize = 2048;
        self.simulation.as_ref().map_or(0, |simulation| simulation.links.len() * OF_AN_ENTITY)
    }

    /// Moves everything by one tick. `None` if there is nothing to move, or all of it is paused.
    pub fn step(&mut self, store: &mut Store) -> Option<StepOutcome> {
        let has_bodies = self.simulation.as_ref().is_some_and(|simulation| !simulation.links.is_empty());
        let any_runs = |class| store.each(class).any(|mover| !store.is_paused(mover));
        let has_work = has_bodies || self.context.topics.has_changes(store);
        if !has_work || store.is_scene_paused() && !any_runs(native!("Body")) && !any_runs(native!("Character")) {
            return None;
        }
        self.change_stances(store);
        let simulation = self.simulation.get_or_insert_with(Simulation::new);
        Some(Step { store, context: &self.context, simulation, outcome: StepOutcome::default() }.run())
    }
}

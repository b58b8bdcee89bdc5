//! A second game with the same content, such as a Preview shows.

use std::sync::Arc;

use glam::Vec3;
use lindwurm_base::{Name, native};
use lindwurm_program::{Item, ItemKind, Part};
use lindwurm_vm::ObjectId;
use lindwurm_world::{Store, columns};

use crate::requests::Requests;
use crate::{Game, Setup, World};

columns! { struct GameColumns for Game { gravity: Vec3 } }

/// An empty scene that every preview has, under a name that no content can.
const STAGE: &str = "the stage of a preview";

pub(crate) fn is_preview(store: &Store) -> bool {
    Name::existing(STAGE).is_some_and(|stage| store.global(stage).is_some())
}

impl Game {
    /// A game of its own in a scene, or in an empty one without gravity, with one more object of the class `subject`.
    pub fn preview(world: &World, scene: Option<Name>, subject: Option<Name>) -> Self {
        let (mut program, stage) = (world.store.program().clone(), Name::new(STAGE));
        let object = ItemKind::Object(Part::plain(Some(stage), native!("Scene")));
        program.set(stage, Some(Arc::new(Item::bare(stage, object))));
        let setup = Setup {
            budget: world.environment.budget,
            tick_budget: world.environment.budget.map(|budget| budget.saturating_mul(2)),
            scene: scene.or(Some(stage)),
            persisted: world.persisted(),
            assets: world.environment.assets.clone(),
            ..Setup::default()
        };
        let mut game = Self::start(&program, setup);
        game.run(|run| {
            if scene.is_none() {
                let store = &mut run.world.store;
                store.set(store.game(), GameColumns::bind(&program).gravity, Vec3::ZERO);
            }
            if subject.is_some_and(|class| run.world.spawn(class, ObjectId::NONE).is_ok()) {
                run.start_spawned();
            }
        });
        game
    }

    /// A tick of a preview: nothing that it says, plays or asks for reaches the host, and it stays in its scene.
    pub fn tick_in_place(&mut self) {
        let scene = self.world.store.scene();
        self.world.state.next_scene = None;
        self.tick();
        if self.world.store.scene() != scene {
            self.run(|run| run.load_scene(scene, Vec::new()));
        }
        self.take_outbox();
        self.world.state.requests = Requests::default();
    }
}

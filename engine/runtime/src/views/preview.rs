//! The second game that a Preview shows.

use std::sync::Arc;

use glam::Vec3;
use lindwurm_base::{Name, native};
use lindwurm_program::{Item, ItemKind, Part};

use crate::{Game, ObjectId, Setup, World};

/// An empty scene that every preview has, under a name that no content can.
const STAGE: &str = "the stage of a preview";

impl World {
    pub(super) fn is_preview(&self) -> bool {
        Name::existing(STAGE).is_some_and(|stage| self.global(stage).is_some())
    }
    /// A game of its own in a scene, or in an empty one without gravity, with one more object of the class `subject`.
    pub fn preview(&self, scene: Option<Name>, subject: Option<Name>) -> Game {
        let (mut program, stage) = (self.program.clone(), Name::new(STAGE));
        let object = ItemKind::Object(Part::plain(Some(stage), native!("Scene")));
        program.set(stage, Some(Arc::new(Item::bare(stage, object))));
        let setup = Setup { scene: scene.or(Some(stage)), persisted: self.persisted(), ..self.setup() };
        let mut game = Game::start(&program, setup);
        game.run(|run| {
            if scene.is_none() {
                run.world.set(run.world.game, run.world.columns.game.gravity, Vec3::ZERO);
            }
            if subject.is_some_and(|class| run.world.spawn(class, ObjectId::NONE).is_ok()) {
                run.start_spawned();
            }
        });
        game
    }
}

impl Game {
    /// A tick of a preview: nothing that it says, plays or asks for reaches the host, and it stays in its scene.
    pub fn tick_in_place(&mut self) {
        let scene = self.world().scene;
        self.run(|run| run.world.next_scene = None);
        self.tick();
        if self.world().scene != scene {
            self.run(|run| run.load_scene(scene, Vec::new()));
        }
        self.take_outbox();
        self.world.requests.clear();
    }
}

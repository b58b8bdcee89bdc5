//! A game as its host drives it.

use std::rc::Rc;
use std::sync::Arc;

use lindwurm_assets::{AssetSource, NoAssets};
use lindwurm_base::{Name, native, with_deep_stack};
use lindwurm_program::code::Function;
use lindwurm_program::{Program, Value};
use lindwurm_vm::Compilation;
use lindwurm_vm::{Cell, Failure, Machine};
use lindwurm_world::Batch;

use crate::bindings::Errors;
use crate::random::Random;
use crate::run::Run;
use crate::{Applied, Input, Looping, Outbox, Persisted, Request, World, input, save};

/// How a game begins.
#[derive(Clone)]
pub struct Setup {
    pub seed: u64,
    /// In place of the Game's `start`.
    pub scene: Option<Name>,
    /// In place of the Game's `script_budget`.
    pub budget: Option<u64>,
    /// How much work all the code of one tick may do together. With none, there is no such limit.
    pub tick_budget: Option<u64>,
    pub persisted: Persisted,
    /// With any, it is one of the copies of an online game.
    pub seats: Option<crate::features::online::Seats>,
    pub assets: Rc<dyn AssetSource>,
    pub compilation: Compilation,
    pub looping: Looping,
    pub debugger: Option<Rc<dyn crate::debugging::Debugger>>,
}

/// `LINDWURM_SCRIPTS` is for telling a fault of the compiler from one of a game, and for benchmarks.
fn usual_ways() -> (Compilation, Looping) {
    let (compilation, looping) = match std::env::var("LINDWURM_SCRIPTS").as_deref() {
        Ok("interpreted") => (Compilation::Never, Looping::Never),
        Ok("compiled") => (Compilation::After(1), Looping::Always),
        _ => (Compilation::InBackground, Looping::WhereItPays),
    };
    (if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) { compilation } else { Compilation::Never }, looping)
}

impl Default for Setup {
    fn default() -> Self {
        let (compilation, looping) = usual_ways();
        Self {
            seed: 0,
            compilation,
            looping,
            debugger: None,
            scene: None,
            budget: None,
            tick_budget: None,
            persisted: Persisted::default(),
            seats: None,
            assets: Rc::new(NoAssets),
        }
    }
}

pub struct Game {
    pub(crate) world: World,
    pub(crate) machine: Machine,
    tick_budget: Option<u64>,
}

impl Game {
    /// Loads the first scene, which is tick 0. The program must have no errors.
    pub fn start(program: &Program, setup: Setup) -> Self {
        let _span = tracing::info_span!("start").entered();
        let mut world = World::new(program.clone(), program, setup.assets, setup.budget);
        world.state.random = Random::new(setup.seed);
        world.environment.looping = setup.looping;
        (world.state.is_shared, world.state.seats) = (setup.seats.is_some(), setup.seats.unwrap_or_default());
        let mut batch = Batch::default();
        for item in program.items() {
            if let Some(blueprint) = program.object(item.name) {
                world.store.create_global(item.name, &blueprint, &mut batch);
            }
        }
        let created = world.finish(batch);
        world.store.forget_changes(world.environment.language);
        world.outbox.unused_settings = save::take_persisted(&mut world, setup.persisted);
        let scene = setup.scene.and_then(|scene| world.store.global(scene)).unwrap_or(world.first_scene());
        let mut game = Self { world, machine: Machine::new(0), tick_budget: setup.tick_budget };
        game.machine.compile(setup.compilation);
        game.machine.watch(setup.debugger.is_some());
        game.world.debugger = setup.debugger;
        game.run(|run| run.load_scene(scene, created));
        game
    }

    pub(crate) fn run<T>(&mut self, work: impl FnOnce(&mut Run) -> T) -> T {
        self.machine.budget = self.world.script_budget();
        self.machine.limit_all_calls(self.tick_budget);
        let outcome = with_deep_stack(|| work(&mut Run { world: &mut self.world, machine: &mut self.machine }));
        self.world.dispatch.running = Default::default();
        debug_assert!(self.world.dispatch.is_empty(), "something is left under way");
        outcome
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn take_outbox(&mut self) -> Outbox {
        std::mem::take(&mut self.world.outbox)
    }

    /// Takes effect in the next tick.
    pub fn give(&mut self, input: Input) {
        input::queue(&mut self.world, input);
    }

    /// Starts the current scene afresh, at once.
    pub fn restart(&mut self) {
        self.run(|run| run.load_scene(run.world.store.scene(), Vec::new()));
    }

    pub fn tick(&mut self) {
        self.play(|run| run.tick());
    }

    /// Runs code that takes the scene, and brings bindings up to date if it may have changed something.
    ///
    /// # Errors
    /// The code's run-time error.
    pub fn evaluate(&mut self, function: &Arc<Function>) -> Result<Value, Failure> {
        self.run(|run| {
            let scene = run.world.store.scene();
            let outcome = run.machine.evaluate(run.world, function, &[Cell::words(&[scene.0])]);
            run.after_handler(None);
            if function.effects.change.is_some() || !function.effects.calls.is_empty() {
                run.evaluate_bindings(Errors::Report);
            }
            outcome
        })
    }

    pub fn set_assets(&mut self, assets: Rc<dyn AssetSource>) {
        self.world.set_assets(assets);
    }

    /// Whether ticks are timed, for [`World::timing`].
    pub fn measure(&mut self, measures: bool) {
        self.world.timing = measures.then(|| self.world.timing.take().unwrap_or_default());
    }

    /// Takes in an edited program, between two ticks.
    pub fn apply(&mut self, program: &Program) -> Applied {
        let _span = tracing::info_span!("reload").entered();
        self.run(|run| run.reload(program))
    }

    /// The next thing that scripts have asked of the host. Meeting one may run code that adds others.
    pub fn next_request(&mut self) -> Option<Request> {
        self.world.state.requests.pop()
    }

    /// A count of the work that all code has done, as its budget counts it.
    pub fn turns_spent(&self) -> u64 {
        self.machine.spent()
    }

    /// Meets a [`Request::Load`], between two ticks.
    pub fn load(&mut self, scene: Name, transition: crate::Transition) {
        let store = &self.world.store;
        if let Some(scene) = store.global(scene).filter(|&id| store.is_a(id, native!("Scene"))) {
            self.world.state.next_scene = None;
            self.play(|run| run.change_scene(scene, transition));
        }
    }

    /// Gives the one before. The host's timing and debugger stay.
    pub(crate) fn replace_world(&mut self, mut world: World) -> World {
        self.machine.unlink();
        world.timing = self.world.timing.take();
        world.environment.looping = self.world.environment.looping;
        world.debugger = self.world.debugger.take();
        std::mem::replace(&mut self.world, world)
    }
}

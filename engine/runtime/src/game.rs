//! A game as its host drives it, and the order of a tick.

use std::rc::Rc;
use std::sync::Arc;

use lindwurm_base::{Name, native, with_deep_stack};
use lindwurm_program::code::Function;
use lindwurm_program::{Callee, Program, TICKS_PER_SECOND, Value};
use lindwurm_vm::{Cell, Failure, Machine, ObjectId};

use crate::bindings::Errors;
use crate::columns::Columns;
use crate::events::Pausing;
use crate::lifecycle::Batch;
use crate::world::{Bitmaps, Life, Meshes};
use crate::{Applied, Input, Outbox, Persisted, Request, World};

pub(crate) const DT: f64 = 1.0 / TICKS_PER_SECOND as f64;

/// How a game begins.
#[derive(Clone, Default)]
pub struct Setup {
    pub seed: u64,
    /// In place of the Game's `start`.
    pub scene: Option<Name>,
    /// In place of the Game's `script_budget`.
    pub budget: Option<u64>,
    pub persisted: Persisted,
    pub meshes: Option<Meshes>,
    pub bitmaps: Option<Bitmaps>,
}

pub struct Game {
    pub(crate) world: World,
    pub(crate) machine: Machine,
}

/// The world together with the machine that runs its code.
pub(crate) struct Run<'a> {
    pub world: &'a mut World,
    pub machine: &'a mut Machine,
}

impl World {
    /// How a second game with the same assets would begin.
    pub fn setup(&self) -> Setup {
        Setup { meshes: self.meshes.clone(), bitmaps: self.bitmaps.clone(), ..Setup::default() }
    }

    pub(crate) fn script_budget(&self) -> u64 {
        self.budget.unwrap_or(self.get(self.game, self.columns.game.script_budget).max(1) as u64)
    }
}

impl Game {
    /// Loads the first scene, which is tick 0. The program must have no errors.
    pub fn start(program: &Program, setup: Setup) -> Self {
        let mut world = World::empty(program.clone(), Columns::bind(program), setup.seed);
        (world.budget, world.meshes, world.bitmaps) = (setup.budget, setup.meshes, setup.bitmaps);
        let mut batch = Batch::default();
        for (name, blueprint) in
            program.items().into_iter().filter_map(|item| Some((item.name, program.object(item.name)?)))
        {
            let id = world.create(&blueprint, ObjectId::NONE, ObjectId::NONE, &mut batch);
            world.globals.insert(name, id);
        }
        let created = world.finish(batch);
        world.game = program.game.and_then(|game| world.global(game)).unwrap_or_default();
        world.outbox.unused_settings = world.take_persisted(setup.persisted);
        let scene = setup
            .scene
            .and_then(|scene| world.global(scene))
            .unwrap_or(world.get(world.game, world.columns.game.start));
        let mut game = Self { world, machine: Machine::new(0) };
        game.run(|run| run.load_scene(scene, created));
        game
    }

    pub(crate) fn run<T>(&mut self, work: impl FnOnce(&mut Run) -> T) -> T {
        self.machine.budget = self.world.script_budget();
        with_deep_stack(|| work(&mut Run { world: &mut self.world, machine: &mut self.machine }))
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn take_outbox(&mut self) -> Outbox {
        std::mem::take(&mut self.world.outbox)
    }

    /// Takes effect in the next tick.
    pub fn give(&mut self, input: Input) {
        self.world.give(input);
    }

    /// Starts the current scene afresh, at once.
    pub fn restart(&mut self) {
        self.run(|run| run.load_scene(run.world.scene, Vec::new()));
    }

    pub fn tick(&mut self) {
        self.run(|run| run.tick());
    }

    /// Runs code that takes the scene, and brings bindings up to date if it may have changed something.
    pub fn evaluate(&mut self, function: &Arc<Function>) -> Result<Value, Failure> {
        self.run(|run| {
            let outcome = run.machine.evaluate(run.world, function, &[Cell::words(&[run.world.scene.0])]);
            run.after_handler(None);
            if function.effects.change.is_some() || !function.effects.calls.is_empty() {
                run.evaluate_bindings(Errors::Report);
            }
            outcome
        })
    }

    pub fn set_meshes(&mut self, meshes: Meshes) {
        self.world.meshes = Some(meshes);
        self.world.assets_changed();
    }

    pub fn set_bitmaps(&mut self, bitmaps: Bitmaps) {
        self.world.bitmaps = Some(bitmaps);
    }

    /// Whether ticks are timed, for [`World::timing`].
    pub fn measure(&mut self, measures: bool) {
        self.world.timing = measures.then(|| self.world.timing.take().unwrap_or_default());
    }

    /// Takes in an edited program, between two ticks.
    pub fn apply(&mut self, program: &Program) -> Applied {
        self.run(|run| run.reload(program))
    }

    /// Gives the one before.
    pub(crate) fn replace_world(&mut self, world: World) -> World {
        self.machine.unlink();
        std::mem::replace(&mut self.world, world)
    }
}

impl Run<'_> {
    fn tick(&mut self) {
        self.world.tick += 1;
        self.world.tweens.clear();
        // What is spawned from here on first ticks in the next tick.
        let born_before = self.world.next_serial;
        if let Some(timing) = &mut self.world.timing {
            timing.phases.clear();
            timing.handlers.clear();
        }
        let (mut began, dt) = (self.world.stopwatch(), [DT.to_bits()]);
        self.take_input();
        self.steer_views();
        self.world.end_phase("input", &mut began);
        self.broadcast(native!("tick"), Cell::words(&dt), Pausing::Heeded, born_before);
        self.world.end_phase("tick", &mut began);
        self.run_clocks(born_before);
        self.run_gotos(born_before);
        self.world.end_phase("timers and states", &mut began);
        self.animate();
        self.world.end_phase("animation", &mut began);
        self.step_physics();
        self.world.end_phase("physics", &mut began);
        self.broadcast(native!("late_tick"), Cell::words(&dt), Pausing::Heeded, born_before);
        self.run_emitters();
        self.world.end_phase("late tick", &mut began);
        self.stream();
        self.remove_dying();
        self.world.end_phase("loading", &mut began);
        if let Some(scene) = self.world.next_scene.take() {
            return self.load_scene(scene, Vec::new());
        }
        // A scene that is about to be left need not make sense any more.
        let is_leaving = self.world.requests.iter().any(|request| matches!(request, Request::Load(_)));
        self.evaluate_bindings(if is_leaving { Errors::PassOver } else { Errors::Report });
        self.world.end_phase("bindings", &mut began);
    }

    pub fn remove_dying(&mut self) {
        if !self.world.dying.is_empty() {
            self.end_contacts_of_dying();
            self.end_joints_of_dying();
            self.world.reap();
        }
    }

    /// `created` are other new objects, which start along with the scene's.
    pub fn load_scene(&mut self, scene: ObjectId, mut created: Vec<ObjectId>) {
        let (program, world) = (self.world.program.clone(), &mut *self.world);
        let Some(blueprint) = world.name(scene).and_then(|name| program.object(name)) else { return };
        if world.find(world.scene).is_some() {
            world.raw_children(world.scene).collect::<Vec<_>>().into_iter().for_each(|child| world.despawn(child));
            world.set_life(world.scene, Life::Dormant);
            world.ties_mut(world.scene).parts = Box::default();
            world.object_mut(world.scene).started = false;
        }
        world.reap();
        world.forget_scene();
        let is_staged = world.prepared == Some(scene) && scene != world.scene;
        if is_staged {
            world.stage_scene(i64::MAX);
        }
        let left = std::mem::replace(&mut world.scene, scene);
        // The scene that is left can be built again only now.
        if let Some(prepared) = world.prepared.take_if(|prepared| [scene, left].contains(prepared)) {
            world.prepare(Some(prepared).filter(|&prepared| prepared != scene));
        }
        world.switched_off.clear();
        if !world.set_aside.is_empty() {
            [left, scene].into_iter().for_each(|scene| Rc::make_mut(&mut world.set_aside).forget_scene(scene));
        }
        world.set_life(scene, Life::Alive);
        world.object_mut(scene).started = false;
        let mut batch = Batch::default();
        world.author(scene, &blueprint, true, &mut batch);
        match is_staged {
            true => created.extend(world.wake(scene)),
            false => world.create_parts(scene, &blueprint, &mut batch),
        }
        created.extend(world.finish(batch).into_iter().chain([scene]));
        self.evaluate_bindings(Errors::PassOver);
        self.start(created);
        self.stream_at_once();
        self.evaluate_bindings(Errors::Report);
    }

    /// Calls a method as a script would, so that an override is reached.
    pub fn call_method(&mut self, id: ObjectId, method: Name, native: impl FnOnce(&mut Self)) {
        match self.world.program.method(self.world.layout(id).class.key, method).map(|method| &method.callee) {
            Some(Callee::Script(function)) => self.call_handler(&function.clone(), id, Cell::default()),
            _ => native(self),
        }
    }
}

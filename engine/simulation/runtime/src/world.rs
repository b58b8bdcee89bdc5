//! All that a game has, sorted by what becomes of it in a copy.

use crate::features::online::{Connection, Seats};
use std::collections::VecDeque;
use std::rc::Rc;

use lindwurm_assets::AssetSource;
use lindwurm_base::Name;
use lindwurm_program::Program;
use lindwurm_vm::{Flat, ObjectId};
use lindwurm_world::{Binder, Store, Topic, columns};

use crate::bindings::BindingPlan;
use crate::complaints::Reported;
use crate::events::Emitted;
use crate::features::Features;
use crate::input::InputState;
use crate::random::Random;
use crate::requests::Requests;
use crate::run::HandlerId;
use crate::save::SetAside;
use crate::scenes::{Suspended, Transition};
use crate::tasks::{Running, Tasks};
use crate::{Outbox, Persisted, Timing};

columns! {
    pub(crate) struct GameColumns for Game { start: ObjectId, script_budget: i64, loading_budget: i64 }
}

/// A game without the machine that runs its code. `store`, `features` and `state` are what a checkpoint copies.
pub struct World {
    pub store: Store,
    pub features: Features,
    pub(crate) state: State,
    pub(crate) dispatch: Dispatch,
    pub(crate) caches: Caches,
    pub(crate) environment: Environment,
    pub(crate) outbox: Outbox,
    pub(crate) timing: Option<Timing>,
    pub(crate) debugger: Option<std::rc::Rc<dyn crate::debugging::Debugger>>,
}

/// What lasts from tick to tick, and is in no object and no feature.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub tick: u64,
    pub random: Random,
    pub input: InputState,
    /// To be loaded when the tick ends.
    pub next_scene: Option<(ObjectId, Transition)>,
    pub suspended: Vec<Suspended>,
    /// What touched when the scene was suspended, until physics has looked again.
    pub resumed_contacts: Vec<[ObjectId; 2]>,
    /// The scene that `prepare` was last given, until it is loaded.
    pub prepared_scene: Option<ObjectId>,
    /// The handlers that overran their budget.
    pub switched_off: Vec<HandlerId>,
    pub requests: Requests,
    /// The player's settings as they were last taken in.
    pub persisted: Rc<Persisted>,
    pub set_aside: Rc<SetAside>,
    pub reported: Reported,
    pub tasks: Tasks,
    pub seats: Seats,
    /// It is one of the copies of an online game.
    pub is_shared: bool,
    pub connection: Connection,
}

/// What is under way while code runs. It is empty whenever the host has control.
#[derive(Default)]
pub(crate) struct Dispatch {
    /// The objects whose `on exit` is running.
    pub exiting: Vec<ObjectId>,
    /// Made and not started. The first may be taking the values that `spawn` gives it.
    pub unstarted: Vec<ObjectId>,
    pub emitted: VecDeque<Emitted>,
    /// How many events led to the one that is being delivered; `None` between deliveries.
    pub chain: Option<u32>,
    pub running: Running,
    /// The player whose input is being handled.
    pub giver: Option<u8>,
}

impl Dispatch {
    pub fn is_empty(&self) -> bool {
        self.exiting.is_empty() && self.unstarted.is_empty() && self.emitted.is_empty() && self.chain.is_none()
    }
}

/// What can be dropped at any time with no effect on the game.
#[derive(Default)]
pub(crate) struct Caches {
    pub binding_plan: Option<Rc<BindingPlan>>,
    /// Carries a binding's value, so that none is allocated for.
    pub bound_value: Flat,
    pub cells: crate::features::tile_maps::CellIndex,
    pub table_loops: crate::table_loops::TableLoops,
    pub neighbours: crate::features::neighbours::Grids,
}

/// What the host gives, and the game cannot change.
#[derive(Clone)]
pub(crate) struct Environment {
    pub game: GameColumns,
    pub language: Topic,
    pub assets: Rc<dyn AssetSource>,
    /// A Test's own `script_budget`.
    pub budget: Option<u64>,
    pub looping: crate::Looping,
}

impl World {
    /// A world with no objects, whose classes will be those of `content`. The engine is bound to the schema in `present`;
    /// the two differ only while a save is restored.
    pub(crate) fn new(content: Program, present: &Program, assets: Rc<dyn AssetSource>, budget: Option<u64>) -> Self {
        crate::native::check_against_schema(present);
        let mut binder = Binder::new(present);
        let features = Features::bind(&mut binder);
        let environment = Environment {
            game: GameColumns::bind(present),
            language: crate::save::watch_language(&mut binder),
            assets: assets.clone(),
            budget,
            looping: crate::Looping::WhereItPays,
        };
        let mut world = Self::of_parts(Store::new(content, binder.finish()), features, State::default(), environment);
        world.set_assets(assets);
        world
    }

    pub(crate) fn of_parts(store: Store, features: Features, state: State, environment: Environment) -> Self {
        Self {
            store,
            features,
            state,
            dispatch: Dispatch::default(),
            caches: Caches::default(),
            environment,
            outbox: Outbox::default(),
            timing: None,
            debugger: None,
        }
    }

    pub(crate) fn set_assets(&mut self, assets: Rc<dyn AssetSource>) {
        self.environment.assets = assets;
        for hook in crate::feature::hooks(|feature| feature.assets_changed) {
            hook(self);
        }
    }

    pub fn tick(&self) -> u64 {
        self.state.tick
    }

    pub fn input(&self) -> &InputState {
        &self.state.input
    }

    /// Of the last tick, while [`Game::measure`](crate::Game::measure) is on.
    pub fn timing(&self) -> Option<&Timing> {
        self.timing.as_ref()
    }

    /// The scene whose assets will be needed next.
    pub fn prepared_scene(&self) -> Option<Name> {
        self.store.name(self.staged_scene()?)
    }

    /// Whether an object has a handler for an event, or a task waits for that.
    pub(crate) fn hears(&self, id: ObjectId, event: Name) -> bool {
        self.store.layout(id).handles(event) || !self.state.tasks.listeners(event, id).is_empty()
    }

    pub(crate) fn script_budget(&self) -> u64 {
        let of_game = || self.store.get(self.store.game(), self.environment.game.script_budget).max(1) as u64;
        self.environment.budget.unwrap_or_else(of_game)
    }

    pub(crate) fn first_scene(&self) -> ObjectId {
        self.store.get(self.store.game(), self.environment.game.start)
    }
}

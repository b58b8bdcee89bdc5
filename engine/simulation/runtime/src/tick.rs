//! The order of a tick.

use lindwurm_base::native;
use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_vm::Cell;
use lindwurm_world::Serial;
use web_time::Instant;

use crate::bindings::Errors;
use crate::events::Pausing;
use crate::feature::hooks;
use crate::features::DECLARATIONS;
use crate::run::Run;

/// A tick's length in seconds.
pub(crate) const DT: f64 = 1.0 / TICKS_PER_SECOND as f64;

/// The parts of a tick, in their order. In each the core does its work first, and then the features theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// First, so that all code of this tick sees the same input.
    Input,
    /// The `tick` event.
    Tick,
    /// Tasks, timers, `steps` and `goto`s come after `tick`, so that their conditions see what that did.
    Timers,
    /// Before physics, so that what is animated carries what stands on it.
    Animation,
    Physics,
    /// The `late_tick` event, for what follows things that have moved.
    LateTick,
    /// Objects are made ahead of need, and the dying are removed. So what died could be read for the whole tick.
    Loading,
    /// Last, so that the frame shows this tick's values. A scene that was asked for is loaded here.
    Bindings,
}

impl Phase {
    const ALL: [Self; 8] = [
        Self::Input,
        Self::Tick,
        Self::Timers,
        Self::Animation,
        Self::Physics,
        Self::LateTick,
        Self::Loading,
        Self::Bindings,
    ];

    /// As the inspector shows it.
    fn title(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Tick => "tick",
            Self::Timers => "timers and states",
            Self::Animation => "animation",
            Self::Physics => "physics",
            Self::LateTick => "late tick",
            Self::Loading => "loading",
            Self::Bindings => "bindings",
        }
    }
}

impl Run<'_> {
    pub fn tick(&mut self) {
        self.world.state.tick += 1;
        let _span = tracing::debug_span!("tick", number = self.world.state.tick).entered();
        // What is spawned from here on first ticks in the next tick.
        let born_before = self.world.store.next_serial();
        if let Some(timing) = &mut self.world.timing {
            timing.clear();
        }
        for phase in Phase::ALL {
            let _span = tracing::trace_span!("phase", name = phase.title()).entered();
            let began = self.world.timing.is_some().then(Instant::now);
            self.run_core(phase, born_before);
            for (_, work) in DECLARATIONS.iter().flat_map(|feature| feature.phases).filter(|(own, _)| *own == phase) {
                work(self);
            }
            if let Some((timing, began)) = self.world.timing.as_mut().zip(began) {
                timing.phases.push((phase.title(), began.elapsed()));
            }
        }
    }

    fn run_core(&mut self, phase: Phase, born_before: Serial) {
        let dt = [DT.to_bits()];
        match phase {
            Phase::Input => self.take_input(),
            Phase::Tick => self.broadcast_to(native!("tick"), Cell::words(&dt), Pausing::Heeded, born_before),
            Phase::Timers => {
                crate::tasks::run_due(self);
                self.run_clocks(born_before);
                self.run_gotos(born_before);
            }
            Phase::Animation | Phase::Physics => {}
            Phase::LateTick => self.broadcast_to(native!("late_tick"), Cell::words(&dt), Pausing::Heeded, born_before),
            Phase::Loading => {
                self.load_ahead();
                self.remove_dying();
            }
            Phase::Bindings => match self.world.state.next_scene.take() {
                Some((scene, transition)) => self.change_scene(scene, transition),
                // A scene that is about to be left need not make sense any more.
                None if self.world.state.requests.leave_the_scene() => self.evaluate_bindings(Errors::Ignore),
                None => self.evaluate_bindings(Errors::Report),
            },
        }
    }

    /// The scene that is being prepared gets what the features leave of the `loading_budget`, and at least half.
    fn load_ahead(&mut self) {
        let store = &self.world.store;
        let allowance = store.get(store.game(), self.world.environment.game.loading_budget).max(1);
        let mut left = allowance;
        for load in hooks(|feature| feature.load) {
            left = load(self, left);
        }
        self.world.stage_scene(left.max(allowance / 2).max(1));
    }

    pub fn remove_dying(&mut self) {
        if self.world.store.dying().is_empty() {
            return;
        }
        for hook in hooks(|feature| feature.before_removal) {
            hook(self);
        }
        self.world.state.tasks.forget_dying(&self.world.store, self.world.state.tick);
        self.world.store.remove_dying();
    }
}

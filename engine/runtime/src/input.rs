//! What players do. Input is quantised and kept per player, and reaches the world only at the start of a tick.

use std::collections::{BTreeMap, VecDeque};

use lindwurm_base::{Name, native};
use lindwurm_program::PartSlot;
use lindwurm_vm::{Cell, Fault, ObjectId, Outcome};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::World;
use crate::events::Pausing;
use crate::game::Run;
use crate::layout::Role;

/// Tilts and pointer positions are counted in this many parts of one.
const PARTS: f64 = 10_000.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Hold { action: Name, player: u8 },
    Release { action: Name, player: u8 },
    Tilt { axis: Name, player: u8, parts: i16 },
    Point([u16; 2]),
    Click(ClickTarget),
    View(crate::views::ViewInput),
    Device(crate::DeviceInput),
}

/// An object, by names as far as it has them, so that a recording outlives edits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClickTarget {
    /// From the scene, through named parts.
    Path(Vec<Name>),
    /// An index into `all(class)`.
    Nth { class: Name, index: usize },
}

impl Input {
    pub fn tilt(axis: Name, player: u8, value: f64) -> Self {
        Self::Tilt { axis, player, parts: (value.clamp(-1.0, 1.0) * PARTS).round() as i16 }
    }

    pub fn point(at: [f32; 2]) -> Self {
        Self::Point(at.map(|share| (f64::from(share).clamp(0.0, 1.0) * PARTS).round() as u16))
    }

    /// The name of its Action or Axis.
    fn control_mut(&mut self) -> Option<&mut Name> {
        match self {
            Self::Hold { action: name, .. } | Self::Release { action: name, .. } | Self::Tilt { axis: name, .. } => {
                Some(name)
            }
            Self::Point(_) | Self::Click(_) | Self::View(_) | Self::Device(_) => None,
        }
    }

    /// What a count of parts stands for.
    pub fn share(parts: impl Into<f64>) -> f64 {
        parts.into() / PARTS
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ActionState {
    pub pressed: bool,
    pub held: bool,
    pub released: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct InputState {
    pub queue: VecDeque<Input>,
    pub actions: BTreeMap<(Name, u8), ActionState>,
    pub axes: BTreeMap<(Name, u8), i16>,
    pub pointer: [u16; 2],
    pub devices: crate::controls::DeviceState,
}

impl InputState {
    /// Queues input that code stands in for.
    pub fn simulate(&mut self, input: Input) -> Outcome {
        // More input than this for one tick comes from no player.
        const MOST_QUEUED: usize = 10_000;
        if self.queue.len() >= MOST_QUEUED {
            return Err(Fault::new(format!("at most {MOST_QUEUED} inputs can wait for one tick")));
        }
        self.queue.push_back(input);
        Ok(())
    }

    /// Follows Actions and Axes to their new names.
    pub fn rename(&mut self, renamed: &FxHashMap<Name, Name>) {
        if renamed.is_empty() {
            return;
        }
        let present = |name: Name| renamed.get(&name).copied().unwrap_or(name);
        self.actions = self.actions.iter().map(|(&(name, player), &state)| ((present(name), player), state)).collect();
        self.axes = self.axes.iter().map(|(&(name, player), &parts)| ((present(name), player), parts)).collect();
        for name in self.queue.iter_mut().filter_map(Input::control_mut) {
            *name = present(*name);
        }
    }
}

impl World {
    /// Queues input for the next tick. A recording may know its Action or Axis by a former name.
    pub(crate) fn give(&mut self, mut input: Input) {
        if let Some(name) = input.control_mut().filter(|name| self.global(**name).is_none()) {
            let controls =
                self.each(native!("Action")).chain(self.each(native!("Axis"))).filter_map(|id| self.name(id));
            let had_it =
                |&control: &Name| self.program.object(control).is_some_and(|it| it.sites[0].was.contains(*name));
            *name = controls.into_iter().find(had_it).unwrap_or(*name);
        }
        self.input.queue.push_back(input);
    }

    /// The part that has or had a name.
    fn part_called(&self, holder: ObjectId, name: Name) -> Option<ObjectId> {
        let parts = &self.ties(holder).parts;
        parts.iter().copied().find(|&part| self.name(part) == Some(name)).or_else(|| {
            let had_it = |slot: &PartSlot| {
                slot.blueprint.iter().flat_map(|part| &part.sites).any(|site| site.was.contains(name))
            };
            let slot = self.blueprint_of(&self.program, holder)?.parts().iter().position(had_it)?;
            parts.get(slot).copied().filter(|&part| self.find(part).is_some())
        })
    }

    pub fn click_target(&self, id: ObjectId) -> Option<ClickTarget> {
        let outward = std::iter::successors(self.find(id), |inner| self.find(self.ties(inner.id).encloser));
        let path: Option<Vec<_>> =
            outward.take_while(|object| object.id != self.scene).map(|object| self.name(object.id)).collect();
        let path = path.map(|path| ClickTarget::Path(path.into_iter().rev().collect()));
        // A copy of a named template has names, which lead to no object.
        if let Some(path) = path.filter(|path| self.clicked(path) == Some(id)) {
            return Some(path);
        }
        let class = self.find(id).map(|_| self.layout(id).class.named)?;
        Some(ClickTarget::Nth { class, index: self.all(class).iter().position(|&other| other == id)? })
    }

    /// Whether input waits for the next tick, other than the end of a press.
    pub fn has_coming_input(&self) -> bool {
        self.input.queue.iter().any(|input| !matches!(input, Input::Release { .. }))
    }

    /// Where the pointer will be in the next tick, in 0..1.
    pub fn coming_pointer(&self) -> glam::Vec2 {
        let moved = |input: &Input| if let Input::Point(at) = input { Some(*at) } else { None };
        let at = self.input.queue.iter().rev().find_map(moved).unwrap_or(self.input.pointer);
        at.map(|parts| Input::share(parts) as f32).into()
    }

    /// Whether a click on the object would run any code.
    pub fn answers_clicks(&self, id: ObjectId) -> bool {
        let handles = |id| self.layout(id).handlers.iter().any(|handler| handler.event == native!("click"));
        let overrides = self
            .program
            .method(self.layout(id).class.key, native!("click"))
            .is_some_and(|method| method.callee.script().is_some());
        overrides
            || handles(id)
            || self.raw_children(id).any(|child| self.role(child) == Some(Role::Component) && handles(child))
    }

    pub(crate) fn clicked(&self, target: &ClickTarget) -> Option<ObjectId> {
        match target {
            ClickTarget::Path(path) => path.iter().try_fold(self.scene, |holder, &name| self.part_called(holder, name)),
            ClickTarget::Nth { class, index } => self.all(*class).get(*index).copied(),
        }
    }

    /// The input that makes the world's idea of what is held and tilted end, as when its window loses the keyboard.
    pub fn letting_go(&self) -> Vec<Input> {
        let held = self
            .input
            .actions
            .iter()
            .filter(|(_, state)| state.held)
            .map(|(&(action, player), _)| Input::Release { action, player });
        held.chain(self.input.axes.keys().map(|&(axis, player)| Input::Tilt { axis, player, parts: 0 })).collect()
    }
}

impl Run<'_> {
    /// An action that is pressed stays down for this whole tick, and what else has come for it waits. So a tap between
    /// two ticks is exactly one press and then one release.
    pub fn take_input(&mut self) {
        let input = &mut self.world.input;
        input.devices.begin_tick();
        input.actions.retain(|_, state| state.held);
        input.actions.values_mut().for_each(|state| *state = ActionState { held: true, ..ActionState::default() });
        let mut events = Vec::new();
        for next in std::mem::take(&mut input.queue) {
            match next {
                Input::Hold { action, player } | Input::Release { action, player } => {
                    let (state, down) =
                        (input.actions.entry((action, player)).or_default(), matches!(next, Input::Hold { .. }));
                    if state.pressed {
                        input.queue.push_back(next);
                    } else if state.held != down {
                        (state.held, state.pressed, state.released) = (down, down, state.released || !down);
                        events.push(next);
                    }
                }
                Input::Tilt { axis, player, parts: 0 } => _ = input.axes.remove(&(axis, player)),
                Input::Tilt { axis, player, parts } => _ = input.axes.insert((axis, player), parts),
                Input::Point(at) => input.pointer = at,
                Input::Click(_) | Input::View(_) | Input::Device(_) => events.push(next),
            }
        }
        // All are found before any is answered, since an answer may despawn what an index counts.
        let target = |event: &Input| if let Input::Click(target) = event { self.world.clicked(target) } else { None };
        let targets: Vec<_> = events.iter().map(target).collect();
        events.iter().zip(targets).for_each(|(event, clicked)| self.announce(event, clicked));
    }

    fn announce(&mut self, input: &Input, clicked: Option<ObjectId>) {
        match input {
            Input::Hold { action, player } | Input::Release { action, player } => {
                let event = if matches!(input, Input::Hold { .. }) { native!("press") } else { native!("release") };
                if let Some(action) =
                    self.world.global(*action).filter(|&action| self.world.is_a(action, native!("Action")))
                {
                    self.broadcast(
                        event,
                        Cell::words(&[action.0, (*player).into()]),
                        Pausing::Heeded,
                        self.world.next_serial,
                    );
                }
            }
            Input::Click(_) => {
                if let Some(id) = clicked.filter(|&id| self.world.is_live(id) && !self.world.is_paused(id)) {
                    self.call_method(id, native!("click"), |run| {
                        run.send_with_components(id, native!("click"), Cell::default())
                    });
                }
            }
            Input::View(input) => self.take_view_input(input),
            Input::Device(input) => self.take_device_input(input),
            Input::Tilt { .. } | Input::Point(_) => {}
        }
    }
}

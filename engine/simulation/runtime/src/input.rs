//! What players do. Input is quantised and kept per player, and reaches the world only at the start of a tick.
//! Recordings and saves hold these types by their names.

mod clicks;
mod devices;
mod views;

use std::collections::{BTreeMap, VecDeque};

use glam::Vec2;
use lindwurm_base::{Name, native};
use lindwurm_vm::{Cell, Fault, ObjectId, Outcome, schema_struct};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use self::clicks::{ClickTarget, answers_clicks};
pub(crate) use self::devices::KeySlot;
pub use self::devices::{DeviceInput, DeviceState, MOST_GAMEPADS};
pub use self::views::{MenuKey, PointerButton, ViewInput, string_literal};
use crate::World;
use crate::events::Pausing;
use crate::feature::hooks;
use crate::run::Run;

/// Tilts and pointer positions are counted in this many parts of one.
const PARTS: f64 = 10_000.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Hold {
        action: Name,
        player: u8,
    },
    Release {
        action: Name,
        player: u8,
    },
    Tilt {
        axis: Name,
        player: u8,
        parts: i16,
    },
    Point([u16; 2]),
    Click(ClickTarget),
    View(ViewInput),
    Device(DeviceInput),
    /// Online: the next input, which names no player, is this one's and not the first's.
    By(u8),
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
            Self::Point(_) | Self::Click(_) | Self::View(_) | Self::Device(_) | Self::By(_) => None,
        }
    }

    /// The player that it names.
    pub fn player_mut(&mut self) -> Option<&mut u8> {
        match self {
            Self::Hold { player, .. }
            | Self::Release { player, .. }
            | Self::Tilt { player, .. }
            | Self::View(ViewInput::Navigate { player, .. }) => Some(player),
            _ => None,
        }
    }

    /// Whether it is the player's doing, and not how one machine is set up. Only that goes to the others online.
    pub fn is_shared(&self) -> bool {
        match self {
            Self::Device(input) => matches!(
                input,
                DeviceInput::Motion(_) | DeviceInput::Wheel(_) | DeviceInput::Key(_) | DeviceInput::Button(_)
            ),
            Self::View(ViewInput::TextScale { .. }) | Self::By(_) => false,
            _ => true,
        }
    }

    /// What a count of parts stands for.
    pub fn share(parts: impl Into<f64>) -> f64 {
        parts.into() / PARTS
    }
}

schema_struct! {
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    pub(crate) struct ActionState { pressed: bool, held: bool, released: bool }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InputState {
    /// What waits for the next tick.
    queue: VecDeque<Input>,
    /// By name and player, as the axes are.
    actions: BTreeMap<(Name, u8), ActionState>,
    axes: BTreeMap<(Name, u8), i16>,
    pointer: [u16; 2],
    pub devices: DeviceState,
    /// Online: those of the players from the second on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    mice: BTreeMap<u8, Mouse>,
}

/// The motion and the wheel are this tick's.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Mouse {
    pointer: [u16; 2],
    motion: [i32; 2],
    wheel: i32,
}

impl World {
    /// A player's pointer, motion and wheel.
    pub(crate) fn mouse_of(&self, player: u8) -> (Vec2, Vec2, f64) {
        let InputState { pointer, devices, mice, .. } = &self.state.input;
        let Mouse { pointer, motion, wheel } = if player == 1 || !self.is_shared() {
            Mouse { pointer: *pointer, motion: devices.motion, wheel: devices.wheel }
        } else {
            mice.get(&player).copied().unwrap_or_default()
        };
        (point_of(pointer), motion.map(devices::whole).into(), f64::from(wheel) / f64::from(devices::PARTS))
    }
}

fn point_of(parts: [u16; 2]) -> Vec2 {
    parts.map(|parts| Input::share(parts) as f32).into()
}

impl InputState {
    /// Queues input that code stands in for.
    pub(crate) fn simulate(&mut self, input: Input) -> Outcome {
        // More input than this for one tick comes from no player.
        const MOST_QUEUED: usize = 10_000;
        if self.queue.len() >= MOST_QUEUED {
            return Err(Fault::new(format!("at most {MOST_QUEUED} inputs can wait for one tick")));
        }
        self.queue.push_back(input);
        Ok(())
    }

    /// Follows Actions and Axes to their new names.
    pub(crate) fn rename(&mut self, renamed: &FxHashMap<Name, Name>) {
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

    /// An Action as each player has it who is doing anything with it.
    pub(crate) fn action(&self, name: Option<Name>) -> impl Iterator<Item = (u8, ActionState)> {
        let own = self.actions.iter().filter(move |((action, _), _)| Some(*action) == name);
        own.map(|(&(_, player), &state)| (player, state))
    }

    /// An Axis as each player has it who is tilting it.
    pub(crate) fn axis(&self, name: Option<Name>) -> impl Iterator<Item = (u8, f64)> {
        let own = self.axes.iter().filter(move |((axis, _), _)| Some(*axis) == name);
        own.map(|(&(_, player), &parts)| (player, Input::share(parts)))
    }

    /// In 0..1.
    pub fn pointer(&self) -> Vec2 {
        point_of(self.pointer)
    }

    /// Where the pointer will be in the next tick, in 0..1.
    pub fn coming_pointer(&self) -> Vec2 {
        let moved_to = |input: &Input| if let Input::Point(at) = input { Some(*at) } else { None };
        point_of(self.queue.iter().rev().find_map(moved_to).unwrap_or(self.pointer))
    }

    /// Whether input waits for the next tick, other than the end of a press.
    pub fn has_coming_input(&self) -> bool {
        self.queue.iter().any(|input| !matches!(input, Input::Release { .. }))
    }

    /// Whether the focus may be elsewhere by the time that further input arrives.
    pub fn has_view_input(&self) -> bool {
        self.queue.iter().any(|input| matches!(input, Input::View(_) | Input::Click(_)))
    }

    /// The input that ends all that is held and tilted, as when a window loses the keyboard.
    pub fn letting_go(&self) -> Vec<Input> {
        let held = self.actions.iter().filter(|(_, state)| state.held);
        let releases = held.map(|(&(action, player), _)| Input::Release { action, player });
        releases.chain(self.axes.keys().map(|&(axis, player)| Input::Tilt { axis, player, parts: 0 })).collect()
    }

    /// Ends all that a player holds and tilts.
    pub(crate) fn let_go_of(&mut self, player: u8) {
        if self.devices.listener.take_if(|listener| *listener == player).is_some() {
            self.devices.listening = None;
        }
        let is_theirs = |input: &Input| input.clone().player_mut().is_some_and(|whose| *whose == player);
        self.queue.retain(|input| !is_theirs(input));
        self.queue.extend(self.letting_go().into_iter().filter(is_theirs));
    }

    /// What has waited, each with its player. Machines cannot know which of two players was first, so `by_player` sorts them.
    fn take_queue(&mut self, by_player: bool) -> Vec<(u8, Input)> {
        let (mut giver, mut all) = (1, Vec::new());
        for mut input in std::mem::take(&mut self.queue) {
            match input {
                Input::By(player) => giver = player,
                _ => {
                    let named = std::mem::replace(&mut giver, 1);
                    all.push((input.player_mut().map_or(named, |player| *player), input));
                }
            }
        }
        if by_player {
            all.sort_by_key(|&(player, _)| player);
        }
        all
    }

    /// Takes in what has waited, and gives the input among it that code must hear of.
    ///
    /// An action that is pressed stays down for this whole tick, and what else has come for it waits. So a tap between
    /// two ticks is exactly one press and then one release.
    fn begin_tick(&mut self, by_player: bool) -> Vec<(u8, Input)> {
        self.mice.values_mut().for_each(|mouse| *mouse = Mouse { pointer: mouse.pointer, ..Mouse::default() });
        self.devices.begin_tick();
        self.actions.retain(|_, state| state.held);
        for state in self.actions.values_mut() {
            *state = ActionState { held: true, ..ActionState::default() };
        }
        let mut events = Vec::new();
        for (giver, input) in self.take_queue(by_player) {
            match input {
                Input::Hold { action, player } | Input::Release { action, player } => {
                    let state = self.actions.entry((action, player)).or_default();
                    let is_down = matches!(input, Input::Hold { .. });
                    if state.pressed {
                        self.queue.push_back(input);
                    } else if state.held != is_down {
                        *state = ActionState { pressed: is_down, held: is_down, released: state.released || !is_down };
                        events.push((giver, input));
                    }
                }
                Input::Tilt { axis, player, parts: 0 } => _ = self.axes.remove(&(axis, player)),
                Input::Tilt { axis, player, parts } => _ = self.axes.insert((axis, player), parts),
                Input::Point(at) if giver > 1 => self.mice.entry(giver).or_default().pointer = at,
                Input::Device(DeviceInput::Motion(by)) if giver > 1 => {
                    let motion = &mut self.mice.entry(giver).or_default().motion;
                    *motion = [0, 1].map(|axis| motion[axis].saturating_add(by[axis]));
                }
                Input::Device(DeviceInput::Wheel(by)) if giver > 1 => {
                    let wheel = &mut self.mice.entry(giver).or_default().wheel;
                    *wheel = wheel.saturating_add(by);
                }
                Input::By(_) => {}
                Input::Point(at) => self.pointer = at,
                Input::Click(_) | Input::View(_) | Input::Device(_) => events.push((giver, input)),
            }
        }
        events
    }
}

/// Queues input for the next tick. A recording may know its Action or Axis by a former name.
pub(crate) fn queue(world: &mut World, mut input: Input) {
    let store = &world.store;
    if let Some(name) = input.control_mut().filter(|name| store.global(**name).is_none()) {
        let controls = store.each(native!("Action")).chain(store.each(native!("Axis")));
        let had_it =
            |&control: &Name| store.program().object(control).is_some_and(|it| it.sites[0].was.contains(*name));
        *name = controls.filter_map(|id| store.name(id)).find(had_it).unwrap_or(*name);
    }
    if !world.is_shared() || is_plausible(world, &mut input) {
        world.state.input.queue.push_back(input);
    }
}

/// Whether another machine's input is for a control that there is, and is no part of a flood.
fn is_plausible(world: &World, input: &mut Input) -> bool {
    const MOST_FROM_A_PLAYER: usize = 256;
    let Some(&mut name) = input.control_mut() else { return true };
    let (store, whose) = (&world.store, input.player_mut().copied());
    let is_theirs = |waiting: &&Input| matches!(waiting, Input::Hold { player, .. } | Input::Release { player, .. } if Some(*player) == whose);
    store.global(name).is_some_and(|id| store.is_a(id, native!("Action")) || store.is_a(id, native!("Axis")))
        && world.state.input.queue.iter().filter(is_theirs).count() < MOST_FROM_A_PLAYER
}

impl Run<'_> {
    pub fn take_input(&mut self) {
        let by_player = self.world.may_be_online();
        let events = self.world.state.input.begin_tick(by_player);
        // All targets are found before any is clicked, since a click may despawn what an index counts.
        let find_target =
            |(_, event): &(u8, Input)| if let Input::Click(target) = event { target.find(self.world) } else { None };
        let targets: Vec<_> = events.iter().map(find_target).collect();
        for ((giver, event), target) in events.iter().zip(targets) {
            self.world.dispatch.giver = Some(*giver);
            match *event {
                Input::Hold { action, player } => self.announce_action(native!("press"), action, player),
                Input::Release { action, player } => self.announce_action(native!("release"), action, player),
                Input::Click(_) => self.click(target.unwrap_or(ObjectId::NONE)),
                Input::By(_) | Input::Tilt { .. } | Input::Point(_) | Input::View(_) | Input::Device(_) => {
                    for take in hooks(|feature| feature.take_input) {
                        take(self, event);
                    }
                }
            }
        }
        self.world.dispatch.giver = None;
    }

    fn announce_action(&mut self, event: Name, action: Name, player: u8) {
        let store = &self.world.store;
        if let Some(action) = store.global(action).filter(|&action| store.is_a(action, native!("Action"))) {
            self.broadcast(event, Cell::words(&[action.0, player.into()]), Pausing::Heeded);
        }
    }

    pub(crate) fn click(&mut self, id: ObjectId) {
        if !self.world.store.is_live(id) || self.world.store.is_paused(id) || !self.world.is_open_to_the_giver(id) {
            return;
        }
        // One machine knows what it has clicked on, but another's word is not taken for it.
        if self.world.is_shared() && self.world.store.is_a(id, native!("View")) && !self.world.views().can_use(id) {
            return;
        }
        match self.script_method(id, native!("click")) {
            Some(function) => self.call_handler(&function, id, Cell::default()),
            None => self.send_with_components(id, native!("click"), Cell::default()),
        }
    }
}

//! The mouse, gamepads that come and go, and binding keys while the game runs.

use glam::Vec2;
use lindwurm_base::{Name, name, native};
use lindwurm_program::Value;
use lindwurm_vm::{Cell, Fault, NativeFrame, ObjectId, Outcome, Work};
use serde::{Deserialize, Serialize};

use crate::events::Pausing;
use crate::game::Run;
use crate::natives::{Table, getter};
use crate::{Input, World};

/// Pixels, notches and aspects are counted in this many parts of one.
const PARTS: f32 = 1000.0;
pub const MOST_GAMEPADS: u8 = 16;
const HEIGHT_WITHOUT_WINDOW: u16 = 720;

/// Input that is no Action or Axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeviceInput {
    Motion([i32; 2]),
    Wheel(i32),
    Aspect(i32),
    /// How much of the prepared scene's assets has been read.
    Fetched(i32),
    /// For what listens.
    Key(Name),
    Button(Name),
    /// Its number counts from 1.
    Gamepad {
        number: u8,
        connected: bool,
    },
    /// Of the window, in pixels.
    Height(u16),
}

fn parts(amount: f32) -> i32 {
    (amount * PARTS).round() as i32
}

impl DeviceInput {
    pub fn motion(pixels: Vec2) -> Self {
        Self::Motion(pixels.to_array().map(parts))
    }

    pub fn wheel(notches: f32) -> Self {
        Self::Wheel(parts(notches))
    }

    pub fn aspect(width_over_height: f32) -> Self {
        Self::Aspect(parts(width_over_height).max(1))
    }

    pub fn fetched(share: f32) -> Self {
        Self::Fetched(parts(share).clamp(0, PARTS as i32))
    }

    /// The script that does the same in a Test's `do`.
    pub fn as_code(&self) -> String {
        let whole = |parts: &i32| f64::from(*parts) / f64::from(PARTS);
        match self {
            Self::Motion([x, y]) => format!("simulate_motion(vec2({}, {}))", whole(x), whole(y)),
            Self::Wheel(by) => format!("simulate_wheel({})", whole(by)),
            Self::Aspect(aspect) => format!("simulate_aspect({})", whole(aspect)),
            Self::Height(pixels) => format!("simulate_window_height({pixels})"),
            Self::Fetched(share) => format!("simulate_fetched({})", whole(share)),
            Self::Key(key) => format!("if let key = KeyCode.parse('{key}') {{ simulate_rebind_key(key) }}"),
            Self::Button(button) => format!("simulate_rebind_button(.{button})"),
            Self::Gamepad { number, connected } => format!("simulate_gamepad({number}, {connected})"),
        }
    }
}

/// One list of keys, and the list of buttons that goes with it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Slot {
    control: Name,
    keys: Name,
    buttons: Name,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DeviceState {
    /// Of this tick.
    motion: [i32; 2],
    wheel: i32,
    aspect: Option<i32>,
    pub fetched: Option<i32>,
    /// A bit for each, from the lowest.
    gamepads: u16,
    listening: Option<Slot>,
    #[serde(default)]
    height: Option<u16>,
}

impl DeviceState {
    pub fn begin_tick(&mut self) {
        (self.motion, self.wheel) = ([0; 2], 0);
    }
}

pub(crate) const NATIVES: Table = &[
    ("Game.pointer_motion", |run, frame| {
        getter(run, frame, |world, _| Vec2::from(world.input.devices.motion.map(|parts| parts as f32 / PARTS)))
    }),
    ("Game.wheel", |run, frame| getter(run, frame, |world, _| f64::from(world.input.devices.wheel) / f64::from(PARTS))),
    ("Game.aspect", |run, frame| getter(run, frame, |world, _| world.aspect())),
    ("Game.window_height", |run, frame| getter(run, frame, |world, _| i64::from(world.window_height()))),
    ("simulate_window_height(int)", |run, frame| {
        simulate(DeviceInput::Height(run.argument::<i64>(frame, 0).clamp(1, u16::MAX.into()) as u16), run)
    }),
    ("Game.gamepads", |run, frame| getter(run, frame, |world, _| i64::from(world.gamepads().count_ones()))),
    ("Game.listening", |run, frame| getter(run, frame, |world, _| world.is_listening())),
    ("Action.listen", listen),
    ("Axis.listen", listen),
    ("Action.is_listening", is_listening),
    ("Axis.is_listening", is_listening),
    ("Action.label", label),
    ("Axis.label", label),
    ("reset_controls()", |run, frame| {
        frame.spend(Work::Turns(30 * run.world.reset_controls()));
        Ok(())
    }),
    ("simulate_motion(vec2)", |run, frame| simulate(DeviceInput::motion(run.argument(frame, 0)), run)),
    ("simulate_wheel(float)", |run, frame| simulate(DeviceInput::wheel(run.argument(frame, 0)), run)),
    ("simulate_aspect(float)", |run, frame| simulate(DeviceInput::aspect(run.argument(frame, 0)), run)),
    ("simulate_fetched(float)", |run, frame| simulate(DeviceInput::fetched(run.argument(frame, 0)), run)),
    ("simulate_rebind_key(KeyCode)", |run, frame| {
        run.argument::<Option<Name>>(frame, 0).into_iter().try_for_each(|key| simulate(DeviceInput::Key(key), run))
    }),
    ("simulate_rebind_button(PadButton)", |run, frame| {
        run.argument::<Option<Name>>(frame, 0).into_iter().try_for_each(|word| simulate(DeviceInput::Button(word), run))
    }),
    ("simulate_gamepad(int,bool)", |run, frame| {
        let number =
            u8::try_from(run.argument::<i64>(frame, 0)).ok().filter(|number| (1..=MOST_GAMEPADS).contains(number));
        let number = number.ok_or_else(|| Fault::new(format!("gamepads are numbered from 1 to {MOST_GAMEPADS}")))?;
        simulate(DeviceInput::Gamepad { number, connected: run.argument(frame, 1) }, run)
    }),
];

fn simulate(input: DeviceInput, run: &mut Run) -> Outcome {
    run.world.input.simulate(Input::Device(input))
}

fn slot(run: &mut Run, frame: &NativeFrame) -> Outcome<(ObjectId, Slot)> {
    let id = run.receiver(frame)?;
    let end = run.world.is_a(id, native!("Axis")).then(|| run.argument::<bool>(frame, 1));
    let (first, second, buttons) = match end {
        None => (native!("key"), native!("player2_key"), native!("button")),
        Some(false) => (native!("negative"), native!("player2_negative"), native!("negative_button")),
        Some(true) => (native!("positive"), native!("player2_positive"), native!("positive_button")),
    };
    let keys = match run.argument::<i64>(frame, 1 + usize::from(end.is_some())) {
        1 => first,
        2 => second,
        _ => return Err(Fault::new("only players 1 and 2 have keys")),
    };
    Ok((id, Slot { control: run.world.name(id).ok_or_else(Fault::dead_object)?, keys, buttons }))
}

fn listen(run: &mut Run, frame: &NativeFrame) -> Outcome {
    run.world.input.devices.listening = Some(slot(run, frame)?.1);
    Ok(())
}

fn is_listening(run: &mut Run, frame: &NativeFrame) -> Outcome {
    let (_, slot) = slot(run, frame)?;
    run.machine.arguments(frame).give(run.world.input.devices.listening == Some(slot))
}

fn label(run: &mut Run, frame: &NativeFrame) -> Outcome {
    let (id, slot) = slot(run, frame)?;
    let keys = run.world.layout(id).column(slot.keys).map_or(Value::None, |column| run.world.read(id, column));
    frame.spend(Work::Turns(60 * (1 + keys.items().len())));
    let titled = |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
    let spelt = |key: &str| key.split('_').map(titled).collect::<Vec<String>>().join(" ");
    run.machine
        .arguments(frame)
        .give(keys.items().iter().filter_map(Value::as_str).map(spelt).collect::<Vec<_>>().join(" / "))
}

impl World {
    /// Whether the next key or button is to be given as a [`DeviceInput`], and to nothing else.
    pub fn is_listening(&self) -> bool {
        self.input.devices.listening.is_some()
    }

    /// A bit for each gamepad that the game knows of, from the lowest.
    pub fn gamepads(&self) -> u16 {
        self.input.devices.gamepads
    }

    /// Whose the nth gamepad is.
    pub fn player_of_gamepad(&self, number: u8) -> u8 {
        let first = self.get(self.game, self.columns.game.first_gamepad_player).clamp(1, MOST_GAMEPADS.into());
        (first as u8 + number - 1).min(MOST_GAMEPADS)
    }

    /// The window's width over its height, as the game was last told.
    pub fn aspect(&self) -> f32 {
        self.input.devices.aspect.map_or(16.0 / 9.0, |parts| parts as f32 / PARTS)
    }

    /// In pixels, as the game was last told.
    pub fn window_height(&self) -> u16 {
        self.input.devices.height.unwrap_or(HEIGHT_WITHOUT_WINDOW)
    }

    /// How much of the prepared scene's assets has been read, as the game was last told.
    pub fn fetched(&self) -> f32 {
        self.input.devices.fetched.map_or(1.0, |parts| parts as f32 / PARTS)
    }
}

impl Run<'_> {
    pub fn take_device_input(&mut self, input: &DeviceInput) {
        let state = &mut self.world.input.devices;
        match *input {
            DeviceInput::Motion(by) => state.motion = [0, 1].map(|axis| state.motion[axis].saturating_add(by[axis])),
            DeviceInput::Wheel(by) => state.wheel = state.wheel.saturating_add(by),
            DeviceInput::Aspect(aspect) => state.aspect = Some(aspect),
            DeviceInput::Height(pixels) => state.height = Some(pixels.max(1)),
            DeviceInput::Fetched(share) => state.fetched = Some(share),
            DeviceInput::Key(word) | DeviceInput::Button(word) => {
                let Some(slot) = state.listening.take() else { return };
                let field = if matches!(input, DeviceInput::Key(_)) { slot.keys } else { slot.buttons };
                let place =
                    self.world.global(slot.control).and_then(|id| Some((id, self.world.layout(id).column(field)?)));
                if let Some((id, column)) = place.filter(|_| word != name!("escape")) {
                    let keys = Value::List([Value::Word(word)].into());
                    if let Some(keys) = self.world.fit(&keys, &self.world.layout(id).columns[column].field.ty) {
                        self.world.write(id, column, keys, &mut Default::default());
                        self.world.object_mut(id).changed = true;
                    }
                }
                self.broadcast(native!("rebind"), Cell::default(), Pausing::Ignored, self.world.next_serial);
            }
            DeviceInput::Gamepad { number, connected } => {
                let bit = 1u16.checked_shl(u32::from(number).wrapping_sub(1)).unwrap_or(0);
                if bit != 0 && (state.gamepads & bit != 0) != connected {
                    state.gamepads ^= bit;
                    let fields = [self.world.player_of_gamepad(number).into(), connected.into()];
                    self.broadcast(native!("gamepad"), Cell::words(&fields), Pausing::Ignored, self.world.next_serial);
                }
            }
        }
    }
}

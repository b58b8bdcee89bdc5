//! Actions, Axes and devices as scripts see them, and choosing keys while the game runs.

use glam::Vec2;
use lindwurm_base::{Name, name, native};
use lindwurm_program::Value;
use lindwurm_vm::{Cell, Fault, NativeFrame, ObjectId, Outcome, Work, schema_struct};
use lindwurm_world::{Binder, Store, columns};

use crate::events::Pausing;
use crate::feature::{Declaration, Feature};
use crate::input::{ActionState, KeySlot, MOST_GAMEPADS};
use crate::native::{Existing, Native, native_fn};
use crate::run::Run;
use crate::{DeviceInput, Input, World};

columns! { struct GameColumns for Game { first_gamepad_player: i64 } }
schema_struct! { struct AxisState { value: f64 } }

#[derive(Clone)]
pub struct Controls {
    game: GameColumns,
}

impl Feature for Controls {
    const DECLARATION: Declaration =
        Declaration { natives: NATIVES, take_input: Some(take_input), ..Declaration::EMPTY };

    fn bind(binder: &mut Binder) -> Self {
        Self { game: GameColumns::bind(binder.program()) }
    }
}

impl Controls {
    /// Whose the nth gamepad is. Both count from 1.
    pub fn player_of_gamepad(&self, store: &Store, number: u8) -> u8 {
        let first = store.get(store.game(), self.game.first_gamepad_player).clamp(1, MOST_GAMEPADS.into());
        (first as u8 + number - 1).min(MOST_GAMEPADS)
    }
}

const NATIVES: &[Native] = &[
    native_fn!("Action.pressed", |run, _, this: Existing| -> bool {
        action(run.world, this).any(|(_, it)| it.pressed)
    }),
    native_fn!("Action.held", |run, _, this: Existing| -> bool { action(run.world, this).any(|(_, it)| it.held) }),
    native_fn!("Action.released", |run, _, this: Existing| -> bool {
        action(run.world, this).any(|(_, it)| it.released)
    }),
    native_fn!("Action.of", |run, _, this: Existing, player: i64| -> ActionState {
        of_player(action(run.world, this), player)
    }),
    native_fn!("Axis.value", |run, _, this: Existing| -> f64 {
        axis(run.world, this).fold(0.0, |sum, (_, value)| sum + value).clamp(-1.0, 1.0)
    }),
    native_fn!("Axis.of", |run, _, this: Existing, player: i64| -> AxisState {
        AxisState { value: of_player(axis(run.world, this), player) }
    }),
    native_fn!("Game.pointer", |run, _, _this: ObjectId| -> Vec2 {
        run.world.mouse_of(run.world.acting_player().unwrap_or(1)).0
    }),
    native_fn!("Game.pointer_motion", |run, _, _this: ObjectId| -> Vec2 { run.world.mouse_of(1).1 }),
    native_fn!("Game.wheel", |run, _, _this: ObjectId| -> f64 { run.world.mouse_of(1).2 }),
    native_fn!("Game.aspect", |run, _, _this: ObjectId| -> f32 { run.world.input().devices.aspect() }),
    native_fn!("Game.window_height", |run, _, _this: ObjectId| -> i64 {
        run.world.input().devices.window_height().into()
    }),
    native_fn!("Game.gamepads", |run, _, _this: ObjectId| -> i64 {
        run.world.input().devices.gamepads().count_ones().into()
    }),
    native_fn!("Game.touch", |run, _, _this: ObjectId| -> bool { run.world.input().devices.uses_touch }),
    native_fn!("Game.listening", |run, _, _this: ObjectId| -> bool { run.world.input().devices.is_listening() }),
    native_fn!("Action.listen", |run, _, this: Existing, player: i64| {
        listen(run.world, key_slot(&run.world.store, this, None, player)?);
    }),
    native_fn!("Axis.listen", |run, _, this: Existing, positive: bool, player: i64| {
        listen(run.world, key_slot(&run.world.store, this, Some(positive), player)?);
    }),
    native_fn!("Action.is_listening", |run, _, this: Existing, player: i64| -> bool {
        run.world.input().devices.listening == Some(key_slot(&run.world.store, this, None, player)?)
    }),
    native_fn!("Axis.is_listening", |run, _, this: Existing, positive: bool, player: i64| -> bool {
        run.world.input().devices.listening == Some(key_slot(&run.world.store, this, Some(positive), player)?)
    }),
    native_fn!("Action.label", |run, frame, this: Existing, player: i64| -> String {
        label(run.world, this, key_slot(&run.world.store, this, None, player)?, frame)
    }),
    native_fn!("Axis.label", |run, frame, this: Existing, positive: bool, player: i64| -> String {
        label(run.world, this, key_slot(&run.world.store, this, Some(positive), player)?, frame)
    }),
    native_fn!("reset_controls()", |run, frame| {
        frame.spend(Work::Turns(30 * crate::save::reset_controls(&mut run.world.store)));
    }),
    native_fn!("simulate_motion(vec2)", |run, _, by: Vec2| simulate(run, DeviceInput::motion(by))?),
    native_fn!("simulate_wheel(float)", |run, _, by: f32| simulate(run, DeviceInput::wheel(by))?),
    native_fn!("simulate_aspect(float)", |run, _, aspect: f32| simulate(run, DeviceInput::aspect(aspect))?),
    native_fn!("simulate_fetched(float)", |run, _, share: f32| simulate(run, DeviceInput::fetched(share))?),
    native_fn!("simulate_window_height(int)", |run, _, pixels: i64| {
        simulate(run, DeviceInput::Height(pixels.clamp(1, u16::MAX.into()) as u16))?;
    }),
    native_fn!("simulate_touch(bool)", |run, _, touch: bool| simulate(run, DeviceInput::Touch(touch))?),
    native_fn!("simulate_key_label(KeyCode,string)", |run, _, key: Option<Name>, label: String| {
        if let Some(key) = key {
            simulate(run, DeviceInput::KeyLabel(key, label.chars().next()))?;
        }
    }),
    native_fn!("simulate_rebind_key(KeyCode)", |run, _, key: Option<Name>| {
        if let Some(key) = key {
            simulate(run, DeviceInput::Key(key))?;
        }
    }),
    native_fn!("simulate_rebind_button(PadButton)", |run, _, button: Option<Name>| {
        if let Some(button) = button {
            simulate(run, DeviceInput::Button(button))?;
        }
    }),
    native_fn!("simulate_gamepad(int,bool)", |run, _, number: i64, connected: bool| {
        if !(1..=MOST_GAMEPADS.into()).contains(&number) {
            return Err(Fault::new(format!("gamepads are numbered from 1 to {MOST_GAMEPADS}")));
        }
        simulate(run, DeviceInput::Gamepad { number: number as u8, connected })?;
    }),
];

fn action(world: &World, id: ObjectId) -> impl Iterator<Item = (u8, ActionState)> {
    world.input().action(world.store.name(id))
}

fn axis(world: &World, id: ObjectId) -> impl Iterator<Item = (u8, f64)> {
    world.input().axis(world.store.name(id))
}

fn of_player<T: Default>(mut states: impl Iterator<Item = (u8, T)>, player: i64) -> T {
    states.find(|&(whose, _)| i64::from(whose) == player).map_or_else(T::default, |(_, state)| state)
}

fn listen(world: &mut World, slot: KeySlot) {
    (world.state.input.devices.listening, world.state.input.devices.listener) = (Some(slot), world.acting_player());
}

fn simulate(run: &mut Run, input: DeviceInput) -> Outcome {
    run.world.state.input.simulate(Input::Device(input))
}

/// `is_positive` is the end of an Axis, and `None` for an Action.
fn key_slot(store: &Store, control: ObjectId, is_positive: Option<bool>, player: i64) -> Outcome<KeySlot> {
    let (first, second, buttons) = match is_positive {
        None => (native!("key"), native!("player2_key"), native!("button")),
        Some(false) => (native!("negative"), native!("player2_negative"), native!("negative_button")),
        Some(true) => (native!("positive"), native!("player2_positive"), native!("positive_button")),
    };
    let keys = match player {
        1 => first,
        2 => second,
        _ => return Err(Fault::new("only players 1 and 2 have keys")),
    };
    Ok(KeySlot { control: store.name(control).ok_or_else(Fault::dead_object)?, keys, buttons })
}

/// Such as "C / Page Down".
fn label(world: &World, control: ObjectId, slot: KeySlot, frame: &NativeFrame) -> String {
    let (store, labels) = (&world.store, &world.input().devices.key_labels);
    let keys = store.layout(control).column(slot.keys).map_or(Value::None, |column| store.read(control, column));
    frame.spend(Work::Turns(60 * (1 + keys.items().len())));
    let spelt = |key: &str| key.split('_').map(lindwurm_base::words::camel_case).collect::<Vec<_>>().join(" ");
    let marked =
        |key: &str| Name::existing(key).and_then(|key| labels.get(&key)).map_or_else(|| spelt(key), char::to_string);
    keys.items().iter().filter_map(Value::as_str).map(marked).collect::<Vec<_>>().join(" / ")
}

fn take_input(run: &mut Run, input: &Input) {
    let Input::Device(input) = input else { return };
    let devices = &mut run.world.state.input.devices;
    match *input {
        DeviceInput::Motion(by) => devices.motion = [0, 1].map(|axis| devices.motion[axis].saturating_add(by[axis])),
        DeviceInput::Wheel(by) => devices.wheel = devices.wheel.saturating_add(by),
        DeviceInput::Aspect(aspect) => devices.aspect = Some(aspect),
        DeviceInput::Height(pixels) => devices.height = Some(pixels.max(1)),
        DeviceInput::Fetched(share) => devices.fetched = Some(share),
        DeviceInput::Touch(is_used) => devices.uses_touch = is_used,
        DeviceInput::KeyLabel(key, Some(label)) => _ = devices.key_labels.insert(key, label),
        DeviceInput::KeyLabel(key, None) => _ = devices.key_labels.remove(&key),
        DeviceInput::Key(key) => rebind(run, key, |slot| slot.keys),
        DeviceInput::Button(button) => rebind(run, button, |slot| slot.buttons),
        DeviceInput::Gamepad { number, connected } => {
            let bit = 1u16.checked_shl(u32::from(number).wrapping_sub(1)).unwrap_or(0);
            if bit != 0 && (devices.gamepads & bit != 0) != connected {
                devices.gamepads ^= bit;
                let player = run.world.features.controls.player_of_gamepad(&run.world.store, number);
                run.broadcast(native!("gamepad"), Cell::words(&[player.into(), connected.into()]), Pausing::Ignored);
            }
        }
    }
}

/// Gives a key or button to the control that listens for one. Escape only ends the listening.
fn rebind(run: &mut Run, word: Name, field: fn(KeySlot) -> Name) {
    let (giver, devices) = (run.world.acting_player(), &mut run.world.state.input.devices);
    let Some(slot) =
        devices.listening.take_if(|_| giver.is_none() || devices.listener.is_none() || devices.listener == giver)
    else {
        return;
    };
    devices.listener = None;
    let store = &mut run.world.store;
    if word != name!("escape")
        && let Some(control) = store.global(slot.control)
        && let Some(column) = store.layout(control).column(field(slot))
        && let Some(keys) = store.fit(&Value::List([Value::Word(word)].into()), store.field_type(control, column))
    {
        store.write(control, column, keys);
        store.set_modified(control, true);
    }
    run.broadcast(native!("rebind"), Cell::default(), Pausing::Ignored);
}

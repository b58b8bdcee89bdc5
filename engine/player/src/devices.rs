//! From keys, mouse buttons and gamepads to the game's Actions and Axes.

use std::collections::{BTreeMap, BTreeSet};

use gilrs::{Axis, Button, EventType, Gilrs};
use lindwurm_base::words::snake_case;
use lindwurm_base::{Name, native};
use lindwurm_program::{Program, Value};
use lindwurm_runtime::{Input, World, columns};
use winit::keyboard::KeyCode;

columns! {
    struct ActionColumns for Action { key: Value, button: Value }
    struct AxisColumns for Axis { negative: Value, positive: Value, stick: Value }
}

const MOST_PLAYERS: u8 = 16;

/// The schema's word for a physical key.
pub(crate) fn key_word(code: KeyCode) -> String {
    let name = format!("{code:?}");
    let bare = ["Key", "Digit", "Arrow"].into_iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name);
    match ["Shift", "Control", "Alt"].into_iter().find(|modifier| bare.starts_with(modifier)) {
        Some(modifier) => format!("{}{}", if bare.ends_with("Right") { "right_" } else { "" }, modifier.to_lowercase()),
        None if code == KeyCode::NumpadEnter => "enter".to_owned(),
        None => snake_case(bare),
    }
}

fn button_word(button: Button) -> String {
    match button {
        Button::LeftTrigger => "left_bumper".to_owned(),
        Button::RightTrigger => "right_bumper".to_owned(),
        other => snake_case(&format!("{other:?}").replace("DPad", "").replace("Thumb", "Stick").replace('2', "")),
    }
}

fn stick_word(axis: Axis) -> String {
    snake_case(&format!("{axis:?}").replace("Stick", ""))
}

/// What is down and tilted, by the schema's words. The keyboard and mouse are player 1's.
pub(crate) struct Devices {
    columns: (ActionColumns, AxisColumns),
    keys: BTreeSet<String>,
    buttons: BTreeSet<(u8, String)>,
    sticks: BTreeMap<(u8, String), f32>,
    /// What the game was last told.
    held: BTreeSet<(Name, u8)>,
    tilts: BTreeMap<(Name, u8), Input>,
}

impl Devices {
    pub fn new(program: &Program) -> Self {
        let columns = (ActionColumns::bind(program), AxisColumns::bind(program));
        Self {
            columns,
            keys: BTreeSet::new(),
            buttons: BTreeSet::new(),
            sticks: BTreeMap::new(),
            held: BTreeSet::new(),
            tilts: BTreeMap::new(),
        }
    }

    pub fn key(&mut self, word: &str, is_down: bool) {
        if is_down {
            self.keys.insert(word.to_owned())
        } else {
            self.keys.remove(word)
        };
    }

    pub fn release_keys(&mut self) {
        self.keys.clear();
    }

    /// Takes in a gamepad's next event, and says whether there was one.
    pub fn poll(&mut self, gamepads: &mut Gilrs) -> bool {
        let Some(event) = gamepads.next_event() else { return false };
        let player = (usize::from(event.id) + 1).min(MOST_PLAYERS.into()) as u8;
        match event.event {
            EventType::ButtonPressed(button, _) => _ = self.buttons.insert((player, button_word(button))),
            EventType::ButtonReleased(button, _) => _ = self.buttons.remove(&(player, button_word(button))),
            EventType::AxisChanged(axis, value, _) => _ = self.sticks.insert((player, stick_word(axis)), value),
            EventType::Disconnected => {
                self.buttons.retain(|(whose, _)| *whose != player);
                self.sticks.retain(|(whose, _), _| *whose != player);
            }
            _ => {}
        }
        true
    }

    /// The input that makes the game let go of everything, after its past or a save has been in charge.
    pub fn start_over(&mut self, world: &World) -> Vec<Input> {
        self.held.clear();
        self.tilts.clear();
        world.letting_go()
    }

    /// What has changed since the last call. Called after every event, it loses no tap however short.
    pub fn changes(&mut self, world: &World) -> Vec<Input> {
        let (actions, axes) = self.columns;
        let any = |id, column, is_down: &dyn Fn(&str) -> bool| {
            world.value(id, column).items().iter().filter_map(Value::as_str).any(is_down)
        };
        let any_key = |id, column| any(id, column, &|key| self.keys.contains(key));
        let players: BTreeSet<u8> =
            self.buttons.iter().chain(self.sticks.keys()).map(|(player, _)| *player).chain([1]).collect();
        let each = |class| {
            world
                .all(class)
                .into_iter()
                .filter_map(|id| Some((id, world.name(id)?)))
                .flat_map(|named| players.iter().map(move |&player| (named, player)))
        };
        let is_held = |id, player| {
            player == 1 && any_key(id, actions.key)
                || any(id, actions.button, &|button| self.buttons.contains(&(player, button.to_owned())))
        };
        let held: BTreeSet<_> = each(native!("Action"))
            .filter(|&((id, _), player)| is_held(id, player))
            .map(|((_, name), player)| (name, player))
            .collect();
        let tilts: BTreeMap<_, _> = each(native!("Axis"))
            .filter_map(|((id, axis), player)| {
                let of_keys = if player == 1 {
                    f32::from(any_key(id, axes.positive)) - f32::from(any_key(id, axes.negative))
                } else {
                    0.0
                };
                let of_stick = world
                    .value(id, axes.stick)
                    .as_str()
                    .and_then(|stick| self.sticks.get(&(player, stick.to_owned())).copied());
                let value = of_keys + of_stick.unwrap_or(0.0);
                (value != 0.0).then(|| ((axis, player), Input::tilt(axis, player, value.into())))
            })
            .collect();
        let mut changes: Vec<_> =
            self.held.difference(&held).map(|&(action, player)| Input::Release { action, player }).collect();
        changes.extend(held.difference(&self.held).map(|&(action, player)| Input::Hold { action, player }));
        changes.extend(
            self.tilts
                .keys()
                .filter(|key| !tilts.contains_key(key))
                .map(|&(axis, player)| Input::tilt(axis, player, 0.0)),
        );
        changes
            .extend(tilts.iter().filter(|(key, tilt)| self.tilts.get(key) != Some(tilt)).map(|(_, tilt)| tilt.clone()));
        (self.held, self.tilts) = (held, tilts);
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(name: &str) -> Vec<String> {
        let driver = lindwurm_driver::Driver::open(std::sync::Arc::new(lindwurm_vfs::Memory::default()));
        driver.compiler().program().item(Name::native(name)).unwrap().words().iter().map(Name::to_string).collect()
    }

    #[test]
    fn devices_are_named_by_the_schemas_words() {
        use Button::*;
        let buttons = [
            South,
            East,
            West,
            North,
            LeftTrigger,
            RightTrigger,
            LeftTrigger2,
            RightTrigger2,
            Select,
            Start,
            LeftThumb,
            RightThumb,
            DPadUp,
            DPadDown,
            DPadLeft,
            DPadRight,
        ];
        assert_eq!(buttons.map(button_word).to_vec(), words("PadButton"));
        assert_eq!(
            [Axis::LeftStickX, Axis::LeftStickY, Axis::RightStickX, Axis::RightStickY].map(stick_word).to_vec(),
            words("PadStick")
        );
        let keys = [
            KeyCode::KeyW,
            KeyCode::Digit1,
            KeyCode::ArrowLeft,
            KeyCode::ShiftLeft,
            KeyCode::ControlRight,
            KeyCode::PageUp,
            KeyCode::BracketLeft,
            KeyCode::F11,
        ]
        .map(key_word);
        assert_eq!(keys, ["w", "1", "left", "shift", "right_control", "page_up", "bracket_left", "f11"]);
        assert!(keys.iter().all(|key| words("Key").contains(key)));
    }
}

//! From keys, mouse buttons and gamepads to the game's Actions and Axes.

use std::collections::{BTreeMap, BTreeSet};

use gilrs::{Axis, Button};
use lindwurm_base::words::snake_case;
use lindwurm_base::{Name, native};
use lindwurm_program::{Program, Value};
use lindwurm_runtime::{Input, World};
use lindwurm_vm::ObjectId;
use lindwurm_world::{Column, columns};
use winit::keyboard::KeyCode;

columns! {
    struct ActionColumns for Action { key: Value, player2_key: Value, button: Value }
    struct AxisColumns for Axis {
        negative: Value, positive: Value, player2_negative: Value, player2_positive: Value, negative_button: Value, positive_button: Value,
        stick: Option<Name>, dead_zone: f32,
    }
}

/// The words of the keys and gamepad buttons with which a player does an Action.
pub(crate) fn bindings_of(world: &World, action: Name, player: u8) -> Vec<String> {
    let (store, columns) = (&world.store, ActionColumns::bind(world.store.program()));
    let Some(id) = store.global(action).filter(|&id| store.is_a(id, native!("Action"))) else { return Vec::new() };
    let keys = [columns.key, columns.player2_key].get(usize::from(player) - 1).copied();
    let words = |column| {
        store.value(id, column).items().iter().filter_map(Value::as_str).map(str::to_owned).collect::<Vec<_>>()
    };
    keys.into_iter().chain([columns.button]).flat_map(words).collect()
}

/// The schema's word for a physical key.
pub(crate) fn key_word(code: KeyCode) -> String {
    let name = format!("{code:?}");
    let bare = ["Key", "Digit", "Arrow"].into_iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name);
    match ["Shift", "Control", "Alt"].into_iter().find(|modifier| bare.starts_with(modifier)) {
        Some(modifier) => format!("{}{}", if bare.ends_with("Right") { "right_" } else { "" }, modifier.to_lowercase()),
        None if code == KeyCode::NumpadEnter => "enter".to_owned(),
        None if bare.starts_with("Numpad") && bare.len() == "Numpad0".len() => bare.to_lowercase(),
        None => snake_case(bare),
    }
}

pub(crate) fn button_word(button: Button) -> String {
    match button {
        Button::LeftTrigger => "left_bumper".to_owned(),
        Button::RightTrigger => "right_bumper".to_owned(),
        other => snake_case(&format!("{other:?}").replace("DPad", "").replace("Thumb", "Stick").replace('2', "")),
    }
}

pub(crate) fn stick_word(axis: Axis) -> String {
    snake_case(&format!("{axis:?}").replace("Stick", ""))
}

/// A stick's tilt along one of its axes. The dead zone is round, so that a slight diagonal does not snap to an axis.
fn past_dead_zone(along: f32, across: f32, dead: f32) -> f32 {
    let reach = (along * along + across * across).sqrt();
    if reach <= dead { 0.0 } else { along / reach * ((reach - dead) / (1.0 - dead)).min(1.0) }
}

/// What is down and tilted, by the schema's words. Gamepads go by their numbers, from 1.
pub(crate) struct Devices {
    columns: (ActionColumns, AxisColumns),
    keys: BTreeSet<String>,
    /// Down since a view or another window had them. They tilt Axes, and press no Action.
    left_over: BTreeSet<String>,
    buttons: BTreeSet<(u8, String)>,
    /// Pressed since the last tick. They tilt Axes for the next, even if they are up again by then.
    tapped_keys: BTreeSet<String>,
    tapped_buttons: BTreeSet<(u8, String)>,
    /// How far each is pulled.
    triggers: BTreeMap<(u8, String), f32>,
    sticks: BTreeMap<(u8, String), f32>,
    /// What the controls on a touch screen give player 1.
    pub touched: Touched,
    /// What the game was last told.
    held: BTreeSet<(Name, u8)>,
    tilts: BTreeMap<(Name, u8), Input>,
}

#[derive(Default)]
pub(crate) struct Touched {
    pub actions: Vec<ObjectId>,
    pub axes: Vec<(ObjectId, f32)>,
}

impl Devices {
    pub fn new(program: &Program) -> Self {
        Self {
            columns: (ActionColumns::bind(program), AxisColumns::bind(program)),
            keys: BTreeSet::new(),
            left_over: BTreeSet::new(),
            buttons: BTreeSet::new(),
            tapped_keys: BTreeSet::new(),
            tapped_buttons: BTreeSet::new(),
            triggers: BTreeMap::new(),
            sticks: BTreeMap::new(),
            touched: Touched::default(),
            held: BTreeSet::new(),
            tilts: BTreeMap::new(),
        }
    }

    pub fn key(&mut self, word: &str, is_down: bool) {
        if !is_down {
            self.left_over.remove(word);
            self.keys.remove(word);
        } else if !self.left_over.contains(word) {
            self.keys.insert(word.to_owned());
            self.tapped_keys.insert(word.to_owned());
        }
    }

    /// Says whether that is news.
    pub fn key_is_still_down(&mut self, word: String) -> bool {
        !self.keys.contains(&word) && self.left_over.insert(word)
    }

    pub fn release_keys(&mut self) {
        self.left_over.clear();
        self.keys.clear();
    }

    pub fn button(&mut self, gamepad: u8, word: String, is_down: bool) {
        if is_down {
            self.buttons.insert((gamepad, word.clone()));
            self.tapped_buttons.insert((gamepad, word));
        } else {
            self.buttons.remove(&(gamepad, word));
        }
    }

    pub fn trigger(&mut self, gamepad: u8, word: String, depth: f32) {
        self.triggers.insert((gamepad, word), depth);
    }

    pub fn stick(&mut self, gamepad: u8, word: String, value: f32) {
        self.sticks.insert((gamepad, word), value);
    }

    pub fn unplug(&mut self, gamepad: u8) {
        self.buttons.retain(|(whose, _)| *whose != gamepad);
        self.triggers.retain(|(whose, _), _| *whose != gamepad);
        self.sticks.retain(|(whose, _), _| *whose != gamepad);
    }

    /// Due after each tick. Says whether there were any.
    pub fn forget_taps(&mut self) -> bool {
        let had_some = !(self.tapped_keys.is_empty() && self.tapped_buttons.is_empty());
        self.tapped_keys.clear();
        self.tapped_buttons.clear();
        had_some
    }

    /// The input that makes the game let go of all that is not down, after its past or a save has been in charge.
    pub fn start_over(&mut self, world: &World) -> Vec<Input> {
        self.tilts.clear();
        // What is still down is not pressed anew, or a key that restores a save would do so again and again.
        let is_down = |input: &Input| matches!(*input, Input::Release { action, player } if self.held.contains(&(action, player)));
        world.input().letting_go().into_iter().filter(|input| !is_down(input)).collect()
    }

    /// What has changed since the last call. Called after every event, it loses no tap however short.
    pub fn changes(&mut self, world: &World) -> Vec<Input> {
        let (actions, axes) = self.columns;
        let player_of = |gamepad| world.features.controls.player_of_gamepad(&world.store, gamepad);
        let names = |id, column, word: &str| {
            world.store.value(id, column).items().iter().any(|item| item.as_str() == Some(word))
        };
        let key_among = |keys: &BTreeSet<String>, id, player: u8, columns: [Column<Value>; 2]| {
            let column = columns.get(usize::from(player) - 1);
            f32::from(column.is_some_and(|&column| keys.iter().any(|key| names(id, column, key))))
        };
        let steering = &(&self.keys | &self.left_over) | &self.tapped_keys;
        let key = |id, player, columns| key_among(&steering, id, player, columns);
        let is_for = |(gamepad, word): &(u8, String), id, player, column| {
            player_of(*gamepad) == player && names(id, column, word)
        };
        let button = |id, player, column| {
            let digital = self.buttons.union(&self.tapped_buttons).filter(|button| !self.triggers.contains_key(button));
            let all = digital.map(|button| (button, &1.0)).chain(&self.triggers);
            all.filter(|(button, _)| is_for(button, id, player, column))
                .fold(0.0, |deepest: f32, (_, depth)| deepest.max(*depth))
        };
        let stick = |id, player| {
            let Some(wanted) = world.store.get(id, axes.stick).map(Name::as_str) else { return 0.0 };
            let dead = world.store.get(id, axes.dead_zone).clamp(0.0, 0.9);
            let other = if wanted.ends_with("_x") { wanted.replace("_x", "_y") } else { wanted.replace("_y", "_x") };
            let across = |gamepad: u8| self.sticks.get(&(gamepad, other.clone())).copied().unwrap_or(0.0);
            let own = self.sticks.iter().filter(|((gamepad, word), _)| player_of(*gamepad) == player && wanted == word);
            own.map(|((gamepad, _), &along)| past_dead_zone(along, across(*gamepad), dead)).sum::<f32>()
        };
        let finger = |id, player| {
            let own = self.touched.axes.iter().filter(|&&(axis, _)| axis == id && player == 1);
            own.map(|(_, value)| value).sum::<f32>()
        };
        let gamepads = self.buttons.union(&self.tapped_buttons).chain(self.triggers.keys()).chain(self.sticks.keys());
        let players: BTreeSet<u8> = gamepads.map(|(gamepad, _)| player_of(*gamepad)).chain([1, 2]).collect();
        let each = |class| {
            let named = world.store.each(class).filter_map(|id| Some((id, world.store.name(id)?)));
            named.flat_map(|(id, name)| players.iter().map(move |&player| (id, name, player)))
        };
        let held: BTreeSet<_> = each(native!("Action"))
            .filter(|&(id, _, player)| {
                key_among(&self.keys, id, player, [actions.key, actions.player2_key]) > 0.0
                    || self.buttons.iter().any(|button| is_for(button, id, player, actions.button))
                    || player == 1 && self.touched.actions.contains(&id)
            })
            .map(|(_, name, player)| (name, player))
            .collect();
        let tilts: BTreeMap<_, _> = each(native!("Axis"))
            .filter_map(|(id, axis, player)| {
                let up = key(id, player, [axes.positive, axes.player2_positive]).max(button(
                    id,
                    player,
                    axes.positive_button,
                ));
                let down = key(id, player, [axes.negative, axes.player2_negative]).max(button(
                    id,
                    player,
                    axes.negative_button,
                ));
                let value = up - down + stick(id, player) + finger(id, player);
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
        self.held = held;
        self.tilts = tilts;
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
        assert!(keys.iter().all(|key| words("KeyCode").contains(key)));
    }

    #[test]
    fn keys_and_gamepads_reach_their_players() {
        let content = "Game { start s; first_gamepad_player 2 }\nScene s\nAction fire { key space; player2_key numpad0; button south }\n\
            Axis gas { positive w; player2_positive up; negative_button left_trigger; stick left_y; dead_zone 0.2 }";
        let driver =
            lindwurm_driver::Driver::open(std::sync::Arc::new(lindwurm_vfs::Memory::with([("game.kdl", content)])));
        let program = &driver.build().unwrap().program;
        let (game, mut devices) = (lindwurm_runtime::Game::start(program, Default::default()), Devices::new(program));
        let (world, action, axis) = (game.world(), Name::new("fire"), Name::new("gas"));
        devices.key(&key_word(KeyCode::Numpad0), true);
        devices.key("w", true);
        assert_eq!(devices.changes(world), [Input::Hold { action, player: 2 }, Input::tilt(axis, 1, 1.0)]);
        devices.button(2, "south".into(), true);
        devices.trigger(1, "left_trigger".into(), 0.25);
        devices.stick(2, "left_y".into(), 0.1);
        assert_eq!(devices.changes(world), [Input::Hold { action, player: 3 }, Input::tilt(axis, 2, -0.25)]);
        devices.stick(2, "left_y".into(), -0.6);
        assert_eq!(devices.changes(world), [Input::tilt(axis, 3, -0.5)]);
        devices.unplug(2);
        assert_eq!(devices.changes(world), [Input::Release { action, player: 3 }, Input::tilt(axis, 3, 0.0)]);

        devices.key("w", false);
        assert_eq!(devices.changes(world), [], "a tap lasts until a tick has seen it");
        devices.forget_taps();
        assert_eq!(devices.changes(world), [Input::tilt(axis, 1, 0.0)]);
        devices.key_is_still_down("space".into());
        devices.key("space", true);
        assert_eq!(devices.changes(world), [], "a key that went down elsewhere presses nothing");
    }

    #[test]
    fn the_dead_zone_is_round() {
        assert_eq!(past_dead_zone(0.1, 0.1, 0.2), 0.0);
        assert!((past_dead_zone(0.1, 0.995, 0.2) - 0.1).abs() < 1e-3);
        assert!(past_dead_zone(0.18, 0.18, 0.2) > 0.0);
        assert!((past_dead_zone(1.0, 1.0, 0.2) - 0.5_f32.sqrt()).abs() < 1e-6);
    }
}

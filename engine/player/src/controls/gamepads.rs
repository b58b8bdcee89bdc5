//! Gamepads, each in a seat of its own.

use std::collections::BTreeSet;

use gilrs::ev::filter::{Filter, axis_dpad_to_button};
use gilrs::{Button, EventType, GamepadId, Gilrs, GilrsBuilder};
use lindwurm_base::native;
use lindwurm_runtime::DeviceInput;
use lindwurm_runtime::input::MOST_GAMEPADS;

use crate::devices::{Devices, button_word, stick_word};
use crate::menus;
use crate::session::Session;

/// A trigger counts as a button from the first depth on, until it is back within the second.
const TRIGGER_EDGES: (f32, f32) = (0.5, 0.35);
/// A worn trigger rests up to this far in.
const TRIGGER_SLACK: f32 = 0.05;

pub(super) struct Gamepads {
    all: Option<Gilrs>,
    /// A gamepad takes the first that is free, and keeps it while others come and go.
    seats: [Option<GamepadId>; MOST_GAMEPADS as usize],
    /// The triggers that count as down, by their gamepads' numbers.
    pulled: BTreeSet<(u8, String)>,
    /// A button has been pressed since this was last cleared.
    pub was_used: bool,
}

fn is_trigger(button: Button) -> bool {
    matches!(button, Button::LeftTrigger2 | Button::RightTrigger2)
}

impl Gamepads {
    pub fn new() -> Self {
        // Its own filters would add a second dead zone to that of each Axis.
        let all = GilrsBuilder::new().with_default_filters(false).set_update_state(false).build().ok();
        let mut seats = [None; MOST_GAMEPADS as usize];
        for (seat, (id, _)) in seats.iter_mut().zip(all.iter().flat_map(Gilrs::gamepads)) {
            *seat = Some(id);
        }
        Self { all, seats, pulled: BTreeSet::new(), was_used: false }
    }

    /// What a game that knows of these gamepads, a bit for each, must be told.
    pub fn news(&self, known: u16) -> impl Iterator<Item = DeviceInput> {
        let plugged = self.seats.iter().map(Option::is_some).zip(1..);
        let changed = plugged.filter(move |&(connected, number)| connected != (known >> (number - 1) & 1 == 1));
        changed.map(|(connected, number)| DeviceInput::Gamepad { number, connected })
    }

    /// Takes in one event, and says whether there was one.
    pub fn take_event(&mut self, session: &mut Session, devices: &mut Devices) -> bool {
        let Some(all) = &mut self.all else { return false };
        let Some(event) = all.next_event().filter_ev(&axis_dpad_to_button, all) else { return false };
        // The filter tells a D-pad's release only if the state has its press.
        all.update(&event);
        let seat = |wanted| self.seats.iter().position(|&seat| seat == wanted);
        let Some(seat) = seat(Some(event.id)).or_else(|| seat(None)) else { return true };
        let number = seat as u8 + 1;
        self.seats[seat] = Some(event.id);
        match event.event {
            EventType::ButtonPressed(button, _) | EventType::ButtonReleased(button, _) if !is_trigger(button) => {
                let is_down = matches!(event.event, EventType::ButtonPressed(..));
                self.button(session, devices, (number, button_word(button)), is_down);
            }
            EventType::ButtonChanged(button, depth, _) if is_trigger(button) => {
                let trigger = (number, button_word(button));
                devices.trigger(number, trigger.1.clone(), if depth > TRIGGER_SLACK { depth } else { 0.0 });
                if depth >= TRIGGER_EDGES.0 && self.pulled.insert(trigger.clone()) {
                    self.button(session, devices, trigger, true);
                } else if depth < TRIGGER_EDGES.1 && self.pulled.remove(&trigger) {
                    self.button(session, devices, trigger, false);
                }
            }
            EventType::AxisChanged(axis, value, _) => {
                menus::note_stick(session, player_of(session, number), &stick_word(axis), value);
                devices.stick(number, stick_word(axis), value);
            }
            EventType::Disconnected => {
                self.seats[seat] = None;
                self.pulled.retain(|(whose, _)| *whose != number);
                menus::let_go(session, player_of(session, number));
                devices.unplug(number);
            }
            _ => {}
        }
        true
    }

    fn button(&mut self, session: &mut Session, devices: &mut Devices, (number, word): (u8, String), is_down: bool) {
        self.was_used |= is_down;
        let is_taken = is_down && super::is_bound(session, native!("PadButton"), &word, DeviceInput::Button)
            || menus::take_pad_button(session, player_of(session, number), &word, is_down);
        devices.button(number, word, is_down && !is_taken);
    }
}

fn player_of(session: &Session, gamepad: u8) -> u8 {
    session.world().features.controls.player_of_gamepad(&session.world().store, gamepad)
}

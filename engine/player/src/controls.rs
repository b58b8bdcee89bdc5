//! Turns the window's events and the gamepads into the game's input.

use gilrs::{EventType, GamepadId, Gilrs};
use glam::Vec2;
use lindwurm_base::{Name, native};
use lindwurm_program::Program;
use lindwurm_runtime::ClickTarget;
use lindwurm_runtime::input::MOST_GAMEPADS;
use lindwurm_runtime::{DeviceInput, Input};
use winit::event::{DeviceEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::PhysicalKey;
use winit::window::{CursorGrabMode, Window};

use crate::devices::{Devices, button_word, key_word, stick_word};
use crate::session::Session;

/// A touchpad scrolls by pixels; this many are one notch of a wheel.
const NOTCH: f32 = 40.0;

pub(crate) struct Controls {
    devices: Devices,
    gamepads: Option<Gilrs>,
    /// A gamepad takes the first that is free, and keeps it while others come and go.
    seats: [Option<GamepadId>; MOST_GAMEPADS as usize],
    /// In 0..1 from the window's top left.
    pointer: Option<Vec2>,
    pointer_moved: bool,
    /// Since the last tick.
    motion: Vec2,
    wheel: f32,
    /// What a touchpad has scrolled towards its next notch.
    scrolled: f32,
    aspect: f32,
    height: u16,
    is_focused: bool,
    is_captured: bool,
    /// An edit may have bound what is held to something else.
    reloads: u64,
    /// The game's idea of what is held may not be the devices'.
    out_of_step: bool,
}

/// Gives a key or button to the Action or Axis that listens, if one does, and says so.
fn is_bound(session: &mut Session, words: Name, word: &str, input: fn(Name) -> DeviceInput) -> bool {
    let world = session.world();
    let listens = world.input().devices.is_listening() && !session.is_replaying();
    let known = Name::existing(word)
        .filter(|word| world.store.program().item(words).is_some_and(|all| all.words().contains(word)));
    if let Some(word) = known.filter(|_| listens) {
        session.give(Input::Device(input(word)));
    }
    listens
}

impl Controls {
    pub fn new(program: &Program) -> Self {
        let (gamepads, mut seats) = (Gilrs::new().ok(), [None; MOST_GAMEPADS as usize]);
        for (seat, (id, _)) in seats.iter_mut().zip(gamepads.iter().flat_map(Gilrs::gamepads)) {
            *seat = Some(id);
        }
        Self {
            devices: Devices::new(program),
            gamepads,
            seats,
            pointer: None,
            pointer_moved: false,
            motion: Vec2::ZERO,
            wheel: 0.0,
            scrolled: 0.0,
            aspect: 0.0,
            height: 0,
            is_focused: true,
            is_captured: false,
            reloads: 0,
            out_of_step: false,
        }
    }

    fn key(&mut self, session: &mut Session, word: &str, is_down: bool) {
        if !(is_down && is_bound(session, native!("KeyCode"), word, DeviceInput::Key)) {
            self.devices.key(word, is_down);
            self.pass_on(session);
        }
    }

    /// An event that no view took.
    pub fn window_event(&mut self, session: &mut Session, window: &Window, event: &WindowEvent) {
        let size = Vec2::from(<[f32; 2]>::from(window.inner_size()));
        match *event {
            WindowEvent::KeyboardInput { ref event, .. } => {
                let PhysicalKey::Code(code) = event.physical_key else { return };
                if !event.repeat {
                    self.key(session, &key_word(code), event.state.is_pressed());
                } else if session.world().views().focus_of(1).is_none()
                    && self.devices.key_is_still_down(key_word(code))
                {
                    self.pass_on(session);
                }
            }
            WindowEvent::MouseInput { button, state, .. } => {
                let world = session.world();
                if button == MouseButton::Left
                    && state.is_pressed()
                    && !session.is_replaying()
                    && !world.input().devices.is_listening()
                {
                    let at = if self.is_captured { Some(Vec2::splat(0.5)) } else { self.pointer };
                    let clicked = at.and_then(|at| session.presenter.clicked_entity(world, at, size.x / size.y));
                    if let Some(target) = clicked.and_then(|id| ClickTarget::of(world, id)) {
                        session.give(Input::Click(target));
                    }
                }
                self.key(session, &format!("mouse_{button:?}").to_lowercase(), state.is_pressed());
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let notches = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / NOTCH,
                };
                self.wheel += notches;
                self.scrolled += notches;
                if self.scrolled.abs() >= 1.0 {
                    let word = if std::mem::take(&mut self.scrolled) > 0.0 { "wheel_up" } else { "wheel_down" };
                    for is_down in [true, false] {
                        self.key(session, word, is_down);
                    }
                }
            }
            WindowEvent::Focused(is_focused) => {
                self.is_focused = is_focused;
                if !is_focused {
                    self.devices.release_keys();
                    self.pass_on(session);
                }
            }
            WindowEvent::CursorMoved { position, .. } if !self.is_captured => {
                let at = Vec2::new(position.x as f32, position.y as f32) / size;
                self.motion += self.pointer.replace(at).map_or(Vec2::ZERO, |before| (at - before) * size);
                self.pointer_moved = true;
            }
            WindowEvent::CursorLeft { .. } => self.pointer = None,
            _ => {}
        }
    }

    pub fn device_event(&mut self, event: &DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta: (x, y) }, true) = (event, self.is_captured) {
            self.motion += Vec2::new(*x as f32, *y as f32);
        }
    }

    /// Once a frame, before its ticks.
    pub fn poll(&mut self, session: &mut Session, window: &Window) {
        while let Some(event) = self.gamepads.as_mut().and_then(Gilrs::next_event) {
            self.gamepad_event(session, event.id, event.event);
        }
        crate::menus::repeat_held(session);
        let size = window.inner_size();
        self.aspect = size.width as f32 / size.height.max(1) as f32;
        self.height = size.height.try_into().unwrap_or(u16::MAX);
        let captures = self.is_focused && crate::menus::captures_pointer(session);
        if std::mem::replace(&mut self.is_captured, captures) != captures {
            // Each platform has only some of the ways; with none, the pointer is hidden and can leave the window.
            let ways = if captures {
                &[CursorGrabMode::Locked, CursorGrabMode::Confined][..]
            } else {
                &[CursorGrabMode::None]
            };
            ways.iter().find(|&&way| window.set_cursor_grab(way).is_ok());
            window.set_cursor_visible(!captures);
            self.pointer = None;
        }
    }

    fn gamepad_event(&mut self, session: &mut Session, id: GamepadId, event: EventType) {
        let seat = |wanted| self.seats.iter().position(|&seat| seat == wanted);
        let Some(seat) = seat(Some(id)).or_else(|| seat(None)) else { return };
        let number = seat as u8 + 1;
        let player = session.world().features.controls.player_of_gamepad(&session.world().store, number);
        self.seats[seat] = Some(id);
        match event {
            EventType::ButtonPressed(button, _) | EventType::ButtonReleased(button, _) => {
                let (word, is_down) = (button_word(button), matches!(event, EventType::ButtonPressed(..)));
                let is_taken = is_down && is_bound(session, native!("PadButton"), &word, DeviceInput::Button)
                    || crate::menus::take_pad_button(session, player, &word, is_down);
                self.devices.button(number, word, f32::from(is_down && !is_taken));
            }
            EventType::ButtonChanged(
                button @ (gilrs::Button::LeftTrigger2 | gilrs::Button::RightTrigger2),
                depth,
                _,
            ) => self.devices.button(number, button_word(button), depth),
            EventType::AxisChanged(axis, value, _) => {
                crate::menus::note_stick(session, player, &stick_word(axis), value);
                self.devices.stick(number, stick_word(axis), value);
            }
            EventType::Disconnected => {
                self.seats[seat] = None;
                self.devices.unplug(number);
            }
            _ => return,
        }
        self.pass_on(session);
    }

    /// Runs one tick with the input that has come.
    pub fn step(&mut self, session: &mut Session) {
        if self.out_of_step | (std::mem::replace(&mut self.reloads, session.reloads) != session.reloads) {
            self.pass_on(session);
        }
        let (motion, wheel) = (std::mem::take(&mut self.motion), std::mem::take(&mut self.wheel));
        if session.is_replaying() {
            self.out_of_step = true;
        } else {
            self.pass_pointer_on(session);
            let (world, fetched) = (session.world(), session.fetching.progress());
            let (known, aspect) = (world.input().devices.gamepads(), DeviceInput::aspect(self.aspect));
            let plugged =
                self.seats.iter().zip(1..).filter(|(seat, number)| seat.is_some() != (known >> (number - 1) & 1 == 1));
            let news = [
                (motion != Vec2::ZERO).then(|| DeviceInput::motion(motion)),
                (wheel != 0.0).then(|| DeviceInput::wheel(wheel)),
                Some(aspect).filter(|aspect| {
                    self.aspect > 0.0 && *aspect != DeviceInput::aspect(world.input().devices.aspect())
                }),
                (![0, world.input().devices.window_height()].contains(&self.height))
                    .then_some(DeviceInput::Height(self.height)),
                Some(DeviceInput::fetched(fetched)).filter(|news| {
                    world.prepared_scene().is_some() && *news != DeviceInput::fetched(world.input().devices.fetched())
                }),
            ];
            let plugged = plugged.map(|(seat, number)| DeviceInput::Gamepad { number, connected: seat.is_some() });
            for input in news.into_iter().flatten().chain(plugged) {
                session.give(Input::Device(input));
            }
        }
        let before = session.world().tick();
        session.step_by(1);
        self.out_of_step |= session.world().tick() != before + 1;
    }

    fn pass_pointer_on(&mut self, session: &mut Session) {
        if let Some(at) = self.pointer.filter(|_| std::mem::take(&mut self.pointer_moved)) {
            session.give(Input::point(at.into()));
        }
    }

    fn pass_on(&mut self, session: &mut Session) {
        if session.is_replaying() {
            self.out_of_step = true;
            return;
        }
        let mut inputs =
            if std::mem::take(&mut self.out_of_step) { self.devices.start_over(session.world()) } else { Vec::new() };
        inputs.extend(self.devices.changes(session.world()));
        self.pass_pointer_on(session);
        for input in inputs {
            session.give(input);
        }
    }
}

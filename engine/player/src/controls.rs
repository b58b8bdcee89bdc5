//! Turns the window's events and the gamepads into the game's input.

mod gamepads;
mod labels;
mod mouse;
mod touch;

use std::sync::Arc;

use glam::{Vec2, Vec4};
use lindwurm_base::{Name, native};
use lindwurm_program::Program;
use lindwurm_runtime::{ClickTarget, DeviceInput, Input};
use winit::event::{DeviceEvent, KeyEvent, MouseButton, Touch, WindowEvent};
use winit::keyboard::{Key, PhysicalKey};
use winit::window::Window;

use self::gamepads::Gamepads;
use self::labels::Labels;
use self::mouse::Mouse;
use self::touch::Fingers;
use crate::devices::{Devices, key_word};
use crate::session::Session;
use crate::{Host, menus};

pub(crate) struct Controls {
    window: Arc<Window>,
    devices: Devices,
    gamepads: Gamepads,
    mouse: Mouse,
    fingers: Fingers,
    labels: Labels,
    /// The layout may have changed.
    needs_labels: bool,
    pub uses_touch: bool,
    /// Where the text field is that input methods are on for.
    typing_at: Option<Vec4>,
    is_focused: bool,
    /// An edit may have bound what is held to something else.
    reloads: u64,
    /// The game's idea of what is held may not be the devices'.
    out_of_step: bool,
}

/// Gives a key or button to the Action or Axis that listens, if one does, and says so.
fn is_bound(session: &mut Session, words: Name, word: &str, input: fn(Name) -> DeviceInput) -> bool {
    let world = session.world();
    let listens = world.listens_here() && !session.is_replaying();
    let known = Name::existing(word)
        .filter(|word| world.store.program().item(words).is_some_and(|all| all.words().contains(word)));
    if let Some(word) = known.filter(|_| listens) {
        session.give(Input::Device(input(word)));
    }
    listens
}

impl Controls {
    pub fn new(program: &Program, window: Arc<Window>) -> Self {
        Self {
            window,
            devices: Devices::new(program),
            gamepads: Gamepads::new(),
            mouse: Mouse::default(),
            fingers: Fingers::new(program),
            labels: Labels::default(),
            needs_labels: true,
            uses_touch: false,
            typing_at: None,
            is_focused: true,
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

    /// Gives the mouse's events that it stands for.
    pub fn touch(&mut self, session: &mut Session, touch: &Touch) -> impl Iterator<Item = WindowEvent> + use<> {
        self.uses_touch = true;
        let events = self.fingers.take(session, touch);
        self.pass_on(session);
        events.into_iter()
    }

    /// An event that no view took.
    pub fn window_event(&mut self, session: &mut Session, event: &WindowEvent) {
        match *event {
            WindowEvent::KeyboardInput { ref event, is_synthetic, .. } => self.key_event(session, event, is_synthetic),
            WindowEvent::MouseInput { button, state, .. } => {
                if button == MouseButton::Left && state.is_pressed() {
                    self.click(session);
                }
                self.key(session, &format!("mouse_{button:?}").to_lowercase(), state.is_pressed());
            }
            WindowEvent::MouseWheel { delta, .. } => {
                if let Some(word) = self.mouse.turn_wheel(delta) {
                    self.key(session, word, true);
                    self.key(session, word, false);
                }
            }
            WindowEvent::Focused(is_focused) => {
                self.is_focused = is_focused;
                self.needs_labels |= is_focused;
                if !is_focused {
                    self.devices.release_keys();
                    self.pass_on(session);
                }
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.mouse.move_to(&self.window, Vec2::new(position.x as f32, position.y as f32));
            }
            WindowEvent::CursorLeft { .. } => self.mouse.leave(),
            _ => {}
        }
    }

    /// `is_synthetic` is for a key that was already down when the window got the keyboard.
    fn key_event(&mut self, session: &mut Session, event: &KeyEvent, is_synthetic: bool) {
        let (PhysicalKey::Code(code), is_down) = (event.physical_key, event.state.is_pressed()) else { return };
        if is_down && (event.repeat || is_synthetic) {
            if session.world().views().focus_of(session.player(1)).is_none()
                && self.devices.key_is_still_down(key_word(code))
            {
                self.pass_on(session);
            }
            return;
        }
        if let Key::Character(text) = &event.logical_key
            && let Ok(character) = text.parse()
            && is_down
            && session.menus.modifiers().is_empty()
        {
            self.labels.learn(code, character);
        }
        self.uses_touch &= !is_down;
        self.key(session, &key_word(code), is_down);
    }

    fn click(&mut self, session: &mut Session) {
        if self.mouse.is_captured() {
            // A browser lets the player free the pointer with Escape, and gives it back only on a click.
            self.mouse.capture(&self.window, true);
        }
        let world = session.world();
        if session.is_replaying() || world.listens_here() {
            return;
        }
        let clicked =
            self.mouse.place(&self.window).and_then(|at| session.presenter.clicked_entity(world, at, self.aspect()));
        if let Some(target) = clicked.and_then(|id| ClickTarget::of(world, id)) {
            session.give(Input::Click(target));
        }
    }

    fn aspect(&self) -> f32 {
        let size = self.window.inner_size();
        size.width as f32 / size.height.max(1) as f32
    }

    pub fn device_event(&mut self, event: &DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta: (x, y) }, false) = (event, self.uses_touch) {
            self.mouse.move_device(Vec2::new(*x as f32, *y as f32));
        }
    }

    /// Once a frame, before its ticks.
    pub fn poll(&mut self, session: &mut Session, host: &mut dyn Host) {
        while self.gamepads.take_event(session, &mut self.devices) {
            self.pass_on(session);
        }
        self.uses_touch &= !std::mem::take(&mut self.gamepads.was_used);
        menus::repeat_held(session);
        menus::pointer::follow_views(session);
        let captures = self.is_focused && !self.uses_touch && menus::captures_pointer(session);
        if captures != self.mouse.is_captured() {
            self.mouse.capture(&self.window, captures);
        }
        self.mouse.note_lock(&self.window, host.allows_pointer_lock());
        if std::mem::take(&mut self.needs_labels) {
            self.labels.read(host);
        }
        let regions = session.presenter.views.ui.as_ref().map(lindwurm_ui::Ui::regions);
        let field = menus::text_field(session).and_then(|field| Some(regions?.of(field.0)?.rect));
        if std::mem::replace(&mut self.typing_at, field) != field {
            host.set_typing(&self.window, field);
        }
    }

    /// Runs one tick with the input that has come.
    pub fn step(&mut self, session: &mut Session) {
        let is_edited = std::mem::replace(&mut self.reloads, session.reloads) != session.reloads;
        if self.out_of_step || is_edited || self.fingers.are_on_controls() {
            self.pass_on(session);
        }
        let (motion, wheel) = (std::mem::take(&mut self.mouse.motion), std::mem::take(&mut self.mouse.wheel));
        if session.is_replaying() {
            self.out_of_step = true;
        } else {
            self.pass_pointer_on(session);
            let moves = [
                (motion != Vec2::ZERO).then(|| DeviceInput::motion(motion)),
                (wheel != 0.0).then(|| DeviceInput::wheel(wheel)),
            ];
            let is_free = !session.overlay.holds_mouse;
            for input in moves.into_iter().flatten().filter(|_| is_free).chain(self.news(session)) {
                session.give(Input::Device(input));
            }
        }
        let (before, was_shared) = (session.world().tick(), session.world().is_shared());
        session.step_by(1);
        // An online game waits and hurries without losing what is held.
        self.out_of_step |= if session.is_online() {
            session.world().is_shared() != was_shared
        } else {
            session.world().tick() != before + 1
        };
        if self.devices.forget_taps() {
            self.pass_on(session);
        }
    }

    /// In what the window and the devices differ from the game's idea of them.
    fn news(&self, session: &Session) -> Vec<DeviceInput> {
        let (known, size) = (&session.local_world().input().devices, self.window.inner_size());
        let (aspect, height) =
            (size.width as f32 / size.height.max(1) as f32, size.height.try_into().unwrap_or(u16::MAX));
        let differing = |now: DeviceInput, before: DeviceInput| (now != before).then_some(now);
        let news = [
            differing(DeviceInput::aspect(aspect), DeviceInput::aspect(known.aspect())).filter(|_| aspect > 0.0),
            differing(DeviceInput::Height(height), DeviceInput::Height(known.window_height())).filter(|_| height > 0),
            differing(DeviceInput::Touch(self.uses_touch), DeviceInput::Touch(known.uses_touch)),
            differing(DeviceInput::fetched(session.fetching.progress()), DeviceInput::fetched(known.fetched()))
                .filter(|_| session.world().prepared_scene().is_some() && !session.is_online()),
        ];
        news.into_iter()
            .flatten()
            .chain(self.gamepads.news(known.gamepads()))
            .chain(self.labels.news(&known.key_labels))
            .collect()
    }

    fn pass_pointer_on(&mut self, session: &mut Session) {
        if let Some(at) = self.mouse.take_move(&self.window) {
            session.give(Input::point(at.into()));
        }
    }

    fn pass_on(&mut self, session: &mut Session) {
        if session.is_replaying() {
            self.out_of_step = true;
            return;
        }
        self.devices.touched = self.fingers.touched(session);
        let mut inputs =
            if std::mem::take(&mut self.out_of_step) { self.devices.start_over(session.world()) } else { Vec::new() };
        inputs.extend(self.devices.changes(session.world()));
        self.pass_pointer_on(session);
        for input in inputs {
            session.give(input);
        }
    }
}

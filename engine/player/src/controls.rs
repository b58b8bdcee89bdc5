//! Turns the window's events and the gamepads into the game's input.

use gilrs::Gilrs;
use glam::Vec2;
use lindwurm_program::Program;
use lindwurm_runtime::Input;
use winit::event::{DeviceEvent, MouseButton, WindowEvent};
use winit::keyboard::PhysicalKey;
use winit::window::Window;

use crate::devices::{Devices, key_word};
use crate::session::Session;

pub(crate) struct Controls {
    devices: Devices,
    gamepads: Option<Gilrs>,
    /// In 0..1 from the window's top left.
    pointer: Option<Vec2>,
    pointer_moved: bool,
    /// The game's idea of what is held may not be the devices'.
    out_of_step: bool,
}

impl Controls {
    pub fn new(program: &Program) -> Self {
        let (devices, gamepads) = (Devices::new(program), Gilrs::new().ok());
        Self { devices, gamepads, pointer: None, pointer_moved: false, out_of_step: false }
    }

    /// An event that no view took.
    pub fn window_event(&mut self, session: &mut Session, window: &Window, event: &WindowEvent) {
        let size = Vec2::from(<[f32; 2]>::from(window.inner_size()));
        match *event {
            WindowEvent::KeyboardInput { ref event, .. } => {
                if let (PhysicalKey::Code(code), false) = (event.physical_key, event.repeat) {
                    self.devices.key(&key_word(code), event.state.is_pressed());
                }
            }
            WindowEvent::MouseInput { button, state, .. } => {
                if button == MouseButton::Left && state.is_pressed() && !session.is_replaying() {
                    let world = session.world();
                    let clicked = self.pointer.and_then(|at| session.painter.entity_at(world, at, size.x / size.y));
                    if let Some(target) = clicked.and_then(|id| world.click_target(id)) {
                        session.give(Input::Click(target));
                    }
                }
                self.devices.key(&format!("mouse_{button:?}").to_lowercase(), state.is_pressed());
            }
            WindowEvent::Focused(false) => self.devices.release_keys(),
            WindowEvent::CursorMoved { position, .. } => {
                let pixel = Vec2::new(position.x as f32, position.y as f32);
                return (self.pointer, self.pointer_moved) = (Some(pixel / size), true);
            }
            WindowEvent::CursorLeft { .. } => return self.pointer = None,
            _ => return,
        }
        self.pass_on(session);
    }

    pub fn device_event(&mut self, _event: &DeviceEvent) {}

    /// Once a frame, before its ticks.
    pub fn poll(&mut self, session: &mut Session, _window: &Window) {
        while self.gamepads.as_mut().is_some_and(|gamepads| self.devices.poll(gamepads)) {
            self.pass_on(session);
        }
    }

    /// Runs one tick with the input that has come.
    pub fn step(&mut self, session: &mut Session) {
        self.pass_on(session);
        let before = session.world().tick();
        session.step_by(1);
        self.out_of_step |= session.world().tick() != before + 1;
    }

    fn pass_on(&mut self, session: &mut Session) {
        if session.is_replaying() {
            return self.out_of_step = true;
        }
        let mut inputs =
            if std::mem::take(&mut self.out_of_step) { self.devices.start_over(session.world()) } else { Vec::new() };
        let moved_to = self.pointer.filter(|_| std::mem::take(&mut self.pointer_moved));
        inputs.extend(moved_to.map(|at| Input::point(at.into())));
        inputs.extend(self.devices.changes(session.world()));
        inputs.into_iter().for_each(|input| session.give(input));
    }
}

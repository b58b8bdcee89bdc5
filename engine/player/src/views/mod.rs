//! The interface of a running game: lays out its views, and hands them the window's events.

mod describe;

use glam::Vec2;
use lindwurm_base::native;
use lindwurm_driver::{Assets, Report};
use lindwurm_frame::Frame;
use lindwurm_program::Program;
use lindwurm_runtime::{Input, ObjectId, World};
use lindwurm_ui::{Hit, Ui};
use winit::event::{MouseButton, WindowEvent};

use crate::scenery::Scenery;
use crate::session::Session;
use describe::{Describer, overlay};

pub(crate) struct Views {
    describer: Describer,
    /// Made when first needed: a headless game may never draw.
    ui: Option<Ui>,
    /// In pixels.
    pointer: Option<Vec2>,
}

impl Views {
    pub fn new(program: &Program) -> Self {
        Self { describer: Describer::new(program), ui: None, pointer: None }
    }

    /// The nearest object at or above this one that is no view, unless a view on the way is hidden.
    pub fn holder_if_visible(&self, world: &World, id: ObjectId) -> Option<ObjectId> {
        self.describer.holder_if_visible(world, id)
    }

    /// Adds the interface to a frame that has its cameras and models.
    pub fn compose(
        &mut self,
        frame: &mut Frame,
        game: Option<(&World, &Assets)>,
        scenery: &Scenery,
        errors: &[Report],
        (width, height): (u32, u32),
    ) {
        let mut views = Vec::new();
        if let Some((world, _)) = game {
            let is_root = |&id: &ObjectId| {
                !world.is_a(world.parent(id), native!("View")) && scenery.is_visible(world, world.parent(id))
            };
            let roots = world.all(native!("View")).into_iter().filter(is_root);
            views.extend(roots.filter_map(|id| self.describer.describe(world, id)));
        }
        views.extend(overlay(errors));
        if !views.is_empty() || self.ui.is_some() {
            let ui = self.ui.get_or_insert_default();
            ui.update(&views, width, height);
            ui.draw(self.pointer, &mut frame.interface);
        }
    }
}

/// Says whether a view took the event, which then does not reach the world.
pub(crate) fn take_event(session: &mut Session, event: &WindowEvent) -> bool {
    let views = &mut session.painter.views;
    match *event {
        WindowEvent::CursorMoved { position, .. } => {
            views.pointer = Some(Vec2::new(position.x as f32, position.y as f32));
        }
        WindowEvent::CursorLeft { .. } => views.pointer = None,
        WindowEvent::MouseInput { button, state, .. } if state.is_pressed() => {
            let hit = views.ui.as_ref().zip(views.pointer).and_then(|(ui, pixel)| ui.hit(pixel));
            if let (Some(Hit::Button(id)), MouseButton::Left, false) = (hit, button, session.is_replaying())
                && let Some(target) = session.world().click_target(ObjectId(id))
            {
                session.give(Input::Click(target));
            }
            return hit.is_some();
        }
        _ => {}
    }
    false
}

#[allow(dead_code)]
pub(crate) fn take_pad_button(_session: &mut Session, _player: u8, _word: &str, _is_down: bool) -> bool {
    false
}

#[allow(dead_code)]
pub(crate) fn note_stick(_session: &mut Session, _player: u8, _word: &str, _value: f32) {}

#[allow(dead_code)]
pub(crate) fn poll(_session: &mut Session) {}

#[allow(dead_code)]
pub(crate) fn report(_session: &mut Session, _size: (u32, u32)) -> serde_json::Value {
    serde_json::Value::Null
}

#[allow(dead_code)]
impl Views {
    pub fn holds_time(&self) -> bool {
        false
    }
}

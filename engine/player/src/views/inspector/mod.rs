//! The inspector: a look into the running game for whoever is making it. Nothing of it is in the game's state, but
//! what it changes is recorded, as the console's `do` is.

mod console;
mod objects;
mod overlays;
mod panels;
mod widgets;

use glam::Vec2;
use lindwurm_base::Name;
use lindwurm_runtime::ObjectId;
use lindwurm_runtime::views::MenuKey;
use lindwurm_ui::{Role, View};
use rustc_hash::FxHashSet;
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::keyboard::KeyCode;

use super::{keys, pointer};
use crate::session::Session;
use console::Console;
use overlays::Overlays;
use widgets::Buttons;

const OPEN_KEY: KeyCode = KeyCode::F1;
const PAUSE_KEY: KeyCode = KeyCode::F7;
const STEP_KEY: KeyCode = KeyCode::F8;
/// How many rows a notch of the wheel scrolls.
const NOTCH: f32 = 3.0;

/// What a click on one of its views does.
#[derive(Clone, Copy, PartialEq)]
enum Command {
    Pause,
    Step,
    Colliders,
    Wireframe,
    Times,
    Fold(ObjectId),
    Pick(ObjectId),
    Edit(Name),
    Write(Name),
}

#[derive(Default)]
pub(crate) struct Inspector {
    /// It is not in an export, or without a window.
    pub is_allowed: bool,
    pub(super) is_open: bool,
    pub(super) is_paused: bool,
    overlays: Overlays,
    console: Console,
    picked: Option<ObjectId>,
    /// The objects whose children are listed; but the scene's are unless it is in here.
    unfolded: FxHashSet<ObjectId>,
    /// The first row in sight, of the tree and of the fields.
    scrolled: [f32; 2],
    sources: objects::Sources,
    /// Where in the picture, in 0..1, a click is yet to pick an entity.
    clicked_at: Option<Vec2>,
    pub(super) views: Vec<View>,
    buttons: Buttons,
}

/// Lends the inspector the session that it is part of.
fn with<T>(session: &mut Session, work: impl FnOnce(&mut Inspector, &mut Session) -> T) -> T {
    let mut inspector = std::mem::take(&mut session.painter.views.inspector);
    let outcome = work(&mut inspector, session);
    session.painter.views.inspector = inspector;
    outcome
}

/// Once a frame.
pub(super) fn refresh(session: &mut Session) {
    let inspector = &session.painter.views.inspector;
    if inspector.is_open || inspector.is_paused || inspector.overlays.times || !inspector.views.is_empty() {
        with(session, |inspector, session| inspector.views = inspector.panels(session));
    }
}

/// Says whether it took the event.
pub(super) fn take_event(session: &mut Session, event: &WindowEvent) -> bool {
    let key =
        if let WindowEvent::KeyboardInput { event, .. } = event { keys::unclaimed_key(session, event) } else { None };
    session.painter.views.inspector.is_allowed
        && with(session, |inspector, session| match *event {
            WindowEvent::KeyboardInput { ref event, is_synthetic: false, .. } if event.state.is_pressed() => {
                inspector.key(session, event, key)
            }
            WindowEvent::MouseInput { button, state, .. } if inspector.is_open && state.is_pressed() => {
                button == MouseButton::Left && inspector.click(session)
            }
            WindowEvent::MouseWheel { delta, .. } if inspector.is_open => {
                inspector.wheel(session, pointer::notches(delta))
            }
            _ => false,
        })
}

impl Inspector {
    /// What one of its buttons is called.
    pub(super) fn name_of(&self, id: u64) -> Option<&str> {
        self.buttons.get(id).map(|(name, _)| name.as_str())
    }

    /// `unclaimed` is the key, unless the game has a use for it.
    fn key(&mut self, session: &mut Session, event: &KeyEvent, unclaimed: Option<KeyCode>) -> bool {
        let modifiers = session.painter.views.keys.modifiers;
        match (unclaimed, keys::meaning(event, modifiers, true), keys::typed(event, modifiers)) {
            (Some(OPEN_KEY), ..) => self.is_open ^= !event.repeat,
            (Some(PAUSE_KEY), ..) => self.is_paused ^= !event.repeat,
            (Some(STEP_KEY), ..) => self.obey(session, Command::Step),
            _ if !self.is_open => return false,
            (_, Some(MenuKey::Back), _) => self.is_open = self.console.stop_editing(),
            (_, Some(MenuKey::Accept), _) => self.console.enter(session, modifiers.control_key()),
            (_, Some(key), _) => self.console.key(key),
            (_, None, Some(text)) => self.console.type_in(text),
            _ => return false,
        }
        true
    }

    fn click(&mut self, session: &mut Session) -> bool {
        let views = &session.painter.views;
        match pointer::hit(session) {
            Some((id, role)) if super::overlay::is_the_engines(id) => {
                let command = self.buttons.get(id).filter(|_| role == Role::Button).map(|&(_, command)| command);
                command.into_iter().for_each(|command| self.obey(session, command));
            }
            Some((id, _)) if id != lindwurm_ui::NO_VIEW => self.pick(session.world(), ObjectId(id)),
            _ => self.clicked_at = views.mouse.pixel.map(|pixel| pixel / session.painter.frame.interface.size),
        }
        true
    }

    fn wheel(&mut self, session: &Session, notches: f32) -> bool {
        let views = &session.painter.views;
        let under = views.ui.iter().zip(views.mouse.pixel).flat_map(|(ui, pixel)| ui.regions().under(pixel));
        let list = under.into_iter().find_map(|region| panels::LISTS.iter().position(|&id| id == region.id));
        list.into_iter().for_each(|list| self.scrolled[list] += notches * NOTCH);
        list.is_some()
    }

    fn obey(&mut self, session: &mut Session, command: Command) {
        match (command, self.picked) {
            (Command::Pause, _) => self.is_paused ^= true,
            (Command::Step, _) => {
                self.is_paused = true;
                session.step_by(1);
            }
            (Command::Colliders, _) => self.overlays.colliders ^= true,
            (Command::Wireframe, _) => self.overlays.wireframe ^= true,
            (Command::Times, _) => self.overlays.times ^= true,
            (Command::Fold(id), _) if !self.unfolded.remove(&id) => _ = self.unfolded.insert(id),
            (Command::Pick(id), _) => (self.picked, self.scrolled[1]) = (Some(id), 0.0),
            (Command::Edit(field), Some(id)) => self.console.edit(session.world(), id, field),
            (Command::Write(field), Some(id)) => self.console.tell(objects::write_back(session, id, field)),
            _ => {}
        }
    }
}

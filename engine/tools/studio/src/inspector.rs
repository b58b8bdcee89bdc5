//! The inspector: a look into the running game for whoever is making it. Nothing of it is in the game's state, but
//! what it changes is recorded, as the console's `do` is.

mod console;
mod free_camera;
mod handles;
mod objects;
mod overlays;
mod panels;
mod placing;
mod widgets;

use self::free_camera::FreeCamera;
use self::handles::Tool;
use self::placing::Placing;
use glam::Vec2;
use lindwurm_base::Name;
use lindwurm_runtime::MenuKey;
use lindwurm_ui::Role;
use lindwurm_vm::ObjectId;
use rustc_hash::FxHashSet;
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::keyboard::KeyCode;
use winit::keyboard::PhysicalKey;

use console::Console;
use lindwurm_player::Session;
use lindwurm_player::{WindowTool, menus};
use overlays::Overlays;
use widgets::Buttons;

const OPEN_KEY: KeyCode = KeyCode::F1;
const RESTART_KEY: KeyCode = KeyCode::F5;
const REWIND_KEY: KeyCode = KeyCode::F6;
const PAUSE_KEY: KeyCode = KeyCode::F7;
const STEP_KEY: KeyCode = KeyCode::F8;
const REWIND_SECONDS: f64 = 5.0;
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
    Navigation,
    Skeletons,
    FreeCamera,
    LookAt,
    Use(Tool),
    Snap,
    Undo,
    Redo,
    Fold(ObjectId),
    Pick(ObjectId),
    Edit(Name),
    Write(Name),
}

#[derive(Default)]
pub(crate) struct Inspector {
    is_open: bool,
    is_paused: bool,
    overlays: Overlays,
    console: Console,
    placing: Placing,
    free: FreeCamera,
    picked: Option<ObjectId>,
    /// The objects whose children are listed; but the scene's are unless it is in here.
    unfolded: FxHashSet<ObjectId>,
    /// The first row in sight, of the tree and of the fields.
    scrolled: [f32; 2],
    sources: objects::Sources,
    buttons: Buttons,
}

impl WindowTool for Inspector {
    fn take_event(&mut self, session: &mut Session, event: &WindowEvent) -> bool {
        let is_taken = match *event {
            _ if self.is_open && self.steer(session, event) => true,
            WindowEvent::KeyboardInput { ref event, is_synthetic: false, .. } if event.state.is_pressed() => {
                self.key(session, event)
            }
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } if self.is_open && state.is_pressed() => {
                self.click(session);
                true
            }
            WindowEvent::MouseWheel { delta, .. } if self.is_open => self.wheel(session, menus::notches(delta)),
            _ => false,
        };
        session.overlay.holds_time = self.is_paused;
        session.overlay.holds_mouse = self.is_open;
        if !self.is_open {
            self.free = FreeCamera::default();
            self.placing.cancel(session);
        }
        session.overlay.needs_pointer = self.is_open || self.is_paused;
        is_taken
    }

    fn refresh(&mut self, session: &mut Session) {
        session.overlay.views = self.panels(session);
        session.overlay.names = self.buttons.names().map(|(id, name)| (id, format!("inspector: {name}"))).collect();
        self.free.fly();
        session.overlay.camera = self.free.camera;
        session.overlay.lines = self.lines(session);
        session.overlay.wireframe = self.overlays.wireframe;
        session.overlay.measures_passes = self.overlays.times;
    }
}

impl Inspector {
    /// Says whether the free camera or a handle has used the event up.
    fn steer(&mut self, session: &mut Session, event: &WindowEvent) -> bool {
        let told = match *event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, .. }, ..
            } => return self.free.key(key, state.is_pressed()),
            WindowEvent::MouseInput { button: button @ (MouseButton::Right | MouseButton::Middle), state, .. } => {
                if state.is_pressed() {
                    self.free.begin(seen_through(session));
                    self.free.held = Some(button);
                } else {
                    self.free.release();
                }
                return state.is_pressed();
            }
            WindowEvent::CursorMoved { position, .. } => {
                let pixel = Vec2::new(position.x as f32, position.y as f32);
                self.free.drag(
                    pixel - session.presenter.views.mouse.pixel.unwrap_or(pixel),
                    session.presenter.frame.interface.size.y,
                );
                self.placing.go_on(session, pixel)
            }
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } if !state.is_pressed() => {
                self.placing.finish(session)
            }
            WindowEvent::Focused(false) => {
                self.free.release();
                self.placing.cancel(session)
            }
            _ => None,
        };
        if let Some(told) = told {
            self.console.tell(told);
        }
        false
    }

    fn key(&mut self, session: &mut Session, event: &KeyEvent) -> bool {
        let (modifiers, unclaimed) = (session.menus.modifiers(), menus::unclaimed_key(session, event, true));
        match (unclaimed, menus::meaning(event, modifiers, true), menus::typed(event, modifiers)) {
            (Some(RESTART_KEY), ..) if !event.repeat => session.restart(),
            (Some(REWIND_KEY), ..) if !event.repeat => return session.rewind(REWIND_SECONDS).is_ok(),
            (Some(OPEN_KEY), ..) => self.is_open ^= !event.repeat,
            (Some(PAUSE_KEY), ..) => self.is_paused ^= !event.repeat,
            (Some(STEP_KEY), ..) => self.obey(session, Command::Step),
            _ if !self.is_open => return false,
            _ if let Some(command) = undoing(event, modifiers) => self.obey(session, command),
            (_, Some(MenuKey::Back), _) if self.placing.is_dragging() => _ = self.placing.cancel(session),
            (_, Some(MenuKey::Back), _) => self.is_open = self.console.stop_editing(),
            (_, Some(MenuKey::Accept), _) => self.console.enter(session, modifiers.control_key()),
            (_, Some(key), _) => self.console.key(key),
            (_, None, Some(text)) => self.console.type_in(text),
            _ => return false,
        }
        true
    }

    fn click(&mut self, session: &mut Session) {
        let presenter = &session.presenter;
        match presenter.views.hit().map(|region| (region.id, region.role)) {
            Some((id, role)) if lindwurm_present::is_engine_view(id) => {
                if let Some(command) = self.buttons.command(id).filter(|_| role == Role::Button) {
                    self.obey(session, command);
                }
            }
            _ if self.placing.begin(session, self.picked).is_some() => {}
            Some((id, _)) if id != lindwurm_ui::NO_VIEW => self.pick(session.world(), ObjectId(id)),
            _ => {
                let size = presenter.frame.interface.size;
                if let Some(id) =
                    presenter.views.mouse.pixel.and_then(|pixel| presenter.pick(pixel / size, size.x / size.y))
                {
                    self.pick(session.world(), id);
                }
            }
        }
    }

    fn wheel(&mut self, session: &Session, notches: f32) -> bool {
        let views = &session.presenter.views;
        let under = views.ui.iter().zip(views.mouse.pixel).flat_map(|(ui, pixel)| ui.regions().under(pixel));
        let list = under.into_iter().find_map(|region| panels::LISTS.iter().position(|&id| id == region.id));
        if let Some(list) = list {
            self.scrolled[list] += notches * NOTCH;
        } else {
            self.free.zoom(seen_through(session), notches);
        }
        true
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
            (Command::Navigation, _) => self.overlays.navigation ^= true,
            (Command::Skeletons, _) => self.overlays.skeletons ^= true,
            (Command::FreeCamera, _) if self.free.camera.take().is_none() => _ = self.free.begin(seen_through(session)),
            (Command::LookAt, Some(id)) => {
                let store = &session.world().store;
                if let Some(entity) = store.entity_chain(id).next() {
                    self.free.look_at(seen_through(session), store.matrix(entity).translation.into());
                }
            }
            (Command::Use(tool), _) => self.placing.tool = tool,
            (Command::Snap, _) => self.placing.snaps ^= true,
            (Command::Undo, _) => self.console.tell(self.placing.undo(session)),
            (Command::Redo, _) => self.console.tell(self.placing.redo(session)),
            (Command::Fold(id), _) if !self.unfolded.remove(&id) => _ = self.unfolded.insert(id),
            (Command::Pick(id), _) => (self.picked, self.scrolled[1]) = (Some(id), 0.0),
            (Command::Edit(field), Some(id)) => self.console.edit(session.world(), id, field),
            (Command::Write(field), Some(id)) => self.console.tell(objects::write_back(session, id, field)),
            _ => {}
        }
    }
}

fn seen_through(session: &Session) -> Option<lindwurm_frame::Camera> {
    placing::sight(session).map(|sight| sight.camera)
}

fn undoing(event: &KeyEvent, modifiers: winit::keyboard::ModifiersState) -> Option<Command> {
    match event.logical_key.to_text().filter(|_| modifiers.control_key() || modifiers.super_key())? {
        "z" | "Z" if !modifiers.shift_key() => Some(Command::Undo),
        "z" | "Z" | "y" | "Y" => Some(Command::Redo),
        _ => None,
    }
}

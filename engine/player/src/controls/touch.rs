//! Fingers on a touch screen. One that lands on a TouchButton or TouchStick works that, and one elsewhere is the mouse.

use glam::{Vec2, Vec4, Vec4Swizzles};
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_vm::ObjectId;
use lindwurm_world::columns;
use smallvec::{SmallVec, smallvec};
use winit::event::{ElementState, MouseButton, Touch, TouchPhase, WindowEvent};

use crate::devices::Touched;
use crate::session::Session;

/// As shares of a stick's radius: where its tilt begins, and where it is full.
const STICK_REACH: (f32, f32) = (0.12, 0.7);

columns! {
    struct ButtonColumns for TouchButton { action: ObjectId }
    struct StickColumns for TouchStick { x_axis: ObjectId, y_axis: ObjectId }
}

struct Finger {
    id: u64,
    view: ObjectId,
    /// The view's x, y, width and height.
    rect: Vec4,
    pixel: Vec2,
}

pub(super) struct Fingers {
    columns: (ButtonColumns, StickColumns),
    on_controls: Vec<Finger>,
    as_mouse: Option<u64>,
}

fn control_at(session: &Session, pixel: Vec2) -> Option<(ObjectId, Vec4)> {
    let (world, regions) = (session.world(), session.presenter.views.ui.as_ref()?.regions());
    let is_control =
        |id| [native!("TouchButton"), native!("TouchStick")].into_iter().any(|class| world.store.is_a(id, class));
    let region = regions
        .under(pixel)
        .find(|region| is_control(ObjectId(region.id)) || region.role != lindwurm_ui::Role::Passive)?;
    Some((ObjectId(region.id), region.rect)).filter(|&(id, _)| is_control(id) && world.views().can_use(id))
}

impl Fingers {
    pub fn new(program: &Program) -> Self {
        Self {
            columns: (ButtonColumns::bind(program), StickColumns::bind(program)),
            on_controls: Vec::new(),
            as_mouse: None,
        }
    }

    pub fn are_on_controls(&self) -> bool {
        !self.on_controls.is_empty()
    }

    /// Gives the mouse's events that it stands for.
    pub fn take(&mut self, session: &Session, touch: &Touch) -> SmallVec<[WindowEvent; 2]> {
        let Touch { device_id, location, id, phase, .. } = *touch;
        let (pixel, is_mouse) = (Vec2::new(location.x as f32, location.y as f32), self.as_mouse == Some(id));
        let moved = WindowEvent::CursorMoved { device_id, position: location };
        let button = |state| WindowEvent::MouseInput { device_id, state, button: MouseButton::Left };
        match phase {
            TouchPhase::Started => {
                if let Some((view, rect)) = control_at(session, pixel) {
                    self.on_controls.push(Finger { id, view, rect, pixel });
                } else if self.as_mouse.is_none() {
                    self.as_mouse = Some(id);
                    // The way from where the last finger was is no motion.
                    return smallvec![WindowEvent::CursorLeft { device_id }, moved, button(ElementState::Pressed)];
                }
            }
            TouchPhase::Moved if is_mouse => return smallvec![moved],
            TouchPhase::Moved => {
                if let Some(finger) = self.on_controls.iter_mut().find(|finger| finger.id == id) {
                    finger.pixel = pixel;
                }
            }
            TouchPhase::Ended | TouchPhase::Cancelled if is_mouse => {
                self.as_mouse = None;
                return smallvec![button(ElementState::Released)];
            }
            TouchPhase::Ended | TouchPhase::Cancelled => self.on_controls.retain(|finger| finger.id != id),
        }
        SmallVec::new()
    }

    pub fn touched(&self, session: &Session) -> Touched {
        let (world, (button, stick), mut touched) = (session.world(), self.columns, Touched::default());
        let is_usable = |finger: &&Finger| world.store.is_live(finger.view) && world.views().can_use(finger.view);
        for &Finger { view, rect, pixel, .. } in self.on_controls.iter().filter(is_usable) {
            if world.store.is_a(view, native!("TouchButton")) {
                touched.actions.push(world.store.get(view, button.action));
            } else if world.store.is_a(view, native!("TouchStick")) {
                let away = (pixel - rect.xy()) / rect.zw().max(Vec2::ONE) * 2.0 - 1.0;
                let (dead, full) = STICK_REACH;
                let tilt = away.normalize_or_zero() * ((away.length() - dead) / (full - dead)).clamp(0.0, 1.0);
                touched.axes.extend([
                    (world.store.get(view, stick.x_axis), tilt.x),
                    (world.store.get(view, stick.y_axis), -tilt.y),
                ]);
            }
        }
        touched
    }
}

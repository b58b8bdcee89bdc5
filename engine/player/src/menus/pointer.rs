//! What the mouse does to views. Pixels end here: the game is told which view, and how far along it.

use glam::Vec2;
use lindwurm_base::native;
use lindwurm_present::PointerState;
use lindwurm_runtime::ClickTarget;
use lindwurm_runtime::Input;
use lindwurm_runtime::ViewInput;
use lindwurm_ui::Role;
use lindwurm_vm::ObjectId;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};

use super::give;
use crate::session::Session;

/// How far a notch of the wheel scrolls.
const NOTCH: f32 = 48.0;

#[derive(Default)]
pub(super) struct Mouse {
    /// The view that the pointer last gave the focus.
    hovered: Option<ObjectId>,
    /// What the wheel has turned beyond whole rows of a List.
    notches: f32,
}

pub(super) fn take_event(session: &mut Session, event: &WindowEvent) -> bool {
    let is_captured = super::captures_pointer(session);
    let mouse = &mut session.presenter.views.mouse;
    mouse.is_real = true;
    match *event {
        _ if is_captured => (mouse.pixel, mouse.held) = (None, None),
        WindowEvent::CursorMoved { position, .. } => {
            let pixel = Vec2::new(position.x as f32, position.y as f32);
            // A window that opens under the pointer is told where it is, though nobody moved it.
            mouse.was_last_used |= mouse.pixel.replace(pixel).is_some_and(|before| before != pixel);
            if mouse.held.is_some() { drag(session, true) } else { hover(session) }
        }
        WindowEvent::CursorLeft { .. } if mouse.held.is_none() => mouse.pixel = None,
        WindowEvent::Focused(false) => mouse.held = None,
        _ if session.world().input().devices.is_listening() => {}
        WindowEvent::MouseInput { button, state, .. } if state.is_pressed() => return press(session, button),
        WindowEvent::MouseInput { button: MouseButton::Left, .. } => release(session),
        WindowEvent::MouseWheel { delta, .. } => return turn_wheel(session, notches(delta)),
        _ => {}
    }
    false
}

/// A whole click of the left button, which leaves the real pointer as it is. Says whether a view took it.
pub(crate) fn click_at(session: &mut Session, pixel: Vec2) -> bool {
    let stand_in = PointerState { pixel: Some(pixel), ..PointerState::default() };
    let real = std::mem::replace(&mut session.presenter.views.mouse, stand_in);
    let is_taken = press(session, MouseButton::Left);
    release(session);
    session.presenter.views.mouse = real;
    is_taken
}

/// How far the wheel was turned down.
pub fn notches(delta: MouseScrollDelta) -> f32 {
    match delta {
        MouseScrollDelta::LineDelta(_, lines) => -lines,
        MouseScrollDelta::PixelDelta(pixels) => -pixels.y as f32 / NOTCH,
    }
}

fn hit(session: &Session) -> Option<(u64, Role)> {
    session.presenter.views.hit().map(|region| (region.id, region.role))
}

/// The focusable view at or around one that is still there.
fn focusable(session: &Session, id: u64) -> Option<ObjectId> {
    let world = session.world();
    world
        .views()
        .chain(ObjectId(id))
        .find(|&view| world.views().is_focusable(view))
        .filter(|&view| world.views().can_use(view))
}

fn focus(session: &mut Session, view: Option<ObjectId>) {
    let target = view.and_then(|view| ClickTarget::of(session.world(), view));
    give(session, Some(Input::View(ViewInput::Focus(target))));
}

/// In a menu the focus follows the pointer, but it is not taken from or given to a text that way.
fn hover(session: &mut Session) {
    let (world, is_moving) = (session.world(), session.presenter.views.mouse.was_last_used);
    let is_text = |id| world.store.is_a(id, native!("TextInput"));
    let under = hit(session)
        .and_then(|(id, _)| focusable(session, id))
        .filter(|_| is_moving && !world.input().devices.is_listening());
    let wanted = under
        .filter(|&id| world.views().is_in_menu(id) && !is_text(id) && !world.views().focus_of(1).is_some_and(is_text));
    if std::mem::replace(&mut session.menus.mouse.hovered, wanted) != wanted && wanted.is_some() {
        focus(session, wanted);
    }
}

fn press(session: &mut Session, button: MouseButton) -> bool {
    let (under, world) = (hit(session), session.world());
    if button == MouseButton::Left {
        let keeps_focus = |&id: &ObjectId| world.views().is_in_menu(id) || world.store.is_a(id, native!("TextInput"));
        let wanted = under.and_then(|(id, _)| focusable(session, id)).filter(keeps_focus);
        let had = world.views().focus_of(1);
        if wanted != had && (wanted.is_some() || had.is_some_and(|id| !world.views().is_in_menu(id))) {
            focus(session, wanted);
        }
        let mouse = &mut session.presenter.views.mouse;
        mouse.held = under;
        mouse.was_last_used = true;
        drag(session, false);
    }
    under.is_some()
}

fn drag(session: &mut Session, has_moved: bool) {
    let (views, world) = (&mut session.presenter.views, session.game.world());
    let Some((((id, role), pixel), ui)) = views.mouse.held.zip(views.mouse.pixel).zip(views.ui.as_mut()) else {
        return;
    };
    let Some(region) = ui.regions().all().iter().find(|region| (region.id, region.role) == (id, role)) else { return };
    let (share, byte) = (region.share_at(pixel), region.byte_at(pixel));
    if role == Role::Bar && ui.scroll_to(id, share) || !world.store.is_live(ObjectId(id)) {
        return;
    }
    let input = ClickTarget::of(world, ObjectId(id)).and_then(|view| match role {
        Role::Track | Role::Bar => Some(ViewInput::slide(view, share.into())),
        Role::Field => {
            let at = views.characters_before(world, ObjectId(id), byte);
            Some(ViewInput::Caret { view, at, selects: has_moved })
        }
        _ => None,
    });
    give(session, input.map(Input::View));
}

fn release(session: &mut Session) {
    let held = session.presenter.views.mouse.held.take().filter(|&held| Some(held) == hit(session));
    if let Some((id, Role::Button | Role::Field)) = held
        && session.world().views().can_use(ObjectId(id))
    {
        give(session, ClickTarget::of(session.world(), ObjectId(id)).map(Input::Click));
    }
}

fn turn_wheel(session: &mut Session, notches: f32) -> bool {
    let (is_over_view, views, world) = (hit(session).is_some(), &mut session.presenter.views, session.game.world());
    let Some((pixel, ui)) = views.mouse.pixel.zip(views.ui.as_mut()) else { return false };
    let under: Vec<_> = ui.regions().under(pixel).map(|region| region.id).collect();
    for id in under.into_iter().take_while(|&id| id != lindwurm_ui::NO_VIEW) {
        if world.store.is_a(ObjectId(id), native!("List")) {
            let turned = session.menus.mouse.notches + notches;
            session.menus.mouse.notches = turned.fract();
            let view = ClickTarget::of(world, ObjectId(id)).filter(|_| turned.abs() >= 1.0);
            give(session, view.map(|view| Input::View(ViewInput::Scroll { view, rows: turned as i64 })));
            return true;
        } else if ui.scroll_by(id, notches * NOTCH) {
            return true;
        }
    }
    is_over_view
}

//! What the mouse does to views. Pixels end here: the game is told which view, and how far along it.

use glam::Vec2;
use lindwurm_base::native;
use lindwurm_present::PointerState;
use lindwurm_runtime::ClickTarget;
use lindwurm_runtime::Input;
use lindwurm_runtime::ViewInput;
use lindwurm_runtime::input::PointerButton;
use lindwurm_ui::Role;
use lindwurm_vm::ObjectId;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};

use super::give;
use crate::session::Session;

/// How far a notch of the wheel scrolls.
const NOTCH: f32 = 48.0;
/// How many pixels a held pointer goes before it drags.
const DRAG_DISTANCE: f32 = 8.0;

#[derive(Default)]
pub(super) struct Mouse {
    /// The view that the pointer last gave the focus.
    hovered: Option<ObjectId>,
    /// What the wheel has turned beyond whole rows of a List.
    notches: f32,
    /// The views on which buttons have gone down.
    pressed: Vec<(PointerButton, ObjectId)>,
    is_dragging: bool,
    /// The view that the pointer was last seen on.
    under: Option<ObjectId>,
    /// The pointer of Tests and the console.
    stand_in: PointerState,
}

pub(super) fn take_event(session: &mut Session, event: &WindowEvent) -> bool {
    let is_captured = super::captures_pointer(session);
    if matches!(event, WindowEvent::CursorMoved { .. }) {
        session.menus.mouse.stand_in = PointerState::default();
    }
    let mouse = &mut session.presenter.views.mouse;
    mouse.is_real = true;
    match *event {
        _ if is_captured => (mouse.pixel, mouse.held) = (None, None),
        WindowEvent::CursorMoved { position, .. } => move_to(session, Vec2::new(position.x as f32, position.y as f32)),
        WindowEvent::CursorLeft { .. } if mouse.held.is_none() => mouse.pixel = None,
        WindowEvent::Focused(false) => {
            mouse.pixel = None;
            for button in [MouseButton::Left, MouseButton::Right, MouseButton::Middle] {
                release(session, button);
            }
        }
        _ if session.world().listens_here() => {}
        WindowEvent::MouseInput { button, state, .. } if state.is_pressed() => return press(session, button),
        WindowEvent::MouseInput { button, .. } => release(session, button),
        WindowEvent::MouseWheel { delta, .. } => return turn_wheel(session, notches(delta)),
        _ => {}
    }
    false
}

/// Works the pointer of Tests and the console at a pixel, and leaves the real one as it is.
pub(crate) fn with_stand_in<T>(session: &mut Session, pixel: Vec2, work: impl FnOnce(&mut Session) -> T) -> T {
    let stand_in = PointerState { pixel: Some(pixel), ..session.menus.mouse.stand_in };
    let real = std::mem::replace(&mut session.presenter.views.mouse, stand_in);
    let outcome = work(session);
    session.menus.mouse.stand_in = std::mem::replace(&mut session.presenter.views.mouse, real);
    outcome
}

pub(crate) fn move_to(session: &mut Session, pixel: Vec2) {
    let mouse = &mut session.presenter.views.mouse;
    // A window that opens under the pointer is told where it is, though nobody moved it.
    mouse.was_last_used |= mouse.pixel.replace(pixel).is_some_and(|before| before != pixel);
    match mouse.held {
        Some((id, Role::Button | Role::Backing)) if pixel.distance(mouse.held_at) > DRAG_DISTANCE => {
            begin_drag(session, ObjectId(id));
        }
        Some(_) => drag(session, true),
        None => hover(session),
    }
}

fn begin_drag(session: &mut Session, held: ObjectId) {
    let (world, tree) = (session.world(), session.world().views());
    let source = tree.chain(held).find(|&id| tree.has_payload(id));
    let source = source.filter(|&id| !session.menus.mouse.is_dragging && tree.can_use(id));
    if let Some(source) = source.and_then(|id| ClickTarget::of(world, id)) {
        session.menus.mouse.is_dragging = true;
        give(session, Some(Input::View(ViewInput::Drag(source))));
    }
}

fn hovered_target(session: &Session) -> Option<ClickTarget> {
    ClickTarget::of(session.world(), session.presenter.views.hovered(session.world())?)
}

/// Tells the game which view the pointer is on, unless it knows or is about to.
pub(crate) fn tell_hover(session: &mut Session) {
    let hovered = session.presenter.views.hovered(session.world());
    let (has_moved, world) = (std::mem::replace(&mut session.menus.mouse.under, hovered) != hovered, session.world());
    // Online, the view that was pointed at last is hovered, whoever's pointer that was.
    let is_news = hovered != world.views().hovered() || world.input().has_view_input();
    let must_tell = if world.is_shared() { has_moved } else { is_news };
    if must_tell {
        give(session, Some(Input::View(ViewInput::Hover(hovered_target(session)))));
    }
}

/// Once a frame: views also move under a pointer that rests, and a save may hold a drag that no hand goes on with.
pub(crate) fn follow_views(session: &mut Session) {
    let (world, tree) = (session.world(), session.world().views());
    if !session.presenter.views.mouse.is_real
        || session.menus.mouse.stand_in.pixel.is_some()
        || world.input().has_view_input()
    {
        return;
    }
    if !session.menus.mouse.is_dragging
        && !world.is_shared()
        && tree.drag_source().is_some_and(|id| !tree.is_dragged_by_keys(id))
    {
        give(session, Some(Input::View(ViewInput::Drop(None))));
    } else {
        tell_hover(session);
    }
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
    let under = hit(session).and_then(|(id, _)| focusable(session, id)).filter(|_| is_moving && !world.listens_here());
    let wanted = under.filter(|&id| {
        world.views().is_in_menu(id) && !is_text(id) && !world.views().focus_of(world.own_player()).is_some_and(is_text)
    });
    if std::mem::replace(&mut session.menus.mouse.hovered, wanted) != wanted && wanted.is_some() {
        focus(session, wanted);
    }
}

fn pointer_button(button: MouseButton) -> Option<PointerButton> {
    match button {
        MouseButton::Left => Some(PointerButton::Left),
        MouseButton::Right => Some(PointerButton::Right),
        MouseButton::Middle => Some(PointerButton::Middle),
        MouseButton::Back | MouseButton::Forward | MouseButton::Other(_) => None,
    }
}

fn tell_button(session: &mut Session, id: ObjectId, button: PointerButton, is_down: bool) {
    let view = ClickTarget::of(session.world(), id).filter(|_| session.world().store.is_live(id));
    give(session, view.map(|view| Input::View(ViewInput::Pointer { view, button, is_down })));
}

/// Says whether a view took it.
pub(crate) fn press(session: &mut Session, button: MouseButton) -> bool {
    let pressed = session.presenter.views.hovered(session.world()).filter(|_| hit(session).is_some());
    if let Some((button, id)) = pointer_button(button).zip(pressed) {
        session.menus.mouse.pressed.retain(|&(own, _)| own != button);
        session.menus.mouse.pressed.push((button, id));
        tell_button(session, id, button, true);
    }
    let (under, world) = (hit(session), session.world());
    if button == MouseButton::Left {
        let keeps_focus = |&id: &ObjectId| world.views().is_in_menu(id) || world.store.is_a(id, native!("TextInput"));
        let wanted = under.and_then(|(id, _)| focusable(session, id)).filter(keeps_focus);
        let had = world.views().focus_of(world.own_player());
        if wanted != had && (wanted.is_some() || had.is_some_and(|id| !world.views().is_in_menu(id))) {
            focus(session, wanted);
        }
        let mouse = &mut session.presenter.views.mouse;
        mouse.held = under;
        mouse.held_at = mouse.pixel.unwrap_or_default();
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

pub(crate) fn release(session: &mut Session, button: MouseButton) {
    let pressed = &mut session.menus.mouse.pressed;
    if let Some(at) = pressed.iter().position(|&(own, _)| Some(own) == pointer_button(button)) {
        let (button, id) = pressed.remove(at);
        tell_button(session, id, button, false);
    }
    if button != MouseButton::Left {
        return;
    }
    let held = session.presenter.views.mouse.held.take().filter(|&held| Some(held) == hit(session));
    if std::mem::take(&mut session.menus.mouse.is_dragging) {
        return give(session, Some(Input::View(ViewInput::Drop(hovered_target(session)))));
    }
    let (views, world) = (&session.presenter.views, session.world());
    let is_usable =
        |&(id, _): &(u64, Role)| world.store.is_a(ObjectId(id), native!("View")) && world.views().can_use(ObjectId(id));
    let Some((id, role)) = held.filter(is_usable) else { return };
    let link = views
        .hit()
        .zip(views.mouse.pixel)
        .and_then(|(region, pixel)| region.spot_at(pixel)?.link.as_deref().map(str::to_owned));
    let input = ClickTarget::of(world, ObjectId(id)).and_then(|view| match (link, role) {
        (Some(target), _) => Some(Input::View(ViewInput::Link { view, target })),
        (None, Role::Button | Role::Field) => Some(Input::Click(view)),
        _ => None,
    });
    give(session, input);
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

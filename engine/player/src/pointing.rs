//! The pointer as Tests and the console work it. They see what a window would show, and need no GPU for that.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_base::native;
use lindwurm_driver::SnippetKind;
use lindwurm_frame::Camera;
use lindwurm_program::{Reference, Type, Value, Vector};
use lindwurm_runtime::ClickTarget;
use lindwurm_runtime::input::answers_clicks;
use lindwurm_runtime::{Input, World};
use lindwurm_vm::ObjectId;
use winit::event::MouseButton;

use crate::devices::Devices;
use crate::menus::pointer;
use crate::session::Session;

fn can_be_picked(world: &World, entity: ObjectId) -> bool {
    let drawn = [native!("Model"), native!("Sprite"), native!("Rectangle"), native!("Text"), native!("Terrain")];
    drawn.into_iter().any(|class| world.store.is_a(entity, class))
        || world.store.children(entity).into_iter().any(|child| can_be_picked(world, child))
}

impl Session<'_> {
    /// Clicks on the view or the entity that the code gives, wherever it is in the picture.
    pub fn click(&mut self, code: &str) -> Result<(), String> {
        let (Value::Object(Reference::Live(number)), _) = self.run_code(code, SnippetKind::Clickable)? else {
            return Ok(());
        };
        let (id, world) = (ObjectId(number), self.game.world());
        // As with a player's click, the nearest entity at or above it that answers gets it.
        let answering = world.store.entity_chain(id).find(|&entity| answers_clicks(world, entity));
        let target = ClickTarget::of(world, answering.unwrap_or(id))
            .filter(|_| world.store.is_live(id))
            .ok_or_else(|| format!("`{code}` has been despawned"))?;
        if let Some(hindrance) = world.views().hindrance(id) {
            return Err(format!("`{code}` {hindrance}, so no player could click it"));
        } else if !self.presenter.is_shown(world, id) {
            return Err(format!("`{code}` is not visible, so no player could click it"));
        } else if world.store.is_a(id, native!("Entity")) && !can_be_picked(world, id) {
            return Err(format!("`{code}` has no Model or Sprite, so no player could click it"));
        } else if let Some(why) = self.obstacle(answering.unwrap_or(id)) {
            return Err(format!("`{code}` {why}, so no player could click it"));
        }
        self.give(Input::Click(target));
        Ok(())
    }

    /// Presses and lets go of the left button where the pointer is.
    pub fn click_at_pointer(&mut self) {
        let (window, at) = (self.look(), self.world().input().coming_pointer());
        let click = |session: &mut Session| {
            let is_taken = pointer::press(session, MouseButton::Left);
            pointer::release(session, MouseButton::Left);
            is_taken
        };
        if pointer::with_stand_in(self, at * window, click) {
            return;
        }
        let (world, mut devices) = (self.game.world(), Devices::new(&self.build.program));
        let entity = self.presenter.clicked_entity(world, at, window.x / window.y);
        let mut inputs = Vec::from_iter(entity.and_then(|id| ClickTarget::of(world, id)).map(Input::Click));
        for is_down in [true, false] {
            devices.key("mouse_left", is_down);
            inputs.extend(devices.changes(world));
            devices.forget_taps();
        }
        for input in inputs {
            self.give(input);
        }
    }

    /// Moves the pointer to the entity, view, point of the scene or point of the window that the code gives.
    pub fn point_at(&mut self, code: &str) -> Result<(), String> {
        let (value, ty) = self.run_code(code, SnippetKind::Expression)?;
        let (window, world) = (self.look(), self.game.world());
        let at = match (value, ty.without_optional()) {
            (Value::Vector(at), Type::Vector(Vector::Vec2)) => Some(Vec4::from(at).xy()),
            (Value::Vector(at), Type::Vector(Vector::Vec3)) => self.seen_at(Vec4::from(at).xyz(), window),
            (Value::Object(Reference::Live(number)), _) => match ObjectId(number) {
                id if !world.store.is_live(id) => return Err(format!("`{code}` has been despawned")),
                id if world.store.is_a(id, native!("Entity")) => {
                    self.seen_at(world.store.matrix(id).translation.into(), window)
                }
                id => self.presenter.views.middle_of(id).map(|pixel| pixel / window),
            },
            (Value::None, _) => return Err(format!("`{code}` is `none`")),
            _ => return Err(format!("`{code}` is a `{ty}`, and not an entity, a view, a `vec3` or a `vec2`")),
        };
        let at = at.filter(|at| *at == at.clamp(Vec2::ZERO, Vec2::ONE));
        self.point(at.ok_or_else(|| format!("`{code}` is not in the picture"))?.into());
        Ok(())
    }

    /// Moves the pointer to a point of the window, in 0..1.
    pub fn point(&mut self, at: [f32; 2]) {
        self.give(Input::point(at));
        if self.world().store.row_count(native!("View")) > 0 {
            let pixel = Vec2::from(at) * self.look();
            pointer::with_stand_in(self, pixel, |session| {
                if session.presenter.views.mouse.held.is_some() {
                    pointer::move_to(session, pixel);
                }
                pointer::tell_hover(session);
            });
        }
    }

    /// Drags what one piece of code gives to what another does, with the pointer and its left button.
    pub fn drag(&mut self, from: &str, to: &str) -> Result<(), String> {
        self.point_at(from)?;
        let start = self.pixel();
        let (under, world) =
            (pointer::with_stand_in(self, start, |it| it.presenter.views.hit().map(|hit| hit.id)), self.world());
        if !world
            .views()
            .chain(ObjectId(under.unwrap_or(0)))
            .any(|id| world.views().has_payload(id) && world.views().can_use(id))
        {
            return Err(format!(
                "nothing can be dragged at `{from}`: the view that is in front there has no `payload`"
            ));
        }
        pointer::with_stand_in(self, start, |session| pointer::press(session, MouseButton::Left));
        let moved = self.point_at(to);
        let end = self.pixel();
        pointer::with_stand_in(self, end, |session| pointer::release(session, MouseButton::Left));
        moved
    }

    /// Where the pointer is about to be, in a window that has just been looked at.
    pub(crate) fn pixel(&mut self) -> Vec2 {
        self.look() * self.world().input().coming_pointer()
    }

    /// Why the pointer cannot get at a view or an entity, as the rest of a sentence about it. Keys reach a focusable view.
    fn obstacle(&mut self, id: ObjectId) -> Option<String> {
        let (world, is_view) = (self.world(), self.world().store.is_a(id, native!("View")));
        if is_view && world.views().is_focusable(id) || world.store.row_count(native!("View")) == 0 {
            return None;
        }
        let (window, world) = (self.look(), self.game.world());
        let (regions, frame) = (self.presenter.views.ui.as_ref()?.regions(), &self.presenter.frame);
        let shares = (0..81).map(|at| Vec2::new((at % 9) as f32 + 0.5, (at / 9) as f32 + 0.5) / 9.0);
        let mut pixels: Vec<_> = if is_view {
            // What is scrolled out of sight can be scrolled to.
            let region = regions.of(id.0).filter(|region| region.rect.zw().min_element() > 0.0)?;
            shares.map(|share| region.pixel_at(share)).filter(|&pixel| region.is_unclipped_at(pixel)).collect()
        } else {
            let own = frame
                .instances
                .iter()
                .filter(|it| world.store.entity_chain(ObjectId(it.owner)).any(|entity| entity == id));
            let points = own.take(64).flat_map(|instance| {
                let bounds = frame.models[instance.model as usize].mesh.bounds();
                let corners = (0..8).map(|at| Vec3::new((at & 1) as f32, (at >> 1 & 1) as f32, (at >> 2) as f32) - 0.5);
                corners
                    .chain([Vec3::ZERO])
                    .map(move |side| instance.world.transform_point3(bounds.center() + side * 0.9 * bounds.size()))
            });
            points.filter_map(|point| Some(self.seen_at(point, window)? * window)).collect()
        };
        let is_own = |hit: ObjectId| {
            world.views().chain(hit).any(|view| view == id) || world.views().chain(id).any(|view| view == hit)
        };
        let mut cover = None;
        for pixel in pixels.drain(..) {
            cover = Some(regions.hit(pixel).map(|hit| ObjectId(hit.id)).filter(|&hit| !is_own(hit))?);
        }
        cover.map(|cover| match cover.0 {
            lindwurm_ui::NO_VIEW => "is behind a modal view".to_owned(),
            _ => format!("is covered by `{}`", world.store.describe(cover)),
        })
    }

    /// Describes the frame of a window such as the game takes itself to have, and gives that one's size.
    fn look(&mut self) -> Vec2 {
        let world = self.game.world();
        let size =
            (Vec2::new(world.input().devices.aspect(), 1.0) * world.input().devices.window_height() as f32).round();
        let size = size.clamp(Vec2::ONE, Vec2::splat(16_384.0));
        self.compose_with(&self.build.assets.clone(), None, size.as_uvec2().into());
        size
    }

    /// Where the frontmost camera that shows a point has it.
    fn seen_at(&self, point: Vec3, window: Vec2) -> Option<Vec2> {
        let aspect = window.x / window.y;
        let shown = |camera: &Camera| camera.project(point, aspect).filter(|&at| camera.ray(at, aspect).is_some());
        self.presenter.frame.cameras.iter().rev().filter(|camera| camera.is_on_screen()).find_map(shown)
    }
}

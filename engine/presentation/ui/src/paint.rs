//! Turns laid-out views into quads and regions.

mod text;

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles, vec2, vec4};
use lindwurm_frame::{Fill, Quad, Turn};
use rustc_hash::FxHashMap;

use crate::atlas::Atlas;
use crate::fonts::Fonts;
use crate::layout::Node;
use crate::regions::Region;
use crate::transitions::{Stance, Transitions};
use crate::view::{Scale, pixels};
use crate::{Place, Pointer, Role, View, pictures};

const MOST_ZOOM: f32 = 100.0;

pub(crate) struct Painting<'a> {
    pub quads: &'a mut Vec<Quad>,
    pub regions: &'a mut Vec<Region>,
    pub atlas: &'a mut Atlas,
    pub fonts: &'a mut Fonts,
    pub scrolled: &'a FxHashMap<u64, f32>,
    pub transitions: &'a mut Transitions,
    pub pointer: Pointer,
    /// The view with the focus, and the one that scrolls around it.
    pub focus: Option<(u64, u64)>,
}

/// What a view takes over from those around it.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings {
    pub scale: Scale,
    /// In pixels of the picture, so it is not turned.
    pub clip: Vec4,
    pub turn: Turn,
    pub opacity: f32,
    /// Whether something is behind its text.
    pub backed: bool,
    pub scroller: Option<u64>,
}

impl Surroundings {
    pub fn quad(&self, rect: Vec4, color: Vec4) -> Quad {
        Quad { clip: self.clip, turn: self.turn, ..Quad::solid(rect, self.faded(color)) }
    }

    fn faded(&self, color: Vec4) -> Vec4 {
        color.map(unit) * Vec3::ONE.extend(self.opacity)
    }

    fn within(self, rect: Vec4) -> Self {
        let bounds = self.turn.bounds(rect);
        let (min, max) = (bounds.xy().max(self.clip.xy()), bounds.zw().min(self.clip.zw()));
        Self { clip: vec4(min.x, min.y, max.x, max.y), ..self }
    }

    fn region(&self, view: &View, role: Role, rect: Vec4) -> Region {
        Region { turn: self.turn, is_mirrored: view.is_mirrored(), ..Region::new(view.id, role, rect, self.clip) }
    }
}

pub(crate) fn rect(position: Vec2, size: Vec2) -> Vec4 {
    vec4(position.x, position.y, size.x, size.y)
}

fn unit(number: f32) -> f32 {
    if number > 0.0 { number.min(1.0) } else { 0.0 }
}

fn grown(rect: Vec4, by: f32) -> Vec4 {
    rect + vec4(-by, -by, 2.0 * by, 2.0 * by)
}

/// How far a view's offsets move it in a holder of this size.
pub(crate) fn shift(place: &Place, holder: Vec2, scale: Scale) -> Vec2 {
    let inwards = Vec2::select(place.anchor.cmpeq(Vec2::ONE), Vec2::NEG_ONE, Vec2::ONE);
    (place.offset.map(|length| scale.signed(length)) + (place.share * holder).map(pixels)) * inwards
}

impl Painting<'_> {
    /// `within` counts from `origin`, and is what a transition eases.
    pub fn view(&mut self, view: &View, node: &Node, (origin, within): (Vec2, Vec2), around: Surroundings) {
        let (look, place, finite) =
            (&view.look, &view.place, |number: f32| if number.is_finite() { number } else { 0.0 });
        let stance = Stance {
            position: within,
            size: node.size,
            angle: finite(if view.is_mirrored() { -place.angle } else { place.angle }),
            zoom: finite(place.zoom).clamp(0.0, MOST_ZOOM),
            opacity: 1.0 - unit(look.transparency),
        };
        let stance = self.transitions.eased(view.id, stance, place.transition, around.scale);
        let (position, size) = (origin + stance.position, stance.size);
        // Where something stands that was laid out from the left.
        let side = |at: Vec2, width: f32| if view.is_mirrored() { at.with_x(size.x - at.x - width) } else { at };
        let (whole, pivot) = (rect(position, size), position + side(size * place.pivot.map(finite), 0.0));
        let turn = around.turn.after(Turn::about(pivot, stance.angle, stance.zoom));
        let mut around = Surroundings { opacity: around.opacity * stance.opacity, turn, ..around };
        let overflow = if view.layout.scrolls { (node.content_height - node.size.y).max(0.0) } else { 0.0 };
        let (region, role) = (self.regions.len(), if around.opacity > 0.0 { view.role } else { Role::Passive });
        self.regions.push(Region { overflow, ..around.region(view, role, whole) });
        let corner_radius = around.scale.length(look.corner_radius).min(size.min_element() / 2.0);
        self.face(view, whole, corner_radius, around);
        around.backed |= look.background.w >= 0.5 || look.picture.is_some_and(|picture| pictures::backs(&picture));

        let scrolled = self.scrolled.get(&view.id).map_or(0.0, |&by| around.scale.length(by).min(overflow));
        let (origin, mut inside) = (position - vec2(0.0, scrolled), around);
        if view.layout.scrolls {
            inside = Surroundings { scroller: Some(view.id), ..around.within(whole) };
        }
        if let Some(lines) = &node.text {
            self.text(view, lines, origin + side(lines.position, lines.size.x), region, inside);
        }
        // It lies outside the view, so only what floats over the edge covers it.
        if let Some(color) = look.focus {
            self.focus = around.scroller.map(|scroller| (view.id, scroller));
            let (width, reach) = (around.scale.line(2.5), around.scale.line(4.0));
            let ring = around.quad(grown(whole, reach), color);
            self.quads.extend((color.w > 0.0).then_some(Quad {
                corner_radius: corner_radius + reach,
                rim: width,
                ..ring
            }));
        }
        for (child, inner) in view.children.iter().zip(&node.children) {
            let (origin, at, anchor) = if child.layout.floating {
                (position, ((node.size - inner.size) * child.place.anchor).map(pixels), child.place.anchor)
            } else {
                (origin, inner.position, Vec2::ZERO)
            };
            let at = at + shift(&Place { anchor, ..child.place }, node.size, around.scale);
            self.view(child, inner, (origin, side(at, inner.size.x)), inside);
        }

        let own_bar = (overflow > 0.0).then(|| vec2(scrolled, node.size.y) / node.content_height);
        if let Some(thumb) = look.bar.or(own_bar) {
            self.bar(view, whole, thumb.map(unit), overflow, around);
        }
    }

    fn face(&mut self, view: &View, whole: Vec4, corner_radius: f32, around: Surroundings) {
        let (look, elevation) = (&view.look, around.scale.line(view.look.elevation));
        let face = Quad { corner_radius, ..around.quad(whole, look.background) };
        if whole.zw().min_element() <= 0.0 {
            return;
        }
        if face.color.w > 0.0 && elevation > 0.0 {
            let (rect, color) = (whole + Vec4::Y * (elevation / 2.0).ceil(), Vec4::W * 0.6 * face.color.w.powi(3));
            let toned = |towards: Vec3, by| face.color.xyz().lerp(towards, by).extend(face.color.w);
            self.quads.push(Quad { rect, color, blur: elevation * 3.0, ..face });
            self.quads.push(Quad {
                color: toned(Vec3::ONE, 0.035),
                fill: Fill::Gradient(toned(Vec3::ZERO, 0.08)),
                ..face
            });
        } else if face.color.w > 0.0 {
            self.quads.push(face);
        }
        if let Some(picture) = &look.picture {
            pictures::paint(picture, Quad { color: around.faded(picture.tint), ..face }, around.scale, self.quads);
        }
        if view.role == Role::Button && self.pointer.over == Some(view.id) {
            let wash = match self.pointer.is_down {
                true => Vec4::W * 0.25,
                false if look.background.w > 0.0 => look.color.xyz().extend(0.035),
                false => look.border_color.xyz().extend(0.35),
            };
            self.quads.push(Quad { color: around.faded(wash), ..face });
        }
        if look.border > 0.0 && look.border_color.w > 0.0 {
            self.quads.push(Quad {
                rim: around.scale.line(look.border),
                color: around.faded(look.border_color),
                ..face
            });
        }
    }

    fn bar(&mut self, view: &View, whole: Vec4, thumb: Vec2, overflow: f32, around: Surroundings) {
        let (width, edge) = (around.scale.line(5.0), around.scale.line(4.0));
        let left = if view.is_mirrored() { edge } else { whole.z - width - edge };
        let lane = vec4(whole.x + left, whole.y + 2.0 * edge, width, (whole.w - 4.0 * edge).max(0.0));
        let length = (lane.w * thumb.y).max(5.0 * width).min(lane.w).round();
        let top = lane.y + ((lane.w - length) * unit(thumb.x / (1.0 - thumb.y))).round();
        let quad = around.quad(vec4(lane.x, top, width, length), view.look.border_color.lerp(view.look.color, 0.25));
        self.quads.push(Quad { corner_radius: width / 2.0, ..quad });
        let grip = lane + vec4(-edge, 0.0, 2.0 * edge, 0.0);
        self.regions.push(Region { overflow, thumb: length, ..around.region(view, Role::Bar, grip) });
    }
}

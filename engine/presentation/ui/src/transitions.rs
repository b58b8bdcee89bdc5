//! Eases views from where they were last drawn to where they belong.

use crate::Scale;
use glam::{FloatExt, Vec2};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stance {
    /// In its holder.
    pub position: Vec2,
    pub size: Vec2,
    pub angle: f32,
    pub zoom: f32,
    pub opacity: f32,
}

#[derive(Clone, Copy)]
struct Transition {
    from: Stance,
    to: Stance,
    began: f32,
    is_shown: bool,
    /// Its stances are in pixels, and say nothing at another scale.
    scale: Scale,
}

impl Transition {
    fn at(&self, now: f32, seconds: f32) -> Stance {
        let (Self { from, to, .. }, passed) = (self, (now - self.began) / seconds);
        // Time also goes back, in a rewind.
        if !(0.0..1.0).contains(&passed) {
            return *to;
        }
        let share = 1.0 - (1.0 - passed).powi(3);
        Stance {
            position: from.position.lerp(to.position, share).round(),
            size: from.size.lerp(to.size, share).round(),
            angle: from.angle.lerp(to.angle, share),
            zoom: from.zoom.lerp(to.zoom, share),
            opacity: from.opacity.lerp(to.opacity, share),
        }
    }
}

#[derive(Default)]
pub(crate) struct Transitions {
    all: FxHashMap<u64, Transition>,
    /// In seconds.
    now: f32,
    pub are_under_way: bool,
}

impl Transitions {
    /// Forgets the views that were not drawn the last time, so they come back at their places.
    pub fn begin(&mut self, now: f32) {
        self.all.retain(|_, transition| std::mem::take(&mut transition.is_shown));
        self.now = now;
        self.are_under_way = false;
    }

    pub fn eased(&mut self, id: u64, to: Stance, seconds: f32, scale: Scale) -> Stance {
        if seconds.is_nan() || seconds <= 0.0 {
            return to;
        }
        let began = self.now;
        let at_rest = Transition { from: to, to, began, is_shown: true, scale };
        let transition = self.all.entry(id).or_insert(at_rest);
        if transition.scale != scale {
            *transition = at_rest;
        } else if transition.to != to {
            *transition = Transition { from: transition.at(began, seconds), ..at_rest };
        }
        transition.is_shown = true;
        let shown = transition.at(began, seconds);
        self.are_under_way |= shown != to;
        shown
    }
}

//! Paths: Catmull-Rom curves, measured so that they can be followed at an even speed.

use std::cell::RefCell;
use std::rc::Rc;

use glam::Vec3;
use lindwurm_base::Name;
use lindwurm_program::Size;
use lindwurm_vm::{NativeFrame, ObjectId, Outcome, Ref, Word, Work, ease, looking};
use rustc_hash::FxHashMap;

use super::Phase;
use crate::game::Run;
use crate::natives::{Table, getter};
use crate::{World, columns};

columns! {
    pub(super) struct PathColumns for Path { points: Ref, smooth: bool, closed: bool }
    pub(super) struct FollowerColumns for PathFollower { path: ObjectId, seconds: f64, easing: Option<Name>, faces: bool }
}

/// How many pieces a stretch between two points is measured in.
const PIECES: usize = 24;
const MOST_CACHED: usize = 4096;

pub(super) const NATIVES: Table = &[
    ("Path.length", |run, frame| measured(run, frame, |world, id| world.curve(id).length())),
    ("Path.point_at", |run, frame| along(run, frame, |(point, _)| point)),
    ("Path.direction_at", |run, frame| along(run, frame, |(_, direction)| direction)),
];

fn along(run: &mut Run, frame: &NativeFrame, choose: fn((Vec3, Vec3)) -> Vec3) -> Outcome {
    let share = run.argument(frame, 1);
    measured(run, frame, |world, id| choose(world.along(id, share)))
}

/// A getter that may have to measure the path first, which counts against the budget.
fn measured<T: Word>(run: &mut Run, frame: &NativeFrame, get: impl FnOnce(&World, ObjectId) -> T) -> Outcome {
    getter(run, frame, |world, id| {
        let known = world.curves.0.borrow().get(&id).cloned();
        let curve = world.curve(id);
        if known.is_none_or(|known| !Rc::ptr_eq(&known, &curve)) {
            frame.spend(Work::Turns(4 * curve.distances.len()));
        }
        get(world, id)
    })
}

/// The paths that have been measured.
#[derive(Clone, Default)]
pub(crate) struct Curves(RefCell<FxHashMap<ObjectId, Rc<Curve>>>);

struct Curve {
    /// While this is held, a change to the field makes another list.
    source: Ref,
    points: Vec<Vec3>,
    smooth: bool,
    closed: bool,
    /// From the beginning to the end of each piece.
    distances: Vec<f32>,
}

impl Curve {
    fn new(source: Ref, smooth: bool, closed: bool) -> Self {
        let mut points: Vec<_> = source.items(Size { words: 2, refs: 0 }).map(Vec3::read).collect();
        points.resize(points.len().max(2), points.first().copied().unwrap_or_default());
        let pieces = (points.len() - usize::from(!closed)) * PIECES;
        let (mut curve, mut total) = (Self { source, points, smooth, closed, distances: Vec::new() }, 0.0);
        let end = |piece: usize| curve.at(piece as f32 / PIECES as f32).0;
        let lengths = (0..pieces).map(|piece| {
            total += end(piece).distance(end(piece + 1));
            total
        });
        curve.distances = lengths.collect();
        curve
    }

    fn length(&self) -> f32 {
        self.distances.last().copied().unwrap_or(0.0)
    }

    /// The point and the tangent; each whole number is one of the path's points.
    fn at(&self, place: f32) -> (Vec3, Vec3) {
        let count = self.points.len() as isize;
        let stretch = (place as isize).clamp(0, count - 1 - isize::from(!self.closed));
        let point =
            |at: isize| self.points[if self.closed { at.rem_euclid(count) } else { at.clamp(0, count - 1) } as usize];
        let ([a, b, c, d], t) = ([-1, 0, 1, 2].map(|step| point(stretch + step)), place - stretch as f32);
        if !self.smooth {
            return (b.lerp(c, t), c - b);
        }
        let (first, second, third) = ((c - a) / 2.0, a - 2.5 * b + 2.0 * c - d / 2.0, (d - a) / 2.0 + 1.5 * (b - c));
        (b + t * (first + t * (second + t * third)), first + t * (2.0 * second + 3.0 * t * third))
    }

    fn along(&self, share: f32) -> (Vec3, Vec3) {
        let share = if self.closed { share.rem_euclid(1.0) } else { share.clamp(0.0, 1.0) };
        let distance = if share.is_nan() { 0.0 } else { share * self.length() };
        let piece = self.distances.partition_point(|&end| end < distance).min(self.distances.len() - 1);
        let start = piece.checked_sub(1).map_or(0.0, |before| self.distances[before]);
        self.at((piece as f32 + (distance - start) / (self.distances[piece] - start).max(1e-9)) / PIECES as f32)
    }
}

impl World {
    fn curve(&self, id: ObjectId) -> Rc<Curve> {
        let (columns, mut curves) = (self.columns.animation.path, self.curves.0.borrow_mut());
        let (points, smooth, closed) =
            (self.get(id, columns.points), self.get(id, columns.smooth), self.get(id, columns.closed));
        if let Some(known) = curves
            .get(&id)
            .filter(|known| known.source.is_same(&points) && (known.smooth, known.closed) == (smooth, closed))
        {
            return known.clone();
        }
        if curves.len() >= MOST_CACHED {
            curves.retain(|&path, _| self.is_live(path));
        }
        curves.entry(id).insert_entry(Rc::new(Curve::new(points, smooth, closed))).get().clone()
    }

    /// The point and the direction, in the scene.
    fn along(&self, path: ObjectId, share: f32) -> (Vec3, Vec3) {
        let ((point, tangent), matrix) = (self.curve(path).along(share), self.matrix(path));
        (matrix.transform_point3(point), matrix.transform_vector3(tangent).normalize_or_zero())
    }

    pub(super) fn follow_path(&mut self, id: ObjectId) -> Result<Option<Phase>, String> {
        let (columns, entity) = (self.columns.animation.follower, self.parent(id));
        let Some(path) = Some(self.get(id, columns.path)).filter(|&path| self.is_live(path)) else { return Ok(None) };
        if self.entity_chain(path).any(|above| above == entity) {
            return Err("its path is below the entity that follows it, and would move along".to_owned());
        }
        let Some(phase) = self.advance(id, self.get(id, columns.seconds)) else { return Ok(None) };
        let share = ease(self.get(id, columns.easing).map_or("", Name::as_str), phase.share as f32);
        let (point, ahead) = self.along(path, share);
        let facing =
            looking(if phase.is_returning { -ahead } else { ahead }, Vec3::Y).filter(|_| self.get(id, columns.faces));
        if let Some((position, rotation)) = self.seen_from_parent(entity, point, facing.unwrap_or_default()) {
            self.set(entity, self.columns.entity.position, position);
            facing.into_iter().for_each(|_| self.set(entity, self.columns.entity.rotation, rotation));
        }
        Ok(Some(phase))
    }
}

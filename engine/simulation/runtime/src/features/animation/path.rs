//! Paths: Catmull-Rom curves, measured so that they can be followed at an even speed.

use std::cell::RefCell;
use std::rc::Rc;

use glam::Vec3;
use lindwurm_base::Name;
use lindwurm_vm::{List, NativeFrame, ObjectId, Work, ease, looking};
use lindwurm_world::{Store, columns};
use rustc_hash::FxHashMap;

use super::playback::{Progress, advance};
use super::{Animation, AnimationError};

columns! {
    pub(super) struct PathColumns for Path { points: List<Vec3>, smooth: bool, closed: bool }
    pub(super) struct FollowerColumns for PathFollower { path: ObjectId, seconds: f64, easing: Option<Name>, faces: bool }
}

/// How many pieces a stretch between two points is measured in.
const PIECES: usize = 24;
const MOST_CACHED: usize = 4096;

/// The paths that have been measured.
#[derive(Default)]
pub(super) struct Curves(RefCell<FxHashMap<ObjectId, Rc<Curve>>>);

/// A clone is empty, since a checkpoint must share no list with the running game.
impl Clone for Curves {
    fn clone(&self) -> Self {
        Self::default()
    }
}

pub(super) struct Curve {
    /// While this is held, a change to the field makes another list.
    source: List<Vec3>,
    points: Vec<Vec3>,
    smooth: bool,
    closed: bool,
    /// From the beginning to the end of each piece.
    distances: Vec<f32>,
}

impl Curve {
    fn new(source: List<Vec3>, smooth: bool, closed: bool) -> Self {
        let mut points: Vec<_> = source.iter().collect();
        points.resize(points.len().max(2), points.first().copied().unwrap_or_default());
        let pieces = (points.len() - usize::from(!closed)) * PIECES;
        let mut curve = Self { source, points, smooth, closed, distances: Vec::with_capacity(pieces) };
        let mut total = 0.0;
        for piece in 0..pieces {
            let [start, end] = [piece, piece + 1].map(|piece| curve.at(piece as f32 / PIECES as f32).0);
            total += start.distance(end);
            curve.distances.push(total);
        }
        curve
    }

    pub fn length(&self) -> f32 {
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

    /// The point and the direction at a share of its length, in the scene. `path` is the object that it is of.
    pub fn in_scene(&self, store: &Store, path: ObjectId, share: f32) -> (Vec3, Vec3) {
        let (point, tangent) = self.along(share);
        let matrix = store.matrix(path);
        (matrix.transform_point3(point), matrix.transform_vector3(tangent).normalize_or_zero())
    }
}

impl Animation {
    /// A Path's curve, and whether that had to be measured anew.
    fn curve(&self, store: &Store, id: ObjectId) -> (Rc<Curve>, bool) {
        let points = store.get(id, self.path.points);
        let [smooth, closed] = [self.path.smooth, self.path.closed].map(|column| store.get(id, column));
        let mut curves = self.curves.0.borrow_mut();
        if let Some(known) = curves.get(&id)
            && known.source.0.is_same(&points.0)
            && (known.smooth, known.closed) == (smooth, closed)
        {
            return (known.clone(), false);
        }
        if curves.len() >= MOST_CACHED {
            curves.retain(|&path, _| store.is_live(path));
        }
        let curve = Rc::new(Curve::new(points, smooth, closed));
        curves.insert(id, curve.clone());
        (curve, true)
    }

    /// A Path's curve, for a script. Measuring it counts against the budget.
    pub(super) fn measure(&self, store: &Store, id: ObjectId, frame: &NativeFrame) -> Rc<Curve> {
        let (curve, is_new) = self.curve(store, id);
        if is_new {
            frame.spend(Work::Turns(4 * curve.distances.len()));
        }
        curve
    }

    pub(super) fn follow_path(&self, store: &mut Store, id: ObjectId) -> Result<Option<Progress>, AnimationError> {
        let (columns, entity) = (self.follower, store.parent(id));
        let Some(path) = Some(store.get(id, columns.path)).filter(|&path| store.is_live(path)) else { return Ok(None) };
        if store.entity_chain(path).any(|above| above == entity) {
            return Err(AnimationError::PathBelowFollower);
        }
        let Some(progress) = advance(store, self.playback, id, store.get(id, columns.seconds)) else { return Ok(None) };
        let share = ease(store.get(id, columns.easing).map_or("", Name::as_str), progress.share as f32);
        let (point, ahead) = self.curve(store, path).0.in_scene(store, path, share);
        let facing = looking(if progress.is_returning { -ahead } else { ahead }, Vec3::Y)
            .filter(|_| store.get(id, columns.faces));
        if let Some((position, rotation)) = store.to_parent_space(entity, point, facing.unwrap_or_default()) {
            store.set(entity, store.entity_columns().position, position);
            if facing.is_some() {
                store.set(entity, store.entity_columns().rotation, rotation);
            }
        }
        Ok(Some(progress))
    }
}

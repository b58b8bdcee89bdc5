//! How a character gets over the ground: along slopes and walls, up and down steps, and through the air.

use glam::DVec3;
use rapier3d::prelude::ColliderHandle;
use smallvec::SmallVec;

use super::mover::{ALL, Contact, Mover, SKIN, add_plane, clip};

/// In metres. Within this of a skin's width, it touches.
const TOUCH: f64 = 0.002;
/// A longer way is walked in parts, each of which may take a step.
const STRIDE: f64 = 0.12;
/// The y of the steepest normal at which a round foot can be on an edge.
const LEAST_EDGE: f64 = 0.02;

#[derive(Clone, Copy)]
pub(super) struct Ground {
    pub collider: ColliderHandle,
    pub normal: DVec3,
    /// Where it bears the character.
    height: f64,
    /// It is an edge with a tread at most a step below it.
    is_step: bool,
}

/// What it has walked into, each with its level normal.
pub(super) type Walls = SmallVec<[(ColliderHandle, DVec3); 4]>;

pub(super) struct Walker<'a> {
    pub mover: Mover<'a>,
    pub step_height: f64,
    /// The rise of the steepest walkable slope, for each metre.
    pub steepest: f64,
    /// The level way that it is going, if it began the tick on the ground.
    pub heading: DVec3,
    pub walls: Walls,
}

impl Walker<'_> {
    fn is_walkable(&self, normal: DVec3) -> bool {
        normal.y >= self.mover.least_level
    }

    /// A round foot on the edge of a step meets it at a steep normal. What counts then is the face behind the edge.
    fn ground_at(&self, contact: &Contact) -> Option<Ground> {
        let Contact { collider, normal, point, .. } = *contact;
        if self.is_walkable(normal) {
            return Some(Ground { collider, normal, height: point.y, is_step: false });
        }
        let outward = normal.with_y(0.0).try_normalize().filter(|_| normal.y > LEAST_EDGE)?;
        // The second is for a rounded edge.
        let face = [0.02, 0.08].into_iter().find_map(|inward| {
            let leeway = inward * self.steepest.min(1.0) + 0.005;
            let face = self.mover.surface_below(point - outward * inward + DVec3::Y * leeway, 2.0 * leeway);
            face.filter(|&face| self.is_walkable(face))
        })?;
        let tread = self.mover.surface_below(point + outward * 0.03, self.step_height + TOUCH);
        let is_step = tread.is_some_and(|tread| self.is_walkable(tread));
        (is_step || self.heading.dot(outward) < 0.0).then_some(Ground {
            collider,
            normal: face,
            height: point.y,
            is_step,
        })
    }

    /// What it stands on where it is.
    pub fn ground(&mut self) -> Option<Ground> {
        let mut contacts = self.mover.contacts(SKIN + TOUCH);
        contacts.sort_by(|a, b| b.normal.y.total_cmp(&a.normal.y));
        if let Some(ground) = contacts.iter().find_map(|contact| self.ground_at(contact)) {
            return Some(ground);
        }
        // Slopes that are too steep one by one may hold it between them.
        let first = contacts.first().filter(|first| first.normal.y > LEAST_EDGE)?;
        let normals: SmallVec<[_; 8]> =
            contacts.iter().map(|it| (it.normal * self.mover.plane).normalize_or_zero()).collect();
        let normal = (DVec3::Y + clip(DVec3::NEG_Y, &normals)).normalize_or_zero();
        self.is_walkable(normal).then_some(Ground {
            collider: first.collider,
            normal,
            height: first.point.y,
            is_step: false,
        })
    }

    /// Goes a level way. Walkable ground lifts it without slowing it, and anything steeper is a wall.
    pub fn go_level(&mut self, way: DVec3) -> Walls {
        const MOST_TURNS: usize = 8;
        let (mut wanted, mut gradient) = (way * self.mover.plane, DVec3::ZERO);
        let (mut normals, mut walls) = (SmallVec::new(), Walls::new());
        for _ in 0..MOST_TURNS {
            let level = clip(wanted, &normals);
            if level.length_squared() < 1e-14 {
                break;
            }
            let Some((hit, left)) = self.mover.advance(level.with_y(gradient.dot(level)), ALL) else { break };
            wanted *= left;
            let away = hit.normal.with_y(0.0) * self.mover.plane;
            if self.is_walkable(hit.normal) {
                gradient = -away / hit.normal.y;
            } else if let Some(normal) = (away + gradient * hit.normal.y).try_normalize() {
                // Going along the ground changes its height, and so where a leaning wall is.
                add_plane(&mut normals, normal);
                walls.push((hit.collider, normal));
            }
        }
        walls
    }

    /// Falls, and slides down what is steep, until it is on ground.
    pub fn fall(&mut self, depth: f64) -> Option<Ground> {
        const MOST_TURNS: usize = 5;
        // The ground is mostly this near, and then nothing below need be looked at.
        const DIP: f64 = 0.015;
        let (start, dip) = (self.mover.position, DVec3::NEG_Y * depth.min(DIP));
        if let Some(ground) = self.mover.advance(dip, ALL).and_then(|_| self.ground()) {
            return Some(ground);
        }
        self.mover.position = start;
        let (mut wanted, mut normals) = (DVec3::NEG_Y * depth, SmallVec::new());
        for _ in 0..MOST_TURNS {
            let Some((hit, left)) = self.mover.advance(clip(wanted, &normals), ALL) else { break };
            if let Some(ground) = self.ground() {
                return Some(ground);
            }
            wanted *= left;
            add_plane(&mut normals, (hit.normal * self.mover.plane).normalize_or(hit.normal));
        }
        self.ground()
    }

    /// Goes a level way, and keeps to the ground for as long as there is some.
    pub fn walk(&mut self, way: DVec3) -> Option<Ground> {
        let strides = (way.length() / STRIDE).ceil().max(1.0);
        let stride = way / strides;
        let mut ground = self.ground();
        for done in 0..strides as u32 {
            if done > 0 && ground.is_none() {
                let walls = self.go_level(stride * (strides - f64::from(done)));
                self.walls.extend(walls);
                break;
            }
            ground = self.take_stride(stride, ground);
        }
        ground
    }

    fn take_stride(&mut self, stride: DVec3, from: Option<Ground>) -> Option<Ground> {
        let (start, drop) = (self.mover.position, self.step_height.max(stride.length() * self.steepest) + 2.0 * TOUCH);
        let walls = self.go_level(stride);
        let blocked_at = self.mover.position;
        if let Some(from) = from.filter(|_| !walls.is_empty() && self.step_height > 0.0) {
            let progress = |at: DVec3| (at - start).dot(stride.normalize_or_zero());
            self.mover.position = start;
            self.mover.advance(DVec3::Y * self.step_height, ALL);
            let walls = self.go_level(stride);
            let least = progress(blocked_at) + (stride.length() - progress(blocked_at)) / 10.0 + 1e-5;
            if progress(self.mover.position) > least
                && let Some(ground) = self.fall(self.mover.position.y - start.y + drop)
                && (ground.is_step || ground.height - from.height <= self.step_height + TOUCH)
                && progress(self.mover.position) > least
            {
                self.walls.extend(walls);
                return Some(ground);
            }
            self.mover.position = blocked_at;
        }
        self.walls.extend(walls);
        let ground = self.fall(drop);
        if ground.is_none() {
            self.mover.position = blocked_at;
        }
        ground
    }

    /// Goes through the air, and says whether it has hit its head.
    pub fn fly(&mut self, motion: DVec3) -> bool {
        let Some((_, left)) = self.mover.advance(motion, ALL) else { return false };
        // Taken apart, a run at a steep slope gains no height.
        let (rest, mut has_hit_head) = (motion * left, false);
        if rest.y > 0.0 {
            self.mover.slide(DVec3::Y * rest.y, ALL, |hit| {
                has_hit_head |= hit.normal.y < -0.5;
                has_hit_head
            });
        }
        let walls = self.go_level(rest.with_y(0.0));
        self.walls.extend(walls);
        if rest.y < 0.0 {
            self.fall(-rest.y);
        }
        has_hit_head
    }
}

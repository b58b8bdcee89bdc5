//! How far each Light2D shines in each direction, before an Occluder or a solid tile stops it.

use std::f32::consts::{PI, TAU};
use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles, vec2};
use lindwurm_base::{limit_reached, native};
use lindwurm_frame::{Image, LightKind};
use lindwurm_program::Program;
use lindwurm_vm::List;
use lindwurm_world::{MatrixReader, columns};

use super::Canvas;
use super::tiles::WIDEST;

const DIRECTIONS: usize = 1024;
/// As many as a camera sees.
const MOST_LIGHTS: usize = 64;
const MOST_CORNERS: usize = 1024;
/// Of a ray against an edge, for one light.
const MOST_TESTS: usize = 1 << 20;
const CORNERS_OF_AN_ELLIPSE: usize = 24;

columns! { struct OccluderColumns for Occluder { size: Vec2, round: bool, points: List<Vec2> } }

/// Outlines in the scene's X and Y.
#[derive(Default)]
pub(super) struct Outlines {
    points: Vec<Vec2>,
    /// Each with its middle, and how far its points are from that.
    all: Vec<(Range<usize>, Vec2, f32)>,
}

impl Outlines {
    pub fn push(&mut self, mut points: impl Iterator<Item = Vec2>) {
        let first = self.points.len();
        self.points.extend(points.by_ref().take(MOST_CORNERS));
        if points.next().is_some() {
            limit_reached!("an outline casts the shadow of its first {MOST_CORNERS} points");
        }
        let own = &self.points[first..];
        let middle = own.iter().sum::<Vec2>() / own.len() as f32;
        let radius = own.iter().map(|point| point.distance(middle)).fold(0.0, f32::max);
        if middle.is_finite() && radius.is_finite() {
            self.all.push((first..self.points.len(), middle, radius));
        }
    }

    fn keep(&mut self, count: usize) {
        self.all.truncate(count);
        self.points.truncate(self.all.last().map_or(0, |(points, ..)| points.end));
    }
}

/// Where a ray meets the first obstacle, where it leaves that and those that touch it, and how deep light goes in.
#[derive(Clone, Copy)]
struct Ray {
    enters: f32,
    leaves: f32,
    depth: f32,
}

const CLEAR: Ray = Ray { enters: f32::INFINITY, leaves: f32::INFINITY, depth: 0.0 };

pub(super) struct FlatShadows {
    columns: OccluderColumns,
    directions: Vec<Vec2>,
    /// These are kept for their memory.
    outlines: Outlines,
    near: Vec<(f32, usize)>,
    rays: Vec<Ray>,
    rows: Vec<[u8; 4]>,
    last: Option<Arc<Image>>,
}

impl FlatShadows {
    pub fn new(program: &Program) -> Self {
        let directions =
            (0..DIRECTIONS).map(|ray| Vec2::from_angle((ray as f32 + 0.5) / DIRECTIONS as f32 * TAU - PI)).collect();
        let (outlines, near, rays, rows, last) = Default::default();
        Self { columns: OccluderColumns::bind(program), directions, outlines, near, rays, rows, last }
    }

    fn add_row(&mut self, light: Vec2, range: f32) {
        let Self { directions, outlines, near, rays, rows, .. } = self;
        near.clear();
        for (number, (_, middle, radius)) in outlines.all.iter().enumerate() {
            near.extend(Some((middle.distance(light), number)).filter(|(away, _)| away - radius < range));
        }
        near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        rays.clear();
        rays.resize(DIRECTIONS, CLEAR);
        let mut tests = 0;
        for &(_, number) in &*near {
            if tests > MOST_TESTS {
                limit_reached!("a Light2D has too many outlines around it, so the farthest cast no shadow");
                break;
            }
            let (points, _, radius) = &outlines.all[number];
            tests += points.len() * cast(&outlines.points[points.clone()], light, 2.0 * radius, directions, rays);
        }
        rows.extend(rays.iter().map(|ray| {
            let share = (ray.leaves.min(ray.enters + ray.depth) / range).clamp(0.0, 1.0) * 255.0;
            [share as u8, (share.fract() * 255.0) as u8, 0, 0]
        }));
    }
}

/// An outline around the light, such as that of who carries it, stops nothing. Gives how often its edges were gone through.
fn cast(outline: &[Vec2], light: Vec2, depth: f32, directions: &[Vec2], rays: &mut [Ray]) -> usize {
    let edges = || outline.iter().zip(outline.iter().cycle().skip(1)).map(|(&from, &to)| (from - light, to - light));
    let (mut angle, mut least, mut most) = (0.0_f32, 0.0_f32, 0.0_f32);
    for (from, to) in edges() {
        angle += from.perp_dot(to).atan2(from.dot(to));
        (least, most) = (least.min(angle), most.max(angle));
    }
    let mut rounds = 1;
    if angle.abs() > PI {
        return rounds;
    }
    let ray_at = |angle: f32| ((outline[0] - light).to_angle() + angle + PI) / TAU * DIRECTIONS as f32 - 0.5;
    for ray in (ray_at(least).ceil() as isize..=ray_at(most).floor() as isize).take(DIRECTIONS) {
        rounds += 1;
        let ray = ray.rem_euclid(DIRECTIONS as isize) as usize;
        let crossing = |(from, to): (Vec2, Vec2)| {
            let sides = [from, to].map(|end| directions[ray].perp_dot(end));
            Some(from.perp_dot(to) / (sides[1] - sides[0])).filter(|&away| sides[0] * sides[1] <= 0.0 && away >= 0.0)
        };
        let (enters, leaves) = edges()
            .filter_map(crossing)
            .fold((f32::INFINITY, 0.0), |(near, far), away| (away.min(near), away.max(far)));
        let old = rays[ray];
        if enters <= old.leaves + 1e-3 && old.enters <= leaves + 1e-3 {
            rays[ray] = Ray { enters: enters.min(old.enters), leaves: leaves.max(old.leaves), depth: old.depth };
        } else if enters < old.enters {
            rays[ray] = Ray { enters, leaves, depth };
        }
    }
    rounds
}

impl Canvas<'_> {
    fn is_seen(&self, light: glam::Vec3, range: f32) -> bool {
        self.frame.cameras.iter().any(|camera| {
            let local = camera.pose().inverse().transform_point3(light);
            (local.xy().abs() - range).cmplt(camera.half_size(range - local.z, WIDEST)).all()
        })
    }

    /// Gives the flat lights that have shadows their rows.
    pub(super) fn flat_shadows(&mut self, matrices: &MatrixReader) {
        let mut shapes = None;
        self.scenery.flat_shadows.rows.clear();
        for number in 0..self.frame.lights.len() {
            let light = self.frame.lights[number];
            let LightKind::Flat { range, angle, height, .. } = light.kind else { continue };
            self.frame.lights[number].shadows = false;
            let (row, range) = (self.scenery.flat_shadows.rows.len() / DIRECTIONS, range.clamp(0.01, 1e6));
            if !light.shadows || light.intensity <= 0.0 || !self.is_seen(light.world.translation.into(), range) {
                continue;
            } else if row == MOST_LIGHTS {
                limit_reached!("{MOST_LIGHTS} Light2Ds cast shadows at once");
                continue;
            }
            let count = *shapes.get_or_insert_with(|| self.gather_occluders(matrices));
            let (at, mut outlines) =
                (light.world.translation.xy(), std::mem::take(&mut self.scenery.flat_shadows.outlines));
            outlines.keep(count);
            self.solid_tiles_near(at, range, &mut outlines);
            self.scenery.flat_shadows.outlines = outlines;
            self.scenery.flat_shadows.add_row(at, range);
            self.frame.lights[number].kind = LightKind::Flat { range, angle, height, shadow_row: Some(row as u32) };
        }
        let FlatShadows { rows, last, .. } = &mut self.scenery.flat_shadows;
        if rows.is_empty() {
            return;
        }
        rows.resize(rows.len().next_power_of_two(), [0; 4]);
        if last.as_ref().is_none_or(|image| image.pixels() != &rows[..]) {
            *last = Image::from_pixels(DIRECTIONS as u32, (rows.len() / DIRECTIONS) as u32, rows.clone())
                .ok()
                .map(Arc::new);
        }
        self.frame.flat_shadows = last.clone();
    }

    /// Gives how many there are.
    fn gather_occluders(&mut self, matrices: &MatrixReader) -> usize {
        self.scenery.flat_shadows.outlines.keep(0);
        self.each_shown(matrices, native!("Occluder"), |canvas, id, (_, matrix)| {
            let (store, FlatShadows { columns, outlines, .. }) = (canvas.store, &mut canvas.scenery.flat_shadows);
            let (half, placed) =
                (store.get(id, columns.size) / 2.0, |point: Vec2| matrix.transform_point3(point.extend(0.0)).xy());
            if store.items(id, columns.points).next().is_some() {
                outlines.push(store.items(id, columns.points).map(placed));
            } else if store.get(id, columns.round) {
                let corners = (0..CORNERS_OF_AN_ELLIPSE)
                    .map(|at| Vec2::from_angle(at as f32 / CORNERS_OF_AN_ELLIPSE as f32 * TAU));
                outlines.push(corners.map(|corner| placed(corner * half)));
            } else {
                outlines.push([half, vec2(-half.x, half.y), -half, vec2(half.x, -half.y)].into_iter().map(placed));
            }
        });
        self.scenery.flat_shadows.outlines.all.len()
    }
}

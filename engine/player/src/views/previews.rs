//! The live pictures of Previews. Each is a game of its own, begun when its view first shows that scene or class.

use glam::{Affine3A, Quat, UVec2, Vec3, Vec4};
use lindwurm_base::Name;
use lindwurm_driver::Assets;
use lindwurm_frame::{Camera, Frame, Light, LightKind, Picture};
use lindwurm_program::{Program, TICKS_PER_SECOND, rotation_from_degrees};
use lindwurm_runtime::{Game, ObjectId, World, columns};
use rustc_hash::FxHashMap;

use crate::scenery::Scenery;

columns! { struct PreviewColumns for Preview { scene: ObjectId, subject: Option<Name>, spin: f32, plays: bool } }

/// A preview that is further behind the game than this skips ahead.
const MOST_TICKS_A_FRAME: u64 = 4;
const MOST_AT_ONCE: usize = 32;
const FOV: f32 = 30.0;
/// Few subjects reach the corners of their bounding box.
const ROUNDING: f32 = 0.85;

struct Running {
    /// The scene and the class.
    of: (Option<Name>, Option<Name>),
    program: Program,
    game: Game,
    scenery: Scenery,
    /// The tick of the real game that it has been played up to.
    played_to: u64,
    /// The middle and the radius of the subject, as it first stood.
    ball: Option<(Vec3, f32)>,
    was_seen: bool,
}

pub(super) struct Previews {
    columns: PreviewColumns,
    running: FxHashMap<u64, Running>,
}

impl Previews {
    pub fn new(program: &Program) -> Self {
        Self { columns: PreviewColumns::bind(program), running: FxHashMap::default() }
    }

    pub fn picture(&mut self, world: &World, assets: &Assets, id: ObjectId, size: UVec2) -> Picture {
        let (columns, mut frame) = (self.columns, Box::<Frame>::default());
        let of = (world.name(world.get(id, columns.scene)), world.get(id, columns.subject));
        if self
            .running
            .get(&id.0)
            .is_some_and(|old| old.of != of || !old.program.differences(world.program()).is_empty())
        {
            self.running.remove(&id.0);
        }
        if of == (None, None) || self.running.len() >= MOST_AT_ONCE && !self.running.contains_key(&id.0) {
            return Picture::Live(frame, UVec2::ONE);
        }
        let running = self.running.entry(id.0).or_insert_with(|| Running {
            of,
            program: world.program().clone(),
            game: world.preview(of.0, of.1),
            scenery: Scenery::new(world.program()),
            played_to: world.tick(),
            ball: None,
            was_seen: true,
        });
        let due = world.tick().saturating_sub(std::mem::replace(&mut running.played_to, world.tick()));
        for _ in 0..if world.get(id, columns.plays) { due.min(MOST_TICKS_A_FRAME) } else { 0 } {
            running.game.tick_in_place();
        }
        running.was_seen = true;
        running.scenery.fill(&mut frame, running.game.world(), assets);
        if of.0.is_none() {
            let bounds = frame.bounds().map(|(min, max)| ((min + max) / 2.0, (min.distance(max) / 2.0).max(0.01)));
            running.ball = bounds.map(|(middle, radius)| {
                // The camera stays put while the subject sways, and follows one that walks off.
                running
                    .ball
                    .filter(|old| old.0.distance(middle) < old.1 / 2.0 && radius < old.1 * 1.5)
                    .unwrap_or((middle, radius))
            });
            let turned = world.tick() as f64 / f64::from(TICKS_PER_SECOND) * f64::from(world.get(id, columns.spin));
            stage(&mut frame, running.ball.unwrap_or((Vec3::ZERO, 1.0)), (turned % 360.0) as f32, size);
        }
        Picture::Live(frame, size)
    }

    pub fn forget_unseen(&mut self) {
        self.running.retain(|_, running| std::mem::take(&mut running.was_seen));
    }
}

/// Gives a subject a camera that sees all of it, at first from the front, and lights that go round with that.
fn stage(frame: &mut Frame, (middle, radius): (Vec3, f32), turned: f32, size: UVec2) {
    let facing = |pitch, yaw| -> Quat { rotation_from_degrees(Vec3::new(pitch, 205.0 - turned + yaw, 0.0)) };
    let narrowest = ((FOV / 2.0).to_radians().tan() * (size.x as f32 / size.y as f32).min(1.0)).atan();
    let (rotation, distance) = (facing(-14.0, 0.0), radius * ROUNDING / narrowest.sin());
    let world = Affine3A::from_rotation_translation(rotation, middle + rotation * Vec3::Z * distance);
    frame.cameras.clear();
    frame.cameras.push(Camera { world, fov: FOV, near: distance / 20.0, far: distance * 4.0, ..Camera::default() });
    (frame.background, frame.ambient) = (Vec4::ZERO, Vec4::new(0.45, 0.47, 0.55, 1.0));
    for (pitch, yaw, color, intensity) in
        [(-40.0, -35.0, [1.0, 0.96, 0.9], 0.95), (-15.0, 140.0, [0.6, 0.72, 1.0], 0.7)]
    {
        frame.lights.push(Light {
            world: Affine3A::from_quat(facing(pitch, yaw)),
            kind: LightKind::Directional { shadow_distance: distance * 2.0 },
            color: Vec3::from(color).extend(1.0),
            intensity,
            shadows: false,
        });
    }
}

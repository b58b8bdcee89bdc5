//! The live pictures of Previews. Each is a game of its own, begun when its view first shows that scene or class.

use glam::{Affine3A, Quat, UVec2, Vec2, Vec3, Vec4};
use lindwurm_asset_store::Assets;
use lindwurm_base::{Name, limit_reached};
use lindwurm_frame::{Camera, Frame, Light, LightKind, Picture};
use lindwurm_program::{Program, TICKS_PER_SECOND, rotation_from_degrees};
use lindwurm_runtime::{Game, World};
use lindwurm_vm::ObjectId;
use lindwurm_world::columns;
use rustc_hash::FxHashMap;

use crate::scenery::Scenery;

columns! { struct PreviewColumns for Preview { scene: ObjectId, subject: Option<Name>, spin: f32, playing: bool } }

/// A preview that is further behind the game than this skips ahead.
const MOST_TICKS_A_FRAME: u64 = 4;
const MOST_AT_ONCE: usize = 32;
const FOV: f32 = 30.0;
/// Leaves some room around the subject.
const MARGIN: f32 = 1.12;

struct Running {
    /// The scene and the class.
    of: (Option<Name>, Option<Name>),
    program: Program,
    game: Game,
    scenery: Scenery,
    /// The tick of the real game that it has been played up to.
    played_to: u64,
    /// The middle of the subject, and its radius about Y and half its height, as it first stood.
    extent: Option<(Vec3, Vec2)>,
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
        let of = (world.store.name(world.store.get(id, columns.scene)), world.store.get(id, columns.subject));
        if self
            .running
            .get(&id.0)
            .is_some_and(|old| old.of != of || !old.program.differences(world.store.program()).is_empty())
        {
            self.running.remove(&id.0);
        }
        let is_crowded = self.running.len() >= MOST_AT_ONCE && !self.running.contains_key(&id.0);
        if is_crowded {
            limit_reached!("{MOST_AT_ONCE} Previews play at once; the others stay empty");
        }
        if of == (None, None) || is_crowded {
            return Picture::Live(frame, UVec2::ONE);
        }
        let running = self.running.entry(id.0).or_insert_with(|| Running {
            of,
            program: world.store.program().clone(),
            game: Game::preview(world, of.0, of.1),
            scenery: Scenery::new(world.store.program()),
            played_to: world.tick(),
            extent: None,
            was_seen: true,
        });
        let due = world.tick().saturating_sub(std::mem::replace(&mut running.played_to, world.tick()));
        for _ in 0..if world.store.get(id, columns.playing) { due.min(MOST_TICKS_A_FRAME) } else { 0 } {
            running.game.tick_in_place();
        }
        running.was_seen = true;
        running.scenery.fill(&mut frame, running.game.world(), assets);
        if of.0.is_none() {
            running.extent = frame.bounds().map(|(min, max)| {
                let (middle, half) = ((min + max) / 2.0, ((max - min) / 2.0).max(Vec3::splat(0.01)));
                let reach = Vec2::new(half.x.max(half.z), half.y);
                // The camera stays put while the subject sways, and follows one that walks off or grows.
                let holds = |old: &(Vec3, Vec2)| {
                    old.0.distance(middle) < old.1.max_element() / 2.0 && reach.cmplt(old.1 * 1.5).all()
                };
                running.extent.filter(holds).unwrap_or((middle, reach))
            });
            let turned =
                world.tick() as f64 / f64::from(TICKS_PER_SECOND) * f64::from(world.store.get(id, columns.spin));
            stage(&mut frame, running.extent.unwrap_or((Vec3::ZERO, Vec2::ONE)), (turned % 360.0) as f32, size);
        }
        Picture::Live(frame, size)
    }

    pub fn forget_unseen(&mut self) {
        self.running.retain(|_, running| std::mem::take(&mut running.was_seen));
    }
}

/// Gives a subject a camera that sees all of it, at first from the front, and lights that go round with that.
fn stage(frame: &mut Frame, (middle, reach): (Vec3, Vec2), turned: f32, size: UVec2) {
    let facing = |pitch, yaw| -> Quat { rotation_from_degrees(Vec3::new(pitch, 205.0 - turned + yaw, 0.0)) };
    let slopes = Vec2::new(size.x as f32 / size.y as f32, 1.0) * (FOV / 2.0).to_radians().tan();
    // Seen from a little above, its depth adds to its height.
    let seen = reach + Vec2::Y * reach.x * 0.25;
    let (rotation, distance) = (facing(-14.0, 0.0), (seen / slopes).max_element() * MARGIN + reach.x / 2.0);
    let world = Affine3A::from_rotation_translation(rotation, middle + rotation * Vec3::Z * distance);
    frame.cameras.clear();
    frame.cameras.push(Camera { world, fov: FOV, near: distance / 20.0, far: distance * 4.0, ..Camera::default() });
    frame.background = Vec4::ZERO;
    frame.ambient = Vec4::new(0.45, 0.47, 0.55, 1.0);
    for (pitch, yaw, color, intensity) in
        [(-40.0, -35.0, [1.0, 0.96, 0.9], 0.95), (-15.0, 140.0, [0.6, 0.72, 1.0], 0.7)]
    {
        frame.lights.push(Light {
            world: Affine3A::from_quat(facing(pitch, yaw)),
            kind: LightKind::Directional { shadow_distance: distance * 2.0, shadow_softness: 0.0 },
            color: Vec3::from(color).extend(1.0),
            intensity,
            shadows: false,
        });
    }
}

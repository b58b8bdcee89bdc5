//! Emitters. The game keeps only when and where particles were let go. Where each is now follows from that and from
//! its number, so a tick costs the same for any count, a save is small, and an edit shows on the live ones too.

mod motion;

use glam::{Quat, Vec2, Vec3, Vec4};
use lindwurm_base::{native, schema_enum};
use lindwurm_vm::{Enum, List, ObjectId, Work, schema_struct};
use lindwurm_world::{Binder, Motion, Store, columns};

use self::motion::Puffs;
pub use self::motion::{Cloud, Cursor, Particle};
use crate::World;
use crate::events::Pausing;
use crate::feature::{Declaration, Feature};
use crate::native::{Existing, native_fn};
use crate::run::Run;
use crate::tick::{DT, Phase};

schema_enum! { enum EmitterShape { Sphere, Box, Disc, Ring } }

schema_struct! {
    /// The particles of one tick. They are numbered from `first` on, and spread along the way that the emitter went.
    struct Puff { tick: i64, first: i64, count: i64, from: Vec3, to: Vec3, rotation: Quat }
}

impl Puff {
    /// Within the limit, whatever a save says.
    #[inline]
    fn count(&self) -> usize {
        self.count.clamp(0, MOST_PARTICLES) as usize
    }
}

columns! {
    struct EmitterColumns for Emitter {
        rate: f64, burst: i64, head_start: f32, emitting: bool, duration: Option<f32>, auto_despawn: bool, lifetime: Vec2,
        shape: Enum<EmitterShape>, area: Vec3, direction: Vec3, spread: f32, speed: Vec2, inherit: f32, acceleration: Vec3,
        drag: f32, swirl: f32, turbulence: f32, local: bool, sizes: List<f64>, size_variation: f32, colors: List<Vec4>,
        brightness: f32, spin: f32, age: i64, owed: f64, emitted: i64, last_place: Option<Vec3>, puffs: List<Puff>,
    }
}

/// Of one emitter at a time.
const MOST_PARTICLES: i64 = 1_000_000;
/// In seconds.
const LONGEST_LIFE: f32 = 600.0;
const TICK: f32 = DT as f32;

#[derive(Clone)]
pub struct Particles {
    columns: EmitterColumns,
}

impl Feature for Particles {
    const DECLARATION: Declaration = Declaration {
        natives: &[
            native_fn!("Emitter.spray", |run, _, this: Existing, count: i64| let_go(run.world, this, count, None)),
            native_fn!("Emitter.particle_count", |run, frame, this: Existing| -> i64 {
                let puffs = Puffs::of(&run.world.store, &run.world.features.particles.columns, this);
                frame.spend(Work::Turns(2 * puffs.particles()));
                puffs.living_count() as i64
            }),
        ],
        // After `late_tick`, so that particles start from where their emitter is drawn.
        phases: &[(Phase::LateTick, run_emitters)],
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        Self { columns: EmitterColumns::bind(binder.program()) }
    }
}

impl Particles {
    pub fn cloud<'a>(&self, store: &'a Store, emitter: ObjectId, motion: &Motion) -> Cloud<'a> {
        Cloud::of(store, &self.columns, emitter, motion)
    }
}

fn run_emitters(run: &mut Run) {
    run.for_each(native!("Emitter"), Pausing::Heeded, |run, id| {
        let columns = run.world.features.particles.columns;
        if run.world.store.get(id, columns.age) == 0 {
            let head_start = run.world.store.get(id, columns.head_start).min(60.0);
            for _ in 0..(head_start / TICK).round() as u32 {
                advance(run.world, id);
            }
        }
        let is_emitting = advance(run.world, id);
        let store = &run.world.store;
        if !is_emitting && store.item_count(id, columns.puffs) == 0 && store.get(id, columns.auto_despawn) {
            run.call_despawn(id);
        }
    });
}

/// Takes an emitter through one tick, and says whether it is emitting.
fn advance(world: &mut World, id: ObjectId) -> bool {
    let (store, columns) = (&mut world.store, world.features.particles.columns);
    let age = store.get(id, columns.age).saturating_add(1);
    store.set_unwatched(id, columns.age, age);
    let longest = store.get(id, columns.lifetime).max_element().min(LONGEST_LIFE);
    let gone = store
        .items(id, columns.puffs)
        .take_while(|puff| age.saturating_sub(puff.tick) as f32 * TICK >= longest)
        .count();
    store.drop_items(id, columns.puffs, gone);
    if age == 1 {
        let_go(world, id, world.store.get(id, columns.burst), None);
    }
    let store = &mut world.store;
    let is_due = store.get(id, columns.duration).is_none_or(|seconds| (age as f32 - 0.5) * TICK < seconds);
    let is_emitting = is_due && store.get(id, columns.emitting) && store.get(id, columns.rate) > 0.0;
    if is_emitting {
        let owed = store.get(id, columns.owed) + store.get(id, columns.rate).min(1e9) * DT;
        let count = (owed + 1e-6).floor();
        store.set_unwatched(id, columns.owed, owed - count);
        let_go(world, id, count as i64, world.store.get(id, columns.last_place));
    }
    world.store.set_unwatched(id, columns.last_place, is_emitting.then(|| world.store.pose(id).position));
    is_emitting
}

/// With `from`, the particles are spread along the way from there.
fn let_go(world: &mut World, id: ObjectId, count: i64, from: Option<Vec3>) {
    let (store, columns) = (&mut world.store, world.features.particles.columns);
    let first = store.get(id, columns.emitted);
    let oldest = store.items(id, columns.puffs).next().map_or(first, |puff| puff.first);
    let room = MOST_PARTICLES - first.saturating_sub(oldest);
    if count.min(room) > 0 {
        let (pose, tick) = (store.pose(id), store.get(id, columns.age));
        let (from, to) = (from.unwrap_or(pose.position), pose.position);
        store.push_item(
            id,
            columns.puffs,
            Puff { tick, first, count: count.min(room), from, to, rotation: pose.rotation },
        );
        store.set_unwatched(id, columns.emitted, first.saturating_add(count.min(room)));
    }
    if count > room {
        world.complain(id, format!("an Emitter has at most {MOST_PARTICLES} particles at once"));
    }
}

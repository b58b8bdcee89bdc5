//! Emitters. The game keeps only when and where particles were let go. Where each is now follows from that and from
//! its number, so a tick costs the same for any count, a save is small, and an edit shows on the live ones too.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3, Vec4};
use lindwurm_base::{Name, native};
use lindwurm_program::Size;
use lindwurm_vm::{Cell, CellMut, ObjectId, Ref, Word, Work};

use crate::events::Pausing;
use crate::game::{DT, Run};
use crate::natives::{Table, getter};
use crate::world::{Selection, serial};
use crate::{World, columns};

columns! {
    pub(crate) struct EmitterColumns for Emitter {
        rate: f64, burst: i64, head_start: f32, emitting: bool, duration: Option<f32>, auto_despawn: bool, lifetime: Vec2, shape: Option<Name>,
        area: Vec3, direction: Vec3, spread: f32, speed: Vec2, inherit: f32, acceleration: Vec3, drag: f32, swirl: f32,
        turbulence: f32, local: bool, sizes: Ref, size_variation: f32, colors: Ref, brightness: f32, spin: f32,
        age: i64, owed: f64, emitted: i64, last_place: Option<Vec3>, puffs: Ref,
    }
}

/// Of one emitter at a time.
const MOST_PARTICLES: i64 = 1_000_000;
const LONGEST_LIFE: f32 = 600.0;
const TICK: f32 = DT as f32;

pub(crate) const NATIVES: Table = &[
    ("Emitter.spray", |run, frame| {
        let (id, count) = (run.receiver(frame)?, run.argument(frame, 1));
        run.world.let_go(id, count, None);
        Ok(())
    }),
    ("Emitter.particle_count", |run, frame| {
        getter(run, frame, |world, id| {
            let (puffs, bookmark) = (world.puffs(id), &mut Bookmark::default());
            frame.spend(Work::Turns(2 * puffs.particles()));
            (0..puffs.particles()).filter_map(|number| puffs.living(bookmark, number)).count() as i64
        })
    }),
];

/// A particle as it is drawn.
pub struct Speck {
    pub position: Vec3,
    pub size: f32,
    pub color: Vec4,
    /// In radians.
    pub angle: f32,
}

/// The schema's `Puff`.
#[derive(Clone, Copy)]
struct Puff {
    tick: i64,
    first: i64,
    count: i64,
    from: Vec3,
    to: Vec3,
    rotation: Quat,
}

const PUFF: Size = Size { words: 9, refs: 0 };

impl Word for Puff {
    #[inline]
    fn read(cell: Cell) -> Self {
        let (at, whole) = (|words| cell.at(Size { words, refs: 0 }), |word: usize| cell.words[word] as i64);
        let (from, to, rotation) = (Vec3::read(at(3)), Vec3::read(at(5)), Quat::read(at(7)));
        Self { tick: whole(0), first: whole(1), count: whole(2).clamp(0, MOST_PARTICLES), from, to, rotation }
    }

    fn write(self, mut cell: CellMut) {
        cell.words[..3].copy_from_slice(&[self.tick, self.first, self.count].map(|whole| whole as u64));
        self.from.write(cell.again().at(Size { words: 3, refs: 0 }));
        self.to.write(cell.again().at(Size { words: 5, refs: 0 }));
        self.rotation.write(cell.at(Size { words: 7, refs: 0 }));
    }
}

/// One particle's own run of chance.
struct Dice(u64);

impl Dice {
    /// Four numbers from 0 up to 1, by SplitMix64.
    #[inline]
    fn roll(&mut self) -> Vec4 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Vec4::from_array([0, 16, 32, 48].map(|shift| f32::from(((mixed ^ mixed >> 31) >> shift) as u16))) / 65536.0
    }
}

struct Living {
    puff: Puff,
    /// When in its tick it was born, from 0 to 1.
    moment: f32,
    age: f32,
    /// The share of its life that has passed.
    spent: f32,
    /// The three numbers that were rolled along with its lifetime.
    luck: Vec3,
    dice: Dice,
}

/// An emitter's puffs, the oldest first.
#[derive(Clone, Copy)]
struct Puffs<'a> {
    all: &'a [[u64; PUFF.words as usize]],
    now: i64,
    lifetime: Vec2,
    seed: u64,
}

/// The puff that was last looked at, and how many particles come before it.
#[derive(Default)]
pub struct Bookmark {
    puff: usize,
    before: usize,
}

impl Puffs<'_> {
    fn particles(self) -> usize {
        let counts = self.all.iter().map(|words| Puff::read(Cell::words(words)).count as usize);
        counts.sum::<usize>().min(MOST_PARTICLES as usize)
    }

    #[inline(always)]
    fn living(self, bookmark: &mut Bookmark, number: usize) -> Option<Living> {
        if number < bookmark.before {
            *bookmark = Bookmark::default();
        }
        let (puff, number) = loop {
            let (puff, within) = (Puff::read(Cell::words(self.all.get(bookmark.puff)?)), number - bookmark.before);
            if within < puff.count as usize {
                break (puff, within as i64);
            }
            *bookmark = Bookmark { puff: bookmark.puff + 1, before: bookmark.before + puff.count as usize };
        };
        let mut dice = Dice((self.seed ^ puff.first.wrapping_add(number) as u64).wrapping_mul(0xd134_2543_de82_ef95));
        let (luck, moment) = (dice.roll(), (number + 1) as f32 / puff.count as f32);
        let age = (self.now.saturating_sub(puff.tick) as f32 + 1.0 - moment) * TICK;
        let spent = age / (self.lifetime.x + (self.lifetime.y - self.lifetime.x) * luck.w);
        (0.0..1.0).contains(&spent).then_some(Living { puff, moment, age, spent, luck: luck.truncate(), dice })
    }
}

/// Four sines at once, of angles in whole turns, to a thousandth. Exact ones would be half of a particle's cost.
#[inline]
fn sines(turns: Vec4) -> Vec4 {
    let half_turns = 1.0 - 2.0 * turns.fract_gl();
    let arch = 4.0 * half_turns * (1.0 - half_turns.abs());
    arch * (0.775 + 0.225 * arch.abs())
}

/// A point of the level circle.
#[inline]
fn around(turns: f32) -> Vec3 {
    sines(Vec4::new(turns + 0.25, 0.0, turns, 0.0)).truncate()
}

/// A direction within a cone about +Y, whose opening is given by its cosine.
#[inline]
fn within_cone(cosine: f32, chance: Vec2) -> Vec3 {
    let up = 1.0 - chance.x * (1.0 - cosine);
    (around(chance.y) * (1.0 - up * up).max(0.0).sqrt()).with_y(up)
}

/// The two items around a share of the way through a list, and how far it is between them.
#[inline]
fn between(len: usize, share: f32) -> (usize, usize, f32) {
    let place = share * (len - 1) as f32;
    (place as usize, (place as usize + 1).min(len - 1), place - (place as usize) as f32)
}

impl World {
    /// With `from`, they are spread along the way from there.
    fn let_go(&mut self, id: ObjectId, count: i64, from: Option<Vec3>) {
        let (columns, pose) = (self.columns.emitter, self.pose(id));
        let first = self.get(id, columns.emitted);
        let oldest = self.item::<Puff>(id, columns.puffs, 0).map_or(first, |puff| puff.first);
        let room = MOST_PARTICLES - first.saturating_sub(oldest);
        if count > room {
            self.complain(id, format!("an Emitter has at most {MOST_PARTICLES} particles at once"));
        }
        let count = count.min(room);
        if count > 0 {
            let (tick, to) = (self.get(id, columns.age), pose.position);
            Puff { tick, first, count, from: from.unwrap_or(to), to, rotation: pose.rotation }
                .write(self.list_mut(id, columns.puffs).push_blank(PUFF));
            self.keep(id, columns.emitted, first.saturating_add(count));
        }
    }

    /// Says whether it is spent.
    fn emit_particles(&mut self, id: ObjectId) -> bool {
        let columns = self.columns.emitter;
        let age = self.get(id, columns.age).saturating_add(1);
        self.keep(id, columns.age, age);
        let longest = self.get(id, columns.lifetime).max_element().min(LONGEST_LIFE);
        let is_gone = |puff: Puff| age.saturating_sub(puff.tick) as f32 * TICK >= longest;
        let gone = (0..).take_while(|&at| self.item(id, columns.puffs, at).is_some_and(is_gone)).count();
        self.drop_items(id, columns.puffs, gone);
        if age == 1 {
            self.let_go(id, self.get(id, columns.burst), None);
        }
        let is_due = self.get(id, columns.duration).is_none_or(|seconds| (age as f32 - 0.5) * TICK < seconds);
        let emits = is_due && self.get(id, columns.emitting) && self.get(id, columns.rate) > 0.0;
        if emits {
            let owed = self.get(id, columns.owed) + self.get(id, columns.rate).min(1e9) * DT;
            let count = (owed + 1e-6).floor();
            self.keep(id, columns.owed, owed - count);
            self.let_go(id, count as i64, self.get(id, columns.last_place));
        }
        self.keep(id, columns.last_place, emits.then(|| self.pose(id).position));
        !emits && self.words(id, columns.puffs).is_empty()
    }

    fn puffs(&self, id: ObjectId) -> Puffs<'_> {
        let columns = self.columns.emitter;
        let (now, lifetime, seed) = (self.get(id, columns.age), self.get(id, columns.lifetime), serial(id) << 40);
        Puffs { all: self.words(id, columns.puffs).as_chunks().0, now, lifetime, seed }
    }

    /// How many particles an Emitter has let go that may still live, and the one with a number if it does. The oldest
    /// comes first. They are found soonest in order.
    pub fn specks(&self, id: ObjectId) -> (usize, impl Fn(&mut Bookmark, usize) -> Option<Speck> + Sync) {
        let (columns, pose, puffs) = (self.columns.emitter, self.pose(id), self.puffs(id));
        let float = |column| self.get::<f32>(id, column);
        let (inherit, drag, swirl) = (float(columns.inherit), float(columns.drag), float(columns.swirl).to_radians());
        let (turbulence, variation, spin) =
            (float(columns.turbulence), float(columns.size_variation), float(columns.spin));
        let (area, speed, pull) =
            (self.get(id, columns.area) / 2.0, self.get(id, columns.speed), self.get(id, columns.acceleration));
        let aim = self.get(id, columns.direction).try_normalize().map(|aim| Quat::from_rotation_arc(Vec3::Y, aim));
        let (cosine, scale) = (float(columns.spread).to_radians().cos(), pose.scale.abs().max_element());
        let (shape, is_local) = (self.word_index(id, columns.shape), self.get(id, columns.local));
        let (sizes, colors) = (self.words(id, columns.sizes), self.words(id, columns.colors));
        let glow = Vec3::splat(float(columns.brightness)).extend(1.0);
        let count = if sizes.is_empty() || colors.is_empty() { 0 } else { puffs.particles() };
        let speck = move |bookmark: &mut Bookmark, number| {
            let Living { puff, moment, age, spent, luck, mut dice } = puffs.living(bookmark, number)?;
            let (place, flight) = (dice.roll(), dice.roll());
            let flat = || around(place.x);
            // In the order of the schema's `EmitterShape`.
            let unit = match shape {
                _ if area == Vec3::ZERO && aim.is_some() => Vec3::ZERO,
                0 => within_cone(-1.0, Vec2::new(place.x, place.y)) * place.z.cbrt(),
                1 => place.truncate() * 2.0 - 1.0,
                2 => flat() * place.y.sqrt(),
                _ => flat(),
            };
            let aim = aim.unwrap_or_else(|| Quat::from_rotation_arc(Vec3::Y, unit.normalize_or(Vec3::Y)));
            let launch =
                aim * within_cone(cosine, Vec2::new(flight.x, flight.y)) * (speed.x + (speed.y - speed.x) * flight.z);
            // How far a speed of 1 carries it, and how far an acceleration of 1.
            let coast = if drag > 1e-2 { (1.0 - (-drag * age).exp()) / drag } else { age };
            let fall = if drag > 1e-2 { (age - coast) / drag } else { age * age / 2.0 };
            let (origin, rotation, carried) = match is_local {
                true => (pose.position, pose.rotation, Vec3::ZERO),
                false => (puff.from.lerp(puff.to, moment), puff.rotation, (puff.to - puff.from) / TICK * inherit),
            };
            let mut away = rotation * (unit * area + launch * coast) + pull * fall;
            if swirl != 0.0 {
                away = Quat::from_rotation_y(swirl * age) * away;
            }
            if turbulence > 0.0 {
                let (phases, pace) = (dice.roll(), (luck.extend(0.0) + 1.0) * 2.0 / TAU);
                away += (sines(phases + pace * age) - sines(phases)).truncate() * turbulence / 2.0;
            }
            let ((a, b, share), size) = (between(sizes.len(), spent), |at: usize| f64::from_bits(sizes[at]) as f32);
            let size = (size(a) + (size(b) - size(a)) * share) * (1.0 - variation * place.w) * scale;
            let ((a, b, share), color) =
                (between(colors.len() / 2, spent), |at: usize| Vec4::read(Cell::words(&colors[2 * at..])));
            let angle = if spin == 0.0 { 0.0 } else { luck.x * TAU + spin.to_radians() * (2.0 * flight.w - 1.0) * age };
            let (position, color) = (origin + away * scale + carried * coast, color(a).lerp(color(b), share) * glow);
            Some(Speck { position, size, color, angle })
        };
        (count, speck)
    }
}

impl Run<'_> {
    pub fn run_emitters(&mut self) {
        self.each_in(Selection::Class(native!("Emitter")), Pausing::Heeded, self.world.next_serial, |run, id, _| {
            let columns = run.world.columns.emitter;
            if run.world.get(id, columns.age) == 0 {
                let ticks = (run.world.get(id, columns.head_start).min(60.0) / TICK).round() as u32;
                (0..ticks).for_each(|_| _ = run.world.emit_particles(id));
            }
            if run.world.emit_particles(id) && run.world.get(id, columns.auto_despawn) {
                run.call_method(id, native!("despawn"), |run| run.world.despawn(id));
            }
        });
    }
}

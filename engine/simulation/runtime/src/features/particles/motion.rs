//! Where an Emitter's particles are now. That follows from when and where each was let go, and from its number.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3, Vec4};
use lindwurm_base::math;
use lindwurm_vm::{Cell, ObjectId, Word};
use lindwurm_world::{Motion, Pose, Serial, Store};

use super::{EmitterColumns, EmitterShape, MOST_PARTICLES, Puff, TICK};

/// A particle as it is drawn.
pub struct Particle {
    pub position: Vec3,
    pub size: f32,
    pub color: Vec4,
    /// In radians.
    pub angle: f32,
}

/// One particle's own random generator.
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
pub(super) struct Puffs<'a> {
    all: &'a [[u64; Puff::SIZE.words as usize]],
    now: i64,
    /// The share of a tick by which the picture is behind `now`.
    lag: f32,
    lifetime: Vec2,
    seed: u64,
}

/// The puff that was last looked at, and how many particles come before it. With one, particles are found soonest in
/// order.
#[derive(Default)]
pub struct Cursor {
    puff: usize,
    before: usize,
}

impl<'a> Puffs<'a> {
    pub fn of(store: &'a Store, columns: &EmitterColumns, id: ObjectId) -> Self {
        Self {
            all: store.words(id, columns.puffs).as_chunks().0,
            now: store.get(id, columns.age),
            lag: 0.0,
            lifetime: store.get(id, columns.lifetime),
            seed: Serial::of(id).0 << 40,
        }
    }

    pub fn living_count(self) -> usize {
        let cursor = &mut Cursor::default();
        (0..self.particles()).filter_map(|number| self.living(cursor, number)).count()
    }

    /// How many have been let go that may still live.
    pub fn particles(self) -> usize {
        let counts = self.all.iter().map(|words| Puff::read(Cell::words(words)).count());
        counts.sum::<usize>().min(MOST_PARTICLES as usize)
    }

    #[inline(always)]
    fn living(self, cursor: &mut Cursor, number: usize) -> Option<Living> {
        if number < cursor.before {
            *cursor = Cursor::default();
        }
        let (puff, number) = loop {
            let (puff, within) = (Puff::read(Cell::words(self.all.get(cursor.puff)?)), number - cursor.before);
            if within < puff.count() {
                break (puff, within as i64);
            }
            *cursor = Cursor { puff: cursor.puff + 1, before: cursor.before + puff.count() };
        };
        let mut dice = Dice((self.seed ^ puff.first.wrapping_add(number) as u64).wrapping_mul(0xd134_2543_de82_ef95));
        let (luck, moment) = (dice.roll(), (number + 1) as f32 / puff.count() as f32);
        let age = (self.now.saturating_sub(puff.tick) as f32 + 1.0 - moment - self.lag) * TICK;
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

/// An Emitter's particles as they are in this tick. Any thread can read them.
pub struct Cloud<'a> {
    puffs: Puffs<'a>,
    pose: Pose,
    scale: f32,
    is_local: bool,
    shape: EmitterShape,
    half_area: Vec3,
    /// Turns +Y into the `direction`. With none, particles fly outwards.
    aim: Option<Quat>,
    spread_cosine: f32,
    speed: Vec2,
    inherit: f32,
    acceleration: Vec3,
    drag: f32,
    /// In radians a second, as the spin is.
    swirl: f32,
    turbulence: f32,
    spin: f32,
    sizes: &'a [u64],
    size_variation: f32,
    colors: &'a [[u64; 2]],
    brightness: Vec4,
}

impl<'a> Cloud<'a> {
    pub(super) fn of(store: &'a Store, columns: &EmitterColumns, id: ObjectId, motion: &Motion) -> Self {
        let pose = motion.pose(store, id);
        Self {
            puffs: Puffs { lag: motion.lag_of(store, id), ..Puffs::of(store, columns, id) },
            pose,
            scale: pose.scale.abs().max_element(),
            is_local: store.get(id, columns.local),
            shape: store.word(id, columns.shape),
            half_area: store.get(id, columns.area) / 2.0,
            aim: store.get(id, columns.direction).try_normalize().map(|aim| Quat::from_rotation_arc(Vec3::Y, aim)),
            spread_cosine: math::cos(store.get(id, columns.spread).to_radians()),
            speed: store.get(id, columns.speed),
            inherit: store.get(id, columns.inherit),
            acceleration: store.get(id, columns.acceleration),
            drag: store.get(id, columns.drag),
            swirl: store.get(id, columns.swirl).to_radians(),
            turbulence: store.get(id, columns.turbulence),
            spin: store.get(id, columns.spin).to_radians(),
            sizes: store.words(id, columns.sizes),
            size_variation: store.get(id, columns.size_variation),
            colors: store.words(id, columns.colors).as_chunks().0,
            brightness: Vec3::splat(store.get(id, columns.brightness)).extend(1.0),
        }
    }

    /// How many particles may still live. The oldest has the number 0.
    pub fn count(&self) -> usize {
        if self.sizes.is_empty() || self.colors.is_empty() { 0 } else { self.puffs.particles() }
    }

    /// `None` if its life is over.
    #[inline(always)]
    pub fn particle(&self, cursor: &mut Cursor, number: usize) -> Option<Particle> {
        let mut living = self.puffs.living(cursor, number)?;
        let (place, flight) = (living.dice.roll(), living.dice.roll());
        let (from, to, share) = between(self.sizes.len(), living.spent);
        let [from, to] = [from, to].map(|index| f64::from_bits(self.sizes[index]) as f32);
        let size = (from + (to - from) * share) * (1.0 - self.size_variation * place.w) * self.scale;
        let (from, to, share) = between(self.colors.len(), living.spent);
        let [from, to] = [from, to].map(|index| Vec4::read(Cell::words(&self.colors[index])));
        let angle =
            if self.spin == 0.0 { 0.0 } else { living.luck.x * TAU + self.spin * (2.0 * flight.w - 1.0) * living.age };
        let position = self.position(&mut living, place, flight);
        Some(Particle { position, size, color: from.lerp(to, share) * self.brightness, angle })
    }

    /// A point of the emitter's shape, at a size of 2.
    #[inline(always)]
    fn birthplace(&self, chance: Vec4) -> Vec3 {
        if self.half_area == Vec3::ZERO && self.aim.is_some() {
            return Vec3::ZERO;
        }
        match self.shape {
            EmitterShape::Sphere => within_cone(-1.0, Vec2::new(chance.x, chance.y)) * math::cbrt(chance.z),
            EmitterShape::Box => chance.truncate() * 2.0 - 1.0,
            EmitterShape::Disc => around(chance.x) * chance.y.sqrt(),
            EmitterShape::Ring => around(chance.x),
        }
    }

    /// `place` and `flight` are the particle's random numbers.
    #[inline(always)]
    fn position(&self, living: &mut Living, place: Vec4, flight: Vec4) -> Vec3 {
        let Living { puff, moment, age, luck, .. } = *living;
        let unit = self.birthplace(place);
        let aim = self.aim.unwrap_or_else(|| Quat::from_rotation_arc(Vec3::Y, unit.normalize_or(Vec3::Y)));
        let speed = self.speed.x + (self.speed.y - self.speed.x) * flight.z;
        let launch = aim * within_cone(self.spread_cosine, Vec2::new(flight.x, flight.y)) * speed;
        // How far a speed of 1 carries it, and how far an acceleration of 1.
        let coast = if self.drag > 1e-2 { (1.0 - math::exp(-self.drag * age)) / self.drag } else { age };
        let fall = if self.drag > 1e-2 { (age - coast) / self.drag } else { age * age / 2.0 };
        let (origin, rotation, carried) = if self.is_local {
            (self.pose.position, self.pose.rotation, Vec3::ZERO)
        } else {
            (puff.from.lerp(puff.to, moment), puff.rotation, (puff.to - puff.from) / TICK * self.inherit)
        };
        let mut away = rotation * (unit * self.half_area + launch * coast) + self.acceleration * fall;
        if self.swirl != 0.0 {
            away = Quat::from_rotation_y(self.swirl * age) * away;
        }
        if self.turbulence > 0.0 {
            let (phases, pace) = (living.dice.roll(), (luck.extend(0.0) + 1.0) * 2.0 / TAU);
            away += (sines(phases + pace * age) - sines(phases)).truncate() * self.turbulence / 2.0;
        }
        origin + away * self.scale + carried * coast
    }
}

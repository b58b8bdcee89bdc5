//! How loud a sound is and on which side, given its buses and where the listeners are.

use glam::Vec3;
use lindwurm_audio::Mix;
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_runtime::{ObjectId, World, columns};

/// Code can lead buses in a circle.
const LONGEST_CHAIN: usize = 32;
/// Even from straight beside the listener, a little reaches the other ear.
const WIDEST_PAN: f32 = 0.9;

columns! {
    struct BusColumns for Bus { volume: f32, player_volume: f32, muted: bool, output: ObjectId }
    struct SoundColumns for Sound { volume: f32, bus: ObjectId, near: f32, far: f32 }
    struct EntityColumns for Entity { visible: bool }
}

struct Ear {
    position: Vec3,
    right: Vec3,
}

pub(super) struct Hearing {
    bus: BusColumns,
    sound: SoundColumns,
    entity: EntityColumns,
    ears: Vec<Ear>,
}

impl Hearing {
    pub fn new(program: &Program) -> Self {
        let (bus, sound) = (BusColumns::bind(program), SoundColumns::bind(program));
        Self { bus, sound, entity: EntityColumns::bind(program), ears: Vec::new() }
    }

    pub fn place_ears(&mut self, world: &World) {
        let ear = |entity: ObjectId| {
            let place = world.matrix(entity);
            Ear { position: place.translation.into(), right: place.transform_vector3(Vec3::X).normalize_or_zero() }
        };
        self.ears = world.each(native!("Listener")).map(|listener| ear(world.parent(listener))).collect();
        if self.ears.is_empty() {
            let is_shown = |&camera: &ObjectId| world.entity_chain(camera).all(|id| world.get(id, self.entity.visible));
            self.ears = world.each(native!("Camera")).filter(is_shown).map(ear).collect();
        }
        if self.ears.is_empty() {
            self.ears.push(Ear { position: Vec3::ZERO, right: Vec3::X });
        }
    }

    /// Of a bus together with all that it feeds.
    pub fn bus_gain(&self, world: &World, bus: ObjectId) -> f32 {
        let master = world.global(native!("master_bus"));
        let before_master = |bus: ObjectId| Some(bus).filter(|&bus| world.is_live(bus) && Some(bus) != master);
        let chain = std::iter::successors(before_master(bus), |&bus| before_master(world.get(bus, self.bus.output)));
        let level =
            |bus| world.get(bus, self.bus.volume).max(0.0) * world.get(bus, self.bus.player_volume).clamp(0.0, 1.0);
        let gain = |bus| if world.get(bus, self.bus.muted) { 0.0 } else { level(bus) };
        chain.take(LONGEST_CHAIN).chain(master).map(gain).product()
    }

    pub fn volume_of(&self, world: &World, sound: ObjectId) -> f32 {
        world.get(sound, self.sound.volume).max(0.0)
    }

    /// What becomes of `played` on its way from `point` to the nearest listener.
    pub fn mix(&self, world: &World, sound: ObjectId, point: Option<Vec3>, played: Mix) -> Mix {
        let gain = played.gain * self.volume_of(world, sound) * self.bus_gain(world, world.get(sound, self.sound.bus));
        let ways = self.ears.iter().filter_map(|ear| Some((point? - ear.position, ear.right)));
        let Some((way, right)) = ways.min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared())) else {
            return Mix { gain, ..played };
        };
        let (near, far) = (world.get(sound, self.sound.near).max(0.01), world.get(sound, self.sound.far));
        let distance = way.length().max(near);
        let ending = 1.0 - ((distance - near) / (far - near).max(0.01)).min(1.0).powi(4);
        Mix { gain: gain * near / distance * ending, pan: WIDEST_PAN * way.dot(right) / distance, pitch: played.pitch }
    }
}

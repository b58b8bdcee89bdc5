//! How loud a sound is and on which side, given its buses and where the listeners are.

use glam::Vec3;
use lindwurm_audio::Mix;
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Store, columns};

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
    pub sight: lindwurm_runtime::features::online::OwnSight,
}

impl Hearing {
    pub fn new(program: &Program) -> Self {
        let (bus, sound) = (BusColumns::bind(program), SoundColumns::bind(program));
        Self { bus, sound, entity: EntityColumns::bind(program), ears: Vec::new(), sight: Default::default() }
    }

    pub fn place_ears(&mut self, store: &Store) {
        let ear = |entity: ObjectId| {
            let place = store.matrix(entity);
            Ear { position: place.translation.into(), right: place.transform_vector3(Vec3::X).normalize_or_zero() }
        };
        let mut listeners = store.all(native!("Listener"));
        // Online, each player of a split screen has one of them.
        if let Some(&own) =
            self.sight.camera.and(self.sight.player).and_then(|player| listeners.get(usize::from(player) - 1))
        {
            listeners = vec![own];
        }
        self.ears = listeners.into_iter().map(|listener| ear(store.parent(listener))).collect();
        if self.ears.is_empty() {
            let is_shown = |&camera: &ObjectId| store.entity_chain(camera).all(|id| store.get(id, self.entity.visible));
            self.ears = store
                .each(native!("Camera"))
                .filter(is_shown)
                .filter(|camera| !self.sight.hidden.contains(camera))
                .map(ear)
                .collect();
        }
        if self.ears.is_empty() {
            self.ears.push(Ear { position: Vec3::ZERO, right: Vec3::X });
        }
    }

    /// Of a bus together with all that it feeds.
    pub fn bus_gain(&self, store: &Store, bus: ObjectId) -> f32 {
        let master = store.global(native!("master_bus"));
        let before_master = |bus: ObjectId| Some(bus).filter(|&bus| store.is_live(bus) && Some(bus) != master);
        let chain = std::iter::successors(before_master(bus), |&bus| before_master(store.get(bus, self.bus.output)));
        let level =
            |bus| store.get(bus, self.bus.volume).max(0.0) * store.get(bus, self.bus.player_volume).clamp(0.0, 1.0);
        let gain = |bus| if store.get(bus, self.bus.muted) { 0.0 } else { level(bus) };
        chain.take(LONGEST_CHAIN).chain(master).map(gain).product()
    }

    pub fn volume_of(&self, store: &Store, sound: ObjectId) -> f32 {
        store.get(sound, self.sound.volume).max(0.0)
    }

    /// What becomes of `played` on its way from `point` to the nearest listener.
    pub fn mix(&self, store: &Store, sound: ObjectId, point: Option<Vec3>, played: Mix) -> Mix {
        let gain = played.gain * self.volume_of(store, sound) * self.bus_gain(store, store.get(sound, self.sound.bus));
        let ways = self.ears.iter().filter_map(|ear| Some((point? - ear.position, ear.right)));
        let Some((way, right)) = ways.min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared())) else {
            return Mix { gain, ..played };
        };
        let (near, far) = (store.get(sound, self.sound.near).max(0.01), store.get(sound, self.sound.far));
        let distance = way.length().max(near);
        let ending = 1.0 - ((distance - near) / (far - near).max(0.01)).min(1.0).powi(4);
        Mix { gain: gain * near / distance * ending, pan: WIDEST_PAN * way.dot(right) / distance, pitch: played.pitch }
    }
}

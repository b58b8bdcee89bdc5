//! The times and fades that an Animator and an AnimationLayer both keep.

use lindwurm_assets::Moment;
use lindwurm_assets::rig::Moments;
use lindwurm_program::Program;
use lindwurm_vm::{ObjectId, Text};
use lindwurm_world::{Column, Store};

use super::SLACK;
use super::clips::Repertoire;
use crate::tick::DT;

/// A clip that plays or fades out, and its time.
#[derive(Clone, Copy)]
struct Slot {
    name: Column<Text>,
    time: Column<f64>,
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub clip: Column<Text>,
    speed: Column<f64>,
    fade: Column<f64>,
    finished: Column<bool>,
    fading: Column<f64>,
    earlier_share: Column<f64>,
    /// The current clip, the previous and the earlier one.
    slots: [Slot; 3],
    /// A layer fades in, while an Animator's first clip is there at once.
    is_a_layers: bool,
}

/// What one tick does to one of the clips.
pub(super) struct Stride {
    pub name: Text,
    pub from: f64,
    pub to: f64,
    pub weight: f32,
    pub has_ended: bool,
}

impl Clock {
    pub fn bind(program: &Program, class: &str) -> Self {
        let slots = [("current", "time"), ("previous", "previous_time"), ("earlier", "earlier_time")];
        Self {
            clip: Column::bind(program, class, "clip"),
            speed: Column::bind(program, class, "speed"),
            fade: Column::bind(program, class, "fade"),
            finished: Column::bind(program, class, "finished"),
            fading: Column::bind(program, class, "fading"),
            earlier_share: Column::bind(program, class, "earlier_share"),
            slots: slots.map(|(name, time)| Slot {
                name: Column::bind(program, class, name),
                time: Column::bind(program, class, time),
            }),
            is_a_layers: class == "AnimationLayer",
        }
    }

    /// Whether it has no clip, and had none before.
    pub fn is_idle(&self, store: &Store, id: ObjectId) -> bool {
        store.text(id, self.clip).is_empty() && store.text(id, self.slots[1].name).is_empty()
    }

    fn weights(&self, store: &Store, id: ObjectId) -> [f32; 3] {
        let (fading, earlier) = (store.get(id, self.fading) as f32, store.get(id, self.earlier_share) as f32);
        [1.0 - fading, fading * (1.0 - earlier), fading * earlier]
    }

    /// Begins a fade if `clip` has been set to another, and takes a fade one tick further. `seconds` count in place of `fade`.
    pub fn fade(&self, store: &mut Store, id: ObjectId, seconds: Option<f64>) {
        let [current, previous, earlier] = self.slots;
        if store.text(id, self.clip) != store.text(id, current.name) {
            let is_first = !self.is_a_layers
                && store.text(id, current.name).is_empty()
                && store.text(id, previous.name).is_empty();
            // Of the two that are fading out already, the one that counts more goes on.
            if store.get(id, self.earlier_share) <= 0.5 {
                store.set(id, earlier.name, store.get(id, previous.name));
                store.set(id, earlier.time, store.get(id, previous.time));
            }
            store.set(id, self.earlier_share, store.get(id, self.fading));
            store.set(id, previous.name, store.get(id, current.name));
            store.set(id, previous.time, store.get(id, current.time));
            store.set(id, current.name, store.get(id, self.clip));
            if !is_first {
                store.set(id, current.time, 0.0);
                store.set(id, self.fading, 1.0);
            }
        }
        let fading = store.get(id, self.fading);
        if fading > 0.0 {
            store.set(id, self.fading, (fading - DT / seconds.unwrap_or(store.get(id, self.fade)).max(DT)).max(0.0));
        }
    }

    /// What this tick does to each clip that counts. The first is the current one.
    pub fn strides(&self, store: &Store, id: ObjectId, repertoire: &Repertoire) -> [Option<Stride>; 3] {
        let weights = self.weights(store, id);
        std::array::from_fn(|index| {
            let (name, from) = (store.get(id, self.slots[index].name), store.get(id, self.slots[index].time));
            let clip = (index == 0 || weights[index] > 0.0).then(|| repertoire.clip(&name))??;
            let end = if clip.loops { f64::MAX } else { clip.length().max(DT) };
            let next = from + store.get(id, self.speed) * DT * clip.rate();
            let has_ended = next >= end - SLACK;
            Some(Stride { name, from, to: if has_ended { end } else { next }, weight: weights[index], has_ended })
        })
    }

    pub fn take(&self, store: &mut Store, id: ObjectId, strides: &[Option<Stride>; 3]) {
        for (slot, stride) in self.slots.iter().zip(strides) {
            if let Some(stride) = stride {
                store.set(id, slot.time, stride.to);
            }
        }
        if let Some(current) = &strides[0] {
            store.set(id, self.finished, current.has_ended);
        }
    }

    /// `lag` is the share of a tick by which the picture is behind.
    pub fn moments(&self, store: &Store, id: ObjectId, repertoire: &Repertoire, lag: f32) -> Moments {
        let speed = if store.get(id, self.finished) { 0.0 } else { store.get(id, self.speed) };
        let mut moments = Moments::new();
        for (index, (slot, weight)) in
            self.slots.iter().zip(self.weights(store, id)).enumerate().filter(|(_, (_, weight))| *weight > 0.0)
        {
            // Before its first tick it has no `current` yet.
            let is_new = index == 0 && weight == 1.0 && !self.is_a_layers && store.text(id, slot.name).is_empty();
            let time = store.get(id, slot.time);
            match repertoire.clip(&store.get(id, if is_new { self.clip } else { slot.name })) {
                Some(clip) => clip.add_moments(
                    time - (f64::from(lag) * speed * DT * clip.rate()).min(time.abs()),
                    weight,
                    &mut moments,
                ),
                None if self.is_a_layers => {}
                None => moments.push((Moment::Rest, weight)),
            }
        }
        moments
    }
}

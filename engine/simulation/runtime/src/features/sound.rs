//! What scripts ask to be heard. The game keeps only a count; see [`Outbox`](crate::Outbox).

use glam::Vec3;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Binder, columns};

use crate::feature::{Declaration, Feature};
use crate::native::{Existing, native_fn};
use crate::{SoundAction, SoundRequest, World};

columns! { struct SoundColumns for Sound { times_played: i64 } }

#[derive(Clone)]
pub struct Sound {
    columns: SoundColumns,
}

impl Feature for Sound {
    const DECLARATION: Declaration = Declaration {
        natives: &[
            native_fn!("Sound.play", |run, _, this: Existing, volume: f32, pitch: f32, pan: f32| {
                play(run.world, this, SoundAction::Play { volume, pitch, pan, point: None });
            }),
            native_fn!("Sound.play_at", |run, _, this: Existing, point: Vec3, volume: f32, pitch: f32| {
                play(run.world, this, SoundAction::Play { volume, pitch, pan: 0.0, point: Some(point) });
            }),
            native_fn!("Sound.stop", |run, _, this: Existing| {
                run.world.outbox.play(SoundRequest { sound: this, action: SoundAction::Stop });
            }),
        ],
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        Self { columns: SoundColumns::bind(binder.program()) }
    }
}

fn play(world: &mut World, sound: ObjectId, action: SoundAction) {
    let count = world.features.sound.columns.times_played;
    world.store.set(sound, count, world.store.get(sound, count).saturating_add(1));
    world.outbox.play(SoundRequest { sound, action });
}

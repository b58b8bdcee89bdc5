//! What scripts ask to be heard.

use glam::Vec3;
use lindwurm_vm::{NativeFrame, ObjectId, Outcome};

use super::Table;
use crate::columns;
use crate::game::Run;

columns! {
    pub(crate) struct CountColumns for Sound { times_played: i64 }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SoundRequest {
    pub sound: ObjectId,
    /// If not, it is to be played.
    pub stops: bool,
    pub volume: f32,
    pub pitch: f32,
    pub pan: f32,
    /// Where in the scene it comes from.
    pub point: Option<Vec3>,
}

fn request(run: &mut Run, frame: &NativeFrame, fill: impl FnOnce(&mut Run, SoundRequest) -> SoundRequest) -> Outcome {
    let sound = run.receiver(frame)?;
    let request = fill(run, SoundRequest { sound, stops: false, volume: 1.0, pitch: 1.0, pan: 0.0, point: None });
    if !request.stops {
        let count = run.world.columns.sound.times_played;
        run.world.set(sound, count, run.world.get(sound, count).saturating_add(1));
    }
    run.world.outbox.play(request);
    Ok(())
}

pub(super) const ALL: Table = &[
    ("Sound.play", |run, frame| {
        request(run, frame, |run, plain| {
            let [volume, pitch, pan] = [1, 2, 3].map(|index| run.argument(frame, index));
            SoundRequest { volume, pitch, pan, ..plain }
        })
    }),
    ("Sound.play_at", |run, frame| {
        request(run, frame, |run, plain| {
            let [volume, pitch] = [2, 3].map(|index| run.argument(frame, index));
            SoundRequest { point: Some(run.argument(frame, 1)), volume, pitch, ..plain }
        })
    }),
    ("Sound.stop", |run, frame| request(run, frame, |_, plain| SoundRequest { stops: true, ..plain })),
];

//! What scripts ask to be heard.

use lindwurm_vm::ObjectId;

use super::{MOST_PENDING, Table};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SoundRequest {
    pub sound: ObjectId,
    pub volume: f32,
    pub pitch: f32,
}

pub(super) const ALL: Table = &[("Sound.play", |run, frame| {
    let request =
        SoundRequest { sound: run.receiver(frame)?, volume: run.argument(frame, 1), pitch: run.argument(frame, 2) };
    let sounds = &mut run.world.outbox.sounds;
    sounds.extend((sounds.len() < MOST_PENDING).then_some(request));
    Ok(())
})];

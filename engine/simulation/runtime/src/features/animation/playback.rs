//! The clock that Tweens, Animations and PathFollowers share.

use lindwurm_base::schema_enum;
use lindwurm_vm::{Enum, ObjectId};
use lindwurm_world::{Store, columns};

use super::SLACK;
use crate::tick::DT;

schema_enum! { pub(super) enum Repeat { Once, Loop, PingPong } }

columns! {
    pub(super) struct PlaybackColumns for Playback { playing: bool, repeat: Enum<Repeat>, speed: f64, delay: f64, time: f64 }
}

/// Where a Playback is in this tick.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    /// From 0 to 1.
    pub share: f64,
    pub is_beginning: bool,
    pub is_returning: bool,
    pub has_ended: bool,
}

/// Counts a tick of a playback that lasts so many seconds. `None` while it waits out its delay.
pub(super) fn advance(store: &mut Store, columns: PlaybackColumns, id: ObjectId, seconds: f64) -> Option<Progress> {
    let [before, speed, delay] = [columns.time, columns.speed, columns.delay].map(|column| store.get(id, column));
    let (repeat, seconds) = (store.word(id, columns.repeat), seconds.max(SLACK));
    let from = if repeat == Repeat::Once && speed < 0.0 && before == 0.0 { delay + seconds } else { before };
    let mut passes = (from + speed * DT - delay) / seconds;
    let has_ended = repeat == Repeat::Once && if speed < 0.0 { passes <= SLACK } else { passes >= 1.0 - SLACK };
    if has_ended {
        passes = f64::from(speed >= 0.0);
        store.set(id, columns.playing, false);
    } else if speed < 0.0 && passes < 0.0 {
        passes = passes.rem_euclid(2.0);
    }
    let time = delay + passes * seconds;
    if !time.is_finite() {
        return None;
    }
    store.set(id, columns.time, time);
    let is_on_the_way_back = repeat == Repeat::PingPong && passes % 2.0 >= 1.0;
    let share = match repeat {
        Repeat::Once => passes,
        Repeat::PingPong if is_on_the_way_back => 1.0 - passes.fract(),
        Repeat::Loop | Repeat::PingPong => passes.fract(),
    };
    let is_returning = is_on_the_way_back != (speed < 0.0);
    (passes >= 0.0).then_some(Progress { share, is_beginning: before <= delay, is_returning, has_ended })
}

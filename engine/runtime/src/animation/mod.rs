//! Tweens, keyframes, paths and clips. They move before physics does, so that what they move carries what is on it.

mod channel;
mod clips;
mod path;
mod rivals;
mod tween;

use lindwurm_base::{Name, name, native};
use lindwurm_program::Program;
use lindwurm_vm::{Cell, ObjectId};

pub(crate) use self::path::Curves;
use crate::events::Pausing;
use crate::game::{DT, Run};
use crate::layout::Role;
use crate::world::Selection;
use crate::{World, columns};

columns! {
    struct PlaybackColumns for Playback { playing: bool, repeat: Option<Name>, speed: f64, delay: f64, time: f64 }
}

pub(crate) use self::rivals::TweenIndex;

pub(crate) const NATIVES: [crate::natives::Table; 2] = [path::NATIVES, tween::NATIVES];

/// Allows for sums of ticks that fall just short of a duration.
const SLACK: f64 = 1e-6;

#[derive(Clone, Copy)]
pub(crate) struct AnimationColumns {
    playback: PlaybackColumns,
    tween: tween::TweenColumns,
    animation: tween::AnimationColumns,
    track: tween::TrackColumns,
    path: path::PathColumns,
    follower: path::FollowerColumns,
    animator: clips::AnimatorColumns,
    attachment: clips::AttachmentColumns,
    model: clips::ModelColumns,
}

impl AnimationColumns {
    pub fn bind(program: &Program) -> Self {
        Self {
            playback: PlaybackColumns::bind(program),
            tween: tween::TweenColumns::bind(program),
            animation: tween::AnimationColumns::bind(program),
            track: tween::TrackColumns::bind(program),
            path: path::PathColumns::bind(program),
            follower: path::FollowerColumns::bind(program),
            animator: clips::AnimatorColumns::bind(program),
            attachment: clips::AttachmentColumns::bind(program),
            model: clips::ModelColumns::bind(program),
        }
    }
}

/// Where a Playback is in this tick.
#[derive(Clone, Copy)]
struct Phase {
    /// From 0 to 1.
    share: f64,
    is_beginning: bool,
    is_returning: bool,
    has_ended: bool,
}

impl World {
    /// Counts a tick. `None` while it waits out its delay.
    fn advance(&mut self, id: ObjectId, seconds: f64) -> Option<Phase> {
        let columns = self.columns.animation.playback;
        let (before, speed, delay) =
            (self.get(id, columns.time), self.get(id, columns.speed), self.get(id, columns.delay));
        let (repeat, seconds) = (self.get(id, columns.repeat), seconds.max(SLACK));
        let is_once = repeat == Some(name!("once"));
        let from = if is_once && speed < 0.0 && before == 0.0 { delay + seconds } else { before };
        let mut passes = (from + speed * DT - delay) / seconds;
        let has_ended = is_once && if speed < 0.0 { passes <= SLACK } else { passes >= 1.0 - SLACK };
        if has_ended {
            passes = f64::from(speed >= 0.0);
            self.set(id, columns.playing, false);
        } else if speed < 0.0 && passes < 0.0 {
            passes = passes.rem_euclid(2.0);
        }
        self.set(id, columns.time, Some(delay + passes * seconds).filter(|time| time.is_finite())?);
        let is_back = repeat == Some(name!("ping_pong")) && passes % 2.0 >= 1.0;
        let share = match passes {
            _ if is_once => passes,
            _ if is_back => 1.0 - passes.fract(),
            _ => passes.fract(),
        };
        let is_returning = is_back != (speed < 0.0);
        (passes >= 0.0).then_some(Phase { share, is_beginning: before <= delay, is_returning, has_ended })
    }
}

impl Run<'_> {
    pub fn animate(&mut self) {
        let born_before = self.world.next_serial;
        self.each_in(Selection::Class(native!("Playback")), Pausing::Ignored, born_before, |run, id, layout| {
            let (columns, world) = (run.world.columns.animation, &mut *run.world);
            // One that `tween` has made for a view or a material hangs on the scene, and never pauses.
            let on_entity = world.role(world.parent(id)) == Some(Role::Entity);
            if !world.get(id, columns.playback.playing) || on_entity && world.is_paused(id) {
                return;
            }
            let is_tween = layout.is_a(native!("Tween"));
            let played = match () {
                () if is_tween => world.play_tween(id),
                () if layout.is_a(native!("Animation")) => world.play_tracks(id),
                () if layout.is_a(native!("PathFollower")) => world.follow_path(id),
                () => Ok(None),
            };
            let is_transient = is_tween && world.get(id, columns.tween.auto_despawn);
            match played {
                Ok(Some(Phase { has_ended: true, .. })) if on_entity => run.finish_playing(id),
                Ok(_) => {}
                Err(why) => {
                    world.set(id, columns.playback.playing, false);
                    world.complain(id, why);
                }
            }
            if is_transient && !run.world.get(id, columns.playback.playing) {
                run.world.despawn(id);
            }
        });
        self.play_clips(born_before);
    }

    fn finish_playing(&mut self, id: ObjectId) {
        self.send_with_components(self.world.parent(id), native!("finished"), Cell::words(&[id.0]));
    }
}

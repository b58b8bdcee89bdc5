//! What has happened in a game that its host must deal with.

use glam::Vec3;
use lindwurm_vm::{Failure, ObjectId};

/// How many lines, and how many sounds, wait for the host at most; more would only fill memory.
const MOST_PENDING: usize = 10_000;
const MOST_PRINTED_BYTES: usize = 64 << 20;

/// What a script asks of a Sound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SoundRequest {
    pub sound: ObjectId,
    pub action: SoundAction,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SoundAction {
    /// `point` is where in the scene it comes from.
    Play {
        volume: f32,
        pitch: f32,
        pan: f32,
        point: Option<Vec3>,
    },
    Stop,
}

#[derive(Clone, Default)]
pub struct Outbox {
    /// Each place fails once, until the code changes.
    pub failures: Vec<Failure>,
    pub printed: Vec<String>,
    pub sounds: Vec<SoundRequest>,
    /// What the player's settings hold that the game has no place for.
    pub unused_settings: Vec<String>,
    /// The seconds for which a clock is to hold the next tick back.
    pub hit_stop: f32,
    /// Online: the players whose input has called `quit()` or `leave_online()`.
    pub leavers: Vec<u8>,
    printed_bytes: usize,
    lines_left_out: usize,
    sounds_left_out: usize,
}

impl Outbox {
    pub(crate) fn print(&mut self, line: String) {
        if self.printed.len() < MOST_PENDING && self.printed_bytes < MOST_PRINTED_BYTES {
            self.printed_bytes += line.len();
            self.printed.push(line);
        } else {
            self.lines_left_out += 1;
        }
    }

    pub(crate) fn play(&mut self, sound: SoundRequest) {
        if self.sounds.len() < MOST_PENDING {
            self.sounds.push(sound);
        } else {
            self.sounds_left_out += 1;
        }
    }

    /// What was left out at a limit.
    pub fn warnings(&self) -> Vec<String> {
        let (mut warnings, megabytes) = (Vec::new(), MOST_PRINTED_BYTES >> 20);
        if let count @ 1.. = self.lines_left_out {
            warnings.push(format!(
                "one tick prints at most {MOST_PENDING} lines or {megabytes} MB; {count} more were left out"
            ));
        }
        if let count @ 1.. = self.sounds_left_out {
            warnings.push(format!("one tick plays at most {MOST_PENDING} sounds; {count} more were left out"));
        }
        warnings
    }
}

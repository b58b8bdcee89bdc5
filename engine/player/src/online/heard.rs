//! Keeps a sound from being played twice when its tick is played again.

use lindwurm_runtime::SoundRequest;
use lindwurm_vm::ObjectId;

/// A correction may move a sound by so many ticks, and it is still the same one.
const LEEWAY: u64 = 10;
const REMEMBERED: u64 = 60;

#[derive(Default)]
pub(super) struct Heard(Vec<Played>);

struct Played {
    tick: u64,
    sound: ObjectId,
    /// The shown game as it is now has asked for it.
    is_claimed: bool,
}

impl Heard {
    /// The ticks after this one are about to be played again.
    pub fn go_back(&mut self, tick: u64) {
        self.0.iter_mut().filter(|played| played.tick > tick).for_each(|played| played.is_claimed = false);
    }

    pub fn is_new(&mut self, tick: u64, request: &SoundRequest) -> bool {
        self.0.retain(|played| played.tick + REMEMBERED > tick);
        let is_it = |played: &&mut Played| {
            !played.is_claimed && played.sound == request.sound && played.tick.abs_diff(tick) <= LEEWAY
        };
        let known = self.0.iter_mut().find(is_it).map(|played| (played.tick, played.is_claimed) = (tick, true));
        self.0.extend(known.is_none().then_some(Played { tick, sound: request.sound, is_claimed: true }));
        known.is_none()
    }
}

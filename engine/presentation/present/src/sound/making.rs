//! Clips that are made from numbers, off the frame's path where there is one.

use lindwurm_asset_store::Task;
use lindwurm_audio::Clip;

/// A clip up to this long is made sooner than a worker could be woken.
const SECONDS_MADE_AT_ONCE: f32 = 0.25;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Urgency {
    /// However long it takes.
    Now,
    /// On the spot if it is short.
    Soon,
    Ahead,
}

/// What a clip is made from.
pub(super) trait Score: Clone + PartialEq + Send + 'static {
    fn seconds(&self) -> f32;
    fn clip(&self) -> Clip;
}

pub(super) struct Making<S> {
    made: Option<(S, Clip)>,
    next: Option<Task<(S, Clip)>>,
}

impl<S> Default for Making<S> {
    fn default() -> Self {
        Self { made: None, next: None }
    }
}

impl<S: Score> Making<S> {
    /// Sees to it that `score` gets made, and says whether [`Self::newest`] is that. A worker is never interrupted, so
    /// a score that changes in every tick is heard to change.
    pub fn follow(&mut self, score: S, urgency: Urgency) -> bool {
        if let Some(arrived) = self.next.take_if(|task| task.is_done()) {
            self.made = arrived.take();
        }
        if self.made.as_ref().is_some_and(|(made, _)| *made == score) {
            return true;
        }
        let is_made_at_once =
            urgency == Urgency::Now || urgency == Urgency::Soon && score.seconds() <= SECONDS_MADE_AT_ONCE;
        let make = move || {
            let clip = score.clip();
            (score, clip)
        };
        if is_made_at_once {
            self.made = Some(make());
            self.next = None;
        } else if self.next.is_none() {
            self.next = Some(Task::spawn(make));
        }
        is_made_at_once
    }

    pub fn newest(&self) -> Option<Clip> {
        self.made.as_ref().map(|(_, clip)| clip.clone())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Barrier};

    use super::*;

    /// It is made only when the test meets it.
    #[derive(Clone)]
    struct Held(usize, Arc<Barrier>);

    impl PartialEq for Held {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0
        }
    }

    impl Score for Held {
        fn seconds(&self) -> f32 {
            60.0
        }

        fn clip(&self) -> Clip {
            self.1.wait();
            Clip::from_mono(8000, vec![0.0; self.0])
        }
    }

    #[test]
    fn the_older_clip_stands_in_while_a_worker_makes_the_next() {
        let (mut making, meeting) = (Making::default(), Arc::new(Barrier::new(2)));
        let length = |making: &Making<Held>| making.newest().map(|clip| clip.data().frames.len());
        for (before, wanted) in [(None, 10), (Some(10), 20)] {
            assert!(!making.follow(Held(wanted, meeting.clone()), Urgency::Soon));
            assert_eq!(length(&making), before);
            meeting.wait();
            while !making.follow(Held(wanted, meeting.clone()), Urgency::Soon) {
                std::thread::yield_now();
            }
            assert_eq!(length(&making), Some(wanted));
        }
    }
}

//! Does what scripts ask for when a tick ends, and tells them how it went.

use std::sync::Arc;

use lindwurm_runtime::{MOST_REQUESTS, Request, SlotNews};

use super::Session;
use crate::recording::Entry;
use crate::terminal::note;

fn went_well<T>(outcome: Result<T, String>) -> bool {
    outcome.inspect_err(|why| note(&format!("warning: {why}"))).is_ok()
}

impl Session<'_> {
    /// A replay holds all that came of a restore and after it, and must not write over the player's saves.
    pub(super) fn meet_requests(&mut self, is_replaying: bool) {
        let mut may_differ = std::mem::replace(&mut self.was_replaying, is_replaying);
        let mut news = Vec::new();
        // A scene that is loaded may ask for more, without end. That waits for the next tick.
        for _ in 0..2 * MOST_REQUESTS {
            let Some(request) = self.game.next_request() else { break };
            may_differ = true;
            if matches!(request, Request::Restore(_)) {
                let rest: Vec<_> =
                    std::iter::once(request).chain(std::iter::from_fn(|| self.game.next_request())).collect();
                self.meet_from_restore_on(rest, is_replaying, &mut news);
                break;
            } else if !is_replaying || matches!(request, Request::Load(..) | Request::Quit) {
                news.extend(self.meet(request));
            }
        }
        if !is_replaying {
            self.tell_news(news, may_differ);
        }
    }

    fn meet_from_restore_on(&mut self, requests: Vec<Request>, is_replaying: bool, news: &mut Vec<SlotNews>) {
        for request in requests.into_iter().filter(|request| !is_replaying || *request == Request::Quit) {
            if let Request::Load(scene, transition) = request {
                // The restored scene hears of it before it is left.
                self.tell_news(std::mem::take(news), true);
                self.record(Entry::Load(scene, transition));
            }
            news.extend(self.meet(request));
        }
    }

    fn meet(&mut self, request: Request) -> Option<SlotNews> {
        match request {
            Request::Save(slot) => {
                let is_saved = went_well(self.storage.write_slot(&slot, self.game.world().capture()));
                return (!is_saved).then_some(SlotNews::SaveFailed(slot));
            }
            Request::Restore(slot) => {
                let restored = self.storage.files.read_slot(&slot).and_then(|(save, place)| self.restore(save, &place));
                return Some(if went_well(restored) {
                    SlotNews::Restored(slot)
                } else {
                    SlotNews::RestoreFailed(slot)
                });
            }
            Request::Delete(slot) => _ = went_well(self.storage.delete_slot(&slot)),
            Request::Load(scene, transition) => {
                self.game.load(scene, transition);
                self.deal_with_outbox();
            }
            Request::Online(wish) => self.meet_wish(wish),
            Request::Quit => self.wants_to_quit |= !self.is_muted(),
        }
        None
    }

    /// `may_differ` is whether the game's list of slots may be out of date.
    fn tell_news(&mut self, news: Vec<SlotNews>, may_differ: bool) {
        // Only a game that runs against the clock may learn of a failure a few ticks late.
        if !self.driver.decodes_in_background() {
            self.storage.files.flush();
        }
        let unsaved = self.storage.take_failures();
        if (may_differ || unsaved.is_some()) && self.storage.slots() != self.world().slots() {
            self.tell(SlotNews::Listed(self.storage.slots().to_vec()));
        }
        for news in news.into_iter().chain(unsaved.into_iter().flatten().map(SlotNews::SaveFailed)) {
            self.tell(news);
        }
    }

    fn tell(&mut self, news: SlotNews) {
        self.game.tell(&news);
        self.record(Entry::Slots(news));
        self.deal_with_outbox();
    }

    /// `place` is what to call the save. Gives what of it could not be kept.
    pub fn restore(&mut self, save: Vec<u8>, place: &str) -> Result<Vec<String>, String> {
        if self.world().is_shared() && self.is_online() {
            return Err("an online game cannot be restored from one machine".to_owned());
        }
        let lost = self.game.restore(&save).map_err(|why| format!("`{place}` cannot be restored: {why}"))?;
        for what in &lost {
            note(&format!("warning: not kept from `{place}`: {what}"));
        }
        // A game that goes back to one checkpoint again and again keeps it once.
        let known = self.last_restored.upgrade().filter(|last| last.as_slice() == save);
        let save = known.unwrap_or_else(|| Arc::new(save.into()));
        self.record(Entry::Restore(save.clone()));
        self.note_restored(&save);
        self.deal_with_outbox();
        Ok(lost)
    }

    /// Lets go of the saves that no rewind can need, unless they are to be written with the recording.
    pub(super) fn note_restored(&mut self, save: &Arc<serde_bytes::ByteBuf>) {
        let is_known = std::mem::replace(&mut self.last_restored, Arc::downgrade(save)).ptr_eq(&self.last_restored);
        let time = self.time_now();
        if let Some(history) = &mut self.history {
            history.note_restore(time, if is_known { 0 } else { save.len() }, self.game.world());
        }
        if self.keeping != super::Keeping::Everything {
            let needed = self.history.as_ref().and_then(|history| history.first_needed_entry());
            self.recording.forget_saves_before(needed.unwrap_or(self.played));
        }
    }
}

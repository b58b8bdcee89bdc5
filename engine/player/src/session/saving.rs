//! Does what scripts ask of the save slots, and tells them how it went.

use std::rc::Rc;

use lindwurm_runtime::{Request, SlotNews, World};

use super::Session;
use crate::recording::Entry;
use crate::terminal::note;

impl Session<'_> {
    /// When a tick has ended. A replay holds all that came of its requests, and must not write over the player's saves.
    pub(super) fn meet_requests(&mut self, is_replaying: bool) {
        let (requests, mut departed) = (self.game.take_requests(), self.game.take_departed());
        self.wants_to_quit |= !self.muted && requests.contains(&Request::Quit);
        let may_differ = std::mem::replace(&mut self.was_replaying, is_replaying) || !requests.is_empty();
        if is_replaying {
            return;
        }
        let news: Vec<_> = requests.into_iter().filter_map(|request| self.meet(request, &mut departed)).collect();
        // Only a game that runs against the clock may learn of a failure a few ticks late.
        if !self.driver.decodes_in_background() {
            self.storage.flush();
        }
        let unsaved = self.storage.take_failures();
        if (may_differ || unsaved.is_some()) && self.storage.slots() != self.world().slots() {
            self.tell(SlotNews::Listed(self.storage.slots().to_vec()));
        }
        let unsaved = unsaved.into_iter().flatten().map(SlotNews::SaveFailed);
        news.into_iter().chain(unsaved).for_each(|news| self.tell(news));
    }

    fn meet(&mut self, request: Request, departed: &mut Option<Rc<World>>) -> Option<SlotNews> {
        let went_well =
            |outcome: Result<(), String>| outcome.inspect_err(|why| note(&format!("warning: {why}"))).is_ok();
        match request {
            Request::Save(slot) => {
                let world = departed.as_deref().unwrap_or(self.game.world());
                (!went_well(self.storage.write_slot(&slot, world))).then_some(SlotNews::SaveFailed(slot))
            }
            Request::Restore(slot) => {
                let restored = self.storage.read_slot(&slot).and_then(|(save, place)| self.restore(save, &place));
                Some(if went_well(restored.map(drop)) {
                    *departed = None;
                    SlotNews::Restored(slot)
                } else {
                    SlotNews::RestoreFailed(slot)
                })
            }
            Request::Delete(slot) => {
                went_well(self.storage.delete_slot(&slot));
                None
            }
            Request::Load => departed.take().and(None),
            Request::Quit => None,
        }
    }

    fn tell(&mut self, news: SlotNews) {
        self.game.tell(&news);
        self.record(Entry::Slots(news));
        self.deal_with_outbox();
    }

    /// `place` is what to call the save. Gives what of it could not be kept.
    pub fn restore(&mut self, save: Vec<u8>, place: &str) -> Result<Vec<String>, String> {
        let lost = self.game.restore(&save).map_err(|why| format!("`{place}` cannot be restored: {why}"))?;
        lost.iter().for_each(|what| note(&format!("warning: not kept from `{place}`: {what}")));
        self.record(Entry::Restore(save));
        self.deal_with_outbox();
        Ok(lost)
    }
}

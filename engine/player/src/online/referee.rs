//! The confirmed copy of a shared game. It is told nothing that only one machine knows, so it goes the same on all.

use std::sync::Arc;

use lindwurm_base::{Name, native};
use lindwurm_driver::Build;
use lindwurm_peer::Tick;
use lindwurm_runtime::features::online::Seats;
use lindwurm_runtime::{Game, Input, MOST_REQUESTS, Persisted, Preference, Request, Setup, SlotNews};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::content::{FORMAT, MOST_STATE_BYTES, check_size, unseal};
use crate::recording::{Entry, Recording};

const MOST_SLOTS: usize = 8;
/// Past so many, the recording begins anew from a save.
const MOST_ENTRIES: usize = 500_000;

/// Slots with their saves, the newest first.
type Slots = Vec<(String, Arc<ByteBuf>)>;

/// What a shared game begins from. It comes from the host, and is not trusted.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub seed: u64,
    pub scene: Option<Name>,
    pub persisted: Persisted,
    pub slots: Slots,
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    origin: Origin,
    save: Arc<ByteBuf>,
    preferences: Vec<Preference>,
}

pub(super) struct Referee {
    pub game: Game,
    slots: Slots,
    pub recording: Recording,
}

impl Origin {
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.seal(self).unwrap_or_default()
    }
}

pub(super) fn decode_inputs(bytes: &[u8]) -> Vec<Input> {
    Name::adding_none(|| lindwurm_rooms::decode(bytes)).unwrap_or_default()
}

/// A player's input as all machines take it: whatever it says, it is that player's.
pub(super) fn inputs_of(tick: &Tick) -> impl Iterator<Item = Input> {
    tick.inputs.iter().flat_map(|(&seat, bytes)| {
        let inputs = decode_inputs(bytes).into_iter().filter(Input::is_shared);
        inputs.flat_map(move |mut input| {
            let is_named = input.player_mut().map(|player| *player = seat).is_some();
            (!is_named && seat != 1).then_some(Input::By(seat)).into_iter().chain([input])
        })
    })
}

impl Referee {
    pub fn begin(build: &Build, origin: &[u8], seats: Option<Seats>, setup: Setup) -> Result<Self, String> {
        Ok(Self::of(
            build,
            unseal(origin, MOST_STATE_BYTES).map_err(|why| format!("the host's game cannot be begun: {why}"))?,
            seats,
            setup,
        ))
    }

    fn of(
        Build { program, .. }: &Build,
        Origin { seed, scene, persisted, mut slots }: Origin,
        seats: Option<Seats>,
        setup: Setup,
    ) -> Self {
        slots.truncate(MOST_SLOTS);
        let scene = scene.filter(|&scene| {
            program.object(scene).is_some_and(|object| program.is_a(object.class.key, native!("Scene")))
        });
        let persisted = persisted.only_settings().with_slots(slots.iter().map(|(slot, _)| slot.clone()).collect());
        let mut recording = Recording::begin(scene, seed);
        (recording.persisted, recording.seats) = (persisted.clone(), seats);
        recording.sign(program);
        Self { game: Game::start(program, Setup { seed, scene, persisted, seats, ..setup }), slots, recording }
    }

    pub fn snapshot(&self) -> Result<Vec<u8>, String> {
        let world = self.game.world();
        let origin = Origin { persisted: world.persisted(), slots: self.slots.clone(), ..Origin::default() };
        let snapshot = world.to_save().and_then(|save| {
            FORMAT.seal(&Snapshot { origin, save: Arc::new(save.into()), preferences: world.preferences() })
        });
        snapshot.map_err(|why| why.to_string())
    }

    pub fn adopt(build: &Build, snapshot: &[u8], seats: Option<Seats>, setup: Setup) -> Result<Self, String> {
        let refused = |why| format!("the host's game cannot be taken over: {why}");
        let Snapshot { origin, save, preferences } = unseal(snapshot, MOST_STATE_BYTES).map_err(refused)?;
        check_size(&save, MOST_STATE_BYTES).map_err(refused)?;
        let mut referee = Self::of(build, origin, seats, setup);
        while referee.game.next_request().is_some() {}
        referee.game.restore(&save).map_err(|why| refused(why.to_string()))?;
        referee.game.take_preferences(&preferences);
        referee.game.take_outbox();
        referee.record(Entry::Restore(save));
        Ok(referee)
    }

    fn record(&mut self, entry: Entry) {
        self.recording.entries.push((self.recording.steps, entry));
    }

    pub fn seat(&mut self, tick: &Tick) {
        for &(player, is_taken) in &tick.seating {
            self.game.seat(player, is_taken);
            self.record(Entry::Seat(player, is_taken));
        }
    }

    pub fn give(&mut self, input: Input) {
        self.game.give(input.clone());
        self.record(Entry::Input(input));
    }

    /// Runs a tick. Gives all that it asked for, of which loading and the shared slots have been seen to.
    pub fn tick(&mut self, happenings: &mut Vec<super::Happening>) -> Vec<Request> {
        self.game.tick();
        self.recording.steps += 1;
        let (mut requests, mut news, mut has_restored) = (Vec::new(), Vec::new(), false);
        while let Some(request) = self.game.next_request().filter(|_| requests.len() < 2 * MOST_REQUESTS) {
            match &request {
                Request::Save(slot) => match self.game.world().to_save() {
                    Ok(save) => {
                        self.forget(slot);
                        happenings.push(super::Happening::Saved(slot.clone(), self.game.world().capture().into()));
                        self.slots.insert(0, (slot.to_lowercase(), Arc::new(save.into())));
                        self.slots.truncate(MOST_SLOTS);
                    }
                    Err(_) => news.push(SlotNews::SaveFailed(slot.clone())),
                },
                Request::Restore(slot) => {
                    let save = self
                        .save_in(slot)
                        .filter(|save| check_size(save, MOST_STATE_BYTES).is_ok() && self.game.restore(save).is_ok());
                    has_restored |= save.is_some();
                    news.push(if save.is_some() {
                        SlotNews::Restored(slot.clone())
                    } else {
                        SlotNews::RestoreFailed(slot.clone())
                    });
                    if let Some(save) = save {
                        self.record(Entry::Restore(save));
                    }
                }
                Request::Delete(slot) => {
                    self.forget(slot);
                    happenings.push(super::Happening::Deleted(slot.clone()));
                }
                &Request::Load(scene, transition) => {
                    if has_restored {
                        self.tell(std::mem::take(&mut news));
                        self.record(Entry::Load(scene, transition));
                    }
                    self.game.load(scene, transition);
                }
                Request::Quit | Request::Online(_) => {}
            }
            requests.push(request);
        }
        if !requests.is_empty() {
            self.tell(news);
        }
        if self.recording.entries.len() > MOST_ENTRIES
            && let Ok(save) = self.game.world().to_save()
        {
            (self.recording.entries, self.recording.steps, self.recording.seats) =
                (vec![(0, Entry::Restore(Arc::new(save.into())))], 0, Some(self.game.world().seats()));
        }
        requests
    }

    fn save_in(&self, slot: &str) -> Option<Arc<ByteBuf>> {
        self.slots.iter().find(|(own, _)| *own == slot.to_lowercase()).map(|(_, save)| save.clone())
    }

    fn forget(&mut self, slot: &str) {
        self.slots.retain(|(own, _)| *own != slot.to_lowercase());
    }

    fn tell(&mut self, news: Vec<SlotNews>) {
        let listed = Some(self.slots.iter().map(|(slot, _)| slot.clone()).collect::<Vec<_>>())
            .filter(|listed| *listed != self.game.world().slots());
        for news in listed.map(SlotNews::Listed).into_iter().chain(news) {
            self.game.tell(&news);
            self.record(Entry::Slots(news));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peers_made_up_names_are_not_kept() {
        let mut bytes = lindwurm_rooms::encode(&vec![Input::tilt(Name::new("made_up_0"), 1, 1.0)]);
        let digit = bytes.windows(2).position(|pair| pair == b"_0").unwrap() + 1;
        bytes[digit] = b'7';
        assert_eq!((decode_inputs(&bytes).len(), Name::existing("made_up_7")), (1, None));
    }
}

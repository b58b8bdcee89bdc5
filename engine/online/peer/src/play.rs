//! A game under way: giving input, confirming ticks, and predicting.

use std::collections::VecDeque;

use lindwurm_rooms::Member;

use crate::Simulation;
use crate::ledger::{Ledger, Message, Pace, Tick};
use crate::pacing::Pacing;

const TICKS_A_HASH: u64 = 60;
const HASHES_KEPT: usize = 16;
/// One who is further behind plays so many ticks in a turn, unseen.
const CATCHING_UP: u64 = 30;
/// One who watches stays up to so far behind, so that the picture does not stutter.
const WATCHING_BEHIND: u64 = 12;
/// After so many turns of waiting for a player, the game goes on without.
const PATIENCE: u64 = 300;

/// Input that the relay has not yet sent back.
struct Sent {
    tick: u64,
    input: Vec<u8>,
    turn: u64,
}

#[derive(Default)]
pub(crate) struct Play {
    pub shown: u64,
    /// The shown game does not follow from what is known now.
    is_wrong: bool,
    unechoed: VecDeque<Sent>,
    /// Input for the next tick, which is not worth a message by itself if it is empty.
    has_withheld: bool,
    pacing: Pacing,
    /// Each with its tick.
    own_hashes: VecDeque<(u64, u64)>,
    leaders_hashes: VecDeque<(u64, u64)>,
    pub stalled: u64,
    turn: u64,
    /// To be said.
    pub outbox: Vec<Message>,
}

fn remember(hashes: &mut VecDeque<(u64, u64)>, hash: (u64, u64)) {
    hashes.push_back(hash);
    hashes.drain(..hashes.len().saturating_sub(HASHES_KEPT));
}

impl Play {
    pub fn from_tick(shown: u64) -> Self {
        Self { shown, is_wrong: true, ..Self::default() }
    }

    /// More happens in a tick than was known.
    pub fn note_news(&mut self, tick: u64) {
        self.is_wrong |= tick <= self.shown;
    }

    pub fn note_echo(&mut self) {
        if let Some(sent) = self.unechoed.pop_front() {
            self.pacing.note_round_trip(self.turn - sent.turn);
        }
    }

    pub fn note_leaders_hash(&mut self, tick: u64, hash: u64) {
        remember(&mut self.leaders_hashes, (tick, hash));
    }

    /// Input that was on its way when the seat was lost counts for nothing.
    pub fn note_unseated(&mut self) {
        self.is_wrong |= !self.unechoed.is_empty();
        self.unechoed.clear();
        self.has_withheld = false;
    }

    pub fn differs_from_the_leader(&self) -> bool {
        self.own_hashes
            .iter()
            .any(|(tick, own)| self.leaders_hashes.iter().any(|(other, theirs)| tick == other && own != theirs))
    }

    /// It stops short of a tick that is far off, so that a frame is never held up for long.
    pub fn confirm_up_to(
        &mut self,
        last: u64,
        (ledger, me): (&mut Ledger, Member),
        game: &mut dyn Simulation,
    ) -> Result<(), String> {
        let last = last.min(self.shown + 4 * CATCHING_UP);
        while ledger.confirmed < last.min(ledger.complete()) {
            let tick = ledger.take_confirmed();
            self.is_wrong |= !game.confirm(ledger.confirmed, &tick)? || ledger.confirmed > self.shown;
            self.shown = self.shown.max(ledger.confirmed);
            if ledger.confirmed.is_multiple_of(TICKS_A_HASH) {
                let (tick, hash) = (ledger.confirmed, game.hash());
                remember(&mut self.own_hashes, (tick, hash));
                self.outbox.extend((ledger.leader() == Some(me)).then_some(Message::Hash { tick, hash }));
            }
        }
        Ok(())
    }

    /// A sixtieth of a second. No tick past `last` is run.
    pub fn turn(
        &mut self,
        last: u64,
        (ledger, me): (&mut Ledger, Member),
        game: &mut dyn Simulation,
    ) -> Result<(), String> {
        self.turn += 1;
        let (seat, behind) = (ledger.seat_of(me), ledger.complete().saturating_sub(self.shown));
        self.confirm_up_to(
            (self.shown + if behind > 2 * CATCHING_UP { CATCHING_UP } else { 0 }).min(last),
            (ledger, me),
            game,
        )?;
        if std::mem::take(&mut self.is_wrong) {
            game.roll_back();
            for number in ledger.confirmed + 1..=self.shown {
                game.predict(number, &self.guess(ledger, seat, number), true);
            }
        }

        let others = || ledger.seats.values().filter(|other| other.member != me);
        let (pace, reach) = self.pacing.pace(others(), game.affordable_replay());
        let due = if seat.is_some() {
            self.pacing.ticks_due(others(), self.shown, self.turn)
        } else {
            1 + u32::from(behind > WATCHING_BEHIND)
        };
        for _ in 0..due {
            let sent = seat.map(|seat| self.unechoed.back().map_or(ledger.seats[&seat].sent, |sent| sent.tick));
            if let Some(sent) = sent {
                self.give_input(sent, pace, game);
            }
            let known = others().map(|other| other.sent).min().unwrap_or(u64::MAX);
            if self.shown >= last {
                break;
            } else if self.shown >= if seat.is_some() { known.saturating_add(reach) } else { ledger.complete() } {
                self.wait(ledger, sent, pace);
                break;
            }
            self.stalled = 0;
            self.shown += 1;
            game.predict(self.shown, &self.guess(ledger, seat, self.shown), false);
        }
        Ok(())
    }

    fn give_input(&mut self, mut sent: u64, pace: Pace, game: &mut dyn Simulation) {
        for tick in (sent + 1 + u64::from(self.has_withheld)..=self.shown + 1 + u64::from(pace.delay))
            .take(CATCHING_UP as usize)
        {
            let input = game.take_input(tick);
            self.has_withheld = input.is_empty() && tick == sent + 1;
            if !self.has_withheld {
                self.send((tick - sent) as u8, tick, input, pace);
                sent = tick;
            }
        }
    }

    fn send(&mut self, ticks: u8, tick: u64, input: Vec<u8>, pace: Pace) {
        self.outbox.push(Message::Input { ticks, input: input.clone().into(), pace });
        self.unechoed.push_back(Sent { tick, input, turn: self.turn });
    }

    fn wait(&mut self, ledger: &Ledger, sent: Option<u64>, pace: Pace) {
        self.stalled += 1;
        if let Some(sent) = sent.map(|sent| self.unechoed.back().map_or(sent, |last| last.tick))
            && std::mem::take(&mut self.has_withheld)
        {
            self.send(1, sent + 1, Vec::new(), pace);
        }
        let laggards = ledger
            .seats
            .iter()
            .filter(|(_, seat)| seat.sent == ledger.complete() && self.stalled.is_multiple_of(PATIENCE));
        self.outbox.extend(laggards.map(|(&seat, laggard)| Message::Unseat { seat, sent: laggard.sent }));
    }

    /// The others are taken to go on as they were.
    fn guess(&self, ledger: &Ledger, seat: Option<u8>, number: u64) -> Tick {
        let mut tick = ledger.pending.get(&number).cloned().unwrap_or_default();
        let own = self.unechoed.iter().find(|sent| sent.tick == number && !sent.input.is_empty());
        tick.inputs.extend(seat.zip(own.map(|sent| sent.input.clone().into())));
        tick
    }
}

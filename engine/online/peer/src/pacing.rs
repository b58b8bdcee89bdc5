//! How far ahead input is given, how far is predicted, and keeping the players' clocks together. All counts in ticks.

use crate::ledger::{Pace, Seat};

/// Enough for a message that is lost, and sent again, both on its way to the relay and on its way from there.
const LONGEST_PREDICTION: f32 = 36.0;
const LONGEST_DELAY: f32 = 30.0;
/// Up to so much of the time that a message takes is hidden by delay, so that less needs correcting.
const LONGEST_EASY_DELAY: f32 = 4.0;
/// A clock is set by one tick in so many, which is too little to see.
const TURNS_A_CORRECTION: u64 = 6;

#[derive(Default)]
pub(crate) struct Pacing {
    round_trip: Option<f32>,
    /// How far this machine is ahead of the others.
    lead: f32,
}

impl Pacing {
    pub fn note_round_trip(&mut self, turns: u64) {
        let mean = self.round_trip.get_or_insert(turns as f32);
        *mean += (turns as f32 - *mean) * 0.02;
    }

    fn way_from(&self, other: &Seat) -> f32 {
        (self.round_trip.unwrap_or(0.0) + f32::from(other.pace.round_trip)) / 2.0
    }

    /// With how far it may predict. `affordable` is how many ticks it has the time to play again; with none, it is in lockstep.
    pub fn pace<'a>(&self, others: impl Iterator<Item = &'a Seat>, affordable: u32) -> (Pace, u64) {
        let (way, reach) =
            (others.map(|seat| self.way_from(seat)).fold(0.0, f32::max), (affordable as f32).min(LONGEST_PREDICTION));
        let delay = (1.0 + way / 4.0).min(LONGEST_EASY_DELAY).max(way + 3.0 - reach).min(LONGEST_DELAY);
        (Pace { delay: delay as u8, round_trip: self.round_trip.unwrap_or(0.0) as u8 }, reach as u64)
    }

    /// How many ticks to run in this turn.
    pub fn ticks_due<'a>(&mut self, others: impl Iterator<Item = &'a Seat>, shown: u64, turn: u64) -> u32 {
        let leads = others
            .map(|seat| (shown as i64 - seat.sent as i64) as f32 + f32::from(seat.pace.delay) - self.way_from(seat));
        let (sum, count) = leads.fold((0.0, 0.0), |(sum, count), lead| (sum + lead.clamp(-20.0, 20.0), count + 1.0));
        self.lead += (sum / f32::max(count, 1.0) - self.lead) * 0.03;
        if self.lead.abs() < 2.5 || !turn.is_multiple_of(TURNS_A_CORRECTION) {
            return 1;
        }
        self.lead -= self.lead.signum();
        if self.lead > 0.0 { 0 } else { 2 }
    }
}

//! Who plays, and what each has done in the ticks that are not yet confirmed.
//!
//! It follows from the room's messages alone. All members get those in one order, so all keep the same ledger, and none
//! is needed to decide anything. What is said out of turn is passed over by all alike.

use std::collections::BTreeMap;

use lindwurm_rooms::{MOST_MEMBERS, Member};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub const MOST_INPUT_BYTES: usize = 2048;
pub(crate) const MOST_SEATS: u8 = 16;
/// No player can give input for a tick further than this past the slowest one's.
const FARTHEST_AHEAD: u64 = 300;
/// A machine with more ticks than this to confirm gives up.
pub(crate) const FARTHEST_BEHIND: u64 = 7200;

/// What is said to the whole room.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Message {
    /// For so many more ticks, in the last of which this was done.
    Input {
        ticks: u8,
        input: ByteBuf,
        pace: Pace,
    },
    /// Asks for the state.
    Hello {
        content: u64,
        takes_edits: bool,
    },
    /// Asks for this seat, or else the first that is free.
    Sit(u8),
    /// Takes a seat from one who has given nothing since this tick, and so holds all up.
    Unseat {
        seat: u8,
        sent: u64,
    },
    Begin,
    Hash {
        tick: u64,
        hash: u64,
    },
    Edit {
        content: u64,
        files: ByteBuf,
    },
}

/// In ticks: how far ahead a player gives input, and how long a message takes to the relay and back.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pace {
    pub delay: u8,
    pub round_trip: u8,
}

/// All that comes from outside in one tick.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tick {
    /// Each seat with whether it is taken or left, in order.
    pub seating: Vec<(u8, bool)>,
    pub edit: Option<ByteBuf>,
    /// By seat, from 1.
    pub inputs: BTreeMap<u8, ByteBuf>,
}

/// How a room's game is to begin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Terms {
    /// A hash of all that must be the same on each machine.
    pub content: u64,
    pub fewest: u8,
    pub most: u8,
    pub origin: ByteBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub member: Member,
    /// The last tick that it has given input for.
    pub sent: u64,
    pub pace: Pace,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub terms: Terms,
    /// Those who have the same content, each with whether it takes edits. The first leads.
    pub members: BTreeMap<Member, bool>,
    pub seats: BTreeMap<u8, Seat>,
    pub has_begun: bool,
    pub confirmed: u64,
    /// The seats as of the confirmed tick.
    pub seated: Vec<u8>,
    /// The last tick that anyone has given input for.
    frontier: u64,
    pub pending: BTreeMap<u64, Tick>,
}

impl Ledger {
    pub fn new(terms: Terms, founder: Member, takes_edits: bool) -> Self {
        let (seats, seated, pending) = Default::default();
        Self {
            terms,
            members: [(founder, takes_edits)].into(),
            seats,
            has_begun: false,
            confirmed: 0,
            seated,
            frontier: 0,
            pending,
        }
    }

    /// Whether one that has come from another machine can be gone on with.
    pub fn is_sound(&self) -> bool {
        let is_a_seat = |seat: &u8| (1..=self.terms.most.min(MOST_SEATS)).contains(seat);
        let ticks = self.confirmed..=self.frontier;
        self.terms.most <= MOST_SEATS
            && self.confirmed < 1 << 48
            && self.frontier.checked_sub(self.confirmed).is_some_and(|ahead| ahead <= FARTHEST_BEHIND + FARTHEST_AHEAD)
            && self.members.len() <= MOST_MEMBERS
            && self.seats.iter().all(|(number, seat)| is_a_seat(number) && ticks.contains(&seat.sent))
            && self.seated.iter().all(is_a_seat)
            && self
                .pending
                .values()
                .all(|tick| tick.inputs.keys().chain(tick.seating.iter().map(|(seat, _)| seat)).all(is_a_seat))
    }

    pub fn leader(&self) -> Option<Member> {
        self.members.keys().next().copied()
    }

    pub fn seat_of(&self, member: Member) -> Option<u8> {
        self.seats.iter().find(|(_, seat)| seat.member == member).map(|(&number, _)| number)
    }

    /// The last tick of which all is known.
    pub fn complete(&self) -> u64 {
        self.seats.values().map(|seat| seat.sent).min().unwrap_or(self.frontier)
    }

    pub fn take_confirmed(&mut self) -> Tick {
        self.confirmed += 1;
        let tick = self.pending.remove(&self.confirmed).unwrap_or_default();
        for &(seat, is_taken) in &tick.seating {
            self.seated.retain(|&other| other != seat);
            self.seated.extend(is_taken.then_some(seat));
        }
        tick
    }

    /// Gives the tick that something new is known of, as [`Self::hear`] does.
    pub fn unseat(&mut self, member: Member) -> Option<u64> {
        let number = self.seat_of(member)?;
        let tick = self.seats.remove(&number).filter(|_| self.has_begun)?.sent + 1;
        self.pending.entry(tick).or_default().seating.push((number, false));
        Some(tick)
    }

    fn begin(&mut self) {
        self.has_begun = true;
        self.seated = self.seats.keys().copied().collect();
    }

    /// Gives the tick in which more happens than was known.
    pub fn hear(&mut self, from: Member, message: Message) -> Option<u64> {
        let (leads, own) = (self.leader() == Some(from), self.seat_of(from));
        match message {
            Message::Hello { content, takes_edits } if content == self.terms.content => {
                _ = self.members.insert(from, takes_edits);
            }
            Message::Input { ticks: ticks @ 1..=2, input, pace }
                if self.has_begun && input.len() <= MOST_INPUT_BYTES =>
            {
                let (limit, seat) = (self.complete() + FARTHEST_AHEAD, self.seats.get_mut(&own?)?);
                seat.sent = Some(seat.sent + u64::from(ticks)).filter(|&sent| sent <= limit)?;
                seat.pace = pace;
                self.frontier = self.frontier.max(seat.sent);
                if !input.is_empty() {
                    self.pending.entry(seat.sent).or_default().inputs.insert(own?, input);
                    return Some(seat.sent);
                }
            }
            Message::Sit(wish) if own.is_none() && self.members.contains_key(&from) => {
                let seats = 1..=self.terms.most;
                let number = [wish]
                    .into_iter()
                    .chain(seats.clone())
                    .find(|number| seats.contains(number) && !self.seats.contains_key(number))?;
                self.seats.insert(number, Seat { member: from, sent: self.frontier, pace: Pace::default() });
                if self.has_begun {
                    self.pending.entry(self.frontier + 1).or_default().seating.push((number, true));
                    return Some(self.frontier + 1);
                }
                if self.seats.len() == self.terms.most.into() {
                    self.begin();
                }
            }
            Message::Unseat { seat, sent } => {
                let laggard = self
                    .seats
                    .get(&seat)
                    .filter(|seat| seat.sent == sent && sent == self.complete() && sent < self.frontier)?
                    .member;
                if self.members.keys().find(|&&member| member != laggard) == Some(&from) {
                    return self.unseat(laggard);
                }
            }
            Message::Begin if leads && !self.has_begun && self.seats.len() >= self.terms.fewest.into() => self.begin(),
            Message::Edit { content, files } if self.takes_edits_from(from) => {
                self.terms.content = content;
                if self.has_begun {
                    self.pending.entry(self.frontier + 1).or_default().edit = Some(files);
                    return Some(self.frontier + 1);
                }
            }
            _ => {}
        }
        None
    }

    pub fn has_pending_edit(&self) -> bool {
        self.pending.values().any(|tick| tick.edit.is_some())
    }

    pub fn takes_edits_from(&self, member: Member) -> bool {
        self.leader() == Some(member) && self.members.values().skip(1).all(|&takes_edits| takes_edits)
    }
}

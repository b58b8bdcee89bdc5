//! Sending the whole state to one member, piece by piece.

use std::collections::{BTreeMap, VecDeque};

use lindwurm_rooms::Member;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::Simulation;
use crate::ledger::Ledger;

pub(crate) const MOST_BYTES: usize = 32 << 20;
const PIECE: usize = 16 << 10;
/// A state is costly to make, so no member gets one more often.
const TURNS_BETWEEN_ANSWERS: u64 = 30;

/// What the leader answers a `Hello` with.
#[derive(Serialize, Deserialize)]
pub(crate) enum Answer {
    /// As of that `Hello`. There is no snapshot before the game begins.
    State(Box<Ledger>, ByteBuf),
    /// The leader's list of its content, for finding the difference.
    OtherContent(ByteBuf),
    TooLarge,
    /// The member is to ask again. No `Hello` is left without an answer, since it would wait for that.
    NotYet,
}

impl Answer {
    /// For one who has this content.
    pub fn to(content: u64, ledger: &Ledger, game: &mut dyn Simulation) -> Self {
        // Until an edit's tick is confirmed, the ledger names other content than the game has.
        if ledger.has_pending_edit() {
            Self::NotYet
        } else if content == ledger.terms.content {
            Self::State(ledger.clone().into(), if ledger.has_begun { game.snapshot() } else { Vec::new() }.into())
        } else {
            Self::OtherContent(game.list_content().into())
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Piece {
    pub is_last: bool,
    pub bytes: ByteBuf,
}

/// What the leader has still to send, by member.
#[derive(Default)]
pub(crate) struct Answers(BTreeMap<Member, Owed>);

#[derive(Default)]
struct Owed {
    /// The first turn in which it may get more than [`Answer::NotYet`].
    rests_until: u64,
    pieces: VecDeque<Piece>,
}

impl Answers {
    /// A member that asks before it has all of the last answer gets no other.
    pub fn give(&mut self, to: Member, turn: u64, make: impl FnOnce() -> Result<Answer, String>) -> Result<(), String> {
        let owed = self.0.entry(to).or_default();
        if owed.pieces.is_empty() {
            let answer = if turn < owed.rests_until { Answer::NotYet } else { make()? };
            if !matches!(answer, Answer::NotYet) {
                owed.rests_until = turn + TURNS_BETWEEN_ANSWERS;
            }
            owed.pieces = pieces(&answer);
        }
        Ok(())
    }

    /// The members take turns, so that one who keeps asking holds up no other.
    pub fn next_piece(&mut self, turn: u64) -> Option<(Member, Piece)> {
        let waiting = self.0.values().filter(|owed| !owed.pieces.is_empty()).count();
        let due = turn.checked_rem(waiting as u64)? as usize;
        let (&to, owed) = self.0.iter_mut().filter(|(_, owed)| !owed.pieces.is_empty()).nth(due)?;
        Some((to, owed.pieces.pop_front()?))
    }

    pub fn forget(&mut self, member: Member) {
        self.0.remove(&member);
    }
}

fn pieces(answer: &Answer) -> VecDeque<Piece> {
    let whole = Some(lindwurm_rooms::encode(answer))
        .filter(|whole| whole.len() <= MOST_BYTES)
        .unwrap_or_else(|| lindwurm_rooms::encode(&Answer::TooLarge));
    let count = whole.len().div_ceil(PIECE);
    (1..)
        .zip(whole.chunks(PIECE))
        .map(|(number, bytes)| Piece { is_last: number == count, bytes: bytes.to_vec().into() })
        .collect()
}

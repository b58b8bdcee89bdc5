//! Sending the whole state to one member, piece by piece.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::ledger::Ledger;

pub(crate) const MOST_BYTES: usize = 32 << 20;
const PIECE: usize = 16 << 10;

/// What the leader answers a `Hello` with.
#[derive(Serialize, Deserialize)]
pub(crate) enum Answer {
    /// As of that `Hello`. There is no snapshot before the game begins.
    State(Box<Ledger>, ByteBuf),
    /// The leader's list of its content, for finding the difference.
    OtherContent(ByteBuf),
    TooLarge,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Piece {
    pub is_last: bool,
    pub bytes: ByteBuf,
}

pub(crate) fn pieces(answer: &Answer) -> Vec<Piece> {
    let whole = Some(lindwurm_rooms::encode(answer))
        .filter(|whole| whole.len() <= MOST_BYTES)
        .unwrap_or_else(|| lindwurm_rooms::encode(&Answer::TooLarge));
    let count = whole.len().div_ceil(PIECE);
    (1..)
        .zip(whole.chunks(PIECE))
        .map(|(number, bytes)| Piece { is_last: number == count, bytes: bytes.to_vec().into() })
        .collect()
}

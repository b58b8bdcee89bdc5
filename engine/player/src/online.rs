//! Playing online. A machine then has three games: the confirmed and the shown copy of the shared one, which a [`Table`]
//! holds, and one of its own, which has the player's settings and runs the Game's `online_menu`.

mod content;
mod edition;
mod heard;
mod referee;
pub(crate) mod rehearsal;
mod snapshot;
mod table;

pub(crate) use self::edition::Edition;
pub(crate) use self::referee::Origin;
pub(crate) use self::snapshot::AssetBytes;
pub(crate) use self::table::{Happening, Playing, Table};

/// How a run goes online.
#[derive(Clone, Default)]
pub struct OnlineOptions {
    /// In place of the Game's own.
    pub relay: Option<String>,
    /// It is entered at once.
    pub room: Option<String>,
    pub watches: bool,
    pub takes_edits: bool,
}

/// The fewest and the most.
pub fn online_players(program: &lindwurm_program::Program) -> Option<(u8, u8)> {
    let counts = program.object(program.game?)?.value(lindwurm_base::native!("online_players"));
    let count = |value: &lindwurm_program::Value| Some(value.as_float()? as u8);
    count(counts.items().first()?).zip(count(counts.items().last()?))
}

pub(crate) fn relay_of(program: &lindwurm_program::Program) -> String {
    let game = program.game.and_then(|game| program.object(game));
    game.and_then(|game| Some(game.value(lindwurm_base::native!("relay")).as_str()?.to_owned())).unwrap_or_default()
}

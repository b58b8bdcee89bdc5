//! What a game knows of playing online. The network itself is the host's affair.

mod sight;

use glam::Vec2;
use lindwurm_base::{native, schema_enum};
use lindwurm_vm::{Cell, Enum, Fault, List, ObjectId, Outcome, schema_struct};
use serde::{Deserialize, Serialize};

pub use self::sight::OwnSight;
use crate::bindings::Errors;
use crate::events::Pausing;
use crate::feature::{Declaration, Feature};
use crate::native::{Native, native_fn};
use crate::run::Run;
use crate::{Game, Request, World};
use lindwurm_world::Binder;

schema_enum! { pub enum OnlineState { Offline, Connecting, Gathering, Playing, Stalled, Reconnecting } }
schema_struct! { struct MouseState { pointer: Vec2, motion: Vec2, wheel: f64 } }

/// What scripts ask of the connection.
#[derive(Clone, Debug, PartialEq)]
pub enum Wish {
    Host,
    Join { code: String, watches: bool },
    Begin,
    Leave,
}

/// What only this machine knows. A confirmed game is never told of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connection {
    pub state: OnlineState,
    pub room: String,
    pub player: Option<u8>,
    pub leads: bool,
    pub notice: String,
}

/// The players of an online game, as a bit for each. It is no part of a save.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seats(u16);

impl Seats {
    pub fn of(players: impl IntoIterator<Item = u8>) -> Self {
        Self(players.into_iter().fold(0, |bits, player| bits | Self::bit(player)))
    }

    fn bit(player: u8) -> u16 {
        1_u16.checked_shl(u32::from(player).wrapping_sub(1)).unwrap_or(0)
    }

    pub fn players(self) -> impl Iterator<Item = u8> {
        (1..=16).filter(move |&player| self.0 & Self::bit(player) != 0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

#[derive(Clone)]
pub struct Online {
    sight: sight::Columns,
}

impl Feature for Online {
    const DECLARATION: Declaration = Declaration { natives: NATIVES, ..Declaration::EMPTY };

    fn bind(binder: &mut Binder) -> Self {
        Self { sight: sight::Columns::bind(binder.program()) }
    }
}

const NATIVES: &[Native] = &[
    native_fn!("Game.online_seats", |run, _, _this: ObjectId| -> List<i64> {
        run.world.state.seats.players().map(i64::from).collect()
    }),
    native_fn!("Game.acting_player", |run, _, _this: ObjectId| -> i64 {
        run.world.acting_player().unwrap_or(1).into()
    }),
    native_fn!("Game.online_state", |run, _, _this: ObjectId| -> Enum<OnlineState> {
        Enum(run.world.state.connection.state)
    }),
    native_fn!("Game.online_room", |run, _, _this: ObjectId| -> String { run.world.state.connection.room.clone() }),
    native_fn!("Game.online_player", |run, _, _this: ObjectId| -> i64 {
        run.world.state.connection.player.unwrap_or(0).into()
    }),
    native_fn!("Game.online_is_host", |run, _, _this: ObjectId| -> bool { run.world.state.connection.leads }),
    native_fn!("Game.online_notice", |run, _, _this: ObjectId| -> String { run.world.state.connection.notice.clone() }),
    native_fn!("mouse_of(int)", |run, _, player: i64| -> MouseState {
        let (pointer, motion, wheel) = run.world.mouse_of(player.try_into().unwrap_or(0));
        MouseState { pointer, motion, wheel }
    }),
    native_fn!("host_online()", |run, _| wish(run, Wish::Host)?),
    native_fn!("join_online(string,bool)", |run, _, code: String, spectate: bool| wish(
        run,
        Wish::Join { code, watches: spectate }
    )?),
    native_fn!("begin_online()", |run, _| wish(run, Wish::Begin)?),
    native_fn!("leave_online()", |run, _| wish(run, Wish::Leave)?),
];

fn wish(run: &mut Run, wish: Wish) -> Outcome {
    if !run.world.may_be_online() {
        return Err(Fault::new("the Game has no `online_players`"));
    }
    if wish == Wish::Leave {
        run.world.note_leaver();
    }
    run.world.state.requests.push(Request::Online(wish))
}

impl World {
    pub fn seats(&self) -> Seats {
        self.state.seats
    }

    pub fn connection(&self) -> &Connection {
        &self.state.connection
    }

    /// The player whose keys and pointer this machine has.
    pub fn own_player(&self) -> u8 {
        self.state.connection.player.filter(|_| self.state.is_shared).unwrap_or(1)
    }

    /// Whether this is one of the copies of an online game.
    pub fn is_shared(&self) -> bool {
        self.state.is_shared
    }

    /// Whether this is the copy that is the same on all machines, and not the one that a machine shows.
    pub(crate) fn is_confirmed_copy(&self) -> bool {
        self.state.is_shared && self.state.connection.state == OnlineState::Offline
    }

    /// Online, whose input is being handled.
    pub(crate) fn acting_player(&self) -> Option<u8> {
        self.dispatch.giver.filter(|_| self.state.is_shared)
    }

    /// `quit()` or `leave_online()` has been called.
    pub(crate) fn note_leaver(&mut self) {
        let leaver = self.acting_player().filter(|player| !self.outbox.leavers.contains(player));
        self.outbox.leavers.extend(leaver);
    }

    pub(crate) fn may_be_online(&self) -> bool {
        self.store.item_count(self.store.game(), self.features.online.sight.game.online_players) > 0
    }
}

impl Game {
    /// Between two ticks: a player takes a seat of a shared game, or leaves it.
    pub fn seat(&mut self, player: u8, is_taken: bool) {
        let state = &mut self.world.state;
        state.is_shared = true;
        state.seats =
            Seats(if is_taken { state.seats.0 | Seats::bit(player) } else { state.seats.0 & !Seats::bit(player) });
        state.input.let_go_of(player);
        let event = if is_taken { native!("player_joined") } else { native!("player_left") };
        self.play(|run| run.broadcast(event, Cell::words(&[player.into()]), Pausing::Ignored));
    }

    /// `seats` are those of the room, for a game that is not the shared one.
    pub fn tell_connection(&mut self, connection: &Connection, seats: Option<Seats>) {
        let state = &mut self.world.state;
        if state.connection != *connection || seats.is_some_and(|seats| seats != state.seats) {
            state.connection.clone_from(connection);
            state.seats = seats.unwrap_or(state.seats);
            if seats.is_some() {
                self.run(|run| run.evaluate_bindings(Errors::Report));
            }
        }
    }
}

use std::time::Duration;

use lindwurm_rooms::{Conditions, Entry, Request, SimulatedRelay, VERSION, encode};

use crate::ledger::{Message, Pace};
use crate::{Invitation, Peer, Phase, Simulation, Status, Terms, Tick};

/// A game whose state is a hash of all that has happened.
#[derive(Default)]
struct Toy {
    content: u64,
    confirmed: u64,
    shown: u64,
    seating: Vec<(u8, bool)>,
    affordable: u32,
    replayed: u64,
    was_wrong: u32,
    inputs: u64,
    takes_edits: bool,
}

fn after(state: u64, number: u64, tick: &Tick) -> u64 {
    encode(&(number, tick)).iter().fold(state, |state, &byte| state.wrapping_mul(31).wrapping_add(byte.into()))
}

impl Simulation for Toy {
    fn content(&self) -> u64 {
        self.content
    }
    fn list_content(&self) -> Vec<u8> {
        vec![self.content as u8]
    }
    fn reconcile_content(&mut self, list: &[u8]) -> Result<(), String> {
        if !self.takes_edits || self.content == list[0].into() {
            return Err(format!("{list:?} against {}", self.content));
        }
        self.content = list[0].into();
        Ok(())
    }
    fn take_edit(&mut self, files: &[u8]) -> Result<(), String> {
        self.content = files[0].into();
        Ok(())
    }
    fn begin(&mut self, origin: &[u8], _: &[u8]) -> Result<(), String> {
        self.confirmed = origin[0].into();
        Ok(())
    }
    fn snapshot(&mut self) -> Vec<u8> {
        self.confirmed.to_le_bytes().into()
    }
    fn adopt(&mut self, snapshot: &[u8], _: u64, _: &[u8], was_wrong: bool) -> Result<(), String> {
        self.was_wrong += u32::from(was_wrong);
        self.confirmed = u64::from_le_bytes(snapshot.try_into().unwrap());
        Ok(())
    }
    fn confirm(&mut self, number: u64, tick: &Tick) -> Result<bool, String> {
        self.seating.extend(&tick.seating);
        self.content = tick.edit.as_ref().map_or(self.content, |files| files[0].into());
        self.confirmed = after(self.confirmed, number, tick);
        Ok(true)
    }
    fn hash(&self) -> u64 {
        self.confirmed
    }
    fn roll_back(&mut self) {
        self.shown = self.confirmed;
    }
    fn predict(&mut self, number: u64, tick: &Tick, is_replay: bool) {
        self.replayed += u64::from(is_replay);
        self.shown = after(self.shown, number, tick);
    }
    fn affordable_replay(&self) -> u32 {
        self.affordable
    }
    fn take_input(&mut self, _: u64) -> Vec<u8> {
        self.inputs += 1;
        if self.inputs.is_multiple_of(7) { vec![self.inputs as u8] } else { Vec::new() }
    }
}

struct Room {
    relay: SimulatedRelay,
    machines: Vec<(Peer, Toy)>,
    affordable: u32,
    takes_edits: bool,
}

impl Room {
    /// Two players who take edits, over a link with so much delay. The game has only just begun.
    fn edited_live(delay: u64) -> Self {
        let mut room = Self::gathering(delay);
        room.machines[0].0.begin();
        room.pass_until(|status| status.phase == Phase::Playing);
        room
    }

    fn gathering(delay: u64) -> Self {
        let relay = SimulatedRelay::new(Conditions { delay: Duration::from_millis(delay), loss: 0.0 }, 0);
        let mut room = Self { relay, machines: Vec::new(), affordable: 20, takes_edits: true };
        for count in 1..=2 {
            room.knock(0, false);
            room.pass_until(|status| status.seats.len() == count);
        }
        room
    }

    fn edit(&mut self, content: u8) {
        self.machines[0].0.share_edit(content.into(), vec![content]).unwrap();
    }

    /// Until that holds of the first machine, which must be within three seconds.
    #[track_caller]
    fn pass_until(&mut self, holds: impl Fn(Status) -> bool) {
        let came_about = (0..180).any(|_| {
            self.pass(1);
            holds(self.machines[0].0.status())
        });
        assert!(came_about, "{:?}", self.machines.iter().map(|(peer, _)| peer.status()).collect::<Vec<_>>());
    }

    fn new(seed: u64, affordable: u32) -> Self {
        let conditions = Conditions { delay: Duration::from_millis(150), loss: 0.05 };
        let mut room =
            Self { relay: SimulatedRelay::new(conditions, seed), machines: Vec::new(), affordable, takes_edits: false };
        (0..3).for_each(|_| room.enter(0, false));
        room
    }

    fn enter(&mut self, content: u64, watches: bool) {
        self.knock(content, watches);
        self.pass(60);
    }

    fn knock(&mut self, content: u64, watches: bool) {
        let takes_edits = self.takes_edits;
        let (relay, terms) =
            (self.relay.clone(), Terms { content, fewest: 2, most: 3, origin: vec![self.machines.len() as u8].into() });
        let invitation =
            Invitation { room: "a".to_owned(), entry: Entry::OpenOrJoin, terms, watches, takes_edits, seat: 1 };
        self.machines.push((
            Peer::new(Box::new(move || relay.connect()), invitation),
            Toy { content, affordable: self.affordable, takes_edits, ..Toy::default() },
        ));
    }

    fn pass(&mut self, turns: u32) {
        for _ in 0..turns {
            self.relay.pass(Duration::from_secs(1) / 60);
            self.machines.iter_mut().for_each(|(peer, toy)| peer.turn(toy));
        }
    }

    /// Brings all to one tick, and gives it.
    #[track_caller]
    fn agree(&mut self) -> u64 {
        let last = self.machines.iter().map(|(peer, _)| peer.status().shown).max().unwrap() + 60;
        self.machines.iter_mut().for_each(|(peer, _)| peer.last_tick = last);
        self.pass(280);
        let first = self.machines[0].1.confirmed;
        for (peer, toy) in &self.machines {
            assert_eq!(
                (peer.status().confirmed, toy.confirmed, toy.shown),
                (last, first, first),
                "{:?}",
                peer.status()
            );
        }
        last
    }
}

#[test]
fn three_keep_in_step_and_nearly_up_with_the_clock() {
    for seed in 0..8 {
        let mut room = Room::new(seed, 40);
        room.pass(1800);
        let ticks = room.agree();
        assert!(ticks > 1750 && room.machines[0].1.replayed > 0, "{ticks}");
    }
}

#[test]
fn a_founder_that_comes_back_to_anothers_game_is_no_founder_of_that() {
    let mut room = Room::new(0, 20);
    room.pass(100);
    assert!(room.machines[0].0.status().is_founder);
    let founder = room.machines.swap_remove(0);
    room.machines.drain(1..);
    (0..3).for_each(|client| room.relay.cut(client));
    room.pass(30);
    room.machines[0].0 = Peer::new(
        Box::new({
            let relay = room.relay.clone();
            move || relay.connect()
        }),
        Invitation {
            room: "a".to_owned(),
            entry: Entry::OpenOrJoin,
            terms: Terms { content: 0, fewest: 2, most: 2, origin: vec![77].into() },
            watches: false,
            takes_edits: false,
            seat: 1,
        },
    );
    room.pass(60);
    room.machines.push(founder);
    room.pass(300);
    let status = room.machines[1].0.status();
    assert_eq!((status.seat, status.is_founder), (Some(2), false));
}

#[test]
fn a_game_with_no_time_to_replay_waits_in_lockstep() {
    let mut room = Room::new(1, 0);
    room.pass(1800);
    assert!(room.agree() > 1000 && room.machines.iter().all(|(_, toy)| toy.replayed == 0));
}

#[test]
fn one_watches_one_comes_back_and_the_first_leaves() {
    for seed in 0..8 {
        let mut room = Room::new(seed, 20);
        room.enter(0, true);
        room.relay.cut(1);
        room.pass(400);
        room.machines.remove(0);
        room.pass(100);
        room.enter(0, false);
        room.pass(200);
        room.agree();
        let seats: Vec<_> = room.machines.iter().map(|(peer, _)| peer.status().seat).collect();
        assert_eq!(seats, [Some(2), Some(3), None, Some(1)]);
        assert_eq!(room.machines[1].1.seating, [(2, false), (2, true), (1, false), (1, true)]);
    }
}

#[test]
fn all_come_back_when_the_relay_has_forgotten_them() {
    let mut room = Room::new(3, 20);
    room.pass(200);
    (0..3).for_each(|client| room.relay.cut(client));
    room.pass(600);
    assert!(room.agree() > 500 && room.machines.iter().all(|(peer, _)| peer.status().seat.is_some()));
}

#[test]
fn other_content_is_named_and_a_mismatch_is_mended() {
    let mut room = Room::new(2, 20);
    room.enter(9, false);
    room.pass(60);
    let status = room.machines.pop().unwrap().0.status();
    assert_eq!((status.phase, status.failure.as_deref()), (Phase::Ended, Some("[0] against 9")));
    room.machines[2].1.confirmed += 1;
    room.pass(400);
    room.agree();
    assert_eq!(room.machines.iter().map(|(_, toy)| toy.was_wrong).collect::<Vec<_>>(), [0, 0, 1]);
}

#[test]
fn a_player_joins_at_any_moment_around_the_hosts_edits() {
    for (delay, joins, edits_again) in
        [0, 100].into_iter().flat_map(|delay| (0..40).map(move |it| (delay, it / 4, it % 4 * 12)))
    {
        let mut room = Room::edited_live(delay);
        room.edit(1);
        room.pass(joins);
        room.knock(0, false);
        room.pass(edits_again);
        room.edit(2);
        room.pass_until(|status| status.seats.len() == 3);
        room.agree();
        assert!(room.machines.iter().all(|(_, toy)| toy.content == 2 && toy.was_wrong == 0));
    }
}

#[test]
fn an_edit_counts_at_any_moment_around_the_beginning() {
    for (content, wait) in [0, 1].into_iter().flat_map(|content| (0..20).map(move |wait| (content, wait))) {
        let mut room = Room::gathering(50);
        if content == 0 {
            room.knock(0, false);
            room.pass(wait);
            room.edit(1);
        } else {
            room.edit(1);
            room.pass(wait);
            room.knock(1, false);
        }
        room.pass_until(|status| status.phase == Phase::Playing);
        room.agree();
        assert!(room.machines.iter().all(|(_, toy)| toy.content == 1 && toy.was_wrong == 0));
    }
}

#[test]
fn a_newcomer_gets_in_though_the_host_leaves_meanwhile() {
    for wait in 0..20 {
        let mut room = Room::edited_live(50);
        room.knock(0, false);
        room.pass(wait);
        room.relay.cut(0);
        room.machines.remove(0);
        room.pass(200);
        room.agree();
        assert_eq!(room.machines[0].0.status().seats.len(), 2);
    }
}

#[test]
fn a_newcomer_never_founds_a_room_with_anothers_edits() {
    for wait in 0..40 {
        let mut room = Room::edited_live(50);
        room.edit(1);
        room.pass(30);
        room.knock(0, false);
        room.pass(wait);
        room.relay.cut(0);
        room.relay.cut(1);
        room.machines.drain(..2);
        room.pass(200);
        let (peer, toy) = &room.machines[0];
        assert!(!peer.status().is_founder || toy.content == 0, "{wait}");
    }
}

#[test]
fn a_player_who_was_away_gets_the_edit_that_it_missed() {
    let mut room = Room::edited_live(50);
    room.relay.cut(1);
    room.pass_until(|status| status.seats == [1]);
    room.edit(1);
    room.pass_until(|status| status.seats == [1, 2]);
    room.agree();
    assert_eq!(room.machines[1].1.content, 1);
}

#[test]
fn a_mismatch_just_after_joining_costs_no_seat() {
    for wait in (0..60).step_by(5) {
        let mut room = Room::edited_live(0);
        room.pass(wait);
        room.knock(0, false);
        room.pass_until(|status| status.seats.len() == 3);
        room.machines[2].1.confirmed += 1;
        room.pass(400);
        room.agree();
        assert_eq!((room.machines[2].1.was_wrong, &room.machines[0].1.seating[..]), (1, &[(3, true)][..]));
    }
}

#[test]
fn a_member_who_says_anything_at_all_cannot_part_the_others_or_hold_them_up() {
    for seed in 0..8 {
        let (mut room, mut random) = (Room::new(seed, 20), fastrand::Rng::with_seed(seed));
        room.machines.pop();
        let mut rogue = room.relay.connect();
        rogue.send(encode(&Request::Enter { version: VERSION, room: "a".to_owned(), entry: Entry::Join }));
        for round in 0..1500 {
            let pace = Pace { delay: random.u8(..), round_trip: random.u8(..) };
            let mut bytes = encode(&match random.u8(..7) {
                0 => Message::Hello { content: 0, takes_edits: true },
                1 => Message::Sit(random.u8(..5)),
                2 => Message::Unseat { seat: random.u8(..4), sent: room.machines[0].0.status().confirmed },
                3 => Message::Hash { tick: 60 * random.u64(..30), hash: 1 },
                4 => Message::Edit { content: 5, files: vec![1].into() },
                _ => Message::Input { ticks: random.u8(..4), input: vec![1].into(), pace },
            });
            let at = random.usize(..4 * bytes.len());
            bytes.get_mut(at).into_iter().for_each(|byte| *byte = random.u8(..));
            let request = if round >= 600 {
                Request::Ping
            } else if random.bool() {
                Request::Say(bytes.into())
            } else {
                Request::Whisper(random.u32(..2), bytes.into())
            };
            rogue.send(encode(&request));
            room.pass(1);
        }
        // It may hold a seat for its 600 turns, and is then waited for once.
        let ticks = room.agree();
        assert!(ticks > 600, "{ticks}");
        assert!(room.machines.iter().all(|(peer, toy)| toy.was_wrong == 0 && peer.status().seats == [1, 2]));
    }
}

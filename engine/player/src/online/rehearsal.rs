//! Plays a Test again on several peers over a bad link, and compares each with the run on one machine.

use std::collections::BTreeMap;
use std::sync::Arc;

use lindwurm_peer::{Entry, Invitation, Peer, Phase, Terms};
use lindwurm_program::code::Function;
use lindwurm_rooms::{Conditions, SimulatedRelay};
use lindwurm_runtime::{Input, Setup};

use super::table::Cue;
use super::{AssetBytes, Edition, Happening, Origin, Playing, Table, online_players};
use crate::Session;
use crate::clock::TICK;

const TICKS_A_COMPARISON: u64 = 30;

/// All that a Test has done to its game, and how that went.
#[derive(Default)]
pub struct Trace {
    cues: BTreeMap<u64, Cue>,
    hashes: BTreeMap<u64, u64>,
    last: Option<(u64, u64)>,
}

pub struct OnlineCost {
    /// For each player, in bytes a second.
    pub sent: f64,
    pub received: f64,
    /// Of going back [`Self::TICKS`] and playing them again, in plain ticks.
    pub replay: f64,
}

impl OnlineCost {
    pub const TICKS: u32 = 8;
}

impl Trace {
    /// Before the tick with this number.
    pub(crate) fn note_input(&mut self, tick: u64, input: &Input) {
        let player = input.clone().player_mut().map_or(1, |player| *player);
        self.cues.entry(tick).or_default().inputs.entry(player).or_default().push(input.clone());
    }

    pub(crate) fn note_code(&mut self, tick: u64, scene: Option<lindwurm_base::Name>, code: &Arc<Function>) {
        let cue = self.cues.entry(tick).or_default();
        cue.code
            .push((cue.inputs.get(&1).map_or(0, Vec::len), super::table::SceneCode { scene, function: code.clone() }));
    }

    pub(crate) fn note_tick(&mut self, tick: u64, world: &lindwurm_runtime::World, is_the_last_of_a_step: bool) {
        if tick.is_multiple_of(TICKS_A_COMPARISON) {
            self.hashes.insert(tick, world.hash());
        } else if is_the_last_of_a_step {
            self.last = Some((tick, world.hash()));
        }
    }
}

impl Session<'_> {
    /// Plays what its [`Trace`] holds on a peer for each player, and on one more that begins to watch in the middle.
    ///
    /// # Errors
    /// How that went otherwise.
    pub fn rehearse_online(&mut self, conditions: Conditions, budget: Option<u64>) -> Result<OnlineCost, String> {
        let (Trace { cues, mut hashes, last }, ticks) = (self.trace.take().unwrap_or_default(), self.steps);
        hashes.extend(last);
        let (fewest, most) = online_players(&self.build.program).ok_or("the Game has no `online_players`")?;
        let players = cues.values().flat_map(|cue| cue.inputs.keys().copied()).fold(fewest, u8::max);
        if players > most {
            return Err(format!("the Test has player {players}, and the Game's `online_players` are {most} at most"));
        }
        let (edition, cues) = (Edition::of(self.driver, self.build.clone(), AssetBytes::InProject), Arc::new(cues));
        let origin = Origin { seed: self.recording.seed, scene: self.recording.scene, ..Origin::default() }.to_bytes();
        let (relay, terms) = (
            SimulatedRelay::new(conditions, self.recording.seed),
            Terms { content: edition.content_hash(), fewest: players, most: players, origin: origin.into() },
        );
        let machine = |seat: u8| {
            let (relay, mut table) = (relay.clone(), Table::new(edition.clone(), Setup { budget, ..Setup::default() }));
            (table.cues, table.hashes) = (Some(cues.clone()), hashes.clone());
            table.connection.player = (seat <= players).then_some(seat);
            let invitation = Invitation {
                room: "test".to_owned(),
                entry: Entry::OpenOrJoin,
                terms: terms.clone(),
                watches: seat > players,
                takes_edits: false,
                seat,
            };
            let mut peer = Peer::new(Box::new(move || relay.connect()), invitation);
            peer.last_tick = ticks;
            (peer, table)
        };
        let mut machines: Vec<_> = (1..=players).map(machine).collect();
        for turn in 1..20 * ticks + 3000 {
            relay.pass(TICK);
            for (number, (peer, table)) in (1..).zip(&mut machines) {
                peer.turn(&mut Playing { table, local: None });
                let status = peer.status();

                let mismatch = table
                    .happenings
                    .drain(..)
                    .find_map(|it| if let Happening::Mismatch(how, _) = it { Some(how) } else { None });
                mismatch.or(status.failure).map_or(Ok(()), |why| Err(format!("online, on machine {number}: {why}")))?;
            }
            if machines.len() == usize::from(players)
                && machines[0].0.status().confirmed >= ticks / 2
                && machines[0].0.status().phase == Phase::Playing
            {
                machines.push(machine(players + 1));
            } else if machines.len() > usize::from(players)
                && machines.iter().all(|(peer, table)| peer.status().confirmed == ticks && table.confirmed().is_some())
            {
                let [sent, received] = relay.traffic().map(|bytes| bytes as f64 / (TICK.as_secs_f64() * turn as f64));
                return self.compare(&machines, &hashes).map(|()| OnlineCost {
                    sent,
                    received,
                    replay: self.cost_of_replay(),
                });
            }
        }
        Err("online, the peers never came to the Test's end".to_owned())
    }

    /// Over the second that follows the Test's end.
    fn cost_of_replay(&self) -> f64 {
        let setup = || Setup { assets: self.build.simulated_assets(), ..Setup::default() };
        let [mut confirmed, mut shown] = [(); 2].map(|()| lindwurm_runtime::Game::start(&self.build.program, setup()));
        let time = |work: &mut dyn FnMut()| {
            let began = web_time::Instant::now();
            work();
            began.elapsed().as_secs_f64()
        };
        // The first round only warms the two up.
        let mut round = || {
            confirmed.copy(self.world());
            let plain = time(&mut || (0..60).for_each(|_| confirmed.tick()));
            confirmed.copy(self.world());
            let again = (0..60).map(|_| {
                confirmed.tick();
                time(&mut || {
                    shown.copy(confirmed.world());
                    (0..OnlineCost::TICKS).for_each(|_| shown.tick());
                })
            });
            again.sum::<f64>() / plain
        };
        round();
        round()
    }

    fn compare(&self, machines: &[(Peer, Table)], hashes: &BTreeMap<u64, u64>) -> Result<(), String> {
        for (number, (_, table)) in (1..).zip(machines) {
            let differing = hashes.iter().find(|&(tick, hash)| table.hashes.get(tick) != Some(hash));
            let (Some(confirmed), Some(shown)) = (table.confirmed(), &table.shown) else { continue };
            if let Some((tick, _)) = differing {
                return Err(format!(
                    "online, machine {number} differs from the local run by tick {tick}; at the end, {}",
                    confirmed.first_difference(self.world())
                ));
            }
            if shown.world().hash() != confirmed.hash() {
                return Err(format!(
                    "online, what machine {number} shows is not what is confirmed: {}",
                    shown.world().first_difference(confirmed)
                ));
            }
        }
        Ok(())
    }
}

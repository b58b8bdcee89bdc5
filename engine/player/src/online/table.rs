//! The two copies of a shared game, as a peer drives them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use lindwurm_driver::Build;
use lindwurm_peer::{MOST_INPUT_BYTES, Simulation, Tick};
use lindwurm_program::code::Function;
use lindwurm_runtime::features::online::{Connection, Seats, Wish};
use lindwurm_runtime::{Game, Input, Outbox, Preference, Request, Setup, SoundRequest, World};
use serde_bytes::ByteBuf;
use web_time::Instant;

use super::edition::Edition;
use super::heard::Heard;
use super::referee::{Referee, inputs_of};
use crate::Recording;

/// Of a frame, for playing ticks again.
const TIME_TO_REPLAY: Duration = Duration::from_millis(10);
/// More waits only while the game stands, and is stale by the time that it goes on.
const MOST_WAITING_INPUTS: usize = 256;

/// What the session must see to.
pub(crate) enum Happening {
    /// Of a confirmed tick, without its sounds.
    Told(Outbox),
    Sound(SoundRequest),
    HitStop(f32),
    Saved(String, Box<lindwurm_runtime::Capture>),
    Deleted(String),
    /// This machine's player has changed these in the shared game.
    Preferred(Vec<Preference>),
    Quit,
    Leave,
    Edited(Build),
    /// The game went otherwise than the host's: how, and all that led there.
    Mismatch(String, Box<Recording>),
}

/// A Test's part in a tick: its code, each after so many inputs, and for each player what it gives.
#[derive(Default)]
pub(crate) struct Cue {
    pub code: Vec<(usize, SceneCode)>,
    pub inputs: BTreeMap<u8, Vec<Input>>,
}

/// Code that was compiled for one scene. A wrong guess may have left a game in another.
pub(crate) struct SceneCode {
    pub scene: Option<lindwurm_base::Name>,
    pub function: Arc<Function>,
}

impl SceneCode {
    fn run(&self, game: &mut Game) {
        let store = &game.world().store;
        if store.name(store.scene()) == self.scene {
            _ = game.evaluate(&self.function);
        }
    }
}

pub(crate) struct Table {
    pub edition: Edition,
    setup: Setup,
    referee: Option<Referee>,
    pub shown: Option<Game>,
    pub connection: Connection,
    /// The machine's own, which the shown game has in place of the shared one's.
    pub preferences: Vec<Preference>,
    pub waiting: VecDeque<Input>,
    pub happenings: Vec<Happening>,
    heard: Heard,
    confirmed: u64,
    /// In seconds: what a tick takes, and a copy.
    costs: [f64; 2],
    /// For a Test, by tick. Its game must not notice that it is online.
    pub cues: Option<Arc<BTreeMap<u64, Cue>>>,
    /// The confirmed game's hash after each of the ticks that are in it.
    pub hashes: BTreeMap<u64, u64>,
}

/// A table, with what it needs of its machine for one turn.
pub(crate) struct Playing<'a> {
    pub table: &'a mut Table,

    pub local: Option<&'a World>,
}

impl Table {
    pub fn new(edition: Edition, setup: Setup) -> Self {
        let (referee, shown, connection, preferences, waiting, happenings, heard, cues, hashes) = Default::default();
        Self {
            edition,
            setup,
            referee,
            shown,
            connection,
            preferences,
            waiting,
            happenings,
            heard,
            confirmed: 0,

            costs: [0.0; 2],
            cues,
            hashes,
        }
    }

    pub fn confirmed(&self) -> Option<&World> {
        self.referee.as_ref().map(|referee| referee.game.world())
    }

    pub fn recording(&self) -> Option<&Recording> {
        self.referee.as_ref().map(|referee| &referee.recording)
    }

    pub fn give(&mut self, input: Input) {
        let is_a_move = |input: &Input| matches!(input, Input::Point(_));
        if self.waiting.back().is_some_and(is_a_move) && is_a_move(&input) {
            self.waiting.pop_back();
        }
        // What ends something is never dropped, or a key would stay down.
        if self.waiting.len() < MOST_WAITING_INPUTS
            || matches!(input, Input::Release { .. } | Input::Tilt { parts: 0, .. }) && !self.waiting.contains(&input)
        {
            self.waiting.push_back(input);
        }
    }

    fn setup(&self) -> Setup {
        Setup { assets: self.edition.build().simulated_assets(), ..self.setup.clone() }
    }

    fn seats(&self, seats: &[u8]) -> Option<Seats> {
        self.cues.is_none().then(|| Seats::of(seats.iter().copied()))
    }

    fn take(&mut self, mut referee: Referee, number: u64) {
        let mut outbox = referee.game.take_outbox();
        self.happenings.extend(outbox.sounds.drain(..).map(Happening::Sound));
        self.happenings.push(Happening::Told(outbox));
        if self.shown.is_none() {
            self.shown = Some(Game::start(&self.edition.build().program, self.setup()));
        }
        (self.referee, self.confirmed) = (Some(referee), number);
    }

    fn show_edit(&mut self) {
        let build = self.edition.build();
        if let Some(Referee { game, .. }) = &mut self.referee {
            game.set_assets(build.simulated_assets());
            game.apply(&build.program);
        }
        self.happenings.push(Happening::Edited(build.clone()));
    }
}

enum Step<'a> {
    Give(Input),
    Run(&'a SceneCode),
}

/// A tick's input in order, with a Test's code among it.
fn cued<'a>(cue: Option<&'a Cue>, tick: &'a Tick) -> impl Iterator<Item = Step<'a>> {
    let (mut code, mut inputs, mut given) = (
        cue.iter().flat_map(|cue| &cue.code).collect::<Vec<_>>().into_iter().peekable(),
        inputs_of(tick).peekable(),
        0,
    );
    std::iter::from_fn(move || {
        let due = code.next_if(|(after, _)| *after <= given || inputs.peek().is_none());
        due.map(|(_, function)| Step::Run(function)).or_else(|| {
            given += 1;
            inputs.next().map(Step::Give)
        })
    })
}

/// Who may have caused what a tick did, where no handler tells: those who worked a view, or else those who pressed something.
fn likeliest_actors(tick: &Tick) -> Vec<u8> {
    let weight = |input: &Input| match input {
        Input::Tilt { .. }
        | Input::Point(_)
        | Input::View(lindwurm_runtime::ViewInput::Hover(_))
        | Input::Device(lindwurm_runtime::DeviceInput::Motion(_)) => 0,
        Input::Hold { .. } | Input::Release { .. } => 1,
        _ => 2,
    };
    let heaviest = |bytes: &ByteBuf| super::referee::decode_inputs(bytes).iter().map(weight).max();
    let most = tick.inputs.values().filter_map(heaviest).max().filter(|&most| most > 0);
    tick.inputs.iter().filter(|(_, bytes)| most.is_some() && heaviest(bytes) == most).map(|(&seat, _)| seat).collect()
}

fn note_cost(mean: &mut f64, began: Instant) {
    *mean += (began.elapsed().as_secs_f64().min(4.0 * *mean + 1e-3) - *mean) * 0.05;
}

impl Simulation for Playing<'_> {
    fn content(&self) -> u64 {
        self.table.edition.content_hash()
    }

    fn list_content(&self) -> Vec<u8> {
        self.table.edition.list()
    }

    fn reconcile_content(&mut self, list: &[u8]) -> Result<(), String> {
        self.table.edition.catch_up(list).map(|()| self.table.show_edit())
    }

    fn take_edit(&mut self, files: &[u8]) -> Result<(), String> {
        self.table.edition.take(files).map(|()| self.table.show_edit())
    }

    fn begin(&mut self, origin: &[u8], seats: &[u8]) -> Result<(), String> {
        let table = &mut *self.table;
        Referee::begin(table.edition.build(), origin, table.seats(seats), table.setup())
            .map(|referee| table.take(referee, 0))
    }

    fn snapshot(&mut self) -> Vec<u8> {
        self.table.referee.as_ref().and_then(|referee| referee.snapshot().ok()).unwrap_or_default()
    }

    fn adopt(&mut self, snapshot: &[u8], number: u64, seats: &[u8], was_wrong: bool) -> Result<(), String> {
        let table = &mut *self.table;
        let theirs = Referee::adopt(table.edition.build(), snapshot, table.seats(seats), table.setup())?;
        if let Some(ours) = table.referee.take().filter(|_| was_wrong) {
            let difference = format!("by tick {number}, {}", ours.game.world().first_difference(theirs.game.world()));
            table.happenings.push(Happening::Mismatch(difference, ours.recording.into()));
        }
        table.take(theirs, number);
        Ok(())
    }

    fn confirm(&mut self, number: u64, tick: &Tick) -> Result<bool, String> {
        tick.edit.iter().try_for_each(|files| self.take_edit(files))?;
        let table = &mut *self.table;
        let Some(referee) = &mut table.referee else { return Ok(true) };
        referee.seat(tick);
        for step in cued(table.cues.as_ref().and_then(|cues| cues.get(&number)), tick) {
            match step {
                Step::Give(input) => referee.give(input),
                Step::Run(code) => code.run(&mut referee.game),
            }
        }
        let requests = referee.tick(&mut table.happenings);
        table.confirmed = number;
        table.hashes.entry(number).and_modify(|hash| *hash = referee.game.world().hash());

        let mut outbox = referee.game.take_outbox();
        (outbox.sounds, outbox.hit_stop) = Default::default();
        let askers = std::mem::take(&mut outbox.leavers);
        table.happenings.push(Happening::Told(outbox));
        let own = table.connection.player;
        let is_meant = !requests.is_empty() && {
            let askers = if askers.is_empty() { likeliest_actors(tick) } else { askers };
            askers.is_empty() || own.is_some_and(|own| askers.contains(&own))
        };
        table.happenings.extend(requests.iter().filter_map(|request| match request {
            Request::Quit if is_meant => Some(Happening::Quit),
            Request::Online(Wish::Leave) if is_meant => Some(Happening::Leave),
            _ => None,
        }));
        Ok(requests.is_empty() && tick.edit.is_none())
    }

    fn hash(&self) -> u64 {
        self.table.confirmed().map_or(0, World::hash)
    }

    fn roll_back(&mut self) {
        let (table, began) = (&mut *self.table, Instant::now());
        let (Some(shown), Some(referee)) = (&mut table.shown, &table.referee) else { return };
        shown.copy(referee.game.world());
        if let Some(local) = self.local {
            shown.take_preferences(&table.preferences);
            shown.take_devices(local);
            shown.tell_connection(&table.connection, None);
        }
        table.heard.go_back(table.confirmed);
        note_cost(&mut table.costs[1], began);
    }

    fn predict(&mut self, number: u64, tick: &Tick, is_replay: bool) {
        let (table, began) = (&mut *self.table, Instant::now());
        let Some(shown) = &mut table.shown else { return };
        let actors = likeliest_actors(tick);
        let is_own_doing = !is_replay && table.connection.player.is_some_and(|own| actors == [own]);
        let before = is_own_doing.then(|| shown.world().preferences());
        tick.seating.iter().for_each(|&(player, is_taken)| shown.seat(player, is_taken));
        for step in cued(table.cues.as_ref().and_then(|cues| cues.get(&number)), tick) {
            match step {
                Step::Give(input) => shown.give(input),
                Step::Run(code) => code.run(shown),
            }
        }
        shown.tick();
        // Only a confirmed tick saves or restores.
        for _ in 0..2 * lindwurm_runtime::MOST_REQUESTS {
            match shown.next_request() {
                Some(Request::Load(scene, transition)) => shown.load(scene, transition),
                Some(_) => {}
                None => break,
            }
        }
        // A setting changes from this machine's own value, once, and only by its own player's hand.
        if let Some(before) = before {
            let changed =
                shown.world().preferences().into_iter().filter(|it| !it.is_progress() && !before.contains(it));
            table.happenings.push(Happening::Preferred(changed.collect()));
        } else if !actors.is_empty() {
            shown.take_preferences(&table.preferences);
        }
        let outbox = shown.take_outbox();
        table
            .happenings
            .extend(outbox.sounds.into_iter().filter(|sound| table.heard.is_new(number, sound)).map(Happening::Sound));
        table.happenings.extend((!is_replay && outbox.hit_stop > 0.0).then_some(Happening::HitStop(outbox.hit_stop)));
        note_cost(&mut table.costs[0], began);
    }

    fn affordable_replay(&self) -> u32 {
        let [tick, copy] = self.table.costs;
        // A Test must go the same on a slow machine.
        if self.table.cues.is_some() {
            return u32::MAX;
        }
        Some(((TIME_TO_REPLAY.as_secs_f64() - copy) / tick.max(1e-6)) as u32).filter(|&ticks| ticks > 2).unwrap_or(0)
    }

    fn take_input(&mut self, number: u64) -> Vec<u8> {
        let table = &mut *self.table;
        let cued = table.cues.as_ref().and_then(|cues| cues.get(&number)?.inputs.get(&table.connection.player?));
        let (mut inputs, mut bytes) = (cued.cloned().unwrap_or_default(), 0);
        while let Some(input) = table.waiting.pop_front_if(|input| {
            bytes += lindwurm_rooms::encode(input).len();
            bytes < MOST_INPUT_BYTES - 2 || inputs.is_empty()
        }) {
            inputs.push(input);
        }
        Some(lindwurm_rooms::encode(&inputs))
            .filter(|bytes| !inputs.is_empty() && bytes.len() <= MOST_INPUT_BYTES)
            .unwrap_or_default()
    }
}

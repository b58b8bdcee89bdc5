//! One game being played, however it is shown.

pub(crate) mod bookmark;
mod code;
mod edits;
mod fetching;
mod online;
pub(crate) mod rewind;
mod saving;
pub(crate) mod supervision;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use lindwurm_asset_store::Assets;
use lindwurm_assets::Image;
use lindwurm_audio::News;
use lindwurm_base::{Name, native};
use lindwurm_driver::{Build, Driver, OutputKind, Report};
use lindwurm_present::{Output, Presenter, Sounds};
use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_runtime::{Game, Input, Setup, World};

use self::rewind::{History, PastEvent, Time};
use crate::Supervisor;
use crate::Tools;
use crate::menus::Menus;
use crate::overlay::{Overlay, error_view};
use crate::painter::Painter;
use crate::recording::{Entry, Recording};
use crate::storage::{Memory, PlayerFiles, Storage};
use crate::terminal::{note, show, tell_of_limits};
use crate::{Options, Stop};

/// How much of what is done to a game its recording keeps.
#[derive(Clone, Copy, PartialEq)]
enum Keeping {
    Nothing,
    /// Enough to rewind, and to write a Test.
    Input,
    Everything,
}

pub struct Session<'d> {
    pub driver: &'d mut Driver,
    pub build: Build,
    /// The build's, for what is only seen or heard. In a window they never wait for a decoder.
    pub(crate) assets: Arc<Assets>,
    pub game: Game,
    pub presenter: Presenter,
    pub painter: Painter,
    pub menus: Menus,
    pub overlay: Overlay,
    pub(crate) sounds: Sounds,
    storage: Storage,
    pub(crate) fetching: fetching::Fetching,
    /// All that has been done to the game; and, past `played`, what is still to be done again.
    pub(crate) recording: Recording,
    played: usize,
    /// How many ticks this session has run. Unlike the world's count, a restore does not move it.
    pub steps: u64,
    keeping: Keeping,
    pub(crate) history: Option<Box<dyn History>>,
    supervisor: Option<Rc<dyn Supervisor>>,
    /// While a rewind catches up with the past: what is still to be done again. Nothing is heard, printed or saved then.
    past: Option<VecDeque<(Time, PastEvent)>>,
    last_restored: Weak<serde_bytes::ByteBuf>,
    /// A replay tells the game of the slots that there were then, so it must be told of the present ones afterwards.
    was_replaying: bool,
    pub reloads: u64,
    /// The compile errors, while there are any.
    pub errors: Vec<Report>,
    /// The run-time errors so far.
    pub failures: Vec<Report>,
    /// Run-time errors are gathered and not shown.
    pub quiet: bool,
    /// What scripts print, and warnings of the game's limits, are dropped.
    pub hides_prints: bool,
    /// The file whose names the code of a Test sees.
    pub code_file: Option<Name>,
    pub wants_to_quit: bool,
    /// The seconds of hit-stop that scripts have asked for, and no clock has taken yet.
    pub(crate) hit_stop: f32,
    pub(crate) online: Option<online::Online>,
    /// With none, no relay is ever contacted.
    online_options: Option<crate::OnlineOptions>,
    online_asset_bytes: crate::online::AssetBytes,
    /// Where an online game begins, if not in the Game's `start`.
    first_scene: Option<Name>,
    /// Of the last online game.
    shared_recording: Option<Recording>,
    /// For playing a Test again online.
    pub trace: Option<crate::Trace>,
}

fn assets_of(driver: &Driver, build: &Build) -> Arc<Assets> {
    if driver.decodes_in_background() { build.assets.without_waiting().into() } else { build.assets.clone() }
}

impl<'d> Session<'d> {
    fn time_now(&self) -> Time {
        Time { steps: self.steps, played: self.played }
    }

    fn is_muted(&self) -> bool {
        self.past.is_some()
    }

    /// A session that makes no sound, and has slots of its own that end with it.
    pub fn isolated(
        driver: &'d mut Driver,
        scene: Option<Name>,
        seed: u64,
        budget: Option<u64>,
        supervisor: Option<Rc<dyn Supervisor>>,
    ) -> Result<Self, Stop> {
        let (setup, storage) = (Setup { budget, ..Setup::default() }, Storage::new(Box::<Memory>::default()));
        Self::start(driver, Recording::begin(scene, seed), setup, storage, Output::Nowhere, supervisor)
    }

    /// Plays a whole recording at once, in silence, and gives the hash of the state that it ends in.
    pub fn replayed_hash(driver: &'d mut Driver, recording: Recording) -> Result<u64, Stop> {
        let (ticks, storage) = (recording.steps, Storage::new(Box::<Memory>::default()));
        let mut session = Self::start(driver, recording, Setup::default(), storage, Output::Nowhere, None)?;
        session.deal_with_outbox();
        session.play_what_is_due();
        session.step_by(ticks);
        Ok(session.world().hash())
    }

    /// The driver must have a build. Of `budgets`, only those count.
    fn start(
        driver: &'d mut Driver,
        recording: Recording,
        budgets: Setup,
        storage: Storage,
        output: Output,
        supervisor: Option<Rc<dyn Supervisor>>,
    ) -> Result<Self, Stop> {
        if let Some(supervisor) = &supervisor {
            supervisor.follow(driver);
        }
        let build = driver.build().ok_or(Stop::Content(None))?.clone();
        let scene = recording.scene.filter(|&scene| {
            build.program.object(scene).is_some_and(|object| build.program.is_a(object.class.key, native!("Scene")))
        });
        let setup = Setup {
            seed: recording.seed,
            scene,
            persisted: recording.persisted.clone(),
            seats: recording.seats,
            assets: build.simulated_assets(),
            debugger: supervisor.clone().map(|supervisor| supervisor as _),
            ..budgets
        };
        Ok(Self {
            game: Game::start(&build.program, setup),
            presenter: Presenter::new(&build.program),
            painter: Painter::default(),
            menus: Menus::new(&build.program),
            overlay: Overlay::default(),
            sounds: Sounds::new(&build.program, output),
            assets: assets_of(driver, &build),
            fetching: fetching::Fetching::new(driver.decodes_in_background()),
            driver,
            build,
            storage,
            recording,
            played: 0,
            steps: 0,
            keeping: Keeping::Nothing,
            history: None,
            supervisor,
            past: None,
            last_restored: Weak::new(),
            was_replaying: true,
            reloads: 0,
            errors: Vec::new(),
            failures: Vec::new(),
            quiet: false,
            hides_prints: false,
            code_file: None,
            wants_to_quit: false,
            hit_stop: 0.0,
            online: None,
            online_options: None,
            online_asset_bytes: Default::default(),
            first_scene: None,
            shared_recording: None,
            trace: None,
        })
    }

    /// A session as `run` begins it. `seed` counts if the options give none.
    pub(crate) fn for_run(
        driver: &'d mut Driver,
        files: Box<dyn PlayerFiles>,
        options: &Options,
        seed: u64,
        tools: &mut Tools,
        output: Output,
    ) -> Result<Self, Stop> {
        let program = &driver.build().ok_or(Stop::Content(None))?.program;
        if let Some(path) = &options.record {
            driver.check_output(path, OutputKind::Recording).map_err(Stop::Machine)?;
        }
        let mut storage = Storage::new(files);
        let mut recording = match &options.replay {
            Some(path) => Recording::for_replay(path, program)?,
            None => Recording::new(
                program,
                options.scene.as_deref(),
                options.seed.unwrap_or(seed),
                storage.read_persisted(),
            )?,
        };
        let first_scene = recording.scene;
        if options.online.room.is_some() {
            recording.scene =
                program.game.and_then(|game| program.object(game)?.value(native!("online_menu")).as_global());
        }
        let budgets =
            Setup { budget: options.budget, tick_budget: options.budget.map(|budget| 2 * budget), ..Setup::default() };
        let mut session = Self::start(driver, recording, budgets, storage, output, tools.supervisor.clone())?;
        session.painter.graphics = options.graphics;
        session.history = tools.history.take();
        if options.record.is_some() {
            session.keeping = Keeping::Everything;
            session.recording.sign(&session.build.program);
        } else if options.console || session.history.is_some() {
            session.keeping = Keeping::Input;
        }
        // A stranger's game names no server, and a replay does only what it did then.
        session.online_options =
            Some(options.online.clone()).filter(|_| options.budget.is_none() && options.replay.is_none());
        session.first_scene = first_scene;
        if tools.inbox.edits.is_some() {
            session.online_asset_bytes = crate::online::AssetBytes::Copied;
        }
        if let Some(room) = &options.online.room {
            session.go_online(room, lindwurm_peer::Entry::OpenOrJoin, options.online.watches).map_err(Stop::Machine)?;
        }
        session.deal_with_outbox();
        session.play_what_is_due();
        Ok(session)
    }

    pub fn world(&self) -> &World {
        self.game.world()
    }

    /// Whether recorded input is driving the game.
    pub fn is_replaying(&self) -> bool {
        self.steps < self.recording.steps
    }

    /// Notes something that is done to the game. The player has taken over, so what was recorded to follow is dropped.
    fn record(&mut self, entry: Entry) {
        self.recording.entries.truncate(self.played);
        self.recording.steps = self.steps;
        if self.keeping != Keeping::Nothing {
            self.recording.entries.push((self.steps, entry));
            self.played += 1;
        }
    }

    pub fn give(&mut self, input: Input) {
        if self.is_online() {
            return self.give_online(input);
        }
        if let Some(trace) = &mut self.trace {
            trace.note_input(self.steps + 1, &input);
        }
        self.game.give(input.clone());
        self.record(Entry::Input(input));
    }

    pub fn restart(&mut self) {
        if self.is_online() {
            return note("warning: an online game cannot be restarted from one machine");
        }
        self.record(Entry::Restart);
        self.game.restart();
        self.deal_with_outbox();
    }

    fn play_what_is_due(&mut self) {
        self.redo_edits();
        while let Some((_, entry)) =
            self.recording.entries.get(self.played).filter(|(step, _)| *step <= self.steps).cloned()
        {
            match &entry {
                Entry::Input(input) => self.game.give(input.clone()),
                Entry::Restart => self.game.restart(),
                Entry::Do(code) => self.do_again(code),
                Entry::Restore(save) => {
                    if let Err(why) = self.game.restore(save) {
                        note(&format!("warning: a save in the recording cannot be restored: {why}"));
                    }
                }
                &Entry::Load(scene, transition) => self.game.load(scene, transition),
                Entry::Slots(news) => self.game.tell(news),
                &Entry::Seat(player, is_taken) => self.game.seat(player, is_taken),
            }
            self.played += 1;
            if let Entry::Restore(save) = &entry {
                self.note_restored(save);
            }
            self.deal_with_outbox();
            self.redo_edits();
        }
    }

    pub fn step(&mut self) {
        if self.is_online() {
            return self.step_online();
        }
        let (time, is_replaying) = (self.time_now(), self.is_replaying());
        if let Some(history) = &mut self.history {
            history.offer(time, self.game.world());
        }
        self.supervisor.iter().for_each(|supervisor| supervisor.note_step(self.steps));
        self.game.tick();
        self.steps += 1;
        self.recording.steps = self.recording.steps.max(self.steps);
        if !self.is_muted() {
            self.play_sounds();
        }
        self.deal_with_outbox();
        self.meet_requests(is_replaying);
        self.play_what_is_due();
        if self.steps.is_multiple_of(TICKS_PER_SECOND.into()) && !is_replaying {
            self.keep_settings();
        }
    }

    fn play_sounds(&mut self) {
        match self.sounds.tick(&self.game.world().store, &self.assets) {
            Some(News::DeviceLost) => note("warning: the sound device has gone; the game goes on without it"),
            Some(News::DeviceFound) => note("a sound device has been found"),
            None => {}
        }
    }

    /// Has the settings written that have changed.
    pub(crate) fn keep_settings(&mut self) {
        if !self.is_replaying() {
            let was_shared = self.world().is_shared();
            self.face(false);
            self.storage.files.write_settings(self.game.world());
            self.face(was_shared);
        }
    }

    pub fn step_by(&mut self, ticks: u64) {
        for left in (0..ticks).rev() {
            if !self.await_leave_to_tick() {
                return;
            }
            self.step();
            if let Some(trace) = &mut self.trace {
                trace.note_tick(self.steps, self.game.world(), left == 0);
            }
        }
    }

    pub fn deal_with_outbox(&mut self) {
        let outbox = self.game.take_outbox();
        self.deal_with(outbox);
    }

    fn deal_with(&mut self, outbox: lindwurm_runtime::Outbox) {
        if self.is_muted() {
            return;
        }
        if self.world_behind().is_none()
            && let Some(needs) = self.fetching.follow(self.game.world(), &self.build)
        {
            self.sounds.expect(&self.game.world().store, needs.items());
        }
        self.hit_stop = self.hit_stop.max(outbox.hit_stop);
        for what in &outbox.unused_settings {
            note(&format!("warning: a stored setting is kept, and not used: {what}"));
        }
        for line in outbox.printed.iter().filter(|_| !self.hides_prints) {
            note(line);
        }
        for request in &outbox.sounds {
            self.sounds.play(&self.game.world().store, &self.assets, request);
        }
        for warning in outbox.warnings().into_iter().filter(|_| !self.hides_prints) {
            note(&format!("warning: {warning}"));
        }
        tell_of_limits();
        for failure in &outbox.failures {
            let report = self.driver.report_on_build(&failure.diagnostic(), "");
            if !self.quiet {
                show(std::slice::from_ref(&report));
            }
            self.failures.push(report);
        }
    }

    /// Describes the frame of a picture, with every asset in it.
    pub(crate) fn compose(&mut self, size: (u32, u32)) {
        self.presenter.motion().lag = 0.0;
        self.presenter.set_exact(true);
        self.compose_with(&self.build.assets.clone(), error_view(&self.errors), size);
        self.presenter.set_exact(false);
    }

    pub(crate) fn compose_with(&mut self, assets: &Assets, errors: Option<lindwurm_ui::View>, size: (u32, u32)) {
        let overlays: Vec<_> = self.overlay.views.iter().cloned().chain(errors).collect();
        self.presenter.set_camera(self.overlay.camera);
        let behind = self.online.as_ref().and_then(online::Online::shared_world);
        self.presenter.compose_over(behind, Some((self.game.world(), assets)), &overlays, size);
        let frame = &mut self.presenter.frame;
        frame.lines.extend_from_slice(&self.overlay.lines);
        frame.wireframe = self.overlay.wireframe;
        frame.measures = self.overlay.measures_passes;
    }

    pub fn picture(&mut self, size: (u32, u32)) -> Result<Image, Stop> {
        self.compose(size);
        self.painter.picture(&self.presenter.frame, &self.build.render_graph, size)
    }

    /// Writes what must outlive the process.
    pub fn finish(&mut self, options: &Options) -> Result<(), Stop> {
        self.keep_settings();
        let stored = self.storage.files.finish().map_err(Stop::Machine);
        options.record.iter().try_for_each(|path| self.recording_to_keep().write(path))?;
        stored?;
        if self.failures.is_empty() { Ok(()) } else { Err(Stop::Content(None)) }
    }
}

//! One game being played, however it is shown.

mod fetching;
mod saving;

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use lindwurm_assets::Image;
use lindwurm_base::words::all_of;
use lindwurm_base::{Name, native};
use lindwurm_driver::{Assets, Build, Driver, OutputKind, Report, SnippetKind};
use lindwurm_program::code::Function;
use lindwurm_program::{Class, TICKS_PER_SECOND, Type, Value};
use lindwurm_runtime::{Applied, Failure, Game, Input, Setup, World};

use crate::inbox::Edit;
use crate::painter::Painter;
use crate::recording::{Entry, Recording};
use crate::rewind::{Event, History, Time};
use crate::sound::{Output, Sounds};
use crate::storage::Storage;
use crate::terminal::{note, show, tally, tell_of_limits};
use crate::{Options, Project, Stop};

/// How much of what is done to a game its recording keeps.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keeping {
    Nothing,
    /// Enough to rewind, and to write a Test.
    Input,
    Everything,
}

pub(crate) struct Session<'d> {
    pub driver: &'d mut Driver,
    pub build: Build,
    /// The build's, for what is only seen or heard. In a window they never wait for a decoder.
    pub assets: Arc<Assets>,
    pub game: Game,
    pub painter: Painter,
    pub sounds: Sounds,
    pub storage: Storage,
    pub fetching: fetching::Fetching,
    /// All that has been done to the game; and, past `played`, what is still to be done again.
    pub recording: Recording,
    pub played: usize,
    /// How many ticks this session has run. Unlike the world's count, a restore does not move it.
    pub steps: u64,
    keeping: Keeping,
    pub history: Option<History>,
    /// While a rewind catches up with the past: what is still to be done again. Nothing is heard, printed or saved then.
    pub past: Option<VecDeque<(Time, Event)>>,
    last_restored: Weak<serde_bytes::ByteBuf>,
    /// After a replay the game may know other slots than there are.
    was_replaying: bool,
    pub reloads: u64,
    /// The compile errors, while there are any.
    pub errors: Vec<Report>,
    /// The run-time errors so far.
    pub failures: Vec<Report>,
    /// Run-time errors are gathered and not shown.
    pub quiet: bool,
    pub wants_to_quit: bool,
}

fn meshes_of(build: &Build) -> lindwurm_runtime::Meshes {
    let (program, assets) = (build.program.clone(), build.assets.clone());
    std::rc::Rc::new(move |name| assets.mesh(&program, name))
}

fn bitmaps_of(build: &Build) -> lindwurm_runtime::Bitmaps {
    let (program, assets) = (build.program.clone(), build.assets.clone());
    std::rc::Rc::new(move |name| assets.bitmap(Name::existing(program.object(name)?.value(native!("file")).as_str()?)?))
}

fn assets_of(driver: &Driver, build: &Build) -> Arc<Assets> {
    if driver.decodes_in_background() { build.assets.without_waiting().into() } else { build.assets.clone() }
}

impl<'d> Session<'d> {
    /// Takes a build into the game.
    pub fn apply(&mut self, build: &Build) -> Applied {
        self.game.set_bitmaps(bitmaps_of(build));
        self.game.set_meshes(meshes_of(build));
        let (applied, time) = (self.game.apply(&build.program), self.time_now());
        if let Some(history) = &mut self.history {
            history.note_edit(time, build, self.game.world());
        }
        applied
    }

    pub fn time_now(&self) -> Time {
        Time { steps: self.steps, played: self.played }
    }

    pub fn is_muted(&self) -> bool {
        self.past.is_some()
    }

    /// The driver must have a build.
    pub fn start(
        driver: &'d mut Driver,
        recording: Recording,
        budget: Option<u64>,
        storage: Storage,
        output: Output,
    ) -> Result<Self, Stop> {
        let build = driver.build().ok_or(Stop::Content(None))?.clone();
        let scene = recording.scene.filter(|&scene| {
            build.program.object(scene).is_some_and(|object| build.program.is_a(object.class.key, native!("Scene")))
        });
        let setup = Setup {
            seed: recording.seed,
            scene,
            budget,
            persisted: recording.persisted.clone(),
            meshes: Some(meshes_of(&build)),
            bitmaps: Some(bitmaps_of(&build)),
        };
        Ok(Self {
            game: Game::start(&build.program, setup),
            painter: Painter::new(&build.program),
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
            past: None,
            last_restored: Weak::new(),
            was_replaying: true,
            reloads: 0,
            errors: Vec::new(),
            failures: Vec::new(),
            quiet: false,
            wants_to_quit: false,
        })
    }

    /// A session as `run` begins it. `seed` counts if the options give none. It can rewind if a maker `is_present`.
    pub fn for_run(
        project: &Project,
        driver: &'d mut Driver,
        options: &Options,
        seed: u64,
        is_present: bool,
        output: Output,
    ) -> Result<Self, Stop> {
        let program = &driver.build().ok_or(Stop::Content(None))?.program;
        if let Some(path) = &options.record {
            driver.check_output(path, OutputKind::Recording).map_err(Stop::Machine)?;
        }
        let mut storage =
            if options.player_data { Storage::of_game(project.identity(driver)) } else { Storage::in_memory() };
        let recording = match &options.replay {
            Some(path) => Recording::for_replay(path, program)?,
            None => Recording::new(
                program,
                options.scene.as_deref(),
                options.seed.unwrap_or(seed),
                storage.read_persisted(),
            )?,
        };
        let mut session = Self::start(driver, recording, None, storage, output)?;
        session.painter.graphics = options.graphics;
        session.history = (is_present && !project.is_export()).then(History::default);
        if options.record.is_some() {
            session.keeping = Keeping::Everything;
            session.recording.sign(&session.build.program);
        } else if options.console || session.history.is_some() {
            session.keeping = Keeping::Input;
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
    pub fn record(&mut self, entry: Entry) {
        self.recording.entries.truncate(self.played);
        self.recording.steps = self.steps;
        if self.keeping != Keeping::Nothing {
            self.recording.entries.push((self.steps, entry));
            self.played += 1;
        }
    }

    /// Notes code that is about to run and may change the game.
    pub fn record_code(&mut self, code: &str, function: &Arc<Function>) {
        self.note_code(function);
        self.record(Entry::Do(code.to_owned()));
    }

    fn note_code(&mut self, function: &Arc<Function>) {
        let time = self.time_now();
        if let Some(history) = &mut self.history {
            history.note_code(time, function);
        }
    }

    pub fn give(&mut self, input: Input) {
        self.game.give(input.clone());
        self.record(Entry::Input(input));
    }

    pub fn restart(&mut self) {
        self.record(Entry::Restart);
        self.game.restart();
        self.deal_with_outbox();
    }

    pub fn play_what_is_due(&mut self) {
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
                Entry::Load(scene) => self.game.load(*scene),
                Entry::Slots(news) => self.game.tell(news),
            }
            self.played += 1;
            if let Entry::Restore(save) = &entry {
                self.note_restored(save);
            }
            self.deal_with_outbox();
            self.redo_edits();
        }
    }

    fn do_again(&mut self, code: &str) {
        // Code that is compiled now fits only the present content, and what did not compile in the past did nothing.
        let function = if self.is_muted() {
            self.code_of_then().ok_or_else(String::new)
        } else {
            self.compile(code, SnippetKind::Statements)
        };
        let done = function.and_then(|function| {
            self.note_code(&function);
            self.call(&function, code)
        });
        if let Some(why) = done.err().filter(|_| !self.is_muted()) {
            note(&format!("warning: `{code}` cannot be done again: {why}"));
        }
    }

    pub fn step(&mut self) {
        let (time, is_replaying) = (self.time_now(), self.is_replaying());
        if let Some(history) = &mut self.history {
            history.offer(time, self.game.world());
        }
        self.game.tick();
        self.steps += 1;
        self.recording.steps = self.recording.steps.max(self.steps);
        if !self.is_muted() {
            self.sounds.tick(self.game.world(), &self.assets);
        }
        self.deal_with_outbox();
        self.meet_requests(is_replaying);
        self.play_what_is_due();
        if self.steps.is_multiple_of(TICKS_PER_SECOND.into()) && !is_replaying {
            self.storage.keep_persisted(self.game.world());
        }
    }

    pub fn deal_with_outbox(&mut self) {
        let outbox = self.game.take_outbox();
        if self.is_muted() {
            return;
        }
        if let Some(needs) = self.fetching.follow(self.game.world(), &self.build) {
            self.sounds.expect(self.game.world(), needs.items());
        }
        for what in &outbox.unused_settings {
            note(&format!("warning: a stored setting is kept, and not used: {what}"));
        }
        outbox.printed.iter().for_each(|line| note(line));
        outbox.sounds.iter().for_each(|request| self.sounds.play(self.game.world(), &self.assets, request));
        for warning in outbox.warnings() {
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

    pub fn compile(&mut self, code: &str, kind: SnippetKind) -> Result<Arc<Function>, String> {
        let scene = self.game.world().name(self.game.world().scene()).unwrap_or(native!("Scene"));
        let briefly = |errors: Vec<Report>| errors.iter().map(Report::brief).collect::<Vec<_>>().join("; ");
        self.driver.snippet(scene, code, kind).map_err(briefly)
    }

    /// Runs code as if it stood inside the current scene.
    pub fn run_code(&mut self, code: &str, kind: SnippetKind) -> Result<(Value, Type), String> {
        let function = self.compile(code, kind)?;
        self.call(&function, code).map(|value| (value, function.result.clone()))
    }

    pub fn call(&mut self, function: &Arc<Function>, code: &str) -> Result<Value, String> {
        let outcome = self.game.evaluate(function);
        self.deal_with_outbox();
        outcome.map_err(|failure: Failure| self.driver.report_on_build(&failure.diagnostic(), code).brief())
    }

    pub fn perform(&mut self, code: &str) -> Result<(), String> {
        let function = self.compile(code, SnippetKind::Statements)?;
        self.record_code(code, &function);
        self.call(&function, code).map(drop)
    }

    pub fn picture(&mut self, size: (u32, u32)) -> Result<Image, Stop> {
        self.painter.compose(Some((self.game.world(), &self.build.assets)), &self.errors, size);
        self.painter.picture(&self.build.render_graph, size)
    }

    /// Takes the driver's newest version into the game, or shows why it cannot be.
    pub fn take_in(&mut self, edit: &Edit) {
        let Some(build) = self.driver.build().filter(|_| !self.driver.has_errors()).cloned() else {
            let errors: Vec<_> = self.driver.reports().into_iter().filter(Report::is_error).collect();
            if errors != self.errors {
                show(&errors);
                note(&format!("{}; the last good version runs on", tally(&errors)));
            }
            return self.errors = errors;
        };
        if !Arc::ptr_eq(&build.assets, &self.build.assets) {
            self.assets = assets_of(self.driver, &build);
        }
        self.fetching.take_in(&build.program);
        let Applied { items, lost } = self.apply(&build);
        self.build = build;
        let was_broken = !std::mem::take(&mut self.errors).is_empty();
        let changed: Vec<_> =
            items.iter().map(|&item| Class::title(item)).chain(edit.assets.iter().copied().map(Name::as_str)).collect();
        if !changed.is_empty() {
            self.reloads += 1;
            let lost = if lost.is_empty() { String::new() } else { format!("; not kept: {}", lost.join("; ")) };
            note(&format!(
                "reloaded {} in {:.1} ms{lost}",
                all_of(changed),
                edit.began.elapsed().as_secs_f64() * 1000.0
            ));
        } else if self.driver.is_decoding() {
            note("decoding assets; the game runs on");
        } else if was_broken {
            note("no errors; nothing has changed");
        }
        self.deal_with_outbox();
    }

    /// Writes what must outlive the process.
    pub fn finish(&mut self, options: &Options) -> Result<(), Stop> {
        if !self.is_replaying() {
            self.storage.keep_persisted(self.game.world());
        }
        let stored = self.storage.finish().map_err(Stop::Machine);
        options.record.iter().try_for_each(|path| self.recording.write(path))?;
        stored?;
        if self.failures.is_empty() { Ok(()) } else { Err(Stop::Content(None)) }
    }
}

//! One game being played, however it is shown.

mod fetching;
mod saving;

use std::sync::Arc;

use lindwurm_assets::Image;
use lindwurm_base::words::all_of;
use lindwurm_base::{Name, native};
use lindwurm_driver::{Assets, Build, Driver, Report, SnippetKind};
use lindwurm_program::{Class, Type, Value};
use lindwurm_runtime::{Failure, Game, Input, Setup, World};

use crate::inbox::Edit;
use crate::painter::Painter;
use crate::recording::{Entry, Recording};
use crate::rewind::Checkpoints;
use crate::sound::{Output, Sounds};
use crate::storage::Storage;
use crate::terminal::{note, show, tally};
use crate::{Options, Stop};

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
    pub checkpoints: Option<Checkpoints>,
    /// While time is only being caught up with, nothing is heard, printed or saved.
    pub muted: bool,
    /// The game may then know other slots than there are.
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
    pub fn lend_assets(&mut self) {
        self.game.set_bitmaps(bitmaps_of(&self.build));
        self.game.set_meshes(meshes_of(&self.build));
        self.fetching.take_in(&self.build.program);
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
            checkpoints: None,
            muted: false,
            was_replaying: true,
            reloads: 0,
            errors: Vec::new(),
            failures: Vec::new(),
            quiet: false,
            wants_to_quit: false,
        })
    }

    /// A session as `run` begins it. `seed` counts if the options give none.
    pub fn for_run(
        driver: &'d mut Driver,
        options: &Options,
        seed: u64,
        persists: bool,
        output: Output,
    ) -> Result<Self, Stop> {
        let program = &driver.build().ok_or(Stop::Content(None))?.program;
        let mut storage = Storage::of_game(program, persists && options.replay.is_none());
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
        if options.record.is_some() {
            session.recording.sign(&session.build.program);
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
        self.recording.entries.push((self.steps, entry));
        (self.played, self.recording.steps) = (self.played + 1, self.steps);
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
        while let Some((_, entry)) =
            self.recording.entries.get(self.played).filter(|(step, _)| *step <= self.steps).cloned()
        {
            self.played += 1;
            match entry {
                Entry::Input(input) => self.game.give(input),
                Entry::Restart => self.game.restart(),
                Entry::Do(code) => {
                    self.take_in_again();
                    let done = self.run_code(&code, SnippetKind::Statements);
                    done.err()
                        .into_iter()
                        .for_each(|why| note(&format!("warning: `{code}` cannot be done again: {why}")));
                }
                Entry::Restore(save) => _ = self.game.restore(&save),
                Entry::Slots(news) => self.game.tell(&news),
            }
            self.deal_with_outbox();
        }
    }

    pub fn step(&mut self) {
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.offer(self.steps, self.played, self.game.world());
        }
        let is_replaying = self.is_replaying();
        self.game.tick();
        self.steps += 1;
        self.recording.steps = self.recording.steps.max(self.steps);
        if !self.muted {
            self.sounds.tick(self.game.world(), &self.assets);
        }
        self.deal_with_outbox();
        self.meet_requests(is_replaying);
        self.play_what_is_due();
    }

    pub fn deal_with_outbox(&mut self) {
        let outbox = self.game.take_outbox();
        if self.muted {
            return;
        }
        if let Some(needs) = self.fetching.follow(self.game.world(), &self.build) {
            self.sounds.expect(self.game.world(), needs.items());
        }
        outbox.printed.iter().for_each(|line| note(line));
        outbox.sounds.iter().for_each(|request| self.sounds.play(self.game.world(), &self.assets, request));
        for failure in &outbox.failures {
            let report = self.driver.report_on_build(&failure.diagnostic(), "");
            if !self.quiet {
                show(std::slice::from_ref(&report));
            }
            self.failures.push(report);
        }
    }

    pub fn compile(&mut self, code: &str, kind: SnippetKind) -> Result<Arc<lindwurm_program::code::Function>, String> {
        let scene = self.game.world().name(self.game.world().scene()).unwrap_or(native!("Scene"));
        let briefly = |errors: Vec<Report>| errors.iter().map(Report::brief).collect::<Vec<_>>().join("; ");
        self.driver.snippet(scene, code, kind).map_err(briefly)
    }

    /// Runs code as if it stood inside the current scene.
    pub fn run_code(&mut self, code: &str, kind: SnippetKind) -> Result<(Value, Type), String> {
        let function = self.compile(code, kind)?;
        self.call(&function, code).map(|value| (value, function.result.clone()))
    }

    pub fn call(&mut self, function: &Arc<lindwurm_program::code::Function>, code: &str) -> Result<Value, String> {
        let outcome = self.game.evaluate(function);
        self.deal_with_outbox();
        outcome.map_err(|failure: Failure| self.driver.report_on_build(&failure.diagnostic(), code).brief())
    }

    pub fn perform(&mut self, code: &str) -> Result<(), String> {
        let function = self.compile(code, SnippetKind::Statements)?;
        self.record(Entry::Do(code.to_owned()));
        self.want_checkpoint();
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
        self.build = build;
        self.lend_assets();
        let (items, lost) = self.game.apply(&self.build.program);
        let was_broken = !std::mem::take(&mut self.errors).is_empty();
        let changed: Vec<_> =
            items.iter().map(|&item| Class::title(item)).chain(edit.assets.iter().copied().map(Name::as_str)).collect();
        if !changed.is_empty() {
            self.reloads += 1;
            self.want_checkpoint();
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
        self.storage.finish(self.game.world());
        options.record.iter().try_for_each(|path| self.recording.write(path))?;
        if self.failures.is_empty() { Ok(()) } else { Err(Stop::Content(None)) }
    }
}

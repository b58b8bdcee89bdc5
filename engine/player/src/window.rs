//! Playing in a window.

use std::time::{Duration, Instant, SystemTime};

use lindwurm_base::Code;
use lindwurm_driver::{Driver, Report};
use lindwurm_program::TICKS_PER_SECOND;

use winit::application::ApplicationHandler;

use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::KeyCode;
use winit::window::WindowId;

use crate::controls::Controls;
use crate::overlay::error_view;
use crate::screens::Screens;
use crate::session::Session;
use crate::terminal::{note, show, tally};
use crate::{DEFAULT_SIZE, Options, Project, Stop, Tools};
use lindwurm_present::{Output, Presenter};

const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);
/// When frames take longer than this, the game slows down rather than falling ever further behind.
const LONGEST_FRAME: Duration = Duration::from_millis(250);
const FULLSCREEN_KEY: KeyCode = KeyCode::F11;
const FAILURE_SHOWN: Duration = Duration::from_secs(8);

/// A game that starts with errors waits for them to be mended.
enum Stage<'d> {
    Waiting(&'d mut Driver, Box<Presenter>),
    Playing(Box<Session<'d>>),
    Over,
}

struct App<'d> {
    options: &'d Options,
    project: &'d Project,
    tools: Tools,
    stage: Stage<'d>,
    screens: Option<Screens>,
    controls: Controls,
    /// The time that the game has been ticked up to.
    ticked_to: Instant,
    /// How many run-time errors there have been, and when the last came.
    failures: (usize, Instant),
    outcome: Result<(), Stop>,
}

pub fn run_in_window(project: &Project, options: &Options, tools: Tools) -> Result<(), Stop> {
    let mut driver = project.compile();
    if driver.diagnostics().any(|diagnostic| diagnostic.code == Code::NoGame) {
        return Project::require_no_errors(&driver);
    }
    driver.decode_in_background();
    let no_display = |_| {
        Stop::Machine("there is no display to open a window on: start one, or play without it, as in `lindwurm run --headless --screenshot game.png`".to_owned())
    };
    let event_loop = EventLoop::new().map_err(no_display)?;
    show(&driver.reports());
    if driver.has_errors() {
        note(&format!("{}; the game starts once they are mended", tally(&driver.reports())));
    }
    tools.inbox.take_interrupts();
    if options.console {
        tools.inbox.read_standard_input();
    }
    let program = driver.compiler().program().clone();
    let mut app = App {
        options,
        project,
        tools,
        stage: Stage::Waiting(&mut driver, Presenter::new(&program).into()),
        screens: None,
        controls: Controls::new(&program),
        ticked_to: Instant::now(),
        failures: (0, Instant::now()),
        outcome: Ok(()),
    };
    event_loop.run_app(&mut app).map_err(|error| Stop::Machine(format!("the window failed: {error}")))?;
    match &mut app.stage {
        Stage::Playing(session) => app.outcome.and(session.finish(options)),
        _ => app.outcome.and(Err(Stop::Content(None))),
    }
}

fn speakers() -> Output {
    let (mixer, problem) = lindwurm_audio::Mixer::speakers();
    if let Some(why) = problem {
        note(&format!("warning: the game goes on without sound: {why}"));
    }
    Output::Speakers(mixer.into())
}

impl App<'_> {
    fn size(&self) -> (u32, u32) {
        let size = self.screens.as_ref().map_or(DEFAULT_SIZE, |screens| screens.main.inner_size().into());
        // A minimised window may have no size.
        (size.0.max(1), size.1.max(1))
    }

    /// Takes in mail, runs the ticks that are due, and draws. Says whether to go on.
    fn turn(&mut self, event_loop: &ActiveEventLoop) -> Result<bool, Stop> {
        let size = self.size();
        self.stage = match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Waiting(driver, _) if driver.build().is_some() => {
                let seed = SystemTime::now()
                    .duration_since(SystemTime::UNIX_EPOCH)
                    .map_or(0, |since| since.as_micros() as u64);
                let session =
                    Session::for_run(self.project, driver, self.options, seed, self.tools.history.take(), speakers())?;
                self.ticked_to = Instant::now();
                Stage::Playing(session.into())
            }
            other => other,
        };
        let _span = tracing::info_span!("frame").entered();
        let mail = match &mut self.stage {
            Stage::Waiting(driver, presenter) => {
                let mail = self.tools.inbox.collect(driver, TICK);
                let errors: Vec<_> = driver.reports().into_iter().filter(Report::is_error).collect();
                if mail.edit.is_some() {
                    show(&errors);
                }
                for _ in &mail.lines {
                    crate::terminal::out("{\"ok\":false,\"error\":\"the game has errors and has not started\"}\n");
                }
                presenter.compose(None, error_view(&errors).as_slice(), size);
                if let Some(screens) = &mut self.screens {
                    screens.present(&presenter.frame, &Driver::fallback_render_graph())?;
                }
                mail
            }
            Stage::Playing(session) => {
                let mail = self.tools.inbox.collect(session.driver, Duration::ZERO);
                if let Some(edit) = &mail.edit {
                    session.take_in(edit);
                }
                for line in &mail.lines {
                    session.answer(line, size);
                }
                self.play(size);
                let (Stage::Playing(session), Some(screens)) = (&mut self.stage, &mut self.screens) else {
                    return Ok(false);
                };
                if session.wants_to_quit {
                    return Ok(false);
                }
                screens.follow(event_loop, session.game.world(), &session.presenter.frame)?;
                let statistics = screens.present(&session.presenter.frame, &session.build.render_graph)?;
                session.painter.pass_times.clone_from(&statistics.passes);
                mail
            }
            Stage::Over => return Ok(false),
        };
        Ok(!mail.input_ended)
    }

    fn play(&mut self, size: (u32, u32)) {
        let (Stage::Playing(session), Some(screens)) = (&mut self.stage, &self.screens) else { return };
        self.controls.poll(session, &screens.main);
        let now = Instant::now();
        if session.overlay.holds_time {
            self.ticked_to = now;
        }
        self.ticked_to = self.ticked_to.max(now.checked_sub(LONGEST_FRAME).unwrap_or(self.ticked_to));
        while self.ticked_to + TICK <= now && !session.fetching.lacks_ground() {
            self.ticked_to += TICK;
            self.controls.step(session);
        }
        if session.fetching.lacks_ground() {
            // The last picture stays, and the window answers, until the new scene can begin.
            self.ticked_to = now;
            return;
        }
        if session.failures.len() > self.failures.0 {
            self.failures = (session.failures.len(), now);
        }
        if let Some(tool) = &mut self.tools.window {
            tool.refresh(session);
        }
        let newest = &session.failures[session.failures.len().saturating_sub(1)..];
        let shown =
            if session.errors.is_empty() && now < self.failures.1 + FAILURE_SHOWN { newest } else { &session.errors };
        session.compose_with(&session.assets.clone(), error_view(shown), size);
    }

    fn input(&mut self, event: &WindowEvent) {
        let (Stage::Playing(session), Some(screens)) = (&mut self.stage, &self.screens) else { return };
        let pressed = match event {
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() && !event.repeat => {
                crate::menus::unclaimed_key(session, event, self.tools.window.is_some())
            }
            _ => None,
        };
        let steps = session.steps;
        if pressed == Some(FULLSCREEN_KEY) {
            screens.toggle_fullscreen();
        } else if self.tools.window.as_mut().is_some_and(|tool| tool.take_event(session, event)) {
            // The game need not catch up with the time that a rewind took.
            if session.steps < steps {
                self.ticked_to = Instant::now();
            }
        } else if !crate::menus::take_event(session, event) {
            self.controls.window_event(session, &screens.main, event);
        }
    }

    fn end_unless(&mut self, goes_on: Result<bool, Stop>, event_loop: &ActiveEventLoop) {
        if goes_on != Ok(true) {
            self.outcome = goes_on.map(drop);
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let (Stage::Waiting(driver, _), None) = (&self.stage, &self.screens) {
            let opened = Screens::open(event_loop, driver.compiler().program(), self.options);
            let goes_on = opened.map(|screens| self.screens.replace(screens).is_none());
            self.end_unless(goes_on, event_loop);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some(screens) = &mut self.screens else { return };
        match (&event, id == screens.main.id()) {
            (WindowEvent::CloseRequested | WindowEvent::Destroyed, true) => event_loop.exit(),
            (WindowEvent::CloseRequested | WindowEvent::Destroyed, false) => screens.close(id),
            // The keys work in any of the game's windows, and the pointer in its own.
            (_, true) | (WindowEvent::KeyboardInput { .. } | WindowEvent::Focused(_), false) => self.input(&event),
            _ => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        self.controls.device_event(&event);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if !event_loop.exiting() && self.screens.is_some() {
            let goes_on = self.turn(event_loop);
            self.end_unless(goes_on, event_loop);
            event_loop.set_control_flow(ControlFlow::WaitUntil(self.ticked_to + TICK));
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the connection to the display does.
        self.screens = None;
    }
}

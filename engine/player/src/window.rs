//! Playing in a window.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use lindwurm_base::Code;
use lindwurm_driver::{Driver, Report};
use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_render::WindowRenderer;
use lindwurm_runtime::columns;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

use crate::controls::Controls;
use crate::painter::{Painter, cannot_draw, tell_problems};
use crate::rewind::Checkpoints;
use crate::session::Session;
use crate::sound::Output;
use crate::terminal::{note, show, tally};
use crate::{DEFAULT_SIZE, Inbox, Options, Project, Stop};

const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);
/// When frames take longer than this, the game slows down rather than falling ever further behind.
const LONGEST_FRAME: Duration = Duration::from_millis(250);
const RESTART_KEY: KeyCode = KeyCode::F5;
const REWIND_KEY: KeyCode = KeyCode::F6;
const REWIND_SECONDS: f64 = 5.0;
const FAILURE_SHOWN: Duration = Duration::from_secs(8);

columns! { struct GameColumns for Game { title: String } }

/// A game that starts with errors waits for them to be mended.
enum Stage<'d> {
    Waiting(&'d mut Driver, Box<Painter>),
    Playing(Box<Session<'d>>),
    Over,
}

struct App<'d> {
    options: &'d Options,
    inbox: Inbox,
    stage: Stage<'d>,
    screen: Option<(Arc<Window>, WindowRenderer)>,
    columns: GameColumns,
    title: String,
    controls: Controls,
    /// The time that the game has been ticked up to.
    ticked_to: Instant,
    /// How many run-time errors there have been, and when the last came.
    failures: (usize, Instant),
    outcome: Result<(), Stop>,
}

pub fn run_in_window(project: &Project, options: &Options) -> Result<(), Stop> {
    let inbox = Inbox::watching(project);
    let mut driver = project.compile();
    if driver.diagnostics().any(|diagnostic| diagnostic.code == Code::NoGame) {
        return Project::require_sound(&driver);
    }
    let no_display = |_| {
        Stop::Machine("there is no display to open a window on: start one, or play without it, as in `lindwurm run --headless --screenshot game.png`".to_owned())
    };
    let event_loop = EventLoop::new().map_err(no_display)?;
    show(&driver.reports());
    if driver.has_errors() {
        note(&format!("{}; the game starts once they are mended", tally(&driver.reports())));
    }
    if options.console {
        inbox.read_standard_input();
    }
    let program = driver.compiler().program().clone();
    let mut app = App {
        options,
        inbox,
        stage: Stage::Waiting(&mut driver, Painter::new(&program).into()),
        screen: None,
        columns: GameColumns::bind(&program),
        title: String::new(),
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

impl App<'_> {
    fn size(&self) -> (u32, u32) {
        self.screen.as_ref().map_or(DEFAULT_SIZE, |(window, _)| window.inner_size().into())
    }

    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<(), Stop> {
        let (width, height) = self.options.size.unwrap_or(DEFAULT_SIZE);
        let attributes =
            Window::default_attributes().with_title("Lindwurm").with_inner_size(LogicalSize::new(width, height));
        let window = Arc::new(
            event_loop
                .create_window(attributes)
                .map_err(|error| Stop::Machine(format!("no window can be opened: {error}")))?,
        );
        self.screen = Some((window.clone(), WindowRenderer::new(window).map_err(cannot_draw)?));
        Ok(())
    }

    /// Takes in mail, runs the ticks that are due, and draws. Says whether to go on.
    fn turn(&mut self) -> Result<bool, Stop> {
        let size = self.size();
        self.stage = match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Waiting(driver, _) if driver.build().is_some() => {
                let seed = SystemTime::now()
                    .duration_since(SystemTime::UNIX_EPOCH)
                    .map_or(0, |since| since.as_micros() as u64);
                let mut session = Session::for_run(driver, self.options, seed, true, Output::speakers())?;
                (session.checkpoints, self.ticked_to) = (Some(Checkpoints::default()), Instant::now());
                Stage::Playing(session.into())
            }
            other => other,
        };
        let (mail, graph, frame) = match &mut self.stage {
            Stage::Waiting(driver, painter) => {
                let mail = self.inbox.collect(driver, TICK);
                let errors: Vec<_> = driver.reports().into_iter().filter(Report::is_error).collect();
                mail.edit.iter().for_each(|_| show(&errors));
                mail.lines.iter().for_each(|_| {
                    crate::terminal::out("{\"ok\":false,\"error\":\"the game has errors and has not started\"}\n")
                });
                painter.compose(None, &errors, size);
                (mail, Driver::fallback_render_graph(), &painter.frame)
            }
            Stage::Playing(session) => {
                let mail = self.inbox.collect(session.driver, Duration::ZERO);
                mail.edit.iter().for_each(|edit| session.take_in(edit));
                mail.lines.iter().for_each(|line| session.answer(line, size));
                self.play(size);
                let Stage::Playing(session) = &self.stage else { return Ok(false) };
                if session.wants_to_quit {
                    return Ok(false);
                }
                (mail, session.build.render_graph.clone(), &session.painter.frame)
            }
            Stage::Over => return Ok(false),
        };
        if let Some((_, renderer)) = &mut self.screen {
            renderer.present(frame, &graph, size.0, size.1).map_err(cannot_draw)?;
            tell_problems(renderer.renderer());
        }
        Ok(!mail.input_ended)
    }

    fn play(&mut self, size: (u32, u32)) {
        let (Stage::Playing(session), Some((window, _))) = (&mut self.stage, &self.screen) else { return };
        self.controls.poll(session, window);
        let now = Instant::now();
        self.ticked_to = self.ticked_to.max(now.checked_sub(LONGEST_FRAME).unwrap_or(self.ticked_to));
        while self.ticked_to + TICK <= now {
            self.ticked_to += TICK;
            self.controls.step(session);
            if session.steps % u64::from(TICKS_PER_SECOND) == 0 {
                session.storage.keep_persisted(session.game.world());
            }
        }
        if session.failures.len() > self.failures.0 {
            self.failures = (session.failures.len(), now);
        }
        let newest = &session.failures[session.failures.len().saturating_sub(1)..];
        let shown =
            if session.errors.is_empty() && now < self.failures.1 + FAILURE_SHOWN { newest } else { &session.errors };
        session.painter.compose(Some((session.game.world(), &session.build.assets)), shown, size);
        let title = session.world().get(session.world().game(), self.columns.title);
        if title != self.title {
            window.set_title(&lindwurm_base::words::printable(&title));
            self.title = title;
        }
    }

    fn input(&mut self, event: &WindowEvent) {
        let (Stage::Playing(session), Some((window, _))) = (&mut self.stage, &self.screen) else { return };
        let pressed = match event {
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() && !event.repeat => {
                Some(event.physical_key)
            }
            _ => None,
        };
        match pressed {
            Some(PhysicalKey::Code(RESTART_KEY)) => session.restart(),
            Some(PhysicalKey::Code(REWIND_KEY)) => {
                session.rewind(REWIND_SECONDS);
                self.ticked_to = Instant::now();
            }
            _ if crate::views::take_event(session, event) => {}
            _ => self.controls.window_event(session, window, event),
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
        if self.screen.is_none() {
            let opened = self.open(event_loop);
            self.end_unless(opened.map(|()| true), event_loop);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            _ => self.input(&event),
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        self.controls.device_event(&event);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if !event_loop.exiting() && self.screen.is_some() {
            let goes_on = self.turn();
            self.end_unless(goes_on, event_loop);
            event_loop.set_control_flow(ControlFlow::WaitUntil(self.ticked_to + TICK));
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the connection to the display does.
        self.screen = None;
    }
}

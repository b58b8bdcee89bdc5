//! Playing in a window.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use gilrs::Gilrs;
use glam::Vec2;
use lindwurm_base::Code;
use lindwurm_driver::{Driver, Report};
use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_render::WindowRenderer;
use lindwurm_runtime::{Input, ObjectId, columns};
use lindwurm_ui::Hit;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

use crate::devices::{Devices, key_word};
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
    devices: Devices,
    gamepads: Option<Gilrs>,
    /// In pixels.
    pointer: Option<Vec2>,
    pointer_moved: bool,
    /// The game's idea of what is held may not be the devices'.
    out_of_step: bool,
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
        devices: Devices::new(&program),
        gamepads: Gilrs::new().ok(),
        pointer: None,
        pointer_moved: false,
        out_of_step: false,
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
                painter.compose(None, &errors, size, None);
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
        while self.gamepads.as_mut().is_some_and(|gamepads| self.devices.poll(gamepads)) {
            self.pass_on_input();
        }
        let now = Instant::now();
        self.ticked_to = self.ticked_to.max(now.checked_sub(LONGEST_FRAME).unwrap_or(self.ticked_to));
        while self.ticked_to + TICK <= now {
            self.ticked_to += TICK;
            self.pass_on_input();
            let Stage::Playing(session) = &mut self.stage else { return };
            let before = session.world().tick();
            session.step_by(1);
            self.out_of_step |= session.world().tick() != before + 1;
            if session.steps % u64::from(TICKS_PER_SECOND) == 0 {
                session.storage.keep_persisted(session.game.world());
            }
        }
        let Stage::Playing(session) = &mut self.stage else { return };
        if session.failures.len() > self.failures.0 {
            self.failures = (session.failures.len(), now);
        }
        let newest = &session.failures[session.failures.len().saturating_sub(1)..];
        let shown =
            if session.errors.is_empty() && now < self.failures.1 + FAILURE_SHOWN { newest } else { &session.errors };
        session.painter.compose(Some((session.game.world(), &session.build.assets)), shown, size, self.pointer);
        let title = session.world().get(session.world().game(), self.columns.title);
        if let Some((window, _)) = self.screen.as_ref().filter(|_| title != self.title) {
            window.set_title(&lindwurm_base::words::printable(&title));
            self.title = title;
        }
    }

    fn pass_on_input(&mut self) {
        let size = self.size();
        let Stage::Playing(session) = &mut self.stage else { return };
        if session.is_replaying() {
            return self.out_of_step = true;
        }
        let mut inputs =
            if std::mem::take(&mut self.out_of_step) { self.devices.start_over(session.world()) } else { Vec::new() };
        let moved_to = self.pointer.filter(|_| std::mem::take(&mut self.pointer_moved));
        inputs.extend(moved_to.map(|pixel| Input::point([pixel.x / size.0 as f32, pixel.y / size.1 as f32])));
        inputs.extend(self.devices.changes(session.world()));
        inputs.into_iter().for_each(|input| session.give(input));
    }

    fn key(&mut self, event: &KeyEvent) {
        let PhysicalKey::Code(code) = event.physical_key else { return };
        match (&mut self.stage, code) {
            _ if event.repeat => {}
            (Stage::Playing(session), RESTART_KEY) if event.state.is_pressed() => session.restart(),
            (Stage::Playing(session), REWIND_KEY) if event.state.is_pressed() => {
                session.rewind(REWIND_SECONDS);
                self.ticked_to = Instant::now();
            }
            _ => self.devices.key(&key_word(code), event.state.is_pressed()),
        }
    }

    fn mouse_button(&mut self, button: MouseButton, is_down: bool) {
        let (size, word) = (self.size(), format!("mouse_{button:?}").to_lowercase());
        if let (Stage::Playing(session), Some(pixel), true) = (&mut self.stage, self.pointer, is_down) {
            let (hit, world) = (session.painter.view_at(pixel), session.game.world());
            let clicked = match hit {
                _ if button != MouseButton::Left || session.is_replaying() => None,
                Some(Hit::Button(id)) => Some(ObjectId(id)),
                Some(Hit::Panel(_)) => None,
                None => session.painter.entity_at(world, pixel, Vec2::new(size.0 as f32, size.1 as f32)),
            };
            clicked
                .and_then(|id| world.click_target(id))
                .into_iter()
                .for_each(|target| session.give(Input::Click(target)));
            // A click on a view does not reach the world.
            if hit.is_some() {
                return;
            }
        }
        self.devices.key(&word, is_down);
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
            WindowEvent::CloseRequested | WindowEvent::Destroyed => return event_loop.exit(),
            WindowEvent::KeyboardInput { event, .. } => self.key(&event),
            WindowEvent::MouseInput { button, state, .. } => self.mouse_button(button, state.is_pressed()),
            WindowEvent::Focused(false) => self.devices.release_keys(),
            WindowEvent::CursorMoved { position, .. } => {
                return (self.pointer, self.pointer_moved) =
                    (Some(Vec2::new(position.x as f32, position.y as f32)), true);
            }
            WindowEvent::CursorLeft { .. } => return self.pointer = None,
            _ => return,
        }
        self.pass_on_input();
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

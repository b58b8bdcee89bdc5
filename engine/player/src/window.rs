//! Playing in a window: the event loop's side.

mod play;

use std::time::Duration;

use lindwurm_driver::{Driver, Report};
use lindwurm_present::Presenter;
use web_time::Instant;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::WindowId;

use self::play::Play;
use crate::clock::{FrameLimiter, TICK};
use crate::overlay::error_view;
use crate::screens::Screens;
use crate::terminal::{note, out, show, tally};
use crate::{Host, HostEvent, Options, Stop, Tools};

/// A window that has not been asked for a picture for so long is hidden, and its game goes on without.
const HIDDEN_AFTER: Duration = Duration::from_millis(50);

/// A game that starts with errors waits for them to be mended.
enum Stage<'d> {
    Waiting(&'d mut Driver, Box<Presenter>),
    Playing(Box<Play<'d>>),
    Over,
}

pub struct App<'d> {
    options: Options,
    tools: Tools,
    host: Box<dyn Host + 'd>,
    stage: Stage<'d>,
    screens: Option<Screens>,
    limiter: FrameLimiter,
    /// When the game is to go on if no picture is asked for.
    turn_due: Instant,
    outcome: Result<(), Stop>,
}

impl<'d> App<'d> {
    pub fn new(driver: &'d mut Driver, options: Options, tools: Tools, host: Box<dyn Host + 'd>) -> Self {
        driver.decode_in_background();
        show(&driver.reports());
        if driver.has_errors() {
            note(&format!("{}; the game starts once they are mended", tally(&driver.reports())));
        }
        let (presenter, now) = (Presenter::new(driver.compiler().program()), Instant::now());
        Self {
            options,
            tools,
            host,
            stage: Stage::Waiting(driver, presenter.into()),
            screens: None,
            limiter: FrameLimiter::new(now),
            turn_due: now,
            outcome: Ok(()),
        }
    }

    /// Takes in mail, and runs the ticks that are due. Says whether to go on.
    fn turn(&mut self) -> Result<bool, Stop> {
        let Some(screens) = &mut self.screens else { return Ok(true) };
        self.stage = match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Waiting(driver, _) if driver.build().is_some() => {
                Stage::Playing(Play::start(driver, &self.options, &mut self.tools, &mut *self.host, screens)?.into())
            }
            other => other,
        };
        match &mut self.stage {
            Stage::Waiting(driver, _) => {
                let mail = self.tools.inbox.collect(driver, Duration::ZERO);
                if mail.edit.is_some() {
                    show(&errors_of(driver));
                }
                for _ in &mail.lines {
                    out("{\"ok\":false,\"error\":\"the game has errors and has not started\"}\n");
                }
                Ok(!mail.input_ended)
            }
            Stage::Playing(play) => {
                while let Some(event) = self.host.next_event() {
                    match event {
                        HostEvent::Ime(ime) => play.input(&WindowEvent::Ime(ime), &mut self.tools, screens),
                        HostEvent::GraphicsReset => screens.reopen_device(),
                        HostEvent::Request(request) => crate::accessibility::obey(&mut play.session, &request),
                        HostEvent::TouchOnly => play.controls.uses_touch = true,
                    }
                }
                Ok(play.turn(&mut self.tools, &mut *self.host, screens))
            }
            Stage::Over => Ok(false),
        }
    }

    /// Says whether a picture was drawn.
    fn draw(&mut self, event_loop: &ActiveEventLoop) -> Result<bool, Stop> {
        let Some(screens) = &mut self.screens else { return Ok(false) };
        match &mut self.stage {
            Stage::Waiting(driver, presenter) => {
                presenter.compose(None, error_view(&errors_of(driver)).as_slice(), screens.size());
                screens.present(&presenter.frame, &Driver::fallback_render_graph(), &mut Vec::new())
            }
            Stage::Playing(play) => {
                let is_drawn = play.draw(event_loop, &mut self.tools, screens);
                self.host.announce(&|| play.accessibility.tree(&play.session));
                is_drawn
            }
            Stage::Over => Ok(false),
        }
    }

    /// Says whether to go on.
    fn frame(&mut self, event_loop: &ActiveEventLoop) -> Result<bool, Stop> {
        let began = Instant::now();
        if self.limiter.is_due(began) {
            let span = tracing::info_span!("frame").entered();
            if !self.turn()? {
                return Ok(false);
            }
            let is_drawn = self.draw(event_loop)?;
            drop(span);
            let interval = self.screens.as_ref().filter(|_| is_drawn).map_or(TICK, Screens::frame_interval);
            self.host.rest(self.limiter.count(began, Instant::now(), interval), is_drawn);
        }
        self.turn_due = Instant::now() + HIDDEN_AFTER;
        // While Windows drags a window, only a redraw that was asked for here still comes.
        if let Some(screens) = &self.screens {
            screens.main.request_redraw();
        }
        Ok(true)
    }

    fn end_unless(&mut self, goes_on: Result<bool, Stop>, event_loop: &ActiveEventLoop) {
        if goes_on != Ok(true) {
            self.outcome = goes_on.map(drop);
            event_loop.exit();
        }
    }

    /// A system may end a hidden program, or a browser a hidden page, without another word.
    fn keep_settings(&mut self) {
        if let Stage::Playing(play) = &mut self.stage {
            play.session.keep_settings();
        }
    }
}

fn errors_of(driver: &Driver) -> Vec<Report> {
    driver.reports().into_iter().filter(Report::is_error).collect()
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let (Stage::Waiting(driver, _), None) = (&self.stage, &self.screens) {
            let opened = Screens::open(event_loop, driver.compiler().program(), &self.options, &mut *self.host);
            let goes_on = opened.and_then(|screens| {
                self.screens.insert(screens).main.request_redraw();
                self.turn()
            });
            self.end_unless(goes_on, event_loop);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        if matches!(event, WindowEvent::Focused(false) | WindowEvent::Occluded(true)) {
            self.keep_settings();
        }
        let Some(screens) = self.screens.as_mut().filter(|_| !event_loop.exiting()) else { return };
        if id == screens.main.id() {
            self.host.window_event(&screens.main, &event);
        }
        match (&event, id == screens.main.id()) {
            (WindowEvent::CloseRequested | WindowEvent::Destroyed, true) => event_loop.exit(),
            (WindowEvent::CloseRequested | WindowEvent::Destroyed, false) => screens.close(id),
            (WindowEvent::RedrawRequested, true) => {
                let goes_on = self.frame(event_loop);
                self.end_unless(goes_on, event_loop);
            }
            // The keys work in any of the game's windows, and the pointer in its own.
            (_, true) | (WindowEvent::KeyboardInput { .. } | WindowEvent::Focused(_), false) => {
                if let Stage::Playing(play) = &mut self.stage {
                    play.input(&event, &mut self.tools, screens);
                }
            }
            _ => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let Stage::Playing(play) = &mut self.stage {
            play.controls.device_event(&event);
        }
    }

    /// The game of a hidden page rests, as players expect of one.
    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if !self.host.has_windows() || event_loop.exiting() {
            return;
        } else if Instant::now() >= self.turn_due {
            let goes_on = self.turn();
            self.end_unless(goes_on, event_loop);
            self.turn_due = Instant::now() + TICK;
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(self.turn_due));
    }

    fn suspended(&mut self, _: &ActiveEventLoop) {
        self.keep_settings();
    }

    /// After Cmd+Q, and when a tab is closed, the event loop never returns.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        let finished = match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Playing(mut play) => play.session.finish(&self.options),
            Stage::Waiting(..) | Stage::Over => Err(Stop::Content(None)),
        };
        // The surface must go before the connection to the display does.
        self.screens = None;
        self.host.end(std::mem::replace(&mut self.outcome, Ok(())).and(finished));
    }
}

//! A game in a window, from its first tick on.

use std::time::Duration;

use lindwurm_driver::Driver;
use lindwurm_present::Output;
use lindwurm_world::columns;
use web_time::{Instant, SystemTime};
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::KeyCode;

use crate::accessibility::Accessibility;
use crate::clock::{LONGEST_FRAME, TickClock};
use crate::controls::Controls;
use crate::overlay::error_view;
use crate::screens::Screens;
use crate::session::Session;
use crate::{Host, Options, Stop, Tools, menus};

const FULLSCREEN_KEY: KeyCode = KeyCode::F11;
const FAILURE_SHOWN: Duration = Duration::from_secs(8);

columns! { struct GameColumns for Game { time_scale: f64 } }

pub(super) struct Play<'d> {
    pub session: Session<'d>,
    pub controls: Controls,
    pub accessibility: Accessibility,
    clock: TickClock,
    columns: GameColumns,
    /// How many run-time errors there have been, and when the last came.
    failures: (usize, Instant),
}

impl<'d> Play<'d> {
    pub fn start(
        driver: &'d mut Driver,
        options: &Options,
        tools: &mut Tools,
        host: &mut dyn Host,
        screens: &Screens,
    ) -> Result<Self, Stop> {
        let seed = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64);
        let (files, speakers) = (host.player_files(driver), Output::Speakers(host.speakers().into()));
        screens.set_icon(driver.build().and_then(lindwurm_driver::Build::icon));
        let mut session = Session::for_run(driver, files, options, seed, tools, speakers)?;
        session.menus.clipboard = Some(host.clipboard());
        let program = &session.build.program;
        Ok(Self {
            controls: Controls::new(program, screens.main.clone()),
            columns: GameColumns::bind(program),
            accessibility: Accessibility::new(program),
            clock: TickClock::new(Instant::now()),
            failures: (0, Instant::now()),
            session,
        })
    }

    /// Takes in mail, and runs the ticks that are due. Says whether to go on.
    pub fn turn(&mut self, tools: &mut Tools, host: &mut dyn Host, screens: &Screens) -> bool {
        let mail = tools.inbox.collect(self.session.driver, Duration::ZERO);
        if let Some(edit) = &mail.edit {
            let before = self.session.build.clone();
            self.session.take_in(edit);
            if !edit.assets.is_empty() || before.icon_file() != self.session.build.icon_file() {
                screens.set_icon(self.session.build.icon());
            }
        }
        for line in &mail.lines {
            self.session.answer(line, screens.size());
        }
        if host.allows_sound() {
            self.session.sounds.wake();
        }
        self.controls.poll(&mut self.session, host);
        self.run_ticks();
        !mail.input_ended && !self.session.wants_to_quit
    }

    fn run_ticks(&mut self) {
        let (session, now) = (&mut self.session, Instant::now());
        let store = &session.world().store;
        let scale = store.get(store.game(), self.columns.time_scale);
        // Menus are not slowed down.
        self.clock.advance(now, if store.is_scene_paused() || scale.is_nan() { 1.0 } else { scale.clamp(0.05, 8.0) });
        loop {
            let hit_stop = Duration::from_secs_f32(std::mem::take(&mut session.hit_stop));
            if !session.may_tick(Duration::ZERO)
                || session.overlay.holds_time && !session.is_online()
                || session.fetching.lacks_ground()
                || !hit_stop.is_zero()
            {
                return self.clock.stop_for(hit_stop);
            } else if now.elapsed() > LONGEST_FRAME || !self.clock.take_tick() {
                return;
            }
            session.remember_motion();
            self.controls.step(session);
        }
    }

    /// Says whether a picture was drawn.
    pub fn draw(
        &mut self,
        event_loop: &ActiveEventLoop,
        tools: &mut Tools,
        screens: &mut Screens,
    ) -> Result<bool, Stop> {
        let session = &mut self.session;
        // The last picture stays, and the window answers, until a new scene can begin.
        if !session.fetching.lacks_ground() {
            if session.failures.len() > self.failures.0 {
                self.failures = (session.failures.len(), Instant::now());
            }
            if let Some(tool) = &mut tools.window {
                tool.refresh(session);
            }
            let newest = &session.failures[session.failures.len().saturating_sub(1)..];
            let is_recent = self.failures.1.elapsed() < FAILURE_SHOWN;
            let errors = error_view(if session.errors.is_empty() && is_recent { newest } else { &session.errors });
            session.presenter.motion().lag = self.clock.lag();
            session.compose_with(&session.assets.clone(), errors, screens.size());
        }
        screens.follow(event_loop, session.game.world(), &session.presenter.frame)?;
        screens.present(&session.presenter.frame, &session.build.render_graph, &mut session.painter.pass_times)
    }

    pub fn input(&mut self, event: &WindowEvent, tools: &mut Tools, screens: &Screens) {
        let (session, mut pressed) = (&mut self.session, None);
        match event {
            WindowEvent::Touch(touch) => {
                for event in self.controls.touch(session, touch) {
                    self.pass_on(&event, tools);
                }
                return;
            }
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if event.state.is_pressed() && !event.repeat =>
            {
                pressed = menus::unclaimed_key(session, event, tools.window.is_some());
            }
            _ => {}
        }
        if pressed == Some(FULLSCREEN_KEY) { screens.toggle_fullscreen() } else { self.pass_on(event, tools) }
    }

    /// To the maker's tool, or else the views, or else the world.
    fn pass_on(&mut self, event: &WindowEvent, tools: &mut Tools) {
        let (steps, session) = (self.session.steps, &mut self.session);
        if tools.window.as_mut().is_some_and(|tool| tool.take_event(session, event)) {
            // The game need not catch up with the time that a rewind took.
            if session.steps < steps {
                self.clock = TickClock::new(Instant::now());
                self.clock.stop_for(Duration::ZERO);
            }
        } else if !menus::take_event(session, event) {
            self.controls.window_event(session, event);
        }
    }
}

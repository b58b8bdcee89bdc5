//! A desktop as the host of a game's window.

use std::time::Duration;

use glam::Vec4;
use lindwurm_audio::Mixer;
use lindwurm_base::Code;
use lindwurm_driver::Driver;
use lindwurm_player::terminal::note;
use lindwurm_player::{App, Clipboard, Host, HostEvent, Inbox, Options, PlayerFiles, Project, Stop, Tools};
use winit::dpi::{PhysicalPosition, PhysicalSize};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::KeyCode;
use winit::window::{Window, WindowAttributes};

use crate::screen_reader::ScreenReader;
use crate::system;

struct Desktop<'a> {
    project: &'a Project,
    outcome: &'a mut Result<(), Stop>,
    is_typing: bool,
    screen_reader: Option<ScreenReader>,
}

pub(crate) fn run_in_window(project: &Project, options: Options, tools: Tools) -> Result<(), Stop> {
    let mut driver = project.compile();
    // With no watcher, nothing could mend an error.
    if driver.diagnostics().any(|found| found.code == Code::NoGame || found.is_error() && tools.inbox.edits.is_none()) {
        return Project::require_no_errors(&driver);
    }
    let no_display = |_| {
        Stop::Machine("there is no display to open a window on: start one, or play without it, as in `lindwurm run --headless --screenshot game.png`".to_owned())
    };
    let event_loop = EventLoop::new().map_err(no_display)?;
    take_interrupts(&tools.inbox);
    system::on_logoff(tools.inbox.closer());
    if options.console {
        tools.inbox.read_standard_input();
    }
    let mut outcome = Ok(());
    let host = Desktop { project, outcome: &mut outcome, is_typing: false, screen_reader: None };
    let ran = event_loop.run_app(&mut App::new(&mut driver, options, tools, Box::new(host)));
    ran.map_err(|error| Stop::Machine(format!("the window failed: {error}"))).and(outcome)
}

/// Makes Ctrl+C, or a signal to end, count as the end of input. A second one ends the process at once.
fn take_interrupts(inbox: &Inbox) {
    const INTERRUPTED: i32 = 130;
    let mut close = Some(inbox.closer());
    // Without a handler, the first one ends the process.
    let _ = ctrlc::set_handler(move || match close.take() {
        Some(close) => close(),
        None => std::process::exit(INTERRUPTED),
    });
}

/// Opened when first needed, and then kept: on X11, what was copied lasts only as long as this.
#[derive(Default)]
struct SystemClipboard(Option<arboard::Clipboard>);

impl SystemClipboard {
    fn open(&mut self) -> Option<&mut arboard::Clipboard> {
        self.0 = self.0.take().or_else(|| arboard::Clipboard::new().ok());
        self.0.as_mut()
    }
}

impl Clipboard for SystemClipboard {
    fn text(&mut self) -> Option<String> {
        self.open()?.get_text().ok()
    }

    fn set_text(&mut self, text: String) -> bool {
        self.open().is_some_and(|clipboard| clipboard.set_text(text).is_ok())
    }
}

impl Host for Desktop<'_> {
    fn has_windows(&self) -> bool {
        true
    }

    fn main_window(&self, attributes: WindowAttributes) -> WindowAttributes {
        attributes.with_visible(false)
    }

    fn opened(&mut self, event_loop: &ActiveEventLoop, window: &Window) {
        self.screen_reader = Some(ScreenReader::new(event_loop, window));
        window.set_visible(true);
    }

    fn window_event(&mut self, window: &Window, event: &WindowEvent) {
        if let Some(reader) = &mut self.screen_reader {
            reader.adapter.process_event(window, event);
        }
    }

    fn announce(&mut self, tree: &dyn Fn() -> accesskit::TreeUpdate) {
        if let Some(reader) = &mut self.screen_reader {
            reader.adapter.update_if_active(tree);
        }
    }

    fn player_files(&mut self, driver: &Driver) -> Box<dyn PlayerFiles> {
        self.project.player_files(driver)
    }

    fn speakers(&self) -> Mixer {
        let (mixer, problem) = Mixer::speakers();
        if let Some(why) = problem {
            note(&format!("warning: the game goes on without sound: {why}"));
        }
        mixer
    }

    fn allows_sound(&self) -> bool {
        true
    }

    fn allows_pointer_lock(&self) -> bool {
        true
    }

    fn clipboard(&self) -> Box<dyn Clipboard> {
        Box::<SystemClipboard>::default()
    }

    fn characters_on(&self, keys: &[KeyCode]) -> Vec<(KeyCode, char)> {
        system::characters_on(keys).unwrap_or_default()
    }

    fn set_typing(&mut self, window: &Window, field: Option<Vec4>) {
        // Turning it on anew would drop what is being composed.
        if std::mem::replace(&mut self.is_typing, field.is_some()) != field.is_some() {
            window.set_ime_allowed(field.is_some());
        }
        if let Some(field) = field {
            window.set_ime_cursor_area(PhysicalPosition::new(field.x, field.y), PhysicalSize::new(field.z, field.w));
        }
    }

    fn next_event(&mut self) -> Option<HostEvent> {
        self.screen_reader.as_ref()?.requests.try_recv().ok().map(HostEvent::Request)
    }

    fn rest(&mut self, time: Duration, _: bool) {
        std::thread::sleep(time);
    }

    fn end(&mut self, outcome: Result<(), Stop>) {
        *self.outcome = outcome;
    }
}

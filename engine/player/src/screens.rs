//! The game's window, and those that its cameras open.

use std::sync::Arc;
use std::time::Duration;

use glam::IVec4;
use lindwurm_base::words::printable;
use lindwurm_base::{Name, limit_reached, name, native};
use lindwurm_frame::{Frame, Output, Quality, RenderGraph};
use lindwurm_program::{Program, Value};
use lindwurm_render::{Shown, WindowRenderer};
use lindwurm_runtime::World;
use lindwurm_world::columns;
use winit::dpi::LogicalSize;
use winit::event_loop::ActiveEventLoop;
use winit::window::{Fullscreen, Icon, Window, WindowAttributes, WindowId};

use crate::painter::{cannot_draw, tell_problems};
use crate::terminal::note;
use crate::{DEFAULT_SIZE, Host, Options, Stop};

columns! {
    struct GameColumns for Game { title: String, vsync: bool, frame_limit: i64 }
    struct WindowColumns for Window { title: String, size: IVec4, fullscreen: bool }
}

/// What content says of a window. The player may change that, so only a change of it is passed on.
#[derive(Clone, PartialEq)]
struct Wishes {
    title: String,
    size: (u32, u32),
    fullscreen: bool,
}

struct Screen {
    output: Output,
    /// None once the player has closed it.
    window: Option<Arc<Window>>,
    wishes: Wishes,
}

pub(crate) struct Screens {
    pub main: Arc<Window>,
    renderer: WindowRenderer<Arc<Window>>,
    /// From the command line, which wins over the game's.
    quality: Option<Quality>,
    has_told_of_quality: bool,
    has_windows: bool,
    vsync: bool,
    frame_limit: Option<u32>,
    /// The display's frames in a thousand seconds, unless the host keeps to them itself.
    refresh_rate: Option<u32>,
    frames: u64,
    /// The main one first.
    screens: Vec<Screen>,
    columns: (GameColumns, WindowColumns),
}

fn attributes(title: &str, (width, height): (u32, u32)) -> WindowAttributes {
    Window::default_attributes().with_title(printable(title)).with_inner_size(LogicalSize::new(width, height))
}

fn open(event_loop: &ActiveEventLoop, attributes: WindowAttributes) -> Result<Arc<Window>, Stop> {
    event_loop
        .create_window(attributes)
        .map(Arc::new)
        .map_err(|error| Stop::Machine(format!("no window can be opened: {error}")))
}

fn set_fullscreen(window: &Window, is_on: bool) {
    window.set_fullscreen(is_on.then_some(Fullscreen::Borderless(None)));
}

fn main_window(program: &Program) -> Name {
    let is_own = program.object(name!("window")).is_some_and(|it| program.is_a(it.class.key, native!("Window")));
    if is_own { name!("window") } else { native!("window") }
}

impl Screens {
    pub fn open(
        event_loop: &ActiveEventLoop,
        program: &Program,
        options: &Options,
        host: &mut dyn Host,
    ) -> Result<Self, Stop> {
        let size = match program.object(main_window(program)).map(|window| window.value(native!("size"))) {
            Some(Value::IVector([width, height, ..])) => (width as u32, height as u32),
            _ => DEFAULT_SIZE,
        };
        let wishes = Wishes { title: "Lindwurm".to_owned(), size, fullscreen: false };
        let main = open(event_loop, host.main_window(attributes(&wishes.title, options.size.unwrap_or(size))))?;
        host.opened(event_loop, &main);
        let mut screens = Self {
            renderer: WindowRenderer::new(main.clone(), options.graphics.backend()),
            screens: vec![Screen { output: Output::Screen, window: Some(main.clone()), wishes }],
            main,
            quality: options.graphics.quality(),
            has_told_of_quality: false,
            has_windows: host.has_windows(),
            vsync: true,
            frame_limit: None,
            refresh_rate: None,
            frames: 0,
            columns: (GameColumns::bind(program), WindowColumns::bind(program)),
        };
        screens.renderer.renderer().map_err(cannot_draw)?;
        Ok(screens)
    }

    /// Wayland tells of the display only after a picture, and never of a move to another.
    fn find_display(&mut self) {
        const USUAL: u32 = 60_000;
        let told = || self.main.current_monitor()?.refresh_rate_millihertz().filter(|&rate| rate >= USUAL);
        self.refresh_rate = self.has_windows.then(|| told().unwrap_or(USUAL));
    }

    /// The least time from one frame to the next.
    pub fn frame_interval(&self) -> Duration {
        // Some drivers never wait for the display. This limit is above its rate, so it does not disturb those that do.
        let of_display = self.refresh_rate.filter(|_| self.vsync).map(|rate| Duration::from_secs(800) / rate);
        of_display.max(self.frame_limit.map(|limit| Duration::from_secs(1) / limit)).unwrap_or_default()
    }

    pub fn set_icon(&self, image: Option<lindwurm_frame::Image>) {
        const LARGEST: u32 = 256;
        let small = std::iter::successors(image, lindwurm_frame::Image::halved)
            .find(|it| it.width().max(it.height()) <= LARGEST);
        self.main
            .set_window_icon(small.and_then(|it| Icon::from_rgba(it.bytes().to_vec(), it.width(), it.height()).ok()));
    }

    pub fn reopen_device(&mut self) {
        self.renderer.reopen();
    }

    /// A minimised window may have no size, and counts as one pixel.
    pub fn size(&self) -> (u32, u32) {
        let size = self.main.inner_size();
        (size.width.max(1), size.height.max(1))
    }

    pub fn toggle_fullscreen(&self) {
        set_fullscreen(&self.main, self.main.fullscreen().is_none());
    }

    /// It stays closed for as long as cameras go on drawing into it.
    pub fn close(&mut self, id: WindowId) {
        for screen in &mut self.screens {
            if screen.window.take_if(|window| window.id() == id).is_some() {
                self.renderer.remove_window(screen.output);
            }
        }
    }

    fn wishes(&self, world: &World, output: Output) -> Option<Wishes> {
        let (game, columns) = self.columns;
        let id = world.store.global(if let Output::Window(name) = output {
            name
        } else {
            main_window(world.store.program())
        })?;
        let title = Some(world.store.get(id, columns.title)).filter(|title| !title.is_empty());
        let size = world.store.get(id, columns.size).clamp(IVec4::splat(16), IVec4::splat(8192)).as_uvec4();
        let title = title.unwrap_or_else(|| world.store.get(world.store.game(), game.title));
        Some(Wishes { title, size: (size.x, size.y), fullscreen: world.store.get(id, columns.fullscreen) })
    }

    /// Opens, changes and closes windows as the game has them now.
    pub fn follow(&mut self, event_loop: &ActiveEventLoop, world: &World, frame: &Frame) -> Result<(), Stop> {
        const MOST_WINDOWS: usize = 8;
        const SLOWEST: i64 = 10;
        let (store, game) = (&world.store, self.columns.0);
        self.vsync = store.get(store.game(), game.vsync);
        self.frame_limit = Some(store.get(store.game(), game.frame_limit))
            .filter(|&limit| limit > 0)
            .map(|limit| limit.clamp(SLOWEST, 1000) as u32);
        let is_used = |output| output == Output::Screen || frame.cameras.iter().any(|camera| camera.output == output);
        for gone in self.screens.extract_if(.., |screen| !is_used(screen.output)) {
            self.renderer.remove_window(gone.output);
        }
        for output in
            frame.cameras.iter().map(|camera| camera.output).filter(|output| matches!(output, Output::Window(_)))
        {
            let is_new = self.screens.iter().all(|screen| screen.output != output);
            if !self.has_windows {
                limit_reached!("a web page has one window; the others are not opened");
            } else if is_new && self.screens.len() >= MOST_WINDOWS {
                limit_reached!("a game has {MOST_WINDOWS} windows; the others are not opened");
            } else if let Some(wishes) = is_new.then(|| self.wishes(world, output)).flatten() {
                let window = open(event_loop, attributes(&wishes.title, wishes.size))?;
                self.renderer.add_window(output, window.clone());
                self.screens.push(Screen {
                    output,
                    window: Some(window),
                    wishes: Wishes { fullscreen: false, ..wishes },
                });
            }
        }
        for number in 0..self.screens.len() {
            let (Some(new), screen) = (self.wishes(world, self.screens[number].output), &mut self.screens[number])
            else {
                continue;
            };
            let (old, Some(window)) = (std::mem::replace(&mut screen.wishes, new.clone()), &screen.window) else {
                continue;
            };
            if new.title != old.title {
                window.set_title(&printable(&new.title));
            }
            if new.size != old.size && self.has_windows {
                _ = window.request_inner_size(LogicalSize::new(new.size.0, new.size.1));
            }
            if new.fullscreen != old.fullscreen {
                set_fullscreen(window, new.fullscreen);
            }
        }
        Ok(())
    }

    /// Says whether the frame was drawn, and leaves in `pass_times` what the GPU took over it.
    pub fn present(
        &mut self,
        frame: &Frame,
        graph: &RenderGraph,
        pass_times: &mut Vec<(Name, Duration)>,
    ) -> Result<bool, Stop> {
        const FRAMES_BETWEEN_LOOKS: u64 = 60;
        if self.frames.is_multiple_of(FRAMES_BETWEEN_LOOKS) {
            self.find_display();
        }
        self.frames += 1;
        let Some(renderer) = self.renderer.renderer().map_err(cannot_draw)? else { return Ok(false) };
        let quality = match self.quality.or(frame.fidelity.quality) {
            Some(chosen) => chosen,
            None if renderer.is_weak() => {
                if !std::mem::replace(&mut self.has_told_of_quality, true) {
                    let way = if cfg!(target_arch = "wasm32") { "the Game's `quality`" } else { "`--quality high`" };
                    note(&format!("drawing at low quality on {}; {way} overrules that", renderer.adapter()));
                }
                Quality::Low
            }
            None => Quality::High,
        };
        let quality = if renderer.can_run(graph.at(quality)) { quality } else { Quality::Low };
        let size_of = |window: &Arc<Window>| window.inner_size().into();
        let draw = || {
            self.renderer.present((frame, graph.at(quality)), self.vsync, size_of, || self.main.pre_present_notify())
        };
        let shown = crate::watchdog::watch(size_of(&self.main), draw).map_err(cannot_draw)?;
        if let Shown::Failed(why) = &shown {
            note(&format!("warning: {why}; opening another device"));
        } else if let Some(renderer) = self.renderer.renderer().map_err(cannot_draw)? {
            tell_problems(renderer);
            pass_times.clone_from(&renderer.statistics().passes);
        }
        Ok(shown == Shown::Yes)
    }
}

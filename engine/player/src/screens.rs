//! The game's window, and those that its cameras open.

use std::sync::Arc;

use glam::IVec4;
use lindwurm_base::words::printable;
use lindwurm_base::{Name, limit_reached, name, native};
use lindwurm_frame::{Frame, Output, Quality, RenderGraph};
use lindwurm_program::{Program, Value};
use lindwurm_render::{Statistics, WindowRenderer};
use lindwurm_runtime::World;
use lindwurm_world::columns;
use winit::dpi::LogicalSize;
use winit::event_loop::ActiveEventLoop;
use winit::window::{Fullscreen, Window, WindowId};

use crate::painter::{cannot_draw, tell_problems};
use crate::terminal::note;
use crate::{DEFAULT_SIZE, Options, Stop};

columns! {
    struct GameColumns for Game { title: String }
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
    quality: Quality,
    /// The main one first.
    screens: Vec<Screen>,
    columns: (GameColumns, WindowColumns),
}

fn open(event_loop: &ActiveEventLoop, title: &str, (width, height): (u32, u32)) -> Result<Arc<Window>, Stop> {
    let attributes =
        Window::default_attributes().with_title(printable(title)).with_inner_size(LogicalSize::new(width, height));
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
    pub fn open(event_loop: &ActiveEventLoop, program: &Program, options: &Options) -> Result<Self, Stop> {
        let size = match program.object(main_window(program)).map(|window| window.value(native!("size"))) {
            Some(Value::IVector([width, height, ..])) => (width as u32, height as u32),
            _ => DEFAULT_SIZE,
        };
        let wishes = Wishes { title: "Lindwurm".to_owned(), size, fullscreen: false };
        let main = open(event_loop, &wishes.title, options.size.unwrap_or(size))?;
        let mut renderer = WindowRenderer::new(main.clone(), options.graphics.backend()).map_err(cannot_draw)?;
        let quality = options.graphics.quality().unwrap_or_else(|| match renderer.renderer() {
            weak if weak.is_weak() => {
                note(&format!("drawing at low quality on {}; `--quality high` overrules that", weak.adapter()));
                Quality::Low
            }
            _ => Quality::High,
        });
        let screens = vec![Screen { output: Output::Screen, window: Some(main.clone()), wishes }];
        Ok(Self {
            main,
            renderer,
            quality,
            screens,
            columns: (GameColumns::bind(program), WindowColumns::bind(program)),
        })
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
        let is_used = |output| output == Output::Screen || frame.cameras.iter().any(|camera| camera.output == output);
        for gone in self.screens.extract_if(.., |screen| !is_used(screen.output)) {
            self.renderer.remove_window(gone.output);
        }
        for output in
            frame.cameras.iter().map(|camera| camera.output).filter(|output| matches!(output, Output::Window(_)))
        {
            let is_new = self.screens.iter().all(|screen| screen.output != output);
            if is_new && self.screens.len() >= MOST_WINDOWS {
                limit_reached!("a game has {MOST_WINDOWS} windows; the others are not opened");
            } else if let Some(wishes) = is_new.then(|| self.wishes(world, output)).flatten() {
                let window = open(event_loop, &wishes.title, wishes.size)?;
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
            if new.size != old.size {
                _ = window.request_inner_size(LogicalSize::new(new.size.0, new.size.1));
            }
            if new.fullscreen != old.fullscreen {
                set_fullscreen(window, new.fullscreen);
            }
        }
        Ok(())
    }

    pub fn present(&mut self, frame: &Frame, graph: &RenderGraph) -> Result<&Statistics, Stop> {
        let size_of = |window: &Arc<Window>| window.inner_size().into();
        self.renderer.present(frame, graph.at(self.quality), size_of).map_err(cannot_draw)?;
        tell_problems(self.renderer.renderer());
        Ok(self.renderer.renderer().statistics())
    }
}

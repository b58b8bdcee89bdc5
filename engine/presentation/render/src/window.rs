//! Draws into windows, and finds another device when one fails.

use crate::plan::Pace;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use glam::UVec2;
use lindwurm_frame::{Frame, Output, Schedule};
use web_time::Instant;

use crate::adapters::{self, open_best};
use crate::gpu::Gpu;
use crate::surfaces::{Handle, Screen};
use crate::targets::Attachment;
use crate::{Backend, RenderError, Renderer};

/// A device that is lost more often than this, each time soon after the last, is not opened again.
const MOST_LOSSES: u32 = 3;
const SOON: Duration = Duration::from_secs(30);

type Opened = (wgpu::Instance, Option<wgpu::Surface<'static>>, Gpu);

enum Device {
    /// A browser takes some frames over it.
    Opening(Pin<Box<dyn Future<Output = Result<Opened, RenderError>>>>),
    Open {
        instance: wgpu::Instance,
        renderer: Box<Renderer>,
        has_drawn: bool,
    },
}

/// What became of a frame.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    Yes,
    /// No window can take one just now.
    Skipped,
    /// The device has failed for this reason, and another is being opened.
    Failed(String),
}

/// A renderer that shows its frames in windows.
pub struct WindowRenderer<W> {
    /// In a browser, this is WebGL's.
    instance: wgpu::Instance,
    /// The main one first.
    screens: Vec<Screen<W>>,
    device: Device,
    /// The adapters that could not draw their first frame.
    failed: Vec<wgpu::AdapterInfo>,
    first_failure: Option<RenderError>,
    losses: u32,
    last_loss: Instant,
}

async fn open(
    window: impl Handle,
    instance: wgpu::Instance,
    failed: Vec<wgpu::AdapterInfo>,
) -> Result<Opened, RenderError> {
    if cfg!(target_arch = "wasm32") {
        // A canvas that has had a WebGPU surface takes no other, so the device comes first.
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor { backends: wgpu::Backends::BROWSER_WEBGPU, ..descriptor });
        if let Ok(gpu) = open_best(&instance, None, &failed).await {
            return Ok((instance, None, gpu));
        }
    }
    let surface = instance.create_surface(window).map_err(|error| RenderError::NoAdapter(error.to_string()))?;
    let gpu = open_best(&instance, Some(&surface), &failed).await?;
    Ok((instance, Some(surface), gpu))
}

impl<W: Handle> WindowRenderer<W> {
    pub fn new(window: W, backend: Option<Backend>) -> Self {
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(window.clone()));
        let instance =
            adapters::instance(descriptor, if cfg!(target_arch = "wasm32") { Some(Backend::Gl) } else { backend });
        Self {
            device: Device::Opening(Box::pin(open(window.clone(), instance.clone(), Vec::new()))),
            instance,
            screens: vec![Screen::new(Output::Screen, window)],
            failed: Vec::new(),
            first_failure: None,
            losses: 0,
            last_loss: Instant::now(),
        }
    }

    /// `None` while a device is being opened.
    pub fn renderer(&mut self) -> Result<Option<&mut Renderer>, RenderError> {
        if let Device::Opening(opening) = &mut self.device
            && let Poll::Ready(opened) = opening.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        {
            // A future that has ended must not be polled again.
            self.device = Device::Opening(Box::pin(std::future::pending()));
            let (instance, surface, mut gpu) = opened.map_err(|why| self.first_failure.take().unwrap_or(why))?;
            // Adapters differ in how they do this, so pictures that are compared go without.
            gpu.anisotropy = if gpu.is_weak() { 1 } else { 8 };
            self.screens[0].surface = surface;
            self.device = Device::Open { instance, renderer: Renderer::on(gpu).into(), has_drawn: false };
        }
        Ok(if let Device::Open { renderer, .. } = &mut self.device { Some(renderer) } else { None })
    }

    pub fn add_window(&mut self, output: Output, window: W) {
        self.screens.push(Screen::new(output, window));
    }

    pub fn remove_window(&mut self, output: Output) {
        self.screens.retain(|screen| screen.output != output);
    }

    /// Lets go of the device with all that is on it, and begins to open another.
    pub fn reopen(&mut self) {
        for screen in &mut self.screens {
            *screen = Screen::new(screen.output, screen.window.clone());
        }
        self.device =
            Device::Opening(Box::pin(open(self.screens[0].window.clone(), self.instance.clone(), self.failed.clone())));
    }

    /// Shows a frame in each window that can take one just now; a minimised one has no size. `announce` is called just
    /// before the main window gets its picture.
    pub fn present(
        &mut self,
        picture: (&Frame, &Arc<Schedule>),
        vsync: bool,
        size_of: impl Fn(&W) -> (u32, u32),
        announce: impl FnOnce(),
    ) -> Result<Shown, RenderError> {
        let Device::Open { instance, renderer, has_drawn } = &mut self.device else { return Ok(Shown::Skipped) };
        let outcome = draw(&mut self.screens, (instance, renderer), picture, vsync, size_of, announce);
        let why = match renderer.gpu.loss.get().map_or(outcome, |why| Err(RenderError::Lost(why.clone()))) {
            Ok(shown) => {
                *has_drawn |= shown == Shown::Yes;
                return Ok(shown);
            }
            Err(why @ RenderError::Lost(_)) if *has_drawn || self.losses > 0 => {
                self.losses = if self.last_loss.elapsed() < SOON { self.losses + 1 } else { 1 };
                self.last_loss = Instant::now();
                if self.losses > MOST_LOSSES {
                    return Err(why);
                }
                "the GPU was lost".to_owned()
            }
            Err(why) if *has_drawn => return Err(why),
            Err(why) => {
                self.failed.push(renderer.gpu.adapter.get_info());
                self.first_failure.get_or_insert(why.clone());
                format!("{} cannot draw: {why}", renderer.adapter())
            }
        };
        self.reopen();
        Ok(Shown::Failed(why))
    }
}

fn draw<W: Handle>(
    screens: &mut [Screen<W>],
    (instance, renderer): (&wgpu::Instance, &mut Renderer),
    (frame, schedule): (&Frame, &Arc<Schedule>),
    vsync: bool,
    size_of: impl Fn(&W) -> (u32, u32),
    announce: impl FnOnce(),
) -> Result<Shown, RenderError> {
    let (mut textures, mut outputs) = (Vec::new(), Vec::new());
    for screen in screens {
        let size = UVec2::from(size_of(&screen.window)).min(UVec2::splat(renderer.gpu.max_side()));
        if size.min_element() > 0
            && let Some(texture) = screen.acquire(instance, &renderer.gpu, size, vsync)?
        {
            let format = texture.texture.format().add_srgb_suffix();
            let view = texture
                .texture
                .create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() });
            outputs.push((screen.output, Attachment::of_window(view, format, size)));
            textures.push(texture);
        }
    }
    if outputs.is_empty() {
        return Ok(Shown::Skipped);
    }
    renderer.draw(frame, schedule, &outputs, Pace::Live)?;
    if outputs[0].0 == Output::Screen {
        announce();
    }
    for texture in textures {
        renderer.gpu.queue.present(texture);
    }
    Ok(Shown::Yes)
}

//! A window's surface, kept fit for its size.

use std::fmt::Debug;

use glam::UVec2;
use lindwurm_frame::Output;
use wgpu::CurrentSurfaceTexture as Acquired;

use crate::RenderError;
use crate::gpu::Gpu;

/// A shared handle, such as winit's `Arc<Window>`.
pub trait Handle: wgpu::DisplayAndWindowHandle + Clone + Debug + Send + Sync + 'static {}

impl<W: wgpu::DisplayAndWindowHandle + Clone + Debug + Send + Sync + 'static> Handle for W {}

pub(crate) struct Screen<W> {
    pub output: Output,
    pub window: W,
    /// None once it was lost, until the next frame makes another.
    pub surface: Option<wgpu::Surface<'static>>,
    /// Its size, and whether it waits for the display.
    configured: Option<(UVec2, bool)>,
}

impl<W: Handle> Screen<W> {
    pub fn new(output: Output, window: W) -> Self {
        Self { output, window, surface: None, configured: None }
    }

    pub fn acquire(
        &mut self,
        instance: &wgpu::Instance,
        gpu: &Gpu,
        size: UVec2,
        vsync: bool,
    ) -> Result<Option<wgpu::SurfaceTexture>, RenderError> {
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => lost.insert(instance.create_surface(self.window.clone()).map_err(RenderError::device)?),
        };
        if self.configured != Some((size, vsync)) {
            let unsupported = || RenderError::device("the adapter cannot draw into this window");
            let mut config = surface.get_default_config(&gpu.adapter, size.x, size.y).ok_or_else(unsupported)?;
            let formats = surface.get_capabilities(&gpu.adapter).formats;
            match formats.into_iter().find(|format| format.remove_srgb_suffix() != *format) {
                Some(srgb) => config.format = srgb,
                None => config.view_formats.push(config.format.add_srgb_suffix()),
            }
            // Waiting for each window in turn would divide the frame rate among them.
            let waits = vsync && self.output == Output::Screen;
            config.present_mode = if waits { wgpu::PresentMode::AutoVsync } else { wgpu::PresentMode::AutoNoVsync };
            gpu.checked(|| surface.configure(&gpu.device, &config)).map_err(RenderError::Device)?;
            self.configured = Some((size, vsync));
        }
        let acquired = surface.get_current_texture();
        if !matches!(acquired, Acquired::Success(_) | Acquired::Timeout | Acquired::Occluded) {
            self.configured = None;
        }
        Ok(match acquired {
            Acquired::Success(texture) | Acquired::Suboptimal(texture) => Some(texture),
            Acquired::Lost => {
                self.surface = None;
                None
            }
            Acquired::Timeout => {
                // If the last frame never ends, neither does this wait, and the caller's watchdog sees that.
                let _ = gpu.device.poll(wgpu::PollType::wait_indefinitely());
                None
            }
            Acquired::Occluded | Acquired::Outdated | Acquired::Validation => None,
        })
    }
}

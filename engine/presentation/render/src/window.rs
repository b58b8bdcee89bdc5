use std::fmt::Debug;
use std::sync::Arc;

use glam::UVec2;
use lindwurm_frame::{Frame, Output, Schedule};
use wgpu::CurrentSurfaceTexture as Acquired;

use crate::gpu::{self, Gpu};
use crate::targets::Attachment;
use crate::{Backend, RenderError, Renderer};

/// A shared handle, such as winit's `Arc<Window>`.
pub trait Handle: wgpu::DisplayAndWindowHandle + Clone + Debug + Send + Sync + 'static {}

impl<W: wgpu::DisplayAndWindowHandle + Clone + Debug + Send + Sync + 'static> Handle for W {}

/// A renderer that shows its frames in windows.
pub struct WindowRenderer<W> {
    renderer: Renderer,
    instance: wgpu::Instance,
    screens: Vec<Screen<W>>,
}

struct Screen<W> {
    output: Output,
    window: W,
    /// None once it was lost, until the next frame makes another.
    surface: Option<wgpu::Surface<'static>>,
    configured_size: Option<UVec2>,
}

impl<W: Handle> WindowRenderer<W> {
    pub fn new(window: W, backend: Option<Backend>) -> Result<Self, RenderError> {
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(window.clone()));
        let instance = gpu::instance(descriptor, backend);
        let surface =
            instance.create_surface(window.clone()).map_err(|error| RenderError::NoAdapter(error.to_string()))?;
        let mut gpu = Gpu::open(&instance, Some(&surface))?;
        // Adapters differ in how they do this, so pictures that are compared go without.
        gpu.anisotropy = if gpu.is_weak() { 1 } else { 8 };
        let screens = vec![Screen { output: Output::Screen, window, surface: Some(surface), configured_size: None }];
        Ok(Self { renderer: Renderer::on(gpu), instance, screens })
    }

    /// For problems and statistics.
    pub fn renderer(&mut self) -> &mut Renderer {
        &mut self.renderer
    }

    pub fn add_window(&mut self, output: Output, window: W) {
        self.screens.push(Screen { output, window, surface: None, configured_size: None });
    }

    pub fn remove_window(&mut self, output: Output) {
        self.screens.retain(|screen| screen.output != output);
    }

    /// Shows a frame in each window that can take one just now; a minimised one has no size. After an error the windows
    /// keep their last pictures.
    pub fn present(
        &mut self,
        frame: &Frame,
        schedule: &Arc<Schedule>,
        size_of: impl Fn(&W) -> (u32, u32),
    ) -> Result<(), RenderError> {
        let (mut textures, mut outputs) = (Vec::new(), Vec::new());
        for screen in &mut self.screens {
            let size = UVec2::from(size_of(&screen.window)).min(UVec2::splat(self.renderer.gpu.max_side()));
            if size.min_element() > 0
                && let Some(texture) = screen.acquire(&self.instance, &self.renderer.gpu, size)?
            {
                let format = texture.texture.format().add_srgb_suffix();
                let view = texture
                    .texture
                    .create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() });
                outputs.push((screen.output, Attachment { readable: view.clone(), view, format, size }));
                textures.push(texture);
            }
        }
        if !outputs.is_empty() {
            self.renderer.draw(frame, schedule, &outputs)?;
        }
        for texture in textures {
            self.renderer.gpu.queue.present(texture);
        }
        Ok(())
    }
}

impl<W: Handle> Screen<W> {
    fn acquire(
        &mut self,
        instance: &wgpu::Instance,
        gpu: &Gpu,
        size: UVec2,
    ) -> Result<Option<wgpu::SurfaceTexture>, RenderError> {
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => lost.insert(instance.create_surface(self.window.clone()).map_err(RenderError::device)?),
        };
        if self.configured_size != Some(size) {
            let unsupported = || RenderError::device("the adapter cannot draw into this window");
            let mut config = surface.get_default_config(&gpu.adapter, size.x, size.y).ok_or_else(unsupported)?;
            let formats = surface.get_capabilities(&gpu.adapter).formats;
            match formats.into_iter().find(|format| format.remove_srgb_suffix() != *format) {
                Some(srgb) => config.format = srgb,
                None => config.view_formats.push(config.format.add_srgb_suffix()),
            }
            // Waiting for each window in turn would divide the frame rate among them.
            let waits = self.output == Output::Screen;
            config.present_mode = if waits { wgpu::PresentMode::AutoVsync } else { wgpu::PresentMode::AutoNoVsync };
            gpu.checked(|| surface.configure(&gpu.device, &config)).map_err(RenderError::Device)?;
            self.configured_size = Some(size);
        }
        let acquired = surface.get_current_texture();
        if !matches!(acquired, Acquired::Success(_) | Acquired::Timeout | Acquired::Occluded) {
            self.configured_size = None;
        }
        Ok(match acquired {
            Acquired::Success(texture) | Acquired::Suboptimal(texture) => Some(texture),
            Acquired::Lost => {
                self.surface = None;
                None
            }
            Acquired::Timeout | Acquired::Occluded | Acquired::Outdated | Acquired::Validation => None,
        })
    }
}

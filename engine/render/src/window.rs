use std::fmt::Debug;

use glam::UVec2;
use lindwurm_frame::{Frame, RenderGraph};
use wgpu::CurrentSurfaceTexture as Acquired;

use crate::gpu::Gpu;
use crate::resources::Attachment;
use crate::{RenderError, Renderer};

type MakeSurface = dyn Fn() -> Result<wgpu::Surface<'static>, wgpu::CreateSurfaceError>;

/// A renderer that shows its frames in a window.
pub struct WindowRenderer {
    renderer: Renderer,
    /// None once it was lost, until the next frame makes another.
    surface: Option<wgpu::Surface<'static>>,
    make_surface: Box<MakeSurface>,
    configured_size: Option<UVec2>,
}

impl WindowRenderer {
    /// `window` is a shared handle, such as winit's `Arc<Window>`.
    pub fn new<W>(window: W) -> Result<Self, RenderError>
    where
        W: wgpu::DisplayAndWindowHandle + Clone + Debug + Send + Sync + 'static,
    {
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(window.clone()));
        let instance = wgpu::Instance::new(descriptor);
        let surface =
            instance.create_surface(window.clone()).map_err(|error| RenderError::NoAdapter(error.to_string()))?;
        let renderer = Renderer::on(Gpu::open(&instance, Some(&surface))?);
        let make_surface = Box::new(move || instance.create_surface(window.clone()));
        Ok(Self { renderer, surface: Some(surface), make_surface, configured_size: None })
    }

    /// For screenshots, problems and statistics.
    pub fn renderer(&mut self) -> &mut Renderer {
        &mut self.renderer
    }

    /// Shows a frame in a window that now has this many pixels. Gives false, without waiting for the display, if the
    /// window cannot take one just now. After an error the window keeps its last picture.
    pub fn present(
        &mut self,
        frame: &Frame,
        graph: &RenderGraph,
        width: u32,
        height: u32,
    ) -> Result<bool, RenderError> {
        let size = UVec2::new(width, height).min(UVec2::splat(self.renderer.gpu.max_side()));
        if size.min_element() == 0 {
            return Ok(false);
        }
        let Some(texture) = self.acquire(size)? else { return Ok(false) };
        let format = texture.texture.format().add_srgb_suffix();
        let view =
            texture.texture.create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() });
        self.renderer.draw(frame, graph, &Attachment { view, format, size })?;
        self.renderer.gpu.queue.present(texture);
        Ok(true)
    }

    fn acquire(&mut self, size: UVec2) -> Result<Option<wgpu::SurfaceTexture>, RenderError> {
        let gpu = &self.renderer.gpu;
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => lost.insert((self.make_surface)().map_err(RenderError::device)?),
        };
        if self.configured_size != Some(size) {
            let unsupported = || RenderError::device("the adapter cannot draw into this window");
            let mut config = surface.get_default_config(&gpu.adapter, size.x, size.y).ok_or_else(unsupported)?;
            let formats = surface.get_capabilities(&gpu.adapter).formats;
            match formats.into_iter().find(|format| format.remove_srgb_suffix() != *format) {
                Some(srgb) => config.format = srgb,
                None => config.view_formats.push(config.format.add_srgb_suffix()),
            }
            config.present_mode = wgpu::PresentMode::AutoVsync;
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

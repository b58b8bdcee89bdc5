//! The textures that passes draw into, kept from frame to frame.

use glam::UVec2;
use lindwurm_base::Name;
use rustc_hash::FxHashMap;
use wgpu::{TextureFormat, TextureUsages};

use crate::gpu::Gpu;

pub(crate) const HDR: TextureFormat = TextureFormat::Rgba16Float;
pub(crate) const COLOR: TextureFormat = TextureFormat::Rgba8UnormSrgb;
pub(crate) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
/// How many frames a texture may go unused. A window that is being resized leaves one behind in each.
const PATIENCE: u32 = 3;

#[derive(Clone)]
pub(crate) struct Attachment {
    pub view: wgpu::TextureView,
    /// What programs read: of depth and stencil, only the depth.
    pub readable: wgpu::TextureView,
    pub format: TextureFormat,
    pub size: UVec2,
}

impl Attachment {
    pub fn new(gpu: &Gpu, size: UVec2, format: TextureFormat, samples: u32) -> Self {
        let mut usage = TextureUsages::RENDER_ATTACHMENT;
        usage.set(TextureUsages::TEXTURE_BINDING, samples == 1);
        usage.set(TextureUsages::COPY_SRC, samples == 1 && format == COLOR);
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let view = texture.create_view(&Default::default());
        let depth_only = wgpu::TextureViewDescriptor { aspect: wgpu::TextureAspect::DepthOnly, ..Default::default() };
        let readable = if format.has_stencil_aspect() { texture.create_view(&depth_only) } else { view.clone() };
        Self { view, readable, format, size }
    }
}

/// Tells apart textures of one size and format.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    /// A target of the graph. A pass that reads what it writes turns from one side to the other.
    Target(Name, Side),
    /// Needed only within one pass.
    Scratch,
    Picture,
    /// By its number among the interface's pictures.
    LiveScene(usize),
    /// By the address of the bitmap that it stands in for. The last drawing is shown while the next is made.
    Camera(usize, Side),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    #[default]
    Front,
    Back,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Front { Self::Back } else { Self::Front }
    }
}

#[derive(Default)]
pub(crate) struct Targets {
    /// Each with the number of frames since it was used.
    made: FxHashMap<(Purpose, UVec2, TextureFormat, u32), (Attachment, u32)>,
}

impl Targets {
    pub fn get(
        &mut self,
        gpu: &Gpu,
        purpose: Purpose,
        wanted: UVec2,
        format: TextureFormat,
        samples: u32,
    ) -> Attachment {
        let size = wanted.clamp(UVec2::ONE, UVec2::splat(gpu.max_side()));
        if wanted.max_element() > gpu.max_side() {
            gpu.report(format!("a target is made smaller: this device draws {} pixels a side at most", gpu.max_side()));
        }
        let entry = self.made.entry((purpose, size, format, samples));
        let (attachment, idle) = entry.or_insert_with(|| (Attachment::new(gpu, size, format, samples), 0));
        *idle = 0;
        attachment.clone()
    }

    pub fn end_frame(&mut self) {
        self.made.retain(|_, (_, idle)| {
            *idle += 1;
            *idle <= PATIENCE
        });
    }
}

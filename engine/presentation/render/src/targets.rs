//! The textures that passes draw into, kept from frame to frame.

use glam::UVec2;
use lindwurm_base::Name;
use lindwurm_frame::Output;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use wgpu::TextureViewDimension;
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
    /// Of a cube map or one with mipmaps: for each level, what programs read and each face to draw into.
    levels: Option<Arc<[Level]>>,
}

struct Level {
    readable: wgpu::TextureView,
    faces: Vec<wgpu::TextureView>,
}

/// All that a texture is made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub size: UVec2,
    pub format: TextureFormat,
    pub samples: u32,
    pub is_cube: bool,
    pub levels: u32,
    /// A compute program writes it.
    pub is_storage: bool,
}

impl Shape {
    pub fn flat(size: UVec2, format: TextureFormat) -> Self {
        Self { size, format, samples: 1, is_cube: false, levels: 1, is_storage: false }
    }
}

impl Attachment {
    pub fn new(gpu: &Gpu, Shape { size, format, samples, is_cube, levels, is_storage }: Shape) -> Self {
        let mut usage = TextureUsages::RENDER_ATTACHMENT;
        usage.set(TextureUsages::TEXTURE_BINDING, samples == 1);
        usage.set(TextureUsages::COPY_SRC | TextureUsages::COPY_DST, samples == 1 && !format.is_depth_stencil_format());
        usage.set(TextureUsages::STORAGE_BINDING, is_storage);
        let (faces, dimension) = if is_cube { (6, TextureViewDimension::Cube) } else { (1, TextureViewDimension::D2) };
        let mip_level_count = levels.clamp(1, size.max_element().ilog2() + 1);
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: faces },
            mip_level_count,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: Some(dimension),
        });
        let aspect =
            if format.has_stencil_aspect() { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All };
        let whole = wgpu::TextureViewDescriptor { aspect, dimension: Some(dimension), ..Default::default() };
        let face = |base_mip_level, base_array_layer| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(TextureViewDimension::D2),
                base_mip_level,
                mip_level_count: Some(1),
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        let level = |level| Level {
            readable: texture.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level: level,
                mip_level_count: Some(1),
                ..whole.clone()
            }),
            faces: (0..faces).map(|number| face(level, number)).collect(),
        };
        let levels = (is_cube || mip_level_count > 1).then(|| (0..mip_level_count).map(level).collect());
        Self { view: face(0, 0), readable: texture.create_view(&whole), format, size, levels }
    }

    pub fn of_window(view: wgpu::TextureView, format: TextureFormat, size: UVec2) -> Self {
        Self { readable: view.clone(), view, format, size, levels: None }
    }

    pub fn is_cube(&self) -> bool {
        self.levels.as_ref().is_some_and(|levels| levels[0].faces.len() > 1)
    }

    pub fn level_count(&self) -> usize {
        self.levels.as_ref().map_or(1, |levels| levels.len())
    }

    /// One face of one level to draw into, with that level to read.
    pub fn part(&self, face: usize, level: usize) -> Self {
        let Some(own) = self.levels.as_ref().map(|levels| &levels[level]) else { return self.clone() };
        Self {
            view: own.faces[face].clone(),
            readable: own.readable.clone(),
            format: self.format,
            size: (self.size >> level as u32).max(UVec2::ONE),
            levels: None,
        }
    }
}

/// One run of the graph in a frame: the number of a scene, and what that is drawn for.
pub(crate) type Run = (usize, Output);

/// Tells apart textures of one size and format.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    /// A target of the graph. A pass that reads what it writes turns from one side to the other.
    Target(Name, Side),
    /// The same, if it is kept from frame to frame.
    Kept(Name, Side, Run),
    /// Needed only within one pass.
    Scratch,
    /// The picture so far, for glass.
    Behind,
    /// The shadows in a cube map.
    CubeShadows,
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
    made: FxHashMap<(Purpose, Shape), (Attachment, u32)>,
    buffers: FxHashMap<(Purpose, u64), (wgpu::Buffer, u32)>,
    /// Which side of each kept target has its contents.
    pub sides: FxHashMap<(Name, Run), Side>,
}

impl Targets {
    pub fn get(&mut self, gpu: &Gpu, purpose: Purpose, mut shape: Shape) -> Attachment {
        if shape.size.max_element() > gpu.max_side() {
            gpu.report(format!("a target is made smaller: this device draws {} pixels a side at most", gpu.max_side()));
        }
        shape.size = shape.size.clamp(UVec2::ONE, UVec2::splat(gpu.max_side()));
        let (attachment, idle) = self.made.entry((purpose, shape)).or_insert_with(|| (Attachment::new(gpu, shape), 0));
        *idle = 0;
        attachment.clone()
    }

    pub fn buffer(&mut self, gpu: &Gpu, purpose: Purpose, bytes: u64) -> wgpu::Buffer {
        let make = || (gpu.buffer(bytes, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST), 0);
        let (buffer, idle) = self.buffers.entry((purpose, bytes)).or_insert_with(make);
        *idle = 0;
        buffer.clone()
    }

    pub fn end_frame(&mut self) {
        let is_kept = |idle: &mut u32| {
            *idle += 1;
            *idle <= PATIENCE
        };
        self.made.retain(|_, (_, idle)| is_kept(idle));
        self.buffers.retain(|_, (_, idle)| is_kept(idle));
    }
}

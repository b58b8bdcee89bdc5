//! The GPU's copies of meshes and images, and the graph's targets.

use std::sync::Arc;

use glam::UVec2;
use lindwurm_base::Name;
use lindwurm_frame::{Image, Mesh, RenderGraph, Target, TargetFormat, TargetSize};
use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::cache::Cache;
use crate::gpu::Gpu;

pub(crate) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// A texture that passes draw into.
#[derive(Clone)]
pub(crate) struct Attachment {
    pub view: wgpu::TextureView,
    pub format: TextureFormat,
    pub size: UVec2,
}

impl Attachment {
    fn new(gpu: &Gpu, size: UVec2, format: TextureFormat, usage: TextureUsages) -> Self {
        let texture = gpu.texture(size, 1, format, usage | TextureUsages::RENDER_ATTACHMENT);
        Self { view: texture.create_view(&Default::default()), format, size }
    }
}

#[derive(Clone)]
pub(crate) struct GpuMesh {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub index_count: u32,
}

/// How a program wants an image.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ImageUse {
    /// As linear light, with mipmaps.
    Decoded,
    /// As stored, with mipmaps.
    Raw,
    /// As stored, pixel for pixel.
    Atlas,
}

#[derive(Default)]
struct GpuImage {
    opaque: Option<bool>,
    by_use: [Option<wgpu::TextureView>; 3],
}

struct TargetTextures {
    current: Attachment,
    /// For a pass that reads the target while writing it.
    spare: Option<Attachment>,
}

pub(crate) struct Resources {
    pub white: wgpu::TextureView,
    pub no_shadows: wgpu::TextureView,
    meshes: Cache<Mesh, Option<GpuMesh>>,
    images: Cache<Image, GpuImage>,
    targets: FxHashMap<Name, TargetTextures>,
    offscreen: Option<Attachment>,
}

impl Resources {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            white: upload_image(gpu, &Image::filled(1, 1, [u8::MAX; 4]), ImageUse::Raw),
            no_shadows: Attachment::new(gpu, UVec2::ONE, DEPTH_FORMAT, TextureUsages::empty()).view,
            meshes: Cache::default(),
            images: Cache::default(),
            targets: FxHashMap::default(),
            offscreen: None,
        }
    }

    pub fn end_frame(&mut self) {
        self.meshes.end_frame();
        self.images.end_frame();
    }

    /// None if the device cannot hold it.
    pub fn mesh(&mut self, gpu: &Gpu, mesh: &Arc<Mesh>) -> Option<GpuMesh> {
        let filled = |bytes: &[u8], usage| {
            let buffer = gpu.buffer(bytes.len() as u64, usage | BufferUsages::COPY_DST);
            gpu.queue.write_buffer(&buffer, 0, bytes);
            buffer
        };
        let upload = || GpuMesh {
            vertices: filled(bytemuck::cast_slice(mesh.vertices()), BufferUsages::VERTEX),
            indices: filled(bytemuck::cast_slice(mesh.triangles()), BufferUsages::INDEX),
            index_count: mesh.triangles().len() as u32 * 3,
        };
        let refused = |why| gpu.report(format!("a mesh of {} triangles is left out: {why}", mesh.triangles().len()));
        self.meshes.get(mesh, || gpu.checked(upload).map_err(refused).ok()).clone()
    }

    /// White if the device cannot hold it.
    pub fn image(&mut self, gpu: &Gpu, image: &Arc<Image>, purpose: ImageUse) -> wgpu::TextureView {
        let slot = &mut self.images.get(image, GpuImage::default).by_use[purpose as usize];
        let refused = |why| {
            gpu.report(format!("an image of {} by {} pixels is left out: {why}", image.width(), image.height()));
            self.white.clone()
        };
        slot.get_or_insert_with(|| gpu.checked(|| upload_image(gpu, image, purpose)).unwrap_or_else(refused)).clone()
    }

    pub fn is_opaque(&mut self, image: &Arc<Image>) -> bool {
        *self.images.get(image, GpuImage::default).opaque.get_or_insert_with(|| image.is_opaque())
    }

    pub fn offscreen(&mut self, gpu: &Gpu, size: UVec2) -> Attachment {
        self.offscreen.take_if(|screen| screen.size != size);
        let make = || Attachment::new(gpu, size, TextureFormat::Rgba8UnormSrgb, TextureUsages::COPY_SRC);
        self.offscreen.get_or_insert_with(make).clone()
    }

    /// Makes the textures match the graph's targets.
    pub fn fit_targets(&mut self, gpu: &Gpu, graph: &RenderGraph, screen: UVec2) {
        let mut old = std::mem::take(&mut self.targets);
        for &Target { name, format, size } in &graph.targets {
            let size = match size {
                TargetSize::Scaled(scale) => (screen.as_vec2() * scale).round().as_uvec2(),
                TargetSize::Fixed(width, height) => UVec2::new(width, height),
            }
            .clamp(UVec2::ONE, UVec2::splat(gpu.max_side()));
            let format = match format {
                TargetFormat::Hdr => TextureFormat::Rgba16Float,
                TargetFormat::Color => TextureFormat::Rgba8UnormSrgb,
                TargetFormat::Depth => DEPTH_FORMAT,
            };
            let kept = old.remove(&name).filter(|old| (old.current.size, old.current.format) == (size, format));
            let make =
                || TargetTextures { current: Attachment::new(gpu, size, format, TextureUsages::empty()), spare: None };
            self.targets.insert(name, kept.unwrap_or_else(make));
        }
    }

    pub fn target(&self, name: Name) -> Result<Attachment, String> {
        let found = self.targets.get(&name).map(|target| target.current.clone());
        found.ok_or_else(|| format!("the render graph has no target `{name}`"))
    }

    /// Gives the target a second texture to write, so that the one that it had can be read meanwhile.
    pub fn swap_target(&mut self, gpu: &Gpu, name: Name) {
        if let Some(TargetTextures { current, spare }) = self.targets.get_mut(&name) {
            let make = || Attachment::new(gpu, current.size, current.format, TextureUsages::empty());
            let spare = spare.get_or_insert_with(make);
            std::mem::swap(current, spare);
        }
    }
}

fn upload_image(gpu: &Gpu, image: &Image, purpose: ImageUse) -> wgpu::TextureView {
    let first_halved = if purpose == ImageUse::Atlas { None } else { image.halved() };
    let smaller: Vec<_> = std::iter::successors(first_halved, Image::halved).collect();
    let format = if purpose == ImageUse::Decoded { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let size = UVec2::new(image.width(), image.height());
    let texture = gpu.texture(size, smaller.len() as u32 + 1, format, TextureUsages::COPY_DST);
    for (mip_level, level) in (0..).zip([image].into_iter().chain(&smaller)) {
        gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            level.bytes(),
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(level.width() * 4), rows_per_image: None },
            wgpu::Extent3d { width: level.width(), height: level.height(), depth_or_array_layers: 1 },
        );
    }
    texture.create_view(&Default::default())
}

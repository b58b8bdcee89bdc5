//! The GPU's copies of bitmaps, and the samplers that read them.

use glam::Vec4;
use lindwurm_assets::BlockFormat;
use std::sync::Arc;

use glam::{UVec2, UVec3};
use lindwurm_assets::{Layout, Opacity, Texels};
use lindwurm_frame::{Bitmap, Image};
use lindwurm_shader::Dimension;
use rustc_hash::FxHashMap;
use wgpu::{TextureFormat, TextureUsages, TextureViewDimension};

use crate::cache::Cache;
use crate::gpu::Gpu;
use crate::mipmaps::{halved, mean_color, mean_data, mean_light, with_rims};
use crate::targets::{self, Attachment};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Decoding {
    /// From sRGB to linear light.
    Color,
    /// The same, for a picture whose alpha is its opacity.
    Blended,
    AsStored,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Sampling {
    pub crisp: bool,
    pub repeats: bool,
}

impl Sampling {
    pub const SMOOTH: Self = Self { crisp: false, repeats: false };
}

#[derive(Default)]
struct Copies {
    opacity: Option<Opacity>,
    views: FxHashMap<(Dimension, Decoding), wgpu::TextureView>,
}

pub(crate) struct Textures {
    /// By [`Dimension`].
    white: [wgpu::TextureView; 3],
    pub no_shadows: wgpu::TextureView,
    pub comparing: wgpu::Sampler,
    bitmaps: Cache<Bitmap, Copies>,
    atlases: Cache<Image, wgpu::TextureView>,
    /// What cameras have drawn in place of bitmaps, by the bitmaps' addresses.
    pub drawn: FxHashMap<usize, wgpu::TextureView>,
    samplers: FxHashMap<Sampling, wgpu::Sampler>,
}

impl Textures {
    pub fn new(gpu: &Gpu) -> Self {
        let white = |(dimension, layers)| {
            let level = (vec![u8::MAX; 4 * layers as usize], UVec3::new(1, 1, layers));
            upload(gpu, dimension, TextureFormat::Rgba8Unorm, &[level])
        };
        let (linear, compare) = (wgpu::FilterMode::Linear, Some(wgpu::CompareFunction::GreaterEqual));
        let comparing =
            wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, compare, ..Default::default() };
        Self {
            white: [(Dimension::Flat, 1), (Dimension::Cube, 6), (Dimension::Volume, 1)].map(white),
            no_shadows: Attachment::new(gpu, targets::Shape::flat(UVec2::ONE, targets::DEPTH)).view,
            comparing: gpu.device.create_sampler(&comparing),
            bitmaps: Cache::default(),
            atlases: Cache::default(),
            drawn: FxHashMap::default(),
            samplers: FxHashMap::default(),
        }
    }

    pub fn end_frame(&mut self) {
        self.bitmaps.end_frame();
        self.atlases.end_frame();
    }

    pub fn white(&self, dimension: Dimension) -> wgpu::TextureView {
        self.white[dimension as usize].clone()
    }

    /// White if it is of another kind, or the device cannot hold it.
    pub fn view(
        &mut self,
        gpu: &Gpu,
        bitmap: &Arc<Bitmap>,
        dimension: Dimension,
        decoding: Decoding,
    ) -> wgpu::TextureView {
        if let Some(drawn) = self.drawn.get(&Arc::as_ptr(bitmap).addr()).filter(|_| dimension == Dimension::Flat) {
            return drawn.clone();
        }
        let has_rims =
            decoding == Decoding::Blended && dimension == Dimension::Flat && self.opacity(bitmap) > Opacity::Solid;
        let decoding = if decoding == Decoding::Blended && !has_rims { Decoding::Color } else { decoding };
        let white = &self.white[dimension as usize];
        let make = || {
            let copied = match (bitmap.layout(), dimension) {
                (Layout::Flat, Dimension::Cube) => gpu.checked(|| copy(gpu, &bitmap.to_cube(), dimension, decoding)),
                (Layout::Flat, Dimension::Flat)
                | (Layout::Cube, Dimension::Cube)
                | (Layout::Volume, Dimension::Volume) => gpu.checked(|| copy(gpu, bitmap, dimension, decoding)),
                _ => Err("its program takes another kind of texture".to_owned()),
            };
            copied.unwrap_or_else(|why| {
                gpu.report(format!(
                    "a texture of {} by {} pixels is left out: {why}",
                    bitmap.size().x,
                    bitmap.size().y
                ));
                white.clone()
            })
        };
        self.bitmaps.get(bitmap, Copies::default).views.entry((dimension, decoding)).or_insert_with(make).clone()
    }

    pub fn atlas(&mut self, gpu: &Gpu, image: &Arc<Image>) -> wgpu::TextureView {
        let level = || (image.bytes().to_vec(), UVec3::new(image.width(), image.height(), 1));
        self.atlases.get(image, || upload(gpu, Dimension::Flat, TextureFormat::Rgba8Unorm, &[level()])).clone()
    }

    pub fn opacity(&mut self, bitmap: &Arc<Bitmap>) -> Opacity {
        *self.bitmaps.get(bitmap, Copies::default).opacity.get_or_insert_with(|| bitmap.opacity())
    }

    pub fn sampler(&mut self, gpu: &Gpu, sampling: Sampling) -> wgpu::Sampler {
        let address = if sampling.repeats { wgpu::AddressMode::Repeat } else { wgpu::AddressMode::ClampToEdge };
        let mut descriptor = wgpu::SamplerDescriptor {
            address_mode_u: address,
            address_mode_v: address,
            address_mode_w: address,
            ..Default::default()
        };
        if !sampling.crisp {
            descriptor.mag_filter = wgpu::FilterMode::Linear;
            descriptor.min_filter = wgpu::FilterMode::Linear;
            descriptor.mipmap_filter = wgpu::MipmapFilterMode::Linear;
            descriptor.anisotropy_clamp = gpu.anisotropy;
        } else if !sampling.repeats {
            // In a sheet's smaller levels, neighbouring frames have run into each other.
            descriptor.lod_max_clamp = 0.0;
        }
        self.samplers.entry(sampling).or_insert_with(|| gpu.device.create_sampler(&descriptor)).clone()
    }
}

pub(crate) const LIST_WIDTH: usize = 1024;

type Level = (Vec<u8>, UVec3);

fn copy(gpu: &Gpu, bitmap: &Bitmap, dimension: Dimension, decoding: Decoding) -> wgpu::TextureView {
    fn levels<T: Copy>(texels: &[T], bitmap: &Bitmap, mean: fn(&[T]) -> T, bytes: fn(&[T]) -> Vec<u8>) -> Vec<Level> {
        let halve = |texels: &[T], size| halved(texels, size, bitmap.layout() == Layout::Volume, mean);
        let smaller = std::iter::successors(halve(texels, bitmap.size()), |(texels, size)| halve(texels, *size));
        [(bytes(texels), bitmap.size())]
            .into_iter()
            .chain(smaller.map(|(texels, size)| (bytes(&texels), size)))
            .collect()
    }
    if let Some(view) = copy_blocks(gpu, bitmap, decoding) {
        return view;
    }
    let as_halves = |texels: &[[f32; 3]]| {
        let channels = texels.iter().flat_map(|&[red, green, blue]| [red, green, blue, 1.0]);
        channels.flat_map(|light| half::f16::from_f32(light.min(60_000.0)).to_le_bytes()).collect()
    };
    let as_bytes = |texels: &[[u8; 4]]| texels.as_flattened().to_vec();
    let (format, levels) = match (bitmap.texels(), decoding) {
        (Texels::Light(texels), _) => (targets::HDR, levels(texels, bitmap, mean_light, as_halves)),
        (Texels::Bytes(texels), Decoding::Color) => (targets::COLOR, levels(texels, bitmap, mean_color, as_bytes)),
        (Texels::Bytes(texels), Decoding::Blended) => {
            (targets::COLOR, levels(&with_rims(texels, bitmap.size().truncate()), bitmap, mean_color, as_bytes))
        }
        (Texels::Bytes(texels), Decoding::AsStored) => {
            (TextureFormat::Rgba8Unorm, levels(texels, bitmap, mean_data, as_bytes))
        }
    };
    upload(gpu, dimension, format, &levels)
}

/// `None` if the device reads none of the file's formats, or the file lacks the mipmaps that keep a texture from glittering.
fn copy_blocks(gpu: &Gpu, bitmap: &Bitmap, decoding: Decoding) -> Option<wgpu::TextureView> {
    let format_of = |blocks| match blocks {
        BlockFormat::Bc1 => TextureFormat::Bc1RgbaUnorm,
        BlockFormat::Bc2 => TextureFormat::Bc2RgbaUnorm,
        BlockFormat::Bc3 => TextureFormat::Bc3RgbaUnorm,
        BlockFormat::Bc7 => TextureFormat::Bc7RgbaUnorm,
        BlockFormat::Astc => TextureFormat::Astc { block: wgpu::AstcBlock::B4x4, channel: wgpu::AstcChannel::Unorm },
        BlockFormat::Etc2 => TextureFormat::Etc2Rgba8Unorm,
    };
    let size = bitmap.size();
    let compressed =
        bitmap.compressed().filter(|_| bitmap.layout() == Layout::Flat && size.truncate() % 4 == UVec2::ZERO)?;
    let blocks = compressed.blocks(|blocks| gpu.device.features().contains(format_of(blocks).required_features()))?;
    let format = format_of(blocks.format);
    let whole_blocks =
        |level: u32| ((size.truncate() >> level).max(UVec2::ONE).map(|side| side.next_multiple_of(4))).extend(1);
    let levels: Vec<_> = blocks.levels.into_iter().zip((0..=size.max_element().ilog2()).map(whole_blocks)).collect();
    let is_whole = |(bytes, size): &Level| {
        Some(bytes.len() as u32) == format.block_copy_size(None).map(|each| each * size.x * size.y / 16)
    };
    let format = if decoding == Decoding::AsStored { format } else { format.add_srgb_suffix() };
    (levels.len() > 1 && levels.iter().all(is_whole)).then(|| upload(gpu, Dimension::Flat, format, &levels))
}

/// A list, folded into rows as `data.wgsl` reads it.
pub(crate) fn list_texture(gpu: &Gpu, mut list: Vec<Vec4>) -> wgpu::TextureView {
    list.resize(list.len().next_multiple_of(LIST_WIDTH), Vec4::ZERO);
    let size = UVec3::new(LIST_WIDTH as u32, (list.len() / LIST_WIDTH) as u32, 1);
    upload(gpu, Dimension::Flat, TextureFormat::Rgba32Float, &[(bytemuck::cast_slice(&list).to_vec(), size)])
}

pub(crate) fn view_dimension(dimension: Dimension) -> TextureViewDimension {
    [TextureViewDimension::D2, TextureViewDimension::Cube, TextureViewDimension::D3][dimension as usize]
}

fn upload(gpu: &Gpu, dimension: Dimension, format: TextureFormat, levels: &[Level]) -> wgpu::TextureView {
    let extent = |size: UVec3| wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z };
    let dimension = view_dimension(dimension);
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: extent(levels[0].1),
        mip_level_count: levels.len() as u32,
        sample_count: 1,
        dimension: dimension.compatible_texture_dimension(),
        format,
        usage: TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: Some(dimension),
    });
    for (mip_level, (bytes, size)) in (0..).zip(levels) {
        let rows = size.y / format.block_dimensions().1;
        let row = (bytes.len() / (rows * size.z) as usize) as u32;
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: Some(rows) };
        let level = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        gpu.queue.write_texture(level, bytes, layout, extent(*size));
    }
    texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() })
}

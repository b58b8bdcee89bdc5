//! The device, with its errors turned into values.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};

use lindwurm_frame::Image;
use rustc_hash::FxHashSet;
use wgpu::ErrorFilter;

use crate::RenderError;

pub(crate) struct Gpu {
    pub anisotropy: u16,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// A browser's, which tells of errors only later.
    pub is_webgpu: bool,
    problems: Arc<Mutex<Problems>>,
    /// Why the device was lost, once it is.
    pub loss: Arc<OnceLock<String>>,
}

#[derive(Default)]
struct Problems {
    seen: FxHashSet<String>,
    new: Vec<String>,
}

fn report(problems: &Mutex<Problems>, message: String) {
    let mut problems = problems.lock().unwrap_or_else(PoisonError::into_inner);
    if problems.seen.insert(message.clone()) {
        problems.new.push(message);
    }
}

impl Gpu {
    pub async fn open(adapter: wgpu::Adapter) -> Result<Self, RenderError> {
        let required_features = adapter.features()
            & (wgpu::Features::TIMESTAMP_QUERY
                | wgpu::Features::DEPTH32FLOAT_STENCIL8
                | wgpu::Features::TEXTURE_COMPRESSION_BC
                | wgpu::Features::TEXTURE_COMPRESSION_ETC2
                | wgpu::Features::TEXTURE_COMPRESSION_ASTC);
        let descriptor =
            wgpu::DeviceDescriptor { required_features, required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(RenderError::device)?;
        let problems = Arc::<Mutex<Problems>>::default();
        let sink = problems.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| report(&sink, error.to_string())));
        let loss = Arc::<OnceLock<String>>::default();
        let sink = loss.clone();
        device.set_device_lost_callback(move |_, why| _ = sink.set(why));
        let is_webgpu = adapter.get_info().backend == wgpu::Backend::BrowserWebGpu;
        Ok(Self { anisotropy: 1, adapter, device, queue, is_webgpu, problems, loss })
    }

    pub fn computes(&self) -> bool {
        self.adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
    }

    pub fn is_weak(&self) -> bool {
        // WebGL never computes, however strong the adapter behind it.
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
            || !self.computes() && !cfg!(target_arch = "wasm32")
    }

    pub fn stencil_format(&self) -> wgpu::TextureFormat {
        if self.device.features().contains(wgpu::Features::DEPTH32FLOAT_STENCIL8) {
            wgpu::TextureFormat::Depth32FloatStencil8
        } else {
            wgpu::TextureFormat::Depth24PlusStencil8
        }
    }

    pub fn max_side(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d
    }

    pub fn report(&self, message: String) {
        report(&self.problems, message);
    }

    pub fn take_problems(&self) -> Vec<String> {
        std::mem::take(&mut self.problems.lock().unwrap_or_else(PoisonError::into_inner).new)
    }

    /// Runs `work`, and gives what the device objected to meanwhile in place of its result.
    pub fn checked<T>(&self, work: impl FnOnce() -> T) -> Result<T, String> {
        if self.is_webgpu {
            return Ok(work());
        }
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        errors.first().map_or(Ok(result), |error| Err(error.to_string().trim_end().to_owned()))
    }

    /// Waits for what `copy` puts into a buffer of this size.
    pub fn fetch(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u8>, RenderError> {
        let (done, mapped) = mpsc::channel();
        let start = || {
            let buffer = self.buffer(size, wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
            let mut encoder = self.device.create_command_encoder(&Default::default());
            copy(&mut encoder, &buffer);
            self.queue.submit([encoder.finish()]);
            buffer.map_async(wgpu::MapMode::Read, .., move |result| done.send(result).unwrap_or(()));
            buffer
        };
        let buffer = self.checked(start).map_err(RenderError::Device)?;
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(RenderError::device)?;
        mapped.recv().map_err(RenderError::device)?.map_err(RenderError::device)?;
        Ok(buffer.get_mapped_range(..).map_err(RenderError::device)?.to_vec())
    }

    /// The pixels of an 8-bit RGBA texture, made opaque.
    pub fn read(&self, texture: &wgpu::Texture) -> Result<Image, RenderError> {
        let (width, height) = (texture.width(), texture.height());
        let row_bytes = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let bytes = self.fetch(u64::from(row_bytes) * u64::from(height), |encoder, buffer| {
            let layout =
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: None };
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        })?;
        let mut pixels = Vec::with_capacity(width as usize * height as usize);
        for row in bytes.chunks(row_bytes as usize) {
            pixels.extend(row.as_chunks().0[..width as usize].iter().map(|&[r, g, b, _]| [r, g, b, u8::MAX]));
        }
        Image::from_pixels(width, height, pixels).map_err(RenderError::device)
    }

    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }
}

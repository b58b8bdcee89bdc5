//! How long each pass takes on the GPU.

use std::time::Duration;

use lindwurm_base::Name;
use wgpu::BufferUsages;

use crate::gpu::Gpu;
use crate::plan::Step;

pub(crate) struct Timer {
    stamps: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    count: u32,
}

impl Timer {
    pub fn new(gpu: &Gpu, steps: usize) -> Option<Self> {
        let count = u32::try_from(2 * steps).ok().filter(|count| (1..=wgpu::QUERY_SET_MAX_QUERIES).contains(count))?;
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            stamps: gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count,
            }),
            resolved: gpu.buffer(u64::from(count) * 8, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            count,
        })
    }

    pub fn around(&self, step: u32) -> wgpu::RenderPassTimestampWrites<'_> {
        wgpu::RenderPassTimestampWrites {
            query_set: &self.stamps,
            beginning_of_pass_write_index: Some(2 * step),
            end_of_pass_write_index: Some(2 * step + 1),
        }
    }

    /// Waits for the frame. The steps of one pass are added up.
    pub fn read(self, gpu: &Gpu, steps: &[Step]) -> Vec<(Name, Duration)> {
        let bytes = gpu.fetch(self.resolved.size(), |encoder, buffer| {
            encoder.resolve_query_set(&self.stamps, 0..self.count, &self.resolved, 0);
            encoder.copy_buffer_to_buffer(&self.resolved, 0, buffer, 0, None);
        });
        let stamps: Vec<_> =
            bytes.unwrap_or_default().as_chunks().0.iter().map(|&stamp| u64::from_le_bytes(stamp)).collect();
        let mut times: Vec<(Name, Duration)> = Vec::new();
        for (step, [began, ended]) in steps.iter().zip(stamps.as_chunks().0) {
            let nanoseconds = ended.saturating_sub(*began) as f64 * f64::from(gpu.queue.get_timestamp_period());
            let took = Duration::from_nanos(nanoseconds as u64);
            match times.iter_mut().find(|(name, _)| *name == step.name) {
                Some((_, sum)) => *sum += took,
                None => times.push((step.name, took)),
            }
        }
        times
    }
}

//! Uploads a plan's data and records its draws.

use std::num::NonZeroU64;

use glam::Vec4;
use lindwurm_frame::Vertex;
use rustc_hash::FxHashMap;
use wgpu::{BindingResource, BufferUsages};

use crate::gpu::Gpu;
use crate::plan::{BindGroup, Draw, Geometry, Plan, Resource, Step, Vertices, wgpu_color};
use crate::timing::Timer;

/// The buffers that every frame refills.
pub(crate) struct Buffers {
    uniforms: wgpu::Buffer,
    instances: wgpu::Buffer,
    posed: wgpu::Buffer,
    /// Those that the last frame used.
    groups: FxHashMap<BindGroup, wgpu::BindGroup>,
    numbered: Vec<(usize, wgpu::BindGroup)>,
}

impl Buffers {
    pub fn new(gpu: &Gpu) -> Self {
        let buffer = |usage| gpu.buffer(1 << 17, usage | BufferUsages::COPY_DST);
        let (instances, posed) = (buffer(BufferUsages::VERTEX), buffer(BufferUsages::VERTEX));
        Self {
            uniforms: buffer(BufferUsages::UNIFORM),
            instances,
            posed,
            groups: FxHashMap::default(),
            numbered: Vec::new(),
        }
    }

    pub fn submit(&mut self, gpu: &Gpu, plan: &mut Plan, measures: bool) -> Result<Option<Timer>, String> {
        let is_kept = plan.uniforms.len() as u64 <= self.uniforms.size();
        self.groups.retain(|group, _| is_kept && plan.groups.contains_key(group));
        refill(gpu, &mut self.uniforms, &plan.uniforms)?;
        let is_new = make_room(gpu, &mut self.instances, plan.instances.bytes())?;
        plan.instances.hand_over(is_new, |offset, bytes| gpu.queue.write_buffer(&self.instances, offset, bytes));
        refill(gpu, &mut self.posed, bytemuck::cast_slice(&plan.posed))?;
        self.numbered.clear();
        for (wanted, &number) in &plan.groups {
            if !self.groups.contains_key(wanted) {
                self.groups.insert(wanted.clone(), self.bind_group(gpu, wanted));
            }
            self.numbered.push((number, self.groups[wanted].clone()));
        }
        self.numbered.sort_unstable_by_key(|(number, _)| *number);
        let timer = measures.then(|| Timer::new(gpu, plan.steps.len())).flatten();
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for (number, step) in (0..).zip(&plan.steps) {
            let mut pass = begin(&mut encoder, step, timer.as_ref().map(|timer| timer.around(number)));
            self.record(&mut pass, &plan.draws[step.draws.clone()]);
        }
        gpu.queue.submit([encoder.finish()]);
        Ok(timer)
    }

    fn bind_group(&self, gpu: &Gpu, group: &BindGroup) -> wgpu::BindGroup {
        let entries = group.entries.iter().map(|(binding, resource)| wgpu::BindGroupEntry {
            binding: *binding,
            resource: match resource {
                Resource::Uniforms(bytes) => BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: &self.uniforms,
                    offset: 0,
                    size: NonZeroU64::new((*bytes).into()),
                }),
                Resource::Texture(view) => BindingResource::TextureView(view),
                Resource::Sampler(sampler) => BindingResource::Sampler(sampler),
            },
        });
        let entries: Vec<_> = entries.collect();
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &group.layout,
            entries: &entries,
        })
    }

    fn record(&self, pass: &mut wgpu::RenderPass<'_>, draws: &[Draw]) {
        let (groups, mut current_view, mut stencil_value) = (&self.numbered, None, 0);
        for draw in draws {
            pass.set_pipeline(&draw.pipeline);
            if current_view.replace(draw.view) != Some(draw.view) {
                let [x, y, width, height] = draw.view.viewport.to_array();
                pass.set_viewport(x, y, width, height, 0.0, 1.0);
                pass.set_bind_group(0, &groups[draw.view.group].1, &[draw.view.offset]);
            }
            let offsets = [draw.inputs.material, draw.inputs.parameters.unwrap_or(0)];
            pass.set_bind_group(
                1,
                &groups[draw.inputs.group].1,
                &offsets[..1 + usize::from(draw.inputs.parameters.is_some())],
            );
            if let Some(constant) = draw.blend_constant {
                pass.set_blend_constant(wgpu_color(constant));
            }
            if std::mem::replace(&mut stencil_value, draw.stencil_value) != draw.stencil_value {
                pass.set_stencil_reference(stencil_value.into());
            }
            let (attributes, count) = &draw.instances;
            if !attributes.is_empty() {
                let byte = |index: usize| (index * size_of::<Vec4>()) as u64;
                pass.set_vertex_buffer(0, self.instances.slice(byte(attributes.start)..byte(attributes.end)));
            }
            match &draw.geometry {
                Geometry::Screen => pass.draw(0..3, 0..1),
                Geometry::Squares => pass.draw(0..4, 0..*count),
                Geometry::Mesh { vertices, indices, range } => {
                    let vertices = match vertices {
                        Vertices::Still(buffer) => buffer.slice(..),
                        Vertices::Posed(first) => self.posed.slice((first * size_of::<Vertex>()) as u64..),
                    };
                    pass.set_vertex_buffer(1, vertices);
                    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(range.clone(), 0, 0..*count);
                }
            }
        }
    }
}

/// Says whether that took a new buffer.
fn make_room(gpu: &Gpu, buffer: &mut wgpu::Buffer, bytes: usize) -> Result<bool, String> {
    let needed = bytes as u64;
    if needed <= buffer.size() {
        return Ok(false);
    }
    let size = needed.next_power_of_two().min(gpu.device.limits().max_buffer_size).max(needed);
    *buffer = gpu.checked(|| gpu.buffer(size, buffer.usage())).map_err(|why| format!("too many models: {why}"))?;
    Ok(true)
}

fn refill(gpu: &Gpu, buffer: &mut wgpu::Buffer, bytes: &[u8]) -> Result<(), String> {
    make_room(gpu, buffer, bytes.len())?;
    if !bytes.is_empty() {
        gpu.queue.write_buffer(buffer, 0, bytes);
    }
    Ok(())
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    step: &Step,
    timestamp_writes: Option<wgpu::RenderPassTimestampWrites>,
) -> wgpu::RenderPass<'a> {
    fn keeping<T>(load: wgpu::LoadOp<T>) -> wgpu::Operations<T> {
        wgpu::Operations { load, store: wgpu::StoreOp::Store }
    }
    fn from_zero<T: Default>(clears: bool) -> wgpu::Operations<T> {
        keeping(if clears { wgpu::LoadOp::Clear(T::default()) } else { wgpu::LoadOp::Load })
    }
    let color = step.color.as_ref().map(|(view, load)| {
        let resolve_target = step.resolve.as_ref();
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops: keeping(*load) })
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(step.name.bare()),
        color_attachments: color.as_slice(),
        depth_stencil_attachment: step.depth.as_ref().map(|(depth, clears)| wgpu::RenderPassDepthStencilAttachment {
            view: &depth.view,
            depth_ops: Some(from_zero(*clears)),
            stencil_ops: depth.format.has_stencil_aspect().then(|| from_zero(*clears)),
        }),
        timestamp_writes,
        ..Default::default()
    })
}

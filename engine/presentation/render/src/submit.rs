//! Uploads a plan's data and records its draws.

use crate::plan::{Attributes, Dispatch, Rendering, Work};
use crate::textures::{LIST_WIDTH, list_texture};
use lindwurm_base::Name;
use std::num::NonZeroU64;

use glam::Vec4;
use lindwurm_frame::Vertex;
use rustc_hash::FxHashMap;
use wgpu::{BindingResource, BufferUsages};

use crate::gpu::Gpu;
use crate::plan::{BindGroup, Draw, Geometry, Plan, Resource, Vertices, wgpu_color};
use crate::timing::Timer;

/// The buffers that every frame refills.
pub(crate) struct Buffers {
    uniforms: wgpu::Buffer,
    instances: wgpu::Buffer,
    posed: wgpu::Buffer,
    data: wgpu::TextureView,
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
            data: data_texture(gpu, 1),
            groups: FxHashMap::default(),
            numbered: Vec::new(),
        }
    }

    pub fn submit(&mut self, gpu: &Gpu, plan: &mut Plan, measures: bool) -> Result<Option<Timer>, String> {
        let is_kept = !self.refill_data(gpu, &mut plan.data)? && plan.uniforms.len() as u64 <= self.uniforms.size();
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
            let stamps = timer.as_ref().map(|timer| timer.around(number));
            match &step.work {
                Work::Render(rendering) => self.record(
                    &mut begin(&mut encoder, step.name, rendering, stamps),
                    &plan.draws[rendering.draws.clone()],
                ),
                Work::Compute(dispatch) => self.compute(&mut encoder, step.name, dispatch, stamps),
            }
        }
        gpu.queue.submit([encoder.finish()]);
        Ok(timer)
    }

    /// Says whether that took a new texture.
    fn refill_data(&mut self, gpu: &Gpu, data: &mut Attributes) -> Result<bool, String> {
        const ROW: u32 = (LIST_WIDTH * size_of::<Vec4>()) as u32;
        let rows = data.used().div_ceil(LIST_WIDTH) as u32;
        if rows > gpu.max_side() {
            return Err("there are too many poses, lights and probes for this device".to_owned());
        }
        let is_new = rows > self.data.texture().height();
        if is_new {
            self.data = data_texture(gpu, rows.next_power_of_two().min(gpu.max_side()));
        }
        data.hand_over(is_new, |offset, bytes| {
            let origin = wgpu::Origin3d { x: 0, y: (offset / u64::from(ROW)) as u32, z: 0 };
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(ROW), rows_per_image: None };
            let size =
                wgpu::Extent3d { width: LIST_WIDTH as u32, height: bytes.len() as u32 / ROW, depth_or_array_layers: 1 };
            gpu.queue.write_texture(
                wgpu::TexelCopyTextureInfo { origin, ..self.data.texture().as_image_copy() },
                bytes,
                layout,
                size,
            );
        });
        Ok(is_new)
    }

    fn compute(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        name: Name,
        dispatch: &Dispatch,
        stamps: Option<wgpu::RenderPassTimestampWrites>,
    ) {
        let Dispatch { zeroed, pipeline, view, inputs, groups: [x, y, z] } = dispatch;
        for buffer in zeroed {
            encoder.clear_buffer(buffer, 0, None);
        }
        let timestamp_writes = stamps.map(|it| wgpu::ComputePassTimestampWrites {
            query_set: it.query_set,
            beginning_of_pass_write_index: it.beginning_of_pass_write_index,
            end_of_pass_write_index: it.end_of_pass_write_index,
        });
        let mut pass =
            encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(name.bare()), timestamp_writes });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.numbered[view.group].1, &[view.offset]);
        pass.set_bind_group(1, &self.numbered[inputs.group].1, &inputs.offsets());
        pass.dispatch_workgroups(*x, *y, *z);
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
                Resource::Data => BindingResource::TextureView(&self.data),
                Resource::Buffer(buffer) => buffer.as_entire_binding(),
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
            pass.set_bind_group(1, &groups[draw.inputs.group].1, &draw.inputs.offsets());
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

fn data_texture(gpu: &Gpu, rows: u32) -> wgpu::TextureView {
    list_texture(gpu, vec![Vec4::ZERO; rows as usize * LIST_WIDTH])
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
    name: Name,
    step: &Rendering,
    timestamp_writes: Option<wgpu::RenderPassTimestampWrites>,
) -> wgpu::RenderPass<'a> {
    fn keeping<T>(load: wgpu::LoadOp<T>) -> wgpu::Operations<T> {
        wgpu::Operations { load, store: wgpu::StoreOp::Store }
    }
    fn from_zero<T: Default>(clears: bool) -> wgpu::Operations<T> {
        keeping(if clears { wgpu::LoadOp::Clear(T::default()) } else { wgpu::LoadOp::Load })
    }
    if let Some((from, to)) = &step.copy {
        encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), to.size());
    }
    let colors = step.colors.iter().map(|(view, load)| {
        let resolve_target = step.resolve.as_ref();
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops: keeping(*load) })
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(name.bare()),
        color_attachments: &colors.collect::<smallvec::SmallVec<[_; 4]>>(),
        depth_stencil_attachment: step.depth.as_ref().map(|(depth, clears)| wgpu::RenderPassDepthStencilAttachment {
            view: &depth.view,
            depth_ops: Some(from_zero(*clears)),
            stencil_ops: depth.format.has_stencil_aspect().then(|| from_zero(*clears)),
        }),
        timestamp_writes,
        ..Default::default()
    })
}

//! Uploads a plan's data and records its draws.

use std::num::NonZeroU64;

use lindwurm_shader::{PARAMETER_BYTES, VIEW_BYTES};
use wgpu::{AddressMode, BindingResource, BufferUsages, FilterMode};

use crate::gpu::Gpu;
use crate::pipelines::Pipelines;
use crate::plan::{Draw, Geometry, Plan, Step, Textures, wgpu_color};
use crate::resources::Resources;

/// The buffers that every frame refills, and the samplers.
pub(crate) struct Buffers {
    uniforms: wgpu::Buffer,
    instances: wgpu::Buffer,
    repeating: wgpu::Sampler,
    clamping: wgpu::Sampler,
    comparing: wgpu::Sampler,
}

impl Buffers {
    pub fn new(gpu: &Gpu) -> Self {
        let sampler = |address, mipmap_filter, compare| {
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: address,
                address_mode_v: address,
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                mipmap_filter,
                compare,
                ..Default::default()
            })
        };
        let (blend_levels, one_level) = (wgpu::MipmapFilterMode::Linear, wgpu::MipmapFilterMode::Nearest);
        Self {
            uniforms: gpu.buffer(1 << 16, BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            instances: gpu.buffer(1 << 16, BufferUsages::VERTEX | BufferUsages::COPY_DST),
            repeating: sampler(AddressMode::Repeat, blend_levels, None),
            clamping: sampler(AddressMode::ClampToEdge, one_level, None),
            comparing: sampler(AddressMode::ClampToEdge, one_level, Some(wgpu::CompareFunction::GreaterEqual)),
        }
    }

    pub fn submit(
        &mut self,
        gpu: &Gpu,
        resources: &Resources,
        pipelines: &Pipelines,
        plan: &Plan,
    ) -> Result<(), String> {
        refill(gpu, &mut self.uniforms, &plan.uniforms)?;
        refill(gpu, &mut self.instances, bytemuck::cast_slice(&plan.instances))?;
        let mut sets: Vec<_> = plan.textures.iter().collect();
        sets.sort_unstable_by_key(|(_, index)| **index);
        let inputs: Vec<_> =
            sets.into_iter().map(|(set, _)| self.inputs_group(gpu, resources, pipelines, set)).collect();
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for step in &plan.steps {
            let shadow_map = BindingResource::TextureView(step.shadow_map.as_ref().unwrap_or(&resources.no_shadows));
            let entries = [self.uniform_slot(VIEW_BYTES), shadow_map, BindingResource::Sampler(&self.comparing)];
            let view = bind_group(gpu, &pipelines.view_layout, entries);
            self.record(&mut begin(&mut encoder, step), &step.draws, &view, &inputs);
        }
        gpu.queue.submit([encoder.finish()]);
        Ok(())
    }

    fn uniform_slot(&self, bytes: u32) -> BindingResource<'_> {
        BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.uniforms,
            offset: 0,
            size: NonZeroU64::new(bytes.into()),
        })
    }

    fn inputs_group(
        &self,
        gpu: &Gpu,
        resources: &Resources,
        pipelines: &Pipelines,
        textures: &Textures,
    ) -> wgpu::BindGroup {
        let sampler = BindingResource::Sampler(if textures.repeats { &self.repeating } else { &self.clamping });
        let units =
            textures.units.iter().map(|unit| BindingResource::TextureView(unit.as_ref().unwrap_or(&resources.white)));
        bind_group(
            gpu,
            &pipelines.inputs_layout,
            [self.uniform_slot(PARAMETER_BYTES), sampler].into_iter().chain(units),
        )
    }

    fn record(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        draws: &[Draw],
        view: &wgpu::BindGroup,
        inputs: &[wgpu::BindGroup],
    ) {
        pass.set_vertex_buffer(0, self.instances.slice(..));
        let mut current_view = None;
        for draw in draws {
            pass.set_pipeline(&draw.pipeline);
            if current_view.replace(draw.view) != Some(draw.view) {
                let [x, y, width, height] = draw.view.viewport.to_array();
                pass.set_viewport(x, y, width, height, 0.0, 1.0);
                pass.set_scissor_rect(x as u32, y as u32, width as u32, height as u32);
                pass.set_bind_group(0, view, &[draw.view.offset]);
            }
            pass.set_bind_group(1, &inputs[draw.inputs.textures], &[draw.inputs.offset]);
            if let Some(constant) = draw.blend_constant {
                pass.set_blend_constant(wgpu_color(constant));
            }
            match &draw.geometry {
                Geometry::Screen => pass.draw(0..3, 0..1),
                Geometry::Quads(quads) => pass.draw(0..6, quads.clone()),
                Geometry::Mesh(mesh, instances) => {
                    pass.set_vertex_buffer(1, mesh.vertices.slice(..));
                    pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(0..mesh.index_count, 0, instances.clone());
                }
            }
        }
    }
}

fn refill(gpu: &Gpu, buffer: &mut wgpu::Buffer, bytes: &[u8]) -> Result<(), String> {
    let needed = bytes.len() as u64;
    if needed > buffer.size() {
        let size = needed.next_power_of_two().min(gpu.device.limits().max_buffer_size).max(needed);
        *buffer = gpu.checked(|| gpu.buffer(size, buffer.usage())).map_err(|why| format!("too many models: {why}"))?;
    }
    gpu.queue.write_buffer(buffer, 0, bytes);
    Ok(())
}

fn bind_group<'a>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

fn begin<'a>(encoder: &'a mut wgpu::CommandEncoder, step: &Step) -> wgpu::RenderPass<'a> {
    let store = wgpu::StoreOp::Store;
    let color = step.color.iter().map(|(view, load)| {
        let ops = wgpu::Operations { load: *load, store };
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(step.name.bare()),
        color_attachments: &color.collect::<Vec<_>>(),
        depth_stencil_attachment: step.depth.as_ref().map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

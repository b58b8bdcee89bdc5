//! Walks the render graph and lists what to draw, with the data that the draws read.

mod models;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{UVec2, Vec2Swizzles, Vec4, Vec4Swizzles};
use lindwurm_base::Name;
use lindwurm_frame::{Blend, Frame, Pass, PassKind, RenderGraph};
use lindwurm_shader::{MAX_TEXTURES, PARAMETER_BYTES, Program, Role, VIEW_BYTES};
use rustc_hash::FxHashMap;

use crate::Statistics;
use crate::gpu::Gpu;
use crate::pipelines::{Pipelines, State};
use crate::resources::{Attachment, GpuMesh, ImageUse, Resources};
use crate::uniforms::{InstanceAttributes, ViewUniforms, linear, quad_attributes};
use models::Stage;

/// The largest alignment that a device may ask of a uniform buffer's offset.
const UNIFORM_ALIGNMENT: u32 = 256;

#[derive(Default)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub uniforms: Vec<u8>,
    pub instances: Vec<InstanceAttributes>,
    /// Each distinct set, with the index by which draws name it.
    pub textures: FxHashMap<Textures, usize>,
}

/// One render pass of the GPU.
pub(crate) struct Step {
    pub name: Name,
    pub color: Option<(wgpu::TextureView, wgpu::LoadOp<wgpu::Color>)>,
    /// Always cleared first.
    pub depth: Option<wgpu::TextureView>,
    pub shadow_map: Option<wgpu::TextureView>,
    pub draws: Vec<Draw>,
}

pub(crate) struct Draw {
    pub pipeline: wgpu::RenderPipeline,
    pub view: ViewSlot,
    pub inputs: Inputs,
    pub geometry: Geometry,
    pub blend_constant: Option<Vec4>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ViewSlot {
    pub offset: u32,
    /// In pixels.
    pub viewport: Vec4,
}

/// A material's or pass's uniforms and textures.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Inputs {
    pub offset: u32,
    pub textures: usize,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Textures {
    pub units: [Option<wgpu::TextureView>; MAX_TEXTURES as usize],
    pub repeats: bool,
}

pub(crate) enum Geometry {
    Screen,
    Quads(Range<u32>),
    Mesh(GpuMesh, Range<u32>),
}

impl Plan {
    pub fn statistics(&self) -> Statistics {
        let draws = || self.steps.iter().flat_map(|step| &step.draws);
        let models = |draw: &Draw| if let Geometry::Mesh(_, instances) = &draw.geometry { instances.len() } else { 0 };
        Statistics { draw_calls: draws().count(), instances: draws().map(models).sum() }
    }

    fn push_uniforms(&mut self, bytes: &[u8], slot_bytes: u32) -> u32 {
        let offset = self.uniforms.len();
        self.uniforms.extend_from_slice(bytes);
        self.uniforms.resize(offset + slot_bytes.next_multiple_of(UNIFORM_ALIGNMENT) as usize, 0);
        offset as u32
    }

    /// `viewport` is in 0..1 of a target of `size`.
    fn push_view(&mut self, uniforms: &mut ViewUniforms, viewport: Vec4, size: UVec2) -> ViewSlot {
        let size = size.as_vec2();
        let corner = (viewport.xy() * size).round().min(size - 1.0);
        uniforms.size = ((viewport.xy() + viewport.zw()) * size).round().clamp(corner + 1.0, size) - corner;
        let offset = self.push_uniforms(bytemuck::bytes_of(uniforms), VIEW_BYTES);
        ViewSlot { offset, viewport: Vec4::from((corner, uniforms.size)) }
    }

    fn push_inputs(&mut self, values: &[Vec4], textures: Textures) -> Inputs {
        let offset = self.push_uniforms(bytemuck::cast_slice(values), PARAMETER_BYTES);
        let next = self.textures.len();
        Inputs { offset, textures: *self.textures.entry(textures).or_insert(next) }
    }

    fn push_instances(&mut self, instances: impl Iterator<Item = InstanceAttributes>) -> Range<u32> {
        let first = self.instances.len() as u32;
        self.instances.extend(instances);
        first..self.instances.len() as u32
    }
}

const WHOLE: Vec4 = Vec4::new(0.0, 0.0, 1.0, 1.0);

pub(crate) struct Planner<'a> {
    gpu: &'a Gpu,
    resources: &'a mut Resources,
    pipelines: &'a mut Pipelines,
    plan: &'a mut Plan,
    frame: &'a Frame,
    graph: &'a RenderGraph,
    screen: &'a Attachment,
}

impl<'a> Planner<'a> {
    pub fn new(
        gpu: &'a Gpu,
        resources: &'a mut Resources,
        pipelines: &'a mut Pipelines,
        plan: &'a mut Plan,
        frame: &'a Frame,
        graph: &'a RenderGraph,
        screen: &'a Attachment,
    ) -> Self {
        plan.steps.clear();
        plan.uniforms.clear();
        plan.instances.clear();
        plan.textures.clear();
        Self { gpu, resources, pipelines, plan, frame, graph, screen }
    }

    pub fn run(mut self) -> Result<(), String> {
        self.resources.fit_targets(self.gpu, self.graph, self.screen.size);
        let stage = Stage::new(&mut self)?;
        for (index, pass) in self.graph.passes.iter().enumerate() {
            match &pass.kind {
                PassKind::Shadow => self.shadow_pass(pass, &stage)?,
                PassKind::Scene { depth, shadows, sky } => {
                    self.scene_pass(pass, *depth, *shadows, sky.as_ref(), &stage)?
                }
                PassKind::Screen { reads, parameters } => self.screen_pass(pass, reads, *parameters)?,
                PassKind::Interface => {
                    let is_first = self.graph.passes[..index].iter().all(|earlier| earlier.writes != pass.writes);
                    self.interface_pass(pass, is_first)?;
                }
            }
        }
        Ok(())
    }

    fn output(&self, pass: &Pass) -> Result<Attachment, String> {
        pass.writes.map_or_else(|| Ok(self.screen.clone()), |name| self.resources.target(name))
    }

    fn pipeline(&mut self, program: &Arc<Program>, state: State) -> Result<wgpu::RenderPipeline, String> {
        self.pipelines.get(self.gpu, program, state)
    }

    /// What every view knows of the frame.
    fn view_uniforms(&self) -> ViewUniforms {
        let frame = self.frame;
        let mut view = ViewUniforms::zeroed();
        (view.time, view.ambient) = (frame.time, linear(frame.ambient));
        view.background = linear(frame.background).extend(1.0);
        if let Some(fog) = frame.fog {
            (view.fog_color, view.fog_start) = (linear(fog.color).extend(1.0), fog.start);
            view.fog_per_metre = (fog.end - fog.start).max(1e-3).recip();
        }
        view
    }

    fn push_flat_step(&mut self, pass: &Pass, target: Attachment, load: wgpu::LoadOp<wgpu::Color>, draw: Option<Draw>) {
        let (color, draws) = (Some((target.view, load)), draw.into_iter().collect());
        self.plan.steps.push(Step { name: pass.name, color, depth: None, shadow_map: None, draws });
    }

    fn screen_pass(&mut self, pass: &Pass, reads: &[Name], parameters: Vec4) -> Result<(), String> {
        let mut textures = Textures::default();
        for (unit, &read) in textures.units.iter_mut().zip(reads) {
            *unit = Some(self.resources.target(read)?.view);
        }
        if let Some(name) = pass.writes.filter(|name| reads.contains(name)) {
            self.resources.swap_target(self.gpu, name);
        }
        let target = self.output(pass)?;
        let draw = Draw {
            pipeline: self.pipeline(&pass.program, State::new(Role::Screen, Some(target.format)))?,
            view: self.plan.push_view(&mut self.view_uniforms(), WHOLE, target.size),
            inputs: self.plan.push_inputs(&[parameters], textures),
            geometry: Geometry::Screen,
            blend_constant: None,
        };
        self.push_flat_step(pass, target, wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), Some(draw));
        Ok(())
    }

    fn interface_pass(&mut self, pass: &Pass, clears: bool) -> Result<(), String> {
        let (interface, target) = (&self.frame.interface, self.output(pass)?);
        let mut draw = None;
        if !interface.quads.is_empty() {
            let mut textures = Textures::default();
            textures.units[0] =
                interface.atlas.as_ref().map(|atlas| self.resources.image(self.gpu, atlas, ImageUse::Atlas));
            let state = State { blend: Blend::ALPHA, ..State::new(Role::Interface, Some(target.format)) };
            draw = Some(Draw {
                pipeline: self.pipeline(&pass.program, state)?,
                view: self.plan.push_view(&mut self.view_uniforms(), WHOLE, target.size),
                inputs: self.plan.push_inputs(&[interface.size.xyxy()], textures),
                geometry: Geometry::Quads(self.plan.push_instances(interface.quads.iter().map(quad_attributes))),
                blend_constant: None,
            });
        }
        if clears {
            self.push_flat_step(pass, target, wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), draw);
        } else if draw.is_some() {
            self.push_flat_step(pass, target, wgpu::LoadOp::Load, draw);
        }
        Ok(())
    }
}

pub(crate) fn wgpu_color(color: Vec4) -> wgpu::Color {
    let [r, g, b, a] = color.as_dvec4().to_array();
    wgpu::Color { r, g, b, a }
}

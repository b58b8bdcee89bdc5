//! One GPU pipeline for each program and state in use. All share the layout that `lindwurm-shader` describes.

use std::borrow::Cow;
use std::sync::Arc;

use lindwurm_frame::{Blend, BlendFactor, Shading};
use lindwurm_shader::{MAX_TEXTURES, Program, Role, Stage};
use rustc_hash::FxHashMap;
use wgpu::{BindingType, SamplerBindingType, TextureSampleType, VertexAttribute, VertexStepMode, vertex_attr_array};

use crate::cache::Cache;
use crate::gpu::Gpu;
use crate::resources::DEPTH_FORMAT;
use crate::uniforms::InstanceAttributes;

/// Everything about a draw that is fixed when its pipeline is made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub role: Role,
    pub color: Option<wgpu::TextureFormat>,
    pub color_writes: bool,
    pub blend: Blend,
    pub depth: Option<Depth>,
    pub culls: bool,
    pub front_is_clockwise: bool,
    pub features: Features,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Depth {
    pub test: bool,
    pub writes: bool,
}

/// The values of a program's `override` constants. A software GPU runs both sides of a branch, so what a draw does not
/// need must be compiled out.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Features {
    pub shading: Option<Shading>,
    pub textured: bool,
    pub sun: bool,
    pub sun_shadows: bool,
    pub lamps: bool,
    pub lamp_shadows: bool,
}

impl State {
    pub fn new(role: Role, color: Option<wgpu::TextureFormat>) -> Self {
        let (blend, features) = (Blend::REPLACE, Features::default());
        Self { role, color, color_writes: true, blend, depth: None, culls: false, front_is_clockwise: false, features }
    }
}

impl Features {
    fn constants(self, stage: &Stage) -> Vec<(&'static str, f64)> {
        let all = [
            ("SHADING", self.shading.map_or(0.0, |shading| f64::from(shading as u8))),
            ("TEXTURED", self.textured.into()),
            ("SUN", self.sun.into()),
            ("SUN_SHADOWS", self.sun_shadows.into()),
            ("LAMPS", self.lamps.into()),
            ("LAMP_SHADOWS", self.lamp_shadows.into()),
        ];
        all.into_iter().filter(|(name, _)| stage.has_override(name)).collect()
    }
}

pub(crate) struct Pipelines {
    pub view_layout: wgpu::BindGroupLayout,
    pub inputs_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    made: Cache<Program, FxHashMap<State, Result<wgpu::RenderPipeline, String>>>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        let group = |types: &[BindingType]| {
            let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
            let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
            let entries: Vec<_> = (0..).zip(types).map(entry).collect();
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let uniforms = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: None,
        };
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let view_layout =
            group(&[uniforms, texture(TextureSampleType::Depth), BindingType::Sampler(SamplerBindingType::Comparison)]);
        let mut inputs = vec![uniforms, BindingType::Sampler(SamplerBindingType::Filtering)];
        inputs.extend([texture(TextureSampleType::Float { filterable: true }); MAX_TEXTURES as usize]);
        let inputs_layout = group(&inputs);
        let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&view_layout), Some(&inputs_layout)],
            immediate_size: 0,
        });
        Self { view_layout, inputs_layout, layout, made: Cache::default() }
    }

    pub fn end_frame(&mut self) {
        self.made.end_frame();
    }

    pub fn get(&mut self, gpu: &Gpu, program: &Arc<Program>, state: State) -> Result<wgpu::RenderPipeline, String> {
        let make = || {
            program.fits(state.role)?;
            gpu.checked(|| create(gpu, &self.layout, program, state))
                .map_err(|why| format!("the GPU refuses `{}`: {why}", program.path()))
        };
        self.made.get(program, FxHashMap::default).entry(state).or_insert_with(make).clone()
    }
}

const VERTEX: &[VertexAttribute] = &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2];
const INSTANCE: &[VertexAttribute] =
    &vertex_attr_array![3 => Float32x4, 4 => Float32x4, 5 => Float32x4, 6 => Float32x4];
const QUAD: &[VertexAttribute] = &vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4];

fn create(gpu: &Gpu, layout: &wgpu::PipelineLayout, program: &Program, state: State) -> wgpu::RenderPipeline {
    let label = Some(program.path());
    let compile = |stage: &Stage| {
        let source = wgpu::ShaderSource::Naga(Cow::Owned((*stage.module).clone()));
        (
            gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            state.features.constants(stage),
        )
    };
    let buffer = |stride: usize, step_mode, attributes| {
        Some(wgpu::VertexBufferLayout { array_stride: stride as u64, step_mode, attributes })
    };
    let per_instance = |attributes| buffer(size_of::<InstanceAttributes>(), VertexStepMode::Instance, attributes);
    let buffers = match state.role {
        Role::Model | Role::Shadow => {
            vec![per_instance(INSTANCE), buffer(size_of::<lindwurm_assets::Vertex>(), VertexStepMode::Vertex, VERTEX)]
        }
        Role::Interface => vec![per_instance(QUAD)],
        Role::Screen => Vec::new(),
    };
    let target = state.color.map(|format| wgpu::ColorTargetState {
        format,
        blend: (state.blend != Blend::REPLACE).then(|| blend_state(state.blend)),
        write_mask: if state.color_writes { wgpu::ColorWrites::ALL } else { wgpu::ColorWrites::empty() },
    });
    let targets: Vec<_> = target.into_iter().map(Some).collect();
    let (vertex, vertex_constants) = compile(&program.vertex);
    let fragment = program.fragment.as_ref().map(|stage| (stage, compile(stage)));
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module: &vertex,
            entry_point: Some(&program.vertex.entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &vertex_constants,
                ..Default::default()
            },
            buffers: &buffers,
        },
        fragment: fragment.as_ref().map(|(stage, (module, constants))| wgpu::FragmentState {
            module,
            entry_point: Some(&stage.entry_point),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            targets: &targets,
        }),
        primitive: wgpu::PrimitiveState {
            cull_mode: state.culls.then_some(wgpu::Face::Back),
            front_face: if state.front_is_clockwise { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
            ..Default::default()
        },
        // Depth runs from 1 near to 0 far, which keeps a float's precision even over the whole range.
        depth_stencil: state.depth.map(|depth| wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(depth.writes),
            depth_compare: Some(if depth.test {
                wgpu::CompareFunction::GreaterEqual
            } else {
                wgpu::CompareFunction::Always
            }),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn blend_state(blend: Blend) -> wgpu::BlendState {
    use wgpu::BlendFactor as Factor;
    let factor = |factor| match factor {
        BlendFactor::Zero => Factor::Zero,
        BlendFactor::One => Factor::One,
        BlendFactor::SrcColor => Factor::Src,
        BlendFactor::OneMinusSrcColor => Factor::OneMinusSrc,
        BlendFactor::SrcAlpha => Factor::SrcAlpha,
        BlendFactor::OneMinusSrcAlpha => Factor::OneMinusSrcAlpha,
        BlendFactor::DstColor => Factor::Dst,
        BlendFactor::OneMinusDstColor => Factor::OneMinusDst,
        BlendFactor::DstAlpha => Factor::DstAlpha,
        BlendFactor::OneMinusDstAlpha => Factor::OneMinusDstAlpha,
        BlendFactor::ConstantColor | BlendFactor::ConstantAlpha => Factor::Constant,
        BlendFactor::OneMinusConstantColor | BlendFactor::OneMinusConstantAlpha => Factor::OneMinusConstant,
        BlendFactor::SrcAlphaSaturate => Factor::SrcAlphaSaturated,
    };
    let (src_factor, dst_factor) = (factor(blend.source), factor(blend.destination));
    let color = wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
    wgpu::BlendState { color, alpha: if blend == Blend::ALPHA { wgpu::BlendComponent::OVER } else { color } }
}

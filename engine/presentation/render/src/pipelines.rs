//! One GPU pipeline for each program and state in use, with the layout that the program's reflection gives.

use crate::targets::Attachment;
use lindwurm_shader::Storage;
use std::borrow::Cow;
use std::sync::Arc;

use lindwurm_frame::{PassState, Vertex};
use lindwurm_shader::{Dimension, Interface, NEAREST_BINDING, Program, Role, Stage};
use rustc_hash::FxHashMap;
use wgpu::{
    BindingType, SamplerBindingType, TextureFormat, TextureSampleType, VertexAttribute, VertexStepMode,
    vertex_attr_array,
};

use crate::cache::Cache;
use crate::features::Features;
use crate::gpu::Gpu;
use crate::states;
use crate::textures::view_dimension;

pub(crate) type Constants = smallvec::SmallVec<[(usize, u32); 4]>;

/// What a step draws into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Formats {
    pub colors: [Option<TextureFormat>; 4],
    pub depth: Option<TextureFormat>,
    pub samples: u32,
}

impl Formats {
    pub fn of(colors: &[Attachment], depth: Option<&Attachment>, samples: u32) -> Self {
        Self {
            colors: std::array::from_fn(|at| colors.get(at).map(|color| color.format)),
            depth: depth.map(|depth| depth.format),
            samples,
        }
    }
}

/// Everything about a draw that is fixed when its pipeline is made.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub role: Role,
    pub formats: Formats,
    pub state: PassState,
    pub features: Features,
    /// The bits of the floats that content gives to the program's constants, by their places in its interface.
    pub constants: Constants,
    /// A shadow needs no fragment stage unless that drops pixels.
    pub shades: bool,
}

struct Compiled {
    group_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    vertex: wgpu::ShaderModule,
    fragment: Option<wgpu::ShaderModule>,
    /// Those that the program declares; others make no difference to it.
    features: Features,
    variants: FxHashMap<Variant, Result<wgpu::RenderPipeline, String>>,
    computing: Option<(Constants, Result<wgpu::ComputePipeline, String>)>,
}

pub(crate) struct Pipelines {
    pub view_layout: wgpu::BindGroupLayout,
    compiled: Cache<Program, Result<Compiled, String>>,
}

const UNIFORMS: BindingType =
    BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset: true, min_binding_size: None };
const SAMPLER: BindingType = BindingType::Sampler(SamplerBindingType::Filtering);

fn texture(sample_type: TextureSampleType, dimension: Dimension) -> BindingType {
    BindingType::Texture { sample_type, view_dimension: view_dimension(dimension), multisampled: false }
}

fn group_layout(
    gpu: &Gpu,
    stages: wgpu::ShaderStages,
    types: impl Iterator<Item = (u32, BindingType)>,
) -> wgpu::BindGroupLayout {
    let entry = |(binding, ty)| {
        // Not every device that computes has storage for its vertex stage.
        let is_storage = matches!(ty, BindingType::Buffer { ty: wgpu::BufferBindingType::Storage { .. }, .. });
        let visibility = if is_storage { stages - wgpu::ShaderStages::VERTEX } else { stages };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    };
    let entries: Vec<_> = types.map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        let view = [
            UNIFORMS,
            texture(TextureSampleType::Depth, Dimension::Flat),
            BindingType::Sampler(SamplerBindingType::Comparison),
            texture(TextureSampleType::Float { filterable: true }, Dimension::Cube),
            SAMPLER,
        ];
        let mut stages = wgpu::ShaderStages::VERTEX_FRAGMENT;
        stages.set(wgpu::ShaderStages::COMPUTE, gpu.computes());
        Self { view_layout: group_layout(gpu, stages, (0..).zip(view)), compiled: Cache::default() }
    }

    pub fn end_frame(&mut self) {
        self.compiled.end_frame();
    }

    fn compiled(&mut self, gpu: &Gpu, program: &Arc<Program>) -> Result<&mut Compiled, String> {
        let make = || gpu.checked(|| compile(gpu, &self.view_layout, program)).map_err(|why| refused(program, &why));
        self.compiled.get(program, make).as_mut().map_err(|why| why.clone())
    }

    pub fn group_layout(&mut self, gpu: &Gpu, program: &Arc<Program>) -> Result<wgpu::BindGroupLayout, String> {
        Ok(self.compiled(gpu, program)?.group_layout.clone())
    }

    pub fn computing(
        &mut self,
        gpu: &Gpu,
        program: &Arc<Program>,
        given: &Constants,
    ) -> Result<wgpu::ComputePipeline, String> {
        let compiled = self.compiled(gpu, program)?;
        if let Some((_, known)) = compiled.computing.as_ref().filter(|(known, _)| known == given) {
            return known.clone();
        }
        let constants: Vec<_> = given_constants(program, given).collect();
        let create = || {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(program.path()),
                layout: Some(&compiled.layout),
                module: &compiled.vertex,
                entry_point: Some(&program.vertex.entry_point),
                compilation_options: wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() },
                cache: None,
            })
        };
        let made = gpu.checked(create).map_err(|why| refused(program, &why));
        compiled.computing.insert((given.clone(), made)).1.clone()
    }

    pub fn get(
        &mut self,
        gpu: &Gpu,
        program: &Arc<Program>,
        mut variant: Variant,
    ) -> Result<wgpu::RenderPipeline, String> {
        let compiled = self.compiled(gpu, program)?;
        variant.features = variant.features.among(compiled.features);
        variant.state.stencil.value = 0;
        if let Some(known) = compiled.variants.get(&variant) {
            return known.clone();
        }
        let create =
            |()| gpu.checked(|| create(gpu, compiled, program, &variant)).map_err(|why| refused(program, &why));
        let made = program.fits(variant.role).and_then(create);
        // A constant that is animated would otherwise fill the memory.
        if compiled.variants.len() >= 4096 {
            compiled.variants.clear();
        }
        compiled.variants.entry(variant).or_insert(made).clone()
    }
}

fn given_constants<'a>(program: &'a Program, given: &'a Constants) -> impl Iterator<Item = (&'a str, f64)> {
    given.iter().map(|&(place, bits)| (&*program.interface.constants[place].key, f32::from_bits(bits).into()))
}

fn refused(program: &Program, why: &str) -> String {
    format!("the GPU refuses `{}`: {why}", program.path())
}

#[cfg(not(target_arch = "wasm32"))]
fn shader_source(_: &Gpu, stage: &Stage, _: &Interface) -> wgpu::ShaderSource<'static> {
    wgpu::ShaderSource::Naga(Cow::Owned((*stage.module).clone()))
}

/// A browser's WebGPU would refuse a texture that is sampled under an `if`, which every other backend allows.
#[cfg(target_arch = "wasm32")]
fn shader_source(gpu: &Gpu, stage: &Stage, interface: &Interface) -> wgpu::ShaderSource<'static> {
    use wgpu::naga::back::wgsl::{WriterFlags, write_string};
    use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
    if !gpu.is_webgpu {
        let mut module = (*stage.module).clone();
        lindwurm_shader::adapt_to_webgl(&mut module, interface);
        return wgpu::ShaderSource::Naga(Cow::Owned(module));
    }
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&stage.module);
    let text = info.ok().and_then(|info| write_string(&stage.module, &info, WriterFlags::empty()).ok());
    wgpu::ShaderSource::Wgsl(format!("diagnostic(off, derivative_uniformity);\n{}", text.unwrap_or_default()).into())
}

fn compile(gpu: &Gpu, view_layout: &wgpu::BindGroupLayout, program: &Program) -> Compiled {
    let interface = &program.interface;
    let blocks = [0].into_iter().chain(interface.block.map(|(binding, _)| binding)).map(|binding| (binding, UNIFORMS));
    // A texture that is only loaded from may hold depth.
    let textures = interface
        .textures
        .iter()
        .map(|slot| (slot.binding, texture(TextureSampleType::Float { filterable: slot.is_sampled }, slot.dimension)));
    let samplers = interface.samplers.iter().map(|slot| (slot.binding, SAMPLER));
    let nearest = interface
        .loaded_textures()
        .next()
        .map(|_| (NEAREST_BINDING, BindingType::Sampler(SamplerBindingType::NonFiltering)));
    let storage = interface.storage.iter().map(|slot| {
        (
            slot.binding,
            match slot.kind {
                Storage::Buffer { is_written, .. } => BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage { read_only: !is_written },
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                Storage::Image => BindingType::StorageTexture {
                    access: wgpu::StorageTextureAccess::WriteOnly,
                    format: crate::targets::HDR,
                    view_dimension: wgpu::TextureViewDimension::D2,
                },
            },
        )
    });
    let stages =
        if program.workgroup.is_some() { wgpu::ShaderStages::COMPUTE } else { wgpu::ShaderStages::VERTEX_FRAGMENT };
    let group_layout = group_layout(gpu, stages, blocks.chain(textures).chain(samplers).chain(nearest).chain(storage));
    let module = |stage: &Stage| {
        let source = shader_source(gpu, stage, interface);
        gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(program.path()), source })
    };
    let vertex = module(&program.vertex);
    let shares = |stage: &Stage| Arc::ptr_eq(&stage.module, &program.vertex.module);
    let features = interface.constants.iter().filter_map(|constant| Features::named(constant.name.as_str()));
    Compiled {
        layout: gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(view_layout), Some(&group_layout)],
            immediate_size: 0,
        }),
        group_layout,
        fragment: program.fragment.as_ref().map(|stage| if shares(stage) { vertex.clone() } else { module(stage) }),
        vertex,
        features: features.fold(Features::default(), Features::union),
        variants: FxHashMap::default(),
        computing: None,
    }
}

const VERTEX: &[VertexAttribute] =
    &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 8 => Float32x4, 9 => Unorm8x4, 10 => Float32x2];
const INSTANCE: &[VertexAttribute] =
    &vertex_attr_array![3 => Float32x4, 4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Float32x4];
const QUAD: &[VertexAttribute] =
    &vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Float32x4];

fn create(gpu: &Gpu, compiled: &Compiled, program: &Program, variant: &Variant) -> wgpu::RenderPipeline {
    let (declared, state) = (&program.interface.constants, &variant.state);
    let features = declared.iter().filter_map(|constant| {
        let is_on = variant.features.among(Features::named(constant.name.as_str())?) != Features::default();
        Some((&*constant.key, f64::from(is_on)))
    });
    let constants: Vec<_> = features.chain(given_constants(program, &variant.constants)).collect();
    let options = || wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
    let buffer = |stride: usize, step_mode, attributes| {
        Some(wgpu::VertexBufferLayout { array_stride: stride as u64, step_mode, attributes })
    };
    let per_instance = |attributes: &'static [_]| buffer(16 * attributes.len(), VertexStepMode::Instance, attributes);
    let (buffers, topology) = match variant.role {
        Role::Model | Role::Shadow => (
            vec![per_instance(INSTANCE), buffer(size_of::<Vertex>(), VertexStepMode::Vertex, VERTEX)],
            if state.wireframe { wgpu::PrimitiveTopology::LineList } else { wgpu::PrimitiveTopology::TriangleList },
        ),
        Role::Interface => (vec![per_instance(QUAD)], wgpu::PrimitiveTopology::TriangleStrip),
        Role::Effect => (vec![per_instance(&QUAD[..3])], wgpu::PrimitiveTopology::TriangleStrip),
        Role::Screen | Role::Compute => (Vec::new(), wgpu::PrimitiveTopology::TriangleList),
    };
    let target = |(number, &format): (usize, &TextureFormat)| {
        let state = PassState { color_writes: state.color_writes && number < program.output_count(), ..*state };
        Some(states::color_target(&state, format))
    };
    let targets: Vec<_> = variant.formats.colors.iter().flatten().enumerate().map(target).collect();
    let fragment = program.fragment.as_ref().zip(compiled.fragment.as_ref()).filter(|_| variant.shades);
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(program.path()),
        layout: Some(&compiled.layout),
        vertex: wgpu::VertexState {
            module: &compiled.vertex,
            entry_point: Some(&program.vertex.entry_point),
            compilation_options: options(),
            buffers: &buffers,
        },
        fragment: fragment.map(|(stage, module)| wgpu::FragmentState {
            module,
            entry_point: Some(&stage.entry_point),
            compilation_options: options(),
            targets: &targets,
        }),
        primitive: wgpu::PrimitiveState {
            topology,
            cull_mode: state.culls.then_some(wgpu::Face::Back),
            front_face: if state.front_is_clockwise { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
            ..Default::default()
        },
        depth_stencil: variant.formats.depth.map(|format| states::depth_stencil(state, format)),
        multisample: wgpu::MultisampleState { count: variant.formats.samples, ..Default::default() },
        multiview_mask: None,
        cache: None,
    })
}

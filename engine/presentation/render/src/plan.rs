//! Walks the render graph and lists what to draw, with the data that the draws read.

mod attributes;
mod casters;
mod compute;
mod effects;
mod inputs;
mod interface;
mod models;
mod order;
mod passes;
mod probes;
mod scene;
mod screen;
mod views;

use self::passes::Scene;
use crate::eye::Past;
use crate::targets::{Run, Shape};
use crate::uniforms::DataPlaces;
use std::ops::Range;
use std::sync::Arc;

use glam::{UVec2, Vec4, Vec4Swizzles};
use lindwurm_base::Name;
use lindwurm_frame::{Frame, Output, Picture, Schedule, Vertex};
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;
use crate::meshes::Meshes;
use crate::pipelines::Pipelines;
use crate::stage::Stage;
use crate::targets::{self, Attachment, Purpose, Side, Targets};
use crate::textures::Textures;
pub(crate) use attributes::Attributes;
use passes::Planner;

/// The largest alignment that a device may ask of a uniform buffer's offset.
const UNIFORM_ALIGNMENT: usize = 256;

/// Whether work that can wait may be put off to later frames.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Pace {
    #[default]
    Live,
    Exact,
}

/// What the device holds from frame to frame.
pub(crate) struct Store {
    pub meshes: Meshes,
    pub textures: Textures,
    pub targets: Targets,
    pub pipelines: Pipelines,
    /// The side of the cameras' textures that this frame draws.
    camera_side: Side,
    pub probes: probes::Probes,
    /// By camera: as the last frame left it, and as this one does.
    pasts: [FxHashMap<(Run, usize), Past>; 2],
}

impl Store {
    pub fn new(gpu: &Gpu) -> Self {
        let (textures, pipelines) = (Textures::new(gpu), Pipelines::new(gpu));
        Self {
            meshes: Meshes::default(),
            textures,
            targets: Targets::default(),
            pipelines,
            camera_side: Side::Front,
            probes: Default::default(),
            pasts: Default::default(),
        }
    }

    pub fn end_frame(&mut self) {
        self.meshes.end_frame();
        self.textures.end_frame();
        self.targets.end_frame();
        self.pipelines.end_frame();
        self.camera_side = self.camera_side.other();
        self.probes.end_frame();
        self.pasts.swap(0, 1);
        self.pasts[1].clear();
    }

    pub fn forget_past(&mut self) {
        self.pasts[0].clear();
    }

    /// Whether the last frame was mixed with those before it.
    pub fn has_past(&self) -> bool {
        !self.pasts[0].is_empty()
    }
}

#[derive(Default)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub draws: Vec<Draw>,
    pub uniforms: Vec<u8>,
    /// The attributes of models, particles, lines and quads.
    pub instances: Attributes,
    /// What programs read as `engine_data`.
    pub data: Attributes,
    /// The vertices for programs that do not pose them.
    pub posed: Vec<Vertex>,
    pub pace: Pace,
    /// Where each pose's vertices begin among those, by its place in the data.
    posed_at: FxHashMap<usize, usize>,
    /// How many of the draws are in a step.
    stepped: usize,
    /// Each distinct one, with the number by which draws name it.
    pub groups: FxHashMap<BindGroup, usize>,
    /// These are kept for their memory.
    scratch: models::Scratch,
    eyes: Vec<crate::eye::Eye>,
    shadows: Vec<crate::shadows::Shadows>,
    by_depth: Vec<u64>,
    clusters: crate::clusters::Clusters,
}

/// One pass of the GPU.
pub(crate) struct Step {
    pub name: Name,
    pub work: Work,
}

#[allow(
    clippy::large_enum_variant,
    reason = "nearly all are the large one, and a box would be allocated in every frame"
)]
pub(crate) enum Work {
    Render(Rendering),
    Compute(Dispatch),
}

#[derive(Default)]
pub(crate) struct Rendering {
    /// What is copied first, and where to.
    pub copy: Option<(wgpu::Texture, wgpu::Texture)>,
    pub colors: smallvec::SmallVec<[(wgpu::TextureView, wgpu::LoadOp<wgpu::Color>); 1]>,
    /// Where the samples of the first colour are averaged into.
    pub resolve: Option<wgpu::TextureView>,
    /// With whether it is cleared first.
    pub depth: Option<(Attachment, bool)>,
    /// Into [`Plan::draws`].
    pub draws: Range<usize>,
}

pub(crate) struct Dispatch {
    pub zeroed: smallvec::SmallVec<[wgpu::Buffer; 4]>,
    pub pipeline: wgpu::ComputePipeline,
    pub view: ViewSlot,
    pub inputs: InputsSlot,
    pub groups: [u32; 3],
}

#[derive(Clone)]
pub(crate) struct Draw {
    pub pipeline: wgpu::RenderPipeline,
    pub view: ViewSlot,
    pub inputs: InputsSlot,
    pub geometry: Geometry,
    /// Into [`Plan::instances`], and how many instances that is.
    pub instances: (Range<usize>, u32),
    pub blend_constant: Option<Vec4>,
    pub stencil_value: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ViewSlot {
    pub group: usize,
    pub offset: u32,
    /// In pixels.
    pub viewport: Vec4,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct InputsSlot {
    pub group: usize,
    pub material: u32,
    pub parameters: Option<u32>,
}

impl InputsSlot {
    pub fn offsets(&self) -> smallvec::SmallVec<[u32; 2]> {
        [self.material].into_iter().chain(self.parameters).collect()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct BindGroup {
    pub layout: wgpu::BindGroupLayout,
    pub entries: smallvec::SmallVec<[(u32, Resource); 24]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    /// So many bytes of [`Plan::uniforms`].
    Uniforms(u32),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
    Buffer(wgpu::Buffer),
    /// The texture that holds [`Plan::data`].
    Data,
}

#[derive(Clone)]
pub(crate) enum Geometry {
    Screen,
    Squares,
    Mesh { vertices: Vertices, indices: wgpu::Buffer, range: Range<u32> },
}

#[derive(Clone)]
pub(crate) enum Vertices {
    Still(wgpu::Buffer),
    /// From this one on in [`Plan::posed`].
    Posed(usize),
}

impl Plan {
    pub fn make(
        &mut self,
        gpu: &Gpu,
        store: &mut Store,
        stages: &mut Vec<Stage>,
        frame: &Frame,
        schedule: &Schedule,
        outputs: &[(Output, Attachment)],
    ) -> Result<(), String> {
        self.steps.clear();
        self.draws.clear();
        self.instances.begin_frame();
        self.posed.clear();
        self.posed_at.clear();
        self.data.begin_frame();
        self.stepped = 0;
        self.groups.clear();
        // What has no material reads these zeros.
        self.uniforms.clear();
        self.push_uniforms(&[0; lindwurm_shader::MATERIAL_BYTES as usize]);
        store.textures.drawn.clear();
        stages.resize_with(1 + frame.interface.pictures.len(), Stage::default);
        for (number, picture) in frame.interface.pictures.iter().enumerate() {
            if let Picture::Live(scene, size) = picture {
                let screen = store.targets.get(gpu, Purpose::LiveScene(number), Shape::flat(*size, targets::COLOR));
                self.scene(
                    gpu,
                    store,
                    (1 + number, &mut stages[1 + number]),
                    scene,
                    schedule,
                    &[(Output::Screen, screen)],
                )?;
            }
        }
        self.scene(gpu, store, (0, &mut stages[0]), frame, schedule, outputs)
    }

    /// Runs the graph for each texture that a camera draws into, and then for each output.
    fn scene(
        &mut self,
        gpu: &Gpu,
        store: &mut Store,
        (number, stage): (usize, &mut Stage),
        frame: &Frame,
        schedule: &Schedule,
        outputs: &[(Output, Attachment)],
    ) -> Result<(), String> {
        stage.set(frame, self.pace);
        let mut list = |all: &[Vec4]| self.data.push_all(all, |&datum| [datum]).0.start as u32;
        // What changes least comes first, so that it keeps its place and is not uploaded again.
        let (light_grid, poses) = (list(frame.light_grid.as_deref().map_or(&[], Vec::as_slice)), list(&frame.poses));
        let scene = Scene { frame, stage, number, data: DataPlaces { light_grid, poses, ..DataPlaces::default() } };
        let side_of = |store: &mut Store, (bitmap, size): &(Arc<lindwurm_frame::Bitmap>, UVec2), side| {
            let address = Arc::as_ptr(bitmap).addr();
            (address, store.targets.get(gpu, Purpose::Camera(address, side), Shape::flat(*size, targets::COLOR)))
        };
        for texture in &frame.camera_textures {
            let (address, last) = side_of(store, texture, store.camera_side.other());
            store.textures.drawn.insert(address, last.readable);
        }
        for (number, texture) in (0..).zip(&frame.camera_textures) {
            let (address, next) = side_of(store, texture, store.camera_side);
            Planner::new(gpu, store, self, scene, schedule, (Output::Texture(number), &next)).run()?;
            store.textures.drawn.insert(address, next.readable);
        }
        outputs
            .iter()
            .try_for_each(|(output, screen)| Planner::new(gpu, store, self, scene, schedule, (*output, screen)).run())
    }

    /// Makes a step of the draws that are in none yet, up to `end`.
    fn push_rendering(&mut self, name: Name, end: usize, rendering: Rendering) {
        let draws = std::mem::replace(&mut self.stepped, end)..end;
        self.steps.push(Step { name, work: Work::Render(Rendering { draws, ..rendering }) });
    }

    /// Adds them to the last step instead.
    fn extend_rendering(&mut self, end: usize) {
        if let Some(Step { work: Work::Render(last), .. }) = self.steps.last_mut() {
            last.draws.end = end;
        }
        self.stepped = end;
    }

    /// How many draws it has, and how many models they draw.
    pub fn counts(&self) -> (usize, usize) {
        let models = self.draws.iter().filter(|draw| matches!(draw.geometry, Geometry::Mesh { .. }));
        (self.draws.len(), models.map(|draw| draw.instances.1 as usize).sum())
    }

    fn push_uniforms(&mut self, bytes: &[u8]) -> u32 {
        let offset = self.uniforms.len();
        self.uniforms.extend_from_slice(bytes);
        self.uniforms.resize(self.uniforms.len().next_multiple_of(UNIFORM_ALIGNMENT), 0);
        offset as u32
    }

    fn push_group(&mut self, group: BindGroup) -> usize {
        let next = self.groups.len();
        *self.groups.entry(group).or_insert(next)
    }
}

/// A part of a target, given in 0..1, in whole pixels.
pub(crate) fn in_pixels(part: Vec4, size: UVec2) -> Vec4 {
    let size = size.as_vec2();
    let corner = (part.xy() * size).round().min(size - 1.0);
    Vec4::from((corner, ((part.xy() + part.zw()) * size).round().clamp(corner + 1.0, size) - corner))
}

pub(crate) fn wgpu_color(color: Vec4) -> wgpu::Color {
    let [r, g, b, a] = color.as_dvec4().to_array();
    wgpu::Color { r, g, b, a }
}

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, UVec2, Vec2, Vec3, Vec4};
use lindwurm_base::Name;

use crate::{Bitmap, Camera, Image, InputTable, Inputs, Interface, Map, Material, Mesh, Particle, SurfacePass, Swarm};

/// Everything that one picture shows.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub background: Vec4,
    pub ambient: Vec4,
    pub fog: Option<Fog>,
    pub height_fog: Option<HeightFog>,
    pub sky: Option<Sky>,
    /// As `engine_grid_light` in `indirect.wgsl` reads it.
    pub light_grid: Option<Arc<Vec<Vec4>>>,
    /// The smallest first.
    pub reflection_probes: Vec<ReflectionProbe>,
    /// Seconds, for animated shader programs.
    pub time: f32,
    /// Later cameras draw over earlier ones.
    pub cameras: Vec<Camera>,
    /// What cameras draw into, with its size. Wherever such a bitmap is used, the drawing stands in for it.
    pub camera_textures: Vec<(Arc<Bitmap>, UVec2)>,
    pub lights: Vec<Light>,
    /// A row for each flat light that has shadows. A pixel's red and green are how far it shines in one direction, as a
    /// share of its range; the directions go anticlockwise from −X.
    pub flat_shadows: Option<Arc<Image>>,
    pub instances: Vec<Instance>,
    pub models: Vec<Model>,
    /// Into `materials`, for the models' submeshes.
    pub submesh_materials: Vec<u32>,
    pub materials: Vec<Material>,
    pub passes: Vec<SurfacePass>,
    pub inputs: InputTable,
    /// The palettes of animated instances, as [`lindwurm_assets::Rig::write_palette`] has them.
    pub poses: Vec<Vec4>,
    pub particles: Vec<Particle>,
    pub swarms: Vec<Swarm>,
    pub lines: Vec<Line>,
    /// What each render pass is given, and then what all are.
    pub pass_inputs: Vec<(Name, Inputs)>,
    pub look: Inputs,
    pub interface: Interface,
    pub fidelity: crate::Fidelity,
    /// Draws every model as its edges.
    pub wireframe: bool,
    /// Asks for the time that each pass takes.
    pub measures: bool,
}

impl Frame {
    /// The lowest and highest corner of a box around all its models.
    pub fn bounds(&self) -> Option<(Vec3, Vec3)> {
        let around = |instance: &Instance| {
            let (bounds, basis) = (self.models[instance.model as usize].mesh.bounds(), instance.world.matrix3.abs());
            let (center, reach) = (instance.world.transform_point3(bounds.center()), basis * (bounds.size() / 2.0));
            (center - reach, center + reach)
        };
        self.instances.iter().map(around).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// Adds a model whose materials are the last in `submesh_materials`, and gives its number.
    pub fn add_model(&mut self, mesh: Arc<Mesh>) -> u32 {
        let end = self.submesh_materials.len();
        self.models.push(Model {
            materials: end - mesh.submeshes().len()..end,
            mesh,
            is_posed: false,
            may_be_simplified: false,
            casts_shadow: true,
            receives_shadow: true,
            distances: Vec2::new(0.0, f32::INFINITY),
            layer: 0,
            is_flat: false,
        });
        self.models.len() as u32 - 1
    }

    /// Empties the lists and keeps their memory.
    pub fn clear(&mut self) {
        self.cameras.clear();
        self.camera_textures.clear();
        self.lights.clear();
        self.flat_shadows = None;
        self.instances.clear();
        self.models.clear();
        self.submesh_materials.clear();
        self.materials.clear();
        self.passes.clear();
        self.inputs.clear();
        self.look = Inputs::default();
        self.poses.clear();
        self.light_grid = None;
        self.reflection_probes.clear();
        self.particles.clear();
        self.swarms.clear();
        self.lines.clear();
        self.pass_inputs.clear();
        self.interface.quads.clear();
        self.interface.pictures.clear();
        self.wireframe = false;
        self.measures = false;
    }
}

/// Models fade to the background between two distances from the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    pub start: f32,
    pub end: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeightFog {
    /// The share of light that it takes in a metre, at the height `level`.
    pub density: f32,
    pub level: f32,
    /// So many metres higher, the density has fallen by a factor of e.
    pub depth: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReflectionProbe {
    /// Takes the box from -1 to 1 into the scene.
    pub world: Affine3A,
    /// In metres, outside the box.
    pub fade: f32,
    pub is_live: bool,
}

#[derive(Clone, Debug)]
pub struct Sky {
    pub illuminates: bool,
    pub map: Option<Map>,
    pub zenith_color: Vec4,
    pub ground_color: Vec4,
    pub brightness: f32,
    /// In degrees.
    pub sun_size: f32,
    pub clouds: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// It shines along −Z.
    pub world: Affine3A,
    pub kind: LightKind,
    pub color: Vec4,
    pub intensity: f32,
    pub shadows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Directional {
        shadow_distance: f32,
        shadow_softness: f32,
    },
    Point {
        range: f32,
    },
    /// `angle` is the cone's whole width in degrees, and `softness` the share of it that fades.
    Spot {
        range: f32,
        angle: f32,
        softness: f32,
    },
    /// It shines in the plane of X and Y, around its +X.
    Flat {
        range: f32,
        angle: f32,
        height: f32,
        /// In [`Frame::flat_shadows`].
        shadow_row: Option<u32>,
    },
}

/// A set of the layers 0 to 31.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layers(u32);

impl Layers {
    pub const ALL: Self = Self(u32::MAX);

    /// No numbers stand for all layers.
    pub fn of(numbers: impl Iterator<Item = i64>) -> Self {
        numbers.map(|number| 1 << number.clamp(0, 31)).reduce(|a, b| a | b).map_or(Self::ALL, Self)
    }

    pub fn has(self, layer: u8) -> bool {
        self.0 >> layer.min(31) & 1 == 1
    }
}

/// All that instances share when they are drawn with the same calls.
#[derive(Clone, Debug)]
pub struct Model {
    pub mesh: Arc<Mesh>,
    /// Into [`Frame::submesh_materials`].
    pub materials: Range<usize>,
    /// Its instances each have a [`pose`](Instance::pose).
    pub is_posed: bool,
    pub may_be_simplified: bool,
    pub casts_shadow: bool,
    pub receives_shadow: bool,
    /// It shows from the first distance to a camera, and no longer at the second.
    pub distances: Vec2,
    pub layer: u8,
    /// It is a square in its X and Y, such as a sprite.
    pub is_flat: bool,
}

impl Model {
    /// Whether joints or frames move it. A morph alone, such as a terrain's, leaves it about where it was.
    pub fn is_animated(&self) -> bool {
        self.is_posed && self.mesh.rig().is_some_and(|rig| !(rig.joints.is_empty() && rig.frames.is_empty()))
    }
}

/// It is not drawn if `world` is not finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    pub world: Affine3A,
    pub tint: Vec4,
    /// The part of its maps that it shows: x, y, width and height in 0..1.
    pub crop: Vec4,
    /// Into [`Frame::models`].
    pub model: u32,
    /// Of two blended ones in one plane, that with the higher number is behind.
    pub rank: f32,
    /// Whose it is, in the terms of whoever fills the frame.
    pub owner: u64,
}

impl Instance {
    pub const UNRANKED: f32 = 1e30;

    /// Where its palette begins in [`Frame::poses`], if its model is posed. That takes the place of its `crop`.
    pub fn pose(&self) -> usize {
        self.crop.x as usize
    }

    pub fn set_pose(&mut self, palette: usize) {
        self.crop.x = palette as f32;
    }

    #[inline]
    pub fn new(owner: u64, model: u32, world: Affine3A, tint: Vec4) -> Self {
        Self { world, tint, crop: Vec4::new(0.0, 0.0, 1.0, 1.0), model, rank: Self::UNRANKED, owner }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub from: Vec3,
    pub to: Vec3,
    pub color: Vec4,
    /// In pixels of a viewport 720 high.
    pub width: f32,
    pub on_top: bool,
}

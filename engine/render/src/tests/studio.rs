//! A scene under the default pipeline, and ways to look at it.

use std::sync::Arc;
use std::time::Instant;

use glam::{Affine3A, EulerRot, Quat, Vec3, Vec4, vec3, vec4};
use lindwurm_assets::Shape;
use lindwurm_base::Name;
use lindwurm_frame::*;
use lindwurm_shader::Program;

use crate::Renderer;
pub(crate) use crate::uniforms::linear;

pub const RED: Vec4 = vec4(1.0, 0.0, 0.0, 1.0);
pub const GREEN: Vec4 = vec4(0.0, 1.0, 0.0, 1.0);
pub const BLUE: Vec4 = vec4(0.0, 0.0, 1.0, 1.0);
pub const SUN: LightKind = LightKind::Directional { shadow_distance: 60.0 };

pub struct Studio {
    pub renderer: Renderer,
    pub frame: Frame,
    pub graph: RenderGraph,
}

impl Studio {
    pub fn facing(eye: Vec3) -> Self {
        let cameras = vec![Camera { world: Affine3A::from_translation(eye), ..Camera::default() }];
        let frame = Frame { background: BLUE, ambient: Vec4::splat(0.1), cameras, ..Frame::default() };
        Self { renderer: Renderer::new().unwrap(), frame, graph: graph_with([]) }
    }

    pub fn add(&mut self, shape: Shape, world: Affine3A, material: Material) {
        let index = self.frame.meshes.len() as u32;
        self.frame.meshes.push(Arc::new(shape.mesh()));
        self.frame.materials.push(material);
        self.frame.instances.push(Instance { world, tint: Vec4::ONE, mesh: index, material: index });
    }

    pub fn light(&mut self, kind: LightKind, world: Affine3A) -> &mut Light {
        self.frame.lights.push_mut(Light { world, kind, color: Vec4::ONE, intensity: 1.0, shadows: false })
    }

    pub fn picture(&mut self) -> Image {
        let picture = self.renderer.picture(&self.frame, &self.graph, 160, 120).unwrap();
        assert_eq!(self.renderer.take_problems(), [""; 0]);
        picture
    }

    #[track_caller]
    pub fn expect(&mut self, points: &[(f32, f32, Vec4)]) {
        let picture = self.picture();
        for &(x, y, wanted) in points {
            let found = Vec4::from(picture.at((x * 160.0) as u32, (y * 120.0) as u32).map(f32::from)) / 255.0;
            assert!(found.abs_diff_eq(wanted, 0.01), "({x}, {y}) is {found}, not {wanted}");
        }
    }

    pub fn time(&mut self, what: &str) -> Image {
        let mut draw = || {
            let start = Instant::now();
            (self.renderer.picture(&self.frame, &self.graph, 960, 540).unwrap(), start.elapsed())
        };
        let (picture, first) = draw();
        let best = (0..15).map(|_| draw().1).min().unwrap();
        println!("{what}: first frame {first:.1?}, best of 15 more {best:.1?}");
        picture
    }
}

pub fn at(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(vec3(x, y, z))
}

pub fn scaled(scale: f32) -> Affine3A {
    Affine3A::from_scale(Vec3::splat(scale))
}

pub fn turned(pitch: f32, yaw: f32) -> Affine3A {
    Affine3A::from_quat(Quat::from_euler(EulerRot::YXZ, yaw.to_radians(), pitch.to_radians(), 0.0))
}

pub fn unlit(diffuse_color: Vec4) -> Material {
    Material { shading: Shading::Unlit, diffuse_color, ..Material::default() }
}

pub fn program(path: &str, text: &str) -> Arc<Program> {
    let mut resolve = |_: &str, written: &str| {
        let file = written.replacen("builtin", concat!(env!("CARGO_MANIFEST_DIR"), "/../../schema"), 1);
        Ok((written.to_owned(), std::fs::read_to_string(file).unwrap()))
    };
    lindwurm_shader::compile(path, text, &mut resolve).unwrap()
}

/// What `schema/pipeline.kdl` declares.
pub fn default_passes() -> Vec<Pass> {
    let built_in = |name: &str| program(name, &format!("#include builtin/shaders/{name}.wgsl"));
    let pass =
        |name, order, writes, kind| Pass { name: Name::native(name), order, program: built_in(name), writes, kind };
    let [shadows, color, depth] = ["shadow_depth", "scene_color", "scene_depth"].map(Name::native);
    vec![
        pass("shadow", -100, Some(shadows), PassKind::Shadow),
        pass("lit", 0, Some(color), PassKind::Scene { depth, shadows: Some(shadows), sky: Some(built_in("sky")) }),
        pass("tone_map", 1000, None, PassKind::Screen { reads: vec![color], parameters: Vec4::ZERO }),
        pass("interface", 2000, None, PassKind::Interface),
    ]
}

pub fn graph_with(more: impl IntoIterator<Item = Pass>) -> RenderGraph {
    let target = |name, format, size| Target { name: Name::native(name), format, size };
    let targets = [
        target("shadow_depth", TargetFormat::Depth, TargetSize::Fixed(2048, 2048)),
        target("scene_color", TargetFormat::Hdr, TargetSize::Scaled(1.0)),
        target("scene_depth", TargetFormat::Depth, TargetSize::Scaled(1.0)),
    ];
    lindwurm_pipeline::build(&targets, &default_passes().into_iter().chain(more).collect::<Vec<_>>()).unwrap()
}

//! The passes that draw models: into the shadow map, and for the cameras.

use std::sync::Arc;

use glam::Vec4;
use lindwurm_base::Name;
use lindwurm_frame::{Blend, BlendFactor, Material, Pass, PassKind, Shading};
use lindwurm_shader::{Language, Program, Role};

use super::{Draw, Geometry, Inputs, Planner, Step, Textures, ViewSlot, wgpu_color};
use crate::batch::{self, BatchKey, Model};
use crate::lighting::{Eye, Shadows};
use crate::pipelines::{Depth, Features, State};
use crate::resources::ImageUse;
use crate::uniforms::{instance_attributes, linear, material_uniforms};

/// What these passes share within a frame.
#[derive(Default)]
pub(super) struct Stage {
    eyes: Vec<Eye>,
    models: Vec<Model>,
    shadows: Shadows,
    /// By material.
    inputs: Vec<Inputs>,
}

impl Stage {
    pub fn new(planner: &mut Planner<'_>) -> Result<Self, String> {
        let frame = planner.frame;
        let eyes = Eye::all(frame, planner.screen.size);
        if eyes.is_empty() {
            return Ok(Self::default());
        }
        let blended: Vec<_> = frame.materials.iter().map(|material| planner.is_blended(material)).collect();
        let models = batch::sorted_models(frame, &blended);
        let shadows = match planner.graph.passes.iter().find(|pass| matches!(pass.kind, PassKind::Shadow)) {
            Some(pass) => Shadows::new(frame, &eyes, &models, planner.output(pass)?.size),
            None => Shadows::default(),
        };
        let inputs = frame.materials.iter().map(|material| planner.material_inputs(material)).collect();
        Ok(Self { eyes, models, shadows, inputs })
    }
}

impl Planner<'_> {
    fn is_blended(&mut self, material: &Material) -> bool {
        match &material.surface {
            Some(surface) => surface.blend != Blend::REPLACE,
            None => {
                let has_holes = material.diffuse_map.as_ref().is_some_and(|map| !self.resources.is_opaque(map));
                has_holes || material.transparency > 0.0 || material.diffuse_color.w < 1.0
            }
        }
    }

    fn material_inputs(&mut self, material: &Material) -> Inputs {
        let surface = material.surface.as_ref();
        let is_legacy = surface.is_some_and(|surface| surface.program.language == Language::LegacyGlsl);
        let purpose = if is_legacy { ImageUse::Raw } else { ImageUse::Decoded };
        let mut textures = Textures { repeats: true, ..Textures::default() };
        let images = surface.into_iter().flat_map(|surface| &surface.images).map(|(unit, image)| (*unit, image));
        for (unit, image) in material.diffuse_map.iter().map(|map| (0, map)).chain(images) {
            if let Some(unit) = textures.units.get_mut(unit as usize) {
                *unit = Some(self.resources.image(self.gpu, image, purpose));
            }
        }
        self.plan.push_inputs(&material_uniforms(material), textures)
    }

    /// One draw for models that share a key, or none if the device refused their mesh.
    fn batch(
        &mut self,
        models: &[&Model],
        pipeline: wgpu::RenderPipeline,
        view: ViewSlot,
        stage: &Stage,
    ) -> Option<Draw> {
        let (frame, key) = (self.frame, models[0].key);
        let mesh = self.resources.mesh(self.gpu, &frame.meshes[key.mesh as usize])?;
        let attributes = models.iter().map(|model| instance_attributes(&frame.instances[model.instance as usize]));
        Some(Draw {
            pipeline,
            view,
            inputs: stage.inputs[key.material as usize],
            geometry: Geometry::Mesh(mesh, self.plan.push_instances(attributes)),
            blend_constant: blend_constant(&frame.materials[key.material as usize]),
        })
    }

    pub(super) fn shadow_pass(&mut self, pass: &Pass, stage: &Stage) -> Result<(), String> {
        if stage.shadows.tiles.is_empty() {
            return Ok(());
        }
        let target = self.output(pass)?;
        let state = State { depth: Some(Depth { test: true, writes: true }), ..State::new(Role::Shadow, None) };
        let pipeline = self.pipeline(&pass.program, state)?;
        let (mut uniforms, mut draws) = (self.view_uniforms(), Vec::new());
        for tile in &stage.shadows.tiles {
            uniforms.view_projection = tile.view_projection;
            let view = self.plan.push_view(&mut uniforms, tile.viewport, target.size);
            for models in batch::casters(&stage.models, tile.view_projection).chunk_by(|a, b| a.key == b.key) {
                draws.extend(self.batch(models, pipeline.clone(), view, stage));
            }
        }
        self.plan.steps.push(Step { name: pass.name, color: None, depth: Some(target.view), shadow_map: None, draws });
        Ok(())
    }

    pub(super) fn scene_pass(
        &mut self,
        pass: &Pass,
        depth: Name,
        shadows: Option<Name>,
        sky: Option<&Arc<Program>>,
        stage: &Stage,
    ) -> Result<(), String> {
        let (frame, target, depth) = (self.frame, self.output(pass)?, self.resources.target(depth)?.view);
        let shadow_map = shadows.map(|name| self.resources.target(name)).transpose()?.map(|map| map.view);
        let mut load = wgpu::LoadOp::Clear(wgpu_color(linear(frame.background).extend(1.0)));
        if stage.eyes.is_empty() {
            self.push_flat_step(pass, target, load, None);
            return Ok(());
        }
        let no_shadows = Shadows::default();
        let shadows = if shadow_map.is_some() { &stage.shadows } else { &no_shadows };
        for (index, eye) in stage.eyes.iter().enumerate() {
            let mut uniforms = self.view_uniforms();
            (uniforms.view, uniforms.projection, uniforms.eye) = (eye.view, eye.projection, eye.position);
            uniforms.view_projection = eye.projection * eye.view;
            let lights = shadows.illuminate(frame, &stage.eyes, index, &mut uniforms);
            let view = self.plan.push_view(&mut uniforms, eye.viewport, target.size);
            let mut draws = Vec::new();
            if let Some(sky) = sky {
                let depth = Some(Depth { test: false, writes: false });
                let pipeline = self.pipeline(sky, State { depth, ..State::new(Role::Screen, Some(target.format)) })?;
                let inputs = self.plan.push_inputs(&[], Textures::default());
                draws.push(Draw { pipeline, view, inputs, geometry: Geometry::Screen, blend_constant: None });
            }
            for models in
                batch::seen(&stage.models, uniforms.view_projection, eye.position).chunk_by(|a, b| a.key == b.key)
            {
                let material = &frame.materials[models[0].key.material as usize];
                let state = model_state(material, models[0].key, lights, target.format);
                let pipeline = match &material.surface {
                    None => Some(self.pipeline(&pass.program, state)?),
                    Some(surface) => self.pipeline(&surface.program, state).map_err(|why| self.gpu.report(why)).ok(),
                };
                draws.extend(pipeline.and_then(|pipeline| self.batch(models, pipeline, view, stage)));
            }
            let color = Some((target.view.clone(), std::mem::replace(&mut load, wgpu::LoadOp::Load)));
            let (depth, shadow_map) = (Some(depth.clone()), shadow_map.clone());
            self.plan.steps.push(Step { name: pass.name, color, depth, shadow_map, draws });
        }
        Ok(())
    }
}

fn model_state(material: &Material, key: BatchKey, lights: Features, format: wgpu::TextureFormat) -> State {
    let surface = material.surface.as_ref();
    let lights = if material.shading == Shading::Unlit { Features::default() } else { lights };
    let built_in = State {
        blend: if key.blended { Blend::ALPHA } else { Blend::REPLACE },
        depth: Some(Depth { test: true, writes: !key.blended }),
        culls: material.backface_culling,
        front_is_clockwise: key.mirrored,
        features: Features {
            shading: Some(material.shading),
            textured: material.diffuse_map.is_some() || surface.is_some_and(|surface| !surface.images.is_empty()),
            sun_shadows: lights.sun_shadows && material.receive_shadow,
            lamp_shadows: lights.lamp_shadows && material.receive_shadow,
            ..lights
        },
        ..State::new(Role::Model, Some(format))
    };
    surface.map_or(built_in, |surface| State {
        blend: surface.blend,
        color_writes: surface.color_writes,
        depth: Some(Depth { test: surface.depth_test, writes: surface.depth_writes }),
        front_is_clockwise: key.mirrored == surface.backfacing,
        ..built_in
    })
}

/// wgpu has one constant factor where OpenGL has one for the colour and one for its alpha.
fn blend_constant(material: &Material) -> Option<Vec4> {
    let Blend { source, destination } = material.surface.as_ref()?.blend;
    let color = material.diffuse_color;
    [source, destination].into_iter().find_map(|factor| match factor {
        BlendFactor::ConstantColor | BlendFactor::OneMinusConstantColor => Some(linear(color).extend(color.w)),
        BlendFactor::ConstantAlpha | BlendFactor::OneMinusConstantAlpha => Some(Vec4::splat(color.w)),
        _ => None,
    })
}

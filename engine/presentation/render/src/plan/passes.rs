//! One run of the graph, for one output.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{UVec2, Vec4, Vec4Swizzles};
use lindwurm_base::Name;
use lindwurm_frame::{
    AntiAliasing, Blend, Frame, Inputs, Output, Pass, PassKind, PassState, ScenePass, Schedule, Stencil, TargetFormat,
    TargetSize,
};
use lindwurm_shader::{Dimension, Program, Role, VIEW_BYTES};
use smallvec::SmallVec;

use super::inputs::{Bound, Given};
use super::{BindGroup, Draw, Geometry, Plan, Resource, Step, Store, ViewSlot, in_pixels, wgpu_color};
use crate::eye::Eye;
use crate::features::{Feature, Features};
use crate::gpu::Gpu;
use crate::pipelines::{Formats, Variant};

use crate::stage::Stage;
use crate::targets::{self, Attachment, Purpose, Side};
use crate::textures::{Decoding, Sampling};
use crate::uniforms::{ViewUniforms, linear};

pub(super) const WHOLE: Vec4 = Vec4::new(0.0, 0.0, 1.0, 1.0);
const CLEAR: wgpu::LoadOp<wgpu::Color> = wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT);

pub(super) struct Planner<'a> {
    pub gpu: &'a Gpu,
    pub store: &'a mut Store,
    pub plan: &'a mut Plan,
    pub stage: &'a Stage,
    pub frame: &'a Frame,
    /// Where the frame's posed vertices begin among the plan's.
    pub first_posed: usize,
    schedule: &'a Schedule,
    pub output: Output,
    screen: &'a Attachment,
    /// Which side of each target's storage holds its contents. The screen is there once it has been drawn on.
    sides: SmallVec<[(Option<Name>, Side); 16]>,
    /// The target of each of the plan's shadows.
    shadows: SmallVec<[Name; 2]>,
}

/// What the draws of one view into one step share.
pub(super) struct Scope<'a> {
    pub pass: &'a Pass,
    pub view: ViewSlot,
    pub formats: Formats,
    pub features: Features,
}

impl<'a> Planner<'a> {
    pub fn new(
        gpu: &'a Gpu,
        store: &'a mut Store,
        plan: &'a mut Plan,
        stage: &'a Stage,
        (frame, first_posed): (&'a Frame, usize),
        schedule: &'a Schedule,
        (output, screen): (Output, &'a Attachment),
    ) -> Self {
        let (sides, shadows) = Default::default();
        Self { gpu, store, plan, stage, frame, first_posed, schedule, output, screen, sides, shadows }
    }

    pub fn run(mut self) -> Result<(), String> {
        let mut eyes = std::mem::take(&mut self.plan.eyes);
        eyes.clear();
        eyes.extend(Eye::all(self.frame, self.output, self.screen.size));
        let is_on = |pass: &Pass| {
            let value = |name| self.frame.inputs.numbers(&self.inputs_of(pass), name);
            pass.when.is_none_or(|name| value(name).is_some_and(|it| it.values.iter().any(|&number| number != 0.0)))
        };
        for pass in self.schedule.running(is_on) {
            match &pass.kind {
                PassKind::Shadow { cascades } => self.shadow_pass(pass, *cascades, &eyes)?,
                PassKind::Scene(scene) => self.scene_pass(pass, scene, &eyes)?,
                PassKind::Screen { reads, blend } => self.screen_pass(pass, reads, *blend, eyes.first())?,
                PassKind::Interface => self.interface_pass(pass)?,
            }
            if self.side(pass.writes).is_none() {
                self.sides.push((self.storage(pass.writes), Side::Front));
            }
        }
        self.plan.eyes = eyes;
        Ok(())
    }

    /// None until something has been drawn there.
    fn side(&mut self, target: Option<Name>) -> Option<&mut Side> {
        let storage = self.storage(target);
        self.sides.iter_mut().find(|(known, _)| *known == storage).map(|(_, side)| side)
    }

    /// What a pass's programs are given, in the order in which that counts.
    pub fn inputs_of(&self, pass: &Pass) -> [Inputs; 2] {
        let frame = self.frame;
        let own = frame.pass_inputs.iter().find(|(name, _)| *name == pass.name);
        [own.map_or(frame.look, |(_, inputs)| *inputs), frame.look]
    }

    fn storage(&self, target: Option<Name>) -> Option<Name> {
        self.schedule.targets.iter().find(|known| Some(known.name) == target).map(|known| known.storage)
    }

    /// The format in which scene passes test depth.
    fn depth_format(&self) -> wgpu::TextureFormat {
        if self.frame.passes.iter().any(|pass| pass.state.stencil != Stencil::default()) {
            self.gpu.stencil_format()
        } else {
            targets::DEPTH
        }
    }

    fn scene_passes(&self) -> impl Iterator<Item = &Pass> {
        self.schedule.passes.iter().filter(|pass| matches!(pass.kind, PassKind::Scene(_)))
    }

    /// A scene that is drawn straight onto the screen needs its depth at that size.
    fn render_scale(&self) -> f32 {
        let is_fixed =
            matches!(self.output, Output::Texture(_)) || self.scene_passes().any(|pass| pass.writes.is_none());
        if is_fixed { 1.0 } else { self.frame.fidelity.render_scale }
    }

    /// The player's choice counts only for a pass that shares its depth with no other.
    fn samples(&self, pass: &Pass, scene: &ScenePass, format: wgpu::TextureFormat) -> u32 {
        const MANY: u32 = 4;
        let is_alone = || pass.clears && scene.depth.is_none() && self.scene_passes().count() == 1;
        let is_possible = || self.gpu.adapter.get_texture_format_features(format).flags.sample_count_supported(MANY);
        match self.frame.fidelity.anti_aliasing {
            AntiAliasing::Off => 1,
            AntiAliasing::Best if is_alone() && is_possible() => MANY,
            AntiAliasing::Automatic | AntiAliasing::Fast | AntiAliasing::Best => scene.samples,
        }
    }

    pub fn attachment(&mut self, name: Option<Name>) -> Attachment {
        let Some(target) = self.schedule.targets.iter().find(|known| Some(known.name) == name) else {
            return self.screen.clone();
        };
        let size = match target.size {
            TargetSize::Scaled(scale) => (self.screen.size.as_vec2() * scale * self.render_scale()).round().as_uvec2(),
            TargetSize::Fixed(width, height) => UVec2::new(width, height),
        };
        let format = match target.format {
            TargetFormat::Hdr => targets::HDR,
            TargetFormat::Color => targets::COLOR,
            TargetFormat::Depth if self.schedule.passes.iter().any(|pass| pass.writes == name) => targets::DEPTH,
            TargetFormat::Depth => self.depth_format(),
        };
        let side = self.side(name).copied().unwrap_or_default();
        self.store.targets.get(self.gpu, Purpose::Target(target.storage, side), size, format, 1)
    }

    /// What every view knows of the frame.
    pub fn view_uniforms(&self) -> (ViewUniforms, Features) {
        let (frame, mut view) = (self.frame, ViewUniforms::zeroed());
        view.time = frame.time;
        view.ambient = linear(frame.ambient);
        view.background = linear(frame.background).extend(frame.background.w.clamp(0.0, 1.0));
        if let Some(fog) = frame.fog {
            view.fog_start = fog.start;
            view.fog_per_metre = (fog.end - fog.start).max(1e-3).recip();
        }
        let Some(sky) = &frame.sky else { return (view, Features::default()) };
        let sun_radius = Vec4::X * sky.sun_size.to_radians() / 2.0;
        view.sky =
            [linear(sky.zenith_color).extend(sky.brightness), linear(sky.ground_color).extend(sky.clouds), sun_radius];
        let features = Features::default().with(Feature::Sky, true).with(Feature::SkyMap, sky.map.is_some());
        (view, features.with(Feature::Clouds, sky.clouds > 0.0))
    }

    /// `viewport` is in pixels.
    pub fn push_view(
        &mut self,
        uniforms: &mut ViewUniforms,
        viewport: Vec4,
        shadow_map: Option<&Attachment>,
    ) -> ViewSlot {
        uniforms.corner = viewport.xy();
        uniforms.size = viewport.zw();
        self.push_view_as_is(uniforms, viewport, shadow_map)
    }

    pub fn push_view_as_is(
        &mut self,
        uniforms: &ViewUniforms,
        viewport: Vec4,
        shadow_map: Option<&Attachment>,
    ) -> ViewSlot {
        let textures = &mut self.store.textures;
        let sky = match self.frame.sky.as_ref().and_then(|sky| sky.map.as_ref()) {
            Some(map) => textures.view(self.gpu, &map.bitmap, Dimension::Cube, Decoding::Color),
            None => textures.white(Dimension::Cube),
        };
        let resources = [
            Resource::Uniforms(VIEW_BYTES),
            Resource::Texture(shadow_map.map_or(&textures.no_shadows, |map| &map.readable).clone()),
            Resource::Sampler(textures.comparing.clone()),
            Resource::Texture(sky),
            Resource::Sampler(textures.sampler(self.gpu, Sampling { crisp: false, repeats: false })),
        ];
        let group =
            BindGroup { layout: self.store.pipelines.view_layout.clone(), entries: (0..).zip(resources).collect() };
        ViewSlot {
            group: self.plan.push_group(group),
            offset: self.plan.push_uniforms(bytemuck::bytes_of(uniforms)),
            viewport,
        }
    }

    /// A draw of the whole viewport, which the caller may give other geometry.
    pub fn draw(
        &mut self,
        scope: &Scope,
        program: &Arc<Program>,
        bound: &Bound,
        (role, state, features): (Role, PassState, Features),
    ) -> Result<Draw, String> {
        let shades = role != Role::Shadow || features.has(Feature::Cutout) || program.discards;
        let variant =
            Variant { role, formats: scope.formats, state, features, constants: bound.constants.clone(), shades };
        Ok(Draw {
            pipeline: self.store.pipelines.get(self.gpu, program, variant)?,
            view: scope.view,
            inputs: bound.slot,
            geometry: Geometry::Screen,
            instances: (0..0, 1),
            blend_constant: None,
            stencil_value: state.stencil.value,
        })
    }

    /// The draws that are in no step yet.
    fn new_draws(&self) -> std::ops::Range<usize> {
        self.plan.steps.last().map_or(0, |step| step.draws.end)..self.plan.draws.len()
    }

    pub fn push_flat_step(&mut self, pass: &Pass, target: Attachment) {
        let (starts_afresh, draws) = (pass.clears || self.side(pass.writes).is_none(), self.new_draws());
        if starts_afresh || !draws.is_empty() {
            let color = Some((target.view, if starts_afresh { CLEAR } else { wgpu::LoadOp::Load }));
            self.plan.steps.push(Step { name: pass.name, color, resolve: None, depth: None, draws });
        }
    }

    fn screen_pass(&mut self, pass: &Pass, reads: &[Name], blend: Blend, eye: Option<&Eye>) -> Result<(), String> {
        let mut given = Given { inputs: &self.inputs_of(pass), ..Given::default() };
        for slot in &pass.program.interface.textures {
            if let Some(read) = pass.read_as(slot.name).map(|unit| reads[unit]) {
                let crisp = self.schedule.targets.iter().any(|target| target.name == read && target.crisp);
                given.views.push((slot.name, self.attachment(Some(read)).readable, Sampling { crisp, repeats: false }));
            }
        }
        let bound = self.bind(&pass.program, &given)?;
        if pass.writes.is_some_and(|name| reads.contains(&name))
            && let Some(side) = self.side(pass.writes)
        {
            *side = side.other();
        }
        let (target, (mut uniforms, mut features)) = (self.attachment(pass.writes), self.view_uniforms());
        if let Some(eye) = eye {
            features =
                features.union(eye.describe(&mut uniforms)).union(eye.describe_lights(self.frame, &mut uniforms));
        }
        let view = self.push_view(&mut uniforms, in_pixels(WHOLE, target.size), None);
        let scope =
            Scope { pass, view, formats: Formats { color: Some(target.format), depth: None, samples: 1 }, features };
        let draw = self.draw(&scope, &pass.program, &bound, (Role::Screen, PassState::flat(blend), features))?;
        self.plan.draws.push(draw);
        self.push_flat_step(pass, target);
        Ok(())
    }

    fn shadow_pass(&mut self, pass: &Pass, cascades: usize, eyes: &[Eye]) -> Result<(), String> {
        let casts = |eye: &Eye| eye.lights.iter().any(|&light| self.frame.lights[light].shadows);
        let Some(name) = pass.writes.filter(|_| eyes.iter().any(casts)) else { return Ok(()) };
        let target = self.attachment(pass.writes);
        self.shadows.push(name);
        let number = self.shadows.len() - 1;
        self.plan.shadows.resize_with(self.plan.shadows.len().max(number + 1), Default::default);
        let mut shadows = std::mem::take(&mut self.plan.shadows[number]);
        shadows.share(self.frame, eyes, &self.stage.spheres, target.size, cascades);
        let formats = Formats { color: None, depth: Some(target.format), samples: 1 };
        let mut uniforms = self.view_uniforms().0;
        for tile in &shadows.tiles {
            eyes[tile.eye].describe(&mut uniforms);
            uniforms.view = tile.view;
            uniforms.projection = tile.projection;
            uniforms.view_projection = tile.projection * tile.view;
            let view = self.push_view(&mut uniforms, in_pixels(tile.viewport, target.size), None);
            let scope = Scope { pass, view, formats, features: Features::default() };
            self.casters(&scope, uniforms.view_projection, &eyes[tile.eye])?;
        }
        self.plan.shadows[number] = shadows;
        let draws = self.new_draws();
        self.plan.steps.push(Step { name: pass.name, color: None, resolve: None, depth: Some((target, true)), draws });
        Ok(())
    }

    fn scene_pass(&mut self, pass: &Pass, scene: &ScenePass, eyes: &[Eye]) -> Result<(), String> {
        let (target, depth_format) = (self.attachment(pass.writes), self.depth_format());
        let samples = self.samples(pass, scene, target.format);
        let mut scratch = |format| self.store.targets.get(self.gpu, Purpose::Scratch, target.size, format, samples);
        let multisampled = (samples > 1).then(|| scratch(target.format));
        let depth = if scene.depth.is_some() { self.attachment(scene.depth) } else { scratch(depth_format) };
        let shadows = self.shadows.iter().rposition(|&name| Some(name) == scene.shadows);
        let shadow_map = shadows.map(|_| self.attachment(scene.shadows));
        let formats = Formats { color: Some(target.format), depth: Some(depth.format), samples };
        let background = self.view_uniforms().0.background;
        let mut covered = SmallVec::<[Vec4; 16]>::new();
        // With no camera there is still the background.
        for index in 0..eyes.len().max(1) {
            let mut overlaps = false;
            if let Some(eye) = eyes.get(index) {
                let (mut uniforms, features) = self.view_uniforms();
                let features =
                    features.union(eye.describe(&mut uniforms)).union(eye.describe_lights(self.frame, &mut uniforms));
                let shadowed = shadows.map(|at| self.plan.shadows[at].describe(self.frame, eyes, index, &mut uniforms));
                let part = in_pixels(eye.camera.viewport, target.size);
                let meets = |other: &Vec4| {
                    (part.xy().cmplt(other.xy() + other.zw()) & other.xy().cmplt(part.xy() + part.zw())).all()
                };
                overlaps = covered.iter().any(meets);
                covered.push(part);
                let view = self.push_view(&mut uniforms, part, shadow_map.as_ref());
                let scope = Scope { pass, view, formats, features: features.union(shadowed.unwrap_or_default()) };
                let is_plain = self.frame.sky.is_none() && scene.sky.path().starts_with("builtin/") && !overlaps;
                self.scene_draws(&scope, scene, eye, pass.clears && !is_plain)?;
            }
            let draws = self.new_draws();
            if let Some(step) = self.plan.steps.last_mut().filter(|_| index > 0 && !overlaps) {
                step.draws.end = draws.end;
                continue;
            }
            let cleared = wgpu::LoadOp::Clear(wgpu_color((background * background.w).with_w(background.w)));
            let load = if pass.clears && index == 0 { cleared } else { wgpu::LoadOp::Load };
            self.plan.steps.push(Step {
                name: pass.name,
                color: Some((multisampled.as_ref().unwrap_or(&target).view.clone(), load)),
                resolve: multisampled.as_ref().map(|_| target.view.clone()),
                depth: Some((depth.clone(), scene.clears_depth)),
                draws,
            });
        }
        Ok(())
    }
}

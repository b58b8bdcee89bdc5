//! One run of the graph, for one output.

use std::sync::Arc;

use glam::{UVec2, Vec4};
use lindwurm_base::Name;
use lindwurm_frame::{
    Frame, Inputs, Output, Pass, PassKind, PassState, Schedule, Stencil, Target, TargetFormat, TargetSize,
};
use lindwurm_shader::Role;
use smallvec::SmallVec;

use super::inputs::Bound;
use super::{Draw, Geometry, Plan, Rendering, Store, ViewSlot};
use crate::eye::Eye;
use crate::features::{Feature, Features};
use crate::gpu::Gpu;
use crate::pipelines::{Formats, Variant};
use crate::stage::Stage;
use crate::targets::{self, Attachment, Purpose, Run, Shape, Side};
use crate::uniforms::DataPlaces;

pub(super) const WHOLE: Vec4 = Vec4::new(0.0, 0.0, 1.0, 1.0);
pub(super) const CLEAR: wgpu::LoadOp<wgpu::Color> = wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT);

/// A frame, or a scene that its interface shows.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub frame: &'a Frame,
    pub stage: &'a Stage,
    pub number: usize,
    pub data: DataPlaces,
}

pub(super) struct Planner<'a> {
    pub gpu: &'a Gpu,
    pub store: &'a mut Store,
    pub plan: &'a mut Plan,
    pub stage: &'a Stage,
    pub frame: &'a Frame,
    pub data: DataPlaces,
    pub schedule: &'a Schedule,
    pub output: Output,
    pub scene_number: usize,
    screen: &'a Attachment,
    /// The targets that have been drawn into. None is the screen.
    written: SmallVec<[Option<Name>; 24]>,
    /// The storages whose contents are on their back side.
    turned: SmallVec<[Name; 8]>,
    /// The target of each of the plan's shadows.
    pub shadows: SmallVec<[Option<Name>; 2]>,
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
        Scene { frame, stage, number, data }: Scene<'a>,
        schedule: &'a Schedule,
        (output, screen): (Output, &'a Attachment),
    ) -> Self {
        let (written, turned, shadows) = Default::default();
        Self {
            gpu,
            store,
            plan,
            stage,
            frame,
            data,
            schedule,
            output,
            scene_number: number,
            screen,
            written,
            turned,
            shadows,
        }
    }

    pub fn run(mut self) -> Result<(), String> {
        let mut eyes = std::mem::take(&mut self.plan.eyes);
        eyes.clear();
        eyes.extend(Eye::all(self.frame, self.output, self.screen.size));
        let is_on = |pass: &Pass| {
            let value = |name| self.frame.inputs.numbers(&self.inputs_of(pass), name);
            let is_idle = matches!(pass.kind, PassKind::Probe { .. }) && !super::probes::are_needed(self.frame);
            !is_idle
                && pass
                    .when
                    .is_none_or(|name| value(name).is_some_and(|it| it.values.iter().any(|&number| number != 0.0)))
        };
        let running = self.schedule.running(is_on);
        if let Some(pass) = running.iter().find(|pass| matches!(&pass.kind, PassKind::Screen(screen) if screen.jitters))
        {
            let (size, run) = (self.size_of(self.target(pass.writes)), self.run_of(None));
            for (number, eye) in eyes.iter_mut().enumerate().filter(|(_, eye)| !eye.overlaps) {
                let [before, now] = &mut self.store.pasts;
                now.insert((run, number), eye.jitter(before.get(&(run, number)).copied(), size));
            }
        }
        for pass in running {
            match &pass.kind {
                PassKind::Shadow { cascades } => self.shadow_pass(pass, *cascades, &eyes)?,
                PassKind::Depth { layers } => self.depth_pass(pass, *layers, &eyes)?,
                PassKind::Probe { shrink } => self.probe_pass(pass, shrink)?,
                PassKind::Scene(scene) => self.scene_pass(pass, scene, &eyes)?,
                PassKind::Screen(screen) => self.screen_pass(pass, screen, &eyes)?,
                PassKind::Compute { groups, .. } => self.compute_pass(pass, *groups, eyes.first())?,
                PassKind::Interface => self.interface_pass(pass)?,
            }
            self.written.extend(pass.written());
        }
        self.plan.eyes = eyes;
        Ok(())
    }

    pub fn target(&self, name: Option<Name>) -> Option<&'a Target> {
        self.schedule.target(name?)
    }

    pub fn is_written(&self, name: Option<Name>) -> bool {
        self.written.contains(&name)
    }

    /// What a pass's programs are given, in the order in which that counts.
    pub fn inputs_of(&self, pass: &Pass) -> [Inputs; 2] {
        let frame = self.frame;
        let own = frame.pass_inputs.iter().find(|(name, _)| *name == pass.name);
        [own.map_or(frame.look, |(_, inputs)| *inputs), frame.look]
    }

    /// The format in which scene passes test depth.
    pub fn depth_format(&self) -> wgpu::TextureFormat {
        if self.frame.passes.iter().any(|pass| pass.state.stencil != Stencil::default()) {
            self.gpu.stencil_format()
        } else {
            targets::DEPTH
        }
    }

    pub fn scene_passes(&self) -> impl Iterator<Item = &'a Pass> + use<'a> {
        self.schedule.passes.iter().filter(|pass| matches!(pass.kind, PassKind::Scene(_)))
    }

    /// A scene that is drawn straight onto the screen needs its depth at that size.
    fn render_scale(&self) -> f32 {
        let is_fixed =
            matches!(self.output, Output::Texture(_)) || self.scene_passes().any(|pass| pass.writes.is_none());
        if is_fixed { 1.0 } else { self.frame.fidelity.render_scale }
    }

    pub fn size_of(&self, target: Option<&Target>) -> UVec2 {
        match target.map(|target| target.size) {
            Some(TargetSize::Scaled(scale)) => {
                (self.screen.size.as_vec2() * scale * self.render_scale()).round().as_uvec2().max(UVec2::ONE)
            }
            Some(TargetSize::Fixed(width, height)) => UVec2::new(width, height),
            None => self.screen.size,
        }
    }

    fn writer(&self, target: &Target, is_of_kind: impl Fn(&PassKind) -> bool) -> bool {
        self.schedule.passes.iter().any(|pass| {
            is_of_kind(&pass.kind)
                && pass.written().any(|name| self.target(name).is_some_and(|it| it.storage == target.storage))
        })
    }

    /// All outputs of a scene share its probes.
    fn run_of(&self, target: Option<&Target>) -> Run {
        let is_shared = target.is_some_and(|target| self.writer(target, |kind| matches!(kind, PassKind::Probe { .. })));
        (self.scene_number, if is_shared { Output::Screen } else { self.output })
    }

    fn purpose(&self, target: &Target) -> Purpose {
        if target.is_kept {
            let run = self.run_of(Some(target));
            Purpose::Kept(
                target.name,
                self.store.targets.sides.get(&(target.name, run)).copied().unwrap_or_default(),
                run,
            )
        } else {
            Purpose::Target(
                target.storage,
                if self.turned.contains(&target.storage) { Side::Back } else { Side::Front },
            )
        }
    }

    /// For a pass that reads what it writes: makes the target's other texture the one that counts.
    pub fn turn_over(&mut self, target: &Target) {
        match self.purpose(target) {
            Purpose::Kept(name, side, run) => _ = self.store.targets.sides.insert((name, run), side.other()),
            Purpose::Target(_, Side::Front) => self.turned.push(target.storage),
            _ => self.turned.retain(|storage| *storage != target.storage),
        }
    }

    pub fn attachment(&mut self, name: Option<Name>) -> Attachment {
        let Some(target) = self.target(name) else { return self.screen.clone() };
        let format = match target.format {
            TargetFormat::Hdr | TargetFormat::Buffer => targets::HDR,
            TargetFormat::Color => targets::COLOR,
            TargetFormat::Depth
                if self
                    .schedule
                    .passes
                    .iter()
                    .any(|pass| pass.writes == name && matches!(pass.kind, PassKind::Shadow { .. })) =>
            {
                targets::DEPTH
            }
            TargetFormat::Depth => self.depth_format(),
        };
        let is_storage = self.writer(target, |kind| matches!(kind, PassKind::Compute { .. }));
        let shape = Shape {
            is_cube: target.is_cube,
            levels: target.levels,
            is_storage,
            ..Shape::flat(self.size_of(Some(target)), format)
        };
        let purpose = self.purpose(target);
        self.store.targets.get(self.gpu, purpose, shape)
    }

    pub fn buffer(&mut self, target: &Target) -> wgpu::Buffer {
        let (purpose, pixels) = (self.purpose(target), self.size_of(Some(target)).as_u64vec2().element_product());
        self.store.targets.buffer(self.gpu, purpose, pixels * TargetFormat::BUFFER_PIXEL)
    }

    /// A draw of the whole viewport, which the caller may give other geometry.
    pub fn draw(
        &mut self,
        scope: &Scope,
        bound: &Bound,
        (role, state, features): (Role, PassState, Features),
    ) -> Result<Draw, String> {
        let program: &Arc<_> = &bound.program;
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

    pub fn starts_afresh(&self, pass: &Pass) -> bool {
        pass.clears
            || !self.is_written(pass.writes)
                && !self
                    .target(pass.writes)
                    .is_some_and(|target| target.is_kept || matches!(pass.kind, PassKind::Screen(_)))
    }

    pub fn push_flat_step(&mut self, name: Name, targets: &[Attachment], starts_afresh: bool) {
        if starts_afresh || self.plan.stepped < self.plan.draws.len() {
            let colors = targets
                .iter()
                .map(|target| (target.view.clone(), if starts_afresh { CLEAR } else { wgpu::LoadOp::Load }))
                .collect();
            self.plan.push_rendering(name, self.plan.draws.len(), Rendering { colors, ..Rendering::default() });
        }
    }
}

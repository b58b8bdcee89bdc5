//! Scene passes: for each camera, or for each face of a cube map.

use glam::{UVec2, Vec3, Vec4};
use lindwurm_frame::{AntiAliasing, Layers, Material, Pass, PassKind, ScenePass};
use smallvec::{SmallVec, smallvec};

use super::passes::{CLEAR, Planner, Scope};
use super::{Rendering, in_pixels, wgpu_color};
use crate::eye::Eye;
use crate::features::{Feature, Features};
use crate::pipelines::Formats;
use crate::targets::{self, Attachment, Purpose, Shape};

const CUBE_SHADOWS: UVec2 = UVec2::splat(2048);

/// What is drawn besides the sky.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Shown {
    #[default]
    All,
    /// The models that are not animated.
    Still,
    Nothing,
}

/// What a scene's models are lit with besides lights.
#[derive(Default)]
pub(super) struct Surroundings {
    pub atlas: Option<wgpu::TextureView>,
    pub occlusion: Option<wgpu::TextureView>,
    /// What glass shows.
    pub behind: Option<wgpu::TextureView>,
    pub shown: Shown,
    features: Features,
}

/// What a scene pass draws into, and with.
struct Sheet<'a> {
    pass: &'a Pass,
    scene: &'a ScenePass,
    colors: SmallVec<[Attachment; 4]>,
    multisampled: Option<Attachment>,
    depth: Attachment,
    /// Their number in the plan, and their map.
    shadows: Option<(usize, Attachment)>,
    surroundings: Surroundings,
}

const MANY_SAMPLES: u32 = 4;

impl Sheet<'_> {
    /// With a background it starts afresh, and with none it draws over what is there.
    fn rendering(&self, background: Option<Vec4>, clears_depth: bool) -> Rendering {
        let load = |number| match background {
            Some(color) if number == 0 => wgpu::LoadOp::Clear(wgpu_color((color * color.w).with_w(color.w))),
            Some(_) => CLEAR,
            None => wgpu::LoadOp::Load,
        };
        let colors = self
            .colors
            .iter()
            .enumerate()
            .map(|(number, color)| (self.multisampled.as_ref().unwrap_or(color).view.clone(), load(number)));
        Rendering {
            colors: colors.collect(),
            resolve: self.multisampled.as_ref().map(|_| self.colors[0].view.clone()),
            depth: Some((self.depth.clone(), clears_depth)),
            ..Rendering::default()
        }
    }
}

impl Planner<'_> {
    /// The player's choice counts only for a pass that shares its depth with no other.
    fn samples(&self, pass: &Pass, scene: &ScenePass, format: wgpu::TextureFormat) -> u32 {
        let is_alone =
            || pass.clears && pass.also_writes.is_empty() && scene.depth.is_none() && self.scene_passes().count() == 1;
        let is_possible =
            || self.gpu.adapter.get_texture_format_features(format).flags.sample_count_supported(MANY_SAMPLES);
        match self.frame.fidelity.anti_aliasing {
            AntiAliasing::Off => 1,
            AntiAliasing::Best if is_alone() && is_possible() => MANY_SAMPLES,
            AntiAliasing::Automatic | AntiAliasing::Fast | AntiAliasing::Best => scene.samples,
        }
    }

    pub fn scene_pass(&mut self, pass: &Pass, scene: &ScenePass, eyes: &[Eye]) -> Result<(), String> {
        let colors: SmallVec<[_; 4]> = pass.written().map(|name| self.attachment(name)).collect();
        let atlas = scene
            .surroundings
            .filter(|&name| self.is_written(Some(name)))
            .map(|name| self.attachment(Some(name)).readable);
        let mut surroundings = self.surroundings(atlas, Shown::All);
        surroundings.features = surroundings
            .features
            .with(Feature::ReflectionProbes, surroundings.atlas.is_some() && !self.frame.reflection_probes.is_empty());
        if colors[0].is_cube() {
            let place = eyes.first().map_or((Vec3::ZERO, Layers::ALL), |eye| (eye.position, eye.camera.layers));
            return self.draw_cube((pass, scene), &colors[0], place, surroundings);
        }
        let (target, depth_format) = (&colors[0], self.depth_format());
        let samples = self.samples(pass, scene, target.format);
        let mut scratch = |purpose, format, samples| {
            self.store.targets.get(self.gpu, purpose, Shape { samples, ..Shape::flat(target.size, format) })
        };
        let multisampled = (samples > 1).then(|| scratch(Purpose::Scratch, target.format, samples));
        let is_copied = self.frame.materials.iter().any(Material::is_glass)
            && target.view.texture().usage().contains(wgpu::TextureUsages::COPY_SRC);
        surroundings.behind = is_copied.then(|| scratch(Purpose::Behind, target.format, 1).readable);
        let depth = if scene.depth.is_some() {
            self.attachment(scene.depth)
        } else {
            scratch(Purpose::Scratch, depth_format, samples)
        };
        surroundings.occlusion = scene
            .occlusion
            .filter(|&name| self.is_written(Some(name)))
            .map(|name| self.attachment(Some(name)).readable);
        let shadows = self
            .shadows
            .iter()
            .rposition(|&name| name == scene.shadows)
            .map(|number| (number, self.attachment(scene.shadows)));
        let sheet = Sheet { pass, scene, colors, multisampled, depth, shadows, surroundings };
        if eyes.is_empty() {
            let background = pass.clears.then(|| self.view_uniforms().0.background);
            self.plan.push_rendering(pass.name, self.plan.draws.len(), sheet.rendering(background, scene.clears_depth));
        }
        eyes.iter().enumerate().try_for_each(|(index, eye)| self.draw_view(&sheet, eye, eyes, index))
    }

    pub fn surroundings(&self, atlas: Option<wgpu::TextureView>, shown: Shown) -> Surroundings {
        let illuminates = atlas.is_some() && self.frame.sky.as_ref().is_some_and(|sky| sky.illuminates);
        let features = Features::default()
            .with(Feature::SkyLight, illuminates)
            .with(Feature::LightGrid, self.frame.light_grid.is_some());
        Surroundings { atlas, shown, features, ..Surroundings::default() }
    }

    /// What is seen all around a point. The cameras' shadows do not reach behind them, so it has its own.
    pub fn draw_cube(
        &mut self,
        (pass, scene): (&Pass, &ScenePass),
        target: &Attachment,
        (point, layers): (Vec3, Layers),
        mut surroundings: Surroundings,
    ) -> Result<(), String> {
        let Some(around) = Eye::around(point, layers, &self.frame.lights).map(|eye| [eye]) else { return Ok(()) };
        let casting = self
            .schedule
            .passes
            .iter()
            .find(|other| matches!(other.kind, PassKind::Shadow { .. }) && other.writes == scene.shadows);
        let mut shadows = None;
        if let Some(casting) = casting.filter(|_| surroundings.shown != Shown::Nothing && self.has_shadows(&around)) {
            let map = self.store.targets.get(self.gpu, Purpose::CubeShadows, Shape::flat(CUBE_SHADOWS, targets::DEPTH));
            shadows = Some((self.draw_shadows(casting, 1, &around, map.clone())?, map));
        }
        let shape = Shape::flat(target.size, self.depth_format());
        let depth = self.store.targets.get(self.gpu, Purpose::Scratch, shape);
        surroundings.features = surroundings.features.with(Feature::Capture, true);
        let mut sheet =
            Sheet { pass, scene, colors: SmallVec::new(), multisampled: None, depth, shadows, surroundings };
        (0..6).try_for_each(|face| {
            sheet.colors = smallvec![target.part(face, 0)];
            self.draw_view(&sheet, &around[0].on_face(face), &around, 0)
        })
    }

    /// The eye has the lights and shadows of `eyes[index]`.
    fn draw_view(&mut self, sheet: &Sheet, eye: &Eye, eyes: &[Eye], index: usize) -> Result<(), String> {
        let (Sheet { pass, scene, colors, surroundings, .. }, (mut uniforms, mut features)) =
            (sheet, self.view_through(Some(eye)));
        let is_capture = surroundings.features.has(Feature::Capture);
        if let Some((number, _)) = sheet.shadows {
            features = features.union(self.plan.shadows[number].describe(self.frame, eyes, index, &mut uniforms));
        }
        let clustered = self.plan.clusters.describe(self.frame, eye, &mut self.plan.data, &mut uniforms);
        let features = features
            .union(clustered)
            .union(surroundings.features)
            .with(Feature::Occluded, surroundings.occlusion.is_some() && !eye.overlaps);
        let view = self.push_view(
            &mut uniforms,
            in_pixels(eye.camera.viewport, colors[0].size),
            sheet.shadows.as_ref().map(|(_, map)| map),
        );
        let formats =
            Formats::of(colors, Some(&sheet.depth), if sheet.multisampled.is_some() { MANY_SAMPLES } else { 1 });
        let (is_plain, clears) = (
            self.frame.sky.is_none() && scene.sky.path().starts_with("builtin/") && !eye.overlaps,
            pass.clears || is_capture,
        );
        let first_glass = self.scene_draws(
            (&Scope { pass, view, formats, features }, surroundings),
            scene,
            eye,
            clears && !is_plain,
        )?;

        let (glass, end) = (first_glass.zip(surroundings.behind.as_ref()), self.plan.draws.len());
        let before_glass = glass.map_or(end, |(first, _)| first);
        if index > 0 && !eye.overlaps {
            self.plan.extend_rendering(before_glass);
        } else {
            let rendering = sheet
                .rendering((clears && index == 0).then_some(uniforms.background), scene.clears_depth || is_capture);
            self.plan.push_rendering(pass.name, before_glass, rendering);
        }
        if let Some((_, behind)) = glass {
            let copy = Some((colors[0].view.texture().clone(), behind.texture().clone()));
            self.plan.push_rendering(pass.name, end, Rendering { copy, ..sheet.rendering(None, false) });
        }
        Ok(())
    }
}

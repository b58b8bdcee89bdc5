//! Keeps the probe atlas up to date: a row for the sky, and one for each reflection probe.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::{Mat4, UVec2, Vec3, Vec4};
use lindwurm_base::{limit_reached, name};
use lindwurm_frame::{Blend, Frame, Layers, Pass, PassKind, ReflectionProbe, ScenePass};
use lindwurm_shader::Program;
use rustc_hash::{FxHashMap, FxHasher};

use super::Pace;
use super::inputs::Given;
use super::passes::Planner;
use super::scene::Shown;
use crate::eye::{light_uniforms, range};
use crate::targets::{self, Attachment, Purpose, Shape};
use crate::textures::Sampling;
use crate::uniforms::material_uniforms;

/// For so many frames after it was drawn a row stays as it is, so that what changes all the time costs little.
const SKY_REST: u64 = 6;
const PROBE_REST: u64 = 30;

struct Row {
    signature: u64,
    drawn: u64,
    seen: u64,
}

#[derive(Default)]
pub(crate) struct Probes {
    rows: FxHashMap<(wgpu::TextureView, usize), Row>,
    frame: u64,
    /// The frame in which a probe was last drawn again. One is enough for a frame.
    renewed: Option<u64>,
}

impl Probes {
    pub fn end_frame(&mut self) {
        self.rows.retain(|_, row| row.seen == self.frame);
        self.frame += 1;
    }

    /// After a frame that failed, nothing is known to have been drawn.
    pub fn forget(&mut self) {
        self.rows.clear();
    }

    /// Says whether a row is to be drawn now, and takes it to be.
    fn is_due(&mut self, key: (wgpu::TextureView, usize), rest: u64, signature: impl FnOnce() -> u64) -> bool {
        let (frame, waits_its_turn) = (self.frame, rest == PROBE_REST);
        if let Some(row) = self.rows.get_mut(&key) {
            row.seen = frame;
            if frame < row.drawn + rest || waits_its_turn && self.renewed == Some(frame) {
                return false;
            }
        }
        let signature = signature();
        if self.rows.get(&key).is_some_and(|row| row.signature == signature) {
            return false;
        }
        self.renewed = if waits_its_turn { Some(frame) } else { self.renewed };
        self.rows.insert(key, Row { signature, drawn: frame, seen: frame });
        true
    }
}

pub(super) fn are_needed(frame: &Frame) -> bool {
    frame.sky.as_ref().is_some_and(|sky| sky.illuminates) || !frame.reflection_probes.is_empty()
}

fn hash_bytes<T: bytemuck::Pod>(value: &T, hasher: &mut FxHasher) {
    hasher.write(bytemuck::bytes_of(value));
}

/// As `engine_mirrored_by_probes` reads it.
fn probe_data(probe: &ReflectionProbe) -> [Vec4; 5] {
    let (rows, half) =
        (Mat4::from(probe.world.inverse()).transpose(), probe.world.to_scale_rotation_translation().0.abs());
    [
        rows.x_axis,
        rows.y_axis,
        rows.z_axis,
        (half / probe.fade.max(1e-3)).extend(0.0),
        probe.world.translation.extend(0.0),
    ]
}

impl Planner<'_> {
    pub fn probe_pass(&mut self, pass: &Pass, shrink: &Arc<Program>) -> Result<(), String> {
        let reading = self.scene_passes().find_map(|reader| match &reader.kind {
            PassKind::Scene(scene) if scene.surroundings == pass.writes => Some((reader, scene)),
            _ => None,
        });
        let (Some(reading), atlas, frame) = (reading, self.attachment(pass.writes), self.frame) else { return Ok(()) };
        let most = ((2 * atlas.size.y / atlas.size.x) as usize).saturating_sub(1);
        if frame.reflection_probes.len() > most {
            limit_reached!("the probe atlas has room for {most} ReflectionProbes; the largest are left out");
        }
        let probes = &frame.reflection_probes[..frame.reflection_probes.len().min(most)];
        self.data.reflection_probes = self.plan.data.push([[Vec4::X * probes.len() as f32]].into_iter()).0.start as u32;
        self.plan.data.push(probes.iter().map(probe_data));

        let (sky, is_exact, mut scene) =
            (self.sky_signature(reading.1, [&pass.program, shrink]), self.plan.pace == Pace::Exact, None);
        let rest = |frames| if is_exact { 0 } else { frames };
        if frame.sky.as_ref().is_some_and(|sky| sky.illuminates)
            && self.store.probes.is_due((atlas.view.clone(), 0), rest(SKY_REST), || sky)
        {
            self.draw_row((pass, shrink), reading, (&atlas, 0), Vec3::ZERO, Shown::Nothing)?;
        }
        for (row, probe) in (1..).zip(probes) {
            let tick = probe.is_live.then_some(self.store.probes.frame);
            let signature = || {
                let mut hasher = FxHasher::default();
                (sky, tick, *scene.get_or_insert_with(|| scene_signature(frame))).hash(&mut hasher);
                hash_bytes(&probe_data(probe), &mut hasher);
                hasher.finish()
            };
            if self.store.probes.is_due(
                (atlas.view.clone(), row),
                if probe.is_live { 0 } else { rest(PROBE_REST) },
                signature,
            ) {
                self.draw_row(
                    (pass, shrink),
                    reading,
                    (&atlas, row),
                    probe.world.translation.into(),
                    if probe.is_live { Shown::All } else { Shown::Still },
                )?;
            }
        }
        Ok(())
    }

    fn draw_row(
        &mut self,
        (pass, shrink): (&Pass, &Arc<Program>),
        reading: (&Pass, &ScenePass),
        (atlas, row): (&Attachment, usize),
        point: Vec3,
        shown: Shown,
    ) -> Result<(), String> {
        let shape =
            Shape { is_cube: true, levels: u32::MAX, ..Shape::flat(UVec2::splat(atlas.size.x / 4), targets::HDR) };
        let cube = [self.store.targets.get(self.gpu, Purpose::Scratch, shape)];
        self.draw_cube(
            reading,
            &cube[0],
            (point, Layers::ALL),
            self.surroundings(Some(atlas.readable.clone()), shown),
        )?;
        let inputs = self.inputs_of(pass);
        let given = |view| Given {
            views: smallvec::smallvec![(name!("captured"), view, Sampling::SMOOTH)],
            inputs: &inputs,
            ..Given::default()
        };
        for level in 1..cube[0].level_count() {
            let bound = self.bind(shrink, &given(cube[0].part(0, level - 1).readable))?;
            self.fill_level((pass, Blend::REPLACE), &bound, &cube, None, level)?;
        }
        let (bound, height) = (
            self.bind(&pass.program, &given(cube[0].readable.clone()))?,
            (atlas.size.x / 2) as f32 / atlas.size.y as f32,
        );
        let atlas = std::slice::from_ref(atlas);
        self.fill(
            (pass, Blend::REPLACE),
            &bound,
            atlas,
            (None, Vec4::new(0.0, row as f32 * height, 1.0, height)),
            [0, 1],
        )?;
        self.push_flat_step(pass.name, atlas, false);
        Ok(())
    }

    fn sky_signature(&self, scene: &ScenePass, programs: [&Arc<Program>; 2]) -> u64 {
        let (mut hasher, view) = (FxHasher::default(), self.view_uniforms().0);
        hash_bytes(&view.sky, &mut hasher);
        hash_bytes(&[view.background, view.ambient.extend(0.0)], &mut hasher);
        self.frame
            .sky
            .as_ref()
            .map(|sky| (sky.illuminates, sky.map.as_ref().map(|map| Arc::as_ptr(&map.bitmap))))
            .hash(&mut hasher);
        programs.into_iter().chain([&scene.sky]).for_each(|program| Arc::as_ptr(program).hash(&mut hasher));
        if !scene.sky.path().starts_with("builtin/") {
            hasher.write(bytemuck::cast_slice(self.frame.inputs.all_numbers()));
            self.frame
                .lights
                .iter()
                .filter(|light| range(light).is_none())
                .for_each(|sun| hash_bytes(&light_uniforms(sun), &mut hasher));
        }
        hasher.finish()
    }
}

fn scene_signature(frame: &Frame) -> u64 {
    let mut hasher = FxHasher::default();
    for instance in &frame.instances {
        let model = &frame.models[instance.model as usize];
        if !model.is_animated() {
            hash_bytes(&Mat4::from(instance.world), &mut hasher);
            hash_bytes(&instance.tint, &mut hasher);
            (Arc::as_ptr(&model.mesh), &frame.submesh_materials[model.materials.clone()]).hash(&mut hasher);
        }
    }
    for material in &frame.materials {
        hash_bytes(&material_uniforms(material), &mut hasher);
        material.maps.iter().flatten().for_each(|map| Arc::as_ptr(&map.bitmap).hash(&mut hasher));
    }
    frame.passes.iter().for_each(|pass| (pass.program.as_ref().map(Arc::as_ptr), pass.state).hash(&mut hasher));
    frame.lights.iter().for_each(|light| hash_bytes(&light_uniforms(light), &mut hasher));
    frame.light_grid.as_ref().map(Arc::as_ptr).hash(&mut hasher);
    hasher.finish()
}

//! Passes that run one program over a target: once, for each camera, or for each face and level.

use lindwurm_frame::{Blend, Layers, Pass, PassState, ScreenPass, TargetFormat};
use lindwurm_shader::Role;
use smallvec::SmallVec;

use super::Resource;
use super::in_pixels;
use super::inputs::{Bound, Given};
use super::passes::{Planner, Scope, WHOLE};
use crate::eye::Eye;
use crate::pipelines::Formats;
use crate::targets::Attachment;
use crate::textures::Sampling;

impl Planner<'_> {
    /// Gives a program the targets that its pass reads.
    pub fn give_reads(&mut self, pass: &Pass, given: &mut Given) {
        let reads = pass.reads();
        for slot in &pass.program.interface.textures {
            if let Some(target) = self.target(pass.read_as(slot.name).map(|unit| reads[unit])) {
                given.views.push((
                    slot.name,
                    self.attachment(Some(target.name)).readable,
                    Sampling { crisp: target.crisp, repeats: false },
                ));
            }
        }
        for target in reads
            .iter()
            .filter_map(|&read| self.schedule.target(read))
            .filter(|target| target.format == TargetFormat::Buffer)
        {
            given.storage.push((target.name, Resource::Buffer(self.buffer(target))));
        }
    }

    pub fn screen_pass(&mut self, pass: &Pass, screen: &ScreenPass, eyes: &[Eye]) -> Result<(), String> {
        let mut given = Given { inputs: &self.inputs_of(pass), ..Given::default() };
        self.give_reads(pass, &mut given);
        let rewritten = pass
            .written()
            .flatten()
            .filter(|name| screen.reads.contains(name))
            .filter_map(|name| self.schedule.target(name));
        let (shrunk, turned): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            rewritten.partition(|target| target.levels > 1 && !screen.per_camera);
        for target in turned {
            self.turn_over(target);
        }
        let targets: SmallVec<[_; 4]> = pass.written().map(|name| self.attachment(name)).collect();
        if screen.per_camera {
            let bound = self.bind(&pass.program, &given)?;
            for eye in eyes.iter().filter(|eye| !eye.overlaps) {
                self.fill((pass, screen.blend), &bound, &targets, (Some(eye), eye.camera.viewport), [0, 1])?;
            }
            self.push_flat_step(pass.name, &targets, self.starts_afresh(pass));
            return Ok(());
        }
        // One that reads its own levels makes each from the one before.
        for level in usize::from(!shrunk.is_empty())..targets[0].level_count() {
            for target in &shrunk {
                let before = self.attachment(Some(target.name)).part(0, level - 1).readable;
                let is_its = |slot| pass.read_as(slot).is_some_and(|unit| screen.reads[unit] == target.name);
                given
                    .views
                    .iter_mut()
                    .filter(|(slot, ..)| is_its(*slot))
                    .for_each(|(_, view, _)| *view = before.clone());
            }
            let bound = self.bind(&pass.program, &given)?;
            self.fill_level((pass, screen.blend), &bound, &targets, eyes.first(), level)?;
        }
        Ok(())
    }

    /// Draws each face of a level, in a step of its own.
    pub fn fill_level(
        &mut self,
        how: (&Pass, Blend),
        bound: &Bound,
        targets: &[Attachment],
        eye: Option<&Eye>,
        level: usize,
    ) -> Result<(), String> {
        let is_cube = targets[0].is_cube();
        let around = is_cube
            .then(|| Eye::around(eye.map(|eye| eye.position).unwrap_or_default(), Layers::ALL, &self.frame.lights))
            .flatten();
        for face in 0..if is_cube { 6 } else { 1 } {
            let (parts, on_face): (SmallVec<[_; 4]>, _) = (
                targets.iter().map(|target| target.part(face, level)).collect(),
                around.as_ref().map(|eye| eye.on_face(face)),
            );
            self.fill(how, bound, &parts, (on_face.as_ref().or(eye), WHOLE), [level, targets[0].level_count()])?;
            self.push_flat_step(how.0.name, &parts, self.starts_afresh(how.0));
        }
        Ok(())
    }

    /// One draw over a part of the targets, which are one of so many levels.
    pub fn fill(
        &mut self,
        (pass, blend): (&Pass, Blend),
        bound: &Bound,
        targets: &[Attachment],
        (eye, part): (Option<&Eye>, glam::Vec4),
        [level, level_count]: [usize; 2],
    ) -> Result<(), String> {
        let (mut uniforms, features) = self.view_through(eye);
        uniforms.viewport = part;
        uniforms.level = level as u32;
        uniforms.level_count = level_count as u32;
        let view = self.push_view(&mut uniforms, in_pixels(part, targets[0].size), None);
        let scope = Scope { pass, view, formats: Formats::of(targets, None, 1), features };
        let draw = self.draw(&scope, bound, (Role::Screen, PassState::flat(blend), features))?;
        self.plan.draws.push(draw);
        Ok(())
    }
}

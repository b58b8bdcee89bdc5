//! Passes that draw only depth: as lights see it, and as cameras do.

use lindwurm_frame::{Layers, Pass};

use super::models::Solids;
use super::passes::{Planner, Scope};
use super::{Rendering, in_pixels};
use crate::eye::Eye;
use crate::features::Features;
use crate::pipelines::Formats;
use crate::targets::Attachment;

impl Planner<'_> {
    pub fn shadow_pass(&mut self, pass: &Pass, cascades: usize, eyes: &[Eye]) -> Result<(), String> {
        if self.has_shadows(eyes) {
            let target = self.attachment(pass.writes);
            self.draw_shadows(pass, cascades, eyes, target)?;
            self.shadows.push(pass.writes);
        }
        Ok(())
    }

    pub fn has_shadows(&self, eyes: &[Eye]) -> bool {
        eyes.iter().flat_map(|eye| &eye.lights).any(|&light| self.frame.lights[light].shadows)
    }

    /// Gives the number of these among the plan's shadows. They are overwritten unless [`Self::shadows`] then grows.
    pub fn draw_shadows(
        &mut self,
        pass: &Pass,
        cascades: usize,
        eyes: &[Eye],
        target: Attachment,
    ) -> Result<usize, String> {
        let number = self.shadows.len();
        self.plan.shadows.resize_with(self.plan.shadows.len().max(number + 1), Default::default);
        let mut shadows = std::mem::take(&mut self.plan.shadows[number]);
        shadows.share(self.frame, eyes, &self.stage.spheres, target.size, cascades);
        let (formats, mut uniforms) = (Formats::of(&[], Some(&target), 1), self.view_uniforms().0);
        for tile in &shadows.tiles {
            eyes[tile.eye].describe(&mut uniforms);
            uniforms.view = tile.view;
            uniforms.projection = tile.projection;
            uniforms.view_projection = tile.projection * tile.view;
            let view = self.push_view(&mut uniforms, in_pixels(tile.viewport, target.size), None);
            let scope = Scope { pass, view, formats, features: Features::default() };
            self.solids(&scope, uniforms.view_projection, &eyes[tile.eye], Solids::Casters)?;
        }
        self.plan.shadows[number] = shadows;
        self.push_depth_step(pass, target);
        Ok(number)
    }

    pub fn depth_pass(&mut self, pass: &Pass, layers: Layers, eyes: &[Eye]) -> Result<(), String> {
        let target = self.attachment(pass.writes);
        for eye in eyes.iter().filter(|eye| !eye.overlaps) {
            let mut uniforms = self.view_uniforms().0;
            let features = eye.describe(&mut uniforms);
            let view = self.push_view(&mut uniforms, in_pixels(eye.camera.viewport, target.size), None);
            let scope = Scope { pass, view, formats: Formats::of(&[], Some(&target), 1), features };
            self.solids(&scope, uniforms.view_projection, eye, Solids::Seen(layers))?;
        }
        self.push_depth_step(pass, target);
        Ok(())
    }

    fn push_depth_step(&mut self, pass: &Pass, target: Attachment) {
        self.plan.push_rendering(
            pass.name,
            self.plan.draws.len(),
            Rendering { depth: Some((target, true)), ..Rendering::default() },
        );
    }
}

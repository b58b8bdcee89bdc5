//! Compute passes.

use lindwurm_frame::{Pass, TargetFormat};
use smallvec::SmallVec;

use super::inputs::Given;
use super::passes::{Planner, WHOLE};
use super::{Dispatch, Resource, Step, Work, in_pixels};
use crate::eye::Eye;

impl Planner<'_> {
    pub fn compute_pass(&mut self, pass: &Pass, groups: Option<[u32; 3]>, eye: Option<&Eye>) -> Result<(), String> {
        let (mut given, mut zeroed) = (Given { inputs: &self.inputs_of(pass), ..Given::default() }, SmallVec::new());
        self.give_reads(pass, &mut given);
        for target in pass.written().flatten().filter_map(|name| self.schedule.target(name)) {
            let resource = if target.format == TargetFormat::Buffer {
                let buffer = self.buffer(target);
                zeroed.extend(pass.clears.then(|| buffer.clone()));
                Resource::Buffer(buffer)
            } else {
                if pass.reads().contains(&target.name) {
                    self.turn_over(target);
                }
                let image = [self.attachment(Some(target.name))];
                self.push_flat_step(pass.name, &image, pass.clears);
                Resource::Texture(image[0].view.clone())
            };
            given.storage.push((target.name, resource));
        }
        let (bound, size) = (self.bind(&pass.program, &given)?, self.size_of(self.target(pass.writes)));
        let view = self.push_view(&mut self.view_through(eye).0, in_pixels(WHOLE, size), None);
        let [across, down, _] = pass.program.workgroup.unwrap_or([1; 3]);
        let groups = groups.unwrap_or([size.x.div_ceil(across), size.y.div_ceil(down), 1]);
        let pipeline = self.store.pipelines.computing(self.gpu, &bound.program, &bound.constants)?;
        self.plan.steps.push(Step {
            name: pass.name,
            work: Work::Compute(Dispatch { zeroed, pipeline, view, inputs: bound.slot, groups }),
        });
        Ok(())
    }
}

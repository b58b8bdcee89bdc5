//! What a scene pass draws besides models: the sky, particles and lines.

use glam::Vec4;
use lindwurm_base::name;
use lindwurm_base::{SHARE, on_all_cores};
use lindwurm_frame::{Blend, Comparison, Line, Particle, PassState, ScenePass, Swarm};
use lindwurm_shader::{Dimension, Role};
use rayon::prelude::*;

use super::inputs::Given;
use super::passes::{Planner, Scope};
use super::{Draw, Geometry};
use crate::eye::Eye;
use crate::features::Feature;
use crate::textures::Decoding;

fn behind_what_is_nearer(blend: Blend) -> PassState {
    PassState { depth: Comparison::LessEqual, ..PassState::flat(blend) }
}

impl Planner<'_> {
    pub fn sky(&mut self, scope: &Scope, scene: &ScenePass) -> Result<(), String> {
        let bound = self.bind(&scene.sky, &Given { inputs: &self.inputs_of(scope.pass), ..Given::default() })?;
        let draw = self.draw(scope, &bound, (Role::Screen, behind_what_is_nearer(Blend::REPLACE), scope.features))?;
        self.plan.draws.push(draw);
        Ok(())
    }

    pub fn swarm(&mut self, scope: &Scope, scene: &ScenePass, swarm: &Swarm, eye: &Eye) -> Result<Draw, String> {
        let mut given = Given { inputs: &self.inputs_of(scope.pass), ..Given::default() };
        given.views.extend(swarm.map.iter().map(|map| {
            (
                name!("diffuse_map"),
                self.store.textures.view(self.gpu, &map.bitmap, Dimension::Flat, Decoding::Blended),
                map.into(),
            )
        }));
        let bound = self.bind(&scene.particles, &given)?;
        let features =
            scope.features.with(Feature::DiffuseMap, swarm.map.is_some()).with(Feature::Blended, !swarm.glows);
        let draw = self.draw(scope, &bound, (Role::Effect, behind_what_is_nearer(Blend::PREMULTIPLIED), features))?;
        let particles = &self.frame.particles[swarm.particles.start as usize..swarm.particles.end as usize];
        let attributes = |it: &Particle| [it.position.extend(it.size), it.color, Vec4::X * it.angle];
        // Adding light comes out the same in any order.
        let instances = if swarm.glows {
            self.plan.instances.push_all(particles, attributes)
        } else {
            let key = |(index, it): (usize, &Particle)| {
                !(u64::from(eye.depth_of(it.position).max(0.0).to_bits()) << 32 | index as u64)
            };
            let mut by_depth = std::mem::take(&mut self.plan.by_depth);
            by_depth.clear();
            on_all_cores(particles.len(), || {
                by_depth.par_extend(particles.par_iter().with_min_len(SHARE).enumerate().map(key));
                if particles.len() < 2 * SHARE { by_depth.sort_unstable() } else { by_depth.par_sort_unstable() }
            });
            let instances = self.plan.instances.push_all(&by_depth, |key| attributes(&particles[!key as u32 as usize]));
            self.plan.by_depth = by_depth;
            instances
        };
        Ok(Draw { geometry: Geometry::Squares, instances, ..draw })
    }

    pub fn lines(&mut self, scope: &Scope, scene: &ScenePass) -> Result<(), String> {
        for (on_top, state) in
            [(false, behind_what_is_nearer(Blend::PREMULTIPLIED)), (true, PassState::flat(Blend::PREMULTIPLIED))]
        {
            let attributes = |line: &Line| [line.from.extend(line.width), line.color, line.to.extend(0.0)];
            let instances =
                self.plan.instances.push(self.frame.lines.iter().filter(|line| line.on_top == on_top).map(attributes));
            if instances.1 > 0 {
                let bound =
                    self.bind(&scene.lines, &Given { inputs: &self.inputs_of(scope.pass), ..Given::default() })?;
                let draw = self.draw(scope, &bound, (Role::Effect, state, scope.features))?;
                self.plan.draws.push(Draw { geometry: Geometry::Squares, instances, ..draw });
            }
        }
        Ok(())
    }
}

//! The draws of the views: one for each run of quads that need the same texture.

use glam::Vec4;
use lindwurm_base::name;
use lindwurm_frame::{Blend, Fill, Output, Pass, PassState, Picture, Quad};
use lindwurm_shader::{Dimension, Role};

use super::inputs::Given;
use super::passes::{Planner, Scope, WHOLE};
use super::{Draw, Geometry, in_pixels};
use crate::features::Feature;
use crate::pipelines::Formats;
use crate::targets::{self, Purpose};
use crate::textures::{Decoding, Sampling};

fn picture_of(quad: &Quad) -> Option<usize> {
    if let Fill::Picture(number, _) = quad.fill { Some(number as usize) } else { None }
}

/// As `interface.wgsl` takes them.
fn attributes(quad: &Quad, is_live: bool) -> [Vec4; 6] {
    let (kind, fill) = match quad.fill {
        Fill::Solid => (0.0, quad.color),
        Fill::Gradient(below) => (0.0, below),
        Fill::Glyph { in_atlas, has_colors } => (if has_colors { 4.0 } else { 1.0 }, in_atlas),
        Fill::Picture(_, part) => (if is_live { 3.0 } else { 2.0 }, part),
    };
    let look = Vec4::new(kind, quad.corner_radius, (quad.blur / quad.turn.zoom().max(1e-2)).max(1e-3), quad.rim);
    [quad.rect, quad.color, look, fill, quad.clip, (quad.turn.axis, quad.turn.shift).into()]
}

impl Planner<'_> {
    pub fn interface_pass(&mut self, pass: &Pass) -> Result<(), String> {
        let (interface, target) = (&self.frame.interface, [self.attachment(pass.writes)]);
        if self.output != Output::Screen || interface.quads.is_empty() {
            self.push_flat_step(pass.name, &target, self.starts_afresh(pass));
            return Ok(());
        }
        let (mut uniforms, features) = self.view_uniforms();
        uniforms.size = interface.size;
        let view = self.push_view_as_is(&uniforms, in_pixels(WHOLE, target[0].size), None);
        let scope = Scope { pass, view, formats: Formats::of(&target, None, 1), features };
        let smooth = Sampling::SMOOTH;
        for quads in interface.quads.chunk_by(|a, b| picture_of(a) == picture_of(b)) {
            let picture = picture_of(&quads[0]).and_then(|number| Some((number, interface.pictures.get(number)?)));
            let (store, gpu) = (&mut *self.store, self.gpu);
            let texture = match picture {
                Some((_, Picture::Still(map))) => {
                    let view = store.textures.view(gpu, &map.bitmap, Dimension::Flat, Decoding::Blended);
                    Some((view, Sampling { repeats: false, ..map.into() }))
                }
                Some((number, Picture::Live(_, size))) => Some((
                    store
                        .targets
                        .get(gpu, Purpose::LiveScene(number), targets::Shape::flat(*size, targets::COLOR))
                        .readable,
                    smooth,
                )),
                None => interface.atlas.as_ref().map(|atlas| (store.textures.atlas(gpu, atlas), smooth)),
            };
            let views = texture.into_iter().map(|(view, sampling)| (name!("diffuse_map"), view, sampling)).collect();
            let bound =
                self.bind(&pass.program, &Given { views, inputs: &self.inputs_of(pass), ..Given::default() })?;
            let features = features.with(Feature::DiffuseMap, picture.is_some());
            let draw = self.draw(&scope, &bound, (Role::Interface, PassState::flat(Blend::ALPHA), features))?;
            let is_live = matches!(picture, Some((_, Picture::Live(..))));
            let instances = self.plan.instances.push(quads.iter().map(|quad| attributes(quad, is_live)));
            self.plan.draws.push(Draw { geometry: Geometry::Squares, instances, ..draw });
        }
        self.push_flat_step(pass.name, &target, self.starts_afresh(pass));
        Ok(())
    }
}

//! The draws of models: for a camera, in order, and into the shadow map.

use std::ops::Range;
use std::sync::Arc;

use glam::{Mat4, Vec4};
use lindwurm_assets::{Alpha, Opacity};
use lindwurm_frame::{Blend, BlendFactor, Instance, Material, MaterialMap, Model, PassState, ScenePass, Shading};
use lindwurm_shader::{Language, Program, Role};
use rustc_hash::FxHashMap;

use super::inputs::{Bound, Given};
use super::order::{Entry, Subject, Tilted, sort};
use super::passes::{Planner, Scope};
use super::{Draw, Geometry, Vertices};
use crate::eye::Eye;
use crate::features::{Feature, Features};
use crate::stage::{Group, Selection};

use crate::uniforms::{instance_attributes, linear};

/// One pass over one submesh of a group's model.
#[derive(Clone, Copy)]
struct Piece {
    group: usize,
    submesh: usize,
    material: usize,
    /// Into the frame's passes.
    pass: usize,
    state: PassState,
    features: Features,
}

/// What has been pushed for this view, by pass and by group.
#[derive(Default)]
struct Pushed {
    bound: FxHashMap<usize, Bound>,
    instances: FxHashMap<usize, (Range<usize>, u32)>,
}

/// What is worked out for one view.
#[derive(Default)]
pub(super) struct Scratch {
    selection: Selection,
    pieces: Vec<Piece>,
    entries: Vec<Entry>,
    pushed: Pushed,
    tilted: Tilted,
}

impl Planner<'_> {
    /// How a pass of a material is drawn, given what is seen through.
    fn settle(&mut self, material: &Material, pass: usize, group: &Group) -> (PassState, Features) {
        let (mut state, map) = (self.frame.passes[pass].state, material.map(MaterialMap::Diffuse));
        let opacity =
            map.filter(|_| material.alpha == Alpha::Blended).map(|map| self.store.textures.opacity(&map.bitmap));
        // Crisp holes look the same cut out, and then need no sorting.
        let has_crisp_holes = opacity == Some(Opacity::Holes) && map.is_some_and(|map| map.crisp);
        let shows_through = material.alpha == Alpha::Blended
            && (material.diffuse_color.w < 1.0 || material.has_vertex_alpha)
            || opacity > Some(Opacity::Solid) && !has_crisp_holes;
        let is_legacy = self.frame.passes[pass].program.as_ref().is_some_and(|it| it.language == Language::LegacyGlsl);
        if state.blend == Blend::REPLACE && !is_legacy && (shows_through || group.fades) {
            state.blend = Blend::ALPHA;
            state.depth_writes = false;
        }
        // The engine's own program draws both sides alike, so a mirrored sprite needs no call of its own.
        state.front_is_clockwise ^= group.mirrored && (state.culls || self.frame.passes[pass].program.is_some());
        state.wireframe |= self.frame.wireframe;
        let is_cropped = map.is_some_and(|map| (map.crisp || material.is_sheet) && !map.repeats)
            && material.map_repeat == glam::Vec2::ONE;
        let maps = MaterialMap::ALL.into_iter().zip(Feature::MAPS);
        let features = maps
            .fold(Features::default(), |features, (map, feature)| features.with(feature, material.map(map).is_some()))
            .with(Feature::Unlit, material.shading == Shading::Unlit)
            .with(Feature::Pbr, material.shading == Shading::Pbr)
            .with(Feature::Blended, state.blend != Blend::REPLACE)
            .with(Feature::Cutout, has_crisp_holes || matches!(material.alpha, Alpha::Cutoff(_)))
            .with(Feature::TwoSided, !state.culls && !state.wireframe && material.shading != Shading::Unlit)
            .with(Feature::Reflects, material.reflectivity > 0.0)
            .with(Feature::PlacedMaps, material.placements.is_some())
            .with(Feature::Cropped, is_cropped)
            .with(Feature::SmoothSheet, is_cropped && map.is_some_and(|map| !map.crisp))
            .with(Feature::FlatLit, material.takes_flat_light)
            .with(Feature::Lettering, material.is_lettering)
            .with(Feature::Billboard, material.billboard);
        (state, features)
    }

    /// Finds the pieces in a view. The caller gives the scratch back to the plan.
    fn select(&mut self, view_projection: Mat4, eye: &Eye, wanted: impl Fn(&Model) -> bool) -> Scratch {
        let (frame, mut scratch) = (self.frame, std::mem::take(&mut self.plan.scratch));
        let Scratch { selection, pieces, entries, pushed, .. } = &mut scratch;
        self.stage.select(frame, view_projection, eye.position, wanted, selection);
        pieces.clear();
        entries.clear();
        pushed.bound.clear();
        pushed.instances.clear();
        for (number, group) in selection.groups.iter().enumerate() {
            let materials = &frame.submesh_materials[frame.models[group.model].materials.clone()];
            for (submesh, material) in materials.iter().map(|&material| material as usize).enumerate() {
                for pass in frame.materials[material].passes.clone() {
                    let (state, features) = self.settle(&frame.materials[material], pass, group);
                    pieces.push(Piece { group: number, submesh, material, pass, state, features });
                }
            }
        }
        scratch
    }

    /// A draw of some instances, or else of the piece's whole group. None if the device refused something of its own.
    fn piece_draw(
        &mut self,
        (scope, role): (&Scope, Role),
        (piece, selection): (Piece, &Selection),
        only: Option<&mut dyn Iterator<Item = u32>>,
        pushed: &mut Pushed,
    ) -> Result<Option<Draw>, String> {
        let (frame, group) = (self.frame, &selection.groups[piece.group]);
        let (model, material) = (&frame.models[group.model], &frame.materials[piece.material]);
        let Some(mesh) = self.store.meshes.get(self.gpu, &model.mesh, piece.state.wireframe) else { return Ok(None) };
        let (pass, [of_pass, look]) = (&frame.passes[piece.pass], self.inputs_of(scope.pass));
        let program: &Arc<Program> = pass.program.as_ref().unwrap_or(&scope.pass.program);
        let features =
            lit_by(scope.features, material, model).union(piece.features).with(Feature::VertexColors, mesh.has_colors);
        let given = Given { material: Some(material), inputs: &[pass.inputs, of_pass, look], ..Given::default() };
        let key = piece.pass;
        let bound = pushed.bound.get(&key).cloned().map_or_else(|| self.bind(program, &given), Ok);
        let drawn = bound.and_then(|bound| {
            self.draw(scope, program, pushed.bound.entry(key).or_insert(bound), (role, piece.state, features))
        });
        let draw = match drawn {
            Err(why) if pass.program.is_some() => return Ok(None).inspect(|_| self.gpu.report(why)),
            drawn => drawn?,
        };
        let attributes = |member: u32| instance_attributes(&frame.instances[member as usize]);
        let instances = match only {
            Some(members) => self.plan.instances.push(members.map(attributes)),
            None => {
                let all = || {
                    self.plan
                        .instances
                        .push_all(&selection.members[group.members.clone()], |&member| attributes(member))
                };
                pushed.instances.entry(piece.group).or_insert_with(all).clone()
            }
        };
        let (triangles, each) =
            (&model.mesh.submeshes()[piece.submesh].triangles, if piece.state.wireframe { 6 } else { 3 });
        let vertices = model
            .posed
            .as_ref()
            .map_or(Vertices::Still(mesh.vertices), |posed| Vertices::Posed(self.first_posed + posed.start));
        let geometry =
            Geometry::Mesh { vertices, indices: mesh.indices, range: triangles.start * each..triangles.end * each };
        Ok(Some(Draw { geometry, instances, blend_constant: blend_constant(piece.state.blend, material), ..draw }))
    }

    pub fn casters(&mut self, scope: &Scope, view_projection: Mat4, eye: &Eye) -> Result<(), String> {
        let mut scratch =
            self.select(view_projection, eye, |model| model.casts_shadow && eye.camera.layers.has(model.layer));
        for &piece in &scratch.pieces {
            let material = &self.frame.materials[piece.material];
            let PassState { blend, depth_writes, color_writes, wireframe, .. } = piece.state;
            let is_solid = blend == Blend::REPLACE && depth_writes && color_writes && !wireframe;
            if piece.pass == material.passes.start && is_solid && material.cast_shadow {
                let piece = Piece { state: PassState { culls: false, ..PassState::default() }, ..piece };
                let draw =
                    self.piece_draw((scope, Role::Shadow), (piece, &scratch.selection), None, &mut scratch.pushed)?;
                self.plan.draws.extend(draw);
            }
        }
        self.plan.scratch = scratch;
        Ok(())
    }

    pub fn scene_draws(
        &mut self,
        scope: &Scope,
        scene: &ScenePass,
        eye: &Eye,
        mut lacks_sky: bool,
    ) -> Result<(), String> {
        let shows = |layer: u8| scene.layers.has(layer) && eye.camera.layers.has(layer);
        let mut scratch = self.select(eye.projection * eye.view, eye, |model| shows(model.layer));
        self.put_in_order(&mut scratch, eye, shows(0));
        let Scratch { selection, pieces, entries, pushed, .. } = &mut scratch;
        let look = |at: usize| {
            (selection.groups[pieces[at].group].model, pieces[at].submesh, pieces[at].pass, pieces[at].state)
        };
        let draws_alike = |a: &Entry, b: &Entry| matches!((a.subject, b.subject), (Subject::Single(a, _), Subject::Single(b, _)) if a == b || look(a) == look(b));
        for run in entries.chunk_by(draws_alike) {
            // The sky is drawn as late as it can be, since it is hidden wherever depth has been written.
            let hides_sky = matches!(run[0].subject, Subject::Piece(at) if pieces[at].state.depth_writes && pieces[at].state.color_writes);
            if !hides_sky && std::mem::take(&mut lacks_sky) {
                self.sky(scope, scene)?;
            }
            let mut members = run
                .iter()
                .filter_map(|entry| if let Subject::Single(_, member) = entry.subject { Some(member) } else { None });
            let draw = match run[0].subject {
                Subject::Piece(at) => self.piece_draw((scope, Role::Model), (pieces[at], selection), None, pushed)?,
                Subject::Single(at, _) => {
                    self.piece_draw((scope, Role::Model), (pieces[at], selection), Some(&mut members), pushed)?
                }
                Subject::Swarm(swarm) => Some(self.swarm(scope, scene, &self.frame.swarms[swarm], eye)?),
            };
            self.plan.draws.extend(draw);
        }
        self.plan.scratch = scratch;
        if lacks_sky {
            self.sky(scope, scene)?;
        }
        if shows(0) { self.lines(scope, scene) } else { Ok(()) }
    }

    fn put_in_order(&self, scratch: &mut Scratch, eye: &Eye, with_swarms: bool) {
        let (frame, Scratch { selection, pieces, entries, tilted, .. }) = (self.frame, scratch);
        for (number, &Piece { group, material, pass, state, .. }) in pieces.iter().enumerate() {
            let (order, pass) = (frame.passes[pass].order, pass - frame.materials[material].passes.start);
            if state.blend == Blend::REPLACE {
                entries.push(Entry { order, depth: f32::INFINITY, rank: 0.0, pass, subject: Subject::Piece(number) });
                continue;
            }
            entries.extend(selection.members[selection.groups[group].members.clone()].iter().map(|&member| {
                let depth = eye.depth_of(self.stage.spheres[member as usize].truncate().to_array().into());
                Entry {
                    order,
                    depth,
                    rank: frame.instances[member as usize].rank,
                    pass,
                    subject: Subject::Single(number, member),
                }
            }));
        }
        for (number, swarm) in
            frame.swarms.iter().enumerate().filter(|(_, swarm)| with_swarms && !swarm.particles.is_empty())
        {
            let particles = &frame.particles[swarm.particles.start as usize..swarm.particles.end as usize];
            let some = particles.iter().step_by(particles.len().div_ceil(16));
            let depth = some.clone().map(|particle| eye.depth_of(particle.position)).sum::<f32>() / some.len() as f32;
            entries.push(Entry { order: 0, depth, rank: Instance::UNRANKED, pass: 0, subject: Subject::Swarm(number) });
        }
        sort(entries, tilted, frame, eye);
    }
}

/// Those of a view's features that make a difference to a model.
fn lit_by(view: Features, material: &Material, model: &Model) -> Features {
    let mirrors = material.shading == Shading::Pbr || material.reflectivity > 0.0;
    let view = if mirrors { view } else { view.without(&[Feature::Sky, Feature::SkyMap]) };
    if material.shading == Shading::Unlit || material.use_ambient_only {
        let view = if material.takes_flat_light { view } else { view.without(&[Feature::FlatLamps]) };
        view.without(&[Feature::Sun, Feature::SunShadows, Feature::Lamps, Feature::LampShadows])
    } else if material.receive_shadow && model.receives_shadow {
        view
    } else {
        view.without(&[Feature::SunShadows, Feature::LampShadows])
    }
}

/// wgpu has one constant factor where OpenGL has one for the colour and one for its alpha.
fn blend_constant(blend: Blend, material: &Material) -> Option<Vec4> {
    let color = material.diffuse_color;
    [blend.source, blend.destination].into_iter().find_map(|factor| match factor {
        BlendFactor::ConstantColor | BlendFactor::OneMinusConstantColor => Some(linear(color).extend(color.w)),
        BlendFactor::ConstantAlpha | BlendFactor::OneMinusConstantAlpha => Some(Vec4::splat(color.w)),
        _ => None,
    })
}

//! The draws of models: for a camera, in order, and into the shadow map.

use super::passes::WHOLE;
use super::scene::{Shown, Surroundings};
use crate::textures::Sampling;
use lindwurm_base::name;
use lindwurm_frame::Layers;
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

/// Which models a pass that draws only depth takes.
#[derive(Clone, Copy)]
pub(super) enum Solids {
    Casters,
    Seen(Layers),
}

/// What has been pushed for this view: by pass and posed model, and by group.
#[derive(Default)]
struct Pushed {
    bound: FxHashMap<(usize, Option<usize>), Bound>,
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
            .with(Feature::Billboard, material.billboard)
            .with(Feature::Glass, material.is_glass())
            .with(Feature::Decal, material.is_decal)
            .with(Feature::ClearCoat, material.finish.clear_coat > 0.0);
        (state, features)
    }

    /// Finds the pieces in a view. The caller gives the scratch back to the plan.
    fn select(&mut self, view_projection: Mat4, eye: &Eye, wanted: impl Fn(&Model) -> bool) -> Scratch {
        let (frame, mut scratch) = (self.frame, std::mem::take(&mut self.plan.scratch));
        let Scratch { selection, pieces, entries, pushed, .. } = &mut scratch;
        self.stage.select(frame, view_projection, eye, wanted, selection);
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

    /// Draws some instances, or else the piece's whole group. It is left out if the device refused something of its own.
    fn draw_piece(
        &mut self,
        (scope, surroundings): (&Scope, Option<&Surroundings>),
        (piece, selection): (Piece, &Selection),
        only: Option<&mut dyn Iterator<Item = u32>>,
        pushed: &mut Pushed,
    ) -> Result<(), String> {
        let (frame, group) = (self.frame, &selection.groups[piece.group]);
        let (model, material) = (&frame.models[group.model], &frame.materials[piece.material]);
        let Some(mesh) = self.store.meshes.get(self.gpu, &model.mesh, piece.state.wireframe) else { return Ok(()) };
        let (pass, [of_pass, look]) = (&frame.passes[piece.pass], self.inputs_of(scope.pass));
        let program: &Arc<Program> = pass.program.as_ref().unwrap_or(&scope.pass.program);
        let rig = (model.is_posed && program.poses).then(|| self.store.meshes.rig(self.gpu, &model.mesh)).flatten();
        let behind = surroundings.and_then(|it| it.behind.as_ref()).filter(|_| material.is_glass());
        let features = lit_by(scope.features, material, model, piece.state)
            .union(piece.features)
            .with(Feature::VertexColors, mesh.has_colors)
            .with(Feature::Posed, rig.is_some())
            .with(Feature::SeesBehind, behind.is_some());

        let key = (piece.pass, rig.as_ref().map(|_| Arc::as_ptr(&model.mesh).addr()));
        let bind = || {
            let textures = [
                (name!("engine_mesh"), rig.as_ref().map(|rig| &rig.texels)),
                (name!("engine_reflections"), surroundings.and_then(|it| it.atlas.as_ref())),
                (name!("engine_screen"), behind.or(surroundings.and_then(|it| it.occlusion.as_ref()))),
            ];
            let views =
                textures.into_iter().filter_map(|(name, view)| Some((name, view?.clone(), Sampling::SMOOTH))).collect();
            self.bind(
                program,
                &Given { views, material: Some(material), inputs: &[pass.inputs, of_pass, look], ..Given::default() },
            )
        };
        let role = if surroundings.is_some() { Role::Model } else { Role::Shadow };
        let bound = pushed.bound.get(&key).cloned().map_or_else(bind, Ok);
        let draw = match bound
            .and_then(|bound| self.draw(scope, pushed.bound.entry(key).or_insert(bound), (role, piece.state, features)))
        {
            Err(why) if pass.program.is_some() => return Ok(()).inspect(|()| self.gpu.report(why)),
            drawn => Draw { blend_constant: blend_constant(piece.state.blend, material), ..drawn? },
        };

        let level = group.level.filter(|_| !piece.state.wireframe).and_then(|level| {
            Some((
                self.store.meshes.level(self.gpu, &model.mesh, level)?,
                &model.mesh.levels()[level].submeshes[piece.submesh],
            ))
        });
        let (indices, triangles) = level.unwrap_or((mesh.indices, &model.mesh.submeshes()[piece.submesh].triangles));
        let each = if piece.state.wireframe { 6 } else { 3 };
        let geometry =
            |vertices| Geometry::Mesh { vertices, indices, range: triangles.start * each..triangles.end * each };
        let members = &selection.members[group.members.clone()];
        if model.is_posed && rig.is_none() {
            let all = if only.is_none() { members } else { &[] };
            for member in only.into_iter().flatten().chain(all.iter().copied()) {
                let instance = &frame.instances[member as usize];
                let instances =
                    self.plan.instances.push([instance_attributes(&Instance { crop: WHOLE, ..*instance })].into_iter());
                let geometry = geometry.clone()(Vertices::Posed(self.deformed(model, instance)));
                self.plan.draws.push(Draw { geometry, instances, ..draw.clone() });
            }
            return Ok(());
        }
        let attributes = |member: u32| instance_attributes(&frame.instances[member as usize]);
        let instances = match only {
            Some(members) => self.plan.instances.push(members.map(attributes)),
            None => pushed
                .instances
                .entry(piece.group)
                .or_insert_with(|| self.plan.instances.push_all(members, |&member| attributes(member)))
                .clone(),
        };
        self.plan.draws.push(Draw {
            geometry: geometry(Vertices::Still(rig.map_or(mesh.vertices, |rig| rig.unposed))),
            instances,
            ..draw
        });
        Ok(())
    }

    /// Where an instance's vertices begin among those that are posed here, for a program that cannot do that.
    fn deformed(&mut self, model: &Model, instance: &Instance) -> usize {
        let (posed, palette) = (&mut self.plan.posed, &self.frame.poses[instance.pose()..]);
        *self.plan.posed_at.entry(self.data.poses as usize + instance.pose()).or_insert_with(|| {
            let first = posed.len();
            model.mesh.rig().inspect(|rig| rig.deform(palette, model.mesh.vertices(), posed));
            first
        })
    }

    pub fn solids(&mut self, scope: &Scope, view_projection: Mat4, eye: &Eye, solids: Solids) -> Result<(), String> {
        let is_taken = |model: &Model| match solids {
            Solids::Casters => model.casts_shadow,
            Solids::Seen(layers) => layers.has(model.layer),
        };
        let mut scratch =
            self.select(view_projection, eye, |model| is_taken(model) && eye.camera.layers.has(model.layer));
        for &piece in &scratch.pieces {
            let (material, PassState { blend, depth_writes, color_writes, wireframe, culls, front_is_clockwise, .. }) =
                (&self.frame.materials[piece.material], piece.state);
            let is_solid =
                blend == Blend::REPLACE && depth_writes && color_writes && !wireframe && material.finish.glass <= 0.5;
            let (counts, culls) = match solids {
                Solids::Casters => (material.cast_shadow, false),
                Solids::Seen(_) => (true, culls),
            };
            if piece.pass == material.passes.start && is_solid && counts {
                let piece = Piece {
                    state: PassState { culls, front_is_clockwise: culls && front_is_clockwise, ..PassState::default() },
                    ..piece
                };
                self.draw_piece((scope, None), (piece, &scratch.selection), None, &mut scratch.pushed)?;
            }
        }
        self.plan.scratch = scratch;
        Ok(())
    }

    /// Gives the number of the first draw that is of glass.
    pub fn scene_draws(
        &mut self,
        (scope, surroundings): (&Scope, &Surroundings),
        scene: &ScenePass,
        eye: &Eye,
        mut lacks_sky: bool,
    ) -> Result<Option<usize>, String> {
        let shows =
            |layer: u8| surroundings.shown != Shown::Nothing && scene.layers.has(layer) && eye.camera.layers.has(layer);
        let (shows_all, mut first_glass) = (surroundings.shown == Shown::All, None);
        let mut scratch = self
            .select(eye.projection * eye.view, eye, |model| shows(model.layer) && (shows_all || !model.is_animated()));
        self.put_in_order(&mut scratch, eye, shows_all && shows(0));
        let Scratch { selection, pieces, entries, pushed, .. } = &mut scratch;
        let look = |at: usize| {
            (
                selection.groups[pieces[at].group].model,
                selection.groups[pieces[at].group].level,
                pieces[at].submesh,
                pieces[at].pass,
                pieces[at].state,
            )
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
            match run[0].subject {
                Subject::Piece(at) => {
                    self.draw_piece((scope, Some(surroundings)), (pieces[at], selection), None, pushed)?;
                }
                // A cube map has no picture for glass to show, and is nearer to the truth without it.
                Subject::Single(at, _)
                    if scope.features.has(Feature::Capture)
                        && self.frame.materials[pieces[at].material].finish.glass > 0.5 => {}
                Subject::Single(at, _) => {
                    if pieces[at].features.has(Feature::Glass) {
                        first_glass.get_or_insert(self.plan.draws.len());
                    }
                    self.draw_piece((scope, Some(surroundings)), (pieces[at], selection), Some(&mut members), pushed)?;
                }
                Subject::Swarm(swarm) => {
                    let draw = self.swarm(scope, scene, &self.frame.swarms[swarm], eye)?;
                    self.plan.draws.push(draw);
                }
            }
        }
        self.plan.scratch = scratch;
        if lacks_sky {
            self.sky(scope, scene)?;
        }
        if shows_all && shows(0) {
            self.lines(scope, scene)?;
        }
        Ok(first_glass)
    }

    fn put_in_order(&self, scratch: &mut Scratch, eye: &Eye, with_swarms: bool) {
        let (frame, Scratch { selection, pieces, entries, tilted, .. }) = (self.frame, scratch);
        for (number, &Piece { group, material, pass, state, .. }) in pieces.iter().enumerate() {
            let (order, pass) = (frame.passes[pass].order, pass - frame.materials[material].passes.start);
            if state.blend == Blend::REPLACE && !frame.materials[material].is_glass() {
                entries.push(Entry { order, depth: f32::INFINITY, rank: 0.0, pass, subject: Subject::Piece(number) });
                continue;
            }
            entries.extend(selection.members[selection.groups[group].members.clone()].iter().map(|&member| {
                let depth = if frame.materials[material].is_decal {
                    f32::MAX
                } else {
                    eye.depth_of(self.stage.spheres[member as usize].truncate().to_array().into())
                };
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
fn lit_by(view: Features, material: &Material, model: &Model, state: PassState) -> Features {
    let mirrors = material.shading == Shading::Pbr
        || material.reflectivity > 0.0
        || material.is_glass()
        || material.finish.clear_coat > 0.0;
    let view = if mirrors { view } else { view.without(&[Feature::Sky, Feature::SkyMap, Feature::ReflectionProbes]) };
    // The occlusion is that of the solid things behind.
    let view =
        if state.blend == Blend::REPLACE && !material.is_glass() { view } else { view.without(&[Feature::Occluded]) };
    let view = view.without(&[Feature::Capture]);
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

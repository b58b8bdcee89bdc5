//! Keeps a LightProbeGrid up with the scene, by tracing rays for a little while in each frame.

mod probes;
mod tracer;

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use glam::{Vec3, Vec4};
use lindwurm_base::{native, on_all_cores};
use lindwurm_frame::{Frame, Instance, LightKind};
use lindwurm_program::Program;
use lindwurm_vm::ObjectId;
use lindwurm_world::columns;
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet, FxHasher};
use web_time::Instant;

use self::probes::{HEADER, Lattice, PROBE, directions};
use self::tracer::{Look, Tracer, sky_signature};
use super::canvas::Canvas;
use super::shapes::{Shapes, box_around};

/// The rays of a probe in each round. A round adds a bounce, and the last is the one that stays.
const ROUNDS: [usize; 4] = [48, 48, 64, 256];
const TIME_A_FRAME: Duration = Duration::from_millis(3);
/// What is smaller than this share of the spacing makes little difference, and tends to move.
const SMALLEST: f32 = 0.25;

columns! { struct GridColumns for LightProbeGrid { size: Vec3, spacing: f32 } }

struct Bake {
    tracer: Tracer,
    lattice: Lattice,
    round: usize,
    rays: Vec<Vec3>,
    /// As the last round left the grid, and as this one has it up to the `next` probe.
    before: Arc<Vec<Vec4>>,
    after: Vec<Vec4>,
    next: usize,
}

pub(super) struct LightGrid {
    columns: GridColumns,
    bake: Option<Bake>,
    shown: Option<Arc<Vec<Vec4>>>,
    /// Of the scene and of the sky that the bake is for.
    signatures: (u64, u64),
    movers: FxHashSet<ObjectId>,
}

impl LightGrid {
    pub fn new(program: &Program) -> Self {
        Self {
            columns: GridColumns::bind(program),
            bake: None,
            shown: None,
            signatures: (0, 0),
            movers: FxHashSet::default(),
        }
    }

    fn begin(
        &mut self,
        frame: &Frame,
        still: &[&Instance],
        shapes: &mut Shapes,
        (bounds, spacing): (Option<Aabb>, f32),
        signatures: (u64, u64),
        is_exact: bool,
    ) {
        let old = self.bake.take();
        let tracer = Tracer::new(
            frame,
            still,
            shapes,
            old.as_ref().filter(|_| signatures.1 == self.signatures.1).map(|old| old.tracer.sky),
        );
        self.signatures = signatures;
        let Some(lattice) = bounds.or(tracer.bounds()).and_then(|bounds| Lattice::around(bounds, spacing)) else {
            self.shown = None;
            return;
        };
        // Going on from the old light avoids a flash of dark.
        let before = old
            .filter(|old| old.lattice == lattice && !is_exact)
            .map_or_else(|| Arc::new(lattice.dark()), |old| old.before);
        self.bake = Some(Bake {
            tracer,
            lattice,
            round: 0,
            rays: directions(ROUNDS[0]),
            before,
            after: lattice.dark(),
            next: 0,
        });
    }
}

impl Bake {
    /// Traces some probes, and gives the grid when that ends a round.
    fn advance(&mut self, count: usize) -> Option<Arc<Vec<Vec4>>> {
        let (first, Self { tracer, lattice, rays, before, after, .. }) = (self.next, &mut *self);
        let probes = after[HEADER + PROBE * first..].par_chunks_mut(PROBE).take(count).enumerate();
        on_all_cores(usize::MAX, || {
            probes.for_each(|(number, probe)| lattice.trace(tracer, before, rays, first + number, probe));
        });
        self.next = first.saturating_add(count);
        if self.next < self.lattice.len() {
            return None;
        }
        self.next = 0;
        self.round += 1;
        self.rays = ROUNDS.get(self.round).map_or_else(Vec::new, |&count| directions(count));
        self.before = Arc::new(self.after.clone());
        Some(self.before.clone())
    }
}

fn signature(frame: &Frame, still: &[&Instance], (bounds, spacing): (Option<Aabb>, f32)) -> u64 {
    let mut hasher = FxHasher::default();
    let mut add = |numbers: &[f32]| numbers.iter().for_each(|number| hasher.write_u32(number.to_bits()));
    add(&[spacing]);
    bounds.iter().flat_map(|bounds| [bounds.mins, bounds.maxs]).for_each(|corner| add(&corner.to_array()));
    for light in &frame.lights {
        let shape = match light.kind {
            LightKind::Point { range } => [range, 0.0, 0.0],
            LightKind::Spot { range, angle, softness } => [range, angle, softness],
            LightKind::Directional { .. } => [0.0; 3],
            LightKind::Flat { .. } => continue,
        };
        [&light.world.to_cols_array()[..], &light.color.to_array(), &[light.intensity, light.shadows.into()], &shape]
            .into_iter()
            .for_each(&mut add);
    }
    let looks: Vec<_> =
        frame.materials.iter().map(|material| FxBuildHasher.hash_one(Look::new(frame, material).signature())).collect();
    for instance in still {
        let model = &frame.models[instance.model as usize];
        (
            instance.world.to_cols_array().map(f32::to_bits),
            instance.tint.to_array().map(f32::to_bits),
            Arc::as_ptr(&model.mesh),
        )
            .hash(&mut hasher);
        frame.submesh_materials[model.materials.clone()]
            .iter()
            .for_each(|&material| hasher.write_u64(looks[material as usize]));
    }
    hasher.finish()
}

impl Canvas<'_> {
    pub(super) fn light_grid(&mut self) {
        let (found, store) = (self.first_shown(native!("LightProbeGrid")), self.store);
        let (frame, super::Scenery { light_grid: grid, shapes, motion, is_exact, .. }) =
            (&mut *self.frame, &mut *self.scenery);
        let Some(id) = found else {
            (grid.bake, grid.shown, grid.signatures) = Default::default();
            return;
        };

        // A round is finished before the next is begun, or light that changes all the time would never show.
        if *is_exact || grid.bake.as_ref().is_none_or(|bake| bake.next == 0) {
            let (size, spacing) = (store.get(id, grid.columns.size), store.get(id, grid.columns.spacing));
            let bounds = (size != Vec3::ZERO)
                .then(|| Aabb::from_half_extents(motion.matrix(store, id).translation.into(), size.abs() / 2.0));
            grid.movers.clear();
            grid.movers.extend(
                store
                    .each(native!("Character"))
                    .chain(store.each(native!("Body")))
                    .map(|component| store.parent(component)),
            );
            let stands_still = |instance: &&Instance| {
                let (model, around) =
                    (&frame.models[instance.model as usize], frame.models[instance.model as usize].mesh.bounds());
                let around = box_around(&instance.world, around.center(), around.size());
                model.casts_shadow
                    && !model.is_flat
                    && !model.is_animated()
                    && model.distances.x <= 0.0
                    && instance.tint.w >= 1.0
                    && around.extents().max_element() >= SMALLEST * spacing
                    && instance.world.inverse().is_finite()
                    && bounds.is_none_or(|bounds| bounds.loosened(size.max_element().abs()).intersects(&around))
                    && (grid.movers.is_empty()
                        || !store.entity_chain(ObjectId(instance.owner)).any(|entity| grid.movers.contains(&entity)))
            };
            let still: Vec<_> = frame.instances.iter().filter(stands_still).collect();
            let signatures =
                (signature(frame, &still, (bounds, spacing)), FxBuildHasher.hash_one(sky_signature(frame)));
            if signatures != grid.signatures {
                grid.begin(frame, &still, shapes, (bounds, spacing), signatures, *is_exact);
            }
        }

        let (began, batch) = (Instant::now(), if *is_exact { usize::MAX } else { 2 * rayon::current_num_threads() });
        while let Some(bake) =
            grid.bake.as_mut().filter(|bake| bake.round < ROUNDS.len() && (*is_exact || began.elapsed() < TIME_A_FRAME))
        {
            if let Some(done) = bake.advance(batch) {
                grid.shown = Some(done);
                if !*is_exact {
                    break;
                }
            }
        }
        frame.light_grid = grid.shown.clone();
    }
}

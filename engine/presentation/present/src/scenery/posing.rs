//! Poses animated models. The pieces of one character share a pose, and characters are posed side by side.

use std::sync::Arc;

use glam::Vec4;
use lindwurm_assets::{Pose, Posture};
use lindwurm_base::{SHARE, native, on_all_cores};
use lindwurm_frame::{Frame, Mesh, Model};
use lindwurm_runtime::features::animation::posture_of;
use lindwurm_vm::ObjectId;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::canvas::Canvas;

/// Posing a character takes about as long as placing so many objects.
const WEIGHT: usize = SHARE / 8;

#[derive(Default)]
struct Job {
    rigged: Option<(Arc<Mesh>, Posture)>,
    pose: Pose,
    /// Each instance, and where its palette begins.
    pieces: Vec<(usize, usize)>,
    palettes: Vec<Vec4>,
}

#[derive(Default)]
pub(super) struct Posing {
    /// Those past `used` are kept for their memory.
    jobs: Vec<Job>,
    used: usize,
    /// By the entity that poses a rig, and that rig's Mesh.
    known: FxHashMap<(ObjectId, ObjectId), Option<usize>>,
    /// The job of each posed instance, in the frame's order.
    order: Vec<usize>,
    /// For a model of the frame, its like that is posed.
    models: FxHashMap<u32, u32>,
}

impl Canvas<'_> {
    /// The model to draw a Model with a rig with. Its instance must then be added.
    pub(super) fn posed_model(&mut self, id: ObjectId, mesh: ObjectId, shared: u32) -> u32 {
        let (store, entity) = (self.store, self.store.parent(id));
        let above =
            store.is_a(mesh, native!("GltfMesh")).then(|| self.world.features.animation.rig_holder(store, entity));
        let key = above.flatten().unwrap_or((entity, mesh));
        let Some(job) = self.scenery.posing.known.get(&key).copied().unwrap_or_else(|| self.begin_posing(key)) else {
            return shared;
        };
        let (posing, models) = (&mut self.scenery.posing, &mut self.frame.models);
        posing.order.push(job);
        *posing.models.entry(shared).or_insert_with(|| {
            models.push(Model { is_posed: true, ..models[shared as usize].clone() });
            models.len() as u32 - 1
        })
    }

    fn begin_posing(&mut self, (holder, mesh): (ObjectId, ObjectId)) -> Option<usize> {
        let rigged = self.mesh(mesh).and_then(|mesh| {
            let posture = posture_of(self.world, holder, &mesh, &self.scenery.motion)?;
            Some((mesh, posture))
        });
        let Posing { jobs, used, known, .. } = &mut self.scenery.posing;
        let number = rigged.is_some().then_some(*used);
        if rigged.is_some() {
            jobs.resize_with(jobs.len().max(*used + 1), Job::default);
            jobs[*used].rigged = rigged;
            *used += 1;
        }
        known.insert((holder, mesh), number);
        number
    }
}

impl Job {
    fn run(&mut self, frame: &Frame) -> Option<()> {
        let (mesh, posture) = self.rigged.as_ref()?;
        mesh.rig()?.take(posture, &mut self.pose);
        for (instance, start) in &mut self.pieces {
            let piece = &frame.models[frame.instances[*instance].model as usize].mesh;
            *start = self.palettes.len();
            piece.rig()?.write_palette(&self.pose, piece.bounds(), &mut self.palettes);
        }
        Some(())
    }
}

impl Posing {
    /// Gives the frame's posed instances their palettes.
    pub fn finish(&mut self, frame: &mut Frame) {
        let jobs = &mut self.jobs[..std::mem::take(&mut self.used)];
        let posed =
            frame.instances.iter().enumerate().filter(|(_, instance)| frame.models[instance.model as usize].is_posed);
        for (job, (instance, _)) in self.order.drain(..).zip(posed) {
            jobs[job].pieces.push((instance, 0));
        }
        on_all_cores(jobs.len() * WEIGHT, || jobs.par_iter_mut().with_min_len(8).for_each(|job| _ = job.run(frame)));
        for job in jobs {
            for (instance, start) in job.pieces.drain(..) {
                frame.instances[instance].set_pose(frame.poses.len() + start);
            }
            frame.poses.append(&mut job.palettes);
            job.rigged = None;
        }
        self.known.clear();
        self.models.clear();
    }
}

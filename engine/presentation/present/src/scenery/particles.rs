//! The Emitters' particles. Emitters that look alike share one draw call, in which the farthest comes first.

use glam::{Vec3, Vec4};
use lindwurm_base::{SHARE, on_all_cores};
use lindwurm_base::{limit_reached, native};
use lindwurm_frame::Particle;
use lindwurm_program::Program;
use lindwurm_runtime::features::particles::{Cloud, Cursor};
use lindwurm_vm::ObjectId;
use lindwurm_world::columns;
use rayon::prelude::*;

use super::Canvas;

columns! {
    struct EmitterColumns for Emitter { texture: ObjectId, additive: bool }
}

/// In one frame. Past it, the farthest emitters are left out.
const MOST_PARTICLES: usize = 2_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Look {
    additive: bool,
    texture: ObjectId,
}

struct Shown {
    id: ObjectId,
    look: Look,
    distance: f32,
}

pub(super) struct Emitters {
    columns: EmitterColumns,
    /// Kept for its memory.
    shown: Vec<Shown>,
}

impl Emitters {
    pub fn new(program: &Program) -> Self {
        Self { columns: EmitterColumns::bind(program), shown: Vec::new() }
    }
}

impl Canvas<'_> {
    pub(super) fn particles(&mut self) {
        let (world, store, columns) = (self.world, self.store, self.scenery.emitters.columns);
        let motion = self.scenery.motion.clone();
        let cloud = |id| world.features.particles.cloud(store, id, &motion);
        let eye = self.frame.cameras.first().map_or(Vec3::ZERO, |camera| camera.world.translation.into());
        let mut shown = std::mem::take(&mut self.scenery.emitters.shown);
        shown.clear();
        for id in store.each(native!("Emitter")).filter(|&id| self.is_visible(id)) {
            let look = Look { additive: store.get(id, columns.additive), texture: store.get(id, columns.texture) };
            shown.push(Shown { id, look, distance: eye.distance(store.matrix(id).translation.into()) });
        }
        shown.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance).then(a.id.cmp(&b.id)));
        let mut room = MOST_PARTICLES;
        shown.retain(|emitter| {
            let rest = room.checked_sub(cloud(emitter.id).count());
            match rest {
                Some(rest) => room = rest,
                None => limit_reached!("a frame shows {MOST_PARTICLES} particles; the farthest Emitters are left out"),
            }
            rest.is_some()
        });
        shown
            .sort_unstable_by(|a, b| a.look.cmp(&b.look).then(b.distance.total_cmp(&a.distance)).then(a.id.cmp(&b.id)));
        for alike in shown.chunk_by(|a, b| a.look == b.look) {
            let first = self.frame.particles.len();
            for emitter in alike {
                add_particles(&cloud(emitter.id), &mut self.frame.particles);
            }
            self.swarm(alike[0].look.texture, alike[0].look.additive, first);
        }
        self.scenery.emitters.shown = shown;
    }
}

fn add_particles(cloud: &Cloud, particles: &mut Vec<Particle>) {
    let (first, count) = (particles.len(), cloud.count());
    let particle = |cursor: &mut Cursor, number| match cloud.particle(cursor, number) {
        Some(alive) => Particle { position: alive.position, size: alive.size, color: alive.color, angle: alive.angle },
        None => Particle { position: Vec3::ZERO, size: 0.0, color: Vec4::ZERO, angle: 0.0 },
    };
    let all = (0..count).into_par_iter().with_min_len(SHARE).map_init(Cursor::default, particle);
    on_all_cores(count, || particles.par_extend(all));
    particles.extract_if(first.., |particle| particle.size == 0.0).for_each(drop);
}

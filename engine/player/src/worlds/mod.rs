//! Draws what the simulation makes: posed meshes, particles and terrain.

mod terrain;

use glam::{Vec3, Vec4};
use lindwurm_assets::{Mesh, Pose, Vertex};
use lindwurm_base::{limit_reached, native};

use lindwurm_frame::{Particle, SHARE, on_all_cores};
use lindwurm_program::Program;
use lindwurm_runtime::{Bookmark, ObjectId, Speck, World, columns};
use rayon::prelude::*;

use self::terrain::Terrains;
use crate::scenery::Canvas;

columns! {
    struct EmitterColumns for Emitter { texture: ObjectId, additive: bool }
}

/// In one frame. Past it, the farthest emitters are left out.
const MOST_PARTICLES: usize = 2_000_000;

pub(crate) struct Worlds {
    emitter: EmitterColumns,
    terrains: Terrains,
    /// These are kept for their memory.
    pose: Pose,
    posed: Vec<Vertex>,
    emitters: Vec<(bool, ObjectId, f32, ObjectId)>,
}

impl Worlds {
    pub fn new(program: &Program) -> Self {
        Self {
            emitter: EmitterColumns::bind(program),
            terrains: Terrains::new(program),
            pose: Pose::default(),
            posed: Vec::new(),
            emitters: Vec::new(),
        }
    }

    /// If the Model is animated, appends all of its mesh's vertices as they stand now, and says so.
    pub fn pose(&mut self, world: &World, model: ObjectId, mesh: &Mesh, posed: &mut Vec<Vertex>) -> bool {
        let Some(rig) = mesh.rig() else { return false };
        let Some(moments) = world.posture(world.parent(model), rig) else { return false };
        rig.pose(&moments, &mut self.pose);
        mesh.pose(&self.pose, &mut self.posed);
        posed.extend_from_slice(&self.posed);
        true
    }

    /// Called once a frame, after the cameras and models are in it.
    pub fn draw(&mut self, canvas: &mut Canvas) {
        self.terrains.draw(canvas);
        self.draw_particles(canvas);
    }

    /// Emitters that look alike share one call, in which the farthest comes first.
    fn draw_particles(&mut self, canvas: &mut Canvas) {
        let (world, columns) = (canvas.world, self.emitter);
        let eye = canvas.frame.cameras.first().map_or(Vec3::ZERO, |camera| camera.world.translation.into());
        let describe = |id| {
            (
                world.get(id, columns.additive),
                world.get(id, columns.texture),
                eye.distance(world.matrix(id).translation.into()),
                id,
            )
        };
        self.emitters.clear();
        self.emitters.extend(world.each(native!("Emitter")).filter(|&id| canvas.is_visible(id)).map(describe));
        self.emitters.sort_unstable_by(|a, b| a.2.total_cmp(&b.2).then(a.3.cmp(&b.3)));
        let (mut room, count) = (MOST_PARTICLES, self.emitters.len());
        self.emitters.retain(|&(.., id)| room.checked_sub(world.specks(id).0).inspect(|&rest| room = rest).is_some());
        if self.emitters.len() < count {
            limit_reached!("a frame shows {MOST_PARTICLES} particles; the farthest Emitters are left out");
        }
        self.emitters
            .sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(b.2.total_cmp(&a.2)).then(a.3.cmp(&b.3)));
        for alike in self.emitters.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let first = canvas.frame.particles.len();
            alike.iter().for_each(|&(.., id)| add_particles(world, id, &mut canvas.frame.particles));
            canvas.swarm(alike[0].1, alike[0].0, first);
        }
    }
}

fn add_particles(world: &World, emitter: ObjectId, particles: &mut Vec<Particle>) {
    let (first, (count, speck)) = (particles.len(), world.specks(emitter));

    let particle = |bookmark: &mut Bookmark, number| match speck(bookmark, number) {
        Some(Speck { position, size, color, angle }) => Particle { position, size, color, angle },
        None => Particle { position: Vec3::ZERO, size: 0.0, color: Vec4::ZERO, angle: 0.0 },
    };
    let all = (0..count).into_par_iter().with_min_len(SHARE).map_init(Bookmark::default, particle);
    on_all_cores(count, || particles.par_extend(all));
    particles.extract_if(first.., |particle| particle.size == 0.0).for_each(drop);
}

//! The order in which a view's things are drawn.

use glam::Vec3A;
use lindwurm_base::on_all_cores;
use lindwurm_frame::{Frame, Projection};
use rayon::slice::ParallelSliceMut;

use crate::eye::Eye;

/// Planes that are nearer to each other than this, in metres, count as one. It is a quarter of a sprite's `order`.
const ONE_PLANE: f32 = 0.000_25;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    /// A solid piece, with all of its group.
    Piece(usize),
    /// A blended piece, with one instance.
    Single(usize, u32),
    Swarm(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub order: i32,
    /// Solid things come first, pass by pass; blended ones then from far to near.
    pub depth: f32,
    pub rank: f32,
    pub pass: usize,
    pub subject: Subject,
}

/// Kept for its memory.
#[derive(Default)]
pub(super) struct Tilted {
    /// The order and the normal of each flat thing that does not face the camera, and its place among the entries.
    places: Vec<((i32, [i32; 3]), usize)>,
    moved: Vec<(i64, usize, Entry)>,
}

pub(super) fn sort(entries: &mut [Entry], tilted: &mut Tilted, frame: &Frame, eye: &Eye) {
    on_all_cores(entries.len(), || {
        entries.par_sort_unstable_by(|a, b| {
            let by_place = a.order.cmp(&b.order).then(b.depth.total_cmp(&a.depth)).then(b.rank.total_cmp(&a.rank));
            by_place.then_with(|| (a.pass, a.subject).cmp(&(b.pass, b.subject)))
        });
    });
    sort_parallel_planes(entries, tilted, frame, eye);
}

/// Seen at a slant, the middle of a card may be farther away than that of the board that it lies on. So flat things in
/// parallel planes change places among themselves, until the nearest plane comes last.
fn sort_parallel_planes(entries: &mut [Entry], Tilted { places, moved }: &mut Tilted, frame: &Frame, eye: &Eye) {
    let plane_of = |entry: &Entry| {
        let Subject::Single(_, member) = entry.subject else { return None };
        let instance = &frame.instances[member as usize];
        let model = Some(&frame.models[instance.model as usize]).filter(|model| model.is_flat)?;
        let normal = instance.world.x_axis.cross(instance.world.y_axis).try_normalize()?;
        let towards = normal.dot(eye.axes.z_axis);
        let is_tilted = towards.abs() < 0.999_999
            && !frame.materials[frame.submesh_materials[model.materials.start] as usize].billboard;
        is_tilted.then(|| (normal * towards.signum(), instance.world.translation))
    };
    let key = |entry: &Entry| Some((entry.order, (plane_of(entry)?.0 * 500.0).round().as_ivec3().to_array()));
    places.clear();
    places.extend(entries.iter().enumerate().filter_map(|(place, entry)| Some((key(entry)?, place))));
    places.sort_unstable();
    for parallel in places.chunk_by(|a, b| a.0 == b.0) {
        let Some((normal, first)) = plane_of(&entries[parallel[0].1]) else { continue };
        let of_eye = normal.dot(Vec3A::from(eye.position) - first);
        let distance = |entry: &Entry| {
            let steps = plane_of(entry).map_or(0.0, |(_, point)| normal.dot(point - first) / ONE_PLANE);
            let away = (of_eye / ONE_PLANE) as i64 - steps.round() as i64;
            if eye.camera.projection == Projection::Perspective { away.saturating_abs() } else { away }
        };
        moved.clear();
        moved.extend(parallel.iter().map(|&(_, place)| (distance(&entries[place]), place, entries[place])));
        moved.sort_unstable_by(|a, b| b.0.cmp(&a.0).then(b.2.rank.total_cmp(&a.2.rank)).then(a.1.cmp(&b.1)));
        for (&(_, place), &(.., entry)) in parallel.iter().zip(&*moved) {
            entries[place] = entry;
        }
    }
}

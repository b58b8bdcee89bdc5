//! Points in a hash of cubic cells.

use glam::{IVec3, Vec3};
use lindwurm_vm::ObjectId;
use rustc_hash::FxHashMap;

pub(super) struct Grid {
    cell_size: f32,
    cells: FxHashMap<IVec3, Vec<(Vec3, ObjectId)>>,
    /// Each object's cell, and its place there.
    places: FxHashMap<ObjectId, (IVec3, usize)>,
    /// Around all the cells that it has had, so that a flat crowd costs only its own layer.
    bounds: [IVec3; 2],
    /// Lists of cells that have become empty, kept for their memory.
    spare: Vec<Vec<(Vec3, ObjectId)>>,
}

impl Grid {
    pub fn new(cell_size: f32) -> Self {
        Self {
            cell_size,
            cells: FxHashMap::default(),
            places: FxHashMap::default(),
            bounds: [IVec3::MAX, IVec3::MIN],
            spare: Vec::new(),
        }
    }

    /// The least power of two that is no smaller, within bounds that keep the grids few.
    pub fn cell_size_for(radius: f32) -> f32 {
        const SMALLEST: f32 = 1.0 / 64.0;
        ((radius / SMALLEST).ceil().clamp(1.0, 4_194_304.0) as u32).next_power_of_two() as f32 * SMALLEST
    }

    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    fn cell_at(&self, point: Vec3) -> IVec3 {
        // Rounding down by hand, since `floor` is a call on the oldest processors that are built for.
        let scaled = (point / self.cell_size).clamp(Vec3::splat(-1e9), Vec3::splat(1e9));
        let whole = scaled.as_ivec3();
        whole - IVec3::from(scaled.cmplt(whole.as_vec3()))
    }

    pub fn place(&mut self, id: ObjectId, position: Vec3) {
        let cell = self.cell_at(position);
        if let Some(&(_, at)) = self.places.get(&id).filter(|(own, _)| *own == cell) {
            self.cells.get_mut(&cell).expect("an object's cell is there")[at].0 = position;
            return;
        }
        self.remove(id);
        let points = self.cells.entry(cell).or_insert_with(|| self.spare.pop().unwrap_or_default());
        self.places.insert(id, (cell, points.len()));
        points.push((position, id));
        self.bounds = [self.bounds[0].min(cell), self.bounds[1].max(cell)];
    }

    pub fn remove(&mut self, id: ObjectId) {
        let Some((cell, at)) = self.places.remove(&id) else { return };
        let points = self.cells.get_mut(&cell).expect("an object's cell is there");
        points.swap_remove(at);
        if let Some(&(_, moved)) = points.get(at) {
            self.places.insert(moved, (cell, at));
        } else if points.is_empty() {
            self.spare.extend(self.cells.remove(&cell));
        }
    }

    /// Adds those that are no farther than the radius, in no particular order. Gives how many it has looked at.
    pub fn within(&self, point: Vec3, radius: f32, found: &mut Vec<ObjectId>) -> usize {
        if radius < 0.0 {
            return 0;
        }
        let (mut looked_at, farthest) = (0, farthest_squared(radius));
        let mut search = |points: &[(Vec3, ObjectId)]| {
            looked_at += points.len();
            // Each is written, and kept only by being counted, since a branch here could not be predicted.
            let mut count = found.len();
            found.resize(count + points.len(), ObjectId::NONE);
            for &(position, id) in points {
                found[count] = id;
                count += usize::from(position.distance_squared(point) <= farthest);
            }
            found.truncate(count);
        };
        if radius > self.cell_size {
            self.cells.values().for_each(|points| search(points));
            return looked_at;
        }
        // A little more, for the rounding of the distance.
        let reach = radius * (1.0 + 4.0 * f32::EPSILON);
        let (least, most) =
            (self.cell_at(point - reach).max(self.bounds[0]), self.cell_at(point + reach).min(self.bounds[1]));
        for x in least.x..=most.x {
            for y in least.y..=most.y {
                for z in least.z..=most.z {
                    search(self.cells.get(&IVec3::new(x, y, z)).map_or(&[], Vec::as_slice));
                }
            }
        }
        looked_at
    }
}

/// The largest float whose root is no more than the radius, so that the search agrees with `distance`.
fn farthest_squared(radius: f32) -> f32 {
    let near = std::iter::successors(Some((radius * radius).next_up().next_up()), |squared| Some(squared.next_down()));
    near.take(8).find(|squared| squared.sqrt() <= radius).unwrap_or(0.0)
}

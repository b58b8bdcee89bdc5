//! Terrain as a quadtree of patches. All have the same number of squares, so those far from every camera are coarser.

use lindwurm_assets::{Morph, Pose, Posture, Rig};
use std::sync::Arc;

use glam::{Affine3A, IVec2, Vec3, Vec4};
use lindwurm_assets::{Bitmap, Mesh, Vertex};
use lindwurm_base::native;
use lindwurm_runtime::features::physics::Heightfield;
use lindwurm_vm::ObjectId;
use lindwurm_world::columns;
use rustc_hash::FxHashMap;

use super::Canvas;

columns! {
    pub(super) struct TerrainColumns for Terrain { material: ObjectId, detail: f32 }
}

/// Of a patch, each way.
const SQUARES: i32 = 32;
/// A patch that has not been drawn for this many frames is dropped.
const KEPT_FRAMES: u64 = 120;

/// `step` cells make one of its squares.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Patch {
    corner: IVec2,
    step: i32,
}

#[derive(Default)]
struct Made {
    settings: u64,
    map: Option<Arc<Bitmap>>,
    /// Each with the frame in which it was last drawn.
    patches: FxHashMap<Patch, (Option<Arc<Mesh>>, u64)>,
}

#[derive(Default)]
pub(super) struct Terrains {
    made: FxHashMap<ObjectId, Made>,
    frame: u64,
    eyes: Vec<Vec3>,
    /// Each with how far it has taken the shape of the patch that it is a quarter of.
    chosen: Vec<(Patch, f32)>,
    posture: Posture,
    pose: Pose,
}

impl Canvas<'_> {
    pub(super) fn terrains(&mut self) {
        let mut terrains = std::mem::take(&mut self.scenery.terrains);
        terrains.draw(self);
        self.scenery.terrains = terrains;
    }
}

impl Terrains {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (world, columns) = (canvas.world, canvas.scenery.terrain);
        self.frame += 1;
        for id in world.store.each(native!("Terrain")) {
            if !canvas.is_visible(id) {
                continue;
            }
            let (ground, (_, rotation, position)) = (
                world.features.physics.heightfield(&world.store, id),
                canvas.scenery.motion.matrix(&world.store, id).to_scale_rotation_translation(),
            );
            let (place, (settings, map)) = (Affine3A::from_rotation_translation(rotation, position), ground.settings());
            // A scene that starts again has new objects with the same ground.
            let is_same =
                |made: &Made| made.settings == settings && made.map.as_ref().map(Arc::as_ptr) == map.map(Arc::as_ptr);
            if !self.made.get(&id).is_some_and(is_same) {
                let left = self.made.extract_if(|&old, made| !world.store.is_live(old) && is_same(made)).next();
                self.made.insert(
                    id,
                    left.map_or_else(|| Made { settings, map: map.cloned(), ..Made::default() }, |(_, made)| made),
                );
            }
            self.eyes.clear();
            self.eyes.extend(
                canvas
                    .frame
                    .cameras
                    .iter()
                    .map(|camera| place.inverse().transform_point3(camera.world.translation.into())),
            );
            let whole =
                Patch { corner: IVec2::ZERO, step: ground.cells.div_ceil(SQUARES as u32).next_power_of_two() as i32 };
            whole.choose(
                &ground,
                &self.eyes,
                world.store.get(id, columns.detail).clamp(0.5, 16.0),
                0.0,
                &mut self.chosen,
            );
            let patches = &mut self.made.entry(id).or_default().patches;
            for (patch, coarseness) in self.chosen.drain(..) {
                let (mesh, drawn) = patches.entry(patch).or_insert_with(|| (patch.mesh(&ground).map(Arc::new), 0));
                *drawn = self.frame;
                if let Some(mesh) = mesh {
                    canvas.model(id, mesh, world.store.get(id, columns.material), place, Vec4::ONE);
                    if let Some(rig) = mesh.rig().filter(|_| coarseness > 0.0)
                        && let Some(instance) = canvas.frame.instances.last_mut()
                    {
                        self.posture.morph_weights.clear();
                        self.posture.morph_weights.push((0, coarseness));
                        rig.take(&self.posture, &mut self.pose);
                        instance.set_pose(canvas.frame.poses.len());
                        rig.write_palette(&self.pose, mesh.bounds(), &mut canvas.frame.poses);
                        canvas.frame.models[instance.model as usize].is_posed = true;
                    }
                }
            }
        }
        self.made.retain(|_, made| {
            made.patches.retain(|_, (_, drawn)| *drawn + KEPT_FRAMES > self.frame);
            !made.patches.is_empty()
        });
    }
}

impl Patch {
    fn choose(self, ground: &Heightfield, eyes: &[Vec3], detail: f32, coarseness: f32, chosen: &mut Vec<(Self, f32)>) {
        if self.corner.max_element() >= ground.cells as i32 {
            return;
        }
        let far = self.corner + SQUARES * self.step;
        let (least, most) = (ground.corner(self.corner.x, self.corner.y), ground.corner(far.x, far.y));
        let (low, high) =
            (Vec3::new(least.x, ground.height.min(0.0), least.y), Vec3::new(most.x, ground.height.max(0.0), most.y));
        let nearest = eyes.iter().map(|eye| eye.distance(eye.max(low).min(high))).fold(f32::INFINITY, f32::min);
        let share = nearest / (detail * (most - least).max_element() / 2.0);
        if self.step == 1 || share >= 1.0 || share.is_nan() {
            return chosen.push((self, coarseness));
        }
        // Its quarters have its shape by the time that it takes their place, so nothing jumps.
        let coarseness = (share * 4.0 - 3.0).max(0.0);
        let step = self.step / 2;
        for quarter in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
            Self { corner: self.corner + quarter * SQUARES * step, step }
                .choose(ground, eyes, detail, coarseness, chosen);
        }
    }

    fn mesh(self, ground: &Heightfield) -> Option<Mesh> {
        let last = ground.cells as i32;
        let squares = ((last - self.corner + self.step - 1) / self.step).min(IVec2::splat(SQUARES));
        // Two more all round, for the normals.
        let point = |x: i32, z: i32| {
            let cell = self.corner + IVec2::new(x, z) * self.step;
            let cell = IVec2::select(IVec2::new(x, z).cmpeq(squares), cell.min(IVec2::splat(last)), cell);
            let at = ground.corner(cell.x, cell.y);
            Vec3::new(at.x, ground.sample(cell.x, cell.y), at.y)
        };
        let grid = |from: i32, to: IVec2| (from..=to.y).flat_map(move |z| (from..=to.x).map(move |x| (x, z)));
        let points: Vec<_> = grid(-2, squares + 2).map(|(x, z)| point(x, z)).collect();
        let point = |x: i32, z: i32| points[((z + 2) * (squares.x + 5) + x + 2) as usize];
        let vertex = |(x, z)| {
            let (at, across, along) =
                (point(x, z), point(x + 1, z) - point(x - 1, z), point(x, z + 1) - point(x, z - 1));
            let uv = glam::Vec2::new(at.x, at.z) / ground.size + 0.5;
            let tangent = across.normalize_or(Vec3::X).extend(1.0).to_array();
            Vertex { tangent, ..Vertex::new(at, along.cross(across).normalize_or(Vec3::Y), uv) }
        };
        let mut vertices: Vec<_> = grid(0, squares).map(vertex).collect();
        let index = |x: i32, z: i32| (z * (squares.x + 1) + x) as u32;
        let coarse = |x: i32, z: i32| {
            let (x, z) = (x.min(squares.x), z.min(squares.y));
            (point(x, z + 2) - point(x, z - 2))
                .cross(point(x + 2, z) - point(x - 2, z))
                .normalize_or(Vec3::Y)
                .extend(point(x, z).y)
        };
        let offset = |((x, z), own): ((i32, i32), &Vertex)| {
            let between = coarse(x - x % 2, z + z % 2).midpoint(coarse(x + x % 2, z - z % 2));
            [Vec3::Y * (between.w - own.position.y), between.truncate() - own.normal]
        };
        let mut offsets: Vec<_> = grid(0, squares).zip(&vertices).map(offset).collect();
        let halves = |(x, z)| {
            [[index(x, z), index(x, z + 1), index(x + 1, z)], [index(x, z + 1), index(x + 1, z + 1), index(x + 1, z)]]
        };
        let mut triangles: Vec<_> = grid(0, squares - 1).flat_map(halves).collect();
        // A skirt hides the cracks to a neighbour that is coarser or finer.
        let sides = [
            (0..=squares.x).map(|x| index(x, 0)).collect::<Vec<_>>(),
            (0..=squares.y).map(|z| index(squares.x, z)).collect(),
            (0..=squares.x).rev().map(|x| index(x, squares.y)).collect(),
            (0..=squares.y).rev().map(|z| index(0, z)).collect(),
        ];
        for side in sides {
            let height = |at: u32| vertices[at as usize].position.y;
            let depth =
                3.0 * side.windows(2).map(|pair| (height(pair[0]) - height(pair[1])).abs()).fold(0.01, f32::max);
            for (number, &top) in side.iter().enumerate() {
                let (above, below) = (vertices[top as usize], vertices.len() as u32);
                vertices.push(Vertex { position: above.position - Vec3::Y * depth, ..above });
                offsets.push(offsets[top as usize]);
                if let Some(&before) = side.get(number.wrapping_sub(1)) {
                    triangles.extend([[before, top, below], [before, below, below - 1]]);
                }
            }
        }
        let morphs = vec![Morph { vertices: 0..vertices.len(), weight: 0, offsets }];
        Some(Mesh::new(vertices, triangles).ok()?.with_rig(Rig { morphs, rest_weights: vec![0.0], ..Rig::default() }))
    }
}

//! Sorts lamps into the clusters of a camera's view, as `clusters.wgsl` reads them.

use glam::{UVec3, Vec3, Vec4};
use lindwurm_base::limit_reached;
use lindwurm_frame::{Frame, LightKind};

use crate::eye::{Eye, light_uniforms, range};
use crate::features::{Feature, Features};
use crate::plan::Attributes;
use crate::uniforms::{MASK_SIDE, ViewUniforms};

const CLUSTERS: usize = MASK_SIDE * MASK_SIDE * MASK_SIDE;
const MOST_IN_A_CLUSTER: u32 = 256;

/// Kept for its memory.
#[derive(Default)]
pub(crate) struct Clusters {
    /// For each lamp, the first and the last cluster that it may reach.
    boxes: Vec<(UVec3, UVec3)>,
    /// For each cluster, where its list begins and ends.
    lists: Vec<[u32; 2]>,
    entries: Vec<f32>,
}

fn within((low, high): (UVec3, UVec3)) -> impl Iterator<Item = usize> {
    let rows = (low.z..=high.z)
        .flat_map(move |z| (low.y..=high.y).map(move |y| (z as usize * MASK_SIDE + y as usize) * MASK_SIDE));
    rows.flat_map(move |row| row + low.x as usize..=row + high.x as usize)
}

impl Clusters {
    pub fn describe(&mut self, frame: &Frame, eye: &Eye, data: &mut Attributes, view: &mut ViewUniforms) -> Features {
        let lamps = || eye.clustered(frame);
        let depths = |lamp: &lindwurm_frame::Light| {
            let (depth, reach) = (eye.depth_of(lamp.world.translation.into()), range(lamp).unwrap_or(f32::INFINITY));
            // A flat lamp shines at any depth.
            if matches!(lamp.kind, LightKind::Flat { .. }) {
                (0.0, f32::INFINITY)
            } else {
                (depth - reach, depth + reach)
            }
        };
        let Some((near, far)) = lamps().map(depths).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            return Features::default();
        };
        let far = far.min(eye.camera.far).max(2.0);
        let near = near.clamp(far / 64.0, far / 2.0);
        let scale = MASK_SIDE as f32 / (far / near).log2();
        let slice = |depth: f32| (((depth.max(1e-4) / near).log2() * scale) as u32).min(MASK_SIDE as u32 - 1);
        self.boxes.clear();
        self.boxes.extend(lamps().map(|lamp| {
            let ((low, high), (front, back)) = (eye.reach_of(lamp), depths(lamp));
            (low.extend(slice(front)), high.extend(slice(back)))
        }));
        self.list();

        let (first_lamp, count) = (1 + CLUSTERS, self.boxes.len());
        view.data.clusters = data.used() as u32;
        data.push(
            [[Vec4::new(scale, -near.log2() * scale, first_lamp as f32, (first_lamp + 4 * count) as f32)]].into_iter(),
        );
        data.push_all(&self.lists, |&[start, end]| [Vec4::new(start as f32, end as f32, 0.0, 0.0)]);
        data.push(lamps().map(light_uniforms).map(|lamp| {
            [
                lamp.position.extend(lamp.inverse_range),
                lamp.direction.extend(0.0),
                Vec3::extend(lamp.color, 0.0),
                (lamp.cone, lamp.planar).into(),
            ]
        }));
        data.push_all(self.entries.as_chunks().0, |&four| [Vec4::from_array(four)]);
        let has_flat_ones = lamps().any(|lamp| matches!(lamp.kind, LightKind::Flat { .. }));
        Features::default()
            .with(Feature::Clusters, true)
            .with(Feature::Lamps, true)
            .with(Feature::FlatLamps, has_flat_ones)
    }

    fn list(&mut self) {
        let Self { boxes, lists, entries } = self;
        lists.clear();
        lists.resize(CLUSTERS, [0; 2]);
        boxes.iter().flat_map(|&reach| within(reach)).for_each(|cluster| lists[cluster][1] += 1);
        let mut next = 0;
        for list in lists.iter_mut() {
            if list[1] > MOST_IN_A_CLUSTER {
                limit_reached!(
                    "{MOST_IN_A_CLUSTER} lights may fall on one part of the view; the farthest are left out"
                );
            }
            (*list, next) = ([next; 2], next + list[1].min(MOST_IN_A_CLUSTER));
        }
        entries.resize((next as usize).next_multiple_of(4), 0.0);
        for (lamp, &reach) in boxes.iter().enumerate() {
            within(reach).for_each(|cluster| {
                let [start, end] = &mut lists[cluster];
                if *end - *start < MOST_IN_A_CLUSTER {
                    entries[*end as usize] = lamp as f32;
                    *end += 1;
                }
            });
        }
    }
}

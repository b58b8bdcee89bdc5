//! Where a frame's instances are, and which of them a view holds, in groups that draw alike.

use std::ops::Range;

use glam::{Mat4, Vec3};
use glam_simd::{Affine3A, Vec3A, Vec3Swizzles, Vec4};
use lindwurm_base::{SHARE, on_all_cores};
use lindwurm_frame::{Frame, Instance, Model};
use rayon::prelude::*;

use crate::index::{Frustum, Index, NOWHERE};

/// Instances of one model that are drawn with the same calls.
pub(crate) struct Group {
    pub model: usize,
    /// Their matrices turn the triangles' winding around.
    pub mirrored: bool,
    /// Their tints are see-through.
    pub fades: bool,
    /// Into [`Selection::members`].
    pub members: Range<usize>,
}

/// A group's number is its model's times this, plus its two flags.
const GROUPS_OF_A_MODEL: usize = 4;

#[derive(Default)]
pub(crate) struct Selection {
    pub groups: Vec<Group>,
    /// Instances, group by group, each group's in the frame's order.
    pub members: Vec<u32>,
    seen: Vec<u64>,
    /// By group: how many it has, and then where its next member goes.
    tally: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Stage {
    /// By instance: the centre and radius of its bounds in the world, and its group.
    pub spheres: Vec<Vec4>,
    groups: Vec<u32>,
    /// By model: the sphere around its mesh, and whether it faces the camera.
    local: Vec<(Vec4, bool)>,
    index: Index,
}

fn local_sphere(frame: &Frame, model: &Model) -> (Vec4, bool) {
    let (low, high) = match model.posed.clone() {
        Some(posed) => frame.posed[posed]
            .iter()
            .fold((Vec3::MAX, Vec3::MIN), |(low, high), vertex| (low.min(vertex.position), high.max(vertex.position))),
        None => (model.mesh.bounds().min, model.mesh.bounds().max),
    };
    let materials = || frame.submesh_materials[model.materials.clone()].iter().map(|&at| &frame.materials[at as usize]);
    let margin = materials().map(|material| material.margin).fold(0.0, f32::max);
    let (center, radius) = ((low + high) / 2.0, low.distance(high) / 2.0 + margin);
    if materials().any(|material| material.billboard) {
        (Vec4::W * (center.length() + radius), true)
    } else {
        (center.extend(radius).to_array().into(), false)
    }
}

/// An instance's sphere and group.
#[inline(always)]
fn placed(instance: &Instance, (local, is_billboard): (Vec4, bool)) -> (Vec4, u32) {
    let world = Affine3A::from_cols_array_2d(&instance.world.to_cols_array_2d());
    let rows = world.matrix3.transpose();
    let (x, y, z) = (rows.x_axis, rows.y_axis, rows.z_axis);
    // The largest row sum of the Gram matrix bounds the square of any stretch, under shear too.
    let (own, with_next) = (x * x + y * y + z * z, (x * x.yzx() + y * y.yzx() + z * z.yzx()).abs());
    let stretch = (own + with_next + with_next.zxy()).max_element().sqrt();
    let sphere = world.transform_point3a(Vec3A::from_vec4(local)).extend(local.w * stretch);
    let (mirrored, fades) = (!is_billboard && rows.determinant() < 0.0, instance.tint.w < 1.0);
    let is_there = (sphere * 0.0).cmpeq(Vec4::ZERO).all() && instance.tint.w > 0.0;
    let group = instance.model * GROUPS_OF_A_MODEL as u32 + u32::from(mirrored) + 2 * u32::from(fades);
    (if is_there { sphere } else { NOWHERE }, group)
}

impl Stage {
    pub fn set(&mut self, frame: &Frame) {
        self.local.clear();
        self.local.extend(frame.models.iter().map(|model| local_sphere(frame, model)));
        let Self { spheres, groups, local, index } = self;
        spheres.resize(frame.instances.len(), NOWHERE);
        groups.resize(frame.instances.len(), 0);
        on_all_cores(frame.instances.len(), || {
            let each = (&frame.instances, &mut *spheres, groups).into_par_iter().with_min_len(SHARE);
            each.for_each(|(instance, sphere, group)| {
                (*sphere, *group) = placed(instance, local[instance.model as usize]);
            });
            index.update(spheres);
        });
    }

    /// Selects the instances in a view whose models are `wanted`, at their level of detail for the `eye`.
    pub fn select(
        &self,
        frame: &Frame,
        view_projection: Mat4,
        eye: Vec3,
        wanted: impl Fn(&Model) -> bool,
        into: &mut Selection,
    ) {
        let Selection { groups, members, seen, tally } = into;
        seen.clear();
        seen.resize(self.spheres.len().div_ceil(64), 0);
        tally.clear();
        tally.resize(frame.models.len() * GROUPS_OF_A_MODEL, 0);
        self.index.find(&self.spheres, &Frustum::new(view_projection), |found| {
            let (found, group) = (found as usize, self.groups[found as usize] as usize);
            let model = &frame.models[group / GROUPS_OF_A_MODEL];
            let is_in_reach = || {
                let distance = frame.instances[found].world.translation.distance(eye.into());
                (model.distances.x..model.distances.y).contains(&distance)
            };
            let has_no_limits = model.distances.x <= 0.0 && model.distances.y == f32::INFINITY;
            if self.spheres[found].w >= 0.0 && wanted(model) && (has_no_limits || is_in_reach()) {
                seen[found / 64] |= 1 << (found % 64);
                tally[group] += 1;
            }
        });
        groups.clear();
        let mut next = 0;
        for (group, tally) in tally.iter_mut().enumerate().filter(|(_, tally)| **tally > 0) {
            let members = next..next + std::mem::replace(tally, next);
            next = members.end;
            groups.push(Group {
                model: group / GROUPS_OF_A_MODEL,
                mirrored: group & 1 != 0,
                fades: group & 2 != 0,
                members,
            });
        }
        members.resize(next, 0);
        // In the frame's order, so that the picture does not depend on the index's past.
        for (first, &word) in (0..).step_by(64).zip(seen.iter()) {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            for member in rests.take_while(|&rest| rest != 0).map(|rest| first + rest.trailing_zeros()) {
                let place = &mut tally[self.groups[member as usize] as usize];
                members[*place] = member;
                *place += 1;
            }
        }
    }
}

//! Where a frame's instances are, and which of them a view holds, in groups that draw alike.

use crate::eye::Eye;
use crate::plan::Pace;
use lindwurm_frame::Mesh;
use std::ops::Range;

use glam::Mat4;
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
    /// Into the mesh's levels of detail.
    pub level: Option<usize>,
    /// Into [`Selection::members`].
    pub members: Range<usize>,
}

/// A group's number is its model's times this, plus its two flags, plus four times its level of detail from 1.
const GROUPS_OF_A_MODEL: usize = 4 * (1 + Mesh::MOST_LEVELS);

#[derive(Default)]
pub(crate) struct Selection {
    pub groups: Vec<Group>,
    /// Instances, group by group, each group's in the frame's order.
    pub members: Vec<u32>,
    seen: Vec<u64>,
    /// By instance that is seen.
    levels: Vec<u8>,
    /// By group: how many it has, and then where its next member goes.
    tally: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Stage {
    /// By instance: the centre and radius of its bounds in the world, and its group.
    pub spheres: Vec<Vec4>,
    groups: Vec<u32>,
    /// By model.
    local: Vec<Local>,
    index: Index,
}

struct Local {
    /// Around the mesh at rest, with the margin.
    sphere: Vec4,
    margin: f32,
    is_billboard: bool,
    is_posed: bool,
    /// Of each level of detail, as a share of the sphere's radius.
    errors: [f32; Mesh::MOST_LEVELS],
}

impl Local {
    fn new(frame: &Frame, model: &Model, simplifies: Option<Pace>) -> Self {
        let materials =
            || frame.submesh_materials[model.materials.clone()].iter().map(|&at| &frame.materials[at as usize]);
        let (bounds, margin) = (model.mesh.bounds(), materials().map(|material| material.margin).fold(0.0, f32::max));
        let sphere: Vec4 = bounds.center().extend(bounds.size().length() / 2.0 + margin).to_array().into();
        // A program of the game's own may need the vertices of a flat surface.
        let is_plain = || {
            materials().flat_map(|material| &frame.passes[material.passes.clone()]).all(|pass| pass.program.is_none())
        };
        let levels = match simplifies.filter(|_| model.may_be_simplified && is_plain()) {
            Some(Pace::Live) => model.mesh.levels_at_hand(),
            Some(Pace::Exact) => model.mesh.levels(),
            None => &[],
        };
        let errors =
            std::array::from_fn(|level| levels.get(level).map_or(f32::INFINITY, |level| level.error / sphere.w));
        Self {
            sphere,
            margin,
            is_billboard: materials().any(|material| material.billboard),
            is_posed: model.is_posed,
            errors,
        }
    }
}

/// An instance's sphere and group.
#[inline(always)]
fn placed(
    frame: &Frame,
    instance: &Instance,
    &Local { sphere: mut local, margin, is_billboard, is_posed, .. }: &Local,
) -> (Vec4, u32) {
    if is_posed {
        local = Vec4::from(frame.poses[instance.pose()].to_array()) + Vec4::W * margin;
    }
    if is_billboard {
        local = Vec4::W * (local.truncate().length() + local.w);
    }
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
    pub fn set(&mut self, frame: &Frame, pace: Pace) {
        let simplifies = frame.cameras.iter().any(|camera| camera.detail_error > 0.0).then_some(pace);
        self.local.clear();
        self.local.extend(frame.models.iter().map(|model| Local::new(frame, model, simplifies)));
        let Self { spheres, groups, local, index } = self;
        spheres.resize(frame.instances.len(), NOWHERE);
        groups.resize(frame.instances.len(), 0);
        on_all_cores(frame.instances.len(), || {
            let each = (&frame.instances, &mut *spheres, groups).into_par_iter().with_min_len(SHARE);
            each.for_each(|(instance, sphere, group)| {
                (*sphere, *group) = placed(frame, instance, &local[instance.model as usize]);
            });
            index.update(spheres);
        });
    }

    /// How many levels of detail are fine enough for the eye.
    fn level(&self, instance: usize, eye: &Eye) -> u8 {
        let (sphere, local) = (self.spheres[instance], &self.local[self.groups[instance] as usize / GROUPS_OF_A_MODEL]);
        let distance = eye.position.distance(sphere.truncate().to_array().into()) - sphere.w;
        let allowed = eye.camera.detail_error * eye.pixel_metres(distance) / sphere.w;
        local.errors.iter().take_while(|&&error| error < allowed).count() as u8
    }

    /// Selects the instances in a view whose models are `wanted`, at their level of detail for the `eye`.
    pub fn select(
        &self,
        frame: &Frame,
        view_projection: Mat4,
        eye: &Eye,
        wanted: impl Fn(&Model) -> bool,
        into: &mut Selection,
    ) {
        let Selection { groups, members, seen, levels, tally } = into;
        levels.resize(self.spheres.len(), 0);
        seen.clear();
        seen.resize(self.spheres.len().div_ceil(64), 0);
        tally.clear();
        tally.resize(frame.models.len() * GROUPS_OF_A_MODEL, 0);
        self.index.find(&self.spheres, &Frustum::new(view_projection), |found| {
            let (found, group) = (found as usize, self.groups[found as usize] as usize);
            let model = &frame.models[group / GROUPS_OF_A_MODEL];
            let is_in_reach = || {
                let distance = frame.instances[found].world.translation.distance(eye.position.into());
                (model.distances.x..model.distances.y).contains(&distance)
            };
            let has_no_limits = model.distances.x <= 0.0 && model.distances.y == f32::INFINITY;
            if self.spheres[found].w >= 0.0 && wanted(model) && (has_no_limits || is_in_reach()) {
                seen[found / 64] |= 1 << (found % 64);
                levels[found] = if eye.camera.detail_error > 0.0 { self.level(found, eye) } else { 0 };
                tally[group + 4 * usize::from(levels[found])] += 1;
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
                level: (group % GROUPS_OF_A_MODEL / 4).checked_sub(1),
                members,
            });
        }
        members.resize(next, 0);
        // In the frame's order, so that the picture does not depend on the index's past.
        for (first, &word) in (0..).step_by(64).zip(seen.iter()) {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            for member in rests.take_while(|&rest| rest != 0).map(|rest| first + rest.trailing_zeros()) {
                let place =
                    &mut tally[self.groups[member as usize] as usize + 4 * usize::from(levels[member as usize])];
                members[*place] = member;
                *place += 1;
            }
        }
    }
}

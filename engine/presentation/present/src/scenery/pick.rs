//! Finds what is under the pointer.

use super::shapes::crossing;
use glam::{Vec2, Vec3, Vec4Swizzles};
use lindwurm_assets::Alpha;
use lindwurm_frame::{Frame, Instance, MaterialMap};
use lindwurm_vm::ObjectId;

/// In metres.
const ONE_PLANE: f32 = 0.000_25;
/// Of 255.
const FAINTEST_HIT: u8 = 16;

/// The entity whose model is nearest under a point of the last frame, given in 0..1.
pub(crate) fn pick(frame: &Frame, point: Vec2, aspect: f32) -> Option<ObjectId> {
    let cameras = frame.cameras.iter().rev().filter(|camera| camera.is_on_screen());
    let (camera, (origin, direction)) =
        cameras.filter_map(|camera| Some((camera, camera.ray(point, aspect)?))).next()?;
    let distance = |instance: &Instance| {
        let (model, mut world) = (&frame.models[instance.model as usize], instance.world);
        let away = world.translation.distance(camera.world.translation);
        if !(camera.layers.has(model.layer) && (model.distances.x..model.distances.y).contains(&away)) {
            return None;
        }
        if frame.materials[frame.submesh_materials[model.materials.start] as usize].billboard {
            let scale = Vec3::new(world.x_axis.length(), world.y_axis.length(), world.z_axis.length());
            world.matrix3 = camera.pose().matrix3 * glam::Mat3A::from_diagonal(scale);
        }
        let inverse = world.inverse();
        let (origin, direction) = (inverse.transform_point3(origin), inverse.transform_vector3(direction));
        nearest_hit(frame, instance, origin, direction)
            .filter(|&away| !model.is_flat || is_seen_at(frame, instance, (origin + direction * away).truncate()))
    };
    let hits = frame.instances.iter().filter_map(|instance| Some((distance(instance)?, instance)));
    let nearest = hits.clone().map(|(away, _)| away).reduce(f32::min)?;
    // Of those in one plane, what is drawn last is in front.
    let in_front = hits.filter(|(away, _)| *away <= nearest + ONE_PLANE).max_by(|a, b| b.1.rank.total_cmp(&a.1.rank));
    in_front.map(|(_, instance)| ObjectId(instance.owner))
}

/// Whether a flat thing's picture has anything at a point of its square. Text is hit between its letters too.
fn is_seen_at(frame: &Frame, instance: &Instance, point: Vec2) -> bool {
    let model = &frame.models[instance.model as usize];
    let material = &frame.materials[frame.submesh_materials[model.materials.start] as usize];
    let has_holes = !material.is_lettering && material.alpha != Alpha::Ignored;
    let Some(map) = material.map(MaterialMap::Diffuse).filter(|_| has_holes) else { return true };
    let (size, share) = (map.bitmap.size().truncate(), point * Vec2::new(1.0, -1.0) + 0.5);
    let texel = ((instance.crop.xy() + share * instance.crop.zw()) * size.as_vec2()).as_uvec2().min(size - 1);
    map.bitmap.under(texel, size)[3] >= FAINTEST_HIT
}

/// In multiples of `direction`.
fn nearest_hit(frame: &Frame, instance: &Instance, origin: Vec3, direction: Vec3) -> Option<f32> {
    let model = &frame.models[instance.model as usize];
    let posed = model.mesh.rig().filter(|_| model.is_posed).map(|rig| (rig, &frame.poses[instance.pose()..]));
    let (min, max) = posed.map_or((model.mesh.bounds().min, model.mesh.bounds().max), |(_, palette)| {
        (palette[0].xyz() - palette[0].w, palette[0].xyz() + palette[0].w)
    });
    let (a, b) = ((min - 1e-4 - origin) / direction, (max + 1e-4 - origin) / direction);
    let mut deformed = Vec::new();
    let vertices = match posed {
        _ if a.min(b).max_element().max(0.0) > a.max(b).min_element() => return None,
        Some((rig, palette)) => {
            rig.deform(palette, model.mesh.vertices(), &mut deformed);
            &deformed
        }
        None => model.mesh.vertices(),
    };
    let hit = |corners: &[u32; 3]| {
        Some(crossing(origin, direction, corners.map(|corner| vertices[corner as usize].position))?.0)
    };
    model.mesh.triangles().iter().filter_map(hit).min_by(f32::total_cmp)
}

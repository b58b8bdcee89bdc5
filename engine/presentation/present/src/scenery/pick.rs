//! Finds what is under the pointer.

use glam::{Vec2, Vec3, Vec4Swizzles};
use lindwurm_assets::Alpha;
use lindwurm_frame::{Frame, Instance, MaterialMap, Model};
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
        nearest_hit(frame, model, origin, direction)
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
fn nearest_hit(frame: &Frame, model: &Model, origin: Vec3, direction: Vec3) -> Option<f32> {
    let bounds = model.mesh.bounds();
    let (a, b) = ((bounds.min - 1e-4 - origin) / direction, (bounds.max + 1e-4 - origin) / direction);
    let vertices = match model.posed.clone() {
        Some(posed) => &frame.posed[posed],
        None if a.min(b).max_element().max(0.0) <= a.max(b).min_element() => model.mesh.vertices(),
        None => return None,
    };
    let hit = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| vertices[corner as usize].position);
        let (normal, turn) = ((b - a).cross(c - a), (origin - a).cross(direction));
        let scale = -direction.dot(normal).recip();
        let (u, v, distance) =
            ((c - a).dot(turn) * scale, -(b - a).dot(turn) * scale, (origin - a).dot(normal) * scale);
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance >= 0.0).then_some(distance)
    };
    model.mesh.triangles().iter().filter_map(hit).min_by(f32::total_cmp)
}

//! The things that stand still, and the lights, as rays find them.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec4};
use lindwurm_assets::{Alpha, Texels};
use lindwurm_frame::{Bitmap, Frame, Instance, Light, LightKind, Material, MaterialMap, Shading, linear};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::Bvh;
use parry3d::query::Ray;

use crate::scenery::shapes::{Shape, Shapes, box_around, crossing, tree_of};

/// In metres. A ray begins so far off its surface.
const LIFT: f32 = 0.002;

/// What matters of a material.
#[derive(Clone)]
pub(super) struct Look {
    colors: [(Vec3, Option<Arc<Bitmap>>); 2],
    repeat: Vec2,
    is_solid: bool,
    has_two_sides: bool,
}

struct Body {
    shape: Arc<Shape>,
    to_local: Affine3A,
    tint: Vec3,
    /// For each submesh.
    looks: Vec<u32>,
}

pub(super) struct Hit {
    pub distance: f32,
    /// It faces where the ray came from.
    pub normal: Vec3,
    /// The ray came from inside something.
    pub is_back: bool,
    pub color: Vec3,
    pub glow: Vec3,
}

pub(super) struct Tracer {
    bodies: Vec<Body>,
    tree: Bvh,
    looks: Vec<Look>,
    lights: Vec<Light>,
    light_tree: Bvh,
    /// What a white surface that faces up shows under the open sky.
    pub sky: Vec3,
}

impl Look {
    pub fn new(frame: &Frame, material: &Material) -> Self {
        let (state, map) =
            (frame.passes[material.passes.start].state, |which| material.map(which).map(|map| map.bitmap.clone()));
        let is_clear =
            material.alpha == Alpha::Blended && material.diffuse_color.w < 1.0 || material.finish.glass > 0.5;
        let metal = if material.shading == Shading::Pbr && material.map(MaterialMap::Roughness).is_none() {
            1.0 - 0.2 * material.metallic
        } else {
            1.0
        };
        Self {
            colors: [
                (linear(material.diffuse_color) * metal, map(MaterialMap::Diffuse)),
                (linear(material.emissive_color), map(MaterialMap::Emissive)),
            ],
            repeat: material.map_repeat,
            is_solid: material.cast_shadow
                && !is_clear
                && !material.billboard
                && !state.wireframe
                && state.blend == lindwurm_frame::Blend::REPLACE,
            has_two_sides: !state.culls,
        }
    }

    pub fn signature(&self) -> impl std::hash::Hash {
        let colors = self
            .colors
            .each_ref()
            .map(|(color, map)| (color.to_array().map(f32::to_bits), map.as_ref().map(Arc::as_ptr)));
        (colors, self.is_solid, self.has_two_sides)
    }
}

fn texel_color(texel: [u8; 4]) -> Vec3 {
    linear(Vec4::from(texel.map(f32::from)) / 255.0)
}

fn reach(light: &Light) -> f32 {
    match light.kind {
        LightKind::Point { range } | LightKind::Spot { range, .. } => range.clamp(0.01, 1e6),
        LightKind::Directional { .. } | LightKind::Flat { .. } => 1e9,
    }
}

fn open_sky(frame: &Frame) -> Vec3 {
    let Some(sky) = frame.sky.as_ref().filter(|sky| sky.illuminates) else { return linear(frame.ambient) * 1.35 };
    let Some(map) = &sky.map else {
        return linear(sky.zenith_color).lerp(linear(frame.background), 0.1) * sky.brightness;
    };
    let cube = map.bitmap.to_cube();
    let light = |at: usize| match cube.texels() {
        Texels::Bytes(texels) => texel_color(texels[at]),
        Texels::Light(texels) => texels[at].into(),
    };
    // A texel takes up less of the sphere the farther it is from the middle of its face.
    let weighed = Bitmap::cube_directions(cube.size().x)
        .enumerate()
        .filter(|(_, towards)| towards.y > 0.0)
        .map(|(at, towards)| light(at).extend(1.0) * towards.y / towards.length_squared().powi(2));
    let sum: Vec4 = weighed.sum();
    sum.truncate() / sum.w * sky.brightness
}

/// Tells when [`open_sky`] has changed.
pub(super) fn sky_signature(frame: &Frame) -> impl std::hash::Hash + PartialEq + use<> {
    let bits = |color: Vec4| color.to_array().map(f32::to_bits);
    let sky = frame.sky.as_ref().filter(|sky| sky.illuminates).map(|sky| {
        (bits(sky.zenith_color.with_w(sky.brightness)), sky.map.as_ref().map(|map| Arc::as_ptr(&map.bitmap)))
    });
    (sky, bits(frame.ambient), bits(frame.background))
}

impl Tracer {
    /// `sky` is that of the last one, if that still holds.
    pub fn new(frame: &Frame, instances: &[&Instance], shapes: &mut Shapes, sky: Option<Vec3>) -> Self {
        let model = |instance: &Instance| &frame.models[instance.model as usize];
        let body = |instance: &&Instance| Body {
            shape: shapes.get(&model(instance).mesh),
            to_local: instance.world.inverse(),
            tint: linear(instance.tint),
            looks: frame.submesh_materials[model(instance).materials.clone()].to_vec(),
        };
        let around = |instance: &&Instance| {
            let bounds = model(instance).mesh.bounds();
            box_around(&instance.world, bounds.center(), bounds.size() + LIFT)
        };
        let shines = |light: &&Light| {
            light.intensity > 0.0 && light.world.is_finite() && !matches!(light.kind, LightKind::Flat { .. })
        };
        let lights: Vec<_> = frame.lights.iter().filter(shines).copied().collect();
        Self {
            bodies: instances.iter().map(body).collect(),
            tree: tree_of(instances.iter().map(around)),
            looks: frame.materials.iter().map(|material| Look::new(frame, material)).collect(),
            light_tree: tree_of(
                lights
                    .iter()
                    .map(|light| Aabb::from_half_extents(light.world.translation.into(), Vec3::splat(reach(light)))),
            ),
            lights,
            sky: sky.unwrap_or_else(|| open_sky(frame)),
        }
    }

    pub fn bounds(&self) -> Option<Aabb> {
        (!self.bodies.is_empty()).then(|| self.tree.root_aabb())
    }

    fn look(&self, body: &Body, triangle: u32) -> &Look {
        &self.looks[body.looks[body.shape.submesh_of(triangle)] as usize]
    }

    /// The body, and the distance with the triangle.
    fn nearest(&self, origin: Vec3, direction: Vec3, most: f32) -> Option<(u32, (f32, u32))> {
        let ray = Ray::new(origin, direction);
        self.tree.find_best(
            most,
            |node, best| node.cast_ray(&ray, best),
            |number, best| {
                let body = &self.bodies[number as usize];
                let (origin, direction) =
                    (body.to_local.transform_point3(origin), body.to_local.transform_vector3(direction));
                body.shape
                    .cast(origin, direction, best, |triangle| self.look(body, triangle).is_solid)
                    .map(|(triangle, distance)| (distance, triangle))
            },
        )
    }

    pub fn cast(&self, origin: Vec3, direction: Vec3, most: f32) -> Option<Hit> {
        let (number, (distance, triangle)) = self.nearest(origin, direction, most)?;
        let body = &self.bodies[number as usize];
        let (look, corners) = (self.look(body, triangle), body.shape.corners(triangle));
        let [a, b, c] = corners.map(|corner| corner.position);
        let front = (body.to_local.matrix3.transpose() * (b - a).cross(c - a)).normalize_or(-direction);
        let (_, shares) =
            crossing(body.to_local.transform_point3(origin), body.to_local.transform_vector3(direction), [a, b, c])
                .unwrap_or_default();
        let uv = (corners[0].uv * (1.0 - shares.element_sum()) + corners[1].uv * shares.x + corners[2].uv * shares.y)
            * look.repeat;
        let texel = |map: &Arc<Bitmap>| {
            let size = map.size().truncate();
            texel_color(map.under((uv.fract_gl() * size.as_vec2()).as_uvec2().min(size - 1), size))
        };
        let [color, glow] = look
            .colors
            .each_ref()
            .map(|(color, map)| *color * map.as_ref().filter(|_| *color != Vec3::ZERO).map_or(Vec3::ONE, texel));
        let is_behind = front.dot(direction) > 0.0;
        Some(Hit {
            distance,
            normal: if is_behind { -front } else { front },
            is_back: is_behind && !look.has_two_sides,
            color: (color * body.tint * texel_color(corners[0].color)).min(Vec3::ONE),
            glow,
        })
    }

    /// What a white surface shows under the lights, as `lighting.wgsl` has it.
    pub fn direct_light(&self, point: Vec3, normal: Vec3) -> Vec3 {
        let point = point + normal * LIFT;
        let of = |light: &Light| {
            let (forward, offset) =
                (-Vec3::from(light.world.z_axis).normalize_or(Vec3::Z), Vec3::from(light.world.translation) - point);
            let (towards, distance) = if matches!(light.kind, LightKind::Directional { .. }) {
                (-forward, 1e6)
            } else {
                offset.normalize_and_length()
            };
            let mut strength = (1.0 - (distance / reach(light)).powi(2)).max(0.0);
            if let LightKind::Spot { angle, softness, .. } = light.kind {
                let (outer, inner) =
                    ((angle.to_radians() / 2.0).cos(), (angle.to_radians() / 2.0 * (1.0 - softness)).cos());
                strength *= ((-towards.dot(forward) - outer) / (inner - outer).max(1e-5)).clamp(0.0, 1.0);
            }
            let strength = strength * strength * normal.dot(towards);
            let is_lit = strength > 0.0 && !(light.shadows && self.nearest(point, towards, distance).is_some());
            if is_lit { linear(light.color) * light.intensity.min(1e4) * strength } else { Vec3::ZERO }
        };
        self.light_tree.intersect_aabb(&Aabb::new(point, point)).map(|light| of(&self.lights[light as usize])).sum()
    }
}

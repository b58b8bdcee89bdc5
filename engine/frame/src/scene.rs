use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::{Interface, Material, Mesh, Particle, Swarm};

/// Everything that one picture shows.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub background: Vec4,
    pub ambient: Vec4,
    pub fog: Option<Fog>,
    /// Seconds, for animated shader programs.
    pub time: f32,
    /// Later cameras draw over earlier ones.
    pub cameras: Vec<Camera>,
    pub lights: Vec<Light>,
    pub instances: Vec<Instance>,
    pub meshes: Vec<Arc<Mesh>>,
    pub materials: Vec<Material>,
    pub particles: Vec<Particle>,
    pub swarms: Vec<Swarm>,
    pub interface: Interface,
}

impl Frame {
    /// The lowest and highest corner of a box around all its models.
    pub fn bounds(&self) -> Option<(Vec3, Vec3)> {
        let around = |instance: &Instance| {
            let (bounds, basis) = (self.meshes[instance.mesh as usize].bounds(), instance.world.matrix3.abs());
            let (center, reach) = (instance.world.transform_point3(bounds.center()), basis * (bounds.size() / 2.0));
            (center - reach, center + reach)
        };
        self.instances.iter().map(around).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// Empties the lists and keeps their memory.
    pub fn clear(&mut self) {
        self.cameras.clear();
        self.lights.clear();
        self.instances.clear();
        self.meshes.clear();
        self.materials.clear();
        self.particles.clear();
        self.swarms.clear();
        self.interface.quads.clear();
        self.interface.pictures.clear();
    }
}

/// Models fade to `color` between two distances from the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    pub color: Vec4,
    pub start: f32,
    pub end: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// It looks along −Z; scale has no effect.
    pub world: Affine3A,
    /// Vertical, in degrees.
    pub fov: f32,
    pub near: f32,
    pub far: f32,
    /// x, y, width and height in 0..1 from the top left.
    pub viewport: Vec4,
}

impl Default for Camera {
    fn default() -> Self {
        Self { world: Affine3A::IDENTITY, fov: 60.0, near: 0.1, far: 1000.0, viewport: Vec4::new(0.0, 0.0, 1.0, 1.0) }
    }
}

impl Camera {
    /// The origin and direction of the ray through `point` (0..1 from the top left of a picture whose width over
    /// height is `aspect`), if the point lies in the viewport.
    pub fn ray(&self, point: Vec2, aspect: f32) -> Option<(Vec3, Vec3)> {
        let local = (point - self.viewport.xy()) / self.viewport.zw();
        if !(local.cmpge(Vec2::ZERO).all() && local.cmple(Vec2::ONE).all()) {
            return None;
        }
        let half_height = (self.fov.to_radians() / 2.0).tan();
        let half_width = half_height * aspect * self.viewport.z / self.viewport.w;
        let towards = Vec3::new((2.0 * local.x - 1.0) * half_width, (1.0 - 2.0 * local.y) * half_height, -1.0);
        let pose = self.pose();
        Some((pose.translation.into(), pose.transform_vector3(towards).try_normalize()?))
    }

    /// Where a point shows, in 0..1 of the picture; none if it is behind the camera.
    pub fn project(&self, point: Vec3, aspect: f32) -> Option<Vec2> {
        let local = self.pose().inverse().transform_point3(point);
        let half_height = (self.fov.to_radians() / 2.0).tan() * -local.z;
        let half = Vec2::new(aspect * self.viewport.z / self.viewport.w, -1.0) * half_height;
        (local.z < 0.0).then(|| self.viewport.xy() + (local.truncate() / half + 1.0) / 2.0 * self.viewport.zw())
    }

    pub fn is_on_screen(&self) -> bool {
        true
    }

    /// `world` without its scale and shear.
    pub fn pose(&self) -> Affine3A {
        let back = self.world.z_axis.normalize_or(glam::Vec3A::Z);
        let right = self.world.y_axis.cross(back).normalize_or(back.any_orthonormal_vector());
        Affine3A::from_cols(right, back.cross(right), back, self.world.translation)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// It shines along −Z.
    pub world: Affine3A,
    pub kind: LightKind,
    pub color: Vec4,
    pub intensity: f32,
    pub shadows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Directional {
        shadow_distance: f32,
    },
    Point {
        range: f32,
    },
    /// `angle` is the cone's whole width in degrees, and `softness` the share of it that fades.
    Spot {
        range: f32,
        angle: f32,
        softness: f32,
    },
}

/// One model. It is not drawn if an index is out of range or `world` is not finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    pub world: Affine3A,
    pub tint: Vec4,
    /// Into [`Frame::meshes`].
    pub mesh: u32,
    /// Into [`Frame::materials`].
    pub material: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rays_start_inside_the_viewport_only() {
        let camera = Camera { fov: 90.0, viewport: Vec4::new(0.5, 0.0, 0.5, 1.0), ..Camera::default() };
        assert_eq!(camera.ray(Vec2::new(0.25, 0.5), 2.0), None);
        let (_, direction) = camera.ray(Vec2::new(1.0, 0.0), 2.0).unwrap();
        assert!(direction.abs_diff_eq(Vec3::new(1.0, 1.0, -1.0).normalize(), 1e-5));
    }
}

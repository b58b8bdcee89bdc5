use glam::camera::rh::proj::directx as project;
use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_base::Name;

use crate::Layers;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// It looks along −Z; scale has no effect.
    pub world: Affine3A,
    pub projection: Projection,
    /// Vertical, in degrees.
    pub fov: f32,
    pub near: f32,
    pub far: f32,
    /// x, y, width and height in 0..1 from the top left.
    pub viewport: Vec4,
    pub output: Output,
    pub layers: Layers,
    /// By how many pixels a simpler mesh may stray. With zero none is used.
    pub detail_error: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    Perspective,
    /// It shows so many metres from bottom to top.
    Orthographic {
        height: f32,
        pixels_per_meter: f32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    Screen,
    Window(Name),
    /// Into [`Frame::camera_textures`](crate::Frame::camera_textures).
    Texture(u32),
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            world: Affine3A::IDENTITY,
            projection: Projection::Perspective,
            fov: 60.0,
            near: 0.1,
            far: 1000.0,
            viewport: Vec4::new(0.0, 0.0, 1.0, 1.0),
            output: Output::Screen,
            layers: Layers::ALL,
            detail_error: 0.0,
        }
    }
}

impl Camera {
    pub fn is_on_screen(&self) -> bool {
        self.output == Output::Screen
    }

    /// Gives pixel art a whole zoom in a picture of this size, and puts the picture's corner on the grid of its pixels.
    pub fn fit_to_pixels(&mut self, picture: Vec2) {
        let Projection::Orthographic { height, pixels_per_meter } = &mut self.projection else { return };
        let pixels =
            ((self.viewport.xy() + self.viewport.zw()) * picture).round() - (self.viewport.xy() * picture).round();
        let zoom = (pixels.y / (*height * *pixels_per_meter)).round();
        if *pixels_per_meter > 0.0 && zoom >= 1.0 {
            let scale = zoom * *pixels_per_meter;
            *height = pixels.y / scale;
            let corner = self.world.translation.truncate() * scale - pixels / 2.0;
            // Not quite on the grid, so that no edge of a sprite falls on the middle of a pixel.
            let snapped = (corner.round() + pixels / 2.0 + 0.125) / scale;
            self.world.translation = snapped.extend(self.world.translation.z).into();
        }
    }

    /// Half the width and height of what it shows at a distance, in a picture whose width over height is `aspect`.
    pub fn half_size(&self, distance: f32, aspect: f32) -> Vec2 {
        let half_height = match self.projection {
            Projection::Perspective => (self.fov.clamp(0.1, 179.0).to_radians() / 2.0).tan() * distance,
            Projection::Orthographic { height, .. } => height / 2.0,
        };
        Vec2::new(aspect * self.viewport.z / self.viewport.w, 1.0) * half_height
    }

    /// Depth runs from 1 near to 0 far, which keeps a float's precision even over the whole range.
    pub fn lens(&self, aspect: f32) -> Mat4 {
        let (half, near) = (self.half_size(1.0, aspect), self.near.max(1e-4));
        let far = self.far.max(near * 1.01);
        match self.projection {
            Projection::Perspective => project::perspective(2.0 * half.y.atan(), half.x / half.y, far, near),
            Projection::Orthographic { .. } => project::orthographic(-half.x, half.x, -half.y, half.y, far, near),
        }
    }

    /// The origin and direction of the ray through `point`, in 0..1 from the picture's top left, if the point lies in
    /// the viewport.
    pub fn ray(&self, point: Vec2, aspect: f32) -> Option<(Vec3, Vec3)> {
        let local = (point - self.viewport.xy()) / self.viewport.zw();
        if !(local.cmpge(Vec2::ZERO).all() && local.cmple(Vec2::ONE).all()) {
            return None;
        }
        let (across, pose) = ((2.0 * local - 1.0) * Vec2::new(1.0, -1.0), self.pose());
        let at = |distance: f32| (across * self.half_size(distance, aspect)).extend(-distance);
        Some((pose.transform_point3(at(0.0)), pose.transform_vector3(at(1.0) - at(0.0)).try_normalize()?))
    }

    /// Where a point shows, in 0..1 of the picture; none if it is behind the camera.
    pub fn project(&self, point: Vec3, aspect: f32) -> Option<Vec2> {
        let local = self.pose().inverse().transform_point3(point);
        let half = self.half_size(-local.z, aspect) * Vec2::new(1.0, -1.0);
        (local.z < 0.0).then(|| self.viewport.xy() + (local.truncate() / half + 1.0) / 2.0 * self.viewport.zw())
    }

    /// `world` without its scale and shear.
    pub fn pose(&self) -> Affine3A {
        let back = self.world.z_axis.normalize_or(glam::Vec3A::Z);
        let right = self.world.y_axis.cross(back).normalize_or(back.any_orthonormal_vector());
        Affine3A::from_cols(right, back.cross(right), back, self.world.translation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rays_start_inside_the_viewport_and_project_back() {
        let mut camera = Camera { fov: 90.0, viewport: Vec4::new(0.5, 0.0, 0.5, 1.0), ..Camera::default() };
        assert_eq!(camera.ray(Vec2::new(0.25, 0.5), 2.0), None);
        let (_, direction) = camera.ray(Vec2::new(1.0, 0.0), 2.0).unwrap();
        assert!(direction.abs_diff_eq(Vec3::new(1.0, 1.0, -1.0).normalize(), 1e-5));
        for projection in [Projection::Perspective, Projection::Orthographic { height: 4.0, pixels_per_meter: 0.0 }] {
            camera.projection = projection;
            let (origin, direction) = camera.ray(Vec2::new(0.6, 0.2), 2.0).unwrap();
            assert!(camera.project(origin + direction * 7.0, 2.0).unwrap().abs_diff_eq(Vec2::new(0.6, 0.2), 1e-5));
        }
    }
}

//! A camera of the maker's own, which flies through the scene and is no part of it.

use glam::{Affine3A, EulerRot, Quat, Vec2, Vec3, Vec4};
use lindwurm_frame::{Camera, Projection};
use rustc_hash::FxHashSet;
use web_time::Instant;
use winit::event::MouseButton;
use winit::keyboard::KeyCode;

const RADIANS_A_PIXEL: f32 = 0.004;
const METRES_A_SECOND: f32 = 8.0;
/// Of a perspective: dragging keeps pace with what is so far away.
const PAN_DISTANCE: f32 = 10.0;
const WAYS: [(KeyCode, Vec3); 6] = [
    (KeyCode::KeyW, Vec3::NEG_Z),
    (KeyCode::KeyS, Vec3::Z),
    (KeyCode::KeyA, Vec3::NEG_X),
    (KeyCode::KeyD, Vec3::X),
    (KeyCode::KeyQ, Vec3::NEG_Y),
    (KeyCode::KeyE, Vec3::Y),
];

#[derive(Default)]
pub(super) struct FreeCamera {
    /// None while the game's cameras show.
    pub camera: Option<Camera>,
    /// The button that steers it.
    pub held: Option<MouseButton>,
    keys: FxHashSet<KeyCode>,
    flown: Option<Instant>,
}

impl FreeCamera {
    /// It starts where the game's camera is.
    pub fn begin(&mut self, seen_through: Option<Camera>) -> &mut Camera {
        let from = seen_through.unwrap_or_default();
        self.camera.get_or_insert(Camera { world: from.pose(), viewport: Vec4::new(0.0, 0.0, 1.0, 1.0), ..from })
    }

    pub fn release(&mut self) {
        self.held = None;
        self.keys.clear();
    }

    /// Says whether the key steers it.
    pub fn key(&mut self, key: KeyCode, is_pressed: bool) -> bool {
        if is_pressed && self.held.is_some() {
            self.keys.insert(key);
        } else {
            self.keys.remove(&key);
        }
        is_pressed && self.held.is_some()
    }

    /// The pointer has moved by so many pixels, in a window so high.
    pub fn drag(&mut self, by: Vec2, height: f32) {
        let Some(camera) = self.camera.as_mut().filter(|_| self.held.is_some()) else { return };
        if self.held == Some(MouseButton::Middle) || camera.projection != Projection::Perspective {
            let metres = by * Vec2::new(-2.0, 2.0) * camera.half_size(PAN_DISTANCE, 1.0).y / height;
            camera.world *= Affine3A::from_translation(metres.extend(0.0));
        } else {
            let (yaw, pitch, _) = Quat::from_affine3a(&camera.world).to_euler(EulerRot::YXZ);
            let turned = Quat::from_euler(
                EulerRot::YXZ,
                yaw - by.x * RADIANS_A_PIXEL,
                (pitch - by.y * RADIANS_A_PIXEL).clamp(-1.55, 1.55),
                0.0,
            );
            camera.world = Affine3A::from_rotation_translation(turned, camera.world.translation.into());
        }
    }

    pub fn zoom(&mut self, seen_through: Option<Camera>, notches: f32) {
        let camera = self.begin(seen_through);
        match &mut camera.projection {
            Projection::Perspective => camera.world *= Affine3A::from_translation(Vec3::Z * notches),
            Projection::Orthographic { height, pixels_per_meter } => {
                (*height, *pixels_per_meter) =
                    ((*height * lindwurm_base::math::pow(1.15, notches)).clamp(0.01, 1e5), 0.0);
            }
        }
    }

    /// Brings a point to the middle of the picture, without turning.
    pub fn look_at(&mut self, seen_through: Option<Camera>, point: Vec3) {
        let camera = self.begin(seen_through);
        let away = if camera.projection == Projection::Perspective {
            6.0
        } else {
            (camera.world.translation - glam::Vec3A::from(point)).dot(camera.world.z_axis)
        };
        camera.world.translation = glam::Vec3A::from(point) + camera.world.z_axis * away;
    }

    pub fn fly(&mut self) {
        let now = Instant::now();
        let seconds = self.flown.replace(now).map_or(0.0, |then| (now - then).as_secs_f32().min(0.25));
        let way: Vec3 = WAYS.iter().filter(|(key, _)| self.keys.contains(key)).map(|(_, way)| way).sum();
        let haste = if self.keys.contains(&KeyCode::ShiftLeft) { 4.0 } else { 1.0 };
        if let Some(camera) = &mut self.camera {
            camera.world *= Affine3A::from_translation(way * METRES_A_SECOND * haste * seconds);
        }
    }
}

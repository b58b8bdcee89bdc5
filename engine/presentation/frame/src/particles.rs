use std::ops::Range;

use glam::{Vec3, Vec4};
use lindwurm_assets::Map;

/// A square that faces the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Particle {
    pub position: Vec3,
    /// Its width in metres.
    pub size: f32,
    /// Brighter than white makes it bloom.
    pub color: Vec4,
    /// Counter-clockwise, in radians.
    pub angle: f32,
}

/// Particles that are drawn together.
#[derive(Clone, Debug)]
pub struct Swarm {
    /// Into [`Frame::particles`](crate::Frame::particles).
    pub particles: Range<u32>,
    pub map: Option<Map>,
    /// Their light is added to what is behind them.
    pub glows: bool,
}

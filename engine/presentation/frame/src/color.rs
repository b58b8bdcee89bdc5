use glam::{Vec3, Vec4};

/// The light of an sRGB colour.
pub fn linear(srgb: Vec4) -> Vec3 {
    srgb.truncate().map(|c| if c > 0.04045 { ((c.min(100.0) + 0.055) / 1.055).powf(2.4) } else { c.max(0.0) / 12.92 })
}

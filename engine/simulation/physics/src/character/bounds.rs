use glam::DVec3;

/// A box along the axes, in doubles.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    pub fn between(a: DVec3, b: DVec3) -> Self {
        Self { low: a.min(b), high: a.max(b) }
    }

    pub fn with(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    /// All that it covers when it is moved by any point of `way`.
    pub fn swept(self, way: Self) -> Self {
        Self { low: self.low + way.low, high: self.high + way.high }
    }

    pub fn contains(self, other: Self) -> bool {
        other.low.cmpge(self.low).all() && other.high.cmple(self.high).all()
    }

    /// The shortest way from another to it, which is zero if they meet.
    pub fn way_from(self, other: Self) -> DVec3 {
        (self.low - other.high).max(DVec3::ZERO) + (self.high - other.low).min(DVec3::ZERO)
    }
}

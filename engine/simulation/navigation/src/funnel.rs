//! The shortest line through a row of portals.

use glam::Vec3;

use crate::tile::side;

/// Its corners after the start, with the end as the last.
pub(crate) fn pull_taut(start: Vec3, portals: &[[Vec3; 2]], end: Vec3) -> Vec<Vec3> {
    let (mut corners, mut apex, mut next) = (Vec::new(), start, 0);
    // The funnel's two sides, each with the portal that it is an end of.
    let mut sides = [(start, 0); 2];
    while next <= portals.len() {
        let (ends, mut resumed) = (portals.get(next).copied().unwrap_or([end; 2]), next);
        for (own, sign) in [(0, 1.0), (1, -1.0)] {
            let (other, of_other) = sides[1 - own];
            if side(apex, sides[own].0, ends[own]) * sign > 0.0 {
                continue;
            }
            if sides[own].0 == apex || other == apex || side(apex, other, ends[own]) * sign >= 0.0 {
                sides[own] = (ends[own], next);
                continue;
            }
            corners.push(other);
            apex = other;
            sides = [(other, of_other); 2];
            resumed = of_other;
            break;
        }
        next = resumed + 1;
    }
    corners.push(end);
    corners.dedup();
    corners
}

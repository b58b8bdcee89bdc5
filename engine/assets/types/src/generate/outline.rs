//! Lines and loops of points in a plane.

use glam::Vec2;

use super::{Flaw, MAX_POINTS};

/// Cuts every corner `times` times. A point that is given twice stays sharp, and so do the ends of an open line.
pub(super) fn rounded(points: &[Vec2], is_loop: bool, times: u32, field: &'static str) -> Result<Vec<Vec2>, Flaw> {
    if let Some(at) = points.iter().position(|point| !point.is_finite()) {
        return Err(Flaw::new(field, Some(at), "a point is not a finite number"));
    }
    if points.len() << times.min(16) > MAX_POINTS {
        return Err(Flaw::new(
            field,
            None,
            format!("an outline may have {MAX_POINTS} points, and each `rounding` doubles them"),
        ));
    }
    let mut points = points.to_vec();
    for _ in 0..times {
        let ends = points.first().copied().zip(points.last().copied()).filter(|_| !is_loop);
        let edges = edges(&points).take(points.len().saturating_sub(usize::from(!is_loop)));
        let cut = edges.flat_map(|(from, to)| [from + (to - from) * 0.25, from + (to - from) * 0.75]);
        points = ends.map(|ends| ends.0).into_iter().chain(cut).chain(ends.map(|ends| ends.1)).collect();
    }
    points.dedup();
    if is_loop && points.len() > 1 && points.first() == points.last() {
        points.pop();
    }
    Ok(points)
}

/// Of a loop.
pub(super) fn edges(points: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> + Clone {
    points.iter().copied().zip(points.iter().copied().cycle().skip(1))
}

/// Positive if the loop runs counter-clockwise.
pub(super) fn area(points: &[Vec2]) -> f32 {
    edges(points).map(|(from, to)| from.perp_dot(to)).sum::<f32>() / 2.0
}

pub(super) fn contains(points: &[Vec2], point: Vec2) -> bool {
    let passes = |(from, to): &(Vec2, Vec2)| {
        (from.y > point.y) != (to.y > point.y)
            && point.x < from.x + (point.y - from.y) / (to.y - from.y) * (to.x - from.x)
    };
    edges(points).filter(passes).count() % 2 == 1
}

/// A point at which the edges of these loops cross.
pub(super) fn crossing(loops: &[Vec<Vec2>]) -> Option<Vec2> {
    let all: Vec<_> = loops.iter().flat_map(|points| edges(points)).collect();
    let meeting = |(a, b): (Vec2, Vec2), (c, d): (Vec2, Vec2)| {
        let turn = (b - a).perp_dot(d - c);
        let (along_first, along_second) = ((c - a).perp_dot(d - c) / turn, (c - a).perp_dot(b - a) / turn);
        let is_inside = |share: f32| share > 1e-3 && share < 1.0 - 1e-3;
        let is_parallel = turn.abs() <= 1e-4 * (b - a).length() * (d - c).length();
        (is_inside(along_first) && is_inside(along_second) && !is_parallel).then(|| a.lerp(b, along_first))
    };
    (0..all.len()).find_map(|first| all[..first].iter().find_map(|&second| meeting(all[first], second)))
}

/// For each point and then the first again, the share of the loop that comes before it.
pub(super) fn shares(points: &[Vec2], is_loop: bool) -> Vec<f32> {
    let mut lengths = vec![0.0];
    for (from, to) in edges(points).take(points.len() - usize::from(!is_loop)) {
        lengths.push(lengths[lengths.len() - 1] + from.distance(to));
    }
    lengths.iter().map(|length| length / lengths[lengths.len() - 1]).collect()
}

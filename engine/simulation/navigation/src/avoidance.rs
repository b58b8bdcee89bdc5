//! Velocities that keep walkers from running into each other. Each tries some around the one that it wants, and judges them by
//! how soon they would end in a collision.

use glam::Vec2;

/// In seconds: a collision that is farther off than this does not count.
const HORIZON: f32 = 1.5;
/// The cosine and sine of 0, 20, 45, 70, 90 and 120 degrees.
const TURNS: [Vec2; 6] =
    [Vec2::X, Vec2::new(0.94, 0.342), Vec2::new(0.707, 0.707), Vec2::new(0.342, 0.94), Vec2::Y, Vec2::new(-0.5, 0.866)];

/// As seen from above.
#[derive(Clone, Copy, Debug)]
pub struct Walker {
    pub position: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
}

fn time_to_collision(offset: Vec2, closing: Vec2, reach: f32) -> f32 {
    let (approach, gap) = (offset.dot(closing), offset.length_squared() - reach * reach);
    let discriminant = approach * approach - closing.length_squared() * gap;
    if approach <= 0.0 || discriminant <= 0.0 {
        f32::MAX
    } else {
        ((approach - discriminant.sqrt()) / closing.length_squared()).max(0.0)
    }
}

/// The best first. Standing still is always among them.
pub fn velocities(own: Walker, wanted: Vec2, others: &[Walker]) -> impl Iterator<Item = Vec2> + use<> {
    let speed = wanted.length().max(1e-3);
    let danger = |velocity: Vec2| {
        let time = |other: &Walker| {
            // One that walks does its half of the dodging.
            let closing =
                if other.velocity.length() < 0.1 { velocity } else { 2.0 * velocity - own.velocity - other.velocity };
            time_to_collision(other.position - own.position, closing, own.radius + other.radius)
        };
        let soonest = others.iter().map(time).fold(HORIZON, f32::min);
        if velocity == Vec2::ZERO { 0.6 } else { 0.45 / (0.1 + soonest) - 0.45 / (0.1 + HORIZON) }
    };
    let mut tried = [(f32::MAX, Vec2::ZERO); 1 + 4 * TURNS.len()];
    tried[0] = (0.0, wanted);
    let mut count = 2;
    if danger(wanted) > 0.0 {
        let turned = TURNS.iter().flat_map(|&turn| [turn, turn * Vec2::new(1.0, -1.0)]).skip(1);
        count = 0;
        for velocity in turned.flat_map(|turn| [1.0, 0.5].map(|pace| turn.rotate(wanted) * pace)).chain([Vec2::ZERO]) {
            // Two that meet head on must not both step to the same side.
            let habit = if wanted.perp_dot(velocity) < 0.0 { 0.03 } else { 0.0 };
            tried[count] = (
                (velocity.distance(wanted) + 0.35 * velocity.distance(own.velocity)) / speed + habit + danger(velocity),
                velocity,
            );
            count += 1;
        }
        tried[..count].sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    tried.into_iter().take(count).map(|(_, velocity)| velocity)
}

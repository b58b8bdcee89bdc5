//! The scene of `tests/bench/worlds.py` in rapier alone. Prints the median milliseconds of a step.

use std::time::Instant;

use glam::Vec3;
use rapier3d::prelude::{CoefficientCombineRule, ColliderBuilder, PhysicsWorld, RigidBodyBuilder};

fn main() {
    let mut world = PhysicsWorld::new();
    for (x, y, z) in [(0.0, -15.0, 0.0), (30.0, 14.0, 0.0), (-30.0, 14.0, 0.0), (0.0, 14.0, 30.0), (0.0, 14.0, -30.0)] {
        world.insert_collider(ColliderBuilder::cuboid(15.0, 15.0, 15.0).translation(Vec3::new(x, y, z)), None);
    }
    for n in 0..2000 {
        let at =
            Vec3::new((n % 20) as f32 * 1.3 - 12.4, (n / 400) as f32 * 1.3 + 1.0, (n / 20 % 20) as f32 * 1.3 - 12.4);
        let body =
            RigidBodyBuilder::dynamic().translation(at).linvel(Vec3::new((n % 7 - 3) as f32, 0.0, (n % 5 - 2) as f32));
        let shape = if n % 2 == 0 { ColliderBuilder::ball(0.5) } else { ColliderBuilder::cuboid(0.5, 0.5, 0.5) };
        world.insert(body, shape.mass(1.0).restitution(0.9).restitution_combine_rule(CoefficientCombineRule::Max));
    }
    let step = |_| {
        let began = Instant::now();
        world.step();
        began.elapsed().as_secs_f64() * 1000.0
    };
    let mut times: Vec<_> = (0..240).map(step).collect::<Vec<_>>().split_off(30);
    times.sort_by(f64::total_cmp);
    println!("{}", times[times.len() / 2]);
}

//! Sweeps over shapes, speeds, slopes and sizes, and seeded random levels.

use std::fmt::Write;

use crate::harness::{compile, pass_tests};

/// Each is 2 m high, with its middle at the entity's position.
const SHAPES: [&str; 4] = [
    "shape capsule; size 1 2 1",
    "shape capsule; size 1 2 1; radius 0.25",
    "shape cylinder; size 1 2 1; radius 0.4",
    "size 0.7 2 0.7",
];

const BLOCK: &str = "Game { start s }\nclass Block extends=Entity { Collider }\n";

fn passes(markup: &str, what: &str) {
    assert!(pass_tests(&mut compile([("game.kdl", format!("{BLOCK}{markup}"))]), what) > 0);
}

fn pairs<A: Copy, B: Copy>(a: &[A], b: &[B]) -> Vec<(A, B)> {
    a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b))).collect()
}

/// One of each shape at each speed, side by side from z = 0 to 60.
fn walkers(speeds: &[f32], height: f32) -> String {
    let mut markup = String::new();
    for (lane, (shape, speed)) in pairs(&SHAPES, speeds).into_iter().enumerate() {
        let place = format!("position 0 {height} {}", 3 * lane);
        writeln!(markup, "Walker {{ {place}; collider {{ {shape} }}; character.speed {speed} }}").unwrap();
    }
    markup
}

#[test]
fn any_flight_within_the_step_height_is_climbed_with_a_smooth_camera() {
    for ((rise, tread), askew) in pairs(&pairs(&[0.08_f32, 0.17, 0.24, 0.29], &[0.2_f32, 0.3, 1.0]), &[0.0, 0.5]) {
        let step = |n: u8| {
            let (top, front) = (rise * f32::from(n + 1), 2.0 + tread * f32::from(n));
            format!("Block {{ position {} {} 30; scale 40 {top} 200 }}\n", front + 20.0, top / 2.0)
        };
        let markup = format!(
            r#"class Walker extends=Entity {{
                field seen float default=1.01
                field jolt float
                Collider
                Character {{ direction 1 0 {askew} }}
                on late_tick """
                    let now = position.y + character.camera_offset
                    jolt = max(jolt, abs(now - seen) - character.speed * dt * {rise} / {tread})
                    seen = now
                    if position.x > 10 {{ character.direction = vec3(0) }}
                    """
            }}
            Scene s {{ Block {{ position 0 -0.5 30; scale 90 1 200 }}; {}{} }}
            Test up {{
                step 900
                expect "all(Walker).filter(|it| abs(it.position.y - 1.01 - 6 * {rise}) > 0.01).map(|it| it.position) == []"
                expect "all(Walker).filter(|it| it.character.speed < 10 and it.jolt > {rise} / 3).map(|it| it.jolt) == []"
            }}"#,
            (0..6).map(step).collect::<String>(),
            walkers(&[0.9, 2.5, 6.0, 14.0], 1.01),
        );
        passes(&markup, &format!("steps {rise} high and {tread} deep, {askew} askew"));
    }
}

#[test]
fn a_step_that_is_too_high_stops_it_and_it_stays_grounded_along_it() {
    for height in [0.34, 0.45, 0.8, 3.0] {
        let markup = format!(
            r#"class Walker extends=Entity {{
                field aloft int
                Collider
                Character {{ direction 1 0 0.05 }}
                on late_tick "if game.tick_count > 2 and not character.grounded {{ aloft += 1 }}"
            }}
            Scene s {{ Block {{ position 0 -0.5 30; scale 9000 1 9000 }}; Block {{ position 7 0 30; scale 10 {} 200 }}; {} }}
            Test stop {{
                step 240
                expect "all(Walker).filter(|it| it.aloft > 0 or it.position.x > 2 or abs(it.position.y - 1.01) > 0.005).map(|it| it.position) == []"
            }}"#,
            2.0 * height,
            walkers(&[1.0, 4.0, 15.0], 1.01),
        );
        passes(&markup, &format!("a step of {height}"));
    }
}

#[test]
fn slopes_are_walked_up_to_the_limit_and_are_banks_past_it() {
    for degrees in [5.0_f32, 20.0, 35.0, 44.0, 52.0, 65.0, 80.0] {
        let (sine, cosine) = degrees.to_radians().sin_cos();
        let (x, y) = (2.0 + 100.0 * cosine + 0.5 * sine, 100.0 * sine - 0.5 * cosine);
        let wrong = if degrees < 45.0 { "it.position.x < 3" } else { "it.position.y > 1.35" };
        let markup = format!(
            r#"class Walker extends=Entity {{
                field aloft int
                Collider
                Character {{ direction 1 0 0; max_slope 45 }}
                on late_tick "if game.tick_count > 2 and not character.grounded {{ aloft += 1 }}"
            }}
            Scene s {{
                Block {{ position 0 -0.5 30; scale 90 1 200 }}
                Block {{ position {x} {y} 30; scale 200 1 200; rotation 0 0 {degrees} }}; {}
            }}
            Test up {{ step 300; expect "all(Walker).filter(|it| it.aloft > 0 or {wrong}).map(|it| it.position) == []" }}"#,
            walkers(&[1.5, 4.0, 12.0], 1.01),
        );
        passes(&markup, &format!("a slope of {degrees}"));
    }
}

#[test]
fn in_a_random_level_no_character_leaves_sticks_or_gains_energy() {
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut between = |low: f32, high: f32| low + (high - low) * random.f32();
        let mut level = String::new();
        for (x, z, scale) in [(10, 0, "0.1 80 20"), (-10, 0, "0.1 80 20"), (0, 10, "20 80 0.1"), (0, -10, "20 80 0.1")]
        {
            writeln!(level, "Block {{ position {x} 0 {z}; scale {scale} }}").unwrap();
        }
        for (number, shape) in ["box", "sphere", "cylinder", "mesh", "convex"].iter().cycle().take(40).enumerate() {
            let place = format!("{} {} {}", between(-9.0, 9.0), between(-0.5, 1.5), between(-9.0, 9.0));
            let turn = format!("{} {} {}", between(-90.0, 90.0), between(0.0, 360.0), between(-90.0, 90.0));
            let scale = format!("{} {} {}", between(0.3, 4.0), between(0.1, 2.0), between(0.3, 4.0));
            let mesh = ["cone", "cube", "capsule"][number % 3];
            let parts = format!("Model {{ mesh {mesh} }}; Collider {{ shape {shape} }}");
            writeln!(level, "Entity {{ position {place}; rotation {turn}; scale {scale}; {parts} }}").unwrap();
        }
        for (number, (shape, speed)) in pairs(&SHAPES, &[3, 12]).into_iter().enumerate() {
            let place = format!("position {} 8 0", 2 * number as i32 - 7);
            writeln!(level, "Walker {{ {place}; collider {{ {shape} }}; character.speed {speed} }}").unwrap();
        }
        let markup = format!(
            r#"class Walker extends=Entity {{
                field stuck int
                field before vec3
                Collider
                Character
                on late_tick """
                    if game.tick_count % 25 == 0 {{ character.direction = vec3(random() - 0.5, 0, random() - 0.5).normalized() }}
                    if game.tick_count % 110 == 0 {{ character.jump(1) }}
                    assert(abs(position.x) < 10 and abs(position.z) < 10 and position.y > 0.99, 'it left at {{position}}')
                    let flat = character.velocity * vec3(1, 0, 1)
                    assert(character.velocity.y < 4.5 and flat.length() < character.speed + 14, 'it gained {{character.velocity}}')
                    stuck = if not character.grounded and distance(position, before) < 0.0001 {{ stuck + 1 }} else {{ 0 }}
                    assert(stuck < 30, 'it hangs at {{position}}')
                    before = position
                    """
            }}
            Scene s {{ Block {{ position 0 -0.05 0; scale 20 0.1 20 }}; {level} }}
            Test roam {{ seed {seed}; step 1200; expect "count(Walker) == 8" }}"#
        );
        passes(&markup, &format!("level {seed}"));
    }
}

#[test]
fn nothing_catches_on_the_seams_of_tiles() {
    let shapes =
        ["size 0.8", "shape sphere; radius 0.4", "shape cylinder; size 1 0.8 1; radius 0.4", "size 2.5 0.8 0.6"];
    for (shape, speed) in pairs(&shapes, &[0.7, 3.0, 11.0]) {
        let tiles: String = (-3..40).map(|x| format!("Block {{ position {x} -0.5 0; scale 1 1 3 }}\n")).collect();
        let markup = format!(
            r#"Scene s {{
                {tiles}
                Block {{ position 0 -0.5 9; scale 90 1 3 }}
                Puck tiled; Puck whole {{ position 0 0.4 9 }}
            }}
            class Puck extends=Entity {{
                position 0 0.4 0
                Collider {{ {shape} }}
                Body {{ friction 0.1 }}
                on tick "body.velocity.x = {speed}"
            }}
            Test slide {{ step 180; expect "distance(tiled.position + vec3(0, 0, 9), whole.position) < 0.03 * {speed} + 0.02" }}"#
        );
        passes(&markup, &format!("{shape} at {speed}"));
    }
}

#[test]
fn a_sensor_notices_what_crosses_it_within_a_tick() {
    for (speed, mover) in
        pairs(&[5, 60, 350], &["Body { gravity_scale 0; velocity V 0 0 }", "Body { kind kinematic; velocity V 0 0 }"])
    {
        let markup = format!(
            r#"Scene s {{
                Trigger line {{ field seen list<int>; position 3.3 0 0; scale 0.02 4 4; on touch "seen.push(1)"; on untouch "seen.push(0)" }}
                Entity {{ Collider {{ shape sphere; radius 0.05 }}; {} }}
            }}
            Test cross {{ step 60; expect "line.seen == [1, 0]" }}"#,
            mover.replace('V', &speed.to_string())
        );
        passes(&markup, &format!("{mover} at {speed}"));
    }
}

#[test]
fn fast_things_hit_each_other() {
    for (speed, radius) in pairs(&[20, 90, 350], &[0.03, 0.3]) {
        let ball = |side: i32| {
            format!(
                "position {} 0 0; Collider {{ shape sphere; radius {radius} }}; Body {{ fast #true; gravity_scale 0; velocity {} 0 0 }}",
                7.1 * side as f32,
                -side * speed
            )
        };
        let markup = format!(
            r#"Scene s {{ Entity a {{ {} }}; Entity b {{ {} }} }}
            Test meet {{ step 60; expect "a.position.x < b.position.x" }}"#,
            ball(-1),
            ball(1)
        );
        passes(&markup, &format!("{radius} at {speed}"));
    }
}

#[test]
fn no_mesh_is_too_absurd() {
    let mut random = fastrand::Rng::with_seed(3);
    let numbers = ["0", "0", "1", "-1", "1e-30", "1e-7", "1e7", "-1e20", "3e38", "0.5"];
    for _ in 0..40 {
        let mut mesh = String::new();
        for _ in 0..6 {
            writeln!(mesh, "v {}", [0; 3].map(|_| random.choice(numbers).unwrap()).join(" ")).unwrap();
        }
        for _ in 0..random.usize(1..6) {
            writeln!(mesh, "f {}", [0; 3].map(|_| random.u8(1..=6).to_string()).join(" ")).unwrap();
        }
        let markup = r#"class Odd extends=Entity { Model { mesh "odd.obj" }; Collider { shape mesh } }
            Scene s {
                Odd; Odd { collider.shape convex }; Odd { collider.sensor #true }
                Odd { position 0 1 0; Body }; Odd { position 1 1 0; Character }
                Block { position 0 1 0; Body }; Block { position 0 0.5 1; Character { direction 0 0 -1 } }
            }
            Test run { step 20; do "raycast(vec3(0, 5, 0), vec3(0, -1, 0))"; expect "all(Block).all(|it| is_finite(it.position.y))" }"#;
        let mut driver = compile([("game.kdl", format!("{BLOCK}{markup}")), ("odd.obj", mesh.clone())]);
        assert_eq!(pass_tests(&mut driver, &mesh), 1);
    }
}

#[test]
fn a_childs_collider_bounces_as_its_body_does() {
    passes(
        r#"Scene s {
        Block { position 0 -0.5 0; scale 200 1 200 }
        Entity ball { position 5 3 0; Collider { offset 0 1 0 }; Block; Body { lock_rotation x y z } }
    }
    Test t { step 2; do "ball.body.restitution = 0.9"; step 58; expect "ball.position.y > 1.5" }"#,
        "a compound body",
    );
}

#[test]
fn what_is_despawned_leaves_nothing_of_itself_in_the_physics() {
    passes(
        r#"BoxMesh slab { size 4 4 4 }
    Scene s {
        Block floor { position 0 -0.5 0; scale 4 1 4 }
        Block far { position 20 -0.5 0; scale 4 1 4 }
        Entity hero { position 0 1 0; Collider { shape sphere }; Character }
        Entity rock { position 50 0 0; Model { mesh slab }; Collider { shape mesh } }
    }
    Test character {
        step 60
        do "hero.character.despawn(); spawn(Body, parent: hero)"
        step 2
        do "hero.position = vec3(20, 3, 0)"
        step 120
        expect "hero.touching() == [far]"
    }
    Test model { step 2; do "rock.model.despawn()"; step 2; expect "(raycast(vec3(50, 10, 0), vec3(0, -1, 0))?.distance ?? 0) > 9" }"#,
        "despawned parts",
    );
}

#[test]
fn an_unevenly_scaled_parent_spoils_neither_a_look_nor_an_outlines_depth() {
    passes(
        r#"Scene s {
        Entity mirror { scale -1 1 1; Entity eye }
        Entity wide { scale 2 1 1; Entity wall { rotation 0 0 10; Outline { points { - -1 0; - 1 0 }; closed #false }; Collider { shape outline; size 1 1 10 } } }
    }
    Test t {
        do "mirror.eye.look_at(vec3(10, 0, 0))"
        step 1
        expect "mirror.eye.forward().x > 0.99 and raycast(vec3(0.1, 5, 3), vec3(0, -1, 0)) != none"
    }"#,
        "scaled parents",
    );
}

#[test]
fn a_path_climbs_a_steep_slope_and_no_wall_above_the_step_height() {
    for settings in ["cell_size 0.5", "max_slope 80", "cell_size 0.25; max_slope 60"] {
        passes(
            &format!(
                r#"Scene s {{
            NavMesh ways {{ {settings} }}
            Block {{ position 0 -0.5 0; scale 40 1 40 }}
            Block {{ position 8 0.25 10; scale 10 0.6 10 }}
            Block {{ position 8 0 -10; rotation 0 0 40; scale 12 1 8 }}
        }}
        Test t {{
            step 2
            expect "(ways.find_path(vec3(0, 0, 10), vec3(8, 0.55, 10)).last()?.y ?? 0) < 0.3"
            expect "(ways.find_path(vec3(0, 0, -10), vec3(10.5, 2.75, -10)).last()?.y ?? 0) > 2.4"
        }}"#
            ),
            settings,
        );
    }
}

#[test]
fn a_field_pushes_a_new_body_at_once_and_a_joint_rests_where_it_is_tied_anew() {
    passes(
        r#"class Chip extends=Block { Body { gravity_scale 0 } }
    Scene s {
        ForceField { position 0 90 0; radius 20; acceleration 60 0 0; fades #false }
        Entity a { position 0 5 0 }
        Entity b { position 20 5 0 }
        Block weight { position 0 4 0; Body; FixedJoint { to a } }
    }
    Test field {
        step 1
        do "spawn(Chip, position: vec3(0, 90, 0)); spawn(Chip, position: vec3(0, 150, 0))"
        step 1
        expect "all(Chip).map(|it| round(it.body.velocity.x)) == [1, 0]"
    }
    Test joint {
        step 5
        do "weight.collider.enabled = false"
        step 2
        do "weight.fixed_joint.to = b; weight.position = vec3(20, 2, 3); weight.collider.enabled = true"
        step 60
        expect "distance(weight.position, vec3(20, 2, 3)) < 0.05"
    }"#,
        "new bodies",
    );
}

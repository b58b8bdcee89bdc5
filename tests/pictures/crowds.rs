//! So many things that the work on them is shared among threads.

use super::*;

#[test]
fn each_of_many_models_has_its_own_place_and_colour() {
    let cell = "class Cell extends=Entity { Model { mesh quad; material paper } }\nMaterial paper { shading unlit }";
    let objects = r#"PostEffects { smooth_edges #false }
        Camera { position 80 -60 5; projection orthographic; height 120 }
        on start """
            for y in 0..120 {
                let row = spawn(Entity, position: vec3(0, -0.5 - y, 0), visible: y % 7 != 0)
                for x in 0..160 {
                    let cell = spawn(Cell, parent: row, position: vec3(x + 0.5, 0, 0), visible: (x + y) % 5 != 0)
                    cell.model.tint = if x % 3 == 0 { color(1, 0, 0) } else { color(0, 1, 0) }
                    if x == y { cell.despawn() }
                }
            }
            """"#;
    for (x, y, pixel) in Picture::of(&stage(cell, objects)).0.enumerate_pixels() {
        let is_shown = y % 7 != 0 && (x + y) % 5 != 0 && x != y;
        assert_eq!(pixel.0, [[GREEN, RED][usize::from(x % 3 == 0)], BLUE][usize::from(!is_shown)], "({x}, {y})");
    }
}

#[test]
fn many_particles_look_the_same_each_time() {
    let spray = "Camera { position 0 0 9 }
        Emitter { rate 30000; head_start 1; lifetime 0.5 1; spread 180; speed 1 4; sizes 0.05; colors \"#ff0000\" }";
    let project = stage("", spray);
    let [first, second] = [(); 2].map(|()| Picture::with(&project, &["--ticks", "5"]));
    assert!(first.0 == second.0 && first.others_than(&[BLUE]) > 2000);
}

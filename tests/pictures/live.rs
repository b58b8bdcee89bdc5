//! Edits reach the picture, and mistakes stand over it.

use crate::harness::{Console, Project, wait_until};

const STAGE: &str = r#"Game { start stage }
Material red { shading unlit; diffuse_color 1 0 0 }
Material chalk { diffuse_color 0.8; specular_color 0 }
Scene stage {
    background 0 0 1
    ambient 0.1
    Camera { position 0 0 5 }
    DirectionalLight { rotation 0 90 0 }
    Entity corner { position 2 1.5 0; Model { material red } }
    Entity { scale 2; Model { mesh sphere; material chalk } }
}
Test looks { looks_like "expected/stage.png" }
"#;

fn pixels(project: &Project, game: &mut Console) -> impl Fn(f32, f32) -> [u8; 3] + use<> {
    game.send(&format!("screenshot {}", project.outside("shot.png")));
    let picture = image::open(project.outside("shot.png")).unwrap().into_rgb8();
    move |x, y| picture.get_pixel((x * picture.width() as f32) as u32, (y * picture.height() as f32) as u32).0
}

fn is_red([red, green, blue]: [u8; 3]) -> bool {
    red > 200 && green.max(blue) < 60
}

#[test]
fn things_stand_and_are_lit_where_the_content_says_and_follow_edits() {
    let project = Project::with(&[("game.kdl", STAGE)]);
    let mut game = project.console(&["--size", "160x120"]);
    let at = pixels(&project, &mut game);
    assert!(is_red(at(0.76, 0.24)) && at(0.24, 0.24)[2] > 200 && at(0.6, 0.5)[0] > at(0.4, 0.5)[0] + 60);

    let paint =
        |color: [u8; 3]| image::RgbImage::from_pixel(2, 2, color.into()).save(project.root.join("paint.png")).unwrap();
    paint([0, 255, 0]);
    project.edit("game.kdl", "diffuse_color 1 0 0", "diffuse_map \"paint.png\"");
    wait_until("the texture shows", || pixels(&project, &mut game)(0.76, 0.24)[1] > 200);
    paint([255, 0, 0]);
    wait_until("the texture is reloaded", || is_red(pixels(&project, &mut game)(0.76, 0.24)));
}

#[test]
fn errors_show_over_the_last_good_picture() {
    let project = Project::with(&[("game.kdl", STAGE)]);
    let mut game = project.console(&["--size", "320x240"]);
    project.edit("game.kdl", "scale 2", "scael 2");
    game.await_error();
    let at = pixels(&project, &mut game);
    let covered = (80..97).filter(|&percent| at(0.6, percent as f32 / 100.0) != [0, 0, 255]).count();
    assert!(is_red(at(0.76, 0.24)) && covered > 8, "{covered}");
}

#[test]
fn looks_like_is_blessed_and_then_holds_the_picture() {
    let project = Project::with(&[("game.kdl", STAGE)]);
    assert_eq!(project.run(&["test"]).status, 1);
    project.succeed(&["test", "--bless"]);
    project.succeed(&["test"]);
    project.edit("game.kdl", "position 2 1.5 0", "position -2 1.5 0");
    assert!(project.run(&["test"]).err.contains("of the picture differs"));
}

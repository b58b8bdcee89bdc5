use glam::Vec2;
use lindwurm_asset_store::Assets;
use lindwurm_compiler::Compiler;
use lindwurm_runtime::{Game, Setup};

use crate::Presenter;

fn present(scene: &str) -> (Game, Presenter) {
    let compiler = Compiler::of_texts(&[("game.kdl", &format!("Game {{ start s }}\nScene s {{\n{scene}\n}}"))]);
    assert_eq!(compiler.diagnostics().map(|found| &found.message).collect::<Vec<_>>(), [""; 0]);
    let (game, mut presenter) = (Game::start(compiler.program(), Setup::default()), Presenter::new(compiler.program()));
    presenter.compose(Some((game.world(), &Assets::default())), &[], (200, 100));
    (game, presenter)
}

#[test]
fn like_models_are_drawn_together_and_hidden_ones_not_at_all() {
    let (_, presenter) = present("Entity { Model }; Entity { Model }; Entity { visible #false; Entity { Model } }");
    assert_eq!((presenter.frame.models.len(), presenter.frame.instances.len()), (1, 2));
}

#[test]
fn a_click_is_for_the_nearest_entity_that_answers() {
    let (game, presenter) = present(
        r#"Camera { position 0 0 5 }
        Entity door { on click "print(1)"; Entity handle { Model } }"#,
    );
    let name = |id: Option<_>| id.map(|id| game.world().store.describe(id));
    assert_eq!(name(presenter.pick(Vec2::splat(0.5), 2.0)).as_deref(), Some("handle"));
    assert_eq!(name(presenter.clicked_entity(game.world(), Vec2::splat(0.5), 2.0)).as_deref(), Some("door"));
    assert_eq!(presenter.pick(Vec2::splat(0.01), 2.0), None);
}

/// Where the first model is drawn, halfway through each of some ticks.
fn drawn_between_ticks(scene: &str, ticks: usize) -> Vec<f32> {
    let (mut game, mut presenter) = present(scene);
    let draw = |_| {
        presenter.motion().remember(&game.world().store);
        game.tick();
        presenter.motion().lag = 0.5;
        presenter.compose(Some((game.world(), &Assets::default())), &[], (200, 100));
        presenter.frame.instances[0].world.transform_point3(glam::Vec3::X).x - 1.0
    };
    (0..ticks).map(draw).collect()
}

#[test]
fn motion_is_drawn_between_ticks_and_a_teleport_is_not() {
    let walker =
        r#"Entity { Entity { Model }; on tick "position.x += 0.25; if position.x == 0.75 { position.x = 50 }" }"#;
    assert_eq!(drawn_between_ticks(walker, 4), [0.125, 0.375, 50.0, 50.125]);
    let bullet = r#"Entity { Model; on tick "position.x += 8" }"#;
    assert_eq!(drawn_between_ticks(bullet, 3), [8.0, 12.0, 20.0]);
    let mirrored = r#"Entity { Model; on tick "scale.x = -scale.x" }"#;
    assert_eq!(drawn_between_ticks(mirrored, 2), [-2.0, 0.0]);
}

#[test]
fn a_spawned_entity_is_drawn_where_it_appears() {
    let scene = r#"on tick "for old in all(Dot) { old.despawn() }; spawn(Dot, position: vec3(game.tick_count / 8, 0, 0))"
        }
        class Dot extends=Entity { Model"#;
    let places = drawn_between_ticks(scene, 4);
    assert!(places.iter().all(|place| (place * 8.0).fract() == 0.0) && places[3] > places[0], "{places:?}");
}

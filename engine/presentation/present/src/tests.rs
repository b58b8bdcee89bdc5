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

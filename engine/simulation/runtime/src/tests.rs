//! The core by itself. Whole games are tested through the driver, in the repository's `tests`.

use lindwurm_base::Name;
use lindwurm_compiler::Compiler;

use crate::{Checkpointer, Game, Request, Setup};

fn start(scene: &str) -> Game {
    let markup = format!("Game {{ start s }}\nScene s {{ field log string\n{scene} }}");
    let compiler = Compiler::of_texts(&[("game.kdl", &markup)]);
    assert_eq!(compiler.diagnostics().map(|found| &found.message).collect::<Vec<_>>(), [""; 0]);
    Game::start(compiler.program(), Setup::default())
}

fn log(game: &Game) -> String {
    let store = &game.world().store;
    let column = store.layout(store.scene()).column(Name::new("log")).unwrap();
    store.read(store.scene(), column).as_str().unwrap().to_owned()
}

#[test]
fn a_tick_runs_its_phases_in_order() {
    let mut game = start(
        r#"on late_tick "log += 'late '"
        Entity { Tween { animates position; to 1; seconds 0.01 }; on finished "log += 'animation '" }
        after 0.01 "log += 'timer '"
        on tick "log += 'tick '""#,
    );
    game.tick();
    assert_eq!(log(&game), "tick timer animation late ");
}

#[test]
fn a_game_goes_on_from_a_checkpoint_as_it_did_the_first_time() {
    let mut game = start(
        r#"Entity { Collider { size 9 1 9 } }
        Entity { position 0 3 0; Collider; Body; on touch "log += '{random()}'" }"#,
    );
    game.tick();
    let checkpoint = Checkpointer::default().take(game.world());
    let play = |game: &mut Game| {
        for _ in 0..90 {
            game.tick();
        }
        (game.world().hash(), log(game))
    };
    let first = play(&mut game);
    game.resume(&checkpoint);
    assert!(log(&game).is_empty() && !first.1.is_empty());
    assert_eq!(play(&mut game), first);
}

#[test]
fn a_request_that_is_made_again_counts_where_it_was_last_made() {
    let mut game = start(r#"on tick "save('a'); save('b'); save('a'); quit()""#);
    game.tick();
    let requests: Vec<_> = std::iter::from_fn(|| game.next_request()).collect();
    assert_eq!(requests, [Request::Save("b".into()), Request::Save("a".into()), Request::Quit]);
}

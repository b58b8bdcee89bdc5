//! Libraries, mods' manifests, and the player's mods folder.

use serde_json::{Value, json};

use crate::harness::Project;

const GAME: &str = r#"Game { title "Deck"; start table; field loot list<string> default=gold }
enum Suit hearts spades
class Card extends=Entity { field own int default=1 }
Scene table { Card mine; cards::Card theirs; tiles::Card flat }
"#;

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

/// Two libraries and the game each have a `Card`. `tiles` uses `cards` too.
fn project() -> Project {
    Project::with(&[
        ("game.kdl", GAME),
        ("manifest.kdl", "use cards \"../cards\" version=\"1.2\"\nuse tiles \"libraries/tiles\"\n"),
        ("../cards/manifest.kdl", "library cards { version \"1.3.0\" }"),
        ("../cards/card.obj", TRIANGLE),
        ("../cards/code.wurm", "fn worth() -> int { 5 }"),
        (
            "../cards/cards.kdl",
            "class Card extends=Entity { field rank int default=2; Model { mesh \"card.obj\" } }\n\
             Test ranks { expect \"spawn(Card).rank == 2 and worth() == 5\" }",
        ),
        ("libraries/tiles/manifest.kdl", "library tiles\nuse cards \"../../../cards\""),
        (
            "libraries/tiles/tiles.kdl",
            "class Card extends=cards::Card { rank 9 }\nscript \"fn worth() -> int { cards::worth() + 1 }\"",
        ),
    ])
}

fn printed(project: &Project, arguments: &[&str], code: &str) -> Value {
    serde_json::from_str(&project.succeed(&[&["run", "--headless", "--print", code], arguments].concat())).unwrap()
}

fn messages(project: &Project, flags: &[&str]) -> String {
    project.run(&[&["check", "--format", "json"], flags].concat()).out
}

const ALL: &str = "[mine.own, theirs.rank, flat.rank, cards::worth(), tiles::worth(), count(cards::Card)]";

#[test]
fn equal_names_do_not_clash_and_a_pack_holds_its_libraries() {
    let project = project();
    assert_eq!(printed(&project, &[], ALL), json!([1, 2, 9, 5, 6, 2]));
    assert!(
        project.succeed(&["test"]).contains("1 passed") && project.succeed(&["test", "../cards"]).contains("1 passed")
    );
    project.succeed(&["pack", "../cards", "--output", "../cards.zip"]);
    std::fs::remove_dir_all(project.outside("cards")).unwrap();
    project.edit("manifest.kdl", "../cards", "../cards.zip");
    project.succeed(&["pack", "--output", "../game.zip"]);
    std::fs::remove_file(project.outside("cards.zip")).unwrap();
    assert_eq!(printed(&project, &["../game.zip"], ALL), json!([1, 2, 9, 5, 6, 2]));
}

#[test]
fn a_wrong_use_is_explained() {
    for (file, old, new, said) in [
        ("manifest.kdl", "1.2", "2", "is version 1.3.0"),
        ("manifest.kdl", "../cards", "..", "is no library"),
        ("manifest.kdl", "../cards", "../gone", "cannot be opened"),
        ("manifest.kdl", "use cards", "use deck", "is the library `cards`, not `deck`"),
        ("../cards/code.wurm", "5", "Suit.values().len()", "`Suit`"),
        ("game.kdl", "cards::Card", "cards::Crad", "cards::Card"),
    ] {
        let project = project();
        project.edit(file, old, new);
        assert!(messages(&project, &[]).contains(said), "{new}: {}", messages(&project, &[]));
    }
}

#[test]
fn edits_to_a_library_and_to_the_manifest_reach_the_running_game() {
    let project = project();
    let mut game = project.console(&[]);
    game.send("do theirs.position.x = 4");
    project.write("../cards/code.wurm", "fn worth() -> int { 7 }");
    game.await_true("tiles::worth() == 8");
    project.write("../dice/manifest.kdl", "library dice");
    project.write("../dice/dice.wurm", "const SIDES = 6");
    project.edit("manifest.kdl", "use tiles", "use dice \"../dice\"\nuse tiles");
    game.await_true("dice::SIDES == 6");
    project.write("../dice/dice.wurm", "const SIDES = 8");
    game.await_true("dice::SIDES == 8 and theirs.position.x == 4");
}

#[test]
fn a_save_keeps_what_has_moved_into_a_library() {
    let class = "class Die extends=Entity { field shows int }";
    let project = Project::with(&[("game.kdl", &format!("Game {{ start s }}\nScene s\n{class}"))]);
    let (mut game, slot) = (project.console(&[]), project.outside("slot"));
    game.send("do spawn(Die, shows: 4)");
    game.send(&format!("save {slot}"));
    drop(game);
    project.write("game.kdl", "Game { start s }\nScene s");
    project.write("manifest.kdl", "use dice dice");
    project.write("dice/manifest.kdl", format!("library dice\n{class}"));
    let mut game = project.console(&[]);
    assert_eq!(game.send(&format!("restore {slot}"))["lost"], json!([]));
    assert_eq!(game.eval("first(dice::Die)?.shows"), 4);
}

/// Each adds its name to the loot and to the suits, and has a `Boss`.
fn write_mod(project: &Project, folder: &str, name: &str, manifest: &str) {
    project.write(&format!("{folder}/{name}/manifest.kdl"), format!("mod {name} {{ version \"1.0.0\"; {manifest} }}"));
    let content = format!("class Boss extends=Card\npatch game {{ loot.add {name} }}\npatch Suit {{ {name} }}");
    project.write(&format!("{folder}/{name}/content.kdl"), content);
}

#[test]
fn mods_take_the_order_of_their_manifests_and_add_without_conflict() {
    let project = project();
    for (name, manifest) in [("a", "needs b"), ("b", ""), ("c", "before b; after absent")] {
        write_mod(&project, "..", name, manifest);
    }
    let flags = ["--mod", "../a", "--mod", "../b", "--mod", "../c"];
    assert!(
        ["mod-conflict", "no-effect", "tiles::worth"]
            .iter()
            .all(|warning| !messages(&project, &flags).contains(warning))
    );
    let shown = printed(
        &project,
        &flags,
        "'{game.loot} {Suit.values().len()} {a::Boss == a::Boss and spawn(b::Boss).own == 1}'",
    );
    assert_eq!(shown, "['gold', 'c', 'b', 'a'] 5 true");
    assert!(messages(&project, &flags[..2]).contains("`a` needs the mod `b`"));
    write_mod(&project, "..", "b", "after a");
    assert!(messages(&project, &flags).contains("both before and after"));
}

#[test]
fn the_player_switches_mods_on_and_a_broken_one_is_left_out() {
    let project = project();
    for (name, manifest) in [("good", "title \"Good one\""), ("needy", "needs absent"), ("off", "")] {
        write_mod(&project, ".mods", name, manifest);
    }
    let mut game = project.console(&["--player-data"]);
    assert_eq!(game.eval("game.installed_mods.map(|own| own.title)"), json!(["Good one", "needy", "off"]));
    game.send("do game.enabled_mods = ['needy', 'good', 'deleted']");
    assert_eq!((game.eval("game.loot"), game.quit()), (json!(["gold"]), 0));

    let mut game = project.console(&["--player-data"]);
    assert_eq!(
        game.eval("(game.loot, game.installed_mods.map(|own| own.is_loaded))"),
        json!([["gold", "good"], [true, false, false]])
    );
    assert!(game.eval("game.installed_mods[1].problem").as_str().unwrap().contains("needs the mod `absent`"));
    assert_eq!(printed(&project, &[], "game.loot"), json!(["gold"]));
}

#[test]
fn a_game_may_lie_inside_its_library_and_an_installed_mod_cannot_reach_out() {
    let project = Project::with(&[
        ("manifest.kdl", "library dice"),
        ("dice.wurm", "const SIDES = 6"),
        ("demo/manifest.kdl", "use dice \"..\""),
        ("demo/game.kdl", "Game { start s; enabled_mods a b c }\nScene s"),
        ("../other/manifest.kdl", "library other"),
        ("demo/.mods/a/manifest.kdl", "mod a\nuse other \"../../../../other\""),
        ("demo/.mods/b/manifest.kdl", "mod b\nuse other \"../../../../absent\""),
        ("demo/.mods/unpacked/c/manifest.kdl", "mod c\nuse own inner"),
        ("demo/.mods/unpacked/c/inner/manifest.kdl", "library own"),
    ]);
    project.succeed(&["check"]);
    let told = "(dice::SIDES, game.installed_mods.map(|own| 'inside its own folder' in own.problem), game.installed_mods[2].is_loaded)";
    assert_eq!(printed(&project, &["demo", "--player-data"], told), json!([6, [true, true, false], true]));
}

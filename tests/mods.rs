//! Mods: files by path, `patch`, conflicts, and where values come from.

use lindwurm_base::{Name, native};
use lindwurm_driver::Address;
use lindwurm_program::Value;
use lindwurm_vfs::Encoding;
use serde_json::{Value as Json, json};

use crate::harness::{Project, compile, errors, pass_tests};

const GAME: &str = r#"Game { title "Base"; start camp }
class Orc extends=Entity {
    field health int default=5
    field speed float default=2
    field log string
    Model { tint 0 1 0 }
    PointLight torch
    on start name=grunt "log += 'grunt '"
    on start "log += 'base '"
    script "fn damage() -> int { return health }"
    state idle { on enter "log += 'idle '" }
}
class Chief extends=Orc { speed 3 }
Scene camp {
    Orc orc
    Chief boss { health 20 }
    Entity tent { scale 2 }
    tent.position 1 0 0
}
"#;

/// The game, and mods of one file each.
fn modded(mods: &[(&str, &str, &str)]) -> (Project, Vec<String>) {
    let project = Project::with(&[("game.kdl", GAME)]);
    let mut flags = Vec::new();
    for (name, file, text) in mods {
        project.write(&format!("../{name}/{file}"), text);
        if !flags.contains(&project.outside(name)) {
            flags.extend(["--mod".to_owned(), project.outside(name)]);
        }
    }
    (project, flags)
}

fn with<'a>(arguments: &[&'a str], flags: &'a [String]) -> Vec<&'a str> {
    arguments.iter().copied().chain(flags.iter().map(String::as_str)).collect()
}

fn values(mods: &[(&str, &str, &str)], expressions: &[&str]) -> Json {
    let (project, flags) = modded(mods);
    let prints: Vec<_> = expressions.iter().flat_map(|expression| ["--print", expression]).collect();
    let out = project.succeed(&with(&[&["run", "--headless"], &prints[..]].concat(), &flags));
    out.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()).collect()
}

fn diagnostics(mods: &[(&str, &str, &str)]) -> Vec<Json> {
    let (project, flags) = modded(mods);
    let out = project.run(&with(&["check", "--format", "json"], &flags)).out;
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_patch_changes_a_class_as_a_subclass_would() {
    let patch = r#"patch Orc {
        health 50
        field rage int default=7
        Model { mesh sphere }
        model.tint 1 0 0
        remove torch
        remove grunt
        on start "log += 'mod '"
        state idle { on enter "log += 'more'" }
        bind speed "rage * 2"
    }
    patch Chief { rage 1; bind speed "9" }"#;
    let asked = [
        "[orc.health, boss.health, orc.rage]",
        "[orc.speed, boss.speed]",
        "orc.log",
        "orc.model.tint.r",
        "count(PointLight)",
        "count(Model)",
    ];
    assert_eq!(
        values(&[("hard", "orc.kdl", patch)], &asked),
        json!([[50, 20, 7], [14.0, 9.0], "base mod idle more", 1.0, 0, 2])
    );
}

#[test]
fn a_patch_changes_objects_and_the_game_in_either_syntax() {
    let patch = "Patch(\"camp\") {\n Object(\"Orc\") {\n ID boss\n Health 9\n Visible False\n }\n Remove tent\n Object(\"Orc\") { ID extra }\n orc.speed 8\n}\nPatch(\"Game\") { Title Modded }\n";
    let asked =
        ["[boss.health, count(Orc), count(Entity)]", "boss.visible", "boss.class_name", "orc.speed", "game.title"];
    assert_eq!(values(&[("a", "a.xlml", patch)], &asked), json!([[9, 3, 6], false, "Chief", 8.0, "Modded"]));
}

#[test]
fn a_patch_replaces_and_removes_only_what_it_names() {
    let first = r#"patch Orc {
        field prices map<string,int>
        prices.rope 3
        every 1 name=prices "prices.clear()"
        on start name=bonus "health = 1"
        field luck int
        Entity big_gun
        big-gun.visible #false
    }"#;
    let second = r#"patch Orc { remove prices; remove big_gun; on start name=bonus "luck += 1" }"#;
    let mods = [("a", "a.kdl", first), ("b", "b.kdl", second)];
    assert_eq!(values(&mods, &["orc.prices", "orc.luck", "orc.health > 1"]), json!([{ "rope": 3 }, 1, true]));
}

#[test]
fn super_reaches_what_each_patch_overrides() {
    let doubled = r#"patch Orc { script "override fn damage() -> int { return super.damage() * 2 }" }"#;
    let raised = r#"patch Orc { script "override fn damage() -> int { return super.damage() + 1 }" }"#;
    assert_eq!(values(&[("a", "a.kdl", doubled), ("b", "b.kdl", raised)], &["boss.damage()"]), json!([41]));
    assert_eq!(values(&[("b", "b.kdl", raised), ("a", "a.kdl", doubled)], &["boss.damage()"]), json!([42]));
}

#[test]
fn markup_hides_a_file_only_if_the_mod_says_so() {
    let game = format!("replace \"game.kdl\"\n{}", GAME.replace("Base", "Other"));
    assert_eq!(values(&[("a", "game.kdl", &game)], &["game.title"]), json!(["Other"]));
    let mods = [("a", "game.kdl", "patch Orc { health 1 }"), ("b", "game.kdl", "patch Orc { speed 1 }")];
    assert_eq!(values(&mods, &["orc.health", "orc.speed", "game.title"]), json!([1, 1.0, "Base"]));
    let found = diagnostics(&[("a", "game.kdl", GAME)]);
    assert!(found[0]["help"].as_str().unwrap().contains("replace \"game.kdl\""), "{found:?}");
    assert_eq!(diagnostics(&[("a", "a.kdl", "replace \"gaem.kdl\"")])[0]["help"], "did you mean `game.kdl`?");

    let found = diagnostics(&[("a", "mod.wurm", "const N = 1"), ("b", "mod.wurm", "const N = 2")]);
    assert_eq!(found[0]["code"], "duplicate-name");
    let found = diagnostics(&[("a", "game.kdl", &game), ("b", "game.kdl", &game)]);
    assert_eq!(found[0]["message"], "the mods `a` and `b` both have the file `game.kdl`");
}

#[test]
fn a_mod_that_removes_what_another_changes_is_named() {
    let remove = ("b", "y.kdl", "patch camp { remove orc }");
    for patch in ["patch camp { orc.health 50 }", "patch camp { Orc orc { health 50 } }"] {
        let found = diagnostics(&[("a", "x.kdl", patch), remove]);
        assert_eq!(found[0]["message"], "the mods `a` and `b` both change `orc`, which one removes");
    }
    assert!(diagnostics(&[remove]).iter().all(|found| found["code"] != "mod-conflict"));
}

#[test]
fn two_mods_that_set_one_field_are_both_named() {
    let mods = [("hard", "x.kdl", "patch Orc { health 50 }"), ("easy", "y.kdl", "\npatch Orc { health 1 }")];
    let [warning] = &diagnostics(&mods)[..] else { panic!("{:?}", diagnostics(&mods)) };
    assert_eq!(warning["message"], "the mods `hard` and `easy` both set `health` of `Orc`");
    assert_eq!(
        [&warning["file"], &warning["line"], &warning["labels"][1]["file"]],
        [&json!("y.kdl"), &json!(2), &json!("x.kdl")]
    );
    assert_eq!(values(&mods, &["orc.health"]), json!([1]));

    let (project, flags) = modded(&mods);
    let wanted = "  health = 1  (set at y.kdl:2 of the mod `easy`)\n      over 50  (set at x.kdl:1 of the mod `hard`)\n      over 5  (the default, at game.kdl:3)\n";
    let shown = project.succeed(&with(&["schema", "Chief"], &flags));
    assert!(shown.contains(wanted), "{shown}");

    // However each of them spells it.
    let mods = [("a", "a.kdl", "patch Orc { model.tint 1 0 0 }"), ("b", "b.kdl", "patch Orc { Model { tint 0 0 1 } }")];
    assert_eq!(diagnostics(&mods)[0]["code"], "mod-conflict");
    assert_eq!(values(&mods, &["orc.model.tint.b"]), json!([1.0]));
}

#[test]
fn a_mistake_in_a_patch_is_reported_in_the_mod() {
    for (patch, code, column) in [
        ("patch Ork { health 1 }", "unknown-name", 7),
        ("patch Orc { helth 1 }", "unknown-field", 13),
        ("patch Orc { remove wings }", "unknown-name", 20),
        ("patch Orc { health 1; health 2 }", "duplicate-value", 23),
        ("patch Orc { field health int }", "duplicate-name", 19),
        ("patch Orc extends=Record", "misplaced", 11),
        ("patch Entity { scale 2 }", "misplaced", 7),
        ("patch Orc { on tick \"helth = 1\" }", "unknown-name", 22),
        ("patch Orc { Model { mesh \"gone.obj\" } }", "missing-file", 26),
        ("class Orc extends=Entity", "duplicate-name", 7),
    ] {
        let found = diagnostics(&[("m", "a.kdl", patch)]);
        let found: Vec<_> = found.iter().map(|found| json!([found["code"], found["file"], found["column"]])).collect();
        assert_eq!(found, [json!([code, "a.kdl", column])], "{patch}");
    }
    let early = diagnostics(&[("a", "a.kdl", "patch Elf { scale 2 }"), ("b", "b.kdl", "class Elf extends=Entity")]);
    assert_eq!(early[0]["message"], "`Elf` comes from the later mod `b`");
}

#[test]
fn a_patchs_paths_start_beside_its_own_file() {
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    let mods = [("m", "art/axe.obj", triangle), ("m", "art/a.kdl", "patch Orc { model.mesh \"axe.obj\" }")];
    assert_eq!(diagnostics(&mods), [Json::Null; 0]);
}

#[test]
fn edits_to_a_mod_reach_the_running_game() {
    let (project, flags) = modded(&[("a", "mod.kdl", "patch Orc { health 50 }"), ("b", "b.kdl", "")]);
    let mut game = project.console(&with(&[], &flags));
    game.send("do orc.position.x = 4");
    project.write("../a/mod.kdl", "patch Orc { health 60; field rage int default=3 }");
    game.await_true("orc.health == 60 and orc.rage == 3 and orc.position.x == 4");
    project.write("../b/mod.kdl", "patch Orc { speed 7 }");
    game.await_true("orc.health == 60 and orc.speed == 7");
    project.write("../a/mod.kdl", "patch Orc { health 70 }");
    game.await_true("orc.health == 70 and orc.speed == 7");
}

#[test]
fn a_mod_may_lie_inside_the_games_folder() {
    let project = Project::with(&[("game.kdl", GAME), ("hard/a.kdl", "patch Orc { helth 50 }")]);
    project.succeed(&["check", "--mod", "hard", "--fix"]);
    assert_eq!(project.read("hard/a.kdl"), "patch Orc { health 50 }");
    assert_eq!(project.run(&["check", "--mod", "nowhere"]).status, 2);
}

#[test]
fn a_value_is_traced_to_where_it_is_written() {
    let driver = compile([("game.kdl", GAME)]);
    let line = |slots: &[usize], field| {
        let source = driver.source_of(&Address { root: Name::new("camp"), slots: slots.to_vec() }, field).unwrap();
        (source.location.line, source.location.column)
    };
    let (health, speed) = (Name::new("health"), Name::new("speed"));
    assert_eq!([line(&[0], health), line(&[1], health), line(&[1], speed)], [(3, 11), (16, 18), (13, 27)]);
    assert_eq!([line(&[1, 0], native!("tint")), line(&[2], native!("position"))], [(6, 13), (18, 5)]);
}

/// The text of a game's one file, saved as UTF-16, after a value is written into it.
fn written(file: &str, text: &str, slots: &[usize], field: Name, value: Value) -> Result<String, String> {
    let mut driver = compile([(file, Encoding::Utf16Le.encode(text))]);
    let address = Address { root: Name::new("camp"), slots: slots.to_vec() };
    let outcome = driver.write_back(&address, field, &value);
    let bytes = driver.read(file).unwrap();
    let (new, encoding) = Encoding::decode(&bytes);
    let new = new.into_owned();
    assert!(encoding == Some(Encoding::Utf16Le) && (outcome.is_ok() || new == text));
    outcome?;
    driver.refresh(&[file]);
    assert_eq!(errors(&driver), [""; 0], "{new}");
    assert_eq!(driver.source_of(&address, field).unwrap().value, value, "{new}");
    Ok(new)
}

#[test]
fn a_value_is_written_back_with_comments_and_layout_kept() {
    let head = "Game { start camp }\nclass Orc extends=Entity { field hp int max=9; field tags list<vec2>; Model }\n";
    let (hp, position, place) = (Name::new("hp"), native!("position"), || Value::Vector([1.0, 2.5, 0.0, 0.0]));
    let kdl = |body: &str, slots: &[usize], field, value| {
        let new = written("game.kdl", &format!("{head}Scene camp {{\n{body}\n}}\n"), slots, field, value)?;
        Ok::<_, String>(
            new.strip_prefix(head).unwrap()["Scene camp {\n".len()..].strip_suffix("\n}\n").unwrap().to_owned(),
        )
    };
    for (before, after) in [
        ("  Orc { hp   1 /* low */ } // é", "  Orc { hp   7 /* low */ } // é"),
        ("  Orc hp=1 // x", "  Orc hp=7 // x"),
        ("  Orc a // x", "  Orc a { hp 7 } // x"),
        ("  Orc a { scale 2 }", "  Orc a { scale 2; hp 7 }"),
        ("  Orc {\n\t\tscale 2 // big\n  }", "  Orc {\n\t\tscale 2 // big\n\t\thp 7\n  }"),
        ("  Orc a\n  a.hp 1", "  Orc a\n  a.hp 7"),
    ] {
        assert_eq!(kdl(before, &[0], hp, Value::Int(7)).unwrap(), after);
    }
    assert_eq!(kdl("Orc position=1", &[0], position, place()).unwrap(), "Orc { position 1 2.5 0 }");
    let red = Value::Vector([1.0, 0.0, 0.0, 1.0]);
    assert_eq!(kdl("Orc", &[0, 0], native!("tint"), red).unwrap(), "Orc { model.tint 1 0 0 }");
    let tags = kdl("Orc { tags }", &[0], Name::new("tags"), Value::List([place()].into()));
    assert_eq!(tags.unwrap(), "Orc { tags {\n    - 1 2.5\n} }");
    assert_eq!(kdl("Orc", &[0], hp, Value::Int(10)).unwrap_err(), "`hp` must be at most 9, not 10");

    let xlml = "Object(\"Game\") { Start camp }\r\nObject(\"Scene\")\r\n{\r\n  ID camp\r\n  Object(\"Entity\")\r\n  {\r\n    Position 0 0 0 ; here\r\n  }\r\n  Object(\"Entity\") { ID b }\r\n}\r\n";
    assert_eq!(written("game.xlml", xlml, &[0], position, place()).unwrap(), xlml.replace("0 0 0", "1 2.5 0"));
    let added = written("game.xlml", xlml, &[0], native!("runs_paused"), Value::Bool(true));
    assert_eq!(added.unwrap(), xlml.replace("here\r\n", "here\r\n    RunsPaused True\r\n"));
    let added = written("game.xlml", xlml, &[1], native!("visible"), Value::Bool(false));
    assert_eq!(added.unwrap(), xlml.replace("ID b }", "ID b\r\n      Visible False\r\n  }"));
}

#[test]
fn one_lane_or_member_can_be_bound() {
    let game = r#"Game { start a }
    script "struct Stats { speed: float, reach: vec2 }"
    Scene a {
        field life float default=0.5
        field stats Stats
        stats.speed 3
        bind stats.reach.y "life"
        bind bar.model.tint.g "life"
        Entity bar { scale 1 2 3; bind scale.x "life * 8"; Model { tint 1 1 0 } }
    }
    Test t {
        do "life = 1"
        expect "bar.scale == vec3(8, 2, 3) and stats == Stats(3, vec2(0, 1)) and bar.model.tint == color('#ff0')"
    }"#;
    assert_eq!(pass_tests(&mut compile([("game.kdl", game)]), "lanes"), 1);
    let found =
        errors(&compile([("game.kdl", game.replace("life = 1", "bar.scale.x = 1").replace("tint.g", "tint.q"))]));
    assert!(
        found[0].contains("`color` has no field `q`") && found[1].contains("a part of `scale` is bound"),
        "{found:?}"
    );
}

#[test]
fn two_mods_each_add_an_entry_to_a_map() {
    let table = "patch Orc { field loot map<string,int>; loot { gold 1; rope 2 } }";
    let mods = [
        ("a", "a.kdl", table),
        ("b", "b.kdl", "patch Chief { loot.gold 9 }"),
        ("c", "c.kdl", "patch Chief { loot.Axe 1 }"),
    ];
    assert_eq!(diagnostics(&mods), [Json::Null; 0]);
    assert_eq!(values(&mods, &["boss.loot"]), json!([{ "gold": 9, "rope": 2, "Axe": 1 }]));
}

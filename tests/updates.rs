//! Saves that are restored under other content than they were made with.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::Project;
use crate::harness::Version;

fn kept(before: &str, play: &str, after: &str, template: &str) -> String {
    let (mut newer, lost) = Version::of(before).play(play).update(after);
    assert_eq!(lost, [""; 0], "{after}");
    newer.show(template)
}

#[test]
fn what_play_changed_is_kept_and_the_rest_follows_the_content() {
    let content = "script \"struct Stats { hp: int = 10, mp: int = 10 }\"
        Scene s { field gold int default=10; field gems int default=10; field stats Stats }";
    let after = content.replace("10", "15");
    assert_eq!(
        kept(content, "gold = 5000; stats.hp = 1", &after, "{gold} {gems} {stats.hp} {stats.mp}"),
        "5000 15 1 15"
    );
}

#[test]
fn values_survive_a_wider_type() {
    for (before, value, after, shown) in [
        ("int", "7", "float", "7"),
        ("int", "7", "int?", "7"),
        ("int", "7", "float?", "7"),
        ("float", "3.0", "int", "3"),
        ("string?", "'a'", "string", "a"),
        ("ivec2", "ivec2(1, 2)", "vec2", "(1, 2)"),
        ("list<int>", "[1, 2]", "list<float?>", "[1, 2]"),
        ("map<string,int>", "{'a': 1}", "map<string,float>", "{'a': 1}"),
    ] {
        let scene = |ty| format!("Scene s {{ field x \"{ty}\" }}");
        let found = kept(&scene(before), &format!("x = {value}"), &scene(after), "{x}");
        assert!(found.ends_with(shown), "{before} to {after}: {found}");
    }
}

#[test]
fn a_value_that_fits_no_more_is_listed() {
    for (before, value, after) in
        [("float", "2.5", "int"), ("int", "9007199254740993", "float"), ("string", "'a'", "int")]
    {
        let scene = |ty| format!("Scene s {{ field x {ty} }}");
        let (_, lost) = Version::of(&scene(before)).play(&format!("x = {value}")).update(&scene(after));
        assert!(matches!(&lost[..], [loss] if loss.contains("`s.x`")), "{before} to {after}: {lost:?}");
    }
}

#[test]
fn was_reaches_references_words_members_and_states() {
    let before = "enum Drink water potion
        script \"struct Stats { strength: int }\"
        class Item extends=Record
        Item axe
        Scene s { field bag list<Item>; field cellar map<Drink,Stats>; state calm; state angry }";
    let after = "enum Drink water elixir { elixir was=potion }
        script \"struct Stats { might: float was=strength }\"
        class Gear extends=Record was=Item
        Gear hatchet was=\"chopper axe\"
        Scene s { field bag list<Gear>; field cellar map<Drink,Stats>; state calm; state wild was=angry }";
    let play = "bag = [axe]; cellar[.potion] = Stats(strength: 4); state = .angry";
    assert_eq!(kept(before, play, after, "{bag == [hatchet]} {cellar[.elixir].might} {state}"), "true 4 wild");
}

#[test]
fn state_stays_with_its_unnamed_object_among_thousands() {
    let scene = |places: &mut dyn Iterator<Item = i32>, worth: i32| {
        let chests: String = places.map(|x| format!("Chest {{ position {x} 0 0; worth {worth} }}\n")).collect();
        format!("class Chest extends=Entity {{ field worth int; field mark int }}\nScene s {{\n{chests}}}")
    };
    let played = Version::of(&scene(&mut (0..3000), 1)).play("for it in all(Chest) { it.mark = int(it.position.x) }");
    let (mut newer, lost) = played.update(&scene(&mut [-1].into_iter().chain((0..3000).rev()), 2));
    assert_eq!(newer.show("{all(Chest).filter(|it| it.mark != int(it.position.x)).map(|it| it.mark)}"), "[0]");
    assert_eq!(lost, [""; 0]);
}

#[test]
fn what_is_absent_for_one_run_comes_back() {
    let plain = "enum Gem ruby\nScene s { field gold int; field gems list<Gem> }";
    let modded = "enum Gem ruby opal\nclass Pet extends=Entity { field name_tag string }
        Scene s { field gold int; field gems list<Gem>; field mana int; field pet Pet?; Pet cat }";
    let play = "mana = 9; gems = [.opal, .ruby]; pet = spawn(Pet, name_tag: 'Rex'); cat.name_tag = 'Tom'";
    let (without, lost) = Version::of(modded).play(play).update(plain);
    for part in ["s.mana", "s.pet", "s.gems", "Pet", "cat"] {
        assert!(lost.iter().any(|loss| loss.contains(part)), "{part} is not in {lost:?}");
    }
    let (mut again, _) = without.play("gold = 3").update(modded);
    let shown = again.show("{gold} {mana} {gems} {pet?.name_tag} {cat.name_tag} {count(Pet)}");
    assert_eq!(shown, "3 9 [.opal, .ruby] Rex Tom 2");
}

/// Plays `modded`, saves it under `plain`, plays on there, and restores that under `modded`.
fn there_and_back(modded: &str, play: &str, plain: &str, meanwhile: &str) -> (Version, Version) {
    let without = Version::of(modded).play(play).update(plain).0.play(meanwhile);
    let (again, lost) = without.update(modded);
    assert_eq!(lost, [""; 0]);
    (without, again)
}

#[test]
fn an_absent_item_leaves_its_slot_empty_and_does_not_turn_into_another() {
    let content = |gems, items| {
        format!(
            "enum Gem {gems}\nscript \"struct Stack {{ gem: Gem, count: int }}\"\nclass Item extends=Record\n{items}
            Scene s {{ field slots list<Item?>; field belt map<string,Item?>; field bag list<Stack> }}"
        )
    };
    let play = "slots = [gun, axe]; belt = {'a': gun}; bag = [Stack(.opal, 9), Stack(.ruby, 1)]";
    let (mut without, mut again) = there_and_back(
        &content("ruby opal", "Item axe; Item gun"),
        play,
        &content("ruby", "Item axe"),
        "slots[1] = none",
    );
    let template = "{slots} {belt} {bag.len()} {bag[0].count}";
    assert_eq!(without.show(template), "[none, none] {'a': none} 1 1");
    assert_eq!(again.show(template), "[gun, none] {'a': gun} 2 9");
}

#[test]
fn the_pieces_of_an_absent_tile_map_or_chunk_come_back() {
    let class = "class Chest extends=Entity { field gold int }\n";
    for holder in
        ["TileMap { legend { c Chest }; rows cc }", "Entity { ChunkLoader }; Chunk { Chest; Chest { position 1 0 0 } }"]
    {
        let (modded, plain) = (format!("{class}Scene s {{ {holder} }}"), format!("{class}Scene s"));
        let played = Version::of(&modded).play("").play("all(Chest)[1].gold = 7; all(Chest)[0].despawn()");
        // A chunk that the save lacks streams in with the next tick.
        let mut again = played.update(&plain).0.play("").update(&modded).0.play("");
        assert_eq!(again.show("{count(Chest)} {all(Chest)[0].gold}"), "1 7", "{holder}");
    }
}

#[test]
fn state_follows_swapped_shifted_and_moved_objects() {
    let scene = |parts| format!("class Door extends=Entity {{ field n int }}\nScene s {{ {parts} }}");
    for (after, template, shown) in [
        ("Door b was=a; Door a was=b", "{a.n} {b.n}", "2 1"),
        ("Door a; Door b was=a; Door c was=b", "{a.n} {b.n} {c.n}", "0 1 2"),
        ("Entity wing { Door a; Door b }", "{wing.a.n} {wing.b.n}", "1 2"),
    ] {
        assert_eq!(kept(&scene("Door a; Door b"), "a.n = 1; b.n = 2", &scene(after), template), shown);
        assert_eq!(
            kept(
                &scene(after),
                "for door in all(Door) { door.n = 5 }; all(Door)[0].n = 3",
                &scene(after),
                "{all(Door)[0].n}"
            ),
            "3"
        );
    }
    let fields = |list| format!("Scene s {{ {list} }}");
    let swapped = fields("field b int was=a; field a int was=b");
    assert_eq!(kept(&fields("field a int; field b int"), "a = 1; b = 2", &swapped, "{a} {b}"), "2 1");
}

#[test]
fn named_siblings_tell_which_of_several_equals_is_gone() {
    let scene = |first| {
        format!(
            "class Chest extends=Entity {{ field n int }}\nScene s {{ Entity a; {first}\nEntity b; Chest; Entity c; Chest }}"
        )
    };
    let play = "for at in 0..3 { all(Chest)[at].n = at + 1 }";
    let (mut newer, lost) = Version::of(&scene("Chest")).play(play).update(&scene(""));
    assert_eq!((newer.show("{all(Chest)[0].n} {all(Chest)[1].n}").as_str(), lost.len()), ("2 3", 1));
}

#[test]
fn short_lists_that_share_each_other_are_saved_once() {
    let ty = "list<".repeat(6) + "int" + &">".repeat(6);
    let levels: String =
        (1..=6).map(|level| format!("let l{level} = [{}]\n", vec![format!("l{}", level - 1); 20].join(", "))).collect();
    let empty = Version::of(&format!("Scene s {{ field tower \"{ty}\" }}"));
    let size = empty.save().len();
    assert!(empty.play(&format!("let l0 = 1\n{levels}tower = l6")).save().len() < size + 1000);
}

#[test]
fn a_field_that_is_persisted_from_now_on_takes_the_saves_value() {
    let game = |persist| format!("Game {{ start s; field best int persist=#{persist} }}\nScene s");
    assert_eq!(kept(&game(false), "game.best = 7", &game(true), "{game.best}"), "7");
}

#[test]
fn a_restore_leaves_the_display_alone() {
    let mut game = Version::of("Scene s { field gold int }").play("gold = 1");
    let save = game.save();
    game = game.play("gold = 2; window.fullscreen = true; window.size = ivec2(333, 222)");
    game.game.restore(&save).unwrap();
    assert_eq!(game.show("{gold} {window.fullscreen} {window.size.x}"), "1 true 333");
}

#[test]
fn a_shared_list_is_saved_once_and_is_shared_again() {
    let content = "class Holder extends=Entity { field items list<int> }\nScene s";
    let play = |count| format!("let all = range(0, 100_000); for _ in 0..{count} {{ spawn(Holder).items = all }}");
    let [one, many] = [1, 2000].map(|count| Version::of(content).play(&play(count)));
    assert!(many.save().len() < 2 * one.save().len());
    let (mut restored, _) = many.update(content);
    assert_eq!(restored.game.world().hash(), many.game.world().hash());
    assert_eq!(restored.show("{all(Holder)[1999].items[99_999]}"), "99999");
}

#[test]
fn check_since_tells_what_saves_would_lose_and_offers_the_was() {
    let old = "Game { title Quest; start s; field gold int; field rank float; field best int persist=#true }\nenum Drink water potion
        class Orc extends=Entity { field flask Drink }\nScene s { Orc boss }\n";
    let project = Project::with(&[("game.kdl", old)]);
    project.succeed(&["pack", "--output", "../old.zip"]);
    let warnings = |content: &str| -> Vec<Value> {
        project.write("game.kdl", content);
        let out = project.succeed(&["check", "--since", "../old.zip", "--format", "json"]);
        let found = out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        found.filter(|found| found["code"] == "lost-in-saves").collect()
    };
    for (from, to, help, mended) in [
        ("gold int", "coins int", "was=gold", "coins int was=gold"),
        ("Orc boss", "Orc chief", "was=boss", "Orc chief was=boss"),
        ("potion", "elixir", "elixir was=potion", "elixir { elixir was=potion }"),
        ("Orc boss", "Entity camp { Orc chief }", "was=boss", "Entity camp { Orc boss }"),
        ("rank float", "rank int", "on restored", "rank float?"),
        ("title Quest", "title Saga", "save_name Quest", "title Saga; save_name Quest"),
    ] {
        let found = warnings(&old.replace(from, to));
        assert!(matches!(&found[..], [it] if it["help"].as_str().unwrap().contains(help)), "{to}: {found:?}");
        assert_eq!(json!(warnings(&old.replace(from, mended))), json!([]), "{mended}");
    }
    assert_eq!(warnings(&old.replace(" persist=#true", "")).len(), 1);
    let with_home =
        old.replace("flask Drink", "flask Drink; field home Scene").replace("Orc boss", "Orc boss { home s }");
    assert_eq!(warnings(&with_home)[0]["help"], "give it a default, or make it a `Scene?`");
}

/// A type, two values that markup may give, and one that play gives.
const TYPES: [(&str, [&str; 2], &str); 8] = [
    ("int", ["1", "2"], "N"),
    ("float", ["1.5", "2.5"], "N.25"),
    ("int?", ["1", "#null"], "N"),
    ("float?", ["1.5", "#null"], "N.0"),
    ("string", ["one", "two"], "'tN'"),
    ("list<int>", ["1 2", "3"], "[N, 4]"),
    ("list<float>", ["1.5", "3"], "[N.5]"),
    ("map<string,int>", ["{ a 1 }", "{ b 2 }"], "{'k': N}"),
];

/// A field or an object. Its number is what it is, whatever it is called.
#[derive(Clone)]
struct Named {
    number: usize,
    name: String,
    was: String,
}

impl Named {
    fn new(prefix: &str, number: usize) -> Self {
        Self { number, name: format!("{prefix}{number}"), was: String::new() }
    }

    fn rename(&mut self, says_so: bool) {
        if says_so {
            self.was = format!("{} {}", self.name, self.was).trim().to_owned();
        }
        self.name.push('x');
    }

    fn was(&self) -> String {
        if self.was.is_empty() { String::new() } else { format!("was=\"{}\"", self.was) }
    }
}

/// A class with fields, and a scene of its objects. Those with odd numbers have no names.
#[derive(Clone)]
struct Model {
    /// Each with its place in `TYPES`, and which default it has.
    fields: Vec<(Named, usize, usize)>,
    /// Each with its height.
    objects: Vec<(Named, usize)>,
    made: usize,
}

impl Model {
    fn random(dice: &mut Rng) -> Self {
        let fields = (0..6).map(|at| (Named::new("f", at), dice.usize(..TYPES.len()), 0)).collect();
        Self { fields, objects: (0..8).map(|at| (Named::new("o", at), 0)).collect(), made: 10 }
    }

    fn edit(&mut self, dice: &mut Rng) {
        let (field, object) = (dice.usize(..self.fields.len()), dice.usize(..self.objects.len()));
        self.made += 1;
        match dice.usize(..11) {
            0 => self.fields[field].2 ^= 1,
            1 => self.fields[field].1 = dice.usize(..TYPES.len()),
            2 => self.fields[field].0.rename(dice.usize(..4) > 0),
            3 => _ = self.fields.remove(field),
            4 => self.fields.insert(field, (Named::new("f", self.made), dice.usize(..TYPES.len()), 0)),
            5 => dice.shuffle(&mut self.fields),
            6 => self.objects[object].1 += 1,
            7 => self.objects[object].0.rename(dice.usize(..4) > 0),
            8 => _ = self.objects.remove(object),
            9 => self.objects.insert(object, (Named::new("o", self.made), 0)),
            _ => dice.shuffle(&mut self.objects),
        }
    }

    fn markup(&self) -> String {
        let field = |(field, ty, default): &(Named, usize, usize)| {
            let (ty, defaults, _) = TYPES[*ty];
            format!("field {} \"{ty}\" {} {{ default {} }}\n", field.name, field.was(), defaults[*default])
        };
        let object = |(object, height): &(Named, usize)| {
            let name = if object.number % 2 == 0 { format!("{} {}", object.name, object.was()) } else { String::new() };
            format!("Thing {name} {{ number {}; position 0 {height} 0 }}\n", object.number)
        };
        let fields: String = self.fields.iter().map(field).collect();
        let objects: String = self.objects.iter().map(object).collect();
        format!("class Thing extends=Entity {{\nfield number int\n{fields}}}\nScene s {{\n{objects}}}")
    }
}

#[test]
fn every_value_that_play_changed_is_kept_or_listed() {
    let (mut were_kept, mut were_listed) = (0, 0);
    let cell = |object: usize, field: &str| format!("all(Thing).filter(|it| it.number == {object})[0].{field}");
    for seed in 0..150 {
        let mut dice = Rng::with_seed(seed);
        let before = Model::random(&mut dice);
        let (mut game, mut played) = (Version::of(&before.markup()), Vec::new());
        for (object, _) in &before.objects {
            for (field, ty, _) in before.fields.iter().filter(|_| dice.usize(..4) == 0) {
                let place = cell(object.number, &field.name);
                game =
                    game.play(&format!("{place} = {}", TYPES[*ty].2.replace('N', &(100 + played.len()).to_string())));
                played.push((object, field, game.show(&format!("{{{place}}}"))));
            }
        }
        let mut after = before.clone();
        for _ in 0..dice.usize(1..5) {
            after.edit(&mut dice);
        }
        let (mut restored, lost) = game.update(&after.markup());
        let what = format!("seed {seed}: {lost:?}\n{}\n{}", before.markup(), after.markup());
        let is_listed = |name: &str| lost.iter().any(|loss| loss.contains(name));
        for (object, field, value) in played {
            let mut holders = Vec::new();
            let now = after.fields.iter().map(|(now, ..)| now).find(|now| now.number == field.number);
            for ((holder, _), now) in after.objects.iter().filter_map(|holder| Some((holder, now?))) {
                if restored.show(&format!("{{{}}}", cell(holder.number, &now.name))) == value {
                    holders.push(holder.number);
                }
            }
            if holders == [object.number] {
                were_kept += 1;
                continue;
            }
            assert_eq!(holders, [0; 0], "{value} of {} went to another object, {what}", object.name);
            let object_title = if object.number % 2 == 0 { format!("`{}`", object.name) } else { "`Thing`".into() };
            let field_titles = [Some(field), now].into_iter().flatten().map(|it| format!("`Thing.{}`", it.name));
            assert!(field_titles.chain([object_title]).any(|title| is_listed(&title)), "{value} is gone, {what}");
            were_listed += 1;
        }
    }
    assert!(were_kept > 1000 && were_listed > 100, "{were_kept} kept, {were_listed} listed");
}

const WAITING: &str = r#"event rung { field times int }
    script "async fn errand() { await wait(0.1); game.log += 'a'; await wait(0.1); game.log += 'b' }"
    Game { start s; field log string }
    Scene s {
        script "async fn listen() { game.log += 'c'; let bell = await rung; game.log += '{bell.times}' }"
        on start "game.log += 's'; start errand(); await listen(); game.log += 'e'"
        on start "await first_of(rung, wait(9)); game.log += 'f'"
    }"#;
const RENAMINGS: [(&str, &str, &str, &str); 3] = [
    ("errand", "chore", "fn chore()", "fn chore() was=errand"),
    ("listen", "hear", "fn hear()", "fn hear() was=listen"),
    ("rung", "rang", "event rang", "event rang was=rung"),
];

#[test]
fn waiting_code_follows_renamed_functions_methods_and_events() {
    let after = RENAMINGS.iter().fold(WAITING.to_owned(), |text, it| text.replace(it.0, it.1).replace(it.2, it.3));
    let waiting = || Version::of(WAITING).ticked(9);
    for (newer, lost) in [waiting().update(&after), waiting().edit(&after)] {
        assert_eq!(lost, [""; 0]);
        assert_eq!(newer.ticked(9).play("emit rang(7)").ticked(2).show("{game.log}"), "scab7ef");
    }
}

#[test]
fn check_since_tells_of_waiting_code_that_would_not_go_on() {
    let losses = |after: &str| {
        let [old, new] = [WAITING, after].map(|text| crate::harness::compile([("game.kdl", text)]));
        let found = lindwurm_driver::losses_since(&old.build().unwrap().program, &new.build().unwrap().program);
        found.into_iter().map(|loss| format!("{}; {}", loss.message, loss.help.unwrap())).collect::<Vec<_>>().join("\n")
    };
    for (old, new, declared, mended) in RENAMINGS {
        let renamed = WAITING.replace(old, new);
        assert!(
            losses(&renamed).contains(&format!("if `{new}` is its new name, add `was={old}`")),
            "{}",
            losses(&renamed)
        );
        assert_eq!(losses(&renamed.replace(declared, mended)), "");
    }
    assert!(losses(&WAITING.replace("await listen();", "")).contains("begins that code again"));
    assert!(losses(&WAITING.replace("wait(9)", "wait(9), wait(5)")).contains("begins that code again"));
}

#[test]
fn an_edit_and_play_each_keep_their_cells_of_a_level() {
    let before = r#"Scene s { TileLayer soil { rows { - 1 1 1; - 1 1 1 } }; TileMap map { rows "..." "..." } }"#;
    let after = before.replace("- 1 1 1 }", "- 1 1 2 }").replace(r#""..." }"#, r#"".. " }"#);
    let played = || Version::of(before).play("soil.set_tile(ivec2(0, 1), 5); map.set_symbol(ivec2(0, 1), ' ')");
    for (mut newer, lost) in [played().update(&after), played().edit(&after)] {
        assert_eq!(
            (newer.show("{soil.rows} {map.rows}"), lost),
            ("[[1, 1, 1], [5, 1, 2]] ['...', ' . ']".to_owned(), vec![])
        );
    }
    let (_, lost) = played().edit(&before.replace("- 1 1 1; - 1 1 1 }", "- 1 1 1 }"));
    assert!(matches!(&lost[..], [loss] if loss.contains("another size")), "{lost:?}");
    let (_, lost) = played().update(&before.replace(r#""..." }"#, "}"));
    assert!(matches!(&lost[..], [loss] if loss.contains("own grid stays")), "{lost:?}");
}

#[test]
fn played_tiles_move_with_a_level_that_grows_or_is_renumbered() {
    let level = |first, rows| {
        format!(
            "TileSet rock {{ first {first} }}\nScene s {{ TileLayer soil {{ tile_sets rock; rows {{ {rows} }} }} }}"
        )
    };
    let played = || Version::of(&level(1, "- 1 2; - 3 4")).play("soil.set_tile(ivec2(1, 1), 9)");
    for (after, rows) in [
        (level(1, "- 7 7 7; - 7 1 2; - 7 3 4"), "[[7, 7, 7], [7, 1, 2], [7, 3, 9]]"),
        (level(1, "- 1 2 7; - 3 4 7; - 7 7 7"), "[[1, 2, 7], [3, 9, 7], [7, 7, 7]]"),
        (level(1, "- 3 4"), "[[3, 9]]"),
        (level(11, "- 11 12; - 13 14"), "[[11, 12], [13, 19]]"),
    ] {
        for (mut newer, lost) in [played().update(&after), played().edit(&after)] {
            assert_eq!((newer.show("{soil.rows}"), lost), (rows.to_owned(), vec![]));
        }
    }
}

//! An edit costs what it touches, and gives what a clean compile and a fresh game would.

use std::sync::Arc;

use fastrand::Rng;
use lindwurm_base::native;
use lindwurm_compiler::Compiler;
use lindwurm_driver::Driver;
use lindwurm_program::{Reference, Value};
use lindwurm_runtime::{Game, Setup, World};
use lindwurm_vfs::Memory;
use lindwurm_vm::ObjectId;

use crate::harness::errors;

/// `«a¦b¦c»` is a choice. One that starts with `!` is a mistake.
const FILES: [(&str, &str); 5] = [
    (
        "game.kdl",
        r#"«¦// a comment
    »Game { title «One¦Two¦!1 2»; start yard; field score int «¦default=3» }
    «¦Material spare¦!Material paint¦!Scene {»
    Material paint { shine «1¦2¦!-1» }
    enum Team «red blue¦blue red¦red green blue»
    Scene yard {
        «¦ambient 1 0 0¦!ambiant 1 0 0»
        Crate one { «¦worth 5¦worth 6; team blue¦stats { hp 9 }¦!worth 99» }
        «Crate¦Big¦!Crat» two { «¦friend one¦friend one.lid¦lid.scale 2¦Entity extra» }
        «¦Crate { position 1 0 0 }¦Big { position 1 0 0; worth 2 }»
        Crate { position «2¦3» 0 0; «¦field own int default=4¦every 1 "worth += 1"¦Model { tint 1 0 0 }» }
        «¦Label hud { bind text "'{one.worth}'" }¦Label hud { text plain }¦!Label hud { bind text "hud.text" }»
    }"#,
    ),
    (
        "crate.kdl",
        r#"class Crate extends=«Entity¦Base¦!Big» {
        field worth «int¦float» default=«1¦2¦!x»
        «¦field label string default="new"¦field label int default=7»
        field team Team
        field stats Stats
        field friend Entity?
        rule "worth < LIMIT"
        «Model¦Model { mesh sphere; material paint }¦!Body»
        Entity lid { position 0 «1¦2» 0 «¦; Entity hinge» }
        on tick "«worth += 1¦worth += bonus()¦!wroth += 1¦!let = »"
        «¦state idle { goto busy after=1 }; state busy»
    }"#,
    ),
    (
        "more/big.xlml",
        "Class(Big) { Extends Crate\n«¦Worth 3¦Lid.Position 0 5 0¦Object(Entity) { ID lamp }¦!Object(Crate) {»\n}",
    ),
    ("more/base.kdl", "class Base extends=Entity { «¦scale 2¦field depth int default=8¦Entity shadow¦!Big» }"),
    (
        "code.wurm",
        "const LIMIT = «10¦20¦!0¦!LIMIT»\nstruct Stats { hp: int = «1¦2»«¦, mp: int = 5» }\nfn bonus() -> «int¦!string» { return «1¦2» }",
    ),
];

struct Model {
    files: Memory,
    /// For each file, which alternative each of its choices has.
    chosen: Vec<Vec<usize>>,
}

fn choices(template: &str) -> Vec<Vec<&str>> {
    template.split(['«', '»']).skip(1).step_by(2).map(|choice| choice.split('¦').collect()).collect()
}

impl Model {
    fn new() -> Self {
        let model = Self {
            files: Memory::default(),
            chosen: FILES.map(|(_, template)| vec![0; choices(template).len()]).into(),
        };
        for file in 0..FILES.len() {
            model.write(file);
        }
        model
    }

    fn write(&self, file: usize) {
        let (name, template) = FILES[file];
        let filled = choices(template)
            .into_iter()
            .zip(&self.chosen[file])
            .map(|(all, &at)| all[at].trim_start_matches('!'))
            .chain([""]);
        self.files.write(
            name,
            template.split(['«', '»']).step_by(2).zip(filled).flat_map(|(a, b)| [a, b]).collect::<String>(),
        );
    }

    /// Changes one choice, and gives its file and what it was.
    fn edit(&mut self, dice: &mut Rng, mistaken: bool) -> (usize, usize, usize) {
        loop {
            let file = *dice.choice(&[0, 0, 0, 1, 1, 1, 2, 3, 4]).unwrap();
            let all = choices(FILES[file].1);
            let choice = dice.usize(..all.len());
            let at = dice.usize(..all[choice].len());
            if all[choice][at].starts_with('!') == mistaken {
                let before = std::mem::replace(&mut self.chosen[file][choice], at);
                self.write(file);
                return (file, choice, before);
            }
        }
    }

    fn open(&self) -> Driver {
        Driver::open(Arc::new(self.files.clone()))
    }
}

#[test]
fn after_any_edits_the_result_is_that_of_a_clean_compile() {
    for seed in 0..6 {
        let (mut model, mut dice) = (Model::new(), Rng::with_seed(seed));
        let mut driver = model.open();
        for step in 0..40 {
            let mistaken = dice.u8(..8) == 0;
            let (file, ..) = model.edit(&mut dice, mistaken);
            if dice.u8(..30) == 0 {
                model.files.remove(FILES[file].0);
            }
            driver.refresh(&[FILES[file].0]);
            let clean = model.open();
            assert_eq!(driver.reports(), clean.reports(), "seed {seed}, step {step}");
            let (ours, theirs) = (driver.compiler().program(), clean.compiler().program());
            assert_eq!(ours.differences(theirs), [], "seed {seed}, step {step}");
            assert_eq!((&ours.bindings, ours.graph.build_order()), (&theirs.bindings, theirs.graph.build_order()));
        }
    }
}

/// An object and all below it, in terms that do not depend on the order of creation.
fn described(world: &World, id: ObjectId) -> String {
    let path = &mut |reference: &Reference| {
        let Reference::Live(number) = *reference else { unreachable!() };
        let outward = std::iter::successors(Some(ObjectId(number)), |&inner| {
            world.store.is_live(inner).then(|| world.store.parent(inner))
        });
        Value::String(outward.map(|object| world.store.describe(object)).collect::<Vec<_>>().join(" in ").into())
    };
    let fields: Vec<_> =
        world.store.fields(id).map(|(name, _, value)| format!("{name}={:?}", value.map_objects(path))).collect();
    let children: String = world.store.children(id).into_iter().map(|child| described(world, child)).collect();
    format!("{} {fields:?} {{\n{children}}}\n", world.store.describe(id))
}

fn everything(game: &Game) -> String {
    let world = game.world();
    world
        .store
        .all(native!("Object"))
        .into_iter()
        .filter(|&id| world.store.parent(id) == ObjectId::NONE)
        .map(|id| described(world, id))
        .collect()
}

fn start(driver: &Driver) -> Game {
    assert_eq!(errors(driver), [""; 0]);
    Game::start(&driver.build().unwrap().program, Setup::default())
}

#[test]
fn at_tick_0_a_reloaded_or_restored_world_is_a_fresh_one() {
    for seed in 0..8 {
        let (mut model, mut dice) = (Model::new(), Rng::with_seed(seed));
        let mut driver = model.open();
        let mut game = start(&driver);
        let first_save = game.world().to_save().unwrap();
        for step in 0..60 {
            let edited: Vec<_> = (0..dice.usize(1..4)).map(|_| FILES[model.edit(&mut dice, false).0].0).collect();
            driver.refresh(&edited);
            let mut fresh = start(&driver);
            let expected = everything(&fresh);
            game.apply(&driver.build().unwrap().program);
            assert_eq!(everything(&game), expected, "seed {seed}, step {step}");
            fresh.restore(&first_save).unwrap();
            assert_eq!(everything(&fresh), expected, "restored, seed {seed}, step {step}");
        }
    }
}

#[test]
fn good_broken_good_leaves_the_state_as_it_was() {
    let (mut model, mut dice) = (Model::new(), Rng::with_seed(0));
    let mut driver = model.open();
    let (mut game, mut broken) = (start(&driver), 0);
    for _ in 0..100 {
        driver.refresh(&[FILES[model.edit(&mut dice, false).0].0]);
        game.apply(&driver.build().unwrap().program);
        game.tick();
        let (hash, (file, choice, before)) = (game.world().hash(), model.edit(&mut dice, true));
        driver.refresh(&[FILES[file].0]);
        broken += usize::from(driver.has_errors());
        model.chosen[file][choice] = before;
        model.write(file);
        driver.refresh(&[FILES[file].0]);
        assert_eq!(game.apply(&driver.build().unwrap().program).items, []);
        assert_eq!(game.world().hash(), hash);
    }
    assert!(broken > 80);
}

/// How often `parse`, `interface` and `compile` run for an edit among twenty files that all use one class.
fn work_for(name: &str, old: &str, new: &str) -> [usize; 3] {
    let block = |n| {
        (
            format!("block{n}.kdl"),
            format!("class Block{n} extends=Entity {{ Crate probe {{ spin 1 }} }}\nMaterial m{n}\n"),
        )
    };
    let parts: String = (0..20).map(|n| format!("Block{n}\n")).collect();
    let mut texts: Vec<_> = (0..20).map(block).collect();
    texts.push(("game.kdl".into(), format!("Game {{ start world }}\nScene world {{\n{parts}}}")));
    texts.push((
        "crate.kdl".into(),
        "class Crate extends=Entity { field spin float default=2; on tick \"spin += dt\" }".into(),
    ));
    let files = Memory::with(texts.iter().map(|(name, text)| (&**name, text)));
    let mut driver = Driver::with_compiler(Arc::new(files.clone()), Compiler::logging());
    driver.compiler().take_log();
    files.write(name, texts.iter().find(|(known, _)| known == name).unwrap().1.replacen(old, new, 1));
    driver.refresh(&[name]);
    assert_eq!(errors(&driver), [""; 0]);
    let log = driver.compiler().take_log();
    ["parse", "interface_of", "compile"].map(|query| log.get(query).copied().unwrap_or(0))
}

#[test]
fn an_edit_runs_only_the_queries_that_it_touches() {
    assert_eq!(work_for("block7.kdl", "spin 1", "spin 1"), [0, 0, 0], "saving the same text");
    assert_eq!(work_for("block7.kdl", "class", "// moved\nclass"), [1, 0, 0], "a comment above");
    assert_eq!(work_for("block7.kdl", "spin 1", "spin 50"), [1, 1, 1], "a value");
    assert_eq!(work_for("block7.kdl", "Material", "Material new\nMaterial"), [1, 0, 1], "a new item");
    assert_eq!(work_for("crate.kdl", "+= dt", "-= 2 * dt"), [1, 1, 1], "the shared class's code");
    assert_eq!(work_for("crate.kdl", "default=2", "default=3"), [1, 1, 1], "the shared class's default");
    assert_eq!(work_for("crate.kdl", "field", "field age int; field"), [1, 1, 1], "a new field of the shared class");
}

/// A project this large has its syntax trees freed after the first compile.
#[test]
fn in_a_large_project_only_those_who_look_into_a_class_are_asked_about_its_parts() {
    let block = |number: usize, parts: &str| format!("class Block{number} extends=Entity {{ {parts} }}");
    let blocks: String = (0..300).map(|number| format!("Block{number}; ")).collect();
    let files = Memory::with([
        ("game.kdl", format!("Game {{ start a }}\nScene a {{ {blocks} }}")),
        ("use.wurm", "fn _lid(of: Block8) -> Entity { of.lid }".to_owned()),
    ]);
    for number in 0..300 {
        files.write(&format!("{number}.kdl"), block(number, "Entity lid"));
    }
    let mut driver = Driver::with_compiler(Arc::new(files.clone()), Compiler::logging());
    let mut edit = |number: usize, parts: &str| {
        driver.compiler().take_log();
        files.write(&format!("{number}.kdl"), block(number, parts));
        driver.refresh(&[format!("{number}.kdl")]);
        (driver.compiler().take_log()["compile"], errors(&driver).len())
    };
    assert_eq!(edit(7, "Entity cover"), (1, 0));
    assert_eq!([edit(8, "Entity cover").1, edit(8, "Entity lid").1], [1, 0]);
}

#[test]
fn a_new_default_passes_over_every_object_that_has_a_value_of_its_own() {
    let text = |worth: u32| {
        format!(
            r#"Game {{ start yard }}
            class Coin extends=Entity {{ field worth int default={worth} }}
            class Gold extends=Coin {{ worth 50 }}
            class Purse extends=Entity {{ Coin plain; Coin rare {{ worth 1 }} }}
            class Sack extends=Purse {{ Coin extra }}
            Scene yard {{
                Coin {{ on start "worth = 99" }}
                Gold
                Sack {{ plain.worth 7 }}
                Spawner mint {{ Purse {{ plain.worth 8 }} }}
                on start "mint.spawn_copy(); spawn(Purse); spawn(Coin, worth: 9)"
            }}"#
        )
    };
    let files = Memory::with([("game.kdl", text(1))]);
    let mut driver = Driver::open(Arc::new(files.clone()));
    let mut game = start(&driver);
    files.write("game.kdl", text(2));
    driver.refresh(&["game.kdl"]);
    let program = driver.build().unwrap().program.clone();
    assert!(lindwurm_program::Change::between(game.world().store.program(), &program).reshaped.is_empty());
    game.apply(&program);
    let code = "all(Coin).map(|coin| coin.worth)";
    let worths = driver.snippet(lindwurm_base::Name::new("yard"), code, lindwurm_driver::SnippetKind::Expression);
    assert_eq!(game.evaluate(&worths.unwrap()).unwrap().items(), [2, 50, 7, 1, 2, 8, 1, 2, 1, 9].map(Value::Int));
}

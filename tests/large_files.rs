//! Edits among very many objects in one file, of which the compiler reads and lowers only a few again.

use std::sync::Arc;

use fastrand::Rng;
use lindwurm_compiler::Compiler;
use lindwurm_driver::Driver;
use lindwurm_vfs::Memory;

use crate::harness::seeds;

/// `@` stands for a number of its own.
const LINES: &[&str] = &[
    "Entity e@ { position @ 0 0; Model }",
    "Entity { position 1 2 3; Model { mesh sphere } }",
    "Door d@ { width 2; frame.position 0 1 0 }",
    "Door { Entity frame { Model } }",
    "Entity g@ { Entity a { Collider }; Door b { next a } }",
    "Door { next anchor }",
    "Entity c@ { field n int; on tick \"n += @\" }",
    "Entity { Sprite { texture \"t.png\" } }",
    "Entity { Tween { target anchor; animates position.x; to 1 } }",
];

const MISTAKES: &[&str] = &[
    "Entity anchor",
    "Entity { positon 1 }",
    "Door { width -1 }",
    "Entity { Body; Tween { animates nope; to 1 } }",
    "Entity {",
    "Model",
];

const DOORS: &[&str] = &[
    "class Door extends=Entity { field width float min=0; field next Entity?; Entity frame }",
    "class Door extends=Entity { field width float min=0 default=3; field next Entity?; Entity frame }",
    "class Door extends=Entity { field width int min=0; field next Entity?; Entity knob; Entity frame }",
    "class Door extends=Entity { field width float min=3 default=3; field next Entity?; Entity frame }",
];

fn text(lines: &[String], is_nested: bool) -> String {
    let (body, last) = (lines.join("\n"), "anchor.visible #false\non start \"anchor.position.x = 1\"");
    let scene = format!("Entity anchor {{ Model }}\n{body}\n{last}");
    format!(
        "Game {{ start s }}\nScene s {{\n{}\n}}\n",
        if is_nested { format!("Entity level {{\n{scene}\n}}") } else { scene }
    )
}

#[test]
fn after_any_edits_the_result_is_that_of_a_clean_compile() {
    let mut picture = std::io::Cursor::new(Vec::new());
    image::RgbaImage::new(1, 1).write_to(&mut picture, image::ImageFormat::Png).unwrap();
    for seed in seeds(0..2) {
        let (mut dice, mut number, mut good) = (Rng::with_seed(seed), 0, 0);
        let mut line = |dice: &mut Rng| {
            number += 1;
            dice.choice(LINES).unwrap().replace('@', &number.to_string())
        };
        let mut lines: Vec<_> = (0..800).map(|_| line(&mut dice)).collect();
        let files = Memory::with([("t.png", picture.get_ref().clone())]);
        files.write("door.kdl", DOORS[0]);
        files.write("game.kdl", text(&lines, seed % 2 == 1));
        let mut driver = Driver::open(Arc::new(files.clone()));
        for round in 0..40 {
            let (at, mut shown) = (dice.usize(..lines.len()), None);
            match dice.u8(..8) {
                0 => files.write("door.kdl", dice.choice(DOORS).unwrap()),
                1 => _ = lines.remove(at),
                2 => lines.insert(at, line(&mut dice)),
                3 => lines.swap(at, 0),
                4 => {
                    shown =
                        Some([&lines[..at], &[(*dice.choice(MISTAKES).unwrap()).to_owned()], &lines[at..]].concat());
                }
                _ => lines[at] = line(&mut dice),
            }
            files.write("game.kdl", text(shown.as_ref().unwrap_or(&lines), seed % 2 == 1));
            driver.refresh(if dice.bool() { &["game.kdl", "door.kdl"] } else { &["door.kdl", "game.kdl"] });
            let clean = Driver::open(Arc::new(files.clone()));
            let told = |driver: &Driver| driver.reports().iter().map(|report| report.brief()).collect::<Vec<_>>();
            assert_eq!(told(&driver), told(&clean), "seed {seed}, round {round}");
            for item in clean.compiler().program().items().into_iter().filter(|_| !clean.has_errors()) {
                assert!(
                    driver.compiler().program().item(item.name) == Some(item),
                    "seed {seed}, round {round}: {}",
                    item.name
                );
            }
            good += usize::from(!clean.has_errors());
        }
        assert!(good > 10, "only {good} versions had no errors: {:?}", crate::harness::errors(&driver));
    }
}

#[test]
fn an_edit_asks_no_more_among_many_objects_than_among_few() {
    let queries = |count: usize| {
        let mut lines: Vec<_> = (0..count).map(|number| LINES[0].replace('@', &number.to_string())).collect();
        let files = Memory::with([("game.kdl", text(&lines, false))]);
        let mut driver = Driver::with_compiler(Arc::new(files.clone()), Compiler::logging());
        driver.compiler().take_log();
        lines.insert(count / 2, "Entity added { Model }".to_owned());
        files.write("game.kdl", text(&lines, false));
        driver.refresh(&["game.kdl"]);
        assert_eq!(crate::harness::errors(&driver), [""; 0]);
        driver.compiler().take_log().into_values().sum::<usize>()
    };
    assert_eq!(queries(1000), queries(4000));
}

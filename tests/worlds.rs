//! Physics, levels, chunks, animation and particles under saves, rewinds, edits and nonsense.

use std::io::Read;

use serde_json::json;

use crate::harness::{Console, Project, in_repository, wait_until};

/// Each with what to do in it. The same is done twice, so that the game is busy when it is saved.
const EXAMPLES: [(&str, &[&str]); 6] = [
    ("physics", &["press blast", "step 9", "press fire", "step 3"]),
    ("characters", &["tilt ahead 1", "tilt across 0.7", "step 30", "press jump", "step 11"]),
    ("levels", &["tilt across 1", "do crypt.spawn_copy()", "step 50"]),
    ("streaming", &["step 3", "tilt ahead 1", "step 81"]),
    ("particles", &["press launch", "step 20"]),
    ("animation", &["press cue", "step 7"]),
];

fn example(name: &str) -> Project {
    let project = Project::with(&[]);
    for file in in_repository("content/examples").join(name).read_dir().unwrap().map(Result::unwrap) {
        project.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    project
}

fn play(game: &mut Console, lines: &[&str]) -> serde_json::Value {
    for line in lines {
        drop(game.send(line));
    }
    game.status("hash")
}

#[test]
fn every_example_goes_on_bit_for_bit_from_a_save_and_a_rewind_whatever_is_asked() {
    for (name, lines) in EXAMPLES {
        let project = example(name);
        let (mut game, file) = (project.console(&[]), project.outside("middle.save"));
        let middle = play(&mut game, lines);
        game.send(&format!("save {file}"));
        let end = play(&mut game, lines);
        assert_ne!(middle, end, "{name}");
        assert_eq!(play(&mut game, &["rewind 0.3"]), end, "{name}, rewound");

        let mut other = project.console(&[]);
        assert_eq!(other.send(&format!("restore {file}"))["lost"], json!([]), "{name}");
        assert_eq!(other.status("hash"), middle, "{name}, restored");
        for line in lines {
            other.eval("overlap_sphere(vec3(0), 50).len()");
            other.send(line);
        }
        assert_eq!(other.status("hash"), end, "{name}, played on");
    }
}

fn edit(project: &Project, game: &mut Console, old: &str, new: &str) {
    let before = game.status("reloads");
    project.edit("game.kdl", old, new);
    wait_until("it reloads", || {
        assert!(!game.log().contains("the last good version runs on"), "{}", game.log());
        game.status("reloads") != before
    });
}

#[test]
fn a_level_and_a_spawners_copies_take_in_edits() {
    let project = example("levels");
    let mut game = project.console(&[]);
    play(
        &mut game,
        &["tilt across 1", "step 40", "tilt across 0", "do crypt.spawn_copy(); crypt.spawn_copy()", "step 20"],
    );
    let hero = game.eval("first(Hero)?.position");
    edit(&project, &mut game, "#o#...#.D.#o..#", "#o#ooo#...#o..#");
    assert_eq!(game.eval("[game.coins, count(Coin), count(Door), count(Hero)]"), json!([1, 12, 0, 1]));
    assert_eq!(game.eval("first(Hero)?.position"), hero);
    assert_eq!(game.eval("raycast(vec3(8, 5, 3), vec3(0, -1, 0))?.distance"), 5.0);

    edit(&project, &mut game, "model.tint 0.85 0.9 1", "model.tint 0.5 0.9 1; field age int default=3");
    edit(&project, &mut game, "model.tint 0.9 0.6 1", "model.tint 0.5 0.6 1");
    assert_eq!(game.eval("crypt.copies().map(|ghost| (ghost as Ghost)?.model?.tint?.r)"), json!([0.5, 0.5]));
    edit(&project, &mut game, "o Coin;", "o Wall;");
    assert_eq!(game.eval("count(Coin)"), 0);
    assert_eq!(game.quit(), 0);
}

#[test]
fn an_unloaded_chunk_and_a_prepared_scene_take_in_edits_and_hold_only_what_changed() {
    let content = "Game { start road }
        class Pot extends=Entity { field coins int; Collider }
        Scene road {
            Entity walker { ChunkLoader }
            Chunk { load_distance 5; Pot { position 1 0 0 }; Pot { position 2 0 0 }; Pot { position 3 0 0 } }
        }
        Scene town { Pot stall { coins 1 } }";
    let project = Project::with(&[("game.kdl", content)]);
    let mut game = project.console(&[]);
    let mut size = |line: &str| {
        play(&mut game, &[line, "step 2", &format!("save {}", project.outside("sized"))]);
        let save = std::fs::read(project.outside("sized")).unwrap();
        let mut unpacked = Vec::new();
        flate2::read::ZlibDecoder::new(save.splitn(2, |&byte| byte == b'\n').last().unwrap())
            .read_to_end(&mut unpacked)
            .unwrap();
        unpacked.windows(6).filter(|word| word == b"serial").count()
    };
    let all = size("do all(Pot)[0].coins = 7");
    assert_eq!(size("do walker.position.x = 50"), all - 4);
    play(&mut game, &["do all(Pot).map(|pot| pot.coins).len(); prepare(town)", "step 2"]);

    edit(&project, &mut game, "field coins int;", "field lid bool default=#true; field coins int;");
    edit(&project, &mut game, "Pot { position 3 0 0 }", "Pot { position 4 0 0 }; Pot { position 5 0 0 }");
    edit(&project, &mut game, "Pot stall { coins 1 }", "Pot stall { coins 2 }; Pot cart");
    assert_eq!(game.eval("count(Pot)"), 0);
    play(&mut game, &["do walker.position.x = 0", "step 1"]);
    let pots = "all(Pot).map(|pot| '{pot.position.x} {pot.coins} {pot.lid}').join(', ')";
    assert_eq!(game.eval(pots), "1 7 true, 2 0 true, 4 0 true, 5 0 true");
    edit(&project, &mut game, "Pot { position 2 0 0 }", "Pot { position 2 0 0 }; Entity { Collider { size 9 } }");
    assert_eq!(game.eval("overlap_sphere(vec3(-3, 0, 0), 1).len()"), 1);
    play(&mut game, &["do load(town)", "step 1"]);
    assert_eq!(game.eval(pots), "0 2 true, 0 0 true");
    assert_eq!(game.quit(), 0);
}

#[test]
fn bodies_joints_and_layers_take_in_edits() {
    let project = example("physics");
    let mut game = project.console(&[]);
    game.send("step 30");
    edit(&project, &mut game, "motor_speed 90", "motor_speed -45");
    edit(&project, &mut game, "position 5 3 -3.9", "position 5 4 -3.5");
    edit(&project, &mut game, "Block floor {", "Block floor { collider.layer curtains;");
    play(&mut game, &["do spawn(Shot, position: vec3(10, 1, 8))", "step 60"]);
    assert_eq!(game.eval("[round(mill.body.spin.z), round(mill.position.y * 10)]"), json!([-45, 40]));
    assert_eq!(game.eval("(first(Shot)?.position?.y ?? 0) < -2 and top.position.y > 1.4"), true);
}

#[test]
fn nonsense_from_scripts_is_reported_once_and_the_game_goes_on() {
    let content = "Game { start s }
        Scene s {
            Entity ball { Collider; Body; RopeJoint }
            Entity hero { position 5 0 0; Collider; Character }
            TileMap level { legend { x Entity }; rows xx }
            Terrain ground { resolution 4 }
            Emitter smoke
            ForceField gust
            Path way { points { - 0; - 1 } }
        }";
    let project = Project::with(&[("game.kdl", content)]);
    let mut game = project.console(&[]);
    for (code, said) in [
        ("ball.collider.size = vec3(-1)", "`size` must be at least"),
        ("ball.body.mass = 0", "`mass` must be at least"),
        ("level.rows = ['xx', 'x']", "row 2 is not as long"),
        ("level.rows = ['xy']", "its legend has no `y`"),
        ("ground.resolution = -3", "`resolution` must be at least"),
        ("spawn(Tween, parent: ball, animates: 'bounce', to: [1])", "no field or part `bounce`"),
        ("spawn(Animator, parent: ball, clip: 'roll')", "no clip `roll`"),
    ] {
        play(&mut game, &[&format!("do {code}"), "step 3"]);
        assert_eq!(game.log().matches(said).count(), 1, "{code}: {}", game.log());
    }
    assert_eq!(game.ask("do tween(ball, 'position', color(1, 1, 1))")["ok"], false);
    for size in ["0", "-1e30", "1e30"] {
        let wild = "ball.scale = v; ball.body.velocity = v; ball.body.spin = v; ball.rope_joint.anchor = v; hero.scale = v;
            hero.character.velocity = v; hero.character.speed = v.x; hero.character.step_height = v.x; hero.character.route = [v];
            ground.size = v.xy; ground.height = v.x; ground.position = v; smoke.rate = v.x; smoke.lifetime = v.xy; smoke.sizes = [];
            gust.attraction = v.x; gust.radius = v.x; way.points = []; level.cell_size = v.x; game.gravity = v"
            .replace('\n', " ");
        play(&mut game, &[&format!("do let v = vec3({size}); {wild}"), "step 3"]);
        let asked =
            "[ground.height_at(v), way.point_at(v.x).x, level.cell_at(v).x, sphere_cast(v, v.x, v)?.distance ?? 0]";
        game.send(&format!("do let v = vec3({size}); print({asked})"));
    }
    assert!(!game.log().contains("panicked"), "{}", game.log());
}

#[test]
fn a_height_map_gives_the_ground_and_is_edited_live() {
    let picture = |peak: u8| {
        let mut png = std::io::Cursor::new(Vec::new());
        let pixels = image::GrayImage::from_fn(3, 3, |x, y| image::Luma([if (x, y) == (2, 0) { peak } else { 0 }]));
        pixels.write_to(&mut png, image::ImageFormat::Png).unwrap();
        png.into_inner()
    };
    let project = Project::with(&[(
        "game.kdl",
        "Game { start s }\nScene s { Terrain hill { size 20 20; resolution 2; height_map \"h.png\" } }",
    )]);
    project.write("h.png", picture(255));
    let mut game = project.console(&[]);
    let heights = "[hill.height_at(vec3(5, 0, -10)), round(raycast(vec3(9, 20, -9), vec3(0, -1, 0))?.point?.y ?? -1)]";
    game.send("step 1");
    assert_eq!(game.eval(heights), json!([5.0, 9.0]));
    project.write("h.png", picture(0));
    game.await_true(&format!("{heights} == [0, 0]"));
}

#[test]
fn chosen_keys_are_kept_in_the_settings() {
    let content = "Game { start s }\nAction hop { key space }\nAxis walk { negative a }
        Scene s { after 0 \"hop.listen(); simulate_rebind_key(.j); walk.dead_zone = 0.5\" }";
    let driver = crate::harness::compile([("game.kdl", content)]);
    let program = &driver.build().unwrap().program;
    let mut game = lindwurm_runtime::Game::start(program, Default::default());
    for _ in 0..2 {
        game.tick();
    }
    let persisted = lindwurm_runtime::Persisted::from_bytes(&game.world().persisted().to_bytes().unwrap()).unwrap();
    let later = lindwurm_runtime::Game::start(program, lindwurm_runtime::Setup { persisted, ..Default::default() });
    let (world, name) = (later.world(), lindwurm_base::Name::new);
    let shown = |object| {
        world
            .store
            .fields(world.store.global(name(object)).unwrap())
            .map(|(_, ty, value)| value.shown(ty))
            .collect::<Vec<_>>()
    };
    assert_eq!(shown("hop"), ["[.j]", "[]", "[]"]);
    assert_eq!([&shown("walk")[0], &shown("walk")[7]], ["[.a]", "0.5"]);
    assert_eq!(world.persisted(), game.world().persisted());
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let content = r#"Game { start fair }
        Axis steer
        class Kite extends=Entity {
            field laps int
            field trail list<vec3> { default { - 0; - 0 } }
            Model
            on tick "rotate(vec3(0, 1, 0), 90 * dt); position += forward() * (1 + steer.value) * dt; trail[laps % 2] = position"
            every 0.1 "laps += 1"
            bind model.tint "hsv(laps, 1, 1)"
            state rising { goto sinking after=0.2 }
            state sinking { steps { wait 0.1; goto rising } }
        }
        Scene fair {
            Kite kite
            Kite
            FollowCamera { follows kite }
            Entity {
                Model { mesh "lift.md3" }
                Animator { clip rise; clips { rise 0 1 1 } }
                Entity { BoneAttachment { bone tag_hat } }
            }
            Entity { Tween { animates scale; from 1; to 2; repeat ping_pong } }
            Entity { Animation { repeat loop; AnimationTrack { animates position.y; keys { - 0 0; - 1 1 } } } }
            Path way { closed #true; points { - 0; - 1 0 0; - 0 0 1 } }
            Emitter { rate 5000; PathFollower { path way; repeat loop } }
            Chunk { Entity { position 0 -9 0; Collider { size 9 1 9 } }; Entity { position 0 -8 0; Collider; Body } }
            Chunk { position 900 0 0; Kite }
            Label { text "Still" }
        }"#;
    let driver = crate::harness::compile([("game.kdl", content.into()), ("lift.md3", crate::assets::samples::md3(1))]);
    assert_eq!(crate::harness::errors(&driver), [""; 0]);
    lindwurm_base::with_deep_stack(|| {
        let build = driver.build().unwrap().clone();
        let setup = lindwurm_runtime::Setup { assets: build.simulated_assets(), ..Default::default() };
        let mut game = lindwurm_runtime::Game::start(&driver.build().unwrap().program, setup);
        for _ in 0..240 {
            game.tick();
        }
        let counted = allocation_counter::measure(|| (0..120).for_each(|_| game.tick()));
        assert!(game.take_outbox().failures.is_empty());
        assert_eq!(counted.count_total, 0);
    });
}

#[test]
fn md3_frames_are_blended_and_drawn() {
    let content = r#"Game { start s }
        Material plain { backface_culling #false; shading unlit }
        Scene s {
            Camera { position 0 4 5; rotation -30 0 0 }
            Entity lift {
                Model { mesh "lift.md3"; material plain }
                Animator { clip rise; clips { rise 0 1 1 }; once rise }
                Entity hat { BoneAttachment { bone tag_hat } }
            }
        }"#;
    let project = Project::with(&[("game.kdl", content)]);
    project.write("lift.md3", crate::assets::samples::md3(1));
    let mut game = project.console(&["--size", "96x54"]);
    let mut after = |ticks: u32| {
        play(&mut game, &[&format!("step {ticks}"), &format!("screenshot {}", project.outside("seen.png"))]);
        (game.eval("lift.hat.position.y").as_f64().unwrap(), std::fs::read(project.outside("seen.png")).unwrap())
    };
    let (half, whole, later) = (after(30), after(30), after(90));
    assert!(whole.0 > 0.0 && (half.0 / whole.0 - 0.5).abs() < 0.01, "{} and {}", half.0, whole.0);
    assert!(half.1 != whole.1 && whole == later);
}

#[test]
fn many_particles_are_few_draw_calls_and_far_terrain_is_few_patches() {
    let content = r#"Game { start s }
        Scene s {
            Camera eye { position 0 20 0; rotation -90 0 0; far 100000 }
            Terrain { size 500 500; resolution 256; visible #false }
            on start "for i in 0..100 { spawn(Emitter, rate: 0, burst: 1000, additive: i % 2 == 0, sizes: [0.001]) }"
        }"#;
    let project = Project::with(&[("game.kdl", content)]);
    let mut game = project.console(&["--size", "96x54"]);
    let bare = game.send("frame")["draw_calls"].as_u64().unwrap();
    game.send("step 1");
    assert_eq!(game.eval("all(Emitter).map(|emitter| emitter.particle_count).sum()"), 100_000);
    assert!((1..=bare + 2).contains(&game.send("frame")["draw_calls"].as_u64().unwrap()));
    game.send(
        "do for emitter in all(Emitter) { emitter.despawn() }; for ground in all(Terrain) { ground.visible = true }",
    );
    let near = game.send("frame")["models"].as_u64().unwrap();
    game.send("do eye.position.y = 5000");
    assert!(near > 1 && game.send("frame")["models"] == 1, "{near}");
}

#[test]
fn a_touch_that_some_object_can_set_off_is_not_warned_of() {
    let game = |scene: &str| {
        let classes = "class Ship extends=Entity { Collider }\n\
                       class Mine extends=Trigger { on touch other=Ship \"despawn()\" }";
        crate::harness::compile([("game.kdl", format!("Game {{ start sea }}\n{classes}\nScene sea {{ {scene} }}"))])
    };
    assert_eq!(game("Ship; Mine").reports().len(), 1);
    for scene in ["Ship { Body }; Mine", "Ship; Mine { Body }", "Entity { Collider; Body; Ship }; Mine"] {
        assert_eq!(game(scene).reports(), [], "{scene}");
    }
}

#[test]
fn a_legend_entry_takes_in_edits_and_outlasts_a_save() {
    let content = r#"Game { start hall }
        class Sign extends=Entity { field words string; field told int; on laid_out "told += 1" }
        Scene hall { TileMap { LegendEntry { symbol a; Sign { words one } }; rows aa } }"#;
    let project = Project::with(&[("game.kdl", content)]);
    let (mut game, signs) = (project.console(&[]), "all(Sign).map(|sign| '{sign.words} {sign.told}')");
    game.send("do all(Sign)[0].despawn()");
    edit(&project, &mut game, "words one", "words two");
    assert_eq!(game.eval(signs), json!(["two 2"]));
    game.send(&format!("save {}", project.outside("hall.save")));
    edit(&project, &mut game, "Sign { words two }", "Entity; Sign { words three }");
    game.send(&format!("restore {}", project.outside("hall.save")));
    assert_eq!([game.eval(signs), game.eval("count(Entity)")], [json!(["three 3"]), json!(5)]);
}

#[test]
fn the_console_refuses_what_no_player_could_do_and_records_what_changes_the_game() {
    let content = "Game { start s }\nScene s { Camera; Entity ghost { position 0 0 5; on click \"print(1)\" } }";
    let project = Project::with(&[("game.kdl", content)]);
    let mut game = project.console(&[]);
    assert!(game.ask("click ghost")["error"].as_str().unwrap().contains("has no Model"));
    assert!(game.ask("point ghost")["error"].as_str().unwrap().contains("not in the picture"));
    play(&mut game, &["step 10", "eval [random(), random()]", "eval spawn(Entity)", "eval spawn(Entity)", "step 10"]);
    let hash = game.status("hash");
    game.send("rewind 1");
    assert_eq!(game.status("hash"), hash);
    assert_eq!(game.eval("{all(Entity)[2]: 1, all(Entity)[3]: 2}"), json!({ "Entity": 1, "Entity#2": 2 }));
}

#[test]
fn clips_and_bones_that_code_names_are_checked() {
    let mesh = std::fs::read(crate::harness::in_repository("content/examples/skeletons/walker.glb")).unwrap();
    let said = |code: &str| {
        let markup = format!(
            r#"Game {{ start s }}
            class Extra extends=Entity {{ Model {{ mesh "walker.glb" }}; Animator; BlendSpace stroll {{ points {{ idle 0 }} }} }}
            Scene flat {{ Entity {{ Sprite; Animator {{ clips {{ blink first=0 last=0 }} }} }} }}
            Scene s {{ Entity hero {{ Model {{ mesh "walker.glb" }}; Animator; AnimationLayer arms; BoneLookAt eyes {{ bone head }} }}; Extra; on start "{code}" }}"#
        );
        let driver = crate::harness::compile([("game.kdl", markup.as_bytes()), ("walker.glb", &mesh)]);
        driver.reports().iter().map(|report| report.brief()).filter(|it| !it.contains("never used")).collect::<Vec<_>>()
    };
    for (code, right, wrong) in [
        ("hero.animator.play('@')", "swing", "swung"),
        ("hero.arms.play(if game.tick_count > 1 { 'idle' } else { '@' })", "swing", "swung"),
        ("print(hero.animator.bone_position('@'))", "chest", "chess"),
        ("print(hero.animator.bone_rotation('@'))", "chest", "chess"),
        ("hero.arms.bones = ['head', '@']", "chest", "chess"),
        ("hero.eyes.bone = '@'", "chest", "chess"),
        ("for one in all(Extra) { one.animator.play('@') }", "swing", "swung"),
        ("let it = hero.animator; it.play('@')", "swing", "swung"),
        ("first(Animator)?.play('@')", "swing", "swung"),
        ("first(Animator)?.play('@')", "stroll", "strol"),
        ("first(Animator)?.play('@')", "blink", "blinc"),
        ("print(hero.animator.clip == '@')", "swing", "swung"),
        ("print('@' != hero.eyes.bone)", "chest", "chess"),
        ("print(match hero.animator.clip { '@' => 1, _ => 2 })", "swing", "swung"),
        ("print(all(Extra).map(|one| one.animator.bone_position('@')))", "chest", "chess"),
        (
            r#"strike(hero.animator)" }; script "fn strike(it: Animator) { it.play('@') }"; Scene t { on start "load(t)"#,
            "swing",
            "swung",
        ),
    ] {
        assert_eq!(said(&code.replace('@', right)), [""; 0], "{code}");
        let [found] = &said(&code.replace('@', wrong))[..] else { panic!("{code} does not get one warning") };
        assert!(found.contains(&format!("`{wrong}`")) && found.contains(&format!("did you mean `{right}`")), "{found}");
    }
}

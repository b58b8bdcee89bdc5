//! Menus and HUDs. How they answer to keys is in `games/views.kdl`, and to real devices in `window.rs`.

use serde_json::{Value, json};

use crate::harness::{Console, Project, compile, wait_until};

fn project(scene: &str, rest: &str) -> Project {
    Project::with(&[("game.kdl", &format!("Game {{ start stage }}\nScene stage {{\n{scene}\n}}\n{rest}\n"))])
}

/// Every place where the view whose name ends so is drawn.
pub fn rects_of(game: &mut Console, name: &str) -> Vec<[f32; 4]> {
    let report = game.send("views");
    let named =
        report["views"].as_array().unwrap().iter().filter(|view| view["view"].as_str().unwrap().ends_with(name));
    named.map(|view| serde_json::from_value(view["rect"].clone()).unwrap()).collect()
}

fn work(game: &mut Console) -> [Value; 2] {
    let mut report = game.send("views");
    ["layouts", "shapings"].map(|kind| report[kind].take())
}

fn pixel_in(project: &Project, game: &mut Console, name: &str, (x, y): (f32, f32)) -> [u8; 3] {
    let [left, top, width, height] = rects_of(game, name)[0];
    game.send(&format!("screenshot {}", project.outside("shot.png")));
    let picture = image::open(project.outside("shot.png")).unwrap().into_rgb8();
    picture.get_pixel((left + x * width) as u32, (top + y * height) as u32).0
}

const FORM: &str = r#"field names list<string>
on start "names = range(0, 10_000).map(|n| 'Row {n}')"
Panel form {
    TextInput line
    List rows { bind count "names.len()"; ListItem { bind text "names[index]" } }
}"#;

#[test]
fn typed_text_focus_and_scrolling_outlast_edits_saves_and_rewinds() {
    let project = project(FORM, "");
    let mut game = project.console(&[]);
    game.send("do simulate_text('ac'); simulate_navigate(.left); simulate_slide(form.rows, 0.5)");
    game.send("step 1");
    game.send(&format!("save {}", project.outside("slot")));
    game.send("step 5");
    let hash = game.status("hash");
    game.send(&format!("restore {}", project.outside("slot")));
    game.send("step 5");
    assert_eq!(game.status("hash"), hash);
    game.send("rewind 1");
    assert_eq!(game.status("hash"), hash);

    project.edit(
        "game.kdl",
        "bind text \"names[index]\"",
        "Label mark { text new }; bind text \"names[index] + mark.text\"",
    );
    game.await_true("form.rows.item(4998).text == 'Row 4998new'");
    game.send("do simulate_text('b')");
    game.send("step 1");
    assert_eq!(game.eval("'{form.line.text} {form.rows.scroll} {count(ListItem)}'"), "abc 4998 5");
    assert_eq!(game.quit(), 0);
}

#[test]
fn a_hud_is_laid_out_and_shaped_only_as_far_as_it_changes() {
    let scene = r#"field score int
        Label { bind text "'{score}'" }
        Panel { anchor right; text "Map"; bind opacity "0.5 + sin(game.tick_count) / 2"; ProgressBar { value 0.5 } }"#;
    let project = project(scene, "");
    let mut game = project.console(&[]);
    assert_eq!(work(&mut game), [2, 2]);
    game.send("step 10");
    assert_eq!(work(&mut game), [2, 2]);
    game.send("do score = 5");
    assert_eq!(work(&mut game), [3, 3]);
}

#[test]
fn views_keep_to_viewports_follow_entities_and_grow_with_the_window() {
    let scene = r#"Entity ball { Label tag { size 40 10; world_offset 0 0 0 } }
        Camera left { position 0 0 5; viewport 0 0 0.5 1; Label hud { size 100 50; anchor bottom_right } }
        Camera right { position 0 0 5; viewport 0.5 0 0.5 1 }
        Label half { camera right; size_percent 50 100 }"#;
    let project = project(scene, "");
    for (size, zoom) in [("1280x720", 1.0), ("2560x1440", 2.0)] {
        let (mut game, zoomed) = (project.console(&["--size", size]), |rect: [f32; 4]| rect.map(|side| side * zoom));
        assert_eq!(rects_of(&mut game, "hud"), [[520.0, 650.0, 100.0, 50.0]].map(zoomed));
        assert_eq!(rects_of(&mut game, "half"), [[640.0, 0.0, 320.0, 720.0]].map(zoomed));
        assert_eq!(rects_of(&mut game, "tag"), [[300.0, 350.0, 40.0, 10.0], [940.0, 350.0, 40.0, 10.0]].map(zoomed));
        game.send("do ball.position.y = 1");
        assert!(rects_of(&mut game, "tag")[0][1] < 300.0 * zoom);
        game.send("do left.position.z = -5");
        assert_eq!(rects_of(&mut game, "tag").len(), 1);
        game.send("do ball.visible = false");
        assert_eq!(rects_of(&mut game, "tag").len(), 0);
    }
}

#[test]
fn a_test_cannot_click_what_a_player_could_not() {
    let project = project("Button open; Button off { enabled #false }; Dialog notice", "");
    let mut game = project.console(&[]);
    game.send("click open");
    game.send("do notice.open()");
    assert_eq!(
        ["open", "off", "notice.cross"].map(|view| game.ask(&format!("click {view}"))["ok"].take()),
        [false, false, true]
    );
}

#[test]
fn images_themes_and_previews_show_and_follow_changes() {
    let scene = r#"field second bool
        Row row {
            Image image { texture "half.png"; size 200 0 }
            Label swatch { tone accent; size 100 100; theme loud }
            Preview of_class { bind subject "if second { Green } else { Red }" }
            Preview of_scene { scene dusk }
        }"#;
    let rest = r#"Theme loud { accent_color 1 0 1 }
        Material plain { shading unlit }
        class Red extends=Entity { position 40 9 0; Model { material plain; tint 1 0 0 } }
        class Green extends=Red { model.tint 0 1 0 }
        Scene dusk { background 0 0 1; Camera; on tick "if in_preview() { background = color(1, 0, 0); quit() }" }"#;
    let project = project(scene, rest);
    let half = image::RgbImage::from_fn(16, 8, |x, _| if x < 8 { [0, 255, 0] } else { [0, 0, 255] }.into());
    half.save(project.root.join("half.png")).unwrap();
    let mut game = project.console(&["--size", "320x180"]);
    let lit =
        |game: &mut Console, name, x| pixel_in(&project, game, name, (x, 0.5)).map(|channel| u8::from(channel > 150));
    assert_eq!(rects_of(&mut game, "image")[0][2..], [50.0, 25.0]);
    assert_eq!([lit(&mut game, "image", 0.2), lit(&mut game, "image", 0.8)], [[0, 1, 0], [0, 0, 1]]);
    assert_eq!([lit(&mut game, "of_class", 0.5), lit(&mut game, "of_scene", 0.5)], [[1, 0, 0], [0, 0, 1]]);
    game.send("do second = true");
    game.send("step 2");
    assert_eq!([lit(&mut game, "of_class", 0.5), lit(&mut game, "of_scene", 0.5)], [[0, 1, 0], [1, 0, 0]]);
    assert_eq!(lit(&mut game, "swatch", 0.5), [1, 0, 1]);
    project.edit("game.kdl", "accent_color 1 0 1", "accent_color 1 1 0");
    wait_until("the theme is reloaded", || lit(&mut game, "swatch", 0.5) == [1, 1, 0]);
}

#[test]
fn keys_are_shown_in_the_current_language_and_a_games_font_is_used() {
    let scene = "Label word { text \"@word\" }; Label plain { text iiii }; Label own { text iiii; font \"mono.ttf\" }";
    let project = project(scene, "Language a { texts { word iiii } }\nLanguage b { texts { word iiiiiiii } }");
    project.write("mono.ttf", dejavu::sans_mono::regular());
    let mut game = project.console(&[]);
    let width = |game: &mut Console, name| rects_of(game, name)[0][2];
    let plain = width(&mut game, "plain");
    assert!(width(&mut game, "word") == plain && width(&mut game, "own") > 2.0 * plain);
    game.send("do game.language = b");
    assert!(width(&mut game, "word") > 1.8 * plain);
    project.edit("game.kdl", "word iiiiiiii", "word i");
    wait_until("the text is reloaded", || width(&mut game, "word") < plain);
}

#[test]
fn missing_keys_and_glyphs_are_found_at_their_places_and_go_when_mended() {
    let scene = "Label { text \"@ply\" }\nLabel { bind text \"tr('gone')\" }\nPicker { options \"@@a\" \"龍\" }";
    let project = project(scene, "");
    project.write("words.kdl", "Language a { texts { play Play; more \"𝐀\" } }\nLanguage b { texts { play Play } }");
    let mut game = project.console(&[]);
    let found = |game: &mut Console| -> Vec<String> {
        let place =
            |at: &Value| format!("{} {}:{}:{}", at["code"], at["file"], at["line"], at["column"]).replace('"', "");
        game.status("diagnostics").as_array().unwrap().iter().map(place).collect()
    };
    let expected = [
        "missing-translation game.kdl:3:14",
        "missing-translation game.kdl:4:23",
        "missing-glyph game.kdl:5:24",
        "missing-glyph words.kdl:1:38",
        "missing-translation words.kdl:2:14",
    ];
    assert_eq!(found(&mut game), expected);
    // Of the DejaVu faces, only the serif ones have the mathematical bold letters.
    project.write("serif.ttf", dejavu::serif::bold());
    project.write("words.kdl", "Language a { font \"serif.ttf\"; texts { ply \"𝐀\"; gone Gone } }");
    wait_until("only the dragon is missing", || found(&mut game) == expected[2..3]);
}

const LEGACY: &str = r#"Object("clGUIDesktop")
{
   ID desk
   Object("clGUIDialogWindow")
   {
      ID box
      Title "Options"
      Coords GUI_CENTERED 0.1 0.5 0.8
      OnTop 3
      Opacity 0.9
      Object("clGUIPushButton") { ID ok
         Title OK
         ToolTip "Accept"
         Coords 0.25 0.5 GUI_TITLE_WIDTH 0.125 }
      Object("clGUICheckBox") { Title Check }
      Object("clGUIRadioButton") { ID one }
      Object("clGUIRadioButton") { ID two }
      Object("clGUISlider") { Visible False }
      Object("clGUIGauge") { }
      Object("clGUIInputLine") { }
      Object("clGUIListBox") { }
      Object("clGUIStaticRect") { Color 1 0 0 1 }
      Object("clGUIPanel") { }
   }
}"#;

#[test]
fn linderdaums_gui_files_load_and_work() {
    let project = project("", "");
    project.write("options.gui", LEGACY);
    project.succeed(&["check", "--deny-warnings"]);
    let mut game = project.console(&["--size", "1280x720"]);
    assert_eq!(rects_of(&mut game, "all(Panel)[0]"), [[320.0, 72.0, 640.0, 576.0]]);
    let [x, y, width, height] = rects_of(&mut game, "all(Button)[0]")[0];
    assert!([x, y, height] == [480.0, 360.0, 72.0] && (80.0..120.0).contains(&width));
    for line in ["click desk.box.one", "click desk.box.two", "step 1"] {
        game.send(line);
    }
    assert_eq!(game.eval("[desk.box.one.checked, desk.box.two.checked]"), json!([false, true]));

    let codes = |gui: &str| {
        let driver = compile([("game.kdl", crate::harness::MINIMAL_GAME), ("a.gui", gui)]);
        driver.reports().iter().map(|report| report.code.slug()).collect::<Vec<_>>()
    };
    assert_eq!(codes("Object(\"clGUIStdConsole\") { Coords 0 0 1 1 }"), ["no-effect"]);
    assert_eq!(codes("Object(\"clGUIPanel\") { Coords 0 0 GUI_CENTERED 1 }"), ["bad-value"]);
}

#[test]
fn a_verbatim_text_is_no_key() {
    let labels = r#"Label key { text "@go" }; Label typed { text "@go"; verbatim #true }"#;
    let project = project(labels, r#"Language english { texts { go "Let us be on our way" } }"#);
    let mut game = project.console(&[]);
    assert!(rects_of(&mut game, "key")[0][2] > 3.0 * rects_of(&mut game, "typed")[0][2]);
}

#[test]
fn a_view_does_not_jump_as_its_offset_leaves_zero() {
    let project = project("Label still { text A; offset 1 0 }; Label moved { text A; offset_percent 0.001 0 }", "");
    let mut game = project.console(&[]);
    assert_eq!(rects_of(&mut game, "still")[0][0] - 1.0, rects_of(&mut game, "moved")[0][0]);
}

#[test]
fn a_right_to_left_language_mirrors_the_layout_and_falls_back_to_the_games_own() {
    let scene = "Row row { Label a { text \"@one\" }; Label b { text \"@two\" }; Row kept { mirrors #false; Label c { text c }; Label d { text d } } }";
    let languages = "Language arabic { texts { one \"واحد\" } }; Language basque { texts { two Bi } }; Language english { texts { one One; two Two } }";
    let project = project(scene, languages);
    project.edit("game.kdl", "start stage", "start stage; language english");
    let mut game = project.console(&[]);
    let lefts = |game: &mut Console| [".a", ".b", ".c", ".d"].map(|name| rects_of(game, name)[0][0]);
    assert!(lefts(&mut game).is_sorted());
    game.send("do game.language = arabic");
    let [a, b, c, d] = lefts(&mut game);
    assert!(400.0 < c && c < d && d < b && b < a, "{:?}", [a, b, c, d]);
    assert_eq!(game.eval("tr('two')"), "Two");
}

#[test]
fn rows_wrap_text_grows_and_a_turned_view_is_hit_where_it_is_drawn() {
    let scene = "Row bag { size 250 0; wraps_views #true; Column a { size 100 10 }; Column b { size 100 10 }; Column c { size 100 10 } }
        Label word { anchor bottom; text Word }
        Column bar { anchor center; size 400 40; angle 90; background 1 0 0; on click \"text = 'hit'\" }";
    let project = project(scene, "");
    let mut game = project.console(&[]);
    let [a, b, c] = [".a", ".b", ".c"].map(|name| rects_of(&mut game, name)[0]);
    assert!(a[1] == b[1] && c[1] > a[1] && c[0] == a[0]);
    let before = rects_of(&mut game, "word")[0][2];
    for (line, wanted) in [("point 0.6 0.5", ""), ("point 0.5 0.3", "hit")] {
        for line in [line, "click", "do simulate_text_scale(2)", "step 1"] {
            game.send(line);
        }
        assert_eq!(game.eval("bar.text"), wanted);
    }
    assert!((rects_of(&mut game, "word")[0][2] / before - 2.0).abs() < 0.1);
    // Under the pointer it is lighter.
    game.send("point 0.9 0.5");
    game.send("step 1");
    assert_eq!(pixel_in(&project, &mut game, "bar", (0.5, -1.5)), [255, 0, 0]);
}

#[test]
fn a_view_with_a_transition_glides_to_its_new_place() {
    let project = project("Row row { Column space { size 200 10 }; Column card { size 50 50; transition 0.5 } }", "");
    let mut game = project.console(&[]);
    let lefts = ["step 1", "do row.space.visible = false", "step 1", "step 5", "step 40"].map(|line| {
        game.send(line);
        rects_of(&mut game, "card")[0][0]
    });
    assert!(lefts[0] > lefts[3] && lefts[3] > lefts[4] && lefts[4] < 30.0, "{lefts:?}");
}

#[test]
fn what_a_view_covers_cannot_be_clicked() {
    let scene = "Camera { position 0 0 5 }; Entity orc { Model; on click \"\" }
        Column under { anchor center; size 50 50; on click \"\" }
        Column cover { anchor center; size 600 600; tone surface }";
    let project = project(scene, "");
    let mut game = project.console(&[]);
    for target in ["orc", "under"] {
        assert!(game.ask(&format!("click {target}"))["error"].as_str().unwrap().contains("is covered by"));
    }
    game.send("do cover.size = vec2(20, 20)");
    game.send("click orc");
    game.send("click under");
}

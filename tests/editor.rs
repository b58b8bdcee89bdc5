//! The language server's features. `protocol` holds it to the specification.

mod client;
mod protocol;

use serde_json::{Value, json};

use self::client::{Editor, HERE, edited};

const GAME: &str = "Game { start hall; field score int; on press action=jump \"score += 1\" }\nScene hall { Door front { width 2 }; Gate back }\nAction jump\n";
const DOOR: &str = r#"class Door extends=Entity doc="It opens" {
    field width float default=1 min=0.5 max=9 doc="Clear opening"
    field wood Wood
    field twin Door?
    Model
    Creak
    on tick "position.x = width + creak.loudness"
    on knock "open(by: times)"
    script """
        /// Swings it.
        fn open(by: float, fast: bool = false) { if fast { width += by }; state = .ajar }
        """
    state shut
    state ajar { goto shut after=1 }
}
class Creak extends=Component { field loudness float }
enum Wood oak pine
event knock { field times int }
"#;
const GATE: &str = "Class(\"Gate\") {\n    Extends Door\n    Width 3\n    Wood PINE\n    On start ## open(width); emit knock(times: 1) ##\n}\n";
const FILES: [(&str, &str); 5] = [
    ("game.kdl", GAME),
    ("door.kdl", DOOR),
    ("gate.xlml", GATE),
    ("art/a.obj", "v 0 0 0\nf 1 1 1\n"),
    ("art/notes.txt", ""),
];

#[test]
fn completion_offers_what_fits_even_in_half_typed_text() {
    let mut editor = Editor::with(&FILES);
    for (file, text, wanted, unwanted) in [
        ("a.kdl", "‸", "class Scene Material", "Door patch"),
        ("a.kdl", "Scene s {\n    Door { wi‸", "width model on Collider", "world_position Scene"),
        ("a.kdl", "Scene s {\n    Do‸\n}\nScene t", "Door Camera background", "Model Material"),
        ("a.kdl", "Scene s { Door d w‸ }", "width", "on"),
        ("a.kdl", "Scene s { Door { model.‸ } }", "tint", "width on"),
        ("a.kdl", "Scene s { Door { wood ‸ } }", "oak pine", "width"),
        ("a.kdl", "Scene s { Door { visible #‸ } }", "#true", "oak"),
        ("a.kdl", "Scene s { Door a { twin ‸ }; Gate b; Camera c }", "a b #null", "c hall"),
        ("a.kdl", "Scene s { Door { model.mesh \"ar‸", "art/a.obj cube", "art/notes.txt"),
        ("a.kdl", "class A extends=‸", "Door Entity", "hall"),
        ("a.kdl", "class A extends=Door { on ‸ }", "knock touch", "enter Door"),
        ("a.kdl", "class A extends=Door { on press ‸ }", "action player", "width"),
        ("a.kdl", "class A extends=Door { on press action=‸ }", "jump", "hall"),
        ("a.kdl", "class A extends=Door { on touch other=‸ \"\" }", "Gate", "Material"),
        ("a.kdl", "class A extends=Door { field x list<‸> }", "int Wood Door", "hall"),
        ("a.kdl", "class A extends=Door { field x int d‸ }", "default doc", "int"),
        ("a.kdl", "class A extends=Door { goto ‸ }", "ajar", "oak"),
        ("a.kdl", "class A extends=Door { bind ‸ }", "width model", "on"),
        ("a.kdl", "class A extends=Door { remove ‸ }", "creak", "width"),
        ("a.kdl", "class A extends=Door { state b { ‸ } }", "steps goto", "width"),
        ("a.kdl", "class A extends=Door { on tick \"let n = 1; ‸\" }", "n dt width open game sqrt if", "times"),
        ("a.kdl", "class A extends=Door {\n  on tick \"game.‸\n}", "score title", "width"),
        ("a.kdl", "class A extends=Door { on tick \"wood = .‸\" }", "oak", "ajar"),
        ("a.kdl", "class A extends=Door { on tick \"print('{twin?.‸}')\" }", "width open", "score"),
        ("a.kdl", "class A extends=Door { on tick \"spawn(Door, ‸\" }", "width position", "score"),
        ("a.kdl", "class A extends=Door { on tick \"emit ‸\" }", "knock", "width"),
        (
            "a.kdl",
            "class A extends=Door {\n  on tick \"\"\"\n    if position.‸\n    \"\"\"\n}",
            "x length",
            "width push",
        ),
        (
            "a.kdl",
            "class A extends=Door {\n  script \"\"\"\n    fn f(n: list<int>) {\n      max(1, n.‸",
            "len push",
            "x",
        ),
        ("a.kdl", "Test t { ‸ }", "expect seed", "on"),
        ("a.kdl", "Test t { expect \"front.‸\" }", "width", "score"),
        ("a.kdl", "Scene s { // Door { wi‸\n}", "", "width Door"),
        ("a.xlml", "Object(\"Scene\") {\n  Object(\"‸", "Door", "Material"),
        ("a.xlml", "Object(\"Scene\") {\n  Object(\"Door\") {\n    Ru‸\n  }\n}", "RunsPaused Width", "width"),
        ("a.xlml", "Class(\"A\") {\n  Extends Door\n  Field(\"x\") {\n    ‸\n  }\n}", "Type Default", "Width"),
        ("a.xlml", "Class(\"A\") {\n  Extends Door\n  On tick ## creak.‸ ##\n}", "loudness", "width"),
        ("a.wurm", "fn f(door: Door) {\n    for i in 0..door.‸\n}\nfn g() {}", "width f", "g"),
        ("a.wurm", "fn f() -> Wood { Wood.‸ }", "pine", "width"),
    ] {
        let found = editor.at("completion", file, text);
        let labels: Vec<_> =
            found["items"].as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect();
        let has = |word: &str| labels.contains(&word);
        assert!(wanted.split_whitespace().all(has) && !unwanted.split_whitespace().any(has), "{text}: {labels:?}");
        editor.show(file, "");
    }
    for (text, label, done) in [
        ("Scene s { Door { model.mesh \"art/‸\" } }", "art/a.obj", "Scene s { Door { model.mesh \"art/a.obj\" } }"),
        ("Scene s { Door d wi‸ }", "width", "Scene s { Door d width= }"),
    ] {
        let found = editor.at("completion", "a.kdl", text);
        let item = found["items"].as_array().unwrap().iter().find(|item| item["label"] == label).unwrap();
        assert_eq!(edited(&text.replace(HERE, ""), &json!([item["textEdit"]])), done);
    }
    assert_eq!(editor.codes("game.kdl"), [""; 0], "completing must leave nothing behind");
}

#[test]
fn hover_tells_type_default_range_doc_and_inheritance() {
    let mut editor = Editor::with(&FILES);
    let mut hover = |text| editor.at("hover", "a.kdl", text)["contents"]["value"].as_str().unwrap().to_owned();
    let field = "```wurm\nDoor.width: float\n```\n\nClear opening\n\nDefault `1`; from 0.5 to 9.\n\n";
    assert_eq!(
        hover("Scene s { Gate { wid‸th 4 } }"),
        format!("{field}Overrides the inherited `3`, from `Gate` at `gate.xlml:3`.")
    );
    assert_eq!(
        hover("script \"fn f(g: Gate) { g.‸width = 1 }\""),
        format!("{field}Starts as `3`, from `Gate` at `gate.xlml:3`.")
    );
    assert!(hover("Scene s { D‸oor }").ends_with("class Door extends Entity\n```\n\nIt opens"));
    assert!(hover("class A extends=Door { on tick \"op‸en(1)\" }").contains("Swings it."));
    assert!(hover("class A extends=Door { on tick \"let v = position; print(‸v)\" }").contains("v: vec3"));
    assert!(hover("class ‸A extends=Door doc=\"![a](b) <i>\"").ends_with("!\\[a\\](b) \\<i\\>"));
}

#[test]
fn signature_help_follows_the_cursor() {
    let mut editor = Editor::with(&FILES);
    for (code, active) in
        [("open(‸)\" }", 0), ("open(1.5‸, true)\" }", 0), ("open(max(1, 2), ‸", 1), ("open(fast: ‸\" }", 1)]
    {
        let help = editor.at("signatureHelp", "a.kdl", &format!("class A extends=Door {{ on tick \"{code}"));
        assert_eq!(
            [&help["signatures"][0]["label"], &help["activeParameter"]],
            [&json!("open(by: float, fast: bool = false)"), &json!(active)],
            "{code}"
        );
    }
}

fn places(locations: &Value) -> Vec<String> {
    let place = |at: &Value| {
        format!("{}:{}", at["uri"].as_str().unwrap().rsplit('/').next().unwrap(), at["range"]["start"]["line"])
    };
    locations.as_array().map_or_else(|| vec![place(locations)], |all| all.iter().map(place).collect())
}

#[test]
fn definitions_and_references_cross_markup_and_script() {
    let mut editor = Editor::with(&FILES);
    for (word, place) in
        [("Do‸or", "door.kdl:0"), ("PI‸NE", "door.kdl:16"), ("op‸en", "door.kdl:10"), ("tim‸es", "door.kdl:17")]
    {
        assert_eq!(
            places(&editor.at("definition", "gate.xlml", &GATE.replace(&word.replace(HERE, ""), word))),
            [place]
        );
    }
    assert_eq!(
        places(&editor.at("definition", "a.kdl", "Scene s { Door { model.mesh \"art/‸a.obj\" } }")),
        ["a.obj:0"]
    );
    let native = editor.at("definition", "a.kdl", "Scene s { Door { sc‸ale 2 } }");
    let text = std::fs::read_to_string(native["uri"].as_str().unwrap().strip_prefix("file://").unwrap()).unwrap();
    assert!(
        text.lines().nth(native["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap().contains("field scale")
    );
    let found = editor.at("references", "game.kdl", &GAME.replace("width", "w‸idth"));
    assert_eq!(places(&found), ["door.kdl:1", "door.kdl:6", "door.kdl:10", "game.kdl:1", "gate.xlml:2", "gate.xlml:4"]);
}

#[test]
fn a_renaming_reaches_every_spelling_and_nothing_else() {
    let mut editor = Editor::with(&FILES);
    let mut rename = |word: &str, new: &str| {
        let position = editor.show("door.kdl", &DOOR.replacen(&word.replace(HERE, ""), word, 1));
        let answer = editor.ask("rename", "door.kdl", json!({ "position": position, "newName": new }));
        let texts = FILES[..3].iter().map(|(file, text)| edited(text, &answer["result"]["changes"][editor.uri(file)]));
        answer["error"]["message"].as_str().map_or_else(|| texts.collect::<String>(), str::to_owned)
    };
    let all = [GAME, DOOR, GATE].concat();
    assert_eq!(rename("w‸idth", "clear_span"), all.replace("width", "clear_span").replace("Width", "ClearSpan"));
    assert_eq!(rename("C‸reak", "OldHinge"), all.replace("Creak", "OldHinge").replace("creak", "old_hinge"));
    assert_eq!(rename("p‸ine", "fir"), all.replace("pine", "fir").replace("PINE", "Fir"));
    assert_eq!(rename("fn o‸pen", "swing"), all.replace("open(", "swing("));
    for (word, new) in [
        ("D‸oor", "Portal"),
        ("W‸ood", "Timber"),
        ("t‸imes", "raps"),
        ("k‸nock", "rap"),
        ("a‸jar", "wide"),
        ("b‸y", "angle"),
    ] {
        let wanted = all.replace(&word.replace(HERE, ""), new).replace("Timber PINE", "Wood PINE");
        assert_eq!(rename(word, new), wanted);
    }
    for (word, new, why) in [
        ("w‸idth", "wood", "would not compile"),
        ("w‸idth", "if", "would not compile"),
        ("w‸idth", "dt", "would hide"),
        ("w‸idth", "a b", "cannot be a name"),
        ("p‸osition", "place", "the engine's"),
        ("c‸reak", "noise", "name of its class"),
    ] {
        assert!(rename(word, new).contains(why), "{word} to {new}: {}", rename(word, new));
    }
}

#[test]
fn a_quick_fix_mends_its_mistake() {
    let (mut editor, text) = (Editor::with(&FILES), GAME.replace("width", "wdith"));
    let position = editor.show("game.kdl", &text.replace("wdith", "wd‸ith"));
    let actions = editor.ask("codeAction", "game.kdl", json!({ "range": { "start": position, "end": position } }));
    assert_eq!(edited(&text, &actions["result"][0]["edit"]["changes"][editor.uri("game.kdl")]), GAME);
}

#[test]
fn symbols_formatting_tokens_and_colours() {
    let mut editor = Editor::with(&FILES);
    let names = |symbols: Value| {
        symbols["result"].as_array().unwrap().iter().map(|symbol| symbol["name"].clone()).collect::<Value>()
    };
    assert_eq!(names(editor.ask("documentSymbol", "gate.xlml", json!({}))), json!(["Gate", "on start"]));
    assert_eq!(names(editor.request("workspace/symbol", json!({ "query": "OPEN" }))), json!(["open"]));

    let text = "// é\nclass A extends=Door {\nmodel.tint \"#f00\"\n    on tick \"if dt > 1 { model.tint = color(0, 1, 0) }\"\n}\n";
    editor.show("a.kdl", text);
    assert_eq!(
        edited(text, &editor.ask("formatting", "a.kdl", json!({}))["result"]),
        text.replace("\nmodel", "\n    model")
    );
    let colours = editor.ask("documentColor", "a.kdl", json!({}))["result"].take();
    assert_eq!([&colours[0]["color"]["red"], &colours[1]["color"]["green"]], [1.0, 1.0]);
    let blue = json!({ "red": 0, "green": 0, "blue": 1, "alpha": 1 });
    for (number, wanted) in ["\"#0000ff\"", "color(0, 0, 1)"].into_iter().enumerate() {
        let forms =
            editor.ask("colorPresentation", "a.kdl", json!({ "color": blue, "range": colours[number]["range"] }));
        assert_eq!(forms["result"][0]["label"], wanted);
    }

    let data: Vec<usize> =
        serde_json::from_value(editor.ask("semanticTokens/full", "a.kdl", json!({}))["result"]["data"].take()).unwrap();
    let legend =
        Editor::unstarted(&[]).start(json!({}), Value::Null)["semanticTokensProvider"]["legend"]["tokenTypes"].take();
    let (mut line, mut column, mut tokens) = (0, 0, Vec::new());
    for token in data.chunks(5) {
        line += token[0];
        column = if token[0] == 0 { column + token[1] } else { token[1] };
        let word: String = text.lines().nth(line).unwrap().chars().skip(column).take(token[2]).collect();
        tokens.push(format!("{word}:{}", legend[token[3]].as_str().unwrap()));
    }
    let wanted = "// é:comment class:keyword A:class extends:keyword Door:class model:variable .:property tint:property \"#f00\":string on:keyword tick:event \":string if:keyword dt:property >:operator 1:number";
    assert!(tokens.join(" ").starts_with(wanted), "{}", tokens.join(" "));
}

#[test]
fn a_mod_is_edited_against_its_game() {
    let mut editor = Editor::unstarted(&[
        ("../base/game.kdl", GAME),
        ("../base/door.kdl", DOOR),
        ("../base/gate.xlml", GATE),
        ("a.kdl", ""),
    ]);
    editor.start(json!({}), json!({ "game": "../base" }));
    assert!(editor.at("completion", "a.kdl", "patch Door { wi‸ }").to_string().contains("Clear opening"));
    assert_eq!(editor.codes("a.kdl"), ["unknown-field"]);
    let found = editor.at("references", "a.kdl", "patch hall { Door fr‸ont { width 3 } }");
    assert_eq!(places(&found), ["a.kdl:0", "game.kdl:1"]);
}

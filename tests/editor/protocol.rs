//! What the specification asks of every server.

use serde_json::{Value, json};

use super::client::{Editor, HERE};
use super::{DOOR, FILES};
use crate::harness::files_in;

#[test]
fn columns_count_as_agreed_and_edits_are_incremental() {
    for (offered, agreed, column) in
        [(json!([]), "utf-16", 18), (json!(["utf-8", "utf-16"]), "utf-8", 21), (json!(["utf-32"]), "utf-32", 17)]
    {
        let mut editor = Editor::unstarted(&[("game.kdl", "")]);
        let capabilities = editor.start(json!({ "general": { "positionEncodings": offered } }), Value::Null);
        assert_eq!(capabilities["positionEncoding"], agreed);
        editor.show("game.kdl", "Scene a\r\n\rGame { title \"é🐉\"; strat a }");
        assert_eq!(editor.codes("game.kdl"), ["unknown-field"]);
        let range = editor.diagnostics["game.kdl"][0]["range"].clone();
        assert_eq!(range["start"], json!({ "line": 2, "character": column + 2 }));
        let past_the_end = json!({ "start": { "line": 0, "character": 99 }, "end": { "line": 0, "character": 99 } });
        let changes = json!([{ "range": range, "text": "start" }, { "range": past_the_end, "text": " { fog 1 2 }" }]);
        editor.notify(
            "textDocument/didChange",
            json!({ "textDocument": { "uri": editor.uri("game.kdl"), "version": 2 }, "contentChanges": changes }),
        );
        assert_eq!(editor.codes("game.kdl"), [""; 0]);
    }
}

#[test]
fn unsaved_text_counts_until_it_is_closed_and_then_the_disk() {
    let mut editor = Editor::with(&FILES);
    editor.show("door.kdl", &DOOR.replace("width", "span"));
    assert_eq!(editor.codes("game.kdl"), ["unknown-field"]);
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri("door.kdl") } }));
    assert_eq!(editor.codes("game.kdl"), [""; 0]);

    editor.project.write("new é.kdl", "Material _m { shien 1 }");
    editor.until(|editor, _| editor.diagnostics.contains_key("new%20%C3%A9.kdl"));
    std::fs::remove_file(editor.project.root.join("new é.kdl")).unwrap();
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({ "changes": [{ "uri": editor.uri("new é.kdl"), "type": 3 }] }),
    );
    assert_eq!(editor.codes("new%20%C3%A9.kdl"), [""; 0]);
}

#[test]
fn a_file_outside_any_game_is_checked_on_its_own() {
    let mut editor = Editor::with(&[("other.kdl", "}")]);
    assert!(editor.at("completion", "a.kdl", "Material m { shi‸ }").to_string().contains("shine"));
    assert_eq!([editor.codes("a.kdl"), editor.codes("other.kdl")], [vec!["unknown-field"], vec![]]);
    let document = json!({ "uri": "untitled:1", "languageId": "wurm", "version": 1, "text": "const A: int = 'a'" });
    editor.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert_eq!(editor.codes("untitled:1"), ["type-mismatch"]);

    editor.project.write("game.kdl", "Game { start a }\nScene a");
    editor.notify("textDocument/didSave", json!({ "textDocument": { "uri": editor.uri("game.kdl") } }));
    assert_eq!(editor.codes("other.kdl"), ["syntax"]);
}

#[test]
fn the_life_cycle_and_its_errors() {
    let mut editor = Editor::unstarted(&FILES);
    let code = |answer: Value| answer["error"]["code"].clone();
    assert_eq!(code(editor.ask("hover", "game.kdl", json!({}))), -32002);
    editor.start(json!({}), Value::Null);
    assert_eq!(code(editor.request("no/such", Value::Null)), -32601);
    assert_eq!(code(editor.ask("hover", "game.kdl", json!({ "position": "here" }))), -32602);
    editor.send_raw(&["{ not JSON".to_owned()]);
    assert_eq!(code(editor.until(|_, message| message["error"].is_object())), -32700);

    // Opening a file outside the game keeps the server busy while the other two arrive.
    let document = json!({ "uri": "untitled:1", "languageId": "kdl", "version": 1, "text": "" });
    editor.send_raw(&[
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }).to_string(),
        json!({ "id": "x", "method": "workspace/symbol", "params": { "query": "" } }).to_string(),
        json!({ "method": "$/cancelRequest", "params": { "id": "x" } }).to_string(),
    ]);
    assert_eq!(code(editor.until(|_, message| message["id"] == "x")), -32800);

    assert_eq!(editor.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    assert_eq!(code(editor.ask("hover", "game.kdl", json!({}))), -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));

    let mut editor = Editor::with(&[]);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn no_request_on_broken_text_fails() {
    let rounds = std::env::var("LINDWURM_EDITS").map_or(4, |rounds| rounds.parse().unwrap());
    let (mut editor, mut dice) = (Editor::with(&[("game.kdl", "")]), fastrand::Rng::with_seed(10));
    for (file, text) in files_in("tests/games") {
        for _ in 0..rounds {
            let at = text.floor_char_boundary(dice.usize(..text.len()));
            let resumed = text.floor_char_boundary(at + dice.choice([0, 0, 1, 5, 40, text.len()]).unwrap());
            let typed = dice.choice(["", "", ".", "(", "\"", "{", "}", "é", "'", "=", "\n", "##", " x"]).unwrap();
            let position = editor.show(&file, &format!("{}{typed}{HERE}{}", &text[..at], &text[resumed..]));
            let params =
                json!({ "position": position, "range": { "start": position, "end": position }, "newName": "other" });
            for method in "completion signatureHelp hover definition references rename codeAction documentSymbol formatting semanticTokens/full documentColor".split(' ') {
                let error = editor.ask(method, &file, params.clone())["error"].take();
                assert!(error.is_null() || method == "rename" && error["code"] == -32803, "{method} in {file} at {position}: {}", editor.log());
            }
        }
        editor.show(&file, "");
    }
    assert_eq!(editor.log(), "");
}

#[test]
fn dialogue_is_checked_as_it_is_typed() {
    let said = "title: Start\n---\nYou have {$gold}.\n===\n";
    let game = "Game { start s; field gold int }\nScene s { on start \"await talk(node_start)\" }";
    let mut editor = Editor::with(&[("game.kdl", game), ("talk.yarn", said)]);
    editor.show("talk.yarn", &said.replace("gold", "glod"));
    assert_eq!(editor.codes("talk.yarn"), ["unknown-field"]);
    editor.show("talk.yarn", said);
    assert_eq!(editor.codes("talk.yarn"), [""; 0]);
}

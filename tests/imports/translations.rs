use serde_json::json;

use super::{printed, says_only, survives_damage};
use crate::harness::{Project, compile};

const MARKUP: &str = "Game { title \"Words\"; start stage; language polish }\nScene stage\n\
    Language polish { file \"pl.po\"; texts { stay \"Zostań\" } }\n";
const PO: &str = r#"msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 "
"|| n%100>=20) ? 1 : 2);\n"

#: menu.kdl
msgid "open"
msgstr "Otw"
"órz\n\"{0}\""

msgctxt "door"
msgid "open"
msgstr "otwarte"

#, fuzzy
msgid "guess"
msgstr "zgadnij"

msgid "stay"
msgstr "nie"

msgid "gems"
msgid_plural "gems"
msgstr[0] "{0} klejnot"
msgstr[1] "{0} klejnoty"
msgstr[2] "{0} klejnotów"
"#;

#[test]
fn a_po_file_has_contexts_and_plurals_and_is_edited_live() {
    let project = Project::with(&[("game.kdl", MARKUP), ("pl.po", &PO.replace('\n', "\r\n"))]);
    let texts = "[tr('open', 'x'), tr_in('door', 'open'), tr_in('map', 'stay'), tr('guess')]";
    assert_eq!(
        printed(&project, &[texts, "[1, 3, 12, 1022, 101].map(|count| tr_count('gems', count))"]),
        json!([
            ["Otwórz\n\"x\"", "otwarte", "Zostań", "guess"],
            ["1 klejnot", "3 klejnoty", "12 klejnotów", "1022 klejnoty", "101 klejnotów"]
        ])
    );
    let mut game = project.console(&[]);
    project.edit("pl.po", "otwarte", "uchylone");
    game.await_true("tr_in('door', 'open') == 'uchylone'");
}

#[test]
fn a_table_has_a_column_for_each_language_and_makes_the_template() {
    let markup = "Game { title \"Words\"; start stage; language english }\n\
        Scene stage { Label { bind text \"tr_count('coins', 2)\" } }\n\
        Language english { file \"texts.csv\"; column \"en\" }\nLanguage german { file \"texts.csv\" }";
    let table = "Key,English (en),German\nquit,\"Quit \"\"now\"\"\",Schluss\ndoor|open,Open,Offen\ncoins,{0} coins,{0} Münzen\n";
    let project = Project::with(&[("game.kdl", markup), ("texts.csv", table)]);
    let asked = ["tr_in('door', 'open')", "german.texts['quit']", "tr_count('coins', 2)"];
    assert_eq!(printed(&project, &asked), json!(["Open", "Schluss", "2 coins"]));
    let template = project.succeed(&["texts"]);
    for message in [
        "#. Quit \"now\"\nmsgid \"quit\"\nmsgstr \"\"\n",
        "msgctxt \"door\"\nmsgid \"open\"\n",
        "msgid_plural \"coins\"\n",
    ] {
        assert!(template.contains(message), "{template}");
    }
    assert!(!compile([("game.kdl", MARKUP), ("pl.po", &template)]).has_errors());
    says_only(
        &compile([("game.kdl", &*markup.replace("\"en\"", "\"fr\"")), ("texts.csv", table)]),
        &["texts.csv:1:1", "no column `fr`"],
    );
}

#[test]
fn a_mistake_in_a_po_file_is_told_at_its_line() {
    for (old, new, words) in [
        ("\"otwarte\"", "\"otwarte", ["pl.po:14:1", "not closed"]),
        ("msgstr \"nie\"", "msgtsr \"nie\"", ["pl.po:21:1", "expected `msgstr`"]),
        ("msgctxt \"door\"", "", ["pl.po:13:1", "given twice"]),
        ("msgstr[2] \"{0} klejnotów\"", "", ["pl.po:23:1", "needs 3"]),
    ] {
        says_only(&compile([("game.kdl", MARKUP), ("pl.po", &PO.replace(old, new))]), &words);
    }
    survives_damage(MARKUP, "pl.po", PO.as_bytes());
}

#[test]
fn a_column_is_found_by_its_whole_heading_first_and_keys_need_none() {
    let markup = format!("{}Scene stage\nLanguage portuguese {{ file \"t.csv\" }}", super::GAME);
    let project =
        Project::with(&[("game.kdl", &markup), ("t.csv", ",Portuguese (Brazil),Portuguese\nbus,ônibus,autocarro\n")]);
    assert_eq!(printed(&project, &["tr('bus')"]), json!(["autocarro"]));
}

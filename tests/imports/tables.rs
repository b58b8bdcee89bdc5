use std::io::Write;

use serde_json::json;

use super::{GAME, printed, says_only, survives_damage};
use crate::harness::{Project, compile};

const CLASSES: &str = r#"Scene stage { field played int }
enum Kind attack free_skill
class Card extends=Record {
    field title string; field kind Kind; field cost int min=0 default=3; field chance float; field rare bool
    field tags list<string>; field reach vec2; field next Card?
}
"#;
const PLAIN: &str = "id,title,kind,cost,chance,rare,tags,reach,next\n\
    jab,\"Jab, \"\"quick\"\"\",attack,1,0.5,false,\"fast, light\",1.5 2,fire_ward\n\
    fire_ward,Égide,free_skill,,1250,true,,,\n";
const ALL: [&str; 10] = [
    "count(Card)",
    "jab.title",
    "jab.chance",
    "jab.tags",
    "jab.reach",
    "jab.next == fire_ward",
    "fire_ward.kind",
    "fire_ward.cost",
    "fire_ward.chance == 1250",
    "[jab.rare, fire_ward.rare]",
];

fn markup(file: &str) -> String {
    format!("{GAME}{CLASSES}records Card from=\"{file}\"\n")
}

fn zipped(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

const ROWS: [[&str; 9]; 3] = [
    ["ID", "Title", "Kind", "Cost", "Chance", "Rare", "Tags", "Reach", "Next"],
    ["Jab", "Jab, \"quick\"", "Attack", "1", "0.5", "no", "fast, light", "1.5 2", "Fire Ward"],
    ["Fire Ward", "Égide", "Free skill", "", "1250", "yes", "", "", ""],
];

/// The table is on its second sheet, from B2.
fn xlsx(rows: &[[&str; 9]]) -> Vec<u8> {
    xlsx_with_tabs(r#"<sheet name="Notes" sheetId="1" r:id="a"/><sheet name="Cards" sheetId="2" r:id="b"/>"#, rows)
}

/// The sheet `a` has notes, and `b` has the table.
fn xlsx_with_tabs(sheets: &str, rows: &[[&str; 9]]) -> Vec<u8> {
    let cell = |row: usize, (column, text): (char, &&str)| match text.parse::<f64>() {
        Ok(_) => format!("<c r=\"{column}{row}\"><v>{text}</v></c>"),
        Err(_) => format!("<c r=\"{column}{row}\" t=\"inlineStr\"><is><t>{text}</t></is></c>"),
    };
    let row = |(number, cells): (usize, &[&str; 9])| {
        format!("<row r=\"{number}\">{}</row>", ('B'..).zip(cells).map(|it| cell(number, it)).collect::<String>())
    };
    let sheet = |rows: String| format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, sort: &str, target: &str| {
        format!("<Relationship Id=\"{id}\" Type=\"{kind}/{sort}\" Target=\"{target}\"/>")
    };
    zipped(&[
        ("_rels/.rels", &format!("<Relationships>{}</Relationships>", link("w", "officeDocument", "xl/workbook.xml"))),
        ("xl/workbook.xml", &format!("<workbook xmlns:r=\"{kind}\"><sheets>{sheets}</sheets></workbook>")),
        (
            "xl/_rels/workbook.xml.rels",
            &format!(
                "<Relationships>{}{}</Relationships>",
                link("a", "worksheet", "worksheets/a.xml"),
                link("b", "worksheet", "worksheets/b.xml")
            ),
        ),
        ("xl/worksheets/a.xml", &sheet(row((1, &["to do"; 9])))),
        ("xl/worksheets/b.xml", &sheet((2..).zip(rows).map(row).collect())),
    ])
}

fn ods() -> Vec<u8> {
    let cell = |text: &&str| {
        format!("<table:table-cell office:value-type=\"string\"><text:p>{text}</text:p></table:table-cell>")
    };
    let rows: String = ROWS
        .iter()
        .map(|row| format!("<table:table-row>{}</table:table-row>", row.iter().map(cell).collect::<String>()))
        .collect();
    let content = format!(
        "<office:document-content><table:table table:name=\"Sheet1\">{rows}</table:table></office:document-content>"
    );
    zipped(&[
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>"),
        ("content.xml", &content),
    ])
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let german = "\u{feff}Karten;;\r\n\r\nID;Title;Kind;Cost;Chance;Rare;Tags;Reach;Next;_Notiz\r\n\
        Jab;\"Jab, \"\"quick\"\"\";Attack;1;0,5;FALSCH;fast, light;1,5 2;Fire Ward;gut\r\n;;;;;;;;;\r\n\
        Fire Ward;Égide;Free Skill;;1.250;WAHR;;;;";
    let tabs = ROWS.map(|row| row.join("\t")).join("\r");
    let jab = json!({"id": "jab", "title": "Jab, \"quick\"", "kind": "attack", "chance": 0.5, "tags": ["fast", "light"], "reach": [1.5, 2], "next": "fire_ward"});
    let ward = json!({"id": "fire_ward", "kind": "free_skill", "cost": null, "chance": 1250, "rare": true});
    let saved: [(&str, Vec<u8>); 7] = [
        ("cards.csv", PLAIN.into()),
        ("cards.csv", german.into()),
        ("cards.tsv", lindwurm_vfs::Encoding::Utf16Le.encode(&tabs)),
        ("cards.xlsx", xlsx(&ROWS)),
        ("cards.ods", ods()),
        ("cards.json", json!({"cards": [jab, ward]}).to_string().into()),
        ("cards.json", json!({"jab": jab, "fire_ward": ward}).to_string().into()),
    ];
    for (file, bytes) in saved {
        let project = Project::with(&[("game.kdl", &markup(file))]);
        project.write(file, bytes);
        assert_eq!(project.succeed(&["check", "--format", "json"]), "", "{file}");
        let wanted = json!([
            2,
            "Jab, \"quick\"",
            0.5,
            ["fast", "light"],
            [1.5, 2.0],
            true,
            "free_skill",
            3,
            true,
            [false, true]
        ]);
        assert_eq!(printed(&project, &ALL), wanted, "{file}");
    }
}

#[test]
fn a_hidden_sheet_is_read_only_when_it_is_named() {
    for (notes, table, asked) in [
        (r#"name="Cards" state="hidden""#, r#"name="New cards""#, ""),
        (r#"name="Notes""#, r#"name="Cards" state="hidden""#, " sheet=Cards"),
    ] {
        let tabs = format!(r#"<sheet {notes} sheetId="1" r:id="a"/><sheet {table} sheetId="2" r:id="b"/>"#);
        let project = Project::with(&[("game.kdl", &format!("{}{asked}\n", markup("cards.xlsx").trim_end()))]);
        project.write("cards.xlsx", xlsx_with_tabs(&tabs, &ROWS));
        assert_eq!(printed(&project, &["jab.title"]), json!(["Jab, \"quick\""]), "{tabs}");
    }
}

#[test]
fn a_mistake_is_told_once_and_at_its_cell() {
    for (old, new, words) in [
        ("free_skill", "free_skil", &["cards.csv:3:17", "did you mean `free_skill`"][..]),
        ("chance", "chanse", &["unknown-field cards.csv:1:20", "`chance`"]),
        ("attack,1", "attack,-1", &["out-of-range cards.csv:2:"]),
        ("2,fire_ward", "2,fire_wart", &["unknown-name cards.csv:2:", "`fire_ward`"]),
        ("0.5", "0,5", &["syntax cards.csv:2:", "10 cells"]),
        ("Égide", "\"Égide", &["syntax cards.csv:3:11", "not closed"]),
        ("Égide", "#REF!", &["cards.csv:3:11", "formula"]),
        (",,,\n", ",,,\njab,,attack\n", &["duplicate-name cards.csv:4:1"]),
        (",,,\n", ",,,\nTotal,,,4\n", &["no-effect cards.csv:4:1", "total"]),
        (",,,\n", ",,,\n,nameless,attack\n", &["bad-name cards.csv:4:1"]),
    ] {
        says_only(&compile([("game.kdl", markup("cards.csv")), ("cards.csv", PLAIN.replacen(old, new, 1))]), words);
    }
    let with = |file: &str, bytes: &[u8]| compile([("game.kdl", markup(file).as_bytes()), (file, bytes)]);
    says_only(&with("cards.csv", b"id;chance\njab;1.250"), &["cards.csv:2:5", "thousands or decimals"]);
    says_only(&with("cards.csv", b"id,title\nward,\xc9gide"), &["cards.csv:2:6", "CSV UTF-8"]);
    says_only(&with("cards.xlsx", b"id,title"), &["unreadable-file cards.xlsx"]);
    says_only(&with("cards.xls", b"id,title"), &["game.kdl", "is not a .csv"]);
    let mut rows = ROWS;
    rows[2][3] = "many";
    says_only(&with("cards.xlsx", &xlsx(&rows)), &["cell E4 of the sheet `Cards`", "takes an int"]);
    says_only(
        &compile([
            ("game.kdl", markup("cards.csv").replace("records Card", "records Crad") + "Card one"),
            ("cards.csv", PLAIN.into()),
        ]),
        &["game.kdl", "`Card`"],
    );
}

#[test]
fn a_saved_table_is_an_edit_and_a_damaged_one_is_none() {
    let project = Project::with(&[("game.kdl", &markup("cards.csv")), ("cards.csv", PLAIN)]);
    let mut game = project.console(&[]);
    game.send("do stage.played = 4");
    project.edit("cards.csv", "attack,1", "attack,7");
    game.await_true("jab.cost == 7");
    project.edit("cards.csv", "Égide", "\"Égide");
    game.await_error();
    assert_eq!(game.eval("[jab.cost, count(Card)]"), json!([7, 2]));
    project.edit("cards.csv", "fire_ward,\"Égide", "12,Twelve,attack\nfire_ward,Égide");
    game.await_true("count(Card) == 3");
    assert_eq!(game.eval("'{card_12.title} {stage.played}'"), "Twelve 4");
}

#[test]
fn a_pack_has_its_tables_and_a_mod_patches_and_replaces_them() {
    let project = Project::with(&[
        ("game.kdl", &markup("data/cards.csv")),
        ("data/cards.csv", PLAIN),
        ("../cheap/manifest.kdl", "mod cheap"),
        ("../cheap/data/cards.csv", "id,cost\njab,0\nkick,2"),
        ("../cheap/more.csv", "id,cost\nbite,5"),
        ("../cheap/mod.kdl", "records Card from=\"more.csv\"\npatch kick { cost 9 }"),
    ]);
    project.succeed(&["pack", "--output", "../game.zip"]);
    let run = |more: &[&str]| project.succeed(&[&["run", "../game.zip", "--headless", "--print"], more].concat());
    assert_eq!(run(&["jab.cost"]).trim(), "1");
    assert_eq!(run(&["[jab.cost, kick.cost, cheap::bite.cost]", "--mod", "../cheap"]).trim(), "[0,9,5]");
}

#[test]
fn damage_is_survived() {
    survives_damage(&markup("cards.csv"), "cards.csv", PLAIN.as_bytes());
    survives_damage(&markup("cards.xlsx"), "cards.xlsx", &xlsx(&ROWS));
    survives_damage(&markup("cards.json"), "cards.json", r#"[{"id": "é", "tags": ["a"], "reach": [1, 2]}]"#.as_bytes());
}

#[test]
fn an_upgraded_card_has_a_name_of_its_own() {
    let project = Project::with(&[("game.kdl", &markup("cards.csv")), ("cards.csv", "id,next\nJab,Jab+\nJab+,\n")]);
    assert_eq!(printed(&project, &["jab.next == jab_plus"]), json!([true]));
}

#[test]
fn notes_neither_stop_a_table_nor_decide_its_numbers() {
    let project = Project::with(&[
        ("game.kdl", &markup("cards.csv")),
        ("cards.csv", "id,cost,_check\njab,2,#N/A\n#old,#REF!,\n"),
    ]);
    assert_eq!(printed(&project, &["jab.cost"]), json!([2]));
    project.write("cards.csv", "id;chance;_since\njab;1.250;0.9\n");
    assert_eq!(project.run(&["check"]).status, 1);
}

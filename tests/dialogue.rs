//! Yarn Spinner's files: what they say, what is wrong with them, and conversations that outlast edits and saves.

use serde_json::json;

use crate::harness::{Console, Project, compile, errors};

const GAME: &str = r#"Game {
    start inn
    field gold int default=3
    field log list<string>
    script "fn note(text: string, times: int = 1) { log.push(repeat_text(text, times)) }"
}
enum Mood calm cross
class Item extends=Record { field price int }
Item rusty_sword { price 2 }
script """
    fn sell(item: Item, mood: Mood) { game.log.push('{item.price} {mood}') }
    async fn nap() { await wait(0.1); game.log.push('awake') }
    """
Scene inn {
    DialogueBox box { words.speed 0 }
    on start "await talk(node_start); game.log.push('end')"
}"#;

fn project(yarn: &str) -> Project {
    Project::with(&[("game.kdl", GAME), ("talk.yarn", yarn)])
}

/// The speaker, the line and the choices that are shown.
fn shown(game: &mut Console) -> String {
    game.send("step 1");
    let code =
        "([box.speaker.text, box.words.text] + range(0, box.choices.len()).map(|n| box.choice_text(n))).join('|')";
    game.eval(&format!("plain_text({code})")).as_str().unwrap().to_owned()
}

/// All that is said, when these choices are taken.
fn transcript(yarn: &str, choices: &[usize]) -> (Vec<String>, serde_json::Value) {
    let project = project(yarn);
    let (mut game, mut said, mut choices) = (project.console(&[]), Vec::new(), choices.iter());
    while game.eval("is_talking()") == true {
        let line = shown(&mut game);
        if game.eval("box.visible") == true {
            let answer = if line.matches('|').count() > 1 {
                format!("choose({})", choices.next().unwrap())
            } else {
                "advance()".into()
            };
            game.send(&format!("do box.{answer}"));
            said.push(line);
        }
    }
    (said, game.eval("game.log"))
}

#[test]
fn lines_choices_and_commands_go_as_written() {
    let yarn = r#"title: Start
tags: inn
---
<<declare $share = 1>>
<<declare $is_rich = $gold > 2>>
// A comment.
Ann: You have {$gold} [plural value={$gold} one="coin" other="coins"/], \#1 \{sic\} \[x\]. #mood:glad // Another.
<<set $share to $share / 4>>
<<set $met to not $is_rich or 1 + 2 * 3 == 7>>
At 10:30 it is {$share} and {$met}, for the [ordinal value=22 two="%nd" other="%th"/] time.
-> Sell <<if $is_rich>>
    <<sell RustySword cross>>
    <<nap>>
    -> Again
        <<detour Aside>>
        <<jump Leave>>
-> Steal <<if not $is_rich>>
-> Go
Never.
===
title: Aside
---
<<note "a b" 2>>
<<return>>
Never.
===
title: Leave
---
<<if visited("Leave")>>
    Bye again, {visited_count("Aside")}.
    <<stop>>
<<elseif $gold lt 0>>
    Never.
<<else>>
    => Bye.
    => Never. <<if false>>
<<endif>>
<<jump Leave>>
===
"#;
    let wanted = [
        "Ann|You have 3 coins, #1 {sic} [x].",
        "|At 10:30 it is 0.25 and true, for the 22nd time.|Sell|Go",
        "||Again",
        "|Bye.",
        "|Bye again, 1.",
    ];
    for text in [yarn.to_owned(), format!("\u{feff}{}", yarn.replace('\n', "\r\n").replace("    ", "\t"))] {
        let (said, log) = transcript(&text, &[0, 0]);
        assert_eq!((said, log), (wanted.map(String::from).to_vec(), json!(["2 cross", "awake", "a ba b", "end"])));
    }
}

#[test]
fn a_blank_line_ends_choices_and_any_word_names_a_variable() {
    let yarn = "title: Start\n---\n<<enum Fruit>>\n<<case Pear>>\n<<endenum>>\n<<declare $var = .Pear>>\n\
                -> One\n    {$var == Fruit.Pear} {visited(\"St\" + \"art\")}\n\n-> Two\n===\n";
    assert_eq!(transcript(yarn, &[0, 0]).0, ["||One", "|true false", "||Two"]);
}

#[test]
fn mistakes_are_found_at_their_lines() {
    let cases = [
        ("<<set $glod to 5>>", "glod"),
        ("<<if $gold == \"many\">>\n<<endif>>", "string"),
        ("<<jump Strat>>", "node_strat"),
        ("{visited(\"Nowhere\")}", "node_nowhere"),
        ("<<sel rusty_sword calm>>", "sel"),
        ("<<sell rusty_sword angry>>", "angry"),
        ("<<if $gold = 1>>\n<<endif>>", "`==`"),
        ("<<if true>>", "<<endif>>"),
        ("<<declare $title = \"Sir\">>", "every Game has"),
        ("Hello {$gold", "no `}`"),
    ];
    for (line, wanted) in cases {
        let driver = compile([("game.kdl", GAME), ("talk.yarn", &format!("title: Start\n---\nHello.\n{line}\n===\n"))]);
        let found = errors(&driver).join("\n");
        assert!(found.contains(wanted) && found.contains("talk.yarn:4"), "{line}:\n{found}");
    }
}

const HAGGLING: &str =
    "title: Start\n---\nAnn: One.\nAnn: Two.\nAnn: Well?\n-> Yes\n    <<note yes>>\n-> No\n    <<note no>>\n===\n";

#[test]
fn a_conversation_outlasts_edits_saves_and_rewinds() {
    let project = project(HAGGLING);
    let mut game = project.console(&[]);
    game.send("do box.advance()");
    assert_eq!(shown(&mut game), "Ann|Two.");
    game.send(&format!("save {}", project.outside("slot")));

    project.edit("talk.yarn", "Ann: One.\nAnn: Two.", "Ann: Zero.\nAnn: One.\nBo: Two, {$gold}!");
    game.await_true("box.edits == 1");
    assert_eq!(shown(&mut game), "Bo|Two, 3!");
    game.send("do box.advance()");
    assert_eq!(shown(&mut game), "Ann|Well?|Yes|No");
    project.edit("talk.yarn", "-> Yes", "-> Maybe\n-> Yes");
    game.await_true("box.edits == 2");
    assert_eq!(shown(&mut game), "Ann|Well?|Maybe|Yes|No");
    game.send("do box.choose(1)");
    game.send("step 2");
    assert_eq!(game.eval("game.log"), json!(["yes", "end"]));
    game.send("rewind 1");
    assert_eq!(game.eval("game.log"), json!(["yes", "end"]));

    game.send(&format!("restore {}", project.outside("slot")));
    assert_eq!(shown(&mut game), "Bo|Two, 3!");
    game.send("do box.advance()");
    assert_eq!(shown(&mut game), "Ann|Well?|Maybe|Yes|No");
}

#[test]
fn a_line_that_is_cut_gives_no_reward_twice() {
    for (after, wanted) in
        [("<<note b>>\nAnn: Two.\n", json!(["a", "b"])), ("Ann: Two.\n", json!(["a"])), ("", json!(["a", "end"]))]
    {
        let project = project(&format!("title: Start\n---\n<<note a>>\nAnn: One.\n{after}===\n"));
        let mut game = project.console(&[]);
        assert_eq!(shown(&mut game), "Ann|One.");
        project.edit("talk.yarn", "Ann: One.\n", "");
        game.await_true("box.edits == 1");
        game.send("step 2");
        assert_eq!(game.eval("game.log"), wanted);
        assert!(after.is_empty() || shown(&mut game) == "Ann|Two.");
    }
}

#[test]
fn lines_go_to_translators_and_come_back() {
    let project = project("title: Start\n---\nAnn: You have {$gold}. #line:purse\n-> Thanks\n===\n");
    let template = project.succeed(&["texts"]);
    assert!(
        template.contains("#. Ann: You have {0}.\nmsgid \"line:purse\"") && template.contains("msgid \"Thanks\""),
        "{template}"
    );
    project.write("de.po", "msgid \"line:purse\"\nmsgstr \"Anne: Du hast {0}.\"\n");
    project.write("languages.kdl", "Language english\nLanguage german { file \"de.po\" }");
    project.edit("game.kdl", "start inn", "start inn; language english");
    let report = project.run(&["check"]);
    assert!(format!("{}{}", report.out, report.err).contains("`german` has no text for `Thanks`"), "{}", report.err);
    let mut game = project.console(&[]);
    assert_eq!(shown(&mut game), "Ann|You have 3.|Thanks");
    game.send("do game.language = german");
    assert_eq!(shown(&mut game), "Anne|Du hast 3.|Thanks");
}

#[test]
fn a_once_is_not_played_again_for_a_comma_or_with_its_tag() {
    for (before, after) in
        [("Take this friend", "Take this, friend!"), ("Take this #line:gift", "It is yours #line:gift")]
    {
        let yarn = |line| format!("title: Start\n---\n<<once>>\n{line}\n<<note gift>>\n<<endonce>>\n===\n");
        let project = project(&yarn(before));
        let talk = |game: &mut Console| {
            for line in ["step 2", "do box.advance()", "step 2"] {
                game.send(line);
            }
        };
        let mut game = project.console(&[]);
        talk(&mut game);
        game.send("save ../told.save");
        drop(game);
        project.write("talk.yarn", yarn(after));
        let mut game = project.console(&[]);
        game.send("restore ../told.save");
        game.send("do start talk(node_start)");
        talk(&mut game);
        assert_eq!(game.eval("game.log"), json!(["gift", "end"]));
    }
}

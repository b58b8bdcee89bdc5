//! Our KDL parser against the `kdl` crate, on seeded random documents.

use fastrand::Rng;
use kdl::{KdlDocument, KdlNode, KdlValue};
use lindwurm_base::Anchor;
use lindwurm_syntax::{Dialect, Form, Node, Number, Scalar, format, parse};

const WORDS: &[&str] =
    &["node", "Élan", "a-b_c", "-", "+x", "list<int>", "a.b", "?", "\"two words\"", "\"\"", "#\"a\\b\"c\"#"];
const VALUES: &[&str] = &[
    "0",
    "-12",
    "+1_000",
    "0xfF",
    "-0o17",
    "0b1_01",
    "1.5",
    "-2e3",
    "1_0.2_5E-2",
    "#true",
    "#false",
    "#null",
    "#inf",
    "#-inf",
    r#""a\n\t\"\\\s\u{e9}""#,
    "\"a\\   \n  b\"",
    "##\"x\"#y\"##",
    "\"\"\"\n  a\n\n   b\\n\n  \"\"\"",
    "#\"\"\"\n\ta \\ \"\n\t\"\"\"#",
];
const SPACES: &[&str] = &[" ", " ", "\t", " /* a /* b */ */ ", " \\\n  ", " \\ // c\n ", "\u{a0}"];
const ENDS: &[&str] = &["\n", "\r\n", ";", ";\n", " // c\n", "\n\n"];
const NOISE: &[&str] = &["{", "}", "\"", "=", "(", ")", "#", "\\", "/", ".", "[", "0x"];

fn pick(dice: &mut Rng, from: &[&'static str]) -> &'static str {
    from[dice.usize(..from.len())]
}

fn document(dice: &mut Rng, depth: usize) -> String {
    let mut text = String::new();
    for _ in 0..dice.usize(..4) {
        text += [pick(dice, &["", "", "", "/-", "(t)"]), pick(dice, WORDS)].concat().as_str();
        for _ in 0..dice.usize(..4) {
            let key = if dice.u8(..3) == 0 { format!("{}=", pick(dice, WORDS)) } else { String::new() };
            let value = if dice.bool() { pick(dice, VALUES) } else { pick(dice, WORDS) };
            text += &[pick(dice, SPACES), pick(dice, &["", "", "", "/-"]), &key, pick(dice, &["", "", "(u8)"]), value]
                .concat();
        }
        if depth < 3 && dice.u8(..3) == 0 {
            text += &format!(" {}{{{}}}", pick(dice, &["", "", "/-"]), document(dice, depth + 1));
        }
        text += pick(dice, ENDS);
    }
    text
}

fn value(scalar: Scalar) -> KdlValue {
    match (scalar.form(), scalar.as_number()) {
        (_, Some(Number::Int(whole))) => whole.into(),
        (_, Some(Number::Float(number))) => number.into(),
        (Form::Bool, _) => scalar.as_bool().into(),
        (Form::Null, _) => KdlValue::Null,
        _ => scalar.text().into(),
    }
}

fn ours(node: Node) -> String {
    let (properties, children): (Vec<_>, Vec<_>) = node.children().partition(|child| child.is_property());
    let properties: Vec<_> =
        properties.iter().map(|key| (key.name().text(), key.arguments().map(value).next().unwrap())).collect();
    let (arguments, children): (Vec<_>, Vec<_>) =
        (node.arguments().map(value).collect(), children.into_iter().map(ours).collect());
    format!("{:?} {arguments:?} {properties:?} [{}]", node.name().text(), children.join(" "))
}

fn theirs(node: &KdlNode) -> String {
    let arguments: Vec<_> =
        node.entries().iter().filter(|entry| entry.name().is_none()).map(|entry| entry.value()).collect();
    let properties: Vec<_> =
        node.entries().iter().filter_map(|entry| Some((entry.name()?.value(), entry.value()))).collect();
    format!(
        "{:?} {arguments:?} {properties:?} [{}]",
        node.name().value(),
        node.iter_children().map(theirs).collect::<Vec<_>>().join(" ")
    )
}

#[test]
fn both_read_well_formed_documents_alike() {
    let mut compared = 0;
    for seed in 0..1500 {
        let text = document(&mut Rng::with_seed(seed), 0);
        let parsed = parse(Dialect::Kdl, &text, Anchor::Nowhere);
        assert_eq!(parsed.diagnostics, [], "{text}");
        let formatted = format(Dialect::Kdl, &text, &parsed).expect(&text);
        assert_eq!(
            format(Dialect::Kdl, &formatted, &parse(Dialect::Kdl, &formatted, Anchor::Nowhere)).as_ref(),
            Some(&formatted)
        );
        // The crate refuses a few forms that the specification allows.
        if let Ok(expected) = KdlDocument::parse_v2(&text) {
            let found: Vec<_> = parsed.items.iter().map(|item| ours(item.tree.root())).collect();
            assert_eq!(found, expected.nodes().iter().map(theirs).collect::<Vec<_>>(), "{text}");
            compared += 1;
        }
    }
    assert!(compared > 1000, "only {compared} documents were compared");
}

#[test]
fn what_both_accept_of_damaged_documents_they_read_alike() {
    let mut refused = 0;
    for seed in 0..1500 {
        let mut dice = Rng::with_seed(seed);
        let mut text = document(&mut dice, 2);
        text.insert_str(text.floor_char_boundary(dice.usize(..=text.len())), pick(&mut dice, NOISE));
        let parsed = parse(Dialect::Kdl, &text, Anchor::Nowhere);
        refused += usize::from(!parsed.diagnostics.is_empty());
        if let (Ok(expected), []) = (KdlDocument::parse_v2(&text), &parsed.diagnostics[..]) {
            let found: Vec<_> = parsed.items.iter().map(|item| ours(item.tree.root())).collect();
            assert_eq!(found, expected.nodes().iter().map(theirs).collect::<Vec<_>>(), "{text}");
        }
    }
    assert!(refused > 700, "only {refused} damaged documents were refused");
}

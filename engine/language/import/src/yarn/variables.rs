//! A file's variables and enums.

use std::collections::BTreeMap;

use lindwurm_base::Code;
use lindwurm_base::words::snake_case;
use lindwurm_syntax::{Notation, Sketch, Word, script};
use rustc_hash::FxHashSet;

use super::body::command_of;
use super::expression::{is_a_test, is_number, tokens, unquoted};
use super::{Node, Translator, is_name};

#[derive(Default)]
pub(super) struct Variables<'t> {
    /// Those that are declared as an expression, and so are worked out each time.
    computed: FxHashSet<&'t str>,
}

/// The type and the markup of a value that is written out.
fn constant(value: &str) -> Option<(&str, String)> {
    match value.split_once('.') {
        _ if is_number(value) => Some((if value.contains('.') { "float" } else { "int" }, value.to_owned())),
        _ if ["true", "false"].contains(&value) => Some(("bool", value.to_owned())),
        _ if tokens(value).count() > 1 => None,
        _ if let Some(text) = unquoted(value) => Some(("string", text)),
        Some((kind, case)) if is_name(kind) && is_name(case) => Some((kind, snake_case(case))),
        _ => None,
    }
}

/// The Game's field for a variable.
fn field_of(name: &str) -> String {
    let name = snake_case(name);
    if script::is_reserved(&name) { format!("{name}_variable") } else { name }
}

/// The enum of a case that is written without it, as in `.Apple`.
fn enum_of<'t>(value: &str, commands: &[(&'t str, &'t str)]) -> Option<(&'t str, String)> {
    let case = value.strip_prefix('.').filter(|case| is_name(case))?;
    let at = commands.iter().position(|&command| command == ("case", case))?;
    commands[..at].iter().rfind(|(word, _)| *word == "enum").map(|&(_, kind)| (kind, snake_case(case)))
}

/// The name without its `$`, and the value.
fn name_and_value(rest: &str) -> Option<(&str, &str)> {
    let mut words = tokens(rest);
    let (name, operator) = (words.next()?.strip_prefix('$').filter(|name| is_name(name))?, words.next()?);
    let value = rest[operator.as_ptr().addr() - rest.as_ptr().addr() + operator.len()..].trim();
    let typed = value.rsplit_once(" as ").filter(|(_, kind)| is_name(kind.trim()));
    Some((name, typed.map_or(value, |(value, _)| value.trim())))
}

/// Every `$name` in a text.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    text.split('$')
        .skip(1)
        .filter_map(|rest| rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next())
}

impl<'t> Translator<'t> {
    /// The script for `$path`.
    pub(super) fn variable(&self, path: &'t str, token: &'t str) -> Vec<(String, &'t str)> {
        if self.variables.computed.contains(path) {
            return vec![(format!("computed_{}()", snake_case(path)), token)];
        }
        let members = path.split('.').flat_map(|name| [(".".to_owned(), &name[..0]), (field_of(name), name)]);
        [("game".to_owned(), &token[..1])].into_iter().chain(members).collect()
    }

    pub(super) fn declare_variables(&mut self, nodes: &[Node<'t>]) {
        let commands: Vec<_> = nodes.iter().flat_map(|node| &node.rows).filter_map(command_of).collect();
        let of_enums: Vec<_> = commands.iter().copied().filter(|(word, _)| ["enum", "case"].contains(word)).collect();
        let constant = |value: &'t str| constant(value).or_else(|| enum_of(value, &of_enums));
        let (mut fields, mut computed) = (BTreeMap::new(), Vec::new());
        for &(word, rest) in commands.iter().filter(|(word, _)| *word == "declare") {
            let Some((name, value)) = name_and_value(rest) else {
                self.report(Code::Syntax, word, "this declares nothing").help("write it as in `<<declare $gold = 0>>`");
                continue;
            };
            match constant(value) {
                Some(_) if fields.contains_key(name) => {
                    self.report(Code::DuplicateName, name, format!("`${name}` is declared twice"));
                }
                Some((kind, default)) => {
                    _ = fields.insert(name, (kind, Some(Word::typed(default, self.span(value), Notation::Exact))));
                }
                None => computed.push((name, value)),
            }
        }
        self.variables.computed = computed.iter().map(|&(name, _)| name).collect();
        let sets = commands.iter().filter(|(word, _)| *word == "set");
        let sets: Vec<_> = sets.filter_map(|&(_, rest)| Some((name_and_value(rest)?, rest))).collect();
        // One that is not declared must be both set and read, or a slip in its name would pass.
        let targets: FxHashSet<_> = sets.iter().map(|((name, _), _)| name.as_ptr()).collect();
        let read: FxHashSet<_> = mentions(self.text).filter(|name| !targets.contains(&name.as_ptr())).collect();
        for &((name, value), _) in
            sets.iter().filter(|((name, _), _)| read.contains(name) && !self.variables.computed.contains(name))
        {
            if let Some((kind, _)) = constant(value).or(is_a_test(value).then(|| ("bool", String::new()))) {
                fields.entry(name).or_insert((kind, None));
            }
        }
        for &((name, _), rest) in &sets {
            let is_fraction = |token: &str| {
                ["/", "/=", "random", "round_places", "decimal"].contains(&token)
                    || is_number(token) && token.contains('.')
                    || token
                        .strip_prefix('$')
                        .and_then(|other| fields.get(other))
                        .is_some_and(|(kind, _)| *kind == "float")
            };
            if tokens(rest).any(is_fraction)
                && let Some((kind @ "int", _)) = fields.get_mut(name)
            {
                *kind = "float";
            }
        }
        let field = |(name, (kind, default)): (&str, (&str, Option<Word>))| {
            let span = self.span(name);
            let words = [Word::typed(field_of(name), span, Notation::Exact), Word::made(kind, span)];
            let default = default.map(|value| Sketch::new(Word::made("Default", span), [value]));
            Sketch::new(Word::made("Field", span), words).with(default)
        };
        let patch = Sketch::made("Patch", ["Game"], Default::default()).with(fields.into_iter().map(field));
        self.dialogue.variables = Some(patch).filter(|patch| !patch.children.is_empty());
        for (name, value) in computed {
            self.computed_variable(name, value);
        }
        self.enums(&commands);
    }

    fn computed_variable(&mut self, name: &'t str, value: &'t str) {
        let kind = match () {
            () if is_a_test(value) || value.starts_with("visited(") => "bool",
            () if value.contains('"') => "string",
            () => "float",
        };
        self.open("fn ", name);
        self.write(&format!("computed_{}", snake_case(name)), name);
        self.close(&format!("() -> {kind} {{ "), name);
        self.expression(value);
        self.close(" }", value);
        self.finish_item();
    }

    fn enums(&mut self, commands: &[(&'t str, &'t str)]) {
        for (at, &(word, name)) in commands.iter().enumerate().filter(|(_, (word, _))| *word == "enum") {
            let cases: Vec<_> =
                commands[at + 1..].iter().take_while(|(word, _)| *word == "case").map(|&(_, case)| case).collect();
            if let Some(wrong) = cases.iter().chain([&name]).find(|name| !is_name(name)) {
                self.report(Code::Syntax, wrong, "an enum and its cases have names, and no values");
                continue;
            }
            self.open("enum ", word);
            self.write(name, name);
            self.close(" { ", name);
            for case in &cases {
                self.write(&snake_case(case), case);
                self.close(", ", case);
            }
            self.close("}", cases.last().unwrap_or(&name));
            self.finish_item();
        }
    }
}

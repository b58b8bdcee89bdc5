//! States, `goto` and `steps`.

use lindwurm_base::words::{is_identifier, same_word, shortened};
use lindwurm_base::{Code, Name, Span, name};
use lindwurm_program::{Class, Goto, Sequence, Step, Type, keys};
use lindwurm_syntax::{Node, Reading, Scalar};

use super::Lowering;
use crate::editor::{Sort, Wanted};
use crate::interface::{Interface, Member, interface};
use crate::keyword::{self, Keyword};
use crate::outline::lineage;

const IN_STATE: [&str; 5] = ["on", "every", "after", "goto", "steps"];
const IN_STEPS: [&str; 4] = ["do", "wait", "until", "goto"];

impl Lowering<'_, '_> {
    pub fn state(&mut self, class: &mut Class, node: Node, known: &Interface) {
        let Some(keyword) = Keyword::read_open(self.cx, node, &["name"], &["was", "doc"]) else { return };
        let Some(written) = keyword.need_one(self.cx, "name", "state patrol { … }") else { return };
        let (state, span) = (self.cx.word(written), written.span());
        let inherited = lineage(self.cx.db, class.key)
            .base()
            .is_some_and(|base| interface(self.cx.db, base).states.contains(&state));
        self.mention_state(class.key, state, span, !inherited);
        if !is_identifier(state.as_str()) {
            self.cx.report(Code::BadName, span, format!("`{state}` cannot be a state's name"));
        } else if let Some(&(_, first)) = class.behaviour.new_states.iter().find(|(known, _)| *known == state) {
            let first = self.cx.anchor.at(first);
            self.cx
                .report(Code::DuplicateName, span, format!("the state `{state}` is declared twice"))
                .label(first, "first declared here");
        } else if !inherited {
            class.behaviour.new_states.push((state, span));
        } else if keyword.others.is_empty() && keyword.get("was").is_none() {
            self.cx
                .report(Code::NoEffect, span, format!("this adds nothing to the inherited state `{state}`"))
                .help(format!("to begin in it, write `on start \"state = .{state}\"`"));
        }
        for member in keyword.others {
            match keyword::which(member, &IN_STATE) {
                Some("steps")
                    if known.stepped.iter().filter(|&&stepped| stepped == state).count() > 1
                        || class.behaviour.sequences.iter().any(|known| known.state == state) =>
                {
                    self.cx.report(
                        Code::DuplicateValue,
                        member.name().span(),
                        format!("the state `{state}` has `steps` already"),
                    );
                }
                Some("steps") => self.steps(class, member, state),
                Some(word) => self.reaction(class, word, member, Some(state)),
                None => self.stranger(member, "a state", &IN_STATE),
            }
        }
    }

    /// The enum of a class's states.
    fn states_of(&mut self, class: Name) -> Option<Type> {
        self.cx.notes.as_ref()?;
        if let Some(Member::Field(field)) = &self.cx.member(class, name!("state")).own {
            Some(field.ty.clone())
        } else {
            None
        }
    }

    fn mention_state(&mut self, class: Name, state: Name, span: Span, declares: bool) {
        if let Some(Type::Enum(shape)) = self.states_of(class)
            && let Some(mention) = self.cx.mention_within(span, Sort::Word, shape.name, state, None)
        {
            mention.declares = declares;
        }
    }

    /// Reports a node that is none of the keywords that may stand in `home`.
    pub fn stranger(&mut self, node: Node, home: &str, keywords: &[&str]) {
        let word = node.name().text();
        self.cx.want(word, || Wanted::Keywords(keywords.iter().map(|&keyword| keyword.to_owned()).collect()));
        self.cx
            .report_unless(
                node.is_broken(),
                Code::Misplaced,
                node.name().span(),
                format!("`{}` cannot stand in {home}", shortened(word)),
            )
            .suggest_or_list(word, keywords.iter().copied());
    }

    fn target(&mut self, class: &Class, written: Scalar) -> Option<Name> {
        self.cx.read_as(written, Reading::Text);
        let found = class.states.iter().copied().find(|state| same_word(state.as_str(), written.text()));
        if let Some(state) = found {
            self.mention_state(class.key, state, written.span(), false);
        }
        if let Some(states) = self.states_of(class.key) {
            self.cx.want(written.text(), || Wanted::Words(states));
        }
        if found.is_none() {
            let message = format!("`{}` has no state `{}`", keys::title(class.key), shortened(written.text()));
            self.cx
                .report_unless(
                    lineage(self.cx.db, class.key).flaw.is_some(),
                    Code::UnknownState,
                    written.span(),
                    message,
                )
                .suggest_or_list(written.text(), class.states.iter().map(|state| state.as_str()));
        }
        found
    }

    pub fn goto(&mut self, class: &mut Class, node: Node, from: Option<Name>) -> Option<()> {
        const EXAMPLE: &str = "goto chase when=\"noise > 1\"";
        let keyword = Keyword::read(self.cx, node, &["state"], &["when", "after"])?;
        let to = keyword.need_one(self.cx, "state", EXAMPLE).and_then(|written| self.target(class, written));
        let title = self.title(class, from, "goto");
        let when = keyword
            .get("when")
            .and_then(|_| keyword.code(self.cx, "when", EXAMPLE))
            .map(|code| self.expression(title, &code, &Type::Bool));
        let after = keyword.one(self.cx, "after").and_then(|written| {
            let clock = self.clock(class, from, |from| {
                [format!("goto {from:?} {}", written.text()), format!("goto {from:?} {to:?}")]
            });
            Some((clock, self.seconds(title, written)?))
        });
        class.behaviour.gotos.push(Goto { from, to: to?, when, after });
        Some(())
    }

    fn steps(&mut self, class: &mut Class, node: Node, state: Name) {
        let Some(keyword) = Keyword::read_open(self.cx, node, &[], &[]) else { return };
        let title = self.title(class, Some(state), "steps");
        let steps: Vec<_> =
            keyword.others.into_iter().filter_map(|step| self.step(class, (state, title), step)).collect();
        let clock = self.clock(class, Some(state), |known_as| {
            let mark = format!("steps {}", known_as.unwrap_or(state));
            [format!("{mark} {}", steps.len()), mark]
        });
        class.behaviour.sequences.push(Sequence { clock, state, steps });
    }

    fn step(&mut self, class: &Class, (state, title): (Name, Name), node: Node) -> Option<Step> {
        let Some(word) = keyword::which(node, &IN_STEPS) else {
            self.stranger(node, "`steps`", &IN_STEPS);
            return None;
        };
        let (parameter, example) = match word {
            "do" => ("do", "do \"glow = 1\""),
            "wait" => ("seconds", "wait 0.5"),
            "until" => ("holds", "until \"game.score > 0\""),
            _ => ("state", "goto done"),
        };
        let keyword = Keyword::read(self.cx, node, &[parameter], &[])?;
        if matches!(word, "do" | "until") {
            let code = keyword.code(self.cx, parameter, example)?;
            return Some(if word == "do" {
                Step::Do(crate::check::Checker::new(self.cx, &self.scope).in_state(Some(state)).handler(
                    title,
                    &[],
                    Vec::new(),
                    &code,
                ))
            } else {
                Step::Until(self.expression(title, &code, &Type::Bool))
            });
        }
        let written = keyword.need_one(self.cx, parameter, example)?;
        if word == "wait" {
            self.seconds(title, written).map(Step::Wait)
        } else {
            self.target(class, written).map(Step::Goto)
        }
    }
}

//! Tests. Their code runs in whichever scene is current, so here it is only checked.

use lindwurm_base::{Code, Name, native};
use lindwurm_program::{Class, Part, Relation, Test, TestAction, TestStep, Type, Value};
use lindwurm_syntax::{Node, Reading, Text};

use super::scalars::read_int;
use super::settings::Draft;
use super::{Lowering, Values, read_float};
use crate::check::{Checker, SnippetKind};
use crate::context::Context;
use crate::definitions::type_of_item;
use crate::index::objects_of;
use crate::keyword::{self, Keyword};
use crate::outline::class_of_object;
use crate::unit::start_scene;

const STEPS: [&str; 15] = [
    "step",
    "do",
    "expect",
    "until",
    "press",
    "hold",
    "release",
    "tilt",
    "click",
    "point",
    "navigate",
    "type",
    "slide",
    "looks_like",
    "repeat",
];
const MOST_STEPS: usize = 100_000;
const MOST_PLAYERS: i64 = 16;

/// The scenes that a test may be in at the step being checked, the likeliest first.
struct Whereabouts {
    scenes: Vec<Name>,
    time_has_passed: bool,
}

impl Lowering<'_, '_> {
    pub fn test(&mut self, node: Node) -> Option<Test> {
        let db = self.cx.db;
        let Some(title) = node.object_name() else {
            self.cx.report_unless(node.is_broken(), Code::BadKeyword, node.head_span(), "a Test needs a name");
            return None;
        };
        self.cx.read_as(title, Reading::Text);
        let (mut draft, mut steps) = (Draft::new(native!("Test")), Vec::new());
        for child in node.children().filter(|child| keyword::which(*child, &["id", "doc"]).is_none()) {
            match keyword::which(child, &STEPS) {
                Some(word) => steps.push((word, child)),
                None if !child.is_object() && self.cx.markup_member(native!("Test"), child.name().text()).is_some() => {
                    self.setting(&mut draft, child, 0)
                }
                None => self.stranger(child, "a Test", &[&STEPS[..], &["scene", "script_budget", "seed"]].concat()),
            }
        }
        let names_scene = draft.sets(native!("scene"));
        let object = Part { span: title.span(), ..draft.finish_part() };
        let given = object
            .template
            .settings
            .iter()
            .find(|setting| setting.field == native!("scene"))
            .and_then(|setting| setting.value.as_global());
        let scene = if names_scene { given } else { *start_scene(db, native!("Game")) };
        let mut whereabouts = Whereabouts { scenes: scene.into_iter().collect(), time_has_passed: false };
        let steps = self.test_steps(steps, &mut whereabouts);
        Some(Test { title: title.text().to_owned(), steps, object })
    }

    fn test_steps(&mut self, nodes: Vec<(&str, Node)>, whereabouts: &mut Whereabouts) -> Vec<TestStep> {
        let mut steps = Vec::new();
        for (word, node) in nodes {
            match word {
                "repeat" => steps.extend(self.repeated(node, steps.len(), whereabouts).unwrap_or_default()),
                _ => steps.extend(
                    self.test_step(word, node, whereabouts).map(|action| TestStep { action, span: node.head_span() }),
                ),
            }
        }
        steps
    }

    /// `repeat TIMES { … }`, spelt out. `earlier` steps come before it.
    fn repeated(&mut self, node: Node, earlier: usize, whereabouts: &mut Whereabouts) -> Option<Vec<TestStep>> {
        let keyword = Keyword::read_open(self.cx, node, &["times"], &[])?;
        let written = keyword.need_one(self.cx, "times", "repeat 3 { press jump; step 30 }")?;
        let (times, mut nodes) = (self.within(read_int, written, "repeat", 1, MOST_STEPS as i64)? as usize, Vec::new());
        for child in keyword.others {
            match keyword::which(child, &STEPS) {
                Some(word) => nodes.push((word, child)),
                None => self.stranger(child, "`repeat`", &STEPS),
            }
        }
        let once = self.test_steps(nodes, whereabouts);
        if earlier + once.len() * times > MOST_STEPS {
            self.cx.report(
                Code::TooLarge,
                written.span(),
                format!("this Test would have more than {MOST_STEPS} steps"),
            );
            return None;
        }
        Some(once.iter().cycle().take(once.len() * times).cloned().collect())
    }

    fn test_step(&mut self, word: &str, node: Node, whereabouts: &mut Whereabouts) -> Option<TestAction> {
        let (positional, named, example): (&[_], &[_], _) = match word {
            "step" => (&["ticks"], &[], "step 60"),
            "do" => (&["do"], &[], "do \"game.score = 3\""),
            "expect" => (&["holds"], &[], "expect \"game.score == 3\""),
            "until" => (&["holds"], &["within"], "until \"game.score > 0\" within=2"),
            "tilt" => (&["axis", "value"], &["player"], "tilt steer 1"),
            "click" => (&["target"], &[], "click start_button"),
            "point" => (&["x", "y"], &[], "point 0.5 0.5"),
            "looks_like" => (&["image"], &[], "looks_like \"title.png\""),
            "navigate" => (&["keys"], &["player"], "navigate down accept"),
            "type" => (&["text"], &[], "type \"Ada\""),
            "slide" => (&["target", "share"], &[], "slide volume 0.5"),
            _ => (&["action"], &["player"], "press jump"),
        };
        let keyword = Keyword::read(self.cx, node, positional, named)?;
        if matches!(word, "navigate" | "type" | "slide") {
            let code = self.view_input(word, &keyword, example)?;
            self.check_snippet(&code, SnippetKind::Statements, whereabouts);
            return Some(TestAction::Do(code.as_str().into()));
        }
        let first = keyword.need_one(self.cx, positional[0], example)?;
        let mut snippet = |lowering: &mut Self, kind| {
            lowering.cx.read_as(first, Reading::Code);
            lowering.check_snippet(&first.code(), kind, whereabouts);
            first.text().into()
        };
        let action = match word {
            "do" => TestAction::Do(snippet(self, SnippetKind::Statements)),
            "expect" => TestAction::Expect(snippet(self, SnippetKind::Expectation)),
            "click" => TestAction::Click(snippet(self, SnippetKind::Clickable)),
            "step" => TestAction::Step(self.within(read_int, first, "step", 0, 1 << 32)? as u64),
            "until" => {
                let seconds = keyword
                    .one(self.cx, "within")
                    .map_or(Some(10.0), |within| self.within(read_float, within, "within", 0.0, 86_400.0));
                whereabouts.time_has_passed = true;
                self.check_snippet(&first.code(), SnippetKind::Expectation, whereabouts);
                self.cx.read_as(first, Reading::Code);
                TestAction::Until { holds: first.text().into(), seconds: seconds? }
            }
            "point" => {
                let second = keyword.need_one(self.cx, "y", example)?;
                let [x, y] = [first, second].map(|number| self.within(read_float, number, "point", 0.0, 1.0));
                TestAction::Point([x? as f32, y? as f32])
            }
            "looks_like" => TestAction::LooksLike(self.reference_image(first)?),
            _ => {
                let player = self.player(&keyword)?;
                let class = if word == "tilt" { native!("Axis") } else { native!("Action") };
                let input = Values::top_level(self.cx).read(&keyword::Given::single(first), &Type::Object(class), word);
                let action = input.as_ref().and_then(Value::as_global)?;
                match word {
                    "press" => TestAction::Press { action, player },
                    "hold" => TestAction::Hold { action, player },
                    "release" => TestAction::Release { action, player },
                    _ => {
                        let value = keyword.need_one(self.cx, "value", example)?;
                        TestAction::Tilt {
                            axis: action,
                            value: self.within(read_float, value, "tilt", -1.0, 1.0)?,
                            player,
                        }
                    }
                }
            }
        };
        whereabouts.time_has_passed |= word == "step";
        Some(action)
    }

    fn player(&mut self, keyword: &Keyword) -> Option<u8> {
        let Some(player) = keyword.one(self.cx, "player") else { return Some(1) };
        self.within(read_int, player, "player", 1, MOST_PLAYERS).map(|player| player as u8)
    }

    /// The code that a step which works a view stands for.
    fn view_input(&mut self, word: &str, keyword: &Keyword, example: &str) -> Option<Text> {
        let code = match word {
            "navigate" => {
                let (ty, player) =
                    (Type::list(type_of_item(self.cx.db, native!("MenuKey")).clone()), self.player(keyword)?);
                let arguments = keyword.need(self.cx, "keys", example)?.arguments.clone();
                let keys = Values::top_level(self.cx).read(&keyword::Given { arguments, node: None }, &ty, word)?;
                let call = |key: &Value| format!("builtin.input_navigate(.{}, {player});", key.as_str().unwrap_or(""));
                keys.items().iter().map(call).collect()
            }
            "type" => {
                keyword.need_one(self.cx, "text", example)?;
                let letters = keyword.text(self.cx, "text")?.chars().map(char::escape_unicode);
                format!("builtin.input_text('{}')", letters.map(|letter| letter.to_string()).collect::<String>())
            }
            _ => {
                let (target, share) =
                    (keyword.code(self.cx, "target", example)?, keyword.need_one(self.cx, "share", example)?);
                let share = self.within(read_float, share, word, 0.0, 1.0)?;
                return Some(target.between("builtin.input_slide(", &format!(", {share})")));
            }
        };
        Some(Text::made_up(&code, keyword.node.name().span()))
    }

    fn within<T: PartialOrd + std::fmt::Display>(
        &mut self,
        read: fn(&mut Context, lindwurm_syntax::Scalar, &str) -> Option<T>,
        written: lindwurm_syntax::Scalar,
        subject: &str,
        least: T,
        most: T,
    ) -> Option<T> {
        let value = read(self.cx, written, subject)?;
        if value < least || value > most {
            self.cx.report(
                Code::OutOfRange,
                written.span(),
                format!("`{subject}` takes {least} to {most}, not {value}"),
            );
            return None;
        }
        Some(value)
    }

    /// The picture need not be there yet: `test --bless` writes it.
    fn reference_image(&mut self, written: lindwurm_syntax::Scalar) -> Option<Name> {
        let file = self.cx.anchor.file()?;
        let reader = Some(native!("Texture"));
        self.cx.want(written.text(), || crate::editor::Wanted::Value { ty: Type::Path, scope: Vec::new(), reader });
        if let crate::FileLookup::Found(path) | crate::FileLookup::WrongCase(path) =
            crate::paths::find_file(self.cx.db, file, written.text())
        {
            return Some(*path)
                .filter(|path| lindwurm_vfs::path::extension(path.as_str()) == "png")
                .or_else(|| self.not_a_picture(written));
        }
        match lindwurm_vfs::path::resolve(lindwurm_vfs::path::folder(file.as_str()), written.text()) {
            Some(path) if lindwurm_vfs::path::extension(&path) == "png" && !lindwurm_vfs::path::is_ignored(&path) => {
                Some(Name::new(&path))
            }
            Some(_) => self.not_a_picture(written),
            None => Values::top_level(self.cx).existing_file(written),
        }
    }

    fn not_a_picture(&mut self, written: lindwurm_syntax::Scalar) -> Option<Name> {
        self.cx.report(Code::BadValue, written.span(), "`looks_like` takes the path of a `.png` file");
        None
    }

    /// Once time has passed the game may be in any scene, so code is wrong only if it is wrong in all of them.
    fn check_snippet(&mut self, code: &Text, kind: SnippetKind, whereabouts: &mut Whereabouts) {
        let (db, anchor) = (self.cx.db, self.cx.anchor);
        let takes_notes = self.cx.notes.is_some();
        let attempt = |scene: Name| {
            let (mut cx, scope) =
                (Context::new(db, anchor), [class_of_object(db, scene).unwrap_or(Class::nested_key(scene, ""))]);
            cx.notes = takes_notes.then(Box::default);
            Checker::new(&mut cx, &scope).snippet(code, kind);
            (scene, cx)
        };
        let Some(mut outcome) = whereabouts.scenes.first().copied().map(attempt) else {
            self.cx.tainted = true;
            return;
        };
        if outcome.1.error_count() > 0 && whereabouts.time_has_passed {
            let others = objects_of(db, native!("Scene")).iter().copied().map(attempt);
            self.cx.share_lookups(&outcome.1);
            outcome = others
                .inspect(|(_, cx)| self.cx.share_lookups(cx))
                .find(|(_, cx)| cx.error_count() == 0)
                .unwrap_or(outcome);
        }
        let (scene, mut checked) = outcome;
        whereabouts.scenes = vec![scene];
        self.cx.share_lookups(&checked);
        self.cx.notes.iter_mut().zip(checked.notes.take()).for_each(|(notes, more)| notes.absorb(*more, Some));
        self.cx.diagnostics.append(&mut checked.diagnostics);
        checked.take_uses().into_iter().for_each(|used| self.cx.depend(used.item, Relation::Refers, used.span));
    }
}

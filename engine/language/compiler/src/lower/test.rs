//! Tests and their steps.

mod running;
mod snippets;

use lindwurm_base::{Code, Name, native};
use lindwurm_program::{Part, Snippet, Test, TestAction, TestStep, Type, Value, Vector};
use lindwurm_syntax::{Node, Reading, Text};

use self::running::{Variable, string_literal};
use super::scalars::read_int;
use super::settings::Draft;
use super::{Lowering, Values, read_bool, read_float};
use crate::check::SnippetKind;
use crate::context::Context;
use crate::definitions::type_of_item;
use crate::keyword::{self, Given, Keyword};
use crate::outline::is_a;
use crate::unit::start_scene;

const STEPS: [&str; 19] = [
    "run",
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
    "drag",
    "navigate",
    "type",
    "slide",
    "looks_like",
    "repeat",
    "if",
    "while",
];
const MOST_STEPS: usize = 100_000;
const MOST_PLAYERS: i64 = 16;

/// Where in a Test the step is that is being lowered.
#[derive(Default)]
struct Whereabouts {
    /// The likeliest one.
    scene: Option<Name>,
    time_has_passed: bool,
    /// The Test itself, and then those that it is in the middle of running.
    running: Vec<Name>,
    /// Of the last of those.
    variables: Vec<Variable>,
    /// Grows with the work that `run` has caused.
    spelt_out: usize,
    /// Why the outermost `run` cannot be spelt out.
    refusal: Option<(Code, String)>,
}

impl Whereabouts {
    fn variable(&self, written: lindwurm_syntax::Scalar) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name.as_str() == written.text())
    }
}

fn too_many_steps() -> String {
    format!("this Test would have more than {MOST_STEPS} steps")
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
        let is_abstract = keyword::children_called(node, "abstract")
            .any(|flag| read_bool(self.cx, &Given::of(flag), "abstract") == Some(true));
        let declarations: &[_] =
            if is_abstract { &["id", "doc", "abstract", "field"] } else { &["id", "doc", "abstract"] };
        for child in node.children().filter(|child| keyword::which(*child, declarations).is_none()) {
            match keyword::which(child, &STEPS) {
                Some(word) => steps.push((word, child)),
                None if !child.is_object() && self.cx.markup_member(native!("Test"), child.name().text()).is_some() => {
                    self.setting(&mut draft, child, 0);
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
        let variables = if is_abstract { self.variables(node) } else { Vec::new() };
        // An abstract Test may be run in any scene.
        let mut whereabouts = Whereabouts {
            scene,
            time_has_passed: is_abstract,
            running: vec![self.item],
            variables,
            ..Default::default()
        };
        let steps = self.test_steps(steps, &mut whereabouts);
        Some(Test {
            title: self
                .cx
                .viewpoint
                .namespace()
                .map_or(title.text().to_owned(), |own| format!("{own}::{}", title.text())),
            steps,
            object,
            is_abstract,
        })
    }

    fn test_steps(&mut self, nodes: Vec<(&str, Node)>, whereabouts: &mut Whereabouts) -> Vec<TestStep> {
        let mut steps = Vec::new();
        for (word, node) in nodes {
            match word {
                "run" => steps.extend(self.run(node, steps.len(), whereabouts).unwrap_or_default()),
                "repeat" => steps.extend(self.repeated(node, steps.len(), whereabouts).unwrap_or_default()),
                "if" | "while" => steps.extend(self.conditional(word, node, whereabouts)),
                _ => steps.extend(self.test_step(word, node, whereabouts).map(|action| TestStep {
                    action,
                    span: node.head_span(),
                    shared: None,
                })),
            }
        }
        steps
    }

    fn inner_steps(&mut self, holder: &str, children: Vec<Node>, whereabouts: &mut Whereabouts) -> Vec<TestStep> {
        let mut nodes = Vec::new();
        for child in children {
            match keyword::which(child, &STEPS) {
                Some(word) => nodes.push((word, child)),
                None => self.stranger(child, &format!("`{holder}`"), &STEPS),
            }
        }
        self.test_steps(nodes, whereabouts)
    }

    /// `if CONDITION { … }`, or `while CONDITION within=SECONDS { … }`.
    fn conditional(&mut self, word: &str, node: Node, whereabouts: &mut Whereabouts) -> Option<TestStep> {
        let keyword = Keyword::read_open(self.cx, node, &["holds"], if word == "while" { &["within"] } else { &[] })?;
        let written =
            keyword.need_one(self.cx, "holds", &format!("{word} \"foe.health > 0\" {{ press attack; step 30 }}"))?;
        let seconds = self.time_limit(&keyword, whereabouts)?;
        self.cx.read_as(written, Reading::Code);
        let (holds, _) = self.snippet(&written.code(), SnippetKind::Expectation, whereabouts);
        whereabouts.time_has_passed |= word == "while";
        let steps = self.inner_steps(word, keyword.others, whereabouts);
        whereabouts.spelt_out += steps.len();
        let steps = steps.into();
        let action =
            if word == "while" { TestAction::While { holds, seconds, steps } } else { TestAction::If { holds, steps } };
        Some(TestStep { action, span: node.head_span(), shared: None })
    }

    fn time_limit(&mut self, keyword: &Keyword, whereabouts: &mut Whereabouts) -> Option<f64> {
        keyword
            .one(self.cx, "within")
            .map_or(Some(10.0), |within| self.within(whereabouts, read_float, within, "within", 0.0, 86_400.0))
    }

    /// `repeat TIMES { … }`, spelt out. `earlier` steps come before it.
    fn repeated(&mut self, node: Node, earlier: usize, whereabouts: &mut Whereabouts) -> Option<Vec<TestStep>> {
        let keyword = Keyword::read_open(self.cx, node, &["times"], &[])?;
        let written = keyword.need_one(self.cx, "times", "repeat 3 { press jump; step 30 }")?;
        let times = self.within(whereabouts, read_int, written, "repeat", 1, MOST_STEPS as i64)? as usize;
        let once = self.inner_steps("repeat", keyword.others, whereabouts);
        if earlier + once.len() * times > MOST_STEPS {
            self.cx.report(Code::TooLarge, written.span(), too_many_steps());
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
            "drag" => (&["from", "to"], &[], "drag card table"),
            "looks_like" => (&["image"], &[], "looks_like \"title.png\""),
            "navigate" => (&["keys"], &["player"], "navigate down accept"),
            "type" => (&["text"], &[], "type \"Ada\""),
            "slide" => (&["target", "share"], &[], "slide volume 0.5"),
            _ => (&["action"], &["player"], "press jump"),
        };
        let keyword = Keyword::read(self.cx, node, positional, named)?;
        if matches!(word, "navigate" | "type" | "slide") {
            let code = self.view_input(word, &keyword, example, whereabouts)?;
            return Some(TestAction::Do(self.snippet(&code, SnippetKind::Statements, whereabouts).0));
        } else if word == "click" && keyword.get("target").is_none() {
            return Some(TestAction::ClickAtPointer);
        }
        let first = keyword.need_one(self.cx, positional[0], example)?;
        let mut snippet = |lowering: &mut Self, kind| {
            lowering.cx.read_as(first, Reading::Code);
            lowering.snippet(&first.code(), kind, whereabouts).0
        };
        let action = match word {
            "do" => TestAction::Do(snippet(self, SnippetKind::Statements)),
            "expect" => TestAction::Expect(snippet(self, SnippetKind::Expectation)),
            "click" => TestAction::Click(snippet(self, SnippetKind::Clickable)),
            "step" => TestAction::Step(self.within(whereabouts, read_int, first, "step", 0, 1 << 32)? as u64),
            "until" => {
                let seconds = self.time_limit(&keyword, whereabouts);
                whereabouts.time_has_passed = true;
                self.cx.read_as(first, Reading::Code);
                let (holds, _) = self.snippet(&first.code(), SnippetKind::Expectation, whereabouts);
                TestAction::Until { holds, seconds: seconds? }
            }
            "point" if first.as_number().is_none() && keyword.get("y").is_none() => {
                TestAction::PointAt(self.pointable(first, whereabouts))
            }
            "drag" => {
                let second = keyword.need_one(self.cx, "to", example)?;
                TestAction::Drag { from: self.pointable(first, whereabouts), to: self.pointable(second, whereabouts) }
            }
            "point" => {
                let second = keyword.need_one(self.cx, "y", example)?;
                let [x, y] =
                    [first, second].map(|number| self.within(whereabouts, read_float, number, "point", 0.0, 1.0));
                TestAction::Point([x? as f32, y? as f32])
            }
            "looks_like" => TestAction::LooksLike(self.reference_image(first)?),
            _ => {
                let player = self.player(&keyword, whereabouts)?;
                let class = if word == "tilt" { native!("Axis") } else { native!("Action") };
                let given = whereabouts.variable(first).and_then(|own| own.value_if(|ty| *ty == Type::Object(class)));
                let action = match given {
                    Some(name) => Name::new(name?),
                    None => Values::top_level(self.cx)
                        .read(&Given::single(first), &Type::Object(class), word)?
                        .as_global()?,
                };
                match word {
                    "press" => TestAction::Press { action, player },
                    "hold" => TestAction::Hold { action, player },
                    "release" => TestAction::Release { action, player },
                    _ => {
                        let value = keyword.need_one(self.cx, "value", example)?;
                        TestAction::Tilt {
                            axis: action,
                            value: self.within(whereabouts, read_float, value, "tilt", -1.0, 1.0)?,
                            player,
                        }
                    }
                }
            }
        };
        whereabouts.time_has_passed |= word == "step";
        Some(action)
    }

    fn pointable(&mut self, written: lindwurm_syntax::Scalar, whereabouts: &mut Whereabouts) -> Snippet {
        self.cx.read_as(written, Reading::Code);
        let (target, ty) = self.snippet(&written.code(), SnippetKind::Expression, whereabouts);
        let fits = match *ty.without_optional() {
            Type::Object(class) => {
                [native!("Entity"), native!("View")].iter().any(|&base| is_a(self.cx.db, class, base))
            }
            Type::Vector(Vector::Vec2 | Vector::Vec3) | Type::Error => true,
            _ => false,
        };
        if !fits {
            self.cx
                .report(Code::TypeMismatch, written.span(), format!("the pointer cannot go to a `{ty}`"))
                .help("`point` takes an entity, a view, a `vec3` of the scene, a `vec2` of the window, or two numbers");
        }
        target
    }

    fn player(&mut self, keyword: &Keyword, whereabouts: &mut Whereabouts) -> Option<u8> {
        let Some(player) = keyword.one(self.cx, "player") else { return Some(1) };
        self.within(whereabouts, read_int, player, "player", 1, MOST_PLAYERS).map(|player| player as u8)
    }

    /// The code that a step which works a view stands for.
    fn view_input(
        &mut self,
        word: &str,
        keyword: &Keyword,
        example: &str,
        whereabouts: &mut Whereabouts,
    ) -> Option<Text> {
        let code = match word {
            "navigate" => {
                let (ty, player) = (
                    Type::list(type_of_item(self.cx.db, native!("MenuKey")).clone()),
                    self.player(keyword, whereabouts)?,
                );
                let arguments = keyword.need(self.cx, "keys", example)?.arguments.clone();
                let keys = Values::top_level(self.cx).read(&keyword::Given { arguments, node: None }, &ty, word)?;
                let call =
                    |key: &Value| format!("builtin.simulate_navigate(.{}, {player});", key.as_str().unwrap_or(""));
                keys.items().iter().map(call).collect()
            }
            "type" => {
                let written = keyword.need_one(self.cx, "text", example)?;
                if whereabouts.variable(written).is_some() {
                    self.cx.read_as(written, Reading::Text);
                    return Some(written.code().between("builtin.simulate_text(", ")"));
                }
                format!("builtin.simulate_text({})", string_literal(keyword.text(self.cx, "text")?))
            }
            _ => {
                let (target, share) =
                    (keyword.code(self.cx, "target", example)?, keyword.need_one(self.cx, "share", example)?);
                let share = self.within(whereabouts, read_float, share, word, 0.0, 1.0)?;
                return Some(target.between("builtin.simulate_slide(", &format!(", {share})")));
            }
        };
        Some(Text::made_up(&code, keyword.node.name().span()))
    }

    /// A number, or a field of the Test that holds one.
    fn within<T: PartialOrd + std::fmt::Display + std::str::FromStr>(
        &mut self,
        whereabouts: &mut Whereabouts,
        read: fn(&mut Context, lindwurm_syntax::Scalar, &str) -> Option<T>,
        written: lindwurm_syntax::Scalar,
        subject: &str,
        least: T,
        most: T,
    ) -> Option<T> {
        let takes_fractions = "0.5".parse::<T>().is_ok();
        let fits = |ty: &Type| *ty == Type::Int || *ty == Type::Float && takes_fractions;
        let given = whereabouts.variable(written).and_then(|variable| variable.value_if(fits));
        let (value, is_given) = match given {
            Some(None) => return Some(least),
            Some(Some(value)) => (value.parse().ok()?, whereabouts.running.len() > 1),
            None => (read(self.cx, written, subject)?, false),
        };
        if value >= least && value <= most {
            return Some(value);
        }
        let message = format!("`{subject}` takes {least} to {most}, not {value}");
        if is_given {
            whereabouts.refusal = Some((Code::OutOfRange, message));
        } else {
            self.cx.report(Code::OutOfRange, written.span(), message);
        }
        None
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
}

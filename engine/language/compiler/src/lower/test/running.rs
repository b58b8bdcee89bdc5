//! Abstract Tests, and `run`, which spells one's steps out in another Test.

use lindwurm_base::words::shortened;
use lindwurm_base::{Anchor, Code, Name};
use lindwurm_program::{Relation, TestStep, Type, Value, keys};
use lindwurm_syntax::{Node, Reading};

use super::{MOST_STEPS, STEPS, Whereabouts};
use crate::check::SnippetKind;
use crate::context::Context;
use crate::index::definition;
use crate::interface::FieldDeclaration;
use crate::keyword::{self, Given, Keyword};
use crate::lower::{Lowering, Values};
use crate::outline::is_in_scene;
use crate::unit::shared_steps;

const DEEPEST: usize = 32;

/// A field of an abstract Test, which its steps see as a variable.
#[derive(Clone)]
pub(super) struct Variable {
    pub name: Name,
    ty: Type,
    /// The code that gives its value.
    value: Option<String>,
}

impl Variable {
    /// What `run` has given it, if it is of one of these types; the inner `None` in the abstract Test itself.
    pub fn value_if(&self, fits: impl Fn(&Type) -> bool) -> Option<Option<&str>> {
        fits(&self.ty).then_some(self.value.as_deref())
    }

    /// A variable with no value is declared only so that the code after it can be checked.
    pub fn declaration(&self) -> String {
        let Self { name, ty, value } = self;
        match value {
            Some(value) => format!("let {name}: {ty} = {value}; "),
            None => format!("let any_{name}: list<{ty}> = []; let {name} = any_{name}[0]; "),
        }
    }
}

pub(super) fn string_literal(text: &str) -> String {
    let spelt = |letter: char| match letter {
        _ if letter.is_alphanumeric() || letter == ' ' => letter.to_string(),
        _ => letter.escape_unicode().to_string(),
    };
    format!("'{}'", text.chars().map(spelt).collect::<String>())
}

fn literal(value: &Value, ty: &Type) -> String {
    match (value, ty.without_optional()) {
        (Value::String(text), _) => string_literal(text),
        (Value::Float(number), _) => format!("{number:?}"),
        (Value::List(items), Type::List(item)) => {
            format!("[{}]", items.iter().map(|one| literal(one, item)).collect::<Vec<_>>().join(", "))
        }
        _ => value.shown(ty),
    }
}

/// A step that is written at `anchor`, as one of the Test whose `run` is at `span`.
fn run_from(step: &TestStep, span: lindwurm_base::Span, anchor: Anchor) -> TestStep {
    TestStep { action: step.action.clone(), span, shared: step.shared.or(Some(anchor.at(step.span))) }
}

impl Lowering<'_, '_> {
    /// An abstract Test's fields, with their defaults.
    pub(super) fn variables(&mut self, test: Node) -> Vec<Variable> {
        let mut variables = Vec::<Variable>::new();
        for node in keyword::children_called(test, "field") {
            let Some(FieldDeclaration { name, span, mut ty, keyword }) =
                FieldDeclaration::read(self.cx, node, &[], &["default", "doc"])
            else {
                continue;
            };
            if variables.iter().any(|known| known.name == name) {
                self.cx.report(Code::DuplicateName, span, format!("the field `{name}` is declared twice"));
                continue;
            } else if ty.any(&mut |ty| matches!(ty, Type::Map(_) | Type::Struct(_) | Type::Function(_))) {
                self.cx.report(Code::TypeMismatch, span, "a Test's field cannot hold a map, a struct or a function");
                ty = Type::Error;
            }
            let default =
                keyword.get("default").and_then(|given| Values::top_level(self.cx).read(given, &ty, "default"));
            variables.push(Variable { name, value: default.map(|value| literal(&value, &ty)), ty });
        }
        variables
    }

    /// The code for what `run` gives a field: a value, a variable of the Test around it, or a part of the scene.
    fn argument(&mut self, given: &Given, wanted: &Variable, whereabouts: &mut Whereabouts) -> Option<String> {
        if let [only] = given.arguments[..] {
            let own = whereabouts.variables.iter().find(|own| own.name.as_str() == only.text() && own.ty == wanted.ty);
            if let Some(own) = own {
                self.cx.read_as(only, Reading::Text);
                return Some(own.value.clone().unwrap_or_default());
            } else if matches!(wanted.ty, Type::Object(class) if is_in_scene(self.cx.db, class)) {
                self.cx.read_as(only, Reading::Code);
                let code = only.code().between(&format!("let given: {} = ", wanted.ty), "; given");
                let outer = std::mem::take(&mut whereabouts.variables);
                self.snippet(&code, SnippetKind::Expression, whereabouts);
                whereabouts.variables = outer;
                return Some(only.text().to_owned());
            }
        }
        Values::top_level(self.cx)
            .read(given, &wanted.ty, wanted.name.as_str())
            .map(|value| literal(&value, &wanted.ty))
    }

    /// `run NAME VALUES…`. `earlier` steps come before it.
    pub(super) fn run(&mut self, node: Node, earlier: usize, whereabouts: &mut Whereabouts) -> Option<Vec<TestStep>> {
        const EXAMPLE: &str = "run leap 12.5";
        let Some(written) = keyword::first_argument(node, "test") else {
            Keyword::read_open(self.cx, node, &["test"], &[])?.need(self.cx, "test", EXAMPLE);
            return None;
        };
        self.cx.read_as(written, Reading::Text);
        let (db, shown) = (self.cx.db, shortened(written.text()));
        let name = keys::tagged(written.text(), "test");
        let name = self.cx.peek(name).map_or(name, crate::index::Definition::name);
        let Some((found, tree)) = shared_steps(db, name) else {
            let help = match definition(db, name) {
                Some(_) => "only a Test with `abstract=#true` can be run by others".to_owned(),
                None => format!("declare it with `Test {shown} abstract=#true {{ … }}`"),
            };
            let message = format!("there is no abstract Test `{shown}`");
            self.cx.unknown(Code::UnknownName, Name::new(written.text()), written.span(), message).help(help);
            return None;
        };
        self.cx.depend(name, Relation::Refers, written.span());

        // Its own mistakes are reported where it is declared.
        let mut scratch = Context::new(db, Anchor::Item(found.id));
        let mut inner = Lowering::new(&mut scratch, name);
        let mut variables = inner.variables(tree.root());
        let names: Vec<_> =
            ["test"].into_iter().chain(variables.iter().map(|variable| variable.name.as_str())).collect();
        let keyword = Keyword::read(self.cx, node, &names, &[])?;
        keyword.one(self.cx, "test")?;
        for variable in &mut variables {
            if let Some(given) = keyword.get(variable.name.as_str()) {
                variable.value = Some(self.argument(given, variable, whereabouts)?);
            } else if variable.value.is_none() {
                let message = format!("`{shown}` needs a value for `{}`", variable.name);
                self.cx.report(Code::MissingValue, written.span(), message);
                return None;
            }
        }

        whereabouts.spelt_out += 1;
        let mut steps = Vec::new();
        if whereabouts.running.contains(&name) {
            whereabouts.refusal = Some((Code::DefinitionCycle, format!("`{shown}` runs itself, in a cycle")));
        } else if whereabouts.running.len() > DEEPEST {
            whereabouts.refusal = Some((Code::TooLarge, format!("Tests can run each other only {DEEPEST} deep")));
        } else if whereabouts.refusal.is_none() && whereabouts.spelt_out <= MOST_STEPS {
            let outer = std::mem::replace(&mut whereabouts.variables, variables);
            whereabouts.running.push(name);
            let nodes = tree.root().children().filter_map(|child| Some((keyword::which(child, &STEPS)?, child)));
            steps = inner.test_steps(nodes.collect(), whereabouts);
            whereabouts.running.pop();
            whereabouts.variables = outer;
        }
        whereabouts.spelt_out += steps.len().saturating_sub(1);
        if (earlier + steps.len()).max(whereabouts.spelt_out) > MOST_STEPS {
            whereabouts.refusal.get_or_insert((Code::TooLarge, super::too_many_steps()));
        }
        self.cx.share_lookups(&scratch);
        self.cx.tainted |= scratch.tainted || scratch.error_count() > 0;
        if let Some((code, message)) = whereabouts.refusal.take_if(|_| whereabouts.running.len() == 1) {
            self.cx.report(code, written.span(), message);
            return None;
        }
        Some(steps.into_iter().map(|step| run_from(&step, node.head_span(), Anchor::Item(found.id))).collect())
    }
}

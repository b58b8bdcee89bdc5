//! The script's type checker: from syntax to [typed](crate::typed) code.

mod arguments;
mod assignment;
mod assumptions;
mod calls;
mod choices;
mod control;
mod conversions;
mod entry;
mod generics;
mod lambdas;
mod literals;
mod locals;
mod members;
mod names;
mod notes;
mod objects;
mod operators;
mod patterns;
mod statements;
mod texts;
mod waiting;

pub(crate) use self::assumptions::named_by;
use lindwurm_base::{Code, Name, Span};
use lindwurm_program::code::Effects;
use lindwurm_program::{Type, Value, Vector};
use lindwurm_syntax::script::ast::{Expr, ExprKind};

pub(crate) use self::arguments::takes_first;
pub(crate) use self::entry::Filter;
pub use self::entry::SnippetKind;
use self::locals::Locals;
use crate::context::Context;
use crate::editor::Sort;
use crate::inner_code::Surroundings;
use crate::interface::Members;
use crate::typed::Waiting;
use crate::typed::{Kind, Typed};

pub(crate) struct Checker<'c, 'db> {
    cx: &'c mut Context<'db>,
    /// The classes of `self` and of the objects that enclose it, outermost first.
    scope: &'c [Name],
    /// In a constant: the members of its class so far. Nothing of the running game is in reach then.
    constant: Option<&'c [&'c Members]>,
    locals: Locals,
    result: Type,
    /// For each loop around the code, whether it has a `break`. `None` where a `|item| …` begins.
    loops: Vec<Option<bool>>,
    effects: Effects,
    diagnostics_before: usize,
    /// It holds a placeholder, so no code can be made of it.
    incomplete: bool,
    /// What the function is called, and what it is in its class.
    title: Name,
    role: Name,
    in_state: bool,
    /// Whether `await` may stand here.
    waits: waiting::Permission,
    /// The call that an `await` stands before, until that is checked.
    awaited: Option<(Span, Waiting)>,
    /// Hashes of the statements before and after the one that is being checked.
    neighbours: Surroundings,
    guarded_parts: Vec<u32>,
    given_variables: usize,
    /// For an editor: what its parameters are, whose, and how many locals they take.
    parameters_of: Option<(Sort, Name, usize)>,
}

impl<'c, 'db> Checker<'c, 'db> {
    pub fn new(cx: &'c mut Context<'db>, scope: &'c [Name]) -> Self {
        let mut locals = Locals::default();
        if let Some(&class) = scope.last() {
            locals.labelled(lindwurm_base::name!("self"), Type::Object(class));
        }
        let diagnostics_before = cx.diagnostics.len();
        Self {
            cx,
            scope,
            constant: None,
            locals,
            result: Type::Unit,
            loops: Vec::new(),
            effects: Effects::default(),
            diagnostics_before,
            incomplete: false,
            parameters_of: None,
            title: Name::new(""),
            role: Name::new(""),
            in_state: false,
            waits: waiting::Permission::Never,
            awaited: None,
            neighbours: Surroundings::default(),
            guarded_parts: Vec::new(),
            given_variables: 0,
        }
    }

    pub fn of_event(self, event: Name) -> Self {
        let waits = if event == lindwurm_base::native!("exit") {
            waiting::Permission::OnExit
        } else {
            waiting::Permission::Given
        };
        Self { parameters_of: Some((Sort::Member, event, 0)), waits, ..self }
    }

    pub fn in_state(self, state: Option<Name>) -> Self {
        Self { in_state: state.is_some(), ..self }
    }

    /// They are the parameters of an expression, after `self`.
    pub fn with_variables(mut self, variables: &[lindwurm_program::Variable]) -> Self {
        for variable in variables {
            let local = self.locals.hidden(variable.ty.clone());
            self.locals.reveal(local, variable.name);
        }
        Self { given_variables: variables.len(), ..self }
    }

    pub fn may_wait(self) -> Self {
        Self { waits: waiting::Permission::Given, ..self }
    }

    fn surroundings(&self, text: u64) -> Surroundings {
        Surroundings { text, ..self.neighbours }
    }

    pub fn for_constant(cx: &'c mut Context<'db>, members: &'c [&'c Members]) -> Self {
        Self { constant: Some(members), ..Self::new(cx, &[]) }
    }

    fn broken(&mut self, span: Span) -> Typed {
        self.incomplete = true;
        self.cx.tainted = true;
        Typed::broken(span)
    }

    fn error(&mut self, code: Code, span: Span, message: String, help: impl Into<String>) -> Typed {
        let help = help.into();
        self.cx.report(code, span, message).help = Some(help).filter(|help| !help.is_empty());
        self.broken(span)
    }

    /// Refuses `what` in a constant.
    fn needs_the_game(&mut self, what: &str, span: Span) -> Option<Typed> {
        self.constant?;
        let help = "a constant is made of literals, other constants and the library's functions";
        Some(self.error(Code::NotConstant, span, format!("a constant cannot use {what}"), help))
    }

    fn note_change(&mut self, what: impl FnOnce() -> String, span: Span) {
        self.effects.change.get_or_insert_with(|| (what(), span));
    }

    /// `expected` helps with `none`, `[]` and `.word`; the result need not have that type.
    fn infer(&mut self, expr: &Expr, expected: Option<&Type>) -> Typed {
        let span = expr.span;
        if span != Span::default() {
            self.cx.move_to(span);
        }
        let typed = match &expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_) | ExprKind::None => literals::plain(expr),
            ExprKind::String(segments) => {
                texts::named_in_dialogue(self, segments, expected, span).unwrap_or_else(|| self.string(segments, span))
            }
            ExprKind::Word(word) => self.word(*word, expected, span),
            ExprKind::List(items) => self.list(items, expected, span),
            ExprKind::Map(entries) => self.map(entries, expected, span),
            ExprKind::Name(name) => self.name(*name, expected, span),
            ExprKind::Member { of, name, safe } => self.member(of, *name, *safe, (expected, span)),
            ExprKind::Set(items) => self.set(items, expected, span),
            ExprKind::Tuple(items) => self.tuple(items, expected, span),
            ExprKind::Index { of, index } => self.index(of, index, span),
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, expected, span),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, span),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, expected, span),
            ExprKind::Within { parts, inclusive } => self.within(parts, *inclusive, span),
            ExprKind::Is(object, class) => self.class_test(object, *class, false, span),
            ExprKind::As(object, class) => self.class_test(object, *class, true, span),
            ExprKind::If { .. } | ExprKind::Match { .. }
                if let Some(refused) = self.needs_the_game("`if` or `match`", span) =>
            {
                refused
            }
            ExprKind::If { .. } | ExprKind::Match { .. } => self.branching(expr, control::Purpose::Value(expected)),
            ExprKind::Lambda(lambda) => lambdas::lambda(self, lambda, expected, span),
            ExprKind::Block(block) if let Some(refused) = self.needs_the_game("a block", block.span) => refused,
            ExprKind::Block(block) => self.block(block, control::Purpose::Value(expected)),
            ExprKind::Await(awaited, text) => waiting::wait_for(self, awaited, *text, expected, span),
            ExprKind::Start(work, text) => waiting::start(self, work, *text, waiting::Parentage::Own, span),
            ExprKind::Broken => Typed::broken(span),
        };
        if let (ExprKind::Call { .. }, Kind::Literal(Value::Vector(color)), Type::Vector(Vector::Color)) =
            (&expr.kind, &typed.kind, &typed.ty)
        {
            self.cx.note_color(span, *color);
        }
        if typed.ty.is_broken() {
            self.broken(span);
        }
        typed
    }

    /// An expression that must give a value.
    fn value(&mut self, expr: &Expr, expected: Option<&Type>) -> Typed {
        let typed = self.infer(expr, expected);
        if typed.ty != Type::Unit {
            return typed;
        }
        self.error(Code::TypeMismatch, expr.span, format!("{} gives no value", describe(expr)), "")
    }

    fn expect(&mut self, expr: &Expr, ty: &Type) -> Typed {
        let typed = self.value(expr, Some(ty));
        self.convert_or_report(typed, ty, Some(expr))
    }

    /// The first value of a variable or constant, which gives it its type if it has none.
    pub fn stored_value(&mut self, expr: &Expr, ty: Option<&Type>) -> Typed {
        let typed = match ty {
            Some(ty) => return self.expect(expr, ty),
            None => self.value(expr, None),
        };
        if !crate::types::is_vague(&typed.ty) {
            return typed;
        }
        let example = match typed.ty {
            Type::List(_) => "list<int>",
            Type::Map(_) => "map<string, int>",
            Type::Struct(_) => "(int, Entity?)",
            _ => "Entity?",
        };
        self.error(
            Code::TypeMismatch,
            expr.span,
            "this does not tell what it would hold".into(),
            format!("give the name a type, as in `name: {example} = …`"),
        )
    }
}

/// What a message calls an expression.
fn describe(expr: &Expr) -> String {
    fn spelt(expr: &Expr) -> Option<String> {
        Some(match &expr.kind {
            ExprKind::Name(name) => name.to_string(),
            ExprKind::Member { of, name, safe } => {
                format!("{}{}.{}", spelt(of)?, if *safe { "?" } else { "" }, name.name)
            }
            ExprKind::Call { callee, arguments } => {
                format!("{}({})", spelt(callee)?, if arguments.is_empty() { "" } else { "…" })
            }
            ExprKind::Index { of, .. } => format!("{}[…]", spelt(of)?),
            _ => return None,
        })
    }
    spelt(expr).map_or("this".to_owned(), |text| format!("`{}`", lindwurm_base::words::shortened(&text)))
}

fn nothing(span: Span) -> Typed {
    Kind::Block(Vec::new()).of(Type::Unit, span)
}

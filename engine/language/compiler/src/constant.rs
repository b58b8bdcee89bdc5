//! Working out constants, by running their code.

use lindwurm_base::{Code, Name};
use lindwurm_program::{Program, Reference, Type, Value};
use lindwurm_syntax::script::ast::Expr;
use lindwurm_vm::{Cell, CellMut, Fault, Host, Machine, NativeFrame, ObjectId, Objects, Outcome};

use crate::check::Checker;
use crate::context::Context;
use crate::interface::Members;
use crate::typed::Kind;

const BUDGET: u64 = 10_000_000;

/// The type and value of a constant expression, which may use the constants and structs of `scope`.
pub(crate) fn evaluate(
    cx: &mut Context,
    expr: &Expr,
    expected: Option<&Type>,
    scope: &[&Members],
) -> Option<(Type, Value)> {
    let (errors, was_tainted) = (cx.error_count(), std::mem::take(&mut cx.tainted));
    let mut checker = Checker::for_constant(cx, scope);
    let typed = checker.stored_value(expr, expected);
    let ty = typed.ty.clone();
    let worked_out = match typed.kind {
        Kind::Literal(value) => Ok(value),
        _ => Err(checker.finish_expression(Name::new("a constant"), typed, 0)),
    };
    let broken = cx.error_count() > errors || cx.tainted || ty.is_broken();
    cx.tainted |= was_tainted;
    let function = match worked_out {
        _ if broken => return None,
        Ok(value) => return Some((ty, value)),
        Err(function) => function,
    };
    let global = |reference: &Reference| match reference {
        Reference::Live(word) => {
            Name::from_word(*word).map_or(Value::None, |name| Value::Object(Reference::Global(name)))
        }
        other => Value::Object(other.clone()),
    };
    match Machine::new(BUDGET).evaluate(&mut NoWorld(Program::default()), &function, &[]) {
        Ok(value) => return Some((ty, value.map_objects(&mut { global }))),
        Err(failure) => {
            let span = failure.stack.first().map_or(expr.span, |(_, place)| place.span);
            cx.report(Code::NotConstant, span, format!("this constant has no value: {}", failure.fault.message()));
        }
    }
    None
}

/// A constant can name top-level objects, each by the number of its name, and cannot look into them.
struct NoWorld(Program);

fn no_world<T>() -> Outcome<T> {
    Err(Fault::new("it depends on the running game"))
}

impl Objects for NoWorld {
    fn is_alive(&self, object: ObjectId) -> bool {
        object != ObjectId::NONE
    }

    fn describe(&self, object: ObjectId) -> String {
        Name::from_word(object.0).map_or(String::new(), |name| name.to_string())
    }
}

impl Host for NoWorld {
    fn program(&self) -> &Program {
        &self.0
    }

    fn global(&mut self, name: Name) -> Outcome<ObjectId> {
        Ok(ObjectId(name.to_word()))
    }

    fn class_of(&self, _: ObjectId) -> Outcome<(usize, Name)> {
        no_world()
    }

    fn is_a(&self, _: ObjectId, _: Name) -> bool {
        false
    }

    fn field(&mut self, _: ObjectId, _: usize) -> Outcome<Cell<'_>> {
        no_world()
    }

    fn field_mut(&mut self, _: ObjectId, _: usize) -> Outcome<CellMut<'_>> {
        no_world()
    }

    fn part(&mut self, _: ObjectId, _: usize) -> Outcome<ObjectId> {
        no_world()
    }

    fn encloser(&self, _: ObjectId) -> Outcome<ObjectId> {
        no_world()
    }

    fn native(&self, _: Name) -> Option<usize> {
        None
    }

    fn call_native(&mut self, _: usize, _: &mut Machine, _: &NativeFrame) -> Outcome {
        no_world()
    }
}

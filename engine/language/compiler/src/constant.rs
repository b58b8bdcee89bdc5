//! Working out constants, by running their code.

use lindwurm_base::{Code, Name};
use lindwurm_program::{Reference, Type, Value};
use lindwurm_syntax::script::ast::Expr;
use lindwurm_vm::{Machine, NoWorld};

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
    match Machine::new(BUDGET).evaluate(&mut NoWorld::default(), &function, &[]) {
        Ok(value) => return Some((ty, value.map_objects(&mut { global }))),
        Err(failure) => {
            let span = failure.stack.first().map_or(expr.span, |(_, place)| place.span);
            cx.report(Code::NotConstant, span, format!("this constant has no value: {}", failure.fault.message()));
        }
    }
    None
}

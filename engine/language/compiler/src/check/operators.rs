use lindwurm_base::{Code, Name, Span, name};
use lindwurm_program::{Type, Value, Vector};
use lindwurm_syntax::script::ast::{Binary, Expr, ExprKind, Unary};

use super::Checker;
use crate::outline::is_a;
use crate::typed::{Kind, Typed};
use crate::types::common_type;

/// Whether the expression can be checked only once its type is known.
fn needs_context(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Word(_) | ExprKind::None => true,
        ExprKind::List(items) => items.iter().all(needs_context),
        ExprKind::Map(entries) => entries.is_empty(),
        ExprKind::Call { callee, .. } => matches!(callee.kind, ExprKind::Word(_)),
        ExprKind::Tuple(items) => items.iter().any(needs_context),
        _ => false,
    }
}

fn is_none(value: &Typed) -> bool {
    matches!(value.kind, Kind::Literal(Value::None))
}

impl Checker<'_, '_> {
    pub(super) fn unary(&mut self, operator: Unary, operand: &Expr, span: Span) -> Typed {
        let value = match operator {
            Unary::Not => return Typed { span, ..self.condition_value(operand).not() },
            Unary::Invert => self.expect(operand, &Type::Int),
            Unary::Negate => self.present_value(operand, None),
        };
        match (operator, &value.ty) {
            (Unary::Invert, _) => self.operate(Binary::BitXor, value, Typed::int(-1, span), span),
            (_, Type::Int | Type::Float | Type::Parameter(_) | Type::Error) => {
                self.operate(Binary::Multiply, value, Typed::int(-1, span), span)
            }
            (_, ty) => {
                let message = format!("a `{ty}` cannot be negated");
                self.library_call("operator_negate", vec![value], span)
                    .unwrap_or_else(|| self.error(Code::TypeMismatch, span, message, ""))
            }
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        left: &Expr,
        right: &Expr,
        expected: Option<&Type>,
        span: Span,
    ) -> Typed {
        match operator {
            Binary::And | Binary::Or => {
                let (left, right) = (self.condition_value(left).into(), self.condition_value(right).into());
                if operator == Binary::And { Kind::And(left, right) } else { Kind::Or(left, right) }
                    .of(Type::Bool, span)
            }
            _ => {
                let (left, right) = self.operands(operator, left, right, expected);
                self.operate(operator, left, right, span)
            }
        }
    }

    pub(super) fn within(&mut self, parts: &[Expr; 3], inclusive: bool, span: Span) -> Typed {
        let mut statements = Vec::new();
        let [value, from, to] = parts.each_ref().map(|part| self.present_value(part, None));
        let value = self.hold(value, &mut statements);
        let above = self.operate(Binary::GreaterOrEqual, value.clone(), from, span);
        if above.ty == Type::Error {
            return above;
        }
        let below = self.operate(if inclusive { Binary::LessOrEqual } else { Binary::Less }, value, to, span);
        Typed::after(statements, Kind::And(above.into(), below.into()).of(Type::Bool, span))
    }

    /// Checks both sides, each with what the other tells of its type.
    pub(super) fn operands(
        &mut self,
        operator: Binary,
        left: &Expr,
        right: &Expr,
        expected: Option<&Type>,
    ) -> (Typed, Typed) {
        let takes_none = matches!(operator, Binary::Equal | Binary::NotEqual | Binary::OrElse | Binary::In);
        let side = |checker: &mut Self, expr, expected: Option<&Type>| {
            if takes_none { checker.value(expr, expected) } else { checker.present_value(expr, expected) }
        };
        if needs_context(left) && !needs_context(right) {
            let right = side(self, right, None);
            let expected = match (&right.ty, operator) {
                (Type::List(item), Binary::In) => item,
                (Type::Map(pair), Binary::In) => &pair.0,
                (Type::Struct(set), Binary::In) if set.kind == lindwurm_program::StructKind::Set => &set.arguments[0],
                (ty, _) => ty,
            };
            return (side(self, left, Some(expected)), right);
        }
        // A fallback that is a literal tells what `get_field('x') ?? 0.0` is to give.
        let literal = matches!(right.kind, ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_))
            .then(|| super::literals::plain(right).ty);
        let literal = literal.or(matches!(right.kind, ExprKind::String(_)).then_some(Type::String));
        let hint = match operator {
            Binary::OrElse => expected.cloned().or(literal).map(Type::optional),
            Binary::Equal | Binary::NotEqual if matches!(left.kind, ExprKind::Call { .. }) => {
                literal.map(Type::optional)
            }
            Binary::Add => expected.cloned(),
            _ => None,
        };
        let (left, writes) = (side(self, left, hint.as_ref()), self.locals.writes);
        let expected = match operator {
            Binary::In => Type::list(left.ty.clone()),
            Binary::OrElse => left.ty.without_optional().clone(),
            _ => left.ty.clone(),
        };
        let right = side(self, right, Some(&expected).filter(|ty| !crate::types::is_vague(ty)));
        (if self.locals.writes > writes { left.copied() } else { left }, right)
    }

    pub(super) fn operate(&mut self, operator: Binary, left: Typed, right: Typed, span: Span) -> Typed {
        use Binary::*;
        if left.ty.is_broken() || right.ty.is_broken() {
            return self.broken(span);
        }
        let (left_type, right_type) = (left.ty.clone(), right.ty.clone());
        let is_number = |ty: &Type| matches!(ty, Type::Int | Type::Float);
        let result = match (operator, &left_type, &right_type) {
            (OrElse, ..) => return self.or_else(left, right, span),
            (Equal | NotEqual, ..) => {
                super::assumptions::compared(self, [&left, &right]);
                self.equality(left, right, span).map(|equal| if operator == Equal { equal } else { equal.not() })
            }
            (In, ..) => {
                let mut statements = Vec::new();
                let item = self.hold(left, &mut statements);
                self.library_call("contains", vec![right, item], span).map(|test| Typed::after(statements, test))
            }
            // Whether its types allow this is found for each call of the generic function.
            (_, Type::Parameter(_), _) | (_, _, Type::Parameter(_))
                if [&left_type, &right_type].iter().all(|ty| is_number(ty) || matches!(ty, Type::Parameter(_))) =>
            {
                let own = if is_number(&left_type) { right_type.clone() } else { left_type.clone() };
                Some(Typed::after(
                    vec![left, right],
                    Typed::zero(if operator.compares() { Type::Bool } else { own }, span),
                ))
            }
            _ if is_number(&left_type) && is_number(&right_type) => self.numbers(operator, left, right, span),
            _ if operator.compares() => common_type(self.cx.db, &left_type, &right_type)
                .filter(|ty| ty.is_ordered() && !matches!(ty, Type::Vector(_)))
                .map(|ty| {
                    let sides = vec![self.convert(left, &ty), self.convert(right, &ty)];
                    let order = Typed::native(name!("#compare"), sides, Type::Int, span);
                    Kind::Compare(operator, order.into(), Typed::int(0, span).into()).of(Type::Bool, span)
                }),
            (Add | Subtract, Type::Vector(Vector::Vec2 | Vector::Vec3 | Vector::Vec4), _)
                if left_type == right_type =>
            {
                Some(Kind::Arithmetic(operator, left.into(), right.into()).of(left_type.clone(), span))
            }
            (Add, ..) => self.library_call("operator_add", vec![left, right], span),
            (Subtract, ..) => self.library_call("operator_subtract", vec![left, right], span),
            (Multiply, ..) => self.library_call("operator_multiply", vec![left, right], span),
            (Divide, ..) => self.library_call("operator_divide", vec![left, right], span),
            (FloorDivide, ..) => self.library_call("operator_floor_divide", vec![left, right], span),
            (BitOr, ..) => self.library_call("operator_or", vec![left, right], span),
            (BitAnd, ..) => self.library_call("operator_and", vec![left, right], span),
            (Remainder, ..) => self.library_call("operator_remainder", vec![left, right], span),
            _ => None,
        };
        result.unwrap_or_else(|| {
            let help = match (operator, &left_type, &right_type) {
                (Add, Type::String, _) | (Add, _, Type::String) => "put the value inside the string: `'Score {score}'`",
                (Add, Type::List(_), _) => "`.push(item)` adds one item",
                (Add | Subtract, Type::Vector(Vector::Quat), _) => {
                    "rotations combine with `*`, as in `rotation * quat(0, 90, 0)`"
                }
                (Add | Subtract, Type::Vector(_), Type::Int | Type::Float) => {
                    "make the number a vector, as in `vec3(1, 0, 0)`"
                }
                (Multiply, Type::String, Type::Int) => "write `.repeat_text(times)`",
                (Multiply, Type::List(_), Type::Int) => "write `repeat(value, times)`",
                (Multiply | Divide, Type::Vector(Vector::IVec2 | Vector::IVec3), _) => {
                    "`div` divides it into ints, and `vec2(v)` or `vec3(v)` makes it floats"
                }
                (BitAnd | BitOr, Type::Bool, _) => "write `and` or `or`",
                (BitXor, ..) => "`^` is the exclusive or of ints; a power is `pow(base, exponent)`",
                (_, Type::Object(_), Type::Class(_)) => "to test an object's class, write `x is Class`",
                (_, Type::Enum(_), Type::String) => "an enum's value is written `.word`",
                _ if left_type == Type::Never.optional() || right_type == Type::Never.optional() => {
                    "only an optional can be `none`; for a despawned object, ask `alive(x)`"
                }
                _ => "",
            };
            self.error(
                Code::TypeMismatch,
                span,
                format!("there is no `{left_type} {} {right_type}`", operator.spelling()),
                help,
            )
        })
    }

    fn numbers(&mut self, operator: Binary, left: Typed, right: Typed, span: Span) -> Option<Typed> {
        use Binary::*;
        let ty =
            if left.ty == Type::Int && right.ty == Type::Int && operator != Divide { Type::Int } else { Type::Float };
        let (left, right) = (self.convert(left, &ty), self.convert(right, &ty));
        let by_library = |name: &str, left, right| {
            Typed::native(Name::new(&format!("operator_{name}(float,float)")), vec![left, right], Type::Float, span)
        };
        Some(match (operator, &ty) {
            _ if operator.compares() => Kind::Compare(operator, left.into(), right.into()).of(Type::Bool, span),
            (FloorDivide | Remainder, _) if matches!(right.kind, Kind::Literal(Value::Int(0))) => {
                self.error(Code::OutOfRange, span, "this divides by zero".into(), "")
            }
            (FloorDivide, Type::Float) => by_library("floor_divide", left, right),
            (Remainder, Type::Float) => by_library("remainder", left, right),
            (BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight, Type::Float) => return None,
            _ => Kind::Arithmetic(operator, left.into(), right.into()).of(ty, span),
        })
    }

    fn equality(&mut self, left: Typed, right: Typed, span: Span) -> Option<Typed> {
        let db = self.cx.db;
        // A constant that is `none` has a type, and compares with a plain value as any optional does.
        let is_bare = |none: &Typed, other: &Typed| other.ty.is_optional() || none.ty == Type::Never.optional();
        if is_none(&left) != is_none(&right)
            && if is_none(&left) { is_bare(&left, &right) } else { is_bare(&right, &left) }
        {
            let optional = Some(if is_none(&left) { right } else { left }).filter(|other| other.ty.is_optional())?;
            let mut statements = Vec::new();
            let (present, _) = self.unwrap(optional, &mut statements);
            return Some(Typed::after(statements, present.not()));
        }
        if let (Type::Object(a), Type::Object(b)) = (left.ty.without_optional(), right.ty.without_optional()) {
            let [a, b] = [*a, *b].map(|class| crate::outline::named_class(db, class));
            (is_a(db, a, b) || is_a(db, b, a)).then_some(())?;
        }
        let ty = common_type(db, &left.ty, &right.ty)?;
        let (left, right) = (self.convert(left, &ty), self.convert(right, &ty));
        Some(match ty {
            Type::Bool | Type::Int | Type::Float | Type::Enum(_) | Type::Object(_) | Type::Class(_) => {
                Kind::Compare(Binary::Equal, left.into(), right.into()).of(Type::Bool, span)
            }
            _ => Typed::native(name!("#equal"), vec![left, right], Type::Bool, span),
        })
    }

    fn or_else(&mut self, left: Typed, right: Typed, span: Span) -> Typed {
        if !left.ty.is_optional() {
            return self.error(
                Code::TypeMismatch,
                left.span,
                format!("a `{}` is never `none`", left.ty),
                "remove the `??` and what follows it",
            );
        }
        let Some(ty) = common_type(self.cx.db, left.ty.without_optional(), &right.ty) else {
            return self.convert_or_report(right, left.ty.without_optional(), None);
        };
        let mut statements = Vec::new();
        let (present, content) = self.unwrap(left, &mut statements);
        let (content, fallback) = (self.convert(content, &ty), self.convert(right, &ty));
        Typed { span, ..Typed::after(statements, Typed::choice(present, content, Some(fallback), ty)) }
    }
}

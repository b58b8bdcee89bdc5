//! Checked code. Every conversion is explicit, names are resolved, and `match`, `??`, `?.`, compound assignment and
//! loops over collections are spelt out in simpler forms. A back end needs nothing else.

use std::sync::Arc;

use lindwurm_base::{Name, Span};
use lindwurm_program::Site;
use lindwurm_program::code::{Format, NativeCall, Symbol};
use lindwurm_program::{Size, Type, Value};
use lindwurm_syntax::script::ast::Binary;

use crate::inner_code::Surroundings;
use crate::interface::FieldSignature;

pub(crate) type LocalId = usize;

#[derive(Clone)]
pub(crate) struct Typed {
    pub kind: Kind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Literal(Value),
    Local(LocalId),
    Global(Name),
    Field {
        object: Box<Typed>,
        field: Arc<FieldSignature>,
    },
    Part {
        object: Box<Typed>,
        index: u32,
    },
    Encloser(Box<Typed>),
    /// Of a struct.
    Member {
        of: Box<Typed>,
        offset: Size,
    },
    Lane {
        of: Box<Typed>,
        lane: u8,
    },
    /// Several lanes of a vector, as another vector.
    Swizzle {
        of: Box<Typed>,
        lanes: Vec<u8>,
    },
    /// The optional that a [boxed](lindwurm_program::StructField::is_boxed) member stands for.
    Unboxed(Box<Typed>),
    /// Of a list or map.
    Element {
        of: Box<Typed>,
        key: Box<Typed>,
    },
    Length(Box<Typed>),
    Struct(Vec<Typed>),
    Format(Vec<Piece>),

    Call {
        target: Symbol,
        arguments: Vec<Argument>,
    },
    /// A function value, made of the present values of these locals.
    Closure {
        site: Arc<Site>,
        variables: Vec<LocalId>,
    },
    CallValue {
        function: Box<Typed>,
        arguments: Vec<Argument>,
    },
    /// A call at which the code may have to wait.
    Await(Box<Typed>, Box<Waiting>),
    /// A statement begins here.
    Statement,
    /// A library function that changes a string, list or map where it lies.
    Modify {
        native: Arc<NativeCall>,
        place: Box<Typed>,
        arguments: Vec<Typed>,
    },

    /// Of two ints, two floats, or the sum or difference of two vectors.
    Arithmetic(Binary, Box<Typed>, Box<Typed>),
    /// Of two ints or two floats; or the equality of any two single words.
    Compare(Binary, Box<Typed>, Box<Typed>),
    Not(Box<Typed>),
    And(Box<Typed>, Box<Typed>),
    Or(Box<Typed>, Box<Typed>),
    IntToFloat(Box<Typed>),
    /// Puts the flag of an optional before a value.
    Present(Box<Typed>),
    Is(Box<Typed>, Name),
    /// Whether an optional has a value; if so, a local that is already declared takes it.
    Unwrap {
        local: LocalId,
        optional: Box<Typed>,
    },
    /// The value itself, or a trap if it is NaN or infinite.
    Finite(Box<Typed>),

    /// The local lives to the end of the block.
    Let {
        local: LocalId,
        value: Option<Box<Typed>>,
    },
    Assign {
        place: Box<Typed>,
        value: Box<Typed>,
    },
    Push {
        list: LocalId,
        value: Box<Typed>,
    },
    /// Its value, if its type has one, is that of the last.
    Block(Vec<Typed>),
    If {
        branches: Vec<(Typed, Typed)>,
        otherwise: Option<Box<Typed>>,
    },
    While {
        condition: Box<Typed>,
        body: Box<Typed>,
    },
    /// `to` is not reached. It is kept in the local after the counter.
    For {
        counter: LocalId,
        from: Box<Typed>,
        to: Box<Typed>,
        body: Box<Typed>,
    },
    Break,
    Continue,
    Return(Option<Box<Typed>>),
}

#[derive(Clone)]
pub(crate) struct Waiting {
    pub surroundings: Surroundings,
    pub callee: Name,
    pub seconds: Option<f64>,
    pub is_tail: bool,
}

#[derive(Clone)]
pub(crate) struct Argument {
    pub value: Typed,
    pub inout: bool,
}

#[derive(Clone)]
pub(crate) enum Piece {
    Text(String),
    Value(Typed, Format),
}

impl Kind {
    pub fn of(self, ty: Type, span: Span) -> Typed {
        Typed { kind: self, ty, span }
    }
}

impl Typed {
    pub fn broken(span: Span) -> Self {
        Kind::Literal(Value::None).of(Type::Error, span)
    }

    pub fn int(value: i64, span: Span) -> Self {
        Kind::Literal(Value::Int(value)).of(Type::Int, span)
    }

    pub fn zero(ty: Type, span: Span) -> Self {
        Kind::Literal(ty.zero().unwrap_or(Value::None)).of(ty, span)
    }

    /// Statements and then a value.
    pub fn after(mut statements: Vec<Self>, value: Self) -> Self {
        if statements.is_empty() {
            return value;
        }
        let (ty, span) = (value.ty.clone(), value.span);
        statements.push(value);
        Kind::Block(statements).of(ty, span)
    }

    pub fn choice(condition: Self, then: Self, otherwise: Option<Self>, ty: Type) -> Self {
        let span = condition.span;
        Kind::If { branches: vec![(condition, then)], otherwise: otherwise.map(Box::new) }.of(ty, span)
    }

    /// A copy, which later writes to a variable leave alone.
    pub fn copied(self) -> Self {
        let (ty, span) = (self.ty.clone(), self.span);
        Kind::Block(vec![self]).of(ty, span)
    }

    /// The same place, which later writes to the variables that lead to it do not move.
    pub fn pinned(self) -> Self {
        let kind = match self.kind {
            Kind::Field { object, field } => Kind::Field { object: object.copied().into(), field },
            Kind::Member { of, offset } => Kind::Member { of: of.pinned().into(), offset },
            Kind::Element { of, key } => Kind::Element { of: of.pinned().into(), key: key.copied().into() },
            other => other,
        };
        Self { kind, ..self }
    }

    pub fn has_floats(&self) -> bool {
        self.ty.any(&mut |ty| *ty == Type::Float || matches!(ty, Type::Vector(it) if !it.is_integer()))
    }

    /// Whether it is a place with floats in one of the engine's own fields.
    pub fn must_stay_finite(&self) -> bool {
        matches!(&self.root().kind, Kind::Field { field, .. } if field.key.is_native()) && self.has_floats()
    }

    pub fn not(self) -> Self {
        let span = self.span;
        Kind::Not(self.into()).of(Type::Bool, span)
    }

    pub fn assign(self, value: Self) -> Self {
        let span = self.span;
        Kind::Assign { place: self.into(), value: value.into() }.of(Type::Unit, span)
    }

    /// A call of a function written in Rust.
    pub fn native(key: Name, arguments: Vec<Self>, result: Type, span: Span) -> Self {
        let call = NativeCall {
            key,
            parameters: arguments.iter().map(|argument| argument.ty.clone()).collect(),
            result: result.clone(),
        };
        let arguments = arguments.into_iter().map(|value| Argument { value, inout: false }).collect();
        Kind::Call { target: Symbol::Native(Arc::new(call)), arguments }.of(result, span)
    }

    /// Whether this is certainly that place, or a part of it.
    pub fn lies_within(&self, outer: &Self) -> bool {
        self.is_the_place(outer)
            || matches!(&self.kind, Kind::Member { of, .. } | Kind::Element { of, .. } if of.lies_within(outer))
    }

    fn is_the_place(&self, other: &Self) -> bool {
        use Kind::*;
        match (&self.kind, &other.kind) {
            (Local(a), Local(b)) => a == b,
            (Global(a), Global(b)) => a == b,
            (Literal(a), Literal(b)) => a == b,
            (Encloser(a), Encloser(b)) => a.is_the_place(b),
            (Part { object: a, index: i }, Part { object: b, index: j }) => i == j && a.is_the_place(b),
            (Field { object: a, field: f }, Field { object: b, field: g }) => f.key == g.key && a.is_the_place(b),
            (Member { of: a, offset: i }, Member { of: b, offset: j }) => i == j && a.is_the_place(b),
            (Element { of: a, key: i }, Element { of: b, key: j }) => i.is_the_place(j) && a.is_the_place(b),
            _ => false,
        }
    }

    /// The variable or field that this lies within.
    pub fn root(&self) -> &Self {
        match &self.kind {
            Kind::Member { of, .. }
            | Kind::Lane { of, .. }
            | Kind::Element { of, .. }
            | Kind::Swizzle { of, .. }
            | Kind::Unboxed(of) => of.root(),
            _ => self,
        }
    }
}

//! Scripts as written. Spans count from the anchor of the markup that holds them.

use std::ops::Range;

use lindwurm_base::{Name, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub name: Ident,
    pub doc: String,
    pub kind: ItemKind,
    /// A hash of its text.
    pub fingerprint: u64,
    /// Within the parsed text.
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ItemKind {
    Function(Function),
    Struct {
        generics: Vec<Generic>,
        fields: Vec<Parameter>,
    },
    Enum {
        generics: Vec<Generic>,
        cases: Vec<Case>,
    },
    Const {
        ty: Option<TypeExpr>,
        value: Expr,
    },
    /// Its name is known, and a syntax error hides the rest.
    Broken,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The span of its `fn`.
    pub keyword: Span,
    pub overrides: Option<Span>,
    pub is_async: bool,
    pub generics: Vec<Generic>,
    pub parameters: Vec<Parameter>,
    pub result: Option<TypeExpr>,
    pub was: Vec<Ident>,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Script(Block),
    /// `native fn`, in the schema. `native pure fn` promises to change nothing but its `inout` parameters.
    Native {
        pure: bool,
    },
}

/// Of a function, or a struct's field.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Ident,
    pub inout: bool,
    pub ty: TypeExpr,
    pub default: Option<Expr>,
    /// A struct member's former names.
    pub was: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeExpr {
    pub kind: TypeKind,
    /// What stands between `<` and `>`, a tuple's items, or a function's parameters.
    pub arguments: Vec<TypeExpr>,
    pub optional: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    Named(Ident),
    Tuple,
    Function { is_async: bool, result: Option<Box<TypeExpr>> },
}

impl TypeExpr {
    /// Every name in it.
    pub fn names(&self) -> Vec<Ident> {
        let own = match &self.kind {
            TypeKind::Named(name) => vec![*name],
            TypeKind::Function { result: Some(result), .. } => result.names(),
            _ => Vec::new(),
        };
        own.into_iter().chain(self.arguments.iter().flat_map(Self::names)).collect()
    }
}

/// `T`, or `T: Class`.
#[derive(Clone, Debug, PartialEq)]
pub struct Generic {
    pub name: Ident,
    pub bound: Option<Ident>,
}

/// One of an enum's words, with the values that it carries.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub name: Ident,
    pub fields: Vec<Parameter>,
    pub was: Vec<Ident>,
}

/// A pattern is read as an expression. The checker tells which of its names it binds.
pub type Pattern = Expr;

/// `|a, b: int| body`
#[derive(Clone, Debug, PartialEq)]
pub struct Lambda {
    pub parameters: Vec<(Pattern, Option<TypeExpr>)>,
    pub body: Expr,
    pub is_async: bool,
    /// A hash of its text.
    pub fingerprint: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
    /// A hash of its text, by which a place near it is found again after an edit.
    pub fingerprint: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// `keyword` is the span of its `let` or `var`.
    Let {
        pattern: Pattern,
        mutable: bool,
        keyword: Span,
        ty: Option<TypeExpr>,
        value: Expr,
        otherwise: Option<Block>,
    },
    Assign {
        target: Expr,
        operator: Option<Binary>,
        value: Expr,
    },
    While {
        condition: Condition,
        body: Block,
    },
    For {
        first: Pattern,
        second: Option<Pattern>,
        source: Source,
        body: Block,
    },
    Emit {
        event: Ident,
        arguments: Vec<Argument>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    Expr(Expr),
    /// A syntax error stands here.
    Broken,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Range { from: Expr, to: Expr, inclusive: bool },
    Items(Expr),
}

/// What an `if` or `while` tests: clauses joined by `and`, of which some may be `let pattern = value`.
pub type Condition = Vec<Clause>;

#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub binds: Option<Pattern>,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Int(i64),
    Float(f64),
    Bool(bool),
    None,
    String(Vec<Segment>),
    Name(Name),
    /// `.red`
    Word(Name),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Set(Vec<Expr>),
    Tuple(Vec<Expr>),
    /// `safe` is `?.`.
    Member {
        of: Box<Expr>,
        name: Ident,
        safe: bool,
    },
    Index {
        of: Box<Expr>,
        index: Box<Expr>,
    },
    Call {
        callee: Box<Expr>,
        arguments: Vec<Argument>,
    },
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// `value in from..to`, as those three.
    Within {
        parts: Box<[Expr; 3]>,
        inclusive: bool,
    },
    Is(Box<Expr>, Ident),
    As(Box<Expr>, Ident),
    If {
        branches: Vec<(Condition, Block)>,
        otherwise: Option<Block>,
    },
    Match {
        subject: Box<Expr>,
        arms: Vec<Arm>,
    },
    Lambda(Box<Lambda>),
    /// The body of a lambda or of a `start`.
    Block(Block),
    /// With a hash of its text.
    Await(Box<Expr>, u64),
    /// With a hash of its text.
    Start(Box<Expr>, u64),
    Broken,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    Text(String),
    Value(Expr, Option<(String, Span)>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub name: Option<Ident>,
    pub inout: bool,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    /// Empty for `_`.
    pub patterns: Vec<Pattern>,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Not,
    Invert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    OrElse,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
}

impl Binary {
    /// Every operator with its spelling and precedence; a higher one binds tighter.
    pub(super) const ALL: [(Self, &str, u8); 21] = [
        (Self::Or, "or", 1),
        (Self::And, "and", 2),
        (Self::Equal, "==", 4),
        (Self::NotEqual, "!=", 4),
        (Self::Less, "<", 4),
        (Self::LessOrEqual, "<=", 4),
        (Self::Greater, ">", 4),
        (Self::GreaterOrEqual, ">=", 4),
        (Self::In, "in", 4),
        (Self::OrElse, "??", 5),
        (Self::BitOr, "|", 6),
        (Self::BitXor, "^", 7),
        (Self::BitAnd, "&", 8),
        (Self::ShiftLeft, "<<", 9),
        (Self::ShiftRight, ">>", 9),
        (Self::Add, "+", 10),
        (Self::Subtract, "-", 10),
        (Self::Multiply, "*", 11),
        (Self::Divide, "/", 11),
        (Self::FloorDivide, "div", 11),
        (Self::Remainder, "%", 11),
    ];

    pub fn spelling(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn compares(self) -> bool {
        Self::ALL[self as usize].2 == 4
    }
}

impl Expr {
    pub fn as_ident(&self) -> Option<Ident> {
        if let ExprKind::Name(name) = self.kind { Some(Ident { name, span: self.span }) } else { None }
    }
}

impl From<Ident> for Expr {
    fn from(Ident { name, span }: Ident) -> Self {
        Self { kind: ExprKind::Name(name), span }
    }
}

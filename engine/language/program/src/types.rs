use std::fmt;
use std::ops::Add;
use std::sync::Arc;

use lindwurm_base::Name;
use serde::{Deserialize, Serialize};

use crate::Value;
use crate::structs::{StructKind, StructType};

/// A type holds its whole definition, so nothing downstream looks one up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    /// What a function without a result gives.
    Unit,
    Bool,
    Int,
    Float,
    String,
    /// A string that names a file of the project. Only the schema declares these.
    Path,
    Vector(Vector),
    Enum(Arc<EnumType>),
    Struct(Arc<StructType>),
    Object(Name),
    Class(Name),
    Optional(Arc<Type>),
    List(Arc<Type>),
    Map(Arc<(Type, Type)>),
    /// Of an expression that gives no value, such as `return`. It fits anywhere.
    Never,
    /// Of something broken. It fits anywhere and anything fits it, so one mistake gives one error.
    Error,
    /// In the signatures of library functions.
    Variable(TypeVariable),
    /// A library function's `|item| …` parameter. It arrives as the list of what that gave for each item.
    Each(Arc<Type>),
    Function(Arc<FunctionType>),
    /// The `T` of a generic function or struct, inside its declaration.
    Parameter(Arc<TypeParameter>),
    /// A struct inside its own fields, with its type arguments. [`StructType::fields`] gives the struct in its place.
    Recursive(Name, Arc<[Type]>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionType {
    pub parameters: Vec<Type>,
    pub result: Type,
    pub is_async: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypeParameter {
    pub name: Name,
    /// The class that it must extend.
    pub bound: Option<Name>,
}

/// The types of four 32-bit lanes. Lanes that a type does not use are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Vector {
    Vec2,
    Vec3,
    Vec4,
    IVec2,
    IVec3,
    Quat,
    Color,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TypeVariable {
    T,
    K,
    /// `vec2`, `vec3` or `vec4`.
    Vec,
    /// `ivec2` or `ivec3`.
    IVec,
    /// Anything with an order.
    Ordered,
    Enum,
    /// One of a generic function's or struct's own, while a call of it is matched.
    Own(u8),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EnumType {
    pub name: Name,
    pub words: Vec<Name>,
    /// Each former name of a word, with its present one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_words: Vec<(Name, Name)>,
    /// How many of its last words patches have added.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub patched: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub is_async: bool,
    /// Each is a [`Type::Parameter`].
    pub generics: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    pub ty: Type,
    pub inout: bool,
    pub default: Option<Value>,
}

/// Room taken, or an offset: in plain 64-bit words, and in counted references to strings, lists and maps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub words: u16,
    pub refs: u16,
}

impl Size {
    pub const ZERO: Self = Self { words: 0, refs: 0 };
    pub const WORD: Self = Self { words: 1, refs: 0 };
    pub const REF: Self = Self { words: 0, refs: 1 };
}

impl Add for Size {
    type Output = Self;

    /// Saturates; the compiler refuses what comes near the limit.
    fn add(self, other: Self) -> Self {
        Self { words: self.words.saturating_add(other.words), refs: self.refs.saturating_add(other.refs) }
    }
}

impl Vector {
    pub const ALL: [Self; 7] = [Self::Vec2, Self::Vec3, Self::Vec4, Self::IVec2, Self::IVec3, Self::Quat, Self::Color];

    pub fn word(self) -> &'static str {
        ["vec2", "vec3", "vec4", "ivec2", "ivec3", "quat", "color"][self as usize]
    }

    pub fn lanes(self) -> &'static [&'static str] {
        match self {
            Self::Vec2 | Self::IVec2 => &["x", "y"],
            Self::Vec3 | Self::IVec3 => &["x", "y", "z"],
            Self::Vec4 | Self::Quat => &["x", "y", "z", "w"],
            Self::Color => &["r", "g", "b", "a"],
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::IVec2 | Self::IVec3)
    }
}

impl EnumType {
    /// The word that has or had this name.
    pub fn present_word(&self, word: Name) -> Option<Name> {
        let renamed = || self.former_words.iter().find(|(former, _)| *former == word).map(|&(_, present)| present);
        self.words.contains(&word).then_some(word).or_else(renamed)
    }
}

impl Signature {
    pub fn plain(parameters: Vec<Parameter>, result: Type) -> Self {
        Self { parameters, result, is_async: false, generics: Vec::new() }
    }

    pub fn function_type(&self) -> FunctionType {
        let parameters = self.parameters.iter().map(|parameter| parameter.ty.clone()).collect();
        FunctionType { parameters, result: self.result.clone(), is_async: self.is_async }
    }

    /// The same with these types in place of its generics.
    pub fn instance(&self, arguments: &[Type]) -> Self {
        let fill = |ty: &Type| ty.filled(&self.generics, arguments);
        let parameters = self.parameters.iter().map(|own| Parameter { ty: fill(&own.ty), ..own.clone() }).collect();
        Self { parameters, result: fill(&self.result), is_async: self.is_async, generics: Vec::new() }
    }
}

impl Type {
    pub fn list(item: Self) -> Self {
        Self::List(Arc::new(item))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Arc::new((key, value)))
    }

    /// Optionals do not nest.
    pub fn optional(self) -> Self {
        match self {
            Self::Optional(_) | Self::Error | Self::Unit => self,
            _ => Self::Optional(Arc::new(self)),
        }
    }

    pub fn without_optional(&self) -> &Self {
        match self {
            Self::Optional(inner) => inner,
            _ => self,
        }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Optional(_))
    }

    /// Whether the type is one word that is never zero, so that its optional needs no flag before it.
    pub fn has_niche(&self) -> bool {
        matches!(self, Self::Object(_) | Self::Class(_) | Self::Enum(_) | Self::Never)
    }

    pub fn size(&self) -> Size {
        match self {
            Self::Unit | Self::Never | Self::Error | Self::Variable(_) | Self::Recursive(..) => Size::ZERO,
            // Generic code is only checked with these, and never run.
            Self::Parameter(_) => Size::WORD,
            Self::Bool | Self::Int | Self::Float | Self::Enum(_) | Self::Object(_) | Self::Class(_) => Size::WORD,
            Self::Vector(_) => Size { words: 2, refs: 0 },
            Self::String | Self::Path | Self::List(_) | Self::Map(_) | Self::Each(_) | Self::Function(_) => Size::REF,
            Self::Struct(shape) => shape.written().iter().fold(Size::ZERO, |size, field| size + field.ty.size()),
            Self::Optional(inner) if inner.has_niche() => Size::WORD,
            Self::Optional(inner) => Size::WORD + inner.size(),
        }
    }

    /// Whether `test` holds for this type or for one inside it.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Optional(inner) | Self::List(inner) | Self::Each(inner) => inner.any(test),
                Self::Map(pair) => pair.0.any(test) || pair.1.any(test),
                Self::Struct(shape) => shape.written().iter().any(|field| field.ty.any(test)),
                _ => false,
            }
    }

    /// As [`Self::any`], and it also looks at the types that are only named: a function's, and type arguments.
    pub fn mentions(&self, test: &mut dyn FnMut(&Self) -> bool) -> bool {
        self.any(&mut |ty| {
            test(ty)
                || match ty {
                    Self::Function(function) => {
                        function.parameters.iter().chain([&function.result]).any(|ty| ty.mentions(test))
                    }
                    Self::Struct(shape) if shape.kind == StructKind::Task => {
                        shape.arguments.iter().any(|ty| ty.mentions(test))
                    }
                    _ => false,
                }
        })
    }

    /// A copy in which `replace` has had its say on every type, from the outside in.
    pub fn replaced(&self, replace: &mut dyn FnMut(&Self) -> Option<Self>) -> Self {
        replace(self).unwrap_or_else(|| match self {
            Self::Optional(inner) => inner.replaced(replace).optional(),
            Self::List(item) => Self::list(item.replaced(replace)),
            Self::Each(result) => Self::Each(result.replaced(replace).into()),
            Self::Map(pair) => Self::map(pair.0.replaced(replace), pair.1.replaced(replace)),
            Self::Struct(shape) => shape.replaced(replace).into(),
            Self::Function(function) => Self::Function(Arc::new(FunctionType {
                parameters: function.parameters.iter().map(|ty| ty.replaced(replace)).collect(),
                result: function.result.replaced(replace),
                is_async: function.is_async,
            })),
            Self::Recursive(name, arguments) => {
                Self::Recursive(*name, arguments.iter().map(|ty| ty.replaced(replace)).collect())
            }
            _ => self.clone(),
        })
    }

    /// The same with `arguments` in place of `generics`.
    pub fn filled(&self, generics: &[Self], arguments: &[Self]) -> Self {
        self.replaced(&mut |ty| {
            let at = generics.iter().position(|generic| generic == ty)?;
            arguments.get(at).cloned()
        })
    }

    /// Whether the two are spelt the same. Unlike `==` it does not compare definitions.
    pub fn is_called_like(&self, other: &Self) -> bool {
        let all = |a: &[Self], b: &[Self]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_called_like(b));
        match (self, other) {
            (Self::Enum(a), Self::Enum(b)) => a.name == b.name,
            (Self::Struct(a), Self::Struct(b)) => a.name == b.name && all(&a.arguments, &b.arguments),
            (Self::Optional(a), Self::Optional(b)) | (Self::List(a), Self::List(b)) => a.is_called_like(b),
            (Self::Map(a), Self::Map(b)) => a.0.is_called_like(&b.0) && a.1.is_called_like(&b.1),
            (Self::Function(a), Self::Function(b)) => {
                a.is_async == b.is_async && all(&a.parameters, &b.parameters) && a.result.is_called_like(&b.result)
            }
            (Self::String | Self::Path, Self::String | Self::Path) => true,
            _ => self == other,
        }
    }

    /// The struct that it is, if that is of this kind.
    pub fn as_kind(&self, kind: StructKind) -> Option<&Arc<StructType>> {
        match self {
            Self::Struct(shape) if shape.kind == kind => Some(shape),
            _ => None,
        }
    }

    /// Whether its values can nest without end.
    pub fn is_bottomless(&self) -> bool {
        self.any(&mut |ty| matches!(ty, Self::Recursive(..) | Self::Function(_)))
    }

    pub fn holds_functions(&self) -> bool {
        self.any(&mut |ty| matches!(ty, Self::Function(_)))
    }

    /// Whether its values mean something only in one running game.
    pub fn holds_code(&self) -> bool {
        self.any(&mut |ty| matches!(ty, Self::Function(_)) || ty.as_kind(StructKind::Task).is_some())
    }

    pub fn is_broken(&self) -> bool {
        self.mentions(&mut |ty| *ty == Self::Error)
    }

    pub fn holds_objects(&self) -> bool {
        self.any(&mut |ty| matches!(ty, Self::Object(_) | Self::Function(_)))
    }

    pub fn is_key(&self) -> bool {
        matches!(self, Self::Vector(vector) if vector.is_integer())
            || self.has_niche()
            || matches!(
                self,
                Self::Bool | Self::Int | Self::String | Self::Error | Self::Variable(_) | Self::Parameter(_)
            )
            || matches!(self, Self::Struct(shape) if !shape.written().is_empty() && shape.written().iter().all(|field| field.ty.is_key()))
    }

    /// Whether values of the type can be sorted. Lists and structs compare item by item.
    pub fn is_ordered(&self) -> bool {
        !self.any(&mut |ty| {
            matches!(ty, Self::Object(_) | Self::Class(_) | Self::Map(_) | Self::Unit | Self::Function(_))
        })
    }

    /// What registers that are all zero read as.
    pub fn blank(&self) -> Value {
        match self {
            Self::Object(_) => Value::Object(crate::Reference::Live(0)),
            Self::Enum(_) => Value::None,
            Self::Vector(vector) if !vector.is_integer() => Value::Vector([0.0; 4]),
            Self::Struct(shape) => {
                Value::Struct(shape.written().iter().map(|field| (field.name, field.ty.blank())).collect())
            }
            _ => self.zero().unwrap_or(Value::None),
        }
    }

    /// The value of a field with no default. References have none, and must be given.
    pub fn zero(&self) -> Option<Value> {
        Some(match self {
            Self::Object(_) | Self::Class(_) | Self::Function(_) | Self::Recursive(..) => return None,
            Self::Bool => Value::Bool(false),
            Self::Int => Value::Int(0),
            Self::Float => Value::Float(0.0),
            Self::String | Self::Path => Value::String("".into()),
            Self::Vector(vector) if vector.is_integer() => Value::IVector([0; 4]),
            Self::Vector(Vector::Quat | Vector::Color) => Value::Vector([0.0, 0.0, 0.0, 1.0]),
            Self::Vector(_) => Value::Vector([0.0; 4]),
            Self::Enum(shape) => shape.words.first().map_or(Value::None, |&word| Value::Word(word)),
            Self::Struct(shape) => shape.zero()?,
            Self::List(_) => Value::List([].into()),
            Self::Map(_) => Value::Map([].into()),
            _ => Value::None,
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit | Self::Never => f.write_str("nothing"),
            Self::Bool => f.write_str("bool"),
            Self::Int => f.write_str("int"),
            Self::Float => f.write_str("float"),
            Self::String => f.write_str("string"),
            Self::Path => f.write_str("path"),
            Self::Vector(vector) => f.write_str(vector.word()),
            Self::Enum(shape) => write!(f, "{}", shape.name),
            Self::Struct(shape) => write!(f, "{shape}"),
            Self::Function(function) => write!(f, "{function}"),
            Self::Parameter(parameter) => write!(f, "{}", parameter.name),
            Self::Recursive(name, arguments) if arguments.is_empty() => write!(f, "{name}"),
            Self::Recursive(name, arguments) => write!(f, "{name}<{}>", listed(arguments)),
            Self::Optional(inner) if matches!(**inner, Self::Function(_)) => write!(f, "({inner})?"),
            Self::Variable(TypeVariable::Own(_)) => f.write_str("_"),
            Self::Object(class) => f.write_str(crate::keys::title(*class)),
            Self::Class(class) => write!(f, "class<{}>", crate::keys::title(*class)),
            Self::Optional(inner) if **inner == Self::Never => f.write_str("none"),
            Self::Optional(inner) => write!(f, "{inner}?"),
            Self::List(item) => write!(f, "list<{item}>"),
            Self::Map(pair) => write!(f, "map<{}, {}>", pair.0, pair.1),
            Self::Error => f.write_str("?"),
            Self::Variable(variable) => write!(f, "{variable:?}"),
            Self::Each(result) => write!(f, "|item| {result}"),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameter = |parameter: &Parameter| {
            let default = parameter.default.as_ref().map(|value| format!(" = {}", value.shown(&parameter.ty)));
            let inout = if parameter.inout { "inout " } else { "" };
            format!("{inout}{}: {}{}", parameter.name, parameter.ty, default.unwrap_or_default())
        };
        if !self.generics.is_empty() {
            write!(f, "<{}>", listed(&self.generics))?;
        }
        write!(f, "({})", self.parameters.iter().map(parameter).collect::<Vec<_>>().join(", "))?;
        if self.result == Type::Unit { Ok(()) } else { write!(f, " -> {}", self.result) }
    }
}

impl fmt::Display for FunctionType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}fn({})", if self.is_async { "async " } else { "" }, listed(&self.parameters))?;
        if self.result == Type::Unit { Ok(()) } else { write!(f, " -> {}", self.result) }
    }
}

pub(crate) fn listed(types: &[Type]) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

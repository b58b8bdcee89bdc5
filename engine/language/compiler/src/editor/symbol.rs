use lindwurm_base::{Name, Span};
use lindwurm_program::{StructType, Type, keys};

use crate::db::Db;
use crate::files::Kind;
use crate::interface::{Interface, Member, MethodSignature, interface};
use crate::outline::lineage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Class,
    Enum,
    Event,
    Object,
    Function,
    Struct,
    Constant,
    Field,
    Part,
    Method,
    Handler,
    /// Of a struct or an event.
    Member,
    /// An enum's value, or a state.
    Word,
    Parameter,
    /// With where it is declared in its item.
    Local(u32),
    File,
    Keyword,
    /// A type that nothing declares, such as `int`.
    Primitive,
}

/// Something that has a name. Two mentions mean the same if their symbols are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub sort: Sort,
    /// The class that first declares it; or its enum, struct, event, function or item. `None` at the top level.
    pub owner: Option<Name>,
    pub name: Name,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub span: Span,
    pub symbol: Symbol,
    pub declares: bool,
    /// The symbol's own name is not what stands there, but an alias, `game`, or a component's class.
    pub is_implied: bool,
    pub ty: Option<Type>,
    /// The named class through which a member is reached.
    pub through: Option<Name>,
    /// For the name in a setting: its item, and its span within that.
    pub setting: Option<(Name, Span)>,
    /// For a component: the class whose name it goes by.
    pub named_after: Option<Name>,
}

impl Symbol {
    pub(crate) fn alone(sort: Sort, name: Name) -> Self {
        Self { sort, owner: None, name }
    }

    pub(crate) fn within(sort: Sort, owner: Name, name: Name) -> Self {
        Self { sort, owner: Some(owner), name }
    }

    pub(crate) fn of_item(kind: Kind, name: Name) -> Option<Self> {
        let sort = match kind {
            Kind::Class => Sort::Class,
            Kind::Enum => Sort::Enum,
            Kind::Event => Sort::Event,
            Kind::Object => Sort::Object,
            Kind::Function => Sort::Function,
            Kind::Struct => Sort::Struct,
            Kind::Const => Sort::Constant,
            Kind::Test | Kind::Patch | Kind::Records | Kind::Broken => return None,
        };
        Some(Self::alone(sort, name))
    }

    /// A member, owned by the farthest base that has it.
    fn inherited(db: &dyn Db, sort: Sort, class: Name, name: Name, has: impl Fn(&Interface) -> bool) -> Self {
        let holders = lineage(db, class).classes.iter().take_while(|&&base| has(interface(db, base)));
        Self::within(sort, holders.last().copied().unwrap_or(class), name)
    }

    pub(crate) fn of_member(db: &dyn Db, class: Name, name: Name, member: &Member) -> Option<Self> {
        let inherited = |sort, name| Self::inherited(db, sort, class, name, |known| known.members.contains_key(&name));
        Some(match member {
            Member::Field(field) => Self::within(Sort::Field, field.owner, field.key),
            Member::Part(part) => inherited(Sort::Part, part.name?),
            Member::Inner(_) => inherited(Sort::Part, name),
            Member::Const(..) => inherited(Sort::Constant, name),
            Member::Struct(Type::Struct(shape)) => Self::of_struct(shape),
            _ => return None,
        })
    }

    /// A class's own struct is called `Class.Struct`.
    pub(crate) fn of_struct(shape: &StructType) -> Self {
        match shape.name.bare().split_once('.') {
            Some((class, name)) => Self::within(Sort::Struct, Name::new(class), Name::new(name)),
            None => Self::alone(if shape.words().is_some() { Sort::Enum } else { Sort::Struct }, shape.name),
        }
    }

    pub(crate) fn of_method(db: &dyn Db, method: &MethodSignature) -> Self {
        let key = Name::new(keys::untagged(method.key.as_str()));
        Self::inherited(db, Sort::Method, method.owner, key, |known| known.methods.contains_key(&key))
    }

    pub(crate) fn of_handler(db: &dyn Db, class: Name, name: Name) -> Self {
        Self::inherited(db, Sort::Handler, class, name, |known| known.named_handlers.contains(&name))
    }

    /// What owns a method's parameters.
    pub(crate) fn callee(class: Name, method: Name) -> Name {
        Name::new(&format!("{}.{method}", keys::title(class)))
    }

    /// Whether the engine declares it.
    pub fn is_native(self) -> bool {
        self.name.is_native()
            || self.owner.is_some_and(Name::is_native)
            || matches!(self.sort, Sort::Keyword | Sort::Primitive)
    }
}

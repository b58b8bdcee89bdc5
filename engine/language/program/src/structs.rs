//! Structs, and the types that lie in registers as a struct does: tuples, enums with payloads, sets, queues and tasks.

use std::fmt;
use std::sync::{Arc, OnceLock};

use lindwurm_base::{Name, name};
use serde::{Deserialize, Serialize};

use crate::migration::FormerNames;
use crate::types::listed;
use crate::{EnumType, Size, Type, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StructKind {
    #[default]
    Named,
    /// Its fields are called `0`, `1` and so on.
    Tuple,
    /// An enum with payloads: its word, and then an optional struct for each word that has a payload.
    Choice,
    /// A map from its items to `true`.
    Set,
    /// A binary heap of (priority, number, item), and the next number, which keeps equals in order.
    Queue,
    /// The task's number.
    Task,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StructType {
    pub name: Name,
    fields: Vec<StructField>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: StructKind,
    /// What stands between its `<` and `>`; a tuple's items.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Type>,
    #[serde(skip)]
    unfolded: Unfolded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StructField {
    pub name: Name,
    pub ty: Type,
    pub default: Option<Value>,
    #[serde(default, skip_serializing_if = "FormerNames::is_empty")]
    pub was: FormerNames,
    /// It is an optional that leads back to its struct, and so is kept as a list of at most one item.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_boxed: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The fields of a struct that holds itself, with the struct in place of each [`Type::Recursive`].
#[derive(Default)]
struct Unfolded(OnceLock<Option<Vec<StructField>>>);

impl Clone for Unfolded {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Unfolded {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Unfolded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl StructField {
    pub fn new(name: Name, ty: Type) -> Self {
        Self { name, ty, default: None, was: FormerNames::default(), is_boxed: false }
    }

    /// Its type as scripts and markup see it.
    pub fn seen_type(&self) -> Type {
        match &self.ty {
            Type::List(item) if self.is_boxed => Type::clone(item).optional(),
            other => other.clone(),
        }
    }

    /// Its value as scripts and markup see it.
    pub fn seen<'v>(&self, stored: &'v Value) -> &'v Value {
        if self.is_boxed { stored.items().first().unwrap_or(&Value::None) } else { stored }
    }

    /// The reverse of [`Self::seen`].
    pub fn stored(&self, seen: Value) -> Value {
        if self.is_boxed { Value::List(Some(seen).into_iter().filter(|it| *it != Value::None).collect()) } else { seen }
    }
}

impl From<StructType> for Type {
    fn from(shape: StructType) -> Self {
        Self::Struct(Arc::new(shape))
    }
}

impl StructType {
    pub fn new(name: Name, kind: StructKind, arguments: Vec<Type>, fields: Vec<StructField>) -> Self {
        Self { name, fields, kind, arguments, unfolded: Unfolded::default() }
    }

    pub fn tuple(items: Vec<Type>) -> Self {
        let field = |(at, ty): (usize, &Type)| StructField::new(Name::new(&at.to_string()), ty.clone());
        let fields = items.iter().enumerate().map(field).collect();
        Self::new(name!("#tuple"), StructKind::Tuple, items, fields)
    }

    pub fn set(item: Type) -> Self {
        let items = StructField::new(name!("#items"), Type::map(item.clone(), Type::Bool));
        Self::new(name!("#set"), StructKind::Set, vec![item], vec![items])
    }

    pub fn queue(item: Type) -> Self {
        let entries = Type::list(Self::tuple(vec![Type::Float, Type::Int, item.clone()]).into());
        let fields = vec![StructField::new(name!("#entries"), entries), StructField::new(name!("#added"), Type::Int)];
        Self::new(name!("#priority_queue"), StructKind::Queue, vec![item], fields)
    }

    pub fn task(result: Type) -> Self {
        Self::new(name!("#task"), StructKind::Task, vec![result], vec![StructField::new(name!("#number"), Type::Int)])
    }

    /// Its fields, in which it stands as [`Type::Recursive`] if it holds itself. A walk through these ends.
    pub fn written(&self) -> &[StructField] {
        &self.fields
    }

    #[inline]
    pub fn fields(&self) -> &[StructField] {
        self.unfolded.0.get_or_init(|| self.unfold()).as_deref().unwrap_or(&self.fields)
    }

    fn unfold(&self) -> Option<Vec<StructField>> {
        let is_itself = |ty: &Type| matches!(ty, Type::Recursive(name, _) if *name == self.name);
        self.fields.iter().any(|field| field.ty.mentions(&mut { is_itself })).then_some(())?;
        // The twin holds itself, and so is never freed. Without that, each level of a value would need a type of its own.
        let twin = Arc::new(self.clone());
        let mut close = |ty: &Type| match ty {
            Type::Struct(inner) if inner.name == self.name => Some(ty.clone()),
            _ => is_itself(ty).then(|| Type::Struct(twin.clone())),
        };
        let fields = self.replaced(&mut close).fields;
        twin.unfolded.0.get_or_init(|| Some(fields.clone()));
        Some(fields)
    }

    pub(crate) fn replaced(&self, replace: &mut dyn FnMut(&Type) -> Option<Type>) -> Self {
        let fields =
            self.fields.iter().map(|field| StructField { ty: field.ty.replaced(replace), ..field.clone() }).collect();
        Self::new(self.name, self.kind, self.arguments.iter().map(|ty| ty.replaced(replace)).collect(), fields)
    }

    /// The fields that scripts and markup can name.
    pub fn members(&self) -> &[StructField] {
        if matches!(self.kind, StructKind::Named | StructKind::Tuple) { self.fields() } else { &[] }
    }

    /// The member that has or had this name.
    pub fn present_member(&self, name: Name) -> Option<&StructField> {
        self.fields().iter().find(|field| field.name == name || field.was.contains(name))
    }

    /// Each field with its offset.
    pub fn layout(&self) -> impl Iterator<Item = (&StructField, Size)> {
        self.fields()
            .iter()
            .scan(Size::ZERO, |next, field| Some((field, std::mem::replace(next, *next + field.ty.size()))))
    }

    /// The words of an enum with payloads.
    pub fn words(&self) -> Option<&Arc<EnumType>> {
        match (self.kind, &self.fields.first()?.ty) {
            (StructKind::Choice, Type::Enum(words)) => Some(words),
            _ => None,
        }
    }

    /// What a word of such an enum carries, if anything.
    pub fn payload(&self, word: Name) -> Option<Arc<Self>> {
        let seen = self.fields().iter().find(|field| field.name == word)?.seen_type();
        seen.without_optional().as_kind(StructKind::Named).cloned()
    }

    /// A value of such an enum. The payload is [`Value::None`] for a word that has none.
    pub fn choice(&self, word: Name, payload: &Value) -> Value {
        let member = |(at, field): (usize, &StructField)| {
            let value = if field.name == word { payload.clone() } else { Value::None };
            (field.name, if at == 0 { Value::Word(word) } else { field.stored(value) })
        };
        Value::Struct(self.fields.iter().enumerate().map(member).collect())
    }

    /// The word and the payload in a value of such an enum.
    pub fn chosen<'v>(&self, value: &'v Value) -> Option<(Name, &'v Value)> {
        let &Value::Word(word) = value.member(self.fields.first()?.name)? else { return None };
        let payload = self.fields.iter().find(|field| field.name == word).zip(value.member(word));
        Some((word, payload.map_or(&Value::None, |(field, stored)| field.seen(stored))))
    }

    /// The items in a value of a tuple or a set, or those of a queue from its front.
    pub fn items<'v>(&self, value: &'v Value) -> Vec<&'v Value> {
        let Value::Struct(members) = value else { return Vec::new() };
        match (self.kind, &members[..]) {
            (StructKind::Set, [(_, Value::Map(entries))]) => entries.iter().map(|(item, _)| item).collect(),
            (StructKind::Queue, [(_, entries), _]) => {
                let rank = |entry: &Value, at| entry.member(at).and_then(Value::as_float).unwrap_or(0.0);
                let mut entries: Vec<_> = entries.items().iter().collect();
                entries.sort_by(|a, b| {
                    let [first, second] = [name!("0"), name!("1")].map(|at| rank(a, at).total_cmp(&rank(b, at)));
                    first.then(second)
                });
                entries.into_iter().filter_map(|entry| entry.member(name!("2"))).collect()
            }
            _ => members.iter().map(|(_, item)| item).collect(),
        }
    }

    /// A value of a set, from items that are all different.
    pub fn set_of(items: impl Iterator<Item = Value>) -> Value {
        Value::Struct([(name!("#items"), Value::Map(items.map(|item| (item, Value::Bool(true))).collect()))].into())
    }

    pub(crate) fn zero(&self) -> Option<Value> {
        if let Some(words) = self.words() {
            let word = *words.words.first()?;
            let payload = match self.fields.iter().find(|field| field.name == word) {
                Some(field) => field.seen_type().without_optional().zero()?,
                None => Value::None,
            };
            return Some(self.choice(word, &payload));
        }
        let field = |field: &StructField| Some((field.name, field.default.clone().or_else(|| field.ty.zero())?));
        self.fields.iter().map(field).collect::<Option<_>>().map(Value::Struct)
    }

    pub(crate) fn shown(&self, value: &Value) -> String {
        let named = |shape: &Self, value: &Value| {
            let member = |field: &StructField| {
                let seen = field.seen(value.member(field.name).unwrap_or(&Value::None));
                format!("{}: {}", field.name, seen.shown(&field.seen_type()))
            };
            shape.fields().iter().map(member).collect::<Vec<_>>().join(", ")
        };
        let items = || {
            let items = self.items(value).into_iter().zip(self.arguments.iter().cycle());
            items.map(|(item, ty)| item.shown(ty)).collect::<Vec<_>>().join(", ")
        };
        match self.kind {
            StructKind::Named => format!("{}({})", self.name, named(self, value)),
            StructKind::Tuple => format!("({})", items()),
            StructKind::Set => format!("{{{}}}", items()),
            StructKind::Queue => format!("[{}]", items()),
            StructKind::Task => "task".to_owned(),
            StructKind::Choice => match self.chosen(value) {
                Some((word, payload)) if let Some(shape) = self.payload(word) => {
                    format!(".{word}({})", named(&shape, payload))
                }
                Some((word, _)) => format!(".{word}"),
                None => "none".to_owned(),
            },
        }
    }
}

impl fmt::Display for StructType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.bare().trim_start_matches('#');
        match &self.arguments[..] {
            items if self.kind == StructKind::Tuple => write!(f, "({})", listed(items)),
            [] | [Type::Unit] => f.write_str(name),
            arguments => write!(f, "{name}<{}>", listed(arguments)),
        }
    }
}

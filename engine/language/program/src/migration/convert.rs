//! Makes a value of an earlier version fit its type as it is now, and says what of it does not.

use std::fmt;

use lindwurm_base::Name;
use rustc_hash::FxHashMap;

use crate::{Program, StructKind};
use crate::{Reference, StructField, StructType, Type, Value, Vector, keys};

/// Tells what the classes and objects that a value names are now.
pub trait Referents {
    /// `None` if the class is gone, or does not extend `base`.
    fn class(&self, class: Name, base: Name) -> Option<Name>;

    /// `None` if the object is gone, or is not of the class.
    fn object(&self, object: &Reference, class: Name) -> Option<Reference>;

    fn program(&self) -> &Program;

    fn renames(&self) -> &super::Renames;
    fn top_level_name(&self, object: &Reference) -> Option<Name>;

    /// `None` if the object is gone.
    fn class_of(&self, object: &Reference) -> Option<Name>;
}

/// Something in a value that its type has no place for.
#[derive(Clone, Debug, PartialEq)]
pub enum Dropped {
    Word {
        of: Name,
        word: Name,
    },
    Member {
        of: Name,
        member: Name,
    },
    Class(Name),
    /// With its name, if it is a top-level one.
    Object(Option<Name>),
    Function,
    /// The last digits of an int that is too large for a float to hold exactly.
    Digits,
    /// A value that is not of this type.
    Value(Type),
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word { of, word } => write!(f, "`{of}` has no word `{word}` now"),
            Self::Member { of, member } => write!(f, "`{of}` has no member `{member}` now"),
            Self::Class(class) => write!(f, "the class `{}` is gone, or extends another now", keys::title(*class)),
            Self::Object(Some(name)) => write!(f, "`{}` is gone, or of another class now", keys::title(*name)),
            Self::Object(None) => f.write_str("it is gone, or of another class now"),
            Self::Function => f.write_str("the code of a function in it is gone, or needs other values now"),
            Self::Digits => f.write_str("a float has too few digits for it"),
            Self::Value(ty) => write!(f, "its type is `{ty}` now"),
        }
    }
}

#[derive(Clone)]
pub struct Conversion {
    /// `None` if nothing of it fits.
    pub value: Option<Value>,
    /// Each reason once.
    pub dropped: Vec<Dropped>,
}

impl Conversion {
    /// The value, if all of it fits.
    pub fn whole(self) -> Option<Value> {
        self.value.filter(|_| self.dropped.is_empty())
    }
}

/// Structs are matched by their members' names, and enums by their words. What does not fit is left out of a list or
/// map, or is `none` there if it may be.
pub struct Converter<R> {
    pub(super) referents: R,
    pub(super) code: super::code::Found,
    /// By the address of a shared list or map, which is held so that no other gets that address.
    shared: FxHashMap<usize, (Value, Type, Conversion)>,
}

impl<R: Referents> Converter<R> {
    pub fn new(referents: R) -> Self {
        Self { referents, code: Default::default(), shared: FxHashMap::default() }
    }

    /// `from` is the type that the value had, where that is known.
    pub fn convert(&mut self, value: &Value, from: Option<&Type>, to: &Type) -> Conversion {
        let mut dropped = Vec::new();
        let value = self.part(value, from, to, &mut dropped);
        Conversion { value, dropped }
    }

    fn part(&mut self, value: &Value, from: Option<&Type>, to: &Type, dropped: &mut Vec<Dropped>) -> Option<Value> {
        let Some(address) = value.shared_address() else { return self.unshared(value, from, to, dropped) };
        let conversion = match self.shared.get(&address) {
            Some((_, ty, known)) if ty == to => known.clone(),
            _ => {
                let mut dropped = Vec::new();
                let conversion = Conversion { value: self.unshared(value, from, to, &mut dropped), dropped };
                self.shared.insert(address, (value.clone(), to.clone(), conversion.clone()));
                conversion
            }
        };
        for reason in conversion.dropped {
            note(dropped, reason);
        }
        conversion.value
    }

    fn item(&mut self, value: &Value, from: Option<&Type>, to: &Type, dropped: &mut Vec<Dropped>) -> Option<Value> {
        let converted = self.part(value, from, to, dropped).filter(|_| !has_lost_its_kind(value, to));
        converted.or_else(|| to.is_optional().then_some(Value::None))
    }

    /// Whether nothing of an item of a list or map can stay.
    fn is_left_out(&mut self, item: &Value, ty: &Type) -> bool {
        self.convert(item, None, ty).value.is_none() || has_lost_its_kind(item, ty)
    }

    fn unshared(&mut self, value: &Value, from: Option<&Type>, to: &Type, dropped: &mut Vec<Dropped>) -> Option<Value> {
        if *value == Value::None && (to.is_optional() || from == Some(to)) {
            return Some(Value::None);
        }
        let from = from.map(Type::without_optional);
        let converted = match (value, to.without_optional()) {
            (Value::List(items), Type::List(item)) => {
                let from = if let Some(Type::List(from)) = from { Some(&**from) } else { None };
                Ok(Value::List(items.iter().filter_map(|value| self.item(value, from, item, dropped)).collect()))
            }
            (Value::Map(entries), Type::Map(pair)) => {
                let from = if let Some(Type::Map(from)) = from { Some(&**from) } else { None };
                let entry = |(key, value): &(Value, Value)| {
                    let key = self.part(key, from.map(|from| &from.0), &pair.0, dropped)?;
                    Some((key, self.item(value, from.map(|from| &from.1), &pair.1, dropped)?))
                };
                Ok(Value::Map(entries.iter().filter_map(entry).collect()))
            }
            (Value::Function(capture), Type::Function(_)) => {
                self.function(capture, to.without_optional()).ok_or(Dropped::Function)
            }
            (Value::Word(_) | Value::Struct(_), Type::Struct(shape)) if shape.kind == StructKind::Choice => {
                return self.choice(value, from, shape, dropped);
            }
            (Value::Struct(members), Type::Enum(_))
                if let [(name, word), ..] = &members[..]
                    && *name == lindwurm_base::name!("#word") =>
            {
                return self.part(word, None, to, dropped);
            }
            (Value::List(items), Type::Struct(shape)) if shape.kind == StructKind::Set => Ok(StructType::set_of(
                items.iter().filter_map(|item| self.part(item, None, &shape.arguments[0], dropped)),
            )),
            (Value::Struct(members), Type::Struct(shape)) => return self.members(members, from, shape, dropped),
            (&Value::Int(whole), Type::Float) => {
                if whole as f64 as i128 != i128::from(whole) {
                    note(dropped, Dropped::Digits);
                }
                Ok(Value::Float(whole as f64))
            }
            (_, plain) => self.plain(value, from, plain).map_err(|why| why.unwrap_or(Dropped::Value(to.clone()))),
        };
        converted.map_err(|reason| note(dropped, reason)).ok()
    }

    /// Fails with a reason if there is more to say than that the type is another.
    fn plain(&self, value: &Value, from: Option<&Type>, to: &Type) -> Result<Value, Option<Dropped>> {
        match (value, to) {
            (Value::Bool(_), Type::Bool)
            | (Value::Int(_), Type::Int)
            | (Value::Float(_), Type::Float)
            | (Value::String(_), Type::String | Type::Path) => Ok(value.clone()),
            (&Value::Float(number), Type::Int) if number as i64 as f64 == number => Ok(Value::Int(number as i64)),
            (&Value::Word(word), Type::Enum(shape)) => {
                shape.present_word(word).map(Value::Word).ok_or(Some(Dropped::Word { of: shape.name, word }))
            }
            (&Value::Class(class), &Type::Class(base)) => {
                self.referents.class(class, base).map(Value::Class).ok_or(Some(Dropped::Class(class)))
            }
            (Value::Object(object), &Type::Object(class)) => self
                .referents
                .object(object, class)
                .map(Value::Object)
                .ok_or_else(|| Some(Dropped::Object(self.referents.top_level_name(object)))),
            (Value::Vector(_) | Value::IVector(_), Type::Vector(_)) if from == Some(to) => Ok(value.clone()),
            (Value::Vector(lanes), &Type::Vector(to)) => vector(lanes.map(f64::from), from, to).ok_or(None),
            (Value::IVector(lanes), &Type::Vector(to)) => vector(lanes.map(f64::from), from, to).ok_or(None),
            _ => Err(None),
        }
    }

    /// An enum with payloads, from another or from a plain one.
    fn choice(
        &mut self,
        value: &Value,
        from: Option<&Type>,
        shape: &StructType,
        dropped: &mut Vec<Dropped>,
    ) -> Option<Value> {
        let word = value.member(shape.fields()[0].name).unwrap_or(value);
        let (&Value::Word(old), Value::Word(new)) = (word, self.part(word, None, &shape.fields()[0].ty, dropped)?)
        else {
            return None;
        };
        let stored = value.member(old).unwrap_or(&Value::None);
        let carried = if let Value::List(boxed) = stored { boxed.first().unwrap_or(&Value::None) } else { stored };
        let members = if let Value::Struct(members) = carried { &members[..] } else { &[] };
        let nothing = || StructType::new(shape.name, StructKind::Named, Vec::new(), Vec::new()).into();
        let from = from.and_then(|from| from.as_kind(StructKind::Choice)?.payload(old)).map(Type::Struct);
        let payload = self.members(members, from.as_ref(), &shape.payload(new).unwrap_or_else(nothing), dropped)?;
        Some(shape.choice(new, &payload))
    }

    /// A struct with a reference that nothing can stand in for does not fit at all.
    fn members(
        &mut self,
        members: &[(Name, Value)],
        from: Option<&Type>,
        shape: &StructType,
        dropped: &mut Vec<Dropped>,
    ) -> Option<Value> {
        for &(member, _) in members.iter().filter(|(member, _)| shape.present_member(*member).is_none()) {
            note(dropped, Dropped::Member { of: shape.name, member });
        }
        let old_fields = if let Some(Type::Struct(old)) = from { old.fields() } else { &[] };
        let mut converted = Vec::with_capacity(shape.fields().len());
        for field in shape.fields() {
            let earlier = field.among(members);
            let kept = earlier.and_then(|(name, value)| match old_fields.iter().find(|old| old.name == *name) {
                Some(old) if old.is_boxed != field.is_boxed => self
                    .part(old.seen(value), Some(&old.seen_type()), &field.seen_type(), dropped)
                    .map(|seen| field.stored(seen)),
                old => self.part(value, old.map(|old| &old.ty), &field.ty, dropped),
            });
            let value = kept.or_else(|| field.default.clone()).or_else(|| field.ty.zero());
            if value.is_none() && earlier.is_none() {
                note(dropped, Dropped::Value(Type::Struct(shape.clone().into())));
            }
            converted.push((field.name, value?));
        }
        Some(Value::Struct(converted.into()))
    }

    /// `current` began as what fitted of `stored`, and has changed since. This puts the items, entries and members that
    /// did not fit back in, so that they are there when they fit again.
    pub fn with_leftovers(&mut self, current: &Value, stored: &Value, ty: &Type) -> Value {
        match (current, stored, ty.without_optional()) {
            (Value::List(now), Value::List(before), Type::List(item)) => {
                let mut items = now.to_vec();
                for (at, old) in before.iter().enumerate() {
                    if !self.is_left_out(old, item) {
                        continue;
                    }
                    // Where `none` stood in for it, it takes that slot, or else another that is free.
                    let is_free = |slot: &usize| item.is_optional() && items.get(*slot) == Some(&Value::None);
                    match std::iter::once(at).chain(0..now.len()).find(is_free) {
                        Some(slot) => items[slot] = old.clone(),
                        None if item.is_optional() => items.push(old.clone()),
                        None => items.insert(at.min(items.len()), old.clone()),
                    }
                }
                Value::List(items.into())
            }
            (Value::Map(now), Value::Map(before), Type::Map(pair)) => {
                let mut entries = now.to_vec();
                for (key, old) in before.iter() {
                    let (fitted_key, fitted) = (self.convert(key, None, &pair.0), self.convert(old, None, &pair.1));
                    if fitted_key.value.is_some() && fitted.dropped.is_empty() {
                        continue;
                    }
                    let is_left_out = self.is_left_out(old, &pair.1);
                    match entries[..now.len()].iter_mut().find(|(known, _)| known == key) {
                        Some((_, value @ Value::None)) if is_left_out => *value = old.clone(),
                        Some((_, value)) => *value = self.with_leftovers(value, old, &pair.1),
                        None if fitted_key.value.is_some() && !is_left_out => {}
                        None => entries.push((key.clone(), old.clone())),
                    }
                }
                Value::Map(entries.into())
            }
            (Value::Struct(now), Value::Struct(before), Type::Struct(shape)) if shape.kind != StructKind::Choice => {
                let mut members = now.to_vec();
                for ((_, value), field) in members.iter_mut().zip(shape.fields()) {
                    if let Some((_, old)) = field.among(before) {
                        *value = self.with_leftovers(value, old, &field.ty);
                    }
                }
                members.extend(before.iter().filter(|(name, _)| shape.present_member(*name).is_none()).cloned());
                Value::Struct(members.into())
            }
            _ => current.clone(),
        }
    }
}

impl StructField {
    /// The member that this one continues, by its name or a former one.
    pub fn among<'m>(&self, members: &'m [(Name, Value)]) -> Option<&'m (Name, Value)> {
        std::iter::once(self.name).chain(self.was.iter()).find_map(|name| members.iter().find(|(own, _)| *own == name))
    }
}

/// Whether it is a struct with a word that is gone. With another word in its place, a stack of opals would be rubies.
fn has_lost_its_kind(item: &Value, ty: &Type) -> bool {
    let (Value::Struct(members), Type::Struct(shape)) = (item, ty.without_optional()) else { return false };
    shape.fields().iter().any(|field| match (field.among(members), &field.ty) {
        (Some(&(_, Value::Word(word))), Type::Enum(words)) => words.present_word(word).is_none(),
        _ => false,
    })
}

fn note(dropped: &mut Vec<Dropped>, reason: Dropped) {
    if !dropped.contains(&reason) {
        dropped.push(reason);
    }
}

/// Points and directions convert among each other where no lane is lost. A colour or a rotation means something else.
fn vector(lanes: [f64; 4], from: Option<&Type>, to: Vector) -> Option<Value> {
    let is_plain = |vector| !matches!(vector, Vector::Quat | Vector::Color);
    let is_related = match from {
        Some(&Type::Vector(from)) => {
            is_plain(from) && is_plain(to) || [[from, to], [to, from]].contains(&[Vector::Vec4, Vector::Color])
        }
        _ => true,
    };
    if !is_related || lanes[to.lanes().len()..].iter().any(|&lane| lane != 0.0) {
        return None;
    }
    if to.is_integer() {
        let whole = lanes.map(|lane| lane as i32);
        (whole.map(f64::from) == lanes).then_some(Value::IVector(whole))
    } else {
        Some(Value::Vector(lanes.map(|lane| lane as f32)))
    }
}

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::{EulerRot, Quat, Vec3};
use lindwurm_base::Name;
use serde::{Deserialize, Serialize};

use crate::Capture;
use crate::ListChange;
use crate::{Type, Vector};

/// A value that describes itself: what markup authors, constants hold and saves store. Running code uses registers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Arc<str>),
    Vector([f32; 4]),
    IVector([i32; 4]),
    /// One of an enum's words.
    Word(Name),
    Class(Name),
    Object(Reference),
    List(Arc<[Value]>),
    Map(Arc<[(Value, Value)]>),
    Struct(Arc<[(Name, Value)]>),
    Function(Arc<Capture>),
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Reference {
    /// A top-level object.
    Global(Name),
    /// From the object that has the value: out through `up` enclosing objects, then in through named parts.
    Part { up: u16, path: Arc<[Name]> },
    /// An object of a running world, by that world's own number for it.
    Live(u64),
}

/// Pitch, yaw and roll, composed as Ry·Rx·Rz.
pub fn rotation_from_degrees(degrees: Vec3) -> Quat {
    Quat::from_euler(EulerRot::YXZ, degrees.y.to_radians(), degrees.x.to_radians(), degrees.z.to_radians())
}

pub fn rotation_to_degrees(rotation: Quat) -> Vec3 {
    let (yaw, pitch, roll) = rotation.to_euler(EulerRot::YXZ);
    Vec3::new(pitch, yaw, roll).map(f32::to_degrees)
}

impl Value {
    /// A string, list or map that is shorter is quicker to go through again than to look up.
    pub const WORTH_SHARING: usize = 32;

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            Self::Word(word) => Some(word.as_str()),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_global(&self) -> Option<Name> {
        match self {
            Self::Object(Reference::Global(name)) => Some(*name),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    pub fn member(&self, name: Name) -> Option<&Self> {
        match self {
            Self::Struct(fields) => fields.iter().find(|(field, _)| *field == name).map(|(_, value)| value),
            _ => None,
        }
    }

    /// As [`Self::set_member`] for each in turn. A map's entries are gathered, so that each costs the same however many there are.
    pub fn apply<'s>(&mut self, settings: impl Iterator<Item = &'s crate::Setting>) {
        let entries_of = |setting: &'s crate::Setting| match (&setting.members[..], &setting.value) {
            ([_], Self::Map(given)) if ListChange::of(&setting.members).is_none() => Some(given),
            _ => None,
        };
        let mut settings = settings.peekable();
        while let Some(first) = settings.next() {
            match (&mut *self, entries_of(first)) {
                (Self::Map(entries), Some(given)) => {
                    let more = std::iter::from_fn(|| settings.next_if(|next| entries_of(next).is_some()))
                        .filter_map(entries_of);
                    *entries = with_entries(entries, std::iter::once(given).chain(more).flat_map(|given| given.iter()));
                }
                _ => self.set_member(&first.members, &first.value),
            }
        }
    }

    /// Replaces the struct member at the end of `members`; with none, the whole value.
    pub fn set_member(&mut self, members: &[Name], value: &Self) {
        match (members.split_first(), self) {
            (None, whole) => *whole = value.clone(),
            (Some((_, [])), whole) if let Some(change) = ListChange::of(members) => change.apply(whole, value),
            (Some((first, rest)), Self::Struct(fields)) => {
                if let Some((_, member)) = Arc::make_mut(fields).iter_mut().find(|(name, _)| name == first) {
                    member.set_member(rest, value);
                }
            }
            // The name is the key as it is written, and the value is a map of that one entry.
            (Some(_), Self::Map(entries)) if let Self::Map(given) = value => {
                *entries = with_entries(entries, given.iter());
            }
            _ => {}
        }
    }

    /// Where its string, list or map lies, if others hold that too and it may be too large to go through once for each.
    pub fn shared_address(&self) -> Option<usize> {
        let holds_others =
            |item: &Self| matches!(item, Self::List(_) | Self::Map(_) | Self::Struct(_) | Self::Function(_));
        let (may_be_large, holders, address) = match self {
            Self::String(text) => (text.len() >= Self::WORTH_SHARING, Arc::strong_count(text), text.as_ptr().addr()),
            Self::List(items) => {
                let may_be_large = items.len() >= Self::WORTH_SHARING || items.iter().any(holds_others);
                (may_be_large, Arc::strong_count(items), items.as_ptr().addr())
            }
            Self::Function(capture) => (true, Arc::strong_count(capture), Arc::as_ptr(capture).addr()),
            Self::Map(entries) => (!entries.is_empty(), Arc::strong_count(entries), entries.as_ptr().addr()),
            _ => return None,
        };
        (may_be_large && holders > 1).then_some(address)
    }

    pub fn visit_objects(&self, visit: &mut impl FnMut(&Reference)) {
        match self {
            Self::Object(reference) => visit(reference),
            Self::List(items) => {
                for item in items.iter() {
                    item.visit_objects(visit);
                }
            }
            Self::Map(entries) => {
                for it in entries.iter().flat_map(|(key, value)| [key, value]) {
                    it.visit_objects(visit);
                }
            }
            Self::Struct(fields) => {
                for (_, value) in fields.iter() {
                    value.visit_objects(visit);
                }
            }
            Self::Function(capture) => {
                for value in &capture.values {
                    value.visit_objects(visit);
                }
            }
            _ => {}
        }
    }

    /// A copy in which `replace` has had its say on every reference to an object.
    pub fn map_objects(&self, replace: &mut impl FnMut(&Reference) -> Self) -> Self {
        match self {
            Self::Object(reference) => replace(reference),
            Self::List(items) => Self::List(items.iter().map(|item| item.map_objects(replace)).collect()),
            Self::Map(entries) => Self::Map(
                entries.iter().map(|(key, value)| (key.map_objects(replace), value.map_objects(replace))).collect(),
            ),
            Self::Struct(fields) => {
                Self::Struct(fields.iter().map(|(name, value)| (*name, value.map_objects(replace))).collect())
            }
            Self::Function(capture) => {
                let values = capture.values.iter().map(|value| value.map_objects(replace)).collect();
                Self::Function(Arc::new(Capture { site: capture.site.clone(), values }))
            }
            _ => self.clone(),
        }
    }

    /// The value as a script would write it.
    pub fn shown(&self, ty: &Type) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match (self, ty.without_optional()) {
            (Self::None, _) => "none".to_owned(),
            (Self::Bool(value), _) => value.to_string(),
            (Self::Int(value), _) => value.to_string(),
            (Self::Float(value), _) => value.to_string(),
            (Self::String(text), _) => format!("'{text}'"),
            (Self::Word(word), _) => format!(".{word}"),
            (Self::Class(name) | Self::Object(Reference::Global(name)), _) => name.to_string(),
            (Self::Object(Reference::Part { path, .. }), _) if !path.is_empty() => {
                path.iter().map(Name::to_string).collect::<Vec<_>>().join(".")
            }
            (Self::Object(_), ty) => ty.to_string(),
            (Self::Vector(_) | Self::IVector(_), Type::Vector(vector)) => {
                format!("{}({})", vector.word(), joined(self.lanes_shown(*vector)))
            }
            (Self::List(items), Type::List(item)) => {
                format!("[{}]", joined(items.iter().map(|v| v.shown(item)).collect()))
            }
            (Self::Map(entries), Type::Map(pair)) => {
                let entry = |(key, value): &(Self, Self)| format!("{}: {}", key.shown(&pair.0), value.shown(&pair.1));
                format!("{{{}}}", joined(entries.iter().map(entry).collect()))
            }
            (Self::Struct(_), Type::Struct(shape)) => shape.shown(self),
            (Self::Function(capture), _) if capture.site.code.mark.text == 0 => capture.site.code.role.to_string(),
            (Self::Function(capture), _) => capture.site.ty.to_string(),
            _ => format!("{self:?}"),
        }
    }

    /// A vector's numbers as users write them: a rotation's are its degrees.
    pub fn lanes_shown(&self, vector: Vector) -> Vec<String> {
        match (self, vector) {
            (Self::Vector(lanes), Vector::Quat) => {
                let degrees = rotation_to_degrees(Quat::from_array(*lanes)).to_array();
                degrees.iter().map(|angle| ((angle * 1000.0).round() / 1000.0 + 0.0).to_string()).collect()
            }
            (Self::Vector(lanes), _) => lanes[..vector.lanes().len()].iter().map(f32::to_string).collect(),
            (Self::IVector(lanes), _) => lanes[..vector.lanes().len()].iter().map(i32::to_string).collect(),
            _ => Vec::new(),
        }
    }
}

/// A map whose keys are strings or words, with more entries or other values.
fn with_entries<'e>(
    old: &'e [(Value, Value)],
    given: impl Iterator<Item = &'e (Value, Value)>,
) -> Arc<[(Value, Value)]> {
    let (mut all, mut places) = (Vec::<(Value, Value)>::new(), rustc_hash::FxHashMap::default());
    for entry in old.iter().chain(given) {
        let key = if let Value::Word(word) = &entry.0 { Some(word.as_str()) } else { entry.0.as_str() };
        let place = *places.entry(key).or_insert(all.len());
        match all.get_mut(place) {
            Some(known) => *known = entry.clone(),
            None => all.push(entry.clone()),
        }
    }
    all.into()
}

/// Names count by their text, so that a hash is the same in every run.
impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::None => {}
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            Self::String(text) => text.hash(state),
            Self::Vector(lanes) => lanes.map(f32::to_bits).hash(state),
            Self::IVector(lanes) => lanes.hash(state),
            Self::Word(name) | Self::Class(name) | Self::Object(Reference::Global(name)) => name.as_str().hash(state),
            Self::Object(Reference::Part { up, path }) => {
                up.hash(state);
                for name in path.iter() {
                    name.as_str().hash(state);
                }
            }
            Self::Object(Reference::Live(number)) => number.hash(state),
            Self::List(items) => items.hash(state),
            Self::Map(entries) => entries.hash(state),
            Self::Function(capture) => (&capture.site, &capture.values).hash(state),
            Self::Struct(fields) => {
                for (name, value) in fields.iter() {
                    (name.as_str(), value).hash(state);
                }
            }
        }
    }
}

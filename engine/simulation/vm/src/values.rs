//! Between registers and [`Value`]s, and comparing what registers hold. All of it is led by the type.

use std::cmp::Ordering;

use lindwurm_base::Name;
use lindwurm_program::{Capture, Variable};
use lindwurm_program::{Reference, Size, Type, Value};

use crate::arguments::Word;
use crate::heap::Closure;
use crate::heap::MAX_LENGTH;
use crate::map::Key;
use crate::sharing::Memo;
use crate::{Cell, CellMut, Flat, ObjectId, Objects, Ref};

/// An optional's content, unless it is `none`.
pub fn content<'a>(cell: Cell<'a>, inner: &Type, objects: &dyn Objects) -> Option<Cell<'a>> {
    match inner {
        Type::Object(_) => objects.is_alive(ObjectId(cell.words[0])).then_some(cell),
        _ if cell.words[0] == 0 => None,
        _ => Some(if inner.has_niche() { cell } else { cell.at(Size::WORD) }),
    }
}

/// Reads values, and keeps shared what is shared among them.
#[derive(Default)]
pub struct Reader(Memo<Ref, Value>);

impl Reader {
    /// Objects come out as [`Reference::Live`].
    pub fn read(&mut self, cell: Cell, ty: &Type, objects: &dyn Objects) -> Value {
        match ty {
            Type::Bool => Value::Bool(bool::read(cell)),
            Type::Int => Value::Int(i64::read(cell)),
            Type::Float => Value::Float(f64::read(cell)),
            Type::Vector(vector) if vector.is_integer() => Value::IVector(glam::IVec4::read(cell).to_array()),
            Type::Vector(_) => Value::Vector(glam::Vec4::read(cell).to_array()),
            Type::Enum(_) => Name::from_word(cell.words[0]).map_or(Value::None, Value::Word),
            Type::Class(_) => Name::from_word(cell.words[0]).map_or(Value::None, Value::Class),
            Type::Object(_) => Value::Object(Reference::Live(cell.words[0])),
            Type::Optional(inner) => {
                content(cell, inner, objects).map_or(Value::None, |cell| self.read(cell, inner, objects))
            }
            Type::Struct(shape) => Value::Struct(
                shape.layout().map(|(field, at)| (field.name, self.read(cell.at(at), &field.ty, objects))).collect(),
            ),
            Type::String | Type::Path | Type::List(_) | Type::Map(_) | Type::Function(_) => {
                self.held(&cell.refs[0], ty, objects)
            }
            Type::Unit
            | Type::Never
            | Type::Error
            | Type::Variable(_)
            | Type::Each(_)
            | Type::Parameter(_)
            | Type::Recursive(..) => Value::None,
        }
    }

    pub fn capture(&mut self, closure: &Closure, objects: &dyn Objects) -> Capture {
        let values = closure.variables().map(|(variable, cell)| self.read(cell, &variable.ty, objects)).collect();
        Capture { site: closure.site.clone(), values }
    }

    fn held(&mut self, held: &Ref, ty: &Type, objects: &dyn Objects) -> Value {
        if let Some(known) = self.0.get(held, ty) {
            return known;
        }
        let value = match ty {
            Type::List(item) => {
                Value::List(held.items(item.size()).map(|cell| self.read(cell, item, objects)).collect())
            }
            Type::Map(pair) => {
                let (key_size, entries) =
                    (pair.0.size(), held.map().into_iter().flat_map(|map| map.entries(pair.1.size())));
                let entry = |(key, value): (&Key, _)| {
                    (self.read(key.cell(key_size), &pair.0, objects), self.read(value, &pair.1, objects))
                };
                Value::Map(entries.map(entry).collect())
            }
            Type::Function(_) => {
                held.closure().map_or(Value::None, |closure| Value::Function(self.capture(closure, objects).into()))
            }
            _ => Value::String(held.text().into()),
        };
        self.0.insert(held, ty, &value);
        value
    }
}

/// As [`Reader::read`].
pub fn read(cell: Cell, ty: &Type, objects: &dyn Objects) -> Value {
    Reader::default().read(cell, ty, objects)
}

/// Writes values, and keeps shared what is shared among them. A reference must mean the same in all of them.
#[derive(Default)]
pub struct Writer(Memo<Value, Ref>);

impl Writer {
    /// The value must be of the type, or be [`Value::None`], which is written as zero bits.
    pub fn write(
        &mut self,
        mut cell: CellMut,
        ty: &Type,
        value: &Value,
        resolve: &mut dyn FnMut(&Reference) -> ObjectId,
    ) {
        match (value, ty) {
            (Value::None, _) => cell.clear(ty.size()),
            (_, Type::Optional(inner)) if inner.has_niche() => self.write(cell, inner, value, resolve),
            (_, Type::Optional(inner)) => {
                cell.words[0] = 1;
                self.write(cell.at(Size::WORD), inner, value, resolve);
            }
            (Value::Bool(value), Type::Bool) => value.write(cell),
            (Value::Int(value), Type::Int) => value.write(cell),
            (Value::Int(value), Type::Float) => (*value as f64).write(cell),
            (Value::Float(value), Type::Float) => value.write(cell),
            (Value::Vector(lanes), Type::Vector(_)) => glam::Vec4::from_array(*lanes).write(cell),
            (Value::IVector(lanes), Type::Vector(_)) => glam::IVec4::from_array(*lanes).write(cell),
            (Value::Word(name), Type::Enum(_)) | (Value::Class(name), Type::Class(_)) => cell.words[0] = name.to_word(),
            (Value::Object(reference), Type::Object(_)) => resolve(reference).write(cell),
            (Value::Struct(_), Type::Struct(shape)) => {
                for (field, at) in shape.layout() {
                    self.write(
                        cell.again().at(at),
                        &field.ty,
                        value.member(field.name).unwrap_or(&Value::None),
                        resolve,
                    );
                }
            }
            (_, Type::String | Type::Path | Type::List(_) | Type::Map(_) | Type::Function(_)) => {
                cell.refs[0] = self.held(value, ty, resolve);
            }
            _ => cell.clear(ty.size()),
        }
    }

    pub fn closure(&mut self, capture: &Capture, resolve: &mut dyn FnMut(&Reference) -> ObjectId) -> Ref {
        let mut values = Flat::default();
        for (variable, value) in
            capture.site.variables.iter().zip(capture.values.iter().chain(std::iter::repeat(&Value::None)))
        {
            let mut one = Flat::blank(variable.ty.size());
            self.write(one.cell_mut(0, variable.ty.size()), &variable.ty, value, resolve);
            values.push(one.whole());
        }
        Ref::from_closure(capture.site.clone(), values)
    }

    fn held(&mut self, value: &Value, ty: &Type, resolve: &mut dyn FnMut(&Reference) -> ObjectId) -> Ref {
        if let Some(known) = self.0.get(value, ty) {
            return known;
        }
        let made = match (value, ty) {
            (Value::String(text), Type::String | Type::Path) if !text.is_empty() => Ref::from_text(&**text),
            (Value::List(items), Type::List(item)) if !items.is_empty() => {
                let (mut list, stride) = (Flat::default(), item.size());
                for value in items.iter() {
                    self.write(list.push_blank(stride), item, value, resolve);
                }
                Ref::from_list(list)
            }
            (Value::Map(entries), Type::Map(pair)) => {
                let mut made = Ref::default();
                for (key, value) in entries.iter() {
                    let key = Key::of(flatten(&pair.0, key, resolve).whole());
                    self.write(made.map_mut().entry(key, pair.1.size()), &pair.1, value, resolve);
                }
                made
            }
            (Value::Function(capture), Type::Function(_)) => self.closure(capture, resolve),
            _ => Ref::default(),
        };
        self.0.insert(value, ty, &made);
        made
    }
}

/// As [`Writer::write`].
pub fn write(cell: CellMut, ty: &Type, value: &Value, resolve: &mut dyn FnMut(&Reference) -> ObjectId) {
    Writer::default().write(cell, ty, value, resolve);
}

/// One value on its own.
pub fn flatten(ty: &Type, value: &Value, resolve: &mut dyn FnMut(&Reference) -> ObjectId) -> Flat {
    let mut flat = Flat::blank(ty.size());
    write(flat.cell_mut(0, ty.size()), ty, value, resolve);
    flat
}

/// Resolves only what is already [`Reference::Live`].
pub fn live(reference: &Reference) -> ObjectId {
    if let Reference::Live(number) = reference { ObjectId(*number) } else { ObjectId::NONE }
}

/// What `==` says.
pub fn equal(a: Cell, b: Cell, ty: &Type, objects: &dyn Objects) -> bool {
    match ty {
        Type::Float => f64::read(a) == f64::read(b),
        Type::String | Type::Path => a.refs[0].text() == b.refs[0].text(),
        Type::Vector(vector) if !vector.is_integer() => glam::Vec4::read(a) == glam::Vec4::read(b),
        Type::Optional(inner) => match (content(a, inner, objects), content(b, inner, objects)) {
            (Some(a), Some(b)) => equal(a, b, inner, objects),
            (a, b) => a.is_none() && b.is_none(),
        },
        Type::Struct(shape) => shape.layout().all(|(field, at)| equal(a.at(at), b.at(at), &field.ty, objects)),
        Type::Function(_) => match (a.refs[0].closure(), b.refs[0].closure()) {
            (Some(a), Some(b)) => {
                let is_same = |((own, a), (other, b)): ((&Variable, _), (&Variable, _))| {
                    let are_objects = matches!((&own.ty, &other.ty), (Type::Object(_), Type::Object(_)));
                    (are_objects || own.ty.is_called_like(&other.ty)) && equal(a, b, &own.ty, objects)
                };
                a.site.is_written_like(&b.site) && a.variables().zip(b.variables()).all(is_same)
            }
            (a, b) => a.is_none() && b.is_none(),
        },
        // A NaN is not even equal to itself.
        Type::List(_)
            if a.refs[0].is_same(&b.refs[0]) && !ty.any(&mut |ty| matches!(ty, Type::Float | Type::Vector(_))) =>
        {
            true
        }
        Type::List(item) => {
            let (a, b, stride) = (&a.refs[0], &b.refs[0], item.size());
            a.list_len() == b.list_len()
                && a.items(stride).zip(b.items(stride)).all(|(a, b)| equal(a, b, item, objects))
        }
        Type::Map(pair) => {
            let (a, b, stride) = (a.refs[0].map(), b.refs[0].map(), pair.1.size());
            let in_b = |(key, value)| {
                b.and_then(|b| Some(b.values.cell(b.find(key)?, stride)))
                    .is_some_and(|other| equal(value, other, &pair.1, objects))
            };
            a.map_or(0, |a| a.len()) == b.map_or(0, |b| b.len()) && a.is_none_or(|a| a.entries(stride).all(in_b))
        }
        _ => a.first(ty.size()).words == b.first(ty.size()).words,
    }
}

/// A total order, for [ordered](Type::is_ordered) types. `none` comes first, and an enum's words as declared.
pub(crate) fn compare(a: Cell, b: Cell, ty: &Type, objects: &dyn Objects) -> Ordering {
    let first_difference = |orders: &mut dyn Iterator<Item = Ordering>| orders.fold(Ordering::Equal, Ordering::then);
    // A NaN comes last whatever its sign, which differs between processors.
    let floats = |a: f64, b: f64| a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()));
    match ty {
        Type::Bool | Type::Int => i64::read(a).cmp(&i64::read(b)),
        Type::Float => floats(f64::read(a), f64::read(b)),
        Type::String | Type::Path => a.refs[0].text().cmp(b.refs[0].text()),
        Type::Vector(vector) if vector.is_integer() => {
            glam::IVec4::read(a).to_array().cmp(&glam::IVec4::read(b).to_array())
        }
        Type::Vector(_) => {
            let (a, b) = (glam::Vec4::read(a), glam::Vec4::read(b));
            first_difference(&mut (0..4).map(|lane| floats(a[lane].into(), b[lane].into())))
        }
        Type::Enum(shape) => {
            let rank = |cell: Cell| shape.words.iter().position(|word| word.to_word() == cell.words[0]);
            rank(a).cmp(&rank(b))
        }
        Type::Optional(inner) => match (content(a, inner, objects), content(b, inner, objects)) {
            (Some(a), Some(b)) => compare(a, b, inner, objects),
            (a, b) => a.is_some().cmp(&b.is_some()),
        },
        Type::Struct(shape) => {
            first_difference(&mut shape.layout().map(|(field, at)| compare(a.at(at), b.at(at), &field.ty, objects)))
        }
        Type::List(item) => {
            let (a, b, stride) = (&a.refs[0], &b.refs[0], item.size());
            let mut orders = a.items(stride).zip(b.items(stride)).map(|(a, b)| compare(a, b, item, objects));
            orders.find(|order| order.is_ne()).unwrap_or(a.list_len().cmp(&b.list_len()))
        }
        _ => Ordering::Equal,
    }
}

/// About how many words a value has with all that it holds, or some number above the most that one may have.
pub fn weight(cell: Cell, ty: &Type) -> usize {
    let within = |items: &Flat, item: &Type| match item.size().refs {
        0 => items.words.len(),
        _ => {
            let mut each = (0..items.len).map(|at| weight(items.cell(at, item.size()), item));
            each.try_fold(0, |sum, one| Some(sum + one).filter(|&sum| sum <= MAX_LENGTH)).unwrap_or(MAX_LENGTH)
        }
    };
    match ty {
        Type::String | Type::Path => 1 + cell.refs[0].text().len() / 8,
        Type::List(item) => 1 + cell.refs[0].list().map_or(0, |list| within(list, item)),
        Type::Map(pair) => 1 + cell.refs[0].map().map_or(0, |map| within(&map.values, &pair.1)),
        Type::Function(_) => {
            1 + cell.refs[0].closure().map_or(0, |it| it.variables().map(|(own, cell)| weight(cell, &own.ty)).sum())
        }
        Type::Optional(inner) if !inner.has_niche() => 1 + weight(cell.at(Size::WORD), inner),
        Type::Struct(shape) => shape.layout().map(|(field, at)| weight(cell.at(at), &field.ty)).sum::<usize>().max(1),
        _ => usize::from(ty.size().words).max(1),
    }
}

/// Whether every float in it, and every lane of a vector, is a finite number.
pub fn is_finite(cell: Cell, ty: &Type) -> bool {
    match ty {
        Type::Float => f64::read(cell).is_finite(),
        Type::Vector(vector) if !vector.is_integer() => glam::Vec4::read(cell).is_finite(),
        Type::Optional(inner) if !inner.has_niche() => !bool::read(cell) || is_finite(cell.at(Size::WORD), inner),
        Type::Struct(shape) => shape.layout().all(|(field, at)| is_finite(cell.at(at), &field.ty)),
        Type::List(item) => cell.refs[0].items(item.size()).all(|cell| is_finite(cell, item)),
        Type::Map(pair) => {
            cell.refs[0].map().is_none_or(|map| map.entries(pair.1.size()).all(|(_, cell)| is_finite(cell, &pair.1)))
        }
        _ => true,
    }
}

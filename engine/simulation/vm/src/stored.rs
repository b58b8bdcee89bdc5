//! Values as a save holds them. What is shared in the game is stored once, and is shared again when it is read.

use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_program::Site;
use lindwurm_program::{Reference, Size, Type, Value};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::map::Key;
use crate::sharing::{Memo, Shareable};
use crate::{Cell, CellMut, Flat, ObjectId, Objects, Ref, Word, values};

/// The variants that [`Value`] has too are stored as that is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stored {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Arc<str>),
    Vector([f32; 4]),
    IVector([i32; 4]),
    Word(Name),
    Class(Name),
    Object(Reference),
    List(Box<[Stored]>),
    Map(Box<[(Stored, Stored)]>),
    Struct(Box<[(Name, Stored)]>),
    // Lists of plain values take no more room than they do in the game.
    Bools(Box<[bool]>),
    Ints(Box<[i64]>),
    Floats(Box<[f64]>),
    /// An index into [`Packer::into_shared`].
    Shared(usize),
    /// The index of a [`Self::Site`] among the shared, and the values of its variables.
    Function(usize, Box<[Stored]>),
    Site(Arc<Site>),
}

pub struct Packer<'a> {
    objects: &'a dyn Objects,
    /// The number that an object is stored as.
    number_of: fn(ObjectId) -> u64,
    shared: Vec<Stored>,
    indexes: Memo<Ref, usize>,
    /// By address. The world that is being packed holds them.
    sites: FxHashMap<*const Site, usize>,
}

impl<'a> Packer<'a> {
    pub fn new(objects: &'a dyn Objects, number_of: fn(ObjectId) -> u64) -> Self {
        Self { objects, number_of, shared: Vec::new(), indexes: Memo::default(), sites: FxHashMap::default() }
    }

    pub fn into_shared(self) -> Vec<Stored> {
        self.shared
    }

    pub fn pack(&mut self, cell: Cell, ty: &Type) -> Stored {
        match ty {
            Type::String | Type::Path | Type::List(_) | Type::Map(_) | Type::Function(_) => {
                self.pack_once(&cell.refs[0], ty)
            }
            Type::Optional(inner) => {
                values::content(cell, inner, self.objects).map_or(Stored::None, |cell| self.pack(cell, inner))
            }
            Type::Struct(shape) => Stored::Struct(
                shape.layout().map(|(field, at)| (field.name, self.pack(cell.at(at), &field.ty))).collect(),
            ),
            Type::Object(_) => Stored::Object(Reference::Live((self.number_of)(ObjectId::read(cell)))),
            _ => match values::read(cell, ty, self.objects) {
                Value::Bool(value) => Stored::Bool(value),
                Value::Int(value) => Stored::Int(value),
                Value::Float(value) => Stored::Float(value),
                Value::Vector(lanes) => Stored::Vector(lanes),
                Value::IVector(lanes) => Stored::IVector(lanes),
                Value::Word(word) => Stored::Word(word),
                Value::Class(class) => Stored::Class(class),
                _ => Stored::None,
            },
        }
    }

    fn pack_once(&mut self, held: &Ref, ty: &Type) -> Stored {
        if held.shared_address().is_none() {
            return self.pack_held(held, ty);
        }
        let index = self.indexes.get(held, ty).unwrap_or_else(|| {
            let stored = self.pack_held(held, ty);
            self.indexes.insert(held, ty, &self.shared.len());
            self.shared.push(stored);
            self.shared.len() - 1
        });
        Stored::Shared(index)
    }

    fn pack_held(&mut self, held: &Ref, ty: &Type) -> Stored {
        let words = held.words().iter();
        match ty {
            Type::List(item) => match **item {
                Type::Bool => Stored::Bools(words.map(|&word| word != 0).collect()),
                Type::Int => Stored::Ints(words.map(|&word| word as i64).collect()),
                Type::Float => Stored::Floats(words.map(|&word| f64::from_bits(word)).collect()),
                _ => Stored::List(held.items(item.size()).map(|cell| self.pack(cell, item)).collect()),
            },
            Type::Map(pair) => {
                let entries = held.map().into_iter().flat_map(|map| map.entries(pair.1.size()));
                let entry =
                    |(key, value): (&Key, _)| (self.pack(key.cell(pair.0.size()), &pair.0), self.pack(value, &pair.1));
                Stored::Map(entries.map(entry).collect())
            }
            Type::Function(_) => held.closure().map_or(Stored::None, |closure| {
                let site = *self.sites.entry(Arc::as_ptr(&closure.site)).or_insert_with(|| {
                    self.shared.push(Stored::Site(closure.site.clone()));
                    self.shared.len() - 1
                });
                Stored::Function(
                    site,
                    closure.variables().map(|(variable, cell)| self.pack(cell, &variable.ty)).collect(),
                )
            }),
            _ => Stored::String(held.text().into()),
        }
    }
}

/// A stored value is not of its field's type, so the file was not written by a game.
#[derive(Debug)]
pub struct Mismatch;

pub struct Unpacker<'a> {
    shared: &'a [Stored],
    /// The object that a stored number stands for.
    object: &'a dyn Fn(u64) -> ObjectId,
    made: FxHashMap<usize, (Type, Ref)>,
    /// A shared value of a type that holds itself could hold itself.
    depth: usize,
}

impl<'a> Unpacker<'a> {
    pub fn new(shared: &'a [Stored], object: &'a dyn Fn(u64) -> ObjectId) -> Self {
        Self { shared, object, made: FxHashMap::default(), depth: 0 }
    }

    pub fn unpack(&mut self, mut cell: CellMut, ty: &Type, stored: &Stored) -> Result<(), Mismatch> {
        match (stored, ty) {
            (Stored::None, _) => cell.clear(ty.size()),
            (_, Type::Optional(inner)) if inner.has_niche() => self.unpack(cell, inner, stored)?,
            (_, Type::Optional(inner)) => {
                true.write(cell.again());
                self.unpack(cell.at(Size::WORD), inner, stored)?;
            }
            (Stored::Bool(value), Type::Bool) => value.write(cell),
            (Stored::Int(value), Type::Int) => value.write(cell),
            (Stored::Float(value), Type::Float) => value.write(cell),
            (Stored::Vector(lanes), Type::Vector(_)) => glam::Vec4::from_array(*lanes).write(cell),
            (Stored::IVector(lanes), Type::Vector(_)) => glam::IVec4::from_array(*lanes).write(cell),
            (Stored::Word(name), Type::Enum(_)) | (Stored::Class(name), Type::Class(_)) => Some(*name).write(cell),
            (&Stored::Object(Reference::Live(number)), Type::Object(_)) => (self.object)(number).write(cell),
            (Stored::Struct(members), Type::Struct(shape)) if members.len() == shape.fields().len() => {
                for ((field, at), (_, member)) in shape.layout().zip(members) {
                    self.unpack(cell.again().at(at), &field.ty, member)?;
                }
            }
            (&Stored::Shared(index), _) => self.unpack_shared(index, ty)?.write(cell),
            _ => self.unpack_held(stored, ty)?.write(cell),
        }
        Ok(())
    }

    fn unpack_shared(&mut self, index: usize, ty: &Type) -> Result<Ref, Mismatch> {
        match self.made.get(&index) {
            Some((own, made)) if own == ty => Ok(made.clone()),
            Some(_) => Err(Mismatch),
            None => {
                const DEEPEST: usize = 4096;
                self.depth += 1;
                let stored = self.shared.get(index).filter(|_| self.depth < DEEPEST).ok_or(Mismatch)?;
                let made = self.unpack_held(stored, ty)?;
                self.depth -= 1;
                self.made.insert(index, (ty.clone(), made.clone()));
                Ok(made)
            }
        }
    }

    fn unpack_closure(&mut self, site: usize, stored: &[Stored]) -> Result<Ref, Mismatch> {
        let Some(Stored::Site(site)) = self.shared.get(site) else { return Err(Mismatch) };
        let size = site.variables.iter().fold(Size::ZERO, |size, variable| size + variable.ty.size());
        if stored.len() != site.variables.len() || size.words.max(size.refs) == u16::MAX {
            return Err(Mismatch);
        }
        let (mut values, mut at) = (Flat::blank(size), Size::ZERO);
        for (variable, stored) in site.variables.iter().zip(stored) {
            self.unpack(values.cell_mut(0, size).at(at), &variable.ty, stored)?;
            at = at + variable.ty.size();
        }
        Ok(Ref::from_closure(site.clone(), values))
    }

    fn unpack_held(&mut self, stored: &Stored, ty: &Type) -> Result<Ref, Mismatch> {
        let plain = |words: Vec<u64>| Flat { len: words.len(), words, refs: Vec::new() };
        let list = match (stored, ty) {
            (Stored::String(text), Type::String | Type::Path) => {
                return Ok(if text.is_empty() { Ref::default() } else { Ref::from_text(&**text) });
            }
            (Stored::Function(site, values), Type::Function(_)) => return self.unpack_closure(*site, values),
            (Stored::Map(entries), Type::Map(pair)) => {
                let (mut made, mut own_key) = (Ref::default(), Flat::blank(pair.0.size()));
                for (key, value) in entries {
                    self.unpack(own_key.cell_mut(0, pair.0.size()), &pair.0, key)?;
                    self.unpack(made.map_mut().entry(Key::of(own_key.whole()), pair.1.size()), &pair.1, value)?;
                }
                return Ok(made);
            }
            (Stored::List(items), Type::List(item)) => {
                let (mut list, stride) = (Flat::default(), item.size());
                list.resize(items.len(), stride);
                for (at, stored) in items.iter().enumerate() {
                    self.unpack(list.cell_mut(at, stride), item, stored)?;
                }
                list
            }
            (Stored::Bools(items), Type::List(item)) if **item == Type::Bool => {
                plain(items.iter().map(|&it| it.into()).collect())
            }
            (Stored::Ints(items), Type::List(item)) if **item == Type::Int => {
                plain(items.iter().map(|&it| it as u64).collect())
            }
            (Stored::Floats(items), Type::List(item)) if **item == Type::Float => {
                plain(items.iter().map(|it| it.to_bits()).collect())
            }
            _ => return Err(Mismatch),
        };
        Ok(if list.len == 0 { Ref::default() } else { Ref::from_list(list) })
    }
}

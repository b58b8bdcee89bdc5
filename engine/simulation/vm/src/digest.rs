//! Hashes values by what they say, so that a hash is the same in every run and whatever shares memory.

use std::hash::Hash;
use std::hash::Hasher;

use lindwurm_base::{Name, StableHasher};
use lindwurm_program::{Type, Vector};
use xxhash_rust::xxh3::xxh3_64;

use crate::sharing::Memo;
use crate::{Cell, ObjectId, Objects, Ref, Word, values};

pub struct Digester<'a> {
    objects: &'a dyn Objects,
    /// The number that an object counts as.
    number_of: fn(ObjectId) -> u64,
    known: Memo<Ref, u64>,
}

/// Processors do not agree on the bits of a NaN, nor on which zero is the lesser. A NaN counts as infinity.
fn canonical(number: f64) -> f64 {
    if number.is_nan() { f64::INFINITY } else { number + 0.0 }
}

impl<'a> Digester<'a> {
    pub fn new(objects: &'a dyn Objects, number_of: fn(ObjectId) -> u64) -> Self {
        Self { objects, number_of, known: Memo::default() }
    }

    pub fn feed(&mut self, hasher: &mut impl Hasher, cell: Cell, ty: &Type) {
        match ty {
            Type::String | Type::Path | Type::List(_) | Type::Map(_) | Type::Function(_) => {
                hasher.write_u64(self.held(&cell.refs[0], ty));
            }
            Type::Optional(inner) => {
                let content = values::content(cell, inner, self.objects);
                hasher.write_u8(content.is_some().into());
                if let Some(content) = content {
                    self.feed(hasher, content, inner);
                }
            }
            Type::Struct(shape) => {
                for (field, at) in shape.layout() {
                    self.feed(hasher, cell.at(at), &field.ty);
                }
            }
            Type::Object(_) => hasher.write_u64((self.number_of)(ObjectId::read(cell))),
            Type::Enum(_) | Type::Class(_) => {
                hasher.write_u64(xxh3_64(Option::<Name>::read(cell).map_or("", Name::as_str).as_bytes()));
            }
            Type::Float => hasher.write_u64(canonical(f64::read(cell)).to_bits()),
            Type::Vector(vector) if !matches!(vector, Vector::IVec2 | Vector::IVec3) => {
                for &lane in bytemuck::cast_slice::<u64, f32>(cell.first(ty.size()).words) {
                    hasher.write_u32((canonical(lane.into()) as f32).to_bits());
                }
            }
            _ => hasher.write(bytemuck::cast_slice(cell.first(ty.size()).words)),
        }
    }

    fn held(&mut self, held: &Ref, ty: &Type) -> u64 {
        if let Some(known) = self.known.get(held, ty) {
            return known;
        }
        let mut hasher = StableHasher::default();
        match ty {
            Type::List(item) => {
                for cell in held.items(item.size()) {
                    self.feed(&mut hasher, cell, item);
                }
            }
            Type::Map(pair) => {
                for (key, value) in held.map().into_iter().flat_map(|map| map.entries(pair.1.size())) {
                    self.feed(&mut hasher, key.cell(pair.0.size()), &pair.0);
                    self.feed(&mut hasher, value, &pair.1);
                }
            }
            Type::Function(_) => {
                if let Some(closure) = held.closure() {
                    closure.site.hash(&mut hasher);
                    for (variable, cell) in closure.variables() {
                        self.feed(&mut hasher, cell, &variable.ty);
                    }
                }
            }
            _ => hasher.write(held.text().as_bytes()),
        }
        let digest = hasher.finish();
        self.known.insert(held, ty, &digest);
        digest
    }
}

//! Gathers what objects give to shader programs by name.

use lindwurm_base::Name;
use lindwurm_frame::Texture;
use lindwurm_program::{Reference, Type, Value, Vector};
use lindwurm_vm::{ObjectId, Ref};
use lindwurm_world::{Column, Store};
use rustc_hash::FxHashMap;

use super::Canvas;

pub(super) fn entries(map: &Value) -> impl Iterator<Item = &(Value, Value)> {
    if let Value::Map(entries) = map { &entries[..] } else { &[] }.iter()
}

pub(super) fn object(value: &Value) -> ObjectId {
    if let Value::Object(Reference::Live(number)) = *value { ObjectId(number) } else { ObjectId::NONE }
}

/// Lists and maps as they were last read. One that is held here is copied before it is changed, so the same one still
/// has the same contents.
#[derive(Default)]
pub(super) struct Collections {
    /// By object and column, with whether this frame has read it.
    read: FxHashMap<(ObjectId, usize), (Ref, Value, bool)>,
}

impl Collections {
    /// `Value::None` if it is empty.
    #[inline(always)]
    pub fn read(&mut self, store: &Store, id: ObjectId, column: Column<Value>) -> Value {
        let held = store.get(id, column.shared());
        if held.is_empty() { Value::None } else { self.look_up(held, store, id, column) }
    }

    fn look_up(&mut self, held: Ref, store: &Store, id: ObjectId, column: Column<Value>) -> Value {
        let (known, value, is_used) =
            self.read.entry((id, column.index())).or_insert((Ref::default(), Value::None, true));
        if !known.is_same(&held) {
            *known = held;
            *value = store.value(id, column);
        }
        *is_used = true;
        value.clone()
    }

    pub fn forget_unused(&mut self) {
        self.read.retain(|_, (.., is_used)| std::mem::take(is_used));
    }
}

impl Canvas<'_> {
    #[inline]
    pub(super) fn collection(&mut self, id: ObjectId, column: Column<Value>) -> Value {
        self.scenery.collections.read(self.store, id, column)
    }

    /// Adds a value to the frame's inputs, if it is numbers or a Texture.
    pub(super) fn give(&mut self, name: Name, ty: &Type, value: &Value) {
        let inputs = &mut self.frame.inputs;
        match (value, ty.without_optional()) {
            (Value::Bool(is_on), _) => inputs.push_numbers(name, [f32::from(*is_on)], false),
            (Value::Int(_) | Value::Float(_), _) => {
                inputs.push_numbers(name, value.as_float().map(|it| it as f32), false);
            }
            (Value::Vector(lanes), Type::Vector(vector)) => {
                inputs.push_numbers(name, lanes[..vector.lanes().len()].iter().copied(), *vector == Vector::Color);
            }
            (Value::IVector(lanes), Type::Vector(vector)) => {
                inputs.push_numbers(name, lanes[..vector.lanes().len()].iter().map(|&it| it as f32), false);
            }
            (Value::Word(word), Type::Enum(shape)) => {
                inputs.push_numbers(
                    name,
                    shape.words.iter().position(|known| known == word).map(|at| at as f32),
                    false,
                );
            }
            (Value::List(items), _) => {
                inputs.push_numbers(name, items.iter().filter_map(Value::as_float).map(|it| it as f32), false);
            }
            _ => {
                if let Some(map) = self.scenery.map(self.store, self.assets, object(value)) {
                    inputs.push_texture(
                        name,
                        Texture { map, is_data: self.store.get(object(value), self.scenery.texture.data) },
                    );
                }
            }
        }
    }

    /// Adds the entries of an object's `maps`, and its fields past those of the native class `base`.
    pub(super) fn gather(&mut self, id: ObjectId, maps: &[Column<Value>], base: Name) {
        for &column in maps {
            for (name, value) in entries(&self.collection(id, column)) {
                // A name that has never been seen is in no program.
                if let Some(name) = name.as_str().and_then(Name::existing) {
                    self.give(name, &Type::Float, value);
                }
            }
        }
        // A game's own field counts before one of the engine's with the same name.
        let (store, first) = (self.store, self.store.program().columns(base).count());
        let fields = |are_native| store.fields_from(id, first).filter(move |(key, ..)| key.is_native() == are_native);
        for (key, ty, value) in fields(false).chain(fields(true)) {
            self.give(Name::new(key.bare()), ty, &value);
        }
    }
}

//! Gathers what objects give to shader programs by name.

use lindwurm_base::Name;
use lindwurm_frame::{Inputs, Texture};
use lindwurm_program::{Reference, Type, Value, Vector};
use lindwurm_runtime::ObjectId;

use super::Canvas;

pub(super) fn entries(map: &Value) -> impl Iterator<Item = &(Value, Value)> {
    if let Value::Map(entries) = map { &entries[..] } else { &[] }.iter()
}

pub(super) fn object(value: &Value) -> ObjectId {
    if let Value::Object(Reference::Live(number)) = *value { ObjectId(number) } else { ObjectId::NONE }
}

impl Canvas<'_> {
    pub(super) fn texture(&self, id: ObjectId) -> Option<Texture> {
        let map = self.scenery.map(self.world, self.assets, id)?;
        Some(Texture { map, is_data: self.world.get(id, self.scenery.texture.data) })
    }

    /// Adds a value if it is numbers or a Texture.
    pub(super) fn give(&self, name: Name, ty: &Type, value: &Value, inputs: &mut Inputs) {
        let numbers = match (value, ty.without_optional()) {
            (Value::Bool(is_on), _) => vec![f32::from(*is_on)],
            (Value::Int(_) | Value::Float(_), _) => value.as_float().iter().map(|&number| number as f32).collect(),
            (Value::Vector(lanes), Type::Vector(vector)) => {
                inputs.colors.extend((*vector == Vector::Color).then_some(name));
                lanes[..vector.lanes().len()].to_vec()
            }
            (Value::IVector(lanes), Type::Vector(vector)) => {
                lanes[..vector.lanes().len()].iter().map(|&it| it as f32).collect()
            }
            (Value::List(items), _) => items.iter().filter_map(Value::as_float).map(|number| number as f32).collect(),
            _ => return inputs.textures.extend(self.texture(object(value)).map(|texture| (name, texture))),
        };
        inputs.numbers.push((name, numbers));
    }

    /// Adds an object's `parameters` and `textures`, and its fields past those of the native class `base`.
    pub(super) fn gather(&self, id: ObjectId, maps: &[Value], base: Name, inputs: &mut Inputs) {
        for (name, value) in maps.iter().flat_map(entries) {
            // A name that has never been seen is in no program.
            name.as_str()
                .and_then(Name::existing)
                .into_iter()
                .for_each(|name| self.give(name, &Type::Float, value, inputs));
        }
        for (key, ty, value) in self.world.fields(id).skip(self.world.program().columns(base).count()) {
            self.give(Name::new(key.bare()), ty, &value, inputs);
        }
    }
}

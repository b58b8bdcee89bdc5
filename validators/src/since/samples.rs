//! Finds what a change of type would drop by converting samples of the old type, just as a restore converts real values.

use lindwurm_base::Name;
use lindwurm_program::migration::{Converter, Dropped, Referents};
use lindwurm_program::{Reference, Type, Value};

use super::Comparison;

/// In a sample, an object goes by the name of its class.
impl Referents for &Comparison<'_> {
    fn class(&self, class: Name, base: Name) -> Option<Name> {
        Some(self.present_class(class)).filter(|&class| self.new.is_a(class, base))
    }

    fn object(&self, object: &Reference, class: Name) -> Option<Reference> {
        let Reference::Global(own) = object else { return None };
        self.class(*own, class).map(Reference::Global)
    }

    fn program(&self) -> &lindwurm_program::Program {
        self.new
    }

    fn top_level_name(&self, _: &Reference) -> Option<Name> {
        None
    }

    fn renames(&self) -> &lindwurm_program::migration::Renames {
        &self.renames
    }

    fn class_of(&self, object: &Reference) -> Option<Name> {
        if let Reference::Global(class) = object { Some(self.present_class(*class)) } else { None }
    }
}

pub(super) fn dropped_between(comparison: &Comparison, old: &Type, new: &Type) -> Vec<Dropped> {
    let (mut converter, mut all) = (Converter::new(comparison), Vec::new());
    for reason in samples(old).iter().flat_map(|sample| converter.convert(sample, Some(old), new).dropped) {
        if !all.contains(&reason) {
            all.push(reason);
        }
    }
    all
}

/// Between them they have every word, every member and every lane.
fn samples(ty: &Type) -> Vec<Value> {
    let nth = |samples: &[Value], at: usize| samples.get(at).or(samples.last()).cloned().unwrap_or(Value::None);
    match ty {
        Type::Float => vec![Value::Float(0.5)],
        Type::Vector(vector) => {
            let lanes = [0, 1, 2, 3].map(|lane| i32::from(lane < vector.lanes().len()));
            vec![if vector.is_integer() {
                Value::IVector(lanes)
            } else {
                Value::Vector(lanes.map(|lane| lane as f32 / 2.0))
            }]
        }
        Type::Enum(shape) if !shape.words.is_empty() => shape.words.iter().copied().map(Value::Word).collect(),
        Type::Object(class) => vec![Value::Object(Reference::Global(*class))],
        Type::Class(class) => vec![Value::Class(*class)],
        Type::Optional(inner) => samples(inner).into_iter().chain([Value::None]).collect(),
        Type::List(item) => vec![Value::List(samples(item).into())],
        Type::Map(pair) => {
            let (keys, values) = (samples(&pair.0), samples(&pair.1));
            vec![Value::Map(
                (0..keys.len().max(values.len()))
                    .filter(|_| !values.is_empty())
                    .map(|at| (nth(&keys, at), nth(&values, at)))
                    .collect(),
            )]
        }
        Type::Function(_) | Type::Recursive(..) => Vec::new(),
        Type::Struct(shape) if let Some(words) = shape.words() => {
            let payloads = |word: Name| {
                shape
                    .written()
                    .iter()
                    .find(|field| field.name == word)
                    .map(|field| samples(field.seen_type().without_optional()))
            };
            let of_word = |&word: &Name| {
                payloads(word).unwrap_or(vec![Value::None]).into_iter().map(move |payload| shape.choice(word, &payload))
            };
            words.words.iter().flat_map(of_word).collect()
        }
        Type::Struct(shape) => {
            let members: Vec<_> = shape.written().iter().map(|field| (field.name, samples(&field.ty))).collect();
            let count = members.iter().map(|(_, samples)| samples.len()).max().unwrap_or(1);
            (0..count)
                .map(|at| Value::Struct(members.iter().map(|(name, samples)| (*name, nth(samples, at))).collect()))
                .collect()
        }
        _ => vec![ty.zero().unwrap_or(Value::None)],
    }
}

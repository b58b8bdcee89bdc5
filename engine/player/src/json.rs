use std::collections::HashMap;

use lindwurm_program::{Reference, Type, Value, Vector};
use lindwurm_program::{StructField, StructKind};
use serde_json::{Map, Value as Json};

/// A value as `--print` and the console give it. `describe` names an object of a running game.
pub fn to_json(value: &Value, ty: &Type, describe: &dyn Fn(u64) -> String) -> Json {
    let inner = |value, ty| to_json(value, ty, describe);
    match (value, ty.without_optional()) {
        (Value::None, _) => Json::Null,
        (Value::Bool(value), _) => (*value).into(),
        (Value::Int(value), _) => (*value).into(),
        (Value::Float(value), _) => (*value).into(),
        (Value::String(text), _) => (**text).into(),
        (Value::Word(name) | Value::Class(name), _) => name.bare().into(),
        (Value::Object(Reference::Live(number)), _) => describe(*number).into(),
        (Value::Vector(_) | Value::IVector(_), Type::Vector(vector)) => {
            value.lanes_shown(*vector).iter().map(|lane| number(lane, *vector)).collect()
        }
        (Value::List(items), Type::List(item)) => items.iter().map(|value| inner(value, item)).collect(),
        (Value::Map(entries), Type::Map(pair)) => {
            let key = |key| match inner(key, &pair.0) {
                Json::String(text) => text,
                other => other.to_string(),
            };
            let (mut object, mut repeats) = (Map::new(), HashMap::<String, usize>::new());
            for (name, value) in entries.iter().map(|(name, value)| (key(name), value)) {
                // Unnamed objects of one class all go by that class's name.
                let count = repeats.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
                object.insert(if *count == 1 { name } else { format!("{name}#{count}") }, inner(value, &pair.1));
            }
            object.into()
        }
        (Value::Struct(members), Type::Struct(shape)) => match shape.kind {
            StructKind::Named => {
                let member = |((name, value), field): (&(lindwurm_base::Name, Value), &StructField)| {
                    (format!("{name}"), to_json(field.seen(value), &field.seen_type(), describe))
                };
                members.iter().zip(shape.fields()).map(member).collect::<Map<_, _>>().into()
            }
            StructKind::Tuple | StructKind::Set | StructKind::Queue => shape
                .items(value)
                .into_iter()
                .zip(shape.arguments.iter().cycle())
                .map(|(item, ty)| inner(item, ty))
                .collect(),
            StructKind::Choice => match shape.chosen(value) {
                Some((word, payload)) if let Some(own) = shape.payload(word) => {
                    Map::from_iter([(word.to_string(), to_json(payload, &Type::Struct(own), describe))]).into()
                }
                chosen => chosen.map(|(word, _)| word.to_string()).into(),
            },
            StructKind::Task => value.shown(ty).into(),
        },
        _ => value.shown(ty).into(),
    }
}

/// Going by its shortest text keeps a 32-bit 0.1 from becoming 0.10000000149.
fn number(lane: &str, vector: Vector) -> Json {
    if vector.is_integer() { lane.parse::<i64>().ok().into() } else { lane.parse::<f64>().ok().into() }
}

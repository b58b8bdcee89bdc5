//! The project's entity classes as the custom types that Tiled imports.

use std::collections::BTreeMap;

use lindwurm_base::native;
use lindwurm_program::{Class, Program, Type, Value, Vector};
use serde_json::{Value as Json, json};

use crate::schema::fields;

pub(crate) fn custom_types(program: &Program, classes: &[&Class]) -> Json {
    let (mut enums, mut types) = (BTreeMap::new(), Vec::new());
    let is_placed = |class: &&&Class| {
        !class.is_abstract && program.is_a(class.key, native!("Entity")) && !program.is_a(class.key, native!("Scene"))
    };
    for class in classes.iter().filter(is_placed).filter(|class| !class.key.is_native()) {
        let own = fields(program, class).into_iter().filter(|(owner, field, _)| !owner.is_native() && !field.read_only);
        let members = own.filter_map(|(_, field, value)| {
            let mut member = member(program, field.ty.without_optional(), &value)?;
            member["name"] = field.key.bare().into();
            if let Type::Enum(shape) = field.ty.without_optional() {
                member["propertyType"] = shape.name.as_str().into();
                enums.insert(shape.name.as_str(), shape.words.iter().map(|word| word.as_str()).collect::<Vec<_>>());
            }
            Some(member)
        });
        let members: Vec<_> = members.collect();
        types.push(json!({ "name": class.key.as_str(), "type": "class", "useAs": ["object", "tile", "layer"], "color": "#ffa0a0a4", "members": members }));
    }
    let enums = enums.into_iter().map(|(name, words)| json!({ "name": name, "type": "enum", "storageType": "string", "valuesAsFlags": false, "values": words }));
    let numbered = (1..).zip(enums.chain(types)).map(|(id, mut own): (u32, Json)| {
        own["id"] = id.into();
        own
    });
    numbered.collect()
}

/// `None` for a type that no one property can give.
fn member(program: &Program, ty: &Type, value: &Value) -> Option<Json> {
    let is_a = |class, bases: &[&str]| bases.iter().any(|base| program.is_a(class, lindwurm_base::Name::native(base)));
    let (kind, value): (_, Json) = match (ty, value) {
        (Type::Bool, _) => ("bool", (*value == Value::Bool(true)).into()),
        (Type::Int, _) => ("int", (value.as_float().unwrap_or(0.0) as i64).into()),
        (Type::Float, _) => ("float", value.as_float().unwrap_or(0.0).into()),
        (Type::Vector(Vector::Color), &Value::Vector([red, green, blue, alpha])) => {
            let bytes = [alpha, red, green, blue].map(|part| (part * 255.0).round() as u8);
            ("color", format!("#{:08x}", u32::from_be_bytes(bytes)).into())
        }
        (Type::Vector(vector), Value::Vector(_) | Value::IVector(_)) => {
            ("string", value.lanes_shown(*vector).join(" ").into())
        }
        (&Type::Object(class), _) if is_a(class, &["Entity"]) => ("object", 0.into()),
        (&Type::Object(class), _) if is_a(class, &["Texture", "Sound", "Music", "Mesh", "Font"]) => ("file", "".into()),
        (Type::Path, _) => ("file", "".into()),
        (Type::Map(_) | Type::Struct(_) | Type::Function(_), _) => return None,
        _ => ("string", value.as_str().unwrap_or("").into()),
    };
    Some(json!({ "type": kind, "value": value }))
}

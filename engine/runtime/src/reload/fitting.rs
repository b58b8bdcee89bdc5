//! Making values fit types that have been edited, and references fit classes that have.

use lindwurm_base::Name;
use lindwurm_program::{Class, Reference, StructField, Type, Value};
use lindwurm_vm::values;

use super::Reload;
use crate::World;

pub(super) fn holds_references(ty: &Type) -> bool {
    ty.any(&mut |ty| matches!(ty, Type::Object(_) | Type::Class(_)))
}

/// The value as one of this type, if it can be one. Structs are matched by name, and what does not fit is left out of
/// a list or map. `admits` says whether an object or class is of a class.
fn convert(value: &Value, ty: &Type, admits: &impl Fn(&Value, Name) -> bool) -> Option<Value> {
    let inner = |value, ty| convert(value, ty, admits);
    Some(match (value, ty) {
        (Value::None, Type::Optional(_)) => Value::None,
        (_, Type::Optional(ty)) => inner(value, ty)?,
        (Value::Int(whole), Type::Float) => Value::Float(*whole as f64),
        (Value::Word(word), Type::Enum(shape)) if shape.words.contains(word) => value.clone(),
        (Value::Class(_), Type::Class(class)) | (Value::Object(_), Type::Object(class)) if admits(value, *class) => {
            value.clone()
        }
        (Value::List(items), Type::List(item)) => {
            Value::List(items.iter().filter_map(|value| inner(value, item)).collect())
        }
        (Value::Map(entries), Type::Map(pair)) => Value::Map(
            entries.iter().filter_map(|(key, value)| inner(key, &pair.0).zip(inner(value, &pair.1))).collect(),
        ),
        (Value::Struct(_), Type::Struct(shape)) => {
            let member = |field: &StructField| {
                let kept = value.member(field.name).and_then(|member| convert(member, &field.ty, admits));
                (field.name, kept.or_else(|| field.default.clone().or(field.ty.zero())).unwrap_or(Value::None))
            };
            Value::Struct(shape.fields.iter().map(member).collect())
        }
        (Value::Bool(_), Type::Bool)
        | (Value::Int(_), Type::Int)
        | (Value::Float(_), Type::Float)
        | (Value::String(_), Type::String | Type::Path) => value.clone(),
        (Value::Vector(_), Type::Vector(vector)) if !vector.is_integer() => value.clone(),
        (Value::IVector(_), Type::Vector(vector)) if vector.is_integer() => value.clone(),
        _ => return None,
    })
}

fn is_of_class(world: &World, value: &Value, class: Name) -> bool {
    match value {
        Value::Class(own) => world.program.is_a(*own, class),
        Value::Object(Reference::Global(name)) => world.global(*name).is_some_and(|id| world.is_a(id, class)),
        Value::Object(reference) => {
            let id = values::live(reference);
            world.find(id).is_none() || world.is_a(id, class)
        }
        _ => false,
    }
}

pub(crate) fn fit(world: &World, value: &Value, ty: &Type) -> Option<Value> {
    convert(value, ty, &|value, class| is_of_class(world, value, class))
}

/// Lets all references pass: they can only be judged once every object has its new class.
pub(super) fn fit_shape(value: &Value, ty: &Type) -> Option<Value> {
    convert(value, ty, &|_, _| true)
}

fn rename_classes(value: &Value, rename: &impl Fn(Name) -> Name) -> Value {
    match value {
        Value::Class(class) => Value::Class(rename(*class)),
        Value::List(items) => Value::List(items.iter().map(|item| rename_classes(item, rename)).collect()),
        Value::Map(entries) => Value::Map(
            entries.iter().map(|(key, value)| (rename_classes(key, rename), rename_classes(value, rename))).collect(),
        ),
        Value::Struct(members) => {
            Value::Struct(members.iter().map(|(name, member)| (*name, rename_classes(member, rename))).collect())
        }
        _ => value.clone(),
    }
}

impl Reload<'_> {
    pub(super) fn with_new_names(&self, value: &Value) -> Value {
        rename_classes(value, &|class| self.change.renamed.get(&class).copied().unwrap_or(class))
    }

    /// Clears every reference whose object or class is not of its type now, since code would misread through it, and
    /// those to top-level objects that are gone, since no script guards against their death.
    pub(super) fn mend_references(&mut self) {
        let mut tables: Vec<_> = self.world.table_of.values().copied().collect();
        tables.sort_unstable();
        for table in tables {
            let (layout, ids): (_, Vec<_>) =
                (self.world.tables[table].layout.clone(), self.world.tables[table].objects().collect());
            for (number, column) in layout.columns.iter().enumerate().filter(|(_, it)| holds_references(&it.field.ty)) {
                let mut drops_any = false;
                for &id in &ids {
                    let value = self.world.read(id, number);
                    let renamed = self.with_new_names(&value);
                    let admits = |value: &Value, class| {
                        !matches!(value, Value::Object(to) if self.removed_globals.contains(&values::live(to)))
                            && is_of_class(self.world, value, class)
                    };
                    let mended =
                        convert(&renamed, &column.field.ty, &admits).unwrap_or_else(|| match column.field.ty {
                            Type::Optional(_) => Value::None,
                            _ => column.authored.clone(),
                        });
                    drops_any |= mended != renamed;
                    if mended != value {
                        self.world.write(id, number, mended, &mut Default::default());
                    }
                }
                if drops_any {
                    self.lose(format!(
                        "some of what `{}.{}` referred to: it is gone, or of another class now",
                        Class::title(layout.class.key),
                        column.field.key
                    ));
                }
            }
        }
    }
}

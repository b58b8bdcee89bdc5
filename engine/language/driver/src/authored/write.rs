//! Writes a changed value back into markup.

use lindwurm_base::{Name, Place};
use lindwurm_program::StructKind;
use lindwurm_program::{Reference, Type, Value, Vector, keys};
use lindwurm_syntax::{Language, Literal, add_setting, replace_value};
use lindwurm_vfs::{Encoding, path};

use super::{Address, Traced};
use crate::Driver;

/// What to do at a place.
enum Change {
    Replace,
    /// With the names of the parts that lead from there to the object.
    Add(Vec<&'static str>),
}

impl Driver {
    /// Gives one object's field a value in its markup, and says which file that changed. The object's own setting is
    /// rewritten; if it has none it gets one, so its class stays as it is. Nothing is written that would not compile.
    ///
    /// The edit is taken in as any other, when the file is next refreshed.
    pub fn write_back(&mut self, address: &Address, field: Name, value: &Value) -> Result<Name, String> {
        let program =
            self.build().filter(|_| !self.has_errors()).ok_or("the game's files have errors")?.program.clone();
        let path = Traced::path(&program, address).ok_or("markup has no such object")?;
        let found = path.last().and_then(|object| object.field(field));
        let literal = literal(value, &found.ok_or_else(|| format!("it has no field `{field}`"))?.0.ty)?;
        let (place, change) = self.plan(&path, field)?;

        let location = self.locate(place, |file| self.compiler().unit(file));
        let file = location.file.filter(|file| !path::is_within(file.as_str(), lindwurm_compiler::NATIVE_FOLDER));
        let (file, old, at) = (file.ok_or("it is the engine's own object")?, location.text, location.bytes.start);
        let Some(Language::Markup(dialect)) = Language::of_extension(&path::extension(file.as_str())) else {
            return Err(format!("it comes from `{file}`; change it there"));
        };
        let new = match change {
            Change::Replace => replace_value(dialect, &old, at, &literal),
            Change::Add(parts) => add_setting(dialect, &old, at, &[parts, vec![field.bare()]].concat(), &literal),
        };
        let new = new.ok_or_else(|| format!("`{file}` has no place for it"))?;
        if !self.read(file.as_str()).is_ok_and(|bytes| *Encoding::decode(&bytes).0 == *old) {
            return Err(format!("`{file}` has changed since it was read"));
        } else if let Some(error) = self.first_error_with(file, &new) {
            return Err(error);
        }
        self.write_text(file, &new).map_err(|error| format!("`{file}` cannot be written: {error}"))?;
        Ok(file)
    }

    fn plan(&self, path: &[Traced], field: Name) -> Result<(Place, Change), String> {
        let name = |object: &Traced| object.blueprint.sites.first().and_then(|site| site.name);
        // No name reaches into an unnamed part, so from there down only the item that declares it can say anything.
        let outermost = path.iter().skip(1).rfind(|object| name(object).is_none()).unwrap_or(&path[0]);
        let item = outermost.layers.last().ok_or("markup has no such object")?.item;
        let mut parts = Vec::new();
        for object in path.iter().rev() {
            if let Some(own) = object.layers.last().filter(|layer| layer.item.name == item.name) {
                let mut settings = own.template.settings.iter().zip(&own.template.spans).filter(|_| parts.is_empty());
                match settings.rfind(|(setting, _)| setting.field == field) {
                    Some((setting, &span)) if setting.members.is_empty() => {
                        return Ok((item.anchor.at(span), Change::Replace));
                    }
                    Some(_) => return Err(format!("`{field}` is set member by member; change it in its file")),
                    None => {}
                }
                let place = item.anchor.at(own.site.map_or(item.span, |site| site.span));
                if own.site.is_none() || self.compiler().declares_an_object(place) {
                    return Ok((place, Change::Add(parts)));
                }
            }
            parts.insert(0, name(object).map_or("", Name::as_str));
        }
        Err("markup has no such object".to_owned())
    }
}

fn literal(value: &Value, ty: &Type) -> Result<Literal, String> {
    let numbers = |numbers: Vec<String>| Literal::Row(numbers.into_iter().map(Literal::Number).collect());
    let is_word = |literal: &Literal| !matches!(literal, Literal::Row(_) | Literal::Block(_));
    Ok(match (value, ty.without_optional()) {
        (Value::None, _) => Literal::Null,
        (Value::Bool(value), _) => Literal::Bool(*value),
        (Value::Int(value), _) => Literal::Number(value.to_string()),
        (Value::Float(value), _) => Literal::Number(value.to_string()),
        (Value::String(text), _) => Literal::Text(text.to_string()),
        (Value::Vector([.., alpha]), Type::Vector(Vector::Color)) if *alpha == 1.0 => {
            numbers(value.lanes_shown(Vector::Vec3))
        }
        (Value::Vector(_) | Value::IVector(_), Type::Vector(vector)) => numbers(value.lanes_shown(*vector)),
        (Value::Word(name) | Value::Class(name), _) => Literal::Word(name.to_string()),
        // What stands for an asset is named by its path, and then `#` and its class.
        (Value::Object(Reference::Global(name)), _) => Literal::Word(keys::path_of(*name).to_owned()),
        (Value::Object(Reference::Part { path, .. }), _) if !path.is_empty() => {
            Literal::Word(path.iter().map(|name| name.as_str()).collect::<Vec<_>>().join("."))
        }
        (Value::List(items), Type::List(item)) => {
            let items: Vec<_> = items.iter().map(|value| literal(value, item)).collect::<Result<_, _>>()?;
            if items.iter().all(is_word) {
                Literal::Row(items)
            } else {
                Literal::Block(items.into_iter().map(|item| ("-".to_owned(), item)).collect())
            }
        }
        (Value::Map(entries), Type::Map(pair)) => {
            let entry = |(key, value): &(Value, Value)| match (literal(key, &pair.0)?, literal(value, &pair.1)?) {
                (Literal::Text(key) | Literal::Word(key) | Literal::Number(key), value) => Ok((key, value)),
                (_, Literal::Block(_)) => Err(format!("a `{ty}` cannot be written; change it in its file")),
                (key, value) => Ok(("-".to_owned(), Literal::Row(vec![key, value]))),
            };
            Literal::Block(entries.iter().map(entry).collect::<Result<_, String>>()?)
        }
        (Value::Struct(_), Type::Struct(shape)) if shape.kind == StructKind::Set => {
            let items = Value::List(shape.items(value).into_iter().cloned().collect());
            return literal(&items, &Type::list(shape.arguments[0].clone()));
        }
        (Value::Struct(members), Type::Struct(shape)) if shape.kind == StructKind::Named => {
            let members = members.iter().zip(shape.fields());
            let members = members
                .map(|((name, value), field)| Ok((name.to_string(), literal(field.seen(value), &field.seen_type())?)));
            Literal::Block(members.collect::<Result<_, String>>()?)
        }
        _ => return Err(format!("markup cannot say this `{ty}`")),
    })
}

//! Values as the trees that a client shows.

use lindwurm_base::words::counted;
use lindwurm_program::{Reference, StructKind, Type, Value};
use lindwurm_runtime::World;
use lindwurm_vm::ObjectId;
use serde::Deserialize;
use serde_json::{Value as Json, json};

/// For a client that does not ask for a long list in pages.
const MOST_CHILDREN: usize = 10_000;
/// A value of more parts than this is summed up, and has to be opened.
const MOST_PARTS_SHOWN: usize = 24;
const MOST_LETTERS_SHOWN: usize = 2000;

pub(crate) type Child = (String, Value, Type);

/// What can be opened.
pub(crate) enum Node {
    Named(Vec<Child>),
    Value(Value, Type),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page {
    variables_reference: usize,
    #[serde(default)]
    start: usize,
    #[serde(default)]
    count: usize,
    filter: Option<Filter>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Filter {
    Indexed,
    Named,
}

/// The nodes that the client has been given numbers for, until the game goes on.
#[derive(Default)]
pub(crate) struct Variables(Vec<Node>);

pub(crate) fn object_child(name: String, id: ObjectId, world: &World) -> Child {
    (name, Value::Object(Reference::Live(id.0)), Type::Object(world.store.layout(id).class.key))
}

/// The members of a list, a set or a queue, with their type.
fn items<'v>(value: &'v Value, ty: &'v Type) -> Option<(Vec<&'v Value>, &'v Type)> {
    match (value, ty.without_optional()) {
        (Value::List(items), Type::List(item)) => Some((items.iter().collect(), item)),
        (Value::Struct(_), Type::Struct(shape)) if matches!(shape.kind, StructKind::Set | StructKind::Queue) => {
            Some((shape.items(value), shape.arguments.first()?))
        }
        _ => None,
    }
}

fn named_children(value: &Value, ty: &Type, world: &World) -> Vec<Child> {
    match (value, ty.without_optional()) {
        (&Value::Object(Reference::Live(number)), _) if world.store.exists(ObjectId(number)) => {
            let (store, id) = (&world.store, ObjectId(number));
            let mut fields: Vec<_> = store.fields(id).filter(|(key, ..)| !key.bare().starts_with('#')).collect();
            fields.sort_by_key(|(key, ..)| key.is_native());
            let fields = fields.into_iter().map(|(key, ty, value)| (key.bare().to_owned(), value, ty.clone()));
            let part = |part| Some(object_child(store.name(part)?.to_string(), part, world));
            fields.chain(store.parts(id).filter_map(part)).collect()
        }
        (Value::Map(entries), Type::Map(pair)) => {
            entries.iter().map(|(key, value)| (summary(key, &pair.0, world), value.clone(), pair.1.clone())).collect()
        }
        (Value::Struct(members), Type::Struct(shape)) => match shape.kind {
            StructKind::Named | StructKind::Tuple => {
                let fields = members.iter().zip(shape.fields());
                fields
                    .map(|((name, value), field)| (name.to_string(), field.seen(value).clone(), field.seen_type()))
                    .collect()
            }
            StructKind::Choice => {
                let payload =
                    |(word, payload)| Some(named_children(payload, &Type::Struct(shape.payload(word)?), world));
                shape.chosen(value).and_then(payload).unwrap_or_default()
            }
            StructKind::Set | StructKind::Queue | StructKind::Task => Vec::new(),
        },
        (Value::Function(capture), _) => {
            let taken = capture.site.variables.iter().zip(&capture.values);
            taken.map(|(variable, value)| (variable.name.to_string(), value.clone(), variable.ty.clone())).collect()
        }
        _ => Vec::new(),
    }
}

/// Counts a value's parts off `room`, and says whether they fit.
fn fits(value: &Value, room: &mut usize) -> bool {
    *room = room.saturating_sub(1);
    *room > 0
        && match value {
            Value::List(items) => items.iter().all(|item| fits(item, room)),
            Value::Map(entries) => entries.iter().all(|(key, value)| fits(key, room) && fits(value, room)),
            Value::Struct(members) => members.iter().all(|(_, member)| fits(member, room)),
            _ => true,
        }
}

fn summary(value: &Value, ty: &Type, world: &World) -> String {
    match value {
        &Value::Object(Reference::Live(number)) if world.store.exists(ObjectId(number)) => {
            world.store.describe(ObjectId(number))
        }
        Value::Object(Reference::Live(_)) => "none".to_owned(),
        Value::String(text) if text.len() > MOST_LETTERS_SHOWN => {
            format!("'{}…'", &text[..text.floor_char_boundary(MOST_LETTERS_SHOWN)])
        }
        _ if fits(value, &mut { MOST_PARTS_SHOWN }) => value.shown(ty),
        Value::Map(entries) => counted(entries.len(), "key"),
        _ => items(value, ty)
            .map_or_else(|| format!("{} {{…}}", ty.without_optional()), |(items, _)| counted(items.len(), "item")),
    }
}

impl Variables {
    pub fn add(&mut self, node: Node) -> usize {
        self.0.push(node);
        self.0.len()
    }

    /// A variable but for its name.
    pub fn describe(&mut self, value: Value, ty: Type, world: &World) -> Json {
        let mut described =
            json!({ "value": summary(&value, &ty, world), "type": ty.to_string(), "variablesReference": 0 });
        let count = items(&value, &ty).map(|(items, _)| items.len());
        if let Some(count) = count {
            described["indexedVariables"] = count.into();
        }
        let has_children = match &value {
            &Value::Object(Reference::Live(number)) => world.store.exists(ObjectId(number)),
            _ => count.map_or_else(|| !named_children(&value, &ty, world).is_empty(), |count| count > 0),
        };
        if has_children {
            described["variablesReference"] = self.add(Node::Value(value, ty)).into();
        }
        described
    }

    pub fn open(&mut self, page: &Page, world: &World) -> Result<Json, String> {
        let node = page.variables_reference.checked_sub(1).and_then(|at| self.0.get(at));
        let most = if page.count == 0 { MOST_CHILDREN } else { page.count };
        let (filter, children): (_, Box<dyn Iterator<Item = Child>>) = match node.ok_or("the game has gone on since")? {
            Node::Named(children) => (Filter::Named, Box::new(children.iter().skip(page.start).cloned())),
            Node::Value(value, ty) => match items(value, ty) {
                Some((items, ty)) => {
                    let numbered = items.into_iter().enumerate().skip(page.start);
                    (Filter::Indexed, Box::new(numbered.map(|(at, item)| (at.to_string(), item.clone(), ty.clone()))))
                }
                None => (Filter::Named, Box::new(named_children(value, ty, world).into_iter().skip(page.start))),
            },
        };
        let children: Vec<_> =
            children.take(if page.filter.is_none_or(|asked| asked == filter) { most } else { 0 }).collect();
        let variable = |(name, value, ty): Child| {
            let mut variable = self.describe(value, ty, world);
            variable["name"] = name.into();
            variable
        };
        Ok(children.into_iter().map(variable).collect())
    }
}

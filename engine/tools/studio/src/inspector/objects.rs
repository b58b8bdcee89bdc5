//! The tree of objects, their fields, and where the values came from.

use lindwurm_base::{Name, native};
use lindwurm_driver::{Address, ValueSource};
use lindwurm_program::{Reference, Storage, Type, Value};
use lindwurm_runtime::ClickTarget;
use lindwurm_runtime::World;
use lindwurm_runtime::inspecting::{address_of, top_level_objects};
use lindwurm_vm::ObjectId;
use rustc_hash::FxHashMap;

use super::Inspector;
use lindwurm_player::Session;

/// Each field's source, for one object in one version of the content.
#[derive(Default)]
pub(super) struct Sources {
    of: Option<(ObjectId, u64)>,
    known: FxHashMap<Name, Option<ValueSource>>,
}

impl Sources {
    pub fn of(&mut self, session: &Session, id: ObjectId, field: Name) -> Option<&ValueSource> {
        // An edit that changes no value may still move lines, so they are looked up again now and then.
        let version = Some((id, session.reloads + session.steps / 60));
        if std::mem::replace(&mut self.of, version) != version {
            self.known.clear();
        }
        let find = || session.driver.source_of(&address(session.world(), id)?, field);
        self.known.entry(field).or_insert_with(find).as_ref()
    }
}

fn address(world: &World, id: ObjectId) -> Option<Address> {
    address_of(world, id).map(|(root, slots)| Address { root, slots })
}

pub(super) fn children(world: &World, id: ObjectId) -> Vec<ObjectId> {
    world.views().views_in(id)
}

impl Inspector {
    pub(super) fn is_unfolded(&self, world: &World, id: ObjectId) -> bool {
        self.unfolded.contains(&id) != (id == world.store.scene())
    }

    /// Each listed object with its depth: the Game, the scene, and then the project's other top-level objects.
    pub(super) fn tree(&self, world: &World) -> Vec<(usize, ObjectId)> {
        let (mut tops, mut rows) = (vec![world.store.game(), world.store.scene()], Vec::new());
        tops.extend(
            top_level_objects(&world.store)
                .into_iter()
                .filter(|&id| id != world.store.game() && id != world.store.scene()),
        );
        let mut waiting: Vec<_> = tops.into_iter().rev().map(|id| (0, id)).collect();
        while let Some((depth, id)) = waiting.pop() {
            rows.push((depth, id));
            if self.is_unfolded(world, id) {
                waiting.extend(children(world, id).into_iter().rev().map(|child| (depth + 1, child)));
            }
        }
        rows
    }

    /// Picks an object, and brings it into sight in the tree.
    pub(super) fn pick(&mut self, world: &World, id: ObjectId) {
        let live = |id| world.store.is_live(id).then_some(id);
        for above in std::iter::successors(live(id), |&inner| live(world.store.parent(inner))).skip(1) {
            if !self.is_unfolded(world, above) && !self.unfolded.remove(&above) {
                self.unfolded.insert(above);
            }
        }
        let row = self.tree(world).iter().position(|&(_, listed)| listed == id).unwrap_or(0);
        self.picked = Some(id);
        self.scrolled = [row as f32 - 5.0, 0.0];
    }
}

/// An object's stored fields: content's first, since those are the ones that are looked for.
pub(super) fn fields(world: &World, id: ObjectId) -> Vec<Name> {
    let all =
        world.store.program().fields(world.store.layout(id).class.key).filter(|field| field.storage == Storage::Column);
    let mut keys: Vec<_> = all.map(|field| field.key).collect();
    keys.sort_by_key(|key| key.is_native());
    keys
}

/// With top-level objects by their names, as markup has them.
pub(super) fn value_of(world: &World, id: ObjectId, field: Name) -> Option<(Type, Value)> {
    let column = world.store.is_live(id).then(|| world.store.layout(id).column(field))??;
    let (ty, value) = (world.store.field_type(id, column), world.store.read(id, column));
    let named = &mut |reference: &Reference| match *reference {
        Reference::Live(number)
            if let Some(name) = world
                .store
                .name(ObjectId(number))
                .filter(|&name| world.store.global(name) == Some(ObjectId(number))) =>
        {
            Value::Object(Reference::Global(name))
        }
        _ => Value::Object(reference.clone()),
    };
    Some((ty.clone(), value.map_objects(named)))
}

/// A value as script would have it, cut short at about `most` characters.
pub(super) fn as_code(world: &World, value: &Value, ty: &Type, most: usize) -> String {
    let named = &mut |reference: &Reference| match *reference {
        Reference::Live(number) => Value::Object(Reference::Global(Name::new(&world.store.describe(ObjectId(number))))),
        _ => Value::Object(reference.clone()),
    };
    let text = match value {
        Value::String(text) => lindwurm_runtime::input::string_literal(text),
        Value::List(items) if items.len() > most => Value::List(items[..most].into()).map_objects(named).shown(ty),
        _ => value.map_objects(named).shown(ty),
    };
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

pub(super) fn set(session: &mut Session, id: ObjectId, field: Name, code: &str) -> Result<String, String> {
    let world = session.world();
    let object = match world.store.name(id) {
        _ if !world.store.is_live(id) => return Err("the object is gone".to_owned()),
        _ if id == world.store.game() => "game".to_owned(),
        _ if id == world.store.scene() => "self".to_owned(),
        Some(name) if world.store.global(name) == Some(id) => format!("project.{name}"),
        _ => ClickTarget::of(world, id).ok_or("the object is gone")?.as_code(),
    };
    // Code cannot name a field of an unnamed object's own class, but can reach it by reflection.
    let is_nameless = object.starts_with("all(")
        && !field.is_native()
        && world.store.program().class(world.store.layout(id).class.key).is_some_and(|class| !class.is_named());
    let (assignment, by_name) = (
        format!("{object}.{} = {code}", field.bare()),
        format!("assert({object}.set_field('{}', {code}), 'that does not fit the field')", field.bare()),
    );
    let code = if is_nameless && session.compile(&assignment, lindwurm_driver::SnippetKind::Statements).is_err() {
        by_name
    } else {
        assignment
    };
    session.perform(&code).map(|()| code)
}

/// Gives what to tell the user.
pub(super) fn write_back(session: &mut Session, id: ObjectId, field: Name) -> Result<String, String> {
    write(session, id, field).map(|(_, told)| told)
}

/// The same, with the file.
pub(super) fn write(session: &mut Session, id: ObjectId, field: Name) -> Result<(Name, String), String> {
    let world = session.game.world();
    let ((_, value), address) = value_of(world, id, field).zip(address(world, id)).ok_or("the object is gone")?;
    let is_spawned = world.store.program().object(address.root).is_none() && !world.store.is_a(id, native!("Scene"));
    let file = session.driver.write_back(&address, field, &value)?;
    let reach = if is_spawned { format!(", for every `{}`", address.root) } else { String::new() };
    Ok((file, format!("wrote `{}` to {file}{reach}", field.bare())))
}

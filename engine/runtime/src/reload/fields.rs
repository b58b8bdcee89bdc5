//! One object's fields: which carry over, and which take a newly authored value.

use std::rc::Rc;

use lindwurm_base::Name;
use lindwurm_program::{Blueprint, Class, Reference, Storage, Type, Value};
use lindwurm_vm::{Flat, ObjectId, Objects, Word, values};

use super::Reload;
use crate::World;
use crate::layout::{Bound, Layout};
use crate::lifecycle::authored;
use crate::world::Life;

/// How objects go from one layout to another.
pub(super) struct Plan {
    old: Rc<Layout>,
    new: Rc<Layout>,
    /// For each new column.
    sources: Vec<Option<Source>>,
}

#[derive(Clone, Copy)]
struct Source {
    column: usize,
    /// It is of a struct or enum that has been edited, so its values are converted by name.
    converts: bool,
    /// What the class gives it differs.
    edited: bool,
}

/// Whether a field has kept its type, though a struct or enum in it may have been edited.
fn is_same_type(old: &Type, new: &Type, renamed: &impl Fn(Name) -> Name) -> bool {
    match (old, new) {
        (Type::Enum(a), Type::Enum(b)) => {
            a.name == b.name || a.name.as_str().ends_with(".state") && b.name.as_str().ends_with(".state")
        }
        (Type::Struct(a), Type::Struct(b)) => a.name == b.name,
        (Type::Object(a), Type::Object(b)) | (Type::Class(a), Type::Class(b)) => renamed(*a) == *b,
        (Type::Optional(a), Type::Optional(b)) | (Type::List(a), Type::List(b)) => is_same_type(a, b, renamed),
        (Type::Map(a), Type::Map(b)) => is_same_type(&a.0, &b.0, renamed) && is_same_type(&a.1, &b.1, renamed),
        _ => old == new,
    }
}

/// The value as one of this type, if it can be one. Structs are matched by name, and what does not fit is left out of
/// a list or map.
pub(crate) fn fit(world: &World, value: &Value, ty: &Type) -> Option<Value> {
    Some(match (value, ty) {
        (Value::None, Type::Optional(_)) => Value::None,
        (_, Type::Optional(inner)) => fit(world, value, inner)?,
        (Value::Int(whole), Type::Float) => Value::Float(*whole as f64),
        (Value::Word(word), Type::Enum(shape)) if shape.words.contains(word) => value.clone(),
        (Value::Class(class), Type::Class(base)) if world.program.is_a(*class, *base) => value.clone(),
        (Value::Object(reference), Type::Object(class)) => {
            let id =
                if let Reference::Global(name) = reference { world.global(*name)? } else { values::live(reference) };
            (world.find(id).is_none() || world.is_a(id, *class)).then(|| value.clone())?
        }
        (Value::List(items), Type::List(item)) => {
            Value::List(items.iter().filter_map(|value| fit(world, value, item)).collect())
        }
        (Value::Map(entries), Type::Map(pair)) => Value::Map(
            entries
                .iter()
                .filter_map(|(key, value)| fit(world, key, &pair.0).zip(fit(world, value, &pair.1)))
                .collect(),
        ),
        (Value::Struct(_), Type::Struct(shape)) => {
            let member = |field: &lindwurm_program::StructField| {
                let kept = value.member(field.name).and_then(|member| fit(world, member, &field.ty));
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

/// The run-time value, with what was edited in the authored one. A struct's members count one by one.
fn edited(current: &Value, old: &Value, new: &Value) -> Value {
    match (current, old, new) {
        _ if old == new => current.clone(),
        (Value::Struct(_), Value::Struct(_), Value::Struct(members)) => {
            let member = |(name, new): &(Name, Value)| {
                (
                    *name,
                    current
                        .member(*name)
                        .zip(old.member(*name))
                        .map_or(new.clone(), |(current, old)| edited(current, old, new)),
                )
            };
            Value::Struct(members.iter().map(member).collect())
        }
        _ => new.clone(),
    }
}

impl Reload<'_> {
    fn plan(&mut self, from: usize, to: usize) -> Rc<Plan> {
        if let Some(plan) = self.plans.get(&(from, to)) {
            return plan.clone();
        }
        let (old, new) = (
            self.old_layouts.get(&from).unwrap_or(&self.world.tables[from].layout).clone(),
            self.world.tables[to].layout.clone(),
        );
        let renamed = |class: Name| self.change.renamed.get(&class).copied().unwrap_or(class);
        let mut origins: Vec<Option<usize>> = new
            .columns
            .iter()
            .map(|column| {
                let field = &column.field;
                let by_name =
                    old.column(field.key).or_else(|| old.column(field.was.filter(|&was| new.column(was).is_none())?));
                let is_kept = |&at: &usize| {
                    is_same_type(&old.columns[at].field.ty, &field.ty, &renamed)
                        && (old.columns[at].bound != Bound::Yes || column.bound == Bound::Yes)
                };
                by_name.filter(|_| field.storage == Storage::Column).filter(is_kept)
            })
            .collect();
        match_clocks(&old, &new, &mut origins);
        let source = |(origin, column): (&Option<usize>, &crate::layout::ColumnLayout)| {
            let (at, is_state) = ((*origin)?, column.field.key == lindwurm_base::name!("state"));
            let before = &old.columns[at];
            Some(Source {
                column: at,
                converts: before.field.ty != column.field.ty && !is_state,
                edited: before.authored != column.authored && !is_state,
            })
        };
        let sources = origins.iter().zip(&new.columns).map(source).collect();
        for (_, column) in old.columns.iter().enumerate().filter(|(at, column)| {
            column.field.storage == Storage::Column && column.bound != Bound::Yes && !origins.contains(&Some(*at))
        }) {
            let why = if new.column(column.field.key).is_some() {
                "its type is another now"
            } else {
                "there is no such field now"
            };
            self.lose(format!("the values of `{}.{}`: {why}", Class::title(old.class.key), column.field.key));
        }
        self.lineage_changed |= old.ancestry.iter().any(|&(base, _)| !new.is_a(base));
        let plan = Rc::new(Plan { old, new, sources });
        self.plans.insert((from, to), plan.clone());
        plan
    }

    pub(super) fn fields(&mut self, id: ObjectId, old: &Blueprint, new: &Blueprint) {
        let from = self.world.object(id).table as usize;
        let Some(to) = self.world.table_for(new.class.key) else { return };
        let plan = self.plan(from, to);
        let converted = if from == to { Vec::new() } else { self.world.move_row(id, to, &plan) };
        let given = self.world.object(id).given;
        for (number, (source, column)) in plan.sources.iter().zip(&plan.new.columns).enumerate() {
            let Some(source) = source else {
                self.world.write(id, number, authored(new, &plan.new, number), &mut self.batch);
                continue;
            };
            let sets = |blueprint: &Blueprint, key| blueprint.own_settings().any(|setting| setting.field == key);
            if !(source.edited
                || source.converts
                || sets(new, column.field.key)
                || sets(old, plan.old.columns[source.column].field.key))
            {
                continue;
            }
            let (before, after) = (authored(old, &plan.old, source.column), authored(new, &plan.new, number));
            let is_edited = before != after && given.checked_shr(number as u32).is_none_or(|bits| bits & 1 == 0);
            let value = match converted.iter().find(|(at, _)| *at == number) {
                Some((_, current)) => match fit(self.world, current, &column.field.ty) {
                    Some(current) if is_edited => edited(&current, &before, &after),
                    kept => kept.unwrap_or(after),
                },
                None if is_edited && matches!(after, Value::Struct(_)) => {
                    edited(&self.world.read(id, number), &before, &after)
                }
                None if is_edited => after,
                None => continue,
            };
            self.world.write(id, number, value, &mut self.batch);
        }
        if let Some(column) = plan.new.state {
            let state = Option::<Name>::read(self.world.cell(id, column)).filter(|_| plan.sources[column].is_some());
            if state.is_none_or(|state| !plan.new.class.states.contains(&state)) {
                plan.new.class.states.first().copied().write(self.world.cell_mut(id, column));
                self.outcome.reentering.push(id);
                state.into_iter().for_each(|state| {
                    self.lose(format!(
                        "the state `{state}` of `{}`: there is no such state now",
                        Class::title(new.class.key)
                    ))
                });
            }
        }
    }

    /// Clears every reference whose object or class is not of its type now, since code would misread through it.
    pub(super) fn mend_references(&mut self) {
        let (world, mut batch) = (&mut *self.world, Default::default());
        for table in world.table_of.values().copied().collect::<Vec<_>>() {
            let (layout, ids): (_, Vec<_>) =
                (world.tables[table].layout.clone(), world.tables[table].objects().collect());
            let refers = |ty: &Type| ty.any(&mut |ty| matches!(ty, Type::Object(_) | Type::Class(_)));
            for (number, column) in layout.columns.iter().enumerate().filter(|(_, column)| refers(&column.field.ty)) {
                for &id in &ids {
                    let value = world.read(id, number);
                    let renamed =
                        rename_classes(&value, &|class| self.change.renamed.get(&class).copied().unwrap_or(class));
                    let mended = fit(world, &renamed, &column.field.ty).unwrap_or(if column.holds_objects {
                        Value::None
                    } else {
                        column.authored.clone()
                    });
                    if mended != value {
                        world.write(id, number, mended, &mut batch);
                    }
                }
            }
        }
    }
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

/// A clock is known by its duration and by what it does; editing either keeps its count.
fn match_clocks(old: &Layout, new: &Layout, origins: &mut [Option<usize>]) {
    let marks = |storage| if let Storage::Clock { when, what } = storage { Some([when, what]) } else { None };
    for compared in [0..2, 1..2, 0..1] {
        for (number, own) in
            new.columns.iter().enumerate().filter_map(|(number, column)| Some((number, marks(column.field.storage)?)))
        {
            let is_like = |&at: &usize| {
                marks(old.columns[at].field.storage)
                    .is_some_and(|other| other[compared.clone()] == own[compared.clone()])
            };
            origins[number] = origins[number]
                .or_else(|| (0..old.columns.len()).filter(is_like).find(|&at| !origins.contains(&Some(at))));
        }
    }
}

impl World {
    /// Moves an object to another table. Gives the old values of the columns that must be converted.
    fn move_row(&mut self, id: ObjectId, to: usize, plan: &Plan) -> Vec<(usize, Value)> {
        let object = self.object(id);
        let (from, old_row, life, old_given) = (object.table as usize, object.row as usize, object.life, object.given);
        let (row, mut converted, mut given) = (self.tables[to].push(id), Vec::new(), 0);
        let mut carried = Flat::default();
        for (number, source) in
            plan.sources.iter().enumerate().filter_map(|(number, source)| Some((number, (*source)?)))
        {
            let cell = self.tables[from].cell(old_row, source.column);
            if source.converts {
                converted.push((
                    number,
                    values::read(cell, &plan.old.columns[source.column].field.ty, self as &dyn Objects),
                ));
            } else {
                carried.resize(0, Default::default());
                carried.push(cell);
                self.tables[to].cell_mut(row, number).set(carried.whole());
            }
            given |=
                (old_given.checked_shr(source.column as u32).unwrap_or(0) & 1).checked_shl(number as u32).unwrap_or(0);
        }
        self.tables[from].vacate(old_row);
        self.tables[from].live -= usize::from(life == Life::Alive);
        self.tables[to].live += usize::from(life == Life::Alive);
        let object = self.object_mut(id);
        (object.table, object.row, object.given) = (to as u32, row as u32, given);
        converted
    }
}

//! Decides each field's value from three: what it holds, and what was authored for it before and after.

use lindwurm_base::native;
use lindwurm_program::migration::{Converter, Dropped};
use lindwurm_program::{Type, Value};
use lindwurm_vm::{ObjectId, values};
use lindwurm_world::{InStore, Numbering, Resolver};

use super::{Occasion, Reload};
use crate::feature::class_hook;

/// A field whose type or authored value differs.
pub(super) struct EditedField {
    pub id: ObjectId,
    pub column: usize,
    pub old_type: Type,
    /// `None` if it is still in the column.
    pub current: Option<Value>,
    pub before: Value,
    pub after: Value,
    /// A new binding will overwrite it.
    pub is_overruled: bool,
}

/// A value, or a member of one, under the old content.
#[derive(Clone, Copy)]
struct Old<'a> {
    ty: &'a Type,
    current: &'a Value,
    authored: &'a Value,
}

#[derive(Clone, Copy, PartialEq)]
enum Winner {
    Edit,
    Play,
    /// `spawn` gave it, so it never came from the content.
    Given,
}

struct Merger<'a> {
    converter: Converter<InStore<'a>>,
    winner: Winner,
    dropped: Vec<Dropped>,
}

impl Merger<'_> {
    fn merge(&mut self, old: Old, ty: &Type, after: &Value) -> Value {
        if old.current == old.authored && self.winner != Winner::Given {
            return after.clone();
        }
        if let Some(members) = self.merge_members(old, ty, after) {
            return members;
        }
        if self.winner == Winner::Edit && self.is_edited(old, ty, after) {
            return after.clone();
        }
        let conversion = self.converter.convert(old.current, Some(old.ty), ty);
        self.dropped.extend(conversion.dropped);
        conversion.value.unwrap_or_else(|| after.clone())
    }

    /// A struct's members count one by one. `None` unless all three are structs.
    fn merge_members(&mut self, old: Old, ty: &Type, after: &Value) -> Option<Value> {
        let (Type::Struct(old_shape), Type::Struct(shape)) = (old.ty.without_optional(), ty.without_optional()) else {
            return None;
        };
        let (Value::Struct(current), Value::Struct(_), Value::Struct(_)) = (old.current, old.authored, after) else {
            return None;
        };
        if shape.members().is_empty() || old_shape.members().is_empty() {
            return None;
        }
        for (member, value) in current.iter().filter(|(member, _)| shape.present_member(*member).is_none()) {
            if Some(value) != old.authored.member(*member) {
                self.dropped.push(Dropped::Member { of: shape.name, member: *member });
            }
        }
        let mut members = Vec::with_capacity(shape.fields().len());
        for field in shape.fields() {
            let earlier = field.among(current).and_then(|(name, current)| {
                let ty = &old_shape.fields().iter().find(|old| old.name == *name)?.ty;
                Some(Old { ty, current, authored: old.authored.member(*name)? })
            });
            let after = after.member(field.name).unwrap_or(&Value::None);
            members.push((field.name, earlier.map_or_else(|| after.clone(), |old| self.merge(old, &field.ty, after))));
        }
        Some(Value::Struct(members.into()))
    }

    /// A type's zero stands in where nothing is authored, so a new type's other zero is no edit of the value.
    fn is_edited(&mut self, old: Old, ty: &Type, after: &Value) -> bool {
        let is_zero = |value: &Value, ty: &Type| *value == ty.zero().unwrap_or(Value::None);
        if is_zero(old.authored, old.ty) && is_zero(after, ty) {
            return false;
        }
        self.converter.convert(old.authored, Some(old.ty), ty).value.as_ref() != Some(after)
    }
}

fn holds_references(ty: &Type) -> bool {
    ty.any(&mut |ty| matches!(ty, Type::Object(_) | Type::Class(_) | Type::Function(_)))
}

/// A field's new value, and what of the old one is not in it.
struct Update {
    id: ObjectId,
    column: usize,
    old: Value,
    old_type: Type,
    new: Value,
    dropped: Vec<Dropped>,
}

impl Reload<'_> {
    pub(super) fn merge_fields(&mut self) {
        let world = &*self.world;
        let converter = world.store.converter(Numbering::Ids { leaving: Some(&self.removed) });
        let mut merger = Merger { converter, winner: Winner::Play, dropped: Vec::new() };
        let (mut new_names, mut updates) = (Resolver::default(), Vec::with_capacity(self.edited.len()));
        for field in self.edited.drain(..).filter(|field| !self.removed.contains(&field.id)) {
            let EditedField { id, column, old_type, .. } = field;
            let ty = &world.store.layout(id).columns[column].field.ty;
            let current =
                field.current.unwrap_or_else(|| self.reader.read(world.store.cell(id, column), ty, &world.store));
            let before = self.old_names.value(&world.store, id, field.before, &old_type);
            let after = new_names.value(&world.store, id, field.after, ty);
            let (is_played, key) = (current != before, world.store.layout(id).columns[column].field.key);
            if field.is_overruled && is_played {
                self.outcome.lost.add_field(world.store.layout(id), column, "it is bound now");
                self.outcome.set_aside.add_value(id, key, world.store.portable(&current, &old_type), None);
            }
            merger.winner = match self.occasion {
                _ if world.store.given(id).contains(column) => Winner::Given,
                Occasion::Edit => Winner::Edit,
                Occasion::Resume | Occasion::Restore => Winner::Play,
            };
            let is_a_grid = is_played
                && key == native!("rows")
                && merger.winner != Winner::Given
                && !field.is_overruled
                && matches!(ty, Type::List(_))
                && *ty == old_type;
            let wins = merger.winner == Winner::Edit;
            let mut by_cells = is_a_grid.then(|| super::grids::merged(&current, &before, &after, wins));
            if by_cells == Some(None) {
                let resized = world
                    .store
                    .is_a(id, native!("TileLayer"))
                    .then(|| super::grids::resized(&current, &before, &after, wins));
                let (why, layout) = ("the level has another size now", world.store.layout(id));
                match resized {
                    Some((_, true)) => {}
                    None if !wins => self.outcome.lost.add(format!(
                        "the update of `{}.rows`: {why}, so the save's own grid stays",
                        lindwurm_program::keys::title(layout.class.key)
                    )),
                    _ => self.outcome.lost.add_field(layout, column, why),
                }
                by_cells = Some(resized.map(|(rows, _)| rows));
            }
            let new = by_cells.flatten().unwrap_or_else(|| {
                merger.merge(Old { ty: &old_type, current: &current, authored: &before }, ty, &after)
            });
            // The next update could not tell that play has given it this value.
            if is_played
                && new == after
                && merger.winner == Winner::Play
                && merger.dropped.is_empty()
                && !field.is_overruled
            {
                let value = world.store.portable(&new, ty);
                self.outcome.set_aside.add_value(id, key, value.clone(), Some(value));
            }
            updates.push(Update {
                id,
                column,
                old: current,
                old_type,
                new,
                dropped: std::mem::take(&mut merger.dropped),
            });
        }
        self.apply(updates);
    }

    /// Clears every reference whose object or class is not of its type now, since code would misread through it, and
    /// those to top-level objects that are gone, since no script guards against their death. A restore also takes out
    /// those to other objects that it sets aside, so that they can be put back together.
    pub(super) fn mend_references(&mut self) {
        let reaches_all = self.lineage_changed || !self.removed_globals.is_empty();
        let is_restore = self.occasion == Occasion::Restore;
        let sets_aside = is_restore && !self.removed.is_empty();
        if !(reaches_all || is_restore || self.change.relink) {
            return;
        }
        let world = &*self.world;
        let leaving = |objects| world.store.converter(Numbering::Ids { leaving: Some(objects) });
        let mut for_native = leaving(&self.removed_globals);
        let mut for_own = leaving(if sets_aside { &self.removed } else { &self.removed_globals });
        let (mut tables, mut updates): (Vec<_>, _) = (world.store.all_tables().collect(), Vec::new());
        let mut authored = crate::blueprints::AuthoredValues::new(world);
        tables.sort_unstable();
        for table in tables.into_iter().map(|table| world.store.table(table)) {
            for (column, layout) in table.layout().columns.iter().enumerate() {
                let (ty, is_native) = (&layout.field.ty, layout.field.key.is_native());
                // A save has only the classes that it has objects of, so any other that it names may be renamed or gone.
                let may_rename =
                    (is_restore || !self.change.renamed.is_empty()) && ty.any(&mut |ty| matches!(ty, Type::Class(_)));
                // Code that is kept as a value is looked for again in the new program.
                let may_rename = may_rename || self.change.relink && ty.holds_functions();
                if !(may_rename || holds_references(ty) && (reaches_all || sets_aside && !is_native)) {
                    continue;
                }
                let converter = if is_native { &mut for_native } else { &mut for_own };
                for id in table.objects().filter(|id| !self.removed.contains(id)) {
                    let old = self.reader.read(world.store.cell(id, column), ty, &world.store);
                    let conversion = converter.convert(&old, Some(ty), ty);
                    if !conversion.dropped.is_empty() || may_rename && conversion.value.as_ref() != Some(&old) {
                        let fallback = || if ty.is_optional() { Value::None } else { authored.get(id, column) };
                        let new = conversion.value.unwrap_or_else(fallback);
                        updates.push(Update {
                            id,
                            column,
                            old,
                            old_type: ty.clone(),
                            new,
                            dropped: conversion.dropped,
                        });
                    }
                }
            }
        }
        drop(authored);
        self.apply(updates);
    }

    fn apply(&mut self, updates: Vec<Update>) {
        let mut writer = values::Writer::default();
        for Update { id, column, old, old_type, new, dropped } in updates {
            let layout = self.world.store.layout(id).clone();
            let field = &layout.columns[column].field;
            // What the engine keeps for itself follows from what is reported, and a save's persisted fields do not count.
            let is_the_games = !(layout.columns[column].bound == lindwurm_world::Bound::Yes
                || field.read_only
                || field.persist && self.occasion == Occasion::Restore);
            if is_the_games && !dropped.is_empty() {
                self.outcome.lost.add_dropped(&layout, column, &dropped);
                if self.occasion == Occasion::Restore {
                    let (value, stand_in) =
                        (self.world.store.portable(&old, &old_type), self.world.store.portable(&new, &field.ty));
                    self.outcome.set_aside.add_value(id, field.key, value, Some(stand_in));
                }
            }
            if let Some(before_edit) = class_hook(&layout, |hooks| hooks.before_edit) {
                before_edit(self, id, column, &old, &new);
            }
            self.world.store.note_write(id, column);
            writer.write(self.world.store.cell_unwatched(id, column), &field.ty, &new, &mut values::live);
        }
    }
}

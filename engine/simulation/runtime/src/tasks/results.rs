//! Values that wait for a task, or that one has left. Each keeps the type that it had then, and is converted when read.

use std::collections::BTreeSet;
use std::sync::Arc;

use lindwurm_base::name;
use lindwurm_program::{FunctionType, Site, Type, Value};
use lindwurm_vm::{Cell, Flat, Ref, values};
use lindwurm_world::{Numbering, Store};

use super::{TaskId, Tasks};

/// What a frame or a kept value is read and stored as.
pub(super) fn any_closure() -> Type {
    Type::Function(FunctionType { parameters: Vec::new(), result: Type::Unit, is_async: false }.into())
}

pub(super) fn kept(value: Cell, ty: &Type) -> Ref {
    Ref::from_closure(Arc::new(Site::of_value(ty.clone())), std::iter::once(value.first(ty.size())).collect())
}

pub(super) fn index(index: usize) -> Ref {
    kept(Cell::words(&[index as u64]), &Type::Int)
}

/// `None` if there is no value, or it does not fit the type as that is now.
pub(super) fn read(store: &Store, kept: &Ref, ty: &Type) -> Option<Flat> {
    let (variable, cell) = kept.closure()?.variables().next()?;
    let value = values::read(cell, &variable.ty, store);
    let value = store.converter(Numbering::Ids { leaving: None }).convert(&value, Some(&variable.ty), ty).value?;
    Some(values::flatten(ty, &value, &mut values::live))
}

/// The tasks that some values hold. What they share is looked into once.
#[derive(Default)]
struct Holdings {
    found: BTreeSet<TaskId>,
    /// Each is kept, so that no other gets its address.
    seen: rustc_hash::FxHashMap<*const (), Value>,
}

impl Holdings {
    fn note(&mut self, value: &Value) {
        let address: *const () = match value {
            Value::List(items) => Arc::as_ptr(items).cast(),
            Value::Map(entries) => Arc::as_ptr(entries).cast(),
            Value::Struct(members) => Arc::as_ptr(members).cast(),
            Value::Function(capture) => Arc::as_ptr(capture).cast(),
            _ => return,
        };
        if self.seen.insert(address, value.clone()).is_some() {
            return;
        }
        let inner: Vec<&Value> = match value {
            _ if let Some(&Value::Int(number)) = value.member(name!("#number")) => {
                self.found.insert(TaskId(number as u64));
                return;
            }
            Value::List(items) => items.iter().collect(),
            Value::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Value::Struct(members) => members.iter().map(|(_, value)| value).collect(),
            Value::Function(capture) => capture.values.iter().collect(),
            _ => Vec::new(),
        };
        for value in inner {
            self.note(value);
        }
    }
}

impl Tasks {
    /// Drops the results that nothing can ask for any more, once there are enough to be worth the search. No code may be
    /// running.
    pub(super) fn drop_unreachable_results(&mut self, store: &Store) {
        if self.results.len() < 2 * self.reachable_results + 1024 + self.all.len() {
            return;
        }
        let (mut holdings, mut reader, closure) = (Holdings::default(), values::Reader::default(), any_closure());
        for table in store.all_tables().map(|table| store.table(table)) {
            for (at, column) in
                table.layout().columns.iter().enumerate().filter(|(_, column)| column.field.ty.holds_code())
            {
                for id in table.objects() {
                    holdings.note(&reader.read(store.cell(id, at), &column.field.ty, store));
                }
            }
        }
        let of_tasks = self.all.values().flat_map(|task| task.frames.iter().chain([&task.given]));
        for held in of_tasks.chain(self.results.values()) {
            holdings.note(&reader.read(Cell { words: &[], refs: std::slice::from_ref(held) }, &closure, store));
        }
        self.results.retain(|id, _| holdings.found.contains(id));
        self.reachable_results = self.results.len();
    }
}

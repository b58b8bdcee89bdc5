//! Reporting run-time errors, each once.

use std::fmt::Display;

use glam::Vec4;
use lindwurm_base::Place;
use lindwurm_program::Type;
use lindwurm_vm::{Cell, Failure, Fault, ObjectId, Word};
use rustc_hash::FxHashSet;

use crate::World;

/// Many objects can fail in the same way, each under its own name.
const MOST_COMPLAINTS: usize = 100;

/// What has been reported, and is not again.
#[derive(Clone, Default)]
pub(crate) struct Reported {
    /// Where code has failed.
    pub places: FxHashSet<Place>,
    /// The errors that the engine has found by itself.
    pub complaints: FxHashSet<String>,
}

impl World {
    /// Reports a failure of code, once for its place.
    pub(crate) fn report(&mut self, failure: Failure) {
        if self.state.reported.places.insert(failure.stack.first().map(|(_, place)| *place).unwrap_or_default()) {
            self.outbox.failures.push(failure);
        }
    }

    /// Reports a run-time error that no code has made, once, at the nearest class or scene whose markup holds the object.
    pub(crate) fn complain(&mut self, id: ObjectId, why: impl Display) {
        let (store, complaints) = (&self.store, &mut self.state.reported.complaints);
        let mut message = format!("`{}`: {why}", store.describe(id));
        if complaints.len() >= MOST_COMPLAINTS || !complaints.insert(message.clone()) {
            return;
        }
        if complaints.len() == MOST_COMPLAINTS {
            message = format!("{message}; after these {MOST_COMPLAINTS}, no more such errors are shown");
        }
        let outer =
            |&inner: &ObjectId| [store.encloser(inner), store.parent(inner)].into_iter().find(|&it| store.exists(it));
        let item_of = |id: ObjectId| {
            let own = Some(store.layout(id).class.item).filter(|item| !item.is_native());
            store.program().item(own.or(store.name(id).filter(|_| store.parent(id) == ObjectId::NONE))?)
        };
        let item = std::iter::successors(store.exists(id).then_some(id), outer).find_map(item_of);
        let stack = item.map(|item| (item.name, item.anchor.at(item.span))).into_iter().collect();
        self.outbox.failures.push(Failure::new(Fault::new(message), stack));
    }

    /// Complains of a native field that code has taken below its `min`, such as a negative size.
    pub(crate) fn check_minimums(&mut self, id: ObjectId) {
        let layout = self.store.layout(id).clone();
        for (index, column) in layout.columns.iter().enumerate() {
            let field = &column.field;
            if let Some(least) = field.min.map(|least| least as f32)
                && field.key.is_native()
                && lowest(self.store.cell(id, index), &field.ty).is_some_and(|lowest| lowest < least)
            {
                self.complain(id, format!("`{}` must be at least {least}", field.key));
                return;
            }
        }
    }
}

/// A number, or the least lane of a vector.
fn lowest(cell: Cell, ty: &Type) -> Option<f32> {
    match ty {
        Type::Float => Some(f32::read(cell)),
        Type::Int => Some(i64::read(cell) as f32),
        Type::Vector(vector) => Vec4::read(cell).to_array().into_iter().take(vector.lanes().len()).reduce(f32::min),
        _ => None,
    }
}

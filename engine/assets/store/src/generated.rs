//! Keeps the generated meshes up to date.

use std::collections::BTreeSet;
use std::sync::Arc;

use lindwurm_base::{Name, native};
use lindwurm_program::{ItemKind, Program};
use web_time::Instant;

use crate::slot::Key;
use crate::{Assets, Task, recipes};

#[derive(Default)]
pub(crate) struct Generated {
    names: BTreeSet<Name>,
    /// It holds nothing else.
    made: Arc<Assets>,
    making: Option<Task<Assets>>,
}

impl Generated {
    /// Takes in the items that have changed, and says whether any mesh may have.
    pub fn note(&mut self, program: &Program, items: &[Name]) -> bool {
        let is_mesh_class = |name: &Name| {
            program.item(*name).is_some_and(|item| item.kind == ItemKind::Class) && program.is_a(*name, native!("Mesh"))
        };
        let heirs = program.graph.built_from(items.iter().copied().filter(is_mesh_class).collect());
        let mut changed = false;
        for &name in items.iter().chain(&heirs) {
            let class = program.item(name).and_then(|item| item.object()).map(|object| object.class);
            changed |= self.names.remove(&name) || class.is_some_and(|class| program.is_a(class, native!("Mesh")));
            if class.is_some_and(|class| program.is_a(class, native!("GeneratedMesh"))) {
                self.names.insert(name);
            }
        }
        changed
    }

    /// Makes those that have changed. With a deadline a worker does, and is waited for until then.
    pub fn remake(&mut self, program: &Program, of_files: &Assets, deadline: Option<Instant>) {
        let (program, names, before) = (program.clone(), self.names.clone(), self.made.clone());
        let of_files = of_files.clone();
        let make = move || recipes::make(&program, &names, &before, of_files);
        self.making = None;
        match deadline.filter(|_| !self.names.is_empty()) {
            Some(deadline) => {
                let task = self.making.insert(Task::spawn(make));
                task.wait_until(deadline);
                self.take_arrived();
            }
            None => self.made = make().into(),
        }
    }

    pub fn has_arrived(&self) -> bool {
        self.making.as_ref().is_some_and(Task::is_done)
    }

    /// Gives the names of those that the worker has changed, if it has ended.
    pub fn take_arrived(&mut self) -> Vec<Name> {
        let Some(made) = self.making.take_if(|task| task.is_done()).and_then(|task| task.take()) else {
            return Vec::new();
        };
        let before = std::mem::replace(&mut self.made, made.into());
        let differs = |name: &Name| {
            let slot = |assets: &Assets| assets.slots.get(&Key::Generated(*name)).map(Arc::as_ptr);
            slot(&before) != slot(&self.made) || before.flaw(*name) != self.made.flaw(*name)
        };
        self.names.iter().copied().filter(differs).collect()
    }

    pub fn is_being_made(&self) -> bool {
        self.making.is_some()
    }

    /// Whether there is one of which no version has been made yet.
    pub fn lacks_any(&self) -> bool {
        self.is_being_made() && self.names.iter().any(|&name| !self.made.slots.contains_key(&Key::Generated(name)))
    }

    pub fn add_to(&self, assets: &mut Assets) {
        for &name in &self.names {
            let key = Key::Generated(name);
            assets.slots.extend(self.made.slots.get(&key).map(|slot| (key, slot.clone())));
            assets.flaws.extend(self.made.flaw(name).map(|flaw| (name, flaw.clone())));
        }
    }
}

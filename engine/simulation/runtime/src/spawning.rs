//! Finishing new objects, and starting them.

use lindwurm_base::{Name, native};
use lindwurm_program::Blueprint;
use lindwurm_vm::{Cell, Fault, ObjectId, Outcome};
use lindwurm_world::Batch;

use crate::World;
use crate::bindings::Errors;
use crate::feature::class_hook;
use crate::run::Run;

impl World {
    /// Links a batch's objects, and has those that build children do so. Gives all live objects that were made.
    pub(crate) fn finish(&mut self, mut batch: Batch) -> Vec<ObjectId> {
        self.store.link(&mut batch);
        for builder in batch.take_builders() {
            if let Some(build) = class_hook(self.store.layout(builder), |hooks| hooks.build_children) {
                let mut children = Batch::default();
                build(self, builder, &mut children);
                batch.created.extend(self.finish(children));
            }
        }
        batch.created
    }

    /// Makes an object below `parent`, or else in the scene. It waits for [`Run::start_spawned`].
    pub(crate) fn spawn(&mut self, class: Name, parent: ObjectId) -> Outcome<ObjectId> {
        let program = self.store.program().clone();
        let Some(blueprint) = Blueprint::of_class(&program, class).filter(|blueprint| !blueprint.class.is_abstract)
        else {
            return Err(Fault::new(format!("`{class}` is abstract, so it cannot be spawned")));
        };
        let parent = if parent == ObjectId::NONE { self.store.scene() } else { parent };
        self.store.check_exists(parent)?;
        self.store.check_place(class, parent)?;
        let mut batch = Batch::default();
        let id = self.store.create(&blueprint, parent, ObjectId::NONE, &mut batch);
        self.store.set_modified(id, true);
        self.dispatch.unstarted = self.finish(batch);
        if !self.store.is_live(parent) {
            self.store.despawn(id);
        }
        Ok(id)
    }
}

impl Run<'_> {
    /// Runs the `start` handlers of new objects and enters their initial states, each class in its turn.
    pub fn start(&mut self, mut created: Vec<ObjectId>) {
        let store = &mut self.world.store;
        created.retain(|&id| store.exists(id));
        for &id in &created {
            if !store.layout(id).has_start_code {
                store.set_started(id, true);
            }
        }
        created.retain(|&id| store.layout(id).has_start_code);
        created.sort_by_cached_key(|&id| (store.layout(id).turn(), store.creation_order(id)));
        for id in created {
            self.send(id, native!("start"), Cell::default());
            self.world.store.set_started(id, true);
            self.send(id, native!("enter"), Cell::default());
        }
    }

    /// Starts new objects between two passes over their own bindings.
    pub fn start_with_bindings(&mut self, created: Vec<ObjectId>) {
        let bindings = self.bindings_of(&created);
        self.evaluate_each(&bindings, Errors::Ignore);
        self.start(created);
        self.evaluate_each(&bindings, Errors::Report);
    }

    /// Starts what [`World::spawn`] has made.
    pub fn start_spawned(&mut self) {
        let created = std::mem::take(&mut self.world.dispatch.unstarted);
        self.start_with_bindings(created);
    }
}

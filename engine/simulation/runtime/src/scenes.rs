//! Going from one scene to the next.

use std::rc::Rc;

use lindwurm_vm::ObjectId;
use lindwurm_world::{Batch, Life};

use crate::bindings::Errors;
use crate::feature::hooks;
use crate::run::Run;

impl Run<'_> {
    /// Leaves the scene that runs, and starts this one afresh. `created` are other new objects, which start with it.
    pub fn load_scene(&mut self, scene: ObjectId, mut created: Vec<ObjectId>) {
        let program = self.world.store.program().clone();
        let Some(blueprint) = self.world.store.name(scene).and_then(|name| program.object(name)) else { return };
        let _span = tracing::info_span!("load", scene = %self.world.store.describe(scene)).entered();
        let left = self.leave_scene();
        let world = &mut *self.world;
        let is_staged = world.state.prepared_scene == Some(scene) && scene != left;
        if is_staged {
            world.stage_scene(i64::MAX);
        }
        world.store.set_scene(scene);
        // The scene that is left can be prepared only now.
        if let Some(prepared) = world.state.prepared_scene.take_if(|prepared| [scene, left].contains(prepared)) {
            world.prepare((prepared != scene).then_some(prepared));
        }
        world.state.switched_off.clear();
        if !world.state.set_aside.is_empty() {
            let set_aside = Rc::make_mut(&mut world.state.set_aside);
            set_aside.forget_scene(left);
            set_aside.forget_scene(scene);
        }
        world.store.set_life(scene, Life::Alive);
        world.store.set_started(scene, false);
        let mut batch = Batch::default();
        world.store.reset_fields(scene, &blueprint, &mut batch);
        if is_staged {
            created.extend(world.wake(scene));
        } else {
            world.store.create_parts(scene, &blueprint, &mut batch);
        }
        created.extend(world.finish(batch));
        created.push(scene);
        self.evaluate_bindings(Errors::Ignore);
        self.start(created);
        for hook in hooks(|feature| feature.scene_started) {
            hook(self);
        }
        self.evaluate_bindings(Errors::Report);
    }

    /// Gives the scene, which may be none or dead.
    fn leave_scene(&mut self) -> ObjectId {
        let store = &mut self.world.store;
        let scene = store.scene();
        if store.exists(scene) {
            store.despawn_children(scene);
            store.set_life(scene, Life::Dormant);
            store.set_started(scene, false);
        }
        store.remove_dying();
        for hook in hooks(|feature| feature.scene_left) {
            hook(self.world);
        }
        scene
    }
}

//! Going from one scene to the next.

use std::rc::Rc;

use lindwurm_base::native;
use lindwurm_vm::Cell;
use lindwurm_vm::ObjectId;
use lindwurm_world::Role;
use lindwurm_world::{Batch, Life};
use serde::{Deserialize, Serialize};

use crate::World;
use crate::bindings::Errors;
use crate::events::Pausing;
use crate::feature::class_hook;
use crate::feature::hooks;
use crate::run::Run;

/// What becomes of the scene that is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Transition {
    /// It ends, and the next starts afresh.
    #[default]
    Load,
    /// It is suspended, and the next starts afresh.
    Push,
    /// It ends, and the next goes on from where it was suspended.
    Pop,
}

/// A scene that waits, with all that is in it dormant.
#[derive(Clone)]
pub(crate) struct Suspended {
    pub scene: ObjectId,
    /// The entities that touched. Physics forgets them, and they must not hear of it again.
    pub contacts: Vec<[ObjectId; 2]>,
}

impl World {
    /// The one that was suspended last comes last.
    pub fn suspended_scenes(&self) -> impl DoubleEndedIterator<Item = ObjectId> {
        let scenes = self.state.suspended.iter().map(|suspended| suspended.scene);
        scenes.filter(|&scene| self.store.is_a(scene, native!("Scene")))
    }

    pub(crate) fn is_suspended(&self, scene: ObjectId) -> bool {
        self.suspended_scenes().any(|suspended| suspended == scene)
    }

    fn end_scene(&mut self, scene: ObjectId) {
        let (store, state) = (&mut self.store, &mut self.state);
        if store.exists(scene) {
            store.despawn_children(scene);
            store.set_life(scene, Life::Dormant);
            store.set_started(scene, false);
        }
        state.tasks.forget_object(scene, state.tick);
        state.tasks.forget_dying(store, state.tick);
        store.remove_dying();
    }

    /// Wakes what was live when its scene was suspended, and gives those that edits have added since.
    fn wake_suspended(&mut self, scene: ObjectId) -> Vec<ObjectId> {
        let (mut waiting, mut unstarted) = (vec![scene], Vec::new());
        while let Some(id) = waiting.pop() {
            let keeps_entities_asleep = class_hook(self.store.layout(id), |hooks| hooks.is_loaded)
                .is_some_and(|is_loaded| !is_loaded(self, id));
            let store = &mut self.store;
            store.set_life(id, Life::Alive);
            unstarted.extend((!store.has_started(id)).then_some(id));
            let wakes = |&child: &ObjectId| {
                store.life(child) == Some(Life::Dormant)
                    && !(keeps_entities_asleep && store.role(child) == Some(Role::Entity))
            };
            waiting.extend(store.all_children(id).filter(wakes));
        }
        unstarted.sort_unstable();
        unstarted
    }
}

impl Run<'_> {
    pub fn change_scene(&mut self, scene: ObjectId, transition: Transition) {
        let is_suspended = self.world.is_suspended(scene);
        match transition {
            Transition::Pop if is_suspended => self.resume_scene(scene),
            Transition::Push if !is_suspended && scene != self.world.store.scene() => {
                self.suspend_scene();
                self.load_scene(scene, Vec::new());
            }
            _ => self.load_scene(scene, Vec::new()),
        }
    }

    fn suspend_scene(&mut self) {
        self.broadcast(native!("scene_suspended"), Cell::default(), Pausing::Ignored);
        self.remove_dying();
        let (scene, world) = (self.world.store.scene(), &mut *self.world);
        let (mut waiting, mut contacts) = (vec![scene], std::mem::take(&mut world.state.resumed_contacts));
        while let Some(id) = waiting.pop() {
            contacts.extend(world.features.physics.touching(id).filter(|&other| id < other).map(|other| [id, other]));
            world.store.set_life(id, Life::Dormant);
            waiting.extend(world.store.all_children(id));
        }
        contacts.sort_unstable();
        world.state.suspended.push(Suspended { scene, contacts });
        world.state.prepared_scene.take_if(|prepared| *prepared == scene);
    }

    fn resume_scene(&mut self, scene: ObjectId) {
        let left = self.leave_scene();
        let world = &mut *self.world;
        world.store.set_scene(scene);
        if let Some(prepared) = world.state.prepared_scene.take_if(|prepared| *prepared == left) {
            world.prepare(Some(prepared));
        }
        if !world.state.set_aside.is_empty() {
            Rc::make_mut(&mut world.state.set_aside).forget_scene(left);
        }
        let own = world.state.suspended.extract_if(.., |suspended| suspended.scene == scene).last();
        world.state.resumed_contacts = own.map(|own| own.contacts).unwrap_or_default();
        let added = world.wake_suspended(scene);
        self.evaluate_bindings(Errors::Ignore);
        self.start(added);
        self.broadcast(native!("scene_resumed"), Cell::default(), Pausing::Ignored);
        self.evaluate_bindings(Errors::Report);
    }

    /// Leaves the scene that runs, and starts this one afresh. `created` are other new objects, which start with it.
    pub fn load_scene(&mut self, scene: ObjectId, mut created: Vec<ObjectId>) {
        let program = self.world.store.program().clone();
        let Some(blueprint) = self.world.store.name(scene).and_then(|name| program.object(name)) else { return };
        let _span = tracing::info_span!("load", scene = %self.world.store.describe(scene)).entered();
        if self.world.is_suspended(scene) {
            self.world.state.suspended.retain(|suspended| suspended.scene != scene);
            self.world.end_scene(scene);
        }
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
            if world.state.suspended.iter().all(|suspended| suspended.scene != left) {
                set_aside.forget_scene(left);
            }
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
        let scene = self.world.store.scene();
        if !self.world.is_suspended(scene) {
            self.world.end_scene(scene);
        }
        self.world.state.resumed_contacts.clear();
        for hook in hooks(|feature| feature.scene_left) {
            hook(self.world);
        }
        scene
    }
}

//! Scenes, saves and `print`.

use lindwurm_vm::List;
use lindwurm_vm::{Fault, ObjectId, Outcome, Work};

use crate::Request;
use crate::native::{Existing, Generic, Native, native_fn};
use crate::{Transition, World};

pub(super) const NATIVES: &[Native] = &[
    native_fn!("Game.scene", |run, _, _this: ObjectId| -> ObjectId { run.world.store.scene() }),
    native_fn!("load(Scene)", |run, _, scene: Existing| go_to(run.world, scene, Transition::Load)?),
    native_fn!("push_scene(Scene)", |run, _, scene: Existing| {
        if coming_scenes(run.world).contains(&scene) {
            let name = run.world.store.describe(scene);
            return Err(Fault::new(format!("`{name}` is under way already, and there is only one of each scene")));
        }
        go_to(run.world, scene, Transition::Push)?;
    }),
    native_fn!("pop_scene()", |run, _| {
        let below = coming_scenes(run.world).into_iter().nth_back(1);
        let below = below.ok_or_else(|| Fault::new("no scene is suspended; `push_scene` suspends one"))?;
        go_to(run.world, below, Transition::Pop)?;
    }),
    native_fn!("Game.suspended_scenes", |run, _, _this: ObjectId| -> List<ObjectId> {
        run.world.suspended_scenes().collect()
    }),
    native_fn!("prepare(Scene)", |run, frame, scene: Existing| {
        if run.world.is_suspended(scene) {
            return Err(Fault::new("a suspended scene cannot be prepared; `pop_scene` returns to it at once"));
        }
        if run.world.state.prepared_scene != Some(scene) {
            run.world.prepare(Some(scene));
            frame.spend(Work::Turns(8 * run.world.store.part_slots(scene).len()));
        }
    }),
    native_fn!("Game.loading_progress", |run, frame, _this: ObjectId| -> f64 {
        frame.spend(Work::Items(run.world.staged_scene().map_or(0, |scene| run.world.store.part_slots(scene).len())));
        run.world.loading_progress()
    }),
    native_fn!("save(string)", |run, _, slot: String| run.world.state.requests.push(Request::Save(checked(slot)?))?),
    native_fn!("restore(string)", |run, _, slot: String| {
        run.world.state.requests.push(Request::Restore(checked(slot)?))?;
    }),
    native_fn!("delete_save(string)", |run, _, slot: String| {
        run.world.state.requests.push(Request::Delete(checked(slot)?))?;
    }),
    native_fn!("hit_stop(float)", |run, _, seconds: f32| {
        const LONGEST: f32 = 2.0;
        run.world.outbox.hit_stop = run.world.outbox.hit_stop.max(seconds).min(LONGEST);
    }),
    native_fn!("quit()", |run, _| {
        run.world.note_leaver();
        run.world.state.requests.push(Request::Quit)?;
    }),
    native_fn!("in_preview()", |run, _| -> bool { crate::preview::is_preview(&run.world.store) }),
    native_fn!("print(T)", |run, frame, value: Generic| {
        let line = run.machine.arguments(frame).shown(value, run.world)?;
        frame.spend(Work::Copied(line.len()));
        run.world.outbox.print(line);
    }),
];

/// The suspended scenes and then the one that runs, once all that this tick has asked for is done.
fn coming_scenes(world: &World) -> Vec<ObjectId> {
    let mut scenes: Vec<_> = world.suspended_scenes().chain([world.store.scene()]).collect();
    let later =
        world.state.requests.loads().filter_map(|(name, transition)| Some((world.store.global(name)?, transition)));
    for (scene, transition) in world.state.next_scene.into_iter().chain(later) {
        if transition != Transition::Push {
            scenes.pop();
        }
        scenes.retain(|&other| other != scene);
        scenes.push(scene);
    }
    scenes
}

/// A `load` takes the place of the `load` just before it. All else is done in turn.
fn go_to(world: &mut World, scene: ObjectId, transition: Transition) -> Outcome {
    let follows_another = world
        .state
        .next_scene
        .is_some_and(|(_, earlier)| (earlier, transition) != (Transition::Load, Transition::Load));
    match world.store.name(scene).filter(|_| follows_another || world.state.requests.delay_loading()) {
        Some(name) => world.state.requests.push(Request::Load(name, transition))?,
        None => world.state.next_scene = Some((scene, transition)),
    }
    Ok(())
}

/// A slot becomes a file's name, so it can hold nothing that leads out of the folder of saves.
fn checked(slot: String) -> Outcome<String> {
    const LONGEST: usize = 64;
    let is_plain = slot.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, ' ' | '-' | '_'));
    if !is_plain || !(1..=LONGEST).contains(&slot.chars().count()) {
        return Err(Fault::new(format!("a slot's name has 1 to {LONGEST} letters, digits, spaces, `-` and `_`")));
    }
    Ok(slot)
}

//! Beginning tasks, and letting them go on.

use std::sync::Arc;

use lindwurm_base::{Name, Place};
use lindwurm_program::code::Function;
use lindwurm_program::{Program, Site, Type};
use lindwurm_vm::{Cell, Failure, Fault, Flat, ObjectId, Objects, Outcome, Progress, Ref};

use super::{Task, TaskId, Wait, results};
use crate::World;
use crate::run::{HandlerId, Run};

pub(super) const MOST_TASKS: usize = 1_000_000;
const MOST_FRAMES: usize = 1000;

/// What the code that is running has asked for since it last waited.
#[derive(Default)]
pub(crate) struct Running {
    /// `None` with frames that have begun to wait means that the innermost gives up.
    pub(super) wait: Option<Wait>,
    pub(super) children: Vec<TaskId>,
    /// `None` for a handler that has not waited yet.
    pub task: Option<TaskId>,
    /// Its calls of `pace`.
    pub paced: i64,
}

/// The function and the `await` at which a frame stands.
pub(crate) fn place_of(program: &Program, site: &Site) -> Option<(Name, Place)> {
    let function = program.code(&site.code)?;
    let point = function.waits.iter().find(|point| point.site.wait == site.wait)?;
    Some((function.name, function.anchor.at(function.spans[point.call.index()])))
}

/// Makes a task of a handler that has begun to wait.
pub(crate) fn adopt(world: &mut World, frames: Vec<Ref>) {
    let Some(root) = frames.first().and_then(Ref::closure) else { return };
    let task = Task::new(root.object().unwrap_or(world.store.scene()), root.site.code.in_state);
    let (id, running) = (world.state.tasks.next_id(), &mut world.dispatch.running);
    // The handler may have been called from inside a task, which goes on running.
    let own =
        Running { wait: running.wait.take(), children: std::mem::take(&mut running.children), ..Running::default() };
    park(world, id, Task { frames, ..task }, own);
}

fn park(world: &mut World, id: TaskId, mut task: Task, running: Running) {
    let (tasks, store, tick) = (&mut world.state.tasks, &mut world.store, world.state.tick);
    let (owner, is_held, innermost) = (task.owner, task.is_held, task.frames.len().saturating_sub(1));
    for &child in &running.children {
        tasks.change(child, |child| (child.owner, child.is_held) = (owner, is_held));
        tasks.unsorted.push(child);
    }
    task.children.extend(running.children);
    task.children.retain(|child| tasks.all.contains_key(child));
    let gives_up = running.wait.is_none();
    task.wait = running.wait.unwrap_or(Wait::Running);
    if task.rests(store) {
        tasks.unsorted.push(id);
    }
    tasks.put(id, task);
    if !store.exists(owner) {
        return tasks.end(id, tick);
    }
    // A chunk that unloads keeps what has been changed, and only that.
    store.set_modified(owner, true);
    if gives_up {
        tasks.cut(id, innermost, tick);
    }
}

/// Runs a function value as a task of its own, as far as its first wait.
pub(super) fn begin(run: &mut Run, function: Ref, starter: ObjectId) -> Outcome<TaskId> {
    check_room(run.world)?;
    let world = &mut *run.world;
    let owner = if world.store.exists(starter) { starter } else { world.store.scene() };
    let (id, in_state) = (world.state.tasks.next_id(), function.closure().is_some_and(|it| it.site.code.in_state));
    world.state.tasks.put(id, Task { frames: vec![function], ..Task::new(owner, in_state) });
    go_on(run, id, Beginning::Start);
    // What `start enemy.attack()` begins is the enemy's.
    let own = run.world.state.tasks.all.get(&id).and_then(|task| task.frames.first()?.closure()?.object());
    if let Some(own) = own.filter(|&own| own != owner) {
        run.world.state.tasks.change(id, |task| (task.owner, task.in_state) = (own, false));
        run.world.state.tasks.unsorted.push(id);
    }
    Ok(id)
}

pub(super) fn check_room(world: &World) -> Outcome {
    if world.state.tasks.len() >= MOST_TASKS {
        return Err(Fault::new(format!("at most {MOST_TASKS} tasks can wait at once")));
    }
    Ok(())
}

/// How a task's innermost frame is entered.
enum Beginning<'a> {
    Start,
    /// With what its `await` gives. With nothing, it goes on only if it can do without.
    Given(Option<Flat>),
    /// This function takes the place of a frame that is gone.
    Restart(&'a Arc<Function>, &'a [Flat]),
}

fn result_at(frame: &Ref) -> Option<&Type> {
    Some(&frame.closure()?.site.wait.as_ref()?.result)
}

/// Runs a task's frames from the innermost out, until one waits again or all have returned.
fn go_on(run: &mut Run, id: TaskId, mut beginning: Beginning) {
    let Some(mut task) = run.world.state.tasks.take(id) else { return };
    let is_dead = |frame: &Ref| frame.closure().and_then(|it| it.object()).is_some_and(|own| !run.world.is_alive(own));
    if let Some(dead) = task.frames.iter().position(is_dead).filter(|_| matches!(beginning, Beginning::Given(_))) {
        task.frames.truncate(dead);
        beginning = Beginning::Given(None);
    }
    run.world.state.tasks.put(id, Task { wait: Wait::Running, given: Ref::default(), ..task });
    let own = Running { task: Some(id), ..Running::default() };
    let (outer, mut last) = (std::mem::replace(&mut run.world.dispatch.running, own), None);
    while let Some(task) = run.world.state.tasks.all.get_mut(&id) {
        let (site, progress) = match std::mem::replace(&mut beginning, Beginning::Given(None)) {
            Beginning::Restart(function, values) => {
                (function.entry.clone(), run.machine.restart(run.world, function, values))
            }
            entered => {
                let Some((frame, site)) =
                    task.frames.pop().and_then(|frame| Some((frame.clone(), frame.closure()?.site.clone())))
                else {
                    finish(run.world, id, last.take());
                    break;
                };
                last = None;
                let given = match (entered, result_at(&frame)) {
                    (Beginning::Given(Some(given)), _) => given,
                    (_, Some(ty)) if *ty != Type::Unit && !ty.is_optional() => continue,
                    _ => Flat::default(),
                };
                (site, run.machine.resume(run.world, frame, given.whole()))
            }
        };
        let callers = run.world.state.tasks.get(id).map_or(0, |task| task.frames.len());
        match progress {
            Ok(Progress::Returned(value)) if callers == 0 => {
                last = Some(results::kept(value.whole(), &site.ty.result)).filter(|_| site.ty.result != Type::Unit);
            }
            Ok(Progress::Returned(value)) => beginning = Beginning::Given(Some(value)),
            Ok(Progress::Waiting(inner)) if callers + inner.len() > MOST_FRAMES => {
                let fault = Fault::new(format!("calls that wait are nested more than {MOST_FRAMES} deep"));
                fail(run, id, &site, Failure::new(fault, Vec::new()));
            }
            Ok(Progress::Waiting(inner)) => {
                if let Some(mut task) = run.world.state.tasks.take(id) {
                    let running = std::mem::take(&mut run.world.dispatch.running);
                    task.frames.extend(inner);
                    park(run.world, id, task, running);
                }
                break;
            }
            Err(failure) => fail(run, id, &site, failure),
        }
    }
    for child in std::mem::replace(&mut run.world.dispatch.running, outer).children {
        run.world.state.tasks.end(child, run.world.state.tick);
    }
    run.after_handler(None);
}

fn finish(world: &mut World, id: TaskId, result: Option<Ref>) {
    world.state.tasks.results.extend(result.map(|result| (id, result)));
    world.state.tasks.end(id, world.state.tick);
}

/// `site` is where the failed frame was entered.
fn fail(run: &mut Run, id: TaskId, site: &Site, mut failure: Failure) {
    let program = run.world.store.program();
    let callers = run.world.state.tasks.get(id).map_or(&[][..], |task| &task.frames);
    let sites = || callers.iter().filter_map(Ref::closure).map(|frame| &*frame.site);
    failure.stack.extend(sites().rev().filter_map(|site| place_of(program, site)));
    if failure.fault.is_over_budget() && !run.machine.is_busy() {
        let root = program.code(&sites().next().unwrap_or(site).code);
        run.world.state.switched_off.extend(root.map(|function| HandlerId::of(function)));
    }
    run.world.report(failure);
    run.world.state.tasks.end(id, run.world.state.tick);
}

/// Lets the tasks go on whose tick has come, in the order in which they were due and had begun.
pub(crate) fn run_due(run: &mut Run) {
    let tick = run.world.state.tick;
    run.world.state.tasks.sort_resting(&run.world.store, tick);
    // Tasks can wake each other without end, and then go on with that in the next tick.
    for _ in 0..2 * run.world.state.tasks.len() + 1024 {
        let (tasks, store) = (&mut run.world.state.tasks, &run.world.store);
        let Some(&(_, id)) = tasks.by_tick.first().filter(|&&(due, _)| due <= tick) else { break };
        let task = &tasks.all[&id];
        if !store.is_alive(task.owner) {
            tasks.end(id, tick);
        } else if task.rests(store) {
            tasks.change(id, |task| task.wait = Wait::Resting { ticks: 1 });
            tasks.unsorted.push(id);
        } else {
            let given = task.frames.last().and_then(result_at).and_then(|ty| results::read(store, &task.given, ty));
            go_on(run, id, Beginning::Given(given));
        }
    }
    run.world.state.tasks.drop_unreachable_results(&run.world.store);
}

/// Gives an event to the tasks that waited for it when it was sent. One that rests misses the engine's events, and gets
/// the game's own when it goes on.
pub(crate) fn deliver(run: &mut Run, listeners: Vec<TaskId>, event: Name, fields: Cell) {
    for id in listeners {
        let (tasks, store) = (&mut run.world.state.tasks, &run.world.store);
        let Some(task) = tasks.all.get(&id).filter(|task| matches!(task.wait, Wait::Event(own, _) if own == event))
        else {
            continue;
        };
        let Some(ty) = task.frames.last().and_then(result_at) else { continue };
        if !task.rests(store) {
            let given = std::iter::once(fields.first(ty.size())).collect();
            go_on(run, id, Beginning::Given(Some(given)));
        } else if !event.is_native() {
            tasks.wake(id, run.world.state.tick, results::kept(fields, ty));
        }
    }
}

/// Runs a function from its start as a task's innermost frame.
pub(crate) fn restart(run: &mut Run, id: TaskId, function: &Arc<Function>, values: &[Flat]) {
    go_on(run, id, Beginning::Restart(function, values));
}

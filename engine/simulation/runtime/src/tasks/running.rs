//! Beginning tasks, and letting them go on.

use lindwurm_base::{Name, Place};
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
    /// How many calls were under way when the task went on.
    depth: usize,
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
        tasks.change(child, |child| (child.owner, child.in_state, child.is_held) = (owner, false, is_held));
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

/// The object of the handler or the task that is running, and whether that ends with its state.
fn present_owner(run: &Run) -> Option<(ObjectId, bool)> {
    let running = &run.world.dispatch.running;
    let task =
        running.task.filter(|_| running.depth == run.machine.floor()).and_then(|id| run.world.state.tasks.get(id));
    task.map(|task| (task.owner, task.in_state))
        .or_else(|| run.machine.handler().map(|(object, code)| (object, code.in_state)))
}

/// Runs a function value as a task of its own, as far as its first wait. Says whether it has returned already. `starter`
/// is the `self` of the code that starts it, if that has one.
pub(super) fn begin(run: &mut Run, function: Ref, starter: ObjectId) -> Outcome<(TaskId, bool)> {
    check_room(run.world)?;
    let (present, world) = (present_owner(run), &mut *run.world);
    let owner = [starter]
        .into_iter()
        .chain(present.map(|(owner, _)| owner))
        .find(|&own| world.store.exists(own))
        .unwrap_or(world.store.scene());
    let in_state = present == Some((owner, true)) || function.closure().is_some_and(|it| it.site.code.in_state);
    let id = world.state.tasks.next_id();
    world.state.tasks.put(id, Task { frames: vec![function], ..Task::new(owner, in_state) });
    let has_returned = go_on(run, id, Beginning::Start);
    // What `start enemy.attack()` begins is the enemy's.
    let tasks = &mut run.world.state.tasks;
    let own = tasks.all.get(&id).and_then(|task| task.frames.first()?.closure()?.object());
    if let Some(own) = own.filter(|&own| own != owner) {
        for id in tasks.family(id) {
            tasks.change(id, |task| (task.owner, task.in_state) = (own, false));
            tasks.unsorted.push(id);
        }
    }
    Ok((id, has_returned))
}

pub(super) fn check_room(world: &World) -> Outcome {
    if world.state.tasks.len() >= MOST_TASKS {
        return Err(Fault::new(format!("at most {MOST_TASKS} tasks can wait at once")));
    }
    Ok(())
}

/// How a task's innermost frame is entered.
enum Beginning {
    Start,
    /// With what its `await` gives. With nothing, it goes on only if it can do without.
    Given(Option<Flat>),
}

fn result_at(frame: &Ref) -> Option<&Type> {
    Some(&frame.closure()?.site.wait.as_ref()?.result)
}

/// Whether the handler that a task began with has overrun its budget, in this task or another.
fn is_switched_off(run: &Run, task: &Task) -> bool {
    let root = || run.world.store.program().code(&task.frames.first()?.closure()?.site.code);
    !run.world.state.switched_off.is_empty() && root().is_some_and(|root| run.is_switched_off(root))
}

/// Runs a task's frames from the innermost out, until one waits again or all have returned. Says whether they have.
fn go_on(run: &mut Run, id: TaskId, mut beginning: Beginning) -> bool {
    let Some(mut task) = run.world.state.tasks.take(id) else { return false };
    let is_dead = |frame: &Ref| frame.closure().and_then(|it| it.object()).is_some_and(|own| !run.world.is_alive(own));
    let dead = task.frames.iter().position(is_dead).filter(|_| matches!(beginning, Beginning::Given(_)));
    if let Some(dead) = dead.or(is_switched_off(run, &task).then_some(0)) {
        task.frames.truncate(dead);
        beginning = Beginning::Given(None);
    }
    run.world.state.tasks.put(id, Task { wait: Wait::Running, given: Ref::default(), ..task });
    let own = Running { task: Some(id), depth: run.machine.depth(), ..Running::default() };
    let (outer, mut last, mut has_returned) = (std::mem::replace(&mut run.world.dispatch.running, own), None, false);
    while let Some(task) = run.world.state.tasks.all.get_mut(&id) {
        let Some((site, frame)) = task.frames.pop().and_then(|frame| Some((frame.closure()?.site.clone(), frame)))
        else {
            run.world.state.tasks.results.extend(last.take().map(|result| (id, result)));
            run.world.state.tasks.conclude(id, run.world.state.tick, has_returned);
            break;
        };
        let progress = match (std::mem::replace(&mut beginning, Beginning::Given(None)), result_at(&frame)) {
            (Beginning::Start, _) => run.machine.resume(run.world, frame, Cell::default()),
            // An edit has taken its `await` away.
            (Beginning::Given(_), None) => run.machine.restart(run.world, frame),
            (Beginning::Given(Some(given)), _) => run.machine.resume(run.world, frame, given.whole()),
            (Beginning::Given(None), Some(ty)) if *ty != Type::Unit && !ty.is_optional() => continue,
            (Beginning::Given(None), Some(_)) => run.machine.resume(run.world, frame, Cell::default()),
        };
        let callers = run.world.state.tasks.get(id).map_or(0, |task| task.frames.len());
        match progress {
            Ok(Progress::Returned(value)) if callers == 0 => {
                has_returned = true;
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
    has_returned
}

/// `site` is where the failed frame was entered.
fn fail(run: &mut Run, id: TaskId, site: &Site, mut failure: Failure) {
    let program = run.world.store.program();
    let callers = run.world.state.tasks.get(id).map_or(&[][..], |task| &task.frames);
    let sites = || callers.iter().filter_map(Ref::closure).map(|frame| &*frame.site);
    failure.stack.extend(sites().rev().filter_map(|site| place_of(program, site)));
    if failure.fault.is_over_budget() && !run.machine.is_busy() {
        let root = program.code(&sites().next().unwrap_or(site).code);
        let root = root.filter(|root| !run.is_switched_off(root)).map(|root| HandlerId::of(root));
        run.world.state.switched_off.extend(root);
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

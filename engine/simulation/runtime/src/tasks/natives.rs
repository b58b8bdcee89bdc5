//! What `await` and `start` compile to, and the functions of a task.

use lindwurm_base::Name;
use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_vm::{Fault, List, NativeFrame, ObjectId, Outcome, Ref, Work};

use super::Settled;
use super::running::{begin, check_room};
use super::{TaskId, Wait, results};
use crate::behaviour::SLACK;
use crate::native::{Generic, Native, native_fn};
use crate::run::Run;

pub(crate) const NATIVES: &[Native] = &[
    native_fn!("wait(float)", |run, _, seconds: f64| {
        if seconds.is_nan() {
            return Err(Fault::new("the time to wait cannot be NaN"));
        }
        sleep(run, ticks_of(seconds))?;
    }),
    native_fn!("#next_tick", |run, _| sleep(run, 1)?),
    native_fn!("pace(int)", |run, _, calls: i64| {
        run.world.dispatch.running.paced += 1;
        if run.world.dispatch.running.paced >= calls {
            sleep(run, 1)?;
        }
    }),
    native_fn!("#listen", |run, _, event: Option<Name>, object: ObjectId| {
        if object != ObjectId::NONE {
            run.world.store.check_exists(object)?;
        }
        suspend(run, event.map(|event| Wait::Event(event, object)))?;
    }),
    native_fn!("#abandon", |run, _| suspend(run, None)?),
    native_fn!("#join", |run, frame, task: Generic| {
        let wait = Wait::All(vec![id(run, frame, task)]);
        join(run, frame, wait)?;
    }),
    native_fn!("#join_all", |run, frame, tasks: List<i64>| join(run, frame, Wait::All(ids(frame, &tasks)))?),
    native_fn!("#join_first", |run, frame, tasks: List<i64>| {
        if tasks.is_empty() {
            return Err(Fault::new("there is no first of no tasks"));
        }
        join(run, frame, Wait::First(ids(frame, &tasks)))?;
    }),
    native_fn!("#begin", |run, _, function: Ref, starter: ObjectId| -> i64 {
        begin(run, function, starter)?.0.0 as i64
    }),
    native_fn!("#begin_child", |run, _, function: Ref, starter: ObjectId| -> i64 {
        let (child, has_returned) = begin(run, function, starter)?;
        run.world.dispatch.running.children.push(child);
        let is_dropped = !has_returned && run.world.state.tasks.get(child).is_none();
        if is_dropped { TaskId::DROPPED } else { child }.0 as i64
    }),
    native_fn!("cancel(task)", |run, frame, of: Generic| {
        let id = id(run, frame, of);
        run.world.state.tasks.end(id, run.world.state.tick);
    }),
    native_fn!("pause(task)", |run, frame, of: Generic| hold(run, frame, of, true)),
    native_fn!("resume(task)", |run, frame, of: Generic| hold(run, frame, of, false)),
    native_fn!("is_running(task)", |run, frame, of: Generic| -> bool {
        let id = id(run, frame, of);
        let store = &run.world.store;
        run.world.state.tasks.all.get(&id).is_some_and(|task| lindwurm_vm::Objects::is_alive(store, task.owner))
    }),
    native_fn!("result(task)", |run, frame, of: Generic| -> Generic {
        let id = id(run, frame, of);
        let mut arguments = run.machine.arguments(frame);
        let (ty, kept) = (arguments.result_type(), run.world.state.tasks.results.get(&id));
        let value = kept.and_then(|kept| results::read(&run.world.store, kept, ty));
        if let Some(value) = &value {
            arguments.spend(Work::Items(lindwurm_vm::values::weight(value.whole(), ty)));
        }
        arguments.give_optional(value.as_ref().map(|value| value.whole()), ty)?;
        Generic
    }),
];

/// At least one. It is as many as an `after` of the same length counts.
pub(crate) fn ticks_of(seconds: f64) -> u64 {
    const FOR_EVER: f64 = (1u64 << 60) as f64;
    (seconds * f64::from(TICKS_PER_SECOND) - SLACK).ceil().clamp(1.0, FOR_EVER) as u64
}

fn id(run: &mut Run, frame: &NativeFrame, argument: usize) -> TaskId {
    TaskId(run.machine.arguments(frame).get::<i64>(argument) as u64)
}

fn ids(frame: &NativeFrame, tasks: &List<i64>) -> Vec<TaskId> {
    frame.spend(Work::Turns(16 * tasks.len()));
    tasks.iter().map(|number| TaskId(number as u64)).collect()
}

fn suspend(run: &mut Run, wait: Option<Wait>) -> Outcome {
    check_room(run.world)?;
    run.world.dispatch.running.wait = wait;
    run.machine.suspend();
    Ok(())
}

fn sleep(run: &mut Run, ticks: u64) -> Outcome {
    suspend(run, Some(Wait::Until { tick: run.world.state.tick + ticks }))
}

/// Goes on at once if the tasks have ended already.
fn join(run: &mut Run, frame: &NativeFrame, mut wait: Wait) -> Outcome {
    let (state, running) = (&mut run.world.state, &mut run.world.dispatch.running);
    if let Wait::All(others) = &mut wait
        && !running.children.is_empty()
        && others.contains(&TaskId::DROPPED)
    {
        others.push(TaskId::DROPPED);
    }
    let Some(settled) = state.tasks.settled(&mut wait) else {
        const MOST_AWAITED: usize = 4_000_000;
        if matches!(&wait, Wait::First(others) | Wait::All(others) if state.tasks.awaited + others.len() > MOST_AWAITED)
        {
            return Err(Fault::new(format!(
                "all the lists of tasks that are waited for can hold at most {MOST_AWAITED} together"
            )));
        }
        return suspend(run, Some(wait));
    };
    for loser in running.children.drain(..) {
        state.tasks.end(loser, state.tick);
    }
    let Settled::Met(given) = settled else { return suspend(run, None) };
    given.closure().map_or(Ok(()), |index| run.machine.arguments(frame).give(index.values.words[0] as i64))
}

fn hold(run: &mut Run, frame: &NativeFrame, argument: usize, is_held: bool) {
    let mut waiting = vec![id(run, frame, argument)];
    let tasks = &mut run.world.state.tasks;
    while let Some(id) = waiting.pop() {
        if let Some(task) = tasks.all.get_mut(&id).filter(|task| task.is_held != is_held) {
            task.is_held = is_held;
            waiting.extend(&task.children);
            tasks.unsorted.push(id);
        }
    }
}

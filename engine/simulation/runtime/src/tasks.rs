//! Code that waits. A task is the frames of its calls, and what the innermost waits for. Tasks are found by their due
//! tick, their event or their objects, so one that sleeps costs a tick nothing.

mod natives;
mod results;
mod running;
mod saved;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use lindwurm_base::Name;
use lindwurm_vm::{DeepCopier, ObjectId, Ref};
use lindwurm_world::Store;
use serde::{Deserialize, Serialize};

pub(crate) use self::natives::{NATIVES, ticks_of};
pub(crate) use self::running::{Running, adopt, deliver, place_of, run_due};
pub(crate) use self::saved::SavedTasks;

/// Counts from 1, in the order in which tasks begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TaskId(pub u64);

impl TaskId {
    /// In a wait, in place of a child that has ended before its end, as with its object or an error.
    const DROPPED: Self = Self(u64::MAX);
}

/// How a wait for other tasks is over.
enum Settled {
    /// With what the `await` gives.
    Met(Ref),
    /// What it waits for can never come, so the waiting function ends too.
    Futile,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Wait {
    Running,
    Until {
        tick: u64,
    },
    /// What is left of an `Until` while the task rests.
    Resting {
        ticks: u64,
    },
    /// With no object for an event that goes to all.
    Event(Name, ObjectId),
    First(Vec<TaskId>),
    /// Those that have yet to end, or had not when it last looked.
    All(Vec<TaskId>),
}

#[derive(Clone)]
pub(crate) struct Task {
    /// It rests while this is paused, and ends with it.
    pub owner: ObjectId,
    /// It ends when its owner changes state.
    pub in_state: bool,
    pub is_held: bool,
    /// The outermost first.
    pub frames: Vec<Ref>,
    pub wait: Wait,
    /// What the innermost `await` is to give, as the one variable of a closure.
    pub given: Ref,
    /// What it runs for a `first_of` or `all_of`. They end with it.
    pub children: Vec<TaskId>,
}

impl Task {
    fn new(owner: ObjectId, in_state: bool) -> Self {
        Self {
            owner,
            in_state,
            is_held: false,
            frames: Vec::new(),
            wait: Wait::Running,
            given: Ref::default(),
            children: Vec::new(),
        }
    }

    fn rests(&self, store: &Store) -> bool {
        self.is_held || !store.is_live(self.owner) || store.is_paused(self.owner)
    }

    fn objects(&self) -> impl Iterator<Item = ObjectId> {
        let listened = if let Wait::Event(_, object) = self.wait { object } else { ObjectId::NONE };
        // The frames of one that runs come and go.
        let frames = if self.wait == Wait::Running { &[][..] } else { &self.frames };
        let selves = frames.iter().filter_map(|frame| frame.closure()?.object());
        let others = std::iter::once(listened).chain(selves).filter(|&object| object != self.owner);
        std::iter::once(self.owner).chain(others).filter(|&object| object != ObjectId::NONE)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Tasks {
    all: BTreeMap<TaskId, Task>,
    begun: u64,
    /// What ended tasks have given, each as the one variable of a closure.
    results: BTreeMap<TaskId, Ref>,
    /// How many results were still in reach when that was last looked into.
    reachable_results: usize,
    by_tick: BTreeSet<(u64, TaskId)>,
    by_event: BTreeSet<((u64, ObjectId), TaskId)>,
    by_object: BTreeSet<(ObjectId, TaskId)>,
    /// Each task with one that waits for it.
    by_task: BTreeSet<(TaskId, TaskId)>,
    /// How many tasks all the waits for tasks list.
    awaited: usize,
    /// The store's pause generation when all tasks were last sorted into resting and not.
    sorted_at: Option<u32>,
    /// Those that may be sorted wrongly even so.
    unsorted: Vec<TaskId>,
}

fn all_with<K: Copy>(key: K) -> RangeInclusive<(K, TaskId)> {
    (key, TaskId(0))..=(key, TaskId(u64::MAX))
}

fn under<K: Copy + Ord>(index: &BTreeSet<(K, TaskId)>, key: K) -> Vec<TaskId> {
    index.range(all_with(key)).map(|&(_, id)| id).collect()
}

fn toggle<T: Ord>(index: &mut BTreeSet<T>, entry: T, is_in: bool) {
    if is_in {
        index.insert(entry)
    } else {
        index.remove(&entry)
    };
}

impl Tasks {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (TaskId, &Task)> {
        self.all.iter().map(|(&id, task)| (id, task))
    }

    pub fn get(&self, id: TaskId) -> Option<&Task> {
        self.all.get(&id)
    }

    fn next_id(&mut self) -> TaskId {
        self.begun += 1;
        TaskId(self.begun)
    }

    fn index(&mut self, id: TaskId, task: &Task, is_in: bool) {
        for object in task.objects() {
            toggle(&mut self.by_object, (object, id), is_in);
        }
        if let Wait::First(others) | Wait::All(others) = &task.wait {
            self.awaited = if is_in { self.awaited + others.len() } else { self.awaited - others.len() };
            for &child in &task.children {
                toggle(&mut self.by_task, (child, id), is_in);
            }
        }
        match &task.wait {
            &Wait::Until { tick } => toggle(&mut self.by_tick, (tick, id), is_in),
            &Wait::Event(event, object) => toggle(&mut self.by_event, ((event.to_word(), object), id), is_in),
            Wait::First(others) => {
                for &other in others {
                    toggle(&mut self.by_task, (other, id), is_in);
                }
            }
            // One at a time is enough, and keeps each ending cheap however many there are.
            Wait::All(others) if let Some(&last) = others.last() => toggle(&mut self.by_task, (last, id), is_in),
            Wait::All(_) | Wait::Running | Wait::Resting { .. } => {}
        }
    }

    pub fn take(&mut self, id: TaskId) -> Option<Task> {
        let task = self.all.remove(&id)?;
        self.index(id, &task, false);
        Some(task)
    }

    pub fn put(&mut self, id: TaskId, task: Task) {
        self.index(id, &task, true);
        self.all.insert(id, task);
    }

    pub fn change(&mut self, id: TaskId, change: impl FnOnce(&mut Task)) {
        if let Some(mut task) = self.take(id) {
            change(&mut task);
            self.put(id, task);
        }
    }

    /// Has a task go on at the next chance, which in a tick is its turn for timers.
    fn wake(&mut self, id: TaskId, tick: u64, given: Ref) {
        self.change(id, |task| (task.wait, task.given) = (Wait::Until { tick }, given));
        self.unsorted.push(id);
    }

    /// Ends a task before its end.
    pub fn end(&mut self, id: TaskId, tick: u64) {
        self.conclude(id, tick, false);
    }

    /// Ends a task and its children, and wakes those that have waited for that.
    fn conclude(&mut self, id: TaskId, tick: u64, has_returned: bool) {
        let mut ending = vec![(id, has_returned)];
        while let Some((id, has_returned)) = ending.pop() {
            let Some(task) = self.take(id) else { continue };
            ending.extend(task.children.into_iter().map(|child| (child, false)));
            for waiter in under(&self.by_task, id) {
                let Some(mut task) = self.take(waiter) else { continue };
                if let Wait::First(others) | Wait::All(others) = &mut task.wait
                    && !has_returned
                    && task.children.contains(&id)
                {
                    for other in others.iter_mut().filter(|other| **other == id) {
                        *other = TaskId::DROPPED;
                    }
                }
                if let Wait::All(others) = &mut task.wait
                    && !task.children.is_empty()
                    && others.contains(&TaskId::DROPPED)
                {
                    others.push(TaskId::DROPPED);
                }
                let outcome = self.settled(&mut task.wait);
                if outcome.is_some() {
                    ending.extend(task.children.drain(..).map(|child| (child, false)));
                }
                if matches!(outcome, Some(Settled::Futile)) {
                    task.frames.pop();
                    ending.extend(task.frames.is_empty().then_some((waiter, false)));
                }
                self.put(waiter, task);
                match outcome {
                    Some(Settled::Met(given)) => self.wake(waiter, tick, given),
                    Some(Settled::Futile) => self.wake(waiter, tick, Ref::default()),
                    None => {}
                }
            }
        }
    }

    /// `None` unless it is a wait for other tasks that is over.
    fn settled(&self, wait: &mut Wait) -> Option<Settled> {
        let has_ended = |other: &TaskId| *other != TaskId::DROPPED && !self.all.contains_key(other);
        match wait {
            Wait::First(others) if others.iter().all(|&other| other == TaskId::DROPPED) => Some(Settled::Futile),
            Wait::First(others) => others.iter().position(has_ended).map(|index| Settled::Met(results::index(index))),

            Wait::All(others) => {
                while others.pop_if(|last| has_ended(last)).is_some() {}
                match others.last() {
                    None => Some(Settled::Met(Ref::default())),
                    Some(&TaskId::DROPPED) => Some(Settled::Futile),
                    Some(_) => None,
                }
            }
            _ => None,
        }
    }

    /// A task and the children of its `first_of` or `all_of`, at any depth.
    fn family(&self, id: TaskId) -> Vec<TaskId> {
        let (mut family, mut next, mut seen) = (vec![id], 0, rustc_hash::FxHashSet::default());
        while let Some(id) = family.get(next) {
            // A save may say anything, so none is taken twice.
            let children = self.all.get(id).into_iter().flat_map(|task| &task.children);
            let children: Vec<_> =
                children.copied().filter(|&child| child != family[0] && seen.insert(child)).collect();
            family.extend(children);
            next += 1;
        }
        family
    }

    /// Gives a task other frames, the last of which runs from its start at the next chance.
    pub fn begin_again(&mut self, id: TaskId, frames: Vec<Ref>, tick: u64) {
        let count = frames.len();
        self.change(id, |task| task.frames = frames);
        self.cut(id, count, tick);
    }

    /// Drops a task's frames from one on. The `await` below them then gives nothing.
    pub fn cut(&mut self, id: TaskId, from: usize, tick: u64) {
        let mut children = Vec::new();
        self.change(id, |task| {
            task.frames.truncate(from);
            children = std::mem::take(&mut task.children);
        });
        self.wake(id, tick, Ref::default());
        for ended in children.into_iter().chain((from == 0).then_some(id)) {
            self.end(ended, tick);
        }
    }

    /// Ends the waiting of an object that has ended, and the waiting for its events.
    pub fn forget_object(&mut self, object: ObjectId, tick: u64) {
        for id in under(&self.by_object, object) {
            let Some(task) = self.all.get(&id).filter(|task| task.wait != Wait::Running) else { continue };
            let own = task.frames.iter().position(|frame| frame.closure().and_then(|it| it.object()) == Some(object));
            self.cut(
                id,
                if task.owner == object { 0 } else { own.unwrap_or(task.frames.len().saturating_sub(1)) },
                tick,
            );
        }
    }

    pub fn forget_dying(&mut self, store: &Store, tick: u64) {
        for &object in store.dying().iter().take(if self.all.is_empty() { 0 } else { usize::MAX }) {
            self.forget_object(object, tick);
        }
    }

    /// The task that has changed the state is running, or its child is. It goes on in the new one.
    pub fn leave_state(&mut self, object: ObjectId, tick: u64) {
        for id in under(&self.by_object, object) {
            let is_running = |own: &TaskId| self.all.get(own).is_some_and(|task| task.wait == Wait::Running);
            if self.all.get(&id).is_some_and(|task| task.owner == object && task.in_state)
                && !self.family(id).iter().any(is_running)
            {
                self.end(id, tick);
            }
        }
    }

    #[inline]
    pub fn listeners(&self, event: Name, object: ObjectId) -> Vec<TaskId> {
        if self.by_event.is_empty() { Vec::new() } else { under(&self.by_event, (event.to_word(), object)) }
    }

    /// Whether some task waits for this event, of whatever object.
    pub fn is_awaited(&self, event: Name) -> bool {
        let first = self.by_event.range(((event.to_word(), ObjectId::NONE), TaskId(0))..).next();
        first.is_some_and(|&((found, _), _)| found == event.to_word())
    }

    /// Stops the clocks of the tasks that rest, and starts those of the others. `tick` has yet to be counted.
    fn sort_resting(&mut self, store: &Store, tick: u64) {
        let mut unsorted = std::mem::take(&mut self.unsorted);
        if self.sorted_at.replace(store.pause_generation()) != Some(store.pause_generation()) {
            let is_wrong = |task: &Task| matches!(task.wait, Wait::Resting { .. }) != task.rests(store);
            unsorted = self.iter().filter(|(_, task)| is_wrong(task)).map(|(id, _)| id).collect();
        }
        for id in unsorted {
            let wait = match self.all.get(&id).map(|task| (&task.wait, task.rests(store))) {
                Some((&Wait::Until { tick: due }, true)) => Wait::Resting { ticks: (due + 1).saturating_sub(tick) },
                Some((&Wait::Resting { ticks }, false)) => Wait::Until { tick: tick - 1 + ticks },
                _ => continue,
            };
            self.change(id, |task| task.wait = wait);
        }
    }

    /// Makes it share no string, list or map with what it is a clone of.
    pub fn detach(&mut self, copier: &mut DeepCopier) {
        let of_tasks = self.all.values_mut().flat_map(|task| task.frames.iter_mut().chain([&mut task.given]));
        for value in of_tasks.chain(self.results.values_mut()) {
            copier.detach(value);
        }
    }

    /// About how much memory a clone takes, beside the frames.
    pub fn bytes(&self) -> usize {
        2 * self.all.len() * size_of::<Task>()
    }
}

//! Tasks as a save and the hash of a state have them.

use std::hash::{Hash, Hasher};

use lindwurm_base::Name;
use lindwurm_vm::stored::{Packer, Stored, Unpacker};
use lindwurm_vm::{Cell, CellMut, Digester, ObjectId, Ref};
use lindwurm_world::Serial;
use serde::{Deserialize, Serialize};

use super::results::any_closure;
use super::running::MOST_TASKS;
use super::{Task, TaskId, Tasks, Wait};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SavedTasks {
    begun: u64,
    waiting: Vec<SavedTask>,
    results: Vec<(TaskId, Stored)>,
}

#[derive(Serialize, Deserialize)]
struct SavedTask {
    head: Head,
    frames: Vec<Stored>,
    given: Stored,
}

#[derive(Serialize, Deserialize)]
struct Head {
    id: TaskId,
    owner: Serial,
    in_state: bool,
    is_held: bool,
    wait: SavedWait,
    children: Vec<TaskId>,
}

#[derive(Serialize, Deserialize)]
enum SavedWait {
    Ticks(u64),
    Event(Name, Serial),
    First(Vec<TaskId>),
    All(Vec<TaskId>),
}

fn cell(held: &Ref) -> Cell<'_> {
    Cell { words: &[], refs: std::slice::from_ref(held) }
}

impl Head {
    fn of(id: TaskId, task: &Task, now: u64) -> Self {
        let wait = match &task.wait {
            Wait::Running => SavedWait::Ticks(0),
            Wait::Until { tick } => SavedWait::Ticks(tick.saturating_sub(now)),
            &Wait::Resting { ticks } => SavedWait::Ticks(ticks),
            &Wait::Event(event, object) => SavedWait::Event(event, Serial::of(object)),
            Wait::First(others) => SavedWait::First(others.clone()),
            Wait::All(others) => SavedWait::All(others.clone()),
        };
        Self {
            id,
            owner: Serial::of(task.owner),
            in_state: task.in_state,
            is_held: task.is_held,
            wait,
            children: task.children.clone(),
        }
    }
}

impl Tasks {
    pub fn to_saved(&self, packer: &mut Packer, now: u64) -> SavedTasks {
        let ty = any_closure();
        let mut pack = |held: &Ref| packer.pack(cell(held), &ty);
        let task = |(id, task): (TaskId, &Task)| SavedTask {
            head: Head::of(id, task, now),
            frames: task.frames.iter().map(&mut pack).collect(),
            given: pack(&task.given),
        };
        let waiting = self.iter().map(task).collect();
        SavedTasks {
            begun: self.begun,
            waiting,
            results: self.results.iter().map(|(&id, result)| (id, pack(result))).collect(),
        }
    }

    /// `None` if they do not fit together.
    pub fn from_saved(
        saved: SavedTasks,
        unpacker: &mut Unpacker,
        id_of: impl Fn(Serial) -> ObjectId,
        now: u64,
    ) -> Option<Self> {
        let is_ordered = saved.waiting.is_sorted_by(|a, b| a.head.id < b.head.id);
        let is_counted = saved.begun < 1 << 62 && saved.waiting.last().is_none_or(|last| last.head.id.0 <= saved.begun);
        (is_ordered && is_counted && saved.waiting.len() <= MOST_TASKS).then_some(())?;
        let (mut tasks, ty) = (Self { begun: saved.begun, ..Self::default() }, any_closure());
        let mut unpack = |stored: &Stored| {
            let mut held = [Ref::default()];
            unpacker.unpack(CellMut { words: &mut [], refs: &mut held }, &ty, stored).ok()?;
            held.into_iter().next()
        };
        for SavedTask { head, frames, given } in saved.waiting {
            let wait = match head.wait {
                SavedWait::Ticks(ticks) => Wait::Until { tick: now + ticks.min(1 << 61) },
                SavedWait::Event(event, object) => Wait::Event(event, id_of(object)),
                SavedWait::First(others) => Wait::First(others),
                SavedWait::All(others) => Wait::All(others),
            };
            let (frames, given) = (frames.iter().map(&mut unpack).collect::<Option<_>>()?, unpack(&given)?);
            let task = Task {
                is_held: head.is_held,
                frames,
                wait,
                given,
                children: head.children,
                ..Task::new(id_of(head.owner), head.in_state)
            };
            tasks.put(head.id, task);
        }
        tasks.results = saved.results.iter().map(|(id, result)| Some((*id, unpack(result)?))).collect::<Option<_>>()?;
        Some(tasks)
    }

    /// Results are left out: those that nothing can ask for are dropped at times that a save does not keep.
    pub fn digest(&self, hasher: &mut impl Hasher, digester: &mut Digester, now: u64) {
        // So that a game that never waits has the hash that its recordings hold.
        if self.begun == 0 {
            return;
        }
        self.begun.hash(hasher);
        let ty = any_closure();
        for (id, task) in self.iter() {
            hasher.write(&postcard::to_stdvec(&Head::of(id, task, now)).unwrap_or_default());
            for held in task.frames.iter().chain([&task.given]) {
                digester.feed(hasher, cell(held), &ty);
            }
        }
    }
}

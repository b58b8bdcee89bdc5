//! Shares a table's rows out among the cores, and takes their results into the store.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use lindwurm_base::{Name, SHARE, on_all_cores};
use lindwurm_vm::ObjectId;
use lindwurm_vm::lanes::{LANES, Mask, lanes_in, mask_of};
use lindwurm_world::{Bound, Reader, Serial, Store, TableId, Watched};
use smallvec::SmallVec;

use crate::block::Block;
use crate::plan::{ARGUMENTS, Fact, Plan};
use crate::questions::Surroundings;
use crate::{Obstacle, planner};

thread_local! {
    static BLOCK: RefCell<Block> = RefCell::default();
}

/// One event, for all the objects of a table.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub fields: &'a [u64],
    pub born_before: Serial,
    pub heeds_pauses: bool,
    pub tick: u64,
    /// Of each call.
    pub budget: u64,
}

/// It is for one version of a program.
pub struct TableLoop {
    table: TableId,
    plan: Plan,
    most_turns: u64,
    /// The new words of each field that is assigned.
    columns: Vec<Vec<u64>>,
    /// For each block and assignment, the lanes that have made it and that the store must be told of.
    notes: Vec<Mask>,
    /// For each block, or for none.
    paused: Vec<Mask>,
}

/// What all threads read.
struct Task<'a> {
    around: Surroundings<'a>,
    round: Round<'a>,
    ids: &'a [ObjectId],
    /// The words of each of the plan's own fields.
    columns: SmallVec<[&'a [u64]; 16]>,
    paused: &'a [Mask],
    /// The most that any of the assigned fields is watched or guarded.
    watched: Watched,
    is_given_up: AtomicBool,
}

/// What is written for some rows, the first of which begins a block.
struct Share<'a> {
    rows: Range<usize>,
    columns: SmallVec<[&'a mut [u64]; 8]>,
    notes: &'a mut [Mask],
}

impl TableLoop {
    /// The event's fields take so many words.
    pub fn new(store: &Store, table: TableId, event: Name, words: usize) -> Self {
        let plan = planner::plan(store, store.table(table).layout(), event, words);
        let columns = vec![Vec::new(); plan.assigned().count()];
        Self { table, most_turns: plan.most_turns(), plan, columns, notes: Vec::new(), paused: Vec::new() }
    }

    /// Whether each run costs a look at every table.
    pub fn reads_other_tables(&self) -> bool {
        self.plan.reads_poses || !self.plan.foreign.is_empty()
    }

    /// Gives the turns that all calls have taken.
    ///
    /// # Errors
    /// What the first object to meet an obstacle has met. The store is as it was then.
    pub fn run(&mut self, store: &mut Store, round: Round) -> Result<u64, Obstacle> {
        let turns = self.compute(store, round)?;
        let layout = store.table(self.table).layout().clone();
        let may_be_bound = |column: usize| layout.columns[column].bound != Bound::No;
        let id_in = |store: &Store, row: usize| store.table(self.table).ids()[row];
        if self.plan.assignments.iter().any(|&column| may_be_bound(column))
            && self.noted().any(|(row, column)| may_be_bound(column) && store.is_bound(id_in(store, row), column))
        {
            return Err(Obstacle::Fails);
        }
        for (row, column) in self.noted() {
            store.set_modified(id_in(store, row), true);
            store.note_write(id_in(store, row), column);
        }
        for (own, words) in self.plan.assigned().zip(&mut self.columns) {
            store.swap_words(self.table, own.field.column, words);
        }
        Ok(turns)
    }

    /// The row and the column of each note, in the written order.
    fn noted(&self) -> impl Iterator<Item = (usize, usize)> {
        let assignments = &self.plan.assignments;
        self.notes.chunks(assignments.len().max(1)).enumerate().flat_map(move |(block, masks)| {
            lanes_in(masks.iter().fold(0, |any, mask| any | mask)).flat_map(move |lane| {
                let made = masks.iter().zip(assignments).filter(move |(mask, _)| *mask >> lane & 1 == 1);
                made.map(move |(_, &column)| (block * LANES + lane, column))
            })
        })
    }

    fn compute(&mut self, store: &Store, round: Round) -> Result<u64, Obstacle> {
        let (plan, table) = (&self.plan, store.table(self.table));
        let (ids, layout, entity) = (table.ids(), table.layout(), store.entity_columns());
        let facts: SmallVec<_> = plan
            .facts
            .iter()
            .map(|&fact| match fact {
                Fact::TickCount => (round.tick, 0),
                Fact::First(class) => {
                    (store.first(class).unwrap_or_default().0, store.live_tables(class).count() as u64)
                }
                Fact::Count(class) => (store.count(class) as u64, 0),
            })
            .collect();
        if self.most_turns + facts.iter().map(|(_, turns): &(u64, u64)| turns).sum::<u64>() > round.budget {
            return Err(Obstacle::TooLong);
        }
        self.paused.clear();
        if round.heeds_pauses && store.may_be_paused() {
            let is_paused = |id: Option<&ObjectId>| id.is_some_and(|&id| store.exists(id) && store.is_paused(id));
            self.paused.extend(ids.chunks(LANES).map(|ids| mask_of(|lane| is_paused(ids.get(lane)))));
        }
        for (own, words) in plan.assigned().zip(&mut self.columns) {
            words.resize(ids.len() * own.field.words, 0);
        }
        self.notes.resize(ids.len().div_ceil(LANES) * plan.assignments.len(), 0);
        let pose = [entity.position.index(), entity.rotation.index(), entity.scale.index()];
        let care = plan.assignments.iter().map(|&column| match &layout.columns[column] {
            column if column.bound == Bound::No => column.watched,
            _ => Watched::Always,
        });
        let task = Task {
            around: Surroundings {
                reader: Reader::new(store, plan.foreign.iter().map(|field| field.column), plan.reads_poses),
                plan,
                facts,
                table: self.table,
                moves: plan.assigned().find(|own| pose.contains(&own.field.column)).map(|own| own.field.key),
            },
            round,
            ids,
            columns: plan.own.iter().map(|own| table.words(own.field.column)).collect(),
            paused: &self.paused,
            watched: care.max().unwrap_or(Watched::Never),
            is_given_up: AtomicBool::new(false),
        };
        let columns = self.columns.iter_mut().map(Vec::as_mut_slice).collect();
        let all = Share { rows: 0..ids.len(), columns, notes: &mut self.notes };
        on_all_cores(ids.len(), || task.share_out(all))
    }
}

impl Task<'_> {
    fn share_out(&self, share: Share) -> Result<u64, Obstacle> {
        if share.rows.len() < 2 * SHARE {
            return BLOCK.with_borrow_mut(|block| self.run_blocks(block, share));
        }
        let (plan, Share { rows, columns, notes }) = (self.around.plan, share);
        let half = (rows.len() / 2).next_multiple_of(LANES);
        let halves =
            columns.into_iter().zip(plan.assigned()).map(|(words, own)| words.split_at_mut(half * own.field.words));
        let ((first_columns, columns), (first_notes, notes)) =
            (halves.unzip(), notes.split_at_mut(half / LANES * plan.assignments.len()));
        let (first, second) = rayon::join(
            || {
                self.share_out(Share {
                    rows: rows.start..rows.start + half,
                    columns: first_columns,
                    notes: first_notes,
                })
            },
            || self.share_out(Share { rows: rows.start + half..rows.end, columns, notes }),
        );
        Ok(first? + second?)
    }

    fn run_blocks(&self, block: &mut Block, mut share: Share) -> Result<u64, Obstacle> {
        let (plan, mut turns) = (self.around.plan, 0);
        block.registers.resize(block.registers.len().max(plan.registers), [0; LANES]);
        block.waiting.clear();
        block.waiting.resize(plan.labels, 0);
        for (register, &word) in block.registers[ARGUMENTS + 1..].iter_mut().zip(self.round.fields) {
            register.fill(word);
        }
        for (number, first) in share.rows.clone().step_by(LANES).enumerate() {
            if self.is_given_up.load(Ordering::Relaxed) {
                break;
            }
            let rows = first..share.rows.end.min(first + LANES);
            let notes = &mut share.notes[number * plan.assignments.len()..][..plan.assignments.len()];
            turns += self
                .run_block(block, rows.clone(), notes)
                .inspect_err(|_| self.is_given_up.store(true, Ordering::Relaxed))?;
            for (own, column) in plan.assigned().zip(&mut share.columns) {
                let words = own.field.words;
                block.store(own.register, words, &mut column[number * LANES * words..][..rows.len() * words]);
            }
        }
        Ok(turns)
    }

    fn run_block(&self, block: &mut Block, rows: Range<usize>, notes: &mut [Mask]) -> Result<u64, Obstacle> {
        let (mut active, mut is_noted, mut have_started) = (0, 0, true);
        for (lane, &id) in self.ids[rows.clone()].iter().enumerate() {
            block.registers[ARGUMENTS][lane] = id.0;
            if let Some(condition) =
                self.around.reader.condition(id).filter(|_| Serial::of(id) < self.round.born_before)
            {
                let is_watched = self.watched >= if condition.has_tags { Watched::IfTagged } else { Watched::Always };
                active |= 1 << lane;
                is_noted |= Mask::from(is_watched | !condition.is_modified) << lane;
                have_started &= condition.has_started;
            }
        }
        if !have_started {
            return Err(Obstacle::Unstarted);
        }
        for (own, column) in self.around.plan.own.iter().zip(&self.columns) {
            let words = own.field.words;
            block.load(own.register, words, &column[rows.start * words..rows.end * words]);
        }
        notes.fill(0);
        let paused = self.paused.get(rows.start / LANES).copied().unwrap_or(0);
        let turns = block.run(&self.around, active & !paused, notes)?;
        for mask in notes {
            *mask &= is_noted;
        }
        Ok(turns)
    }
}

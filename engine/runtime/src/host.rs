//! The world as scripts see it.

use lindwurm_base::Name;
use lindwurm_program::Program;
use lindwurm_vm::{Cell, CellMut, Fault, Host, Machine, NativeFrame, ObjectId, Outcome, Registers};

use crate::game::Run;
use crate::layout::{Bound, Role};
use crate::watch::Concern;
use crate::world::{Life, Object, slot};
use crate::{World, natives};

impl World {
    #[inline]
    pub(crate) fn existing(&self, id: ObjectId) -> Outcome<&Object> {
        self.find(id).ok_or_else(Fault::dead_object)
    }

    /// The table and row of a write that is of no concern to anything, as most are.
    #[inline(always)]
    fn unguarded(&mut self, id: ObjectId, column: usize) -> Outcome<Option<(usize, usize)>> {
        let object = self.objects.get_mut(slot(id)).filter(|object| object.id == id).ok_or_else(Fault::dead_object)?;
        let layout = &self.tables[object.table as usize].layout.columns[column];
        let is_plain =
            layout.concern == Concern::None || layout.concern == Concern::Pose && !object.marks.minds_moving();
        if !(is_plain && object.started && layout.bound == Bound::No) {
            return Ok(None);
        }
        object.changed = true;
        Ok(Some((object.table as usize, object.row as usize)))
    }

    #[inline(never)]
    fn guarded_field(&mut self, id: ObjectId, column: usize) -> Outcome<CellMut<'_>> {
        self.check_assignable(id, column)?;
        if !self.object(id).started && self.unstarted.first() == Some(&id) {
            self.ties_mut(id).given.insert(column);
        }
        Ok(self.cell_mut(id, column))
    }

    /// The guards of an assignment that the compiler cannot judge.
    pub(crate) fn check_assignable(&self, id: ObjectId, column: usize) -> Outcome {
        let layout = &self.layout(id).columns[column];
        if layout.bound != Bound::No && self.is_bound(id, column) {
            return Err(Fault::new(format!("this object's `{}` is bound, so it cannot be assigned", layout.field.key)));
        }
        if self.object(id).life == Life::Dormant && self.layout(id).role == Role::Scene {
            let scene = self.describe(id);
            return Err(Fault::new(format!(
                "`{scene}` is not loaded, and `load` will start it afresh; keep the value in a field of the Game"
            )));
        }
        Ok(())
    }

    /// The same for assigning `state`.
    pub(crate) fn check_may_enter(&self, id: ObjectId, state: Option<Name>) -> Outcome<Name> {
        if self.leaving.contains(&id) {
            return Err(Fault::new("`state` cannot be assigned in `on exit`, when the next one is chosen already"));
        }
        let layout = self.layout(id);
        let state = state.filter(|state| layout.class.states.contains(state));
        let (state, column) = state.zip(layout.state).ok_or_else(|| Fault::new("this object has no such state"))?;
        self.check_assignable(id, column).map(|()| state)
    }

    pub(crate) fn is_bound(&self, id: ObjectId, column: usize) -> bool {
        let layout = &self.layout(id).columns[column];
        let binds = |holder: ObjectId| {
            let mut bindings = self.layout(holder).bindings.iter().map(|(_, binding)| binding);
            bindings
                .any(|binding| binding.field == layout.field.key && self.part_at(holder, &binding.parts) == Some(id))
        };
        let outer = |&inner: &ObjectId| self.find(self.ties(inner).encloser).map(|outer| outer.id);
        layout.bound == Bound::Yes
            || layout.bound == Bound::InSomeParts && std::iter::successors(Some(id), outer).any(binds)
    }
}

impl Host for World {
    fn program(&self) -> &Program {
        &self.program
    }

    fn global(&mut self, name: Name) -> Outcome<ObjectId> {
        World::global(self, name).ok_or_else(Fault::dead_object)
    }

    #[inline]
    fn class_of(&self, id: ObjectId) -> Outcome<(usize, Name)> {
        let table = self.existing(id)?.table as usize;
        Ok((table, self.tables[table].layout.class.key))
    }

    fn is_a(&self, id: ObjectId, class: Name) -> bool {
        World::is_a(self, id, class)
    }

    #[inline(always)]
    fn field(&mut self, id: ObjectId, column: usize) -> Outcome<Cell<'_>> {
        self.existing(id)?;
        Ok(self.cell(id, column))
    }

    #[inline(always)]
    fn field_mut(&mut self, id: ObjectId, column: usize) -> Outcome<CellMut<'_>> {
        match self.unguarded(id, column)? {
            Some((table, row)) => Ok(self.tables[table].cell_mut(row, column)),
            None => self.guarded_field(id, column),
        }
    }

    #[inline(always)]
    fn plain_field<const WORDS: usize>(&mut self, id: ObjectId, column: usize) -> Outcome<&[u64; WORDS]> {
        let object = self.existing(id)?;
        Ok(&self.tables[object.table as usize].columns[column].words.as_chunks().0[object.row as usize])
    }

    #[inline(always)]
    fn plain_field_mut<const WORDS: usize>(&mut self, id: ObjectId, column: usize) -> Outcome<&mut [u64; WORDS]> {
        Ok(match self.unguarded(id, column)? {
            Some((table, row)) => &mut self.tables[table].columns[column].words.as_chunks_mut().0[row],
            None => &mut self.guarded_field(id, column)?.words.as_chunks_mut().0[0],
        })
    }

    #[inline]
    fn part(&mut self, id: ObjectId, index: usize) -> Outcome<ObjectId> {
        self.existing(id)?;
        Ok(self.ties(id).parts.get(index).copied().unwrap_or_default())
    }

    #[inline]
    fn encloser(&self, id: ObjectId) -> Outcome<ObjectId> {
        self.existing(id).map(|_| self.ties(id).encloser)
    }

    fn outermost(&self) -> ObjectId {
        self.scene
    }

    fn leaf(&self, key: Name) -> Option<u32> {
        (0..).zip(natives::LEAVES).find_map(|(number, (known, _))| (*known == key.as_str()).then_some(number))
    }

    #[inline]
    fn call_leaf(&mut self, leaf: u32, registers: &mut Registers) -> Outcome {
        natives::LEAVES[leaf as usize].1(self, registers)
    }

    fn native(&self, key: Name) -> Option<usize> {
        natives::find(key)
    }

    fn call_native(&mut self, native: usize, machine: &mut Machine, frame: &NativeFrame) -> Outcome {
        natives::call(native, &mut Run { world: self, machine }, frame)
    }
}

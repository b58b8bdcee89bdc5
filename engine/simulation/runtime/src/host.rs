//! The world as scripts see it.

use lindwurm_base::Name;
use lindwurm_program::Program;
use lindwurm_vm::{Cell, CellMut, Fault, Host, Machine, NativeFrame, ObjectId, Objects, Outcome, Registers};

use crate::run::Run;
use crate::{World, library, native};

impl World {
    /// All of an assignment but the write itself.
    #[inline(always)]
    fn begin_write(&mut self, id: ObjectId, column: usize) -> Outcome {
        if self.store.begin_simple_write(id, column) { Ok(()) } else { self.begin_guarded_write(id, column) }
    }

    #[inline(never)]
    fn begin_guarded_write(&mut self, id: ObjectId, column: usize) -> Outcome {
        self.store.assign(id, column)?;
        if !self.store.has_started(id) && self.dispatch.unstarted.first() == Some(&id) {
            self.store.mark_given(id, column);
        }
        Ok(())
    }
}

impl Objects for World {
    #[inline]
    fn is_alive(&self, id: ObjectId) -> bool {
        self.store.is_alive(id)
    }

    fn describe(&self, id: ObjectId) -> String {
        self.store.describe(id)
    }

    fn identify(&self, id: ObjectId) -> String {
        let store = &self.store;
        if !store.exists(id) {
            return store.describe(id);
        }
        let step = |id: ObjectId| match store.name(id) {
            Some(_) => store.describe(id),
            None => format!("{}#{}", store.describe(id), lindwurm_world::Serial::of(id).0),
        };
        let mut path: Vec<_> = store
            .ancestors(id)
            .filter(|&above| above == id || store.parent(above) != ObjectId::NONE)
            .map(step)
            .collect();
        path.reverse();
        path.join(".")
    }
}

impl Host for World {
    fn program(&self) -> &Program {
        self.store.program()
    }

    fn global(&mut self, name: Name) -> Outcome<ObjectId> {
        self.store.global(name).ok_or_else(Fault::dead_object)
    }

    #[inline]
    fn class_of(&self, id: ObjectId) -> Outcome<(usize, Name)> {
        self.store.check_exists(id)?;
        Ok((self.store.table_of(id).index(), self.store.layout(id).class.key))
    }

    fn is_a(&self, id: ObjectId, class: Name) -> bool {
        self.store.is_a(id, class)
    }

    #[inline(always)]
    fn field(&mut self, id: ObjectId, column: usize) -> Outcome<Cell<'_>> {
        self.store.check_exists(id)?;
        Ok(self.store.cell(id, column))
    }

    #[inline(always)]
    fn field_mut(&mut self, id: ObjectId, column: usize) -> Outcome<CellMut<'_>> {
        self.begin_write(id, column)?;
        Ok(self.store.cell_unwatched(id, column))
    }

    #[inline(always)]
    fn plain_field<const WORDS: usize>(&mut self, id: ObjectId, column: usize) -> Outcome<&[u64; WORDS]> {
        self.store.check_exists(id)?;
        Ok(self.store.plain_cell(id, column))
    }

    #[inline(always)]
    fn plain_field_mut<const WORDS: usize>(&mut self, id: ObjectId, column: usize) -> Outcome<&mut [u64; WORDS]> {
        self.begin_write(id, column)?;
        Ok(self.store.plain_cell_unwatched(id, column))
    }

    #[inline]
    fn part(&mut self, id: ObjectId, index: usize) -> Outcome<ObjectId> {
        self.store.check_exists(id)?;
        Ok(self.store.part_slots(id).get(index).copied().unwrap_or(ObjectId::NONE))
    }

    #[inline]
    fn encloser(&self, id: ObjectId) -> Outcome<ObjectId> {
        self.store.check_exists(id)?;
        Ok(self.store.encloser(id))
    }

    fn outermost(&self) -> ObjectId {
        self.store.scene()
    }

    fn leaf(&self, key: Name) -> Option<u32> {
        library::LEAVES.iter().position(|leaf| leaf.key == key.as_str()).map(|index| index as u32)
    }

    #[inline]
    fn call_leaf(&mut self, leaf: u32, registers: &mut Registers) -> Outcome {
        (library::LEAVES[leaf as usize].body)(self, registers)
    }

    fn reads_no_fields(&self, key: Name) -> bool {
        let name = key.as_str().split('(').next().unwrap_or_default();
        [
            "#emit",
            "alive",
            "all",
            "count",
            "first",
            "nearby",
            "pick_random",
            "print",
            "random_int",
            "shuffle",
            "Entity.despawn",
        ]
        .contains(&name)
    }

    fn native(&self, key: Name) -> Option<usize> {
        native::find(key)
    }

    fn adopt(&mut self, frames: Vec<lindwurm_vm::Ref>) {
        crate::tasks::adopt(self, frames);
    }

    fn stop(&mut self, machine: &mut Machine, stop: lindwurm_vm::Stop) {
        crate::debugging::stop(self, machine, stop);
    }

    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    #[inline]
    fn run_compiled(
        &mut self,
        machine: &mut Machine,
        gate: usize,
        at: &mut lindwurm_vm::linked::Position,
        again: impl FnMut(&mut Machine, &Self) -> bool,
    ) -> lindwurm_vm::linked::Departure {
        lindwurm_jit::run(self, machine, gate, at, again)
    }

    fn call_native(&mut self, index: usize, machine: &mut Machine, frame: &NativeFrame) -> Outcome {
        native::call(index, &mut Run { world: self, machine }, frame)
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
impl lindwurm_jit::StoreHost for World {
    #[inline]
    fn store(&mut self) -> &mut lindwurm_world::Store {
        &mut self.store
    }
}

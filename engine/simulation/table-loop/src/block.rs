//! Follows a plan for up to 64 objects. Those that jump wait at the label, while the others go on.

use lindwurm_vm::lanes::{LANES, Lanes, Mask};

use crate::Obstacle;
use crate::plan::{Register, Step};
use crate::questions::Surroundings;

/// A thread keeps one for its memory.
#[derive(Default)]
pub(crate) struct Block {
    pub registers: Vec<Lanes>,
    /// By label.
    pub waiting: Vec<Mask>,
}

impl Block {
    /// Notes which lanes have made each assignment, and gives the turns that all have taken.
    pub fn run(&mut self, around: &Surroundings, mut active: Mask, assigned: &mut [Mask]) -> Result<u64, Obstacle> {
        let (mut turns, mut result) = (0, [0; LANES]);
        for step in &around.plan.steps {
            let registers = &mut self.registers[..];
            match *step {
                Step::Label(label) => active |= std::mem::take(&mut self.waiting[label]),
                _ if active == 0 => {}
                Step::Constant { to, bits } => put(registers, to, &[bits; LANES], active),
                Step::Fact { to, fact } => {
                    let (word, each) = around.facts[fact];
                    put(registers, to, &[word; LANES], active);
                    turns += each * u64::from(active.count_ones());
                }
                Step::Copy { to, from } => {
                    if let Ok([to, from]) = registers.get_disjoint_mut([to, from]) {
                        blend(to, from, active);
                    }
                }
                Step::Compute { to, a, b, operation } => {
                    if operation(&registers[a], &registers[b], &mut result) & active != 0 {
                        return Err(Obstacle::Fails);
                    }
                    put(registers, to, &result, active);
                }
                Step::Call { frame, function, used } => {
                    if !function(&mut registers[frame..], active, used) {
                        return Err(Obstacle::Fails);
                    }
                }
                Step::Ask { to, object, ref question } => around.ask(registers, active, (to, object), question)?,
                Step::OwnPose => around.own_pose(registers, active)?,
                Step::LookAt { point, otherwise } => {
                    let turned = around.look_at(registers, active, point)?;
                    self.waiting[otherwise] |= active & !turned;
                    active = turned;
                }
                Step::Branch { a, b, test, when, label } => {
                    let holds = test(&registers[a], &registers[b]);
                    let jumps = active & if when { holds } else { !holds };
                    self.waiting[label] |= jumps;
                    active &= !jumps;
                }
                Step::Jump(label) => self.waiting[label] |= std::mem::take(&mut active),
                Step::Spend(each) => turns += each * u64::from(active.count_ones()),
                Step::Assigned(assignment) => assigned[assignment] = active,
                Step::Stop(obstacle) => return Err(obstacle),
            }
        }
        Ok(turns)
    }

    /// Takes a field of each row, which has so many words.
    pub fn load(&mut self, first: Register, words: usize, column: &[u64]) {
        match &mut self.registers[first..first + words] {
            [only] => only[..column.len()].copy_from_slice(column),
            [low, high] => {
                for ((low, high), value) in low.iter_mut().zip(high).zip(column.as_chunks::<2>().0) {
                    [*low, *high] = *value;
                }
            }
            registers => {
                for (at, &word) in column.iter().enumerate() {
                    registers[at % words][at / words] = word;
                }
            }
        }
    }

    pub fn store(&self, first: Register, words: usize, column: &mut [u64]) {
        match &self.registers[first..first + words] {
            [only] => column.copy_from_slice(&only[..column.len()]),
            [low, high] => {
                for ((&low, &high), value) in low.iter().zip(high).zip(column.as_chunks_mut().0) {
                    *value = [low, high];
                }
            }
            registers => {
                for (at, word) in column.iter_mut().enumerate() {
                    *word = registers[at % words][at / words];
                }
            }
        }
    }
}

#[inline(always)]
fn put(registers: &mut [Lanes], to: Register, value: &Lanes, active: Mask) {
    blend(&mut registers[to], value, active);
}

#[inline(always)]
fn blend(to: &mut Lanes, value: &Lanes, active: Mask) {
    if active == Mask::MAX {
        *to = *value;
        return;
    }
    for (lane, (to, value)) in to.iter_mut().zip(value).enumerate() {
        *to ^= (*to ^ value) & (active >> lane & 1).wrapping_neg();
    }
}

//! A function as it lies in linked code.

use std::sync::Arc;

use lindwurm_program::Size;
use lindwurm_program::code::Function;

pub struct Routine {
    pub function: Arc<Function>,
    /// Its first op, once it is linked.
    pub start: Option<u32>,
    pub frame: Size,
    /// What a call of it counts as.
    pub turns: u64,
    /// Its ops with their symbols linked, if it has gates.
    pub linked: Vec<lindwurm_program::code::Op>,
    /// The ops that have a trap or a gate before them, in order.
    pub traps: Vec<u32>,
}

impl Routine {
    /// Where a jump to one of its function's ops leads, which is to the op's trap if it has one.
    pub fn address_of(&self, op: u32) -> u32 {
        self.start.unwrap_or(0) + op + self.traps.partition_point(|&trap| trap < op) as u32
    }

    /// Of an op itself.
    pub fn own_address(&self, op: u32) -> u32 {
        self.start.unwrap_or(0) + op + self.traps.partition_point(|&trap| trap <= op) as u32
    }

    /// The op that an instruction is, or is the trap of.
    pub fn op_at(&self, address: usize) -> u32 {
        let offset = address as u32 - self.start.unwrap_or(0);
        offset - self.traps.iter().zip(0..).take_while(|&(trap, earlier)| trap + earlier < offset).count() as u32
    }
}

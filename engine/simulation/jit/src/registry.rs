//! The machine code of one linked image, and what is being compiled for it. It is dropped with the image.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};

use lindwurm_vm::Compilation;
use lindwurm_vm::linked::{Image, MAX_CALL_DEPTH};

use crate::backend::{Code, compile, compile_in_background};
use crate::graph::Graph;
use crate::helpers::Helpers;

/// How often the interpreter passes a gate between two looks at whether its code has come.
const PASSES_BETWEEN_LOOKS: u32 = 256;

#[derive(Default)]
enum Progress {
    #[default]
    Unasked,
    Asked(Receiver<Code>),
    Done(Code),
    Refused,
}

pub(crate) struct Registry {
    /// By gate.
    progress: RefCell<Vec<Progress>>,
    /// By routine: the address of its code from its start, or zero. Other code calls through these, so they never move.
    #[allow(clippy::vec_box, reason = "the cells must not move when the list grows")]
    cells: RefCell<Vec<Box<Cell<usize>>>>,
    /// For each depth of calls, the address after the call that compiled code has made there.
    pub trail: Box<[Cell<u32>]>,
    is_wanted: Arc<()>,
}

impl Default for Registry {
    fn default() -> Self {
        let trail = vec![Cell::new(0); MAX_CALL_DEPTH + 1].into();
        Self { progress: RefCell::default(), cells: RefCell::default(), trail, is_wanted: Arc::default() }
    }
}

impl Registry {
    fn with_cell<T>(&self, routine: usize, work: impl FnOnce(&Cell<usize>) -> T) -> T {
        let mut cells = self.cells.borrow_mut();
        if cells.len() <= routine {
            cells.resize_with(routine + 1, Box::default);
        }
        work(&cells[routine])
    }

    /// Zero if it has none.
    #[inline]
    pub fn code_of_routine(&self, routine: usize) -> usize {
        self.cells.borrow().get(routine).map_or(0, |cell| cell.get())
    }

    #[inline]
    pub fn code_at(&self, gate: usize) -> Option<usize> {
        if let Some(Progress::Done(code)) = self.progress.borrow().get(gate) { Some(code.address) } else { None }
    }

    /// Asks for a hot gate's code, or looks whether that has come, and tells the gate when to call again.
    #[cold]
    pub fn advance(&self, image: &Image, gate: usize, helpers: Helpers, compilation: Compilation) -> Option<usize> {
        let (own, mut all) = (&image.gates[gate], self.progress.borrow_mut());
        if all.len() <= gate {
            all.resize_with(gate + 1, Progress::default);
        }
        if matches!(all[gate], Progress::Unasked) {
            // Its code leaves off at the loops around it.
            for outer in
                image.gates[..gate].iter().rev().take_while(|other| other.routine == own.routine && other.op > 0)
            {
                outer.passes_left.set(outer.passes_left.get().min(1));
            }
        }
        let mut cell_of = |routine| self.with_cell(routine, |cell| cell.as_ptr().expose_provenance());
        all[gate] = match std::mem::take(&mut all[gate]) {
            Progress::Unasked => match Graph::of(image, own.routine, own.op, &mut cell_of) {
                Some(graph) if compilation == Compilation::InBackground => {
                    Progress::Asked(compile_in_background(graph, helpers, Arc::downgrade(&self.is_wanted)))
                }
                graph => graph.and_then(|graph| compile(&graph, &helpers)).map_or(Progress::Refused, Progress::Done),
            },
            Progress::Asked(receiver) => match receiver.try_recv() {
                Ok(code) => Progress::Done(code),
                Err(TryRecvError::Empty) => Progress::Asked(receiver),
                Err(TryRecvError::Disconnected) => Progress::Refused,
            },
            settled => settled,
        };
        own.passes_left.set(match &all[gate] {
            Progress::Done(code) if code.is_worth_entering || compilation != Compilation::InBackground => 0,
            // Other compiled code still calls what the interpreter does not enter.
            Progress::Done(_) | Progress::Refused => u32::MAX,
            Progress::Unasked | Progress::Asked(_) => PASSES_BETWEEN_LOOKS,
        });
        let Progress::Done(code) = &all[gate] else { return None };
        if own.op == 0 {
            self.with_cell(own.routine, |cell| cell.set(code.address));
        }
        Some(code.address)
    }
}

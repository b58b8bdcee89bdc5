//! Shortest ways through a grid of characters, by A*.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec2;
use lindwurm_vm::{Fault, List, NativeFrame, Outcome, Text, Work};

use crate::native::{Native, native_fn};

const MOST_CELLS: usize = 1 << 24;
/// What looking around from one cell counts as against the budget.
const TURNS_OF_A_CELL: usize = 10;
/// What a step costs, straight and diagonally.
const COSTS: (u32, u32) = (70, 99);
const STEPS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

pub(super) const NATIVES: &[Native] =
    &[native_fn!("grid_path(list<string>,string,ivec2,ivec2,bool)", |_,
                                                                     frame,
                                                                     rows: List<Text>,
                                                                     walls: Text,
                                                                     from: IVec2,
                                                                     to: IVec2,
                                                                     diagonals: bool|
     -> List<IVec2> {
        let grid = Grid::new(&rows, walls.as_str())?;
        frame.spend(Work::Turns(grid.open.len() * (1 + walls.as_str().len() / 64)));
        grid.path(from, to, diagonals, frame).into_iter().flatten().collect()
    })];

struct Grid {
    size: IVec2,
    open: Vec<bool>,
}

impl Grid {
    fn new(rows: &List<Text>, walls: &str) -> Outcome<Self> {
        let width = rows.iter().map(|row| row.as_str().chars().count()).max().unwrap_or(0);
        if width.saturating_mul(rows.len()) > MOST_CELLS {
            return Err(Fault::new(format!("a path can be looked for in at most {MOST_CELLS} cells")));
        }
        let mut open = Vec::with_capacity(width * rows.len());
        for (y, row) in rows.iter().enumerate() {
            open.extend(row.as_str().chars().map(|cell| !walls.contains(cell)));
            // Beyond the end of a short row there is no floor.
            open.resize((y + 1) * width, false);
        }
        Ok(Self { size: IVec2::new(width as i32, rows.len() as i32), open })
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        (cell.cmpge(IVec2::ZERO) & cell.cmplt(self.size)).all().then(|| (cell.y * self.size.x + cell.x) as usize)
    }

    fn open_index(&self, cell: IVec2) -> Option<usize> {
        self.index(cell).filter(|&index| self.open[index])
    }

    fn path(&self, from: IVec2, to: IVec2, diagonals: bool, frame: &NativeFrame) -> Option<Vec<IVec2>> {
        let (start, _) = (self.index(from)?, self.open_index(to)?);
        let least = |cell: IVec2| {
            let way = (to - cell).abs().as_uvec2();
            way.element_sum() * COSTS.0 - if diagonals { way.min_element() * (2 * COSTS.0 - COSTS.1) } else { 0 }
        };
        // For each cell, the cheapest way found to it, and that way's last step.
        let mut best = vec![(u32::MAX, 0u8); self.open.len()];
        best[start].0 = 0;
        let mut waiting = BinaryHeap::from([(Reverse(least(from)), 0, from.to_array())]);
        while let Some((_, cost, cell)) = waiting.pop() {
            frame.spend(Work::Turns(TURNS_OF_A_CELL));
            let cell = IVec2::from(cell);
            if cell == to {
                let before = |&cell: &IVec2| Some(cell - IVec2::from(STEPS[usize::from(best[self.index(cell)?].1)]));
                let mut path: Vec<_> =
                    std::iter::successors(Some(to), before).take_while(|&cell| cell != from).collect();
                path.reverse();
                return Some(path);
            }
            for (number, step) in STEPS.into_iter().map(IVec2::from).enumerate().take(if diagonals { 8 } else { 4 }) {
                let is_clear =
                    || [step.with_x(0), step.with_y(0)].iter().all(|&side| self.open_index(cell + side).is_some());
                let cost = cost + if number < 4 { COSTS.0 } else { COSTS.1 };
                if let Some(next) = self.open_index(cell + step).filter(|&next| cost < best[next].0)
                    && (number < 4 || is_clear())
                {
                    best[next] = (cost, number as u8);
                    waiting.push((Reverse(cost.saturating_add(least(cell + step))), cost, (cell + step).to_array()));
                }
            }
        }
        None
    }
}

//! Keeps a TileMap's pieces with their characters when an edit puts in or takes out rows or columns.

use glam::IVec2;
use lindwurm_program::Value;
use lindwurm_vm::ObjectId;

use super::Reload;
use crate::watch::Concern;

type Grid = Vec<Vec<char>>;

/// Along one axis, the lines from `at` on move by `by`. If that is below zero, so many lines are taken out there.
#[derive(Clone, Copy)]
struct Shift {
    at: i32,
    by: i32,
}

impl Shift {
    fn apply(self, line: i32) -> Option<i32> {
        if line < self.at { Some(line) } else { Some(line + self.by).filter(|&moved| moved >= self.at) }
    }

    /// The place at which it leaves the most characters as they were; of equals, the last. `same` counts those of an old
    /// and a new line.
    fn best(old: usize, new: usize, same: impl Fn(usize, usize) -> usize) -> (Self, usize) {
        let common = old.min(new);
        let moved = |line| same(line + old - common, line + new - common);
        let mut score: usize = (0..common).map(moved).sum();
        let mut best = (score, 0);
        for line in 0..common {
            score = score + same(line, line) - moved(line);
            best = best.max((score, line + 1));
        }
        (Self { at: best.1 as i32, by: new as i32 - old as i32 }, best.0)
    }
}

fn grid(rows: &Value) -> Grid {
    rows.items().iter().map(|row| row.as_str().unwrap_or("").chars().collect()).collect()
}

/// How the columns and the rows have moved.
fn alignment(old: &Grid, new: &Grid) -> [Shift; 2] {
    let width = |grid: &Grid| grid.first().map_or(0, Vec::len);
    let count = |cells: &mut dyn Iterator<Item = ([usize; 2], [usize; 2])>| {
        let at = |grid: &Grid, [x, y]: [usize; 2]| grid.get(y)?.get(x).copied();
        cells.filter(|&(before, after)| at(old, before).is_some() && at(old, before) == at(new, after)).count()
    };
    let lines = |shift: Shift, count: usize| {
        (0..count).filter_map(move |line| Some((line, shift.apply(line as i32)? as usize)))
    };
    let rows_given = |columns| {
        Shift::best(old.len(), new.len(), |a, b| {
            count(&mut lines(columns, width(old)).map(|(x, to)| ([x, a], [to, b])))
        })
    };
    let columns_given = |rows| {
        Shift::best(width(old), width(new), |a, b| count(&mut lines(rows, old.len()).map(|(y, to)| ([a, y], [b, to]))))
    };
    // The rows are found with new columns taken to be at either side, and then the columns with those rows.
    let by = width(new) as i32 - width(old) as i32;
    let sides = [0, width(old).min(width(new)) as i32].map(|at| rows_given(Shift { at, by }));
    let (rows, _) = if sides[0].1 > sides[1].1 { sides[0] } else { sides[1] };
    [columns_given(rows).0, rows]
}

impl Reload<'_> {
    /// Before a column goes from `old` to `new`.
    pub(super) fn realign_tiles(&mut self, id: ObjectId, column: usize, old: &Value, new: &Value) {
        if self.world.layout(id).concern != Concern::Level || !self.world.is_rows_column(column) {
            return;
        }
        let [columns, rows] = alignment(&grid(old), &grid(new));
        let moved = |cell: IVec2| Some(IVec2::new(columns.apply(cell.x)?, rows.apply(cell.y)?));
        for piece in self.world.move_pieces(id, moved) {
            if self.world.find(piece).is_some_and(|piece| piece.changed) {
                self.outcome.lost.add(self.world.lost_piece(id, piece));
            }
            self.remove(piece, None, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(old: &[&str], new: &[&str], [x, y]: [i32; 2]) -> Option<[i32; 2]> {
        let grid = |rows: &[&str]| rows.iter().map(|row| row.chars().collect()).collect();
        let [columns, rows] = alignment(&grid(old), &grid(new));
        Some([columns.apply(x)?, rows.apply(y)?])
    }

    #[test]
    fn a_cell_follows_its_character() {
        let old = ["#o.", "#.x"];
        assert_eq!(moved(&old, &["...", "#o.", "#.x"], [1, 0]), Some([1, 1]));
        assert_eq!(moved(&old, &["#o.", "#.x", "..."], [1, 0]), Some([1, 0]));
        assert_eq!(moved(&old, &["....", ".#o.", ".#.x"], [2, 1]), Some([3, 2]));
        assert_eq!(moved(&old, &["#o..", "#..x"], [2, 1]), Some([3, 1]));
        assert_eq!([moved(&old, &["#.x"], [1, 0]), moved(&old, &["#.x"], [2, 1])], [None, Some([2, 0])]);
    }
}

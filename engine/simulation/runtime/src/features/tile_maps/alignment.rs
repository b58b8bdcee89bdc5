//! Keeps a TileMap's pieces with their characters when an edit puts in or takes out rows or columns.

use glam::IVec2;
use lindwurm_program::Value;
use lindwurm_vm::ObjectId;

use super::{Piece, remove_piece};
use crate::reload::Reload;

type Rows = Vec<Vec<char>>;

/// For each old line along one axis, the new line that it has become.
type LineMap = Vec<Option<usize>>;

/// How far a line may move beyond what the change of size explains. This bounds the cost.
const SLACK: usize = 4;
/// More lines than this are taken to have been put in or taken out in one place.
const MOST_PLACES: usize = 64;

/// Pairs old lines with new ones, in order, so that the most characters stay as they were. `same` counts those of an old
/// and a new line. A line is left out only if that gains something, or the counts differ; of equals, the last is.
fn align(old: usize, new: usize, same: impl Fn(usize, usize) -> usize) -> LineMap {
    // An offset is how many lines later a new line is than its old one.
    let growth = new as isize - old as isize;
    let mut offsets: Vec<isize> = (growth.min(0) - SLACK as isize..=growth.max(0) + SLACK as isize).collect();
    if offsets.len() > MOST_PLACES {
        offsets.retain(|&offset| offset.abs_diff(0).min(offset.abs_diff(growth)) <= SLACK || offset == growth / 2);
    }
    let paired = |line: usize, offset: isize| line.checked_add_signed(offset).filter(|&other| other < new);
    // `best[line][k]` is the score of the old lines from `line` on, if the new ones before `line + offsets[k]` are used.
    let mut best = vec![vec![0; offsets.len()]; old + 1];
    let scores = |best: &[Vec<usize>], line: usize, k: usize| {
        // Any pair scores, so lines that are edited in place stay paired.
        let pair = paired(line, offsets[k]).map(|other| 1 + same(line, other) + best[line + 1][k]);
        let skip_new = best[line].get(k + 1).copied();
        let gap = if k == 0 { 0 } else { offsets[k].abs_diff(offsets[k - 1]) };
        let skip_old = (k > 0).then(|| best[(line + gap).min(old)][k - 1]);
        (pair, skip_new, skip_old.map(|score| (score, gap)))
    };
    for line in (0..old).rev() {
        for k in (0..offsets.len()).rev() {
            let (pair, skip_new, skip_old) = scores(&best, line, k);
            best[line][k] = pair.max(skip_new).max(skip_old.map(|(score, _)| score)).unwrap_or(0);
        }
    }
    let mut map = vec![None; old];
    let (mut line, mut k) = (0, offsets.iter().position(|&offset| offset == 0).unwrap_or(0));
    while line < old && best[line][k] > 0 {
        let (pair, _, skip_old) = scores(&best, line, k);
        if pair == Some(best[line][k]) {
            map[line] = paired(line, offsets[k]);
            line += 1;
        } else if let Some((_, gap)) = skip_old.filter(|&(score, _)| score == best[line][k]) {
            line += gap;
            k -= 1;
        } else {
            k += 1;
        }
    }
    map
}

/// How the columns and the rows have moved. A map that keeps its size was edited in place.
fn alignment(old: &Rows, new: &Rows) -> [LineMap; 2] {
    let width = |rows: &Rows| rows.first().map_or(0, Vec::len);
    let unmoved = |count| (0..count).map(Some).collect::<LineMap>();
    let is_same = |[x, y]: [usize; 2], [to_x, to_y]: [usize; 2]| {
        old[y].get(x).is_some_and(|symbol| new[to_y].get(to_x) == Some(symbol))
    };
    let pairs =
        |map: &LineMap| map.iter().enumerate().filter_map(|(line, to)| Some((line, (*to)?))).collect::<Vec<_>>();
    let rows_given = |columns: &LineMap| {
        let columns = pairs(columns);
        let same = |y, to_y| columns.iter().filter(|&&(x, to_x)| is_same([x, y], [to_x, to_y])).count();
        if old.len() == new.len() { unmoved(old.len()) } else { align(old.len(), new.len(), same) }
    };
    let columns_given = |rows: &LineMap| {
        let rows = pairs(rows);
        let same = |x, to_x| rows.iter().filter(|&&(y, to_y)| is_same([x, y], [to_x, to_y])).count();
        if width(old) == width(new) { unmoved(width(old)) } else { align(width(old), width(new), same) }
    };
    let score = |[columns, rows]: &[LineMap; 2]| {
        let (columns, rows) = (pairs(columns), pairs(rows));
        let in_row =
            |&(y, to_y): &(usize, usize)| columns.iter().filter(|&&(x, to_x)| is_same([x, y], [to_x, to_y])).count();
        rows.iter().map(in_row).sum::<usize>()
    };
    // Each axis is found given the other. To begin with, new columns are taken to be at the left, at both sides or at
    // the right.
    let growth = width(new) as isize - width(old) as isize;
    let [first, others @ ..] = [growth, growth / 2, 0].map(|offset| {
        let guess = (0..width(old)).map(|x| x.checked_add_signed(offset).filter(|&to| to < width(new))).collect();
        let rows = rows_given(&guess);
        [columns_given(&rows), rows]
    });
    others.into_iter().fold(first, |best, other| if score(&other) >= score(&best) { other } else { best })
}

fn rows_of(value: &Value) -> Rows {
    value.items().iter().map(|row| row.as_str().unwrap_or("").chars().collect()).collect()
}

/// Before a column of a map goes from `old` to `new`.
pub(super) fn realign(reload: &mut Reload, map: ObjectId, column: usize, old: &Value, new: &Value) {
    let columns = reload.world.features.tile_maps.columns;
    if column != columns.rows.index() {
        return;
    }
    let [moved_columns, moved_rows] = alignment(&rows_of(old), &rows_of(new));
    let moved = |lines: &LineMap, line: i32| Some((*lines.get(line as usize)?)? as i32);
    let mut kept = Vec::new();
    for piece in reload.world.store.get(map, columns.pieces).iter() {
        match moved(&moved_columns, piece.cell.x).zip(moved(&moved_rows, piece.cell.y)).map(IVec2::from) {
            Some(cell) if cell == piece.cell => kept.push(piece),
            // It is to be told of its new cell.
            Some(cell) => kept.push(Piece { cell, surroundings: 0, ..piece }),
            None => remove_piece(reload, map, piece),
        }
    }
    reload.world.store.set_unwatched(map, columns.pieces, kept.into_iter().collect());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(old: &[&str], new: &[&str], [x, y]: [usize; 2]) -> Option<[usize; 2]> {
        let rows_of = |rows: &[&str]| rows.iter().map(|row| row.chars().collect()).collect();
        let [columns, rows] = alignment(&rows_of(old), &rows_of(new));
        Some([columns[x]?, rows[y]?])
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

    #[test]
    fn a_border_on_every_side_moves_all_cells_alike() {
        let new = ["#####", "#ooo#", "#ooo#", "#ooo#", "#####"];
        for cell in [[0, 0], [1, 1], [2, 0], [2, 2]] {
            assert_eq!(moved(&["ooo"; 3], &new, cell), Some(cell.map(|line| line + 1)));
        }
    }

    #[test]
    fn a_long_stretch_that_is_put_in_or_taken_out_moves_what_follows() {
        let long = format!("ab{}cd", ".".repeat(500));
        assert_eq!(moved(&["abcd"], &[&long], [2, 0]), Some([502, 0]));
        assert_eq!([moved(&[&long], &["abcd"], [502, 0]), moved(&[&long], &["abcd"], [9, 0])], [Some([2, 0]), None]);
    }
}

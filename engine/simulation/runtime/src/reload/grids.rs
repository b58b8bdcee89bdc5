//! The `rows` of a level are merged cell by cell, so that an edit and play can each change some.

use lindwurm_base::native;
use lindwurm_program::{Blueprint, Value};
use lindwurm_world::tiles::Tile;

/// `current` with the cells that differ between `before` and `after`. `None` if those differ in size.
/// Where play has changed such a cell too, it stays unless the edit `wins`.
pub(super) fn merged(current: &Value, before: &Value, after: &Value, wins: bool) -> Option<Value> {
    match (current, before, after) {
        _ if before == after => Some(current.clone()),
        (Value::List(current), Value::List(before), Value::List(after)) => {
            (before.len() == after.len() && current.len() >= before.len()).then_some(())?;
            let edited = current.iter().zip(before.iter().zip(after.iter()));
            let edited = edited.map(|(current, (before, after))| merged(current, before, after, wins));
            edited.chain(current[before.len()..].iter().cloned().map(Some)).collect::<Option<_>>().map(Value::List)
        }
        (Value::String(current), Value::String(before), Value::String(after)) => {
            [before, after].iter().all(|row| row.chars().count() == current.chars().count()).then_some(())?;
            let cells = current.chars().zip(before.chars().zip(after.chars()));
            let row: String = cells
                .map(
                    |(current, (before, after))| {
                        if before != after && (wins || current == before) { after } else { current }
                    },
                )
                .collect();
            Some(Value::String(row.into()))
        }
        _ => Some(if wins || current == before { after } else { current }.clone()),
    }
}

/// So many cells are compared at most, to find where a level has grown.
const MOST_COMPARED: usize = 1 << 24;

fn cell(rows: &Value, x: isize, y: isize) -> Option<&Value> {
    rows.items().get(usize::try_from(y).ok()?)?.items().get(usize::try_from(x).ok()?)
}

fn cells(rows: &Value) -> impl Iterator<Item = (isize, isize, &Value)> {
    (0..).zip(rows.items()).flat_map(|(y, row)| (0..).zip(row.items()).map(move |(x, tile)| (x, y, tile)))
}

/// By how much the cells of `before` have moved in `after`, which has gained or lost rows or columns at its edges.
fn shift(before: &Value, after: &Value) -> (isize, isize) {
    let size = |rows: &Value| [rows.items().iter().map(|row| row.items().len()).max().unwrap_or(0), rows.items().len()];
    let [across, down] = [0, 1].map(|axis| size(after)[axis] as isize - size(before)[axis] as isize);
    let ways = |most: isize| (0..=most.abs()).map(move |step| step * most.signum());
    let tries = (across.unsigned_abs() + 1) * (down.unsigned_abs() + 1);
    let sample: Vec<_> = cells(before).step_by(1 + cells(before).count() * tries / MOST_COMPARED).collect();
    let misses = |&(dx, dy): &(isize, isize)| {
        sample.iter().filter(|&&(x, y, tile)| cell(after, x + dx, y + dy) != Some(tile)).count()
    };
    ways(down)
        .flat_map(|dy| ways(across).map(move |dx| (dx, dy)))
        .take(MOST_COMPARED)
        .min_by_key(misses)
        .unwrap_or_default()
}

/// A TileLayer's `after` with the cells that play has set, and whether those all have a place in it.
pub(super) fn resized(current: &Value, before: &Value, after: &Value, wins: bool) -> (Value, bool) {
    let ((dx, dy), empty) = (shift(before, after), Value::Int(0));
    let mut rows: Vec<_> = after.items().iter().map(|row| row.items().to_vec()).collect();
    let mut is_whole = true;
    for (x, y, tile) in cells(current) {
        let [old, new] = [cell(before, x, y), cell(after, x + dx, y + dy)].map(|it| it.unwrap_or(&empty));
        let is_cut_off = cell(before, x, y).is_some() && cell(after, x + dx, y + dy).is_none();
        match usize::try_from(x + dx).ok().zip(usize::try_from(y + dy).ok()).filter(|_| !is_cut_off) {
            _ if tile == old || wins && old != new && !is_cut_off => {}
            None => is_whole = false,
            Some((x, y)) => {
                rows.resize(rows.len().max(y + 1), Vec::new());
                let length = rows[y].len().max(x + 1);
                rows[y].resize(length, empty.clone());
                rows[y][x] = tile.clone();
            }
        }
    }
    (Value::List(rows.into_iter().map(|row| Value::List(row.into())).collect()), is_whole)
}

/// Each tile set's first number and picture.
fn tile_sets(layer: &Blueprint) -> Vec<(i64, Value)> {
    let set = |set: &Value| {
        let set = layer.program.object(set.as_global()?)?;
        let texture = set.value(native!("texture"));
        let file = texture.as_global().and_then(|name| layer.program.object(name)).map(|it| it.value(native!("file")));
        Some((set.value(native!("first")).as_float()? as i64, file.unwrap_or(texture)))
    };
    layer.value(native!("tile_sets")).items().iter().filter_map(set).collect()
}

/// Tiled renumbers the tiles when an earlier set comes, goes or grows. This gives rows in the new numbers, unless those are the same.
pub(super) fn renumbering(old: &Blueprint, new: &Blueprint) -> Option<impl Fn(&Value) -> Value + use<>> {
    let (old, new) = (tile_sets(old), tile_sets(new));
    let moved = |(first, picture): &(i64, Value)| {
        let mut same = new.iter().filter(|(_, other)| other == picture);
        (*first, same.next().filter(|_| same.next().is_none()).map_or(0, |(now, _)| now - first))
    };
    let moves: Vec<_> = old.iter().map(moved).collect();
    moves.iter().any(|&(_, by)| by != 0).then_some(move |rows: &Value| {
        let tile = |tile: &Value| match *tile {
            Value::Int(tile) => Value::Int(
                tile + moves.iter().rfind(|(first, _)| *first <= tile & Tile::NUMBER).map_or(0, |(_, by)| *by),
            ),
            _ => tile.clone(),
        };
        Value::List(rows.items().iter().map(|row| Value::List(row.items().iter().map(tile).collect())).collect())
    })
}

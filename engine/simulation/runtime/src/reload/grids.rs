//! The `rows` of a level are merged cell by cell, so that an edit and play can each change some.

use lindwurm_program::Value;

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

//! Limits on values whose type holds itself. All that goes through a value recurses, and does not notice what is shared.

use super::{Heap, Ref};
use crate::{Fault, Outcome};

const DEEPEST: u16 = 1000;
const MOST_PARTS: u32 = 1 << 24;

/// How deep a value nests, and how many lists, maps and functions are in it, counting a shared one each time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bulk {
    depth: u16,
    parts: u32,
}

fn bulk_of(refs: &[Ref]) -> Bulk {
    refs.iter().map(Ref::bulk).fold(Bulk::default(), |all, one| Bulk {
        depth: all.depth.max(one.depth),
        parts: all.parts.saturating_add(one.parts),
    })
}

impl Ref {
    fn bulk(&self) -> Bulk {
        let Some(metered) = &self.0 else { return Bulk::default() };
        if metered.bulk.get().depth == 0 {
            let inner = match &metered.heap {
                Heap::Text(_) => return Bulk::default(),
                Heap::List(list) => bulk_of(&list.refs),
                Heap::Map(map) => bulk_of(&map.values.refs),
                Heap::Closure(closure) => bulk_of(&closure.values.refs),
            };
            metered.bulk.set(Bulk { depth: inner.depth.saturating_add(1), parts: inner.parts.saturating_add(1) });
        }
        metered.bulk.get()
    }
}

/// Checks a value that is about to be put into another.
pub(crate) fn check_bulk(refs: &[Ref]) -> Outcome {
    match bulk_of(refs) {
        Bulk { depth, .. } if depth >= DEEPEST => {
            Err(Fault::new(format!("a value cannot nest more than {DEEPEST} levels deep; keep a long chain in a list")))
        }
        Bulk { parts, .. } if parts > MOST_PARTS => {
            Err(Fault::new(format!("a value that holds others of its type cannot have more than {MOST_PARTS} parts")))
        }
        _ => Ok(()),
    }
}

//! `containment-cycle` and `too-large`: every class and scene must expand to a finite, bounded tree.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use lindwurm_base::{Code, Diagnostic, MAX_NESTING, MAX_OBJECTS, Name};
use lindwurm_program::{Item, Program, Relation, Use, keys};
use rustc_hash::{FxHashMap, FxHashSet};

/// The objects below one of an item, and how deep they go. `None` is past a limit that has been reported.
type Extent = Option<(u64, u32)>;

#[derive(Default)]
pub(crate) struct Containment {
    order: Vec<Vec<Name>>,
    extents: FxHashMap<Name, Extent>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Containment {
    pub fn is_finite(&self) -> bool {
        self.diagnostics.is_empty()
    }

    /// `resized` are the items that have changed, if the graph is the same as before.
    pub fn update(&mut self, program: &Program, resized: Option<&[Name]>) {
        let stale = resized.filter(|_| self.is_finite()).map(|items| program.graph.built_from(items.to_vec()));
        if stale.is_none() {
            self.order = program.graph.build_order();
            self.extents = FxHashMap::default();
        }
        let groups = self.order.iter().filter(|group| stale.as_ref().is_none_or(|stale| stale.contains(&group[0])));
        self.diagnostics = measure(program, groups, &mut self.extents);
    }
}

fn measure<'g>(
    program: &Program,
    groups: impl Iterator<Item = &'g Vec<Name>>,
    extents: &mut FxHashMap<Name, Extent>,
) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for group in groups {
        let Some(item) = group.iter().min().and_then(|&first| program.item(first)) else { continue };
        if group.len() > 1 || structure(item).any(|used| used.item == item.name) {
            diagnostics.extend(cycle(program, item, group));
            extents.extend(group.iter().map(|&name| (name, None)));
            continue;
        }
        let extent = structure(item).try_fold(item.objects, |(objects, deepest), used| {
            let (below, depth) = (*extents.get(&used.item).unwrap_or(&Some((0, 0))))?;
            let (count, level) =
                if let Relation::Contains { count, depth } = used.relation { (count, depth) } else { (1, 0) };
            Some((objects.saturating_add(below.saturating_mul(count.into())), deepest.max(level + depth)))
        });
        let excess = match extent {
            Some((objects, _)) if objects > MAX_OBJECTS as u64 => {
                Some(format!("would expand to {objects} objects; the limit is {MAX_OBJECTS}"))
            }
            Some((_, depth)) if depth as usize > MAX_NESTING => {
                Some(format!("has parts nested more than {MAX_NESTING} levels deep"))
            }
            _ => None,
        };
        extents.insert(item.name, extent.filter(|_| excess.is_none()));
        let report = |excess| {
            Diagnostic::new(Code::TooLarge, item.anchor.at(item.span), format!("`{}` {excess}", keys::title(item.name)))
        };
        diagnostics.extend(excess.map(report));
    }
    diagnostics
}

fn structure(item: &Item) -> impl Iterator<Item = &Use> {
    item.uses.iter().filter(|used| used.relation != Relation::Refers)
}

/// The shortest way from `start` back to itself, as one diagnostic with a label on each further link.
fn cycle(program: &Program, start: &Item, group: &[Name]) -> Option<Diagnostic> {
    let group: FxHashSet<_> = group.iter().collect();
    let (mut came_by, mut waiting) = (FxHashMap::<Name, (&Item, &Use)>::default(), VecDeque::from([start]));
    while let Some(item) = waiting.pop_front().filter(|_| !came_by.contains_key(&start.name)) {
        for used in structure(item).filter(|used| group.contains(&used.item)) {
            if let Entry::Vacant(unvisited) = came_by.entry(used.item) {
                unvisited.insert((item, used));
                waiting.push_back(program.item(used.item)?);
            }
        }
    }
    let back = |(item, _): &(&Item, &Use)| came_by.get(&item.name).copied().filter(|_| item.name != start.name);
    let mut links: Vec<_> = std::iter::successors(came_by.get(&start.name).copied(), back).collect();
    links.reverse();
    let names: Vec<_> = links.iter().map(|(item, _)| item.name).collect();
    let said = |(item, used): &(&Item, &Use)| {
        format!(
            "`{}` {} `{}`",
            item.name,
            if used.relation == Relation::Extends { "extends" } else { "contains" },
            used.item
        )
    };
    let message = format!("`{}` contains itself, in a cycle: {}", start.name, crate::chain(&names));
    let mut error = Diagnostic::new(Code::ContainmentCycle, start.anchor.at(links.first()?.1.span), message);
    error.note(said(&links[0])).help("it would never end; hold one of them in an optional field, or `spawn` it");
    for link in &links[1..] {
        error.label(link.0.anchor.at(link.1.span), said(link));
    }
    Some(error)
}

//! The order in which bindings are evaluated.
//!
//! Code is compiled for classes, not for objects, so whether one binding reads another's field is certain only when
//! the object is reached by names. A cycle of certain reads is an error. One of possible reads, as when each link of a
//! chain follows the link before it, is evaluated again and again until it settles.

use std::collections::VecDeque;
use std::fmt;

use lindwurm_base::Name;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Access, Function};
use crate::{Binding, Class, Program, Storage, keys};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BindingId {
    pub class: Name,
    pub target: Name,
}

impl fmt::Display for BindingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", keys::title(self.class), self.target)
    }
}

#[derive(Debug, PartialEq)]
pub struct BindingGroup {
    pub bindings: Vec<BindingId>,
    /// They may read each other, so one pass may not be enough.
    pub repeats: bool,
}

/// Each binding reads the next, and the last reads the first.
pub type BindingCycle = Vec<BindingId>;

#[derive(Debug, Default, PartialEq)]
pub struct BindingOrder {
    pub groups: Vec<BindingGroup>,
    /// Which binding certainly reads which.
    pub follows: Vec<(BindingId, BindingId)>,
    pub cycles: Vec<BindingCycle>,
    /// The fields that some object binds in one of its parts.
    pub in_parts: FxHashSet<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Read {
    Possible,
    Certain,
}

/// Bindings by their field and by a class: either their holder's own, or one that their holder is.
#[derive(Default)]
struct Index {
    at: FxHashMap<(Name, Name), Vec<NodeIndex>>,
    below: FxHashMap<(Name, Name), Vec<NodeIndex>>,
}

impl BindingOrder {
    pub fn of(program: &Program) -> Self {
        let mut graph = DiGraph::<(&Class, &Binding), Read>::new();
        let mut index = Index::default();
        let mut overrides = FxHashMap::<Name, Vec<(&Class, &Function)>>::default();
        for class in program.items().into_iter().flat_map(|item| &item.classes) {
            for binding in &class.behaviour.bindings {
                let node = graph.add_node((class, binding));
                index.at.entry((binding.holder, binding.field)).or_default().push(node);
                for base in program.ancestry(binding.holder).skip(1) {
                    index.below.entry((base.key, binding.field)).or_default().push(node);
                }
            }
            for method in &class.behaviour.methods {
                overrides.entry(method.key).or_default().extend(method.callee.script().map(|code| (&**class, &**code)));
            }
        }
        for reader in graph.node_indices() {
            let binding = graph[reader].1;
            let mut edges = FxHashMap::<NodeIndex, Read>::default();
            for access in reads(program, &overrides, &binding.function) {
                let Some(of) = access.class else { continue };
                let mut nearest = access.fixed;
                for &bound in program.ancestry(of).filter_map(|base| index.at.get(&(base.key, access.member))).flatten()
                {
                    // A binding into a part holds for that one part, not for the part's whole class.
                    let whole_class = graph[bound].1.parts.is_empty();
                    let read = if nearest && whole_class { Read::Certain } else { Read::Possible };
                    nearest &= !whole_class;
                    edges.entry(bound).and_modify(|known| *known = read.max(*known)).or_insert(read);
                }
                for &bound in index.below.get(&(of, access.member)).into_iter().flatten() {
                    edges.entry(bound).or_insert(Read::Possible);
                }
            }
            // Of two that write one field, the one that overrides comes last.
            let above = program.ancestry(binding.holder).filter_map(|base| index.at.get(&(base.key, binding.field)));
            for &rival in above.chain(index.below.get(&(binding.holder, binding.field))).flatten() {
                if is_laid_over(program, graph[reader], graph[rival]) {
                    edges.entry(rival).or_insert(Read::Possible);
                }
            }
            let mut edges: Vec<_> = edges.into_iter().collect();
            edges.sort_unstable();
            for (bound, read) in edges {
                graph.add_edge(reader, bound, read);
            }
        }

        let id = |node: NodeIndex| BindingId { class: graph[node].0.key, target: graph[node].1.target };
        let certain = EdgeFiltered::from_fn(&graph, |edge| *edge.weight() == Read::Certain);
        let certain_groups = kosaraju_scc(&certain);
        let rank: FxHashMap<_, _> = certain_groups.iter().flatten().zip(0..).collect();
        let groups = kosaraju_scc(&graph).into_iter().map(|mut group| {
            group.sort_by_key(|node| rank[node]);
            let repeats = group.len() > 1 || graph.contains_edge(group[0], group[0]);
            BindingGroup { bindings: group.into_iter().map(id).collect(), repeats }
        });
        let follows = graph.edge_references().filter(|edge| *edge.weight() == Read::Certain);
        let cycles = certain_groups.iter().filter_map(|group| cycle_within(&graph, group));
        Self {
            in_parts: graph
                .node_weights()
                .filter(|(_, binding)| !binding.parts.is_empty())
                .map(|(_, binding)| binding.field)
                .collect(),
            groups: groups.collect(),
            follows: follows.map(|edge| (id(edge.source()), id(edge.target()))).collect(),
            cycles: cycles.map(|cycle| cycle.into_iter().map(id).collect()).collect(),
        }
    }
}

/// Whether a binding reaches in from further out than another, or binds a member of what a base class binds whole.
fn is_laid_over(program: &Program, (class, binding): (&Class, &Binding), (base, other): (&Class, &Binding)) -> bool {
    binding.parts.len() > other.parts.len()
        || binding.target != other.target
            && Binding::covers(other.target, binding.target)
            && program.is_a(class.key, base.key)
}

impl Binding {
    /// Whether one target is, or holds, another of the same object.
    pub fn covers(outer: Name, inner: Name) -> bool {
        let rest = inner.as_str().strip_prefix(outer.as_str());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// Every field that a function reads, itself or through what it calls.
fn reads<'p>(
    program: &'p Program,
    overrides: &FxHashMap<Name, Vec<(&Class, &'p Function)>>,
    start: &'p Function,
) -> Vec<Access> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut waiting = vec![(start, true)];
    let mut values = crate::ValueCalls::default();
    while let Some((function, fixed)) = waiting.pop() {
        values.note(function);
        waiting.extend(values.more(program).into_iter().map(|callee| (callee, false)));

        for &read in &function.effects.reads {
            found.push(Access { fixed: read.fixed && fixed, ..read });
            // A computed field may depend on any other field of the class that declares it.
            let computes = |class: &&std::sync::Arc<Class>| {
                class.fields.iter().any(|field| field.key == read.member && field.storage == Storage::Computed)
            };
            for class in read.class.and_then(|class| program.ancestry(class).find(computes)).into_iter() {
                found.extend(class.fields.iter().map(|f| Access {
                    class: Some(class.key),
                    member: f.key,
                    fixed: false,
                }));
            }
        }
        for &(call, _) in function.effects.calls.iter().filter(|(call, _)| seen.insert((*call, fixed))) {
            let Some(class) = call.class else {
                waiting.extend(program.function(call.member).map(|callee| (&**callee, fixed)));
                continue;
            };
            let own = program.method(class, call.member).and_then(|method| method.callee.script());
            waiting.extend(own.map(|callee| (&**callee, fixed && call.fixed)));
            let others = overrides.get(&call.member).into_iter().flatten();
            waiting
                .extend(others.filter(|(other, _)| program.is_a(other.key, class)).map(|&(_, callee)| (callee, false)));
        }
    }
    found
}

/// The shortest cycle of certain reads through the first binding of a strongly connected group.
fn cycle_within<N>(graph: &DiGraph<N, Read>, group: &[NodeIndex]) -> Option<Vec<NodeIndex>> {
    let (members, start): (FxHashSet<_>, _) = (group.iter().copied().collect(), *group.iter().min()?);
    let (mut came_from, mut waiting) = (FxHashMap::default(), VecDeque::from([start]));
    while let Some(node) = waiting.pop_front() {
        for edge in graph.edges(node).filter(|edge| *edge.weight() == Read::Certain && members.contains(&edge.target()))
        {
            if edge.target() == start {
                let mut cycle: Vec<_> =
                    std::iter::successors(Some(node), |node| came_from.get(node).copied()).collect();
                cycle.reverse();
                return Some(cycle);
            }
            came_from.entry(edge.target()).or_insert_with(|| {
                waiting.push_back(edge.target());
                node
            });
        }
    }
    None
}

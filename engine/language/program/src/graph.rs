use std::fmt::Write;

use lindwurm_base::Name;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Program, Relation, keys};

/// The scene dependency graph: which item extends, contains or refers to which, and which files they need.
#[derive(Debug, Default)]
pub struct DependencyGraph {
    graph: DiGraph<Name, Relation>,
    nodes: FxHashMap<Name, NodeIndex>,
}

impl DependencyGraph {
    pub fn of(program: &Program) -> Self {
        let items = program.items();
        let mut graph = DiGraph::new();
        let nodes: FxHashMap<_, _> = items.iter().map(|item| (item.name, graph.add_node(item.name))).collect();
        for item in &items {
            for used in &item.uses {
                if let Some(&to) = nodes.get(&used.item) {
                    graph.add_edge(nodes[&item.name], to, used.relation);
                }
            }
        }
        Self { graph, nodes }
    }

    fn reach(&self, from: Vec<Name>, direction: petgraph::Direction, follow: fn(Relation) -> bool) -> FxHashSet<Name> {
        let mut waiting: Vec<_> = from.iter().filter_map(|name| self.nodes.get(name).copied()).collect();
        let mut reached: FxHashSet<Name> = from.into_iter().collect();
        while let Some(node) = waiting.pop() {
            for edge in self.graph.edges_directed(node, direction).filter(|edge| follow(*edge.weight())) {
                let next = if direction == Outgoing { edge.target() } else { edge.source() };
                if reached.insert(self.graph[next]) {
                    waiting.push(next);
                }
            }
        }
        reached
    }

    /// These items, and all that extend or contain one of them.
    pub fn built_from(&self, items: Vec<Name>) -> FxHashSet<Name> {
        self.reach(items, Incoming, |relation| relation != Relation::Refers)
    }

    /// These items, and all that they extend or contain.
    pub fn makings(&self, items: Vec<Name>) -> FxHashSet<Name> {
        self.reach(items, Outgoing, |relation| relation != Relation::Refers)
    }

    /// These items, and all that depend on one of them in any way.
    pub fn users(&self, items: Vec<Name>) -> FxHashSet<Name> {
        self.reach(items, Incoming, |_| true)
    }

    /// These items, and all that they need.
    pub fn needs(&self, items: Vec<Name>) -> FxHashSet<Name> {
        self.reach(items, Outgoing, |_| true)
    }

    /// The items in groups, each after all that it extends or contains. A group of several is a cycle.
    pub fn build_order(&self) -> Vec<Vec<Name>> {
        let structure = EdgeFiltered::from_fn(&self.graph, |edge| *edge.weight() != Relation::Refers);
        let groups = petgraph::algo::kosaraju_scc(&structure);
        groups.into_iter().map(|group| group.into_iter().map(|node| self.graph[node]).collect()).collect()
    }

    /// The game's own items, what they use of the engine's, their files, and their bindings in order, as DOT.
    pub fn dot(program: &Program) -> String {
        let quoted = |text: &str| {
            let text = lindwurm_base::words::printable(text).replace('\\', "\\\\").replace('"', "\\\"");
            format!("\"{}\"", text.replace('\n', "\\n"))
        };
        let own = |name: Name| !name.is_native() && program.item(name).is_some_and(|item| item.anchor.file().is_some());
        let (mut nodes, mut edges) = (std::collections::BTreeMap::new(), String::new());
        let mut edge = |from: &str, to: &str, label: &str| {
            let _ = writeln!(edges, "    {} -> {} [label={}];", quoted(from), quoted(to), quoted(label));
        };
        for item in program.items().into_iter().filter(|item| own(item.name)) {
            nodes.insert(item.name.as_str().to_owned(), (format!("{} {}", item.noun(), keys::title(item.name)), "box"));
            for used in item
                .uses
                .iter()
                .filter(|used| own(used.item) || used.item.is_native() && used.relation != Relation::Refers)
            {
                nodes.entry(used.item.as_str().to_owned()).or_insert((used.item.to_string(), "plaintext"));
                let label = match used.relation {
                    Relation::Extends => "extends".to_owned(),
                    Relation::Contains { depth: 0, .. } => "is a".to_owned(),
                    Relation::Contains { count, .. } => format!("contains {count}"),
                    Relation::Refers => "uses".to_owned(),
                };
                edge(item.name.as_str(), used.item.as_str(), &label);
            }
            for file in &item.files {
                nodes.insert(format!("file:{}", file.path), (file.path.to_string(), "note"));
                edge(item.name.as_str(), &format!("file:{}", file.path), "reads");
            }
        }
        let binding_node = |id: &crate::BindingId| format!("bind:{}.{}", id.class.as_str(), id.target);
        for (number, id) in program.bindings.groups.iter().flat_map(|group| &group.bindings).enumerate() {
            nodes.insert(binding_node(id), (format!("{}. bind {id}", number + 1), "ellipse"));
            edge(keys::item_of(id.class).as_str(), &binding_node(id), "binds");
        }
        for (reader, read) in &program.bindings.follows {
            edge(&binding_node(reader), &binding_node(read), "follows");
        }
        let nodes = nodes
            .iter()
            .map(|(id, (label, shape))| format!("    {} [label={}, shape={shape}];\n", quoted(id), quoted(label)));
        format!("digraph scene {{\n    rankdir=LR;\n{}{edges}}}\n", nodes.collect::<String>())
    }
}

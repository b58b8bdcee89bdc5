//! Finds which pass needs which, and from that the passes to run and their order.

use lindwurm_base::Name;
use lindwurm_frame::Target;
use lindwurm_frame::{Pass, PassKind};
use petgraph::algo::{astar, tarjan_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, Reversed, Walker};

use crate::{Hazard, reads_field};

/// Why one pass must run before another. The name is the target that they share; none is the screen.
#[derive(Clone, Copy)]
enum Link {
    /// The later pass uses what the earlier one drew.
    Feeds(Option<Name>),
    /// The later pass overwrites what the earlier one reads or drew.
    Precedes(Option<Name>),
}

type Links = DiGraph<(), Link>;

/// `passes` are sorted by order and name. Gives the indices of those that reach the screen, as they run.
pub(crate) fn order(passes: &[Pass], targets: &[Target]) -> Result<Vec<usize>, Vec<Hazard>> {
    let links = link(passes, targets)?;
    let groups = tarjan_scc(&links);
    let cycles: Vec<_> = groups.iter().filter_map(|group| cycle(passes, &links, group)).collect();
    if !cycles.is_empty() {
        return Err(cycles);
    }
    let Some(last) = passes.iter().rposition(|pass| pass.writes.is_none()) else {
        let (message, help) =
            ("no pass draws to the screen".to_owned(), "leave out `writes` in the last pass".to_owned());
        return Err(vec![Hazard { place: None, message, help, related: Vec::new() }]);
    };
    let feeding = EdgeFiltered::from_fn(&links, |edge| matches!(edge.weight(), Link::Feeds(_)));
    let needed: Vec<_> = Dfs::new(Reversed(&feeding), NodeIndex::new(last)).iter(Reversed(&feeding)).collect();
    // With no cycle each group is one pass, and Tarjan's algorithm gives them last to first.
    Ok(groups.iter().rev().flatten().filter(|pass| needed.contains(pass)).map(|pass| pass.index()).collect())
}

fn link(passes: &[Pass], targets: &[Target]) -> Result<Links, Vec<Hazard>> {
    let is_kept = |name: Option<Name>| targets.iter().any(|target| Some(target.name) == name && target.is_kept);
    let mut links = Links::new();
    let nodes: Vec<_> = passes.iter().map(|_| links.add_node(())).collect();
    let writers =
        |target| (0..passes.len()).filter(move |&index| passes[index].outputs().any(|(output, _)| output == target));
    let mut hazards = Vec::new();
    for (index, pass) in passes.iter().enumerate() {
        let previous = |target| writers(target).rfind(|&writer| writer < index);
        for (number, (target, keeps)) in pass.outputs().enumerate() {
            match previous(target) {
                Some(previous) => {
                    links.add_edge(
                        nodes[previous],
                        nodes[index],
                        if keeps { Link::Feeds(target) } else { Link::Precedes(target) },
                    );
                }
                // The views may stand on nothing.
                None if keeps && !is_kept(target) && !matches!(pass.kind, PassKind::Interface) => {
                    let under = target.map_or("the screen".to_owned(), |name| format!("`{name}`"));
                    let message = format!("`{}` draws over {under}, which no pass has written by then", pass.name);
                    let help = "let it clear its target and not blend, or give it a higher `order`";
                    hazards.push(Hazard::new(
                        pass.name,
                        if number > pass.also_writes.len() { "clear_depth" } else { "clear" },
                        message,
                        help,
                    ));
                }
                None => {}
            }
        }
        for read in pass.reads() {
            let target = Some(read);
            let source = if pass.written().any(|written| written == target) {
                if previous(target).is_none() && is_kept(target) {
                    continue;
                }
                previous(target)
            } else {
                writers(target).rfind(|&writer| passes[writer].order < pass.order).or(writers(target).next_back())
            };
            let Some(source) = source else {
                let message = format!("`{}` reads `{read}`, which no pass has written by then", pass.name);
                let help = format!("give a pass with a lower `order` the field `writes {read}`");
                hazards.push(Hazard::new(pass.name, reads_field(pass, target), message, help).involving([read]));
                continue;
            };
            links.add_edge(nodes[source], nodes[index], Link::Feeds(target));
            if let Some(next) = writers(target).find(|&writer| writer > source).filter(|&next| next != index) {
                links.add_edge(nodes[index], nodes[next], Link::Precedes(target));
            }
        }
    }
    if hazards.is_empty() { Ok(links) } else { Err(hazards) }
}

/// Describes a shortest cycle through a group of passes that all wait for each other.
fn cycle(passes: &[Pass], links: &Links, group: &[NodeIndex]) -> Option<Hazard> {
    let start = *group.iter().min_by_key(|node| (passes[node.index()].name.is_native(), **node))?;
    let (_, chain) = astar(links, start, |node| links.contains_edge(node, start), |_| 1, |_| 0)?;
    let name = |node: NodeIndex| passes[node.index()].name;
    let steps = chain.iter().zip(chain.iter().cycle().skip(1)).filter_map(|(&from, &to)| {
        let edge = links.edges_connecting(from, to).next()?;
        let (Link::Feeds(target) | Link::Precedes(target)) = *edge.weight();
        let (from, to, target) = (name(from), name(edge.target()), target.map_or("screen", Name::bare));
        Some(match edge.weight() {
            Link::Feeds(_) => format!("`{from}` writes `{target}` for `{to}`"),
            Link::Precedes(_) => format!("`{from}` uses `{target}` before `{to}` overwrites it"),
        })
    });
    let message = format!("these passes form a cycle: {}", steps.collect::<Vec<_>>().join(", "));
    let help = "let one of them use another target, or change an `order`";
    let field = reads_field(&passes[start.index()], None);
    Some(Hazard::new(name(start), field, message, help).involving(chain.iter().map(|&node| name(node))))
}

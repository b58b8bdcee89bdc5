//! Which words are needed at each op, and whether each is best kept as an int or as a float.

use lindwurm_program::code::{Op, Reg};
use smallvec::SmallVec;

use crate::graph::{Callee, Detail, FRAME_ROOM, Graph, Node, NodeIndex};
use crate::operands::{Class, Operands};

#[derive(Clone, Copy, Default, PartialEq)]
struct Registers([u64; FRAME_ROOM.words as usize / 64]);

impl Registers {
    fn of(operands: &[(Reg, Option<Class>)]) -> Self {
        let mut set = Self::default();
        for &(register, _) in operands {
            set.0[usize::from(register) / 64] |= 1 << (register % 64);
        }
        set
    }

    fn add_without(&mut self, more: Self, except: Self) {
        for ((own, more), except) in self.0.iter_mut().zip(more.0).zip(except.0) {
            *own |= more & !except;
        }
    }

    fn list(self) -> Vec<Reg> {
        let in_word = |(at, word): (u16, u64)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| 64 * at + rest.trailing_zeros() as u16)
        };
        (0..).zip(self.0).flat_map(in_word).collect()
    }
}

/// What can follow a node. On the way into an inlined call, the node has written nothing.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub to: NodeIndex,
    has_written: bool,
}

pub(crate) fn edges(node: &Node) -> SmallVec<[Edge; 2]> {
    let into = |callee: &Callee| {
        if let &Callee::Inlined { first, .. } = callee { Some(Edge { to: first, has_written: false }) } else { None }
    };
    let mut edges: SmallVec<_> = node.next.map(|to| Edge { to, has_written: true }).into_iter().collect();
    match &node.detail {
        &(Detail::Jump(to, _) | Detail::Depart(to)) => edges.push(Edge { to, has_written: true }),
        Detail::Call(callee, _) if let Some(edge) = into(callee) => edges[0] = edge,
        Detail::Virtual(guesses, _) => edges.extend(guesses.iter().filter_map(|(_, callee)| into(callee))),
        _ => {}
    }
    edges
}

pub(crate) struct Liveness {
    pub operands: Vec<Operands>,
    /// For each node, the words that are needed as it begins, in order.
    live: Vec<Vec<Reg>>,
    /// Where each node's are in `classes`.
    starts: Vec<usize>,
    classes: Vec<Class>,
}

/// Sets of those places that hold one value, or copies of it.
struct Webs(Vec<usize>);

impl Webs {
    fn find(&mut self, mut place: usize) -> usize {
        while self.0[place] != place {
            self.0[place] = self.0[self.0[place]];
            place = self.0[place];
        }
        place
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a] = b;
    }
}

impl Liveness {
    pub fn of(graph: &Graph) -> Self {
        let mut operands: Vec<_> = graph.nodes.iter().map(|node| Operands::of(graph, node)).collect();
        let (parameters, result) = (graph.exchange.parameters, graph.exchange.result);
        let written =
            Registers::of(&operands.iter().flat_map(|own| own.writes.iter().copied()).collect::<Vec<_>>()).list();
        let given: Vec<_> =
            written.into_iter().filter(|&word| word < parameters + result).map(|word| (word, None)).collect();
        for (node, own) in graph.nodes.iter().zip(&mut operands) {
            if matches!(node.op, Op::Return {}) && node.next.is_none() {
                own.reads.extend(&given);
            } else if graph.may_borrow {
                // A loan goes back after an error too.
                own.reads.extend(given.iter().filter(|&&(word, _)| word < parameters));
            }
        }
        let live: Vec<_> = live_registers(graph, &operands).into_iter().map(Registers::list).collect();
        let starts = live.iter().scan(0, |next, own| Some(std::mem::replace(next, *next + own.len()))).collect();
        let mut liveness = Self { operands, live, starts, classes: Vec::new() };
        liveness.classes = liveness.classify(graph);
        liveness
    }

    /// How many words are needed at all the ops together.
    pub fn total(&self) -> usize {
        self.classes.len()
    }

    fn place(&self, node: NodeIndex, register: Reg) -> Option<usize> {
        Some(self.starts[node] + self.live[node].binary_search(&register).ok()?)
    }

    /// The places to which a node writes a register.
    fn places_after<'a>(&'a self, node: &Node, register: Reg) -> impl Iterator<Item = usize> + use<'a> {
        edges(node).into_iter().filter(|edge| edge.has_written).filter_map(move |edge| self.place(edge.to, register))
    }

    fn classify(&self, graph: &Graph) -> Vec<Class> {
        let count = self.live.iter().map(Vec::len).sum();
        let (mut webs, mut votes) = (Webs((0..count).collect()), Vec::new());
        for (index, (node, own)) in graph.nodes.iter().zip(&self.operands).enumerate() {
            for edge in edges(node) {
                for (at, &register) in self.live[edge.to].iter().enumerate() {
                    let is_written = edge.has_written && own.writes.iter().any(|&(written, _)| written == register);
                    let source =
                        if is_written { self.places_after(node, register).next() } else { self.place(index, register) };
                    webs.join(
                        self.starts[edge.to] + at,
                        source.expect("what is needed later is written or needed here"),
                    );
                }
            }
            let after = |register| self.places_after(node, register).next();
            for (to, from) in own.copies.iter().filter_map(|&(to, from)| after(to).zip(self.place(index, from))) {
                webs.join(to, from);
            }
            votes.extend(own.reads.iter().filter_map(|&(register, class)| self.place(index, register).zip(class)));
            votes.extend(own.writes.iter().filter_map(|&(register, class)| after(register).zip(class)));
        }
        let mut floats_ahead = vec![0_i32; count];
        for (place, class) in votes {
            floats_ahead[webs.find(place)] += if class == Class::Float { 1 } else { -1 };
        }
        (0..count).map(|place| if floats_ahead[webs.find(place)] > 0 { Class::Float } else { Class::Int }).collect()
    }

    pub fn live_at(&self, node: NodeIndex) -> &[Reg] {
        &self.live[node]
    }

    /// Of a register that is needed as a node begins.
    pub fn class_at(&self, node: NodeIndex, register: Reg) -> Class {
        self.classes[self.place(node, register).expect("an op reads only its operands")]
    }

    /// Of a register that a node writes. `None` if nothing reads it.
    pub fn class_after(&self, node: &Node, register: Reg) -> Option<Class> {
        self.places_after(node, register).next().map(|place| self.classes[place])
    }
}

fn live_registers(graph: &Graph, operands: &[Operands]) -> Vec<Registers> {
    let mut live: Vec<_> = operands.iter().map(|own| Registers::of(&own.reads)).collect();
    let writes: Vec<_> = operands.iter().map(|own| Registers::of(&own.writes)).collect();
    let edges: Vec<_> = graph.nodes.iter().map(edges).collect();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for index in (0..live.len()).rev() {
            let mut own = live[index];
            for edge in &edges[index] {
                own.add_without(live[edge.to], if edge.has_written { writes[index] } else { Registers::default() });
            }
            has_changed |= std::mem::replace(&mut live[index], own) != own;
        }
    }
    live
}

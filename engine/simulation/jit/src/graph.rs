//! What is to be compiled: a routine's ops with those of its small callees, as plain data that can go to another thread.

use std::sync::Arc;

use lindwurm_base::name;
use lindwurm_program::Size;
use lindwurm_program::code::Target;
use lindwurm_program::code::{FormatPiece, Loan, NativeCall, Op, Path, Slot};
use lindwurm_program::code::{Function, Symbol, SymbolIndex};
use lindwurm_vm::linked::{Callable, Image, Native, NativeBody, PlainFunction, Routine, turns_of_ops};

/// The most registers that compiled code uses from its frame's start, with all that is inlined.
pub(crate) const FRAME_ROOM: Size = Size { words: 512, refs: 128 };
const MOST_NODES: usize = 6000;
/// Nothing more is inlined once there are so many.
const NODES_WITH_INLINING: usize = 1200;
const LARGEST_INLINED: usize = 64;
const DEEPEST_INLINED: u32 = 3;
/// A virtual call that has met more classes than this looks its method up each time.
const MOST_GUESSES: usize = 4;

pub(crate) type NodeIndex = usize;

/// The routine itself, or a call that is inlined.
pub(crate) struct Frame {
    /// Its registers count from here.
    pub base: Size,
    /// With the address after the call.
    pub caller: Option<(usize, u32)>,
    pub depth: u32,
    /// The words that an error in it needs, from the outermost frame's start: `self`, which its message names, and what
    /// puts the caller's loans back.
    pub kept: Vec<u16>,
}

#[derive(Clone, Copy)]
pub(crate) enum Callee {
    Inlined {
        first: NodeIndex,
        turns: u64,
    },
    /// `code` is the address of its cell in the [`Registry`](crate::registry::Registry).
    Routine {
        code: usize,
        turns: u64,
    },
    Leaf(u32),
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Plain(PlainFunction),
    Leaf(u32),
    Library,
    Host,
}

/// The words that a call takes and gives.
#[derive(Clone, Copy)]
pub(crate) struct Exchange {
    pub parameters: u16,
    pub result: u16,
}

/// What an op's symbols stand for.
pub(crate) enum Detail {
    None,
    /// The op jumps there, and a loop's turn counts as so many.
    Jump(NodeIndex, u64),
    /// In place of a loop that code is entered inside of: the interpreter goes on at the gate before that node.
    Depart(NodeIndex),
    /// Its words, and the addresses of its references.
    Literal(Vec<u64>, Vec<usize>),
    Call(Callee, Exchange),
    /// What it has been for the classes that have these tables.
    Virtual(Vec<(u32, Callee)>, Exchange),
    Native(Arc<NativeCall>, Body, Exchange),
    /// With the column of its field.
    Path(Arc<Path>, usize),
    Modify(Arc<Path>, usize, Arc<NativeCall>, Exchange),

    /// The values that are read.
    Values(Vec<(Slot, Size)>),
}

pub(crate) struct Node {
    /// Linked, with registers that count from its frame.
    pub op: Op,
    pub detail: Detail,
    pub address: u32,
    pub frame: usize,
    /// For a `Return` of an inlined call, what follows that call.
    pub next: Option<NodeIndex>,
    /// Of the field that the op or its path begins at.
    pub field: Size,
    /// What a task keeps if it has to wait here, and what puts loans back after an error.
    pub kept: Vec<(Slot, Size)>,
}

pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub frames: Vec<Frame>,
    pub entry: NodeIndex,
    pub exchange: Exchange,
    /// Whether its parameters hold references, so that one may be a loan.
    pub may_borrow: bool,
}

struct Builder<'a> {
    image: &'a Image,
    cell_of: &'a mut dyn FnMut(usize) -> usize,
    nodes: Vec<Node>,
    frames: Vec<Frame>,
    /// The routine of each frame.
    routines: Vec<usize>,
}

fn fits(base: Size, routine: &Routine) -> bool {
    let fits = |base: u16, size: u16, room: u16| base.saturating_add(size) <= room;
    fits(base.words, routine.frame.words, FRAME_ROOM.words) && fits(base.refs, routine.frame.refs, FRAME_ROOM.refs)
}

fn field_size(function: &Function, op: usize) -> Size {
    let field = |symbol: &mut SymbolIndex| match &function.symbols[symbol.index()] {
        Symbol::Path(path) => Some(path.field?.1),
        _ => Some(*symbol),
    };
    let size = |symbol: SymbolIndex| {
        if let Symbol::Field { size, .. } = function.symbols[symbol.index()] { Some(size) } else { None }
    };
    { function.ops[op] }.symbols_mut().filter_map(field).find_map(size).unwrap_or_default()
}

/// A loan's value, and what leads to its place.
fn words_of(loan: &Loan) -> impl Iterator<Item = (Slot, Size)> {
    let object = loan.path.field.map(|(words, _)| (Slot { words, refs: 0 }, Size::WORD));
    let keys = loan.path.steps.iter().map(|step| (step.key, step.key_type.as_ref().map_or(Size::WORD, |ty| ty.size())));
    keys.chain(object).chain([(loan.slot, loan.path.size)])
}

fn exchange_of(routine: &Routine) -> Exchange {
    Exchange { parameters: routine.function.parameters.words, result: routine.function.result.size().words }
}

fn exchange_with(call: &NativeCall) -> Exchange {
    Exchange { parameters: call.parameters.iter().map(|ty| ty.size().words).sum(), result: call.result.size().words }
}

impl Graph {
    /// From an op of a linked routine on. `None` if it is too large. `cell_of` gives a routine's [`Callee::Routine::code`].
    pub fn of(image: &Image, routine: usize, op: u32, cell_of: &mut dyn FnMut(usize) -> usize) -> Option<Self> {
        let own = &image.routines[routine];
        if !fits(Size::ZERO, own) || own.function.ops.len() > MOST_NODES - NODES_WITH_INLINING {
            return None;
        }
        let mut builder = Builder { image, cell_of, nodes: Vec::new(), frames: Vec::new(), routines: Vec::new() };
        builder.add(routine, Frame { base: Size::ZERO, caller: None, depth: 0, kept: Vec::new() }, None);
        // A callee's nodes are added behind, so the outer calls are inlined first.
        let (mut next, mut first) = (0, 0);
        while next < builder.nodes.len() {
            if builder.nodes[next].frame != builder.nodes[first].frame {
                first = next;
            }
            builder.nodes[next].detail = builder.detail(next, first);
            next += 1;
        }
        builder.leave_outer_loops(op as usize, own.linked.len());
        Some(Self {
            nodes: builder.nodes,
            frames: builder.frames,
            entry: op as usize,
            exchange: exchange_of(own),
            may_borrow: own.function.parameters.refs > 0,
        })
    }

    /// Whether it gains more than going over from the interpreter costs, which is about as much as some ops do.
    pub fn is_worth_entering(&self) -> bool {
        const OPS_OF_ENTERING: i64 = 8;
        const OPS_OF_A_HOST_CALL: i64 = 4;
        let gain = |node: &Node| match (node.op, &node.detail) {
            (Op::Loop { .. } | Op::LoopBelow { .. }, _) | (_, Detail::Call(Callee::Routine { .. }, _)) => {
                OPS_OF_ENTERING
            }
            (_, Detail::Native(_, Body::Host, _)) => -OPS_OF_A_HOST_CALL,
            _ => 1,
        };
        self.entry > 0 || self.nodes.iter().map(gain).sum::<i64>() > OPS_OF_ENTERING
    }

    /// A frame and those that it is inlined in, the innermost first.
    pub fn frames_from(&self, frame: usize) -> impl Iterator<Item = &Frame> {
        std::iter::successors(Some(&self.frames[frame]), |frame| Some(&self.frames[frame.caller?.0]))
    }
}

impl Builder<'_> {
    fn add(&mut self, routine: usize, frame: Frame, after: Option<NodeIndex>) -> NodeIndex {
        let (own, first) = (&self.image.routines[routine], self.nodes.len());
        for (index, &op) in own.linked.iter().enumerate() {
            let wait = own.function.waits.iter().find(|point| point.call.index() == index);
            let kept = wait.iter().flat_map(|point| point.slots.iter().zip(&point.site.variables));
            let loans = own.function.loans.iter().filter(|loan| loan.ops.contains(&(index as u32)));
            self.nodes.push(Node {
                op,
                field: field_size(&own.function, index),
                detail: Detail::None,
                address: own.own_address(index as u32),
                frame: self.frames.len(),
                next: match op {
                    Op::Return {} => after,
                    Op::Jump { .. } | Op::Loop { .. } => None,
                    _ => Some(first + index + 1),
                },
                kept: kept
                    .map(|(own, variable)| (own.slot, variable.ty.size()))
                    .chain(loans.flat_map(words_of))
                    .collect(),
            });
        }
        self.frames.push(frame);
        self.routines.push(routine);
        first
    }

    /// A loop that can be entered in its middle would get poor code. It is compiled from its own gate instead.
    fn leave_outer_loops(&mut self, entry: NodeIndex, end: NodeIndex) {
        for index in entry..end {
            let Detail::Jump(target, turns) = self.nodes[index].detail else { continue };
            if target < entry {
                self.nodes[index].detail = Detail::Jump(self.nodes.len(), turns);
                let (op, address) = (Op::Jump { target: Target::UNKNOWN }, self.nodes[target].address - 1);
                self.nodes.push(Node {
                    op,
                    detail: Detail::Depart(target),
                    address,
                    frame: 0,
                    next: None,
                    field: Size::ZERO,
                    kept: Vec::new(),
                });
            }
        }
    }

    fn callee(&mut self, node: NodeIndex, routine: usize, at: Slot) -> Callee {
        let (callee, caller) = (&self.image.routines[routine], self.nodes[node].frame);
        let (base, depth, turns) = (self.frames[caller].base + at, self.frames[caller].depth + 1, callee.turns);
        let is_inlined = (1..=LARGEST_INLINED).contains(&callee.linked.len())
            && !callee.function.entry.ty.is_async
            && depth <= DEEPEST_INLINED
            && self.nodes.len() + callee.linked.len() <= NODES_WITH_INLINING
            && fits(base, callee);
        if !is_inlined {
            return Callee::Routine { code: (self.cell_of)(routine), turns };
        }
        let this = callee.function.locals.iter().find(|local| local.variable.name == name!("self"));
        let this = this.map(|local| base.words + local.slot.words);
        let lent = self.nodes[node].kept.iter().flat_map(|(slot, size)| slot.words..slot.words + size.words);
        let kept = lent.map(|word| self.frames[caller].base.words + word).chain(this).collect();
        let frame = Frame { base, caller: Some((caller, self.nodes[node].address + 1)), depth, kept };
        Callee::Inlined { first: self.add(routine, frame, self.nodes[node].next), turns }
    }

    /// `first` is the first node of its frame.
    fn detail(&mut self, node: NodeIndex, first: NodeIndex) -> Detail {
        let (image, index) = (self.image, node - first);
        let function = &image.routines[self.routines[self.nodes[node].frame]].function;
        if let Some(&mut target) = { function.ops[index] }.target_mut() {
            return Detail::Jump(first + target.index(), turns_of_ops((index + 1).saturating_sub(target.index())));
        }
        match self.nodes[node].op {
            Op::Literal { symbol, .. } => {
                let literal = &image.literals[symbol.index()];
                Detail::Literal(
                    literal.words.clone(),
                    literal.refs.iter().map(|own| std::ptr::from_ref(own).expose_provenance()).collect(),
                )
            }
            Op::Call { symbol, frame } => {
                Detail::Call(self.callee(node, symbol.index(), frame), exchange_of(&image.routines[symbol.index()]))
            }
            Op::CallVirtual { symbol, frame } => {
                let site = &image.virtuals[symbol.index()];
                let met: Vec<_> =
                    (0..).zip(&site.by_class).filter_map(|(table, callable)| Some((table, (*callable)?))).collect();
                let mut known: Vec<(usize, Callee)> = Vec::new();
                let mut guesses = Vec::new();
                for &(table, callable) in met.iter().filter(|_| met.len() <= MOST_GUESSES) {
                    match callable {
                        Callable::Leaf(leaf) => guesses.push((table, Callee::Leaf(leaf))),
                        Callable::Routine(routine) => {
                            let same = known.iter().find(|(own, _)| *own == routine).map(|&(_, callee)| callee);
                            let callee = same.unwrap_or_else(|| self.callee(node, routine, frame));
                            known.push((routine, callee));
                            guesses.push((table, callee));
                        }
                        Callable::Native(_) => {}
                    }
                }
                Detail::Virtual(guesses, exchange_with(&site.native))
            }
            Op::CallNative { symbol, .. } => {
                let Native { call, body, .. } = &*image.natives[symbol.index()];
                let body = match *body {
                    NativeBody::Plain(function) => Body::Plain(function),
                    NativeBody::Leaf(leaf) => Body::Leaf(leaf),
                    NativeBody::Library(_) => Body::Library,
                    NativeBody::Host(_) | NativeBody::Missing => Body::Host,
                };
                Detail::Native(call.clone(), body, exchange_with(call))
            }
            Op::Modify { symbol, path, .. } => {
                let ((path, column), call) = (image.paths[path.index()].clone(), &image.natives[symbol.index()].call);
                Detail::Modify(path, column, call.clone(), exchange_with(call))
            }
            Op::Load { path, .. } | Op::Store { path, .. } | Op::Release { path, .. } => {
                let (path, column) = image.paths[path.index()].clone();
                Detail::Path(path, column)
            }
            Op::Format { symbol, .. } => {
                let value = |piece: &FormatPiece| match piece {
                    FormatPiece::Value(slot, ty, _) => Some((*slot, ty.size())),
                    FormatPiece::Text(_) => None,
                };
                Detail::Values(image.formats[symbol.index()].iter().filter_map(value).collect())
            }
            Op::Close { symbol, from, .. } => Detail::Values(vec![(from, image.sites[symbol.index()].1)]),
            _ => Detail::None,
        }
    }
}

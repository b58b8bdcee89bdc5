//! Turns symbols into columns, objects and addresses. Code is linked when it first runs, and dropped as a whole when
//! the program changes, so a reload costs nothing for code that is not running.

use std::rc::Rc;
use std::sync::Arc;

use lindwurm_base::{Name, Place};
use lindwurm_program::code::{FormatPiece, Function, NativeCall, Op, Path, Symbol, SymbolIndex};
use lindwurm_program::{Callee, Reference, Size, Type};
use lindwurm_program::{CodeId, Site};
use rustc_hash::FxHashMap;

use crate::instruction::{Instruction, fused};
use crate::library::{self, LibraryFunction};
use crate::plain::PlainFunction;
use crate::routine::Routine;
use crate::{Fault, Flat, Host, ObjectId, Outcome, loans, values};

/// All linked code. In its ops a symbol's number indexes the table for its kind, and a field's is its column.
#[derive(Default)]
pub struct Image {
    pub(crate) ops: Vec<Instruction>,
    pub routines: Vec<Routine>,
    by_address: FxHashMap<*const Function, usize>,
    /// The last that was asked for. A handler is mostly called for many objects in a row.
    latest: usize,
    /// The routines that have ops, in the order of those.
    placed: Vec<usize>,
    pub literals: Vec<Flat>,
    pub natives: Vec<Rc<Native>>,
    pub virtuals: Vec<Virtual>,
    pub paths: Vec<(Arc<Path>, usize)>,
    pub formats: Vec<Arc<[FormatPiece]>>,
    /// Each with the size of its variables.
    pub sites: Vec<(Arc<Site>, Size)>,
    /// The routine of each site that has been called or resumed. The site is held for its address.
    by_site: FxHashMap<*const Site, (Arc<Site>, usize)>,
    /// The inner functions of code that is in no item.
    pub loose: Vec<Arc<Function>>,
    /// Whether each statement gets a trap.
    pub is_watched: bool,
    pub(crate) compilation: crate::Compilation,
    pub gates: Vec<crate::linked::Gate>,
    /// The host's machine code for it.
    pub compiled: Option<Rc<dyn std::any::Any>>,
}

/// What a loop turn or a call counts as. A long body counts as several, or its endless loop would run for minutes.
#[inline]
pub fn turns_of_ops(ops: usize) -> u64 {
    const OPS_OF_A_TURN: usize = 32;
    (1 + ops / OPS_OF_A_TURN) as u64
}

pub struct Native {
    pub call: Arc<NativeCall>,
    /// The offset and size of each parameter.
    pub slots: Vec<(Size, Size)>,
    /// Of all the parameters.
    pub size: Size,
    pub result_size: Size,
    pub stride: Size,
    pub body: NativeBody,
}

#[derive(Clone, Copy)]
pub enum NativeBody {
    Library(LibraryFunction),
    Plain(PlainFunction),
    Leaf(u32),
    Host(usize),
    Missing,
}

/// One call of a method, with what it turned out to be for each class.
pub struct Virtual {
    method: Name,
    pub native: Arc<NativeCall>,
    pub by_class: Vec<Option<Callable>>,
}

#[derive(Clone, Copy)]
pub enum Callable {
    Routine(usize),
    Native(usize),
    Leaf(u32),
}

enum Linked {
    Routine(usize),
    Native(usize),
}

fn added<T>(table: &mut Vec<T>, entry: T) -> SymbolIndex {
    table.push(entry);
    SymbolIndex(table.len() as u32 - 1)
}

impl Image {
    #[inline]
    pub fn routine(&mut self, function: &Arc<Function>) -> usize {
        if self.routines.get(self.latest).is_none_or(|latest| !Arc::ptr_eq(&latest.function, function)) {
            self.latest = self.find_routine(function);
        }
        self.latest
    }

    fn find_routine(&mut self, function: &Arc<Function>) -> usize {
        *self.by_address.entry(Arc::as_ptr(function)).or_insert_with(|| {
            let turns = turns_of_ops(function.ops.len());
            added(
                &mut self.routines,
                Routine {
                    function: function.clone(),
                    start: None,
                    frame: function.frame,
                    turns,
                    linked: Vec::new(),
                    traps: Vec::new(),
                },
            )
            .index()
        })
    }

    /// The routine that an instruction is in.
    pub fn routine_at(&self, address: usize) -> Option<&Routine> {
        let start = |routine: usize| self.routines[routine].start.unwrap_or(0) as usize;
        let routine = self.placed[..self.placed.partition_point(|&routine| start(routine) <= address)].last()?;
        Some(&self.routines[*routine])
    }

    /// The function and the place of an instruction.
    pub fn place(&self, address: usize) -> Option<(Name, Place)> {
        let routine = self.routine_at(address)?;
        let function = &routine.function;
        Some((function.name, function.anchor.at(*function.spans.get(routine.op_at(address) as usize)?)))
    }

    fn code(&self, id: &CodeId, host: &impl Host) -> Outcome<Arc<Function>> {
        let loose = || self.loose.iter().find(|function| function.entry.code == *id);
        let found = host.program().code(id).or_else(loose);
        found.cloned().ok_or_else(|| Fault::new("this function's code is not in the game any more"))
    }

    /// The routine that a function value or a waiting frame runs.
    pub fn routine_of(&mut self, site: &Arc<Site>, host: &impl Host) -> Outcome<usize> {
        if let Some(&(_, routine)) = self.by_site.get(&Arc::as_ptr(site)) {
            return Ok(routine);
        }
        let function = self.code(&site.code, host)?;
        let mut own = function.waits.iter().map(|point| &point.site).chain([&function.entry]);
        if !own.any(|own| own.wait == site.wait && own.variables == site.variables) {
            return Err(Fault::unlinked(site.code.role));
        }
        let routine = self.routine(&function);
        self.by_site.insert(Arc::as_ptr(site), (site.clone(), routine));
        Ok(routine)
    }

    #[inline]
    pub fn link(&mut self, routine: usize, host: &mut impl Host) -> Outcome<u32> {
        self.routines[routine].start.map_or_else(|| self.place_routine(routine, host), Ok)
    }

    #[cold]
    fn place_routine(&mut self, routine: usize, host: &mut impl Host) -> Outcome<u32> {
        let function = self.routines[routine].function.clone();
        let start = self.ops.len() as u32;
        for inner in &function.inner {
            self.loose.retain(|known| known.entry.code != inner.entry.code);
            self.loose.push(inner.clone());
        }
        let mut traps: Vec<u32> = function.statements.iter().filter(|_| self.is_watched).map(|(op, _)| op.0).collect();
        let has_gates = !self.is_watched && self.compilation != crate::Compilation::Never;
        if has_gates {
            let loops = function.ops.iter().filter_map(|op| {
                if let Op::Loop { target } | Op::LoopBelow { target, .. } = op { Some(target.0) } else { None }
            });
            traps.extend(loops.chain([0]));
            traps.sort_unstable();
        }
        traps.dedup();
        let address_of = |op: u32| start + op + traps.partition_point(|&trap| trap < op) as u32;
        let ops: Vec<Op> =
            function.ops.iter().map(|&op| self.op(op, address_of, &function, host)).collect::<Outcome<_>>()?;
        for (index, &op) in ops.iter().enumerate() {
            let (own, passes_left) = (index as u32, self.compilation.passes().into());
            let next_trap = traps.partition_point(|&trap| trap <= own);
            if has_gates && traps[..next_trap].last() == Some(&own) {
                let gate = added(&mut self.gates, crate::linked::Gate { routine, op: own, passes_left }).0;
                self.ops.push(Instruction::Gate { gate });
            } else if traps[..next_trap].last() == Some(&own) {
                self.ops.push(Instruction::Trap {});
            }
            let symbol = function.ops[index].symbol().map(|symbol| &function.symbols[symbol.index()]);
            let turns = |target: lindwurm_program::code::Target| turns_of_ops(index + 1 - target.index()) as u32;
            // A fused instruction skips what follows it, which must be no trap.
            let end = traps.get(next_trap).map_or(ops.len(), |&trap| trap as usize);
            self.ops.push(match (op, function.ops[index]) {
                (Op::Loop { target }, Op::Loop { target: own }) if !traps.is_empty() => {
                    Instruction::CountedLoop { target, turns: turns(own) }
                }
                (Op::LoopBelow { counter, end, target }, Op::LoopBelow { target: own, .. }) if !traps.is_empty() => {
                    Instruction::CountedLoopBelow { counter, end, target, turns: turns(own) }
                }
                _ => fused(&ops[..end], index, start).unwrap_or_else(|| self.narrowed(op, symbol)),
            });
        }
        if has_gates {
            self.routines[routine].linked = ops;
        }
        self.routines[routine].traps = traps;
        self.routines[routine].start = Some(start);
        self.placed.push(routine);
        Ok(start)
    }

    /// The instruction for a linked op: a leaner one, if what its symbol stands for allows that.
    fn narrowed(&self, op: Op, symbol: Option<&Symbol>) -> Instruction {
        let field = if let Some(Symbol::Field { size, .. }) = symbol { size.words } else { 0 };
        match op {
            Op::GetField { to, object, symbol: SymbolIndex(column), count: 1, .. } if field == 1 => {
                Instruction::GetWord { to, object, column }
            }
            Op::GetField { to, object, symbol: SymbolIndex(column), count: 2, .. } if field == 2 => {
                Instruction::GetPair { to, object, column }
            }
            Op::SetField { from, object, symbol: SymbolIndex(column), count: 1, .. } if field == 1 => {
                Instruction::SetWord { from, object, column }
            }
            Op::SetField { from, object, symbol: SymbolIndex(column), count: 2, .. } if field == 2 => {
                Instruction::SetPair { from, object, column }
            }
            Op::CopyWords { to, from, count: 2 } => Instruction::CopyPair { to, from },
            Op::CallNative { symbol, frame } => {
                let native = &self.natives[symbol.index()];
                let lanes = if let Type::Vector(vector) = native.call.result { vector.lanes().len() as u8 } else { 4 };
                match native.body {
                    NativeBody::Plain(function) => Instruction::CallPlain { function, frame: frame.words, lanes },
                    NativeBody::Leaf(leaf) => Instruction::CallLeaf { leaf, frame: frame.words },
                    _ => op.into(),
                }
            }
            _ => op.into(),
        }
    }

    fn op(
        &mut self,
        mut op: Op,
        address_of: impl Fn(u32) -> u32,
        function: &Function,
        host: &mut impl Host,
    ) -> Outcome<Op> {
        if let Some(target) = op.target_mut() {
            target.0 = address_of(target.0);
        }
        match op {
            Op::Name { to, name } => return Ok(Op::Constant { to, bits: name.to_word() }),
            Op::Global { to, name } => return Ok(Op::Constant { to, bits: host.global(name)?.0 }),
            Op::Release { path, callee } => {
                let Symbol::Path(own) = &function.symbols[path.index()] else {
                    return Err(Fault::unlinked(function.name));
                };
                let is_unseen = |(_, field)| loans::is_blind_to(host, &function.symbols[callee.index()], field);
                if !loans::field_of(function, own).is_none_or(is_unseen) {
                    return Ok(Op::DropRefs { from: 0, count: 0 });
                }
                return Ok(Op::Release { path: self.symbol(path, function, host)?, callee });
            }
            Op::Call { symbol, frame } => {
                let target = match &function.symbols[symbol.index()] {
                    Symbol::Exact { class, method } => self.method(*class, *method, None, host)?,
                    Symbol::Function(name) => Linked::Routine(
                        self.routine(host.program().function(*name).ok_or_else(|| Fault::unlinked(*name))?),
                    ),
                    Symbol::Instance(id) => Linked::Routine(self.routine(&self.code(id, host)?)),
                    _ => return Err(Fault::unlinked(function.name)),
                };
                return Ok(match target {
                    Linked::Routine(routine) => Op::Call { symbol: SymbolIndex(routine as u32), frame },
                    Linked::Native(native) => Op::CallNative { symbol: SymbolIndex(native as u32), frame },
                });
            }
            _ => {}
        }
        for symbol in op.symbols_mut() {
            *symbol = self.symbol(*symbol, function, host)?;
        }
        Ok(op)
    }

    fn symbol(&mut self, index: SymbolIndex, function: &Function, host: &mut impl Host) -> Outcome<SymbolIndex> {
        Ok(match &function.symbols[index.index()] {
            Symbol::Literal(value, ty) => {
                let mut resolve = |reference: &Reference| match reference {
                    Reference::Global(name) => host.global(*name).unwrap_or(ObjectId::NONE),
                    _ => ObjectId::NONE,
                };
                added(&mut self.literals, values::flatten(ty, value, &mut resolve))
            }
            &Symbol::Field { class, field, .. } => {
                SymbolIndex(host.program().column(class, field).ok_or_else(|| Fault::unlinked(field))? as u32)
            }
            Symbol::Virtual { method, native } => {
                added(&mut self.virtuals, Virtual { method: *method, native: native.clone(), by_class: Vec::new() })
            }
            Symbol::Native(call) => self.native(call.clone(), host),
            Symbol::Path(path) => {
                let column = path.field.map(|(_, field)| self.symbol(field, function, host)).transpose()?;
                added(&mut self.paths, (path.clone(), column.map_or(0, SymbolIndex::index)))
            }
            Symbol::Format(pieces) => added(&mut self.formats, pieces.clone()),
            Symbol::Site(site) => {
                let size = site.variables.iter().fold(Size::ZERO, |size, variable| size + variable.ty.size());
                added(&mut self.sites, (site.clone(), size))
            }
            Symbol::Instance(CodeId { role: name, .. })
            | Symbol::Function(name)
            | Symbol::Exact { method: name, .. } => return Err(Fault::unlinked(*name)),
        })
    }

    fn native(&mut self, call: Arc<NativeCall>, host: &impl Host) -> SymbolIndex {
        let mut size = Size::ZERO;
        let slot = |ty: &Type| {
            let offset = size;
            size = offset + ty.size();
            (offset, ty.size())
        };
        let slots = call.parameters.iter().map(slot).collect();
        let stride = match call.parameters.first() {
            Some(Type::List(item)) => item.size(),
            Some(Type::Map(pair)) => pair.1.size(),
            _ => Size::ZERO,
        };
        let body = library::find(call.key)
            .or_else(|| host.leaf(call.key).map(NativeBody::Leaf))
            .or_else(|| host.native(call.key).map(NativeBody::Host));
        let (result_size, body) = (call.result.size(), body.unwrap_or(NativeBody::Missing));
        added(&mut self.natives, Rc::new(Native { call, slots, size, result_size, stride, body }))
    }

    fn method(&mut self, class: Name, key: Name, types: Option<&NativeCall>, host: &impl Host) -> Outcome<Linked> {
        let method = host.program().method(class, key).ok_or_else(|| Fault::unlinked(key))?;
        Ok(match &method.callee {
            Callee::Script(function) => Linked::Routine(self.routine(function)),
            &Callee::Native { key, .. } => {
                let declared = || {
                    let parameters = method.signature.parameters.iter().map(|parameter| parameter.ty.clone());
                    let parameters = std::iter::once(Type::Object(class)).chain(parameters).collect();
                    NativeCall { key, parameters, result: method.signature.result.clone() }
                };
                let call = types.map_or_else(declared, |types| NativeCall { key, ..types.clone() });
                Linked::Native(self.native(Arc::new(call), host).index())
            }
        })
    }

    /// Finds what a virtual call means for this object's class, and remembers it.
    pub fn resolve_virtual(&mut self, site: usize, object: ObjectId, host: &impl Host) -> Outcome {
        let (number, class) = host.class_of(object)?;
        let (method, types) = (self.virtuals[site].method, self.virtuals[site].native.clone());
        let target = match self.method(class, method, Some(&types), host)? {
            Linked::Routine(routine) => Callable::Routine(routine),
            Linked::Native(native) if let NativeBody::Leaf(leaf) = self.natives[native].body => Callable::Leaf(leaf),
            Linked::Native(native) => Callable::Native(native),
        };
        let by_class = &mut self.virtuals[site].by_class;
        by_class.resize(by_class.len().max(number + 1), None);
        by_class[number] = Some(target);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use lindwurm_base::{Anchor, Span};
    use lindwurm_program::Value;
    use lindwurm_program::code::{Effects, Target};

    use super::*;
    use crate::{Machine, NoWorld};

    const REGISTERS: u16 = 4;

    /// Arithmetic and jumps forwards, among so few registers that many pairs of ops are fused. Its result is register 0.
    fn random_ops(random: &mut fastrand::Rng) -> Vec<Op> {
        let constant =
            |random: &mut fastrand::Rng, to| Op::Constant { to, bits: (f64::from(random.i8(-9..9)) / 4.0).to_bits() };
        let mut ops: Vec<_> = (0..REGISTERS).map(|to| constant(random, to)).collect();
        let end = 16;
        for at in u32::from(REGISTERS)..end {
            let [to, a, b] = [(); 3].map(|()| random.u16(..REGISTERS));
            let (when, target) = (random.bool(), Target(random.u32(at + 1..=end)));
            ops.push(match random.u8(..8) {
                0 => constant(random, to),
                1 => Op::Copy { to, from: a },
                2 => Op::AddFloat { to, a, b },
                3 => Op::SubFloat { to, a, b },
                4 | 5 => Op::MulFloat { to, a, b },
                6 => Op::JumpLessFloat { a, b, when, target },
                _ => Op::JumpAtMostFloat { a, b, when, target },
            });
        }
        ops.push(Op::Return {});
        ops
    }

    fn run_unlinked(ops: &[Op]) -> f64 {
        let (mut registers, mut next) = ([0.0; REGISTERS as usize], 0);
        loop {
            let read = |register: u16| registers[usize::from(register)];
            next += 1;
            let (to, value) = match ops[next - 1] {
                Op::Constant { to, bits } => (to, f64::from_bits(bits)),
                Op::Copy { to, from } => (to, read(from)),
                Op::AddFloat { to, a, b } => (to, read(a) + read(b)),
                Op::SubFloat { to, a, b } => (to, read(a) - read(b)),
                Op::MulFloat { to, a, b } => (to, read(a) * read(b)),
                Op::JumpLessFloat { a, b, when, target } if (read(a) < read(b)) == when => {
                    next = target.index();
                    continue;
                }
                Op::JumpAtMostFloat { a, b, when, target } if (read(a) <= read(b)) == when => {
                    next = target.index();
                    continue;
                }
                Op::Return {} => return registers[0],
                _ => continue,
            };
            registers[usize::from(to)] = value;
        }
    }

    #[test]
    fn linked_and_fused_code_does_what_its_ops_say() {
        // One machine links them all, so each lies at another address.
        let (mut random, mut machine) = (fastrand::Rng::with_seed(1), Machine::new(1000));
        for _ in 0..3000 {
            let ops = random_ops(&mut random);
            let function = Arc::new(Function {
                name: Name::new("random"),
                anchor: Anchor::Nowhere,
                fingerprint: 0,
                parameters: Size::ZERO,
                result: Type::Float,
                frame: Size { words: REGISTERS, refs: 0 },
                spans: vec![Span::default(); ops.len()],
                ops,
                symbols: Vec::new(),
                effects: Effects::default(),
                entry: lindwurm_program::Site::of_value(Type::Float).into(),
                waits: Vec::new(),
                loans: Vec::new(),
                statements: Vec::new(),
                locals: Vec::new(),
                inner: Vec::new(),
            });
            let result = machine.evaluate(&mut NoWorld::default(), &function, &[]).ok();
            assert_eq!(result, Some(Value::Float(run_unlinked(&function.ops))), "{:#?}", function.listing());
        }
    }
}

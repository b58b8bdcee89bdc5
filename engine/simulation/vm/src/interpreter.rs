//! The inner loop.

use glam::Vec4;

use crate::arguments::{TURNS_OF_A_CALL, lanes, set_lanes};
use crate::heap::copy;
use crate::instruction::Instruction as Op;
use crate::link::{Callable, NativeBody, turns_of_ops};
use crate::machine::{Base, Entry, MAX_CALL_DEPTH, Position, TURNS_OF_A_HANDLER, WINDOW, turns_of_copies};
use crate::operations::{encloser, find, floor_divide, floor_remainder, push, read, set_vector, shift, span};
use crate::{Arguments, Cell, CellMut, Fault, Host, Machine, ObjectId, Outcome, Ref, Word, paths};
use lindwurm_program::code::Target;

/// Why the loop hands back to the machine, which can do what the loop's borrows forbid.
pub(crate) enum Pause {
    Returned,
    /// A callee is not linked yet, or its frame does not fit.
    Link {
        routine: usize,
        base: Base,
    },
    Resolve {
        site: usize,
        object: ObjectId,
    },
    Native {
        native: usize,
        base: Base,
    },
    CallValue {
        function: Ref,
        base: Base,
    },
    Trap,
    Gate(usize),
    /// After the one op of a step.
    Stepped,
}

#[inline]
fn window(words: &mut [u64], base: Base) -> &mut [u64; WINDOW] {
    words[base.words..].first_chunk_mut().expect("room is made before a frame is entered")
}

impl Machine {
    /// With `STEPS`, it does only one op.
    #[inline(never)]
    pub(crate) fn interpret<H: Host, const STEPS: bool>(
        &mut self,
        host: &mut H,
        at: &mut Position,
        entry: &mut Entry<H>,
    ) -> Outcome<Pause> {
        let floor = entry.floor;
        let Self { image, words: all_words, refs: all_refs, callers, budget, spelling, spent, most_spent, .. } = self;
        let (ops, word_count, ref_count) = (&image.ops[..], all_words.len(), all_refs.len());
        let (Position { mut next_op, mut base }, mut fuel) = (*at, self.fuel);
        let mut words = window(all_words, base);

        let outcome = 'run: loop {
            macro_rules! or_fail {
                ($outcome:expr) => {
                    match $outcome {
                        Ok(value) => value,
                        Err(fault) => break 'run Err(fault),
                    }
                };
            }
            macro_rules! word {
                ($reg:expr) => {
                    words[usize::from($reg)]
                };
            }
            macro_rules! int {
                ($reg:expr) => {
                    word!($reg) as i64
                };
            }
            macro_rules! float {
                ($reg:expr) => {
                    f64::from_bits(word!($reg))
                };
            }
            macro_rules! vector {
                ($reg:expr) => {
                    Vec4::read(Cell::words(&words[usize::from($reg)..]))
                };
            }
            macro_rules! object {
                ($reg:expr) => {
                    ObjectId(word!($reg))
                };
            }
            macro_rules! reference {
                ($reg:expr) => {
                    all_refs[base.refs + usize::from($reg)]
                };
            }
            macro_rules! frame {
                () => {
                    CellMut { words: &mut words[..], refs: &mut all_refs[base.refs..] }
                };
            }
            macro_rules! checked {
                ($to:expr, $value:expr) => {
                    word!($to) = or_fail!($value.ok_or_else(Fault::overflow)) as u64
                };
            }
            macro_rules! jump {
                ($test:expr, $when:expr, $target:expr) => {
                    if ($test) == $when {
                        // As a branch, which is predicted, and not as a conditional move, which the next fetch waits for.
                        std::hint::cold_path();
                        next_op = $target.index()
                    }
                };
            }
            macro_rules! spend {
                ($turns:expr) => {
                    fuel = or_fail!(fuel.checked_sub($turns).ok_or_else(|| Fault::over_budget(*budget)))
                };
            }
            macro_rules! loop_back {
                ($target:expr) => {{
                    spend!(turns_of_ops(next_op.wrapping_sub($target.index())));
                    next_op = $target.index();
                }};
            }
            macro_rules! pay_for_copies {
                () => {
                    fuel = fuel.saturating_sub(or_fail!(turns_of_copies()))
                };
            }
            macro_rules! enter {
                ($routine:expr, $frame:expr) => {{
                    let (routine, callee) = (&image.routines[$routine], base.plus($frame));
                    let fits = callee.words + WINDOW <= word_count
                        && callee.refs + usize::from(routine.frame.refs) <= ref_count;
                    let Some(start) = routine.start.filter(|_| fits) else {
                        break Ok(Pause::Link { routine: $routine, base: callee });
                    };
                    spend!(routine.turns);
                    if callers.len() >= MAX_CALL_DEPTH {
                        break Err(Fault::too_deep());
                    }
                    callers.push(Position { next_op, base });
                    (next_op, base) = (start as usize, callee);
                    words = window(all_words, base);
                }};
            }
            macro_rules! call_native {
                ($index:expr, $frame:expr) => {{
                    let native = &image.natives[$index];
                    let NativeBody::Library(function) = native.body else {
                        break Ok(Pause::Native { native: $index, base: base.plus($frame) });
                    };
                    let turns = TURNS_OF_A_CALL.into();
                    or_fail!(function(&mut Arguments::new(native, frame!().at($frame), &turns), host));
                    fuel = fuel.saturating_sub(turns.get());
                    pay_for_copies!();
                }};
            }
            macro_rules! several {
                ($reg:expr) => {
                    words[usize::from($reg)..].first_chunk_mut().expect("a frame ends well within its window")
                };
            }
            macro_rules! call_leaf {
                ($leaf:expr, $frame:expr) => {{
                    spend!(1);
                    or_fail!(host.call_leaf($leaf, several!($frame)))
                }};
            }
            macro_rules! leave {
                () => {{
                    let has_caller = callers.len() > floor;
                    let Some(caller) = callers.pop_if(|_| has_caller) else {
                        let Some(next) = (entry.next)(host) else { break Ok(Pause::Returned) };
                        *spent = spent.wrapping_add(*budget - fuel + TURNS_OF_A_HANDLER);
                        (words[0], next_op, fuel) =
                            (next.0, entry.start, if *spent <= *most_spent { *budget } else { 0 });
                        continue;
                    };
                    (next_op, base) = (caller.next_op, caller.base);
                    words = window(all_words, base);
                }};
            }
            macro_rules! item {
                ($list:expr, $index:expr, $stride:expr, $offset:expr) => {
                    match reference!($list).list() {
                        Some(list) if word!($index) < list.len as u64 => {
                            list.words[word!($index) as usize * usize::from($stride) + usize::from($offset)]
                        }
                        _ => break Err(Fault::bad_index(int!($index), reference!($list).list_len())),
                    }
                };
            }
            macro_rules! set_item {
                ($list:expr, $index:expr, $stride:expr, $offset:expr, $value:expr) => {{
                    if reference!($list).is_shared() {
                        reference!($list).unshare_list();
                        pay_for_copies!();
                    }
                    let list = reference!($list).items_mut();
                    if word!($index) >= list.len as u64 {
                        break Err(Fault::bad_index(int!($index), list.len));
                    }
                    list.words[word!($index) as usize * usize::from($stride) + usize::from($offset)] = $value;
                }};
            }
            // Writes a float, goes on to the next of the fused ops, and gives the float.
            macro_rules! then {
                ($to:expr, $value:expr) => {{
                    let value: f64 = $value;
                    (word!($to), next_op) = (value.to_bits(), next_op + 1);
                    value
                }};
            }

            let op = &ops[next_op];
            next_op += 1;
            match *op {
                Op::Constant { to, bits } => word!(to) = bits,
                Op::Copy { to, from } => word!(to) = word!(from),
                Op::CopyWords { to, from, count } => words.copy_within(span(from, count), to.into()),
                Op::CopyPair { to, from } => {
                    let pair: [u64; 2] = *several!(from);
                    *several!(to) = pair;
                }
                Op::CloneRef { to, from } => reference!(to) = reference!(from).clone(),
                Op::MoveRef { to, from } => reference!(to) = std::mem::take(&mut reference!(from)),
                Op::DropRefs { from, count } => {
                    all_refs[base.refs..][span(from, count)].iter_mut().for_each(|dropped| *dropped = Ref::default());
                }
                Op::Literal { to, symbol } => frame!().at(to).set(image.literals[symbol.index()].whole()),
                Op::Name { to, name } => word!(to) = name.to_word(),
                Op::Global { to, name } => word!(to) = or_fail!(host.global(name)).0,

                Op::AddInt { to, a, b } => checked!(to, int!(a).checked_add(int!(b))),
                Op::SubInt { to, a, b } => checked!(to, int!(a).checked_sub(int!(b))),
                Op::MulInt { to, a, b } => checked!(to, int!(a).checked_mul(int!(b))),
                Op::AddIntK { to, a, k } => checked!(to, int!(a).checked_add(k)),
                Op::MulIntK { to, a, k } => checked!(to, int!(a).checked_mul(k)),
                Op::DivInt { to, a, b } => word!(to) = or_fail!(floor_divide(int!(a), int!(b))) as u64,
                Op::RemInt { to, a, b } => word!(to) = or_fail!(floor_remainder(int!(a), int!(b))) as u64,
                Op::DivIntK { to, a, k } => word!(to) = int!(a).div_euclid(k) as u64,
                Op::RemIntK { to, a, k } => word!(to) = int!(a).rem_euclid(k) as u64,
                Op::And { to, a, b } => word!(to) = word!(a) & word!(b),
                Op::Or { to, a, b } => word!(to) = word!(a) | word!(b),
                Op::Xor { to, a, b } => word!(to) = word!(a) ^ word!(b),
                Op::XorK { to, a, k } => word!(to) = word!(a) ^ k,
                Op::ShiftLeft { to, a, b } => word!(to) = word!(a) << or_fail!(shift(int!(b))),
                Op::ShiftRight { to, a, b } => word!(to) = (int!(a) >> or_fail!(shift(int!(b)))) as u64,

                Op::IntToFloat { to, from } => word!(to) = (int!(from) as f64).to_bits(),
                Op::AddFloat { to, a, b } => word!(to) = (float!(a) + float!(b)).to_bits(),
                Op::SubFloat { to, a, b } => word!(to) = (float!(a) - float!(b)).to_bits(),
                Op::MulFloat { to, a, b } => word!(to) = (float!(a) * float!(b)).to_bits(),
                Op::DivFloat { to, a, b } => word!(to) = (float!(a) / float!(b)).to_bits(),
                Op::AddFloatK { to, a, k } => word!(to) = (float!(a) + k).to_bits(),
                Op::MulFloatK { to, a, k } => word!(to) = (float!(a) * k).to_bits(),
                Op::DivFloatK { to, a, k } => word!(to) = (float!(a) / k).to_bits(),

                Op::AddVector { to, a, b } => set_vector(&mut words[..], to, |words| read(words, a) + read(words, b)),
                Op::SubVector { to, a, b } => set_vector(&mut words[..], to, |words| read(words, a) - read(words, b)),
                Op::Lane { to, vector, lane, integer } => {
                    let bits = lanes(&words[vector.into()..])[usize::from(lane & 3)];
                    word!(to) =
                        if integer { i64::from(bits as i32) as u64 } else { f64::from(f32::from_bits(bits)).to_bits() };
                }
                Op::SetLane { vector, from, lane, integer } => {
                    let mut all = lanes(&words[vector.into()..]);
                    all[usize::from(lane & 3)] = if integer {
                        or_fail!(crate::library::lane(int!(from))) as u32
                    } else {
                        (float!(from) as f32).to_bits()
                    };
                    set_lanes(&mut words[vector.into()..], all);
                }
                Op::RequireFinite { from, vector } => {
                    if !(if vector { vector!(from).is_finite() } else { float!(from).is_finite() }) {
                        break Err(Fault::not_finite());
                    }
                }

                Op::Jump { target } => next_op = target.index(),
                Op::Loop { target } => loop_back!(target),
                Op::LoopBelow { counter, end, target } => {
                    word!(counter) = word!(counter).wrapping_add(1);
                    if int!(counter) < int!(end) {
                        loop_back!(target);
                    }
                }
                Op::JumpSet { a, when, target } => jump!(word!(a) != 0, when, target),
                Op::JumpSame { a, b, when, target } => jump!(word!(a) == word!(b), when, target),
                Op::JumpSameK { a, k, when, target } => jump!(int!(a) == k, when, target),
                Op::JumpLessInt { a, b, when, target } => jump!(int!(a) < int!(b), when, target),
                Op::JumpLessIntK { a, k, when, target } => jump!(int!(a) < k, when, target),
                Op::JumpEqualFloat { a, b, when, target } => jump!(float!(a) == float!(b), when, target),
                Op::JumpLessFloat { a, b, when, target } => jump!(float!(a) < float!(b), when, target),
                Op::JumpAtMostFloat { a, b, when, target } => jump!(float!(a) <= float!(b), when, target),
                Op::JumpAlive { object, when, target } => jump!(host.is_alive(object!(object)), when, target),
                Op::JumpIs { object, class, optional, when, target } => {
                    jump!(
                        host.is_a(object!(object), class) && (!optional || host.is_alive(object!(object))),
                        when,
                        target
                    );
                }

                Op::Call { symbol, frame } => enter!(symbol.index(), frame),
                Op::CallNative { symbol, frame } => call_native!(symbol.index(), frame),
                Op::CallPlain { function, frame, lanes } => {
                    spend!(TURNS_OF_A_CALL);
                    or_fail!(function(several!(frame), lanes));
                }
                Op::CallLeaf { leaf, frame } => call_leaf!(leaf, frame),
                Op::CallVirtual { symbol, frame } => {
                    let (site, object) = (symbol.index(), object!(frame.words));
                    match image.virtuals[site].by_class.get(or_fail!(host.class_of(object)).0) {
                        Some(&Some(Callable::Routine(routine))) => enter!(routine, frame),
                        Some(&Some(Callable::Native(native))) => call_native!(native, frame),
                        Some(&Some(Callable::Leaf(leaf))) => call_leaf!(leaf, frame.words),
                        _ => break Ok(Pause::Resolve { site, object }),
                    }
                }
                Op::Modify { symbol, path, frame } => {
                    let (path, native) = (&image.paths[path.index()], &image.natives[symbol.index()]);
                    fuel = fuel.saturating_sub(or_fail!(paths::modify(path, native, frame!(), frame, host)));
                    pay_for_copies!();
                }
                Op::Return {} => leave!(),

                Op::GetField { to, object, symbol, offset, count } => {
                    let field = or_fail!(host.field(object!(object), symbol.index()));
                    copy(&mut words[span(to, count)], &field.words[span(offset, count)]);
                }
                Op::SetField { from, object, symbol, offset, count } => {
                    let field = or_fail!(host.field_mut(object!(object), symbol.index()));
                    copy(&mut field.words[span(offset, count)], &words[span(from, count)]);
                }
                Op::GetWord { to, object, column } => {
                    [word!(to)] = *or_fail!(host.plain_field(object!(object), column as usize));
                }
                Op::GetPair { to, object, column } => {
                    *several!(to) = *or_fail!(host.plain_field::<2>(object!(object), column as usize));
                }
                Op::SetWord { from, object, column } => {
                    *or_fail!(host.plain_field_mut(object!(object), column as usize)) = [word!(from)];
                }
                Op::SetPair { from, object, column } => {
                    let pair: [u64; 2] = *several!(from);
                    *or_fail!(host.plain_field_mut(object!(object), column as usize)) = pair;
                }
                Op::Part { to, object, index } => word!(to) = or_fail!(host.part(object!(object), index as usize)).0,
                Op::Encloser { to, object, class } => word!(to) = encloser(host, object!(object), class).0,

                Op::Length { to, list } => word!(to) = reference!(list).list_len() as u64,
                Op::GetItem { to, list, index, stride, offset } => word!(to) = item!(list, index, stride, offset),
                Op::SetItem { from, list, index, stride, offset } => {
                    set_item!(list, index, stride, offset, word!(from));
                }
                Op::Push { list, from, size } => {
                    or_fail!(push(frame!(), list, from, size));
                    pay_for_copies!();
                }
                Op::Find { to, map, key, key_words, stride, flagged } => {
                    find(frame!(), to, map, key, key_words, stride, flagged);
                }
                Op::Load { to, path } => or_fail!(paths::load(&image.paths[path.index()], frame!(), to, host)),
                Op::Store { from, path } => {
                    or_fail!(paths::store(&image.paths[path.index()], frame!(), from, host));
                    pay_for_copies!();
                }
                Op::Release { path, .. } => {
                    paths::release(&image.paths[path.index()], frame!(), host);
                    fuel = fuel.saturating_sub(turns_of_copies().unwrap_or(0));
                }
                Op::Format { to, symbol } => {
                    fuel = fuel.saturating_sub(or_fail!(paths::format(
                        &image.formats[symbol.index()],
                        frame!(),
                        to,
                        spelling,
                        host
                    )));
                }

                Op::Close { to, symbol, from } => {
                    let (site, size) = &image.sites[symbol.index()];
                    spend!(crate::arguments::ALLOCATION.turns());
                    reference!(to) = or_fail!(crate::operations::close(site, frame!().at(from), *size));
                }
                Op::CallValue { function, frame, .. } => {
                    break Ok(Pause::CallValue { function: reference!(function).clone(), base: base.plus(frame) });
                }
                Op::Trap {} => break Ok(Pause::Trap),
                Op::Gate { gate } => {
                    let passes_left = &image.gates[gate as usize].passes_left;
                    let Some(left) = passes_left.get().checked_sub(1) else { break Ok(Pause::Gate(gate as usize)) };
                    passes_left.set(left);
                }
                Op::CountedLoop { target, turns } => {
                    spend!(turns.into());
                    next_op = target.index();
                }
                Op::CountedLoopBelow { counter, end, target, turns } => {
                    word!(counter) = word!(counter).wrapping_add(1);
                    if int!(counter) < int!(end) {
                        spend!(turns.into());
                        next_op = target.index();
                    }
                }
                Op::MulAdd { t, a, b, to, c } => word!(to) = (then!(t, float!(a) * float!(b)) + float!(c)).to_bits(),
                Op::MulSub { t, a, b, to, c } => word!(to) = (then!(t, float!(a) * float!(b)) - float!(c)).to_bits(),
                Op::SubMul { t, a, b, to, c } => {
                    let product = then!(t, float!(a) * float!(b));
                    word!(to) = (float!(c) - product).to_bits();
                }
                Op::AddProducts { t, a, b, u, c, d, to } => {
                    word!(to) = (then!(t, float!(a) * float!(b)) + then!(u, float!(c) * float!(d))).to_bits();
                }
                Op::SubProducts { t, a, b, u, c, d, to } => {
                    word!(to) = (then!(t, float!(a) * float!(b)) - then!(u, float!(c) * float!(d))).to_bits();
                }
                Op::JumpBelowK { t, k, a, when, target } => jump!(then!(t, k.into()) > float!(a), when, target),
                Op::JumpAtMostK { t, k, a, when, target } => jump!(then!(t, k.into()) >= float!(a), when, target),
                Op::JumpAboveK { t, k, a, when, target } => jump!(then!(t, k.into()) < float!(a), when, target),
                Op::Constants { to, bits, next } => {
                    (word!(to), word!(to.wrapping_add(1)), next_op) = (bits, next.into(), next_op + 1);
                }
                Op::Copies { to, from, then_to, then_from } => {
                    word!(to) = word!(from);
                    (word!(then_to), next_op) = (word!(then_from), next_op + 1);
                }
                Op::LoopIfLess { a, b, target } => {
                    loop_back!(target);
                    jump!(int!(a) < int!(b), true, Target(next_op as u32 + 1));
                }
                Op::LoopIfLessK { a, k, target } => {
                    loop_back!(target);
                    jump!(int!(a) < k, true, Target(next_op as u32 + 1));
                }
                Op::CopyReturn { to, from } => {
                    word!(to) = word!(from);
                    leave!();
                }
                Op::AddIntReturn { to, a, b } => {
                    checked!(to, int!(a).checked_add(int!(b)));
                    leave!();
                }
                Op::AddIntKCall { to, a, k, symbol, frame } => {
                    checked!(to, int!(a).checked_add(k.into()));
                    next_op += 1;
                    enter!(symbol.index(), frame);
                }
                Op::GetItemAddK { t, list, index, stride, offset, to, k } => {
                    word!(to) = (then!(t, f64::from_bits(item!(list, index, stride, offset))) + f64::from(k)).to_bits();
                }
                Op::AddSetItem { to, a, b, list, index, stride, offset } => {
                    let sum = then!(to, float!(a) + float!(b));
                    set_item!(list, index, stride, offset, sum.to_bits());
                }
            }
            if STEPS {
                break Ok(Pause::Stepped);
            }
        };
        (*at, self.fuel) = (Position { next_op, base }, fuel);
        outcome
    }
}

//! From a graph of ops to Cranelift's IR. Words live in the processor's registers, and are written to the frame only for
//! those who read them there. References stay in the frame.

mod calls;
mod emitter;
mod fields;
mod lists;
mod natives;
mod numbers;
mod paths;
mod references;
mod vectors;

use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use lindwurm_program::code::Op;

use self::emitter::Emitter;
use crate::graph::{Detail, Graph};
use crate::helpers::Helpers;
use crate::liveness::{Liveness, edges};

/// Summed over the ops. Cranelift's time and memory grow with this, so larger code stays interpreted.
const MOST_LIVE_WORDS: usize = 60_000;

pub(crate) fn translate(
    graph: &Graph,
    helpers: &Helpers,
    target: TargetFrontendConfig,
    function: &mut Function,
) -> Option<()> {
    let (liveness, mut scratch) = (Liveness::of(graph), FunctionBuilderContext::new());
    if liveness.total() > MOST_LIVE_WORDS {
        return None;
    }
    let (mut ways_in, mut waiting) = (vec![0_u32; graph.nodes.len()], vec![graph.entry]);
    while let Some(index) = waiting.pop() {
        ways_in[index] += 1;
        if ways_in[index] == 1 && !matches!(graph.nodes[index].detail, Detail::Depart(_)) {
            waiting.extend(edges(&graph.nodes[index]).iter().map(|edge| edge.to));
        }
    }
    function.signature = emitter::signature(target.default_call_conv, emitter::PARAMETERS);
    let builder = FunctionBuilder::new(function, &mut scratch);
    let mut emitter = Emitter::begin(builder, graph, &liveness, helpers, (*crate::offsets::VEC)?);
    for node in (0..graph.nodes.len()).filter(|&node| ways_in[node] > 0) {
        let follows = node > 0
            && ways_in[node] == 1
            && ways_in[node - 1] > 0
            && node != graph.entry
            && graph.nodes[node - 1].next == Some(node)
            && emitter.is_straight;
        if !follows {
            emitter.items.clear();
        }
        emitter.enter(node);
        lists::forget_views(&mut emitter);
        translate_op(&mut emitter);
        // It may have looked into the very list that it then replaced.
        if matches!(emitter.node.op, Op::Load { .. }) {
            lists::forget_views(&mut emitter);
        }
        lists::forget_items(&mut emitter);
        emitter.go_on();
    }
    emitter.builder.seal_all_blocks();
    emitter.builder.finalize(target);
    Some(())
}

fn translate_op(e: &mut Emitter) {
    use Op::*;
    match (e.node.op, &e.node.detail) {
        (_, Detail::Depart(_)) => calls::leave_to_interpreter(e),
        (Constant { to, bits }, _) => e.write_bits(to, bits),
        (Name { .. } | Global { .. }, _) => unreachable!("linking makes constants of these"),
        (Copy { to, from }, _) => e.copy(to, from, 1),
        (CopyWords { to, from, count }, _) => e.copy(to, from, count),
        (Literal { to, .. }, Detail::Literal(words, refs)) => references::literal(e, to, words, refs),
        (CloneRef { to, from }, _) => references::clone(e, to, from),
        (MoveRef { to, from }, _) => references::transfer(e, to, from),
        (DropRefs { from, count }, _) => references::drop(e, from, count),
        (AddInt { .. } | SubInt { .. } | MulInt { .. } | AddIntK { .. } | MulIntK { .. }, _) => numbers::checked(e),
        (DivInt { to, a, b } | RemInt { to, a, b }, _) => numbers::divide(e, to, a, b),
        (DivIntK { to, a, k } | RemIntK { to, a, k }, _) => numbers::divide_by_constant(e, to, a, k),
        (And { .. } | Or { .. } | Xor { .. } | XorK { .. } | ShiftLeft { .. } | ShiftRight { .. }, _) => {
            numbers::bits(e);
        }
        (
            IntToFloat { .. }
            | AddFloat { .. }
            | SubFloat { .. }
            | MulFloat { .. }
            | DivFloat { .. }
            | AddFloatK { .. }
            | MulFloatK { .. }
            | DivFloatK { .. },
            _,
        ) => numbers::float(e),
        (AddVector { to, a, b } | SubVector { to, a, b }, _) => vectors::add(e, to, a, b),
        (Lane { to, vector, lane, integer }, _) => vectors::lane(e, to, vector, lane & 3, integer),
        (SetLane { vector, from, lane, integer }, _) => vectors::set_lane(e, vector, from, lane & 3, integer),
        (RequireFinite { from, vector }, _) => vectors::require_finite(e, from, vector),
        (_, &Detail::Jump(target, turns)) => numbers::jump(e, target, turns),
        (Call { frame, .. }, &Detail::Call(callee, _)) => calls::call(e, callee, frame),
        (CallVirtual { frame, .. }, Detail::Virtual(guesses, _)) => calls::call_virtual(e, guesses, frame),
        (CallValue { frame, .. }, _) => calls::call_found(e, frame),
        (CallNative { frame, .. }, Detail::Native(call, body, _)) => natives::call(e, call, *body, frame),
        (Return {}, _) => calls::leave(e),
        (GetField { count: 0, .. } | SetField { count: 0, .. }, _) => e.step(),
        (GetField { to, object, symbol, offset, count }, _) => {
            let field = fields::words_of(e, object, symbol.index(), offset + count, paths::Access::Read);
            e.load_words(to, count, field, offset);
        }
        (SetField { from, object, symbol, offset, count }, _) => {
            let field = fields::words_of(e, object, symbol.index(), offset + count, paths::Access::Write);
            e.store_words(from, count, field, offset);
        }
        (Part { to, object, index }, _) => fields::part(e, to, object, index),
        (Encloser { to, object, class }, _) => fields::encloser(e, to, object, class),
        (Length { to, list }, _) => {
            let length = lists::length(e, list);
            e.write(to, length);
        }
        (GetItem { to, list, index, stride, offset }, _) => {
            let item = lists::item(e, list, index, (lists::LIST_WORDS, stride), paths::Access::Read);
            e.load_words(to, 1, item, offset);
        }
        (SetItem { from, list, index, stride, offset }, _) => {
            let item = lists::item(e, list, index, (lists::LIST_WORDS, stride), paths::Access::Write);
            e.store_words(from, 1, item, offset);
        }
        (Push { list, from, size }, _) if size.refs == 0 && size.words > 0 => {
            let list = references::read(e, list);
            lists::push(e, list, from.words, size.words);
        }
        (Load { to, .. }, Detail::Path(path, column)) if paths::is_quick(path) => paths::load(e, to, path, *column),
        (Store { from, .. }, Detail::Path(path, column)) if paths::is_quick(path) && path.size.refs == 0 => {
            paths::store(e, from, path, *column);
        }
        (Modify { frame, .. }, Detail::Modify(path, column, call, _)) => lists::modify(e, path, *column, call, frame),
        _ => e.step(),
    }
}

//! A priority queue is a binary heap. Each entry starts with its priority and its number, which keeps equals in order.

use lindwurm_program::{Size, Type};

use super::Table;
use crate::heap::check_length;
use crate::{Arguments, Fault, Flat, Outcome, Ref, Word, Work};

const RANK: Size = Size { words: 2, refs: 0 };

pub(super) const ALL: Table = &[
    ("len(priority_queue)", |a, _| a.give(a.cell(0).refs[0].list_len() as i64)),
    ("is_empty(priority_queue)", |a, _| a.give(a.cell(0).refs[0].is_empty())),
    ("first(priority_queue)", |a, _| give_first(a)),
    ("push(priority_queue,T,float)", |a, _| push(a)),
    ("pop(priority_queue)", |a, _| give_first(a).map(|()| remove_first(a))),
    ("clear(priority_queue)", |a, _| {
        a.take_receiver();
        a.parameters.words[0] = 0;
        Ok(())
    }),
];

fn item_type<'a>(arguments: &Arguments<'a>) -> &'a Type {
    if let Type::Struct(queue) = arguments.ty(0) { &queue.arguments[0] } else { &Type::Unit }
}

fn comes_before(heap: &Flat, a: usize, b: usize, stride: Size) -> bool {
    let rank = |at| (f64::read(heap.cell(at, stride)), heap.cell(at, stride).words[1]);
    rank(a) < rank(b)
}

fn give_first(arguments: &mut Arguments) -> Outcome {
    let (heap, ty) = (arguments.get::<Ref>(0), item_type(arguments));
    let first = heap.items(RANK + ty.size()).next();
    arguments.give_optional(first.map(|entry| entry.at(RANK)), ty)
}

fn push(arguments: &mut Arguments) -> Outcome {
    let (priority, stride) = (arguments.get::<f64>(2), RANK + item_type(arguments).size());
    if priority.is_nan() {
        return Err(Fault::new("a priority cannot be NaN"));
    }
    check_length(arguments.cell(0).refs[0].list_len() + 1, stride)?;
    let (number, mut held) = (arguments.parameters.words[0], arguments.take_receiver());
    arguments.parameters.words[0] = number.wrapping_add(1);
    let heap = held.list_mut();
    let entry = heap.push_blank(stride);
    entry.words[..2].copy_from_slice(&[priority.to_bits(), number]);
    entry.at(RANK).set(arguments.cell(1));
    let mut at = heap.len - 1;
    while at > 0 && comes_before(heap, at, (at - 1) / 2, stride) {
        heap.swap(at, (at - 1) / 2, stride);
        at = (at - 1) / 2;
    }
    arguments.put_back(held);
    Ok(())
}

fn remove_first(arguments: &mut Arguments) {
    let (stride, mut held) = (RANK + item_type(arguments).size(), arguments.take_receiver());
    let Some(last) = held.list_len().checked_sub(1).filter(|&last| last > 0) else {
        // So that all empty queues are equal.
        arguments.parameters.words[0] = 0;
        return;
    };
    let heap = held.list_mut();
    heap.swap(0, last, stride);
    heap.resize(last, stride);
    let mut at = 0;
    loop {
        let earlier = |best, child| if child < last && comes_before(heap, child, best, stride) { child } else { best };
        let next = [2 * at + 1, 2 * at + 2].into_iter().fold(at, earlier);
        if next == at {
            break;
        }
        heap.swap(at, next, stride);
        at = next;
    }
    arguments.spend(Work::Items(last.ilog2() as usize));
    arguments.put_back(held);
}

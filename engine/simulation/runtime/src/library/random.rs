//! Chance. `random` itself is a [leaf](super::leaves).

use lindwurm_program::Type;
use lindwurm_vm::{Fault, Ref, Work};

use crate::native::{Generic, Native, native_fn};

pub(super) const NATIVES: &[Native] = &[
    native_fn!("random_int(int,int)", |run, _, low: i64, high: i64| -> i64 {
        if low >= high {
            return Err(Fault::new(format!("there is no number from {low} up to, and without, {high}")));
        }
        low.wrapping_add_unsigned(run.world.state.random.below(high.abs_diff(low)))
    }),
    native_fn!("pick_random(list)", |run, frame, items: Ref| -> Generic {
        let mut arguments = run.machine.arguments(frame);
        if let Type::List(item) = arguments.ty(0) {
            let list = items.list().filter(|list| list.len > 0);
            let chosen =
                list.map(|list| list.cell(run.world.state.random.below(list.len as u64) as usize, item.size()));
            arguments.give_optional(chosen, item)?;
        }
        Generic
    }),
    native_fn!("shuffle(list)", |run, frame, items: Ref| {
        let mut order: Vec<usize> = (0..items.list_len()).collect();
        for last in (1..order.len()).rev() {
            order.swap(last, run.world.state.random.below(last as u64 + 1) as usize);
        }
        frame.spend(Work::Turns(order.len()));
        run.machine.arguments(frame).reorder(order);
    }),
];

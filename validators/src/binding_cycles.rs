//! `binding-cycle`: bindings that certainly read each other have no value.

use lindwurm_base::{Code, Diagnostic, Place};
use lindwurm_program::{BindingId, Program};

pub(crate) fn check(program: &Program) -> Vec<Diagnostic> {
    let place = |id: &BindingId| -> Option<Place> {
        let class = program.class(id.class)?;
        let binding = class.behaviour.bindings.iter().find(|binding| binding.target == id.target)?;
        Some(program.item(class.item)?.anchor.at(binding.span))
    };
    let report = |cycle: &Vec<BindingId>| {
        let said = |at: usize| format!("`{}` reads `{}`", cycle[at], cycle[(at + 1) % cycle.len()]);
        let mut error = Diagnostic::new(
            Code::BindingCycle,
            place(cycle.first()?)?,
            format!("these bindings form a cycle: {}", crate::chain(cycle)),
        );
        error.note(said(0)).help("set one of the fields from a handler instead");
        for (at, id) in cycle.iter().enumerate().skip(1) {
            error.label(place(id)?, said(at));
        }
        Some(error)
    };
    program.bindings.cycles.iter().filter_map(report).collect()
}

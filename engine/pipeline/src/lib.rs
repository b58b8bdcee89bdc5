//! Builds the render graph from the targets and passes that content declares, or says what is wrong with them.
//!
//! The passes that write one target run by `order`, then by name. A pass that reads a target sees the work of the
//! writers with a lower `order`, or of all of them if there is no such writer.
//!
//! This crate's Rust API is internal to Lindwurm.

mod dot;
mod fit;
mod schedule;
#[cfg(test)]
mod tests;

use lindwurm_base::Name;
use lindwurm_frame::{Pass, RenderGraph, Target};

pub use dot::to_dot;

/// A reason why the declared pipeline cannot run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hazard {
    /// The pass or target to blame, and its field as the schema names it; none if the pipeline as a whole is.
    pub place: Option<(Name, &'static str)>,
    pub message: String,
    pub help: String,
    /// Other passes and targets that are part of the cause: for a cycle, its passes in order.
    pub related: Vec<Name>,
}

impl Hazard {
    fn new(object: Name, field: &'static str, message: String, help: impl Into<String>) -> Self {
        Self { place: Some((object, field)), message, help: help.into(), related: Vec::new() }
    }

    fn involving(self, related: impl IntoIterator<Item = Name>) -> Self {
        Self { related: related.into_iter().collect(), ..self }
    }
}

/// Orders the passes and drops those that do not reach the screen. The order of the arguments has no effect.
///
/// A pass or target replaces the built-in one of the same name, for the built-in passes too.
pub fn build(targets: &[Target], passes: &[Pass]) -> Result<RenderGraph, Vec<Hazard>> {
    let (mut targets, mut passes) = (targets.to_vec(), passes.to_vec());
    replace_built_ins(&mut targets, &mut passes);
    targets.sort_by_key(|target| target.name);
    passes.sort_by_key(|pass| (pass.order, pass.name));
    let hazards = fit::hazards(&targets, &passes);
    if !hazards.is_empty() {
        return Err(hazards);
    }
    let passes: Vec<Pass> = schedule::order(&passes)?.into_iter().map(|index| passes[index].clone()).collect();
    let uses = |pass: &Pass, name| pass.writes == Some(name) || pass.depth() == Some(name);
    targets.retain(|target| passes.iter().any(|pass| uses(pass, target.name)));
    Ok(RenderGraph { targets, passes })
}

fn replace_built_ins(targets: &mut Vec<Target>, passes: &mut Vec<Pass>) {
    fn successor(name: Name, among: &[Name]) -> Name {
        among.iter().copied().find(|other| !other.is_native() && other.bare() == name.bare()).unwrap_or(name)
    }
    let target_names: Vec<_> = targets.iter().map(|target| target.name).collect();
    let pass_names: Vec<_> = passes.iter().map(|pass| pass.name).collect();
    targets.retain(|target| successor(target.name, &target_names) == target.name);
    passes.retain(|pass| successor(pass.name, &pass_names) == pass.name);
    let redirect = |name: &mut Name| *name = successor(*name, &target_names);
    for pass in passes {
        pass.writes.iter_mut().for_each(redirect);
        match &mut pass.kind {
            lindwurm_frame::PassKind::Scene { depth, shadows, .. } => {
                shadows.iter_mut().chain([depth]).for_each(redirect)
            }
            lindwurm_frame::PassKind::Screen { reads, .. } => reads.iter_mut().for_each(redirect),
            lindwurm_frame::PassKind::Shadow | lindwurm_frame::PassKind::Interface => {}
        }
    }
}

/// The field in which a pass names what it reads.
fn reads_field(pass: &Pass) -> &'static str {
    if pass.depth().is_some() { "shadows" } else { "reads" }
}

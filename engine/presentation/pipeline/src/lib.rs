//! Builds the render graph from the targets and passes that content declares, or says what is wrong with them.
//!
//! The passes that write one target run by `order`, then by name. A pass that reads a target sees the work of the
//! writers with a lower `order`, or of all of them if there is no such writer.
//!
//! This crate's Rust API is internal to Lindwurm.

mod dot;
mod fit;
mod schedule;
mod shapes;
mod storage;
#[cfg(test)]
mod tests;

use lindwurm_base::Name;
use lindwurm_frame::{Pass, PassKind, Schedule, Target};
use lindwurm_frame::{Quality, ScreenPass, TargetSize};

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

/// What content declares for one quality, in any order. A game's pass or target replaces the built-in one of its name.
#[derive(Clone, Default)]
pub struct Declared {
    pub targets: Vec<Target>,
    pub passes: Vec<Pass>,
    /// An object, and the one whose place it takes.
    pub replacements: Vec<(Name, Name)>,
}

/// Orders the passes, drops those that do not reach the screen, and lets targets share textures.
pub fn build(mut declared: Declared, quality: Quality) -> Result<Schedule, Vec<Hazard>> {
    declared.replace()?;
    declared.work_out_sizes()?;
    let Declared { mut targets, mut passes, .. } = declared;
    targets.sort_by_key(|target| target.name);
    passes.sort_by_key(|pass| (pass.order, pass.name));
    let hazards = fit::hazards(&targets, &passes, quality);
    if !hazards.is_empty() {
        return Err(hazards);
    }
    let passes: Vec<Pass> =
        schedule::order(&passes, &targets)?.into_iter().map(|index| passes[index].clone()).collect();
    Ok(Schedule { targets: shared(&targets, &passes), passes })
}

impl Declared {
    fn replace(&mut self) -> Result<(), Vec<Hazard>> {
        let present: Vec<_> =
            self.targets.iter().map(|it| it.name).chain(self.passes.iter().map(|it| it.name)).collect();
        let namesake = |name: Name| {
            present.iter().copied().find(|own| !own.is_native() && own.bare() == name.bare()).unwrap_or(name)
        };
        // What a game declares stands in both pipelines: no built-in replacement takes its place.
        let step = |name: Name| {
            let takes_its_place =
                |&&(new, old): &&(Name, Name)| namesake(old) == name && (!new.is_native() || name.is_native());
            let rivals = self.replacements.iter().filter(takes_its_place).map(|&(new, _)| namesake(new));
            rivals.filter(|&new| new != name).min_by_key(|new| (new.is_native(), *new))
        };
        let chain =
            |name: Name| std::iter::successors(Some(namesake(name)), |&name| step(name)).take(present.len() + 1);
        if let Some(&name) = present.iter().find(|&&name| chain(name).count() > present.len()) {
            let message = "these replace each other without end".to_owned();
            let cycle: Vec<_> = chain(name).skip(present.len() / 2).take(2).collect();
            return Err(vec![Hazard::new(cycle[0], "replaces", message, "take out one `replaces`").involving(cycle)]);
        }
        let last = |name: Name| chain(name).last().unwrap_or(name);
        let is_outdone =
            |name: Name| self.replacements.iter().any(|&(new, old)| new == name && last(old) != last(name));
        let (mut targets, mut passes) = (self.targets.clone(), self.passes.clone());
        targets.retain(|target| last(target.name) == target.name);
        passes.retain(|pass| last(pass.name) == pass.name && !is_outdone(pass.name));
        for target in &mut targets {
            target.is_kept |= passes
                .iter()
                .any(|pass| matches!(pass.kind, PassKind::Probe { .. }) && pass.writes.map(last) == Some(target.name));
        }
        for pass in &mut passes {
            let others: Vec<_> = match &mut pass.kind {
                PassKind::Scene(scene) => {
                    [&mut scene.shadows, &mut scene.depth, &mut scene.surroundings, &mut scene.occlusion]
                        .into_iter()
                        .flatten()
                        .collect()
                }
                PassKind::Screen(ScreenPass { reads, .. }) | PassKind::Compute { reads, .. } => {
                    reads.iter_mut().collect()
                }
                PassKind::Depth { .. } | PassKind::Probe { .. } | PassKind::Shadow { .. } | PassKind::Interface => {
                    Vec::new()
                }
            };
            for name in others.into_iter().chain(&mut pass.writes).chain(&mut pass.also_writes) {
                *name = last(*name);
            }
        }
        for name in targets.iter_mut().flat_map(|target| &mut target.size_of) {
            *name = last(*name);
        }
        self.targets = targets;
        self.passes = passes;
        Ok(())
    }

    fn work_out_sizes(&mut self) -> Result<(), Vec<Hazard>> {
        let all = self.targets.clone();
        for target in &mut self.targets {
            let (Some(other), TargetSize::Scaled(scale)) = (target.size_of.take(), target.size) else { continue };
            let Some(found) = all.iter().find(|it| it.name == other && it.size_of.is_none()) else {
                let message = format!("`{other}` has no size of its own in this pipeline");
                return Err(vec![
                    Hazard::new(target.name, "size_of", message, "name a target that has no `size_of`")
                        .involving([other]),
                ]);
            };
            let scaled = |side: u32| ((side as f32 * scale).round() as u32).max(1);
            target.size = match found.size {
                TargetSize::Scaled(its) => TargetSize::Scaled(its * scale),
                TargetSize::Fixed(width, height) => TargetSize::Fixed(scaled(width), scaled(height)),
            };
        }
        Ok(())
    }
}

/// The targets that are used. One takes over the texture of a like one whose last use is past.
fn shared(targets: &[Target], passes: &[Pass]) -> Vec<Target> {
    let life = |target: &Target| {
        let uses = |pass: &Pass| pass.uses(target.name);
        Some((passes.iter().position(uses)?, passes.iter().rposition(uses)?, *target))
    };
    let mut lives: Vec<_> = targets.iter().filter_map(life).collect();
    lives.sort_by_key(|&(first, ..)| first);
    let mut textures: Vec<(Target, usize)> = Vec::new();
    let place = |(first, last, target): (usize, usize, Target)| {
        let is_free = |(owner, until): &&mut (Target, usize)| {
            let kind = |it: &Target| (it.format, it.size, it.is_cube, it.levels);
            *until < first && kind(owner) == kind(&target) && !owner.is_kept && !target.is_kept
        };
        let Some((owner, until)) = textures.iter_mut().find(is_free) else {
            textures.push((target, last));
            return target;
        };
        *until = last;
        Target { storage: owner.name, ..target }
    };
    lives.into_iter().map(place).collect()
}

/// The field in which a pass names a target that it reads.
fn reads_field(pass: &Pass, target: Option<Name>) -> &'static str {
    match &pass.kind {
        PassKind::Scene(scene) if target.is_some() && scene.surroundings == target => "surroundings",
        PassKind::Scene(scene) if target.is_some() && scene.occlusion == target => "occlusion",
        PassKind::Scene(_) => "shadows",
        _ => "reads",
    }
}

//! Waiting code goes on from the same `await` in its new version, or else begins its function again.

use std::sync::Arc;

use lindwurm_program::migration::Converter;
use lindwurm_program::{Capture, ItemKind, Program, Site, Type, keys};
use lindwurm_vm::{Ref, values};
use lindwurm_world::{InStore, Numbering};
use rustc_hash::FxHashMap;

use super::Reload;
use crate::tasks::{Wait, ticks_of};

/// What becomes of a task: the frames that go on, and the function that begins again above them.
struct Revision {
    frames: Vec<Capture>,
    restart: Option<Capture>,
}

fn is_as_it_was(program: &Program, site: &Site) -> bool {
    program.code(&site.code).is_some_and(|function| function.waits.iter().any(|point| *point.site == *site))
        && !site.variables.iter().any(|variable| variable.ty.holds_functions())
}

/// Whether the function gives what the `await` of its caller takes.
fn fits_below(callers: &[Capture], result: &Type) -> bool {
    callers.last().is_none_or(|caller| caller.site.wait.as_ref().is_some_and(|wait| wait.result.is_called_like(result)))
}

fn revise(converter: &mut Converter<InStore>, old: &[Capture], still_waits: impl Fn(&Capture) -> bool) -> Revision {
    let mut frames = Vec::new();
    for (at, frame) in old.iter().enumerate() {
        match converter.frame(frame) {
            Some(new) if fits_below(&frames, &new.site.ty.result) && (at + 1 < old.len() || still_waits(&new)) => {
                frames.push(new);
            }
            _ => break,
        }
    }
    if frames.len() == old.len() {
        return Revision { frames, restart: None };
    }
    for (at, frame) in old[..=frames.len()].iter().enumerate().rev() {
        frames.truncate(at);
        if let Some(restart) = converter.restart(frame)
            && fits_below(&frames, &restart.site.ty.result)
        {
            return Revision { frames, restart: Some(restart) };
        }
    }
    Revision { frames, restart: None }
}

/// A `wait` whose length has been edited counts from when it began.
fn adjusted(wait: &Wait, old: &Site, new: &Site, now: u64) -> Wait {
    let ticks = |site: &Site| Some(ticks_of(site.wait.as_ref()?.seconds?));
    let Some((old, new)) = ticks(old).zip(ticks(new)).filter(|(old, new)| old != new) else { return wait.clone() };
    match *wait {
        Wait::Until { tick } => Wait::Until { tick: (tick + new).saturating_sub(old).max(now) },
        Wait::Resting { ticks } => Wait::Resting { ticks: (ticks + new).saturating_sub(old) },
        _ => wait.clone(),
    }
}

fn title(site: &Site) -> String {
    match site.code.class {
        Some(class) => format!("`{}` of `{}`", site.code.role, keys::title(class)),
        None => format!("`{}`", site.code.role),
    }
}

pub(super) fn take_in(reload: &mut Reload) {
    let (state, store) = (&mut reload.world.state, &reload.world.store);
    let mut gone: Vec<_> = reload.removed.iter().copied().collect();
    gone.sort_unstable();
    for object in gone {
        state.tasks.forget_object(object, state.tick);
    }
    state.tasks.forget_dying(store, state.tick);
    for &object in &reload.outcome.reentering {
        state.tasks.leave_state(object, state.tick);
    }
    if !reload.change.relink && !reload.lineage_changed {
        return;
    }
    let (mut converter, mut untouched) =
        (store.converter(Numbering::Ids { leaving: Some(&reload.removed_globals) }), FxHashMap::default());
    let mut is_untouched = |frame: &Ref| {
        let is_known =
            |site: &Arc<Site>| *untouched.entry(Arc::as_ptr(site)).or_insert_with(|| is_as_it_was(reload.new, site));
        !reload.lineage_changed
            && reload.occasion == super::Occasion::Edit
            && frame.closure().map(|it| &it.site).is_some_and(is_known)
    };
    let mut revisions = Vec::new();
    for (id, task) in state.tasks.iter().filter(|(_, task)| !task.frames.iter().all(&mut is_untouched)) {
        let old: Vec<_> =
            task.frames.iter().filter_map(Ref::closure).map(|frame| reload.reader.capture(frame, store)).collect();
        let wait = match task.wait {
            Wait::Event(event, object) => Wait::Event(converter.event(event), object),
            ref other => other.clone(),
        };
        let revision = revise(&mut converter, &old, |frame| awaits(reload.new, &wait, frame));
        match (&revision.restart, old.first()) {
            // It was about to begin again already.
            (Some(_), _) if old.get(revision.frames.len()).is_some_and(|frame| frame.site.wait.is_none()) => {}
            (Some(restart), _) => {
                reload
                    .outcome
                    .lost
                    .add(format!("the place where {} was waiting: it begins again", title(&restart.site)));
            }
            (None, Some(root)) if revision.frames.is_empty() => {
                reload
                    .outcome
                    .lost
                    .add(format!("the waiting {}: its code is gone, or needs other values now", title(&root.site)));
            }
            _ => {}
        }
        let wait =
            old.last().zip(revision.frames.last()).map(|(old, new)| adjusted(&wait, &old.site, &new.site, state.tick));
        revisions.push((id, wait, revision));
    }
    let mut writer = values::Writer::default();
    for (id, wait, Revision { frames, restart }) in revisions {
        let frames: Vec<_> =
            frames.iter().chain(&restart).map(|frame| writer.closure(frame, &mut values::live)).collect();
        match (restart, wait) {
            (Some(_), _) => state.tasks.begin_again(id, frames, state.tick),
            (None, Some(wait)) => state.tasks.change(id, |task| {
                // It may have been woken since, by the end of another.
                if matches!(task.wait, Wait::Until { .. } | Wait::Resting { .. })
                    && matches!(wait, Wait::Until { .. } | Wait::Resting { .. })
                    || matches!((&task.wait, &wait), (Wait::Event(..), Wait::Event(..)))
                {
                    task.wait = wait;
                }
                task.frames = frames;
            }),
            (None, None) => state.tasks.end(id, state.tick),
        }
    }
}

/// Whether a task's innermost frame can take what the task waits for. A save may say anything.
fn awaits(program: &Program, wait: &Wait, frame: &Capture) -> bool {
    let Wait::Event(event, _) = *wait else { return true };
    let is_an_event = program.item(event).is_some_and(|item| matches!(item.kind, ItemKind::Event(..)));
    is_an_event && frame.site.wait.as_ref().is_some_and(|wait| wait.callee == event)
}

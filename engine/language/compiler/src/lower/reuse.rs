//! Takes over the objects of a very large item that are written as they were when it was last lowered.

use lindwurm_base::{Name, Span};
use lindwurm_program::{FileUse, Part, Template, Use, keys};
use lindwurm_syntax::Node;
use rustc_hash::FxHashMap;

use super::Lowering;
use super::settings::Draft;
use crate::reuse::LARGE_NODE;

/// An object of more nodes is not kept whole, but its parts are.
const LARGEST_KEPT: usize = LARGE_NODE / 4;

/// All that lowering an object has come to. It has no code and no errors, and has not looked into those around it.
struct Lowered {
    /// Of its node, as the spans here have it.
    start: u32,
    part: Part,
    uses: Vec<Use>,
    files: Vec<FileUse>,
    sets: Vec<Name>,
    /// The classes of other items that it has looked into.
    classes: Vec<Name>,
    objects: (u64, u32),
    /// The latest lowering that has had it.
    generation: u32,
}

/// By the object's fingerprint, and by the base and the depth of its holder.
#[derive(Default)]
pub(crate) struct LoweredParts {
    parts: FxHashMap<(u128, Option<Name>, usize), Box<Lowered>>,
    generation: u32,
    scratch: Vec<u8>,
}

impl LoweredParts {
    /// Drops what the lowering that has ended did not have.
    pub(crate) fn settle(&mut self) {
        self.parts.retain(|_, lowered| lowered.generation == self.generation);
        self.generation = self.generation.wrapping_add(1);
    }
}

fn moved(span: Span, shift: u32) -> Span {
    Span { start: span.start.wrapping_add(shift), end: span.end.wrapping_add(shift) }
}

fn moved_part(part: &Part, shift: u32) -> Part {
    let Template { settings, parts, removed, spans } = &part.template;
    let template = Template {
        settings: settings.clone(),
        parts: parts.iter().map(|inner| moved_part(inner, shift)).collect(),
        removed: removed.clone(),
        spans: spans.iter().map(|&span| moved(span, shift)).collect(),
    };
    Part { template, span: moved(part.span, shift), was: part.was.clone(), ..*part }
}

impl Lowering<'_, '_> {
    /// What `lower` gives for an object in a holder that has this base, and that removes none of its parts.
    pub(super) fn reusing(
        &mut self,
        node: Node,
        base: Option<Name>,
        lower: impl FnOnce(&mut Self) -> Option<Draft>,
    ) -> Option<Draft> {
        let (Some(all), true) = (&mut self.cx.reused, node.size() <= LARGEST_KEPT) else { return lower(self) };
        let key = (node.fingerprint(&mut all.scratch), base, self.scope.len());
        let mut all = self.cx.reused.take()?;
        let draft = if let Some(lowered) = all.parts.get_mut(&key) {
            if !std::mem::replace(&mut self.has_reused, true) {
                self.cx.db.report_untracked_read();
            }
            lowered.generation = all.generation;
            Some(self.take_over(lowered, node))
        } else {
            let (draft, lowered) = self.watching(node, all.generation, lower);
            all.parts.extend(lowered.map(|lowered| (key, lowered.into())));
            draft
        };
        self.cx.reused = Some(all);
        draft
    }

    fn take_over(&mut self, lowered: &Lowered, node: Node) -> Draft {
        let shift = node.span().start.wrapping_sub(lowered.start);
        for used in &lowered.uses {
            self.cx.add_use(Use { span: moved(used.span, shift), ..*used });
        }
        self.cx.files.extend(lowered.files.iter().map(|file| FileUse { span: moved(file.span, shift), ..*file }));
        self.sets.extend(&lowered.sets);
        self.cx.looked_into.extend(&lowered.classes);
        self.objects = (self.objects.0 + lowered.objects.0, self.objects.1.max(lowered.objects.1));
        Draft::finished(moved_part(&lowered.part, shift))
    }

    fn watching(
        &mut self,
        node: Node,
        generation: u32,
        lower: impl FnOnce(&mut Self) -> Option<Draft>,
    ) -> (Option<Draft>, Option<Lowered>) {
        let made = |own: &Self| {
            (own.cx.diagnostics.len(), own.classes.len(), own.cx.code.functions.len(), own.cx.records.items.len())
        };
        let (before, first_file, was_tainted) = (made(self), self.cx.files.len(), std::mem::take(&mut self.cx.tainted));
        let outer =
            (self.cx.swap_uses(Default::default()), std::mem::take(&mut self.sets), std::mem::take(&mut self.objects));
        let looked_into = std::mem::take(&mut self.cx.looked_into);
        let draft = lower(self);
        let (uses, sets, objects) = (self.cx.take_uses(), std::mem::replace(&mut self.sets, outer.1), self.objects);
        let classes = std::mem::replace(&mut self.cx.looked_into, looked_into);
        self.cx.swap_uses(outer.0);
        for &used in &uses {
            self.cx.add_use(used);
        }
        self.sets.extend(&sets);
        self.cx.looked_into.extend(&classes);
        self.objects = (outer.2.0 + objects.0, outer.2.1.max(objects.1));
        let stands_alone =
            made(self) == before && !self.cx.tainted && self.scope.iter().all(|holder| !classes.contains(holder));
        self.cx.tainted |= was_tainted;
        match draft {
            Some(draft) if stands_alone => {
                let part = draft.finish_part();
                let classes = classes.into_iter().filter(|&class| keys::item_of(class) != self.item).collect();
                let (files, sets) = (self.cx.files[first_file..].to_vec(), sets.into_iter().collect());
                let lowered = Lowered {
                    start: node.span().start,
                    part: part.clone(),
                    uses,
                    files,
                    sets,
                    classes,
                    objects,
                    generation,
                };
                (Some(Draft::finished(part)), Some(lowered))
            }
            draft => (draft, None),
        }
    }
}

//! The places at which code may be waiting in a save.

use lindwurm_base::{Code, Diagnostic, Name, Place};
use lindwurm_program::code::{Function, WaitPoint};
use lindwurm_program::migration::{match_function, match_wait};
use lindwurm_program::{ItemKind, Site, keys};
use rustc_hash::FxHashMap;

use super::{Comparison, Subject, Successor, gone, is_written, place_of};

/// Whether code that waits at `old` holds all that `new` cannot do without. A variable may have been renamed.
fn has_values_for(old: &Site, new: &WaitPoint) -> bool {
    let count = |site: &Site, name: Name| site.variables.iter().filter(|it| it.name == name).count();
    let mut needed = new.site.variables.iter().zip(&new.slots).filter(|(_, slot)| slot.stand_in.is_none());
    old.variables.len() == new.site.variables.len()
        || needed.all(|(it, _)| count(old, it.name) >= count(&new.site, it.name))
}

impl<'p> Comparison<'p> {
    pub(super) fn waits(&mut self) {
        let mut nested: Vec<_> = self.compared.iter().copied().filter(|&(old, _)| keys::is_nested(old)).collect();
        nested.sort_by_key(|(old, new)| (old.as_str(), new.as_str()));
        let nested: FxHashMap<_, _> = nested.into_iter().collect();
        let old = self.old;
        for function in old.items().into_iter().filter(|item| is_written(item)).flat_map(|item| item.functions()) {
            if function.waits.iter().all(|point| point.is_tail) {
                continue;
            }
            let code = &function.entry.code;
            let class = code.class.map(|class| nested.get(&class).copied().unwrap_or(self.present_class(class)));
            let item = match class.map(|class| self.new.class(class)) {
                // That a class is gone has its own warning.
                Some(None) => continue,
                Some(Some(class)) => class.item,
                None => self.renames.item(self.new, code.item),
            };
            match match_function(self.new, &self.renames, &function.entry, item, class) {
                Some(after) => self.awaits(function, after),
                None if class.is_none() && self.new.item(item).is_none() => self.item_gone(code.item),
                None => self.method_gone(code.class.zip(class), code.role),
            }
        }
    }

    fn awaits(&mut self, before: &Function, after: &Function) {
        let goes_on = |point: &&WaitPoint| {
            let new = point.site.wait.as_ref().and_then(|wait| match_wait(after, &self.renames, wait));
            new.is_some_and(|new| has_values_for(&point.site, new))
        };
        let lost = before.waits.iter().filter(|point| !point.is_tail).find(|point| !goes_on(point));
        let Some(lost) = lost.and_then(|point| point.site.wait.as_ref()) else { return };
        let is_gone = |name| self.new.item(self.renames.item(self.new, name)).is_none();
        if self.old.item(lost.callee).is_some() && is_gone(lost.callee) {
            return self.item_gone(lost.callee);
        }
        let place = after.anchor.at(after.statements.first().map_or(Default::default(), |&(_, span)| span));
        let awaited =
            if lost.callee.bare().starts_with('#') { String::new() } else { format!(" of `{}`", lost.callee.bare()) };
        let message = format!(
            "an `await`{awaited} in {} is gone or needs other values, so a save that waits there begins that code again",
            after.name
        );
        self.found
            .push_mut(Diagnostic::new(Code::LostInSaves, place, message))
            .help("keep an `await` of the same thing there, or make sure that the code can run twice");
    }

    fn item_gone(&mut self, name: Name) {
        let Some(before) =
            self.old.item(name).filter(|it| matches!(it.kind, ItemKind::Function(_) | ItemKind::Event(..)))
        else {
            return;
        };
        let new = self.new;
        let added =
            new.items().into_iter().filter(|item| item.noun() == before.noun() && self.old.item(item.name).is_none());
        let successors =
            added.map(|item| Successor { name: item.name, place: place_of(item), was: &item.was }).collect();
        self.code_gone(Subject::Member(name, name), name, successors, self.place_of_game());
    }

    /// A handler that is gone was meant to go, and so was what waits in it.
    fn method_gone(&mut self, classes: Option<(Name, Name)>, name: Name) {
        let Some((before, after)) = classes.filter(|&(before, _)| self.old.method(before, name).is_some()) else {
            return;
        };
        let new = self.new;
        let Some((class, item)) = new.class(after).and_then(|class| Some((class, new.item(class.item)?))) else {
            return;
        };
        let added = class.behaviour.methods.iter().filter(|method| self.old.method(before, method.key).is_none());
        let successors =
            added.map(|method| Successor { name: method.key, place: place_of(item), was: &method.was }).collect();
        self.code_gone(Subject::Member(before, name), name, successors, place_of(item));
    }

    fn code_gone(&mut self, subject: Subject, name: Name, successors: Vec<Successor<'p>>, place: Place) {
        if self.told.insert(subject) {
            let message =
                format!("`{name}` is gone, so code that waits in it or for it in a save ends, or begins again");
            self.found.push(gone(message, name, successors, place));
        }
    }
}

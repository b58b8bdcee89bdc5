//! The fields, states and timers of a class, before and after.

use lindwurm_base::{Code, Diagnostic, Name, Place, name, native};
use lindwurm_program::migration::{Dropped, FormerNames, earlier_field, match_clocks};
use lindwurm_program::{Class, Field, Program, Storage, Type, Value, keys};

use super::samples::dropped_between;
use super::{Comparison, Subject, Successor, gone, likeliest, place_of};

/// The stored fields, each with the class that declares it.
fn columns(program: &Program, class: Name) -> Vec<(&Class, &Field)> {
    let all =
        program.lineage(class).into_iter().flat_map(|class| class.fields.iter().map(move |field| (&**class, field)));
    all.filter(|(_, field)| field.storage != Storage::Computed).collect()
}

fn is_bound(program: &Program, class: Name, field: Name) -> bool {
    let mut bindings = program.ancestry(class).flat_map(|class| &class.behaviour.bindings);
    bindings.any(|binding| binding.parts.is_empty() && binding.field == field && !binding.two_way)
}

impl<'p> Comparison<'p> {
    pub(super) fn fields(&mut self, old: &'p Class, new: &'p Class, place: Place) {
        // Play cannot change a Record.
        if self.old.is_a(old.key, native!("Record")) {
            return;
        }
        let (before, after) = (columns(self.old, old.key), columns(self.new, new.key));
        let old_field = |key| before.iter().map(|(_, field)| *field).find(|field| field.key == key);
        let origin = |field| earlier_field(field, old_field, after.iter().map(|(_, field)| *field));
        let origins: Vec<_> = after.iter().map(|(_, field)| origin(field)).collect();
        let program = self.new;
        let place_of_field = |(owner, field): (&Class, &Field)| {
            program
                .item(owner.item)
                .filter(|_| !owner.item.is_native())
                .map_or(place, |item| item.anchor.at(field.span))
        };
        let mut gone_natives = Vec::new();
        for &(owner, field) in before.iter().filter(|(_, field)| field.storage == Storage::Column && !field.read_only) {
            let title =
                format!("{}.{}", keys::title(if field.key.is_native() { old.key } else { owner.key }), field.key);
            let subject = Subject::Member(if field.key.is_native() { old.key } else { owner.key }, field.key);
            let heir = origins.iter().position(|&origin| origin == Some(field.key)).map(|at| after[at]);
            match heir {
                _ if field.key == name!("state") || is_bound(self.old, old.key, field.key) => {}
                None if field.key.is_native() => gone_natives.push(owner.key),
                None if self.told.insert(subject) => {
                    let added = after
                        .iter()
                        .zip(&origins)
                        .filter(|((_, new), origin)| origin.is_none() && new.storage == Storage::Column);
                    let fitting = added.filter(|((_, new), _)| dropped_between(self, &field.ty, &new.ty).is_empty());
                    let successor = |(&(owner, new), _): (&(&'p Class, &'p Field), _)| Successor {
                        name: new.key,
                        place: place_of_field((owner, new)),
                        was: &new.was,
                    };
                    let what =
                        if field.persist { "players lose what they have in it" } else { "saves lose its values" };
                    let warning = gone(
                        format!("`{title}` is gone, so {what}"),
                        field.key,
                        fitting.map(successor).collect(),
                        place,
                    );
                    self.found.push(warning);
                }
                None => {}
                // How a view looks is nothing that a player has earned.
                Some(heir)
                    if is_bound(self.new, new.key, heir.1.key)
                        && owner.key.is_native()
                        && self.new.is_a(owner.key, native!("View")) => {}
                Some(heir) if is_bound(self.new, new.key, heir.1.key) => self.newly_bound(owner, &title, place),
                Some(heir) if field.persist && !heir.1.persist => {
                    let message = format!("`{title}` is not persisted now, so players lose what they have in it");
                    self.found.push(Diagnostic::new(Code::LostInSaves, place_of_field(heir), message));
                }
                Some(heir) => self.retyped(owner, field, heir.1, &title, place_of_field(heir)),
            }
        }
        for (&(owner, field), _) in after.iter().zip(&origins).filter(|(_, origin)| origin.is_none()) {
            let is_required =
                matches!(field.ty, Type::Object(_)) && field.default == Value::None && !field.key.is_native();
            if is_required && self.can_be_spawned(old) && self.told.insert(Subject::Member(owner.key, field.key)) {
                let message =
                    format!("`{}` must be given, and spawned objects in saves have no value for it", field.key);
                self.found
                    .push_mut(Diagnostic::new(Code::LostInSaves, place_of_field((owner, field)), message))
                    .help(format!("give it a default, or make it a `{}?`", field.ty));
            }
        }
        if let Some(&base) = gone_natives.first() {
            let message = format!("this is no `{base}` now, so saves lose the values of that class's fields");
            self.found.push(Diagnostic::new(Code::LostInSaves, place, message));
        }
        self.states(old, new, place);
        self.timers(old, new, place);
    }

    fn newly_bound(&mut self, owner: &Class, title: &str, place: Place) {
        if self.told.insert(Subject::Member(owner.key, Name::new(title))) {
            let message = format!("`{title}` is bound now, so saves lose what play has put into it");
            self.found.push(Diagnostic::new(Code::LostInSaves, place, message));
        }
    }

    fn retyped(&mut self, owner: &Class, old: &Field, new: &Field, title: &str, place: Place) {
        if old.key.is_native() {
            return;
        }
        for dropped in dropped_between(self, &old.ty, &new.ty) {
            let (subject, warning) = match dropped {
                Dropped::Word { of, word } => (Subject::Member(of, word), self.word_gone(of, word, old, new, place)),
                Dropped::Member { of, member } => {
                    (Subject::Member(of, member), self.member_gone(of, member, old, new, place))
                }
                _ => {
                    let message =
                        format!("`{title}` was a `{}`, and saves lose the values that are no `{}`", old.ty, new.ty);
                    let mut warning = Diagnostic::new(Code::LostInSaves, place, message);
                    warning.help("keep this field as it was, add another, and convert in `on restored`");
                    (Subject::Member(owner.key, old.key), warning)
                }
            };
            if self.told.insert(subject) {
                self.found.push(warning);
            }
        }
    }

    fn word_gone(&self, of: Name, word: Name, old: &Field, new: &Field, place: Place) -> Diagnostic {
        let (place, none) = (self.new.item(of).map_or(place, |item| place_of(item)), FormerNames::default());
        let was_there = |word| old.ty.any(&mut |ty| matches!(ty, Type::Enum(shape) if shape.words.contains(&word)));
        let mut added = Vec::new();
        new.ty.any(&mut |ty| {
            let Type::Enum(shape) = ty else { return false };
            let continues_one = |word: Name| {
                was_there(word) || shape.former_words.iter().any(|&(it, now)| now == word && was_there(it))
            };
            added = shape
                .words
                .iter()
                .filter(|&&word| !continues_one(word))
                .map(|&name| Successor { name, place, was: &none })
                .collect();
            shape.name == of
        });
        let new_name = likeliest(word, added).map_or("NEW", |successor| successor.name.as_str());
        let mut warning = Diagnostic::new(
            Code::LostInSaves,
            place,
            format!("`{of}` has no word `{word}` now, so saves lose it wherever they hold it"),
        );
        warning.help(format!("if it has a new name, write `was={word}` after it; in markup that takes a block, `{{ {new_name} was={word} }}`"));
        warning
    }

    fn member_gone(&self, of: Name, member: Name, old: &Field, new: &'_ Field, place: Place) -> Diagnostic {
        let place = self.new.item(of).map_or(place, |item| place_of(item));
        let was_there = |name| {
            old.ty.any(&mut |ty| matches!(ty, Type::Struct(shape) if shape.written().iter().any(|it| it.name == name)))
        };
        let mut members = Vec::new();
        new.ty.any(&mut |ty| {
            let Type::Struct(shape) = ty else { return false };
            members = shape.written().to_vec();
            shape.name == of
        });
        let added = members.iter().filter(|field| !was_there(field.name) && !field.was.iter().any(was_there));
        let successors = added.map(|field| Successor { name: field.name, place, was: &field.was }).collect();
        gone(format!("`{of}` has no member `{member}` now, so saves lose its values"), member, successors, place)
    }

    fn states(&mut self, old: &Class, new: &Class, place: Place) {
        let none = FormerNames::default();
        let is_kept =
            |state: &Name| new.states.contains(state) || new.former_states.iter().any(|(former, _)| former == state);
        for &state in old.states.iter().filter(|state| !is_kept(state)) {
            let declarer = self
                .old
                .ancestry(old.key)
                .filter(|class| class.states.contains(&state))
                .last()
                .map_or(old.key, |it| it.key);
            if !self.told.insert(Subject::Member(declarer, Name::new(&format!("state {state}")))) {
                continue;
            }
            let anchor = self.new.item(new.item).map_or(place.anchor, |item| item.anchor);
            let added = new.behaviour.new_states.iter().filter(|(name, _)| !old.states.contains(name));
            let successors =
                added.map(|&(name, span)| Successor { name, place: anchor.at(span), was: &none }).collect();
            let message = format!(
                "`{}` has no state `{state}` now, so objects that were saved in it begin in the first",
                keys::title(old.key)
            );
            self.found.push(gone(message, state, successors, place));
        }
    }

    /// A timer that is merely gone loses nothing. One that is taken for a new one counts from zero, and may fire again.
    fn timers(&mut self, old: &Class, new: &Class, place: Place) {
        let pairs = match_clocks(self.old.columns(old.key), self.new, new.key);
        let is_clock = |field: &&Field| field.storage != Storage::Column;
        let lost = self
            .old
            .columns(old.key)
            .filter(is_clock)
            .find(|field| pairs.iter().all(|&(_, earlier)| earlier != field.key));
        if let Some(lost) = lost.filter(|_| self.new.columns(new.key).filter(is_clock).count() > pairs.len())
            && self.told.insert(Subject::Member(lost.key, lost.key))
        {
            let message =
                format!("a timer of `{}` is like none that it has now, so saves lose its count", keys::title(old.key));
            self.found
                .push_mut(Diagnostic::new(Code::LostInSaves, place, message))
                .help("edit its duration in one update, and its code in another");
        }
    }
}

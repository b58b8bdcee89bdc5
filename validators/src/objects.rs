//! Checks of single objects that need more than a `rule` can see: their assets, or the fields of other classes.

mod bindings;
mod drawing;
mod rig_names;
mod sound;
mod touches;
mod views;
mod worlds;

pub use views::texts_to_translate;

use std::collections::BTreeMap;
use std::sync::Arc;

use lindwurm_asset_store::Assets;
use lindwurm_base::{Code, Diagnostic, Name, Place, Span};
use lindwurm_program::{Blueprint, Item, ItemKind, Program, Reference, Template, Value, keys};
use rustc_hash::FxHashMap;

use crate::Content;

/// A native class, and what to check of each object of it or of a subclass.
type Check = (&'static str, fn(&mut Site));

const CHECKS: [&[Check]; 4] = [drawing::ALL, sound::ALL, views::ALL, worlds::ALL];

/// An object where it is declared or changed.
struct Site<'s, 'p> {
    pub program: &'p Program,
    pub assets: &'p Assets,
    pub object: &'s Blueprint<'p>,
    /// The objects that enclose it, the outermost first. That one may be a class.
    pub holders: &'s [Blueprint<'p>],
    pub item: &'p Item,
    content: Content<'p>,
    place: Place,
    found: &'s mut Vec<Diagnostic>,
}

impl Site<'_, '_> {
    /// Reports as far along `path` as the object's own markup goes; see [`Content::place_within`].
    pub fn report(&mut self, code: Code, path: &[&str], message: impl Into<String>) -> &mut Diagnostic {
        self.found.push_mut(Diagnostic::new(code, (self.content.place_within)(self.place, path), message))
    }
}

#[derive(Default)]
pub struct ObjectChecks {
    /// Of each item that has an object to check.
    answers: BTreeMap<Name, Vec<Diagnostic>>,
    /// Changed while there were errors.
    due: Vec<Name>,
    checked: Program,
    edited_since: bool,
    texts: views::Texts,
    touches: touches::Touches,
    rig_names: rig_names::RigNames,
}

impl ObjectChecks {
    /// Waits while `has_errors`: a broken program has placeholders, and may have cycles.
    pub fn update(&mut self, content: Content, changed: &[Name], renewed: bool, has_errors: bool) {
        let program = content.program;
        self.due.extend(changed);
        self.edited_since = has_errors;
        if renewed {
            self.due.extend(self.answers.keys());
        }
        if has_errors {
            return;
        }
        let (due, same_edges) = (std::mem::take(&mut self.due), Arc::ptr_eq(&program.graph, &self.checked.graph));
        self.texts.update(content, &due);
        let is_same = |name: Name| {
            program.item(name).zip(self.checked.item(name)).is_some_and(|(new, old)| new.is_authored_like(old))
        };
        let mut affected = program.graph.users(due.iter().copied().filter(|&name| !is_same(name)).collect());
        let all_affected = Vec::from_iter(affected.iter().copied());
        self.touches.update(program, &due, &all_affected);
        self.rig_names.update(content, &due, &all_affected, renewed);
        // With the same classes and bases, an item that had nothing to check has nothing now.
        affected.retain(|name| !same_edges || self.answers.contains_key(name));
        affected.extend(&due);
        let checked = std::mem::replace(&mut self.checked, program.clone());
        let mut walk =
            Walk { content, by_class: FxHashMap::default(), holders: Vec::new(), found: None, earlier: None };
        for name in affected {
            // If nothing but its own markup has changed, what was right and is written as before is still right.
            let was_right =
                !renewed && due.len() == 1 && due[0] == name && self.answers.get(&name).is_some_and(Vec::is_empty);
            if let Some(item) = program.item(name) {
                walk.earlier = checked
                    .item(name)
                    .filter(|earlier| was_right && has_the_classes_of(earlier, item))
                    .and_then(|it| template_of(it));
                walk.item(item);
            }
            match walk.found.take() {
                Some(found) => self.answers.insert(name, found),
                None => self.answers.remove(&name),
            };
        }
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_objects = || self.answers.values().flatten();
        let rig_names =
            self.rig_names.diagnostics().filter(move |wider| of_objects().all(|it| it.place != wider.place));
        let wider = self.texts.diagnostics().chain(self.touches.diagnostics()).chain(rig_names);
        of_objects().chain(wider).filter(|_| !self.edited_since)
    }
}

fn template_of(item: &Item) -> Option<&Template> {
    item.object()
        .map(|object| &object.template)
        .or_else(|| Some(&item.classes.iter().find(|class| class.key == item.name)?.template))
}

fn has_the_classes_of(a: &Item, b: &Item) -> bool {
    let shape = |class: &Arc<lindwurm_program::Class>| {
        (
            class.key,
            class.base,
            class.marks.clone(),
            class.fields.iter().map(|it| (it.key, it.ty.clone(), it.default.clone())).collect::<Vec<_>>(),
        )
    };
    a.object().map(|object| object.class) == b.object().map(|object| object.class)
        && a.classes.iter().map(shape).eq(b.classes.iter().map(shape))
}

/// Whether a check of it, or of its parts, may look at other parts of its holder.
fn may_look_around(part: &lindwurm_program::Part) -> bool {
    let names_a_part =
        |setting: &lindwurm_program::Setting| matches!(setting.value, Value::Object(Reference::Part { .. }));
    keys::is_nested(part.class)
        || part.template.settings.iter().any(names_a_part)
        || part.template.parts.iter().any(may_look_around)
}

struct Walk<'a> {
    content: Content<'a>,
    by_class: FxHashMap<Name, Vec<fn(&mut Site)>>,
    holders: Vec<Blueprint<'a>>,
    /// `None` until an object has been checked.
    found: Option<Vec<Diagnostic>>,
    /// What the next object was, if that was right and only its entities can differ.
    earlier: Option<&'a Template>,
}

impl<'a> Walk<'a> {
    fn checks(&mut self, class: Name) -> &[fn(&mut Site)] {
        let applies = |check: &&Check| self.content.program.is_a(class, Name::native(check.0));
        // A named class's bindings are checked once, where it is declared.
        let binds = || self.content.program.class(class).is_some_and(|own| !own.is_named() && bindings::concerns(own));
        let names_rig_parts =
            || self.content.program.class(class).is_some_and(|own| !own.is_named() && rig_names::concerns(own));
        let find = || {
            let of_bindings = binds().then_some(bindings::check as fn(&mut Site));
            CHECKS
                .into_iter()
                .flatten()
                .filter(applies)
                .map(|check| check.1)
                .chain(of_bindings)
                .chain(names_rig_parts().then_some(rig_names::check as fn(&mut Site)))
                .collect()
        };
        self.by_class.entry(class).or_insert_with(find)
    }

    fn has_work(&mut self, template: &Template) -> bool {
        template.parts.iter().any(|part| !self.checks(part.class).is_empty() || self.has_work(&part.template))
    }

    fn item(&mut self, item: &'a Item) {
        let program = self.content.program;
        match (&item.kind, program.object(item.name), Blueprint::of_class(program, item.name)) {
            (ItemKind::Object(part), Some(object), _) => self.object(item, object, part),
            (ItemKind::Class, _, Some(class)) => {
                if bindings::concerns(class.class) {
                    self.check(item, &class, item.span, bindings::check);
                }
                if rig_names::concerns(class.class) {
                    self.check(item, &class, item.span, rig_names::check);
                }
                self.parts(item, &class.class.template, class);
            }
            _ => {}
        }
    }

    fn check(&mut self, item: &'a Item, object: &Blueprint<'a>, span: Span, check: fn(&mut Site)) {
        let (content, place) = (self.content, item.anchor.at(span));
        let (holders, found) = (&self.holders, self.found.get_or_insert_default());
        check(&mut Site {
            program: content.program,
            assets: content.assets,
            object,
            holders,
            item,
            content,
            place,
            found,
        });
    }

    fn object(&mut self, item: &'a Item, object: Blueprint<'a>, part: &'a lindwurm_program::Part) {
        for check in self.checks(object.class.key).to_vec() {
            self.check(item, &object, part.span, check);
        }
        self.parts(item, &part.template, object);
    }

    /// Checks the parts that differ, and those that may look at them. False if more than entities differ.
    fn changed_entities(
        &mut self,
        item: &'a Item,
        (earlier, template): (&'a Template, &'a Template),
        holder: &Blueprint<'a>,
    ) -> bool {
        let (program, (old, new)) = (self.content.program, earlier.differing_parts(template));
        let is_entity = |part: &lindwurm_program::Part| program.is_a(part.class, lindwurm_base::native!("Entity"));
        if template.parts.iter().any(|part| part.refines)
            || !earlier.parts[old.clone()].iter().chain(&template.parts[new.clone()]).all(is_entity)
        {
            return false;
        }
        self.found.get_or_insert_default();
        self.holders.push(holder.clone());
        let holds_entities = !program.is_a(holder.class.key, lindwurm_base::native!("Scene"));
        for (at, part) in template.parts.iter().enumerate() {
            let is_due = new.contains(&at) || may_look_around(part) || holds_entities && !is_entity(part);
            if let Some(object) = is_due.then(|| Blueprint::of_part(program, part)).flatten() {
                let twin = earlier
                    .parts
                    .get(at)
                    .filter(|twin| old.len() == 1 && new == old && at == old.start && twin.class == part.class);
                self.earlier = twin.map(|twin| &twin.template);
                self.object(item, object, part);
            }
        }
        self.holders.pop();
        true
    }

    /// The parts that `template` itself declares or changes; inherited ones are checked where they stand.
    fn parts(&mut self, item: &'a Item, template: &'a Template, holder: Blueprint<'a>) {
        let earlier = self
            .earlier
            .take()
            .filter(|earlier| earlier.settings == template.settings && earlier.removed == template.removed);
        if !self.has_work(template) {
            return;
        }
        if earlier.is_some_and(|earlier| self.changed_entities(item, (earlier, template), &holder)) {
            return;
        }
        let (own, slots) = (template.parts.as_ptr_range(), holder.parts());
        self.holders.push(holder);
        for part in slots.into_iter().filter_map(|slot| slot.blueprint) {
            if let Some(&site) = part.sites.iter().find(|&&site| own.contains(&std::ptr::from_ref(site))) {
                self.object(item, part, site);
            }
        }
        self.holders.pop();
    }
}

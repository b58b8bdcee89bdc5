//! `lost-in-saves`: what the saves and settings of a shipped version would lose under the present content.

mod fields;
mod samples;
mod waits;

use lindwurm_base::words::nearest;
use lindwurm_base::{Code, Diagnostic, Name, Place, native};
use lindwurm_import::Format;
use lindwurm_program::migration::{FormerNames, Renames, match_moved, match_parts, match_top_level, written_parts};
use lindwurm_program::{Blueprint, Class, Item, Part, Program, Template, keys};
use rustc_hash::{FxHashMap, FxHashSet};

/// Both programs must be free of errors. The diagnostics are about places in `new`.
pub fn losses_since(old: &Program, new: &Program) -> Vec<Diagnostic> {
    let renames = Renames::of(new);
    let mut renamed = renames.classes.clone();
    renamed.retain(|&former, _| old.class(former).is_some());
    let mut comparison = Comparison {
        old,
        new,
        renames,
        renamed,
        found: Vec::new(),
        told: FxHashSet::default(),
        compared: FxHashSet::default(),
        vanished: Vec::new(),
        appeared: Vec::new(),
    };
    comparison.classes();
    comparison.top_level_objects();
    comparison.waits();
    comparison.found
}

struct Comparison<'p> {
    old: &'p Program,
    new: &'p Program,
    renames: Renames,
    /// From classes' old names to their new ones.
    renamed: FxHashMap<Name, Name>,
    found: Vec<Diagnostic>,
    /// What is inherited would otherwise be told of for each heir.
    told: FxHashSet<Subject>,
    /// The pairs of an old and a new class whose fields have been compared.
    compared: FxHashSet<(Name, Name)>,
    /// Among the classes, or within the top-level object that is being compared.
    vanished: Vec<Vanished<'p>>,
    appeared: Vec<Blueprint<'p>>,
}

/// The parts that one holder has no more.
struct Vanished<'p> {
    holder: &'static str,
    place: Place,
    /// Each with its name.
    parts: Vec<(Option<Name>, Blueprint<'p>)>,
    /// The holder's new parts that have names, each with its class.
    added: Vec<(Name, Successor<'p>)>,
}

/// Adds what is written inside each, after them all.
fn with_inner_parts(mut all: Vec<Blueprint>) -> Vec<Blueprint> {
    let mut next = 0;
    while let Some(outer) = all.get(next).cloned() {
        all.extend(written_parts(&outer).map(|(_, part)| part));
        next += 1;
    }
    all
}

#[derive(PartialEq, Eq, Hash)]
enum Subject {
    /// What declares it, and its name.
    Member(Name, Name),
    /// By its address in the old program.
    Part(usize),
}

/// Something new that may be what is gone, renamed.
#[derive(Clone, Copy)]
struct Successor<'p> {
    name: Name,
    place: Place,
    was: &'p FormerNames,
}

/// The only one, or else one whose name is near.
fn likeliest(gone: Name, mut successors: Vec<Successor>) -> Option<Successor> {
    if successors.len() > 1 {
        let guess = nearest(gone.as_str(), successors.iter().map(|successor| successor.name.as_str()))?.word;
        successors.retain(|successor| successor.name.as_str() == guess);
    }
    successors.pop()
}

/// Points at the likely successor and offers its `was=`. With none, it points at `place`.
fn gone(message: String, name: Name, successors: Vec<Successor>, place: Place) -> Diagnostic {
    let successor = likeliest(name, successors);
    let is_a_row = |place: Place| {
        place.anchor.file().and_then(|file| Format::of(file.as_str())).is_some_and(Format::holds_records)
    };
    let mut warning = Diagnostic::new(Code::LostInSaves, successor.as_ref().map_or(place, |it| it.place), message);
    warning.help(match successor {
        Some(Successor { name: new, place, .. }) if is_a_row(place) => {
            format!("if `{new}` is its new name, write `{name}` in that row, in a column `was`")
        }
        Some(Successor { name: new, was, .. }) if was.is_empty() => {
            format!("if `{new}` is its new name, add `was={name}` to that")
        }
        Some(Successor { name: new, was, .. }) => {
            let earlier: Vec<_> = was.iter().map(Name::as_str).collect();
            format!("if `{new}` is its new name, list it first there: `was=\"{name} {}\"`", earlier.join(" "))
        }
        None => format!("if it has a new name, add `was={name}` to that"),
    });
    warning
}

fn place_of(item: &Item) -> Place {
    item.anchor.at(item.span)
}

/// The engine's items and those that stand for files are not the maker's to rename.
fn is_written(item: &Item) -> bool {
    !item.name.is_native() && item.anchor.file().is_some()
}

impl<'p> Comparison<'p> {
    /// Where to tell of what has left no trace.
    fn place_of_game(&self) -> Place {
        self.new.game.and_then(|game| self.new.item(game)).map(|game| place_of(game)).unwrap_or_default()
    }

    fn present_class(&self, class: Name) -> Name {
        self.renamed.get(&class).copied().unwrap_or(class)
    }

    fn classes(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut classes: Vec<_> = old
            .items()
            .into_iter()
            .filter(|item| is_written(item))
            .filter_map(|item| Blueprint::of_class(old, item.name))
            .collect();
        // A loss is told of where it is first met, which should be in the class that declares the thing.
        classes.sort_by_key(|class| old.ancestry(class.class.key).count());
        for before in classes {
            let name = self.present_class(before.class.key);
            match Blueprint::of_class(new, name).zip(new.item(name)) {
                Some((after, item)) => {
                    self.object(&before, &after, item, Some(&after.class.template), place_of(item));
                }
                None => self.class_gone(&before),
            }
        }
        // An entity may have moved to another class whose object is in the same scene.
        self.follow_moves();
    }

    fn successors_of_class(&self, class: &Class) -> Vec<Successor<'p>> {
        let base = class.base.map(|base| self.present_class(base));
        let is_new =
            |other: &&Class| self.old.class(other.key).is_none() && !self.renamed.values().any(|&it| it == other.key);
        let successor = |item: &'p Item| {
            let other = Some(&**self.new.class(item.name)?).filter(is_new).filter(|other| other.base == base)?;
            Some(Successor { name: item.name, place: place_of(item), was: &other.was })
        };
        self.new.items().into_iter().filter_map(|item| successor(item)).collect()
    }

    fn can_be_spawned(&self, old: &Class) -> bool {
        let bases = [native!("Entity"), native!("Component"), native!("View")];
        old.is_named() && !old.is_abstract && bases.iter().any(|&base| self.old.is_a(old.key, base))
    }

    fn class_gone(&mut self, old: &Blueprint) {
        if self.can_be_spawned(old.class) && !keys::is_tagged(old.class.key) {
            let name = old.class.key;
            let message = format!("the class `{name}` is gone, so saves lose the objects of it that were spawned");
            self.found.push(gone(message, name, self.successors_of_class(old.class), self.place_of_game()));
        }
    }

    /// Tells of the parts that have vanished, unless they have appeared in another holder.
    fn follow_moves(&mut self) {
        let (mut vanished, appeared) =
            (std::mem::take(&mut self.vanished), with_inner_parts(std::mem::take(&mut self.appeared)));
        let departed = with_inner_parts(
            vanished.iter().flat_map(|gone| gone.parts.iter().map(|(_, part)| part.clone())).collect(),
        );
        let mut moves = match_moved(departed.iter(), appeared.iter(), &self.renamed).into_iter();
        for gone in &mut vanished {
            gone.parts.retain(|_| moves.next().flatten().is_none());
        }
        for gone in vanished {
            self.parts_gone(gone);
        }
    }

    fn top_level_objects(&mut self) {
        let (old, new) = (self.old, self.new);
        let objects = |program: &'p Program| {
            program.items().into_iter().filter(|item| is_written(item) && item.object().is_some())
        };
        let mut names: Vec<_> = objects(old).chain(objects(new)).map(|item| item.name).collect();
        names.sort_unstable();
        names.dedup();
        let earlier = match_top_level(old, new, &names, &self.renamed);
        for item in objects(new) {
            if let Some((before, after)) =
                earlier.get(&item.name).and_then(|&name| old.object(name)).zip(new.object(item.name))
            {
                self.object(&before, &after, item, Some(&after.sites[0].template), place_of(item));
                self.follow_moves();
            }
        }
        let kept: FxHashSet<_> = earlier.values().collect();
        let added: Vec<_> = objects(new).filter(|item| !earlier.contains_key(&item.name)).collect();
        for before in objects(old).filter(|item| !kept.contains(&item.name)).filter_map(|item| old.object(item.name)) {
            let (Some(name), class) = (before.sites[0].name, self.present_class(before.class.named)) else { continue };
            let is = |base| old.is_a(before.class.key, base);
            let loss = if is(native!("Scene")) {
                "a save that was made in it begins again in the first scene"
            } else if is(native!("Action")) || is(native!("Axis")) {
                "players lose the keys that they chose for it"
            } else if is(native!("Bus")) {
                "players lose the volume that they chose for it"
            } else {
                "saves and persisted fields lose it wherever they hold it"
            };
            if keys::unnamed_position(name).is_some() {
                let message = format!("an unnamed `{class}` is gone, or too unlike what it was, so {loss}");
                self.found
                    .push_mut(Diagnostic::new(Code::LostInSaves, self.place_of_game(), message))
                    .help(UNNAMED_HELP);
                continue;
            }
            // A file's meshes and materials come and go with its class.
            if keys::is_tagged(name) {
                continue;
            }
            let successor = |item: &&'p std::sync::Arc<Item>| {
                let after = new.object(item.name).filter(|after| after.class.named == class)?;
                Some(Successor { name: item.name, place: place_of(item), was: &after.sites[0].was })
            };
            let successors =
                added.iter().filter(|item| keys::unnamed_position(item.name).is_none()).filter_map(successor);
            self.found.push(gone(
                format!("`{name}` is gone, so {loss}"),
                name,
                successors.collect(),
                self.place_of_game(),
            ));
        }
    }

    /// `own` is what the text of `item` says of the object, if it says anything.
    fn object(
        &mut self,
        old: &Blueprint<'p>,
        new: &Blueprint<'p>,
        item: &'p Item,
        own: Option<&'p Template>,
        place: Place,
    ) {
        let is_first = self.compared.insert((old.class.key, new.class.key));
        if is_first {
            self.fields(old.class, new.class, place);
        }
        let changes_parts = |site: &&Part| !(site.template.parts.is_empty() && site.template.removed.is_empty());
        let is_as_its_class = !old.sites.is_empty() && !old.sites.iter().chain(&new.sites).any(changes_parts);
        if is_as_its_class && self.present_class(old.class.key) == new.class.key {
            return;
        }
        let (before, after) = (old.parts(), new.parts());
        let own_site = |part: &Blueprint<'p>| {
            part.sites
                .iter()
                .copied()
                .find(|&site| own.is_some_and(|own| own.parts.as_ptr_range().contains(&std::ptr::from_ref(site))))
        };
        let place_of_part = |part: &Blueprint<'p>| own_site(part).map_or(place, |site| item.anchor.at(site.span));
        let (mut is_kept, mut added) = (vec![false; before.len()], Vec::new());
        for (slot, earlier) in after.iter().zip(match_parts(&before, &after, &self.renamed)) {
            let Some(part) = &slot.blueprint else { continue };
            match earlier.and_then(|at| Some((at, before[at].blueprint.as_ref()?))) {
                Some((at, earlier)) => {
                    is_kept[at] = true;
                    self.object(earlier, part, item, own_site(part).map(|site| &site.template), place_of_part(part));
                }
                None => {
                    if let Some(name) = slot.name {
                        added.push((
                            part.class.named,
                            Successor { name, place: place_of_part(part), was: &part.sites[0].was },
                        ));
                    }
                    self.appeared.push(part.clone());
                }
            }
        }
        let holder = keys::title(old.sites.first().and_then(|site| site.name).unwrap_or(old.class.key));
        let lost = before.into_iter().zip(is_kept).filter(|(_, is_kept)| !is_kept);
        let parts = lost.filter_map(|(slot, _)| Some((slot.name, slot.blueprint?))).collect();
        self.vanished.push(Vanished { holder, place, parts, added });
    }

    fn parts_gone(&mut self, Vanished { holder, place, parts, added }: Vanished<'p>) {
        let mut unnamed = std::collections::BTreeMap::<Name, usize>::new();
        for (name, part) in parts {
            let class = self.present_class(part.class.named);
            if !self.told.insert(Subject::Part(std::ptr::from_ref(part.sites[0]).addr())) {
                continue;
            }
            let Some(name) = name else {
                *unnamed.entry(class).or_default() += 1;
                continue;
            };
            let alike = added.iter().filter(|(other, ..)| *other == class);
            let successors = alike.map(|&(_, successor)| successor).collect();
            self.found.push(gone(
                format!("`{name}` of `{holder}` is gone, so saves lose its state"),
                name,
                successors,
                place,
            ));
        }
        for (class, count) in unnamed {
            let message = format!(
                "saves lose the state of {count} unnamed `{class}` of `{holder}`: gone, or too unlike what was there"
            );
            self.found.push_mut(Diagnostic::new(Code::LostInSaves, place, message)).help(UNNAMED_HELP);
        }
    }
}

const UNNAMED_HELP: &str = "an unnamed object is known by a value that sets it apart, or else by its place among its siblings; keep one of those";

//! Which object of the new markup is which of the old.
//!
//! Names decide. An unnamed object is recognised by what is said of it: all of that, or else something that sets it
//! apart from its siblings, or else its place among them. Where none of these tells, it counts as new, since state
//! that passes to a neighbour is worse than state that is reported lost.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, Hash};

use lindwurm_base::StableHasher;
use lindwurm_base::words::same_word;
use lindwurm_base::{Name, native};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::{Blueprint, Class, Part, PartSlot, Program, Storage, Value, keys};

/// An object as its markup has it.
pub struct Sibling<'p> {
    name: Option<Name>,
    /// The nearest class that has a name.
    class: Name,
    sites: SmallVec<[&'p Part; 2]>,
    /// Its unnamed class, if it declares fields or code.
    own_class: Option<&'p Class>,
}

/// A hash of each thing that is said of an object. A vector has one for each lane.
type Marks = Vec<SmallVec<[u64; 4]>>;

/// Marks are added up, so all of their bits must be mixed, and there must be 64 on every machine.
fn mark(of: impl Hash) -> u64 {
    BuildHasherDefault::<StableHasher>::default().hash_one(of)
}

fn sum(marks: impl IntoIterator<Item = u64>) -> u64 {
    marks.into_iter().fold(0, u64::wrapping_add)
}

impl<'p> Sibling<'p> {
    pub fn of(name: Option<Name>, object: &Blueprint<'p>) -> Self {
        let own_class = Some(&**object.class).filter(|class| !class.is_named());
        Self { name, class: object.class.named, sites: object.sites.clone(), own_class }
    }

    /// One that is known by its values alone.
    pub fn unnamed(class: Name, site: &'p Part) -> Self {
        Self { name: None, class, sites: smallvec![site], own_class: None }
    }

    fn former_names(&self) -> impl Iterator<Item = Name> {
        self.sites.iter().flat_map(|site| site.was.iter())
    }

    fn marks(&self) -> Marks {
        let mut marks = Marks::new();
        for template in self.sites.iter().map(|site| &site.template) {
            for setting in &template.settings {
                let lanes =
                    |lanes: [u32; 4]| (0..4).map(|at| mark((setting.field, &setting.members, at, lanes[at]))).collect();
                marks.push(match setting.value {
                    Value::Vector(numbers) => lanes(numbers.map(f32::to_bits)),
                    Value::IVector(numbers) => lanes(numbers.map(i32::cast_unsigned)),
                    _ => smallvec![mark(setting)],
                });
            }
            marks.extend(template.parts.iter().map(|part| smallvec![mark(part)]));
        }
        if let Some(class) = self.own_class {
            let fields = class.fields.iter().filter(|field| field.storage == Storage::Column);
            marks.extend(fields.map(|field| smallvec![mark((field.key, &field.default))]));
            marks.extend(class.marks.iter().map(|code| smallvec![mark(code)]));
        }
        marks
    }

    fn all_that_is_said(&self) -> u64 {
        sum(self.marks().into_iter().flatten())
    }

    /// What may have stayed the same through an edit: each value and each lane, all but one of them, and all that is
    /// `common` to both versions.
    fn clues(&self, common: &FxHashSet<u64>) -> Vec<(u64, Evidence)> {
        let marks = self.marks();
        let total = sum(marks.iter().flatten().copied());
        let shared = sum(marks.iter().flatten().copied().filter(|mark| common.contains(mark)));
        let mut clues = vec![(total, Evidence::Whole), (shared, Evidence::Whole)];
        for (number, lanes) in marks.iter().enumerate() {
            let (value, own) = (sum(lanes.iter().copied()), Evidence::Value(number));
            clues.extend([(value, own), (total.wrapping_sub(value), Evidence::Whole)]);
            for &lane in lanes {
                clues.extend([(lane, own), (value.wrapping_sub(lane), own)]);
                clues.push((total.wrapping_sub(lane), Evidence::Whole));
            }
        }
        // Zero stands for the class alone, which is not enough to take a named object for an unnamed one.
        clues.push((0, Evidence::Whole));
        clues.retain(|&(clue, _)| clue != 0 || self.name.is_none());
        clues.sort_unstable();
        clues.dedup_by_key(|(clue, _)| *clue);
        clues
    }
}

/// What a clue rests on. Each has one vote, so that a vector's many clues do not outvote a number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Evidence {
    Value(usize),
    Whole,
}

/// For each new slot, the old one that it continues. `renamed` leads from classes' old names to their new ones.
pub fn match_parts(old: &[PartSlot], new: &[PartSlot], renamed: &FxHashMap<Name, Name>) -> Vec<Option<usize>> {
    fn siblings<'p>(slots: &[PartSlot<'p>]) -> Vec<Option<Sibling<'p>>> {
        slots.iter().map(|slot| Some(Sibling::of(slot.name, slot.blueprint.as_ref()?))).collect()
    }
    if old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a.name.is_some() && a.name == b.name) {
        return (0..old.len()).map(Some).collect();
    }
    match_siblings(&siblings(old), &siblings(new), renamed)
}

/// From the new names of the top-level objects among `names` to their old ones.
pub fn match_top_level(
    old: &Program,
    new: &Program,
    names: &[Name],
    renamed: &FxHashMap<Name, Name>,
) -> FxHashMap<Name, Name> {
    fn objects<'p>(program: &'p Program, names: &[Name]) -> (Vec<Name>, Vec<Option<Sibling<'p>>>) {
        let sibling = |&name: &Name| {
            let known_as = Some(name).filter(|&name| keys::unnamed_position(name).is_none());
            Some((name, Some(Sibling::of(known_as, &program.object(name)?))))
        };
        let mut all: Vec<_> = names.iter().filter(|&&name| Some(name) != program.game).filter_map(sibling).collect();
        all.sort_by_cached_key(|&(name, _)| (keys::unnamed_position(name), name));
        all.into_iter().unzip()
    }
    let ((old_names, before), (new_names, after)) = (objects(old, names), objects(new, names));
    let pairs = new_names.into_iter().zip(match_siblings(&before, &after, renamed));
    let is_scene =
        |program: &Program, name| program.object(name).map(|it| program.is_a(it.class.key, native!("Scene")));
    let pairs = pairs.filter_map(|(name, earlier)| Some((name, old_names[earlier?])));
    let game = new.game.zip(old.game).filter(|(game, _)| names.contains(game));
    pairs.filter(|&(name, earlier)| is_scene(new, name) == is_scene(old, earlier)).chain(game).collect()
}

/// For each of `new`, the one of `old` that it continues.
pub fn match_siblings(
    old: &[Option<Sibling>],
    new: &[Option<Sibling>],
    renamed: &FxHashMap<Name, Name>,
) -> Vec<Option<usize>> {
    let mut matching = Matching { old, new, renamed, found: vec![None; new.len()], taken: vec![false; old.len()] };
    matching.by_id();
    matching.by_name();
    matching.by_all_that_is_said();
    // One edited object is the usual case, and needs no look at the others.
    if matching.open_old().count() == 1 && matching.open_new().count() == 1 {
        matching.by_place();
    }
    if matching.open_old().next().is_some() && matching.open_new().next().is_some() {
        matching.by_clues();
        matching.by_place();
    }
    matching.found
}

struct Matching<'a, 'o, 'n> {
    old: &'a [Option<Sibling<'o>>],
    new: &'a [Option<Sibling<'n>>],
    renamed: &'a FxHashMap<Name, Name>,
    found: Vec<Option<usize>>,
    taken: Vec<bool>,
}

fn filled<'a, 'p>(slots: &'a [Option<Sibling<'p>>]) -> impl Iterator<Item = (usize, &'a Sibling<'p>)> {
    slots.iter().enumerate().filter_map(|(at, sibling)| Some((at, sibling.as_ref()?)))
}

impl<'a, 'o, 'n> Matching<'a, 'o, 'n> {
    fn open_old(&self) -> impl Iterator<Item = (usize, &'a Sibling<'o>)> {
        filled(self.old).filter(|(at, _)| !self.taken[*at])
    }

    fn open_new(&self) -> impl Iterator<Item = (usize, &'a Sibling<'n>)> {
        filled(self.new).filter(|(at, _)| self.found[*at].is_none())
    }

    fn class(&self, sibling: &Sibling) -> Name {
        self.renamed.get(&sibling.class).copied().unwrap_or(sibling.class)
    }

    fn pair(&mut self, old: usize, new: usize) {
        if !self.taken[old] && self.found[new].is_none() {
            self.taken[old] = true;
            self.found[new] = Some(old);
        }
    }

    /// Pairs those with equal keys, in order.
    fn by_key<K: Eq + Hash>(&mut self, old: Vec<(usize, K)>, new: Vec<(usize, K)>) {
        let mut waiting = FxHashMap::<K, VecDeque<usize>>::default();
        for (at, key) in old.into_iter().filter(|(at, _)| !self.taken[*at]) {
            waiting.entry(key).or_default().push_back(at);
        }
        for (at, key) in new {
            if self.found[at].is_none()
                && let Some(earlier) = waiting.get_mut(&key).and_then(VecDeque::pop_front)
            {
                self.pair(earlier, at);
            }
        }
    }

    /// A level editor's own id of an object stands among its former names, after a `#`.
    fn by_id(&mut self) {
        let id = |(at, sibling): (usize, &Sibling)| {
            Some((at, sibling.former_names().find(|name| name.as_str().starts_with('#'))?))
        };
        self.by_key(self.open_old().filter_map(id).collect(), self.open_new().filter_map(id).collect());
    }

    fn by_name(&mut self) {
        let named: FxHashMap<_, _> = filled(self.old).filter_map(|(at, old)| Some((old.name?, at))).collect();
        let namesake = |sibling: &Sibling| named.get(&sibling.name?).copied();
        // A `was=` counts once. An old object of the same name that lists it has followed it already.
        let old = self.old;
        let claim = |sibling: &Sibling| {
            let same = namesake(sibling).and_then(|at| old[at].as_ref());
            let is_fresh = |former: &Name| same.is_none_or(|same| same.former_names().all(|known| known != *former));
            sibling.former_names().filter(is_fresh).find_map(|former| named.get(&former).copied())
        };
        let claimed: FxHashSet<_> = filled(self.new).filter_map(|(_, sibling)| claim(sibling)).collect();
        // A renamed object goes first, since another may have taken its old name, as when names are swapped or shifted.
        for (at, sibling) in filled(self.new) {
            if let Some(earlier) =
                claim(sibling).filter(|_| namesake(sibling).is_none_or(|same| claimed.contains(&same)))
            {
                self.pair(earlier, at);
            }
        }
        for (at, sibling) in filled(self.new) {
            if let Some(earlier) = namesake(sibling) {
                self.pair(earlier, at);
            }
        }
        // An unnamed component goes by its class, so renaming the class renames it.
        let component = |(at, sibling): (usize, &Sibling)| {
            same_word(sibling.name?.as_str(), keys::unqualified(sibling.class)).then(|| (at, self.class(sibling)))
        };
        self.by_key(self.open_old().filter_map(component).collect(), self.open_new().filter_map(component).collect());
    }

    fn by_all_that_is_said(&mut self) {
        let key = |(at, sibling): (usize, &Sibling)| {
            sibling.name.is_none().then(|| (at, (self.class(sibling), sibling.all_that_is_said())))
        };
        let mut old: Vec<_> = self.open_old().filter_map(key).collect();
        let mut new: Vec<_> = self.open_new().filter_map(key).collect();
        if old.len() != new.len() {
            // One of several equals may have come or gone, and the named siblings around them tell which.
            let [old_keys, new_keys] = [&old, &new].map(|keys| keys.iter().copied().collect::<FxHashMap<_, _>>());
            self.by_gap(|at| old_keys.get(&at).copied(), |at| new_keys.get(&at).copied());
            old.retain(|&(at, _)| !self.taken[at]);
            new.retain(|&(at, _)| self.found[at].is_none());
        }
        // Among equals, only the place tells. So those that kept theirs go first, counted from either end.
        let is_same = |(old, new): &(&(usize, _), &(usize, _))| old.1 == new.1;
        let mut in_place: Vec<_> = old.iter().zip(&new).take_while(is_same).collect();
        in_place.extend(old.iter().rev().zip(new.iter().rev()).take_while(is_same));
        if old.len() == new.len() {
            in_place.extend(old.iter().zip(&new).filter(is_same));
        }
        for (old, new) in in_place {
            self.pair(old.0, new.0);
        }
        self.by_key(old, new);
        // An object may have got a name or lost it.
        for old_is_named in [false, true] {
            let key = |(at, sibling): (usize, &Sibling), is_named| {
                (sibling.name.is_some() == is_named).then(|| (at, (self.class(sibling), sibling.all_that_is_said())))
            };
            let old = self.open_old().filter_map(|old| key(old, old_is_named)).collect();
            self.by_key(old, self.open_new().filter_map(|new| key(new, !old_is_named)).collect());
        }
    }

    /// A clue that exactly one old and one new sibling have is a vote for that pair. A pair needs a clear majority.
    fn by_clues(&mut self) {
        let marks_of = |sibling: &Sibling| sibling.marks().into_iter().flatten();
        let old_marks: FxHashSet<u64> = self.open_old().flat_map(|(_, old)| marks_of(old)).collect();
        let common = self.open_new().flat_map(|(_, new)| marks_of(new)).filter(|it| old_marks.contains(it)).collect();
        let mut holders = FxHashMap::<(Name, u64), [SmallVec<[(usize, Evidence); 2]>; 2]>::default();
        for (_, new) in self.open_new() {
            holders
                .extend(new.clues(&common).into_iter().map(|(clue, _)| ((self.class(new), clue), Default::default())));
        }
        let mut count = |side: usize, at: usize, sibling: &Sibling| {
            for (clue, evidence) in sibling.clues(&common) {
                if let Some(holders) = holders.get_mut(&(self.class(sibling), clue)).filter(|it| it[side].len() < 2) {
                    holders[side].push((at, evidence));
                }
            }
        };
        for (at, old) in filled(self.old).filter(|(at, old)| old.name.is_none() || !self.taken[*at]) {
            count(0, at, old);
        }
        for (at, new) in filled(self.new).filter(|(at, new)| new.name.is_none() || self.found[*at].is_none()) {
            count(1, at, new);
        }
        let is_named = |slot: &Option<Sibling>| slot.as_ref().is_some_and(|sibling| sibling.name.is_some());
        let mut votes = FxHashMap::<(usize, usize), usize>::default();
        let (mut of_old, mut of_new) = (vec![0; self.old.len()], vec![0; self.new.len()]);
        let mut counted = FxHashSet::default();
        for [old, new] in holders.values() {
            if let (&[(old, _)], &[(new, evidence)]) = (&old[..], &new[..])
                && !self.taken[old]
                && !(is_named(&self.old[old]) && is_named(&self.new[new]))
                && counted.insert((old, new, evidence))
            {
                *votes.entry((old, new)).or_default() += 1;
                of_old[old] += 1;
                of_new[new] += 1;
            }
        }
        for ((old, new), votes) in votes {
            if 3 * votes > 2 * of_old[old].max(of_new[new]) {
                self.pair(old, new);
            }
        }
    }

    /// Pairs the unnamed objects of a class that stand after the same known sibling, if they are as many as before.
    fn by_place(&mut self) {
        let classes = |slots: &[Option<Sibling>]| -> Vec<_> {
            slots.iter().map(|slot| slot.as_ref().filter(|it| it.name.is_none()).map(|it| self.class(it))).collect()
        };
        let (old, new) = (classes(self.old), classes(self.new));
        self.by_gap(|at| old[at], |at| new[at]);
    }

    /// Pairs those of one key that stand after the same known sibling, if they are as many as before.
    fn by_gap<K: Eq + Hash>(&mut self, old_key: impl Fn(usize) -> Option<K>, new_key: impl Fn(usize) -> Option<K>) {
        let mut gaps = FxHashMap::<(K, Option<usize>), [Vec<usize>; 2]>::default();
        let mut after = None;
        for (at, _) in filled(self.old) {
            if self.taken[at] {
                after = Some(at);
            } else if let Some(key) = old_key(at) {
                gaps.entry((key, after)).or_default()[0].push(at);
            }
        }
        after = None;
        for (at, _) in filled(self.new) {
            if self.found[at].is_some() {
                after = self.found[at];
            } else if let Some(key) = new_key(at) {
                gaps.entry((key, after)).or_default()[1].push(at);
            }
        }
        for [old, new] in gaps.into_values().filter(|[old, new]| old.len() == new.len()) {
            for (old, new) in old.into_iter().zip(new) {
                self.pair(old, new);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Setting, Template};

    fn coin(k: Option<i64>, position: [f32; 3]) -> Part {
        let setting = |field, value| Setting { field: Name::new(field), members: Box::default(), value };
        let [x, y, z] = position;
        let settings = k.map(|k| setting("k", Value::Int(k))).into_iter();
        let settings = settings.chain([setting("position", Value::Vector([x, y, z, 0.0]))]).collect();
        Part { template: Template { settings, ..Template::default() }, ..Part::plain(None, Name::new("Coin")) }
    }

    fn matched(old: &[Part], new: &[Part]) -> Vec<Option<usize>> {
        fn siblings(parts: &[Part]) -> Vec<Option<Sibling<'_>>> {
            parts.iter().map(|part| Some(Sibling::unnamed(part.class, part))).collect()
        }
        match_siblings(&siblings(old), &siblings(new), &FxHashMap::default())
    }

    fn after_one_new(count: usize) -> Vec<Option<usize>> {
        std::iter::once(None).chain((0..count).map(Some)).collect()
    }

    #[test]
    fn a_raised_grid_is_recognised_behind_a_new_object() {
        let grid = |y| (0..2500).map(move |at| coin(None, [(at % 50) as f32, y, (at / 50) as f32]));
        let new: Vec<_> = std::iter::once(coin(None, [-3.0, 0.0, 7.0])).chain(grid(1.0)).collect();
        assert_eq!(matched(&grid(0.0).collect::<Vec<_>>(), &new), after_one_new(2500));
    }

    #[test]
    fn a_row_that_moves_by_one_step_is_not_taken_for_its_neighbours() {
        let row = |shift| (0..600).map(move |k| coin(Some(k), [(k + shift) as f32, 0.0, 0.0]));
        let old: Vec<_> = row(0).collect();
        assert_eq!(matched(&old, &row(1).collect::<Vec<_>>()), after_one_new(600)[1..]);
        let new: Vec<_> = std::iter::once(coin(Some(-1), [0.0; 3])).chain(row(1)).collect();
        assert!(
            matched(&old, &new).into_iter().zip(after_one_new(600)).all(|(got, right)| got.is_none() || got == right)
        );
    }

    #[test]
    fn editing_one_of_several_equals_leaves_the_others_alone() {
        let (plain, edited) = (coin(None, [0.0; 3]), coin(Some(1), [0.0; 3]));
        let old = vec![plain.clone(); 4];
        assert_eq!(matched(&old, &[edited.clone(), plain.clone(), edited, plain]), after_one_new(4)[1..]);
    }

    #[test]
    fn a_removed_object_is_not_one_that_is_added_elsewhere() {
        let at = |k: i64| coin(Some(k), [k as f32, 0.0, 0.0]);
        assert_eq!(matched(&[at(1), at(2), at(3)], &[at(1), at(3), at(9)]), [Some(0), Some(2), None]);
        assert_eq!(matched(&[at(1), at(2), at(3)], &[at(1), at(9), at(3)]), [Some(0), Some(1), Some(2)]);
    }
}

//! A set is a map from its items to `true`.

use lindwurm_program::{Size, Type};

use super::Table;
use crate::map::{Key, Map};
use crate::{Arguments, Cell, Outcome, Ref, Work};

pub(super) const ALL: Table = &[
    ("len(set)", |a, _| a.give(a.cell(0).refs[0].map().map_or(0, Map::len) as i64)),
    ("is_empty(set)", |a, _| a.give(a.cell(0).refs[0].is_empty())),
    ("contains(set,T)", |a, _| a.give(has(&a.cell(0).refs[0], &Key::of(a.cell(1))))),
    ("values(set)", |a, _| {
        let (set, size) = (a.get::<Ref>(0), item_size(a.result_type()));
        a.give_list(keys(&set).map(|key| key.cell(size)).collect())
    }),
    ("to_set(list)", |a, _| {
        let list = a.get::<Ref>(0);
        give_set(a, list.items(item_size(a.ty(0))).map(Key::of))
    }),
    ("insert(set,T)", |a, _| {
        let (mut set, key) = (a.take_receiver(), Key::of(a.cell(1)));
        let is_new = !has(&set, &key);
        let outcome = add(&mut set, &key);
        a.put_back(set);
        outcome.and_then(|()| a.give(is_new))
    }),
    ("remove(set,T)", |a, _| {
        let (mut set, key) = (a.take_receiver(), Key::of(a.cell(1)));
        let was_there = has(&set, &key);
        set.map_mut().remove(&key, Size::WORD);
        a.put_back(set);
        a.give(was_there)
    }),
    ("clear(set)", |a, _| {
        a.take_receiver();
        Ok(())
    }),
    ("operator_or(set,set)", |a, _| {
        let (first, second) = (a.get(0), a.get(1));
        give_set(a, keys(&first).chain(keys(&second)).cloned())
    }),
    ("operator_and(set,set)", |a, _| filtered(a, true)),
    ("operator_subtract(set,set)", |a, _| filtered(a, false)),
];

fn item_size(list: &Type) -> Size {
    if let Type::List(item) = list { item.size() } else { Size::ZERO }
}

fn keys(set: &Ref) -> impl Iterator<Item = &Key> {
    set.map().into_iter().flat_map(|map| map.entries(Size::WORD)).map(|(key, _)| key)
}

fn has(set: &Ref, key: &Key) -> bool {
    set.map().is_some_and(|map| map.find(key).is_some())
}

fn add(set: &mut Ref, key: &Key) -> Outcome {
    let map = set.map_mut();
    let at = map.find_or_add(key, Size::WORD)?;
    map.values.cell_mut(at, Size::WORD).set(Cell::words(&[1]));
    Ok(())
}

fn give_set(arguments: &mut Arguments, items: impl Iterator<Item = Key>) -> Outcome {
    let mut set = Ref::default();
    for key in items {
        arguments.spend(Work::Turns(1));
        add(&mut set, &key)?;
    }
    arguments.give(set)
}

/// The items of the first set that are in the second, or that are not.
fn filtered(arguments: &mut Arguments, in_second: bool) -> Outcome {
    let (first, second): (Ref, Ref) = (arguments.get(0), arguments.get(1));
    arguments.spend(Work::Items(first.map().map_or(0, Map::len)));
    give_set(arguments, keys(&first).filter(|key| has(&second, key) == in_second).cloned())
}

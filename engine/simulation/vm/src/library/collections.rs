use std::cmp::Ordering;
use std::ops::Range;

use lindwurm_program::{Size, Type, Value};

use super::Table;
use crate::arguments::Work;
use crate::heap::check_length;
use crate::map::Key;
use crate::{Arguments, Cell, Fault, Flat, Objects, Outcome, Ref, Word, values};

pub(super) const ALL: Table = &[
    ("repeat(T,int)", |a, _| {
        let (item, len) = (a.cell(0), a.get::<i64>(1).max(0) as usize);
        // The copies share what they hold, but not in a printed form.
        check_length(len.saturating_mul(values::weight(item, a.ty(0))), Size::WORD)?;
        let refs = item.refs.iter().cycle().take(len * item.refs.len()).cloned().collect();
        a.give_list(Flat { len, words: item.words.repeat(len), refs })
    }),
    ("range(int,int,int)", range),
    ("len(list)", |a, _| a.give(len(a) as i64)),
    ("is_empty(list)", |a, _| a.give(len(a) == 0)),
    ("get(list,int)", |a, _| give_item(a, usize::try_from(a.get::<i64>(1)).ok())),
    ("first(list)", |a, _| give_item(a, Some(0))),
    ("last(list)", |a, _| give_item(a, len(a).checked_sub(1))),
    ("contains(list,T)", |a, objects| a.give(position(a, objects).is_some())),
    ("index_of(list,T)", |a, objects| give_index(a, position(a, objects))),
    ("slice(list,int,int)", |a, _| give_picked(a, clamped(a.get(1), a.get(2), len(a)))),
    ("reversed(list)", |a, _| give_picked(a, (0..len(a)).rev())),
    ("sorted(list)", |a, objects| give_picked(a, sorted(a, 0, objects))),
    ("sorted_by(list,each)", |a, objects| give_picked(a, sorted(a, 1, objects))),
    ("min(list)", |a, objects| give_item(a, extreme(a, 0, Ordering::Less, objects))),
    ("max(list)", |a, objects| give_item(a, extreme(a, 0, Ordering::Greater, objects))),
    ("min_by(list,each)", |a, objects| give_item(a, extreme(a, 1, Ordering::Less, objects))),
    ("max_by(list,each)", |a, objects| give_item(a, extreme(a, 1, Ordering::Greater, objects))),
    ("sum(list<int>)", |a, _| {
        let sum = every_word(a).iter().try_fold(0i64, |sum, &item| sum.checked_add(item as i64));
        a.give(sum.ok_or_else(Fault::overflow)?)
    }),
    ("sum(list<float>)", |a, _| a.give(every_word(a).iter().fold(0.0, |sum, &item| sum + f64::from_bits(item)))),
    ("join(list,string)", join),
    ("map(list,each)", |a, _| a.give(a.get::<Ref>(1))),
    ("filter(list,each)", |a, _| give_picked(a, chosen(a))),
    ("find(list,each)", |a, _| give_item(a, chosen(a).first().copied())),
    ("find_index(list,each)", |a, _| give_index(a, chosen(a).first().copied())),
    ("count(list,each)", |a, _| a.give(chosen(a).len() as i64)),
    ("any(list,each)", |a, _| a.give(!chosen(a).is_empty())),
    ("all(list,each)", |a, _| a.give(a.cell(1).refs[0].words().iter().all(|&answer| answer != 0))),
    ("#check_bulk", |a, _| crate::heap::check_bulk(a.cell(0).refs)),
    // An optional that leads back to its struct, as the list that it is kept in.
    ("#box", |a, objects| {
        let content = values::content(a.cell(0), a.ty(0).without_optional(), objects);
        let item = content.map(|cell| cell.first(a.ty(0).without_optional().size()));
        crate::heap::check_bulk(a.cell(0).refs)?;
        a.give(item.map(|item| Ref::from_list(std::iter::once(item).collect())).unwrap_or_default())
    }),
    ("operator_add(list,list)", |a, _| {
        let (first, second, stride) = (a.get::<Ref>(0), a.get::<Ref>(1), a.stride());
        check_length(first.list_len() + second.list_len(), stride)?;
        a.give_list(first.items(stride).chain(second.items(stride)).collect())
    }),
    ("push(list,T)", |a, _| changing(a, 1, |list, a| list.push(a.cell(1)))),
    ("extend(list,list)", |a, _| {
        let more = a.get::<Ref>(1);
        a.spend(Work::Items(more.list_len()));
        changing(a, more.list_len(), |list, a| more.items(a.stride()).for_each(|item| list.push(item)))
    }),
    ("insert(list,int,T)", |a, _| {
        let at = index(a, 1, len(a) + 1)?;
        a.spend(Work::Copied(8 * (len(a) - at)));
        changing(a, 1, |list, a| list.insert(at, a.cell(2)))
    }),
    ("pop(list)", |a, _| {
        let last = len(a).checked_sub(1);
        give_item(a, last)?;
        changing(a, 0, |list, a| list.resize(last.unwrap_or(0), a.stride()))
    }),
    ("remove_at(list,int)", |a, _| {
        let (at, list) = (index(a, 1, len(a))?, a.get::<Ref>(0));
        if let Some(list) = list.list() {
            a.result.set(list.cell(at, a.native.stride));
        }
        drop(list);
        a.spend(Work::Copied(8 * (len(a) - at)));
        changing(a, 0, |list, a| list.remove(at, a.stride()))
    }),
    ("remove(list,T)", |a, objects| {
        let found = position(a, objects);
        changing(a, 0, |list, a| found.into_iter().for_each(|at| list.remove(at, a.stride())))?;
        a.give(found.is_some())
    }),
    ("swap(list,int,int)", |a, _| {
        let (i, j) = (index(a, 1, len(a))?, index(a, 2, len(a))?);
        changing(a, 0, |list, a| list.swap(i, j, a.stride()))
    }),
    ("clear(list)", clear),
    ("reverse(list)", |a, _| reorder(a, (0..len(a)).rev())),
    ("sort(list)", |a, objects| reorder(a, sorted(a, 0, objects))),
    ("sort_by(list,each)", |a, objects| reorder(a, sorted(a, 1, objects))),
    ("retain(list,each)", |a, _| reorder(a, chosen(a))),
    ("len(map)", |a, _| a.give(a.cell(0).refs[0].map().map_or(0, |map| map.len() as i64))),
    ("is_empty(map)", |a, _| a.give(a.cell(0).refs[0].map().is_none_or(|map| map.len() == 0))),
    ("contains(map,K)", |a, _| {
        a.give(a.cell(0).refs[0].map().is_some_and(|map| map.find(&Key::of(a.cell(1))).is_some()))
    }),
    ("get(map,K)", |a, _| give_entry(a)),
    ("keys(map)", |a, _| {
        let size = item_type(a.result_type()).size();
        a.give_list(
            a.get::<Ref>(0)
                .map()
                .iter()
                .flat_map(|map| map.entries(a.stride()))
                .map(|(key, _)| key.cell(size))
                .collect(),
        )
    }),
    ("values(map)", |a, _| {
        a.give_list(
            a.get::<Ref>(0).map().iter().flat_map(|map| map.entries(a.stride())).map(|(_, value)| value).collect(),
        )
    }),
    ("remove(map,K)", |a, _| {
        give_entry(a)?;
        let mut map = a.take_receiver();
        map.map_mut().remove(&Key::of(a.cell(1)), a.stride());
        a.put_back(map);
        Ok(())
    }),
    ("clear(map)", clear),
];

fn len(arguments: &Arguments) -> usize {
    arguments.cell(0).refs[0].list_len()
}

fn every_word<'a>(arguments: &'a Arguments) -> &'a [u64] {
    arguments.spend(Work::Read(len(arguments)));
    arguments.cell(0).refs[0].words()
}

fn item_type(collection: &Type) -> &Type {
    match collection {
        Type::List(item) => item,
        Type::Map(pair) => &pair.1,
        other => other,
    }
}

/// The range that `slice` takes: ends below zero count from the end, and ends outside are brought in.
pub(super) fn clamped(from: i64, to: i64, length: usize) -> Range<usize> {
    let end = |at: i64| (if at < 0 { at + length as i64 } else { at }).clamp(0, length as i64) as usize;
    end(from)..end(to).max(end(from))
}

fn index(arguments: &Arguments, argument: usize, below: usize) -> Outcome<usize> {
    let index: i64 = arguments.get(argument);
    usize::try_from(index).ok().filter(|&at| at < below).ok_or_else(|| Fault::bad_index(index, len(arguments)))
}

fn changing(arguments: &mut Arguments, growth: usize, change: impl FnOnce(&mut Flat, &Arguments)) -> Outcome {
    let mut list = arguments.take_receiver();
    let outcome = list.change_list(growth, arguments.stride(), |list| change(list, arguments));
    arguments.put_back(list);
    outcome
}

fn clear(arguments: &mut Arguments, _: &dyn Objects) -> Outcome {
    arguments.take_receiver();
    Ok(())
}

fn reorder(arguments: &mut Arguments, order: impl IntoIterator<Item = usize>) -> Outcome {
    arguments.reorder(order);
    Ok(())
}

fn give_item(arguments: &mut Arguments, index: Option<usize>) -> Outcome {
    let list = arguments.get::<Ref>(0);
    let item =
        list.list().zip(index).filter(|(list, at)| *at < list.len).map(|(list, at)| list.cell(at, arguments.stride()));
    arguments.give_optional(item, item_type(arguments.ty(0)))
}

fn give_entry(arguments: &mut Arguments) -> Outcome {
    let (map, key) = (arguments.get::<Ref>(0), Key::of(arguments.cell(1)));
    let value = map.map().and_then(|map| Some(map.values.cell(map.find(&key)?, arguments.stride())));
    arguments.give_optional(value, item_type(arguments.ty(0)))
}

fn give_index(arguments: &mut Arguments, index: Option<usize>) -> Outcome {
    arguments.give_value(&index.map_or(Value::None, |at| Value::Int(at as i64)))
}

fn give_picked(arguments: &mut Arguments, indexes: impl IntoIterator<Item = usize>) -> Outcome {
    let picked = arguments.cell(0).refs[0].list().map(|list| list.picked(indexes, arguments.stride()));
    arguments.give_list(picked.unwrap_or_default())
}

fn position(arguments: &Arguments, objects: &dyn Objects) -> Option<usize> {
    let is_wanted = |item| values::equal(item, arguments.cell(1), arguments.ty(1), objects);
    let found = arguments.cell(0).refs[0].items(arguments.stride()).position(is_wanted);
    let compared = found.unwrap_or(len(arguments));
    arguments.spend(Work::Items(compared.saturating_mul(values::weight(arguments.cell(1), arguments.ty(1)))));
    found
}

/// The items for which the `|item| …` argument gave true.
fn chosen(arguments: &Arguments) -> Vec<usize> {
    let answers = arguments.cell(1).refs[0].items(Size::WORD).take(len(arguments));
    answers.enumerate().filter(|&(_, answer)| bool::read(answer)).map(|(at, _)| at).collect()
}

/// The list that is argument `keys`, and a comparison of two of its items by their indexes.
fn ranking<'a>(
    arguments: &'a Arguments,
    keys: usize,
    objects: &'a dyn Objects,
) -> (usize, impl Fn(&usize, &usize) -> Ordering + 'a) {
    let ty = item_type(arguments.ty(keys));
    let cells: Vec<Cell> = arguments.cell(keys).refs[0].items(ty.size()).take(len(arguments)).collect();
    arguments.spend(Work::Items(cells.len()));
    (cells.len(), move |a: &usize, b: &usize| values::compare(cells[*a], cells[*b], ty, objects))
}

fn sorted(arguments: &Arguments, keys: usize, objects: &dyn Objects) -> Vec<usize> {
    let (count, compare) = ranking(arguments, keys, objects);
    let mut order: Vec<usize> = (0..count).collect();
    arguments.spend(Work::Items(count * count.max(1).ilog2() as usize));
    order.sort_by(compare);
    order
}

/// Of equals, the first.
fn extreme(arguments: &Arguments, keys: usize, wanted: Ordering, objects: &dyn Objects) -> Option<usize> {
    let (count, compare) = ranking(arguments, keys, objects);
    (0..count).reduce(|best, next| if compare(&next, &best) == wanted { next } else { best })
}

fn range(arguments: &mut Arguments, _: &dyn Objects) -> Outcome {
    let [from, to, step] = [0, 1, 2].map(|at| i128::from(arguments.get::<i64>(at)));
    if step == 0 {
        return Err(Fault::new("a range's step cannot be 0"));
    }
    let len = usize::try_from(((to - from + step - step.signum()) / step).max(0)).unwrap_or(usize::MAX);
    check_length(len, Size::WORD)?;
    arguments.give_list(Flat {
        len,
        words: (0..len as i128).map(|n| (from + n * step) as u64).collect(),
        refs: Vec::new(),
    })
}

fn join(arguments: &mut Arguments, objects: &dyn Objects) -> Outcome {
    let mut text = String::new();
    for (number, item) in arguments.cell(0).refs[0].items(arguments.stride()).enumerate() {
        text += if number > 0 { arguments.text(1) } else { "" };
        text += &arguments.show(item, item_type(arguments.ty(0)), objects)?;
        check_length(text.len(), Size::WORD)?;
    }
    arguments.spend(Work::Items(2 * len(arguments)));
    arguments.give_text(text)
}

//! What tells one state from another: coarse facts, such as "the door is open" or "the hero is about here".

use std::hash::{DefaultHasher, Hash, Hasher};

use lindwurm_base::native;
use lindwurm_program::Value;
use lindwurm_runtime::World;
use lindwurm_vm::ObjectId;

/// In metres.
const CELL: f32 = 1.5;
/// Where a class has more objects than this, they are a crowd or scenery, and their places do not count.
const FEW: usize = 4;
const MOST_ROWS: usize = 200;

fn fact(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

/// Small numbers count one by one, and large ones by their size.
fn coarse(number: i64) -> i64 {
    if number.unsigned_abs() <= 16 { number } else { number.signum() * (13 + i64::from(number.unsigned_abs().ilog2())) }
}

/// One for each of the game's own fields that has few values, with whether it is a flag or a state.
fn of_fields(world: &World, id: ObjectId) -> impl Iterator<Item = (u64, bool)> {
    let layout = world.store.layout(id);
    layout.columns.iter().enumerate().filter_map(move |(column, it)| {
        let key = it.field.key;
        if key.is_native() && !["state", "visible"].contains(&key.bare()) {
            return None;
        }
        let (value, is_a_flag) = match world.store.read(id, column) {
            Value::Bool(flag) => (fact(flag), true),
            Value::Word(word) => (fact(word), true),
            Value::Int(number) => (fact(coarse(number)), false),
            Value::List(items) => (fact(coarse(items.len() as i64)), false),
            _ => return None,
        };
        Some((fact((layout.class.key, key, value)), is_a_flag))
    })
}

pub(super) fn facts(world: &World) -> Vec<u64> {
    let store = &world.store;
    let scene = store.name(store.scene());
    // A place is new again once a key has been found.
    let flags = [store.game(), store.scene()].into_iter().flat_map(|id| of_fields(world, id));
    let progress = fact(flags.filter(|&(_, is_a_flag)| is_a_flag).collect::<Vec<_>>());
    let mut facts = vec![fact(scene), progress];
    for table in store.all_tables() {
        let rows: Vec<_> = store.table(table).objects().filter(|&id| store.is_live(id)).take(MOST_ROWS).collect();
        let Some(class) = rows.first().map(|&id| store.layout(id).class.key) else { continue };
        facts.push(fact((scene, class, coarse(rows.len() as i64))));
        for &id in rows.iter().filter(|_| !class.is_native()) {
            facts.extend(of_fields(world, id).map(|(field, _)| fact((scene, store.name(id), field))));
            if rows.len() <= FEW && store.is_a(id, native!("Entity")) && !store.is_a(id, native!("Camera")) {
                let cell = (store.matrix(id).translation / CELL).floor().as_ivec3();
                facts.push(fact((progress, class, cell.to_array())));
            }
        }
    }
    facts
}

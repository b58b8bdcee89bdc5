//! Making and finding objects, states and events.

use lindwurm_base::{Name, native};
use lindwurm_program::Type;
use lindwurm_vm::{Fault, List, ObjectId, Objects, Outcome, Text, Work};
use lindwurm_world::Bound;

use crate::native::{Existing, Generic, Native, native_fn};
use crate::run::Run;

pub(super) const NATIVES: &[Native] = &[
    // `spawn` compiles to `#create`, assignments of the values that it gives, and `#start`.
    native_fn!("#create", |run, _, class: Option<Name>, parent: ObjectId| -> ObjectId {
        run.world.spawn(some_class(class)?, parent)?
    }),
    native_fn!("#start", |run, _| start(run)?),
    native_fn!("#goto", |run, _, this: Existing, state: Option<Name>| run.assign_state(this, state)?),
    native_fn!("#emit", |run, frame, event: Generic| {
        let arguments = run.machine.arguments(frame);
        if let Type::Struct(declared) = arguments.ty(event) {
            let (name, fields) = (declared.name, std::iter::once(arguments.cell(event)).collect());
            run.emit(name, fields)?;
        }
    }),
    native_fn!("instantiate(class,string)", |run, _, base: Option<Name>, name: Text| -> ObjectId {
        instantiate(run, some_class(base)?, name.as_str())?
    }),
    native_fn!("all(class)", |run, frame, of: Option<Name>| -> List<ObjectId> {
        let class = some_class(of)?;
        frame.spend(Work::Turns(2 * run.world.store.row_count(class)));
        run.world.store.all(class).into_iter().collect()
    }),
    native_fn!("count(class)", |run, _, of: Option<Name>| -> i64 { run.world.store.count(some_class(of)?) as i64 }),
    native_fn!("first(class)", |run, frame, of: Option<Name>| -> ObjectId {
        let (store, class) = (&run.world.store, some_class(of)?);
        frame.spend(Work::Turns(store.live_tables(class).count()));
        store.first(class).unwrap_or(ObjectId::NONE)
    }),
    native_fn!("alive(Object?)", |run, _, object: ObjectId| -> bool { run.world.store.is_alive(object) }),
];

fn some_class(class: Option<Name>) -> Outcome<Name> {
    class.ok_or_else(|| Fault::new("this names no class"))
}

/// A class that is chosen at run time may need a reference that the compiler could not know of.
fn start(run: &mut Run) -> Outcome {
    let Some(&id) = run.world.dispatch.unstarted.first() else { return Ok(()) };
    let store = &mut run.world.store;
    let layout = store.layout(id).clone();
    for (index, column) in layout.columns.iter().enumerate() {
        if column.field.ty.has_niche() && column.bound != Bound::Yes && store.cell(id, index).words[0] == 0 {
            store.despawn(id);
            return Err(Fault::new(format!("a `{}` needs a value for `{}`", layout.class.named, column.field.key)));
        }
    }
    run.start_spawned();
    Ok(())
}

/// None unless there is a class of this name below `base` that can be spawned.
fn instantiate(run: &mut Run, base: Name, name: &str) -> Outcome<ObjectId> {
    let program = run.world.store.program();
    let Some(class) = program.find(name).and_then(|item| program.class(item.name)) else { return Ok(ObjectId::NONE) };
    let is_a = |base| program.is_a(class.key, base);
    if class.is_abstract || !is_a(base) || !(is_a(native!("Entity")) || is_a(native!("View"))) {
        return Ok(ObjectId::NONE);
    }
    let id = run.world.spawn(class.key, ObjectId::NONE)?;
    start(run)?;
    Ok(id)
}

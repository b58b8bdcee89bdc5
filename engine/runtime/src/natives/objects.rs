//! Making and finding objects, states and events.

use lindwurm_base::{MAX_OBJECTS, Name, native};
use lindwurm_program::{Blueprint, Type};
use lindwurm_vm::{Fault, NativeFrame, ObjectId, Objects, Outcome, Work};

use super::{Table, object_list};
use crate::World;
use crate::game::Run;
use crate::layout::{Bound, ColumnLayout, Role};
use crate::lifecycle::Batch;
use crate::world::Selection;

pub(super) const ALL: Table = &[
    ("#create", |run, frame| {
        let (class, parent) = (class(run, frame)?, run.argument(frame, 1));
        let id = run.world.spawn(class, parent)?;
        run.machine.arguments(frame).give(id)
    }),
    ("#start", |run, _| start(run)),
    ("instantiate(class,string)", instantiate),
    ("all(class)", |run, frame| {
        let class = class(run, frame)?;
        frame.spend(Work::Turns(2 * run.world.rows_of(class)));
        run.machine.arguments(frame).give(object_list(run.world.all(class)))
    }),
    ("count(class)", |run, frame| {
        let class = class(run, frame)?;
        let count: usize =
            run.world.select(Selection::Class(class)).iter().map(|&table| run.world.tables[table].live).sum();
        run.machine.arguments(frame).give(count as i64)
    }),
    ("first(class)", |run, frame| {
        let (class, world) = (class(run, frame)?, &*run.world);
        let tables = world.select(Selection::Class(class));
        let firsts = tables.iter().filter_map(|&table| {
            let ids = &world.tables[table].ids;
            let row = ids.iter().position(|&id| world.is_live(id));
            frame.spend(Work::Turns(1 + row.unwrap_or(ids.len())));
            row.map(|row| ids[row])
        });
        run.machine.arguments(frame).give(firsts.min_by_key(|&id| world.age(id)).unwrap_or_default())
    }),
    ("alive(Object?)", |run, frame| {
        let id = run.argument(frame, 0);
        run.machine.arguments(frame).give(run.world.is_alive(id))
    }),
    ("#goto", |run, frame| {
        let (id, state) = (run.receiver(frame)?, run.argument::<Option<Name>>(frame, 1));
        run.change_state(id, run.world.check_may_enter(id, state)?);
        Ok(())
    }),
    ("#emit", |run, frame| {
        let arguments = run.machine.arguments(frame);
        let Type::Struct(event) = arguments.ty(0) else { return Ok(()) };
        let (event, fields) = (event.name, std::iter::once(arguments.cell(0)).collect());
        run.emit(event, fields)
    }),
];

fn class(run: &mut Run, frame: &NativeFrame) -> Outcome<Name> {
    run.argument::<Option<Name>>(frame, 0).ok_or_else(|| Fault::new("this names no class"))
}

impl World {
    pub(crate) fn check_room(&self) -> Outcome {
        let has_room = self.object_count() < MAX_OBJECTS;
        has_room.then_some(()).ok_or_else(|| Fault::new(format!("a world holds at most {MAX_OBJECTS} objects")))
    }

    /// Whether one more object of a class can go below `parent`.
    pub(crate) fn check_place(&mut self, class: Name, parent: ObjectId) -> Outcome {
        let role = self.table_for(class).map(|table| self.tables[table].layout.role);
        let fits = match (role, self.layout(parent).role) {
            (Some(Role::Entity), Role::Entity)
            | (Some(Role::Component), Role::Entity)
            | (Some(Role::View), Role::Entity | Role::Game) => true,
            (Some(Role::Entity | Role::View), Role::Scene) => parent == self.scene,
            (Some(Role::View), Role::View) => true,
            _ => false,
        };
        if !fits {
            return Err(Fault::new(format!("`{}` cannot hold a `{class}`", self.describe(parent))));
        }
        self.check_room()?;
        self.check_depth(parent)
    }

    /// Makes an object, which waits in `unstarted`.
    pub(crate) fn spawn(&mut self, class: Name, parent: ObjectId) -> Outcome<ObjectId> {
        let program = self.program.clone();
        let blueprint = Blueprint::of_class(&program, class).filter(|blueprint| !blueprint.class.is_abstract);
        let blueprint =
            blueprint.ok_or_else(|| Fault::new(format!("`{class}` is abstract, so it cannot be spawned")))?;
        let parent = if parent == ObjectId::NONE { self.scene } else { self.existing(parent)?.id };
        self.check_place(class, parent)?;
        let mut batch = Batch::default();
        let id = self.create(&blueprint, parent, ObjectId::NONE, &mut batch);
        self.object_mut(id).changed = true;
        self.unstarted = self.finish(batch);
        if !self.is_live(parent) {
            self.despawn(id);
        }
        Ok(id)
    }
}

/// A class that is chosen at run time may need a reference that the compiler could not know of.
fn start(run: &mut Run) -> Outcome {
    let Some(&id) = run.world.unstarted.first() else { return Ok(()) };
    let layout = run.world.layout(id).clone();
    let is_unset = |&(number, column): &(usize, &ColumnLayout)| {
        column.field.ty.has_niche() && column.bound != Bound::Yes && run.world.cell(id, number).words[0] == 0
    };
    if let Some((_, column)) = layout.columns.iter().enumerate().find(is_unset) {
        run.world.despawn(id);
        return Err(Fault::new(format!("a `{}` needs a value for `{}`", layout.class.named, column.field.key)));
    }
    run.start_spawned();
    Ok(())
}

fn instantiate(run: &mut Run, frame: &NativeFrame) -> Outcome {
    let (base, name) = (class(run, frame)?, run.argument::<String>(frame, 1));
    let program = &run.world.program;
    let class = program
        .find(&name)
        .and_then(|item| program.class(item.name))
        .filter(|class| !class.is_abstract && program.is_a(class.key, base));
    let is_spawnable =
        |class: &Name| [native!("Entity"), native!("View")].into_iter().any(|root| program.is_a(*class, root));
    let id = class
        .map(|class| class.key)
        .filter(is_spawnable)
        .map(|class| run.world.spawn(class, ObjectId::NONE))
        .transpose()?;
    start(run)?;
    run.machine.arguments(frame).give(id.unwrap_or_default())
}

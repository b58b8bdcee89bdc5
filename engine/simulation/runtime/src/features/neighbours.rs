//! Finds the entities near a point, with grids that are made when they are first asked and then follow what moves.

mod grid;

use glam::Vec3;
use lindwurm_base::Name;
use lindwurm_vm::{Fault, List, ObjectId, Work};
use lindwurm_world::{Binder, Change, Selection, Serial, Store, Subject, Tag, Topic, Watch};

use self::grid::Grid;
use crate::World;
use crate::feature::{Declaration, Feature};
use crate::native::native_fn;
use crate::run::Run;
use crate::tick::Phase;

/// A grid is dropped when it has not been asked for so many ticks.
const TICKS_KEPT: u64 = 300;

#[derive(Clone, Copy)]
pub struct Neighbours {
    /// On the entities that are or were in a grid.
    tag: Tag,
    moved: Topic,
}

/// For one class, and the radii between two powers of two.
struct Entry {
    class: Name,
    grid: Grid,
    /// It has all the objects that are older than this.
    next_serial: Serial,
    /// The tick in which it was last asked, and the machine's count as that call began.
    asked: (u64, u64),
    /// How many objects it has placed since then.
    placed: usize,
}

#[derive(Default)]
pub(crate) struct Grids {
    entries: Vec<Entry>,
    /// Kept for its memory.
    found: Vec<ObjectId>,
}

impl Feature for Neighbours {
    const DECLARATION: Declaration = Declaration {
        natives: &[native_fn!("nearby(class,vec3,float)", |run,
                                                           frame,
                                                           of: Option<Name>,
                                                           point: Vec3,
                                                           radius: f32|
         -> List<ObjectId> {
            let class = of.ok_or_else(|| Fault::new("this names no class"))?;
            if !point.is_finite() || radius.is_nan() {
                return Err(Fault::new(
                    "`nearby` cannot look around a point, or within a radius, that is NaN or infinite",
                ));
            }
            frame.spend(Work::Items(look_around(run.world, (class, point, radius), run.machine.spent())));
            run.world.caches.neighbours.found.iter().copied().collect()
        })],
        phases: &[(Phase::Loading, forget_unused)],
        before_removal: Some(forget_dying),
        scene_left: Some(|world| world.caches.neighbours = Grids::default()),
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        let tag = binder.tag(&[]);
        Self { tag, moved: binder.topic(Some(tag), &[Watch(Change::Move, Subject::Itself)]) }
    }
}

/// Gives the work that it took, which must not depend on what earlier calls have left: a restored game has no grids.
fn look_around(world: &mut World, (class, point, radius): (Name, Vec3, f32), call: u64) -> usize {
    let World { store, features, caches, state, .. } = world;
    let (neighbours, Grids { entries, found }) = (features.neighbours, &mut caches.neighbours);
    while let Some(id) = store.take_changed(neighbours.moved) {
        neighbours.place_below(store, id, entries);
    }
    let size = Grid::cell_size_for(radius);
    let at =
        entries.iter().position(|entry| entry.class == class && entry.grid.cell_size() == size).unwrap_or_else(|| {
            entries.push(Entry {
                class,
                grid: Grid::new(size),
                next_serial: Serial::NONE,
                asked: (0, u64::MAX),
                placed: 0,
            });
            entries.len() - 1
        });
    let entry = &mut entries[at];
    neighbours.add_new(store, entry);
    found.clear();
    let looked_at = entry.grid.within(point, radius, found);
    found.retain(|&id| store.is_live(id));
    found.sort_unstable();
    let is_same_call = std::mem::replace(&mut entry.asked, (state.tick, call)) == (state.tick, call);
    let placed = std::mem::take(&mut entry.placed);
    looked_at + if is_same_call { 16 * placed } else { 0 }
}

impl Neighbours {
    fn place_below(self, store: &Store, id: ObjectId, entries: &mut [Entry]) {
        if !store.exists(id) || entries.is_empty() {
            return;
        }
        if store.has_tag(id, self.tag) {
            let position = store.pose(id).position;
            for entry in
                entries.iter_mut().filter(|entry| Serial::of(id) < entry.next_serial && store.is_a(id, entry.class))
            {
                entry.grid.place(id, position);
                entry.placed += 1;
            }
        }
        if store.has_tag_below(id, self.tag) {
            for child in store.all_children(id) {
                self.place_below(store, child, entries);
            }
        }
    }

    fn add_new(self, store: &mut Store, entry: &mut Entry) {
        let known = std::mem::replace(&mut entry.next_serial, store.next_serial());
        if known == entry.next_serial {
            return;
        }
        for &table in store.select(Selection::Class(entry.class)).iter() {
            // Rows stand in order of creation.
            for row in (0..store.table(table).ids().len()).rev() {
                let id = store.table(table).ids()[row];
                if id != ObjectId::NONE && Serial::of(id) < known {
                    break;
                } else if id != ObjectId::NONE {
                    store.give_tag(id, self.tag);
                    entry.grid.place(id, store.pose(id).position);
                }
            }
        }
    }
}

fn forget_unused(run: &mut Run) {
    let tick = run.world.state.tick;
    run.world.caches.neighbours.entries.retain(|entry| entry.asked.0 + TICKS_KEPT > tick);
}

fn forget_dying(run: &mut Run) {
    for entry in &mut run.world.caches.neighbours.entries {
        for &id in run.world.store.dying() {
            entry.grid.remove(id);
        }
    }
}

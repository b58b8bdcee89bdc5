//! Keeps navigation meshes in line with the scene, and answers scripts' questions about them.

mod agents;

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use lindwurm_base::native;
use lindwurm_navigation::{Area, Link, NavMesh, Settings};
use lindwurm_vm::{Fault, List, ObjectId, Outcome, Work};
use lindwurm_world::{Binder, Change, Serial, Store, Subject, Tag, Topic, Watch, columns};

use crate::World;
use crate::feature::{Declaration, Feature};
use crate::native::{Existing, Native, native_fn};
use crate::run::Run;
use crate::tick::Phase;

columns! {
    struct MeshColumns for NavMesh { radius: f32, height: f32, step_height: f32, max_slope: f32, cell_size: f32, ignores: List<ObjectId> }
    struct AreaColumns for NavArea { size: Vec3, cost: f32, forbidden: bool, enabled: bool }
    struct LinkColumns for NavLink { to: Vec3, both_ways: bool, cost: f32, enabled: bool }
}

/// In metres: how far from the mesh the ends of a path may be.
const REACH: f32 = 4.0;
/// A scene that spans no more is baked as it starts. A larger one is baked where it is walked.
const MOST_TILES_AHEAD: u64 = 400;
const TURNS_OF_A_POLYGON: usize = 100;
const TURNS_OF_A_QUERY: usize = 1000;

#[derive(Clone)]
struct Baked {
    id: ObjectId,
    ignores: Vec<ObjectId>,
    /// Checkpoints share it until something changes.
    mesh: Rc<NavMesh>,
}

#[derive(Clone)]
pub struct Navigation {
    mesh: MeshColumns,
    area: AreaColumns,
    link: LinkColumns,
    agents: agents::Columns,
    /// On the entities that a mesh has been made from.
    mapped: Tag,
    moved: Topic,
    remade: Topic,
    baked: Vec<Baked>,
    /// Any collider's mesh or height map may be another now.
    has_new_assets: bool,
}

const MARKS: &[Watch] = &[
    // A Collider may have its shape from a Model.
    Watch(Change::Life("Model"), Subject::Parent),
    Watch(Change::Life("NavArea"), Subject::Itself),
    Watch(Change::WriteExcept("NavArea", &[]), Subject::Itself),
    Watch(Change::Life("NavLink"), Subject::Itself),
    Watch(Change::WriteExcept("NavLink", &[]), Subject::Itself),
];

impl Feature for Navigation {
    const DECLARATION: Declaration = Declaration {
        natives: NATIVES,
        phases: &[(Phase::Animation, agents::steer), (Phase::Loading, |run| catch_up(run.world))],
        scene_left: Some(|world| world.features.navigation.baked.clear()),
        scene_started: Some(bake_ahead),
        assets_changed: Some(|world| world.features.navigation.has_new_assets = true),
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        let (program, mapped) =
            (binder.program(), binder.tag(&[("NavArea", Subject::Itself), ("NavLink", Subject::Itself)]));
        Self {
            mesh: MeshColumns::bind(program),
            area: AreaColumns::bind(program),
            link: LinkColumns::bind(program),
            agents: agents::Columns::bind(program),
            mapped,
            moved: binder.topic(Some(mapped), &[Watch(Change::Move, Subject::Itself)]),
            remade: binder.topic(None, &[lindwurm_physics::REMAKES, MARKS].concat()),
            baked: Vec::new(),
            has_new_assets: false,
        }
    }
}

const NATIVES: &[Native] = &[
    native_fn!("NavMesh.find_path", |run, frame, this: Existing, from: Vec3, to: Vec3, partial: bool| -> List<Vec3> {
        let mesh = asked(run.world, this, [from, to])?;
        let path =
            mesh.nearest(from, REACH).map(|from| mesh.find_path(from, to, mesh.nearest(to, REACH))).unwrap_or_default();
        frame.spend(Work::Turns(TURNS_OF_A_QUERY + TURNS_OF_A_POLYGON * path.work));
        path.waypoints.iter().filter(|_| path.arrives || partial).map(|waypoint| waypoint.point).collect()
    }),
    native_fn!("NavMesh.nearest_point", |run, frame, this: Existing, to: Vec3, reach: f32| -> Option<Vec3> {
        let mesh = asked(run.world, this, [to, Vec3::splat(reach)])?;
        frame.spend(Work::Turns(TURNS_OF_A_QUERY * mesh.tiles_within(reach).pow(3)));
        mesh.nearest(to, reach).map(|spot| spot.point)
    }),
    native_fn!("NavMesh.random_point", |run, frame, this: Existing, around: Vec3, within: f32| -> Option<Vec3> {
        let mesh = asked(run.world, this, [around, Vec3::splat(within)])?;
        let found = mesh
            .nearest(around, REACH)
            .map(|from| mesh.random_point(from, within, || run.world.state.random.share() as f32));
        frame.spend(Work::Turns(TURNS_OF_A_QUERY + TURNS_OF_A_POLYGON * found.map_or(0, |(_, work)| work)));
        found.map(|(point, _)| point)
    }),
    native_fn!("NavMesh.is_clear", |run, frame, this: Existing, from: Vec3, to: Vec3| -> bool {
        frame.spend(Work::Turns(TURNS_OF_A_QUERY));
        let mesh = asked(run.world, this, [from, to])?;
        let ends = mesh.nearest(from, REACH).zip(mesh.nearest(to, REACH));
        ends.and_then(|(from, to)| Some(mesh.walk(from, to.point, f32::MAX)?.point.distance(to.point)))
            .is_some_and(|off| off < 0.5)
    }),
    native_fn!("NavAgent.finish_link", |run, _, this: Existing| run
        .world
        .features
        .navigation
        .agents
        .leave_link(&mut run.world.store, this)),
];

fn asked(world: &mut World, id: ObjectId, points: [Vec3; 2]) -> Outcome<Rc<NavMesh>> {
    if !points.iter().all(|point| point.is_finite()) {
        return Err(Fault::new("a point or a distance cannot be NaN or infinite"));
    }
    Ok(current(world, id))
}

fn bake_ahead(run: &mut Run) {
    for id in run.world.store.all(native!("NavMesh")) {
        current(run.world, id).bake_ahead(MOST_TILES_AHEAD);
    }
}

/// A NavMesh as the scene is now.
fn current(world: &mut World, id: ObjectId) -> Rc<NavMesh> {
    catch_up(world);
    let (store, navigation) = (&world.store, &mut world.features.navigation);
    let (settings, ignores) = (navigation.settings(store, id), || store.items(id, navigation.mesh.ignores));
    let is_it = |baked: &&Baked| {
        baked.id == id && baked.mesh.settings() == settings && ignores().eq(baked.ignores.iter().copied())
    };
    if let Some(baked) = navigation.baked.iter().find(is_it) {
        return baked.mesh.clone();
    }
    let ignores = ignores().collect();
    navigation.baked.retain(|baked| baked.id != id);
    let place = navigation.baked.len();
    navigation.baked.push(Baked { id, ignores, mesh: NavMesh::new(settings).into() });
    renew(world, &[world.store.scene()], place);
    world.features.navigation.baked[place].mesh.clone()
}

fn catch_up(world: &mut World) {
    let (store, navigation, mut changed) = (&mut world.store, &mut world.features.navigation, Vec::new());
    navigation.baked.retain(|baked| store.is_live(baked.id));
    for topic in [navigation.moved, navigation.remade] {
        while let Some(id) = store.take_changed(topic) {
            changed.extend((!navigation.baked.is_empty()).then_some(id));
        }
    }
    changed.extend(
        (std::mem::take(&mut navigation.has_new_assets) && !navigation.baked.is_empty()).then(|| store.scene()),
    );
    if !changed.is_empty() {
        renew(world, &changed, 0);
    }
}

/// Reads some objects, and all below them, into the meshes from the `first` on.
fn renew(world: &mut World, changed: &[ObjectId], first: usize) {
    let (store, physics, navigation) = (&mut world.store, &world.features.physics, &mut world.features.navigation);
    let mut entities: Vec<_> = changed.iter().flat_map(|&id| physics.colliding_entities(store, id)).collect();
    entities.sort_unstable();
    entities.dedup();
    for entity in entities {
        let (owner, is_scenery) =
            (Serial::of(entity).0, store.is_live(entity) && !physics.moves_by_itself(store, entity));
        // One that is on a body now may be taken off it, which is a move.
        if is_scenery || store.is_live(entity) && physics.moves_by_itself(store, store.parent(entity)) {
            store.give_tag(entity, navigation.mapped);
        }
        for baked in &mut navigation.baked[first..] {
            let solids = if is_scenery { physics.solids(store, entity, &baked.ignores) } else { Vec::new() };
            if !baked.mesh.has_solids(owner, &solids) {
                Rc::make_mut(&mut baked.mesh).set_solids(owner, solids);
            }
        }
    }
    let (areas, links) = (navigation.areas(store), navigation.links(store));
    for baked in &mut navigation.baked[first..] {
        if baked.mesh.areas() != areas {
            Rc::make_mut(&mut baked.mesh).set_areas(areas.clone());
        }
        if baked.mesh.links() != links {
            Rc::make_mut(&mut baked.mesh).set_links(links.clone());
        }
    }
}

/// Scripts can set a field to anything.
fn within(value: f32, least: f32, most: f32) -> f32 {
    if value >= least { value.min(most) } else { least }
}

impl Navigation {
    fn settings(&self, store: &Store, id: ObjectId) -> Settings {
        Settings {
            radius: within(store.get(id, self.mesh.radius), 0.0, 20.0),
            height: within(store.get(id, self.mesh.height), 0.1, 40.0),
            step_height: within(store.get(id, self.mesh.step_height), 0.0, 10.0),
            max_slope: within(store.get(id, self.mesh.max_slope), 0.0, 80.0),
            cell_size: within(store.get(id, self.mesh.cell_size), 0.02, 4.0),
        }
    }

    fn areas(&self, store: &Store) -> Vec<Area> {
        let area = |id| Area {
            place: store.matrix(id) * Affine3A::from_scale(store.get(id, self.area.size)),
            cost: (!store.get(id, self.area.forbidden)).then(|| within(store.get(id, self.area.cost), 1.0, 1e6)),
        };
        let enabled = store.all(native!("NavArea")).into_iter().filter(|&id| store.get(id, self.area.enabled));
        enabled.map(area).filter(|area| area.place.is_finite()).collect()
    }

    fn links(&self, store: &Store) -> Vec<Link> {
        let mut links = Vec::new();
        for id in store.all(native!("NavLink")).into_iter().filter(|&id| store.get(id, self.link.enabled)) {
            let [from, to] =
                [Vec3::ZERO, store.get(id, self.link.to)].map(|end| store.matrix(id).transform_point3(end));
            let link = Link { id: id.0, from, to, cost: within(store.get(id, self.link.cost), 1.0, 1e6) };
            links.push(link);
            links.extend(store.get(id, self.link.both_ways).then_some(Link { from: to, to: from, ..link }));
        }
        links.retain(|link| link.from.is_finite() && link.to.is_finite());
        links
    }

    /// The edges of the meshes around a point, each with whether it is a rim or a link.
    pub fn outlines(&self, around: Vec3) -> Vec<([Vec3; 2], bool)> {
        const TILES_EACH_WAY: i32 = 4;
        self.baked.iter().flat_map(|baked| baked.mesh.outline(around, TILES_EACH_WAY)).collect()
    }
}

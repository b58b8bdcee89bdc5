//! NavAgents: each finds a path, and steers its Character along that and around the others.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use lindwurm_base::{native, schema_enum};
use lindwurm_navigation::{NavMesh, Spot, Walker, velocities};
use lindwurm_program::Program;
use lindwurm_vm::{Cell, Enum, List, ObjectId, schema_struct};
use lindwurm_world::{Serial, Store, columns};
use smallvec::SmallVec;

use super::REACH;
use crate::events::Pausing;
use crate::run::Run;
use crate::tick::DT;

schema_enum! { enum LinkKind { Jump, Climb, Custom } }
schema_struct! { struct Waypoint { point: Vec3, link: ObjectId } }

columns! {
    struct AgentColumns for NavAgent {
        target: ObjectId, destination: Option<Vec3>, stop_distance: f32, mesh: ObjectId, avoids: bool, arrived: bool, reachable: bool,
        path: List<Waypoint>, link: ObjectId, link_start: Vec3, link_time: f32, planned_for: Option<Vec3>, planned_in: i64, blocked_for: f32, queued: bool,
    }
    struct CharacterColumns for Character { direction: Vec3, speed: f32, acceleration: f32, velocity: Vec3, passes: List<ObjectId> }
    struct ColliderColumns for Collider { radius: f32, enabled: bool }
    struct KindColumns for NavLink { kind: Enum<LinkKind> }
}

/// In ticks: a path is found anew so often, since the level may have changed; and no oftener than the other, for a goal that moves.
const LONGEST_PLAN: i64 = 60;
const SHORTEST_PLAN: i64 = 10;
/// In metres: how far an agent looks for others, and how near a corner counts as reached.
const SIGHT: f32 = 3.0;
const AT_A_CORNER: f32 = 0.2;
const MOST_NEIGHBOURS: usize = 6;
/// In seconds of being blocked: then an agent queues behind those who have arrived, or else squeezes past other agents.
const QUEUES_AFTER: f32 = 0.3;
const SQUEEZES_AFTER: f32 = 1.0;
/// In metres: a goal that is farther than this beside the mesh's rim cannot be reached.
const AT_HAND: f32 = 1.5;

#[derive(Clone, Copy)]
pub(super) struct Columns {
    agent: AgentColumns,
    character: CharacterColumns,
    collider: ColliderColumns,
    link: KindColumns,
}

/// Every character as the tick found it, sorted by squares of [`SIGHT`].
struct Crowd(Vec<Member>);

#[derive(Clone, Copy)]
struct Member {
    square: [i32; 2],
    entity: ObjectId,
    height: f32,
    walker: Walker,
    errand: Option<Errand>,
}

/// What a character's NavAgent is about.
#[derive(Clone, Copy)]
struct Errand {
    goal: Vec3,
    has_stopped: bool,
    is_squeezing: bool,
}

type Neighbours = SmallVec<[Member; MOST_NEIGHBOURS + 1]>;

fn square_of(position: Vec2) -> IVec2 {
    (position / SIGHT).floor().clamp(Vec2::splat(-1e9), Vec2::splat(1e9)).as_ivec2()
}

impl Crowd {
    fn gather(store: &Store, columns: &Columns) -> Self {
        let member = |character| {
            let entity = store.parent(character);
            let (height, walker) = columns.walker(store, character)?;
            let errand = store.component(entity, native!("NavAgent")).and_then(|id| {
                let agent = columns.agent;
                Some(Errand {
                    goal: store.get(id, agent.planned_for)?,
                    has_stopped: store.get(id, agent.arrived) || store.get(id, agent.queued),
                    is_squeezing: store.get(id, agent.blocked_for) > SQUEEZES_AFTER,
                })
            });
            Some(Member { square: square_of(walker.position).to_array(), entity, height, walker, errand })
        };
        let mut all: Vec<_> = store.each(native!("Character")).filter_map(member).collect();
        all.sort_unstable_by_key(|member| (member.square, member.entity));
        Self(all)
    }

    fn near(&self, position: Vec3, height: f32, except: [ObjectId; 2]) -> Neighbours {
        let (square, mut nearest) = (square_of(position.xz()), Neighbours::new());
        let away = |other: &Member| other.walker.position.distance_squared(position.xz());
        for x in square.x - 1..=square.x + 1 {
            let column = self.0[self.0.partition_point(|it| it.square < [x, square.y - 1])..]
                .iter()
                .take_while(|it| it.square <= [x, square.y + 1]);
            for other in column.filter(|it| {
                !except.contains(&it.entity) && (it.height - position.y).abs() < height && away(it) < SIGHT * SIGHT
            }) {
                nearest.insert(nearest.partition_point(|known| away(known) <= away(other)), *other);
                nearest.truncate(MOST_NEIGHBOURS);
            }
        }
        nearest
    }
}

pub(super) fn steer(run: &mut Run) {
    let (columns, mut crowd) = (run.world.features.navigation.agents, None);
    run.for_each(native!("NavAgent"), Pausing::Heeded, |run, id| {
        let (entity, store) = (run.world.store.parent(id), &mut run.world.store);
        let Some(character) = store.component(entity, native!("Character")) else { return };
        if store.get(id, columns.agent.link) != ObjectId::NONE {
            return columns.take_link(store, id, character);
        }
        let Some(goal) = columns.goal(store, id) else { return columns.rest(store, id, character) };
        let Some(mesh) = Some(store.get(id, columns.agent.mesh))
            .filter(|&mesh| store.is_live(mesh))
            .or_else(|| store.first(native!("NavMesh")))
        else {
            return run.world.complain(id, "the scene has no NavMesh");
        };
        let crowd = crowd.get_or_insert_with(|| Crowd::gather(store, &columns));
        let (mesh, tick) = (super::current(run.world, mesh), run.world.state.tick as i64);
        let (position, store) = (run.world.store.pose(entity).position, &mut run.world.store);
        let had_arrived = store.get(id, columns.agent.arrived);
        let direction = Agent { store, columns, mesh: &mesh, id, character, position }
            .direction(goal, tick, crowd)
            .unwrap_or_default();
        store.set(character, columns.character.direction, direction);
        let link = store.get(id, columns.agent.link);
        if link != ObjectId::NONE {
            run.send_with_components(entity, native!("link_reached"), Cell::words(&[link.0]));
        } else if store.get(id, columns.agent.arrived) && !had_arrived {
            run.send_with_components(entity, native!("destination_reached"), Cell::default());
        }
    });
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        Self {
            agent: AgentColumns::bind(program),
            character: CharacterColumns::bind(program),
            collider: ColliderColumns::bind(program),
            link: KindColumns::bind(program),
        }
    }

    /// With its height in the scene.
    fn walker(&self, store: &Store, character: ObjectId) -> Option<(f32, Walker)> {
        let collider = store
            .component(store.parent(character), native!("Collider"))
            .filter(|&it| store.get(it, self.collider.enabled))?;
        let pose = store.pose(store.parent(character));
        let radius = store.get(collider, self.collider.radius) * pose.scale.x.abs();
        Some((
            pose.position.y,
            Walker {
                position: pose.position.xz(),
                velocity: store.get(character, self.character.velocity).xz(),
                radius,
            },
        ))
    }

    fn goal(&self, store: &Store, id: ObjectId) -> Option<Vec3> {
        let target = Some(store.get(id, self.agent.target)).filter(|&target| store.is_live(target));
        target
            .map(|target| store.pose(target).position)
            .or(store.get(id, self.agent.destination))
            .filter(|goal| goal.is_finite())
    }

    fn rest(&self, store: &mut Store, id: ObjectId, character: ObjectId) {
        if store.get(id, self.agent.planned_for).is_some() {
            store.set(id, self.agent.planned_for, None);
            store.set(id, self.agent.path, List::from_iter([]));
            store.set(id, self.agent.arrived, false);
            store.set(id, self.agent.queued, false);
            store.set(id, self.agent.blocked_for, 0.0);
            store.set(character, self.character.passes, List::from_iter([]));
            store.set(character, self.character.direction, Vec3::ZERO);
        }
    }

    /// The path's first two points are the link's ends meanwhile.
    fn take_link(&self, store: &mut Store, id: ObjectId, character: ObjectId) {
        let (link, path) = (store.get(id, self.agent.link), store.get(id, self.agent.path));
        let Some((first, second)) = path.get(0).zip(path.get(1)).filter(|_| store.is_live(link)) else {
            return self.leave_link(store, id);
        };
        let (start, time) = (store.get(id, self.agent.link_start), store.get(id, self.agent.link_time) + DT as f32);
        let (way, speed) =
            (second.point - start.with_y(first.point.y), store.get(character, self.character.speed).max(0.1));
        store.set(id, self.agent.link_time, time);
        let (offset, share) = match store.word(link, self.link.kind) {
            LinkKind::Custom => return,
            LinkKind::Jump => {
                let share = (time / (way.length() / speed).clamp(0.4, 1.5)).min(1.0);
                (
                    way * share + Vec3::Y * (0.2 * way.xz().length() + 0.5 * way.y.abs()) * 4.0 * share * (1.0 - share),
                    share,
                )
            }
            LinkKind::Climb => {
                let (bend, gone) = (if way.y > 0.0 { Vec3::Y * way.y } else { way.with_y(0.0) }, time * speed / 2.0);
                let offset = Vec3::ZERO.move_towards(bend, gone).move_towards(way, (gone - bend.length()).max(0.0));
                (offset, gone / (bend.length() + bend.distance(way)).max(1e-3))
            }
        };
        let entity = store.parent(id);
        store.place(entity, start + offset + Vec3::Y * 0.05, store.pose(entity).rotation);
        store.set(character, self.character.velocity, Vec3::ZERO);
        store.set(character, self.character.direction, way.with_y(0.0).normalize_or_zero() * 0.01);
        if share >= 1.0 {
            self.leave_link(store, id);
        }
    }

    pub fn leave_link(&self, store: &mut Store, id: ObjectId) {
        store.set(id, self.agent.link, ObjectId::NONE);
        store.set(id, self.agent.path, List::from_iter([]));
        store.set(id, self.agent.planned_in, -LONGEST_PLAN);
    }
}

struct Agent<'a> {
    store: &'a mut Store,
    columns: Columns,
    mesh: &'a NavMesh,
    id: ObjectId,
    character: ObjectId,
    position: Vec3,
}

impl Agent<'_> {
    /// For its Character. `None` is to stand.
    fn direction(&mut self, goal: Vec3, tick: i64, crowd: &Crowd) -> Option<Vec3> {
        let (id, columns, settings) = (self.id, self.columns, self.mesh.settings());
        let (stop, left) = (self.store.get(id, columns.agent.stop_distance), goal.xz().distance(self.position.xz()));
        // A little slack keeps one that is jostled from setting off again.
        let slack = if self.store.get(id, columns.agent.arrived) { 1.1 } else { 1.0 };
        let here = self.mesh.nearest(self.position, REACH)?;
        self.plan(here, goal, tick);
        let path = self.store.get(id, columns.agent.path);
        let walked = path
            .iter()
            .fold((here.point, 0.0), |(at, sum), next| (next.point, sum + at.xz().distance(next.point.xz())))
            .1;
        // Near is not there if a wall or a floor is between.
        let has_arrived = left <= stop * slack
            && (goal.y - self.position.y).abs() < settings.height
            && walked <= stop + 2.0 * settings.radius + 1.0;
        let is_at_the_end = walked <= AT_A_CORNER * slack * slack && self.store.item_count(id, columns.agent.path) > 0;
        let has_arrived = has_arrived || is_at_the_end && self.store.get(id, columns.agent.reachable);
        self.store.set(id, columns.agent.arrived, has_arrived);
        let own = columns
            .walker(self.store, self.character)
            .map(|(_, own)| own)
            .filter(|_| self.store.get(id, columns.agent.avoids));
        let mut others = own
            .map(|_| {
                crowd.near(
                    self.position,
                    settings.height,
                    [self.store.parent(id), self.store.get(id, columns.agent.target)],
                )
            })
            .unwrap_or_default();
        let corner = self.next_corner(here).filter(|_| !has_arrived && !is_at_the_end);
        if own.is_some_and(|own| self.jostle(own, &mut others, corner, goal)) {
            return None;
        }
        let corner = corner?;

        let speed = Some(self.store.get(self.character, columns.character.speed)).filter(|&speed| speed > 0.0)?;
        let way = (corner - self.position).xz();
        let is_last = self.store.item_count(id, columns.agent.path) == 1;
        let braking = (self.store.get(self.character, columns.character.acceleration) * way.length())
            .sqrt()
            .min(way.length() * 20.0);
        let wanted = way.normalize_or_zero() * if is_last { speed.min(braking) } else { speed };
        let chosen = match own {
            Some(own) => {
                let others: SmallVec<[_; MOST_NEIGHBOURS]> = others.iter().map(|other| other.walker).collect();
                let has_ground = |velocity: &Vec2| {
                    let ahead = Vec3::new(velocity.x, 0.0, velocity.y).clamp_length_max(AT_A_CORNER);
                    *velocity == wanted
                        || *velocity == Vec2::ZERO
                        || self.mesh.walk(here, here.point + ahead, f32::MAX).is_some()
                };
                velocities(own, wanted, &others).find(has_ground)?
            }
            None => wanted,
        };
        Some(Vec3::new(chosen.x, 0.0, chosen.y) / speed)
    }

    /// Notes whether it comes on, and takes those that it squeezes past out of `others`. Says whether it is to queue.
    fn jostle(&mut self, own: Walker, others: &mut Neighbours, corner: Option<Vec3>, goal: Vec3) -> bool {
        let (id, Columns { agent, character, .. }) = (self.id, self.columns);
        let gap = |other: &Member| other.walker.position.distance(own.position) - own.radius - other.walker.radius;
        let is_ahead_in_line = |other: &Member| {
            other.errand.is_some_and(|errand| errand.has_stopped && errand.goal.distance(goal) < 1.0)
                && gap(other) < own.radius
                && other.walker.position.distance(goal.xz()) < own.position.distance(goal.xz())
        };
        let before = self.store.get(id, agent.blocked_for);
        let is_queued = corner.is_some()
            && (before > QUEUES_AFTER || self.store.get(id, agent.queued))
            && others.iter().any(is_ahead_in_line);
        let progress = corner
            .filter(|_| !is_queued)
            .map(|corner| own.velocity.dot((corner.xz() - own.position).normalize_or_zero()));
        let is_blocked = progress.is_some_and(|speed| speed < 0.25 * self.store.get(self.character, character.speed));
        let blocked_for = if progress.is_none() {
            0.0
        } else if is_blocked {
            (before + DT as f32).min(2.0 * SQUEEZES_AFTER)
        } else {
            (before - DT as f32).max(0.0)
        };
        let was_passing =
            |other: &Member| self.store.items(self.character, character.passes).any(|entity| entity == other.entity);
        let is_passed = |other: &Member| {
            other.errand.is_some_and(|errand| {
                (blocked_for > SQUEEZES_AFTER || errand.is_squeezing) && gap(other) < 2.0 * own.radius
                    || was_passing(other) && gap(other) < 0.0
            })
        };
        let passed: SmallVec<[_; MOST_NEIGHBOURS]> =
            others.iter().filter(|other| is_passed(other)).map(|other| other.entity).collect();
        // Two that overlap go on avoiding each other, which parts them.
        others.retain(|other| !(blocked_for > SQUEEZES_AFTER && passed.contains(&other.entity)));
        if !self.store.items(self.character, character.passes).eq(passed.iter().copied()) {
            self.store.set(self.character, character.passes, passed.into_iter().collect());
        }
        self.store.set(id, agent.blocked_for, blocked_for);
        self.store.set(id, agent.queued, is_queued);
        is_queued
    }

    fn plan(&mut self, here: Spot, goal: Vec3, tick: i64) {
        let (id, columns) = (self.id, self.columns.agent);
        // Agents that start together must not all search in the same later tick.
        let age = tick.saturating_sub(self.store.get(id, columns.planned_in));
        let is_its_turn = |period: i64| age >= period || age > 0 && (tick + Serial::of(id).0 as i64) % period == 0;
        let is_due = self.store.get(id, columns.planned_for).is_none_or(|before| {
            let moved = before.distance(goal);
            is_its_turn(LONGEST_PLAN)
                || moved > 0.05 + 0.1 * goal.distance(self.position) && is_its_turn(SHORTEST_PLAN)
                || moved > REACH
        });
        if is_due {
            let path = self.mesh.find_path(here, goal, self.mesh.nearest(goal, REACH));
            let is_at_hand = path.waypoints.last().is_some_and(|end| {
                end.point.xz().distance(goal.xz())
                    <= self.mesh.settings().radius + AT_HAND.max(self.store.get(id, columns.stop_distance))
            });
            let waypoints = path
                .waypoints
                .iter()
                .map(|it| Waypoint { point: it.point, link: it.link.map_or(ObjectId::NONE, ObjectId) });
            self.store.set(id, columns.path, waypoints.collect());
            self.store.set(id, columns.reachable, path.arrives && is_at_hand);
            self.store.set(id, columns.planned_for, Some(goal));
            self.store.set(id, columns.planned_in, tick);
        }
    }

    /// Drops the corners that it is at or can see past, and takes a link that it has come to.
    fn next_corner(&mut self, here: Spot) -> Option<Vec3> {
        let (id, columns, settings) = (self.id, self.columns.agent, self.mesh.settings());
        loop {
            let corners = (self.store.items(id, columns.path).next()?, self.store.items(id, columns.path).nth(1));
            let (corner, Some(next)) = corners else { return Some(corners.0.point) };
            let away = corner
                .point
                .xz()
                .distance(self.position.xz())
                .max((corner.point.y - here.point.y).abs() - settings.height / 2.0);
            if corner.link != ObjectId::NONE && away <= settings.radius.max(AT_A_CORNER) {
                self.store.set(id, columns.link, corner.link);
                self.store.set(id, columns.link_start, self.position);
                self.store.set(id, columns.link_time, 0.0);
                return None;
            }
            let reached = || self.mesh.walk(here, next.point, self.mesh.cost_at(here));
            let is_past = away <= AT_A_CORNER
                || away < SIGHT
                    && reached().is_some_and(|it| (it.point.y - next.point.y).abs() < settings.height / 2.0);
            if corner.link != ObjectId::NONE || !is_past {
                return Some(corner.point);
            }
            self.store.drop_items(id, columns.path, 1);
        }
    }
}

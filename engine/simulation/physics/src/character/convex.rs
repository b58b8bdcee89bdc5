//! The distance between two convex shapes, by GJK in doubles. In floats, a floor that is kilometres wide is off by
//! more than the gap that a character keeps.

use glam::{DQuat, DVec3};
use rapier3d::prelude::{Pose, SharedShape, TypedShape};

use super::bounds::Bounds;

#[derive(Clone)]
enum Core {
    /// Half of it, turned already. A sphere's is zero.
    Segment(DVec3),
    /// Half of its size.
    Box(DVec3),
    Cylinder {
        half_height: f64,
        radius: f64,
    },
    Hull(SharedShape),
    Triangle([DVec3; 3]),
}

/// All that is within `radius` of its core.
#[derive(Clone)]
pub(super) struct Convex {
    core: Core,
    pub radius: f64,
    pub center: DVec3,
    rotation: DQuat,
}

/// How one shape stands to another.
#[derive(Clone, Copy)]
pub(super) struct Separation {
    /// Below zero, they overlap.
    pub gap: f64,
    /// From the other towards the one.
    pub normal: DVec3,
    /// The other's nearest.
    pub point: DVec3,
}

/// A point of the difference of two shapes, with the other shape's part in it.
#[derive(Clone, Copy, Default)]
struct Corner {
    at: DVec3,
    of_other: DVec3,
}

/// Up to four corners, each with its share in the point that is nearest to the origin.
type Simplex = smallvec::SmallVec<[(Corner, f64); 4]>;

impl Convex {
    /// `None` for a shape that is not convex.
    pub fn of(shape: &SharedShape, pose: &Pose) -> Option<Self> {
        let (core, radius) = match shape.as_typed_shape() {
            TypedShape::Ball(ball) => (Core::Segment(DVec3::ZERO), ball.radius),
            TypedShape::Capsule(capsule) => (Core::Segment((pose.rotation * capsule.segment.b).into()), capsule.radius),
            TypedShape::Cuboid(cuboid) => (Core::Box(cuboid.half_extents.into()), 0.0),
            TypedShape::Cylinder(it) => {
                (Core::Cylinder { half_height: it.half_height.into(), radius: it.radius.into() }, 0.0)
            }
            TypedShape::ConvexPolyhedron(_) => (Core::Hull(shape.clone()), 0.0),
            _ => return None,
        };
        Some(Self {
            core,
            radius: radius.into(),
            center: pose.translation.into(),
            rotation: pose.rotation.as_dquat().normalize(),
        })
    }

    pub fn triangle(corners: [DVec3; 3]) -> Self {
        Self { core: Core::Triangle(corners), radius: 0.0, center: corners[0], rotation: DQuat::IDENTITY }
    }

    pub fn as_triangle(&self) -> Option<[DVec3; 3]> {
        if let Core::Triangle(corners) = self.core { Some(corners) } else { None }
    }

    /// The core's farthest point in a direction.
    #[inline]
    fn support(&self, direction: DVec3) -> DVec3 {
        let farthest = |a: DVec3, b: DVec3, way: DVec3| if b.dot(way) > a.dot(way) { b } else { a };
        let way = || self.rotation.conjugate() * direction;
        let local = match &self.core {
            &Core::Triangle([a, b, c]) => return farthest(farthest(a, b, direction), c, direction),
            &Core::Segment(half) => return self.center + farthest(half, -half, direction),
            Core::Box(half) => half.copysign(way()),
            &Core::Cylinder { half_height, radius } => {
                (way().with_y(0.0).normalize_or_zero() * radius).with_y(half_height.copysign(way().y))
            }
            Core::Hull(shape) => {
                let (points, way) = (shape.as_convex_polyhedron().map_or(&[][..], |hull| hull.points()), way());
                points.iter().map(|&point| DVec3::from(point)).reduce(|a, b| farthest(a, b, way)).unwrap_or_default()
            }
        };
        self.center + self.rotation * local
    }

    /// The box around its core.
    pub fn core_bounds(&self) -> Bounds {
        if let Core::Triangle([a, b, c]) = self.core {
            return Bounds { low: a.min(b).min(c), high: a.max(b).max(c) };
        }
        let reach = |sign: f64| DVec3::from_array([0, 1, 2].map(|axis| self.support(DVec3::AXES[axis] * sign)[axis]));
        Bounds { low: reach(-1.0), high: reach(1.0) }
    }

    /// `None` if their cores meet. `guess` is about the normal.
    pub fn separation(&self, other: &Self, guess: DVec3) -> Option<Separation> {
        const MOST_ROUNDS: usize = 48;
        const TOUCHING: f64 = 1e-6;
        const PRECISION: f64 = 1e-8;
        let corner = |towards: DVec3| {
            let of_other = other.support(towards);
            Corner { at: self.support(-towards) - of_other, of_other }
        };
        let mut simplex = Simplex::from_slice(&[(corner(guess), 1.0)]);
        let mut nearest = simplex[0].0.at;
        for _ in 0..MOST_ROUNDS {
            let distance = nearest.length();
            if distance < TOUCHING {
                return None;
            }
            let next = corner(nearest);
            if distance - next.at.dot(nearest) / distance <= PRECISION {
                break;
            }
            let grown = match simplex[..] {
                [(a, _)] => nearest_on_segment(next, a),
                [(a, _), (b, _)] => nearest_on_triangle(next, a, b),
                [(a, _), (b, _), (c, _), ..] => nearest_on_tetrahedron(next, a, b, c)?,
                [] => break,
            };
            if point_of(&grown).length_squared() >= nearest.length_squared() {
                break;
            }
            nearest = point_of(&grown);
            simplex = grown;
        }
        let normal = nearest.try_normalize()?;
        let point: DVec3 = simplex.iter().map(|(corner, share)| corner.of_other * *share).sum();
        Some(Separation {
            gap: nearest.length() - self.radius - other.radius,
            normal,
            point: point + normal * other.radius,
        })
    }
}

fn point_of(simplex: &Simplex) -> DVec3 {
    simplex.iter().map(|(corner, share)| corner.at * *share).sum()
}

fn nearer(a: Simplex, b: Simplex) -> Simplex {
    if point_of(&b).length_squared() < point_of(&a).length_squared() { b } else { a }
}

fn nearest_on_segment(a: Corner, b: Corner) -> Simplex {
    let along = b.at - a.at;
    let share = -a.at.dot(along) / along.length_squared();
    if share >= 1.0 {
        Simplex::from_slice(&[(b, 1.0)])
    } else if share > 0.0 {
        Simplex::from_slice(&[(a, 1.0 - share), (b, share)])
    } else {
        Simplex::from_slice(&[(a, 1.0)])
    }
}

/// `new` is the corner that was added last, which the nearest point always has a share of.
fn nearest_on_triangle(new: Corner, b: Corner, c: Corner) -> Simplex {
    let (to_b, to_c) = (b.at - new.at, c.at - new.at);
    let normal = to_b.cross(to_c);
    let of_b = to_c.cross(new.at).dot(normal) / normal.length_squared();
    let of_c = new.at.cross(to_b).dot(normal) / normal.length_squared();
    if of_b > 0.0 && of_c > 0.0 && of_b + of_c < 1.0 {
        return Simplex::from_slice(&[(new, 1.0 - of_b - of_c), (b, of_b), (c, of_c)]);
    }
    nearer(nearest_on_segment(new, b), nearest_on_segment(new, c))
}

/// `None` if the origin is inside.
fn nearest_on_tetrahedron(new: Corner, a: Corner, b: Corner, c: Corner) -> Option<Simplex> {
    let faces_origin = |&(first, second, opposite): &(Corner, Corner, Corner)| {
        let normal = (first.at - new.at).cross(second.at - new.at);
        normal.dot(new.at) * normal.dot(opposite.at - new.at) >= 0.0
    };
    let faces = [(a, b, c), (b, c, a), (c, a, b)].into_iter().filter(faces_origin);
    faces.map(|(first, second, _)| nearest_on_triangle(new, first, second)).reduce(nearer)
}

#[cfg(test)]
mod tests {
    use glam::{Quat, Vec3};
    use rapier3d::parry::query::contact;

    use super::*;

    #[test]
    fn it_agrees_with_parry_on_small_shapes() {
        let shapes = [
            SharedShape::ball(0.4),
            SharedShape::capsule_y(0.5, 0.3),
            SharedShape::cuboid(0.5, 0.2, 0.9),
            SharedShape::cylinder(0.6, 0.3),
        ];
        let mut dice = fastrand::Rng::with_seed(1);
        for round in 0..2000 {
            let mut vector = || Vec3::new(dice.f32(), dice.f32(), dice.f32()) * 4.0 - 2.0;
            let [here, there] = [(); 2].map(|()| Pose::from_parts(vector(), Quat::from_scaled_axis(vector())));
            let (one, other) = (&shapes[round % 4], &shapes[round / 4 % 4]);
            let wanted = contact(&here, &**one, &there, &**other, 100.0).unwrap().unwrap().dist;
            let found = Convex::of(one, &here).unwrap().separation(&Convex::of(other, &there).unwrap(), DVec3::Y);
            assert!(found.map_or(wanted < 1e-3, |found| (found.gap as f32 - wanted).abs() < 5e-3), "{round}: {wanted}");
        }
    }

    #[test]
    fn it_is_exact_over_a_huge_floor() {
        let floor = Convex::of(&SharedShape::cuboid(5e4, 0.5, 5e4), &Pose::translation(0.0, -0.5, 0.0)).unwrap();
        let walker = Convex::of(&SharedShape::capsule_y(0.5, 0.5), &Pose::translation(123.4, 1.25, -77.7)).unwrap();
        let found = walker.separation(&floor, DVec3::X).unwrap();
        assert!((found.gap - 0.25).abs() < 1e-7 && found.normal.distance(DVec3::Y) < 1e-7);
    }
}

//! A field, or one lane of it, as up to four numbers that can be blended. A rotation's are its degrees.

use glam::{DVec4, IVec4, Quat, Vec4};
use lindwurm_base::{Name, native};
use lindwurm_program::{Size, Storage, Type, Vector, rotation_from_degrees, rotation_to_degrees};
use lindwurm_vm::{Cell, ObjectId, Word};
use lindwurm_world::Store;

use super::AnimationError;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Bool,
    Int,
    Float,
    Vector(Vector),
}

impl Kind {
    pub fn of(ty: &Type) -> Option<Self> {
        Some(match ty.without_optional() {
            Type::Bool => Self::Bool,
            Type::Int => Self::Int,
            Type::Float => Self::Float,
            Type::Vector(vector) => Self::Vector(*vector),
            _ => return None,
        })
    }

    pub fn count(self) -> usize {
        match self {
            Self::Vector(Vector::Quat) => 3,
            Self::Vector(vector) => vector.lanes().len(),
            Self::Bool | Self::Int | Self::Float => 1,
        }
    }

    pub fn read(self, cell: Cell) -> DVec4 {
        match self {
            Self::Bool | Self::Int => DVec4::X * i64::read(cell) as f64,
            Self::Float => DVec4::X * f64::read(cell),
            Self::Vector(Vector::Quat) => rotation_to_degrees(Quat::read(cell)).extend(0.0).as_dvec4(),
            Self::Vector(vector) if vector.is_integer() => IVec4::read(cell).as_dvec4(),
            Self::Vector(_) => Vec4::read(cell).as_dvec4(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Channel {
    object: ObjectId,
    column: usize,
    kind: Kind,
    is_optional: bool,
    lane: Option<usize>,
}

impl Channel {
    /// What its numbers stand for.
    pub fn kind(self) -> Kind {
        if self.lane.is_some() { Kind::Float } else { self.kind }
    }

    pub fn object(self) -> ObjectId {
        self.object
    }

    /// Whether driving it leaves nothing of what the other does.
    pub fn covers(self, other: Self) -> bool {
        (self.object, self.column) == (other.object, other.column) && (self.lane.is_none() || self.lane == other.lane)
    }

    pub fn is_angle(self) -> bool {
        self.lane.is_some() && self.kind == Kind::Vector(Vector::Quat)
    }

    /// A value as markup writes it: one number serves for all lanes, and a colour may leave out its alpha.
    pub fn value(self, words: &[u64]) -> Result<DVec4, AnimationError> {
        let (count, is_color) = (self.kind().count(), self.kind() == Kind::Vector(Vector::Color));
        if !(words.len() == count || words.len() == 1 || is_color && words.len() == 3) {
            return Err(AnimationError::WrongCount { wanted: count, given: words.len() });
        }
        let lane = |lane: usize| match lane {
            3 if is_color && words.len() < 4 => 1.0,
            _ if lane >= count => 0.0,
            _ => f64::from_bits(words[lane % words.len()]),
        };
        Ok(DVec4::from_array([0, 1, 2, 3].map(lane)))
    }

    /// Follows a dotted path through named parts. `None` if a part on the way has been despawned.
    pub fn find(store: &Store, root: ObjectId, path: &str) -> Result<Option<Self>, AnimationError> {
        let (mut object, mut steps) = (root, path.split('.'));
        while store.is_live(object) {
            let Some(step) = steps.next() else { return Err(AnimationError::IsAPart(path.to_owned())) };
            let is_named = |name: Name| name.bare() == step;
            let mut fields = store.layout(object).columns.iter().map(|column| &column.field);
            if let Some(column) = fields.rposition(|field| is_named(field.key) && field.storage == Storage::Column) {
                return Self::of_column(store, object, column, steps, path).map(Some);
            }
            let parts = store.part_slots(object);
            match parts.iter().find(|&&part| store.name(part).is_some_and(is_named)) {
                Some(&part) => object = part,
                None if steps.next().is_some() && parts.iter().any(|&part| !store.exists(part)) => break,
                None => {
                    return Err(AnimationError::NoSuchField { object: store.describe(object), name: step.to_owned() });
                }
            }
        }
        Ok(None)
    }

    /// `rest` are the steps of `path` after the field, which may name a lane.
    fn of_column<'a>(
        store: &Store,
        object: ObjectId,
        column: usize,
        mut rest: impl Iterator<Item = &'a str>,
        path: &str,
    ) -> Result<Self, AnimationError> {
        let layout = store.layout(object);
        let field = &layout.columns[column].field;
        let kind = Kind::of(&field.ty).ok_or_else(|| AnimationError::NotBlendable(field.key, field.ty.clone()))?;
        if field.read_only || layout.is_a(native!("Record")) || store.is_bound(object, column) {
            return Err(AnimationError::NotWritable(field.key));
        }
        let mut lane = None;
        if let Some(wanted) = rest.next() {
            let lanes = if let Kind::Vector(vector) = kind { &vector.lanes()[..kind.count()] } else { &[] };
            lane = lanes.iter().position(|known| *known == wanted);
            if lane.is_none() || rest.next().is_some() {
                return Err(AnimationError::NoSuchLane(path.to_owned(), field.key));
            }
        }
        Ok(Self { object, column, kind, is_optional: field.ty.is_optional(), lane })
    }

    /// All lanes of the field. `none` reads as zero.
    fn whole(self, store: &Store) -> DVec4 {
        let cell = store.cell(self.object, self.column);
        if !self.is_optional {
            self.kind.read(cell)
        } else if bool::read(cell) {
            self.kind.read(cell.at(Size::WORD))
        } else {
            DVec4::ZERO
        }
    }

    pub fn sample(self, store: &Store) -> DVec4 {
        let whole = self.whole(store);
        self.lane.map_or(whole, |lane| DVec4::X * whole[lane])
    }

    pub fn drive(self, store: &mut Store, mut value: DVec4) -> Result<(), AnimationError> {
        if let Some(lane) = self.lane {
            let one = std::mem::replace(&mut value, self.whole(store)).x;
            // Past a quarter turn a pitch reads back folded, with yaw and roll half a turn off.
            let is_mirrored = ((one + value.x).rem_euclid(360.0) - 180.0).abs() < 45.0;
            if self.is_angle() && lane == 0 && value.z.abs() > 90.0 && is_mirrored {
                value += 180.0;
            }
            value[lane] = one;
        }
        if !value.as_vec4().is_finite() {
            return Err(AnimationError::NotFinite);
        }
        let mut cell = store.assign(self.object, self.column).map_err(AnimationError::Refused)?;
        if self.is_optional {
            cell.words[0] = 1;
            cell = cell.at(Size::WORD);
        }
        match self.kind {
            Kind::Bool => (value.x >= 0.5).write(cell),
            Kind::Int => (value.x.round() as i64).write(cell),
            Kind::Float => value.x.write(cell),
            Kind::Vector(Vector::Quat) => rotation_from_degrees(value.as_vec4().truncate()).write(cell),
            Kind::Vector(vector) if vector.is_integer() => value.round().as_ivec4().write(cell),
            Kind::Vector(_) => value.as_vec4().write(cell),
        }
        Ok(())
    }
}

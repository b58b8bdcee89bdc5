//! A field, or one lane of it, as up to four numbers that can be blended. A rotation's are its degrees.

use glam::{DVec4, IVec4, Quat, Vec4};
use lindwurm_base::{Name, native};
use lindwurm_program::{Size, Storage, Type, Vector, rotation_from_degrees, rotation_to_degrees};
use lindwurm_vm::{Cell, Host, ObjectId, Word};

use crate::World;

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
            _ => 1,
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
    pub fn value(self, words: &[u64]) -> Result<DVec4, String> {
        let (count, is_color) = (self.kind().count(), self.kind() == Kind::Vector(Vector::Color));
        if !(words.len() == count || words.len() == 1 || is_color && words.len() == 3) {
            return Err(format!("its field takes {count} numbers, not {}", words.len()));
        }
        let lane = |lane: usize| match lane {
            3 if is_color && words.len() < 4 => 1.0,
            _ if lane >= count => 0.0,
            _ => f64::from_bits(words[lane % words.len()]),
        };
        Ok(DVec4::from_array([0, 1, 2, 3].map(lane)))
    }
}

impl World {
    /// Follows a dotted path through named parts. `None` if a part on the way has been despawned.
    pub(super) fn channel(&self, root: ObjectId, path: &str) -> Result<Option<Channel>, String> {
        let (mut object, mut steps) = (root, path.split('.'));
        while let Some(step) = steps.next().filter(|_| self.is_live(object)) {
            let (layout, is_named) = (self.layout(object), |name: Name| name.bare() == step);
            let column = layout
                .columns
                .iter()
                .rposition(|column| is_named(column.field.key) && column.field.storage == Storage::Column);
            let Some(column) = column else {
                let parts = &self.ties(object).parts;
                match parts.iter().find(|&&part| self.name(part).is_some_and(is_named)) {
                    Some(&part) => object = part,
                    None if steps.next().is_some() && parts.iter().any(|&part| self.find(part).is_none()) => break,
                    None => return Err(format!("`{}` has no field or part `{step}`", self.describe(object))),
                }
                continue;
            };
            let field = &layout.columns[column].field;
            let kind =
                Kind::of(&field.ty).ok_or_else(|| format!("`{step}` is a `{}`, which cannot be blended", field.ty))?;
            if field.read_only || layout.is_a(native!("Record")) || self.is_bound(object, column) {
                return Err(format!("`{step}` is bound or read-only"));
            }
            let lanes = if let Kind::Vector(vector) = kind { &vector.lanes()[..kind.count()] } else { &[] };
            let lane = steps
                .next()
                .map(|lane| lanes.iter().position(|known| *known == lane).filter(|_| steps.next().is_none()));
            let lane =
                lane.map(|lane| lane.ok_or_else(|| format!("`{path}` names no lane of `{step}`"))).transpose()?;
            return Ok(Some(Channel { object, column, kind, is_optional: field.ty.is_optional(), lane }));
        }
        match self.is_live(object)
            && self.name(object).is_some_and(|name| object != root && path.ends_with(name.bare()))
        {
            true => Err(format!("`{path}` is a part, and not a field")),
            false => Ok(None),
        }
    }

    fn whole(&self, channel: Channel) -> DVec4 {
        let cell = self.cell(channel.object, channel.column);
        match channel.is_optional {
            true if cell.words[0] == 0 => DVec4::ZERO,
            true => channel.kind.read(cell.at(Size::WORD)),
            false => channel.kind.read(cell),
        }
    }

    pub(super) fn sample(&self, channel: Channel) -> DVec4 {
        channel.lane.map_or(self.whole(channel), |lane| DVec4::X * self.whole(channel)[lane])
    }

    pub(super) fn drive(&mut self, channel: Channel, mut value: DVec4) -> Result<(), String> {
        if let Some(lane) = channel.lane {
            let one = std::mem::replace(&mut value, self.whole(channel)).x;
            // Past a quarter turn a pitch reads back folded, with yaw and roll half a turn off.
            let is_mirrored = ((one + value.x).rem_euclid(360.0) - 180.0).abs() < 45.0;
            if channel.is_angle() && lane == 0 && value.z.abs() > 90.0 && is_mirrored {
                value += 180.0;
            }
            value[lane] = one;
        }
        if !value.as_vec4().is_finite() {
            return Err("a value is NaN or infinite".to_owned());
        }
        let mut cell = self.field_mut(channel.object, channel.column).map_err(|fault| fault.message())?;
        if channel.is_optional {
            cell.words[0] = 1;
            cell = cell.at(Size::WORD);
        }
        match channel.kind {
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

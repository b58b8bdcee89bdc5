//! The natives that belong to no feature.

mod entities;
mod grid_path;
mod leaves;
mod objects;
mod random;
mod reflection;
mod session;

pub(crate) use self::leaves::LEAVES;
use crate::native::Native;

pub(crate) const NATIVES: &[&[Native]] = &[
    entities::NATIVES,
    grid_path::NATIVES,
    objects::NATIVES,
    random::NATIVES,
    reflection::NATIVES,
    session::NATIVES,
    crate::tasks::NATIVES,
];

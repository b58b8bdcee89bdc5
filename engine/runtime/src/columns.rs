//! The engine's typed handles on native fields, bound to the schema by name at start-up.

use std::marker::PhantomData;

use glam::{Quat, Vec3};
use lindwurm_base::Name;
use lindwurm_program::Program;
use lindwurm_vm::ObjectId;

/// A native field that Rust reads as a `T`. Its column has the same number in every subclass.
pub struct Column<T>(pub(crate) usize, PhantomData<T>);

impl<T> Clone for Column<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Column<T> {}

impl Column<lindwurm_program::Value> {
    /// Of a string, list or map: the field as it lies, which can be had without a copy.
    pub fn unread(self) -> Column<lindwurm_vm::Ref> {
        Column(self.0, PhantomData)
    }
}

impl<T> Column<T> {
    pub fn number(self) -> usize {
        self.0
    }
    /// # Panics
    /// If the schema has no such field, which any test that starts a game would show.
    pub fn bind(program: &Program, class: &str, field: &str) -> Self {
        let column = program.column(Name::native(class), Name::native(field));
        Self(column.unwrap_or_else(|| panic!("the schema has no field `{class}.{field}`")), PhantomData)
    }
}

/// Declares structs of [`Column`]s. A field that is bound and never read is dead code, which the lints refuse.
#[macro_export]
macro_rules! columns {
    ($($vis:vis struct $name:ident for $class:ident { $($field:ident: $ty:ty),* $(,)? })*) => {$(
        #[derive(Clone, Copy)]
        $vis struct $name { $($vis $field: $crate::Column<$ty>),* }

        impl $name {
            $vis fn bind(program: &lindwurm_program::Program) -> Self {
                Self { $($field: $crate::Column::bind(program, stringify!($class), stringify!($field))),* }
            }
        }
    )*};
}

columns! {
pub(crate) struct GameColumns for Game { start: ObjectId, gravity: Vec3, script_budget: i64, first_gamepad_player: i64, loading_budget: i64 }
pub(crate) struct SceneColumns for Scene { paused: bool, despawn_below: Option<f32>, runs_paused: bool }
pub(crate) struct EntityColumns for Entity { position: Vec3, rotation: Quat, scale: Vec3, visible: bool, paused: bool, runs_paused: bool }
}

#[derive(Clone, Copy)]
pub(crate) struct Columns {
    pub game: GameColumns,
    pub scene: SceneColumns,
    pub entity: EntityColumns,
    pub physics: crate::physics::PhysicsColumns,
    pub places: crate::places::PlaceColumns,
    pub animation: crate::animation::AnimationColumns,
    pub terrain: crate::terrain::TerrainColumns,
    pub emitter: crate::particles::EmitterColumns,
    pub sound: crate::natives::sound::CountColumns,
    pub views: crate::views::ViewColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        Self {
            game: GameColumns::bind(program),
            scene: SceneColumns::bind(program),
            entity: EntityColumns::bind(program),
            physics: crate::physics::PhysicsColumns::bind(program),
            places: crate::places::PlaceColumns::bind(program),
            animation: crate::animation::AnimationColumns::bind(program),
            terrain: crate::terrain::TerrainColumns::bind(program),
            emitter: crate::particles::EmitterColumns::bind(program),
            sound: crate::natives::sound::CountColumns::bind(program),
            views: crate::views::ViewColumns::bind(program),
        }
    }
}

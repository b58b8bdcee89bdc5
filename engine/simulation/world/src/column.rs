//! Typed handles on native fields, bound to the schema by name.

use std::marker::PhantomData;

use lindwurm_base::Name;
use lindwurm_program::{Program, Value};
use lindwurm_vm::{Ref, SchemaType};

/// A native field that Rust reads as a `T`. Its column has the same index in every subclass.
pub struct Column<T>(usize, PhantomData<T>);

impl<T> Clone for Column<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Column<T> {}

impl<T> Column<T> {
    #[inline]
    pub fn index(self) -> usize {
        self.0
    }
}

impl<T: SchemaType> Column<T> {
    /// # Panics
    /// If the schema has no such field, or one of another type. Any test that starts a game shows that.
    pub fn bind(program: &Program, class: &str, field: &str) -> Self {
        let key = Name::native(field);
        let found = program.columns(Name::native(class)).enumerate().find(|(_, declared)| declared.key == key);
        let Some((index, declared)) = found else { panic!("the schema has no field `{class}.{field}`") };
        let (ty, own) = (&declared.ty, std::any::type_name::<T>());
        assert!(T::fits(ty), "`{class}.{field}` is a `{ty}` in the schema, which `{own}` does not stand for");
        Self(index, PhantomData)
    }
}

impl Column<Value> {
    /// The same string, list or map, to be read without a copy.
    pub fn shared(self) -> Column<Ref> {
        Column(self.0, PhantomData)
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

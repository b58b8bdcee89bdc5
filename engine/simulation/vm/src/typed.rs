//! Rust types that stand for the schema's, and the check that the two agree.

use std::marker::PhantomData;

use glam::{IVec2, IVec4, Quat, Vec2, Vec3, Vec4};
use lindwurm_base::{Name, SchemaEnum};
use lindwurm_program::{Signature, Size, Type, TypeVariable, Value, Vector};

use crate::{Cell, CellMut, Flat, ObjectId, Ref, Word};

/// A Rust type as which a field, an argument or a result is read or written.
pub trait SchemaType {
    /// Whether values of the schema's type can be read and written as this one.
    fn fits(ty: &Type) -> bool;
}

macro_rules! fits {
    ($($rust:ty: $schema:pat,)*) => {$(
        impl SchemaType for $rust {
            fn fits(ty: &Type) -> bool {
                matches!(ty, $schema)
            }
        }
    )*};
}

fits! {
    (): Type::Unit | Type::Never,
    bool: Type::Bool,
    i64: Type::Int,
    f32: Type::Float,
    f64: Type::Float,
    String: Type::String | Type::Path,
    Vec2: Type::Vector(Vector::Vec2),
    Vec3: Type::Vector(Vector::Vec3),
    Quat: Type::Vector(Vector::Quat),
    IVec2: Type::Vector(Vector::IVec2),
    // Unused lanes are zero, so the widest vectors can stand for narrower ones.
    Vec4: Type::Vector(Vector::Vec2 | Vector::Vec3 | Vector::Vec4 | Vector::Color) | Type::Variable(TypeVariable::Vec),
    IVec4: Type::Vector(Vector::IVec2 | Vector::IVec3) | Type::Variable(TypeVariable::IVec),
    Value: _,
}

macro_rules! fits_optional {
    ($($rust:ty),*) => {$(
        impl SchemaType for Option<$rust> {
            fn fits(ty: &Type) -> bool {
                matches!(ty, Type::Optional(inner) if <$rust>::fits(inner))
            }
        }
    )*};
}

fits_optional!(Text, bool, i64, f32, f64, IVec2, Vec2, Vec3, Vec4);

/// [`ObjectId::NONE`] stands for `none`.
impl SchemaType for ObjectId {
    fn fits(ty: &Type) -> bool {
        matches!(ty.without_optional(), Type::Object(_) | Type::Variable(TypeVariable::T))
    }
}

/// A class, or a word of an enum that has no [`Enum`] in Rust.
impl SchemaType for Option<Name> {
    fn fits(ty: &Type) -> bool {
        matches!(ty.without_optional(), Type::Class(_) | Type::Enum(_) | Type::Variable(TypeVariable::Enum))
    }
}

impl SchemaType for Ref {
    fn fits(ty: &Type) -> bool {
        matches!(ty, Type::String | Type::Path | Type::List(_) | Type::Map(_))
    }
}

/// A word of an enum that has just the words of `T`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Enum<T>(pub T);

impl<T: SchemaEnum> Word for Enum<T> {
    const SIZE: Size = Size::WORD;

    #[inline]
    fn read(cell: Cell) -> Self {
        let index = T::words().iter().position(|word| word.to_word() == cell.words[0]);
        Self(index.map_or_else(T::default, |index| T::ALL[index]))
    }

    fn write(self, cell: CellMut) {
        cell.words[0] = self.0.word().to_word();
    }
}

impl<T: SchemaEnum> SchemaType for Enum<T> {
    fn fits(ty: &Type) -> bool {
        let Type::Enum(declared) = ty else { return false };
        declared.words.len() == T::words().len() && T::words().iter().all(|word| declared.words.contains(word))
    }
}

/// A string, shared and not copied.
#[derive(Clone, Debug, Default)]
pub struct Text(pub Ref);

impl Text {
    pub fn as_str(&self) -> &str {
        self.0.text()
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl Word for Text {
    const SIZE: Size = Size::REF;

    fn read(cell: Cell) -> Self {
        Self(Ref::read(cell))
    }

    fn write(self, cell: CellMut) {
        self.0.write(cell);
    }
}

impl Word for Option<Text> {
    const SIZE: Size = Size { words: 1, refs: 1 };

    fn read(cell: Cell) -> Self {
        bool::read(cell).then(|| Text::read(cell))
    }

    fn write(self, mut cell: CellMut) {
        self.is_some().write(cell.again());
        self.unwrap_or_default().write(cell);
    }
}

impl SchemaType for Text {
    fn fits(ty: &Type) -> bool {
        String::fits(ty)
    }
}

/// A list, shared and not copied.
pub struct List<T>(pub Ref, PhantomData<T>);

impl<T: Word> List<T> {
    pub fn len(&self) -> usize {
        self.0.list_len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> Option<T> {
        let items = self.0.list().filter(|items| index < items.len)?;
        Some(T::read(items.cell(index, T::SIZE)))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + Clone {
        self.0.items(T::SIZE).map(T::read)
    }
}

impl<T: Word> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items = items.into_iter();
        let mut flat = Flat::default();
        flat.words.reserve(items.size_hint().0 * usize::from(T::SIZE.words));
        for item in items {
            item.write(flat.push_blank(T::SIZE));
        }
        Self(Ref::from_list(flat), PhantomData)
    }
}

impl<T> Word for List<T> {
    const SIZE: Size = Size::REF;

    fn read(cell: Cell) -> Self {
        Self(Ref::read(cell), PhantomData)
    }

    fn write(self, cell: CellMut) {
        self.0.write(cell);
    }
}

impl<T: SchemaType> SchemaType for List<T> {
    fn fits(ty: &Type) -> bool {
        matches!(ty, Type::List(item) if T::fits(item))
    }
}

/// A map with strings for keys, shared and not copied.
pub struct TextMap<T>(Ref, PhantomData<T>);

impl<T: Word> TextMap<T> {
    pub fn get(&self, key: &Text) -> Option<T> {
        self.0.entry(&key.0, T::SIZE).map(T::read)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Text, T)> {
        let entries = self.0.map().into_iter().flat_map(|map| map.entries(T::SIZE));
        entries.map(|(key, value)| (Text::read(key.cell(Size::REF)), T::read(value)))
    }
}

impl<T> Word for TextMap<T> {
    const SIZE: Size = Size::REF;

    fn read(cell: Cell) -> Self {
        Self(Ref::read(cell), PhantomData)
    }

    fn write(self, cell: CellMut) {
        self.0.write(cell);
    }
}

impl<T: SchemaType> SchemaType for TextMap<T> {
    fn fits(ty: &Type) -> bool {
        matches!(ty, Type::Map(entry) if String::fits(&entry.0) && T::fits(&entry.1))
    }
}

/// A parameter or a member as Rust declares it.
#[derive(Clone, Copy)]
pub struct Declared {
    pub name: &'static str,
    pub fits: fn(&Type) -> bool,
}

/// Whether a struct has just these members, in this order.
#[doc(hidden)]
pub fn struct_fits(ty: &Type, members: &[Declared]) -> bool {
    let Type::Struct(declared) = ty else { return false };
    declared.fields().len() == members.len()
        && declared
            .fields()
            .iter()
            .zip(members)
            .all(|(field, own)| field.name.as_str() == own.name && (own.fits)(&field.ty))
}

/// Declares Rust structs that stand for structs of the schema.
#[macro_export]
macro_rules! schema_struct {
    ($($(#[$attribute:meta])* $vis:vis struct $name:ident {
        $($(#[$member_attribute:meta])* $member:ident: $ty:ty),* $(,)?
    })*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        $vis struct $name { $($(#[$member_attribute])* $vis $member: $ty),* }

        impl $crate::Word for $name {
            const SIZE: $crate::Size = $crate::Size {
                words: 0 $(+ <$ty as $crate::Word>::SIZE.words)*,
                refs: 0 $(+ <$ty as $crate::Word>::SIZE.refs)*,
            };

            #[inline]
            fn read(cell: $crate::Cell) -> Self {
                let offset = &mut $crate::Size::default();
                Self { $($member: $crate::Word::read_next(cell, offset)),* }
            }

            #[inline]
            fn write(self, mut cell: $crate::CellMut) {
                let offset = &mut $crate::Size::default();
                $($crate::Word::write_next(self.$member, cell.again(), offset);)*
            }
        }

        impl $crate::SchemaType for $name {
            fn fits(ty: &$crate::Type) -> bool {
                $crate::struct_fits(ty, &[$($crate::declared!($member: $ty)),*])
            }
        }
    )*};
}

#[macro_export]
#[doc(hidden)]
macro_rules! declared {
    ($name:ident: $ty:ty) => {
        $crate::Declared { name: stringify!($name), fits: <$ty as $crate::SchemaType>::fits }
    };
}

/// Where a native function and its declaration in the schema differ.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Mismatch {
    #[error("it is not declared")]
    Undeclared,
    #[error("the schema gives it {schema} parameters, and Rust {rust}")]
    Count { schema: usize, rust: usize },
    #[error("the schema's parameter `{schema}` is called `{rust}` in Rust")]
    Name { schema: Name, rust: &'static str },
    #[error("the schema's parameter `{0}` is a `{1}`, which its Rust type does not stand for")]
    Parameter(Name, Type),
    #[error("the schema's result is a `{0}`, which its Rust type does not stand for")]
    Result(Type),
}

/// Compares a native function's parameters with the schema's. An underscore before a name does not count.
///
/// # Errors
/// The first difference.
pub fn check_parameters(own: &[Declared], signature: &Signature) -> Result<(), Mismatch> {
    if own.len() != signature.parameters.len() {
        return Err(Mismatch::Count { schema: signature.parameters.len(), rust: own.len() });
    }
    for (own, declared) in own.iter().zip(&signature.parameters) {
        if own.name.trim_start_matches('_') != declared.name.as_str() {
            return Err(Mismatch::Name { schema: declared.name, rust: own.name });
        }
        if !(own.fits)(&declared.ty) {
            return Err(Mismatch::Parameter(declared.name, declared.ty.clone()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use lindwurm_base::schema_enum;
    use lindwurm_program::{EnumType, Parameter, StructField, StructType};

    use super::*;

    schema_enum! { enum Side { Left, Right } }
    schema_struct! { struct Step { side: Enum<Side>, place: Vec3, count: i64 } }

    fn enum_of(words: &[&str]) -> Type {
        let words = words.iter().map(|word| Name::new(word)).collect();
        Type::Enum(Arc::new(EnumType { name: Name::new("Side"), words, former_words: Vec::new(), patched: 0 }))
    }

    #[test]
    fn an_enum_fits_by_its_words_in_any_order() {
        assert!(Enum::<Side>::fits(&enum_of(&["right", "left"])));
        assert!(!Enum::<Side>::fits(&enum_of(&["left", "right", "up"])));
        assert!(!Enum::<Side>::fits(&enum_of(&["left", "up"])));
    }

    #[test]
    fn a_struct_fits_by_its_members_names_and_types() {
        let struct_of = |last: &str, ty| {
            let members = [("side", enum_of(&["left", "right"])), ("place", Type::Vector(Vector::Vec3)), (last, ty)];
            let field = |(name, ty)| StructField::new(Name::new(name), ty);
            Type::Struct(Arc::new(StructType::new(
                Name::new("Step"),
                lindwurm_program::StructKind::Named,
                Vec::new(),
                members.map(field).into(),
            )))
        };
        assert!(Step::fits(&struct_of("count", Type::Int)));
        assert_eq!(Step::SIZE, struct_of("count", Type::Int).size());
        assert!(!Step::fits(&struct_of("number", Type::Int)));
        assert!(!Step::fits(&struct_of("count", Type::Float)));
    }

    #[test]
    fn a_list_gives_back_its_structs() {
        let step = |count| Step { side: Enum(Side::Right), place: Vec3::new(1.0, 2.0, 3.0), count };
        let list: List<Step> = (0..3).map(step).collect();
        let last = list.get(2).unwrap();
        assert_eq!((last.side.0, last.place.z, last.count), (Side::Right, 3.0, 2));
        assert!(list.get(3).is_none());
    }

    #[test]
    fn swapped_parameters_of_one_type_are_found() {
        let parameter = |name| Parameter { name: Name::new(name), ty: Type::Int, inout: false, default: None };
        let signature = Signature {
            parameters: ["low", "high"].map(parameter).into(),
            result: Type::Unit,
            is_async: false,
            generics: Vec::new(),
        };
        assert_eq!(check_parameters(&[declared!(low: i64), declared!(_high: i64)], &signature), Ok(()));
        let swapped = check_parameters(&[declared!(high: i64), declared!(low: i64)], &signature);
        assert_eq!(swapped, Err(Mismatch::Name { schema: Name::new("low"), rust: "high" }));
        let retyped = check_parameters(&[declared!(low: f64), declared!(high: i64)], &signature);
        assert_eq!(retyped, Err(Mismatch::Parameter(Name::new("low"), Type::Int)));
    }
}

//! The functions, methods and computed fields that are written in Rust and need the world. The schema declares each, and
//! it is bound by its key: `Class.member` for a member, and the name with the parameters' types for a function.

use std::sync::{LazyLock, Once};

use lindwurm_base::Name;
use lindwurm_program::{Callee, ItemKind, Parameter, Program, Signature, Storage, Type, Value};
use lindwurm_vm::{
    Declared, Mismatch, NativeFrame, ObjectId, Outcome, Registers, SchemaType, Word, Work, check_parameters,
};
use rustc_hash::FxHashMap;

use crate::features::DECLARATIONS;
use crate::run::Run;
use crate::{World, library};

pub(crate) struct Native<Body = fn(&mut Run, &NativeFrame) -> Outcome> {
    pub key: &'static str,
    /// A member's first is the object.
    pub parameters: &'static [Declared],
    pub result_fits: fn(&Type) -> bool,
    pub body: Body,
}

/// A native of plain values that runs no code. The machine calls it from its inner loop.
pub(crate) type Leaf = Native<fn(&mut World, &mut Registers) -> Outcome>;

/// A [`Native`] from its key and a closure. That takes the [`Run`], the [`NativeFrame`], and then the parameters by the
/// schema's names. Its body gives the result, and may use `?` or `return Err(…)` for a run-time error.
macro_rules! native_fn {
    ($key:literal, |$run:pat_param, $frame:pat_param $(, $name:ident: $ty:ty)*| -> $result:ty $body:block) => {
        $crate::native::Native {
            key: $key,
            parameters: &[$(lindwurm_vm::declared!($name: $ty)),*],
            result_fits: <$result as lindwurm_vm::SchemaType>::fits,
            body: |run, frame| {
                let _index = &mut (0..);
                $(let $name = <$ty as $crate::native::Argument>::take(run, frame, _index.next().unwrap_or(0))?;)*
                let result: $result = {
                    let ($run, $frame) = (&mut *run, frame);
                    $body
                };
                $crate::native::NativeResult::give(result, run, frame)
            },
        }
    };
    ($key:literal, |$run:pat_param, $frame:pat_param $(, $name:ident: $ty:ty)*| $body:expr) => {
        $crate::native::native_fn!($key, |$run, $frame $(, $name: $ty)*| -> () { $body })
    };
}
pub(crate) use native_fn;

/// A type that a parameter of [`native_fn`] can have.
pub(crate) trait Argument: SchemaType {
    type Value;

    fn take(run: &mut Run, frame: &NativeFrame, index: usize) -> Outcome<Self::Value>;
}

impl<T: Word + SchemaType> Argument for T {
    type Value = T;

    #[inline]
    fn take(run: &mut Run, frame: &NativeFrame, index: usize) -> Outcome<T> {
        Ok(run.machine.arguments(frame).get(index))
    }
}

/// A parameter that arrives as an [`ObjectId`]. A dead object is a run-time error.
pub(crate) struct Existing;

impl SchemaType for Existing {
    fn fits(ty: &Type) -> bool {
        matches!(ty, Type::Object(_))
    }
}

impl Argument for Existing {
    type Value = ObjectId;

    #[inline]
    fn take(run: &mut Run, frame: &NativeFrame, index: usize) -> Outcome<ObjectId> {
        let id = run.machine.arguments(frame).get(index);
        run.world.store.check_exists(id)?;
        Ok(id)
    }
}

/// A parameter whose type each call decides. It arrives as its index, for [`Arguments`](lindwurm_vm::Arguments).
/// As a result, it says that the body has written that.
pub(crate) struct Generic;

impl SchemaType for Generic {
    fn fits(_: &Type) -> bool {
        true
    }
}

impl Argument for Generic {
    type Value = usize;

    fn take(_: &mut Run, _: &NativeFrame, index: usize) -> Outcome<usize> {
        Ok(index)
    }
}

/// A type that the result of [`native_fn`] can have.
pub(crate) trait NativeResult {
    fn give(self, run: &mut Run, frame: &NativeFrame) -> Outcome;
}

impl<T: Word> NativeResult for T {
    #[inline]
    fn give(self, run: &mut Run, frame: &NativeFrame) -> Outcome {
        run.machine.arguments(frame).give(self)
    }
}

impl NativeResult for Generic {
    fn give(self, _: &mut Run, _: &NativeFrame) -> Outcome {
        Ok(())
    }
}

/// A result of any type, written as the schema declares it.
pub(crate) struct AnyValue(pub Value);

impl SchemaType for AnyValue {
    fn fits(_: &Type) -> bool {
        true
    }
}

impl NativeResult for AnyValue {
    fn give(self, run: &mut Run, frame: &NativeFrame) -> Outcome {
        run.machine.arguments(frame).give_value(&self.0)
    }
}

static NATIVES: LazyLock<Vec<(Name, &Native)>> = LazyLock::new(|| {
    let tables = library::NATIVES.iter().copied().chain(DECLARATIONS.iter().map(|feature| feature.natives));
    tables.flatten().map(|native| (Name::new(native.key), native)).collect()
});

/// The key of every function that the runtime supplies.
pub fn native_keys() -> impl Iterator<Item = Name> {
    NATIVES.iter().map(|(key, _)| *key).chain(library::LEAVES.iter().map(|leaf| Name::new(leaf.key)))
}

pub(crate) fn find(key: Name) -> Option<usize> {
    NATIVES.iter().position(|(known, _)| *known == key)
}

#[inline]
pub(crate) fn call(index: usize, run: &mut Run, frame: &NativeFrame) -> Outcome {
    // What making one object counts as against the budget.
    const TURNS_OF_AN_OBJECT: usize = 40;
    let (next_serial, dying) = (run.world.store.next_serial(), run.world.store.dying().len());
    let outcome = (NATIVES[index].1.body)(run, frame);
    let made = (run.world.store.next_serial().0 - next_serial.0) as usize;
    frame.spend(Work::Turns(TURNS_OF_AN_OBJECT * made + run.world.store.dying().len().saturating_sub(dying)));
    outcome
}

/// The schema's signature for each key. A member's has the object first, as `this`.
fn declared_signatures(program: &Program) -> FxHashMap<Name, Signature> {
    let parameter = |name, ty| Parameter { name: Name::new(name), ty, inout: false, default: None };
    let mut signatures = FxHashMap::default();
    for item in program.unordered_items().filter(|item| item.name.is_native()) {
        if let ItemKind::Function(overloads) = &item.kind {
            for (signature, callee, _) in overloads {
                if let Callee::Native { key, .. } = callee {
                    signatures.insert(*key, Signature::clone(signature));
                }
            }
        }
        for class in &item.classes {
            let mut add_member = |key, parameters: &[Parameter], result: &Type| {
                let parameters = [&[parameter("this", Type::Object(class.key))], parameters].concat();
                signatures.insert(key, Signature::plain(parameters, result.clone()));
            };
            for method in &class.behaviour.methods {
                if let Callee::Native { key, .. } = method.callee {
                    add_member(key, &method.signature.parameters, &method.signature.result);
                }
            }
            for field in class.fields.iter().filter(|field| field.storage == Storage::Computed) {
                let key = format!("{}.{}", class.key, field.key);
                add_member(Name::new(&key), &[], &field.ty);
                add_member(Name::new(&format!("{key}=")), &[parameter("value", field.ty.clone())], &Type::Unit);
            }
        }
    }
    signatures
}

impl<Body> Native<Body> {
    fn check(&self, signatures: &FxHashMap<Name, Signature>) -> Result<(), Mismatch> {
        // The compiler makes calls of these by itself, and the schema does not declare them.
        if self.key.starts_with('#') {
            return Ok(());
        }
        let signature = signatures.get(&Name::new(self.key)).ok_or(Mismatch::Undeclared)?;
        check_parameters(self.parameters, signature)?;
        if (self.result_fits)(&signature.result) { Ok(()) } else { Err(Mismatch::Result(signature.result.clone())) }
    }
}

/// Compares every native with its declaration, once in a process.
///
/// # Panics
/// If any differs, which any test that starts a game shows.
pub(crate) fn check_against_schema(program: &Program) {
    static CHECKED: Once = Once::new();
    CHECKED.call_once(|| {
        let signatures = declared_signatures(program);
        let natives = NATIVES.iter().map(|(_, native)| (native.key, native.check(&signatures)));
        let leaves = library::LEAVES.iter().map(|leaf| (leaf.key, leaf.check(&signatures)));
        let of_machine = lindwurm_vm::plain_library_parameters()
            .filter_map(|(key, parameters)| Some((key.as_str(), check_parameters(parameters, signatures.get(&key)?))));
        let describe = |(key, outcome): (&str, Result<(), Mismatch>)| Some(format!("`{key}`: {}", outcome.err()?));
        let mismatches: Vec<_> = natives.chain(leaves).chain(of_machine).filter_map(describe).collect();
        assert!(mismatches.is_empty(), "natives differ from the schema:\n{}", mismatches.join("\n"));
    });
}

use lindwurm_base::Name;
use lindwurm_program::Program;

use crate::{Cell, CellMut, Fault, Host, Machine, NativeFrame, ObjectId, Objects, Outcome};

/// The host of constants. They can name top-level objects, each by the number of its name, and cannot look into them.
#[derive(Default)]
pub struct NoWorld(Program);

fn no_world<T>() -> Outcome<T> {
    Err(Fault::new("it depends on the running game"))
}

impl Objects for NoWorld {
    fn is_alive(&self, object: ObjectId) -> bool {
        object != ObjectId::NONE
    }

    fn describe(&self, object: ObjectId) -> String {
        Name::from_word(object.0).map_or(String::new(), |name| name.to_string())
    }
}

impl Host for NoWorld {
    fn program(&self) -> &Program {
        &self.0
    }

    fn global(&mut self, name: Name) -> Outcome<ObjectId> {
        Ok(ObjectId(name.to_word()))
    }

    fn class_of(&self, _: ObjectId) -> Outcome<(usize, Name)> {
        no_world()
    }

    fn is_a(&self, _: ObjectId, _: Name) -> bool {
        false
    }

    fn field(&mut self, _: ObjectId, _: usize) -> Outcome<Cell<'_>> {
        no_world()
    }

    fn field_mut(&mut self, _: ObjectId, _: usize) -> Outcome<CellMut<'_>> {
        no_world()
    }

    fn part(&mut self, _: ObjectId, _: usize) -> Outcome<ObjectId> {
        no_world()
    }

    fn encloser(&self, _: ObjectId) -> Outcome<ObjectId> {
        no_world()
    }

    fn native(&self, _: Name) -> Option<usize> {
        None
    }

    fn call_native(&mut self, _: usize, _: &mut Machine, _: &NativeFrame) -> Outcome {
        no_world()
    }
}

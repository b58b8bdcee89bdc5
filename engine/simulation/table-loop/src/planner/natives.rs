//! The natives that change nothing but the object itself.

use glam::Vec3;
use lindwurm_base::{Name, name};
use lindwurm_program::Type;
use lindwurm_program::code::NativeCall;
use lindwurm_vm::linked::TURNS_OF_A_HOST_CALL;
use lindwurm_vm::{CellMut, Word, lanes_function};

use super::Planner;
use crate::plan::{Fact, Question, Register, SCRATCH, Step};
use crate::{Obstacle, arithmetic};

impl Planner<'_> {
    /// The arguments lie from `frame` on. A method that is called on the object has no `call`.
    pub(super) fn native(&mut self, key: Name, call: Option<&NativeCall>, frame: Register) -> Result<(), Obstacle> {
        let (rotation, result) = (self.store.entity_columns().rotation.index(), frame + 1);
        let fact = match (key.as_str(), self.plan.steps.last()) {
            ("first(class)", Some(&Step::Constant { to, bits })) if to == frame => {
                Name::from_word(bits).map(Fact::First)
            }
            ("count(class)", Some(&Step::Constant { to, bits })) if to == frame => {
                Name::from_word(bits).map(Fact::Count)
            }
            ("Game.tick_count", _) => Some(Fact::TickCount),
            _ => None,
        };
        let is_a_host_call = matches!(key.as_str(), "first(class)" | "count(class)" | "alive(Object?)");
        self.emit(Step::Spend(if is_a_host_call { TURNS_OF_A_HOST_CALL } else { 1 }));
        if let Some(fact) = fact {
            self.overwrite(result, 1);
            self.emit(Step::Fact { to: result, fact: self.plan.facts.len() });
            self.plan.facts.push(fact);
            return Ok(());
        }
        if let Some((function, call)) = lanes_function(key).zip(call) {
            let used = if let Type::Vector(vector) = call.result { vector.lanes().len() as u8 } else { 4 };
            let parameters: u16 = call.parameters.iter().map(|ty| ty.size().words).sum();
            self.overwrite(frame + usize::from(parameters), call.result.size().words.into());
            self.emit(Step::Call { frame, function, used });
            return Ok(());
        }
        match key.as_str() {
            "alive(Object?)" => self.ask((result, 1), frame, Question::IsAlive),
            "Entity.parent" | "Component.owner" => {
                self.plan.reads_poses = true;
                self.ask((result, 1), frame, Question::Parent { is_needed: key == name!("Component.owner") });
            }
            "Entity.world_position" => {
                self.pose(frame);
                self.copy(result, SCRATCH, 2);
            }
            "Entity.world_rotation" => {
                self.pose(frame);
                self.copy(result, SCRATCH + 2, 2);
            }
            "Entity.forward" => {
                let function = lanes_function(name!("operator_multiply(quat,vec3)")).ok_or(Obstacle::Calls(key))?;
                let mut forward = [0; 2];
                Vec3::NEG_Z.write(CellMut { words: &mut forward, refs: &mut [] });
                self.pose(frame);
                self.constant(SCRATCH + 4, forward[0]);
                self.constant(SCRATCH + 5, forward[1]);
                self.emit(Step::Call { frame: SCRATCH + 2, function, used: 3 });
                self.copy(result, SCRATCH + 6, 2);
            }
            "Entity.rotate" if self.is_self(frame) => {
                let own = self.own(rotation).register;
                self.copy(SCRATCH, own, 2);
                self.copy(SCRATCH + 2, frame + 1, 3);
                self.emit(Step::Call { frame: SCRATCH, function: arithmetic::rotate, used: 4 });
                self.assign((rotation, 0), SCRATCH + 5, 2);
            }
            "Entity.look_at" if self.is_self(frame) => {
                let otherwise = self.label();
                self.pose(frame);
                self.arrive_at(otherwise);
                self.emit(Step::LookAt { point: frame + 1, otherwise });
                self.assign((rotation, 0), SCRATCH + 2, 2);
                self.place(otherwise);
            }
            _ => return Err(Obstacle::Calls(key)),
        }
        Ok(())
    }

    /// Leaves an entity's position and rotation in the scene in the scratch registers.
    fn pose(&mut self, entity: Register) {
        self.plan.reads_poses = true;
        if !self.is_self(entity) {
            return self.ask((SCRATCH, 4), entity, Question::Pose);
        }
        let columns = self.store.entity_columns();
        for (at, column) in
            [columns.position.index(), columns.rotation.index(), columns.scale.index()].into_iter().enumerate()
        {
            let own = self.own(column).register;
            self.copy(SCRATCH + 2 * at, own, 2);
        }
        self.emit(Step::OwnPose);
    }
}

//! What a handler reads of the world beside its own object's fields.

use lindwurm_base::Name;
use lindwurm_vm::lanes::{self, Lanes, Mask, lanes_in};
use lindwurm_vm::{ObjectId, looking};
use lindwurm_world::turning::facing_within;
use lindwurm_world::{Pose, Reader, TableId};

use crate::Obstacle;
use crate::plan::{ARGUMENTS, Plan, Question, Register, SCRATCH};

pub(crate) struct Surroundings<'a> {
    pub reader: Reader<'a>,
    pub plan: &'a Plan,
    pub table: TableId,
    /// Each of the plan's, with the turns that asking for it takes beyond the call.
    pub facts: smallvec::SmallVec<[(u64, u64); 8]>,
    /// A field of their pose that the objects assign.
    pub moves: Option<Name>,
}

impl Surroundings<'_> {
    pub fn ask(
        &self,
        registers: &mut [Lanes],
        active: Mask,
        (to, object): (Register, Register),
        question: &Question,
    ) -> Result<(), Obstacle> {
        // Most ask about one and the same object, which the lane before has found.
        let mut last: Option<(u64, usize, usize)> = None;
        for lane in lanes_in(active) {
            let id = registers[object][lane];
            match last {
                Some((known, first, words)) if known == id => {
                    for register in &mut registers[to..to + words] {
                        register[lane] = register[first];
                    }
                }
                _ => last = Some((id, lane, self.answer(ObjectId(id), question, &mut registers[to..], lane)?)),
            }
        }
        Ok(())
    }

    /// Gives how many words it has written.
    fn answer(&self, id: ObjectId, question: &Question, to: &mut [Lanes], lane: usize) -> Result<usize, Obstacle> {
        let reader = &self.reader;
        let word = match question {
            Question::Field(asked, words) => {
                let field = self.plan.foreign[*asked];
                if reader.table_of(id) == Some(self.table)
                    && self.plan.assigned().any(|own| own.field.column == field.column)
                {
                    return Err(Obstacle::SharedField(field.key));
                }
                let found = reader.field(id, *asked, field.words).ok_or(Obstacle::Fails)?;
                for (register, &word) in to.iter_mut().zip(&found[words.clone()]) {
                    register[lane] = word;
                }
                return Ok(words.len());
            }
            Question::Pose => {
                reader.table_of(id).ok_or(Obstacle::Fails)?;
                write_pose(to, lane, self.pose(None, id)?);
                return Ok(4);
            }
            Question::Part(slot) => reader.part(id, *slot),
            Question::Encloser => reader.encloser(id),
            Question::IsAlive => Some(ObjectId(reader.is_alive(id).into())),
            Question::Parent { is_needed } => reader.parent(id).and_then(|parent| {
                reader.entity_chain(parent).next().map(|_| parent).or((!is_needed).then_some(ObjectId::NONE))
            }),
        };
        to[0][lane] = word.ok_or(Obstacle::Fails)?.0;
        Ok(1)
    }

    /// Of an entity, or of what has this pose within that.
    fn pose(&self, inner: Option<Pose>, entity: ObjectId) -> Result<Pose, Obstacle> {
        let mut is_shared = false;
        let chain = self.reader.entity_chain(entity).inspect(|(table, _)| is_shared |= *table == self.table);
        let pose = Pose::of_chain(inner.into_iter().chain(chain.map(|(_, pose)| pose)));
        self.moves.filter(|_| is_shared).map_or(Ok(pose), |field| Err(Obstacle::SharedField(field)))
    }

    fn parent(&self, registers: &[Lanes], lane: usize) -> ObjectId {
        self.reader.parent(ObjectId(registers[ARGUMENTS][lane])).unwrap_or_default()
    }

    pub fn own_pose(&self, registers: &mut [Lanes], active: Mask) -> Result<(), Obstacle> {
        for lane in lanes_in(active) {
            let (parent, own) = (self.parent(registers, lane), &mut registers[SCRATCH..]);
            let (position, rotation, scale) =
                (lanes::read(own, lane), lanes::read(&own[2..], lane), lanes::read(&own[4..], lane));
            write_pose(own, lane, self.pose(Some(Pose { position, rotation, scale }), parent)?);
        }
        Ok(())
    }

    /// Gives the lanes that have turned.
    pub fn look_at(&self, registers: &mut [Lanes], active: Mask, point: Register) -> Result<Mask, Obstacle> {
        let mut turned = 0;
        for lane in lanes_in(active) {
            let [point, own] = [point, SCRATCH].map(|register| lanes::read::<glam::Vec3>(&registers[register..], lane));
            if let Some(facing) = looking(point - own, glam::Vec3::Y) {
                let rotation = facing_within(self.pose(None, self.parent(registers, lane))?, facing);
                lanes::write(&mut registers[SCRATCH + 2..], lane, rotation.ok_or(Obstacle::Fails)?);
                turned |= 1 << lane;
            }
        }
        Ok(turned)
    }
}

fn write_pose(to: &mut [Lanes], lane: usize, pose: Pose) {
    lanes::write(to, lane, pose.position);
    lanes::write(&mut to[2..], lane, pose.rotation);
}

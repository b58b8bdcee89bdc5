//! Makes a [`Plan`] of a class's handlers.

mod natives;

use std::collections::BTreeMap;

use lindwurm_base::Name;
use lindwurm_program::code::{Function, Op, Reg, Symbol, SymbolIndex};
use lindwurm_program::{Callee, Reference, Size};
use lindwurm_vm::linked::{TURNS_OF_A_HANDLER, turns_of_ops};
use lindwurm_vm::values;
use lindwurm_world::{Layout, Store};

use crate::Obstacle;
use crate::arithmetic::{self, Operand};
use crate::plan::{
    ARGUMENTS, FRAMES, Field, Label, Operation, OwnField, Plan, Question, Register, SCRATCH, Step, Test,
};

const MOST_STEPS: usize = 4000;
const DEEPEST_CALL: usize = 6;

/// The registers that are sure to hold the object itself. `None` where no lane can come.
type Selves = Option<Vec<Register>>;

struct Planner<'a> {
    store: &'a Store,
    layout: &'a Layout,
    plan: Plan,
    selves: Selves,
    /// Of each label, by the jumps to it so far.
    arrivals: Vec<Selves>,
}

struct Frame<'a> {
    function: &'a Function,
    base: Register,
    depth: usize,
}

impl Frame<'_> {
    fn at(&self, register: Reg) -> Register {
        self.base + usize::from(register)
    }

    fn symbol(&self, index: SymbolIndex) -> &Symbol {
        &self.function.symbols[index.index()]
    }
}

/// The event's fields take so many words.
pub(crate) fn plan(store: &Store, layout: &Layout, event: Name, words: usize) -> Plan {
    let plan = Plan { registers: ARGUMENTS + 1 + words, ..Plan::default() };
    let mut planner = Planner { store, layout, plan, selves: Some(vec![ARGUMENTS]), arrivals: Vec::new() };
    for handler in layout.handlers.iter().filter(|handler| handler.event == event) {
        let end = planner.label();
        if let Some((state, column)) = handler.state.zip(layout.state) {
            let own = planner.own(column).register;
            planner.branch(own, (SCRATCH, Some(state.to_word())), arithmetic::SAME, false, end);
        }
        planner.copy(0, ARGUMENTS, (1 + words).min(FRAMES));
        planner.emit(Step::Spend(TURNS_OF_A_HANDLER));
        planner.inline(&Frame { function: &handler.function, base: 0, depth: 0 });
        planner.place(end);
    }
    Plan { labels: planner.arrivals.len(), ..planner.plan }
}

impl Planner<'_> {
    fn emit(&mut self, step: Step) {
        if self.selves.is_some() {
            self.plan.steps.push(step);
        }
    }

    fn stop(&mut self, obstacle: Obstacle) {
        self.emit(Step::Stop(obstacle));
        self.selves = None;
    }

    fn is_self(&self, register: Register) -> bool {
        self.selves.as_ref().is_some_and(|selves| selves.contains(&register))
    }

    fn overwrite(&mut self, first: Register, count: usize) {
        if let Some(selves) = &mut self.selves {
            selves.retain(|register| !(first..first + count).contains(register));
        }
    }

    fn label(&mut self) -> Label {
        self.arrivals.push(None);
        self.arrivals.len() - 1
    }

    fn arrive_at(&mut self, label: Label) {
        if let Some(selves) = &self.selves {
            self.arrivals[label].get_or_insert_with(|| selves.clone()).retain(|register| selves.contains(register));
        }
    }

    fn jump(&mut self, label: Label) {
        self.arrive_at(label);
        self.emit(Step::Jump(label));
        self.selves = None;
    }

    fn place(&mut self, label: Label) {
        self.arrive_at(label);
        self.selves = self.arrivals[label].take();
        self.emit(Step::Label(label));
    }

    fn constant(&mut self, to: Register, bits: u64) {
        self.overwrite(to, 1);
        self.emit(Step::Constant { to, bits });
    }

    fn copy(&mut self, to: Register, from: Register, count: usize) {
        // The two may overlap.
        for word in (0..count).map(|word| if to < from { word } else { count - 1 - word }) {
            let is_self = self.is_self(from + word);
            self.overwrite(to + word, 1);
            self.selves.iter_mut().filter(|_| is_self).for_each(|selves| selves.push(to + word));
            self.emit(Step::Copy { to: to + word, from: from + word });
        }
    }

    fn compute(&mut self, to: Register, a: Register, b: Register, operation: Operation) {
        self.overwrite(to, 1);
        self.emit(Step::Compute { to, a, b, operation });
    }

    /// The second operand is a register, which may first get a constant.
    fn branch(&mut self, a: Register, (b, bits): (Register, Option<u64>), test: Test, when: bool, label: Label) {
        if let Some(bits) = bits {
            self.constant(b, bits);
        }
        self.arrive_at(label);
        self.emit(Step::Branch { a, b, test, when, label });
    }

    fn ask(&mut self, (to, count): (Register, usize), object: Register, question: Question) {
        self.overwrite(to, count);
        self.emit(Step::Ask { to, object, question });
    }

    fn own(&mut self, column: usize) -> &mut OwnField {
        let known = self.plan.own.iter().position(|own| own.field.column == column);
        let at = known.unwrap_or_else(|| {
            let declared = &self.layout.columns[column];
            let field = Field { key: declared.field.key, column, words: declared.size.words.into() };
            self.plan.own.push(OwnField { field, register: self.plan.registers, is_assigned: false });
            self.plan.registers += field.words;
            self.plan.own.len() - 1
        });
        &mut self.plan.own[at]
    }

    /// Some words of one of the object's fields, from an offset on.
    fn assign(&mut self, (column, offset): (usize, usize), from: Register, count: usize) {
        if self.layout.columns[column].is_pause {
            return self.stop(Obstacle::Pauses);
        }
        let own = self.own(column);
        own.is_assigned = true;
        let to = own.register + offset;
        self.copy(to, from, count);
        self.emit(Step::Assigned(self.plan.assignments.len()));
        self.plan.assignments.push(column);
    }

    fn inline(&mut self, frame: &Frame) {
        let is_too_long = self.plan.steps.len() + frame.function.ops.len() > MOST_STEPS;
        if is_too_long || frame.depth > DEEPEST_CALL || frame.at(frame.function.frame.words) > FRAMES {
            return self.stop(Obstacle::TooLong);
        }
        let (mut labels, end) = (BTreeMap::new(), self.label());
        for (index, &op) in frame.function.ops.iter().enumerate() {
            if let Some(label) = labels.remove(&index) {
                self.place(label);
            }
            if self.selves.is_none() {
                continue;
            }
            match { op }.target_mut().map(|target| target.index()) {
                Some(target) if target <= index => self.stop(Obstacle::Loop),
                Some(target) => {
                    let label = *labels.entry(target).or_insert_with(|| self.label());
                    self.jump_op(frame, op, label);
                }
                None if op == (Op::Return {}) => self.jump(end),
                None => self.op(frame, op).unwrap_or_else(|obstacle| self.stop(obstacle)),
            }
        }
        self.place(end);
    }

    fn jump_op(&mut self, frame: &Frame, op: Op, label: Label) {
        match (op, arithmetic::test(op)) {
            (_, Some((a, Operand::Register(b), test, when))) => {
                self.branch(frame.at(a), (frame.at(b), None), test, when, label);
            }
            (_, Some((a, Operand::Constant(bits), test, when))) => {
                self.branch(frame.at(a), (SCRATCH, Some(bits)), test, when, label);
            }
            (Op::JumpAlive { object, when, .. }, _) => {
                self.ask((SCRATCH + 1, 1), frame.at(object), Question::IsAlive);
                self.branch(SCRATCH + 1, (SCRATCH, Some(1)), arithmetic::SAME, when, label);
            }
            (Op::Jump { .. }, _) => self.jump(label),
            _ => self.stop(Obstacle::AsksForAClass),
        }
    }

    fn op(&mut self, frame: &Frame, op: Op) -> Result<(), Obstacle> {
        if let Some((to, a, b, operation)) = arithmetic::operation(op) {
            let b = match b {
                Operand::Register(b) => frame.at(b),
                Operand::Constant(bits) => {
                    self.constant(SCRATCH, bits);
                    SCRATCH
                }
            };
            self.compute(frame.at(to), frame.at(a), b, operation);
            return Ok(());
        }
        match op {
            Op::Constant { to, bits } => self.constant(frame.at(to), bits),
            Op::Name { to, name } => self.constant(frame.at(to), name.to_word()),
            Op::Global { to, name } => self.constant(frame.at(to), self.store.global(name).ok_or(Obstacle::Fails)?.0),
            Op::Literal { to, symbol } => self.literal(frame.at(to.words), frame.symbol(symbol))?,
            Op::Copy { to, from } => self.copy(frame.at(to), frame.at(from), 1),
            Op::CopyWords { to, from, count } => self.copy(frame.at(to), frame.at(from), count.into()),
            // No lane has come past an op that makes a reference.
            Op::DropRefs { .. } => {}
            Op::AddVector { to, a, b } | Op::SubVector { to, a, b } => {
                let adds = matches!(op, Op::AddVector { .. });
                let operation = if adds { arithmetic::ADD_HALVES } else { arithmetic::SUBTRACT_HALVES };
                // The result's first word may be an operand's second.
                let first = if to == a + 1 || to == b + 1 { SCRATCH } else { frame.at(to) };
                self.compute(first, frame.at(a), frame.at(b), operation);
                self.compute(frame.at(to + 1), frame.at(a + 1), frame.at(b + 1), operation);
                self.copy(frame.at(to), first, usize::from(first == SCRATCH));
            }
            Op::RequireFinite { from, vector } => {
                let check = if vector { arithmetic::VECTOR_IS_FINITE } else { arithmetic::FLOAT_IS_FINITE };
                self.compute(SCRATCH, frame.at(from), frame.at(from + u16::from(vector)), check);
            }
            Op::GetField { to, object, symbol, offset, count } => {
                let (field, offset) = (self.field(frame.symbol(symbol))?, usize::from(offset));
                self.read(frame.at(to), frame.at(object), field, offset..offset + usize::from(count));
            }
            Op::SetField { from, object, symbol, offset, count } => {
                let field = self.field(frame.symbol(symbol))?;
                if !self.is_self(frame.at(object)) {
                    return Err(Obstacle::AssignsToAnother(field.key));
                }
                self.assign((field.column, offset.into()), frame.at(from), count.into());
            }
            Op::Part { to, object, index } => {
                self.ask((frame.at(to), 1), frame.at(object), Question::Part(index as usize));
            }
            Op::Encloser { to, object, .. } => self.ask((frame.at(to), 1), frame.at(object), Question::Encloser),
            Op::Call { symbol, frame: at }
            | Op::CallVirtual { symbol, frame: at }
            | Op::CallNative { symbol, frame: at } => {
                self.call(frame, frame.symbol(symbol), at)?;
            }
            Op::CallValue { .. } | Op::Close { .. } => return Err(Obstacle::CallsAValue),
            _ => return Err(Obstacle::Collection),
        }
        Ok(())
    }

    fn literal(&mut self, to: Register, symbol: &Symbol) -> Result<(), Obstacle> {
        let Symbol::Literal(value, ty) = symbol else { return Err(Obstacle::Fails) };
        if ty.size().refs > 0 {
            return Err(Obstacle::Collection);
        }
        let mut resolve = |reference: &Reference| {
            if let Reference::Global(name) = reference {
                self.store.global(*name).unwrap_or_default()
            } else {
                Default::default()
            }
        };
        for (register, bits) in (to..).zip(values::flatten(ty, value, &mut resolve).words) {
            self.constant(register, bits);
        }
        Ok(())
    }

    fn field(&self, symbol: &Symbol) -> Result<Field, Obstacle> {
        let &Symbol::Field { class, field, size } = symbol else { return Err(Obstacle::Fails) };
        let column = self.store.program().column(class, field).ok_or(Obstacle::Fails)?;
        Ok(Field { key: field, column, words: size.words.into() })
    }

    fn read(&mut self, to: Register, object: Register, field: Field, words: std::ops::Range<usize>) {
        // After `as`, code may read a subclass's field of the object, in a branch that this class never takes.
        let is_own = self.layout.columns.get(field.column).is_some_and(|own| own.field.key == field.key);
        if is_own && self.is_self(object) {
            let own = self.own(field.column).register;
            return self.copy(to, own + words.start, words.len());
        }
        let foreign = &mut self.plan.foreign;
        let at = foreign
            .iter()
            .position(|known| (known.key, known.column, known.words) == (field.key, field.column, field.words));
        let at = at.unwrap_or(foreign.len());
        foreign.resize(foreign.len().max(at + 1), field);
        self.ask((to, words.len()), object, Question::Field(at, words));
    }

    fn call(&mut self, caller: &Frame, symbol: &Symbol, at: Size) -> Result<(), Obstacle> {
        let (program, base) = (self.store.program(), caller.at(at.words));
        let method = |class, key| program.method(class, key).map(|method| &method.callee).ok_or(Obstacle::Fails);
        let callee = match symbol {
            Symbol::Native(call) => return self.native(call.key, Some(call), base),
            Symbol::Function(name) => program.function(*name).ok_or(Obstacle::Fails)?,
            Symbol::Instance(id) => program.code(id).ok_or(Obstacle::Fails)?,
            Symbol::Virtual { method, .. } if !self.is_self(base) => return Err(Obstacle::Calls(*method)),
            Symbol::Virtual { method: key, .. } | Symbol::Exact { method: key, .. } => {
                let class = if let Symbol::Exact { class, .. } = symbol { *class } else { self.layout.class.key };
                match method(class, *key)? {
                    Callee::Script(function) => function,
                    Callee::Native { key, .. } => return self.native(*key, None, base),
                }
            }
            Symbol::Literal(..) | Symbol::Field { .. } | Symbol::Path(_) | Symbol::Format(_) | Symbol::Site(_) => {
                return Err(Obstacle::Fails);
            }
        };
        self.emit(Step::Spend(turns_of_ops(callee.ops.len())));
        self.inline(&Frame { function: callee, base, depth: caller.depth + 1 });
        Ok(())
    }
}

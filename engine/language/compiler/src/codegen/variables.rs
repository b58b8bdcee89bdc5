//! Which registers hold a value at each point: what a task keeps while it waits, and what a debugger shows.

use std::sync::Arc;

use lindwurm_base::{Name, name};
use lindwurm_program::code::{Local, Slot, Target, WaitPoint, WaitSlot};
use lindwurm_program::{Site, Size, Type, Value, Variable, Wait};

use crate::inner_code::Marker;
use crate::typed::{Kind, LocalId, Typed, Waiting};

#[derive(Clone)]
struct Held {
    slot: Slot,
    ty: Type,
    /// `None` for a value on its way through an expression.
    local: Option<LocalId>,
    /// Its place among [`Variables::named`].
    named: Option<usize>,
    /// The literal that it was given.
    first_value: Option<Value>,
}

struct Point {
    call: Target,
    wait: Wait,
    result: Slot,
    is_tail: bool,
    /// Each with the first op that may run while it is held, after the call.
    held: Vec<(Held, u32)>,
}

pub(super) struct Variables {
    pub may_wait: bool,
    locals: Vec<Variable>,
    last_use: Vec<Option<u32>>,
    held: Vec<Held>,
    named: Vec<Local>,
    points: Vec<Point>,
    marker: Marker,
}

impl Variables {
    pub fn new(locals: Vec<Variable>, may_wait: bool) -> Self {
        let last_use = vec![None; locals.len()];
        Self {
            may_wait,
            locals,
            last_use,
            held: Vec::new(),
            named: Vec::new(),
            points: Vec::new(),
            marker: Marker::default(),
        }
    }

    pub fn type_of(&self, local: LocalId) -> &Type {
        &self.locals[local].ty
    }

    pub fn count(&self) -> usize {
        self.held.len()
    }

    pub fn hold(&mut self, slot: Slot, ty: &Type) {
        self.held.push(Held { slot, ty: ty.clone(), local: None, named: None, first_value: None });
    }

    /// Holds a parameter, or what a lambda has captured.
    pub fn hold_given(&mut self, local: LocalId, slot: Slot) -> Variable {
        self.hold(slot, &Type::Unit);
        self.name(local, Target(0));
        self.locals[local].clone()
    }

    /// Makes the value that was held last a local's.
    pub fn name_last(&mut self, local: LocalId, value: Option<&Typed>, here: Target) {
        let is_named = !self.locals[local].name.as_str().starts_with('#');
        if is_named {
            self.name(local, here);
        }
        if let Some(held) = self.held.last_mut() {
            (held.local, held.ty) = (Some(local), self.locals[local].ty.clone());
            if let Some(Kind::Literal(value)) = value.filter(|_| is_named && self.may_wait).map(|value| &value.kind) {
                held.first_value = Some(value.clone());
            }
        }
    }

    fn name(&mut self, local: LocalId, here: Target) {
        let (Some(held), variable) = (self.held.last_mut(), self.locals[local].clone()) else { return };
        (held.local, held.named, held.ty) = (Some(local), Some(self.named.len()), variable.ty.clone());
        self.named.push(Local { variable, slot: held.slot, ops: here.0..u32::MAX });
    }

    pub fn release(&mut self, count: usize, here: Target) {
        for named in self.held.drain(count.min(self.held.len())..).filter_map(|held| held.named) {
            self.named[named].ops.end = here.0;
        }
    }

    /// What has been changed before a wait has no value that a task could be given in its stead.
    pub fn note_change(&mut self, mut place: &Typed) {
        while let Kind::Member { of, .. } | Kind::Element { of, .. } | Kind::Lane { of, .. } = &place.kind {
            place = of;
        }
        if let Kind::Local(local) = place.kind
            && self.may_wait
            && let Some(held) = self.held.iter_mut().rfind(|held| held.local == Some(local))
        {
            held.first_value = None;
        }
    }

    pub fn note_use(&mut self, local: LocalId, here: Target) {
        self.last_use[local] = Some(here.0);
    }

    /// `loops` are those around the call, outermost first: the first op of each, and how many values are held outside it.
    pub fn wait_at(
        &mut self,
        (statement, call): (Target, Target),
        waiting: &Waiting,
        result: (Slot, &Type),
        loops: &[(u32, usize)],
    ) {
        let since =
            |at: usize| loops.iter().find(|&&(_, outside)| at < outside).map_or(statement.0, |&(start, _)| start);
        let held = self.held.iter().enumerate().filter(|(_, held)| held.ty.size() != Size::ZERO);
        let held = held.map(|(at, held)| (held.clone(), since(at))).collect();
        let mark = self.marker.mark(waiting.surroundings);
        let wait = Wait { mark, callee: waiting.callee, result: result.1.clone(), seconds: waiting.seconds };
        self.points.push(Point { call, wait, result: result.0, is_tail: waiting.is_tail, held });
    }

    pub fn finish(mut self, entry: &Site, end: u32) -> (Vec<WaitPoint>, Vec<Local>) {
        self.release(0, Target(end));
        let finished = |point: &Point| {
            let kept = point.held.iter().map(|(held, since)| self.kept(held, *since));
            let (variables, slots) = kept.unzip();
            let site = Arc::new(Site { wait: Some(point.wait.clone()), variables, ..entry.clone() });
            WaitPoint { call: point.call, site, slots, result: point.result, is_tail: point.is_tail }
        };
        (self.points.iter().map(finished).collect(), self.named)
    }

    /// A variable is kept even if nothing reads it after the wait, since an edit may add a read.
    fn kept(&self, held: &Held, since: u32) -> (Variable, WaitSlot) {
        let (name, is_needed) = match held.local.map(|local| (local, self.locals[local].name)) {
            Some((local, name)) if held.named.is_some() => {
                (name, name == name!("self") || self.last_use[local].is_some_and(|last| last >= since))
            }
            Some((_, name)) if name != name!("#") => (name, true),
            _ => (Name::new(&format!("#{}", held.ty)), true),
        };
        let stand_in = if is_needed { held.first_value.clone() } else { Some(Value::None) };
        (Variable { name, ty: held.ty.clone() }, WaitSlot { slot: held.slot, stand_in })
    }
}

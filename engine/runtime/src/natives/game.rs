//! Scenes, saves, chance, input and `print`.

use glam::Vec2;
use lindwurm_base::Name;
use lindwurm_program::Value;
use lindwurm_vm::{Fault, NativeFrame, ObjectId, Outcome, Ref, Work};
use rand_pcg::rand_core::Rng;

use super::{Table, getter};
use crate::game::Run;
use crate::input::ActionState;
use crate::{Input, Request, World};

const LONGEST_SLOT_NAME: usize = 64;

pub(super) const ALL: Table = &[
    ("Game.scene", |run, frame| getter(run, frame, |world, _| world.scene)),
    ("Game.pointer", |run, frame| {
        getter(run, frame, |world, _| Vec2::from(world.input.pointer.map(|parts| Input::share(parts) as f32)))
    }),
    ("load(Scene)", |run, frame| {
        let scene = run.receiver(frame)?;
        run.world.request_scene(scene)
    }),
    ("save(string)", |run, frame| slot(run, frame).and_then(|slot| run.world.request(Request::Save(slot)))),
    ("restore(string)", |run, frame| slot(run, frame).and_then(|slot| run.world.request(Request::Restore(slot)))),
    ("delete_save(string)", |run, frame| slot(run, frame).and_then(|slot| run.world.request(Request::Delete(slot)))),
    ("quit()", |run, _| run.world.request(Request::Quit)),
    ("print(T)", |run, frame| {
        let line = run.machine.arguments(frame).shown(0, run.world)?;
        frame.spend(Work::Copied(line.len()));
        run.world.outbox.print(line);
        Ok(())
    }),
    ("random_int(int,int)", |run, frame| {
        let (low, high): (i64, i64) = (run.argument(frame, 0), run.argument(frame, 1));
        if low >= high {
            return Err(Fault::new(format!("there is no number from {low} up to, and without, {high}")));
        }
        run.machine.arguments(frame).give(low.wrapping_add_unsigned(run.world.below(high.abs_diff(low))))
    }),
    ("pick_random(list)", |run, frame| {
        let mut arguments = run.machine.arguments(frame);
        let (items, lindwurm_program::Type::List(item)) = (arguments.get::<Ref>(0), arguments.ty(0)) else {
            return Ok(());
        };
        let chosen = items
            .list()
            .filter(|list| list.len > 0)
            .map(|list| list.cell(run.world.below(list.len as u64) as usize, item.size()));
        arguments.give_optional(chosen, item)
    }),
    ("shuffle(list)", |run, frame| {
        let mut order: Vec<usize> = (0..run.argument::<Ref>(frame, 0).list_len()).collect();
        (1..order.len()).rev().for_each(|last| order.swap(last, run.world.below(last as u64 + 1) as usize));
        frame.spend(Work::Turns(order.len()));
        run.machine.arguments(frame).reorder(order);
        Ok(())
    }),
    ("Action.pressed", |run, frame| getter(run, frame, |world, id| world.action(id).any(|(_, state)| state.pressed))),
    ("Action.held", |run, frame| getter(run, frame, |world, id| world.action(id).any(|(_, state)| state.held))),
    ("Action.released", |run, frame| getter(run, frame, |world, id| world.action(id).any(|(_, state)| state.released))),
    ("Action.of", |run, frame| {
        let (id, player) = (run.receiver(frame)?, run.argument::<i64>(frame, 1));
        let state = run
            .world
            .action(id)
            .find(|&(whose, _)| i64::from(whose) == player)
            .map(|(_, state)| state)
            .unwrap_or_default();
        let fields = [("pressed", state.pressed), ("held", state.held), ("released", state.released)];
        run.machine
            .arguments(frame)
            .give_value(&Value::Struct(fields.map(|(name, value)| (Name::new(name), Value::Bool(value))).into()))
    }),
    ("Axis.value", |run, frame| {
        getter(run, frame, |world, id| world.axis(id).fold(0.0, |sum, (_, value)| sum + value).clamp(-1.0, 1.0))
    }),
    ("Axis.of", |run, frame| {
        let player = run.argument::<i64>(frame, 1);
        getter(run, frame, |world, id| {
            world.axis(id).find(|&(whose, _)| i64::from(whose) == player).map_or(0.0, |(_, value)| value)
        })
    }),
];

impl World {
    /// From 0 up to 1.
    pub(crate) fn chance(&mut self) -> f64 {
        (self.random.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub(crate) fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.random.next_u64()) * u128::from(limit)) >> 64) as u64
    }

    fn action(&self, id: ObjectId) -> impl Iterator<Item = (u8, ActionState)> {
        let name = self.name(id);
        self.input
            .actions
            .iter()
            .filter(move |((action, _), _)| Some(*action) == name)
            .map(|(&(_, player), &state)| (player, state))
    }

    fn axis(&self, id: ObjectId) -> impl Iterator<Item = (u8, f64)> {
        let name = self.name(id);
        self.input
            .axes
            .iter()
            .filter(move |((axis, _), _)| Some(*axis) == name)
            .map(|(&(_, player), &parts)| (player, Input::share(parts)))
    }
}

/// A slot becomes a file's name, so it can hold nothing that leads out of the folder of saves.
fn slot(run: &mut Run, frame: &NativeFrame) -> Outcome<String> {
    let slot: String = run.argument(frame, 0);
    let is_plain = slot.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, ' ' | '-' | '_'));
    if is_plain && (1..=LONGEST_SLOT_NAME).contains(&slot.chars().count()) {
        return Ok(slot);
    }
    Err(Fault::new(format!("a slot's name has 1 to {LONGEST_SLOT_NAME} letters, digits, spaces, `-` and `_`")))
}

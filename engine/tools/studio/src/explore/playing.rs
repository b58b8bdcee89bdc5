//! Makes moves in a game, and notices what comes of them.

use std::rc::Rc;
use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_driver::SnippetKind;
use lindwurm_player::{Bookmark, Session, Stop, pressing};
use lindwurm_program::code::Function;
use lindwurm_runtime::{Checkpointer, Input, ViewInput};
use rustc_hash::FxHashMap;

use super::Event;
use super::moves::Move;

/// A game that means its characters to fall puts them back sooner than this.
pub(super) const IS_IN_THE_LEVEL: &str = "all(builtin.Character).all(|it| it.air_time < 6 or it.velocity.y > -10)";

/// Code sees the names of its scene, so it is compiled for each, and may fit only some.
struct Condition {
    code: String,
    compiled: FxHashMap<Option<Name>, Result<Arc<Function>, String>>,
}

pub(super) struct Player<'d> {
    pub session: Session<'d>,
    /// All that it has played.
    pub ticks: u64,
    checkpointer: Checkpointer,
    is_in_the_level: Condition,
    goal: Option<Condition>,
}

impl Condition {
    fn new(code: String) -> Self {
        Self { code, compiled: FxHashMap::default() }
    }

    fn holds(&mut self, session: &mut Session) -> Option<bool> {
        let scene = session.world().store.name(session.world().store.scene());
        let function =
            self.compiled.entry(scene).or_insert_with(|| session.compile(&self.code, SnippetKind::Expectation));
        Some(session.game.evaluate(function.as_ref().ok()?).ok()?.as_str().is_none_or(str::is_empty))
    }
}

impl<'d> Player<'d> {
    pub fn new(mut session: Session<'d>, goal: Option<String>) -> Self {
        (session.quiet, session.hides_prints) = (true, true);
        session.deal_with_outbox();
        let (is_in_the_level, goal) = (Condition::new(IS_IN_THE_LEVEL.to_owned()), goal.map(Condition::new));
        Self { session, ticks: 0, checkpointer: Checkpointer::default(), is_in_the_level, goal }
    }

    pub fn bookmark(&mut self) -> Rc<Bookmark> {
        self.session.bookmark(&mut self.checkpointer).into()
    }

    pub fn resume(&mut self, bookmark: &Bookmark) {
        self.session.resume(bookmark);
    }

    pub fn events(&mut self) -> Vec<Event> {
        let mut events: Vec<_> = self.session.failures.drain(..).map(|report| Event::Error(report.into())).collect();
        events.extend((self.is_in_the_level.holds(&mut self.session) == Some(false)).then_some(Event::Fall));
        let is_reached = self.goal.as_mut().and_then(|goal| goal.holds(&mut self.session)) == Some(true);
        events.extend(is_reached.then_some(Event::Reached));
        events
    }

    /// Stops at the first tick in which something that `counts` is noticed. Gives the moves that could be made, and what that was.
    pub fn play(
        &mut self,
        moves: impl IntoIterator<Item = Move>,
        counts: impl Fn(&Event) -> bool,
    ) -> (Vec<Move>, Vec<Event>) {
        let mut played = Vec::new();
        for next in moves {
            let Move::Step(ticks) = next else {
                played.extend(self.give(&next).is_ok().then_some(next));
                continue;
            };
            for tick in 1..=ticks {
                self.session.step();
                self.ticks += 1;
                let mut events = self.events();
                events.retain(&counts);
                if !events.is_empty() || self.session.wants_to_quit {
                    played.push(Move::Step(tick));
                    return (played, events);
                }
            }
            played.push(next);
        }
        (played, Vec::new())
    }

    fn give(&mut self, input: &Move) -> Result<(), String> {
        let session = &mut self.session;
        match *input {
            Move::Tilt(axis, value) => session.give(Input::tilt(axis, 1, value.into())),
            Move::Press(action) => pressing::press(session, action, 1),
            Move::Hold(action) => pressing::hold(session, action, 1),
            Move::Release(action) => pressing::release(session, action, 1),
            Move::Navigate(key, _) => session.give(Input::View(ViewInput::Navigate { key, player: 1 })),
            Move::Click(ref code) => session.click(code)?,
            Move::Drag(ref from, ref to) => {
                // A drag that fails halfway has moved the pointer, which no Test would repeat.
                let before = session.bookmark(&mut self.checkpointer);
                session.drag(from, to).inspect_err(|_| session.resume(&before))?;
            }
            Move::Point(at) => session.point(at.map(|hundredths| f32::from(hundredths) / 100.0)),
            Move::ClickAtPointer => session.click_at_pointer(),
            Move::Step(_) => {}
        }
        Ok(())
    }

    pub fn require_a_sound_condition(&self) -> Result<(), Stop> {
        let Some(goal) = self.goal.as_ref().filter(|goal| goal.compiled.values().all(Result::is_err)) else {
            return Ok(());
        };
        let why = goal.compiled.values().filter_map(|it| it.as_ref().err()).min().cloned().unwrap_or_default();
        Err(Stop::Content(Some(format!("`{}` fits none of the scenes that were reached: {why}", goal.code))))
    }
}

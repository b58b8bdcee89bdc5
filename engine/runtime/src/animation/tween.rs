//! Tweens and keyframe tracks.

use glam::DVec4;
use lindwurm_base::{Name, native};
use lindwurm_program::{Blueprint, Size, Vector, rotation_from_degrees, rotation_to_degrees};
use lindwurm_vm::{Cell, Fault, Flat, NativeFrame, ObjectId, Outcome, Ref, Work, ease};

use super::Phase;
use super::channel::Kind;
use crate::game::Run;
use crate::layout::Role;
use crate::lifecycle::Batch;
use crate::natives::Table;
use crate::{Column, World, columns};

columns! {
    pub(super) struct TweenColumns for Tween {
        animates: Ref, target: ObjectId, from: Ref, to: Ref, relative: bool, seconds: f64, easing: Option<Name>,
        auto_despawn: bool, origin: Ref,
    }
    pub(super) struct AnimationColumns for Animation { target: ObjectId }
    pub(super) struct TrackColumns for AnimationTrack { animates: Ref, keys: Ref, easing: Option<Name>, stepped: bool }
}

pub(super) const NATIVES: Table = &[("tween(Object,string,T,float,Easing)", tween)];

/// What making a Tween counts as against the budget, and what comparing it with another does.
const TURNS_OF_A_TWEEN: usize = 200;
const TURNS_OF_A_RIVAL: usize = 10;

fn numbers(value: DVec4, count: usize) -> Ref {
    let words = value.to_array()[..count].iter().map(|lane| lane.to_bits()).collect();
    Ref::from_list(Flat { len: count, words, refs: Vec::new() })
}

fn tween(run: &mut Run, frame: &NativeFrame) -> Outcome {
    let (target, world) = (run.receiver(frame)?, &mut *run.world);
    let (mut arguments, columns, program) =
        (run.machine.arguments(frame), world.columns.animation.tween, world.program.clone());
    let channel = world.channel(target, arguments.text(1)).map_err(Fault::new)?;
    let given = Kind::of(arguments.ty(2)).filter(|_| !arguments.ty(2).is_optional());
    let fits = |given: &Kind| channel.is_none_or(|channel| given.count() == 1 || *given == channel.kind());
    let given = given
        .filter(fits)
        .ok_or_else(|| Fault::new(format!("`{}` cannot be taken to a `{}`", arguments.text(1), arguments.ty(2))))?;
    let holder = if world.role(target) == Some(Role::Entity) {
        target
    } else if world.role(target) == Some(Role::Component) {
        world.parent(target)
    } else if std::iter::successors(world.find(target), |inner| world.find(inner.parent)).any(|at| at.id == world.scene)
    {
        world.scene
    } else {
        // It outlives the scene, and so must its Tween.
        world.game
    };
    // A rival hangs on the object that it moves, or on one that it reaches that from.
    let moved = channel.and_then(|channel| world.find(channel.object()));
    let mut holders: Vec<_> = std::iter::successors(moved, |inner| world.find(inner.parent)).map(|at| at.id).collect();
    if !holders.contains(&holder) {
        holders.push(holder);
    }
    let candidates = world.tweens_on(&holders);
    frame.spend(Work::Turns(TURNS_OF_A_TWEEN + TURNS_OF_A_RIVAL * candidates.len()));
    for other in candidates {
        let subject = world.subject(other, columns.target);
        let is_rival = world.get(other, columns.auto_despawn)
            && world
                .channel(subject, world.text(other, columns.animates))
                .is_ok_and(|theirs| channel.zip(theirs).is_some_and(|(own, theirs)| own.covers(theirs)));
        if is_rival {
            world.despawn(other);
        }
    }
    let blueprint = Blueprint::of_class(&program, native!("Tween")).ok_or_else(Fault::dead_object)?;
    world.check_room()?;
    let id = world.create(&blueprint, holder, ObjectId::NONE, &mut Batch::default());
    world.object_mut(id).started = true;
    world.set(id, columns.target, target);
    world.set(id, columns.animates, arguments.get(1));
    world.set(id, columns.to, numbers(given.read(arguments.cell(2)), given.count()));
    world.set(id, columns.seconds, Some(arguments.get::<f64>(3)).filter(|seconds| seconds.is_finite()).unwrap_or(0.0));
    world.set(id, columns.easing, arguments.get(4));
    world.set(id, columns.auto_despawn, true);
    if channel.is_none() {
        world.despawn(id);
    }
    arguments.give(id)
}

fn eased(world: &World, id: ObjectId, column: Column<Option<Name>>, share: f64) -> f64 {
    match world.get(id, column).map_or("", Name::as_str) {
        _ if share >= 1.0 => 1.0,
        "linear" => share,
        curve => ease(curve, share as f32).into(),
    }
}

impl World {
    /// A playback's `target`, or else what it is on.
    fn subject(&self, id: ObjectId, target: Column<ObjectId>) -> ObjectId {
        Some(self.get(id, target)).filter(|&target| target != ObjectId::NONE).unwrap_or(self.parent(id))
    }

    /// A playback whose target is gone stops, since a save would hold that as none.
    fn has_lost(&mut self, id: ObjectId, target: Column<ObjectId>) -> bool {
        let is_lost = !lindwurm_vm::Objects::is_alive(self, self.subject(id, target));
        if is_lost {
            self.set(id, self.columns.animation.playback.playing, false);
        }
        is_lost
    }

    pub(super) fn play_tween(&mut self, id: ObjectId) -> Result<Option<Phase>, String> {
        let columns = self.columns.animation.tween;
        if self.has_lost(id, columns.target) {
            return Ok(None);
        }
        let Some(phase) = self.advance(id, self.get(id, columns.seconds)) else { return Ok(None) };
        let Some(channel) = self.channel(self.subject(id, columns.target), self.text(id, columns.animates))? else {
            return Ok(Some(phase));
        };
        let is_given = !self.words(id, columns.from).is_empty();
        if !is_given && (phase.is_beginning || self.words(id, columns.origin).len() != channel.kind().count()) {
            self.set(id, columns.origin, numbers(self.sample(channel), channel.kind().count()));
        }
        let from = channel.value(self.words(id, if is_given { columns.from } else { columns.origin }))?;
        let (to, share) = (channel.value(self.words(id, columns.to))?, eased(self, id, columns.easing, phase.share));
        let value = if self.get(id, columns.relative) {
            from + to * share
        } else if channel.kind() == Kind::Vector(Vector::Quat) && !is_given {
            // From wherever it happens to face, the short way round is meant.
            let [from, to] = [from, to].map(|degrees| rotation_from_degrees(degrees.as_vec4().truncate()));
            rotation_to_degrees(from.slerp(to, share as f32)).extend(0.0).as_dvec4()
        } else if channel.is_angle() && !is_given {
            from + DVec4::X * ((to.x - from.x + 180.0).rem_euclid(360.0) - 180.0) * share
        } else {
            from * (1.0 - share) + to * share
        };
        self.drive(channel, value).map(|()| Some(phase))
    }

    pub(super) fn play_tracks(&mut self, id: ObjectId) -> Result<Option<Phase>, String> {
        let (columns, target) = (self.columns.animation.track, self.columns.animation.animation.target);
        if self.has_lost(id, target) {
            return Ok(None);
        }
        let time_of = |key: Cell| key.refs[0].words().first().map_or(0.0, |&time| f64::from_bits(time));
        let last = |track| self.get(track, columns.keys).items(Size::REF).next_back().map(time_of);
        let tracks = self.ties(id).parts.iter().copied().filter(|&track| self.is_live(track));
        let seconds = tracks.filter_map(last).fold(0.0, f64::max);
        let Some(phase) = self.advance(id, seconds) else { return Ok(None) };
        let now = phase.share * seconds;
        for slot in 0..self.ties(id).parts.len() {
            let Some(track) = Some(self.ties(id).parts[slot]).filter(|&track| self.is_live(track)) else { continue };
            let Some(channel) = self.channel(self.subject(id, target), self.text(track, columns.animates))? else {
                continue;
            };
            let keys = self.get(track, columns.keys);
            let Some(keys) = keys.list().filter(|keys| keys.len > 0) else { continue };
            let next = keys.refs.partition_point(|key| {
                key.words().first().is_none_or(|&time| f64::from_bits(time) <= now + super::SLACK)
            });
            let [before, after] = [next.saturating_sub(1), next.min(keys.len - 1)].map(|at| keys.cell(at, Size::REF));
            let value = |key: Cell| channel.value(key.refs[0].words().get(1..).unwrap_or_default());
            let span = time_of(after) - time_of(before);
            let is_held = span <= 0.0 || channel.kind() == Kind::Bool || self.get(track, columns.stepped);
            let share = if is_held {
                0.0
            } else {
                eased(self, track, columns.easing, ((now - time_of(before)) / span).max(0.0))
            };
            self.drive(channel, value(before)?.lerp(value(after)?, share))?;
        }
        Ok(Some(phase))
    }
}

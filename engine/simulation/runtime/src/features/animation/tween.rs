//! Tweens and keyframe tracks.

use glam::DVec4;
use lindwurm_base::{Name, native};
use lindwurm_program::{Blueprint, Type, Vector, rotation_from_degrees, rotation_to_degrees};
use lindwurm_vm::{Cell, Fault, List, ObjectId, Objects, Outcome, Text, Work, ease};
use lindwurm_world::{Batch, Column, Role, Store, columns};

use super::channel::{Channel, Kind};
use super::playback::{Progress, advance};
use super::{Animation, AnimationError, SLACK};
use crate::World;

columns! {
    pub(super) struct TweenColumns for Tween {
        animates: Text, target: ObjectId, from: List<f64>, to: List<f64>, relative: bool, seconds: f64, easing: Option<Name>,
        auto_despawn: bool, origin: List<f64>,
    }
    pub(super) struct AnimationColumns for Animation { target: ObjectId }
    pub(super) struct TrackColumns for AnimationTrack {
        animates: Text, keys: List<List<f64>>, easing: Option<Name>, stepped: bool,
    }
}

/// What making a Tween counts as against the budget, and what comparing it with another does.
const TURNS_OF_A_TWEEN: usize = 200;
const TURNS_OF_A_RIVAL: usize = 10;

/// Where a call of `tween` takes its field, and how.
pub(super) struct Goal<'a> {
    pub ty: &'a Type,
    pub value: Cell<'a>,
    pub seconds: f64,
    pub easing: Option<Name>,
}

fn numbers(value: DVec4, count: usize) -> List<f64> {
    value.to_array().into_iter().take(count).collect()
}

/// The library's `tween`. It ends the tweens of earlier calls that move the same.
pub(super) fn start(
    world: &mut World,
    target: ObjectId,
    field: Text,
    goal: Goal,
    spend: impl Fn(Work),
) -> Outcome<ObjectId> {
    let (store, animation) = (&mut world.store, &mut world.features.animation);
    let columns = animation.tween;
    let channel = Channel::find(store, target, field.as_str()).map_err(|why| Fault::new(why.to_string()))?;
    let fits = |kind: &Kind| channel.is_none_or(|channel| kind.count() == 1 || *kind == channel.kind());
    let Some(kind) = Kind::of(goal.ty).filter(|kind| !goal.ty.is_optional() && fits(kind)) else {
        return Err(Fault::new(format!("`{}` cannot be taken to a `{}`", field.as_str(), goal.ty)));
    };
    let holder = holder_for(store, target);
    // A rival hangs on the object that it moves, or on one that it reaches that from.
    let mut holders: Vec<_> = store.ancestors(channel.map_or(ObjectId::NONE, Channel::object)).collect();
    if !holders.contains(&holder) {
        holders.push(holder);
    }
    let others = animation.tweens.tweens_on(store, world.state.tick, &holders);
    spend(Work::Turns(TURNS_OF_A_TWEEN + TURNS_OF_A_RIVAL * others.len()));
    for other in others {
        if store.get(other, columns.auto_despawn)
            && let Ok(Some(theirs)) =
                Channel::find(store, subject(store, other, columns.target), store.text(other, columns.animates))
            && channel.is_some_and(|own| own.covers(theirs))
        {
            store.despawn(other);
        }
    }
    let program = store.program().clone();
    let blueprint = Blueprint::of_class(&program, native!("Tween")).ok_or_else(Fault::dead_object)?;
    store.check_room()?;
    let id = store.create(&blueprint, holder, ObjectId::NONE, &mut Batch::default());
    store.set_started(id, true);
    store.set(id, columns.target, target);
    store.set(id, columns.animates, field);
    store.set(id, columns.to, numbers(kind.read(goal.value), kind.count()));
    store.set(id, columns.seconds, if goal.seconds.is_finite() { goal.seconds } else { 0.0 });
    store.set(id, columns.easing, goal.easing);
    store.set(id, columns.auto_despawn, true);
    if channel.is_none() {
        store.despawn(id);
    }
    Ok(id)
}

/// What a Tween for this target hangs on, so that it lives as long as the target does.
fn holder_for(store: &Store, target: ObjectId) -> ObjectId {
    match store.layout(target).role {
        Role::Entity => target,
        Role::Component => store.parent(target),
        Role::Game | Role::Scene | Role::View | Role::Other => {
            store.ancestors(target).find(|&above| above == store.scene()).unwrap_or(store.game())
        }
    }
}

/// A playback's `target`, or else what it is on.
fn subject(store: &Store, id: ObjectId, target: Column<ObjectId>) -> ObjectId {
    let target = store.get(id, target);
    if target == ObjectId::NONE { store.parent(id) } else { target }
}

fn eased(store: &Store, id: ObjectId, column: Column<Option<Name>>, share: f64) -> f64 {
    match store.get(id, column).map_or("", Name::as_str) {
        _ if share >= 1.0 => 1.0,
        "linear" => share,
        curve => ease(curve, share as f32).into(),
    }
}

impl Animation {
    /// Stops a playback whose target is gone, since a save would hold that as none. Says whether it did.
    fn stop_if_lost(&self, store: &mut Store, id: ObjectId, target: Column<ObjectId>) -> bool {
        let is_lost = !store.is_alive(subject(store, id, target));
        if is_lost {
            store.set(id, self.playback.playing, false);
        }
        is_lost
    }

    pub(super) fn play_tween(&self, store: &mut Store, id: ObjectId) -> Result<Option<Progress>, AnimationError> {
        let columns = self.tween;
        if self.stop_if_lost(store, id, columns.target) {
            return Ok(None);
        }
        let Some(progress) = advance(store, self.playback, id, store.get(id, columns.seconds)) else { return Ok(None) };
        let Some(channel) = Channel::find(store, subject(store, id, columns.target), store.text(id, columns.animates))?
        else {
            return Ok(Some(progress));
        };
        let is_given = !store.words(id, columns.from).is_empty();
        // Played backwards, it returns to where it came from.
        let sets_out = progress.is_beginning && store.get(id, self.playback.speed) >= 0.0;
        if !is_given && (sets_out || store.words(id, columns.origin).len() != channel.kind().count()) {
            store.set(id, columns.origin, numbers(channel.sample(store), channel.kind().count()));
        }
        let from = channel.value(store.words(id, if is_given { columns.from } else { columns.origin }))?;
        let (to, share) =
            (channel.value(store.words(id, columns.to))?, eased(store, id, columns.easing, progress.share));
        let value = if store.get(id, columns.relative) {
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
        channel.drive(store, value)?;
        Ok(Some(progress))
    }

    pub(super) fn play_tracks(&self, store: &mut Store, id: ObjectId) -> Result<Option<Progress>, AnimationError> {
        let (columns, target) = (self.track, self.animation.target);
        if self.stop_if_lost(store, id, target) {
            return Ok(None);
        }
        let time_of = |key: &List<f64>| key.get(0).unwrap_or(0.0);
        let end_of = |track| store.items(track, columns.keys).next_back().map(|key| time_of(&key));
        let seconds = store.parts(id).filter_map(end_of).fold(0.0, f64::max);
        let Some(progress) = advance(store, self.playback, id, seconds) else { return Ok(None) };
        for slot in 0..store.part_slots(id).len() {
            let track = store.part_slots(id)[slot];
            if store.is_live(track)
                && let Some(channel) =
                    Channel::find(store, subject(store, id, target), store.text(track, columns.animates))?
                && let Some(value) = self.track_value(store, track, channel, progress.share * seconds)?
            {
                channel.drive(store, value)?;
            }
        }
        Ok(Some(progress))
    }

    /// `None` if it has no keys. A key is its time, and then its numbers.
    fn track_value(
        &self,
        store: &Store,
        track: ObjectId,
        channel: Channel,
        now: f64,
    ) -> Result<Option<DVec4>, AnimationError> {
        let keys = store.get(track, self.track.keys);
        let Some(keys) = keys.0.list().map(|keys| &keys.refs).filter(|keys| !keys.is_empty()) else { return Ok(None) };
        let time_of = |key: &[u64]| key.first().map_or(0.0, |&time| f64::from_bits(time));
        let next = keys.partition_point(|key| key.is_empty() || time_of(key.words()) <= now + SLACK);
        let [before, after] = [next.saturating_sub(1), next.min(keys.len() - 1)].map(|index| keys[index].words());
        let span = time_of(after) - time_of(before);
        let is_held = span <= 0.0 || channel.kind() == Kind::Bool || store.get(track, self.track.stepped);
        let share = if is_held {
            0.0
        } else {
            eased(store, track, self.track.easing, ((now - time_of(before)) / span).max(0.0))
        };
        let value_of = |key: &[u64]| channel.value(key.get(1..).unwrap_or(&[]));
        Ok(Some(value_of(before)?.lerp(value_of(after)?, share)))
    }
}

//! Takes Animators and their layers through a tick: times, markers and root motion. Posing is left to whoever needs it.

use glam::{Vec2, Vec3};
use lindwurm_assets::{AssetSource, Moment, Rig};
use lindwurm_base::{math, native};
use lindwurm_vm::{Cell, ObjectId, Text, Word};
use lindwurm_world::{Store, columns};
use smallvec::SmallVec;

use super::clips::{Repertoire, components};
use super::clock::Stride;
use super::{Animation, AnimationError, SLACK, send_finished};
use crate::run::Run;
use crate::tick::DT;

columns! { pub(super) struct CharacterColumns for Character { root_velocity: Option<Vec3>, grounded: bool } }

/// What is to be told of a tick.
#[derive(Default)]
struct News {
    markers: SmallVec<[ObjectId; 2]>,
    has_ended: bool,
}

/// Plays an Animator or an AnimationLayer.
pub(super) fn play(run: &mut Run, id: ObjectId) {
    let (entity, world) = (run.world.store.parent(id), &mut *run.world);
    match world.features.animation.advance(&mut world.store, &*world.environment.assets, id) {
        Ok(News { markers, has_ended }) => {
            for marker in markers {
                run.send(marker, native!("marker_passed"), Cell::words(&[marker.0]));
                run.send(entity, native!("marker_passed"), Cell::words(&[marker.0]));
            }
            if has_ended {
                send_finished(run, id);
            }
        }
        Err(why) => world.complain(id, why),
    }
}

pub(super) fn follow_values(run: &mut Run, id: ObjectId) {
    let (store, columns) = (&mut run.world.store, run.world.features.animation.clips.blend);
    let (wanted, seconds) =
        (Vec2::new(store.get(id, columns.x), store.get(id, columns.y)), store.get(id, columns.smoothing));
    let left = if seconds > 0.0 { math::exp(-DT as f32 / seconds) } else { 0.0 };
    let eased = store.get(id, columns.mixed_at).map_or(wanted, |now| wanted.lerp(now, left));
    // Once it is there, the clips that count for next to nothing need not be sampled.
    let mixed = if eased.abs_diff_eq(wanted, 1e-3) { wanted } else { eased };
    store.set(id, columns.mixed_at, Some(mixed).filter(|mixed| mixed.is_finite()));
}

/// Whether playing from one time up to another, without that, comes to a point of the clip.
fn passes([from, to]: [f64; 2], at: f64, length: f64, loops: bool) -> bool {
    if loops {
        let laps = |time: f64| ((time - at - SLACK) / length.max(SLACK)).ceil();
        return laps(to) > laps(from);
    }
    let at = at.min(length - 2.0 * SLACK);
    from <= at + SLACK && at + SLACK < to
}

/// How far a stride takes a joint, in the mesh's space.
fn travel(rig: &Rig, joint: usize, repertoire: &Repertoire, stride: &Stride) -> Option<Vec3> {
    let (clip, mut sum) = (repertoire.clip(&stride.name)?, Vec3::ZERO);
    for strand in clip.strands() {
        let tracks = repertoire.rig_clip(strand)?;
        let at = |seconds: f64| Vec3::from(rig.place_of(joint, Some((tracks, seconds as f32))).translation);
        let times = [stride.from, stride.to].map(|time| clip.seconds_of(strand, time));
        let laps = times.map(|time| if clip.loops { (time / strand.seconds.max(SLACK)).floor() } else { 0.0 });
        let mut way = at(times[1] - laps[1] * strand.seconds) - at(times[0] - laps[0] * strand.seconds);
        if laps[1] != laps[0] {
            way += (at(strand.seconds) - at(0.0)) * (laps[1] - laps[0]) as f32;
        }
        sum += way * strand.weight * stride.weight;
    }
    Some(sum)
}

impl Animation {
    fn advance(&self, store: &mut Store, assets: &dyn AssetSource, id: ObjectId) -> Result<News, AnimationError> {
        let (entity, is_layer) = (store.parent(id), store.is_a(id, native!("AnimationLayer")));
        let animator = if is_layer { store.component(entity, native!("Animator")) } else { Some(id) };
        let Some(animator) = animator else { return Ok(News::default()) };
        let clock = if is_layer { self.layer_clock } else { self.clock };
        let name = store.get(id, clock.clip);
        clock.fade(store, id, store.get(animator, self.clips.animator.fades).get(&name));
        if clock.is_idle(store, id) {
            return Ok(News::default());
        }
        let mesh = self.clips.mesh_of(store, assets, entity);
        let repertoire = self.clips.repertoire(store, assets, animator, mesh.as_ref());
        let strides = clock.strides(store, id, &repertoire);
        let (mut news, sprite) = (News::default(), store.component(entity, native!("Sprite")).filter(|_| !is_layer));
        let frames = sprite.and(strides[0].as_ref()).and_then(|current| repertoire.clip(&name)?.frames_at(current.to));
        match &strides[0] {
            Some(current) => {
                news.markers = self.markers_in(store, &repertoire, current).unwrap_or_default();
                news.has_ended = current.has_ended && current.from < current.to;
            }
            None if name.as_str().is_empty() => {}
            None => return Err(AnimationError::NoSuchClip(name.as_str().to_owned())),
        }
        let bone = store.text(animator, self.clips.animator.root_bone);
        if !is_layer && !bone.is_empty() {
            let found = mesh.as_ref().and_then(|mesh| Some((mesh.rig()?, mesh.rig()?.joint(bone)?)));
            let (rig, joint) =
                found.ok_or_else(|| AnimationError::no_bone(store.describe(entity), bone, mesh.as_deref()))?;
            let way: Vec3 = strides.iter().flatten().filter_map(|stride| travel(rig, joint, &repertoire, stride)).sum();
            self.carry(store, entity, way.with_y(0.0));
        }
        clock.take(store, id, &strides);
        if is_layer && strides[0].as_ref().is_some_and(|it| it.has_ended) && !store.is_bound(id, clock.clip.index()) {
            store.set(id, clock.clip, Text::default());
            // So that the same clip, if it is asked for at once, begins anew.
            clock.fade(store, id, None);
        }
        if let Some((sprite, Moment::Frames { from, .. })) = sprite.zip(frames)
            && let Some(column) = store.layout(sprite).column(native!("frame"))
        {
            (from as i64).write(store.assign(sprite, column).map_err(AnimationError::Refused)?);
        }
        Ok(news)
    }

    fn markers_in(&self, store: &Store, repertoire: &Repertoire, stride: &Stride) -> Option<SmallVec<[ObjectId; 2]>> {
        let markers = Some(components(store, store.parent(repertoire.animator), native!("ClipMarker")))
            .filter(|all| !all.is_empty())?;
        let (clip, times) = (repertoire.clip(&stride.name)?, [stride.from, stride.to]);
        let (name, times, length) = match clip.strands().iter().max_by(|a, b| a.weight.total_cmp(&b.weight)) {
            Some(most) => {
                (repertoire.rig_clip(most)?.name.as_str(), times.map(|time| clip.seconds_of(most, time)), most.seconds)
            }
            None => (stride.name.as_str(), times, clip.length()),
        };
        let columns = self.clips.marker;
        let is_passed = |&marker: &ObjectId| {
            store.text(marker, columns.clip) == name
                && store.items(marker, columns.at).any(|at| passes(times, at, length, clip.loops))
        };
        Some(markers.into_iter().filter(is_passed).collect())
    }

    /// `way` is in the entity's own space.
    fn carry(&self, store: &mut Store, entity: ObjectId, way: Vec3) {
        let (way, pose) = (store.matrix(entity).transform_vector3(way), store.pose(entity));
        let character = store.entity_chain(entity).find_map(|above| store.component(above, native!("Character")));
        match character {
            _ if !way.is_finite() => {}
            Some(character) => store.set(character, self.character.root_velocity, Some(way.with_y(0.0) / DT as f32)),
            None if way != Vec3::ZERO => store.place(entity, pose.position + way, pose.rotation),
            None => {}
        }
    }
}

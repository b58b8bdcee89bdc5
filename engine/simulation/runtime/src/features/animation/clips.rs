//! Clips of sprites, of MD3 frames and of glTF rigs. The game counts only their times; posing is left to drawing.

use std::sync::Arc;

use lindwurm_assets::{AssetSource, Mesh, Moment, Rig};
use lindwurm_base::native;
use lindwurm_vm::{List, ObjectId, Text, TextMap, Word, schema_struct};
use lindwurm_world::{Store, columns};

use super::{Animation, AnimationError, SLACK};
use crate::tick::DT;

schema_struct! {
    pub(super) struct FrameClip { first: i64, last: i64, fps: f64 }
    pub(super) struct TimedFrame { frame: i64, seconds: f64 }
}

columns! {
    pub(super) struct AnimatorColumns for Animator {
        rig: ObjectId, clip: Text, clips: TextMap<FrameClip>, once: List<Text>, speed: f64, fade: f64, time: f64, finished: bool,
        current: Text, previous: Text, previous_time: f64, fading: f64, sequences: TextMap<List<TimedFrame>>,
    }
    pub(super) struct AttachmentColumns for BoneAttachment { bone: Text }
    pub(super) struct NodeColumns for AnimatedNode { node: i64 }
    pub(super) struct ModelColumns for Model { mesh: ObjectId }
}

/// The rig that was last posed for an AnimatedNode, and that one's joint. The nodes of a rig follow each other.
#[derive(Default)]
pub(super) struct Posed {
    holder: ObjectId,
    mesh: Option<Arc<Mesh>>,
    joint: usize,
    /// The other joints are left to scripts.
    moved: Vec<bool>,
}

enum ClipSource {
    Sequence(List<TimedFrame>),
    /// `step` is 1 or -1.
    Frames {
        first: i64,
        step: i64,
        count: i64,
        fps: f64,
    },
    Rig {
        clip: usize,
        seconds: f64,
    },
}

struct Clip {
    source: ClipSource,
    loops: bool,
}

impl Clip {
    fn seconds(&self) -> f64 {
        match self.source {
            ClipSource::Sequence(ref steps) => steps.iter().map(|step| step.seconds.max(0.0)).sum(),
            ClipSource::Frames { count, fps, .. } => count as f64 / fps,
            ClipSource::Rig { seconds, .. } => seconds,
        }
    }

    fn moment(&self, time: f64) -> Moment {
        let time =
            if self.loops { (time + SLACK).rem_euclid(self.seconds().max(SLACK)) } else { time.max(0.0) + SLACK };
        match self.source {
            ClipSource::Sequence(ref steps) => {
                let mut left = time;
                let is_now = |step: &TimedFrame| {
                    left -= step.seconds.max(0.0);
                    left < 0.0
                };
                let frame =
                    steps.iter().find(is_now).or(steps.iter().next_back()).map_or(0, |step| step.frame.max(0) as usize);
                Moment::Frames { from: frame, to: frame, share: 0.0 }
            }
            ClipSource::Rig { clip, .. } => Moment::Clip { clip, seconds: time as f32 },
            ClipSource::Frames { first, step, count, fps } => {
                let within = |at: i64| if self.loops { at % count } else { at.min(count - 1) };
                let [from, to] =
                    [0, 1].map(|ahead| (first + step * within(((time * fps) as i64).saturating_add(ahead))) as usize);
                Moment::Frames { from, to, share: (time * fps).fract() as f32 }
            }
        }
    }
}

impl Animation {
    fn mesh_of(&self, store: &Store, assets: &dyn AssetSource, entity: ObjectId) -> Option<Arc<Mesh>> {
        let of_model = || Some(store.get(store.component(entity, native!("Model"))?, self.model.mesh));
        assets.mesh(store.name(self.rig_of(store, entity).or_else(of_model)?)?)
    }

    fn rig_of(&self, store: &Store, entity: ObjectId) -> Option<ObjectId> {
        Some(store.get(store.component(entity, native!("Animator"))?, self.animator.rig))
            .filter(|&rig| store.is_live(rig))
    }

    /// The nearest entity above one whose Animator has a `rig`.
    pub fn rig_holder(&self, store: &Store, entity: ObjectId) -> Option<ObjectId> {
        store.entity_chain(entity).skip(1).find(|&above| self.rig_of(store, above).is_some())
    }

    pub(super) fn follow_node(
        &mut self,
        store: &mut Store,
        assets: &dyn AssetSource,
        id: ObjectId,
        posed: &mut Posed,
    ) -> Option<()> {
        let (entity, node) = (store.parent(id), store.get(id, self.node.node));
        let holder = self.rig_holder(store, entity)?;
        if std::mem::replace(&mut posed.holder, holder) != holder {
            posed.mesh = None;
            let animator = store.component(holder, native!("Animator"))?;
            // With no clip the nodes are left to scripts.
            if store.text(animator, self.animator.clip).is_empty()
                && store.text(animator, self.animator.previous).is_empty()
            {
                return None;
            }
            let mesh = self.mesh_of(store, assets, holder)?;
            let moments = self.blend_of(store, holder, mesh.rig()?, 0.0)?;
            mesh.rig()?.pose(&moments, &mut self.rig_pose);
            posed.moved = mesh.rig()?.moved_by(&moments);
            posed.mesh = Some(mesh);
        }
        let joints = &posed.mesh.as_ref()?.rig()?.joints;
        let mut from_last = (posed.joint.min(joints.len())..joints.len()).chain(0..joints.len());
        posed.joint = from_last.find(|&joint| joints[joint].node as i64 == node)?;
        let placed = self
            .rig_pose
            .placement(posed.joint)
            .filter(|placed| posed.moved[posed.joint] && placed.position.is_finite() && placed.scale.is_finite())?;
        store.set(entity, store.entity_columns().position, placed.position);
        store.set(entity, store.entity_columns().rotation, placed.rotation);
        store.set(entity, store.entity_columns().scale, placed.scale);
        Some(())
    }

    /// One of an Animator's own `clips` or `sequences`.
    fn run_of_frames(&self, store: &Store, id: ObjectId, name: &Text) -> Option<ClipSource> {
        let Some(clip) = store.get(id, self.animator.clips).get(name) else {
            return store.get(id, self.animator.sequences).get(name).map(ClipSource::Sequence);
        };
        let [first, last] = [clip.first, clip.last].map(|frame| frame.clamp(0, i32::MAX.into()));
        let step = if last < first { -1 } else { 1 };
        Some(ClipSource::Frames { first, step, count: (last - first).abs() + 1, fps: clip.fps.max(1e-3) })
    }

    fn clip(&self, store: &Store, id: ObjectId, name: &Text, rig: Option<&Rig>) -> Option<Clip> {
        let of_rig = || {
            let clip = rig?.clip(name.as_str())?;
            Some(ClipSource::Rig { clip, seconds: rig?.clips()[clip].seconds.into() })
        };
        let loops = store.items(id, self.animator.once).all(|listed| listed.as_str() != name.as_str());
        Some(Clip { source: self.run_of_frames(store, id, name).or_else(of_rig)?, loops })
    }

    /// The moments that an entity's Animator blends now, with their weights, for [`Rig::pose`].
    /// `lag` is the share of a tick by which the picture is behind.
    pub fn blend_of(&self, store: &Store, entity: ObjectId, rig: &Rig, lag: f32) -> Option<[(Moment, f32); 2]> {
        let (id, columns) = (store.component(entity, native!("Animator"))?, self.animator);
        let speed = if store.get(id, columns.finished) { 0.0 } else { store.get(id, columns.speed) };
        let behind = f64::from(lag) * speed * DT;
        let moment = |name, time| {
            let time: f64 = store.get(id, time);
            let clip = self.clip(store, id, &store.get(id, name), Some(rig));
            clip.map_or(Moment::Rest, |clip| clip.moment(time - behind.min(time.abs())))
        };
        let fading = store.get(id, columns.fading) as f32;
        if fading > 0.0 {
            let previous = moment(columns.previous, columns.previous_time);
            return Some([(moment(columns.current, columns.time), 1.0 - fading), (previous, fading)]);
        }
        // Before its first tick it has no `current` yet.
        let clip = if store.text(id, columns.current).is_empty() { columns.clip } else { columns.current };
        Some([(moment(clip, columns.time), 1.0), (Moment::Rest, 0.0)])
    }

    /// Begins a fade if `clip` has been set to another, and takes a fade `passed` seconds further.
    fn fade(&self, store: &mut Store, id: ObjectId, passed: f64) {
        let columns = self.animator;
        if store.text(id, columns.clip) != store.text(id, columns.current) {
            let is_first = store.text(id, columns.current).is_empty() && store.text(id, columns.previous).is_empty();
            store.set(id, columns.previous, store.get(id, columns.current));
            store.set(id, columns.previous_time, store.get(id, columns.time));
            store.set(id, columns.current, store.get(id, columns.clip));
            if !is_first {
                store.set(id, columns.time, 0.0);
                store.set(id, columns.fading, 1.0);
            }
        }
        let fading = store.get(id, columns.fading);
        if fading > 0.0 {
            store.set(id, columns.fading, (fading - DT / store.get(id, columns.fade).max(DT)).max(0.0));
            store.set(id, columns.previous_time, store.get(id, columns.previous_time) + passed);
        }
    }

    /// Says whether the clip has ended in this tick.
    pub(super) fn play_clip(
        &self,
        store: &mut Store,
        assets: &dyn AssetSource,
        id: ObjectId,
    ) -> Result<bool, AnimationError> {
        let (columns, entity) = (self.animator, store.parent(id));
        let (name, passed) = (store.get(id, columns.clip), store.get(id, columns.speed) * DT);
        self.fade(store, id, passed);
        if name.as_str().is_empty() {
            return Ok(false);
        }
        let mesh =
            if self.run_of_frames(store, id, &name).is_none() { self.mesh_of(store, assets, entity) } else { None };
        let clip = self.clip(store, id, &name, mesh.as_ref().and_then(|mesh| mesh.rig()));
        let clip = clip.ok_or_else(|| AnimationError::NoSuchClip(name.as_str().to_owned()))?;
        let before = store.get(id, columns.time);
        let end = if clip.loops { f64::MAX } else { clip.seconds() };
        let is_done = before + passed >= end - SLACK;
        let time = if is_done { end } else { before + passed };
        store.set(id, columns.time, time);
        store.set(id, columns.finished, is_done);
        if let Some(sprite) = store.component(entity, native!("Sprite"))
            && let Some(column) = store.layout(sprite).column(native!("frame"))
            && let Moment::Frames { from, .. } = clip.moment(time)
        {
            (from as i64).write(store.assign(sprite, column).map_err(AnimationError::Refused)?);
        }
        Ok(is_done && before < end)
    }

    pub(super) fn attach_to_bone(
        &mut self,
        store: &mut Store,
        assets: &dyn AssetSource,
        id: ObjectId,
    ) -> Result<(), AnimationError> {
        let (entity, name) = (store.parent(id), store.text(id, self.attachment.bone));
        let holder = store.parent(entity);
        let mesh = self.mesh_of(store, assets, holder);
        let Some((rig, bone)) = mesh.as_ref().and_then(|mesh| Some((mesh.rig()?, mesh.rig()?.joint(name)?))) else {
            return Err(AnimationError::NoSuchBone { holder: store.describe(holder), bone: name.to_owned() });
        };
        let blend = self.blend_of(store, holder, rig, 0.0);
        rig.pose(blend.as_ref().map_or(&[], |moments| moments), &mut self.rig_pose);
        let (_, rotation, position) = self.rig_pose.joint(bone).to_scale_rotation_translation();
        if position.is_finite() && rotation.is_finite() {
            store.set(entity, store.entity_columns().position, position);
            store.set(entity, store.entity_columns().rotation, rotation.normalize());
        }
        Ok(())
    }
}

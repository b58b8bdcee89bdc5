//! Clips of sprites, of MD3 frames and of glTF rigs. The game counts only their times; posing is left to drawing.

use std::sync::Arc;

use lindwurm_assets::{Mesh, Moment, Rig};
use lindwurm_base::native;
use lindwurm_program::Size;
use lindwurm_vm::{Host, ObjectId, Ref, Word};

use super::SLACK;
use crate::events::Pausing;
use crate::game::{DT, Run};
use crate::world::Selection;
use crate::{World, columns};

columns! {
    pub(super) struct AnimatorColumns for Animator {
        clip: Ref, clips: Ref, once: Ref, speed: f64, fade: f64, time: f64, finished: bool, current: Ref, previous: Ref,
        previous_time: f64, fading: f64,
    }
    pub(super) struct AttachmentColumns for BoneAttachment { bone: Ref }
    pub(super) struct ModelColumns for Model { mesh: ObjectId }
}

#[derive(Clone, Copy)]
enum Source {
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

#[derive(Clone, Copy)]
struct Clip {
    source: Source,
    loops: bool,
}

impl Clip {
    fn seconds(self) -> f64 {
        match self.source {
            Source::Frames { count, fps, .. } => count as f64 / fps,
            Source::Rig { seconds, .. } => seconds,
        }
    }

    fn moment(self, time: f64) -> Moment {
        let time =
            if self.loops { (time + SLACK).rem_euclid(self.seconds().max(SLACK)) } else { time.max(0.0) + SLACK };
        match self.source {
            Source::Rig { clip, .. } => Moment::Clip { clip, seconds: time as f32 },
            Source::Frames { first, step, count, fps } => {
                let within = |at: i64| if self.loops { at % count } else { at.min(count - 1) };
                let [from, to] =
                    [0, 1].map(|ahead| (first + step * within(((time * fps) as i64).saturating_add(ahead))) as usize);
                Moment::Frames { from, to, share: (time * fps).fract() as f32 }
            }
        }
    }
}

impl World {
    fn mesh_of(&self, entity: ObjectId) -> Option<Arc<Mesh>> {
        let model = self.component(entity, native!("Model"))?;
        self.meshes.as_ref()?(self.name(self.get(model, self.columns.animation.model.mesh))?)
    }

    fn run_of_frames(&self, id: ObjectId, name: &Ref) -> Option<Source> {
        let clips = self.get(id, self.columns.animation.animator.clips);
        let words = clips.entry(name, Size { words: 3, refs: 0 })?.words;
        let [first, last] = [words[0], words[1]].map(|frame| (frame as i64).clamp(0, i32::MAX.into()));
        let (step, fps) = (if last < first { -1 } else { 1 }, f64::from_bits(words[2]).max(1e-3));
        Some(Source::Frames { first, step, count: (last - first).abs() + 1, fps })
    }

    fn clip(&self, id: ObjectId, name: &Ref, rig: Option<&Rig>) -> Option<Clip> {
        let of_rig = || {
            let clip = rig?.clip(name.text())?;
            Some(Source::Rig { clip, seconds: rig?.clips()[clip].seconds.into() })
        };
        let once = self.get(id, self.columns.animation.animator.once);
        let loops = once.items(Size::REF).all(|listed| listed.refs[0].text() != name.text());
        Some(Clip { source: self.run_of_frames(id, name).or_else(of_rig)?, loops })
    }

    /// What an entity's Animator blends now, for [`Rig::pose`], if it has one.
    pub fn posture(&self, entity: ObjectId, rig: &Rig) -> Option<[(Moment, f32); 2]> {
        let (id, columns) = (self.component(entity, native!("Animator"))?, self.columns.animation.animator);
        let moment = |name, time| {
            self.clip(id, &self.get(id, name), Some(rig)).map_or(Moment::Rest, |clip| clip.moment(self.get(id, time)))
        };
        let (fading, is_new) = (self.get(id, columns.fading) as f32, self.text(id, columns.current).is_empty());
        let now = moment(if is_new && fading <= 0.0 { columns.clip } else { columns.current }, columns.time);
        Some(match fading > 0.0 {
            true => [(now, 1.0 - fading), (moment(columns.previous, columns.previous_time), fading)],
            false => [(now, 1.0), (Moment::Rest, 0.0)],
        })
    }

    /// Says whether the clip has ended in this tick.
    fn play_clip(&mut self, id: ObjectId) -> Result<bool, String> {
        let (columns, entity) = (self.columns.animation.animator, self.parent(id));
        let (name, passed) = (self.get(id, columns.clip), self.get(id, columns.speed) * DT);
        if name.text() != self.text(id, columns.current) {
            let is_first = self.text(id, columns.current).is_empty() && self.text(id, columns.previous).is_empty();
            self.set(id, columns.previous, self.get(id, columns.current));
            self.set(id, columns.previous_time, self.get(id, columns.time));
            self.set(id, columns.current, name.clone());
            if !is_first {
                self.set(id, columns.time, 0.0);
                self.set(id, columns.fading, 1.0);
            }
        }
        if self.get(id, columns.fading) > 0.0 {
            self.set(
                id,
                columns.fading,
                (self.get(id, columns.fading) - DT / self.get(id, columns.fade).max(DT)).max(0.0),
            );
            self.set(id, columns.previous_time, self.get(id, columns.previous_time) + passed);
        }
        if name.text().is_empty() {
            return Ok(false);
        }
        let mesh = self.run_of_frames(id, &name).is_none().then(|| self.mesh_of(entity)).flatten();
        let clip = self.clip(id, &name, mesh.as_ref().and_then(|mesh| mesh.rig()));
        let clip = clip.ok_or_else(|| format!("there is no clip `{}`", name.text()))?;
        let (before, end) = (self.get(id, columns.time), if clip.loops { f64::MAX } else { clip.seconds() });
        let is_done = before + passed >= end - SLACK;
        self.set(id, columns.time, if is_done { end } else { before + passed });
        self.set(id, columns.finished, is_done);
        let sprite = self.component(entity, native!("Sprite"));
        let frame = sprite.and_then(|sprite| Some((sprite, self.layout(sprite).column(native!("frame"))?)));
        if let (Some((sprite, column)), Moment::Frames { from, .. }) = (frame, clip.moment(self.get(id, columns.time)))
        {
            (from as i64).write(self.field_mut(sprite, column).map_err(|fault| fault.message())?);
        }
        Ok(is_done && before < end)
    }

    fn attach_to_bone(&mut self, id: ObjectId) -> Option<()> {
        let (entity, name) = (self.parent(id), self.text(id, self.columns.animation.attachment.bone));
        let (holder, mesh) = (self.parent(entity), self.mesh_of(self.parent(entity)));
        let Some((rig, bone)) = mesh.as_ref().and_then(|mesh| Some((mesh.rig()?, mesh.rig()?.joint(name)?))) else {
            self.complain(id, format!("`{}` has no mesh with a bone `{name}`", self.describe(holder)));
            return None;
        };
        let posture = self.posture(holder, rig);
        rig.pose(posture.as_ref().map_or(&[], |moments| moments), &mut self.rig_pose);
        let (_, rotation, position) = self.rig_pose.joint(bone).to_scale_rotation_translation();
        (position.is_finite() && rotation.is_finite()).then(|| {
            self.set(entity, self.columns.entity.position, position);
            self.set(entity, self.columns.entity.rotation, rotation.normalize());
        })
    }
}

impl Run<'_> {
    pub(super) fn play_clips(&mut self, born_before: u64) {
        self.each_in(Selection::Class(native!("Animator")), Pausing::Heeded, born_before, |run, id, _| {
            match run.world.play_clip(id) {
                Ok(true) => run.finish_playing(id),
                Ok(false) => {}
                Err(why) => run.world.complain(id, why),
            }
        });
        self.each_in(Selection::Class(native!("BoneAttachment")), Pausing::Heeded, born_before, |run, id, _| {
            run.world.attach_to_bone(id);
        });
    }
}

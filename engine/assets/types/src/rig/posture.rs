//! What a rig is to do, and the pose that this comes to.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec4};
use smallvec::SmallVec;

use super::{Adjustment, AnimationClip, FRAMES_A_SECOND, Moment, Placement, Rig, Target};

/// Each with its weight.
pub type Moments = SmallVec<[(Moment, f32); 4]>;

/// Clips that play over those below them, on some joints.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    /// As far as their weights fall short of 1, what is below shows.
    pub moments: Moments,
    /// It has these joints with all below them, or all joints if there are none.
    pub roots: SmallVec<[usize; 2]>,
    pub except: SmallVec<[usize; 2]>,
    /// It adds how its clips differ from their beginnings.
    pub is_additive: bool,
}

/// It names no object, so any thread can work it out.
#[derive(Clone, Debug, Default)]
pub struct Posture {
    /// In place of the rig's own.
    pub clips: Option<Arc<[AnimationClip]>>,
    pub moments: Moments,
    pub layers: SmallVec<[Layer; 1]>,
    pub morph_weights: Vec<(usize, f32)>,
    pub adjustments: Vec<Adjustment>,
}

/// How a rig stands. Fill one again and again, and it takes no new memory.
#[derive(Clone, Debug, Default)]
pub struct Pose {
    pub(super) local: Local,
    pub(super) joints: Vec<Affine3A>,
    /// Of a rig of frames, each with its weight.
    pub(super) frames: Vec<(usize, f32)>,
    sum: Sum,
    samples: [Local; 2],
    mask: Vec<bool>,
}

/// Each joint from its parent.
#[derive(Clone, Debug, Default)]
pub(super) struct Local {
    pub joints: Vec<Placement>,
    pub morph_weights: Vec<f32>,
}

/// A weighted sum of poses.
#[derive(Clone, Debug, Default)]
struct Sum {
    joints: Vec<(Vec3, Vec4, Vec3)>,
    morph_weights: Vec<f32>,
}

impl Pose {
    /// Where a joint is, in the mesh's space.
    pub fn joint(&self, index: usize) -> Affine3A {
        self.joints.get(index).copied().unwrap_or(Affine3A::IDENTITY)
    }

    /// Where a joint is, from its parent.
    pub fn placement(&self, index: usize) -> Option<Placement> {
        self.local.joints.get(index).copied()
    }
}

impl Local {
    fn rest(&mut self, rig: &Rig) {
        self.joints.clear();
        self.joints.extend(rig.joints.iter().map(|joint| joint.rest));
        self.morph_weights.clone_from(&rig.rest_weights);
    }

    fn copy(&mut self, other: &Self) {
        self.joints.clone_from(&other.joints);
        self.morph_weights.clone_from(&other.morph_weights);
    }

    fn play(&mut self, clips: &[AnimationClip], moment: Moment) {
        if let Moment::Clip { clip, seconds } = moment
            && let Some(clip) = clips.get(clip)
        {
            for track in clip.tracks.iter() {
                track.apply(seconds, &mut self.joints, &mut self.morph_weights);
            }
        }
    }
}

impl Sum {
    fn begin(&mut self, rig: &Rig) {
        self.joints.clear();
        self.joints.resize(rig.joints.len(), Default::default());
        self.morph_weights.clear();
        self.morph_weights.resize(rig.rest_weights.len(), 0.0);
    }

    fn add(&mut self, joints: &[Placement], morph_weights: &[f32], weight: f32) {
        for (sum, joint) in self.joints.iter_mut().zip(joints) {
            // A rotation has two quaternions, and the nearer one blends the short way round.
            let rotation = Vec4::from(joint.rotation);
            sum.1 += rotation * weight.copysign(sum.1.dot(rotation));
            sum.0 += joint.position * weight;
            sum.2 += joint.scale * weight;
        }
        for (sum, value) in self.morph_weights.iter_mut().zip(morph_weights) {
            *sum += value * weight;
        }
    }

    fn write(&self, local: &mut Local, counts: impl Fn(usize) -> bool) {
        for (index, (joint, &(position, rotation, scale))) in local.joints.iter_mut().zip(&self.joints).enumerate() {
            if counts(index) {
                *joint = Placement { position, rotation: Quat::from_vec4(rotation.normalize_or(Vec4::W)), scale };
            }
        }
        local.morph_weights.clone_from(&self.morph_weights);
    }
}

fn counted(moments: &[(Moment, f32)]) -> impl Iterator<Item = (Moment, f32)> {
    moments.iter().copied().filter(|(_, weight)| weight.is_finite() && *weight > 1e-6)
}

impl Layer {
    fn mask(&self, rig: &Rig, mask: &mut Vec<bool>) {
        mask.clear();
        for (index, joint) in rig.joints.iter().enumerate() {
            let above = joint.parent.map_or(self.roots.is_empty(), |parent| mask[parent]);
            mask.push((above || self.roots.contains(&index)) && !self.except.contains(&index));
        }
    }

    fn replace(
        &self,
        rig: &Rig,
        clips: &[AnimationClip],
        Pose { local, sum, samples: [sample, _], mask, .. }: &mut Pose,
    ) {
        let total: f32 = counted(&self.moments).map(|(_, weight)| weight).sum();
        sum.begin(rig);
        sum.add(&local.joints, &local.morph_weights, (1.0 - total).max(0.0));
        for (moment, weight) in counted(&self.moments) {
            sample.copy(local);
            sample.play(clips, moment);
            sum.add(&sample.joints, &sample.morph_weights, weight / total.max(1.0));
        }
        sum.write(local, |joint| mask[joint]);
    }

    fn add(&self, rig: &Rig, clips: &[AnimationClip], Pose { local, samples: [now, first], mask, .. }: &mut Pose) {
        for (moment, weight) in counted(&self.moments) {
            let Moment::Clip { clip, .. } = moment else { continue };
            now.rest(rig);
            now.play(clips, moment);
            first.rest(rig);
            // A clip of one pose would never differ from its beginning.
            if clips.get(clip).is_some_and(|clip| clip.tracks.iter().any(|track| track.times.len() > 1)) {
                first.play(clips, Moment::Clip { clip, seconds: 0.0 });
            }
            for (index, joint) in local.joints.iter_mut().enumerate().filter(|(index, _)| mask[*index]) {
                let (now, first) = (now.joints[index], first.joints[index]);
                joint.position += (now.position - first.position) * weight;
                joint.scale += (now.scale - first.scale) * weight;
                joint.rotation *= Quat::IDENTITY.lerp(first.rotation.conjugate() * now.rotation, weight);
            }
            for (own, (now, first)) in
                local.morph_weights.iter_mut().zip(now.morph_weights.iter().zip(&first.morph_weights))
            {
                *own += (now - first) * weight;
            }
        }
    }
}

impl Rig {
    /// Blends moments by their weights.
    pub fn pose(&self, moments: &[(Moment, f32)], into: &mut Pose) {
        self.take(&Posture { moments: moments.into(), ..Posture::default() }, into);
    }

    pub fn take(&self, posture: &Posture, pose: &mut Pose) {
        let clips = posture.clips.as_deref().unwrap_or(&self.clips);
        self.blend(clips, &posture.moments, pose);
        for layer in posture.layers.iter().filter(|_| self.frames.is_empty()) {
            layer.mask(self, &mut pose.mask);
            if layer.is_additive { layer.add(self, clips, pose) } else { layer.replace(self, clips, pose) }
        }
        for &(morph, weight) in &posture.morph_weights {
            if let Some(own) = pose.local.morph_weights.get_mut(morph) {
                *own = weight;
            }
        }
        self.place_from(0, pose);
        for adjustment in &posture.adjustments {
            adjustment.apply(self, pose);
        }
    }

    fn blend(&self, clips: &[AnimationClip], moments: &[(Moment, f32)], pose: &mut Pose) {
        let total: f32 = counted(moments).map(|(_, weight)| weight).sum();
        if total == 0.0 || !total.is_finite() {
            return self.blend(clips, &[(Moment::Rest, 1.0)], pose);
        }
        pose.local.rest(self);
        pose.frames.clear();
        if let Some((only, _)) = counted(moments).find(|&(_, weight)| weight == total && self.frames.is_empty()) {
            return pose.local.play(clips, only);
        }
        pose.sum.begin(self);
        for (moment, weight) in counted(moments) {
            if self.frames.is_empty() {
                let [sample, _] = &mut pose.samples;
                sample.copy(&pose.local);
                sample.play(clips, moment);
                pose.sum.add(&sample.joints, &sample.morph_weights, weight / total);
            } else {
                self.add_frames(pose, moment, weight / total);
            }
        }
        pose.sum.write(&mut pose.local, |_| true);
    }

    fn add_frames(&self, pose: &mut Pose, moment: Moment, weight: f32) {
        let (from, to, share) = match moment {
            Moment::Rest => (0, 0, 0.0),
            Moment::Clip { seconds, .. } => {
                let frame = (seconds * FRAMES_A_SECOND).max(0.0);
                (frame as usize, (frame as usize).saturating_add(1), frame.fract())
            }
            Moment::Frames { from, to, share } => (from, to, share),
        };
        let share = if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) };
        for (frame, weight) in [(from, weight * (1.0 - share)), (to, weight * share)] {
            let frame = frame.min(self.frames.len() - 1);
            pose.sum.add(&self.frames[frame].joints, &[], weight);
            if weight > 0.0 {
                pose.frames.push((frame, weight));
            }
        }
    }

    /// Works out where the joints from this one on are in the mesh's space.
    pub(super) fn place_from(&self, first: usize, Pose { local, joints, .. }: &mut Pose) {
        joints.truncate(first);
        for (joint, placement) in self.joints.iter().zip(&local.joints).skip(first) {
            joints.push(joint.parent.map_or(placement.matrix(), |parent| joints[parent] * placement.matrix()));
        }
    }

    /// For each joint, whether it is a bone, or the posture moves it.
    pub fn moved_by(&self, posture: &Posture, moved: &mut Vec<bool>) {
        let clips = posture.clips.as_deref().unwrap_or(&self.clips);
        let moments = counted(&posture.moments).chain(posture.layers.iter().flat_map(|layer| counted(&layer.moments)));
        let played = moments
            .filter_map(|(moment, _)| if let Moment::Clip { clip, .. } = moment { clips.get(clip) } else { None });
        let targets = played.flat_map(|clip| clip.tracks.iter()).map(|track| track.target).filter_map(Target::joint);
        let adjusted = posture.adjustments.iter().flat_map(|adjustment| self.chain(adjustment.joint()));
        moved.clear();
        moved.resize(self.joints.len(), false);
        for joint in targets.chain(adjusted).chain(self.bones.iter().map(|&(joint, _)| joint)) {
            if let Some(is_moved) = moved.get_mut(joint) {
                *is_moved = true;
            }
        }
    }
}

//! What makes a mesh move: joints and skins, morph targets, and whole frames of vertices.

mod track;

use std::ops::Range;

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A, Vec4};

pub use track::{Interpolation, Target, Track};

use crate::Vertex;

/// The speed of the one clip of a mesh that has frames.
pub const FRAMES_A_SECOND: f32 = 15.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Joint {
    pub name: String,
    /// Its number in its file.
    pub node: usize,
    /// It comes earlier in the list.
    pub parent: Option<usize>,
    pub rest: Placement,
}

/// The bones that move a vertex. The weights add up to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Influence {
    pub bones: [u32; Self::MOST],
    pub weights: [f32; Self::MOST],
}

impl Influence {
    pub const MOST: usize = 8;

    pub fn of_one(bone: u32) -> Self {
        Self { bones: [bone; Self::MOST], weights: std::array::from_fn(|at| f32::from(at == 0)) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Morph {
    pub vertices: Range<usize>,
    /// Which of the pose's morph weights it follows.
    pub weight: usize,
    /// Of position and normal.
    pub offsets: Vec<[Vec3; 2]>,
}

/// One frame of a vertex animation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keyframe {
    /// Position and normal.
    pub vertices: Vec<[Vec3; 2]>,
    pub joints: Vec<Placement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AnimationClip {
    pub name: String,
    pub seconds: f32,
    pub tracks: Vec<Track>,
}

/// A point in an animation. Whatever lies outside what the rig has is clamped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Rest,
    Clip { clip: usize, seconds: f32 },
    Frames { from: usize, to: usize, share: f32 },
}

/// Either frames, or bones with an influence for every vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    pub joints: Vec<Joint>,
    /// The pieces of one file share them.
    pub clips: std::sync::Arc<[AnimationClip]>,
    pub frames: Vec<Keyframe>,
    /// The vertices as the bones find them.
    pub unposed: Vec<Vertex>,
    /// Each is a joint, and what takes a vertex into that joint's space.
    pub bones: Vec<(usize, Affine3A)>,
    pub influences: Vec<Influence>,
    pub morphs: Vec<Morph>,
    pub rest_weights: Vec<f32>,
}

/// How a rig stands. Fill one again and again, and it takes no new memory.
#[derive(Clone, Debug, Default)]
pub struct Pose {
    joints: Vec<Affine3A>,
    bones: Vec<Affine3A>,
    blend: Blend,
    /// The joints and morph weights of the moment that is being blended in.
    moment: (Vec<Placement>, Vec<f32>),
}

impl Pose {
    /// Where a joint is, in the mesh's space.
    pub fn joint(&self, index: usize) -> Affine3A {
        self.joints.get(index).copied().unwrap_or(Affine3A::IDENTITY)
    }

    /// Where a joint is, from its parent.
    pub fn placement(&self, index: usize) -> Option<Placement> {
        let &(position, rotation, scale) = self.blend.joints.get(index)?;
        Some(Placement { position, rotation: Quat::from_vec4(rotation.normalize_or(Vec4::W)), scale })
    }
}

/// A weighted sum of poses.
#[derive(Clone, Debug, Default)]
struct Blend {
    joints: Vec<(Vec3, Vec4, Vec3)>,
    morph_weights: Vec<f32>,
    frames: Vec<(usize, f32)>,
}

impl Blend {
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
}

impl Rig {
    pub fn clips(&self) -> &[AnimationClip] {
        &self.clips
    }

    pub fn clip(&self, name: &str) -> Option<usize> {
        self.clips.iter().position(|clip| clip.name == name)
    }

    /// How many frames of vertices it has; 1 if it moves by joints.
    pub fn frames(&self) -> usize {
        self.frames.len().max(1)
    }

    pub fn joint(&self, name: &str) -> Option<usize> {
        self.joints.iter().position(|joint| joint.name == name)
    }

    pub fn joint_names(&self) -> impl Iterator<Item = &str> {
        self.joints.iter().map(|joint| joint.name.as_str()).filter(|name| !name.is_empty())
    }

    /// Blends moments by their weights.
    pub fn pose(&self, moments: &[(Moment, f32)], into: &mut Pose) {
        let counted = || moments.iter().filter(|(_, weight)| weight.is_finite() && *weight > 1e-6);
        let total: f32 = counted().map(|(_, weight)| weight).sum();
        if total == 0.0 || !total.is_finite() {
            return self.pose(&[(Moment::Rest, 1.0)], into);
        }
        let Pose { joints, bones, blend, moment: one } = into;
        blend.joints.clear();
        blend.joints.resize(self.joints.len(), Default::default());
        blend.morph_weights.clear();
        blend.morph_weights.resize(self.rest_weights.len(), 0.0);
        blend.frames.clear();
        for &(moment, weight) in counted() {
            if self.frames.is_empty() {
                self.add_tracks(blend, one, moment, weight / total);
            } else {
                self.add_frames(blend, moment, weight / total);
            }
        }
        joints.clear();
        for (joint, &(position, rotation, scale)) in self.joints.iter().zip(&blend.joints) {
            let rotation = Quat::from_vec4(rotation.normalize_or(Vec4::W));
            let local = Affine3A::from_scale_rotation_translation(scale, rotation, position);
            joints.push(joint.parent.map_or(local, |parent| joints[parent] * local));
        }
        let joint = |index: usize| joints.get(index).copied().unwrap_or(Affine3A::IDENTITY);
        bones.clear();
        bones.extend(self.bones.iter().map(|&(index, inverse_bind)| joint(index) * inverse_bind));
    }

    /// For each joint, whether it is a bone or has a track in a clip that counts.
    pub fn moved_by(&self, moments: &[(Moment, f32)]) -> Vec<bool> {
        let clips = moments.iter().filter_map(|&(moment, weight)| match moment {
            Moment::Clip { clip, .. } if weight > 0.0 => self.clips.get(clip),
            _ => None,
        });
        let targets = clips.flat_map(|clip| &clip.tracks).filter_map(|track| match track.target {
            Target::Position(joint) | Target::Rotation(joint) | Target::Scale(joint) => Some(joint),
            Target::MorphWeight(_) => None,
        });
        let mut moved = vec![false; self.joints.len()];
        for joint in targets.chain(self.bones.iter().map(|&(joint, _)| joint)).filter(|&it| it < self.joints.len()) {
            moved[joint] = true;
        }
        moved
    }

    fn add_tracks(&self, blend: &mut Blend, one: &mut (Vec<Placement>, Vec<f32>), moment: Moment, weight: f32) {
        let (joints, morph_weights) = one;
        joints.clear();
        joints.extend(self.joints.iter().map(|joint| joint.rest));
        morph_weights.clone_from(&self.rest_weights);
        if let Moment::Clip { clip, seconds } = moment
            && let Some(clip) = self.clips.get(clip)
        {
            for track in &clip.tracks {
                track.apply(seconds, joints, morph_weights);
            }
        }
        blend.add(joints, morph_weights, weight);
    }

    fn add_frames(&self, blend: &mut Blend, moment: Moment, weight: f32) {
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
            blend.add(&self.frames[frame].joints, &[], weight);
            blend.frames.extend((weight > 0.0).then_some((frame, weight)));
        }
    }

    /// See [`crate::Mesh::skeleton`].
    pub(crate) fn skeleton(&self) -> Self {
        let bare =
            |clip: &AnimationClip| AnimationClip { name: clip.name.clone(), seconds: clip.seconds, tracks: Vec::new() };
        let point = Keyframe { vertices: vec![[Vec3::ZERO, Vec3::Y]], joints: Vec::new() };
        Self {
            joints: self.joints.clone(),
            clips: self.clips.iter().map(bare).collect(),
            frames: vec![point; self.frames.len()],
            ..Self::default()
        }
    }

    /// A rig may only name places on a mesh that stands still.
    pub(crate) fn moves_vertices(&self) -> bool {
        !self.frames.is_empty() || !self.unposed.is_empty()
    }

    /// `rest` are the mesh's own vertices.
    pub fn deform(&self, pose: &Pose, rest: &[Vertex], posed: &mut Vec<Vertex>) {
        posed.clear();
        if self.frames.is_empty() {
            posed.extend_from_slice(&self.unposed);
            self.morph(pose, posed);
            return self.skin(pose, posed);
        }
        let frames = pose.blend.frames.iter().filter_map(|&(frame, weight)| Some((self.frames.get(frame)?, weight)));
        posed.extend(rest.iter().enumerate().map(|(index, vertex)| {
            let sum = |part: usize| frames.clone().map(|(frame, weight)| frame.vertices[index][part] * weight).sum();
            let (position, normal): (Vec3, Vec3) = (sum(0), sum(1));
            Vertex { position, ..*vertex }.facing(normal.normalize_or(vertex.normal))
        }));
    }

    fn morph(&self, pose: &Pose, vertices: &mut [Vertex]) {
        for morph in &self.morphs {
            let Some(&weight) = pose.blend.morph_weights.get(morph.weight).filter(|&&weight| weight != 0.0) else {
                continue;
            };
            for (vertex, [position, normal]) in vertices[morph.vertices.clone()].iter_mut().zip(&morph.offsets) {
                vertex.position += *position * weight;
                vertex.normal += *normal * weight;
            }
        }
    }

    fn skin(&self, pose: &Pose, vertices: &mut [Vertex]) {
        let bones = &pose.bones;
        for (vertex, influence) in vertices.iter_mut().zip(&self.influences) {
            let mut sum = Affine3A { matrix3: Mat3A::ZERO, translation: Vec3A::ZERO };
            for (&bone, &weight) in influence.bones.iter().zip(&influence.weights).filter(|(_, weight)| **weight > 0.0)
            {
                sum.matrix3 += bones[bone as usize].matrix3 * weight;
                sum.translation += bones[bone as usize].translation * weight;
            }
            *vertex = vertex.transformed(&sum);
        }
    }
}

//! What makes a mesh move: joints and skins, morph targets, and whole frames of vertices.

mod adjustment;
mod posture;
mod skin;
mod track;

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec4};

pub use adjustment::{Adjustment, Goal};
pub use posture::{Layer, Moments, Pose, Posture};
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
    pub tracks: Arc<[Track]>,
}

/// A point in an animation. Whatever lies outside what the rig has is clamped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Rest,
    Clip { clip: usize, seconds: f32 },
    Frames { from: usize, to: usize, share: f32 },
}

/// Either frames, or morphs and bones. With bones, every vertex has an influence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    pub joints: Vec<Joint>,
    /// The pieces of one file share them.
    pub clips: Arc<[AnimationClip]>,
    pub frames: Vec<Keyframe>,
    /// The vertices as the bones find them.
    pub unposed: Vec<Vertex>,
    /// Each is a joint, and what takes a vertex into that joint's space.
    pub bones: Vec<(usize, Affine3A)>,
    pub influences: Vec<Influence>,
    pub morphs: Vec<Morph>,
    pub rest_weights: Vec<f32>,
    /// One for each of those.
    pub morph_names: Arc<[String]>,
    /// For each bone, the sphere around the vertices that it moves, as it finds them. A mesh works these out.
    pub spheres: Vec<Vec4>,
}

impl Placement {
    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.position)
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

    /// A joint and those above it.
    pub fn chain(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    /// Where a joint is in the mesh's space, at rest or at a time of a clip.
    pub fn place_of(&self, joint: usize, at: Option<(&AnimationClip, f32)>) -> Affine3A {
        let local = |joint: usize| {
            let mut placement = self.joints[joint].rest;
            if let Some((clip, seconds)) = at {
                for track in clip.tracks.iter().filter(|track| track.target.joint() == Some(joint)) {
                    track.place(seconds, &mut placement);
                }
            }
            placement.matrix()
        };
        self.chain(joint).map(local).reduce(|inner, outer| outer * inner).unwrap_or_default()
    }

    /// Another rig's clips for the joints and morphs that have the same names here. The only clip of a file also goes by
    /// `file_name`, since some services give all clips one name.
    pub fn adopted(&self, other: &Self, file_name: &str) -> Vec<AnimationClip> {
        let joints: Vec<_> =
            other.joints.iter().map(|joint| self.joint(&joint.name).filter(|_| !joint.name.is_empty())).collect();
        let adopt = |track: &Track| {
            let target = match track.target {
                Target::Position(joint) => Target::Position(joints[joint]?),
                Target::Rotation(joint) => Target::Rotation(joints[joint]?),
                Target::Scale(joint) => Target::Scale(joints[joint]?),
                Target::MorphWeight(weight) => Target::MorphWeight(
                    self.morph_names.iter().position(|name| Some(name) == other.morph_names.get(weight))?,
                ),
            };
            Some(Track { target, ..track.clone() })
        };
        let adopt_clip = |clip: &AnimationClip| AnimationClip {
            tracks: clip.tracks.iter().filter_map(adopt).collect(),
            ..clip.clone()
        };
        let mut clips: Vec<_> = other.clips.iter().map(adopt_clip).collect();
        if let [only] = &clips[..] {
            clips.push(AnimationClip { name: file_name.to_owned(), ..only.clone() });
        }
        clips
    }

    /// See [`crate::Mesh::skeleton`].
    pub(crate) fn skeleton(&self) -> Self {
        let bare = |clip: &AnimationClip| AnimationClip { tracks: Arc::default(), ..clip.clone() };
        let point = Keyframe { vertices: vec![[Vec3::ZERO, Vec3::Y]], joints: Vec::new() };
        Self {
            joints: self.joints.clone(),
            clips: self.clips.iter().map(bare).collect(),
            frames: vec![point; self.frames.len()],
            morph_names: self.morph_names.clone(),
            ..Self::default()
        }
    }

    /// A rig may only name places on a mesh that stands still.
    pub fn moves_vertices(&self) -> bool {
        !(self.frames.is_empty() && self.unposed.is_empty() && self.morphs.is_empty())
    }
}

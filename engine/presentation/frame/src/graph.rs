use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_shader::Program;
use smallvec::SmallVec;

use crate::{Blend, Layers};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quality {
    #[default]
    High,
    Low,
}

/// A game's pipelines. `lindwurm-pipeline` builds them.
#[derive(Clone, Debug, Default)]
pub struct RenderGraph {
    pub high: Arc<Schedule>,
    pub low: Arc<Schedule>,
}

impl RenderGraph {
    pub fn at(&self, quality: Quality) -> &Arc<Schedule> {
        match quality {
            Quality::High => &self.high,
            Quality::Low => &self.low,
        }
    }
}

/// Passes in the order in which they run, with the targets that they use.
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    pub targets: Vec<Target>,
    pub passes: Vec<Pass>,
}

impl Schedule {
    pub fn target(&self, name: Name) -> Option<&Target> {
        self.targets.iter().find(|target| target.name == name)
    }

    pub fn is_beyond_webgl(&self) -> bool {
        self.passes.iter().any(Pass::is_beyond_webgl)
    }

    /// The passes that `is_on` allows and whose work then still reaches the screen.
    pub fn running(&self, is_on: impl Fn(&Pass) -> bool) -> SmallVec<[&Pass; 32]> {
        let (mut needed, mut running) = (SmallVec::<[_; 16]>::from_elem(None, 1), SmallVec::new());
        for pass in self.passes.iter().rev() {
            if pass.outputs().any(|(target, _)| needed.contains(&target)) && is_on(pass) {
                needed.retain(|target| pass.outputs().all(|(output, _)| output != *target));
                needed.extend(pass.outputs().filter(|(_, keeps)| *keeps).map(|(target, _)| target));
                needed.extend(pass.reads().into_iter().map(Some));
                running.push(pass);
            }
        }
        running.reverse();
        running
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub name: Name,
    pub format: TargetFormat,
    pub size: TargetSize,
    pub crisp: bool,
    /// The target whose size a scaled one multiplies. Building a schedule works that in.
    pub size_of: Option<Name>,
    pub is_cube: bool,
    pub levels: u32,
    /// From frame to frame.
    pub is_kept: bool,
    /// The target whose texture it uses, which is its own unless that is free whenever this one is needed.
    pub storage: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetFormat {
    Hdr,
    Color,
    Depth,
    /// No image, but [`Self::BUFFER_PIXEL`] bytes for each pixel.
    Buffer,
}

impl TargetFormat {
    pub const BUFFER_PIXEL: u64 = 16;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TargetSize {
    /// A multiple of the screen's size.
    Scaled(f32),
    Fixed(u32, u32),
}

#[derive(Clone, Debug)]
pub struct Pass {
    pub name: Name,
    /// Among the passes that use one target, lower goes first.
    pub order: i64,
    pub program: Arc<Program>,
    /// None is the screen.
    pub writes: Option<Name>,
    pub also_writes: Vec<Name>,
    pub clears: bool,
    /// The parameter that must not be zero.
    pub when: Option<Name>,
    pub kind: PassKind,
}

#[derive(Clone, Debug)]
pub enum PassKind {
    /// The depth of shadow casters, as each light sees it.
    Shadow {
        cascades: usize,
    },
    Scene(ScenePass),
    /// The depth of solid models, as each camera sees it.
    Depth {
        layers: Layers,
    },
    /// The atlas of what the sky and the reflection probes show.
    Probe {
        shrink: Arc<Program>,
    },
    Screen(ScreenPass),
    /// With no `groups`, enough for each pixel of what it writes.
    Compute {
        reads: Vec<Name>,
        groups: Option<[u32; 3]>,
    },
    /// The views.
    Interface,
}

/// One program over the whole target.
#[derive(Clone, Debug)]
pub struct ScreenPass {
    pub reads: Vec<Name>,
    pub blend: Blend,
    pub per_camera: bool,
    pub jitters: bool,
}

/// The scene, as each camera sees it.
#[derive(Clone, Debug)]
pub struct ScenePass {
    pub samples: u32,
    pub depth: Option<Name>,
    pub clears_depth: bool,
    pub shadows: Option<Name>,
    pub surroundings: Option<Name>,
    pub occlusion: Option<Name>,
    pub layers: Layers,
    pub sky: Arc<Program>,
    pub particles: Arc<Program>,
    pub lines: Arc<Program>,
}

impl Pass {
    pub fn reads(&self) -> SmallVec<[Name; 8]> {
        match &self.kind {
            PassKind::Scene(scene) => {
                [scene.shadows, scene.surroundings, scene.occlusion].into_iter().flatten().collect()
            }
            PassKind::Screen(ScreenPass { reads, .. }) | PassKind::Compute { reads, .. } => reads[..].into(),
            PassKind::Shadow { .. } | PassKind::Depth { .. } | PassKind::Probe { .. } | PassKind::Interface => {
                SmallVec::new()
            }
        }
    }

    /// WebGL 2 does not compute, and cannot let one program leave out an output that another has.
    pub fn is_beyond_webgl(&self) -> bool {
        match self.kind {
            PassKind::Compute { .. } => true,
            PassKind::Scene(_) => !self.also_writes.is_empty(),
            _ => false,
        }
    }

    /// `writes`, and then `also_writes`.
    pub fn written(&self) -> impl Iterator<Item = Option<Name>> {
        [self.writes].into_iter().chain(self.also_writes.iter().copied().map(Some))
    }

    /// The targets that it draws into, each with whether it builds on what is there.
    pub fn outputs(&self) -> impl Iterator<Item = (Option<Name>, bool)> {
        let depth = match &self.kind {
            PassKind::Scene(ScenePass { depth: Some(depth), clears_depth, .. }) => Some((Some(*depth), !clears_depth)),
            _ => None,
        };
        self.written().map(|target| (target, !self.clears)).chain(depth)
    }

    pub fn uses(&self, target: Name) -> bool {
        self.reads().contains(&target) || self.outputs().any(|(output, _)| output == Some(target))
    }

    /// The place in `reads` of the target that a program's texture of this name shows.
    pub fn read_as(&self, slot: Name) -> Option<usize> {
        let by_number = slot.as_str().strip_prefix("texture").and_then(|digits| digits.parse().ok());
        let by_name = || self.reads().iter().position(|read| read.bare() == slot.as_str());
        by_number.filter(|&number| number < self.reads().len()).or_else(by_name)
    }
}

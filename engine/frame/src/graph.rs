use std::sync::Arc;

use glam::Vec4;
use lindwurm_base::Name;
use lindwurm_shader::Program;

/// Passes in the order in which they run, with the targets that they use. `lindwurm-pipeline` builds it.
#[derive(Clone, Debug, Default)]
pub struct RenderGraph {
    pub targets: Vec<Target>,
    pub passes: Vec<Pass>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub name: Name,
    pub format: TargetFormat,
    pub size: TargetSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetFormat {
    Hdr,
    Color,
    Depth,
}

impl TargetFormat {
    /// In the order of the schema's enum.
    pub const ALL: [Self; 3] = [Self::Hdr, Self::Color, Self::Depth];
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
    pub kind: PassKind,
}

#[derive(Clone, Debug)]
pub enum PassKind {
    /// The depth of shadow casters, as each light sees it.
    Shadow,
    /// The models, as each camera sees them, over what `sky` draws.
    Scene { depth: Name, shadows: Option<Name>, sky: Option<Arc<Program>> },
    /// One program over the whole target.
    Screen { reads: Vec<Name>, parameters: Vec4 },
    /// The views, over what the target holds.
    Interface,
}

impl Pass {
    pub fn reads(&self) -> &[Name] {
        match &self.kind {
            PassKind::Scene { shadows, .. } => shadows.as_slice(),
            PassKind::Screen { reads, .. } => reads,
            PassKind::Shadow | PassKind::Interface => &[],
        }
    }

    /// The target in which the pass tests depth; nothing of it is kept for later passes.
    pub fn depth(&self) -> Option<Name> {
        match self.kind {
            PassKind::Scene { depth, .. } => Some(depth),
            _ => None,
        }
    }
}

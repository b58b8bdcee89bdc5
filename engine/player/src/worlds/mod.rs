//! Draws what the simulation makes: posed meshes, particles and terrain.

use lindwurm_assets::{Mesh, Vertex};
use lindwurm_driver::Assets;
use lindwurm_program::Program;
use lindwurm_runtime::{ObjectId, World};

use crate::scenery::Canvas;

pub(crate) struct Worlds;

impl Worlds {
    pub fn new(_program: &Program) -> Self {
        Self
    }

    /// If the Model is animated, appends all of its mesh's vertices as they stand now, and says so.
    pub fn pose(&mut self, _: &World, _: &Assets, _model: ObjectId, _mesh: &Mesh, _posed: &mut Vec<Vertex>) -> bool {
        false
    }

    /// Called once a frame, after the cameras and models are in it.
    pub fn draw(&mut self, _canvas: &mut Canvas) {}
}

//! Has the assets of the scene, of the one that is being prepared and of the chunks that are near read in the
//! background, and all others freed. The game never sees how far that is, but through recorded input.

use std::sync::Arc;

use lindwurm_base::{Name, native};
use lindwurm_driver::{Build, Fetch};
use lindwurm_program::Program;
use lindwurm_runtime::World;

#[derive(Default)]
pub(crate) struct Fetching {
    roots: Vec<Name>,
    fetch: Option<Fetch>,
    /// What those were last followed through.
    program: Program,
}

impl Fetching {
    /// Most edits change nothing that the content needs, and a large project is slow to go through.
    pub fn take_in(&mut self, program: &Program) {
        let old = std::mem::replace(&mut self.program, program.clone());
        let has_the_same_files = |&item: &Name| {
            let paths = |program: &Program| {
                program.item(item).map(|item| item.files.iter().map(|file| file.path).collect::<Vec<_>>())
            };
            paths(&old) == paths(program)
        };
        if !(Arc::ptr_eq(&old.graph, &program.graph) && old.differences(program).iter().all(has_the_same_files)) {
            self.roots.clear();
        }
    }

    pub fn follow(&mut self, world: &World, build: &Build) {
        let scenes = [build.program.game, world.name(world.scene()), world.prepared_scene()];
        let roots = scenes.into_iter().flatten().chain(world.near_chunk_classes().iter().copied());
        if !roots.clone().eq(self.roots.iter().copied()) {
            (self.roots, self.program) = (roots.collect(), build.program.clone());
            let enters = |item| self.roots.contains(&item) || !build.program.is_a(item, native!("Chunk"));
            let needs = build.assets.needs(&build.program, &self.roots, enters);
            build.assets.keep_only(&needs);
            self.fetch = Some(build.assets.fetch(&needs));
        }
    }

    pub fn progress(&self) -> f32 {
        self.fetch.as_ref().map_or(1.0, Fetch::progress)
    }
}

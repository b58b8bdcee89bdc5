//! Has the assets of the scene, of the one that is being prepared and of the chunks that are near read in the
//! background, and all others freed. The game never sees how far that is, but through recorded input.

use std::sync::Arc;
use std::time::Duration;

use lindwurm_asset_store::{Fetch, Needs};
use lindwurm_base::{Name, native};
use lindwurm_driver::Build;
use lindwurm_program::Program;
use lindwurm_runtime::World;

/// A new scene's first frame waits so long for its assets, so that small ones do not pop in.
const PATIENCE: Duration = Duration::from_millis(8);

#[derive(Default)]
pub(crate) struct Fetching {
    /// Whether there is a clock to keep up with. Then what a tick would have to wait for is fetched a scene ahead.
    looks_ahead: bool,
    roots: Vec<Name>,
    scene: Option<Name>,
    fetch: Fetch,
    /// What the scene cannot begin without.
    ground: Fetch,
    /// What the roots were last followed through.
    program: Program,
}

impl Fetching {
    pub fn new(looks_ahead: bool) -> Self {
        Self { looks_ahead, ..Self::default() }
    }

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

    /// Gives what is needed, if that may have changed.
    pub fn follow(&mut self, world: &World, Build { program, assets, .. }: &Build) -> Option<Needs> {
        let scene = world.store.name(world.store.scene());
        let scenes = [program.game, scene, world.prepared_scene()];
        let suspended: Vec<_> = world.suspended_scenes().filter_map(|scene| world.store.name(scene)).collect();
        let roots =
            scenes.into_iter().flatten().chain(suspended).chain(world.features.chunks.near_classes().iter().copied());
        if roots.clone().eq(self.roots.iter().copied()) {
            return None;
        }
        self.roots = roots.collect();
        self.program = program.clone();
        let is_new = std::mem::replace(&mut self.scene, scene) != scene;
        let enters = |item| self.roots.contains(&item) || !program.is_a(item, native!("Chunk"));
        let needs = assets.needs(program, &self.roots, enters);
        let mut kept = Needs::default();
        if self.looks_ahead {
            kept = assets.simulated(program, &assets.needs(program, needs.next_scenes(), enters));
        }
        kept.add(&needs);
        assets.keep_only(&kept);
        self.ground = Fetch::default();
        if self.looks_ahead && is_new {
            let present: Vec<_> = self.roots.iter().copied().filter(|&root| Some(root) != scenes[2]).collect();
            self.ground = assets.fetch(&assets.simulated(program, &assets.needs(program, &present, enters)));
        }
        self.fetch = assets.fetch(&needs);
        assets.fetch(&kept);
        if self.looks_ahead && is_new {
            self.fetch.wait_at_most(PATIENCE);
        }
        Some(needs)
    }

    pub fn progress(&self) -> f32 {
        self.fetch.progress()
    }

    /// If so, a tick would wait for a decoder.
    pub fn lacks_ground(&self) -> bool {
        !self.ground.is_done()
    }
}

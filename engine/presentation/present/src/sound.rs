//! From the world's fields and requests to the mixer. Nothing flows back, so a game goes the same way unheard.

mod clips;
mod hearing;
mod making;
mod music;
mod shots;
mod speakers;

use lindwurm_asset_store::Assets;
use lindwurm_audio::{Mixer, News};
use lindwurm_base::Name;
use lindwurm_program::Program;
use lindwurm_runtime::SoundRequest;
use lindwurm_world::Store;

use self::clips::Clips;
use self::hearing::Hearing;
use self::music::Jukeboxes;
use self::shots::Shots;
use self::speakers::Speakers;

pub enum Output {
    Nowhere,
    Speakers(Box<Mixer>),
    /// A mixer with no device.
    Recorder(Box<Mixer>),
}

/// What each kind of voice works with.
struct Stage<'a> {
    store: &'a Store,
    assets: &'a Assets,
    mixer: &'a mut Mixer,
    clips: &'a mut Clips,
    hearing: &'a Hearing,
}

pub struct Sounds {
    mixer: Option<Mixer>,
    clips: Clips,
    hearing: Hearing,
    shots: Shots,
    speakers: Speakers,
    jukeboxes: Jukeboxes,
    has_begun: bool,
}

impl Sounds {
    /// Online: whose ears hear.
    pub fn set_sight(&mut self, sight: lindwurm_runtime::features::online::OwnSight) {
        self.hearing.sight = sight;
    }

    pub fn new(program: &Program, output: Output) -> Self {
        Self {
            // A recording must be the same every time, and a device does not wait.
            clips: Clips::new(program, !matches!(output, Output::Speakers(_))),
            mixer: match output {
                Output::Nowhere => None,
                Output::Speakers(mixer) | Output::Recorder(mixer) => Some(*mixer),
            },
            hearing: Hearing::new(program),
            shots: Shots::new(program),
            speakers: Speakers::new(program),
            jukeboxes: Jukeboxes::new(program),
            has_begun: false,
        }
    }

    /// Tells it of a gesture of the player's.
    pub fn wake(&mut self) {
        if let Some(mixer) = &mut self.mixer {
            mixer.wake();
        }
    }

    /// Has the synthesised sounds among these items made before they are played.
    pub fn expect(&mut self, store: &Store, items: &[Name]) {
        if self.mixer.as_ref().is_some_and(Mixer::has_output) {
            self.clips.expect(store, items);
        }
    }

    pub fn play(&mut self, store: &Store, assets: &Assets, request: &SoundRequest) {
        let Some(mixer) = self.mixer.as_mut().filter(|mixer| mixer.has_output()) else { return };
        if !self.has_begun {
            self.hearing.place_ears(store);
        }
        self.shots
            .request(&mut Stage { store, assets, mixer, clips: &mut self.clips, hearing: &self.hearing }, request);
    }

    /// Mixes the time up to the tick that has just run; what that tick changed is heard from then on.
    pub fn tick(&mut self, store: &Store, assets: &Assets) -> Option<News> {
        let mixer = self.mixer.as_mut()?;
        self.hearing.place_ears(store);
        self.clips.tick(store);
        let stage = &mut Stage { store, assets, mixer, clips: &mut self.clips, hearing: &self.hearing };
        if !std::mem::replace(&mut self.has_begun, true) {
            self.speakers.follow(stage);
            self.jukeboxes.follow(stage);
        }
        self.shots.start_the_waiting(stage);
        let news = stage.mixer.tick();
        if stage.mixer.has_output() {
            self.shots.follow(stage);
            self.speakers.follow(stage);
            self.jukeboxes.follow(stage);
        }
        news
    }

    /// All that has been mixed, as a WAV file.
    pub fn recorded(&self) -> Option<Vec<u8>> {
        self.mixer.as_ref()?.recorded()
    }
}

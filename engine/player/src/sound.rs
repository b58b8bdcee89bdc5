//! From the world's fields and requests to the mixer. Nothing flows back, so a game goes the same way unheard.

mod clips;
mod hearing;
mod making;
mod music;
mod shots;
mod speakers;

use lindwurm_audio::{Mixer, News};
use lindwurm_base::Name;
use lindwurm_driver::Assets;
use lindwurm_program::Program;
use lindwurm_runtime::{SoundRequest, World};

use self::clips::Clips;
use self::hearing::Hearing;
use self::music::Jukeboxes;
use self::shots::Shots;
use self::speakers::Speakers;
use crate::terminal::note;

pub(crate) enum Output {
    Nowhere,
    Speakers(Box<Mixer>),
    Recorder(Box<Recorder>),
}

/// A mixer with no device.
pub(crate) struct Recorder(Mixer);

impl Default for Recorder {
    fn default() -> Self {
        Self(Mixer::recorder())
    }
}

impl Output {
    pub fn speakers() -> Self {
        let (mixer, problem) = Mixer::speakers();
        problem.into_iter().for_each(|why| note(&format!("warning: the game goes on without sound: {why}")));
        Self::Speakers(mixer.into())
    }
}

/// What each kind of voice works with.
struct Stage<'a> {
    world: &'a World,
    assets: &'a Assets,
    mixer: &'a mut Mixer,
    clips: &'a mut Clips,
    hearing: &'a Hearing,
}

pub(crate) struct Sounds {
    mixer: Option<Mixer>,
    clips: Clips,
    hearing: Hearing,
    shots: Shots,
    speakers: Speakers,
    jukeboxes: Jukeboxes,
    has_begun: bool,
}

impl Sounds {
    pub fn new(program: &Program, output: Output) -> Self {
        Self {
            // A recording must be the same every time, and a device does not wait.
            clips: Clips::new(program, !matches!(output, Output::Speakers(_))),
            mixer: match output {
                Output::Nowhere => None,
                Output::Speakers(mixer) => Some(*mixer),
                Output::Recorder(recorder) => Some(recorder.0),
            },

            hearing: Hearing::new(program),
            shots: Shots::new(program),
            speakers: Speakers::new(program),
            jukeboxes: Jukeboxes::new(program),
            has_begun: false,
        }
    }

    /// Has the synthesised sounds among these items made before they are played.
    pub fn expect(&mut self, world: &World, items: &[Name]) {
        if self.mixer.as_ref().is_some_and(Mixer::has_output) {
            self.clips.expect(world, items);
        }
    }

    pub fn play(&mut self, world: &World, assets: &Assets, request: &SoundRequest) {
        let Some(mixer) = self.mixer.as_mut().filter(|mixer| mixer.has_output()) else { return };
        if !self.has_begun {
            self.hearing.place_ears(world);
        }
        self.shots
            .request(&mut Stage { world, assets, mixer, clips: &mut self.clips, hearing: &self.hearing }, request);
    }

    /// Mixes the time up to the tick that has just run; what that tick changed is heard from then on.
    pub fn tick(&mut self, world: &World, assets: &Assets) {
        let Some(mixer) = &mut self.mixer else { return };
        self.hearing.place_ears(world);
        self.clips.tick(world);
        let stage = &mut Stage { world, assets, mixer, clips: &mut self.clips, hearing: &self.hearing };
        if !std::mem::replace(&mut self.has_begun, true) {
            self.speakers.follow(stage);
            self.jukeboxes.follow(stage);
        }
        self.shots.start_the_waiting(stage);
        match stage.mixer.tick() {
            Some(News::DeviceLost) => note("warning: the sound device has gone; the game goes on without it"),
            Some(News::DeviceFound) => note("a sound device has been found"),
            None => {}
        }
        if stage.mixer.has_output() {
            self.shots.follow(stage);
            self.speakers.follow(stage);
            self.jukeboxes.follow(stage);
        }
    }

    /// All that has been mixed, as a WAV file.
    pub fn recorded(&self) -> Option<Vec<u8>> {
        self.mixer.as_ref()?.recorded()
    }
}

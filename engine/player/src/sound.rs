//! From the world's requests to the mixer.

use lindwurm_audio::{Clip, MAX_VOICES, Recorder, Speakers, Synth, Wave};
use lindwurm_base::Name;
use lindwurm_driver::Assets;
use lindwurm_program::{Program, Value};
use lindwurm_runtime::{ObjectId, SoundRequest, World, columns};
use rustc_hash::FxHashMap;

use crate::fields::{file_of, variant};
use crate::terminal::note;

columns! {
    struct SoundColumns for Sound { file: Value, volume: f32, wave: Option<Name>, notes: Value, seconds: f32, slide: f32, fade: f32 }
}

pub(crate) enum Output {
    Nowhere,
    Speakers(Box<Speakers>),
    Recorder(Box<Recorder>),
}

impl Output {
    pub fn speakers() -> Self {
        let opened =
            Speakers::open().inspect_err(|why| note(&format!("warning: the game goes on without sound: {why}")));
        opened.map_or(Self::Nowhere, |speakers| Self::Speakers(speakers.into()))
    }
}

pub(crate) struct Sounds {
    columns: SoundColumns,
    output: Output,
    /// What each Sound was last made from, and the result.
    made: FxHashMap<ObjectId, (Synth, Clip)>,
    played_this_tick: usize,
}

impl Sounds {
    pub fn new(program: &Program, output: Output) -> Self {
        Self { columns: SoundColumns::bind(program), output, made: FxHashMap::default(), played_this_tick: 0 }
    }

    pub fn play(&mut self, world: &World, assets: &Assets, request: &SoundRequest) {
        self.played_this_tick += 1;
        if matches!(self.output, Output::Nowhere) || !world.is_live(request.sound) || self.played_this_tick > MAX_VOICES
        {
            return;
        }
        let clip = match file_of(world, request.sound, self.columns.file) {
            Some(file) => assets.clip(file),
            None => Some(self.synthesised(world, request.sound)),
        };
        let volume = request.volume * world.get(request.sound, self.columns.volume);
        match (&mut self.output, clip) {
            (Output::Speakers(speakers), Some(clip)) => speakers.play(&clip, volume, request.pitch),
            (Output::Recorder(recorder), Some(clip)) => recorder.play(&clip, volume, request.pitch),
            _ => {}
        }
    }

    fn synthesised(&mut self, world: &World, sound: ObjectId) -> Clip {
        let columns = self.columns;
        let synth = Synth {
            wave: variant(world, sound, columns.wave, &Wave::ALL),
            notes: world
                .value(sound, columns.notes)
                .items()
                .iter()
                .filter_map(Value::as_float)
                .map(|hertz| hertz as f32)
                .collect(),
            seconds: world.get(sound, columns.seconds),
            slide: world.get(sound, columns.slide),
            fade: world.get(sound, columns.fade),
        };
        if self.made.get(&sound).is_none_or(|(known, _)| *known != synth) {
            self.made.retain(|&known, _| world.is_live(known));
            self.made.insert(sound, (synth.clone(), synth.clip()));
        }
        self.made[&sound].1.clone()
    }

    pub fn tick(&mut self, _: &World, _: &Assets) {
        self.played_this_tick = 0;
        if let Output::Recorder(recorder) = &mut self.output {
            recorder.tick();
        }
    }

    /// All that has been mixed, as a WAV file.
    pub fn recorded(&self) -> Option<Vec<u8>> {
        if let Output::Recorder(recorder) = &self.output { recorder.to_wav().ok() } else { None }
    }
}

//! The samples of each Sound, made again when its fields change.

use lindwurm_assets::{Note, read_melody};
use lindwurm_audio::{Clip, Synth, Wave};
use lindwurm_base::Name;
use lindwurm_driver::Assets;
use lindwurm_program::{Program, Value};
use lindwurm_runtime::{ObjectId, World, columns};
use rustc_hash::FxHashMap;

use crate::fields::{file_of, variant};

/// Two minutes.
const TICKS_KEPT_UNUSED: u64 = 7200;

columns! {
    struct SynthColumns for Sound {
        file: Value, wave: Option<Name>, notes: Value, melody: Value, seconds: f32, tempo: f32, attack: f32, decay: f32,
        sustain: f32, fade: f32, slide: f32, vibrato: f32, vibrato_rate: f32, noise: f32,
    }
}

struct Made {
    synth: Synth,
    clip: Clip,
    last_used: u64,
}

pub(super) struct Clips {
    columns: SynthColumns,
    made: FxHashMap<ObjectId, Made>,
    ticks: u64,
}

impl Clips {
    pub fn new(program: &Program) -> Self {
        Self { columns: SynthColumns::bind(program), made: FxHashMap::default(), ticks: 0 }
    }

    /// To be called once a tick.
    pub fn forget_the_unused(&mut self) {
        self.ticks += 1;
        self.made.retain(|_, made| self.ticks - made.last_used < TICKS_KEPT_UNUSED);
    }

    /// The sound must be live.
    pub fn of(&mut self, world: &World, assets: &Assets, sound: ObjectId) -> Option<Clip> {
        if let Some(file) = file_of(world, sound, self.columns.file) {
            return assets.clip(file);
        }
        let synth = self.synth(world, sound);
        let known = self.made.remove(&sound).filter(|made| made.synth == synth);
        let clip = known.map_or_else(|| synth.clip(), |made| made.clip);
        self.made.insert(sound, Made { synth, clip: clip.clone(), last_used: self.ticks });
        Some(clip)
    }

    fn synth(&self, world: &World, sound: ObjectId) -> Synth {
        // What is not a number would never equal itself, and be made anew each tick.
        let finite = |number: f32| if number.is_finite() { number } else { 0.0 };
        let (columns, number) = (self.columns, |column| finite(world.get(sound, column)));
        let mut notes = read_melody(world.value(sound, columns.melody).as_str().unwrap_or("")).unwrap_or_default();
        if notes.is_empty() {
            let note = |hertz: &Value| Some(Note { hertz: finite(hertz.as_float()? as f32), beats: 1 });
            notes.extend(world.value(sound, columns.notes).items().iter().filter_map(note));
        }
        let (beats, tempo) = (notes.iter().map(|note| note.beats as f32).sum::<f32>(), number(columns.tempo));
        Synth {
            wave: variant(world, sound, columns.wave, &Wave::ALL),
            notes,
            seconds: if tempo > 0.0 { beats * 60.0 / tempo } else { number(columns.seconds) },
            attack: number(columns.attack),
            decay: number(columns.decay),
            sustain: number(columns.sustain),
            fade: number(columns.fade),
            slide: number(columns.slide),
            vibrato: number(columns.vibrato),
            vibrato_rate: number(columns.vibrato_rate),
            noise: number(columns.noise),
        }
    }
}

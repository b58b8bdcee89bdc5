//! The samples of each Sound, made again when its fields change.

use lindwurm_asset_store::Assets;
use lindwurm_assets::{Note, read_melody};
use lindwurm_audio::{Clip, Synth, Wave};
use lindwurm_base::{Name, native};
use lindwurm_program::{Program, Value};
use lindwurm_vm::{Enum, ObjectId, Text};
use lindwurm_world::{Store, columns};
use rustc_hash::FxHashMap;

use super::making::{Making, Score, Urgency};
use crate::fields::file_of;

/// Two minutes.
const TICKS_KEPT_UNUSED: u64 = 7200;
/// So often the expected sounds are looked at for edits.
const TICKS_BETWEEN_LOOKS: u64 = 30;
/// About 100 MB.
const SECONDS_MADE_AHEAD: f32 = 300.0;

columns! {
    struct SynthColumns for Sound {
        file: Option<Text>, wave: Enum<Wave>, notes: Value, melody: Value, seconds: f32, tempo: f32, attack: f32, decay: f32,
        sustain: f32, fade: f32, slide: f32, vibrato: f32, vibrato_rate: f32, noise: f32,
    }
}

impl Score for Synth {
    fn seconds(&self) -> f32 {
        self.seconds
    }

    fn clip(&self) -> Clip {
        Self::clip(self)
    }
}

pub(super) struct Clips {
    columns: SynthColumns,
    /// With the tick in which each was last wanted.
    made: FxHashMap<ObjectId, (Making<Synth>, u64)>,
    /// The sounds that the scene may play.
    expected: Vec<Name>,
    /// Whether a clip that is asked for is made on the spot.
    waits: bool,
    ticks: u64,
}

impl Clips {
    pub fn new(program: &Program, waits: bool) -> Self {
        let columns = SynthColumns::bind(program);
        Self { columns, made: FxHashMap::default(), expected: Vec::new(), waits, ticks: 0 }
    }

    pub fn expect(&mut self, store: &Store, items: &[Name]) {
        if !self.waits {
            let is_sound = |&name: &Name| store.global(name).is_some_and(|id| store.is_a(id, native!("Sound")));
            self.expected = items.iter().copied().filter(is_sound).collect();
            self.make_the_expected(store);
        }
    }

    fn make_the_expected(&mut self, store: &Store) {
        let sounds = self.expected.iter().filter_map(|&name| store.global(name));
        let mut seconds = 0.0;
        for sound in sounds.filter(|&id| store.is_a(id, native!("Sound"))).collect::<Vec<_>>() {
            if seconds < SECONDS_MADE_AHEAD && file_of(store, sound, self.columns.file).is_none() {
                let synth = self.synth(store, sound);
                seconds += synth.seconds.max(0.0);
                self.making(sound).follow(synth, Urgency::Ahead);
            }
        }
    }

    pub fn tick(&mut self, store: &Store) {
        self.ticks += 1;
        if self.ticks.is_multiple_of(TICKS_BETWEEN_LOOKS) {
            self.make_the_expected(store);
            self.made.retain(|_, (_, last_wanted)| self.ticks - *last_wanted < TICKS_KEPT_UNUSED);
        }
    }

    pub fn urgency(&self) -> Urgency {
        if self.waits { Urgency::Now } else { Urgency::Soon }
    }

    fn making(&mut self, sound: ObjectId) -> &mut Making<Synth> {
        let (making, last_wanted) = self.made.entry(sound).or_default();
        *last_wanted = self.ticks;
        making
    }

    /// The live sound as it is now. There is none while it is being decoded or made.
    pub fn of(&mut self, store: &Store, assets: &Assets, sound: ObjectId) -> Option<Clip> {
        if let Some(file) = file_of(store, sound, self.columns.file) {
            return assets.clip(file);
        }
        let (synth, urgency) = (self.synth(store, sound), self.urgency());
        let making = self.making(sound);
        making.follow(synth, urgency).then(|| making.newest())?
    }

    /// For what loops: while it is being made, it is as it was before.
    pub fn newest(&mut self, store: &Store, assets: &Assets, sound: ObjectId) -> Option<Clip> {
        self.of(store, assets, sound).or_else(|| self.made.get(&sound)?.0.newest())
    }

    fn synth(&self, store: &Store, sound: ObjectId) -> Synth {
        // What is not a number would never equal itself, and be made anew each tick.
        let finite = |number: f32| if number.is_finite() { number } else { 0.0 };
        let (columns, number) = (self.columns, |column| finite(store.get(sound, column)));
        let mut notes = read_melody(store.value(sound, columns.melody).as_str().unwrap_or("")).unwrap_or_default();
        if notes.is_empty() {
            let note = |hertz: &Value| Some(Note { hertz: finite(hertz.as_float()? as f32), beats: 1 });
            notes.extend(store.value(sound, columns.notes).items().iter().filter_map(note));
        }
        let (beats, tempo) = (notes.iter().map(|note| note.beats as f32).sum::<f32>(), number(columns.tempo));
        Synth {
            wave: store.word(sound, columns.wave),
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

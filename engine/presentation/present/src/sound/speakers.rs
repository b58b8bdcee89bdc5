//! Loops that follow entities. Only the loudest have a voice.

use lindwurm_audio::{Mix, Source, Voice};
use lindwurm_base::{limit_reached, native};
use lindwurm_program::Program;
use lindwurm_vm::ObjectId;
use lindwurm_world::columns;
use rustc_hash::FxHashMap;

use super::Stage;
use super::shots::SILENCE;

const MAX_VOICES: usize = 24;
/// One that is heard counts for this much more, so that two of a loudness do not take turns.
const HEAD_START: f32 = 1.2;

columns! {
    struct SpeakerColumns for Speaker { sound: ObjectId, playing: bool, volume: f32, pitch: f32 }
}

struct Loop {
    sound: ObjectId,
    source: Source,
    voice: Voice,
}

pub(super) struct Speakers {
    columns: SpeakerColumns,
    loops: FxHashMap<ObjectId, Loop>,
}

impl Speakers {
    pub fn new(program: &Program) -> Self {
        Self { columns: SpeakerColumns::bind(program), loops: FxHashMap::default() }
    }

    /// Each with its sound, the loudest first.
    fn audible(&self, stage: &Stage) -> Vec<(ObjectId, ObjectId, Mix)> {
        let (store, columns) = (stage.store, self.columns);
        let heard = |speaker: ObjectId| {
            let (sound, entity) = (store.get(speaker, columns.sound), store.parent(speaker));
            if !store.get(speaker, columns.playing) || !store.is_live(sound) || store.is_paused(entity) {
                return None;
            }
            let played =
                Mix { gain: store.get(speaker, columns.volume), pan: 0.0, pitch: store.get(speaker, columns.pitch) };
            let mix = stage.hearing.mix(store, sound, Some(store.matrix(entity).translation.into()), played);
            (mix.gain > SILENCE).then_some((speaker, sound, mix))
        };
        let mut audible: Vec<_> = store.each(native!("Speaker")).filter_map(heard).collect();
        // The bits of positive floats sort as the floats do.
        audible.sort_by_cached_key(|(speaker, _, mix)| {
            std::cmp::Reverse((mix.gain * if self.loops.contains_key(speaker) { HEAD_START } else { 1.0 }).to_bits())
        });
        if audible.len() > MAX_VOICES {
            limit_reached!("the loudest {MAX_VOICES} Speakers are heard; the others are left out");
            audible.truncate(MAX_VOICES);
        }
        audible
    }

    pub fn follow(&mut self, stage: &mut Stage) {
        let audible = self.audible(stage);
        let mut before = std::mem::take(&mut self.loops);
        let keep_up = |(speaker, sound, mix)| {
            let source = Source::Clip(stage.clips.newest(stage.store, stage.assets, sound)?);
            let voice = match before.remove(&speaker).filter(|known| known.sound == sound) {
                Some(Loop { source: known, mut voice, .. }) if known.is(&source) && !voice.is_lost() => {
                    voice.set(mix);
                    voice
                }
                known => {
                    stage.mixer.start(&source, known.map_or(0.0, |known| known.voice.position()), Some(0.0), mix)?
                }
            };
            Some((speaker, Loop { sound, source, voice }))
        };
        self.loops = audible.into_iter().filter_map(keep_up).collect();
    }
}

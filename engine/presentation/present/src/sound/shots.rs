//! Sounds that are played once, and which of them get a voice.

use glam::Vec3;
use lindwurm_audio::{Mix, Rng, Source, Voice};
use lindwurm_base::limit_reached;
use lindwurm_program::Program;
use lindwurm_runtime::{SoundAction, SoundRequest};
use lindwurm_vm::ObjectId;
use lindwurm_world::columns;

use super::Stage;

const MAX_VOICES: usize = 32;
/// So many requests of a tick start at once. The others wait until all are known, and the loudest win.
const PROMPT: usize = 2;
const MOST_WAITING: usize = 10_000;
/// A sound that is still being decoded or made after this many ticks would come too late to make sense.
const LATEST_START: u64 = 30;
/// Quieter than this is not heard.
pub(super) const SILENCE: f32 = 0.001;

columns! {
    struct ShotColumns for Sound { pitch_variation: f32, volume_variation: f32, max_voices: i64 }
}

#[derive(Clone, Copy)]
struct Shot {
    sound: ObjectId,
    point: Option<Vec3>,
    played: Mix,
    tick: u64,
}

pub(super) struct Shots {
    columns: ShotColumns,
    /// The oldest first.
    playing: Vec<(Shot, Voice)>,
    waiting: Vec<(Shot, Mix)>,
    started_promptly: usize,
    ticks: u64,
    /// Apart from the game's, so that variation leaves `random` alone.
    random: Rng,
}

impl Shots {
    pub fn new(program: &Program) -> Self {
        let (columns, random) = (ShotColumns::bind(program), Rng::with_seed(1));
        Self { columns, playing: Vec::new(), waiting: Vec::new(), started_promptly: 0, ticks: 0, random }
    }

    pub fn request(&mut self, stage: &mut Stage, request: &SoundRequest) {
        let (store, sound) = (stage.store, request.sound);
        let SoundAction::Play { volume, pitch, pan, point } = request.action else {
            self.playing.retain(|(shot, _)| shot.sound != sound);
            self.waiting.retain(|(shot, _)| shot.sound != sound);
            return;
        };
        if !store.is_live(sound) {
            return;
        }
        let semitones = store.get(sound, self.columns.pitch_variation) * (2.0 * self.random.f32() - 1.0);
        let gain = volume * (1.0 - store.get(sound, self.columns.volume_variation) * self.random.f32());
        let played = Mix { gain, pan, pitch: pitch * (semitones / 12.0).exp2() };
        let (shot, mix) =
            (Shot { sound, point, played, tick: self.ticks }, stage.hearing.mix(store, sound, point, played));
        if !(mix.gain > SILENCE && mix.pitch > 0.0) {
            return;
        }
        if self.started_promptly < PROMPT {
            self.started_promptly += 1;
            self.start(stage, shot, mix);
        } else if self.waiting.len() < MOST_WAITING {
            self.waiting.push((shot, mix));
        }
    }

    pub fn start_the_waiting(&mut self, stage: &mut Stage) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_by(|a, b| b.1.gain.total_cmp(&a.1.gain));
        for (shot, mix) in waiting.into_iter().filter(|(shot, _)| stage.store.is_live(shot.sound)) {
            self.start(stage, shot, mix);
        }
        self.started_promptly = 0;
        self.ticks += 1;
    }

    /// Where there is no room, it takes the place of the weakest voice if it is stronger than that.
    fn start(&mut self, stage: &mut Stage, shot: Shot, mix: Mix) {
        let Some(clip) = stage.clips.of(stage.store, stage.assets, shot.sound) else {
            let may_wait = self.ticks - shot.tick < LATEST_START && self.waiting.len() < MAX_VOICES;
            if may_wait {
                self.waiting.push((shot, mix));
            }
            return;
        };
        let most = stage.store.get(shot.sound, self.columns.max_voices).max(1) as usize;
        let is_crowded = self.playing.iter().filter(|(other, _)| other.sound == shot.sound).count() >= most;
        if is_crowded || self.playing.len() >= MAX_VOICES {
            if !is_crowded {
                limit_reached!("{MAX_VOICES} sounds play at once; the weakest are left out");
            }
            // Most sounds die away, so one counts for half after a second.
            let strength =
                |(other, voice): &(Shot, Voice)| voice.mix().gain / (1.0 + (self.ticks - other.tick) as f32 / 60.0);
            let rivals =
                self.playing.iter().enumerate().filter(|(_, (other, _))| !is_crowded || other.sound == shot.sound);
            match rivals.map(|(index, rival)| (index, strength(rival))).min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((weakest, strength)) if strength < mix.gain.min(Mix::LOUDEST) => {
                    drop(self.playing.remove(weakest));
                }
                _ => return,
            }
        }
        self.playing.extend(stage.mixer.start(&Source::Clip(clip), 0.0, None, mix).map(|voice| (shot, voice)));
    }

    pub fn follow(&mut self, stage: &Stage) {
        self.playing.retain(|(_, voice)| !voice.has_ended() && !voice.is_lost());
        for (shot, voice) in self.playing.iter_mut().filter(|(shot, _)| stage.store.is_live(shot.sound)) {
            voice.set(stage.hearing.mix(stage.store, shot.sound, shot.point, shot.played));
        }
    }
}

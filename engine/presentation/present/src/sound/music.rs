//! Brings what is heard into line with each jukebox's `music`.

use std::f32::consts::FRAC_PI_2;

use lindwurm_audio::{Clip, Mix, Source, TICK_SECONDS, Voice, layered};
use lindwurm_base::{Name, limit_reached, native};
use lindwurm_program::{Program, Reference, Value};
use lindwurm_vm::{ObjectId, Text};
use lindwurm_world::columns;

use super::Stage;
use super::making::{Making, Score};
use crate::fields::file_of;

/// Code that changes the music every tick must not pile up decoders.
const MOST_PIECES: usize = 16;

columns! {
    struct JukeboxColumns for Jukebox { music: ObjectId, paused: bool }
    struct MusicColumns for Music {
        file: Option<Text>, layers: Value, volume: f32, bus: ObjectId, loops: bool, loop_start: f32, crossfade: f32,
    }
}

/// Its jukebox and music go by name, which outlasts a restore.
struct Piece {
    jukebox: Name,
    music: Name,
    /// From 0 to 1 in the course of a fade.
    level: f32,
    /// Where it goes on from while it has no voice.
    place: f64,
    sounding: Option<Sounding>,
    has_ended: bool,
    layered: Making<Layers>,
}

/// Each with its volume.
#[derive(Clone)]
struct Layers(Vec<(Clip, f32)>);

impl PartialEq for Layers {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&(Clip, f32), &(Clip, f32))| a.1 == b.1 && a.0.shares_samples(&b.0);
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_same)
    }
}

impl Score for Layers {
    fn seconds(&self) -> f32 {
        self.0.iter().map(|(clip, _)| clip.seconds() as f32).fold(0.0, f32::max)
    }

    fn clip(&self) -> Clip {
        layered(&self.0)
    }
}

struct Sounding {
    source: Source,
    loop_from: Option<f64>,
    voice: Voice,
}

pub(super) struct Jukeboxes {
    jukebox: JukeboxColumns,
    music: MusicColumns,
    pieces: Vec<Piece>,
}

impl Jukeboxes {
    pub fn new(program: &Program) -> Self {
        Self { jukebox: JukeboxColumns::bind(program), music: MusicColumns::bind(program), pieces: Vec::new() }
    }

    pub fn follow(&mut self, stage: &mut Stage) {
        let (store, columns) = (stage.store, self.music);
        let chosen =
            |jukebox: ObjectId| Some(store.get(jukebox, self.jukebox.music)).filter(|&music| store.is_live(music));
        for (jukebox, music) in
            store.each(native!("Jukebox")).filter_map(|id| store.name(id).zip(store.name(chosen(id)?)))
        {
            let mut own = self.pieces.iter().filter(|piece| piece.jukebox == jukebox).peekable();
            // Out of silence a piece begins at once, as it was written.
            let level = if own.peek().is_none() { 1.0 } else { 0.0 };
            let is_new = own.all(|piece| piece.music != music);
            if is_new && self.pieces.len() >= MOST_PIECES {
                limit_reached!("{MOST_PIECES} pieces of music play at once; another waits for one of them to end");
            } else if is_new {
                self.pieces.push(Piece {
                    jukebox,
                    music,
                    level,
                    place: 0.0,
                    sounding: None,
                    has_ended: false,
                    layered: Making::default(),
                });
            }
        }
        self.pieces.retain_mut(|piece| {
            let Some(music) = store.global(piece.music).filter(|&id| store.is_a(id, native!("Music"))) else {
                return false;
            };
            let jukebox = store.global(piece.jukebox).filter(|&id| store.is_a(id, native!("Jukebox")));
            let wanted = jukebox.and_then(chosen);
            let step = TICK_SECONDS as f32 / store.get(wanted.unwrap_or(music), columns.crossfade).max(1e-3);
            piece.level = (piece.level + if wanted == Some(music) { step } else { -step }).clamp(0.0, 1.0);
            if wanted != Some(music) && (piece.level == 0.0 || piece.has_ended) {
                return false;
            }
            if jukebox.is_some_and(|jukebox| store.get(jukebox, self.jukebox.paused)) {
                piece.hush();
            } else {
                piece.sound(stage, columns, music);
            }
            true
        });
    }
}

impl Piece {
    fn hush(&mut self) {
        if let Some(Sounding { voice, .. }) = self.sounding.take() {
            self.place = voice.position();
            self.has_ended = voice.has_ended();
        }
    }

    fn sound(&mut self, stage: &mut Stage, columns: MusicColumns, music: ObjectId) {
        let store = stage.store;
        let Some(source) = self.source(stage, columns, music) else { return self.hush() };
        let loop_from =
            store.get(music, columns.loops).then(|| f64::from(store.get(music, columns.loop_start).max(0.0)));
        // Two pieces that fade by sines keep the same power between them.
        let gain = (self.level * FRAC_PI_2).sin() * store.get(music, columns.volume);
        let mix = Mix { gain: gain * stage.hearing.bus_gain(store, store.get(music, columns.bus)), ..Mix::default() };
        if let Some(known) = &mut self.sounding
            && known.source.is(&source)
            && known.loop_from == loop_from
            && !(known.voice.is_lost() || known.voice.has_ended())
        {
            return known.voice.set(mix);
        }
        self.hush();
        if !self.has_ended {
            let voice = stage.mixer.start(&source, self.place, loop_from, mix);
            self.sounding = voice.map(|voice| Sounding { source, loop_from, voice });
        }
    }

    fn source(&mut self, stage: &mut Stage, columns: MusicColumns, music: ObjectId) -> Option<Source> {
        let store = stage.store;
        if let Some(file) = file_of(store, music, columns.file) {
            return stage.assets.stream(file).map(Source::Stream);
        }
        let sound = |value: &Value| match *value {
            Value::Object(Reference::Live(number)) => Some(ObjectId(number)).filter(|&sound| store.is_live(sound)),
            _ => store.global(value.as_global()?),
        };
        let layer =
            |sound| Some((stage.clips.newest(store, stage.assets, sound)?, stage.hearing.volume_of(store, sound)));
        // All are asked for, so that they are made side by side.
        let layers: Vec<_> = store.value(music, columns.layers).items().iter().filter_map(sound).map(layer).collect();
        if let Some(layers) = layers.into_iter().collect() {
            self.layered.follow(Layers(layers), stage.clips.urgency());
        }
        self.layered.newest().map(Source::Clip)
    }
}

//! Measures the mix that `--audio-out` writes.

use std::f32::consts::TAU;

use crate::assets::samples;
use crate::harness::{MINIMAL_GAME, Project, compile};

const RATE: f32 = 48_000.0;
/// Of a synthesised sine at full volume.
const LEVEL: f32 = 0.3;
const HUM: &str = "Sound hum { notes 600; seconds 1; fade 0 }\n";

#[derive(PartialEq)]
struct Mix([Vec<f32>; 2]);

impl Mix {
    fn read(project: &Project) -> Self {
        let samples = hound::WavReader::open(project.outside("mix.wav")).unwrap().into_samples::<i16>();
        let samples: Vec<_> = samples.map(|sample| f32::from(sample.unwrap()) / 32767.0).collect();
        Self([0, 1].map(|side| samples.iter().skip(side).step_by(2).copied().collect()))
    }

    fn record(project: &Project, ticks: u32) -> Self {
        project.succeed(&[
            "run",
            "--headless",
            "--ticks",
            &ticks.to_string(),
            "--audio-out",
            &project.outside("mix.wav"),
        ]);
        Self::read(project)
    }

    fn of(things: &str, scene: &str, ticks: u32) -> Self {
        Self::record(&game(things, scene), ticks)
    }

    /// The amplitude of one pitch on each side, in the twentieth of a second from `time`.
    fn levels(&self, hertz: f32, time: f32) -> [f32; 2] {
        self.0.each_ref().map(|side| {
            let part = &side[(time * RATE) as usize..][..2400];
            let turned =
                |(index, sample): (usize, &f32)| glam::Vec2::from_angle(index as f32 * hertz / RATE * TAU) * sample;
            part.iter().enumerate().map(turned).sum::<glam::Vec2>().length() / 1200.0
        })
    }

    fn level(&self, hertz: f32, time: f32) -> f32 {
        self.levels(hertz, time)[0]
    }

    fn pitch(&self, time: f32) -> f32 {
        let part = &self.0[0][(time * RATE) as usize..][..4800];
        10.0 * part.windows(2).filter(|pair| pair[0] <= 0.0 && pair[1] > 0.0).count() as f32
    }
}

fn game(things: &str, scene: &str) -> Project {
    Project::with(&[("game.kdl", &format!("Game {{ start stage }}\n{things}\nScene stage {{\n{scene}\n}}\n"))])
}

/// Steady pitches for half a second each.
fn scale(pitches: &[f32]) -> Vec<u8> {
    let note = |&hertz: &f32| (0..4000).map(move |index| LEVEL * (index as f32 * hertz / 8000.0 * TAU).sin());
    samples::wav(3, 1, 32, &samples::floats(&pitches.iter().flat_map(note).collect::<Vec<_>>()))
}

#[track_caller]
fn assert_near<const N: usize>(found: [f32; N], expected: [f32; N]) {
    let is_near = |(found, expected): (&f32, f32)| (found - expected).abs() <= 0.03 * expected + 0.004;
    assert!(found.iter().zip(expected).all(is_near), "{found:?} is not {expected:?}");
}

#[test]
fn a_sound_starts_at_its_tick_with_its_pitch_volume_and_pan() {
    let scene =
        "after 0.5 \"hum.play(volume: 0.5, pitch: 2)\"\nafter 1.5 \"hum.play(pan: -1)\"\nafter 1.75 \"hum.stop()\"";
    let mix = Mix::of(HUM, scene, 120);
    let first = mix.0[0].iter().position(|&sample| sample != 0.0).unwrap();
    assert!((24_000..24_010).contains(&first) && mix.0[0].len() == 96_000, "{first}");
    assert_near(mix.levels(1200.0, 0.6), [LEVEL / 2.0; 2]);
    assert_near(mix.levels(1200.0, 1.01), [0.0; 2]);
    assert_near(mix.levels(600.0, 1.6), [LEVEL * 2.0_f32.sqrt(), 0.0]);
    assert_near(mix.levels(600.0, 1.8), [0.0; 2]);
}

#[test]
fn notes_have_their_melody_envelope_and_slide() {
    let tune = Mix::of("Sound s { melody \"A4 - . A5\"; tempo 240; fade 0 }", "on start \"s.play()\"", 60);
    assert_near([0.1, 0.35, 0.6, 0.85].map(|time| tune.pitch(time)), [440.0, 440.0, 0.0, 880.0]);
    let shaped = "Sound s { notes 600; seconds 1; attack 0.2; decay 0.1; sustain 0.5; fade 0.4 }";
    let shaped = Mix::of(shaped, "on start \"s.play()\"", 60);
    assert_near([0.075, 0.4, 0.775].map(|time| shaped.level(600.0, time) / LEVEL), [0.5, 0.5, 0.25]);
    let sliding = Mix::of("Sound s { notes 1000; seconds 1; slide 2; fade 0 }", "on start \"s.play()\"", 60);
    assert_near([sliding.pitch(0.45)], [2000.0]);
}

#[test]
fn variation_stays_in_its_range_and_repeats_itself() {
    let sound = "Sound s { notes 2000; seconds 0.2; fade 0; pitch_variation 2; volume_variation 0.5 }";
    let [mix, again] = [0, 1].map(|_| Mix::of(sound, "every 0.25 \"s.play()\"", 135));
    let times = (1..9).map(|play| play as f32 / 4.0 + 0.02);
    let peak =
        |time: f32| mix.0[0][(time * RATE) as usize..][..999].iter().fold(0.0, |peak: f32, sample| peak.max(*sample));
    for (values, low, high) in [
        (times.clone().map(|time| mix.pitch(time)).collect::<Vec<_>>(), 1770.0, 2255.0),
        (times.map(peak).collect(), 0.149, 0.301),
    ] {
        let spread = values.iter().map(|value| (value - values[0]).abs()).fold(0.0, f32::max);
        assert!(values.iter().all(|value| (low..high).contains(value)) && spread > (high - low) / 4.0, "{values:?}");
    }
    assert!(mix == again);
}

#[test]
fn a_placed_sound_falls_off_and_comes_from_its_side() {
    let heard = |listener: &str, point: &str| {
        Mix::of(HUM, &format!("{listener}\non start \"hum.play_at(vec3({point}))\""), 12).levels(600.0, 0.1)
    };
    assert_near(heard("Camera", "0, 0, -2"), [LEVEL; 2]);
    assert_near(heard("Camera", "0, 0, -12"), [LEVEL / 4.0; 2]);
    assert_near(heard("Camera", "0, 0, 61"), [0.0; 2]);
    let [left, right] = heard("Camera", "3, 0, 0");
    assert!(right > 4.0 * left && left > 0.0);
    assert_near(heard("Camera\nEntity { position 6 0 0; rotation 0 180 0; Listener }", "9, 0, 0"), [right, left]);
}

#[test]
fn a_speaker_loops_follows_its_entity_and_pauses() {
    let scene = "Entity car { position -3 0 0; Speaker { sound hum } }\n\
        after 1.25 \"car.position.x = 3; car.speaker.pitch = 2\"\nafter 1.5 \"paused = true\"";
    let mix = Mix::of(HUM, scene, 100);
    let [left, right] = mix.levels(600.0, 1.1);
    assert!(left > LEVEL);
    assert_near(mix.levels(1200.0, 1.35), [right, left]);
    assert_near(mix.levels(1200.0, 1.55), [0.0; 2]);
}

#[test]
fn buses_multiply_and_follow_their_bindings() {
    let game = "Game { start stage; field loudness float default=0.5 }\n\
        Bus voices { output effects_bus; bind volume \"game.loudness\" }\n\
        Sound hum { notes 600; seconds 2; fade 0; bus voices }\n\
        Scene stage {\non start \"hum.play()\"\nafter 0.25 \"game.loudness = 1\"\n\
        after 0.5 \"master_bus.volume = 0.25\"\nafter 0.75 \"effects_bus.muted = true\"\n}";
    let mix = Mix::record(&Project::with(&[("game.kdl", game)]), 60);
    assert_near([0.1, 0.35, 0.6, 0.85].map(|time| mix.level(600.0, time) / LEVEL), [0.5, 1.0, 0.25, 0.0]);
}

#[test]
fn of_a_thousand_sounds_the_loudest_few_are_heard() {
    let sounds =
        "Sound hum { notes 600; seconds 1; fade 0; max_voices 1000 }\nSound horn { notes 900; seconds 1; fade 0 }";
    let scene = "on start \"for i in 0..1000 { hum.play(volume: 0.02) }; for i in 0..20 { horn.play(volume: 0.1) }\"";
    let mix = Mix::of(sounds, scene, 12);
    assert_near([600.0, 900.0].map(|hertz| mix.level(hertz, 0.1) / LEVEL), [24.0 * 0.02, 8.0 * 0.1]);
}

#[test]
fn music_streams_loops_and_cross_fades() {
    let things = "Music day { file day.wav; loop_start 0.5 }\nMusic night { layers hum; crossfade 1 }\n";
    let project = game(
        &format!("{things}{HUM}"),
        "on start \"day.play()\"\nafter 2.5 \"night.play()\"\nafter 3.75 \"night.stop()\"",
    );
    project.write("day.wav", scale(&[200.0, 400.0, 800.0]));
    let mix = Mix::record(&project, 300);
    assert_near([0.2, 0.7, 1.2, 1.7, 2.2].map(|time| mix.pitch(time)), [200.0, 400.0, 800.0, 400.0, 800.0]);
    let [old, new] = [400.0, 600.0].map(|hertz| mix.level(hertz, 2.8) / LEVEL);
    assert_near([old.hypot(new), new], [1.0, 0.5]);
    assert_near([mix.level(400.0, 3.6), mix.level(600.0, 3.6), mix.level(600.0, 4.8)], [0.0, LEVEL, 0.0]);
    assert!(mix == Mix::record(&project, 300));
}

#[test]
fn music_keeps_its_place_through_a_pause_and_an_edit() {
    let project = game("Music day { file day.wav; loops #false }", "on start \"day.play()\"");
    project.write("day.wav", scale(&[200.0, 400.0, 800.0]));
    let mut console = project.console(&["--audio-out", &project.outside("mix.wav")]);
    for line in ["step 30", "do jukebox.paused = true", "step 30", "do jukebox.paused = false", "step 30"] {
        console.send(line);
    }
    project.write(".saving", scale(&[300.0, 500.0, 1000.0]));
    std::fs::rename(project.root.join(".saving"), project.root.join("day.wav")).unwrap();
    crate::harness::wait_until("it reloads", || console.status("reloads") == 1);
    console.send("step 60");
    assert_eq!(console.quit(), 0);
    let mix = Mix::read(&project);
    assert_near([0.2, 0.7, 1.2, 1.7, 2.2].map(|time| mix.pitch(time)), [200.0, 0.0, 400.0, 1000.0, 0.0]);
}

#[test]
fn mistakes_in_sounds_are_found_before_the_game_runs() {
    for (markup, message) in [
        ("Sound s { melody \"C4 H4\" }", "`H4` is not a note"),
        ("Sound s { near 9; far 5 }", "`far` must be beyond"),
        ("Sound s { file a.wav; wave saw }", "no use for `wave`"),
        ("Music m", "needs a `file` or `layers`"),
        ("Music m { file a.wav; loop_start 2 }", "ends after 0.50 seconds"),
        ("Bus a { output b }\nBus b { output a }", "feeds itself"),
    ] {
        let files = [("game.kdl", format!("{MINIMAL_GAME}{markup}").into_bytes()), ("a.wav", scale(&[200.0]))];
        let reports = compile(files).reports();
        assert!(reports.iter().any(|report| report.message.contains(message)), "{markup}: {reports:?}");
    }
}

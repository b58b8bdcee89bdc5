//! A game's beginning and all that was done to it, which is enough to play it again.

use lindwurm_runtime::features::online::Seats;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use lindwurm_base::words::one_of;
use lindwurm_base::{Name, native};
use lindwurm_program::Program;
use lindwurm_runtime::{ClickTarget, Format, Input, Persisted, SaveError, SlotNews, content_hash};
use lindwurm_syntax::spell_kdl;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::Stop;
use crate::terminal::note;

/// Version 2 adds [`Entry::Load`], and what online games need.
const FORMAT: Format = Format { kind: "recording", versions: 1..=2, is_packed: false };

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Recording {
    content_hash: u64,
    pub(crate) seed: u64,
    pub(crate) scene: Option<Name>,
    pub(crate) persisted: Persisted,
    /// Of an online game, as it begins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) seats: Option<Seats>,
    /// How many ticks it lasts.
    pub(crate) steps: u64,
    /// Each with how many ticks had run.
    pub(crate) entries: Vec<(u64, Entry)>,
    /// The entries before this one have had their saves emptied.
    #[serde(skip)]
    forgotten: usize,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    Input(Input),
    Do(String),
    Restart,
    Restore(Arc<ByteBuf>),
    /// Of a scene, where that followed a restore in one tick.
    Load(Name, lindwurm_runtime::Transition),
    Slots(SlotNews),
    /// A player takes a seat of an online game, or leaves it.
    Seat(u8, bool),
}

pub fn scene_called(program: &Program, wanted: &str) -> Result<Name, Stop> {
    let is_scene =
        |name: &Name| program.object(*name).is_some_and(|object| program.is_a(object.class.key, native!("Scene")));
    Name::existing(wanted).filter(is_scene).ok_or_else(|| {
        let scenes = program.items().into_iter().map(|item| item.name).filter(is_scene);
        Stop::Machine(format!("there is no scene `{wanted}`; give {}", one_of(scenes)))
    })
}

impl Recording {
    pub(crate) fn new(program: &Program, scene: Option<&str>, seed: u64, persisted: Persisted) -> Result<Self, Stop> {
        let scene = match scene {
            Some(wanted) => Some(scene_called(program, wanted)?),
            None => program.game.and_then(|game| program.object(game)?.value(native!("start")).as_global()),
        };
        Ok(Self { seed, scene, persisted, ..Self::default() })
    }

    pub(crate) fn begin(scene: Option<Name>, seed: u64) -> Self {
        Self { seed, scene, ..Self::default() }
    }

    /// Notes the content that it is made under.
    pub(crate) fn sign(&mut self, program: &Program) {
        self.content_hash = content_hash(program);
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        FORMAT.unseal(bytes)
    }

    pub(crate) fn for_replay(path: &Path, program: &Program) -> Result<Self, Stop> {
        let read = std::fs::read(path)
            .map_err(|error| error.to_string())
            .and_then(|bytes| Self::from_bytes(&bytes).map_err(|error| error.to_string()));
        let recording = read.map_err(|why| Stop::Machine(format!("`{}` cannot be replayed: {why}", path.display())))?;
        if recording.content_hash != content_hash(program) {
            note(&format!(
                "warning: the game has changed since `{}` was recorded, so it may go otherwise",
                path.display()
            ));
        }
        Ok(recording)
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), Stop> {
        let bytes = FORMAT.seal(self).map_err(|why| format!("`{}` cannot be written: {why}", path.display()));
        bytes.and_then(|bytes| crate::storage::write_file(path, &bytes)).map_err(Stop::Machine)
    }

    /// Frees the saves that were restored before an entry. That there was a restore stays known.
    pub(crate) fn forget_saves_before(&mut self, entry: usize) {
        for (_, earlier) in self.entries.iter_mut().take(entry).skip(self.forgotten) {
            if let Entry::Restore(save) = earlier {
                *save = Arc::default();
            }
        }
        self.forgotten = entry;
    }

    /// A Test, in KDL, that does all the same things.
    pub fn to_test(&self, name: &str) -> Result<String, String> {
        let mut lines: Vec<String> =
            self.scene.iter().map(|scene| format!("scene {}", spell_kdl(scene.as_str()))).collect();
        lines.push(format!("seed {}", self.seed));
        if self.persisted.has_values() {
            lines.push("// The player had persisted fields or settings, and a Test begins without them. Set those that matter with `do`.".to_owned());
        }
        let mut now = 0;
        for (step, entry) in self.entries.iter().map(|(step, entry)| (*step, Some(entry))).chain([(self.steps, None)]) {
            lines.extend((step > now).then(|| format!("step {}", step - now)));
            now = step.max(now);
            lines.push(match entry {
                Some(Entry::Do(code)) => format!("do {}", spell_kdl(code)),
                // A Test has slots of its own.
                Some(Entry::Slots(_) | Entry::Load(..)) => continue,
                Some(Entry::Seat(..) | Entry::Input(Input::By(_))) => {
                    return Err(
                        "a Test has the players and the one mouse of one machine, and this recording is of several"
                            .to_owned(),
                    );
                }
                Some(Entry::Input(input)) => step_for(input),
                Some(Entry::Restart | Entry::Restore(_)) => {
                    return Err("a Test cannot restart a scene from outside or restore a save, as this recording does"
                        .to_owned());
                }
                None => break,
            });
        }
        Ok(lines.iter().fold(format!("Test {} {{\n", spell_kdl(name)), |mut text, line| {
            let _ = writeln!(text, "    {line}");
            text
        }) + "}\n")
    }
}

fn step_for(input: &Input) -> String {
    let (word, whose) = (
        |name: &Name| spell_kdl(name.as_str()),
        |player: u8| if player == 1 { String::new() } else { format!(" player={player}") },
    );
    match input {
        Input::Hold { action, player } => format!("hold {}{}", word(action), whose(*player)),
        Input::Release { action, player } => format!("release {}{}", word(action), whose(*player)),
        Input::Tilt { axis, player, parts } => {
            format!("tilt {} {}{}", word(axis), Input::share(*parts), whose(*player))
        }
        Input::View(input) => format!("do {}", spell_kdl(&input.as_code())),
        Input::Device(input) => format!("do {}", spell_kdl(&input.as_code())),
        Input::By(_) => String::new(),
        Input::Point([x, y]) => format!("point {} {}", Input::share(*x), Input::share(*y)),
        Input::Click(ClickTarget::Path(path)) => {
            format!("click {}", spell_kdl(&path.iter().map(Name::to_string).collect::<Vec<_>>().join(".")))
        }
        Input::Click(ClickTarget::Nth { class, index }) => format!("click \"all({class})[{index}]\""),
    }
}

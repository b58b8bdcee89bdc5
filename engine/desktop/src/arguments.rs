//! The flags of `run`, which an export takes too.

use std::path::PathBuf;

use clap::{Args, Parser};

/// A game made with Lindwurm.
#[derive(Parser)]
#[command(name = "lindwurm", version)]
pub(crate) struct Exported {
    /// Print the licences of the engine and of the libraries in it
    #[arg(long, alias = "licenses", exclusive = true)]
    pub licences: bool,
    #[command(flatten)]
    pub mods: Mods,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Mods {
    /// Lay a folder or pack over the game; repeatable, and a later one wins
    #[arg(long = "mod", value_name = "DIR")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    /// Begin in this scene
    #[arg(long, conflicts_with = "replay")]
    pub scene: Option<String>,
    /// The seed of `random`; 0 when headless
    #[arg(long, conflicts_with = "replay", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub seed: Option<u64>,
    /// The size of the window or screenshot
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<(u32, u32)>,
    /// Write all input to this file when the game ends
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Play a recording
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// The relay to play online through, in place of the Game's own
    #[arg(long, value_name = "ADDRESS", conflicts_with = "replay")]
    pub relay: Option<String>,
    /// Enter this room at once; the game begins when it is full
    #[arg(long, value_name = "NAME", conflicts_with = "replay")]
    pub room: Option<String>,
    /// Only watch the room's game
    #[arg(long, requires = "room")]
    pub spectate: bool,
    /// Let the host's saved edits into this machine's online game
    #[arg(long)]
    pub accept_edits: bool,
    /// Take commands on standard input
    #[arg(long)]
    pub console: bool,
    #[command(flatten)]
    pub graphics: lindwurm_player::Graphics,
    /// No window, and time as fast as it goes
    #[arg(long)]
    pub headless: bool,
    /// Read and write the player's saves and settings, as a run in a window does
    #[arg(long, requires = "headless")]
    pub player_data: bool,
    /// How many ticks to run
    #[arg(long, requires = "headless")]
    pub ticks: Option<u64>,
    /// Write a picture at the end
    #[arg(long, value_name = "FILE.png", requires = "headless")]
    pub screenshot: Option<PathBuf>,
    /// Write all that was heard
    #[arg(long, value_name = "FILE.wav", requires = "headless")]
    pub audio_out: Option<PathBuf>,
    /// Print a value at the end, as JSON; repeatable
    #[arg(long, value_name = "EXPR", requires = "headless", allow_hyphen_values = true)]
    pub print: Vec<String>,
}

fn size(text: &str) -> Result<(u32, u32), String> {
    const LARGEST: u32 = 8192;
    let side = |text: &str| text.parse().ok().filter(|side| (1..=LARGEST).contains(side));
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.ok_or_else(|| format!("write it as in 1280x720, each side from 1 to {LARGEST}"))
}

impl Run {
    /// The project with the mods that the player has switched on, if this run reads the player's settings.
    pub fn project(&self, project: lindwurm_player::Project) -> lindwurm_player::Project {
        if self.player_data || !self.headless { project.with_players_mods() } else { project }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_export_takes_the_flags_of_run() {
        let Exported { run, mods, .. } =
            Exported::try_parse_from(["game", "--headless", "--size", "64x32", "--mod", "m"]).unwrap();
        assert_eq!((run.size, mods.paths.len()), (Some((64, 32)), 1));
        assert!(Exported::try_parse_from(["game", "--size", "0x32"]).is_err());
    }
}

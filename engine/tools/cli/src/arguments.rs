use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use lindwurm_player::{Project, Stop};

/// A game engine in which a whole game is data files.
#[derive(Parser)]
#[command(name = "lindwurm", version)]
pub(crate) enum Command {
    /// Write a small playable game, with Tests
    New { dir: PathBuf },
    /// Compile and validate everything
    Check(Check),
    /// Play, and take in edits as they are saved
    Run {
        #[command(flatten)]
        content: Content,
        #[command(flatten)]
        run: Run,
    },
    /// Run the game's Tests
    Test {
        #[command(flatten)]
        content: Content,
        /// Only the Tests with this in their name
        #[arg(long, value_name = "TEXT")]
        filter: Option<String>,
        #[arg(long, default_value = "text")]
        format: Format,
        /// Write the pictures of `looks_like` instead of failing
        #[arg(long)]
        bless: bool,
        #[command(flatten)]
        graphics: lindwurm_player::Graphics,
    },
    /// Format markup in place
    Fmt {
        /// A folder or one file
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// Change nothing, and fail if something would change
        #[arg(long)]
        check: bool,
    },
    /// Print a markup file in the other syntax, or a recording as a Test
    Convert {
        file: PathBuf,
        #[arg(long)]
        to: Syntax,
    },
    /// Print one file's facts as JSON
    Inspect { file: PathBuf },
    /// Show a class's fields, methods and events; with no class, list them all
    Schema {
        class: Option<String>,
        #[command(flatten)]
        content: Content,
        #[arg(long, default_value = "text")]
        format: SchemaFormat,
    },
    /// Show a diagnostic's page; with no code, list them all
    Explain { code: Option<String> },
    /// Print a graph as DOT
    Graph {
        graph: Graph,
        /// Of the render graph
        #[arg(long, default_value = "high")]
        quality: lindwurm_player::QualityFlag,
        #[command(flatten)]
        content: Content,
    },
    /// Write the game as one file, which Lindwurm runs
    Pack {
        #[command(flatten)]
        ship: Ship,
        /// DIR is a mod: check it against this game, and pack it alone
        #[arg(long = "for", value_name = "GAME")]
        for_game: Option<PathBuf>,
    },
    /// Write the game as one executable, which needs no Lindwurm
    Export(Ship),
    /// Serve an editor: the language server, on standard input and output
    Lsp {
        /// Some editors add this; it is the only way there is
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

/// A game made with Lindwurm.
#[derive(Parser)]
#[command(name = "lindwurm", version)]
pub(crate) struct Exported {
    #[command(flatten)]
    pub mods: Mods,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub(crate) struct Content {
    /// The game's folder or pack
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub mods: Mods,
}

impl Content {
    pub fn project(&self) -> Result<Project, Stop> {
        Project::with_mods(&self.dir, &self.mods.paths)
    }
}

#[derive(Args)]
pub(crate) struct Mods {
    /// Lay a folder or pack over the game; repeatable, and a later one wins
    #[arg(long = "mod", value_name = "DIR")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Ship {
    #[command(flatten)]
    pub content: Content,
    /// The file to write
    #[arg(long, short, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Args)]
pub(crate) struct Check {
    #[command(flatten)]
    pub content: Content,
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Check again after every edit
    #[arg(long)]
    pub watch: bool,
    /// Make the corrections that are certain
    #[arg(long, conflicts_with = "watch")]
    pub fix: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
    /// Also tell what the saves of this shipped version would lose: a folder, a pack or an export
    #[arg(long, value_name = "OLD")]
    pub since: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Run {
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum SchemaFormat {
    Text,
    Json,
    /// The compiled form, with its code listed
    Xlml,
    /// The reference manual
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Syntax {
    Kdl,
    Xlml,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Graph {
    Render,
    Scene,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_arguments_are_consistent_and_an_export_takes_those_of_run() {
        Command::command().debug_assert();
        let Exported { run, mods } =
            Exported::try_parse_from(["game", "--headless", "--size", "64x32", "--mod", "m"]).unwrap();
        assert_eq!((run.size, mods.paths.len()), (Some((64, 32)), 1));
        assert!(Exported::try_parse_from(["game", "--size", "0x32"]).is_err());
    }
}

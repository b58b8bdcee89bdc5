use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use lindwurm_desktop::{Mods, Run};
use lindwurm_player::{Project, Stop};

/// A game engine in which a whole game is data files.
#[derive(Parser)]
#[command(name = "lindwurm", version)]
pub(crate) enum Command {
    /// Write a small playable game, with Tests
    New {
        dir: PathBuf,
        /// The kind of game to begin from
        #[arg(long, default_value = "3d")]
        template: Template,
    },
    /// Compile and validate everything
    Check(Check),
    /// Play, and take in edits as they are saved
    Run {
        #[command(flatten)]
        content: Content,
        #[command(flatten)]
        run: Box<Run>,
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
        /// Also play each on several peers over a bad link, and compare
        #[arg(long)]
        online: bool,
        /// With `--online`: the milliseconds from one player to another
        #[arg(long, value_name = "MS", default_value_t = 150, requires = "online", value_parser = clap::value_parser!(u64).range(..=1000))]
        delay: u64,
        /// With `--online`: the percentage of packets that is lost
        #[arg(long, value_name = "PERCENT", default_value_t = 5, requires = "online", value_parser = clap::value_parser!(u8).range(..=30))]
        loss: u8,
        #[command(flatten)]
        graphics: lindwurm_player::Graphics,
    },
    /// Play by itself, and write what goes wrong as Tests
    Explore {
        #[command(flatten)]
        content: Content,
        /// Begin in this scene
        #[arg(long, value_name = "NAME")]
        scene: Option<String>,
        /// Seeds the game's random numbers, and the choice of moves
        #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u64).range(..1 << 53))]
        seed: u64,
        /// How many ticks to play in all
        #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(..1 << 40))]
        ticks: u64,
        /// Stop as soon as this holds
        #[arg(long, value_name = "CONDITION")]
        reach: Option<String>,
    },
    /// Pass the messages of online games between their players
    Relay {
        /// Such as 0.0.0.0:4433
        #[arg(long, value_name = "ADDRESS")]
        listen: std::net::SocketAddr,
        /// The TLS certificate and its chain, as PEM
        #[arg(long, value_name = "FILE", requires = "key")]
        certificate: Option<PathBuf>,
        /// The certificate's private key, as PEM
        #[arg(long, value_name = "FILE", requires = "certificate")]
        key: Option<PathBuf>,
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
    /// Print the template from which translators make PO files
    Texts {
        #[command(flatten)]
        content: Content,
    },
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
    /// Write the game as a program or a web page, which needs no Lindwurm
    #[cfg(feature = "tools")]
    Export {
        #[command(flatten)]
        ship: Ship,
        /// Where it is to run [default: this system]
        #[arg(long)]
        target: Option<Target>,
    },
    /// Serve an editor: the language server, on standard input and output
    #[cfg(feature = "tools")]
    Lsp {
        /// Some editors add this; it is the only way there is
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Serve a debug client: the Debug Adapter Protocol, on standard input and output
    #[cfg(feature = "tools")]
    Debug,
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
pub(crate) struct Ship {
    #[command(flatten)]
    pub content: Content,
    /// The file or folder to write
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
    /// The custom types that Tiled imports
    Tiled,
}

#[cfg(feature = "tools")]
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Target {
    Linux,
    Windows,
    Macos,
    Web,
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
    fn the_arguments_are_consistent() {
        Command::command().debug_assert();
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Template {
    /// A meadow with gems to gather
    #[value(name = "3d")]
    ThreeD,
    /// A platformer
    #[value(name = "2d")]
    TwoD,
    /// A card game against the computer
    Cards,
    /// A ball game for two, at one machine or online
    Online,
}

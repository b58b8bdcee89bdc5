//! Plays a game on Linux, Windows or macOS: `run`'s flags, the window's event loop, and an export's start and end.
//!
//! This crate's Rust API is internal to Lindwurm.

mod arguments;
mod host;
mod logging;
mod messages;
mod screen_reader;
#[cfg_attr(windows, path = "system/windows.rs")]
#[cfg_attr(not(windows), path = "system/unix.rs")]
mod system;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use lindwurm_player::terminal::{note, note_written, output_failure, set_sink, tell_of_limits};
use lindwurm_player::{Options, Outputs, Project, Stop, Tools};
use lindwurm_vfs::Manifest;

use self::arguments::Exported;
pub use self::arguments::{Mods, Run};

/// Where a macOS bundle has its game, from the folder of its program.
const PACK_IN_BUNDLE: &str = "../Resources/game.pack";
/// The compiler frees much just before a game starts, which would otherwise stay with the process for a second.
const MILLISECONDS_TO_KEEP_FREED_MEMORY: std::ffi::c_long = 10;

/// Runs a command, tells why it failed if it did, and gives its exit status.
pub fn main(command: impl FnOnce() -> Result<(), Stop>) -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, MILLISECONDS_TO_KEEP_FREED_MEMORY);
    set_sink(messages::StandardError);
    let outcome = logging::start().and_then(|()| lindwurm_base::with_deep_stack(command));
    tell_of_limits();
    let outcome = output_failure().map_or(outcome, |why| Err(Stop::Machine(why.to_owned())));
    let status = outcome.as_ref().map_or_else(Stop::exit_status, |()| 0);
    if let Err(Stop::Content(Some(message)) | Stop::Machine(message)) = outcome {
        note(&format!("error: {message}"));
        messages::alert(&message);
    }
    ExitCode::from(status)
}

/// `None` if the help or the version was asked for, and has been printed.
pub fn parse<T: Parser>() -> Option<T> {
    match T::try_parse() {
        Ok(parsed) => Some(parsed),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(answer) => {
            note_written(answer.print());
            None
        }
    }
}

/// The game that `export` has put behind this program, or into its bundle.
pub fn own_game() -> Option<PathBuf> {
    let own = std::env::current_exe().ok()?;
    let bundled =
        own.parent().filter(|folder| folder.ends_with("Contents/MacOS")).map(|folder| folder.join(PACK_IN_BUNDLE));
    [own].into_iter().chain(bundled).find(|file| Manifest::ends_file(file))
}

pub fn play_export(game: &Path) -> ExitCode {
    system::join_terminal();
    main(|| {
        let Some(Exported { licences, mods, run: flags }) = parse() else { return Ok(()) };
        if licences {
            return print_licences();
        }
        let is_unattended = !flags.headless && !flags.console;
        let play = || run(&flags.project(Project::with_mods(game, &mods.paths)?), flags, Tools::default());
        if is_unattended { messages::without_terminal(play) } else { play() }
    })
}

fn print_licences() -> Result<(), Stop> {
    const LICENCES: &str = include_str!(concat!(env!("OUT_DIR"), "/licences.txt"));
    if LICENCES.is_empty() {
        return Err(Stop::Machine(
            "this game was exported without a player, and only that lists its licences".to_owned(),
        ));
    }
    note_written(std::io::stdout().write_all(LICENCES.as_bytes()));
    Ok(())
}

pub fn run(project: &Project, run: Run, tools: Tools) -> Result<(), Stop> {
    let options = Options {
        scene: run.scene,
        seed: run.seed,
        size: run.size,
        record: run.record,
        replay: run.replay,
        console: run.console,
        player_data: run.player_data || !run.headless,
        graphics: run.graphics,
        online: lindwurm_player::OnlineOptions {
            relay: run.relay.or_else(|| project.shipped_relay()),
            room: run.room,
            watches: run.spectate,
            takes_edits: run.accept_edits,
        },
        budget: None,
    };
    if !run.headless {
        return host::run_in_window(project, options, tools);
    }
    let outputs =
        Outputs { ticks: run.ticks.unwrap_or(0), screenshot: run.screenshot, audio: run.audio_out, prints: run.print };
    lindwurm_player::run_headless(project, &options, &outputs, tools)
}

//! Finds the prebuilt players that games are exported with.

use std::path::PathBuf;

use lindwurm_export::WebPlayer;
use lindwurm_player::Stop;

use crate::arguments::Target;

const VARIABLE: &str = "LINDWURM_PLAYERS";

impl Target {
    pub const OWN: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Macos
    } else {
        Self::Linux
    };

    pub fn word(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::Windows => "windows",
            Self::Macos => "macos",
            Self::Web => "web",
        }
    }

    /// Within the folder of players.
    fn player_file(self) -> &'static str {
        match self {
            Self::Linux => "linux/player",
            Self::Windows => "windows/player.exe",
            Self::Macos => "macos/player",
            Self::Web => "web/player.wasm",
        }
    }
}

/// The variable's; or else beside this program, as in a release; or else one further up, as in Cargo's `target`.
fn folder() -> PathBuf {
    if let Some(given) = std::env::var_os(VARIABLE).filter(|given| !given.is_empty()) {
        return given.into();
    }
    let own = std::env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
    let near = own.ancestors().skip(1).take(2).map(|folder| folder.join("players")).find(|folder| folder.is_dir());
    near.unwrap_or_else(|| own.with_file_name("players"))
}

fn lacking(target: Target, flaw: &str) -> Stop {
    let (word, folder) = (target.word(), folder());
    let machine = if target == Target::Macos { ", on a Mac," } else { "" };
    Stop::Machine(format!(
        "the {word} player in `{}` {flaw}: `./x players {word}` in Lindwurm's source{machine} makes it in `target/players`, and `{VARIABLE}` names that folder",
        folder.display()
    ))
}

fn read(target: Target) -> Result<Vec<u8>, Stop> {
    let bytes = std::fs::read(folder().join(target.player_file())).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => lacking(target, "is missing"),
        _ => lacking(target, &format!("cannot be read ({error})")),
    })?;
    match memchr::memmem::find(&bytes, lindwurm_schema::STAMP.as_bytes()) {
        Some(_) => Ok(bytes),
        None => Err(lacking(target, "is of another version")),
    }
}

/// For its own system this program can stand in, with its tools switched off.
pub(crate) fn desktop(target: Target) -> Result<Vec<u8>, Stop> {
    match read(target) {
        Err(_) if target == Target::OWN => std::env::current_exe()
            .and_then(std::fs::read)
            .map_err(|error| Stop::Machine(format!("Lindwurm's own file cannot be read: {error}"))),
        found => found,
    }
}

pub(crate) fn web() -> Result<WebPlayer, Stop> {
    let wasm = read(Target::Web)?;
    let part = |name: &str| {
        std::fs::read(folder().join("web").join(name)).map_err(|_| lacking(Target::Web, &format!("lacks `{name}`")))
    };
    Ok(WebPlayer { wasm, script: part("player.js")?, licences: part("licences.txt")? })
}

//! Where messages go. An export that is started by a double click has no terminal, so it keeps a log, and shows the
//! error that ends it in a dialog.

use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use lindwurm_player::Stop;
use lindwurm_player::terminal::{Sink, note};

use crate::system;

/// A game that prints without end must not fill the disk.
const LONGEST_LOG: u64 = 8 << 20;

static LOG: OnceLock<(PathBuf, File)> = OnceLock::new();
static SHOWS_DIALOGS: AtomicBool = AtomicBool::new(false);

pub(crate) struct StandardError;

impl Sink for StandardError {
    fn write(&self, text: &str) {
        let _ = std::io::stderr().lock().write_all(text.as_bytes());
        let has_room = |file: &&File| file.metadata().is_ok_and(|facts| facts.len() < LONGEST_LOG);
        if let Some(mut file) = LOG.get().map(|(_, file)| file).filter(has_room) {
            let _ = file.write_all(text.as_bytes());
        }
    }

    fn abort(&self, message: &str) -> ! {
        note(&format!("error: {message}"));
        alert(message);
        // An ordinary exit would wait for the graphics driver's threads.
        signal_hook::low_level::exit(2)
    }
}

fn program_name() -> String {
    let own = std::env::current_exe().unwrap_or_default();
    // Every macOS bundle has a program of the same name.
    let bundle = own.ancestors().nth(3).filter(|it| it.extension().is_some_and(|ending| ending == "app"));
    bundle.unwrap_or(&own).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn open_log() -> Option<(PathBuf, File)> {
    let folder = dirs::data_local_dir()?.join("lindwurm").join("logs");
    std::fs::create_dir_all(&folder).ok()?;
    let path = folder.join(format!("{}.log", program_name()));
    let file = File::create(&path).ok()?;
    Some((path, file))
}

/// Plays as a game that nobody watches a terminal for. Linux desktops keep a program's messages themselves.
pub(crate) fn without_terminal(play: impl FnOnce() -> Result<(), Stop>) -> Result<(), Stop> {
    if cfg!(target_os = "linux") {
        return play();
    }
    SHOWS_DIALOGS.store(true, Ordering::Relaxed);
    if let Some(log) = open_log() {
        LOG.get_or_init(|| log);
    }
    std::panic::set_hook(Box::new(|panic| note(&panic.to_string())));
    catch_unwind(AssertUnwindSafe(play)).unwrap_or_else(|_| Err(Stop::Machine("the game has crashed".to_owned())))
}

pub(crate) fn alert(message: &str) {
    if SHOWS_DIALOGS.load(Ordering::Relaxed) {
        let more = LOG.get().map(|(path, _)| format!("\n\nThe log is in {}", path.display())).unwrap_or_default();
        system::show_dialog(&program_name(), &format!("{}{more}", lindwurm_base::words::printable(message)));
    }
}

//! Drives the binary from outside, or the engine in memory.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use lindwurm_base::Name;
use lindwurm_driver::Driver;
use lindwurm_driver::SnippetKind;
use lindwurm_runtime::{Game, Setup};
use lindwurm_vfs::Memory;
use serde_json::Value;

pub const MINIMAL_GAME: &str = "Game { start case_start }\nScene case_start\n";

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The name and text of each file in one of the repository's folders.
pub fn files_in(folder: &str) -> Vec<(String, String)> {
    let entries = in_repository(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| Some((path.file_name()?.to_str()?.to_owned(), std::fs::read_to_string(&path).ok()?));
    let mut files: Vec<_> = entries.filter_map(read).collect();
    files.sort();
    assert!(!files.is_empty(), "{folder} is empty");
    files
}

pub fn compile<'a>(files: impl IntoIterator<Item = (&'a str, impl AsRef<[u8]>)>) -> Driver {
    Driver::open(Arc::new(Memory::with(files)))
}

pub fn errors(driver: &Driver) -> Vec<String> {
    driver.reports().iter().filter(|report| report.is_error()).map(|report| report.brief()).collect()
}

/// How many Tests a project has, all of which must pass.
pub fn pass_tests(driver: &mut Driver, what: &str) -> usize {
    assert_eq!(errors(driver), [""; 0], "{what}");
    let mut count = 0;
    let judge = |result: lindwurm_studio::TestResult| {
        assert_eq!(result.failure.map(|failure| failure.brief()), None, "{} of {what}", result.name);
        count += 1;
    };
    lindwurm_base::with_deep_stack(|| lindwurm_studio::run_tests(driver, &Default::default(), judge)).unwrap();
    count
}

pub fn wait_until(what: &str, holds: impl FnMut() -> bool) {
    assert!(comes_about(holds), "it never came about that {what}");
}

fn comes_about(mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    true
}

pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// A project on disk, beside a data folder of its own.
pub struct Project {
    folder: tempfile::TempDir,
    pub root: PathBuf,
}

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let project = Self { root: folder.path().join("my game"), folder };
        std::fs::create_dir(&project.root).unwrap();
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub fn starter() -> Self {
        let project = Self::with(&[]);
        project.succeed(&["new", "."]);
        project
    }

    pub fn outside(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.root.join(name).parent().unwrap()).unwrap();
        std::fs::write(self.root.join(name), bytes).unwrap();
    }

    /// Saves as most editors do: a temporary file, renamed over the old one.
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} has no {old}");
        self.write(".saving", self.read(name).replacen(old, new, 1));
        std::fs::rename(self.root.join(".saving"), self.root.join(name)).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lindwurm"));
        command.args(arguments).current_dir(&self.root).stdin(Stdio::null());
        command.env("XDG_DATA_HOME", self.outside("data")).env("XDG_RUNTIME_DIR", self.outside(""));
        command.env("LINDWURM_PLAYERS", self.outside("players"));
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        finish(self.command(arguments))
    }

    pub fn succeed(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 0, "{arguments:?}: {}{}", outcome.out, outcome.err);
        outcome.out
    }

    pub fn console(&self, flags: &[&str]) -> Console {
        Console::of(self.command(&[&["run", "--headless", "--console"], flags].concat()), self)
    }
}

pub fn finish(mut command: Command) -> Outcome {
    let output = command.output().unwrap();
    let (out, err) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert!(!err.contains("panicked at"), "{err}");
    Outcome { status: output.status.code().unwrap(), out, err }
}

/// A running game.
pub struct Console {
    pub process: Child,
    answers: BufReader<ChildStdout>,
    log: String,
}

impl Console {
    pub fn of(command: Command, project: &Project) -> Self {
        let mut console = Self::unasked(command, project);
        console.ask("step 0");
        console
    }

    /// Does not wait for it to answer.
    pub fn unasked(mut command: Command, project: &Project) -> Self {
        let log = project.outside("log");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(std::fs::File::create(&log).unwrap());
        let mut process = command.spawn().unwrap();
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process, log }
    }

    /// All that it has said on standard error.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn tell(&mut self, line: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn ask(&mut self, line: &str) -> Value {
        self.tell(line);
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).unwrap_or_else(|_| panic!("the game ended at `{line}`: {}", self.log()))
    }

    pub fn send(&mut self, line: &str) -> Value {
        let answer = self.ask(line);
        assert_eq!(answer["ok"], true, "`{line}`: {answer}");
        answer
    }

    pub fn eval(&mut self, code: &str) -> Value {
        self.send(&format!("eval {code}"))["value"].take()
    }

    pub fn status(&mut self, field: &str) -> Value {
        self.send("status")[field].take()
    }

    pub fn await_true(&mut self, code: &str) {
        let holds = comes_about(|| self.ask(&format!("eval {code}"))["value"] == true);
        assert!(holds, "it never came about that {code}: {}", self.log());
    }

    pub fn await_error(&mut self) {
        wait_until("an error shows", || {
            self.status("diagnostics").as_array().unwrap().iter().any(|d| d["severity"] == "error")
        });
    }

    /// Ends its input, and gives its exit status.
    pub fn quit(mut self) -> i32 {
        drop(self.process.stdin.take());
        self.process.wait().unwrap().code().unwrap()
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// A game of one file whose scene is `s`.
pub struct Version {
    driver: Driver,
    pub game: Game,
}

impl Version {
    pub fn of(markup: &str) -> Self {
        let head = if markup.contains("Game {") { "" } else { "Game { start s }\n" };
        let driver = compile([("game.kdl", format!("{head}{markup}\n"))]);
        assert_eq!(errors(&driver), [""; 0], "{markup}");
        Self { game: Game::start(&driver.build().unwrap().program, Setup::default()), driver }
    }

    pub fn run(&mut self, code: &str, kind: SnippetKind) -> lindwurm_program::Value {
        let snippet = self.driver.snippet(Name::new("s"), code, kind).unwrap_or_else(|_| panic!("{code}"));
        self.game.evaluate(&snippet).unwrap_or_else(|failure| panic!("{code}: {}", failure.fault.message()))
    }

    pub fn play(mut self, code: &str) -> Self {
        self.run(code, SnippetKind::Statements);
        self.game.tick();
        self
    }

    /// `template` is the inside of a script's string.
    pub fn show(&mut self, template: &str) -> String {
        self.run(&format!("\"{template}\""), SnippetKind::Expression).as_str().unwrap().to_owned()
    }

    pub fn save(&self) -> Vec<u8> {
        self.game.world().to_save().unwrap()
    }

    /// The save of this one under other content, and what that lists as lost.
    pub fn update(&self, markup: &str) -> (Self, Vec<String>) {
        let mut newer = Self::of(markup);
        let lost = newer.game.restore(&self.save()).unwrap();
        (newer, lost)
    }

    pub fn ticked(mut self, ticks: usize) -> Self {
        for _ in 0..ticks {
            self.game.tick();
        }
        let failures = self.game.take_outbox().failures;
        assert_eq!(failures.first().map(|failure| failure.fault.message()), None);
        self
    }

    /// This one with other content taken in, and what that lists as lost.
    pub fn edit(mut self, markup: &str) -> (Self, Vec<String>) {
        let driver = Self::of(markup).driver;
        let lost = self.game.apply(&driver.build().unwrap().program).lost;
        (Self { driver, game: self.game }, lost)
    }
}

/// `LINDWURM_FUZZ=0..20000` gives those in place of the usual few.
pub fn seeds(usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let Ok(given) = std::env::var("LINDWURM_FUZZ") else { return usual };
    given.split_once("..").map(|(first, end)| first.parse().unwrap()..end.parse().unwrap()).unwrap()
}

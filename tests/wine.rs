//! A Windows export under Wine.

use std::process::{Command, Stdio};

use crate::exports::{export_with_players, game_with_icon};
use crate::harness::{Console, Project, finish, wait_until};
use crate::window::Display;

/// Rust's library needs this of Windows 10, and Wine 8 lacks it.
const RANDOM_DLL: &str = "#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return SystemFunction036(bytes, count); }";

pub(crate) struct Wine {
    display: Display,
    pub project: Project,
}

impl Wine {
    pub fn beside(project: Project) -> Self {
        let wine = Self { display: Display::start(), project };
        assert!(wine.command("wineboot -i").stderr(Stdio::null()).status().unwrap().success());
        wine.project.write("../random.c", RANDOM_DLL);
        wine.tool("x86_64-w64-mingw32-gcc -shared -o wine/drive_c/windows/system32/bcryptprimitives.dll random.c");
        wine
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new("wine");
        command.args(line.split(' ')).current_dir(self.project.outside("")).stdin(Stdio::null());
        command.env("WINEPREFIX", self.project.outside("wine")).env("DISPLAY", &self.display.name);
        command.env("WINEDEBUG", "-all").env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
        command
    }

    fn tool(&self, line: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.project.outside(""));
        let outcome = finish(command);
        assert_eq!(outcome.status, 0, "{line}: {}", outcome.err);
        outcome.out
    }

    fn play(&self, line: &str, title: &str) -> Console {
        let game = Console::of(self.command(&format!("{line} --console --size 320x200")), &self.project);
        self.display.focus(title);
        game
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        let _ = self.command("wineboot -k -f").output();
    }
}

#[test]
#[ignore = "needs the players and Wine: `./x test --all` runs it"]
fn a_signed_export_is_played_with_keys_and_keeps_its_settings_through_a_logoff() {
    let wine = Wine::beside(Project::starter());
    export_with_players(&wine.project, &["--target", "windows", "--output", "../plain.exe"]);
    wine.tool("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out certificate.pem");
    wine.tool("osslsigncode sign -certs certificate.pem -key key.pem -in plain.exe -out game.exe");
    wine.tool("osslsigncode verify -CAfile certificate.pem -in game.exe");

    let mut game = wine.play("game.exe --record run.recording", "Meadow");
    wine.display.xdotool("keydown w");
    game.await_true("game.score > 0");
    wine.display.xdotool("keyup w");
    game.await_true("ahead.value == 0");
    game.send("do game.best = 42");
    wine.command("wineboot --end-session").output().unwrap();
    game.process.wait().unwrap();
    assert!(std::fs::exists(wine.project.outside("run.recording")).unwrap(), "{}", game.log());
    assert_eq!(wine.play("game.exe", "Meadow").eval("game.best"), 42);
}

#[test]
#[ignore = "needs the players and Wine: `./x test --all` runs it"]
fn an_export_has_its_icon_and_version_and_tells_an_error_in_a_dialog_and_a_log() {
    let wine = Wine::beside(game_with_icon());
    export_with_players(&wine.project, &["--target", "windows", "--output", "../game.exe"]);
    assert!(wine.tool("x86_64-w64-mingw32-objdump -p game.exe").contains("(Windows GUI)"));
    // Windows finds resources by the header, but windres by their section's usual name.
    wine.tool(r"LC_ALL=C sed 's/\.pedata/.rsrc\x00\x00/' game.exe > named.exe");
    let resources = wine.tool("x86_64-w64-mingw32-windres -J coff -i named.exe -O rc | strings");
    assert!(["FILEVERSION 1, 2, 0, 0", "1.2-beta", "Tom & Jerry", "ICON"].iter().all(|it| resources.contains(it)));

    let mut game = wine.command("game.exe --mod nowhere").stderr(Stdio::null()).spawn().unwrap();
    wine.display.focus("^game$");
    wait_until("the dialog is closed", || wine.display.xdotool("key Return") && game.try_wait().unwrap().is_some());
    assert_eq!(game.wait().unwrap().code(), Some(2));
    let log = wine.tool("cat wine/drive_c/users/*/AppData/Local/lindwurm/logs/game.log");
    assert!(log.contains("`nowhere` cannot be opened"), "{log}");
}

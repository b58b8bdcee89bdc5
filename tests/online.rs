//! Games that play online: processes that meet at a relay on the loopback address, and Tests over a simulated link.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use crate::harness::{Console, Project, finish, in_repository, wait_until};

const GAME: &str = r#"Game { title "Tug"; start field; online_players 2 3; field wins int persist=#true }
Action pull { key space }
Action keep { key s }
Action back { key r }
Scene field {
    field pulls list<int> { default 0 0 0 }
    field strength int default=1
    field comings list<int>
    field noise float
    on tick "noise += random(); for player in 1..4 { if pull.of(player).pressed { pulls[player - 1] += strength } }"
    on press action=keep "save('slot')"
    on press action=back "restore('slot')"
    on player_joined "comings.push(player)"
    on player_left "comings.push(-player)"
    OnlineLobby lobby
}"#;

fn game() -> Project {
    Project::with(&[("game.kdl", GAME)])
}

struct Relay {
    process: Child,
    address: String,
}

impl Relay {
    fn new(project: &Project, flags: &[&str]) -> Self {
        let mut command = project.command(&[&["relay", "--listen", "127.0.0.1:0"], flags].concat());
        let (mut process, mut line) = (command.stderr(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { process, address: line.trim().strip_prefix("listening on ").expect(&line).to_owned() }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn machine(mut command: Command, project: &Project, relay: &str, flags: &[&str]) -> Console {
    command.args(["run", "--headless", "--console", "--relay", relay]).args(flags);
    Console::unasked(command, project)
}

fn enter(project: &Project, relay: &str, flags: &[&str]) -> Console {
    machine(project.command(&[]), project, relay, &[&["--room", "tug"], flags].concat())
}

/// The host and a guest of a game that has begun.
fn pair(projects: &[Project; 2], relays: [&str; 2], flags: &[&str]) -> [Console; 2] {
    let mut host = enter(&projects[0], relays[0], flags);
    host.await_true("game.online_seats == [1]");
    let mut guest = enter(&projects[1], relays[1], flags);
    host.await_true("game.online_seats == [1, 2]");
    host.send("do begin_online()");
    guest.await_true("game.online_state == .playing and game.online_player == 2 and noise > 0");
    host.await_true("game.online_state == .playing and noise > 0");
    [host, guest]
}

fn all_see(machines: &mut [&mut Console], code: &str) {
    for machine in machines {
        machine.await_true(code);
        assert!(!machine.log().contains("otherwise"), "{}", machine.log());
    }
}

#[test]
fn the_samples_tests_go_the_same_over_a_bad_link() {
    for sample in ["content/elemental", "content/chess"] {
        let told = game().succeed(&["test", in_repository(sample).to_str().unwrap(), "--online"]);
        assert!(told.contains("kB/s") && told.contains(" 0 failed"), "{told}");
    }
}

#[test]
fn players_come_late_watch_and_go_on_without_the_first() {
    let projects = [game(), game()];
    let relay = Relay::new(&projects[0], &[]);
    let [mut host, mut guest] = pair(&projects, [&relay.address; 2], &[]);
    host.send("press pull");
    // Whatever a machine says, its input is its own player's.
    guest.send("press pull player=3");
    all_see(&mut [&mut host, &mut guest], "pulls == [1, 1, 0]");
    assert_eq!(guest.ask("do pulls[1] = 99")["ok"], false);

    let others = [game(), game()];
    let mut watcher = enter(&others[0], &relay.address, &["--spectate"]);
    watcher.await_true("pulls == [1, 1, 0] and game.online_player == 0");
    watcher.send("press pull");
    let mut late = enter(&others[1], &relay.address, &[]);
    late.await_true("game.online_player == 3 and comings == [3]");
    drop(host);
    late.send("press pull");
    all_see(&mut [&mut guest, &mut late, &mut watcher], "pulls == [1, 1, 1] and comings == [3, -1]");
    assert_eq!(guest.eval("game.online_is_host"), true);
}

/// Passes connections on to a relay. Gives its address, and the connections, which can be cut.
fn proxy(relay: String) -> (String, Arc<Mutex<Vec<TcpStream>>>) {
    let (listener, open) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
    let result = (listener.local_addr().unwrap().to_string(), open.clone());
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let far = TcpStream::connect(&relay).unwrap();
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
            open.lock().unwrap().extend([near, far]);
        }
    });
    result
}

#[test]
fn a_player_whose_connection_breaks_comes_back_to_the_same_seat() {
    let projects = [game(), game()];
    let relay = Relay::new(&projects[0], &[]);
    let (address, open) = proxy(relay.address.clone());
    let [mut host, mut guest] = pair(&projects, [&relay.address, &address], &[]);
    open.lock().unwrap().drain(..).for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    all_see(&mut [&mut host, &mut guest], "comings == [-2, 2] and game.online_state == .playing");
    guest.send("press pull");
    all_see(&mut [&mut host, &mut guest], "pulls == [0, 1, 0]");
}

#[test]
fn a_slot_is_restored_for_all_and_written_only_by_the_host() {
    let projects = [game(), game()];
    let relay = Relay::new(&projects[0], &[]);
    let [mut host, mut guest] = pair(&projects, [&relay.address; 2], &["--player-data"]);
    guest.send("press keep");
    all_see(&mut [&mut host, &mut guest], "has_save('slot')");
    guest.send("press pull");
    all_see(&mut [&mut host, &mut guest], "pulls == [0, 1, 0]");
    guest.send("press back");
    all_see(&mut [&mut host, &mut guest], "pulls == [0, 0, 0]");
    assert_eq!([host.quit(), guest.quit()], [0, 0]);
    let saves = projects.map(|it| it.succeed(&["run", "--headless", "--player-data", "--print", "game.saves.len()"]));
    assert_eq!(saves, ["1\n", "0\n"]);
}

#[test]
fn the_hosts_edit_reaches_only_those_who_have_agreed() {
    for flags in [&["--accept-edits"][..], &[]] {
        let projects = [game(), game()];
        let relay = Relay::new(&projects[0], &[]);
        let [mut host, mut guest] = pair(&projects, [&relay.address; 2], flags);
        projects[0].edit("game.kdl", "default=1", "default=7");
        if flags.is_empty() {
            wait_until("the edit is refused", || host.log().contains("--accept-edits"));
        } else {
            all_see(&mut [&mut host, &mut guest], "strength == 7");
        }
        guest.send("press pull");
        all_see(&mut [&mut host, &mut guest], if flags.is_empty() { "pulls[1] == 1" } else { "pulls[1] == 7" });
        let other = game();
        let mut late = enter(&other, &relay.address, flags);
        late.await_true(if flags.is_empty() {
            "pulls[1] == 1 and strength == 1"
        } else {
            "pulls[1] == 7 and strength == 7"
        });
        assert_eq!(projects[1].read("game.kdl"), GAME);
    }
}

#[test]
fn an_edit_brings_deleted_files_and_changed_tests_along() {
    let projects = [(); 2].map(|()| {
        let test = r#"Test t { expect "bonus() == 1" }"#;
        Project::with(&[("game.kdl", GAME), ("old.wurm", "fn bonus() -> int { 1 }"), ("test.kdl", test)])
    });
    let relay = Relay::new(&projects[0], &[]);
    let [mut host, mut guest] = pair(&projects, [&relay.address; 2], &["--accept-edits"]);
    std::fs::remove_file(projects[0].root.join("old.wurm")).unwrap();
    projects[0].write("new.wurm", "fn bonus(times: int) -> int { 5 * times }");
    projects[0].edit("test.kdl", "bonus() == 1", "bonus(1) == 5");
    projects[0].edit("game.kdl", "+= strength", "+= bonus(2)");
    projects[0].edit("game.kdl", "default=1", "default=7");
    all_see(&mut [&mut host, &mut guest], "strength == 7");
    guest.send("press pull");
    all_see(&mut [&mut host, &mut guest], "pulls == [0, 10, 0] and comings.len() == 0");
}

#[test]
fn an_edit_counts_while_players_gather_in_one_folder() {
    let project = game();
    let relay = Relay::new(&project, &[]);
    let mut host = enter(&project, &relay.address, &[]);
    host.await_true("game.online_seats == [1]");
    project.edit("game.kdl", "default=1", "default=7");
    wait_until("the edit is taken in", || host.log().contains("took in"));
    let mut guest = enter(&project, &relay.address, &[]);
    host.await_true("game.online_seats == [1, 2]");
    host.send("do begin_online()");
    all_see(&mut [&mut host, &mut guest], "game.online_state == .playing and noise > 0 and strength == 7");
}

#[test]
fn other_content_is_refused_by_name_but_other_comments_are_not() {
    let (project, other) = (game(), game());
    let relay = Relay::new(&project, &[]);
    let mut host = enter(&project, &relay.address, &[]);
    host.await_true("game.online_seats == [1]");
    other.write("cheat.kdl", "Action cheat");
    let outcome = other.run(&["run", "--headless", "--relay", &relay.address, "--room", "tug", "--ticks", "9"]);
    assert!(outcome.status == 2 && outcome.err.contains("only this machine has `cheat.kdl`"), "{}", outcome.err);

    let same = Project::with(&[("game.kdl", &format!("// Mine.\n{GAME}").replace('\n', "\r\n"))]);
    let _guest = enter(&same, &relay.address, &[]);
    host.await_true("game.online_seats == [1, 2]");
}

#[test]
fn the_lobby_hosts_and_joins_by_a_code() {
    let projects = [game(), game()];
    let relay = Relay::new(&projects[0], &[]);
    let [mut host, mut guest] = projects.each_ref().map(|it| machine(it.command(&[]), it, &relay.address, &[]));
    host.send("click lobby.choices.host");
    host.ask("step 1");
    host.await_true("game.online_state == .gathering");
    let code = host.eval("game.online_room").as_str().unwrap().to_lowercase();
    guest.send("do join_online('nowhere')");
    guest.ask("step 1");
    guest.await_true("game.online_state == .offline and 'no such room' in game.online_notice");
    guest.send(&format!("do join_online(' {code}')"));
    guest.ask("step 1");
    host.await_true("lobby.status.begin.visible");
    host.send("click lobby.status.begin");
    all_see(&mut [&mut host, &mut guest], "game.online_state == .playing and game.online_seats == [1, 2]");
}

#[test]
fn junk_ends_its_own_connection_and_no_other() {
    let projects = [game(), game()];
    let relay = Relay::new(&projects[0], &[]);
    let [mut host, mut guest] = pair(&projects, [&relay.address; 2], &[]);
    let greeting = "GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
        Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    let (huge, meaningless) = (b"\x82\xff\0\0\0\x01\0\0\0\0\0\0\0\0", b"\x82\x82\0\0\0\0\xff\xff");
    let endless = [&b"\x02\x80\0\0\0\0"[..], &b"\0\x80\0\0\0\0".repeat(40_000)].concat();
    for (greeting, junk) in
        [("", &b"\x16\x03junk\r\n\r\n"[..]), (greeting, huge), (greeting, meaningless), (greeting, &endless)]
    {
        let mut stream = TcpStream::connect(&relay.address).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(8))).unwrap();
        stream.write_all(greeting.as_bytes()).unwrap();
        assert!(greeting.is_empty() || stream.read(&mut [0; 512]).unwrap() > 0);
        _ = stream.write_all(junk);
        let ending = stream.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        assert!(matches!(ending, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{ending:?}");
    }
    guest.send("press pull");
    all_see(&mut [&mut host, &mut guest], "pulls == [0, 1, 0] and comings.len() == 0");
}

#[test]
fn a_relay_for_other_machines_needs_tls_and_its_certificate_is_checked() {
    let project = game();
    let refused = project.run(&["relay", "--listen", "0.0.0.0:0"]);
    assert!(refused.status == 2 && refused.err.contains("--certificate"), "{}", refused.err);

    let (certificate, key) = (project.outside("relay.pem"), project.outside("key.pem"));
    let mut openssl = Command::new("openssl");
    openssl.args("req -x509 -newkey rsa:2048 -nodes -subj /CN=relay -addext subjectAltName=IP:127.0.0.1".split(' '));
    openssl.args(["-addext", "basicConstraints=critical,CA:FALSE", "-out", &certificate, "-keyout", &key]);
    assert_eq!(finish(openssl).status, 0);
    let relay = Relay::new(&project, &["--certificate", &certificate, "--key", &key]);
    let address = format!("wss://{}", relay.address);
    let doubted = project.run(&["run", "--headless", "--relay", &address, "--room", "tug", "--ticks", "9"]);
    assert!(doubted.status == 2 && doubted.err.contains("certificate"), "{}", doubted.err);

    let mut trusting = project.command(&[]);
    trusting.env("SSL_CERT_FILE", &certificate);
    let mut host = machine(trusting, &project, &address, &["--room", "tug"]);
    host.await_true("game.online_state == .gathering and game.online_seats == [1]");
}

#[test]
fn a_setting_changes_from_each_players_own_value_and_one_who_leaves_is_back_at_the_start() {
    let text = r#"Game { start title; online_players 2 3 }
        Bus loud
        Action less { key left }
        Scene title { field noise int; on start "if game.online_seats.len() > 0 { load(room) }" }
        Scene room {
            field noise int default=1
            Panel menu {
                Slider volume { step 0.25; link value "loud.player_volume" }
                Button leave { on click "leave_online()" }
            }
        }"#;
    let projects = [(); 2].map(|()| Project::with(&[("game.kdl", text)]));
    let relay = Relay::new(&projects[0], &[]);
    let [mut host, mut guest] = pair(&projects, [&relay.address; 2], &[]);
    for volume in [0.75, 0.5] {
        guest.send("press less");
        guest.await_true(&format!("loud.player_volume == {volume}"));
    }
    host.send("press less");
    host.await_true("loud.player_volume == 0.75");
    guest.send("click menu.leave");
    guest.await_true("game.online_state == .offline");
    guest.send("step 5");
    assert_eq!(guest.eval("game.scene == title and loud.player_volume == 0.5"), true);
    host.await_true("game.online_seats == [1] and loud.player_volume == 0.75");
}

#[test]
fn a_tests_code_waits_for_the_scene_that_it_was_written_for() {
    let game = r#"Game { start a; online_players 2 }
        Scene a { Button go { on click "load(b)" } }
        Scene b { field n int; Entity e }
        Test t { click go; until "game.scene == b"; step 2; do "n = 1"; step 30 }"#;
    assert!(Project::with(&[("game.kdl", game)]).succeed(&["test", "--online"]).contains("1 passed"));
}

#[test]
fn a_chosen_language_is_shown_and_never_reaches_the_confirmed_game() {
    use lindwurm_runtime::features::online::{Connection, OnlineState, Seats};
    use lindwurm_runtime::{Game, Setup};
    let mut driver = crate::harness::compile([(
        "game.kdl",
        r#"Game { start s; online_players 2; language english }
        Language english { texts { hello Hello } }
        Language german { texts { hello Hallo } }
        Scene s { Label greeting { bind text "tr('hello')"; after 0.05 "game.language = german" } }"#,
    )]);
    let greeting = driver
        .snippet(lindwurm_base::Name::new("s"), "greeting.text", lindwurm_compiler::SnippetKind::Expression)
        .ok()
        .unwrap();
    for (state, text) in [(OnlineState::Offline, "Hello"), (OnlineState::Playing, "Hallo")] {
        let mut game =
            Game::start(&driver.build().unwrap().program, Setup { seats: Some(Seats::of([1, 2])), ..Setup::default() });
        game.tell_connection(&Connection { state, ..Connection::default() }, None);
        for _ in 0..10 {
            game.tick();
        }
        assert_eq!(game.evaluate(&greeting).ok().unwrap().as_str(), Some(text));
    }
}

//! The debug adapter, as a client sees it.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::harness::Project;

const GAME: &str = r#"Game { start yard }
class Guard extends=Entity {
    field steps int
    field bag "list<(string, int)>"
    on tick """
        let stride = stride_of(steps)
        steps += stride
        """
    on start """
        let greeting = 'hello'
        await wait(0.5)
        bag.push((greeting, 2))
        """
}
Scene yard { Guard ann }
Test walking { step 3; expect "ann.steps == 3" }
"#;

const SCRIPT: &str =
    "// How far.\nfn stride_of(steps: int) -> int {\n    let limit = 1000 div (100 - steps)\n    min(limit, 1)\n}\n";

struct Client {
    process: Child,
    messages: BufReader<ChildStdout>,
    events: VecDeque<Value>,
    project: Project,
}

impl Client {
    fn start() -> Self {
        let project = Project::with(&[("game.kdl", GAME), ("stride.wurm", SCRIPT)]);
        let mut process = project.command(&["debug"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let messages = BufReader::new(process.stdout.take().unwrap());
        let mut client = Self { process, messages, events: VecDeque::new(), project };
        assert_eq!(client.send("initialize", json!({ "adapterID": "lindwurm" }))["supportsStepBack"], true);
        client
    }

    /// Starts the game with breakpoints in one file.
    fn launched(configuration: Value, file: &str, breakpoints: Value) -> Self {
        let mut client = Self::start();
        client.send("launch", configuration);
        client.event("initialized");
        client.set_breakpoints(file, breakpoints);
        client.send("configurationDone", json!({}));
        client
    }

    fn headless(file: &str, breakpoints: Value) -> Self {
        Self::launched(json!({ "args": ["--headless", "--ticks", "200"] }), file, breakpoints)
    }

    fn read(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.messages.read_line(&mut header).unwrap() > 0, "the adapter has ended: {:?}", self.events);
        }
        let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.messages.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let mut request = json!({ "seq": 1, "type": "request", "command": command });
        request["arguments"] = arguments;
        let body = request.to_string();
        write!(self.process.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        loop {
            match self.read() {
                response if response["type"] == "response" => return response,
                event => self.events.push_back(event),
            }
        }
    }

    fn send(&mut self, command: &str, arguments: Value) -> Value {
        let mut response = self.ask(command, arguments);
        assert_eq!(response["success"], true, "{response}");
        response["body"].take()
    }

    fn event(&mut self, name: &str) -> Value {
        loop {
            let mut event = self.events.pop_front().unwrap_or_else(|| self.read());
            if event["event"] == name {
                return event["body"].take();
            }
            assert_ne!(event["event"], "terminated", "it has ended before `{name}`");
        }
    }

    fn set_breakpoints(&mut self, file: &str, breakpoints: Value) -> Value {
        let mut arguments = json!({ "source": { "path": self.project.root.join(file) } });
        arguments["breakpoints"] = breakpoints;
        self.send("setBreakpoints", arguments)["breakpoints"].take()
    }

    fn frames(&mut self, thread: &Value) -> Value {
        self.send("stackTrace", json!({ "threadId": thread }))["stackFrames"].take()
    }

    /// Waits for the game to stop, and tells why and where.
    fn stop(&mut self) -> String {
        let reason = self.event("stopped")["reason"].take();
        let top = &self.frames(&json!(1))[0];
        let place = top["source"]["name"].as_str().map(|file| format!("{file}:{}", top["line"]));
        format!("{} at {}", reason.as_str().unwrap(), place.as_deref().or(top["name"].as_str()).unwrap())
    }

    fn go(&mut self, command: &str) -> String {
        self.send(command, json!({ "threadId": 1 }));
        self.stop()
    }

    fn evaluate(&mut self, code: &str) -> Value {
        let frame = self.frames(&json!(1))[0]["id"].take();
        let mut answer = self.ask("evaluate", json!({ "expression": code, "frameId": frame, "context": "repl" }));
        if answer["success"] == true { answer["body"]["result"].take() } else { answer["message"].take() }
    }

    /// What is found by opening a scope of a frame, and then variables.
    fn variable(&mut self, frame: &Value, path: &[&str]) -> Value {
        let mut found = self.send("scopes", json!({ "frameId": frame["id"] }))["scopes"].take();
        for (depth, name) in path.iter().enumerate() {
            if depth > 0 {
                found = self.send("variables", found)["variables"].take();
            }
            found = found.as_array().unwrap().iter().find(|own| own["name"] == *name).expect(name).clone();
        }
        found["value"].take()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn it_steps_from_a_string_in_markup_into_a_script_file_and_out() {
    let mut client = Client::headless("game.kdl", json!([{ "line": 5, "condition": "steps == 7" }]));
    assert_eq!(client.stop(), "breakpoint at game.kdl:6");
    assert_eq!(client.go("stepIn"), "step at stride.wurm:3");
    assert_eq!(client.go("next"), "step at stride.wurm:4");
    let frames = client.frames(&json!(1));
    assert_eq!(client.variable(&frames[0], &["Locals", "limit"]), "10");
    assert_eq!(client.variable(&frames[1], &["self", "steps"]), "7");
    assert_eq!(client.evaluate("limit + ann.steps"), "17");
    assert_eq!(client.go("stepOut"), "step at game.kdl:7");
    assert_eq!(client.evaluate("(stride, steps)"), "(1, 7)");
    assert!(client.evaluate("despawn()").as_str().unwrap().contains("between ticks"));
    assert!(client.evaluate("strde").as_str().unwrap().contains("did you mean `stride`"));
}

#[test]
fn a_step_over_a_wait_ends_where_that_code_goes_on() {
    let mut client = Client::headless("game.kdl", json!([{ "line": 11 }]));
    assert_eq!(client.stop(), "breakpoint at game.kdl:11");
    assert_eq!(client.go("next"), "step at game.kdl:12");
    assert_eq!(client.evaluate("(greeting, steps)"), "('hello', 30)");
    assert_eq!(client.go("stepOut"), "step at after tick 30");
    let tick = &client.frames(&json!(1))[0];
    assert_eq!(client.variable(tick, &["Game", "scene", "ann", "bag", "0", "1"]), "2");
}

#[test]
fn waiting_tasks_are_threads() {
    let mut client = Client::headless("game.kdl", json!([{ "line": 7 }]));
    client.stop();
    let task = client.send("threads", json!({}))["threads"][1].take();
    assert!(task["name"].as_str().unwrap().contains("waits 0.48 s more"), "{task}");
    let frame = &client.frames(&task["id"])[0];
    assert_eq!((&frame["line"], client.variable(frame, &["Locals", "greeting"])), (&json!(11), json!("'hello'")));
    client.set_breakpoints("game.kdl", json!([]));
    client.send("next", json!({ "threadId": task["id"] }));
    assert_eq!(client.stop(), "step at game.kdl:12");
}

#[test]
fn from_a_run_time_error_it_goes_back_through_ticks_and_to_an_earlier_breakpoint() {
    let mut client = Client::headless("game.kdl", json!([]));
    assert_eq!(client.stop(), "exception at stride.wurm:3");
    assert_eq!(client.go("stepBack"), "step at after tick 100");
    assert_eq!(client.go("stepBack"), "step at after tick 99");
    assert_eq!([client.go("next"), client.go("stepBack")], ["step at after tick 100", "step at after tick 99"]);
    assert_eq!(client.evaluate("ann.steps"), "99");
    client.set_breakpoints("game.kdl", json!([{ "line": 7, "condition": "steps % 40 == 0" }]));
    for steps in ["80", "40", "0"] {
        assert_eq!(client.go("reverseContinue"), "breakpoint at game.kdl:7");
        assert_eq!(client.evaluate("steps"), steps);
    }
    assert_eq!(client.go("reverseContinue"), "step at after tick 0");
    client.evaluate("ann.steps = 120");
    assert_eq!(client.go("continue"), "breakpoint at game.kdl:7");
    assert_eq!(client.evaluate("steps"), "120");
}

#[test]
fn breakpoints_follow_an_edit_and_a_game_can_be_paused() {
    let mut client =
        Client::launched(json!({ "args": ["--headless"], "stopOnEntry": true }), "stride.wurm", json!([{ "line": 7 }]));
    assert_eq!(client.stop(), "entry at game.kdl:10");
    client.send("setExceptionBreakpoints", json!({ "filters": [] }));
    client.send("continue", json!({ "threadId": 1 }));
    assert!(client.go("pause").starts_with("pause at after tick"));
    client.project.edit("stride.wurm", "    let limit", "\n\n\n\n    let limit");
    assert_eq!(client.event("breakpoint")["breakpoint"]["verified"], true);
    assert_eq!(client.go("continue"), "breakpoint at stride.wurm:7");
    client.send("disconnect", json!({}));
    assert!(client.process.wait().unwrap().success());
}

#[test]
fn a_test_is_debugged_and_a_log_point_does_not_stop_it() {
    let log_point = json!([{ "line": 7, "logMessage": "at \"{steps}\"" }]);
    let mut client = Client::launched(json!({ "test": "walk" }), "game.kdl", log_point);
    for line in ["at \"0\"\n", "at \"1\"\n", "at \"2\"\n", "ok     walking\n"] {
        assert_eq!(client.event("output")["output"], line);
    }
    assert_eq!(client.event("exited")["exitCode"], 0);
}

#[test]
fn a_launch_that_cannot_be_says_why() {
    let mut client = Client::start();
    client.project.edit("game.kdl", "steps += stride", "steps += strde");
    for (configuration, why) in [
        (json!({ "args": ["--fast"] }), "--fast"),
        (json!({ "args": "--headless" }), "wrong arguments"),
        (json!({ "program": "nowhere" }), "`nowhere` cannot be opened"),
        (json!({}), "the game has"),
    ] {
        let answer = client.ask("launch", configuration);
        assert!(answer["message"].as_str().unwrap().contains(why), "{answer}");
    }
    assert!(client.event("output")["output"].as_str().unwrap().contains("did you mean `stride`"));
}

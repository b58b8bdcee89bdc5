//! An editor, as the language server sees one.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::Project;

/// Marks the cursor in a text.
pub const HERE: char = '‸';

pub struct Editor {
    pub project: Project,
    pub server: Child,
    messages: Receiver<Value>,
    requests: i32,
    /// The last that were published, by the end of the file's URI.
    pub diagnostics: BTreeMap<String, Value>,
}

impl Editor {
    pub fn unstarted(files: &[(&str, &str)]) -> Self {
        let project = Project::with(files);
        let mut command = project.command(&["lsp"]);
        command.env("XDG_CACHE_HOME", project.outside("cache")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.stderr(std::fs::File::create(project.outside("log")).unwrap()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            loop {
                let header: Vec<_> = output.by_ref().lines().map_while(Result::ok).take(2).collect();
                let mut body = vec![0; header.first()?.strip_prefix("Content-Length: ")?.parse().ok()?];
                output.read_exact(&mut body).ok()?;
                if sender.send(serde_json::from_slice::<Value>(&body).ok()?).is_err() {
                    return Some(());
                }
            }
        });
        Self { project, server, messages, requests: 0, diagnostics: BTreeMap::new() }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let mut editor = Self::unstarted(files);
        editor.start(json!({}), Value::Null);
        editor
    }

    pub fn start(&mut self, capabilities: Value, options: Value) -> Value {
        let params = json!({ "rootUri": self.uri(""), "capabilities": capabilities, "initializationOptions": options });
        let answer = self.request("initialize", params);
        self.notify("initialized", json!({}));
        answer["result"]["capabilities"].clone()
    }

    pub fn uri(&self, file: &str) -> String {
        format!("file://{}", self.project.root.join(file).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    /// All in one write.
    pub fn send_raw(&mut self, bodies: &[String]) {
        let bytes: String = bodies.iter().map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())).collect();
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_raw(&[json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string()]);
    }

    pub fn until(&mut self, wanted: impl Fn(&Self, &Value) -> bool) -> Value {
        loop {
            let message =
                self.messages.recv_timeout(Duration::from_secs(60)).unwrap_or_else(|_| panic!("{}", self.log()));
            if message["method"] == "textDocument/publishDiagnostics" {
                let file = message["params"]["uri"].as_str().unwrap().rsplit('/').next().unwrap();
                self.diagnostics.insert(file.to_owned(), message["params"]["diagnostics"].clone());
            }
            if wanted(self, &message) {
                return message;
            }
        }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.project.outside("log")).unwrap()
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send_raw(&[
            json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params }).to_string()
        ]);
        self.until(|editor, message| message["id"] == editor.requests && message["method"].is_null())
    }

    /// Opens a file with this text, and gives the position of its [`HERE`].
    pub fn show(&mut self, file: &str, text: &str) -> Value {
        let document = json!({ "uri": self.uri(file), "languageId": "", "version": 1, "text": text.replace(HERE, "") });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        let before = text.split(HERE).next().unwrap();
        json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count() })
    }

    pub fn ask(&mut self, method: &str, file: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": self.uri(file) });
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The result of a request at the [`HERE`] of a text.
    pub fn at(&mut self, method: &str, file: &str, text: &str) -> Value {
        let position = self.show(file, text);
        let mut answer = self.ask(method, file, json!({ "position": position }));
        assert!(answer["error"].is_null(), "{text}: {answer} {}", self.log());
        answer["result"].take()
    }

    /// The codes of a file's diagnostics, once all that was sent is taken in.
    pub fn codes(&mut self, file: &str) -> Vec<String> {
        self.request("nothing", Value::Null);
        let all = self.diagnostics.get(file).and_then(Value::as_array).into_iter().flatten();
        all.map(|diagnostic| diagnostic["code"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

/// An ASCII text with edits made.
pub fn edited(text: &str, edits: &Value) -> String {
    let offset = |at: &Value| {
        let lines = text.split_inclusive('\n').take(at["line"].as_u64().unwrap() as usize);
        lines.map(str::len).sum::<usize>() + at["character"].as_u64().unwrap() as usize
    };
    let mut new = text.to_owned();
    for edit in edits.as_array().into_iter().flatten().rev() {
        new.replace_range(
            offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
            edit["newText"].as_str().unwrap(),
        );
    }
    new
}

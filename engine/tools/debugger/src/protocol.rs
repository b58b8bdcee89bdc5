//! Requests from standard input, and responses and events to standard output.

use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, channel};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

const LONGEST_MESSAGE: u64 = 16 << 20;
const LONGEST_HEADER: u64 = 1024;

/// A response's body, or why there is none.
pub(crate) type Answer = Result<Json, String>;

#[derive(Deserialize)]
pub(crate) struct Request {
    seq: u64,
    pub command: String,
    #[serde(default)]
    arguments: Json,
}

impl Request {
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T, String> {
        let arguments = if self.arguments.is_null() { &json!({}) } else { &self.arguments };
        T::deserialize(arguments).map_err(|why| format!("`{}` has wrong arguments: {why}", self.command))
    }

    pub fn respond(&self, answer: Answer) {
        let mut response =
            json!({ "type": "response", "request_seq": self.seq, "command": self.command, "success": answer.is_ok() });
        match answer {
            Ok(body) => response["body"] = body,
            Err(why) => response["message"] = why.into(),
        }
        send(response);
    }
}

/// `None` at the end of input.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length: Option<u64> = None;
    loop {
        let mut header = String::new();
        if input.take(LONGEST_HEADER).read_line(&mut header)? == 0 {
            return Ok(None);
        }
        match header.trim().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => length = value.trim().parse().ok(),
            Some(_) => {}
            None => break,
        }
    }
    let length = length
        .filter(|&length| length <= LONGEST_MESSAGE)
        .ok_or_else(|| io::Error::other(format!("a message needs a `Content-Length` of at most {LONGEST_MESSAGE}")))?;
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body).map(|()| Some(body))
}

/// The channel closes when the client has gone, or cannot be followed.
pub(crate) fn read_standard_input() -> Receiver<Request> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        let complain =
            |why: &dyn std::fmt::Display| output(&format!("error: the client's request is not read: {why}\n"));
        while let Ok(Some(body)) = read_message(&mut input).inspect_err(|why| complain(why)) {
            match serde_json::from_slice(&body) {
                Ok(request) => _ = sender.send(request),
                Err(why) => complain(&why),
            }
        }
    });
    receiver
}

/// A client that has gone away also ends the input, which is what ends the game.
fn send(mut message: Json) {
    static SENT: AtomicU64 = AtomicU64::new(0);
    let mut out = io::stdout().lock();
    message["seq"] = (SENT.fetch_add(1, Ordering::Relaxed) + 1).into();
    let body = message.to_string();
    let _ = write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
}

pub(crate) fn event(name: &str, body: Json) {
    let mut message = json!({ "type": "event", "event": name });
    message["body"] = body;
    send(message);
}

pub(crate) fn output(text: &str) {
    if !text.is_empty() {
        event("output", json!({ "category": "stdout", "output": text }));
    }
}

/// What the client counts lines and columns from.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Counting {
    lines_start_at1: bool,
    columns_start_at1: bool,
}

impl Default for Counting {
    fn default() -> Self {
        Self { lines_start_at1: true, columns_start_at1: true }
    }
}

impl Counting {
    pub fn line_of_client(self, line: usize) -> usize {
        line.saturating_add(usize::from(!self.lines_start_at1))
    }

    pub fn column_of_client(self, column: usize) -> usize {
        column.saturating_add(usize::from(!self.columns_start_at1))
    }

    pub fn line(self, line: usize) -> usize {
        line - usize::from(!self.lines_start_at1)
    }

    pub fn column(self, column: usize) -> usize {
        column - usize::from(!self.columns_start_at1)
    }
}

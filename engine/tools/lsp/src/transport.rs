//! Messages on standard input and output, and all else that can wake the server.

use std::io::{self, ErrorKind, Write};
use std::sync::mpsc::Sender;

use lindwurm_watch::Notice;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value as Json, json};

pub(crate) enum Event {
    Message(Message),
    /// Something came that is no message.
    Garbage(String),
    /// With the number of the project.
    Disk(usize, Notice),
    InputEnded,
}

/// Why a request has no result.
pub(crate) struct Refusal(pub ErrorCode, pub String);

pub(crate) type Answer = Result<Json, Refusal>;

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self(ErrorCode::InvalidParams, error.to_string())
    }
}

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Self(ErrorCode::RequestFailed, why)
    }
}

/// Reads on a thread of its own, so that a cancellation is seen before what it cancels is begun.
pub(crate) fn read_standard_input(events: Sender<Event>) {
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            let event = match Message::read(&mut input) {
                Ok(Some(message)) => Event::Message(message),
                Err(error) if error.kind() == ErrorKind::InvalidData => Event::Garbage(error.to_string()),
                Ok(None) | Err(_) => return drop(events.send(Event::InputEnded)),
            };
            let _ = events.send(event);
        }
    });
}

/// A client that has gone away also ends the input, which is what ends the server.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

pub(crate) fn respond(id: RequestId, answer: Answer) {
    send(match answer {
        Ok(result) => Response { id, response_result: Ok(result) },
        Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
    });
}

pub(crate) fn notify(method: &str, params: Json) {
    send(Notification { method: method.to_owned(), params });
}

/// Asks for something whose answer does not matter.
pub(crate) fn request(number: i32, method: &str) {
    send(Request { id: number.into(), method: method.to_owned(), params: Json::Null });
}

pub(crate) fn warn(message: &str) {
    notify("window/showMessage", json!({ "type": lsp_types::MessageType::WARNING, "message": message }));
}

/// Its id is null, which a [`Response`] cannot say.
pub(crate) fn refuse_garbage(why: &str) {
    let error = json!({ "code": ErrorCode::ParseError as i32, "message": lindwurm_base::words::shortened(why) });
    let body = json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
    let mut out = io::stdout().lock();
    let _ = write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
}

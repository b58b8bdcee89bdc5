//! The protocol's life cycle, and which function answers which request.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use serde_json::{Value as Json, from_value, json};
use web_time::Instant;

use crate::transport::{self, Answer, Event, Refusal, respond};
use crate::workspace::Workspace;
use crate::{colors, completion, diagnostics, hover, navigation, rename, signature, symbols, tokens};

#[derive(PartialEq, Eq)]
pub enum Ending {
    /// The client asked for `shutdown` first.
    Orderly,
    Abrupt,
}

enum State {
    Starting,
    Running(Box<Workspace>),
    ShutDown,
}

/// Serves one client on standard input and output.
pub fn serve() -> Ending {
    let (sender, events) = channel();
    transport::read_standard_input(sender.clone());
    let (mut state, mut queue) = (State::Starting, VecDeque::new());
    loop {
        queue.extend(events.try_iter());
        // Keystrokes that came together are compiled together.
        if queue.is_empty() {
            let mut patience = Duration::from_secs(3600);
            if let State::Running(workspace) = &mut state {
                guarded(|| workspace.catch_up());
                patience = workspace.deadline().map_or(patience, |due| due.saturating_duration_since(Instant::now()));
            }
            queue.extend(events.recv_timeout(patience).into_iter().chain(events.try_iter()));
        }
        let Some(event) = queue.pop_front() else { continue };
        match (event, &mut state) {
            (Event::Message(Message::Request(request)), _) if queue.iter().any(|later| cancels(later, &request.id)) => {
                respond(request.id, Err(Refusal(ErrorCode::RequestCanceled, "it was cancelled".to_owned())));
            }
            (Event::Message(Message::Request(request)), _) => {
                respond(request.id.clone(), state.answer(request, &sender));
            }
            (Event::Message(Message::Notification(Notification { method, .. })), _) if method == "exit" => {
                return state.ending();
            }
            (Event::InputEnded, _) => return state.ending(),
            (Event::Message(Message::Notification(notification)), State::Running(workspace)) => {
                let method = notification.method.clone();
                if let Some(Err(error)) = guarded(|| take_in(workspace, notification)) {
                    eprintln!("`{}` is ignored: {error}", method.escape_debug());
                }
            }
            (Event::Disk(project, notice), State::Running(workspace)) => {
                workspace.projects[project].notices.push(notice);
            }
            (Event::Garbage(why), _) => transport::refuse_garbage(&why),
            _ => {}
        }
    }
}

fn cancels(event: &Event, id: &RequestId) -> bool {
    matches!(event, Event::Message(Message::Notification(Notification { method, params }))
        if method == "$/cancelRequest" && params["id"] == json!(id))
}

/// A bug that one text brings out must not take the editor's help for all the others.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

impl State {
    fn ending(&self) -> Ending {
        if matches!(self, Self::ShutDown) { Ending::Orderly } else { Ending::Abrupt }
    }

    fn answer(&mut self, Request { method, params, .. }: Request, events: &Sender<Event>) -> Answer {
        let refuse = |code, why: &str| Err(Refusal(code, why.to_owned()));
        match (&mut *self, method.as_str()) {
            (Self::Starting, "initialize") => {
                let workspace = Workspace::new(&params, events.clone());
                let info = json!({ "name": "lindwurm", "version": env!("CARGO_PKG_VERSION") });
                let result = json!({ "capabilities": capabilities(&workspace), "serverInfo": info });
                *self = Self::Running(workspace.into());
                Ok(result)
            }
            (Self::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Self::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "only `exit` may follow `shutdown`"),
            (Self::Running(_), "initialize") => refuse(ErrorCode::InvalidRequest, "`initialize` may come only once"),
            (Self::Running(_), "shutdown") => {
                // Freeing a large project piece by piece would only keep the editor waiting.
                std::mem::forget(std::mem::replace(self, Self::ShutDown));
                Ok(Json::Null)
            }
            (Self::Running(workspace), _) => guarded(|| answer(workspace, &method, params))
                .unwrap_or_else(|| refuse(ErrorCode::InternalError, "this is a bug in Lindwurm; its log says where")),
        }
    }
}

fn capabilities(workspace: &Workspace) -> Json {
    json!({
        "positionEncoding": workspace.client.encoding.name(),
        "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL, "save": true },
        "completionProvider": { "triggerCharacters": [".", "=", "/"] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "renameProvider": if workspace.client.prepares_renaming { json!({ "prepareProvider": true }) } else { json!(true) },
        "semanticTokensProvider": { "legend": tokens::legend(), "full": true, "range": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "documentFormattingProvider": true,
        "colorProvider": true,
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

fn answer(workspace: &mut Workspace, method: &str, params: Json) -> Answer {
    workspace.catch_up();
    let handler = match method {
        "workspace/symbol" => return Ok(symbols::in_workspace(workspace, params["query"].as_str().unwrap_or(""))),
        "textDocument/completion" => completion::complete,
        "textDocument/signatureHelp" => signature::help,
        "textDocument/hover" => hover::hover,
        "textDocument/definition" => navigation::definition,
        "textDocument/references" => navigation::references,
        "textDocument/documentHighlight" => navigation::highlights,
        "textDocument/prepareRename" => rename::prepare,
        "textDocument/rename" => rename::rename,
        "textDocument/codeAction" => diagnostics::quick_fixes,
        "textDocument/documentSymbol" => symbols::in_document,
        "textDocument/formatting" => tokens::format,
        "textDocument/semanticTokens/full" | "textDocument/semanticTokens/range" => tokens::semantic,
        "textDocument/documentColor" => colors::swatches,
        "textDocument/colorPresentation" => colors::spellings,
        _ => return Err(Refusal(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
    };
    let uri: String = from_value(params["textDocument"]["uri"].clone())?;
    workspace.subject(&uri).map_or(Ok(Json::Null), |mut subject| handler(&mut subject, &params))
}

fn take_in(workspace: &mut Workspace, Notification { method, mut params }: Notification) -> serde_json::Result<()> {
    let mut document = params.get_mut("textDocument").map(Json::take).unwrap_or_default();
    let uri = document["uri"].as_str().unwrap_or("").to_owned();
    let uris = |list: &Json| -> Vec<String> {
        list.as_array().into_iter().flatten().filter_map(|entry| Some(entry["uri"].as_str()?.to_owned())).collect()
    };
    match method.as_str() {
        "initialized" => workspace.open_folders(),
        "textDocument/didOpen" => {
            let text = from_value(document.get_mut("text").map(Json::take).unwrap_or_default())?;
            workspace.open(uri, document["languageId"].as_str().unwrap_or(""), text, document["version"].as_i64());
        }
        "textDocument/didChange" => {
            let changes = from_value(params.get_mut("contentChanges").map(Json::take).unwrap_or_default())?;
            workspace.change(&uri, changes, document["version"].as_i64());
        }
        "textDocument/didSave" => workspace.rehome_strays(),
        "textDocument/didClose" => _ = workspace.close(&uri),
        "workspace/didChangeWatchedFiles" => {
            for uri in &uris(&params["changes"]) {
                workspace.changed_on_disk(uri);
            }
        }
        "workspace/didChangeWorkspaceFolders" => {
            workspace.change_folders(&uris(&params["event"]["added"]), &uris(&params["event"]["removed"]));
        }
        _ => {}
    }
    Ok(())
}

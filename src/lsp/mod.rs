//! `--lsp`: a language server. This thread reads the messages, one other lints, and a third answers hovers.

mod actions;
mod diagnostics;
mod hover;
mod lines;
mod wire;
mod workspace;

use std::io::{self, BufRead};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::Result;
use cudalint_base::source::is_source;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use lsp_types::notification::{LogMessage, PublishDiagnostics};
use lsp_types::{
    CodeActionParams, DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, HoverParams,
    InitializeParams, LogMessageParams, MessageType, Position, PublishDiagnosticsParams,
};
use rayon::ThreadPool;
use serde_json::{Value, from_value, json};

use self::diagnostics::Publisher;
use self::lines::{Encoding, Lines};
use self::workspace::{Buffer, Workspace};
use crate::args::Args;
use crate::command::{Status, thread_pool};

struct HoverRequest {
    id: RequestId,
    path: PathBuf,
    position: Position,
    is_cancelled: Arc<AtomicBool>,
}

struct Server {
    workspace: Arc<Workspace>,
    /// Each change, with the file that was edited.
    changes: Sender<Option<PathBuf>>,
    hovers: Sender<HoverRequest>,
    latest_hover: Option<(RequestId, Arc<AtomicBool>)>,
    may_watch_files: bool,
    shows_disabled_actions: bool,
    is_shut_down: bool,
}

pub fn serve(args: &Args) -> Result<Status> {
    let (mut input, mut server) = (io::stdin().lock(), None::<Server>);
    while let Some(message) = next(&mut input) {
        match (message, &mut server) {
            (Message::Notification(it), _) if it.method == "exit" => break,
            (Message::Request(it), None) if it.method == "initialize" => server = Server::start(it, args)?,
            (Message::Request(it), None) => {
                wire::refuse(it.id, ErrorCode::ServerNotInitialized, "initialize comes first")
            }
            (Message::Request(it), Some(server)) => {
                let id = it.id.clone();
                server
                    .request(it)
                    .unwrap_or_else(|error| wire::refuse(id, ErrorCode::InvalidParams, error.to_string()));
            }
            (Message::Notification(it), Some(server)) => {
                server.notification(it).unwrap_or_else(|error| log(&error.to_string()))
            }
            (Message::Notification(_), None) | (Message::Response(_), _) => {}
        }
    }
    // The protocol asks for status 1 where no shutdown came first.
    Ok(if server.is_some_and(|it| it.is_shut_down) { Status::Clean } else { Status::Findings })
}

fn next(input: &mut impl BufRead) -> Option<Message> {
    std::iter::from_fn(|| wire::read(input)).find_map(|read| read.map_err(|cause| log(&cause)).ok())
}

fn log(cause: &str) {
    wire::notify::<LogMessage>(LogMessageParams {
        typ: MessageType::WARNING,
        message: format!("a message is passed over: {cause}"),
    });
}

/// With no folder open, the process may have started in one that is far too large to be a project.
#[allow(deprecated, reason = "many clients send only the root")]
fn folder_of(parameters: &InitializeParams) -> PathBuf {
    let first = parameters.workspace_folders.iter().flatten().map(|it| &it.uri).next();
    let folder = first.or(parameters.root_uri.as_ref()).and_then(wire::path_of);
    folder.and_then(|it| dunce::canonicalize(it).ok()).unwrap_or_else(|| PathBuf::from(std::path::MAIN_SEPARATOR_STR))
}

impl Server {
    fn start(Request { id, params, .. }: Request, args: &Args) -> Result<Option<Server>> {
        let parameters: InitializeParams = match from_value(params) {
            Ok(parameters) => parameters,
            Err(error) => {
                wire::refuse(id, ErrorCode::InvalidParams, error.to_string());
                return Ok(None);
            }
        };
        let capabilities = &parameters.capabilities;
        let mut offered = capabilities.general.iter().flat_map(|it| it.position_encodings.iter().flatten());
        let (name, encoding) =
            offered.find_map(|it| Some((it.as_str(), Encoding::named(it)?))).unwrap_or(("utf-16", Encoding::Utf16));
        let watching = capabilities.workspace.as_ref().and_then(|it| it.did_change_watched_files?.dynamic_registration);
        let disabling = capabilities.text_document.as_ref().and_then(|it| it.code_action.as_ref()?.disabled_support);
        let workspace = Arc::new(Workspace::new(args, folder_of(&parameters), encoding));
        let ((changes, changed), (hovers, hovered)) = (mpsc::channel(), mpsc::channel());
        // A pool each, so that a hover does not wait for a long run.
        spawn_worker(&workspace, thread_pool(args.jobs)?, changed, publish_all);
        spawn_worker(&workspace, thread_pool(args.jobs)?, hovered, hover_all);
        let offer = json!({
            "positionEncoding": name,
            "textDocumentSync": {"openClose": true, "change": 2, "save": true},
            "hoverProvider": true,
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        });
        wire::answer(
            id,
            json!({"capabilities": offer, "serverInfo": {"name": "cudalint", "version": env!("CARGO_PKG_VERSION")}}),
        );
        Ok(Some(Server {
            workspace,
            changes,
            hovers,
            latest_hover: None,
            may_watch_files: watching == Some(true),
            shows_disabled_actions: disabling == Some(true),
            is_shut_down: false,
        }))
    }

    fn request(&mut self, Request { id, method, params }: Request) -> serde_json::Result<()> {
        match method.as_str() {
            _ if self.is_shut_down => wire::refuse(id, ErrorCode::InvalidRequest, "the server is shut down"),
            "shutdown" => {
                self.is_shut_down = true;
                self.workspace.change(|buffers| buffers.clear());
                self.workspace.close_all_but(&[]);
                wire::answer(id, ());
            }
            "textDocument/codeAction" => {
                let CodeActionParams { text_document, range, .. } = from_value(params)?;
                let buffer = self
                    .workspace
                    .path_of(&text_document.uri)
                    .and_then(|path| self.workspace.buffers().get(&path).cloned());
                let (encoding, shows_disabled) = (self.workspace.encoding, self.shows_disabled_actions);
                wire::answer(
                    id,
                    buffer.map(|it| actions::actions(&it, range, encoding, shows_disabled)).unwrap_or_default(),
                );
            }
            "textDocument/hover" => {
                let place = from_value::<HoverParams>(params)?.text_document_position_params;
                self.cancel_hover(None);
                let (path, is_cancelled) =
                    (self.workspace.path_of(&place.text_document.uri).unwrap_or_default(), Arc::default());
                self.latest_hover = Some((id.clone(), Arc::clone(&is_cancelled)));
                _ = self.hovers.send(HoverRequest { id, path, position: place.position, is_cancelled });
            }
            _ => wire::refuse(id, ErrorCode::MethodNotFound, format!("cudalint has no method {method}")),
        }
        Ok(())
    }

    fn notification(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str() {
            "initialized" if self.may_watch_files => watch_files(),
            "textDocument/didOpen" => {
                let opened = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                if let Some(path) = self.workspace.path_of(&opened.uri).filter(|it| is_source(it)) {
                    let buffer = Buffer {
                        uri: opened.uri,
                        version: opened.version,
                        text: opened.text.into(),
                        findings: Arc::default(),
                    };
                    self.change(Some(&path), |buffers| _ = buffers.insert(path.clone(), buffer));
                }
            }
            "textDocument/didChange" => self.edit(from_value(params)?),
            "textDocument/didClose" => {
                let uri = from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                let path = self.workspace.path_of(&uri).unwrap_or_default();
                self.change(None, |buffers| _ = buffers.remove(&path));
                wire::notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None));
            }
            // These leave the buffers as they are, so the run that is under way may finish first.
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => _ = self.changes.send(None),
            "$/cancelRequest" => self.cancel_hover(Some(from_value(params.get("id").cloned().unwrap_or(Value::Null))?)),
            _ => {}
        }
        Ok(())
    }

    fn edit(&mut self, DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams) {
        let (path, encoding) =
            (self.workspace.path_of(&text_document.uri).unwrap_or_default(), self.workspace.encoding);
        let Some(mut text) = self.workspace.buffers().get(&path).map(|it| it.text.to_string()) else { return };
        for change in content_changes {
            let lines = Lines::new(&text, encoding);
            let [start, end] = change.range.map_or([0, text.len()], |it| [it.start, it.end].map(|it| lines.offset(it)));
            text.replace_range(start..end.max(start), &change.text);
        }
        let buffer = Buffer {
            uri: text_document.uri,
            version: text_document.version,
            text: text.into(),
            findings: Arc::default(),
        };
        self.change(Some(&path), |buffers| _ = buffers.insert(path.clone(), buffer));
    }

    fn change(&mut self, edited: Option<&Path>, edit: impl FnOnce(&mut workspace::Buffers)) {
        self.cancel_hover(None);
        self.workspace.change(edit);
        _ = self.changes.send(edited.map(Path::to_owned));
    }

    fn cancel_hover(&mut self, only: Option<RequestId>) {
        if let Some((_, is_cancelled)) = self.latest_hover.take_if(|it| only.is_none_or(|id| id == it.0)) {
            is_cancelled.store(true, Ordering::Relaxed);
        }
    }
}

fn watch_files() {
    let patterns = [
        "**/cudalint.toml",
        "**/compile_commands.json",
        &format!("**/*.{{{}}}", cudalint_base::source::SOURCE_EXTENSIONS.join(",")),
    ];
    let options = json!({"watchers": patterns.map(|pattern| json!({"globPattern": pattern}))});
    let registration = json!({"id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": options});
    wire::send(Request::new(0.into(), "client/registerCapability".into(), json!({"registrations": [registration]})));
}

/// Starts a thread that nothing waits for, so that the process can end in the middle of a run.
fn spawn_worker<T: Send + 'static>(
    workspace: &Arc<Workspace>,
    pool: ThreadPool,
    queue: Receiver<T>,
    work: fn(&Workspace, &ThreadPool, &Receiver<T>),
) {
    let workspace = Arc::clone(workspace);
    std::thread::spawn(move || work(&workspace, &pool, &queue));
}

fn publish_all(workspace: &Workspace, pool: &ThreadPool, changes: &Receiver<Option<PathBuf>>) {
    let mut publisher = Publisher::new(workspace);
    for first in changes {
        let edited = changes.try_iter().fold(first, |earlier, later| later.or(earlier));
        // The next run tells the user of a panic.
        _ = catch_unwind(AssertUnwindSafe(|| pool.install(|| publisher.update(edited.as_deref()))));
    }
}

fn hover_all(workspace: &Workspace, pool: &ThreadPool, requests: &Receiver<HoverRequest>) {
    for HoverRequest { id, path, position, is_cancelled } in requests {
        let is_cancelled = || is_cancelled.load(Ordering::Relaxed);
        let find =
            || pool.install(|| (!is_cancelled()).then(|| hover::hover(workspace, &path, position, &is_cancelled)));
        match catch_unwind(AssertUnwindSafe(find)) {
            _ if is_cancelled() => wire::refuse(id, ErrorCode::RequestCanceled, "a later message has replaced it"),
            Ok(found) => wire::answer(id, found.flatten()),
            Err(_) => wire::refuse(id, ErrorCode::InternalError, crate::panics::describe().join("; ")),
        }
    }
}

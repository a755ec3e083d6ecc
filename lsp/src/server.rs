//! The loop that takes each event in turn: a message of the editor, a report of an analysis, or an answer.

use crate::analysis::Analysis;
use crate::diagnostics::{Board, Placed};
use crate::edits;
use crate::requests::{Answer, Context, Question, capabilities, read_params, refusal};
use crate::toolchain::Toolchain;
use crate::transport::{self, Editor, Incoming};
use crate::uri::path_of;
use crate::workspace::Workspace;
use gen_lsp_types::{self as lsp, Uri};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{self, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

/// For one document. A cancelled analysis may take a moment to stop, and the next need not wait for it.
const MOST_WORKERS: usize = 2;
/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Serves one editor until it says `exit` or closes the input. False if it said `exit` without `shutdown`.
pub fn serve(
    toolchain: Arc<dyn Toolchain>,
    input: impl Read + Send + 'static,
    output: &mut dyn Write,
) -> io::Result<bool> {
    let (events, inbox) = mpsc::channel();
    let mut server = Server {
        editor: Editor::new(output),
        events,
        stage: Stage::New,
        abilities: Value::Null,
        workspace: Workspace::new(toolchain),
        states: HashMap::new(),
        workers: Vec::new(),
        pending: HashMap::new(),
        board: Board::default(),
    };
    server.spawn(move |events| listen(input, events))?;
    let outcome = server.run(&inbox);
    for state in server.states.values() {
        state.analysis.cancel();
    }
    outcome
}

struct Server<'a> {
    editor: Editor<'a>,
    events: Events,
    stage: Stage,
    /// What the editor says that it can do with a workspace.
    abilities: Value,
    workspace: Workspace,
    states: HashMap<Uri, State>,
    /// The document of each analysis that is running, cancelled or not.
    workers: Vec<Uri>,
    /// The requests not yet answered.
    pending: HashMap<RequestId, (Uri, Question)>,
    board: Board,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Serving,
    ShutDown,
}

/// Of an open document, since it or one of its imports last changed.
struct State {
    analysis: Arc<Analysis>,
    has_started: bool,
    owes_hints: bool,
}

enum Event {
    Incoming(Incoming),
    Found(Uri, Arc<Analysis>, Vec<Placed>),
    Ended(Uri),
    /// None after a panic.
    Answered(RequestId, Option<Answer>),
    /// An analysis has become slow before its first report.
    Overdue(Uri),
}

type Events = Sender<Event>;

/// Once the server has ended, nobody needs to know.
fn tell(events: &Events, event: Event) {
    let _ = events.send(event);
}

fn listen(input: impl Read, events: &Events) {
    let mut input = BufReader::new(input);
    loop {
        let incoming = transport::read(&mut input);
        let is_last = match &incoming {
            Incoming::Message(Message::Notification(notification)) => notification.method == "exit",
            other => matches!(other, Incoming::End(_)),
        };
        tell(events, Event::Incoming(incoming));
        if is_last {
            return;
        }
    }
}

impl Server<'_> {
    fn run(&mut self, inbox: &Receiver<Event>) -> io::Result<bool> {
        loop {
            match self.next_event(inbox) {
                Event::Incoming(Incoming::End(outcome)) => return outcome.and(Ok(true)),
                Event::Incoming(Incoming::Malformed) => self.editor.refuse_malformed()?,
                Event::Incoming(Incoming::Message(message)) => match message {
                    Message::Notification(last) if last.method == "exit" => return Ok(self.stage == Stage::ShutDown),
                    Message::Notification(notification) => self.notification(notification)?,
                    Message::Request(request) => self.request(request)?,
                    Message::Response(_) => {}
                },
                Event::Found(_, analysis, _) if analysis.is_cancelled() => {}
                Event::Found(uri, _, found) => {
                    self.board.set(uri.clone(), found);
                    self.publish(Some(&uri))?;
                }
                // Its old errors may have been mended, and it could be long until that is known.
                Event::Overdue(uri) => {
                    self.board.set(uri, Vec::new());
                    self.publish(None)?;
                }
                Event::Ended(uri) => {
                    let worker = self.workers.iter().position(|own| *own == uri).expect("it was started");
                    self.workers.swap_remove(worker);
                }
                Event::Answered(id, answer) => self.answered(id, answer)?,
            }
            self.start_analyses()?;
            self.deliver_hints()?;
        }
    }

    fn next_event(&self, inbox: &Receiver<Event>) -> Event {
        let silent = self.states.iter().filter(|(uri, _)| !self.board.has_heard_from(uri));
        match silent.map(|(uri, state)| (state.analysis.slow_after, uri)).min_by_key(|(deadline, _)| *deadline) {
            Some((deadline, uri)) => {
                let event = inbox.recv_timeout(deadline.saturating_duration_since(Instant::now()));
                event.unwrap_or_else(|_| Event::Overdue(uri.clone()))
            }
            None => inbox.recv().expect("the server holds a sender"),
        }
    }

    fn request(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let result = match (self.stage, method.as_str()) {
            (Stage::New, "initialize") => {
                self.stage = Stage::Serving;
                self.abilities = params["capabilities"]["workspace"].clone();
                let about = json!({"name": "rung", "version": env!("CARGO_PKG_VERSION")});
                Ok(json!({"capabilities": capabilities(), "serverInfo": about}))
            }
            (Stage::New, _) => Err(refusal(ErrorCode::ServerNotInitialized, "`initialize` must come first")),
            (Stage::ShutDown, _) => Err(refusal(ErrorCode::InvalidRequest, "the server has been shut down")),
            (Stage::Serving, "initialize") => Err(refusal(ErrorCode::InvalidRequest, "`initialize` has been sent")),
            (Stage::Serving, "shutdown") => {
                self.stage = Stage::ShutDown;
                for uri in self.states.keys().cloned().collect::<Vec<_>>() {
                    self.abandon(&uri)?;
                }
                Ok(Value::Null)
            }
            (Stage::Serving, _) => match Question::read(&method, params) {
                Ok((uri, question)) => return self.ask(id, uri, question),
                Err(error) => Err(error),
            },
        };
        self.editor.respond(id, result)
    }

    fn ask(&mut self, id: RequestId, uri: Uri, question: Question) -> io::Result<()> {
        let Some((document, state)) = self.workspace.document(&uri).zip(self.states.get(&uri)) else {
            return self.editor.respond(id, Err(refusal(ErrorCode::InvalidParams, format!("{} is not open", uri.0))));
        };
        let context = Context {
            workspace: self.workspace.clone(),
            document: document.clone(),
            analysis: state.analysis.clone(),
            can_refresh: self.can_refresh(),
        };
        self.pending.insert(id.clone(), (uri, question));
        self.spawn(move |events| {
            let answer = catch_unwind(AssertUnwindSafe(|| question.answer(&context)));
            tell(events, Event::Answered(id, answer.ok()));
        })
    }

    fn answered(&mut self, id: RequestId, answer: Option<Answer>) -> io::Result<()> {
        let Some((uri, _)) = self.pending.remove(&id) else { return Ok(()) };
        let Some(answer) = answer else {
            return self.editor.respond(id, Err(refusal(ErrorCode::InternalError, "this is a fault of rung's own")));
        };
        if let Some(state) = self.states.get_mut(&uri) {
            state.owes_hints |= answer.owes_hints;
        }
        self.editor.respond(id, Ok(answer.result))
    }

    fn notification(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        if self.stage != Stage::Serving {
            return Ok(());
        }
        match method.as_str() {
            "initialized" => self.watch_files(),
            "$/cancelRequest" => self.cancel(&params["id"]),
            _ => match edits::apply(&mut self.workspace, &method, params) {
                Ok(uris) => uris.iter().try_for_each(|uri| self.changed(uri)),
                Err(error) => {
                    const ERROR: u8 = 1;
                    let message = format!("`{method}` was ignored: {}", error.message);
                    self.editor.notify("window/logMessage", json!({"type": ERROR, "message": message}))
                }
            },
        }
    }

    fn watch_files(&mut self) -> io::Result<()> {
        if self.abilities["didChangeWatchedFiles"]["dynamicRegistration"] != true {
            return Ok(());
        }
        let options = json!({"watchers": [{"globPattern": "**/*.rung"}]});
        let watch = json!({"id": "rung", "method": "workspace/didChangeWatchedFiles", "registerOptions": options});
        self.editor.request("client/registerCapability", json!({"registrations": [watch]}))
    }

    fn cancel(&mut self, id: &Value) -> io::Result<()> {
        match read_params(id.clone()).ok().and_then(|id: RequestId| self.pending.remove_entry(&id)) {
            Some((id, _)) => self.editor.respond(id, Err(refusal(ErrorCode::RequestCanceled, "it was cancelled"))),
            None => Ok(()),
        }
    }

    /// Starts again on a file, if it is open, and on each that may import it.
    fn changed(&mut self, uri: &Uri) -> io::Result<()> {
        let module = path_of(uri).and_then(|path| Some(path.file_stem()?.to_string_lossy().into_owned()));
        let may_import = |state: &State| module.as_ref().is_some_and(|module| state.analysis.may_import(module));
        let importers = self.states.iter().filter(|(own, state)| *own != uri && may_import(state));
        let importers: Vec<_> = importers.map(|(own, _)| own.clone()).collect();
        for own in importers.iter().chain([uri]) {
            self.abandon(own)?;
            if self.workspace.document(own).is_some() {
                let state = State { analysis: Arc::new(Analysis::new()), has_started: false, owes_hints: false };
                self.states.insert(own.clone(), state);
            }
        }
        if self.workspace.document(uri).is_none() {
            self.publish(None)?;
        }
        // The editor asks again by itself only for the file that was edited.
        if importers.is_empty() { Ok(()) } else { self.refresh_hints() }
    }

    /// Drops the analysis of a document, with all that it has found and all that waits for it.
    fn abandon(&mut self, uri: &Uri) -> io::Result<()> {
        if let Some(state) = self.states.remove(uri) {
            state.analysis.cancel();
        }
        self.board.forget(uri);
        for (id, _) in self.pending.extract_if(|_, (own, question)| own == uri && question.gives_figures()) {
            self.editor.respond(id, Err(refusal(ErrorCode::ContentModified, "the text has changed")))?;
        }
        Ok(())
    }

    fn start_analyses(&mut self) -> io::Result<()> {
        let has_room = |uri: &Uri| self.workers.iter().filter(|own| *own == uri).count() < MOST_WORKERS;
        let mut due = Vec::new();
        for (uri, state) in self.states.iter_mut().filter(|(uri, state)| !state.has_started && has_room(uri)) {
            state.has_started = true;
            due.push((uri.clone(), state.analysis.clone()));
        }
        for (uri, analysis) in due {
            self.workers.push(uri.clone());
            let workspace = self.workspace.clone();
            self.spawn(move |events| {
                let document = workspace.document(&uri).expect("only an open document has a state");
                let report = |found| tell(events, Event::Found(uri.clone(), analysis.clone(), found));
                analysis.run(&workspace, document, &report);
                tell(events, Event::Ended(uri));
            })?;
        }
        Ok(())
    }

    /// `reported` is the document whose analysis has just spoken. Only its list is known to be of its version.
    fn publish(&mut self, reported: Option<&Uri>) -> io::Result<()> {
        for (uri, diagnostics) in self.board.changes(reported, &self.workspace) {
            let document = self.workspace.document(&uri).filter(|_| Some(&uri) == reported);
            let version = document.map(|document| document.version);
            let params = lsp::PublishDiagnosticsParams { uri, version, diagnostics };
            self.editor.notify("textDocument/publishDiagnostics", json!(params))?;
        }
        Ok(())
    }

    fn deliver_hints(&mut self) -> io::Result<()> {
        let mut are_ready = false;
        for state in self.states.values_mut().filter(|state| state.owes_hints && state.analysis.has_ended()) {
            state.owes_hints = false;
            are_ready = true;
        }
        if are_ready { self.refresh_hints() } else { Ok(()) }
    }

    fn refresh_hints(&mut self) -> io::Result<()> {
        if self.can_refresh() { self.editor.request("workspace/inlayHint/refresh", Value::Null) } else { Ok(()) }
    }

    fn can_refresh(&self) -> bool {
        self.abilities["inlayHint"]["refreshSupport"] == true
    }

    fn spawn(&self, work: impl FnOnce(&Events) + Send + 'static) -> io::Result<()> {
        let events = self.events.clone();
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || work(&events))?;
        Ok(())
    }
}

//! An editor's side of the protocol, over pipes to the real binary. The benchmark uses it too.
#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// A server that is silent for so long has hung.
const HANG: Duration = Duration::from_secs(120);

pub struct Client {
    server: Child,
    messages: Receiver<Value>,
    last_id: u64,
    pub version: u64,
    /// Those that came while another was awaited.
    pub responses: HashMap<u64, Value>,
    /// The latest for each URI.
    pub diagnostics: HashMap<String, Value>,
    cache: tempfile::TempDir,
}

/// Only spaces are escaped, which is not how the server would spell it.
pub fn uri(path: &Path) -> String {
    format!("file://{}", path.display()).replace(' ', "%20")
}

/// Where `marked` stands in a text. A `|` in it marks a place other than its start.
pub fn position(text: &str, marked: &str) -> Value {
    let start = text.find(&marked.replace('|', "")).unwrap_or_else(|| panic!("there is no {marked:?}"));
    let before = &text[..start + marked.find('|').unwrap_or(0)];
    let line = before.rsplit('\n').next().unwrap();
    json!({"line": before.matches('\n').count(), "character": line.encode_utf16().count()})
}

/// Fails on any output that is not a message.
fn read_message(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let mut header = String::new();
    if output.read_line(&mut header).unwrap() == 0 {
        return None;
    }
    let length: usize = header.strip_prefix("Content-Length: ").unwrap().trim_end().parse().unwrap();
    let mut body = vec![0; "\r\n".len() + length];
    output.read_exact(&mut body).unwrap();
    Some(serde_json::from_slice(&body).unwrap())
}

impl Client {
    pub fn uninitialised() -> Client {
        let cache = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_rung"));
        command.arg("lsp").env("XDG_CACHE_HOME", cache.path()).env("HOME", cache.path());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || std::iter::from_fn(|| read_message(&mut output)).try_for_each(|m| sender.send(m)));
        let responses = HashMap::new();
        Client { server, messages, last_id: 0, version: 0, responses, diagnostics: HashMap::new(), cache }
    }

    /// It cannot refresh its hints, so a request for them waits for the analysis.
    pub fn new() -> Client {
        Client::able_to(json!({}))
    }

    pub fn able_to(workspace: Value) -> Client {
        let mut client = Client::uninitialised();
        client.ask("initialize", json!({"capabilities": {"workspace": workspace}}));
        client.notify("initialized", json!({}));
        client
    }

    pub fn cache(&self) -> &Path {
        self.cache.path()
    }

    pub fn send_bytes(&mut self, body: &[u8]) {
        let message = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        self.server.stdin.as_mut().unwrap().write_all(&message).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_bytes(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string().as_bytes());
    }

    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let request = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.send_bytes(request.to_string().as_bytes());
        self.last_id
    }

    pub fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(HANG).expect("the server has more to say");
        if message["method"] == "textDocument/publishDiagnostics" {
            let uri = message["params"]["uri"].as_str().unwrap().to_owned();
            self.diagnostics.insert(uri, message["params"]["diagnostics"].clone());
        } else if let Some(id) = message["id"].as_u64().filter(|_| message.get("method").is_none()) {
            self.responses.insert(id, message.clone());
        }
        message
    }

    pub fn await_method(&mut self, method: &str) -> Value {
        std::iter::repeat_with(|| self.receive()).find(|message| message["method"] == method).unwrap()
    }

    pub fn response(&mut self, id: u64) -> Value {
        while !self.responses.contains_key(&id) {
            self.receive();
        }
        self.responses.remove(&id).unwrap()
    }

    /// The result of a request that must succeed.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        let mut response = self.response(id);
        assert!(response.get("error").is_none(), "{response}");
        response["result"].take()
    }

    pub fn ask_at(&mut self, method: &str, uri: &str, position: &Value) -> Value {
        self.ask(&format!("textDocument/{method}"), json!({"textDocument": {"uri": uri}, "position": position}))
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        let document = json!({"uri": uri, "languageId": "rung", "version": self.version, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn change(&mut self, uri: &str, change: Value) {
        self.version += 1;
        let document = json!({"uri": uri, "version": self.version});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [change]}));
    }

    pub fn close(&mut self, uri: &str) {
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
    }

    /// For so many lines from the first.
    pub fn request_hints(&mut self, uri: &str, lines: u32) -> u64 {
        let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": lines, "character": 0}});
        self.request("textDocument/inlayHint", json!({"textDocument": {"uri": uri}, "range": range}))
    }

    pub fn hints(&mut self, uri: &str) -> Vec<Value> {
        let id = self.request_hints(uri, u32::MAX);
        let response = self.response(id);
        response["result"].as_array().unwrap_or_else(|| panic!("{response}")).clone()
    }

    pub fn exit_status(&mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    /// Waiting closes the server's input, at which it ends.
    fn drop(&mut self) {
        self.exit_status();
    }
}

//! The life of a server, bad messages, and slow files.

use super::UNTITLED;
use super::client::{Client, position, uri};
use crate::common::{repository, shell};
use rung::internal::lang::{self, NoImports, Schedule};
use rung::{Cause, Model, Progress, Settings};
use serde_json::{Value, json};
use std::sync::Arc;

/// Its table of constants takes seconds to fill.
const SLOW: &str = "mem x = 0\nfor i in 0..2 ** 24 { x += sin(cos(sin(cos(random(1, i))))) }\noutput x";

fn error_code(client: &mut Client, method: &str, params: Value) -> Value {
    let id = client.request(method, params);
    client.response(id)["error"]["code"].take()
}

#[test]
fn a_server_is_initialised_then_shut_down_then_told_to_exit() {
    let mut client = Client::uninitialised();
    assert_eq!(error_code(&mut client, "shutdown", Value::Null), -32002);
    assert_eq!(client.ask("initialize", json!({"capabilities": {}}))["capabilities"]["inlayHintProvider"], true);
    assert_eq!(error_code(&mut client, "initialize", json!({})), -32600);
    client.open(UNTITLED, SLOW);
    assert_eq!(client.ask("shutdown", Value::Null), Value::Null);
    assert_eq!(error_code(&mut client, "textDocument/hover", json!({})), -32600);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_status(), Some(0));

    let mut client = Client::new();
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_status(), Some(1));
}

#[test]
fn malformed_messages_get_errors_and_the_server_goes_on() {
    let mut client = Client::new();
    for body in [&b"{\"id\": 1,"[..], b"[]", b"\xff\xfe", b"", "[".repeat(100_000).as_bytes()] {
        client.send_bytes(body);
        let refusal = client.receive();
        assert_eq!((refusal.get("id"), &refusal["error"]["code"]), (Some(&Value::Null), &json!(-32700)));
    }
    assert_eq!(error_code(&mut client, "textDocument/rename", json!({})), -32601);
    assert_eq!(error_code(&mut client, "textDocument/hover", json!({"position": -1})), -32602);
    let far = json!({"line": 99, "character": 99});
    let params = json!({"textDocument": {"uri": UNTITLED}, "position": far});
    assert_eq!(error_code(&mut client, "textDocument/hover", params), -32602);
    client.notify("textDocument/didOpen", json!({"textDocument": 1}));
    assert_eq!(client.receive()["method"], "window/logMessage");
    client.notify("$/cancelRequest", json!([]));
    client.open(UNTITLED, "mem x = 1\n");
    assert_eq!(client.ask_at("hover", UNTITLED, &far), Value::Null);

    let output = shell("echo hello | rung lsp --json", &repository("")).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
}

#[test]
fn deep_nesting_is_an_error_and_no_crash() {
    let mut client = Client::new();
    for (text, errors) in [
        (format!("mem x = {}", "(".repeat(100_000)), 1),
        ("{".repeat(100_000), 1),
        (format!("mem x = 1\nx = x{}", " + x".repeat(1_900)), 0),
        (format!("mem x = 1\n{} x = x {}", "{".repeat(190), "}".repeat(190)), 0),
        ("use compare\nproc f(x, const n) { if n > 0 { f(x, n - 1) } else { max(x, x, x) } }\nmem x = 1; f(x, 10000)".into(), 0),
    ] {
        client.open(UNTITLED, &text);
        assert_eq!(client.errors(UNTITLED).len(), errors, "{:?}", client.diagnostics);
        client.ask_at("completion", UNTITLED, &json!({"line": 9, "character": 0}));
    }
}

#[test]
fn any_position_in_any_start_of_a_file_is_answered() {
    let text = std::fs::read_to_string(repository("tests/suite/tiles.rung")).unwrap();
    let mut client = Client::new();
    for end in (0..text.len().min(4_000)).step_by(41).map(|end| text.floor_char_boundary(end)) {
        client.open(UNTITLED, &text[..end]);
        for method in ["hover", "definition", "completion"] {
            client.ask_at(method, UNTITLED, &position(&text, &format!("{}|", text[..end].split('|').next().unwrap())));
        }
    }
}

#[test]
fn a_slow_file_holds_up_nothing() {
    let mut client = Client::with_untitled(SLOW);
    let [cancelled, outdated] = [(); 2].map(|()| client.request_hints(UNTITLED, 9));
    let found = client.ask_at("definition", UNTITLED, &position(SLOW, "output |x"));
    assert_eq!(found["range"]["start"], position(SLOW, "x"));
    assert_eq!(client.hover(UNTITLED, SLOW, "output |x"), "```rung\nmem x = 0\n```");
    client.open("untitled:Untitled-2", "mem y = z");
    assert_eq!(client.errors("untitled:Untitled-2").len(), 1);

    client.notify("$/cancelRequest", json!({"id": cancelled}));
    assert_eq!(client.response(cancelled)["error"]["code"], -32800);
    for _ in 0..10 {
        client.change(UNTITLED, json!({"text": SLOW}));
    }
    assert_eq!(client.response(outdated)["error"]["code"], -32801);
    client.change(UNTITLED, json!({"text": "mem x = 1; output x"}));
    assert_eq!(client.hints(UNTITLED)[0]["label"], "100.0%");
}

#[test]
fn an_editor_is_told_when_its_hints_are_out_of_date() {
    let folder = tempfile::tempdir().unwrap();
    let [entry, library] = ["entry.rung", "sizes.rung"].map(|name| uri(&folder.path().join(name)));
    let abilities =
        json!({"inlayHint": {"refreshSupport": true}, "didChangeWatchedFiles": {"dynamicRegistration": true}});
    let mut client = Client::able_to(abilities);
    client.await_method("client/registerCapability");
    client.open(&entry, "mem x = )");
    while client.diagnostics.get(&entry).is_none_or(|errors| *errors == json!([])) {
        client.receive();
    }

    // While it is slow, it has neither its old errors nor any figure.
    client.change(&entry, json!({"text": SLOW}));
    client.await_method("textDocument/publishDiagnostics");
    assert_eq!(client.diagnostics[&entry], json!([]));
    assert_eq!(client.hints(&entry).len(), 0);

    client.open(&library, "let n = 1");
    client.change(&entry, json!({"text": "use sizes\nmem x[n]; input x; output x"}));
    client.hints(&library);
    client.change(&library, json!({"text": "let n = 2"}));
    client.await_method("workspace/inlayHint/refresh");
    let mut hints = client.hints(&entry);
    while hints.is_empty() {
        client.await_method("workspace/inlayHint/refresh");
        hints = client.hints(&entry);
    }
    assert_eq!(hints[0]["tooltip"], "3");
}

#[test]
fn each_stage_stops_on_a_thread_whose_work_is_cancelled() {
    let text = "mem x[5000] = 0\nunroll i in 0..5000 { for j in 0..i { x[j] += x[i] } }";
    let parse = || Schedule::parse("long.rung", text.to_owned(), &NoImports);
    let schedule = parse().unwrap();
    let program = lang::elaborate(&schedule, &Settings::default()).unwrap();
    let cancelled = || {
        let progress = Arc::new(Progress::default());
        progress.cancel();
        progress.govern_this_thread();
        let elaborated = lang::elaborate(&schedule, &Settings::default());
        [parse().err(), elaborated.err(), rung::score::score_program(&program, Model::Dally).err()]
    };
    let errors = std::thread::scope(|scope| scope.spawn(cancelled).join().unwrap());
    assert_eq!(errors.map(|error| error.map(|error| error.cause)), [Some(Cause::Cancelled); 3]);
}

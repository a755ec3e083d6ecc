//! `rung lsp`, as an editor waits for it.

#[path = "../../tests/it/lsp/client.rs"]
mod client;

use crate::timing::{median, median_reported, milliseconds, once};
use crate::{inputs, table};
use client::{Client, position, uri};
use serde_json::json;

/// Each file, with a place that names a buffer and one that names something defined elsewhere.
const FILES: [(&str, &str, &str); 2] =
    [("mnist/original.rung", "mem |basis", "clamp(scale"), ("buffers.rung", "output |b9999", "= |b9998")];
/// Its analysis takes seconds.
const SLOW_FILE: &str = "statements.rung";
/// Hints are asked for so many.
const LINES_ON_SCREEN: u32 = 120;

pub fn section() -> String {
    let headings = ["File", "Edit to errors>", "Edit to hints>", "Hover>", "Definition>", "Completion>"];
    format!(
        "\
Milliseconds from sending a message to `rung lsp` until its answer has been read. An edit types one blank. `buffers.rung`
has 10,000 buffers.

{}
While it analyses `{SLOW_FILE}`, which has 10^6 statements, a definition in `{}` takes {} ms.
",
        table(&headings, FILES.map(row)),
        FILES[0].0,
        milliseconds(beside_a_slow_file())
    )
}

/// Gives its URI and its text.
fn open(client: &mut Client, file: &str) -> (String, String) {
    inputs::generate(&[file]);
    let uri = uri(&std::path::absolute(file).unwrap());
    let text = std::fs::read_to_string(file).unwrap();
    client.open(&uri, &text);
    (uri, text)
}

fn type_a_blank(client: &mut Client, uri: &str) {
    let start = json!({"line": 0, "character": 0});
    client.change(uri, json!({"range": {"start": start, "end": start}, "text": " "}));
}

fn await_hints(client: &mut Client, uri: &str) {
    let id = client.request_hints(uri, LINES_ON_SCREEN);
    assert!(client.response(id)["result"][0].is_object());
}

fn edit_to_hints(client: &mut Client, uri: &str) -> f64 {
    median(|| {
        type_a_blank(client, uri);
        await_hints(client, uri);
    })
}

/// The seconds from an edit of a file until its new hints have been read.
pub fn hints_after_an_edit(file: &str) -> f64 {
    let client = &mut Client::new();
    let (uri, _) = open(client, file);
    await_hints(client, &uri);
    edit_to_hints(client, &uri)
}

fn row((file, buffer, name): (&str, &str, &str)) -> Vec<String> {
    let client = &mut Client::new();
    let (uri, text) = open(client, file);
    let errors = median_reported(|| {
        await_hints(client, &uri);
        let (seconds, ()) = once(|| {
            type_a_blank(client, &uri);
            while client.await_method("textDocument/publishDiagnostics")["params"]["version"] != client.version {}
        });
        seconds
    });
    await_hints(client, &uri);
    let hints = edit_to_hints(client, &uri);
    let [hover, definition, completion] =
        [("hover", buffer), ("definition", name), ("completion", name)].map(|(method, marked)| {
            let position = position(&text, marked);
            median(|| assert!(client.ask_at(method, &uri, &position).is_object()))
        });
    [vec![format!("`{file}`")], [errors, hints, hover, definition, completion].map(milliseconds).into()].concat()
}

fn beside_a_slow_file() -> f64 {
    let client = &mut Client::new();
    let (file, _, name) = FILES[0];
    let (uri, text) = open(client, file);
    await_hints(client, &uri);
    let (slow, _) = open(client, SLOW_FILE);
    let slow_hints = client.request_hints(&slow, LINES_ON_SCREEN);
    let position = position(&text, name);
    let seconds = median(|| assert!(client.ask_at("definition", &uri, &position).is_object()));
    assert!(!client.responses.contains_key(&slow_hints), "the slow file was too quick");
    seconds
}

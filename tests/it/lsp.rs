//! `rung lsp`, through the protocol.

mod client;
mod energy;
mod errors;
mod names;
mod protocol;

use client::{Client, position};
use serde_json::Value;

const UNTITLED: &str = "untitled:Untitled-1";

impl Client {
    fn with_untitled(text: &str) -> Client {
        let mut client = Client::new();
        client.open(UNTITLED, text);
        client
    }

    /// Those of an open file, once its analysis has ended.
    fn errors(&mut self, uri: &str) -> Vec<Value> {
        self.hints(uri);
        self.diagnostics[uri].as_array().unwrap().clone()
    }

    fn hover(&mut self, uri: &str, text: &str, marked: &str) -> String {
        let hover = self.ask_at("hover", uri, &position(text, marked));
        hover["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }
}

/// The URI as the server may have spelt it, as a path.
fn path_of(uri: &Value) -> std::path::PathBuf {
    let escaped = uri.as_str().unwrap().strip_prefix("file://").unwrap();
    percent_encoding::percent_decode_str(escaped).decode_utf8().unwrap().into_owned().into()
}

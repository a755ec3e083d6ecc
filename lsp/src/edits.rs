//! The notifications that change what files hold.

use crate::requests::read_params;
use crate::text::Text;
use crate::workspace::{Document, Workspace};
use gen_lsp_types::{self as lsp, TextDocumentContentChangeEvent as Change, Uri};
use lsp_server::ResponseError;
use serde_json::Value;
use std::sync::Arc;

/// Applies a notification to the workspace, and gives the files that now read differently.
pub fn apply(workspace: &mut Workspace, method: &str, params: Value) -> Result<Vec<Uri>, ResponseError> {
    match method {
        "textDocument/didOpen" => {
            let item = read_params::<lsp::DidOpenTextDocumentParams>(params)?.text_document;
            workspace.insert(Document::new(item.uri.clone(), item.version, item.text));
            Ok(vec![item.uri])
        }
        "textDocument/didChange" => {
            let params: lsp::DidChangeTextDocumentParams = read_params(params)?;
            let uri = params.text_document.text_document_identifier.uri;
            let Some(mut document) = workspace.document(&uri).cloned() else { return Ok(Vec::new()) };
            document.version = params.text_document.version;
            for change in params.content_changes {
                document.file.text = Arc::new(match change {
                    Change::TextDocumentContentChangePartial(part) => {
                        document.file.text.replaced(part.range, &part.text)
                    }
                    Change::TextDocumentContentChangeWholeDocument(whole) => Text::new(whole.text),
                });
            }
            workspace.insert(document);
            Ok(vec![uri])
        }
        "textDocument/didClose" => {
            let uri = read_params::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri;
            workspace.remove(&uri);
            Ok(vec![uri])
        }
        "workspace/didChangeWatchedFiles" => {
            let changes = read_params::<lsp::DidChangeWatchedFilesParams>(params)?.changes;
            let uris = changes.into_iter().map(|change| change.uri);
            Ok(uris.filter(|uri| workspace.document(uri).is_none()).collect())
        }
        _ => Ok(Vec::new()),
    }
}

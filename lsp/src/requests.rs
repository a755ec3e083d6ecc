//! The requests that are about one document, from their parameters to their results.

use crate::analysis::Analysis;
use crate::workspace::{Document, Workspace};
use crate::{completion, hints, hover};
use gen_lsp_types::{InlayHintParams, Position, Range, TextDocumentPositionParams, Uri};
use lsp_server::{ErrorCode, ResponseError};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Question {
    Hover(Position),
    Definition(Position),
    Completion(Position),
    Hints(Range),
}

/// All that was known when a request came.
pub struct Context {
    pub workspace: Workspace,
    pub document: Document,
    pub analysis: Arc<Analysis>,
    /// Whether the editor can be told to ask for its hints again.
    pub can_refresh: bool,
}

pub struct Answer {
    pub result: Value,
    /// The hints were not ready, so the editor was given none in place of its old ones.
    pub owes_hints: bool,
}

pub fn capabilities() -> Value {
    const INCREMENTAL: u8 = 2;
    json!({
        "textDocumentSync": {"openClose": true, "change": INCREMENTAL},
        "hoverProvider": true,
        "definitionProvider": true,
        "completionProvider": {},
        "inlayHintProvider": true,
    })
}

impl Question {
    pub fn read(method: &str, params: Value) -> Result<(Uri, Question), ResponseError> {
        let at_position = match method {
            "textDocument/hover" => Question::Hover,
            "textDocument/definition" => Question::Definition,
            "textDocument/completion" => Question::Completion,
            "textDocument/inlayHint" => {
                let params: InlayHintParams = read_params(params)?;
                return Ok((params.text_document.uri, Question::Hints(params.range)));
            }
            _ => return Err(refusal(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        };
        let params: TextDocumentPositionParams = read_params(params)?;
        Ok((params.text_document.uri, at_position(params.position)))
    }

    /// Such an answer must not be sent once the text has changed.
    pub fn gives_figures(self) -> bool {
        matches!(self, Question::Hover(_) | Question::Hints(_))
    }

    pub fn answer(self, context: &Context) -> Answer {
        let mut owes_hints = false;
        let result = match self {
            Question::Hover(position) => json!(hover::hover(context, position)),
            Question::Definition(position) => json!(hover::definition(context, position)),
            Question::Completion(position) => json!(completion::completion(context, position)),
            Question::Hints(range) => {
                if !context.can_refresh {
                    context.analysis.await_end();
                }
                let had_ended = context.analysis.has_ended();
                let figures = context.analysis.figures();
                owes_hints = figures.is_none() && !had_ended;
                json!(hints::hints(&context.document.file.text, &figures.unwrap_or_default(), range))
            }
        };
        Answer { result, owes_hints }
    }
}

pub fn read_params<P: DeserializeOwned>(params: Value) -> Result<P, ResponseError> {
    serde_json::from_value(params).map_err(|error| refusal(ErrorCode::InvalidParams, error.to_string()))
}

pub fn refusal(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}

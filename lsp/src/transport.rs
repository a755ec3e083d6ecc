//! Messages to and from the editor. The transport of `lsp_server` ends at the first that is malformed, so only its
//! framing is used.

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use serde_json::{Value, json};
use std::io::{self, BufRead, Write};

pub enum Incoming {
    Message(Message),
    /// Its length was right, so the next can still be found.
    Malformed,
    /// With an error if the stream was not of the protocol.
    End(io::Result<()>),
}

pub fn read(input: &mut impl BufRead) -> Incoming {
    match Message::read(input) {
        Ok(Some(message)) => Incoming::Message(message),
        Ok(None) => Incoming::End(Ok(())),
        Err(error) if is_in_payload(&error) => Incoming::Malformed,
        Err(error) => Incoming::End(Err(error)),
    }
}

fn is_in_payload(error: &io::Error) -> bool {
    let is_not_text = error.get_ref().is_some_and(|cause| cause.is::<std::string::FromUtf8Error>());
    is_not_text || error.to_string().starts_with("malformed LSP payload")
}

pub struct Editor<'a> {
    output: &'a mut dyn Write,
    requests_sent: i32,
}

impl Editor<'_> {
    pub fn new(output: &mut dyn Write) -> Editor<'_> {
        Editor { output, requests_sent: 0 }
    }

    pub fn respond(&mut self, id: RequestId, response_result: Result<Value, ResponseError>) -> io::Result<()> {
        Message::Response(Response { id, response_result }).write(&mut self.output)
    }

    pub fn notify(&mut self, method: &str, params: Value) -> io::Result<()> {
        Message::Notification(Notification { method: method.to_owned(), params }).write(&mut self.output)
    }

    /// Nothing depends on the response.
    pub fn request(&mut self, method: &str, params: Value) -> io::Result<()> {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        let id = self.requests_sent.into();
        Message::Request(Request { id, method: method.to_owned(), params }).write(&mut self.output)
    }

    /// Its id is unknown, which a `Response` cannot say.
    pub fn refuse_malformed(&mut self) -> io::Result<()> {
        let error = json!({"code": ErrorCode::ParseError as i32, "message": "this is not a message of JSON-RPC"});
        let text = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
        write!(self.output, "Content-Length: {}\r\n\r\n{text}", text.len())?;
        self.output.flush()
    }
}

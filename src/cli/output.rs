//! Results and errors, for a person or as JSON.

pub use rung::figures::{grouped, joined};
use rung::files::write_failure;
use rung::lang::source::Span;
use rung::{Cause, Diagnostic, Result};
use serde_json::{Map, Value, json};
use std::io::Write;
use std::process::ExitCode;

/// Rises when a key changes its meaning or goes away.
pub const SCHEMA: u32 = 1;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints a result in the form asked for. `json` gives an object, and `text` whole lines.
    pub fn print(self, json: impl FnOnce() -> Value, text: impl FnOnce() -> String) -> Result<ExitCode> {
        let printed = if self.json { format!("{}\n", joined([json!({ "schema": SCHEMA }), json()])) } else { text() };
        match std::io::stdout().write_all(printed.as_bytes()).map_err(write_failure) {
            Err(error) if error.cause != Cause::Closed => Err(error),
            _ => Ok(ExitCode::SUCCESS),
        }
    }

    pub fn fail(self, error: &Diagnostic) -> ExitCode {
        if error.cause == Cause::Closed {
            return ExitCode::SUCCESS;
        }
        // There is nowhere left to report a failure to print.
        let _ = writeln!(anstream::stderr(), "{}", error.render(true));
        if self.json {
            let _ = self.print(|| json!({ "error": error_json(error) }), String::new);
        }
        ExitCode::from(if error.cause == Cause::Usage { 2 } else { 1 })
    }
}

pub fn error_json(error: &Diagnostic) -> Value {
    let place = |span: Span| {
        error.locate(span).map(|place| json!({ "file": place.file, "line": place.line, "column": place.column() }))
    };
    json!({
        "cause": error.cause.name(),
        "message": error.message,
        "at": error.span.and_then(place),
        "calls": error.call_chain().0.into_iter().filter_map(place).collect::<Vec<_>>(),
        "values": error.values.iter().map(|(name, value)| (name.clone(), json!(value))).collect::<Map<_, _>>(),
        "hint": error.hint,
    })
}

/// Names and their values, in two columns.
pub fn facts<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    table("<<", rows.into_iter().map(|(name, value)| [name.to_owned(), value]))
}

/// Rows in aligned columns. `alignment` has `<` or `>` for each column.
pub fn table(alignment: &str, rows: impl IntoIterator<Item = impl AsRef<[String]>>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let rows: Vec<_> = rows.iter().map(AsRef::as_ref).collect();
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let columns: Vec<_> = alignment.chars().enumerate().map(|(at, side)| (side, width(at).unwrap_or(0))).collect();
    let line = |row: &&[String]| {
        let pad = |(cell, &(side, width)): (&String, &(char, usize))| {
            let blanks = " ".repeat(width - cell.chars().count());
            if side == '>' { blanks + cell } else { format!("{cell}{blanks}") }
        };
        format!("{}\n", row.iter().zip(&columns).map(pad).collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

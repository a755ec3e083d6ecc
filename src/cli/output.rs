//! Results and errors, for a person or as JSON.

pub use rung::figures::{grouped, joined};
use rung::files::write_failure;
use rung::lang::source::Span;
use rung::{Cause, Diagnostic, Result};
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::io::{BufWriter, Write};
use std::iter::repeat_n;
use std::process::ExitCode;

/// Rises when a key changes its meaning or goes away.
pub const SCHEMA: u32 = 1;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

#[derive(Serialize)]
struct Versioned<T> {
    schema: u32,
    #[serde(flatten)]
    result: T,
}

impl Output {
    /// Prints a result in the form asked for. `json` gives an object, and `text` whole lines.
    pub fn print<T: Serialize>(self, json: impl FnOnce() -> T, text: impl FnOnce() -> String) -> Result<ExitCode> {
        let mut out = BufWriter::new(std::io::stdout().lock());
        let written = if self.json {
            let object = Versioned { schema: SCHEMA, result: json() };
            serde_json::to_writer(&mut out, &object).map_err(Into::into).and_then(|()| writeln!(out))
        } else {
            out.write_all(text().as_bytes())
        };
        match written.and_then(|()| out.flush()).map_err(write_failure) {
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
    // The cells lie end to end, since there may be millions.
    let (mut widths, mut cells, mut ends) = (vec![0; alignment.len()], String::new(), vec![0]);
    for row in rows {
        for (column, width) in widths.iter_mut().enumerate() {
            let cell = row.as_ref().get(column).map_or("", String::as_str);
            *width = cell.chars().count().max(*width);
            cells += cell;
            ends.push(cells.len());
        }
    }
    let mut text = String::new();
    for row in ends.windows(widths.len() + 1).step_by(widths.len()) {
        let start = text.len();
        for ((bounds, width), side) in row.windows(2).zip(&widths).zip(alignment.chars()) {
            let cell = &cells[bounds[0]..bounds[1]];
            let blanks = width - cell.chars().count();
            let before = if side == '>' { blanks } else { 0 };
            text.extend(repeat_n(' ', before));
            text += cell;
            text.extend(repeat_n(' ', blanks - before + 2));
        }
        text.truncate(start + text[start..].trim_end().len());
        text.push('\n');
    }
    text
}

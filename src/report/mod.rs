//! One result for each command. Its JSON is the value serialised, and its text is made from the same value.
//!
//! Each type's `make` is the whole of its command, so the command line only parses options and prints.
//! `docs/output.schema.json` describes every key.

#![allow(missing_docs, reason = "the fields are the keys of docs/output.schema.json")]

pub mod board;
pub mod check;
pub mod dmd;
pub mod draw;
pub mod editor;
mod error;
pub mod expand;
pub mod formula;
pub mod front;
pub mod gap;
pub mod judge;
#[cfg(feature = "llvm")]
pub mod lower;
pub mod marks;
#[cfg(feature = "llvm")]
pub mod measure;
pub mod optimise;
pub mod parameters;
pub mod parts;
pub mod plot;
pub mod run;
pub mod score;
pub mod shipped;
pub mod sweep;
pub mod table;
pub mod totals;
pub mod tune;
pub mod watch;

pub use error::{ErrorReport, Failure, Position};

use serde::Serialize;
use std::io::{self, Write};

/// Rises when a key changes its meaning or goes away.
pub const SCHEMA: u32 = 1;

/// The result of one command.
pub trait Report: Serialize + Send {
    /// For people, in whole lines.
    fn text(&self) -> String;

    /// The same text, which a long result need not hold all at once.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.text().as_bytes())
    }

    /// Whole lines that belong on standard error.
    fn warnings(&self) -> String {
        String::new()
    }

    /// False if a program has failed, though the command has done its work.
    fn is_success(&self) -> bool {
        true
    }
}

pub fn warning_lines(warnings: &[String]) -> String {
    warnings.iter().map(|warning| format!("warning: {}\n", crate::support::escape::line(warning))).collect()
}

/// A result as `--json` prints it.
#[derive(Serialize)]
pub struct Versioned<'a, T> {
    schema: u32,
    #[serde(flatten)]
    result: &'a T,
}

impl<T> Versioned<'_, T> {
    pub fn new(result: &T) -> Versioned<'_, T> {
        Versioned { schema: SCHEMA, result }
    }
}

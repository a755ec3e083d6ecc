//! The judge: prices schedules, traces and loop files exactly, and runs them.

pub mod access;
pub mod backend;
pub mod files;
mod hash;
pub mod imports;
pub mod judge;
pub mod limits;
pub mod oracle;
mod source;
pub mod tasks;
pub mod trace;
pub mod words;

pub use rung_lang::{self as lang, Cause, Diagnostic, Program, Result, Settings, Word};
pub use source::{Source, Subject};

//! Loop JSON, the format of the grid leaderboard's entries. `rfc/machines.md` describes it.

mod document;
mod export;
mod header;
mod import;
mod objections;
mod parser;
mod proof;
mod rewrite;
mod tokens;

pub use export::{Export, Rewrite, export, export_subject};
pub use import::{import, machine};
pub use objections::objections;

//! Settles whether a program solves its task, and at what cost.

pub mod board;
mod chance;
pub mod check;
mod details;
mod draft;
mod entry;
pub mod log;
mod manifest;
mod record;
mod snapshot;
mod submission;
mod verdict;

pub use details::{CheckDetails, Details, FileHash};
pub use draft::{Draft, Terms};
pub use entry::{Entry, Loaded};
pub use record::Record;
pub use snapshot::Snapshot;
#[cfg(feature = "llvm")]
pub(crate) use submission::launcher::a100_file;
pub use submission::{prepare_report, write_report};
pub use verdict::{Options, Verdict, judge};

/// Whether a file's name is that of a schedule, a trace or a loop file.
fn is_program(name: &str) -> bool {
    crate::formats::source::Format::named(name).is_some()
}

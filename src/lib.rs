//! rung prices schedules, traces and loop files exactly, runs them, and judges whether they solve their task.
//!
//! Start from an [`Entry`], which is a file or a string together with its parameters:
//!
//! ```
//! use rung::{Entry, Terms};
//!
//! let text = "word i32; param n = 4; mem x[n]; input x; x += x; output x";
//! let entry = Entry::from_text("double.rung", text, Terms::default().with("n", 3))?;
//! // Each cell is read three times, and reading addresses 1, 2 and 3 costs 1, 2 and 2.
//! assert_eq!(entry.score()?.energy(), 15.into());
//! assert_eq!(entry.run(&[1, 2, 3])?, [2, 4, 6]);
//! # Ok::<(), rung::Diagnostic>(())
//! ```
//!
//! Its methods use the defaults of the command line, and the modules take the options. Every error is a
//! [`Diagnostic`]. `docs/library.md` has more examples.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// The layers, from the bottom up. Each imports only from those before it, as tests/it/layers.rs makes sure.
#[allow(missing_docs, reason = "only `internal` shows it")]
mod support;

pub mod machine;

#[allow(missing_docs, reason = "only `internal` shows it")]
mod steps;

#[allow(missing_docs, reason = "only `internal` shows it")]
mod oracle;

mod cost;

mod formats;

mod run;

pub mod tasks;

pub mod judge;

mod search;

pub mod report;

// The command line sees the library as any other caller does.
extern crate self as rung;
mod cli;

pub use cost::footprint::Counts;
pub use cost::score::{Score, counts, score};
pub use cost::{dmd, formula, score};
pub use dashu_int::IBig;
pub use formats::source::Source;
pub use formats::subject::Subject;
pub use judge::{Entry, Terms, check};
pub use machine::{Model, access};
pub use report::plot;
pub use run::backend;
pub use run::cell::Cell;
pub use rung_lang::{Cause, Checked, Diagnostic, Program, Progress, Result, Settings, Word};
pub use search::{optimise, sweep, tune};
pub use steps::Stream;
pub use support::count::Count;
pub use support::shipped;

/// Lower bounds on energy, and which of them a program is subject to.
pub mod floor {
    pub use crate::cost::floor::{Class, Floor, FloorKeys, Gap, NoFloor, compulsory_class};

    /// The highest floor that can be established for an entry with this score. [`Entry::floor`](crate::Entry::floor)
    /// also says why there is none.
    pub fn of(entry: &crate::Entry, score: &crate::Score) -> Option<Floor> {
        entry.floor(score).ok()
    }
}

/// For rung's own binary, Python package, tests and benchmarks. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::{GUIDE, WANTS_JSON, main as command};
    pub use crate::cost::footprint;
    pub use crate::cost::mesh::atlas;
    pub use crate::formats::{loops, trace, words};
    pub use crate::oracle::{WorstCase, audit};
    #[cfg(feature = "llvm")]
    pub use crate::run::measure;
    pub use crate::steps::{Observer, Preview, Step, Tally, execute, expand, interpret};
    pub use crate::support::named::Named;
    pub use crate::support::{escape, figures, files, hardware, imports, limits, writing};
    #[cfg(feature = "llvm")]
    pub use rung_kernels as kernels;
    pub use rung_lang as lang;
}

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;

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
//! Its methods use the defaults of the command line, and the modules take the options. What this reference leaves out
//! is internal, and may change. Set `overflow-checks = true` in your release profile, so that a fault in rung's
//! arithmetic stops it and does not give a wrong score.
//!
//! # Scoring
//!
//! [`Entry::open`] takes any file that the commands do. [`Entry::from_text`] takes a string, whose format follows from
//! the ending of its name, and which may import only from the standard library. Counts are [`IBig`], an integer of any
//! size.
//!
//! ```
//! use rung::{Entry, Model, Terms};
//!
//! let terms = Terms::default().with("n", "2**13").with("rows", 256).with("cols", 128);
//! let entry = Entry::open("schedules/examples/panel.rung", terms)?;
//! assert_eq!(entry.score()?.energy().to_string(), "118953083721334");
//!
//! let trace = Entry::from_text("product.ir", "1,2; mul 3,1,2; 3", Terms::default())?;
//! assert_eq!(u64::try_from(trace.score()?.energy()), Ok(5));
//! assert!(rung::score(&trace.subject, Model::Grid)?.grid_use().is_some());
//! # Ok::<(), rung::Diagnostic>(())
//! ```
//!
//! # Many settings
//!
//! A [`Source`] is parsed once, and can be loaded at any number of settings, from any number of threads. Scoring makes
//! many small allocations, so the binary and the benchmark use `mimalloc` as their global allocator. Runs, sweeps and
//! searches use rayon's thread pool.
//!
//! ```
//! use rung::{Model, Settings, Source};
//!
//! let (name, text) = rung::shipped::SCHEDULES.find("panel")?;
//! let source = Source::from_text(name, text)?;
//! let energy = |rows: u32| {
//!     let subject = source.load(&Settings::default().with("n", 1024).with("rows", rows), None)?;
//!     rung::score(&subject, Model::Dally).map(|score| score.energy())
//! };
//! assert!(energy(32)? < energy(1)?);
//! # Ok::<(), rung::Diagnostic>(())
//! ```
//!
//! # Running, judging and formulas
//!
//! [`Entry::run`] takes and gives `i8`, `i32` or `f32`, as the program's word type is. A program that fails its task
//! still has a verdict.
//!
//! ```
//! use rung::{Entry, Terms};
//!
//! let entry = Entry::open("schedules/examples/naive.rung", Terms::default().with("n", 2))?;
//! assert_eq!(entry.run(&[1, 2, 3, 4, 5, 6, 7, 8])?, [19, 22, 43, 50]);
//! assert!(entry.judge()?.passed());
//! assert!(entry.formula("n")?.python().contains("def energy(n"));
//! # Ok::<(), rung::Diagnostic>(())
//! ```
//!
//! | For | Call |
//! |---|---|
//! | Another machine, or `--by` | `score`, `score::breakdown` |
//! | A formula on another machine | `Entry::formula_on` |
//! | The floor | `floor::of` |
//! | A chosen back end, many instances, or one compilation for many runs | `backend::run`, `backend::prepare` |
//! | MNIST's folder, and reports | `judge::judge`, `judge::write_report` |
//! | A learner's draws | `Entry::lessons`, `tasks::mnist::Lessons` |
//! | A task of your own | `tasks::Task::open` |
//! | The other commands | `check::check`, `sweep::sweep`, `tune::tune`, `optimise::optimise`, `dmd::dmd`, `plot` |
//!
//! # A command's whole result
//!
//! [`report`] has one type for each command. Its `make` does all that the command does. The value holds the keys of the
//! command's JSON, and can be serialised, shown as text, or sent to another thread.
//!
//! ```
//! use rung::report::Report;
//! use rung::report::score::{ScoreReport, ScoreRequest};
//! use rung::{Entry, Terms};
//!
//! let entry = Entry::open("schedules/examples/naive.rung", Terms::default().with("n", 2))?;
//! let report = ScoreReport::make(&entry, &ScoreRequest::default())?;
//! assert!(report.text().contains("energy        84"));
//! assert_eq!(serde_json::to_value(&report).unwrap()["energy"], "84");
//! # Ok::<(), rung::Diagnostic>(())
//! ```
//!
//! # Following and cancelling long work
//!
//! Runs, verdicts, checks, sweeps, searches and DMD take a [`Progress`]. Another thread can read how much is `done` and
//! `planned`, or call `cancel`. The work then ends with an error, and writes no report or log line. Scoring and
//! compiling finish first. A cancelled `optimise` gives the best trace so far.
//!
//! ```
//! use rung::{Cause, Entry, Progress, Terms};
//!
//! let entry = Entry::open("schedules/examples/naive.rung", Terms::default().with("n", 2048)).unwrap();
//! let progress = Progress::default();
//! let verdict = std::thread::scope(|scope| {
//!     let worker = scope.spawn(|| rung::judge::judge(&entry, &Default::default(), &progress));
//!     progress.cancel();
//!     worker.join().unwrap()
//! });
//! assert_eq!(verdict.err().unwrap().cause, Cause::Cancelled);
//! ```
//!
//! # Errors
//!
//! Every error is a [`Diagnostic`], which prints as the command line shows it.
//!
//! ```
//! use rung::{Cause, Entry, Terms};
//!
//! let error = Entry::from_text("edge.rung", "mem x[4]\nx[4] = 0", Terms::default()).err().unwrap();
//! assert_eq!(error.cause, Cause::Bounds);
//! assert!(error.to_string().contains("edge.rung:2"));
//! ```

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

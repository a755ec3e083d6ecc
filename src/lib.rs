//! The judge: prices schedules, traces and loop files exactly, and runs them.
//!
//! ```
//! use rung::{Model, Settings, Source};
//!
//! let source = Source::from_text("echo.rung", "param n = 4; mem x[n]; input x; output x")?;
//! let subject = source.load(&Settings::default().with("n", 9), None)?;
//! assert_eq!(rung::score(&subject, Model::Dally)?.energy(), (1 + 3 * 2 + 5 * 3).into());
//! # Ok::<(), rung::Diagnostic>(())
//! ```

pub mod access;
pub mod backend;
pub mod dmd;
pub mod escape;
pub mod figures;
pub mod files;
pub mod floor;
pub mod footprint;
pub mod formula;
mod hash;
pub mod imports;
pub mod judge;
pub mod limits;
pub mod loops;
pub mod machine;
#[cfg(feature = "llvm")]
pub mod measure;
pub mod oracle;
pub mod plot;
pub mod score;
pub mod shipped;
mod source;
pub mod sweep;
pub mod tasks;
pub mod trace;
pub mod tune;
pub mod words;

pub use dashu_int::IBig;
pub use footprint::Counts;
pub use machine::Model;
#[cfg(feature = "llvm")]
pub use rung_kernels as kernels;
pub use rung_lang::{self as lang, Cause, Diagnostic, Program, Result, Settings, Word};
pub use score::{Score, counts, score};
pub use source::{Source, Subject};

//! The rung language: from the text of a schedule to a [`Checked`] [`Program`]. It knows no price
//! and no target.
//!
//! ```
//! use rung_lang::{NoImports, Schedule, Settings};
//!
//! let text = "param n = 4\nmem x[n]\ninput x\nx *= 2\noutput x";
//! let schedule = Schedule::parse("double.rung", text.to_owned(), &NoImports)?;
//! let program = rung_lang::compile(&schedule, &Settings::default().with("n", 100))?;
//! assert_eq!(program.top_address(), 101);
//! # Ok::<(), rung_lang::Diagnostic>(())
//! ```

#![forbid(unsafe_code)]

pub mod affine;
mod check;
mod checked;
mod diagnostic;
pub mod domain;
mod elaborate;
pub mod limits;
pub mod maps;
pub mod memory;
pub mod mesh;
mod names;
pub mod number;
mod placement;
pub mod program;
mod progress;
pub mod ranges;
mod recovery;
mod schedule;
pub mod source;
mod standalone;
mod syntax;
pub mod traced;
mod word;

pub use check::check;
pub use checked::{Checked, compile};
pub use diagnostic::{Cause, Details, Diagnostic, Result};
pub use elaborate::builtin::function_names;
pub use elaborate::{Settings, elaborate, parameters};
pub use program::Program;
pub use progress::Progress;
pub use recovery::later_errors;
pub use schedule::{Importer, NoImports, Schedule};
pub use syntax::outline::{Definition, Kind, Outline};
pub use syntax::{outline_of, placement_clause};
pub use word::{Op, Predicate, Word};

//! What a program costs: its footprints, its score as a number and as a formula, and its floor.
//!
//! The numeric and the symbolic summation stay apart, since each tests the other.

mod counting;
pub mod dmd;
pub mod floor;
#[allow(missing_docs, reason = "only `internal` shows it")]
pub mod footprint;
pub mod formula;
#[allow(missing_docs, reason = "only `internal` shows it")]
pub mod mesh;
pub mod score;

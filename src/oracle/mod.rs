//! The slow and obvious checker, which only `rung check` and the tests use.
//!
//! Everything clever is tested against it, so it shares no summation or proof with the rest.

mod audit;
mod cycles;
mod fetch;
mod tiles;
mod worst_case;

pub use audit::audit;
pub use fetch::text_fetch;
pub use tiles::cycle_schedule;
pub use worst_case::WorstCase;

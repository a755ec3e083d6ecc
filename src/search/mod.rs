//! Comparing schedules over a range, and searching for cheaper settings and traces.

mod pilots;
pub mod optimise;
pub mod sweep;
pub mod tune;

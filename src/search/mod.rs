//! Comparing schedules over a range, and searching for cheaper settings and traces.

pub mod optimise;
mod pilots;
pub mod sweep;
pub mod tune;

//! Comparing schedules over a range, and searching for cheaper settings.

mod pilots;
pub mod sweep;
pub mod tune;

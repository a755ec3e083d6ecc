//! The native half of the Python package. It turns Python's values into the library's requests, and the library's
//! results and errors into Python's values. `python/rung/` gives the calls their names, defaults and documentation.

#![cfg(feature = "extension")]
#![deny(unsafe_code)]

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
#[path = "../../src/cli/allocator.rs"]
mod allocator;
mod arrays;
mod calls;
mod commands;
mod entry;
mod options;
mod outcome;
mod running;
mod scoring;
mod searching;
mod values;

#[pyo3::pymodule]
mod native {
    #[pymodule_export]
    use super::commands::{board, command, copy_schedules, draw, sweep};
    #[pymodule_export]
    use super::entry::Entry;
    #[pymodule_export]
    use super::outcome::Outcome;
    #[pymodule_export]
    use super::scoring::Priced;

    #[pymodule_export]
    const GUIDE: &str = rung::internal::GUIDE;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

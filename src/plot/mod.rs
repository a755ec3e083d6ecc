//! Pictures, as self-contained SVG.

mod memory;
mod svg;

pub use memory::memory;

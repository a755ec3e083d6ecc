//! Pictures, as self-contained SVG.

mod axes;
mod curves;
mod memory;
mod mesh;
mod shading;
mod svg;

pub use curves::curves;
pub use memory::memory;

//! Plumbing that knows nothing of programs or prices.

pub mod count;
pub mod escape;
pub mod figures;
pub mod files;
pub mod hardware;
pub mod hash;
pub mod imports;
pub mod limits;
pub mod named;
pub mod random;
pub mod shipped;
pub mod writing;
pub mod yaml;

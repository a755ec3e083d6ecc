//! What a tiled program costs beyond its cells: its links, its processors and its time. `rfc/tiles.md` gives the
//! methods.
//!
//! The two parts of a price are summed apart. For the hops within tiles, all tiles are laid over one another, which
//! leaves an ordinary program with footprints. `links` sums the rest.

mod alarms;
mod atlas;
mod clock;
mod contention;
mod links;
mod patterns;
mod processors;
mod promises;
mod simulation;
mod steady;
mod territory;
mod walk;

pub use atlas::atlas;
pub use clock::{Clock, Delay};
pub use links::carry;
pub use processors::processors;

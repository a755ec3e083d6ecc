//! A program as a stream of instructions at their addresses, and the values that pass through them.

mod addresses;
mod expander;
mod holds;
mod inspection;
mod legality;
mod step;
mod stream;
mod tally;
mod timed;
mod values;
mod watched;

pub use addresses::AddressMap;
pub use expander::{Address, Scope, Watch, expand, expand_watched};
pub use inspection::{Inspection, Probe, inspect};
pub use legality::{LAST_CYCLE, Legality, MeshTally};
pub use step::{Observer, Preview, Step};
pub use stream::{Polled, Shape, Stream};
pub use tally::Tally;
pub use timed::{TimedCell, TimedStep};
pub use values::{execute, interpret};
pub use watched::{Contents, Watched};

//! The static checks. Each is sound: what it cannot prove, it refuses.

mod claims;
mod overlap;
mod written;

use crate::diagnostic::Result;
use crate::program::Program;

/// Accepts a program only if no run of it can leave its bounds, overlap its buffers or read an unwritten cell.
pub fn check(program: &Program) -> Result<()> {
    let stages = claims::prove(program).and_then(|()| overlap::forbid(program)).and_then(|()| written::prove(program));
    stages.map_err(|error| error.within(&program.sources))
}

/// The part of `check` that tables can change: it also shows that no entry without a value is reached.
pub(crate) fn claims_hold(program: &Program) -> Result<()> {
    claims::prove(program).map_err(|error| error.within(&program.sources))
}

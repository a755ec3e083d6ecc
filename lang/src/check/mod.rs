//! The static checks. Each is sound: what it cannot prove, it refuses.

mod cell_set;
mod claims;
pub mod flat;
mod overlap;
mod ports;
mod races;
mod straight_line;
mod tape;
mod written;

pub(crate) use overlap::overlapping_pins;

use crate::diagnostic::Result;
use crate::program::Program;

/// Accepts an elaborated program only if no run of it can leave its bounds, overlap its buffers or
/// read an unwritten cell, and the arms of each mode use the tape alike. In a tiled program each
/// word of a tape must pass its own port, and the iterations of a `par` must be independent.
pub fn check(program: &Program) -> Result<()> {
    run(&[claims::prove, overlap::forbid, races::forbid, ports::follow, written::prove, tape::compare_arms], program)
}

/// The part of `check` that tables can change: no entry without a value may be reached.
pub fn claims_hold(program: &Program) -> Result<()> {
    run(&[claims::prove], program)
}

/// The same as `check`, in linear time, for a flat program that has no loop.
pub fn straight_line(program: &Program) -> Result<()> {
    run(&[straight_line::follow], program)
}

fn run(checks: &[fn(&Program) -> Result<()>], program: &Program) -> Result<()> {
    for check in checks {
        check(program).map_err(|error| error.within(&program.sources))?;
    }
    Ok(())
}

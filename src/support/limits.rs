//! Bounds on files, scoring and expansion. `rung_lang::limits` has those of the language.

use dashu_int::IBig;
use rung_lang::{Cause, Result};

/// Bytes in one file, once unpacked.
pub const FILE_BYTES: u64 = 1 << 30;
/// Bytes in one manifest.
pub const MANIFEST_BYTES: u64 = 1 << 16;
/// Bytes of a manifest's values, with each alias replaced by what it stands for.
pub const MANIFEST_EXPANDED: usize = 1 << 20;
/// Bytes in one file of MNIST, packed or not. The largest has 47 million.
pub const DATA_BYTES: u64 = 1 << 26;
/// Loops around one instruction of a loop file.
pub const LOOP_FILE_DEPTH: usize = 64;
/// Lines of a trace that is made a `Program`.
pub const CONVERTED_LINES: u64 = rung_lang::limits::ELABORATED_SIZE as u64;
/// The same, for a use that keeps nothing more for each instruction.
pub const TRACE_LINES: u64 = 1 << 24;
/// Lines of a results log that hold no result.
pub const LOG_FAULTS: usize = 100_000;
/// Seeds in one judgement.
pub const SEEDS: u64 = 1 << 20;
/// Words that one run takes, and words that it gives.
pub const RUN_WORDS: u64 = 1 << 30;
/// Instructions, loop iterations and calls of all the runs that one command makes of a program.
pub const RUN_STEPS: u64 = 1_000_000_000_000_000;
/// Cells of all the buffers that one run watches.
pub const WATCHED_CELLS: u64 = 1 << 26;
/// Different cells that DMD follows.
pub const DMD_CELLS: usize = 1 << 27;
/// Steps of closed-form scoring, each about as dear as pricing one row of a footprint.
pub const SCORING_STEPS: u64 = 2_000_000_000;
/// Instructions, loop iterations and calls that `expand` or `check` goes through.
pub const EXPANSION: u64 = 100_000_000_000;
/// The same, for a trace that has to be held whole.
pub const EXPANSION_IN_MEMORY: u64 = 20_000_000;
/// Boxes kept for the views of calls. Each takes its share of `SCORING_STEPS`.
pub const STORED_TERMS: u64 = 10_000_000;
/// Regions of a nest for which one mode's dearest arm may be found separately.
pub const MODE_SETTINGS: u64 = 1 << 20;
/// Values of the parameter in one sweep.
pub const SWEEP_VALUES: usize = 100_000;
/// Candidates in one run of `tune`, all of which it remembers.
pub const CANDIDATES: u64 = 10_000_000;
/// Instructions, inputs and outputs of a program that is optimised.
pub const OPTIMISED_LINES: u64 = 1 << 22;
/// Changes that one chain of `optimise` tries.
pub const OPTIMISING_STEPS: u64 = 100_000_000_000_000;
/// Nodes in an export to loop JSON.
pub const EXPORT_ITEMS: usize = 3_000_000;
/// Parts of the different patterns of traffic in a tiled program. Past this it has no time.
pub const PATTERN_PARTS: usize = 30_000_000;
/// Steps of simulating contention: 3 for an access, and 1 for each cycle that one waits. Past this it has no time.
pub const SIMULATION_STEPS: u64 = 500_000_000;
/// The same for one crowd's search for a steady round, in a program whose accesses would pass that.
pub const STEADY_STEPS: u64 = 20_000_000;
/// Accesses in a tile trace, and in a tiled program that is expanded.
pub const TIMED_ACCESSES: u64 = 40_000_000;
/// Steps of deriving one formula.
pub const FORMULA_STEPS: u64 = 3_000_000;

/// Bytes in a file of input for a run that takes so many words. It leaves room for comments and for indented JSON.
pub fn input_bytes(words: u64) -> u64 {
    words.saturating_mul(256).saturating_add(1 << 24).min(FILE_BYTES)
}

pub fn allow_expansion(steps: &IBig) -> Result<()> {
    allow(steps, EXPANSION, "`score` needs no expansion; for a trace, give smaller parameters with `-p`")
}

pub fn allow_in_memory(steps: &IBig) -> Result<()> {
    allow(steps, EXPANSION_IN_MEMORY, "write the trace to a file with `-o`")
}

pub fn allow_timing(accesses: &IBig) -> Result<()> {
    if *accesses <= TIMED_ACCESSES.into() {
        return Ok(());
    }
    let error = Cause::Limit.error(format!("a cycle schedule may list at most {TIMED_ACCESSES} accesses"));
    Err(error.hint("`score` prices a tiled schedule of any length; to expand one, give smaller parameters with `-p`"))
}

pub fn allow_optimising(steps: &IBig, lines: &IBig) -> Result<()> {
    let hint = "give smaller parameters with `-p`, or let `tune` place whole buffers, which needs no expansion";
    if *lines > OPTIMISED_LINES.into() {
        let message = format!("its trace has {lines} lines, and `optimise` takes at most {OPTIMISED_LINES}");
        return Err(Cause::Limit.error(message).hint(hint));
    }
    allow(steps, EXPANSION_IN_MEMORY, hint)
}

fn allow(steps: &IBig, limit: u64, hint: &str) -> Result<()> {
    if *steps <= limit.into() {
        return Ok(());
    }
    Err(Cause::Limit.error(format!("the program takes {steps} steps to expand, and the limit is {limit}")).hint(hint))
}

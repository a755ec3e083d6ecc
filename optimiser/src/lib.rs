//! Makes a straight-line program cheaper to run on a machine where each address has a price.
//!
//! [`optimise`] is the whole pipeline. It renames writes to values, drops dead and repeated work, places each value by
//! its lifetime, and then searches over copies, order and the grouping of sums. It knows no machine: the caller gives
//! the [`Prices`]. Nor does it check its own result, which is left to code that shares none of this.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod budget;
mod cleaning;
mod placement;
mod rings;
mod search;
mod values;

pub use budget::Budget;
pub use rings::Prices;
pub use values::Line;

use budget::Meter;
use cleaning::{Laws, without_dead, without_repeats};
use placement::Placed;
use rayon::prelude::*;
use rings::Rings;
use rung_lang::{Progress, Word};
use search::Chain;

/// The default number of chains where the result must not depend on the computer.
const REPEATABLE_CHAINS: usize = 4;
/// By default there are no more chains than hold so many lines between them, at about 400 bytes a line.
const LINES_IN_CHAINS: usize = 1 << 22;
/// The search may double the length of a trace, and add so many lines to a short one.
const SPARE_LINES: usize = 16;

/// How to optimise.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Without one, only what holds in every word is assumed.
    pub word: Option<Word>,
    /// Of the search.
    pub budget: Budget,
    /// The same seed, steps and chains give the same result.
    pub seed: u64,
    /// Searches from the same start, of which the best is kept.
    pub chains: Option<usize>,
    /// The search does not lengthen a trace beyond this.
    pub most_instructions: Option<u64>,
}

/// What `optimise` found.
pub struct Outcome {
    /// They have every input, output, `recv` and `send` of the original, in the same order, and cost no more.
    pub lines: Vec<Line>,
    /// What the accesses cost before the search.
    pub placed_cost: u64,
    /// The searches that ran.
    pub chains: usize,
    /// The changes that they tried in all.
    pub steps: u64,
}

/// Every address must be written before it is read. Once `progress` is cancelled, it gives the best so far.
pub fn optimise(lines: &[Line], prices: &impl Prices, options: &Options, progress: &Progress) -> Outcome {
    let laws = Laws(options.word);
    let longest = 2 * lines.len() + SPARE_LINES;
    // However the search crowds its values, each then has a cell further out to go to.
    let rings = Rings::new(prices, 2 * longest);
    let placed = place(lines, &rings, laws);

    let addresses = lines.iter().filter(|line| !line.op.is_instruction()).count();
    let most_lines = options.most_instructions.map_or(longest, |most| longest.min(most as usize + addresses));
    let chains =
        if options.budget.is_empty() || placed.values.is_empty() { 0 } else { chain_count(options, lines.len()) };
    let meter = Meter::new(options.budget, chains, progress);
    let mut seeds = fastrand::Rng::with_seed(options.seed);
    let randoms: Vec<_> = (0..chains).map(|_| seeds.fork()).collect();
    let search = |random| Chain { rings: &rings, laws, most_lines, random, allowance: meter.start() }.run(&placed);
    let best = randoms.into_par_iter().map(search).reduce_with(Placed::or);

    let placed_cost = placed.cost_of_lines(&rings);
    let best = best.filter(|best| best.cost_of_lines(&rings) <= placed_cost);
    let lines = best.as_ref().unwrap_or(&placed).lines(&rings);
    Outcome { lines, placed_cost, chains, steps: meter.steps() }
}

/// The cheapest of three placements. Keeping a result for its repeats may cost more than repeating it, and the
/// original's own addresses may beat a greedy choice.
fn place(lines: &[Line], rings: &Rings, laws: Laws) -> Placed {
    let (values, positions) = without_dead(&values::rename(lines), laws);
    let addresses = positions.iter().map(|position| lines[*position as usize].target);
    let as_written = Placed::by_addresses(values.clone(), addresses, rings);
    let merged = without_repeats(&values, laws);
    let (merged, plain) = rayon::join(
        || merged.map(|merged| Placed::by_lifetimes(merged, rings)),
        || Placed::by_lifetimes(values, rings),
    );
    merged.into_iter().chain([plain, as_written]).reduce(Placed::or).expect("there are two at least")
}

fn chain_count(options: &Options, lines: usize) -> usize {
    let wanted = match options.budget {
        Budget::Steps(_) => REPEATABLE_CHAINS,
        Budget::Time(_) => rayon::current_num_threads(),
    };
    options.chains.unwrap_or(wanted.min(LINES_IN_CHAINS / lines).max(1))
}

//! Turns a program into a cheaper trace with the same outputs.
//!
//! The crate `rung-optimiser` does the work, at the prices that it is given here. Its result is then written out, read
//! back, scored by the judge's own scorer, and proved equal to the input by a checker that shares no code with it.

mod checker;
mod listing;

pub use checker::prove_equal;
pub use rung_optimiser::Budget;

use crate::cost::score::{Score, counts, score};
use crate::formats::source::Source;
use crate::formats::subject::Subject;
use crate::judge::Entry;
use crate::machine::Model;
use crate::machine::access::Access;
use crate::steps::Stream;
use crate::support::limits;
use crate::tasks::published;
use dashu_int::IBig;
use listing::Listing;
use rung_lang::{Cause, Op, Progress, Result, Settings, Word};
use rung_optimiser::Line;
use std::time::Duration;

/// What `optimise` may spend, and on which machine.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Without one, the entry's own.
    pub model: Option<Model>,
    /// Of the search. With none to spend, the values are only placed.
    pub budget: Budget,
    /// The same seed, steps and chains give the same trace.
    pub seed: u64,
    /// Searches that run side by side. Without a number, there is one for each core if the budget is a time, and there
    /// are four if it is steps.
    pub chains: Option<usize>,
}

impl Default for Options {
    fn default() -> Options {
        Options { model: None, budget: Budget::Time(Duration::from_secs(10)), seed: 0, chains: None }
    }
}

/// A trace that has been proved equal to its input.
pub struct Optimised {
    /// The whole `.ir` file.
    pub text: String,
    /// Of that file.
    pub score: Score,
    /// Of the input, after any rewrites.
    pub start: Score,
    /// The energy once values had been placed, before any search.
    pub placed_energy: IBig,
    /// What stands in place of each thing that the task's published judge lacks.
    pub rewrites: Vec<&'static str>,
    /// The searches that ran.
    pub chains: usize,
    /// The changes that they tried in all.
    pub steps: u64,
}

/// Progress is counted in the unit of the budget, which is steps or milliseconds. Cancelling it is no error: the search
/// ends, and gives the best trace so far.
pub fn optimise(entry: &Entry, options: &Options, progress: &Progress) -> Result<Optimised> {
    if entry.subject.is_tiled() {
        let error = Cause::Unsupported.error("a tiled program cannot be optimised");
        return Err(error.hint("`optimise` places the values of one processor"));
    }
    let model = options.model.unwrap_or(entry.model());
    let word = entry.subject.word();
    let counts = counts(&entry.subject)?;
    let lines = counts.instructions() + counts.input_words() + counts.output_words();
    limits::allow_optimising(&counts.expansion_steps(), &lines)?;
    if word.is_none() && !counts.of(Op::Set).is_zero() && !has_plain_constants(entry)? {
        entry.subject.known_word()?;
    }

    let export = match entry.task() {
        Some(task) => published::rewritten_trace(task, &entry.subject, &counts)?,
        None => None,
    };
    let rewritten = export.as_ref().map(|export| read(&export.text, word)).transpose()?;
    let input = rewritten.as_ref().unwrap_or(&entry.subject);
    let listing = Listing::of(input)?;
    let start = score(input, model)?;

    let most_instructions = entry.task().and_then(published::most_instructions);
    let settings = rung_optimiser::Options {
        word,
        budget: options.budget,
        seed: options.seed,
        chains: options.chains,
        most_instructions,
    };
    let outcome = rung_optimiser::optimise(&listing.lines, &model, &settings, progress);

    let text = listing.text_with(&outcome.lines, word)?;
    let result = read(&text, word)?;
    prove_equal(input, &result, word).map_err(|error| error.hint("this is a fault in rung, so nothing was written"))?;
    let score = score(&result, model)?;
    // What words pay to pass the ports is the same in any placement.
    let placed_energy = &score.tape_in.energy + &score.tape_out.energy + outcome.placed_cost;
    let rewrites = export.map(|export| export.rewrites).unwrap_or_default();
    Ok(Optimised { text, score, start, placed_energy, rewrites, chains: outcome.chains, steps: outcome.steps })
}

fn read(text: &str, word: Option<Word>) -> Result<Subject> {
    Source::from_text("optimised.ir", text)?.load(&Settings::default(), word)
}

/// A trace with no word is read and written as `i32`. That keeps its meaning under `f32` too, unless a constant is raw
/// or beyond `i32`: `set 1,0x1` and `set 1,1` are the same under the one word, and not under the other.
fn has_plain_constants(entry: &Entry) -> Result<bool> {
    let integers = Listing::of(&entry.subject)?.lines;
    let floats = Listing::of(&entry.source().load(entry.settings(), Some(Word::F32))?)?.lines;
    let is_plain = |(integer, float): (&Line, &Line)| (integer.constant as i32 as f32).to_bits() == float.constant;
    Ok(integers.iter().zip(&floats).filter(|(line, _)| line.op == Op::Set).all(is_plain))
}

impl rung_optimiser::Prices for Model {
    fn at(&self, address: u64) -> u64 {
        self.energy_price().at(address)
    }

    fn charges_sources(&self, op: Op) -> bool {
        self.charges(Access::of_source(op))
    }

    fn charges_target(&self, op: Op) -> bool {
        self.charges(Access::of_target(op))
    }
}

//! The exact score of a program on one machine.

mod breakdown;
mod callees;
mod compare;
mod instances;
mod profile;
pub(crate) mod shares;
mod text;
mod tiled;
mod totals;

pub(crate) use breakdown::timed_breakdown;
pub use breakdown::{By, Part, Region, breakdown};
pub use compare::{Comparison, compare};
pub use instances::{Instance, small_instances};
pub use profile::{Band, profile};
pub use text::Text;
pub(crate) use tiled::lines_of;
pub use tiled::{LineTime, Tiled, time_by_line};

use crate::cost::footprint::{Counts, Sink, Site, Term, fetched_ports, footprints, scoring_budget};
use crate::machine::access::Access;
use crate::machine::{Cost, GridUse, Model, TapeTraffic, round_robin};
use crate::steps::Tally;
use crate::steps::{Shape, Stream};
use dashu_int::IBig;
use rung_lang::domain::Budget;
use rung_lang::program::BufferId;
use rung_lang::{Op, Program, Result};
use totals::Totals;

/// The exact cost of one run on one machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Score {
    /// The machine.
    pub model: Model,
    /// What the run does, whatever the prices.
    pub counts: Counts,
    /// The charge for program text, which no record includes.
    pub fetch: IBig,
    /// How much that text can hold.
    pub text: Text,
    /// The highest that the program uses.
    pub top_address: u64,
    /// Indexed by `Access`.
    pub accesses: [Traffic; 4],
    /// What the grid's ports and stages charge, beside the access to the program's own cell.
    pub tape_in: Cost,
    /// The same for the output.
    pub tape_out: Cost,
    /// Only for a tiled program or a tile trace. Addresses are then those within a tile, and the parts above have no
    /// time, since they overlap.
    pub tiled: Option<Tiled>,
}

/// The accesses of one kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// How many there are.
    pub count: IBig,
    /// Of them all.
    pub cost: Cost,
}

/// Sums in closed form, so that its time does not follow the number of instructions.
pub fn score(subject: &impl Stream, model: Model) -> Result<Score> {
    match subject.shape() {
        Shape::Program(program) => score_program(program, model),
        Shape::Trace(tally) => score_trace(tally, model),
    }
}

fn score_trace(tally: &Tally, model: Model) -> Result<Score> {
    let top_address = tally.top_address();
    model.check_capacity(top_address)?;
    if tally.mesh.is_some() {
        model.check_tiled()?;
    }
    // A list of outputs could hold answers as well as instructions can.
    let words = tally.instruction_lines().max(tally.ops[Op::Output.number()]);
    let text = Text { words, constants: tally.ops[Op::Set.number()] };
    Ok(Score { fetch: text.words.into(), text, ..Score::of_tally(model, tally, top_address) })
}

/// In closed form.
pub fn score_program(program: &Program, model: Model) -> Result<Score> {
    score_into(program, model, &mut Totals::new(program, model), Totals::accesses, None)
}

/// How often each thing is done, without any price. Modes follow their dearest arms under `dally`.
pub fn counts(subject: &impl Stream) -> Result<Counts> {
    match subject.shape() {
        Shape::Program(program) => count_program(program),
        Shape::Trace(tally) => Ok(counts_of_tally(tally)),
    }
}

/// Counts the instructions and accesses of a program, without pricing them.
pub fn count_program(program: &Program) -> Result<Counts> {
    struct Ignore;
    impl Sink for Ignore {
        fn touch(&mut self, _: Site, _: Access, _: Option<BufferId>, _: &Term, _: &mut Budget) -> Result<()> {
            Ok(())
        }
        fn wants(&self, _: Access) -> bool {
            false
        }
    }
    footprints(program, Model::Dally, &mut Ignore, &mut scoring_budget())
}

/// Scores through a sink that keeps more than the totals. `times` is given a tiled program's time by line.
fn score_into<S: Sink>(
    program: &Program,
    model: Model,
    sink: &mut S,
    totals: fn(&S) -> [Traffic; 4],
    times: Option<&mut Vec<LineTime>>,
) -> Result<Score> {
    if let Some(mesh) = &program.mesh {
        model.check_tiled()?;
        return tiled::score_into(program, mesh, sink, totals, times).map_err(|error| error.within(&program.sources));
    }
    let top_address = program.top_address();
    let mut budget = scoring_budget();
    model.check_capacity(top_address).map_err(|error| {
        let highest = program.buffers.iter().max_by_key(|buffer| buffer.cells().high);
        error.at(highest.map(|buffer| buffer.span).unwrap_or_default()).within(&program.sources)
    })?;
    let counts = footprints(program, model, sink, &mut budget)?;
    let text = text::measure(program);
    let fetch = &counts.iterations + text.words;
    let mut accesses = totals(sink);
    for access in Access::ALL {
        accesses[access as usize].count = counts.accesses(access);
    }
    let mut score = Score {
        model,
        counts,
        fetch,
        text,
        top_address,
        accesses,
        tape_in: Cost::default(),
        tape_out: Cost::default(),
        tiled: None,
    };
    if model.charges_tape() {
        let counts = &score.counts;
        let skipped = counts.skipped_words.clone();
        let fetched =
            if skipped.is_zero() { round_robin(&counts.fetched_words()) } else { fetched_ports(program, &mut budget)? };
        let traffic = TapeTraffic { fetched, skipped, delivered: round_robin(&counts.output_words()) };
        [score.tape_in, score.tape_out] = traffic.costs();
    }
    Ok(score)
}

fn counts_of_tally(tally: &Tally) -> Counts {
    Counts {
        ops: tally.ops.map(IBig::from),
        skipped_words: tally.skipped_words.into(),
        selections: tally.selections.into(),
        iterations: tally.iterations.into(),
        detours: tally.detours.into(),
    }
}

impl Score {
    /// Prices counted accesses one address at a time. The fetch charge is left at 0.
    pub fn of_tally(model: Model, tally: &Tally, top_address: u64) -> Score {
        if let Some(mesh) = &tally.mesh {
            return tiled::of_tally(tally, mesh);
        }
        let mut sums = [[0u128; 3]; 4];
        for (address, counts) in tally.accesses.iter() {
            for access in Access::ALL.into_iter().filter(|access| counts[*access as usize] > 0) {
                let [energy, time] = model.prices(access).map(|price| price.at(address));
                for (sum, each) in sums[access as usize].iter_mut().zip([1, energy, time]) {
                    *sum += u128::from(counts[access as usize]) * u128::from(each);
                }
            }
        }
        let accesses = sums
            .map(|sums| sums.map(IBig::from))
            .map(|[count, energy, time]| Traffic { count, cost: Cost { energy, time } });
        let traffic = || TapeTraffic {
            fetched: tally.received.map(IBig::from),
            skipped: tally.skipped_words.into(),
            delivered: tally.delivered.map(IBig::from),
        };
        let [tape_in, tape_out] = if model.charges_tape() { traffic().costs() } else { Default::default() };
        let counts = counts_of_tally(tally);
        let text = Text::default();
        Score { model, counts, fetch: IBig::ZERO, text, top_address, accesses, tape_in, tape_out, tiled: None }
    }

    /// Without fetch, as the leaderboards give it. Where [`time`](Score::time) is not known, its time is 0.
    pub fn cost(&self) -> Cost {
        let mut total = self.tape_in.clone();
        for traffic in &self.accesses {
            total += &traffic.cost;
        }
        total += &self.tape_out;
        if let Some(tiled) = &self.tiled {
            total.time = tiled.cycles.clone().unwrap_or_default();
        }
        total
    }

    /// Without fetch, in the machine's unit.
    pub fn energy(&self) -> IBig {
        self.cost().energy
    }

    /// In the machine's unit. There is none on `dally`, nor for a tiled program that is past the limits on timing.
    pub fn time(&self) -> Option<IBig> {
        match &self.tiled {
            Some(tiled) => tiled.cycles.clone().ok(),
            None => self.model.femtoseconds().map(|_| self.cost().time),
        }
    }

    /// The same in femtoseconds.
    pub fn femtoseconds(&self) -> Option<IBig> {
        Some(self.time()? * self.model.femtoseconds()?)
    }

    /// Each word of `recv`, `send` and `skip` is one.
    pub fn instructions(&self) -> IBig {
        self.counts.instructions()
    }

    /// Whether a mode was met, so that a run may cost less.
    pub fn is_worst_case(&self) -> bool {
        !self.counts.selections.is_zero()
    }

    /// How much of the grid it takes. None on another machine.
    pub fn grid_use(&self) -> Option<GridUse> {
        if let Some(tiled) = &self.tiled {
            return Some(tiled.used);
        }
        self.model.usage(self.top_address, &self.counts.input_words().max(self.counts.output_words()))
    }
}

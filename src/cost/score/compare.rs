//! The closed form against the expander, at every address.

use super::{Score, Totals, score_into, score_trace};
use crate::cost::footprint::{Carriage, Sink, Site, Solid, Term};
use crate::machine::access::Access;
use crate::machine::{GridUse, Model};
use crate::oracle::{self, WorstCase};
use crate::steps::AddressMap;
use crate::steps::{Legality, Polled, Shape, Stream, Tally};
use crate::support::limits;
use dashu_int::IBig;
use rung_lang::domain::Budget;
use rung_lang::mesh::Mesh;
use rung_lang::program::{BufferId, Node};
use rung_lang::{Cause, Diagnostic, Op, Program, Progress, Result};

/// What the two methods agreed on.
pub struct Comparison {
    /// The same by both.
    pub score: Score,
    /// Addresses that are touched.
    pub addresses: usize,
}

/// Expands the whole program, so the caller must know that to be affordable.
pub fn compare(stream: &impl Stream, model: Model, progress: &Progress) -> Result<Comparison> {
    if matches!(stream.shape(), Shape::Trace(tally) if tally.mesh.is_some()) {
        let error = Cause::Unsupported.error("a tile trace has no closed form to compare with");
        return Err(error.hint("`score` checks that it is legal, and prices it access by access"));
    }
    let program = stream.program_within(limits::TRACE_LINES)?;
    let comparison = compare_program(&program, model, progress)?;
    match stream.shape() {
        Shape::Program(_) => Ok(comparison),
        Shape::Trace(tally) => {
            Ok(Comparison { score: compare_trace(tally, &program, comparison.score)?, ..comparison })
        }
    }
}

fn compare_program(program: &Program, model: Model, progress: &Progress) -> Result<Comparison> {
    let mut spread = Spread { totals: Totals::new(program, model), counts: AddressMap::default() };
    let score = score_into(program, model, &mut spread, |spread| spread.totals.accesses(), None)?;
    let mut observer = WorstCase::new(model);
    oracle::audit(program, &mut Polled::new(&mut observer, progress)).map_err(wrongly_accepted)?;
    let mut tally = observer.tally;
    if let Some(mesh) = &program.mesh {
        limits::allow_timing(&score.counts.all_accesses())?;
        let timed = simulate(program, mesh, progress).map_err(wrongly_accepted)?;
        tally.accesses = timed.accesses;
        tally.mesh = timed.mesh;
    }
    let mut addresses: Vec<u64> = tally.accesses.iter().map(|(address, _)| address).collect();
    let touched = addresses.len();
    addresses.extend(spread.counts.iter().map(|(address, _)| address));
    for address in addresses {
        let summed = *spread.counts.at(address);
        let counted = *tally.accesses.at(address);
        if let Some(access) =
            Access::ALL.into_iter().find(|access| summed[*access as usize] != counted[*access as usize])
        {
            let what = format!("the {} at address {address}", access.name());
            return Err(mismatch(&what, summed[access as usize], counted[access as usize]));
        }
    }
    let fetch = (oracle::text_fetch(program) + tally.iterations).into();
    let top_address = score.top_address;
    let mut expanded = Score { fetch, text: score.text, top_address, ..Score::of_tally(model, &tally, top_address) };
    if let Some((summed, counted)) = score.tiled.as_ref().zip(expanded.tiled.as_mut()) {
        // Storage counts whether or not it is touched, and the oracle has a time where the closed form may not.
        counted.used = GridUse { processors: counted.used.processors, ..summed.used };
        if summed.cycles.is_err() {
            counted.cycles.clone_from(&summed.cycles);
        }
    }
    agree(&score, &expanded)?;
    Ok(Comparison { score, addresses: touched })
}

/// Counts the accesses of a tiled program's cycle schedule, which must be legal.
fn simulate(program: &Program, mesh: &Mesh, progress: &Progress) -> Result<Tally> {
    let mut legality = Legality::new(&program.sources);
    oracle::cycle_schedule(program, mesh, progress, &mut |step| legality.step(step))?;
    legality.finish().map_err(|error| error.within(&program.sources))
}

fn wrongly_accepted(mut error: Diagnostic) -> Diagnostic {
    if error.cause == Cause::Cancelled {
        return error;
    }
    error.message = format!("the static checks accepted what the expander rejects: {}", error.message);
    error.cause = Cause::Mismatch;
    error.hint(OUR_FAULT)
}

/// A trace's own score is a count. This sets it against the closed form of the same instructions as a program.
fn compare_trace(tally: &Tally, program: &Program, summed: Score) -> Result<Score> {
    let skips = program.main().body.iter().filter(|node| matches!(node, Node::Skip { .. })).count();
    let lines = summed.instructions() - &summed.counts.skipped_words + skips;
    let fetch = lines.max(summed.counts.of(Op::Output).clone());
    let counted = score_trace(tally, summed.model)?;
    agree(&Score { fetch, text: counted.text, ..summed }, &counted)?;
    Ok(counted)
}

fn agree(summed: &Score, counted: &Score) -> Result<()> {
    if summed.energy() != counted.energy() {
        return Err(mismatch("the energies", summed.energy(), counted.energy()));
    }
    if summed.time() != counted.time() {
        return Err(mismatch("the times", summed.cost().time, counted.cost().time));
    }
    if summed.fetch != counted.fetch {
        return Err(mismatch("the fetches", &summed.fetch, &counted.fetch));
    }
    if summed != counted {
        return Err(mismatch("the counts and costs", format!("{summed:?}"), format!("{counted:?}")));
    }
    Ok(())
}

const OUR_FAULT: &str = "this is a fault in rung: do not trust the score, and please report the schedule";

fn mismatch(what: &str, summed: impl std::fmt::Display, counted: impl std::fmt::Display) -> Diagnostic {
    Cause::Mismatch.error(format!("{what} differ: {summed} in closed form, {counted} by expansion")).hint(OUR_FAULT)
}

struct Spread {
    totals: Totals,
    /// Modulo 2^64, which no count of an expanded program reaches, though single terms may be negative.
    counts: AddressMap<[u64; 4]>,
}

impl Spread {
    fn count(&mut self, access: Access, address: i64, weight: &IBig) {
        let low_bits = u64::try_from(weight & IBig::from(u64::MAX)).expect("it was masked");
        let count = &mut self.counts.at(address as u64)[access as usize];
        *count = count.wrapping_add(low_bits);
    }
}

impl Sink for Spread {
    fn touch(
        &mut self,
        site: Site,
        access: Access,
        id: Option<BufferId>,
        term: &Term,
        budget: &mut Budget,
    ) -> Result<()> {
        term.each_point(&mut |address, weight| self.count(access, address, weight));
        self.totals.touch(site, access, id, term, budget)
    }

    fn carry(&mut self, carriage: Carriage) {
        self.totals.carry(carriage);
    }

    fn takes_solids(&self) -> bool {
        true
    }

    fn touch_solid(
        &mut self,
        site: Site,
        access: Access,
        id: Option<BufferId>,
        solid: &Solid,
        budget: &mut Budget,
    ) -> Result<()> {
        solid.each_point(&mut |address, weight| self.count(access, address, weight));
        self.totals.touch_solid(site, access, id, solid, budget)
    }
}

#[test]
fn a_wrong_fetch_or_count_of_a_trace_is_a_mismatch() {
    let text = "mem x[2]; input x[0]; x[1] = x[0] + x[0]; output x[1]".to_owned();
    let schedule = rung_lang::Schedule::parse("double.rung", text, &rung_lang::NoImports).unwrap();
    let program = rung_lang::compile(&schedule, &Default::default()).unwrap();
    let summed = super::score_program(&program, Model::Dally).unwrap();
    let compared = |spoil: fn(&mut Tally)| {
        let mut tally = Tally::default();
        crate::steps::expand(&program, &mut tally).unwrap();
        spoil(&mut tally);
        compare_trace(&tally, &program, summed.clone()).map_err(|error| error.message.clone())
    };
    assert!(compared(|_| {}).is_ok());
    assert!(compared(|tally| tally.skips += 9).unwrap_err().contains("fetches differ"));
    assert!(
        compared(|tally| tally.accesses.at(1)[Access::Read as usize] += 1).unwrap_err().contains("energies differ")
    );
}

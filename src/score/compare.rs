//! The closed form against the expander, at every address.

use super::{Score, Totals, score_into};
use crate::access::Access;
use crate::footprint::{Sink, Site, Term};
use crate::machine::Model;
use crate::oracle::{self, AddressMap, WorstCase};
use dashu_int::IBig;
use rung_lang::domain::Budget;
use rung_lang::program::BufferId;
use rung_lang::{Cause, Diagnostic, Program, Result};

/// What the two methods agreed on.
pub struct Comparison {
    /// The same by both.
    pub score: Score,
    /// Addresses that are touched.
    pub addresses: usize,
}

/// Expands the whole program, so the caller must know that to be affordable.
pub fn compare(program: &Program, model: Model) -> Result<Comparison> {
    let mut spread = Spread { totals: Totals::new(model), counts: AddressMap::default() };
    let score = score_into(program, model, &mut spread, |spread| spread.totals.accesses.clone())?;
    let mut observer = WorstCase::new(model);
    oracle::audit(program, &mut observer).map_err(|mut error| {
        error.message = format!("the static checks accepted what the expander rejects: {}", error.message);
        error.cause = Cause::Mismatch;
        error.hint(OUR_FAULT)
    })?;
    let mut tally = observer.tally;
    let mut addresses: Vec<u64> = tally.accesses.iter().map(|(address, _)| address).collect();
    let touched = addresses.len();
    addresses.extend(spread.counts.iter().map(|(address, _)| address));
    for address in addresses {
        let (summed, counted) = (*spread.counts.at(address), *tally.accesses.at(address));
        if let Some(access) =
            Access::ALL.into_iter().find(|access| summed[*access as usize] != counted[*access as usize])
        {
            let what = format!("the {} at address {address}", access.name());
            return Err(mismatch(&what, summed[access as usize], counted[access as usize]));
        }
    }
    let expanded = Score { fetch: score.fetch.clone(), ..Score::of_tally(model, &tally, score.top_address) };
    if expanded.energy() != score.energy() {
        return Err(mismatch("the energy", score.energy(), expanded.energy()));
    }
    if expanded != score {
        return Err(mismatch("the counts and costs", format!("{score:?}"), format!("{expanded:?}")));
    }
    Ok(Comparison { score, addresses: touched })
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

impl Sink for Spread {
    fn touch(&mut self, _: Site, access: Access, _: Option<BufferId>, term: &Term, budget: &mut Budget) -> Result<()> {
        let mask = IBig::from(u64::MAX);
        term.each_point(&mut |address, weight| {
            let count = &mut self.counts.at(address as u64)[access as usize];
            *count = count.wrapping_add(u64::try_from(weight & &mask).expect("it was masked"));
        });
        self.totals.add(access, term, budget).map(drop)
    }
}

//! How the priced accesses of a program spread over distance.

use crate::cost::footprint::{Sink, Site, Solid, Term, each_band, footprints, scoring_budget};
use crate::machine::access::Access;
use crate::machine::{Model, Price};
use crate::steps::{Shape, Stream};
use dashu_int::IBig;
use rung_lang::domain::Budget;
use rung_lang::program::BufferId;
use rung_lang::{Cause, Result};
use rustc_hash::FxHashMap;

/// Neighbouring addresses of one price: a ring around the core, or on the grid a ring within one tile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Band {
    /// The band begins after the last address of a lower price.
    pub last_address: u64,
    /// Those that the machine charges for.
    pub accesses: IBig,
    /// Of those accesses.
    pub energy: IBig,
}

/// The bands that are touched, nearest first. Their energies sum to the score, except for the grid's ports.
pub fn profile(subject: &impl Stream, model: Model) -> Result<Vec<Band>> {
    if subject.is_tiled() {
        return Err(Cause::Unsupported.error("a tiled program has no one core for its addresses to lie around"));
    }
    let mut rings = Rings { model, accesses: FxHashMap::default() };
    // Every access that a machine charges for takes the energy of a read.
    let price = model.prices(Access::Read)[0];
    match subject.shape() {
        Shape::Program(program) => {
            model.check_capacity(program.top_address())?;
            footprints(program, model, &mut rings, &mut scoring_budget())?;
        }
        Shape::Trace(tally) => {
            model.check_capacity(tally.top_address())?;
            for (address, counts) in tally.accesses.iter() {
                let charged = Access::ALL.into_iter().filter(|access| rings.wants(*access));
                let count: u64 = charged.map(|access| counts[access as usize]).sum();
                *rings.accesses.entry(price.band(address).1).or_default() += count;
            }
        }
    }
    let touched = rings.accesses.into_iter().filter(|(_, accesses)| !accesses.is_zero());
    let mut bands: Vec<_> = touched
        .map(|(last_address, accesses)| Band { last_address, energy: &accesses * price.at(last_address), accesses })
        .collect();
    bands.sort_unstable_by_key(|band| band.last_address);
    Ok(bands)
}

struct Rings {
    model: Model,
    accesses: FxHashMap<u64, IBig>,
}

impl Sink for Rings {
    fn touch(&mut self, _: Site, access: Access, _: Option<BufferId>, term: &Term, budget: &mut Budget) -> Result<()> {
        let price = self.model.prices(access)[0];
        each_band(price, term, budget, &mut |last, weight| *self.accesses.entry(last).or_default() += weight)
    }

    fn takes_solids(&self) -> bool {
        true
    }

    fn touch_solid(
        &mut self,
        _: Site,
        access: Access,
        _: Option<BufferId>,
        solid: &Solid,
        budget: &mut Budget,
    ) -> Result<()> {
        let price = self.model.prices(access)[0];
        solid.each_band(price, budget, &mut |last, weight| *self.accesses.entry(last).or_default() += weight)
    }

    fn wants(&self, access: Access) -> bool {
        self.model.prices(access)[0] != Price::Free
    }
}

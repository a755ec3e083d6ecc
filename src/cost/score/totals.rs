//! Prices footprints as they come, and keeps the sum for each kind of access.

use super::Traffic;
use crate::cost::footprint::{Carriage, Pricer, Sink, Site, Solid, Term};
use crate::machine::access::Access;
use crate::machine::mesh::CELL_PRICE;
use crate::machine::{Cost, Model, Price};
use rung_lang::domain::Budget;
use rung_lang::program::BufferId;
use rung_lang::{Program, Result};

pub struct Totals {
    /// The energy and the time of each kind of access.
    prices: [[Price; 2]; 4],
    pricer: Pricer,
    accesses: [Traffic; 4],
    /// The energy and the time of each access that are not yet in `accesses`. A long program is mostly single cells
    /// and rows, and summing those in big integers would take most of its time.
    pending: [[u128; 2]; 4],
}

impl Totals {
    pub fn new(program: &Program, model: Model) -> Totals {
        let is_tiled = program.mesh.is_some();
        let prices = Access::ALL.map(|access| if is_tiled { [CELL_PRICE, Price::Free] } else { model.prices(access) });
        Totals { prices, pricer: Pricer::default(), accesses: Default::default(), pending: Default::default() }
    }

    pub fn accesses(&self) -> [Traffic; 4] {
        let mut accesses = self.accesses.clone();
        for (traffic, [energy, time]) in accesses.iter_mut().zip(self.pending) {
            traffic.cost += &Cost { energy: energy.into(), time: time.into() };
        }
        accesses
    }

    /// What `pending` would be with this term, if the term is one run of cells and the sums fit.
    #[inline]
    fn pending_with(&self, access: Access, term: &Term) -> Option<[u128; 2]> {
        let weight = u128::from(u64::try_from(&term.weight).ok()?);
        let mut sums = self.pending[access as usize];
        for (sum, price) in sums.iter_mut().zip(self.prices[access as usize]) {
            *sum = sum.checked_add(weight * u128::from(Pricer::of_run(price, term)?))?;
        }
        Some(sums)
    }

    /// Adds a term's cost, and returns it.
    pub fn add(&mut self, access: Access, term: &Term, budget: &mut Budget) -> Result<Cost> {
        let [energy, time] = self.prices[access as usize];
        let cost = Cost { energy: self.pricer.sum(energy, term, budget)?, time: self.pricer.sum(time, term, budget)? };
        self.accesses[access as usize].cost += &cost;
        Ok(cost)
    }

    /// Likewise for a solid.
    pub fn add_solid(&mut self, access: Access, solid: &Solid, budget: &mut Budget) -> Result<Cost> {
        let [energy, time] = self.prices[access as usize];
        let energy = self.pricer.sum_solid(energy, solid, budget)?;
        let time = self.pricer.sum_solid(time, solid, budget)?;
        let cost = Cost { energy, time };
        self.accesses[access as usize].cost += &cost;
        Ok(cost)
    }
}

impl Sink for Totals {
    fn touch(&mut self, _: Site, access: Access, _: Option<BufferId>, term: &Term, budget: &mut Budget) -> Result<()> {
        match self.pending_with(access, term) {
            Some(sums) => self.pending[access as usize] = sums,
            None => drop(self.add(access, term, budget)?),
        }
        Ok(())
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
        self.add_solid(access, solid, budget)?;
        Ok(())
    }

    fn carry(&mut self, carriage: Carriage) {
        self.accesses[carriage.access as usize].cost.energy += carriage.energy;
    }

    fn wants(&self, access: Access) -> bool {
        self.prices[access as usize] != [Price::Free; 2]
    }
}

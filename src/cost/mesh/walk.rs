//! Visits each operand of a plan, with the loops around it.

use crate::cost::footprint::CASE_STEPS;
use crate::machine::access::Access;
use rung_lang::Result;
use rung_lang::affine::Index;
use rung_lang::domain::{Budget, Nest};
use rung_lang::limits::deeper;
use rung_lang::mesh::{Act, Cell, HOME, Plan, Site};
use rung_lang::program::Tile;

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub access: Access,
    pub cell: &'a Cell,
    pub issuer: &'a Tile,
    pub site: Site,
    pub nest: &'a Nest,
}

type Visit<'a> = &'a mut dyn FnMut(Operand, &mut Budget) -> Result<()>;

/// Leaves out those in routines.
pub fn each_operand(plan: &Plan, budget: &mut Budget, visit: Visit) -> Result<()> {
    Walk { plan, budget, visit }.acts(&plan.main, &HOME.map(Index::of), &mut Nest::of_plan(plan))
}

struct Walk<'a> {
    plan: &'a Plan,
    budget: &'a mut Budget,
    visit: Visit<'a>,
}

impl Walk<'_> {
    fn acts(&mut self, acts: &[Act], issuer: &Tile, nest: &mut Nest) -> Result<()> {
        nest.scoped(|nest| acts.iter().try_for_each(|act| deeper(|| self.act(act, issuer, nest))))
    }

    fn act(&mut self, act: &Act, issuer: &Tile, nest: &mut Nest) -> Result<()> {
        match act {
            Act::Instruction { op, cells, site } => {
                for (position, cell) in cells.iter().enumerate() {
                    let operand = Operand { access: Access::at(*op, position), cell, issuer, site: *site, nest };
                    (self.visit)(operand, self.budget).map_err(|error| self.plan.locate(error, *site))?;
                }
                Ok(())
            }
            Act::Loop(repeat) => {
                nest.enter_count(repeat.counter, &repeat.trips, |nest| self.acts(&repeat.body, issuer, nest))
            }
            Act::If { test, then, otherwise } => nest.enter_arms(test, [then, otherwise], |nest, arm| {
                self.budget.spend(CASE_STEPS * nest.domain.size())?;
                self.acts(arm, issuer, nest)
            }),
            Act::Let { var, value } => nest.define(*var, value),
            Act::On { tile, body, .. } => self.acts(body, tile, nest),
            Act::Call { .. } | Act::Declare { .. } => Ok(()),
        }
    }
}

//! Energy by tile and traffic by link.

use super::walk::{Operand, each_operand};
use crate::cost::footprint::{Boxes, Factor, Pricer, Term, boxes, scoring_budget};
use crate::machine::access::Access;
use crate::machine::mesh::{CELL_PRICE, LINK_ENERGY, PORT_LINK_ENERGY, Route, TAPE_LINK_ENERGY};
use dashu_int::IBig;
use rung_lang::affine::Linear;
use rung_lang::domain::{Budget, Nest};
use rung_lang::mesh::{COLUMNS, Mesh, TILES, inline, numbered_tile, tile_number};
use rung_lang::program::Tile;
use rung_lang::{Program, Result};
use rustc_hash::FxHashMap;

/// Where on the grid a run's energy goes. Each list is by tile number.
pub struct Atlas {
    /// Of the accesses that the tile issues, with their links. It sums to the score.
    pub energy: Vec<IBig>,
    /// The words that cross, in either direction, the link to the tile's right and the one below it.
    pub traffic: [Vec<IBig>; 2],
}

/// A footprint here is of `PAGE × issuer + x`, where `x` is an address or a tile's number.
const PAGE: i64 = 1 << 16;

/// `program` is tiled.
pub fn atlas(program: &Program, mesh: &Mesh) -> Result<Atlas> {
    let plan = inline(program, &|_| true)?;
    let mut atlas = Atlas { energy: vec![IBig::ZERO; TILES], traffic: [(); 2].map(|()| vec![IBig::ZERO; TILES]) };
    let mut pricer = Pricer::default();
    let mut trips = FxHashMap::<(Access, i64), IBig>::default();
    each_operand(&plan, &mut scoring_budget(), &mut |Operand { access, cell, issuer, site, nest }, budget| {
        let page = number(issuer, nest)?.scaled(&PAGE)?;
        let address = nest.value(&cell.offset)?.offset(mesh.extent(cell.root, site.region).low)?;
        let mut price = |term, budget: &mut Budget| price_by_page(term, &mut atlas.energy, &mut pricer, budget);
        boxes(&nest.domain, address.plus(&page)?, &mut Boxes::new(budget, &mut price))?;
        if matches!(access, Access::Read | Access::Write) && cell.lies_on(issuer)? {
            return Ok(());
        }
        let mut count = |term: Term, budget: &mut Budget| {
            budget.spend(term.points())?;
            term.each_point(&mut |pair, weight| *trips.entry((access, pair)).or_default() += weight);
            Ok(())
        };
        boxes(&nest.domain, number(&cell.tile, nest)?.plus(&page)?, &mut Boxes::new(budget, &mut count))
    })
    .map_err(|error| error.within(&program.sources))?;
    for ((access, pair), count) in trips.iter().filter(|(_, count)| !count.is_zero()) {
        atlas.add_trips(*access, [pair / PAGE, pair % PAGE].map(|number| numbered_tile(number as usize)), count);
    }
    Ok(atlas)
}

fn number([column, row]: &Tile, nest: &Nest) -> Result<Linear> {
    nest.value(row)?.scaled(&COLUMNS)?.plus(&nest.value(column)?)
}

/// Adds the energy of a footprint's cells to their issuers.
fn price_by_page(term: Term, energy: &mut [IBig], pricer: &mut Pricer, budget: &mut Budget) -> Result<()> {
    // An address is far below half a page, so a longer stride is one that changes the issuer.
    let (within, across) = term.factors.iter().copied().partition(|factor: &Factor| factor.stride < PAGE / 2);
    let starts = Term::new(term.weight, term.base, across);
    budget.spend(starts.points())?;
    let mut pages = Vec::new();
    starts.each_point(&mut |start, weight| pages.push((start, weight.clone())));
    let mut cells = Term::new(IBig::ONE, 0, within);
    for (start, weight) in pages {
        cells.base = start % PAGE;
        energy[(start / PAGE) as usize] += pricer.sum(CELL_PRICE, &cells, budget)? * weight;
    }
    Ok(())
}

impl Atlas {
    fn add_trips(&mut self, access: Access, [issuer, owner]: [Tile<i64>; 2], count: &IBig) {
        let at = issuer.map(|coordinate| coordinate as i32);
        let gap = [0, 1].map(|axis| (owner[axis] - issuer[axis]) as i32);
        let energy = match access {
            Access::Read | Access::Write => LINK_ENERGY * u64::from(gap[0].unsigned_abs() + gap[1].unsigned_abs()),
            Access::Receive | Access::Deliver => PORT_LINK_ENERGY + TAPE_LINK_ENERGY * issuer[1] as u64,
        };
        self.energy[tile_number(issuer)] += count * energy;
        for leg in Route::new(access, gap, at[1]).legs {
            let leg = leg.moved(at);
            for position in leg.low..=leg.high {
                let tile = if leg.heading.axis() == 0 { [position, leg.line] } else { [leg.line, position + 1] };
                self.traffic[leg.heading.axis()][tile_number(tile.map(i64::from))] += count;
            }
        }
    }
}

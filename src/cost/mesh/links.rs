//! The energy of the links, in closed form.
//!
//! An access crosses `|Δ column| + |Δ row|` links. Each difference is affine, so it has a footprint as an address has,
//! and that is summed under the price `|x|`.

use super::walk::{Operand, each_operand};
use crate::cost::footprint::{Boxes, Carriage, Pricer, Site, boxes, count};
use crate::machine::access::Access;
use crate::machine::mesh::{DISTANCE, LINK_ENERGY, ORIGIN, PORT_LINK_ENERGY, TAPE_LINK_ENERGY};
use dashu_int::IBig;
use rung_lang::Result;
use rung_lang::affine::Index;
use rung_lang::domain::{Budget, Nest};
use rung_lang::mesh::Plan;
use rung_lang::program::Root;

/// Shows `remote` each operand that reaches another tile. Gives what the input and the output pay between their
/// ports and their tiles.
pub fn carry(plan: &Plan, budget: &mut Budget, remote: &mut dyn FnMut(Carriage)) -> Result<[IBig; 2]> {
    let mut pricer = Pricer::default();
    let mut tapes = [IBig::ZERO, IBig::ZERO];
    each_operand(plan, budget, &mut |Operand { access, cell, issuer, site, nest }, budget| {
        if let Access::Receive | Access::Deliver = access {
            let rows = total_distance(&issuer[1], nest, &mut pricer, budget)?;
            let energy = count(&nest.domain, budget)? * PORT_LINK_ENERGY + rows * TAPE_LINK_ENERGY;
            tapes[usize::from(access == Access::Deliver)] += energy;
        } else if let Root::Buffer(buffer) = cell.root {
            let mut links = IBig::ZERO;
            for gap in &cell.displacement(issuer)? {
                links += total_distance(gap, nest, &mut pricer, budget)?;
            }
            if !links.is_zero() {
                let act = site;
                let site = Site { proc: act.proc, span: act.span };
                remote(Carriage { site, act, access, buffer, energy: links * LINK_ENERGY });
            }
        }
        Ok(())
    })?;
    Ok(tapes)
}

/// The sum of `|gap|` over a nest.
fn total_distance(gap: &Index, nest: &Nest, pricer: &mut Pricer, budget: &mut Budget) -> Result<IBig> {
    let gap = nest.value(gap)?;
    match gap.as_constant() {
        Some(0) => return Ok(IBig::ZERO),
        Some(gap) => return Ok(count(&nest.domain, budget)? * gap.abs()),
        None => {}
    }
    // A loop that never runs may have any bounds, and so any gap.
    if count(&nest.domain, budget)?.is_zero() {
        return Ok(IBig::ZERO);
    }
    let mut total = IBig::ZERO;
    let mut add = |term, budget: &mut Budget| {
        total += pricer.sum(DISTANCE, &term, budget)?;
        Ok(())
    };
    boxes(&nest.domain, gap.offset(ORIGIN as i64)?, &mut Boxes::new(budget, &mut add))?;
    Ok(total)
}

//! The worst case of a mode: at each encounter, its dearest arm.
//!
//! That is not the dearest arm's sum where addresses follow a loop index. So the encounters are
//! halved into regions until one arm is proved the dearest all over each, the first if several tie.
//! Where that fails, they are grouped so that every arm has fixed addresses, and each arm is priced.

use super::calls::steering;
use super::contest::{Contest, Outcome};
use super::walk::{CASE_STEPS, Walk};
use super::{Pricer, Sink, Site, Solid, Term};
use crate::machine::Model;
use crate::machine::access::Access;
use crate::support::limits;
use dashu_int::IBig;
use rung_lang::affine::{Index, Linear, Var};
use rung_lang::domain::{Budget, Domain, Nest};
use rung_lang::limits::deeper;
use rung_lang::program::{BufferId, Node, Place, ProcId, Root, each_node};
use rung_lang::{Cause, Diagnostic, Result};
use std::collections::BTreeSet;

/// The least that pricing an arm costs.
pub(super) const ARM_STEPS: u64 = 100;

/// One mode in one nest, while its encounters are gone through.
struct Encounters<'a> {
    arms: &'a [Vec<Node>],
    proc: ProcId,
    /// What the arms' addresses and counts follow.
    moving: Vec<Linear>,
    /// Those that have been given an arm.
    groups: u64,
    pricer: Pricer,
}

impl Encounters<'_> {
    fn count_group(&mut self) -> Result<()> {
        self.groups += 1;
        if self.groups > limits::MODE_SETTINGS { Err(too_many_groups()) } else { Ok(()) }
    }
}

fn too_many_groups() -> Diagnostic {
    let most = limits::MODE_SETTINGS;
    let message = format!("this mode's dearest arm has to be found at more than {most} settings of its addresses");
    Cause::Limit.error(message).hint("copy the operands that move to fixed buffers before the mode")
}

impl Walk<'_> {
    pub(super) fn dearest_arms(&mut self, arms: &[Vec<Node>], proc: ProcId, nest: &mut Nest) -> Result<()> {
        let mut moving = BTreeSet::new();
        for arm in arms {
            self.moving_values(arm, proc, nest, &mut moving)?;
        }
        let moving = moving.into_iter().filter(|form| form.as_constant().is_none()).collect();
        let mut encounters = Encounters { arms, proc, moving, groups: 0, pricer: Pricer::default() };
        if encounters.moving.is_empty() {
            return self.by_settings(&mut encounters, nest);
        }
        let contest = Contest::new(self.program, self.model, arms, nest, self.budget)?;
        // An address such as `i + j` has far fewer settings than its indices, along which regions are cut.
        let mut settings = most_settings(&encounters.moving, &nest.domain);
        if settings <= limits::MODE_SETTINGS
            && settings < contest.most_regions(&nest.domain)
            && !self.has_few_regions(&contest, &nest.domain, &mut settings, &mut encounters.pricer)?
        {
            return self.by_settings(&mut encounters, nest);
        }
        self.by_regions(&contest, &mut encounters, nest)
    }

    /// Whether `by_regions` would make no more than `left`, which it counts down.
    fn has_few_regions(
        &mut self,
        contest: &Contest,
        region: &Domain,
        left: &mut u64,
        pricer: &mut Pricer,
    ) -> Result<bool> {
        if *left == 0 {
            return Ok(false);
        }
        match contest.decide(region, pricer, self.budget)? {
            Outcome::Dearest(_) => *left -= 1,
            Outcome::Undecided => return Ok(false),
            Outcome::Halve(var) => {
                for half in halves(region, var, self.budget)? {
                    if !deeper(|| self.has_few_regions(contest, &half, left, pricer))? {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    fn by_regions(&mut self, contest: &Contest, encounters: &mut Encounters, nest: &mut Nest) -> Result<()> {
        let var = match contest.decide(&nest.domain, &mut encounters.pricer, self.budget)? {
            Outcome::Dearest(arm) => {
                encounters.count_group()?;
                return deeper(|| self.block(&encounters.arms[arm], encounters.proc, nest));
            }
            Outcome::Undecided => return self.by_settings(encounters, nest),
            Outcome::Halve(var) => var,
        };
        for half in halves(&nest.domain, var, self.budget)? {
            deeper(|| nest.within(half, |nest| self.by_regions(contest, encounters, nest)))?;
        }
        Ok(())
    }

    fn by_settings(&mut self, encounters: &mut Encounters, nest: &mut Nest) -> Result<()> {
        let moving = encounters.moving.clone();
        if least_settings(&moving, nest) > limits::MODE_SETTINGS {
            return Err(too_many_groups());
        }
        self.each_value(&moving, &mut Vec::new(), nest, &mut |walk, _, nest| {
            encounters.count_group()?;
            if walk.arms_taken == walk.arms.len() {
                let chosen = walk.dearest(encounters, nest)?;
                walk.arms.extend(chosen);
            }
            let arm = &encounters.arms[walk.arms[walk.arms_taken] as usize];
            walk.arms_taken += 1;
            deeper(|| walk.block(arm, encounters.proc, nest))
        })
    }

    /// Adds what an arm's addresses and counts follow from outside it: variables, and the starts of views.
    fn moving_values(&self, arm: &[Node], proc: ProcId, nest: &Nest, moving: &mut BTreeSet<Linear>) -> Result<()> {
        let mut steers = steering(self.program.proc(proc), arm, self.traits);
        let mut views = BTreeSet::new();
        each_node(arm, &mut |node| {
            views.extend(node.places().iter().map(|place| place.root).filter(|root| matches!(root, Root::Argument(_))));
            match node {
                Node::Loop(repeat) => steers[repeat.counter.index()] = false,
                Node::Let { var, .. } => steers[var.index()] = false,
                _ => {}
            }
        });
        for (var, _) in (0..).zip(steers).filter(|(_, steers)| *steers) {
            moving.insert(nest.value(&Index::var(Var(var)))?);
        }
        for root in views {
            moving.insert(nest.offset(&Place::new(root, Index::default()))?);
        }
        Ok(())
    }

    /// The dearest arm, and then those that are taken inside it. Choosing them again would double the time at each level.
    fn dearest(&mut self, encounters: &mut Encounters, nest: &mut Nest) -> Result<Vec<u32>> {
        let mut highest = IBig::NEG_ONE;
        let mut chosen = Vec::new();
        for (number, arm) in (0..).zip(encounters.arms) {
            let mut meter = Meter { model: self.model, pricer: &mut encounters.pricer, energy: IBig::ZERO };
            self.budget.spend(ARM_STEPS)?;
            let mut walk = Walk::new(self.program, self.traits, self.model, &mut meter, self.budget);
            deeper(|| walk.run(arm, encounters.proc, nest))?;
            let inner = walk.arms;
            if meter.energy > highest {
                highest = meter.energy;
                chosen = [vec![number], inner].concat();
            }
        }
        Ok(chosen)
    }
}

/// Those that may have points.
fn halves(region: &Domain, var: Var, budget: &mut Budget) -> Result<Vec<Domain>> {
    let mut halves = Vec::new();
    for range in region.range(var).halves() {
        let mut half = region.clone();
        half.dims[var.index()].range = range;
        budget.spend(CASE_STEPS * half.size())?;
        if half.tighten()? && (half.constraints.is_empty() || !half.is_refuted(budget)?) {
            halves.push(half);
        }
    }
    Ok(halves)
}

fn most_settings(moving: &[Linear], domain: &Domain) -> u64 {
    moving.iter().fold(1, |all, form| all.saturating_mul(domain.close_range(form).count()))
}

/// The values of those forms that follow one free counter each.
fn least_settings(moving: &[Linear], nest: &Nest) -> u64 {
    let alone = moving.iter().filter(|form| form.terms().len() == 1).flat_map(Linear::vars);
    let free: BTreeSet<Var> = alone.filter(|var| nest.domain.varies(*var) && !nest.domain.constrains(*var)).collect();
    free.into_iter().fold(1, |all, var| all.saturating_mul(nest.domain.range(var).count()))
}

struct Meter<'a> {
    model: Model,
    pricer: &'a mut Pricer,
    energy: IBig,
}

impl Sink for Meter<'_> {
    fn touch(&mut self, _: Site, access: Access, _: Option<BufferId>, term: &Term, budget: &mut Budget) -> Result<()> {
        self.energy += self.pricer.sum(self.model.prices(access)[0], term, budget)?;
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
        self.energy += self.pricer.sum_solid(self.model.prices(access)[0], solid, budget)?;
        Ok(())
    }
}

//! Proves that one arm of a mode is the dearest at every encounter in a region.
//!
//! An arm's energy is a sum of charges. Those that two arms share cancel, whatever they cost. Each
//! of the rest lies between a least and a greatest energy over the region, and one arm beats
//! another if the difference cannot change sign. A proof may fail, but is never wrong.

use super::Pricer;
use super::charge::{Charge, Energies, Reach};
use crate::machine::Model;
use crate::machine::access::Access;
use dashu_int::IBig;
use indexmap::IndexMap;
use rung_lang::Result;
use rung_lang::affine::Var;
use rung_lang::domain::{Budget, Domain, Nest};
use rung_lang::limits::deeper;
use rung_lang::program::{Node, Place, Program};
use std::collections::{BTreeMap, BTreeSet};

/// Of one arm, with its calls inlined. Past these, an arm has a least energy but no greatest.
const MOST_NODES: u64 = 20_000;
/// For one charge, in listing it or in bounding it.
const CHARGE_STEPS: u64 = 20;

pub struct Contest {
    charges: Vec<Charge>,
    arms: Vec<Arm>,
}

pub enum Outcome {
    Dearest(usize),
    /// The halves of this dimension's range may do better.
    Halve(Var),
    /// No smaller region would help.
    Undecided,
}

/// How often an arm makes each charge, by its place in the list.
#[derive(Default)]
struct Arm {
    always: BTreeMap<usize, i64>,
    /// Those in the arms of inner modes.
    perhaps: BTreeMap<usize, i64>,
    nodes: u64,
}

impl Contest {
    pub fn new(
        program: &Program,
        model: Model,
        arms: &[Vec<Node>],
        nest: &Nest,
        budget: &mut Budget,
    ) -> Result<Contest> {
        // Only the arm's own constraints are wanted, since any encounter meets the others.
        let mut nest = nest.clone();
        nest.domain.constraints.clear();
        let outer = nest.domain.clone();
        let mut charges = IndexMap::new();
        let mut listed = Vec::new();
        for arm in arms {
            let mut lister = Lister { program, model, outer: &outer, charges: &mut charges, arm: Arm::default() };
            lister.block(arm, true, &mut nest)?;
            budget.spend(CHARGE_STEPS * lister.arm.nodes)?;
            listed.push(lister.arm);
        }
        Ok(Contest { charges: charges.into_values().collect(), arms: listed })
    }

    /// `region` is the domain of the mode's nest, or a part of it.
    pub fn decide(&self, region: &Domain, pricer: &mut Pricer, budget: &mut Budget) -> Result<Outcome> {
        let mut round = Round { contest: self, region, pricer, budget, known: BTreeMap::new() };
        // An arm that beats all others takes the lead when its turn comes, and keeps it.
        let mut leader = 0;
        for arm in 1..self.arms.len() {
            if round.beats(arm, leader)? {
                leader = arm;
            }
        }
        for rival in (0..self.arms.len()).filter(|rival| *rival != leader) {
            if !round.beats(leader, rival)? {
                return Ok(self.widest_dimension(region).map_or(Outcome::Undecided, Outcome::Halve));
            }
        }
        Ok(Outcome::Dearest(leader))
    }

    /// Into which halving can cut a region.
    pub fn most_regions(&self, region: &Domain) -> u64 {
        let levers: BTreeSet<Var> =
            self.charges.iter().flat_map(|charge| &charge.levers).map(|(var, _)| *var).collect();
        levers.into_iter().fold(1, |all, var| all.saturating_mul(region.range(var).count()))
    }

    /// The one that most moves the charges in which the arms differ.
    fn widest_dimension(&self, region: &Domain) -> Option<Var> {
        let is_shared = |at: &usize| {
            let times = self.arms[0].always.get(at);
            self.arms.iter().all(|arm| arm.always.get(at) == times && !arm.perhaps.contains_key(at))
        };
        let differing = (0..self.charges.len()).filter(|at| !is_shared(at));
        let levers = differing.flat_map(|at| &self.charges[at].levers).filter(|(var, _)| region.varies(*var));
        let widest = levers.max_by_key(|(var, leverage)| leverage.saturating_mul(region.range(*var).count() - 1));
        widest.map(|(var, _)| *var)
    }
}

/// The comparisons in one region.
struct Round<'a> {
    contest: &'a Contest,
    region: &'a Domain,
    pricer: &'a mut Pricer,
    budget: &'a mut Budget,
    known: BTreeMap<usize, Energies>,
}

impl Round<'_> {
    /// Whether an arm is always taken before a rival: it is dearer, or as dear and earlier.
    fn beats(&mut self, arm: usize, rival: usize) -> Result<bool> {
        let arms = &self.contest.arms;
        if arms[rival].nodes > MOST_NODES {
            return Ok(false);
        }
        let mut surplus = arms[arm].always.clone();
        for (at, times) in arms[rival].always.iter().chain(&arms[rival].perhaps) {
            *surplus.entry(*at).or_default() -= times;
        }
        self.budget.spend(surplus.len() as u64)?;
        let mut least_lead = IBig::ZERO;
        for (at, times) in surplus.into_iter().filter(|(_, times)| *times != 0) {
            let energies = self.energies(at)?;
            least_lead += times * if times > 0 { &energies.least } else { &energies.most };
        }
        Ok(if arm < rival { least_lead >= IBig::ZERO } else { least_lead > IBig::ZERO })
    }

    fn energies(&mut self, at: usize) -> Result<&Energies> {
        if !self.known.contains_key(&at) {
            self.budget.spend(CHARGE_STEPS)?;
            let energies = self.contest.charges[at].energies(self.region, self.pricer, self.budget)?;
            self.known.insert(at, energies);
        }
        Ok(&self.known[&at])
    }
}

/// Lists the charges of one arm.
struct Lister<'a> {
    program: &'a Program,
    model: Model,
    outer: &'a Domain,
    charges: &'a mut IndexMap<Reach, Charge>,
    arm: Arm,
}

impl Lister<'_> {
    fn block(&mut self, nodes: &[Node], is_certain: bool, nest: &mut Nest) -> Result<()> {
        nest.scoped(|nest| nodes.iter().try_for_each(|node| deeper(|| self.node(node, is_certain, nest))))
    }

    fn node(&mut self, node: &Node, is_certain: bool, nest: &mut Nest) -> Result<()> {
        if self.arm.nodes > MOST_NODES {
            return Ok(());
        }
        self.arm.nodes += 1;
        match node {
            Node::Instruction(instruction) => {
                for place in instruction.sources() {
                    self.charge(Access::of_source(instruction.op), place, is_certain, nest)?;
                }
                match instruction.target() {
                    Some(place) => self.charge(Access::of_target(instruction.op), place, is_certain, nest),
                    None => Ok(()),
                }
            }
            Node::Loop(repeat) => nest.enter_loop(repeat, |nest| self.block(&repeat.body, is_certain, nest)),
            Node::If { test, then, otherwise, .. } => {
                nest.enter_arms(test, [then, otherwise], |nest, arm| self.block(arm, is_certain, nest))
            }
            Node::Mode { selector, arms, .. } => {
                self.charge(Access::Read, selector, is_certain, nest)?;
                arms.iter().try_for_each(|arm| self.block(arm, false, nest))
            }
            Node::Call(call) => {
                let callee = self.program.proc(call.callee);
                nest.inline(call, callee, |nest| self.block(&callee.body, is_certain, nest))
            }
            Node::Block(body) => self.block(body, is_certain, nest),
            Node::Let { var, value, .. } => nest.define(*var, value),
            Node::Skip { .. } | Node::Declare(_) | Node::On(_) | Node::Claim(_) => Ok(()),
        }
    }

    fn charge(&mut self, access: Access, place: &Place, is_certain: bool, nest: &Nest) -> Result<()> {
        let Some(reach) = Reach::new(self.program, self.model.prices(access)[0], place, nest)? else { return Ok(()) };
        let entry = self.charges.entry(reach);
        let at = entry.index();
        entry.or_insert_with_key(|reach| Charge::new(reach, self.outer));
        let counts = if is_certain { &mut self.arm.always } else { &mut self.arm.perhaps };
        *counts.entry(at).or_default() += 1;
        Ok(())
    }
}

//! The time of a tiled program. Statements add, and a `par` takes as long as its slowest crowd.

use super::patterns::{Pattern, PatternId, Patterns, Placed, too_long};
use super::simulation::{Outcome, Simulator, Spent};
use super::territory::{Crowd, Territories};
use crate::support::limits;
use rung_lang::Result;
use rung_lang::domain::Budget;
use rung_lang::limits::{MESH_STEPS, deeper};
use rung_lang::mesh::{Plan, fold};
use rung_lang::source::Span;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

pub struct Clock {
    patterns: Patterns,
    whole: PatternId,
    /// Of each pattern that has been timed alone.
    cycles: Vec<Option<u128>>,
    /// For each of those that is a `par`.
    slowest: FxHashMap<PatternId, Slowest>,
}

/// The cycles that one statement adds to the time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Delay {
    /// What its accesses would take alone.
    pub work: u128,
    /// For a link or a slot that another holds.
    pub waiting: u128,
}

enum Slowest {
    Alone(PatternId),
    Crowd(Rc<Outcome>),
}

/// What is needed only while the time is worked out.
struct Timer<'a> {
    patterns: &'a Patterns,
    cycles: Vec<Option<u128>>,
    slowest: FxHashMap<PatternId, Slowest>,
    territories: Territories,
    keeps_accounts: bool,
    /// It is made when the first crowd is met.
    simulator: Option<Simulator>,
    simulated: FxHashMap<Crowd, Rc<Outcome>>,
    budget: Budget,
}

impl Clock {
    /// An error says which limit stands in the way. `delays` needs the accounts.
    pub fn new(plan: &Plan, keeps_accounts: bool) -> Result<Clock> {
        let hint = "let the same distances and trip counts come again in each round";
        let mut budget = Budget::new(MESH_STEPS, "too many of its iterations differ in their traffic", hint);
        let mut patterns = Patterns::new();
        let (Placed { pattern: whole, .. }, _) = fold(plan, &mut patterns, &mut budget)?;
        let hint = "use short `par`s in a loop that repeats them, or give each iteration links and slots of its own";
        let mut timer = Timer {
            patterns: &patterns,
            cycles: vec![None; patterns.ids().len()],
            slowest: FxHashMap::default(),
            territories: Territories::default(),
            keeps_accounts,
            simulator: None,
            simulated: FxHashMap::default(),
            budget: Budget::new(limits::SIMULATION_STEPS, "too many of its accesses contend to simulate them", hint),
        };
        timer.time(whole)?;
        let Timer { cycles, slowest, .. } = timer;
        Ok(Clock { patterns, whole, cycles, slowest })
    }

    pub fn cycles(&self) -> u128 {
        self.cycles_of(self.whole)
    }

    fn cycles_of(&self, id: PatternId) -> u128 {
        self.cycles[id.index()].unwrap_or(self.patterns.facts(id).work)
    }

    /// The statements on the chain of accesses that sets the time, which passes through the last iteration to end in
    /// each `par`. They sum to the time.
    pub fn delays(&self) -> BTreeMap<Span, Delay> {
        let mut delays = BTreeMap::<Span, Delay>::new();
        let mut runs = vec![0u128; self.patterns.ids().len()];
        runs[self.whole.index()] = 1;
        for id in self.patterns.ids().rev() {
            let times = runs[id.index()];
            match self.patterns.get(id) {
                _ if times == 0 => {}
                Pattern::Local(_, span) | Pattern::Remote(_, span) => {
                    delays.entry(*span).or_default().work += times * self.patterns.facts(id).work;
                }
                Pattern::Sequence(parts) => {
                    for part in parts {
                        runs[part.pattern.index()] += times;
                    }
                }
                Pattern::Repeat(body, count) => runs[body.index()] += times * u128::from(*count),
                Pattern::Together(_) => match &self.slowest[&id] {
                    Slowest::Alone(member) => runs[member.index()] += times,
                    Slowest::Crowd(outcome) => {
                        for (on, amount) in &outcome.account {
                            match on {
                                Spent::Work(part) => runs[part.index()] += times * amount,
                                Spent::Waiting(span) => delays.entry(*span).or_default().waiting += times * amount,
                            }
                        }
                    }
                },
            }
        }
        delays
    }

    /// The cycles of work that all processors have done by a cycle. Within a `par`, work is taken to be spread evenly.
    pub fn work_by(&self, mut cycle: u128) -> f64 {
        let work = |id| self.patterns.facts(id).work as f64;
        let mut done = 0.0;
        let mut id = self.whole;
        while cycle < self.cycles_of(id) {
            match self.patterns.get(id) {
                Pattern::Repeat(body, _) => {
                    done += (cycle / self.cycles_of(*body)) as f64 * work(*body);
                    cycle %= self.cycles_of(*body);
                    id = *body;
                }
                Pattern::Sequence(parts) => {
                    for part in parts {
                        id = part.pattern;
                        let Some(later) = cycle.checked_sub(self.cycles_of(id)) else { break };
                        cycle = later;
                        done += work(id);
                    }
                }
                _ => return done + work(id) * cycle as f64 / self.cycles_of(id) as f64,
            }
        }
        done + work(id)
    }
}

impl Timer<'_> {
    /// Of a pattern that meets no other.
    fn time(&mut self, id: PatternId) -> Result<u128> {
        let facts = self.patterns.facts(id);
        if facts.threads == 0 {
            return Ok(facts.work);
        }
        if let Some(cycles) = self.cycles[id.index()] {
            return Ok(cycles);
        }
        let cycles = deeper(|| match self.patterns.get(id) {
            Pattern::Local(..) | Pattern::Remote(..) => Ok(facts.work),
            Pattern::Repeat(body, times) => self.time(*body)?.checked_mul((*times).into()).ok_or_else(too_long),
            Pattern::Sequence(parts) => {
                let mut sum = 0u128;
                for part in parts {
                    sum = sum.checked_add(self.time(part.pattern)?).ok_or_else(too_long)?;
                }
                Ok(sum)
            }
            Pattern::Together(members) => self.together(id, members),
        })?;
        self.cycles[id.index()] = Some(cycles);
        Ok(cycles)
    }

    fn together(&mut self, id: PatternId, members: &[Placed]) -> Result<u128> {
        let mut longest = 0;
        for crowd in self.territories.crowds(self.patterns, members, &mut self.budget)? {
            let (cycles, slowest) = match crowd.members[..] {
                [only] => (self.time(only.pattern)?, Slowest::Alone(only.pattern)),
                _ => {
                    let outcome = self.simulate(crowd)?;
                    (outcome.cycles, Slowest::Crowd(outcome))
                }
            };
            if cycles > longest {
                longest = cycles;
                self.slowest.insert(id, slowest);
            }
        }
        Ok(longest)
    }

    fn simulate(&mut self, crowd: Crowd) -> Result<Rc<Outcome>> {
        if let Some(outcome) = self.simulated.get(&crowd) {
            return Ok(outcome.clone());
        }
        let simulator = self.simulator.get_or_insert_with(|| Simulator::new(self.keeps_accounts));
        let outcome = Rc::new(simulator.run(self.patterns, &crowd.members, &mut self.budget)?);
        self.simulated.insert(crowd, outcome.clone());
        Ok(outcome)
    }
}

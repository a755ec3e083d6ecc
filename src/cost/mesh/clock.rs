//! The time of a tiled program. Statements add, and a `par` takes as long as its slowest crowd.

use super::contention::simulate;
use super::patterns::{Pattern, PatternId, Patterns, Placed, too_long};
use super::simulation::{Outcome, Spent};
use super::territory::{Crowd, Territories};
use crate::support::limits;
use indexmap::IndexSet;
use rung_lang::Result;
use rung_lang::domain::Budget;
use rung_lang::limits::MESH_STEPS;
use rung_lang::mesh::{Plan, fold};
use rung_lang::source::Span;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::BTreeMap;

pub struct Clock {
    patterns: Patterns,
    whole: PatternId,
    /// Of each pattern that holds a `par`, and that runs somewhere without meeting another.
    cycles: Vec<Option<u128>>,
    /// For each of those that is a `par`.
    slowest: FxHashMap<PatternId, Group>,
    /// Of each different crowd.
    outcomes: Vec<Outcome>,
}

/// The cycles that one statement adds to the time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Delay {
    /// What its accesses would take alone.
    pub work: u128,
    /// For a link or a slot that another holds.
    pub waiting: u128,
}

/// Iterations of a `par` that share nothing with its others.
#[derive(Clone, Copy)]
enum Group {
    Alone(PatternId),
    /// By its position among the different crowds.
    Crowd(usize),
}

/// What must be timed, which is known before anything is simulated.
#[derive(Default)]
struct Agenda {
    /// The patterns that run without meeting another, each before its parts. A `par` comes with its groups.
    patterns: Vec<(PatternId, Vec<Group>)>,
    crowds: IndexSet<Crowd, FxBuildHasher>,
}

impl Clock {
    /// An error says which limit stands in the way. `delays` needs the accounts.
    pub fn new(plan: &Plan, keeps_accounts: bool) -> Result<Clock> {
        let hint = "let the same distances and trip counts come again in each round";
        let mut budget = Budget::new(MESH_STEPS, "too many of its iterations differ in their traffic", hint);
        let mut patterns = Patterns::new();
        let (Placed { pattern: whole, .. }, _) = fold(plan, &mut patterns, &mut budget)?;
        let hint = "use short `par`s in a loop that repeats them, or give each iteration links and slots of its own";
        let mut budget =
            Budget::new(limits::SIMULATION_STEPS, "too many of its accesses contend to simulate them", hint);
        let agenda = Agenda::of(&patterns, whole, &mut budget)?;
        let crowds = Vec::from_iter(agenda.crowds);
        let outcomes = simulate(&patterns, &crowds, keeps_accounts, limits::STEADY_STEPS, &mut budget)?;
        let cycles = vec![None; patterns.ids().len()];
        let mut clock = Clock { patterns, whole, cycles, slowest: FxHashMap::default(), outcomes };
        for (id, groups) in agenda.patterns.iter().rev() {
            clock.cycles[id.index()] = Some(clock.time(*id, groups).ok_or_else(too_long)?);
        }
        Ok(clock)
    }

    /// Of a pattern whose parts have been timed. None if it overflows.
    fn time(&mut self, id: PatternId, groups: &[Group]) -> Option<u128> {
        match self.patterns.get(id) {
            Pattern::Local(..) | Pattern::Remote(..) => Some(self.cycles_of(id)),
            Pattern::Repeat(body, times) => self.cycles_of(*body).checked_mul((*times).into()),
            Pattern::Sequence(parts) => {
                parts.iter().try_fold(0u128, |sum, part| sum.checked_add(self.cycles_of(part.pattern)))
            }
            Pattern::Together(_) => {
                let mut longest = 0;
                for group in groups {
                    let cycles = match group {
                        Group::Alone(member) => self.cycles_of(*member),
                        Group::Crowd(position) => self.outcomes[*position].cycles,
                    };
                    if cycles > longest {
                        longest = cycles;
                        self.slowest.insert(id, *group);
                    }
                }
                Some(longest)
            }
        }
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
                    Group::Alone(member) => runs[member.index()] += times,
                    Group::Crowd(position) => {
                        for (on, amount) in &self.outcomes[*position].account {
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

impl Agenda {
    fn of(patterns: &Patterns, whole: PatternId, budget: &mut Budget) -> Result<Agenda> {
        let mut agenda = Agenda::default();
        let mut territories = Territories::default();
        let mut runs_alone = vec![false; patterns.ids().len()];
        runs_alone[whole.index()] = true;
        for id in patterns.ids().rev() {
            if !runs_alone[id.index()] || patterns.facts(id).threads == 0 {
                continue;
            }
            let mut groups = Vec::new();
            match patterns.get(id) {
                Pattern::Local(..) | Pattern::Remote(..) => {}
                Pattern::Repeat(body, _) => runs_alone[body.index()] = true,
                Pattern::Sequence(parts) => {
                    for part in parts {
                        runs_alone[part.pattern.index()] = true;
                    }
                }
                Pattern::Together(members) => {
                    for crowd in territories.crowds(patterns, members, budget)? {
                        if let [only] = crowd.members[..] {
                            runs_alone[only.pattern.index()] = true;
                            groups.push(Group::Alone(only.pattern));
                        } else {
                            groups.push(Group::Crowd(agenda.crowds.insert_full(crowd).0));
                        }
                    }
                }
            }
            agenda.patterns.push((id, groups));
        }
        Ok(agenda)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rung_lang::{NoImports, Schedule};

    const SHORT_RUN: u64 = 1_500;
    /// Of 6,000 accesses, none of whose rounds fits in a short run.
    const RESTLESS: &str = "{ mem x[p in 0..200] on (p, ROW) = 0\n\
        par w in 0..2 on (210 + w, ROW) { mem s = 0; for k in 0..3_000 { s += x[(k + w * ROW) % 200] } } }\n";
    /// Of 5,000 accesses, which fall into step at once.
    const STEADY: &str = "{ mem y on (5, ROW) = 0\n\
        par w in 0..2 on (6 + w, ROW) { mem s = 0; for k in 0..2_500 { s += y } } }\n";

    /// The cycles of each crowd, and the steps that are left.
    fn simulated(text: String, steps: u64) -> (Option<Vec<u128>>, u64) {
        let program = rung_lang::compile(&Schedule::parse("x.rung", text, &NoImports).unwrap(), &Default::default());
        let program = program.unwrap();
        let mut plenty = Budget::new(u64::MAX, "", "");
        let mut patterns = Patterns::new();
        let (whole, _) = fold(&program.mesh.as_ref().unwrap().plan, &mut patterns, &mut plenty).unwrap();
        let crowds = Vec::from_iter(Agenda::of(&patterns, whole.pattern, &mut plenty).unwrap().crowds);
        let mut budget = Budget::new(steps, "", "");
        let outcomes = simulate(&patterns, &crowds, false, SHORT_RUN, &mut budget).ok();
        (outcomes.map(|outcomes| outcomes.iter().map(|outcome| outcome.cycles).collect()), budget.left())
    }

    #[test]
    fn a_crowd_that_finds_no_round_is_simulated_in_full_if_the_others_leave_room() {
        let text = RESTLESS.replace("ROW", "1") + &STEADY.replace("ROW", "8") + &STEADY.replace("ROW", "9");
        let (expected, _) = simulated(text.clone(), u64::MAX);
        assert_eq!(expected.as_ref().map(Vec::len), Some(3));
        assert_eq!(simulated(text, 45_000).0, expected);
    }

    #[test]
    fn crowds_that_fit_the_budget_only_one_at_a_time_are_refused_after_short_runs() {
        let text = ["1", "2", "3"].map(|row| RESTLESS.replace("ROW", row)).concat();
        assert_eq!(simulated(text, 30_000), (None, 30_000 - 2 * SHORT_RUN));
    }
}

//! Simulates all the crowds of a program within one budget.
//!
//! A crowd takes a known number of steps at least, unless it falls into a steady round. If all together would pass the
//! budget, the largest are first given a short run in which to find such a round. So a program that cannot be timed is
//! mostly refused after a few short runs, and not once the whole budget has gone.

use super::patterns::Patterns;
use super::simulation::{Outcome, Simulator, least_steps};
use super::territory::Crowd;
use rung_lang::Result;
use rung_lang::domain::Budget;
use std::cmp::Reverse;

/// The outcome of each crowd, in their order. `short_run` is in steps.
pub fn simulate(
    patterns: &Patterns,
    crowds: &[Crowd],
    keeps_accounts: bool,
    short_run: u64,
    budget: &mut Budget,
) -> Result<Vec<Outcome>> {
    if crowds.is_empty() {
        return Ok(Vec::new());
    }
    let mut simulator = Simulator::new(keeps_accounts);
    let mut outcomes: Vec<Option<Outcome>> = crowds.iter().map(|_| None).collect();

    let steps: Vec<u128> = crowds.iter().map(|crowd| least_steps(patterns, &crowd.members)).collect();
    let mut largest_first: Vec<usize> = (0..crowds.len()).collect();
    largest_first.sort_by_key(|position| Reverse(steps[*position]));
    let mut steps_to_come: u128 = steps.iter().sum();
    let mut unsteady_steps = 0;
    for position in largest_first {
        if steps_to_come < budget.left().into() {
            break;
        }
        let members = &crowds[position].members;
        match budget.at_most(short_run, |budget| simulator.run(patterns, members, budget)) {
            Ok(outcome) => {
                steps_to_come -= steps[position];
                outcomes[position] = Some(outcome);
            }
            Err(limit) => {
                unsteady_steps += steps[position];
                if unsteady_steps >= budget.left().into() {
                    return Err(limit);
                }
                // The run that was cut short has left its promises behind.
                simulator = Simulator::new(keeps_accounts);
            }
        }
    }

    let finish = |(crowd, outcome): (&Crowd, Option<Outcome>)| match outcome {
        Some(outcome) => Ok(outcome),
        None => simulator.run(patterns, &crowd.members, budget),
    };
    crowds.iter().zip(outcomes).map(finish).collect()
}

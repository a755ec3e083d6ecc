//! Establishes the class of a program: by running it or its small instances on symbols, or by counting its cells.
//!
//! | Program | What is run on symbols |
//! |---|---|
//! | A schedule of up to 20,000 steps | The program itself |
//! | A longer schedule | Two instances with a small `n`, or else one found by shrinking any of its parameters |
//! | The same, if those have unused inputs or copied outputs | The program itself, up to a million steps |
//! | A trace or loop file | The program itself, up to a million steps, or 50 million if it has a task |

use super::census::compulsory_class;
use super::flow::{Flow, follow};
use super::{Class, Floor, NoFloor};
use crate::cost::footprint::Counts;
use crate::cost::score::{Score, count_program, small_instances};
use crate::machine::Model;
use crate::steps::{self, Shape, Stream};
use rung_lang::program::each_node;
use rung_lang::{Checked, Op, Program, Schedule, Settings};
use std::sync::OnceLock;

/// A program of so many steps is followed at its own size.
const SHORT: u64 = 20_000;
/// The same, if its small instances settle nothing.
const LONG: u64 = 1_000_000;
/// The same, for a trace or loop file with a task, which is about to be run anyway.
const JUDGED: u64 = 50_000_000;
/// Values of `n` for small instances, of which the first two that a schedule accepts are used.
const SMALL: [u64; 6] = [8, 5, 4, 6, 16, 12];
/// A program with more nodes takes too long to elaborate for a search among its other parameters.
const SEARCHED_NODES: usize = 2_000;

/// What is known of a program's task.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Unknown,
    /// Every input matters to its result.
    Exact,
    Learning,
}

/// Finds floors for one source at one setting of its parameters, but any `n`.
pub struct Floors<'a> {
    /// None for a trace or a loop file.
    schedule: Option<&'a Schedule>,
    settings: &'a Settings,
    small: OnceLock<Vec<Flow>>,
}

impl<'a> Floors<'a> {
    pub fn new(schedule: Option<&'a Schedule>, settings: &'a Settings) -> Floors<'a> {
        Floors { schedule, settings, small: OnceLock::new() }
    }

    pub fn of(&self, subject: &impl Stream, score: &Score, purpose: Purpose) -> Result<Floor, NoFloor> {
        let counts = &score.counts;
        if score.model.charges_tape() {
            return of_ports(counts);
        }
        if score.model != Model::Dally {
            return Err(NoFloor::Machine);
        }
        if purpose == Purpose::Learning {
            return Err(NoFloor::Learner);
        }
        if score.is_worst_case() {
            return Err(NoFloor::Modes);
        }
        if counts.of(Op::Input).is_zero() {
            return Err(NoFloor::NoResidentInput);
        }
        let class = match self.by_symbols(subject, score, purpose) {
            Some(class) => class,
            None => compulsory_class(subject).map_err(|_| NoFloor::TooIrregular)?,
        };
        let floor = class.floor();
        if floor.energy.is_zero() { Err(NoFloor::NothingCompulsory) } else { Ok(floor) }
    }

    /// The class, where a run on symbols can tell more than a count of cells does.
    fn by_symbols(&self, subject: &impl Stream, score: &Score, purpose: Purpose) -> Option<Class> {
        let counts = &score.counts;
        let (Some(schedule), Shape::Program(program)) = (self.schedule, subject.shape()) else {
            return directly(subject, counts, if purpose == Purpose::Exact { JUDGED } else { LONG });
        };
        let is_within = |most: u64| counts.expansion_steps() <= most.into();
        if is_within(SHORT) {
            return directly(subject, counts, SHORT);
        }
        if side(counts).is_none() && !is_within(LONG) {
            return None;
        }
        let flows = self.small_flows(schedule, program);
        let all = |holds: fn(&Flow) -> bool| !flows.is_empty() && flows.iter().all(holds);
        if let Some(n) = side(counts).filter(|_| all(|flow| flow.is_classical)) {
            // A schedule may change its method with its size. Each of these would show that it has.
            let class = Class::Classical { n };
            let adds_enough = *counts.of(Op::Add) >= (n * n * (n - 1)).into();
            let whole = Class::Compulsory { inputs: 2 * n * n, outputs: n * n };
            if adds_enough && class.floor().energy <= score.energy() && compulsory_class(subject).ok() == Some(whole) {
                return Some(class);
            }
        }
        if all(|flow| flow.is_full) { None } else { directly(subject, counts, LONG) }
    }

    fn small_flows(&self, schedule: &Schedule, program: &Program) -> Vec<Flow> {
        let mut flows = self.small.get_or_init(|| self.at_small_n(schedule)).clone();
        if flows.is_empty() && nodes(program) <= SEARCHED_NODES {
            let mut settings = self.settings.clone();
            let values = program.parameters.iter().map(|own| (own.name.to_string(), own.value.to_string()));
            settings.values.extend(values.filter(|(name, _)| name == "n"));
            flows.extend(small_instances(schedule, &settings, SHORT).first().and_then(|small| flow(&small.program)));
        }
        flows
    }

    fn at_small_n(&self, schedule: &Schedule) -> Vec<Flow> {
        let at = |n: u64| flow(&rung_lang::compile(schedule, &self.settings.clone().with("n", n)).ok()?);
        SMALL.into_iter().filter_map(at).take(2).collect()
    }
}

fn of_ports(counts: &Counts) -> Result<Floor, NoFloor> {
    // A shorter tape has a lower floor, which still holds.
    let words = |count| u64::try_from(count).unwrap_or(u64::MAX);
    match [words(counts.input_words()), words(counts.output_words())] {
        [0, 0] => Err(NoFloor::NoTape),
        [inputs, outputs] => Ok(Class::Ports { inputs, outputs }.floor()),
    }
}

fn steps_within(counts: &Counts, most: u64) -> Option<usize> {
    usize::try_from(counts.expansion_steps()).ok().filter(|steps| *steps as u64 <= most)
}

fn flow(program: &Checked) -> Option<Flow> {
    let counts = count_program(program).ok()?;
    follow(side(&counts), steps_within(&counts, SHORT)?, |symbols| steps::expand(program, symbols))
}

/// Runs the program itself on symbols, unless it has more than so many steps.
fn directly(subject: &impl Stream, counts: &Counts, most_steps: u64) -> Option<Class> {
    let flow = follow(side(counts), steps_within(counts, most_steps)?, |symbols| subject.expand(symbols))?;
    Some(match side(counts) {
        Some(n) if flow.is_classical => Class::Classical { n },
        _ => Class::Compulsory { inputs: flow.used_inputs, outputs: flow.new_outputs },
    })
}

/// The `n` for which there are 2n² resident inputs, n² resident outputs and n³ multiplications.
fn side(counts: &Counts) -> Option<u64> {
    let n = u64::try_from(counts.of(Op::Output)).ok().filter(|words| *words <= 1 << 39)?.isqrt();
    let expected = [(Op::Input, 2 * n * n), (Op::Output, n * n), (Op::Mul, n.pow(3)), (Op::Recv, 0), (Op::Send, 0)];
    expected.into_iter().all(|(op, count)| *counts.of(op) == count.into()).then_some(n)
}

fn nodes(program: &Program) -> usize {
    let mut nodes = 0;
    for proc in &program.procs {
        each_node(&proc.body, &mut |_| nodes += 1);
    }
    nodes
}

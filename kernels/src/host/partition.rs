//! Cuts a program into kernels: one for each loop that is shared among threads, and others for what
//! lies between.

use super::cost::{COMPILATION, OPTIMISED_SIZE, Processor};
use super::{CalledFunction, Kernel, SLICES_PER_THREAD, lookahead, pack, vectorise};
use crate::analysis::{dependence, work};
use crate::ir::*;
use crate::plan::{self, Plan, PlanStep};
use crate::transform::{self, Policy};
use rustc_hash::FxHashMap;

/// Words of private arrays in one routine, before lanes multiply them. Stacks hold many times this.
const PRIVATE_WORDS: i64 = 1 << 21;
/// The same for a function. Calls nest, so each takes a small part of the stack.
const FUNCTION_WORDS: i64 = PRIVATE_WORDS >> 10;
/// Independent iterations that keep the cores and the lanes busy.
const ENOUGH_ITERATIONS: f64 = 16.0;
/// Words stored between two loops that still stay in cache.
const EXPANDED_WORDS: i64 = 1 << 20;
/// Instructions in one kernel, above which it is cut where it can be, so that its parts compile at
/// once.
const KERNEL_SIZE: usize = 1000;
/// The same for a kernel that is optimised.
const HOT_KERNEL_SIZE: usize = KERNEL_SIZE / 4;
/// Cold instructions that may join hot ones, which saves a launch.
const FEW_COLD: usize = 20;
/// Cycles that unrolling saves each time a loop runs.
const LOOP_CYCLES: f64 = 4.0;
/// Cycles for each instruction of unoptimised code.
const UNOPTIMISED_CYCLES: f64 = 4.0;
/// The largest size that a loop is unrolled to.
const UNROLLED_SIZE: f64 = 160.0;
/// How much sooner a vector loop ends. One of under 50 µs loses more by moving its data between
/// cores than it gains.
const VECTOR_SPEED: f64 = 16.0;

/// The instructions from which each measure pays. Tests set them low, to reach every path with
/// small programs.
#[derive(Clone, Copy)]
pub struct Thresholds {
    /// In one run of a scalar loop, to share it among threads.
    pub threads: f64,
    /// In one iteration or call, to return to the plan after each, which reports progress.
    pub steps: f64,
    /// How many times the program is taken to run, when compilation is weighed against running.
    pub runs: f64,
    /// Not instructions: the rows, columns and terms of the smallest product that is tiled afresh.
    pub product_side: i64,
}

impl Default for Thresholds {
    fn default() -> Thresholds {
        Thresholds { threads: 5e5, steps: 5e7, runs: 1.0, product_side: 16 }
    }
}

struct Partition<'a> {
    unit: &'a mut Unit,
    plan: Plan<Kernel>,
    thresholds: Thresholds,
    calls: Vec<f64>,
    /// Whether each function that has been looked at holds a loop for threads.
    threaded: FxHashMap<usize, bool>,
}

/// The plan, and the functions that its kernels call.
pub fn partition(unit: &mut Unit, mut top: Loop, thresholds: Thresholds) -> (Plan<Kernel>, Vec<CalledFunction>) {
    let policy = Policy {
        enough_iterations: ENOUGH_ITERATIONS,
        expanded_words: EXPANDED_WORDS,
        keeps_tiling: true,
        least_work: COMPILATION / thresholds.runs,
        product_side: Some(thresholds.product_side),
    };
    transform::optimise(unit, &mut top, policy);
    let mut calls = work::calls(unit, &top.body);
    for count in &mut calls {
        *count *= thresholds.runs;
    }
    vectorise_and_unroll(unit, &mut top, thresholds.runs, thresholds.product_side);
    for (id, &runs) in calls.iter().enumerate() {
        unit.change_function(id, |unit, scope| vectorise_and_unroll(unit, scope, runs, thresholds.product_side));
    }

    let threaded = FxHashMap::default();
    let mut partition = Partition { unit, plan: Plan::default(), thresholds, calls, threaded };
    partition.plan.steps = partition.steps(top.body, thresholds.runs);
    let Partition { plan, calls, .. } = partition;

    let mut functions = Vec::new();
    for id in plan::called(unit, plan.kernels.iter().map(|kernel| &kernel.body[..])) {
        let body = unit.functions[id].body.clone();
        plan::make_private(unit, &body, FUNCTION_WORDS);
        functions.push(CalledFunction { id, optimised: is_hot(unit, &body, calls[id]) });
    }
    (plan, functions)
}

fn vectorise_and_unroll(unit: &mut Unit, scope: &mut Loop, runs: f64, product_side: i64) {
    pack::pack_products(unit, scope, runs, product_side, Processor::host());
    vectorise::vectorise(unit, &mut scope.body, &mut scope.locals, runs, Processor::host());
    let repays = |runs: f64, trips: f64, size: f64| {
        let is_short = trips * size <= UNROLLED_SIZE;
        is_short && LOOP_CYCLES * runs >= COMPILATION * size
    };
    transform::tile::unroll(unit, &mut scope.body, runs, &repays);
}

/// Whether optimising saves more than it costs.
fn is_hot(unit: &Unit, body: &[Stmt], runs: f64) -> bool {
    let size = work::size(body);
    let cycles = UNOPTIMISED_CYCLES * runs * work::without_calls(unit, body);
    let repays = cycles > COMPILATION * size as f64;
    vectorise::count(body) > 0 || (repays && size <= OPTIMISED_SIZE)
}

impl Partition<'_> {
    fn steps(&mut self, body: Vec<Stmt>, runs: f64) -> Vec<PlanStep> {
        let mut steps = Vec::new();
        let mut group = Vec::new();
        let mut size = 0;
        let mut hot = false;
        for stmt in body {
            let alone = std::slice::from_ref(&stmt);
            let own_size = work::size(alone);
            let own_hot = is_hot(self.unit, alone, runs);
            let apart = self.stands_apart(&stmt);
            let cold_size = if hot { own_size } else { size };
            let clashes = own_hot != hot && cold_size > FEW_COLD;
            let most = if hot { HOT_KERNEL_SIZE } else { KERNEL_SIZE };
            if apart || clashes || size + own_size > most {
                steps.extend(self.group(std::mem::take(&mut group), runs));
                size = 0;
                hot = false;
            }
            if apart {
                steps.push(self.step(stmt, runs));
            } else {
                size += own_size;
                hot |= own_hot;
                group.push(stmt);
            }
        }
        steps.extend(self.group(group, runs));
        steps
    }

    fn stands_apart(&mut self, stmt: &Stmt) -> bool {
        let can_be_planned = match stmt {
            Stmt::Loop(repeat) => !repeat.is_vector(),
            _ => matches!(stmt, Stmt::If(..) | Stmt::Call(..)),
        };
        if !can_be_planned {
            return false;
        }
        let is_long = work::of_stmt(self.unit, stmt) > self.thresholds.steps;
        is_long || work::size(std::slice::from_ref(stmt)) > KERNEL_SIZE || self.holds_threads(stmt)
    }

    fn is_threaded(&self, repeat: &Loop) -> bool {
        let unit = &*self.unit;
        let trips = work::trips(self.unit, repeat);
        let speed = if vectorise::count(&repeat.body) > 0 { VECTOR_SPEED } else { 1.0 };
        !repeat.is_vector()
            && trips > 1.0
            && trips * work::of(unit, &repeat.body) >= speed * self.thresholds.threads
            && work::local_words(unit, repeat) <= PRIVATE_WORDS
            && dependence::is_parallel(unit, repeat)
    }

    fn holds_threads(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            _ if work::of_stmt(self.unit, stmt) < self.thresholds.threads => false,
            Stmt::Loop(Loop { style: Style::Lanes(_), .. }) | Stmt::Mode(..) => false,
            Stmt::Loop(repeat) if self.is_threaded(repeat) => true,
            Stmt::Call(function, _) => {
                if let Some(&known) = self.threaded.get(function) {
                    return known;
                }
                let body = self.unit.functions[*function].body.clone();
                let holds = body.iter().any(|stmt| self.holds_threads(stmt));
                self.threaded.insert(*function, holds);
                holds
            }
            _ => stmt.bodies().iter().flatten().any(|stmt| self.holds_threads(stmt)),
        }
    }

    fn step(&mut self, stmt: Stmt, runs: f64) -> PlanStep {
        match stmt {
            Stmt::Loop(repeat) if self.is_threaded(&repeat) => {
                let slices = SLICES_PER_THREAD * crate::threads::count() as i64;
                let repeat = transform::tile::collapse_until(self.unit, repeat, slices);
                self.kernel(repeat, true, runs)
            }
            Stmt::Loop(repeat) => {
                let heavy = work::of(self.unit, &repeat.body) > self.thresholds.steps;
                let large = work::size(&repeat.body) > KERNEL_SIZE;
                if heavy || large || repeat.body.iter().any(|stmt| self.holds_threads(stmt)) {
                    let runs = runs * work::trips(self.unit, &repeat);
                    let body = self.steps(repeat.body, runs);
                    return PlanStep::Loop(repeat.counter, repeat.trips, body);
                }
                self.kernel(repeat, false, runs)
            }
            Stmt::If(test, arms) => PlanStep::If(test, arms.map(|arm| self.steps(arm, runs))),
            Stmt::Call(function, arguments) => {
                if !self.plan.functions.contains_key(&function) {
                    let body = plan::copy_of_function(self.unit, function);
                    let steps = self.steps(body, self.calls[function]);
                    self.plan.functions.insert(function, steps);
                }
                PlanStep::Call(function, arguments)
            }
            _ => unreachable!("no other statement stands apart"),
        }
    }

    fn group(&mut self, body: Vec<Stmt>, runs: f64) -> Option<PlanStep> {
        if body.is_empty() {
            return None;
        }
        let scope = self.unit.scope(Vec::new(), body);
        Some(self.kernel(scope, false, runs))
    }

    fn kernel(&mut self, repeat: Loop, parallel: bool, runs: f64) -> PlanStep {
        let work = work::of(self.unit, &repeat.body).max(1.0);
        let lookahead = lookahead::plan(self.unit, &repeat);
        let body = [Stmt::Loop(Loop { style: Style::Rolled, ..repeat })];
        plan::make_private(self.unit, &body, PRIVATE_WORDS);
        let parameters = plan::parameters(self.unit, &body);
        let optimised = is_hot(self.unit, &body, runs);
        self.plan.add(Kernel { body, parameters, parallel, optimised, work, lookahead })
    }
}

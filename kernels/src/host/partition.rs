//! Cuts a program into kernels: one for each loop that is shared among threads, and others for what lies between.

use super::cost::{COMPILATION, OPTIMISED_SIZE, Processor};
use super::{Kernel, vectorise};
use crate::analysis::{dependence, work};
use crate::ir::*;
use crate::plan::{self, Plan, Step};
use crate::transform::{self, Policy};
use rustc_hash::FxHashMap;

/// Words of private arrays in one routine, before lanes multiply them. Stacks hold many times this.
const PRIVATE_WORDS: i64 = 1 << 21;
/// Instructions in one kernel, above which it is cut where it can be, so that its parts compile at once.
const KERNEL_SIZE: usize = 1000;
/// The largest size that a loop is unrolled to.
const UNROLLED_SIZE: f64 = 160.0;
/// How much sooner a vector loop ends. One of under 50 µs loses more by moving its data between cores than it gains.
const VECTOR_SPEED: f64 = 16.0;

/// The instructions from which each measure pays. Tests set them low, to reach every path with small programs.
#[derive(Clone, Copy)]
pub struct Thresholds {
    /// In one run of a scalar loop, to share it among threads.
    pub threads: f64,
    /// In one iteration or call, to return to the plan after each, which reports progress.
    pub steps: f64,
    /// How many times the program is taken to run, when compilation is weighed against running.
    pub runs: f64,
}

impl Default for Thresholds {
    fn default() -> Thresholds {
        Thresholds { threads: 5e5, steps: 5e7, runs: 1.0 }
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

/// The plan, and the functions that its kernels call, each with whether to optimise it.
pub fn partition(unit: &mut Unit, mut top: Loop, thresholds: Thresholds) -> (Plan<Kernel>, Vec<(usize, bool)>) {
    let least_work = COMPILATION / thresholds.runs;
    let policy = Policy { enough_iterations: 16.0, expanded_words: 1 << 20, keeps_tiling: true, least_work };
    transform::optimise(unit, &mut top, policy);
    let (lanes, registers) = crate::llvm::host_vectors();
    let calls: Vec<f64> = work::calls(unit, &top.body).iter().map(|calls| calls * thresholds.runs).collect();
    let prepare = |unit: &mut Unit, scope: &mut Loop, runs| {
        vectorise::vectorise(
            unit,
            &mut scope.body,
            &mut scope.locals,
            runs,
            Processor { lanes, registers, cores: crate::threads::count() as u32 },
        );
        let repays =
            |runs: f64, trips: f64, size: f64| trips * size <= UNROLLED_SIZE && 4.0 * runs >= COMPILATION * size;
        transform::tile::unroll(unit, &mut scope.body, runs, &repays);
    };
    prepare(unit, &mut top, thresholds.runs);
    (0..calls.len()).for_each(|id| unit.change_function(id, |unit, scope| prepare(unit, scope, calls[id])));
    let mut partition = Partition { unit, plan: Plan::default(), thresholds, calls, threaded: FxHashMap::default() };
    partition.plan.steps = partition.steps(top.body, thresholds.runs);
    let Partition { plan, calls, .. } = partition;
    let functions = plan::called(unit, plan.kernels.iter().map(|kernel| &kernel.body[..])).into_iter().map(|id| {
        let body = unit.functions[id].body.clone();
        // Calls nest, so each takes a small part of the stack.
        plan::make_private(unit, &body, PRIVATE_WORDS >> 10);
        (id, is_hot(unit, &body, calls[id]))
    });
    let functions = functions.collect();
    (plan, functions)
}

/// Whether optimising saves more than it costs. Unoptimised code takes a few cycles for each instruction.
fn is_hot(unit: &Unit, body: &[Stmt], runs: f64) -> bool {
    let size = work::size(body);
    let repays = 4.0 * runs * work::without_calls(unit, body) > COMPILATION * size as f64;
    vectorise::count(body) > 0 || (repays && size <= OPTIMISED_SIZE)
}

impl Partition<'_> {
    fn steps(&mut self, body: Vec<Stmt>, runs: f64) -> Vec<Step> {
        let (mut steps, mut group, mut size, mut hot) = (Vec::new(), Vec::new(), 0, false);
        for stmt in body {
            let alone = std::slice::from_ref(&stmt);
            let (own_size, own_hot, apart) =
                (work::size(alone), is_hot(self.unit, alone, runs), self.stands_apart(&stmt));
            // A few cold statements may join hot ones, which saves a launch.
            let clashes = own_hot != hot && if hot { own_size > 20 } else { size > 20 };
            if apart || clashes || size + own_size > if hot { KERNEL_SIZE / 4 } else { KERNEL_SIZE } {
                steps.extend(self.group(std::mem::take(&mut group), runs));
                (size, hot) = (0, false);
            }
            if apart {
                steps.push(self.step(stmt, runs));
            } else {
                (size, hot) = (size + own_size, hot || own_hot);
                group.push(stmt);
            }
        }
        steps.extend(self.group(group, runs));
        steps
    }

    fn stands_apart(&mut self, stmt: &Stmt) -> bool {
        let planned = matches!(
            stmt,
            Stmt::Loop(Loop { style: Style::Rolled | Style::Unrolled, .. }) | Stmt::If(..) | Stmt::Call(..)
        );
        let large = || work::size(std::slice::from_ref(stmt)) > KERNEL_SIZE;
        planned && (work::of_stmt(self.unit, stmt) > self.thresholds.steps || large() || self.holds_threads(stmt))
    }

    fn is_threaded(&self, repeat: &Loop) -> bool {
        let (unit, trips) = (&*self.unit, work::trips(self.unit, repeat));
        let speed = if vectorise::count(&repeat.body) > 0 { VECTOR_SPEED } else { 1.0 };
        !matches!(repeat.style, Style::Lanes(_))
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
            Stmt::Call(function, _) => self.threaded.get(function).copied().unwrap_or_else(|| {
                let holds = self.unit.functions[*function].body.clone().iter().any(|stmt| self.holds_threads(stmt));
                *self.threaded.entry(*function).or_insert(holds)
            }),
            _ => stmt.bodies().iter().flatten().any(|stmt| self.holds_threads(stmt)),
        }
    }

    fn step(&mut self, stmt: Stmt, runs: f64) -> Step {
        match stmt {
            Stmt::Loop(repeat) if self.is_threaded(&repeat) => {
                let repeat = transform::tile::collapse_until(self.unit, repeat, 4 * crate::threads::count() as i64);
                self.kernel(repeat, true, runs)
            }
            Stmt::Loop(repeat) => {
                let heavy = work::of(self.unit, &repeat.body) > self.thresholds.steps;
                if heavy
                    || work::size(&repeat.body) > KERNEL_SIZE
                    || repeat.body.iter().any(|stmt| self.holds_threads(stmt))
                {
                    let runs = runs * work::trips(self.unit, &repeat);
                    return Step::Loop(repeat.counter, repeat.trips, self.steps(repeat.body, runs));
                }
                self.kernel(repeat, false, runs)
            }
            Stmt::If(test, arms) => Step::If(test, arms.map(|arm| self.steps(arm, runs))),
            Stmt::Call(function, arguments) => {
                if !self.plan.functions.contains_key(&function) {
                    let body = plan::copy_of_function(self.unit, function);
                    let steps = self.steps(body, self.calls[function]);
                    self.plan.functions.insert(function, steps);
                }
                Step::Call(function, arguments)
            }
            _ => unreachable!("no other statement stands apart"),
        }
    }

    fn group(&mut self, body: Vec<Stmt>, runs: f64) -> Option<Step> {
        let scope = (!body.is_empty()).then(|| self.unit.scope(Vec::new(), body))?;
        Some(self.kernel(scope, false, runs))
    }

    fn kernel(&mut self, repeat: Loop, parallel: bool, runs: f64) -> Step {
        let work = work::of(self.unit, &repeat.body).max(1.0);
        let body = [Stmt::Loop(Loop { style: Style::Rolled, ..repeat })];
        plan::make_private(self.unit, &body, PRIVATE_WORDS);
        let (parameters, optimised) = (plan::parameters(self.unit, &body), is_hot(self.unit, &body, runs));
        self.plan.add(Kernel { body, parameters, parallel, optimised, work })
    }
}
